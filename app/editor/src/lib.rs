//! The editor window of Fourpass.
