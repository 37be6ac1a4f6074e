//! StarCraft II models for Fourpass.
