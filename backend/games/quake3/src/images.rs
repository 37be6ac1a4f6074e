//! How the engine loads an image: every TGA is bottom-up, no photograph is turned, and sides are rounded down to powers of two.

use std::io::Cursor;
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::Asset;
use fourpass_kit::files::GameFile;
use fourpass_scripts::{ImageFault, LoadedImage};
use image::metadata::Orientation;
use image::{ImageError, ImageReader, RgbaImage};

/// The engine cannot resample a wider image, and one of twice this each way does not fit in its memory.
pub const MAX_SIDE: u32 = 2048;
const TGA_HEADER: usize = 18;

pub fn load(file: &GameFile) -> Result<LoadedImage, ImageFault> {
    let mut image = LoadedImage::unchanged(file)?;
    let source = file.clone();
    image.original = Asset::Bytes(Arc::new(move || read(&source)));
    let (width, height) = size(file)?;
    fourpass_image::check_size(width, height)?;
    let reduced = (1 << width.ilog2(), 1 << height.ilog2());
    if reduced != (width, height) {
        let (original, path) = (image.original.clone(), file.path());
        let pixels = move || Ok(shrink(&original.decode(&path)?[0], reduced));
        image.reduced = Some((Asset::Pixels(Arc::new(pixels)), reduced));
    }
    Ok(image)
}

/// Its bytes, changed so that any program shows them the same way up as the engine does.
pub fn read(file: &GameFile) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = file.read()?;
    if let (true, Some([.., depth, descriptor])) = (has_extension(&file.name, &["tga"]), bytes.get_mut(..TGA_HEADER)) {
        *descriptor = if *depth == 32 { 8 } else { 0 };
    }
    if let Some(tags) = exif_tags(&mut bytes) {
        _ = Orientation::remove_from_exif_chunk(tags);
    }
    Ok(bytes)
}

/// A JPEG's notes from the camera. They are in one of the segments before the picture.
fn exif_tags(file: &mut [u8]) -> Option<&mut [u8]> {
    const START_OF_FILE: [u8; 2] = [0xFF, 0xD8];
    const START_OF_PICTURE: u8 = 0xDA;
    const EXIF: &[u8] = b"Exif\0\0";
    let mut at = file.starts_with(&START_OF_FILE).then_some(START_OF_FILE.len())?;
    while let [0xFF, kind, high, low] = *file.get(at..at + 4)?
        && kind != START_OF_PICTURE
    {
        let (start, end) = (at + 4, at + 2 + usize::from(u16::from_be_bytes([high, low])));
        if file.get(start..end)?.starts_with(EXIF) {
            return Some(&mut file[start + EXIF.len()..end]);
        }
        at = end;
    }
    None
}

fn size(file: &GameFile) -> Result<(u32, u32), Diagnostic> {
    if has_extension(&file.name, &["tga"]) {
        let header = <[u8; TGA_HEADER]>::try_from(file.read_start(TGA_HEADER as u64)?);
        let [.., w0, w1, h0, h1, _, _] = header.map_err(|_| Diagnostic::error("it is cut short"))?;
        return Ok((u16::from_le_bytes([w0, w1]).into(), u16::from_le_bytes([h0, h1]).into()));
    }
    let reader = ImageReader::new(Cursor::new(file.read()?)).with_guessed_format();
    reader.map_err(ImageError::from).and_then(ImageReader::into_dimensions).map_err(Diagnostic::error)
}

/// Each new texel is the mean of the four at its quarter points, as in the engine.
fn shrink(image: &RgbaImage, (width, height): (u32, u32)) -> RgbaImage {
    let quarters = |at: u32, old: u32, new: u32| [1, 3].map(|quarter| (4 * at + quarter) * old / (4 * new));
    RgbaImage::from_fn(width, height, |x, y| {
        let [left, right] = quarters(x, image.width(), width);
        let [top, bottom] = quarters(y, image.height(), height);
        let texels = [(left, top), (right, top), (left, bottom), (right, bottom)].map(|at| image[at]);
        image::Rgba(std::array::from_fn(|i| (texels.iter().map(|texel| u16::from(texel[i])).sum::<u16>() / 4) as u8))
    })
}
