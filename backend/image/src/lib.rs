//! Textures for Fourpass: decoding, mipmaps and game encodings.

mod texture;

pub use texture::{Texture, halve};
