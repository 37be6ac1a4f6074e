//! Pixels to image files.

use std::io::Write;
use std::num::NonZeroU32;

use image::RgbaImage;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use rayon::prelude::*;

use crate::Encoding;

/// Fills whole rows of an RGBA picture, given the first one's number, which is a multiple of [`STRIP_ROWS`].
pub type DrawRows<'a> = &'a (dyn Fn(usize, &mut [u8]) + Sync);
pub const STRIP_ROWS: usize = 64;

pub fn png_file(image: &RgbaImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    let encoder = PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive);
    image.write_with_encoder(encoder).expect("writing to memory cannot fail");
    bytes
}

/// Compresses each strip of a picture while the next is drawn, so the whole of it is never in memory.
pub fn png_file_by_rows([width, height]: [u32; 2], draw: DrawRows) -> Vec<u8> {
    let (row_bytes, mut file) = (4 * width as usize, Vec::new());
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    // Trying every filter on each row takes a fifth longer, and saves little.
    encoder.set_filter(png::Filter::Paeth);
    let write = move || {
        let mut writer = encoder.write_header()?;
        let mut stream = writer.stream_writer_with_size(1 << 16)?;
        let (mut drawn, mut next) = (Vec::new(), Vec::new());
        for top in (0..height as usize).step_by(STRIP_ROWS) {
            next.resize(STRIP_ROWS.min(height as usize - top) * row_bytes, 0);
            rayon::join(|| stream.write_all(&drawn), || draw(top, &mut next)).0?;
            std::mem::swap(&mut drawn, &mut next);
        }
        stream.write_all(&drawn)?;
        stream.finish()?;
        writer.finish()
    };
    // On a thread of the pool, so that no strip waits for one to wake.
    rayon::scope(|_| write()).expect("writing to memory cannot fail");
    file
}

/// Uncompressed, and bottom row first: some engines ignore the header bit that would say otherwise.
/// An opaque image is written without alpha.
pub fn tga_file(image: &RgbaImage) -> Vec<u8> {
    let texels = image.as_chunks::<4>().0;
    let has_alpha = texels.par_chunks(1 << 16).any(|run| run.iter().fold(255, |all, texel| all & texel[3]) != 255);
    let (channels, alpha_bits) = if has_alpha { (4, 8) } else { (3, 0) };
    let mut header = vec![0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    header.extend([image.width(), image.height()].into_iter().flat_map(|side| (side as u16).to_le_bytes()));
    header.extend([channels as u8 * 8, alpha_bits]);

    let mut bytes = vec![0; header.len() + texels.len() * channels];
    let (start, body) = bytes.split_at_mut(header.len());
    start.copy_from_slice(&header);
    let width = image.width().max(1) as usize;
    let rows = body.par_chunks_mut(width * channels).zip(texels.par_chunks(width).rev());
    rows.with_min_len(STRIP_ROWS).for_each(|(stored, row)| match has_alpha {
        true => stored.as_chunks_mut().0.iter_mut().zip(row).for_each(|(to, &[r, g, b, a])| *to = [b, g, r, a]),
        false => stored.as_chunks_mut().0.iter_mut().zip(row).for_each(|(to, &[r, g, b, _])| *to = [b, g, r]),
    });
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
