//! Textures for Fourpass: decoding, mipmaps and game encodings.

mod blocks;
mod decode;
pub mod dtx;
mod encode;
mod mipmaps;
mod texture;
mod video;

pub use blocks::Encoding;
pub use decode::{MAX_IMAGE_BYTES, MAX_SIZE, check_size, decode};
pub use encode::{dds_file, png_file, tga_file};
pub use mipmaps::{AlphaUse, bleed, game_mipmaps};
pub use texture::{Facts, Texture, halve};
pub use video::{MAX_VIDEO_FRAMES, decode_video};
