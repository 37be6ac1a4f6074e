//! The texture files of an export: what they are called, and how they are made.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use fourpass_graph::fs;
use fourpass_graph::ir::TextureId;
use fourpass_image::{AlphaUse, MAX_IMAGE_BYTES, Texture};
use fourpass_kit::names::split_extension;
use fourpass_kit::textures::{Container, Picture, Quality, is_opaque, tinted};
use fourpass_kit::{Content, GameData, GraphImage, Job, Shipment};
use fourpass_passes::{Pass, PassImage};
use image::{Rgba, RgbaImage};

use crate::data::{Data, image_key, normal_map_path, normalised};
use crate::targets::ENCODINGS;

/// The side of a texture of one colour: one compressed block.
const SOLID_SIDE: u32 = 4;

fn dds_file(pixels: &Arc<Texture>, layer: usize, alpha: AlphaUse, quality: Quality) -> Content {
    Container::Dds(ENCODINGS).content(Picture { quality, ..Picture::of_layer(pixels, layer, alpha) })
}

/// A texture about to be stored.
#[derive(Clone)]
pub struct MapImage {
    pub image: PassImage,
    /// One that we have changed since the fit was measured must lose nothing more.
    quality: Quality,
}

impl MapImage {
    /// The texture of `pass`, with its tint and opacity in it. `alpha_shows` if the engine uses its alpha.
    pub fn of(pass: &Pass, alpha_shows: bool) -> Self {
        let unchanged = |image: &PassImage| Self { image: image.clone(), quality: Quality::Usual };
        let mut picture = pass.image().map_or_else(|| Self::solid("solid", [255; 4]), unchanged);
        let (pixels, drops_alpha) = (&picture.image.pixels, picture.image.alpha == AlphaUse::None);
        let factors = [pass.tint[0], pass.tint[1], pass.tint[2], if alpha_shows { pass.opacity } else { 1.0 }];
        if factors != [1.0; 4] {
            picture = picture.with_layers(|layer| tinted(&layer, factors, drops_alpha));
            picture.image.alpha = if factors[3] < 1.0 { AlphaUse::Data } else { picture.image.alpha };
        } else if drops_alpha && alpha_shows && !(0..pixels.layers()).all(|layer| is_opaque(pixels.image(layer, 0))) {
            picture.image.game_paths.clear();
        }
        picture
    }

    pub fn solid(label: &str, color: [u8; 4]) -> Self {
        let pixels = Arc::new(Texture::new([RgbaImage::from_pixel(SOLID_SIDE, SOLID_SIDE, Rgba(color))]));
        let (label, game_paths) = (label.to_owned(), Vec::new());
        let image = PassImage { pixels, timeline: None, game_paths, source: None, label, alpha: AlphaUse::None };
        Self { image, quality: Quality::Lossless }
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
        let image = PassImage { pixels, game_paths: Vec::new(), source: None, ..self.image.clone() };
        Self { image, quality: Quality::Lossless }
    }

    fn file(&self, layer: usize) -> Content {
        dds_file(&self.image.pixels, layer, self.image.alpha, self.quality)
    }

    /// Equal for pictures that give equal files.
    fn hash(&self) -> u64 {
        let alpha = match self.image.alpha {
            AlphaUse::None => 0,
            AlphaUse::Opacity => 1,
            AlphaUse::Data => 2,
            AlphaUse::Cutout(cutoff) => 3 + (cutoff * 255.0).ceil() as u64,
        };
        self.image.pixels.fingerprint() ^ (alpha << 1 | u64::from(self.quality == Quality::Lossless))
    }
}

/// The files that one material needs.
pub struct Textures<'a> {
    pub job: &'a Job,
    pub game: Option<&'a Data>,
    pub shipment: &'a mut Shipment,
}

impl Textures<'_> {
    /// The game's path for each of its layers. With `normal_map`, Oblivion will find that beside it.
    pub fn store(&mut self, picture: &MapImage, normal_map: Option<&MapImage>) -> Vec<String> {
        let PassImage { pixels, game_paths, source, label, .. } = &picture.image;
        let hash = picture.hash() ^ normal_map.map_or(0, |map| map.hash().rotate_left(32));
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
                    self.supply_layer(id, layer, Quality::Usual);
                    path
                }
                (Some(path), None) => path,
                (None, _) => {
                    // Oblivion cuts a name at its underscore when it looks for the normal map.
                    let frame = if pixels.layers() > 1 { format!("-{layer}") } else { String::new() };
                    let path = format!("textures/fourpass/{}-{hash:016x}{frame}.dds", label.replace('_', "-"));
                    self.shipment.add_texture(&path, picture.file(layer));
                    path
                }
            };
            match (own_normal_map, normal_map) {
                (Some(id), _) => self.supply_layer(id, 0, Quality::Lossless),
                (None, Some(map)) => self.shipment.add_texture(&normalised(&normal_map_path(&path)), map.file(0)),
                (None, None) => {}
            }
            path
        };
        (0..pixels.layers()).map(layer_path).collect()
    }

    /// Every image of the graph that has both a file and a name in the game.
    pub fn supply_all(&mut self) {
        let live = self.job.material.program.live_textures();
        for image in self.job.images().into_iter().filter(|image| live.contains(&image.id)) {
            self.supply(image, Quality::Lossless);
        }
    }

    fn supply_layer(&mut self, id: TextureId, layer: usize, quality: Quality) {
        if let Some(image) = self.job.images().into_iter().find(|image| (image.id, image.layer) == (id, layer)) {
            self.supply(image, quality);
        }
    }

    /// Writes an image under its name in the game, unless the game has that very file.
    fn supply(&mut self, image: GraphImage, quality: Quality) {
        let file = image.reference.file.as_deref().and_then(fs::find_ignoring_case);
        let (Some(file), Some(game_path), Some(_)) = (file, image.game_path(), image.pixels()) else { return };
        let shipped = self.game.and_then(|game| game.image(game_path));
        if shipped.as_ref().is_some_and(|(_, bytes)| image.file_bytes().as_ref() == Some(bytes)) {
            return;
        }
        // The engine takes a DDS file before any other, so only one can override the game's.
        let is_hidden = shipped.is_some_and(|(path, _)| fs::has_extension(path, &["dds"]));
        let (name, kind) = (normalised(game_path), split_extension(&file.to_string_lossy()).1);
        let keeps_format = matches!(kind.as_str(), "tga" | "bmp") && kind == split_extension(&name).1 && !is_hidden;
        let content = if keeps_format || kind == "dds" {
            let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one(&file);
            Content::Later { identity, make: Arc::new(move || fs::read(&file, MAX_IMAGE_BYTES)) }
        } else {
            dds_file(image.texture, image.layer, AlphaUse::Data, quality)
        };
        self.shipment.add_texture(&if keeps_format { name } else { image_key(game_path) }, content);
    }
}
