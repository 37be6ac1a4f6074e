//! The texture files of an export: what they are called, and how they are made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, fs};
use fourpass_image::{AlphaUse, Encoding, MAX_IMAGE_BYTES, Texture, dds_file, game_mipmaps};
use fourpass_kit::GameData;
use fourpass_passes::{Map, Pass, PassImage};
use fourpass_render::Material;
use image::{Rgba, RgbaImage};

use crate::data::{Data, normal_map_path, normalised, with_ending};
use crate::targets::ENCODINGS;

/// The side of a texture of one colour: one compressed block.
const SOLID_SIDE: u32 = 4;

/// How to make one file. It is put off, so that a batch makes each file once.
#[derive(Clone)]
pub enum Work {
    Copy(PathBuf),
    Encode { pixels: Arc<Texture>, layer: usize, alpha: AlphaUse, is_lossless: bool },
}

impl Work {
    pub fn bytes(&self) -> Result<Vec<u8>, Diagnostic> {
        match self {
            Self::Copy(path) => fs::read(path, MAX_IMAGE_BYTES),
            &Self::Encode { ref pixels, layer, alpha, is_lossless } => {
                let levels = game_mipmaps(pixels.image(layer, 0), alpha);
                let encoding =
                    if is_lossless { Encoding::Bgra } else { Encoding::choose(&levels[0], alpha, ENCODINGS) };
                Ok(dds_file(&[levels], encoding))
            }
        }
    }

    /// Whether the two files would show the same image.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Encode { pixels: a, layer: i, .. }, Self::Encode { pixels: b, layer: j, .. }) => {
                a.image(*i, 0) == b.image(*j, 0)
            }
            (Self::Copy(a), Self::Copy(b)) if a == b => true,
            _ => self.bytes() == other.bytes(),
        }
    }
}

/// A texture about to be stored.
#[derive(Clone)]
pub struct Picture {
    pub image: PassImage,
    /// We have changed it since the fit was measured, so it must lose nothing more.
    is_changed: bool,
}

impl Picture {
    /// The texture of `pass`, with its tint and opacity in it. `alpha_shows` if the engine uses its alpha.
    pub fn of(pass: &Pass, alpha_shows: bool) -> Self {
        let mut picture = match &pass.map {
            Map::Image(image) => Self { image: image.clone(), is_changed: false },
            _ => Self::solid("solid", [255; 4]),
        };
        let PassImage { pixels, alpha, .. } = &picture.image;
        let has_alpha =
            || (0..pixels.layers()).any(|layer| pixels.image(layer, 0).pixels().any(|texel| texel[3] < 255));
        let drops_alpha = *alpha == AlphaUse::None && alpha_shows && has_alpha();
        let factors = [pass.tint[0], pass.tint[1], pass.tint[2], if alpha_shows { pass.opacity } else { 1.0 }];
        if factors != [1.0; 4] {
            let is_opaque = *alpha == AlphaUse::None;
            picture = picture.mapped(|texel| {
                std::array::from_fn(|i| {
                    (if i == 3 && is_opaque { 255.0 } else { f64::from(texel[i]) } * factors[i]).round() as u8
                })
            });
            picture.image.alpha = if factors[3] < 1.0 { AlphaUse::Data } else { picture.image.alpha };
        } else if drops_alpha {
            picture.image.game_paths.clear();
        }
        picture
    }

    pub fn solid(label: &str, color: [u8; 4]) -> Self {
        let pixels = Arc::new(Texture::new([RgbaImage::from_pixel(SOLID_SIDE, SOLID_SIDE, Rgba(color))]));
        let (label, game_paths) = (label.to_owned(), Vec::new());
        let image = PassImage { pixels, timeline: None, game_paths, source: None, label, alpha: AlphaUse::None };
        Self { image, is_changed: true }
    }

    pub fn mapped(&self, change: impl Fn([u8; 4]) -> [u8; 4]) -> Self {
        self.with_layers(|mut layer| {
            layer.pixels_mut().for_each(|texel| texel.0 = change(texel.0));
            layer
        })
    }

    pub fn with_layers(&self, change: impl Fn(RgbaImage) -> RgbaImage) -> Self {
        let pixels = &self.image.pixels;
        let pixels = Arc::new(Texture::new((0..pixels.layers()).map(|layer| change(pixels.image(layer, 0).clone()))));
        Self {
            image: PassImage { pixels, game_paths: Vec::new(), source: None, ..self.image.clone() },
            is_changed: true,
        }
    }

    fn work(&self, layer: usize) -> Work {
        Work::Encode { pixels: self.image.pixels.clone(), layer, alpha: self.image.alpha, is_lossless: self.is_changed }
    }

    /// Equal for pictures that give equal files.
    fn hash(&self) -> u64 {
        let alpha = match self.image.alpha {
            AlphaUse::None => 0,
            AlphaUse::Opacity => 1,
            AlphaUse::Data => 2,
            AlphaUse::Cutout(cutoff) => 3 + (cutoff * 255.0).ceil() as u64,
        };
        self.image.pixels.fingerprint() ^ (alpha << 1 | u64::from(self.is_changed))
    }
}

/// The files that one material needs.
pub struct Textures<'a> {
    pub material: &'a Material,
    pub game: Option<&'a Data>,
    pub files: BTreeMap<String, Work>,
}

impl Textures<'_> {
    /// The game's path for each of its layers. With `normal_map`, Oblivion will find that beside it.
    pub fn store(&mut self, picture: &Picture, normal_map: Option<&Picture>) -> Vec<String> {
        let PassImage { pixels, game_paths, source, label, .. } = &picture.image;
        let hash = picture.hash() ^ normal_map.map_or(0, |it| it.hash().rotate_left(32));
        let layer_path = |layer: usize| {
            let kept = game_paths.get(layer).cloned().flatten();
            let own_normal_map = normal_map.and_then(|map| {
                let (path, base) = (map.image.game_paths.first()?.as_ref()?, kept.as_ref()?);
                map.image.source.filter(|_| normalised(path) == normalised(&normal_map_path(base)))
            });
            // A kept name would give a new normal map to every other model that uses it.
            let kept = kept.filter(|_| normal_map.is_none() || own_normal_map.is_some() || pixels.is_placeholder());
            let path = match (kept, source) {
                (Some(path), &Some(id)) => {
                    self.supply(id.0 as usize, layer, false);
                    path
                }
                (Some(path), None) => path,
                (None, _) => {
                    // Oblivion cuts a name at its underscore when it looks for the normal map.
                    let frame = if pixels.layers() > 1 { format!("-{layer}") } else { String::new() };
                    let path = format!("textures/fourpass/{}-{hash:016x}{frame}.dds", label.replace('_', "-"));
                    self.files.insert(path.clone(), picture.work(layer));
                    path
                }
            };
            match own_normal_map {
                Some(id) => self.supply(id.0 as usize, 0, true),
                None => self.files.extend(normal_map.map(|it| (normalised(&normal_map_path(&path)), it.work(0)))),
            }
            path
        };
        (0..pixels.layers()).map(layer_path).collect()
    }

    /// Every image of the graph that has both a file and a name in the game.
    pub fn supply_all(&mut self) {
        for id in self.material.program.live_textures().into_iter().map(|id| id.0 as usize) {
            (0..self.material.program.textures[id].0.images.len()).for_each(|layer| self.supply(id, layer, true));
        }
    }

    /// Writes an image under its name in the game, unless the game has that very file.
    fn supply(&mut self, id: usize, layer: usize, is_lossless: bool) {
        let Some(image) = self.material.program.textures[id].0.images.get(layer) else { return };
        let (Some(file), Some(game_path), Some(pixels)) =
            (&image.file, &image.game_path, self.material.textures.get(id))
        else {
            return;
        };
        let (name, shipped) = (normalised(game_path), self.game.and_then(|game| game.image(game_path)));
        let Some(file) = fs::find_ignoring_case(file).filter(|_| !pixels.is_placeholder()) else { return };
        if shipped.as_ref().is_some_and(|(_, bytes)| fs::read(&file, MAX_IMAGE_BYTES).as_ref() == Ok(bytes)) {
            return;
        }
        // The engine takes a DDS file before any other, so only one can override the game's.
        let kind = extension(&file);
        let is_hidden = shipped.is_some_and(|(name, _)| extension(&name) == "dds");
        let is_named_so = matches!(kind.as_str(), "tga" | "bmp") && kind == extension(Path::new(&name));
        let encode = || Work::Encode { pixels: pixels.clone(), layer, alpha: AlphaUse::Data, is_lossless };
        match kind.as_str() {
            "dds" => self.files.insert(with_ending(&name, ".dds"), Work::Copy(file)),
            _ if is_named_so && !is_hidden => self.files.insert(name, Work::Copy(file)),
            _ => self.files.insert(with_ending(&name, ".dds"), encode()),
        };
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
