//! The image files of an export.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use fourpass_graph::ir::{ImageRef, TextureId};
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::{MAX_IMAGE_BYTES, Texture, png_file, tga_file};
use fourpass_passes::{Import, Imported, Job, PassImage};
use fourpass_render::Material;
use image::RgbaImage;
use image::codecs::jpeg::JpegEncoder;

use crate::files::Files;
use crate::paths;
use crate::tokens::check_word;

/// The longest path that Quake 3 can hold.
pub const MAX_PATH: usize = 63;
const OWN_FOLDER: &str = "textures/fourpass";

pub type Bytes = Arc<[u8]>;

/// The files that one material needs.
pub struct Textures<'a> {
    pub files: BTreeMap<String, Bytes>,
    material: &'a Material,
    shared: &'a Shared,
}

/// What a batch has in common.
pub struct Shared {
    /// Images that the game has are not written again.
    game: Files,
    /// Each file is encoded once. By its name and the fingerprint of its pixels.
    encoded: Mutex<BTreeMap<(String, u64), Bytes>>,
}

impl Shared {
    pub fn new(game: Files) -> Self {
        Self { game, encoded: Mutex::default() }
    }
}

impl<'a> Textures<'a> {
    pub fn new(material: &'a Material, shared: &'a Shared) -> Self {
        Self { files: BTreeMap::new(), material, shared }
    }

    /// The names of an image's layers, as the graph gives them where it can. `variant` is as for [`Self::own`].
    pub fn names(&mut self, image: &PassImage, variant: &str) -> Result<Vec<String>, Diagnostic> {
        let name = |layer| match image.game_paths.get(layer).and_then(Option::as_deref) {
            Some(game_path) => self.keep(game_path),
            None => Ok(self.own(&image.label, image.pixels.image(layer, 0).clone(), variant)),
        };
        (0..image.pixels.layers()).map(name).collect()
    }

    /// Writes pixels under a name made from them. Equal pixels of another `variant` get another name.
    pub fn own(&mut self, label: &str, pixels: RgbaImage, variant: &str) -> String {
        let pixels = Texture::new([pixels]);
        let ending = format!("_{:012x}{variant}.tga", pixels.fingerprint() >> 16);
        let mut name = format!("{OWN_FOLDER}/{}", paths::identifier(label));
        name.truncate(MAX_PATH - ending.len());
        name += &ending;
        self.add(&name, 0, || tga_file(pixels.image(0, 0)));
        name
    }

    /// Writes the graph's image of this game path, unless it is a placeholder or the game has it already.
    /// Returns what the script should call it: the same, but for an extension that cannot hold its pixels.
    pub fn keep(&mut self, game_path: &str) -> Result<String, Diagnostic> {
        check_word(game_path, "the image path")?;
        let name = game_path.replace('\\', "/");
        let Some((file, texture, layer)) = self.source(&name) else { return Ok(name) };
        if paths::contained(&name) != name.trim_start_matches('/') {
            return Err(Diagnostic::error(format_args!("the image path {name:?} is not inside the game's folder")));
        }
        let pixels = texture.image(layer, 0);
        let in_game = self.shared.game.image(&name).and_then(|entry| {
            let bytes = crate::images::read(&entry, crate::images::Reading::Quake3).ok()?;
            fourpass_image::decode(&bytes, entry.name.as_ref()).ok()
        });
        if in_game.is_some_and(|layers| layers[0] == *pixels) {
            return Ok(name);
        }
        let (stem, extension) = paths::split_extension(&name);
        let (path, fingerprint) = (name.trim_start_matches('/'), texture.fingerprint().wrapping_add(layer as u64));
        match extension.as_str() {
            "png" => self.add(path, fingerprint, || png_file(pixels)),
            "jpg" | "jpeg" if is_opaque(pixels) => self.add(path, fingerprint, || jpeg_file(pixels, file)),
            "tga" => self.add(path, fingerprint, || tga_file(pixels)),
            "jpg" | "jpeg" | "bmp" | "pcx" | "dds" | "gif" => {
                let name = format!("{stem}.tga");
                self.add(name.trim_start_matches('/'), fingerprint, || tga_file(pixels));
                return Ok(name);
            }
            _ => self.add(&format!("{path}.tga"), fingerprint, || tga_file(pixels)),
        }
        Ok(name)
    }

    pub fn has(&self, game_path: &str) -> bool {
        self.source(game_path).is_some()
    }

    /// Copies an image that the graph does not draw from the folder that it was imported to, if it is there.
    pub fn copy_companion(&mut self, game_path: &str, imported_to: &Files) {
        let entry = imported_to.image(game_path).filter(|_| self.shared.game.image(game_path).is_none());
        if let Some((entry, Ok(bytes))) = entry.map(|entry| (entry.clone(), entry.read())) {
            self.files.insert(entry.name, bytes.into());
        }
    }

    /// The file, texture and layer that the graph has for a game path.
    fn source(&self, game_path: &str) -> Option<(Option<&'a Path>, &'a Arc<Texture>, usize)> {
        named_layers(self.material)
            .filter(|(name, _, texture, layer)| {
                paths::key(name) == paths::key(game_path) && !texture.is_placeholder() && *layer < texture.layers()
            })
            .map(|(_, file, texture, layer)| (file, texture, layer))
            // An animation's frames have been resampled to the size of its first.
            .min_by_key(|&(.., layer)| layer)
    }

    fn add(&mut self, name: &str, fingerprint: u64, encode: impl FnOnce() -> Vec<u8>) {
        let encoded = || self.shared.encoded.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (name.to_owned(), fingerprint);
        let known = encoded().get(&key).cloned();
        let bytes = known.unwrap_or_else(|| encode().into());
        encoded().insert(key, bytes.clone());
        self.files.insert(name.to_owned(), bytes);
    }
}

/// Each layer that has a game path: that, its file, its texture and its place in it.
fn named_layers(material: &Material) -> impl Iterator<Item = (&str, Option<&Path>, &Arc<Texture>, usize)> {
    material.program.textures.iter().zip(0..).flat_map(|((texture, _), id)| {
        let pixels = fourpass_render::texture(&material.textures, TextureId(id));
        let layers = texture.images.iter().enumerate();
        layers
            .filter_map(move |(layer, image)| Some((image.game_path.as_deref()?, image.file.as_deref(), pixels, layer)))
    })
}

pub fn is_opaque(pixels: &RgbaImage) -> bool {
    pixels.as_chunks::<4>().0.iter().all(|texel| texel[3] == 255)
}

/// The source file itself if it is one of these pixels, so that nothing is lost.
fn jpeg_file(pixels: &RgbaImage, source: Option<&Path>) -> Vec<u8> {
    let original = source.and_then(|file| fs::read(file, MAX_IMAGE_BYTES).ok());
    let is_same = |bytes: &Vec<u8>| {
        bytes.starts_with(&[0xFF, 0xD8]) && fourpass_image::decode(bytes, "".as_ref()).is_ok_and(|it| it[0] == *pixels)
    };
    original.filter(is_same).unwrap_or_else(|| {
        let mut bytes = Vec::new();
        JpegEncoder::new_with_quality(&mut bytes, 100).encode_image(pixels).expect("writing to memory cannot fail");
        bytes
    })
}

/// The image files of a batch. Two materials may not give one name different pixels.
#[derive(Default)]
pub struct Batch {
    /// By [`paths::key`]: the name, the bytes, and the material that needed it first.
    files: BTreeMap<String, (String, Bytes, String)>,
}

impl Batch {
    /// Returns the names that the files go under.
    pub fn admit(&mut self, owner: &str, files: BTreeMap<String, Bytes>) -> Result<Vec<String>, Diagnostic> {
        for (name, bytes) in &files {
            if let Some((_, _, other)) = self.files.get(&paths::key(name)).filter(|(_, known, _)| known != bytes) {
                return Err(Diagnostic::error(format_args!("{other:?} has another image at the game path {name:?}"))
                    .with_help("give each image its own `game_path`, or none"));
            }
        }
        let admit = |(name, bytes): (String, _)| {
            self.files.entry(paths::key(&name)).or_insert_with(|| (name, bytes, owner.to_owned())).0.clone()
        };
        Ok(files.into_iter().map(admit).collect())
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.values().map(|(name, bytes, _)| (name.as_str(), &**bytes))
    }
}

/// The one graph of an import that read a job back, ready to draw. Images that were left to the game are the job's own.
pub fn drawn(import: &Import, job: &Job) -> Result<Material, Diagnostic> {
    let Imported { document, diagnostics, .. } = &import.materials[0];
    let fault = || diagnostics.iter().find(|said| said.is_error()).cloned();
    let document = document.as_ref().ok_or_else(|| fault().unwrap_or(Diagnostic::error("it cannot be read back")))?;
    let mut material = import.material(document)?;
    for ((wanted, _), texture) in material.program.textures.iter().zip(&mut material.textures) {
        let layer = |image: &ImageRef| match &image.file {
            Some(file) => Some(import.assets.get(&Import::asset_key(file)?)?.decode(file).ok()?.swap_remove(0)),
            None => named_layers(&job.material)
                .filter(|(name, _, texture, _)| Some(*name) == image.game_path.as_deref() && !texture.is_placeholder())
                .min_by_key(|&(.., layer)| layer)
                .map(|(_, _, texture, layer)| texture.image(layer, 0).clone()),
        };
        if texture.is_placeholder()
            && let Some(layers) = wanted.images.iter().map(layer).collect::<Option<Vec<_>>>()
        {
            *texture = Arc::new(Texture::new(layers));
        }
    }
    Ok(material)
}
