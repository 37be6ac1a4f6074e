//! Image files to pixels.

use std::io::Cursor;
use std::path::Path;

use fourpass_graph::Diagnostic;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

/// The longest side of an image.
pub const MAX_SIZE: u32 = 16_384;
/// The largest image file.
pub const MAX_IMAGE_BYTES: u64 = 2 << 30;

/// Refuses sizes that are empty or past the limit, before anything is allocated for them.
pub fn check_size(width: u32, height: u32) -> Result<(), Diagnostic> {
    match (width.min(height), width.max(height)) {
        (0, _) => Err(Diagnostic::error("the image has no pixels")),
        (_, ..=MAX_SIZE) => Ok(()),
        _ => Err(Diagnostic::error(format_args!("the image is {width}x{height}, past the limit of {MAX_SIZE} px"))),
    }
}

/// The top level of each layer: one image, or the six faces of a cube map. `name` tells formats that have no
/// signature.
pub fn decode(bytes: &[u8], name: &Path) -> Result<Vec<RgbaImage>, Diagnostic> {
    if bytes.starts_with(b"DDS ") {
        return decode_dds(bytes);
    }
    if crate::dtx::looks_like(bytes) || name.extension().is_some_and(|it| it.eq_ignore_ascii_case("dtx")) {
        return crate::dtx::decode(bytes);
    }
    let format = (image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled))
        .or_else(|| ImageFormat::from_path(name).ok())
        .ok_or_else(|| Diagnostic::error("this is not a PNG, TGA, JPEG, BMP, GIF, DDS or DTX image"))?;
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    Ok(vec![DynamicImage::from_decoder(decoder).map_err(damaged)?.into_rgba8()])
}

pub(crate) fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format_args!("the image is damaged or incomplete: {cause}"))
}

fn decode_dds(bytes: &[u8]) -> Result<Vec<RgbaImage>, Diagnostic> {
    let options = dds::header::ParseOptions::new_permissive(Some(bytes.len() as u64));
    let mut decoder = dds::Decoder::new_with_options(Cursor::new(bytes), &options).map_err(damaged)?;
    let size = decoder.main_size();
    check_size(size.width, size.height)?;
    let faces = if decoder.header().is_cube_map() { 6 } else { 1 };
    (0..faces)
        .map(|_| {
            let mut image = RgbaImage::new(size.width, size.height);
            decoder.read_surface(crate::blocks::view_mut(&mut image)).map_err(damaged)?;
            if faces > 1 {
                decoder.skip_mipmaps().map_err(damaged)?;
            }
            Ok(image)
        })
        .collect()
}
