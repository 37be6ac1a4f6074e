//! The sample materials built into Fourpass.
