//! Textures for Fourpass: decoding, mipmaps and game encodings.
//!
//! ```
//! use fourpass_image::{Texture, decode, tga_file};
//!
//! let file = tga_file(&image::RgbaImage::from_pixel(8, 4, image::Rgba([200, 100, 50, 255])));
//! let texture = Texture::new(decode(&file, "wall.tga".as_ref())?);
//! assert_eq!((texture.size(), texture.levels()), ((8, 4), 4));
//! # Ok::<(), fourpass_graph::Diagnostic>(())
//! ```

mod blocks;
mod decode;
mod encode;
mod holes;
mod mipmaps;
mod texture;
mod tiff_samples;
mod video;

pub use blocks::Encoding;
pub use decode::{
    EXTENSIONS, MAX_IMAGE_BYTES, MAX_SIZE, check_layers, check_size, damaged, decode, decode_as_stored, is_modern_dds,
};
pub use encode::{DrawRows, STRIP_ROWS, dds_file, png_file, png_file_by_rows, tga_file};
pub use mipmaps::{AlphaUse, bleed, game_mipmaps};
pub use texture::{Facts, Texture, halve};
pub use video::{MAX_VIDEO_FRAMES, decode_video};
