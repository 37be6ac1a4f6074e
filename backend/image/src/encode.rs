//! Pixels to image files.

use std::num::NonZeroU32;

use image::RgbaImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use crate::Encoding;

pub fn png_file(image: &RgbaImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
    image.write_with_encoder(encoder).expect("writing to memory cannot fail");
    bytes
}

/// Uncompressed, and bottom row first: some engines ignore the header bit that would say otherwise.
/// An opaque image is written without alpha.
pub fn tga_file(image: &RgbaImage) -> Vec<u8> {
    let has_alpha = image.pixels().any(|texel| texel[3] != 255);
    let (channels, alpha_bits) = if has_alpha { (4, 8) } else { (3, 0) };
    let mut bytes = vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    bytes.extend([image.width(), image.height()].into_iter().flat_map(|side| (side as u16).to_le_bytes()));
    bytes.extend([channels as u8 * 8, alpha_bits]);
    bytes.reserve(image.len());
    for &image::Rgba([r, g, b, a]) in image.rows().rev().flatten() {
        bytes.extend_from_slice(&[b, g, r, a][..channels]);
    }
    bytes
}

/// A DDS file with the Direct3D 9 header that old games need. `faces` is one chain of mip levels, or six.
pub fn dds_file(faces: &[Vec<RgbaImage>], encoding: Encoding) -> Vec<u8> {
    let (width, height) = faces[0][0].dimensions();
    let new = if faces.len() == 6 { dds::header::Header::new_cube_map } else { dds::header::Header::new_image };
    let levels = NonZeroU32::new(faces[0].len() as u32).expect("the top level is there");
    let header = new(width, height, encoding.format()).to_dx9().expect("these formats predate Direct3D 10");
    let mut bytes = Vec::new();
    dds::header::Header::from(header.with_mipmap_count(levels))
        .write(&mut bytes)
        .expect("writing to memory cannot fail");
    faces.iter().flatten().for_each(|level| bytes.extend(encoding.encode(level)));
    bytes
}
