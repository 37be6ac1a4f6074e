//! Neversoft scenes and texture dictionaries for Fourpass.
