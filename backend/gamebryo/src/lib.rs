//! Gamebryo and NetImmerse models for Fourpass.
