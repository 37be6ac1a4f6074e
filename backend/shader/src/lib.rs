//! Shader text for Fourpass materials.
