//! The image files of one exported material.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use fourpass_graph::ir::TextureId;
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::{MAX_IMAGE_BYTES, Texture, png_file, tga_file};
use fourpass_kit::Job;
use fourpass_passes::{Pass, PassImage, Target};
use fourpass_render::Material;
use image::RgbaImage;
use image::codecs::jpeg::JpegEncoder;

use crate::files::{Entry, Files};
use crate::images::{self, Reading};
use crate::paths;
use crate::tokens::check_word;

/// The longest path that Quake 3 can hold.
pub const MAX_PATH: usize = 63;
const OWN_FOLDER: &str = "textures/fourpass";

pub type Bytes = Arc<[u8]>;

/// The files that one material needs.
pub struct Textures<'a> {
    pub files: BTreeMap<String, Bytes>,
    job: &'a Job,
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
    pub fn new(job: &'a Job, shared: &'a Shared) -> Self {
        Self { files: BTreeMap::new(), job, shared }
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
        let name = own_name(label, &pixels, &format!("{variant}.tga"));
        self.add(&name, 0, || tga_file(pixels.image(0, 0)));
        name
    }

    /// An image of one colour.
    pub fn plain(&mut self, label: &str, color: [f64; 3]) -> String {
        self.own(label, tinted(&RgbaImage::from_pixel(8, 8, [255; 4].into()), color, true), "")
    }

    /// Copies of an image's layers, tinted and perhaps without their alpha.
    pub fn altered(&mut self, image: &PassImage, tint: [f64; 3], drops_alpha: bool, variant: &str) -> Vec<String> {
        let own = |layer| self.own(&image.label, tinted(image.pixels.image(layer, 0), tint, drops_alpha), variant);
        (0..image.pixels.layers()).map(own).collect()
    }

    /// The stem of each frame of a cube map, whose files end in `_`, a face and `.tga`.
    pub fn cubes(&mut self, cube: &PassImage, faces: &[&str; 6]) -> Result<Vec<String>, Diagnostic> {
        let stem = |frame: usize| {
            let layers = || (6 * frame..).zip(faces.map(|face| format!("_{face}.tga")));
            let named =
                |(layer, ending): (usize, String)| cube.game_paths.get(layer)?.as_deref()?.strip_suffix(&ending);
            let stems: Option<Vec<_>> = layers().map(named).collect();
            if let Some(stems) = stems.filter(|stems| stems.iter().all(|stem| *stem == stems[0])) {
                layers().try_for_each(|(_, ending)| self.keep(&format!("{}{ending}", stems[0])).map(drop))?;
                return Ok(stems[0].to_owned());
            }
            let stem = own_name(&cube.label, &cube.pixels, &format!("_{frame}"));
            layers().for_each(|(layer, ending)| {
                self.add(&(stem.clone() + &ending), 0, || tga_file(cube.pixels.image(layer, 0)))
            });
            Ok(stem)
        };
        (0..cube.pixels.layers() / 6).map(stem).collect()
    }

    /// Writes the graph's image of this game path, unless it is a placeholder or the game has it already.
    /// Returns what the script should call it: the same, but for an extension that cannot hold its pixels.
    fn keep(&mut self, game_path: &str) -> Result<String, Diagnostic> {
        check_word(game_path, "the image path")?;
        let name = game_path.replace('\\', "/");
        let Some((file, texture, layer)) = self.source(&name) else { return Ok(name) };
        if paths::contained(&name) != name.trim_start_matches('/') {
            return Err(Diagnostic::error(format_args!("the image path {name:?} is not inside the game's folder")));
        }
        // An animation's later frames have been resampled to the size of its first.
        let frame = file.filter(|_| layer > 0).and_then(|file| {
            images::as_loaded(&fs::read(file, MAX_IMAGE_BYTES).ok()?, file.to_str()?, Reading::Standard)
        });
        let pixels = frame.as_ref().unwrap_or(texture.image(layer, 0));
        let is_this_image = |entry: Entry| {
            let Ok(bytes) = images::read(&entry, Reading::Quake3) else { return false };
            let is_same = |reading| images::as_loaded(&bytes, &entry.name, reading).is_some_and(|it| it == *pixels);
            file.is_none() || is_same(Reading::Quake3) || is_same(Reading::Standard)
        };
        if self.shared.game.image(&name).is_some_and(is_this_image) {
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

    /// Writes the images that a script names as it stands. Returns whether each could keep its name.
    pub fn keep_all(&mut self, game_paths: &[String]) -> Result<bool, Diagnostic> {
        // Sky boxes and hidden stages have images that the graph does not. An import puts them beside the others.
        let depth = paths::contained(&self.job.name).matches('/').count();
        let folder = std::path::absolute(self.job.document.folder().join(".")).unwrap_or_default();
        let imported_to = Files::loose(folder.ancestors().nth(depth).map(Path::to_owned));
        for name in game_paths {
            if self.source(name).is_some() {
                if paths::key(&self.keep(name)?) != paths::key(name) {
                    return Ok(false);
                }
            } else if let Some(entry) = imported_to.image(name).filter(|_| self.shared.game.image(name).is_none()) {
                self.files.insert(entry.name.clone(), entry.read()?.into());
            }
        }
        Ok(true)
    }

    /// The file, texture and layer that the graph has for a game path.
    fn source(&self, game_path: &str) -> Option<(Option<&'a Path>, &'a Arc<Texture>, usize)> {
        named_layers(&self.job.material)
            .filter(|(name, _, texture, layer)| {
                paths::key(name) == paths::key(game_path) && !texture.is_placeholder() && *layer < texture.layers()
            })
            .map(|(_, file, texture, layer)| (file, texture, layer))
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

fn own_name(label: &str, pixels: &Texture, ending: &str) -> String {
    let ending = format!("_{:012x}{ending}", pixels.fingerprint() >> 16);
    let mut name = format!("{OWN_FOLDER}/{}", paths::identifier(label));
    name.truncate(MAX_PATH - ending.len());
    name + &ending
}

/// The `origin` record of a job, if it came from this target.
pub fn record<'a>(job: &'a Job, target: &Target) -> Option<&'a str> {
    let origin = job.document.settings().record("origin");
    origin.text("record").filter(|_| origin.text("game") == Some(target.name))
}

pub fn has_alpha(pass: &Pass) -> bool {
    pass.image().is_some_and(|it| (0..it.pixels.layers()).any(|layer| !is_opaque(it.pixels.image(layer, 0))))
}

/// Each layer that has a game path: that, its file, its texture and its place in it.
pub fn named_layers(material: &Material) -> impl Iterator<Item = (&str, Option<&Path>, &Arc<Texture>, usize)> {
    material.program.textures.iter().zip(0..).flat_map(|((texture, _), id)| {
        let pixels = fourpass_render::texture(&material.textures, TextureId(id));
        let layers = texture.images.iter().enumerate();
        layers
            .filter_map(move |(layer, image)| Some((image.game_path.as_deref()?, image.file.as_deref(), pixels, layer)))
    })
}

fn is_opaque(pixels: &RgbaImage) -> bool {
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

fn tinted(pixels: &RgbaImage, tint: [f64; 3], drops_alpha: bool) -> RgbaImage {
    let tables = tint.map(|factor| std::array::from_fn::<_, 256, _>(|value| (value as f64 * factor).round() as u8));
    let mut pixels = pixels.clone();
    for texel in pixels.as_chunks_mut::<4>().0 {
        let [red, green, blue] = [0, 1, 2].map(|i| tables[i][usize::from(texel[i])]);
        *texel = [red, green, blue, if drops_alpha { 255 } else { texel[3] }];
    }
    pixels
}
