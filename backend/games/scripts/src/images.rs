//! The images that scripts name, as files for an import.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Cursor;
use std::path::PathBuf;
use std::sync::Arc;

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, Fields};
use fourpass_kit::Asset;
use image::{ImageReader, RgbaImage};
use rayon::prelude::*;

use crate::files::{Entry, Files};
use crate::paths;

const MISSING: &str = "is missing";
const TGA_HEADER: usize = 18;

/// Whose reading of an image file to follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Standard,
    /// Every TGA is bottom-up, and sides are rounded down to powers of two.
    Quake3,
}

#[derive(Default)]
pub struct Images {
    /// For each name as written, the asset to draw, or why there is none.
    found: HashMap<String, Result<String, String>>,
    pub assets: BTreeMap<String, Asset>,
    pub sources: BTreeMap<String, PathBuf>,
}

impl Images {
    pub fn gather(files: &Files, names: BTreeSet<String>, reading: Reading) -> Self {
        let look = |name: String| {
            let entry = files.image(&name).ok_or_else(|| MISSING.to_owned());
            (name, entry.and_then(|entry| Ok((entry.shown(), assets(entry, reading)?))))
        };
        let mut images = Self::default();
        // Spellings of one name share a file.
        let mut spellings = HashMap::new();
        for (name, assets) in names.into_par_iter().map(look).collect::<Vec<_>>() {
            let drawn = assets.map(|(source, assets)| {
                let keys = assets.into_iter().map(|(key, asset)| {
                    let key = spellings.entry(key.to_lowercase()).or_insert(key).clone();
                    images.assets.insert(key.clone(), asset);
                    images.sources.insert(key.clone(), source.clone());
                    key
                });
                keys.collect::<Vec<_>>().swap_remove(0)
            });
            images.found.insert(name, drawn);
        }
        images
    }

    /// `image` and `game_path`, for a material that is saved at `material`.
    pub fn fields(&self, name: &str, material: &str) -> Fields {
        let mut fields = Fields::new().with("game_path", name.replace('\\', "/"));
        if let Some(Ok(key)) = self.found.get(name) {
            fields.set("image", paths::relative(material, key));
        }
        fields
    }

    /// A warning, if the image is not to be had.
    pub fn fault(&self, name: &str) -> Option<Diagnostic> {
        let cause = self.found.get(name)?.as_ref().err()?;
        let warning = Diagnostic::warning(format_args!("the image {name:?} {cause}, so a placeholder is drawn"));
        Some(if cause == MISSING {
            warning.with_help("`--game DIR` finds the images of the base game")
        } else {
            warning
        })
    }
}

/// The file to draw, and after it the original if that is another.
fn assets(entry: Entry, reading: Reading) -> Result<Vec<(String, Asset)>, String> {
    let key = paths::contained(&entry.name);
    let (stem, extension) = paths::split_extension(&key);
    if extension == "pcx" {
        return Err("is a PCX, which Fourpass does not read".into());
    }
    let original = |entry: Entry| Asset::Bytes(Arc::new(move || read(&entry, reading)));
    let size = (reading == Reading::Quake3).then(|| size(&entry, &extension)).transpose()?;
    let Some((width, height)) = size.and_then(reduced_size) else {
        return Ok(vec![(key, original(entry))]);
    };
    let (name, source) = (entry.shown(), original(entry));
    let decoded = source.clone();
    let resampled = Asset::Pixels(Arc::new(move || Ok(shrink(&decoded.decode(&name)?[0], width, height))));
    Ok(vec![(format!("{stem}_{extension}_{width}x{height}.png"), resampled), (key, source)])
}

pub fn read(entry: &Entry, reading: Reading) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = entry.read()?;
    if reading == Reading::Quake3
        && has_extension(&entry.name, &["tga"])
        && let Some([.., depth, descriptor]) = bytes.get_mut(..TGA_HEADER)
    {
        *descriptor = if *depth == 32 { 8 } else { 0 };
    }
    Ok(bytes)
}

/// The pixels that the game has once it has loaded a file.
pub fn as_loaded(bytes: &[u8], name: &str, reading: Reading) -> Option<RgbaImage> {
    let image = fourpass_image::decode(bytes, name.as_ref()).ok()?.swap_remove(0);
    let reduced = reduced_size(image.dimensions()).filter(|_| reading == Reading::Quake3);
    Some(reduced.map(|(width, height)| shrink(&image, width, height)).unwrap_or(image))
}

/// `None` if both sides are powers of two already.
fn reduced_size((width, height): (u32, u32)) -> Option<(u32, u32)> {
    Some((1 << width.ilog2(), 1 << height.ilog2())).filter(|&reduced| reduced != (width, height))
}

fn size(entry: &Entry, extension: &str) -> Result<(u32, u32), String> {
    let size = if extension == "tga" {
        let header = entry.read_start(TGA_HEADER as u64).map_err(|fault| fault.message.clone());
        header.and_then(|header| match header[..] {
            [.., w0, w1, h0, h1, _, _] if header.len() == TGA_HEADER => {
                Ok((u16::from_le_bytes([w0, w1]).into(), u16::from_le_bytes([h0, h1]).into()))
            }
            _ => Err("it is cut short".into()),
        })
    } else {
        entry.read().map_err(|fault| fault.message.clone()).and_then(|bytes| {
            let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
            reader.map_err(Into::into).and_then(ImageReader::into_dimensions).map_err(|cause| cause.to_string())
        })
    };
    let checked = |(width, height)| match fourpass_image::check_size(width, height) {
        Ok(()) => Ok((width, height)),
        Err(fault) => Err(fault.message.clone()),
    };
    size.and_then(checked).map_err(|cause| format!("is damaged ({cause})"))
}

/// Each new texel is the mean of the four at its quarter points, as in the engine.
fn shrink(image: &RgbaImage, width: u32, height: u32) -> RgbaImage {
    let quarters = |at: u32, old: u32, new: u32| [1, 3].map(|quarter| (4 * at + quarter) * old / (4 * new));
    RgbaImage::from_fn(width, height, |x, y| {
        let [left, right] = quarters(x, image.width(), width);
        let [top, bottom] = quarters(y, image.height(), height);
        let texels = [(left, top), (right, top), (left, bottom), (right, bottom)].map(|at| image[at]);
        image::Rgba(std::array::from_fn(|i| (texels.iter().map(|texel| u16::from(texel[i])).sum::<u16>() / 4) as u8))
    })
}
