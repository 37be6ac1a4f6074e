//! The texture files of an export: what they are called, and how they are made.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use fourpass_graph::ir::{Op, TextureId, Wrap};
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::{AlphaUse, MAX_IMAGE_BYTES, Texture, is_modern_dds};
use fourpass_kit::files::GameFile;
use fourpass_kit::names::{base_name, split_extension};
use fourpass_kit::textures::{Container, Picture, Quality, is_opaque, is_power_of_two, label_in, tinted};
use fourpass_kit::{Content, GraphImage, Job, Origin, Shipment};
use fourpass_passes::{Pass, PassImage, Source};
use image::{Rgba, RgbaImage};

use super::surroundings::Surroundings;
use crate::companions::{self, NORMAL_MAP};
use crate::data::{image_key, normalised};
use crate::nif::Layout;
use crate::targets::ENCODINGS;

/// The side of a texture of one colour: one compressed block.
const SOLID_SIDE: u32 = 4;
/// The most bytes that a DDS file has before its texels.
const DDS_HEADERS: u64 = 148;

fn dds_file(pixels: &Arc<Texture>, layer: usize, alpha: AlphaUse, quality: Quality, wrap: [Wrap; 2]) -> Content {
    Container::Dds(ENCODINGS).content(Picture { quality, wrap, ..Picture::of_layer(pixels, layer, alpha) })
}

/// A texture about to be stored.
#[derive(Clone)]
pub struct MapImage {
    pub image: PassImage,
    /// One that we have changed since the fit was measured must lose nothing more.
    quality: Quality,
    wrap: [Wrap; 2],
}

/// A small sphere map that was drawn for its pass is spread over a whole shape, where blocks would show in its shades.
fn quality_for(pass: &Pass, image: &PassImage) -> Quality {
    const SMALL_SIDE: u32 = 128;
    let is_drawn_lookup = image.source.is_none() && matches!(pass.coords.source, Source::Environment(_));
    if is_drawn_lookup && image.pixels.size().0 <= SMALL_SIDE { Quality::Fine } else { Quality::Usual }
}

impl MapImage {
    /// The texture of `pass`, with its tint and opacity in it. `alpha_shows` if the engine uses its alpha.
    pub fn of(pass: &Pass, alpha_shows: bool) -> Self {
        let unchanged = |image: &PassImage| Self {
            image: image.clone(),
            quality: quality_for(pass, image),
            wrap: pass.sampler.wrap,
        };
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
        Self { image, quality: Quality::Lossless, wrap: [Wrap::Repeat; 2] }
    }

    /// These very pixels, alpha and all.
    pub fn exact(label: &str, pixels: RgbaImage, wrap: [Wrap; 2]) -> Self {
        let blank = Self::solid(label, [0; 4]).image;
        let image = PassImage { pixels: Arc::new(Texture::new([pixels])), alpha: AlphaUse::Data, ..blank };
        Self { image, quality: Quality::Lossless, wrap }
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
        Self { image, quality: Quality::Lossless, wrap: self.wrap }
    }

    fn file(&self, layer: usize) -> Content {
        dds_file(&self.image.pixels, layer, self.image.alpha, self.quality, self.wrap)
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
    pub target: Layout,
    pub surroundings: &'a Surroundings,
    /// The game path of the base texture that the material had before it was edited.
    pub old_base: Option<String>,
    pub shipment: &'a mut Shipment,
}

/// The images that go with a base texture. The game finds them by its name.
#[derive(Default)]
pub struct Companions {
    /// The graph's normal map, which Oblivion must find.
    pub normal_map: Option<MapImage>,
    /// Oblivion lights a texture only through a normal map. This is the one to write if it would find none.
    pub flat_normal_map: Option<MapImage>,
    /// The ending and the file of each one that the old base texture had.
    pub inherited: Vec<(&'static str, Vec<u8>)>,
}

impl Companions {
    fn hash(&self) -> u64 {
        let normal_map = self.normal_map.as_ref().or(self.flat_normal_map.as_ref());
        let files = self.inherited.iter().map(|file| BuildHasherDefault::<DefaultHasher>::default().hash_one(file));
        files.fold(normal_map.map_or(0, |map| map.hash().rotate_left(32)), |all, file| all ^ file)
    }
}

impl<'a> Textures<'a> {
    /// The game's path for each of its layers.
    pub fn store(&mut self, picture: &MapImage, companions: &Companions) -> Vec<String> {
        let hash = picture.hash() ^ companions.hash();
        let mut paths = Vec::new();
        for layer in 0..picture.image.pixels.layers() {
            let kept = self.store_under_its_name(picture, layer, companions);
            paths.push(kept.unwrap_or_else(|| self.store_under_hash(picture, layer, hash, companions)));
        }
        paths
    }

    /// `None` if the layer has no name in the game, or cannot keep it.
    fn store_under_its_name(&mut self, picture: &MapImage, layer: usize, companions: &Companions) -> Option<String> {
        let PassImage { pixels, game_paths, source, .. } = &picture.image;
        let path = game_paths.get(layer)?.clone()?;
        if let Some(map) = &companions.normal_map {
            let sought = companions::paths(&path, NORMAL_MAP, self.target);
            let is_sought = |own: &String| sought.iter().any(|sought| image_key(sought) == image_key(own));
            match map.image.source.filter(|_| map.image.game_paths.iter().flatten().any(is_sought)) {
                Some(id) => self.supply_layer(id, 0, Quality::Lossless),
                None if pixels.is_placeholder() => self.add_companion(&path, NORMAL_MAP, map.file(0)),
                // A kept name would give a new normal map to every other model that uses it.
                None => return None,
            }
        }
        if let Some(id) = *source {
            self.supply_layer(id, layer, Quality::Usual);
        }
        self.supply_companions(&path);
        // A texture that the game or the model had already keeps just the companions that it had.
        let is_old = self.old_base.as_ref().is_some_and(|old| image_key(old) == image_key(&path));
        if !pixels.is_placeholder() && !is_old && self.surroundings.installed(&path).is_none() {
            self.complete_new_name(&path, companions);
        }
        Some(path)
    }

    fn store_under_hash(&mut self, picture: &MapImage, layer: usize, hash: u64, companions: &Companions) -> String {
        // Oblivion cuts a name at its underscore when it looks for the normal map.
        let stack = self.job.stack.as_deref();
        let label = stack.map_or(&*picture.image.label, |stack| label_in(stack, &picture.image)).replace('_', "-");
        let frame = if picture.image.pixels.layers() > 1 { format!("-{layer}") } else { String::new() };
        let path = format!("textures/fourpass/{label}-{hash:016x}{frame}.dds");
        self.shipment.add_texture(&path, picture.file(layer));
        if let Some(map) = companions.normal_map.as_ref().or(companions.flat_normal_map.as_ref()) {
            self.add_companion(&path, NORMAL_MAP, map.file(0));
        }
        for (ending, file) in &companions.inherited {
            self.add_companion(&path, ending, Content::Ready(file.clone()));
        }
        path
    }

    /// Gives a base texture that the graph has named the companions that the game would not find for it.
    fn complete_new_name(&mut self, base: &str, companions: &Companions) {
        for (ending, file) in &companions.inherited {
            if !self.has_companion(base, ending, file) {
                self.add_companion(base, ending, Content::Ready(file.clone()));
            }
        }
        if let Some(Ok(flat)) = companions.flat_normal_map.as_ref().map(|map| map.file(0).into_bytes())
            && !self.has_companion(base, NORMAL_MAP, &flat)
        {
            self.add_companion(base, NORMAL_MAP, Content::Ready(flat));
            if self.surroundings.game.is_none() {
                let path = companions::own_path(base, NORMAL_MAP);
                let note = Diagnostic::note(format_args!("Oblivion needs a normal map, so {path:?} is a flat one"));
                self.shipment.notes.push(note.with_help("if the game has one to use, name its folder with `--game`"));
            }
        }
    }

    /// Whether the game will find one without our writing `file`. An earlier export of that very file does not count.
    fn has_companion(&self, base: &str, ending: &str, file: &[u8]) -> bool {
        let is_brought = |path: &String| {
            self.surroundings.is_named_by_batch(path) || self.surroundings.exported(path).is_some_and(|old| old != file)
        };
        self.companion(base, ending).is_some() || companions::paths(base, ending, self.target).iter().any(is_brought)
    }

    fn add_companion(&mut self, base: &str, ending: &str, content: Content) {
        self.shipment.add_texture(&normalised(&companions::own_path(base, ending)), content);
    }

    /// The ending and the file of each companion that the old base texture has.
    pub fn old_companions(&self) -> Vec<(&'static str, Vec<u8>)> {
        let found = |&ending: &&'static str| Some((ending, self.companion(self.old_base.as_ref()?, ending)?));
        companions::endings(self.target).iter().filter_map(found).collect()
    }

    fn companion(&self, base: &str, ending: &str) -> Option<Vec<u8>> {
        let paths = companions::paths(base, ending, self.target);
        paths.iter().find_map(|path| self.beside(base, path).or_else(|| self.surroundings.installed(path)))
    }

    /// The file with the name of `companion` in the folder of the graph's image `base`. Import puts it there.
    fn beside(&self, base: &str, companion: &str) -> Option<Vec<u8>> {
        let file = self.image_at(base)?.reference.file.as_ref()?.with_file_name(base_name(companion));
        fs::read(&fs::find_ignoring_case(&file)?, MAX_IMAGE_BYTES).ok()
    }

    /// The graph's image that has this path in the game.
    pub fn image_at(&self, game_path: &str) -> Option<GraphImage<'a>> {
        let key = image_key(game_path);
        self.job.images().into_iter().find(|image| image.game_path().is_some_and(|own| image_key(own) == key))
    }

    /// Writes the companions that lie beside the graph's image `base`, unless the graph or the game has them.
    pub fn supply_companions(&mut self, base: &str) {
        for ending in companions::endings(self.target) {
            let paths = companions::paths(base, ending, self.target);
            let Some((path, file)) = paths.iter().find_map(|path| Some((path, self.beside(base, path)?))) else {
                continue;
            };
            let shipped = self.surroundings.game.as_ref().and_then(|game| game.image_at(path));
            if self.image_at(path).is_none() && shipped.is_none_or(|(_, bytes)| bytes != file) {
                self.shipment.add_texture(&image_key(path), Content::Ready(file));
            }
        }
    }

    /// Every image of the graph that has both a file and a name in the game, but for those with these [`image_key`]s.
    pub fn supply_all_but(&mut self, unused: &HashSet<String>) {
        let live = self.job.material.program.live_textures();
        for image in self.job.images().into_iter().filter(|image| live.contains(&image.id)) {
            if image.game_path().is_some_and(|path| !unused.contains(&image_key(path))) {
                self.supply(image, Quality::Lossless);
            }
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
        let (Some(file), Some(game_path), Some(pixels)) = (file, image.game_path(), image.pixels()) else { return };
        let shipped = self.surroundings.game.as_ref().and_then(|game| game.image_at(game_path));
        if shipped.as_ref().is_some_and(|(_, bytes)| image.file_bytes().as_ref() == Some(bytes)) {
            return;
        }
        // The engine takes a DDS file before any other, so only one can override the game's, or an earlier export's.
        let is_hidden = shipped.is_some_and(|(path, _)| fs::has_extension(path, &["dds"]))
            || self.surroundings.exported(&image_key(game_path)).is_some();
        let (name, kind) = (normalised(game_path), split_extension(&file.to_string_lossy()).1);
        // An import's file has the size and the encoding that the game had, whatever those are.
        let is_import = Origin::of(&self.job.document).is_some();
        let keeps_size = is_power_of_two(pixels) || is_import;
        let is_modern = || GameFile::at(&file).read_start(DDS_HEADERS).is_ok_and(|start| is_modern_dds(&start));
        let keeps_format =
            matches!(kind.as_str(), "tga" | "bmp") && kind == split_extension(&name).1 && !is_hidden && keeps_size;
        let content = if keeps_format || (kind == "dds" && keeps_size && (is_import || !is_modern())) {
            let identity = BuildHasherDefault::<DefaultHasher>::default().hash_one(&file);
            Content::Later { identity, make: Arc::new(move || fs::read(&file, MAX_IMAGE_BYTES)) }
        } else {
            let wrap = self.job.material.program.live().find_map(|(_, inst)| match inst.op {
                Op::Sample(id, sampler) if id == image.id => Some(sampler.wrap),
                _ => None,
            });
            dds_file(image.texture, image.layer, AlphaUse::Data, quality, wrap.unwrap_or([Wrap::Repeat; 2]))
        };
        self.shipment.add_texture(&if keeps_format { name } else { image_key(game_path) }, content);
    }
}
