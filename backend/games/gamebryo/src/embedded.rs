//! Textures that lie inside a model. A material names each by its block, as if it were a file.

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_image::{Encoding, check_size};
use fourpass_kit::Asset;
use fourpass_kit::bytes::Reader;
use image::RgbaImage;

use crate::nif::{Nif, Palette, Pixels, Ref, Source};

const PREFIX: &str = "embedded-";

/// What a material calls the image of this source block.
pub fn name(source: Ref) -> String {
    format!("{PREFIX}{source}.dds")
}

fn block_number(name: &str) -> Option<usize> {
    name.strip_prefix(PREFIX)?.strip_suffix(".dds")?.parse().ok()
}

pub fn is_name(path: &str) -> bool {
    block_number(path).is_some()
}

/// The source block of `nif` that has this [`name`].
pub fn find(nif: &Nif, name: &str) -> Option<Ref> {
    let link = nif.refs().nth(block_number(name)?)?;
    nif.get::<Source>(link).filter(|source| source.external == 0).map(|_| link)
}

/// How the bytes of one texel, or of one block of them, are read.
enum Format {
    /// Where red, green, blue and alpha are, and the size.
    Direct([Option<usize>; 4], usize),
    Indexed(Vec<[u8; 4]>),
    Compressed(Encoding),
}

impl Format {
    fn of(nif: &Nif, pixels: &Pixels) -> Result<Self, Diagnostic> {
        let direct = |size| {
            let order = pixels.channel_order(nif.layout()).map(|place| place.filter(|&byte| byte < size));
            let direct = order[..3].iter().all(Option::is_some).then_some(Self::Direct(order, size));
            direct.ok_or(Diagnostic::error("its channels are not whole bytes"))
        };
        let indexed = |palette: &Palette| {
            let color = |&[r, g, b, a]: &[u8; 4]| [r, g, b, if palette.has_alpha == 0 { 255 } else { a }];
            Self::Indexed(palette.colors.iter().map(color).collect())
        };
        match pixels.format {
            0 => direct(3),
            1 => direct(4),
            2 | 3 => nif.get(pixels.palette).map(indexed).ok_or(Diagnostic::error("it has no palette")),
            4 => Ok(Self::Compressed(Encoding::Bc1)),
            5 => Ok(Self::Compressed(Encoding::Bc2)),
            6 => Ok(Self::Compressed(Encoding::Bc3)),
            other => Err(Diagnostic::error(format_args!("pixel format {other} is not supported"))),
        }
    }

    fn size(&self, width: u32, height: u32) -> usize {
        match self {
            Self::Direct(_, size) => width as usize * height as usize * size,
            Self::Indexed(_) => width as usize * height as usize,
            Self::Compressed(encoding) => encoding.size(width, height),
        }
    }

    /// `bytes` are of that [`size`](Self::size).
    fn decode(&self, bytes: &[u8], width: u32, height: u32) -> Result<RgbaImage, Diagnostic> {
        let texels = match self {
            Self::Direct(order, size) => {
                bytes.chunks(*size).flat_map(|texel| order.map(|place| place.map_or(255, |at| texel[at]))).collect()
            }
            Self::Indexed(colors) => {
                bytes.iter().flat_map(|&index| *colors.get(usize::from(index)).unwrap_or(&[0, 0, 0, 255])).collect()
            }
            Self::Compressed(encoding) => return encoding.decode(bytes, width, height),
        };
        Ok(RgbaImage::from_raw(width, height, texels).expect("there are four bytes for each texel"))
    }
}

/// The largest mipmap of a source block that [`find`] gave, or why it cannot be read.
pub fn image(nif: &Nif, source: Ref) -> Result<Asset, Diagnostic> {
    let no_pixels = || Diagnostic::error("it has no pixels");
    let pixels: &Pixels = nif.get::<Source>(source).and_then(|source| nif.get(source.pixels)).ok_or_else(no_pixels)?;
    if pixels.faces.is_some_and(|faces| faces > 1) {
        return Err(Diagnostic::error("it is a cube map"));
    }
    let &[width, height, offset] = pixels.levels.first().ok_or_else(no_pixels)?;
    check_size(width, height)?;
    let format = Format::of(nif, pixels)?;
    let too_few = |_| Diagnostic::error(format_args!("it has too few bytes for {width}x{height} texels"));
    let bytes = Reader::new(&pixels.bytes, offset as usize).list(format.size(width, height)).map_err(too_few)?;
    Ok(Asset::Pixels(Arc::new(move || format.decode(&bytes, width, height))))
}
