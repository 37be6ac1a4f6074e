//! Gives each image its id in a dictionary, and never changes a texture that is already there.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Wrap;
use fourpass_image::{AlphaUse, Encoding, Texture, game_mipmaps};
use image::RgbaImage;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::format::dictionary::{self, Dictionary};
use crate::format::{Format, checksum};
use crate::names::{file_stem, hex, id_of};

/// The side of a DXT block, and so of the smallest texture.
const BLOCK: u32 = 4;

/// What a pass needs of a texture's alpha.
#[derive(Clone, Copy, PartialEq)]
pub enum Alpha {
    Unread,
    /// The image's own, or 1 under [`AlphaUse::None`], times a factor.
    Read(AlphaUse, f64),
}

pub struct Wanted<'a> {
    pub pixels: &'a Texture,
    pub layer: usize,
    /// What the game calls it, if the graph says.
    pub name: Option<&'a str>,
    pub label: &'a str,
    pub alpha: Alpha,
    pub wrap: [Wrap; 2],
}

pub struct Picture {
    /// The stem of its PNG.
    pub stem: String,
    pub image: RgbaImage,
    alpha: AlphaUse,
    entry: OnceLock<Vec<u8>>,
}

pub struct Textures {
    format: Format,
    pub existing: Arc<Dictionary>,
    pub pictures: BTreeMap<u32, Picture>,
    /// The ids of the pictures that the graph gave no name, by their hash.
    unnamed: BTreeMap<u64, u32>,
    stems: FxHashSet<String>,
}

fn is_opaque(image: &RgbaImage) -> bool {
    image.pixels().all(|texel| texel[3] == 255)
}

impl Picture {
    fn new(stem: String, image: RgbaImage, alpha: AlphaUse, wrap: [Wrap; 2]) -> Self {
        let alpha = if is_opaque(&image) { AlphaUse::None } else { alpha };
        Self { stem, image: at_least_a_block(image, wrap), alpha, entry: OnceLock::new() }
    }

    fn entry(&self, id: u32, format: Format) -> &[u8] {
        self.entry.get_or_init(|| {
            let mut levels = game_mipmaps(&self.image, self.alpha);
            levels.truncate(levels.iter().filter(|it| it.width().min(it.height()) >= BLOCK).count().max(1));
            // DXT1 cuts alpha off at a half and turns the holes black, which would show round their edges.
            let encoding = if self.alpha == AlphaUse::None { Encoding::Bc1 } else { Encoding::Bc3 };
            dictionary::entry(format, id, &levels, encoding)
        })
    }
}

/// Stretches a side of one or two texels, keeping the picture that filtering makes of it.
fn at_least_a_block(image: RgbaImage, wrap: [Wrap; 2]) -> RgbaImage {
    let old = [image.width(), image.height()];
    let new = old.map(|side| {
        if side == 1 {
            BLOCK
        } else if side < BLOCK {
            16 * BLOCK
        } else {
            side
        }
    });
    if new == old {
        return image;
    }
    let taps = |axis: usize, at: u32| {
        let centre = (f64::from(at) + 0.5) * f64::from(old[axis]) / f64::from(new[axis]) - 0.5;
        let (side, weight) = (i64::from(old[axis]), centre - centre.floor());
        let texel =
            |at: i64| if wrap[axis] == Wrap::Repeat { at.rem_euclid(side) } else { at.clamp(0, side - 1) } as u32;
        [(texel(centre.floor() as i64), 1.0 - weight), (texel(centre.floor() as i64 + 1), weight)]
    };
    RgbaImage::from_fn(new[0], new[1], |x, y| {
        let corners = taps(0, x).map(|(x, across)| taps(1, y).map(|(y, down)| (image[(x, y)], across * down)));
        let mixed =
            |i: usize| corners.iter().flatten().map(|(texel, weight)| f64::from(texel[i]) * weight).sum::<f64>();
        image::Rgba(std::array::from_fn(|i| mixed(i).round() as u8))
    })
}

impl Textures {
    pub fn new(format: Format, existing: Option<Arc<Dictionary>>) -> Self {
        let existing = existing.unwrap_or_else(|| Arc::new(Dictionary::empty(format)));
        let format = match (existing.is_thaw, format) {
            (true, _) => Format::Thaw,
            (false, Format::Thaw) => Format::Thug2,
            (false, format) => format,
        };
        Self { format, existing, pictures: BTreeMap::new(), unnamed: BTreeMap::new(), stems: FxHashSet::default() }
    }

    /// Whether every texel of a placed texture is opaque. One that is only named might not be.
    pub fn is_opaque(&self, id: u32) -> bool {
        self.pictures.get(&id).is_some_and(|picture| picture.alpha == AlphaUse::None)
    }

    pub fn place(&mut self, wanted: &Wanted, notes: &mut Vec<Diagnostic>) -> u32 {
        let image = wanted.pixels.image(wanted.layer, 0);
        let (usage, factor) = match wanted.alpha {
            Alpha::Unread => (AlphaUse::None, 1.0),
            Alpha::Read(usage, factor) => (usage, factor),
        };
        if let Some(name) = wanted.name {
            let id = id_of(name);
            if wanted.pixels.is_placeholder() {
                let is_missing = self.existing.get(id).is_none() && !self.pictures.contains_key(&id);
                let missing = format_args!("texture {name:?} has no `image`, so it is not in the dictionary");
                notes.extend(is_missing.then(|| Diagnostic::warning(missing)));
                return id;
            }
            if wanted.alpha == Alpha::Unread || factor == 1.0 && (usage != AlphaUse::None || is_opaque(image)) {
                // Other materials may read the alpha that this one does not.
                let usage = if usage == AlphaUse::None { AlphaUse::Data } else { usage };
                if self.take(id, Picture::new(file_stem(name), image.clone(), usage, wanted.wrap)).is_ok() {
                    return id;
                }
                let taken = format!("texture {name:?} ({}) is another picture, which other materials may use", hex(id));
                notes.push(Diagnostic::note(format_args!("{taken}; this one is added under a new id")));
            }
        }
        let mut image = image.clone();
        for texel in image.pixels_mut() {
            texel[3] = (f64::from(if usage == AlphaUse::None { 255 } else { texel[3] }) * factor).round() as u8;
        }
        let usage = if usage == AlphaUse::None { AlphaUse::Data } else { usage };
        self.place_unnamed(Picture::new(String::new(), image, usage, wanted.wrap), wanted.label)
    }

    fn place_unnamed(&mut self, mut picture: Picture, label: &str) -> u32 {
        let seed = xxh3_64_with_seed(format!("{:?}", picture.alpha).as_bytes(), picture.image.width().into());
        let hash = xxh3_64_with_seed(&picture.image, seed);
        if let Some(&id) = self.unnamed.get(&hash) {
            return id;
        }
        let mut suffix = hash as u32;
        loop {
            picture.stem = format!("{}_{suffix:08x}", file_stem(label));
            let id = checksum(&picture.stem);
            match self.take(id, picture) {
                Ok(()) => return *self.unnamed.entry(hash).or_insert(id),
                Err(refused) => picture = Picture { entry: OnceLock::new(), ..refused },
            }
            suffix = suffix.wrapping_add(1);
        }
    }

    /// Gives the picture back if `id` is another's.
    fn take(&mut self, id: u32, mut picture: Picture) -> Result<(), Picture> {
        if let Some(known) = self.pictures.get(&id) {
            return if known.image == picture.image { Ok(()) } else { Err(picture) };
        }
        if id == 0 || self.existing.get(id).is_some_and(|entry| !self.holds(entry, &picture)) {
            return Err(picture);
        }
        if !self.stems.insert(picture.stem.to_lowercase()) {
            picture.stem = hex(id);
        }
        self.pictures.insert(id, picture);
        Ok(())
    }

    /// Whether the picture was imported from this entry, or exported as it.
    fn holds(&self, entry: &dictionary::Entry, picture: &Picture) -> bool {
        // The frames of an animation are all brought to the size of the first.
        let is_decoded = |stored: RgbaImage| {
            let canvas = RgbaImage::new(picture.image.width(), picture.image.height());
            *Texture::new([canvas, stored]).image(1, 0) == picture.image
        };
        self.existing.decode(entry).is_ok_and(is_decoded)
            || self.existing.bytes[entry.range.clone()] == *picture.entry(entry.id, self.format)
    }

    /// The dictionary with those of `used` that it lacks, or `None` if there are none.
    pub fn extended(&self, used: impl IntoIterator<Item = u32>) -> Result<Option<Vec<u8>>, Diagnostic> {
        let mut seen = FxHashSet::default();
        let new = used.into_iter().filter(|&id| seen.insert(id) && self.existing.get(id).is_none());
        let new: Vec<_> = new.filter_map(|id| Some((id, self.pictures.get(&id)?))).collect();
        let entries: Vec<_> = new.into_par_iter().map(|(id, picture)| picture.entry(id, self.format)).collect();
        (!entries.is_empty()).then(|| self.existing.extended(&entries)).transpose()
    }
}
