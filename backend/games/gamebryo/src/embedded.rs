//! Textures that lie inside a model. A look names each by its block, as if it were a file.

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_image::{Encoding, check_size};
use fourpass_kit::Asset;
use image::RgbaImage;

use crate::nif::{Nif, Palette, Pixels, Ref, Source};

const PREFIX: &str = "embedded-";

/// What a look calls the image of this source block.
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
    fn of(nif: &Nif, pixels: &Pixels) -> Result<Self, String> {
        let direct = |size| {
            let order = pixels.channel_order(nif.layout()).map(|place| place.filter(|&it| it < size));
            order[..3].iter().all(Option::is_some).then_some(Self::Direct(order, size))
        };
        let indexed = |palette: &Palette| {
            let color = |&[r, g, b, a]: &[u8; 4]| [r, g, b, if palette.has_alpha == 0 { 255 } else { a }];
            Self::Indexed(palette.colors.iter().map(color).collect())
        };
        match pixels.format {
            0 => direct(3).ok_or_else(|| "its channels are not whole bytes".into()),
            1 => direct(4).ok_or_else(|| "its channels are not whole bytes".into()),
            2 | 3 => nif.get(pixels.palette).map(indexed).ok_or_else(|| "it has no palette".into()),
            4 => Ok(Self::Compressed(Encoding::Bc1)),
            5 => Ok(Self::Compressed(Encoding::Bc2)),
            6 => Ok(Self::Compressed(Encoding::Bc3)),
            other => Err(format!("pixel format {other} is not supported")),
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
                bytes.chunks(*size).flat_map(|texel| order.map(|place| place.map_or(255, |it| texel[it]))).collect()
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
pub fn image(nif: &Nif, source: Ref) -> Result<Asset, String> {
    let pixels: &Pixels = nif.get::<Source>(source).and_then(|it| nif.get(it.pixels)).ok_or("it has no pixels")?;
    if pixels.faces.is_some_and(|faces| faces > 1) {
        return Err("it is a cube map".into());
    }
    let &[width, height, offset] = pixels.levels.first().ok_or("it has no pixels")?;
    check_size(width, height).map_err(|error| error.message.clone())?;
    let format = Format::of(nif, pixels)?;
    let bytes = pixels.bytes.get(offset as usize..).and_then(|rest| rest.get(..format.size(width, height)));
    let bytes = bytes.ok_or_else(|| format!("it has too few bytes for {width}x{height} texels"))?.to_vec();
    Ok(Asset::Pixels(Arc::new(move || format.decode(&bytes, width, height))))
}
