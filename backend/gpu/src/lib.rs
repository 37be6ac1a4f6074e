//! The wgpu renderer of Fourpass.
