//! The pass compiler of Fourpass.
