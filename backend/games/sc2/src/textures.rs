//! The texture files of an export, and their names.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use fourpass_graph::fs::has_extension;
use fourpass_graph::ir::{ImageRef, TextureKind};
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::{AlphaUse, Encoding, MAX_IMAGE_BYTES, dds_file, game_mipmaps, tga_file};
use fourpass_kit::Job;
use fourpass_passes::{Map, Pass, PassImage, Source};
use image::imageops::replace;
use image::{Rgba, RgbaImage};

use crate::base_name;
use crate::placement::grid;
use crate::target::TARGET;

const FOLDER: &str = "Assets/Textures";

/// What has to be done to a pass's pixels for the game to read them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    None,
    /// Alpha would show the team's colour.
    Opaque,
    /// X goes to alpha.
    Normal,
    /// The game squares it.
    Gloss,
}

/// The files of one material.
pub struct Shelf<'a> {
    job: &'a Job,
    pub files: BTreeMap<String, Vec<u8>>,
}

/// Where the file for a layer's path goes. The game only minds its name, so a path that leads elsewhere loses its folder.
fn file_for(game_path: &str) -> String {
    let path = game_path.replace('\\', "/");
    let is_inside = !path.contains(':') && Path::new(&path).components().all(|it| matches!(it, Component::Normal(_)));
    if is_inside { path } else { format!("{FOLDER}/{}", base_name(&path)) }
}

fn read(file: &Path) -> Result<Vec<u8>, Diagnostic> {
    fs::read(&fs::find_ignoring_case(file).unwrap_or_else(|| file.to_owned()), MAX_IMAGE_BYTES)
}

fn is_opaque(image: &RgbaImage) -> bool {
    image.pixels().all(|texel| texel[3] == 255)
}

/// Equally sized images in rows.
fn laid_out(cells: &[RgbaImage], [columns, rows]: [u32; 2]) -> RgbaImage {
    let (width, height) = cells[0].dimensions();
    let mut sheet = RgbaImage::new(width * columns, height * rows);
    // Spare cells repeat the frames, since their neighbours are filtered with them.
    for (cell, image) in (0..columns * rows).zip(cells.iter().cycle()) {
        replace(&mut sheet, image, (cell % columns * width).into(), (cell / columns * height).into());
    }
    sheet
}

fn dds(faces: &[RgbaImage], alpha: AlphaUse, is_rearranged: bool) -> Vec<u8> {
    let chains: Vec<_> = faces.iter().map(|face| game_mipmaps(face, alpha)).collect();
    let is_tiny = faces[0].width().min(faces[0].height()) < 4;
    let allowed = if is_tiny { &[Encoding::Bgra] } else { TARGET.encodings };
    let choose = if is_rearranged { Encoding::choose_finely } else { Encoding::choose };
    dds_file(&chains, choose(&chains[0][0], alpha, allowed))
}

impl<'a> Shelf<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self { job, files: BTreeMap::new() }
    }

    /// What the graph calls an untouched image.
    pub fn source(&self, image: &PassImage) -> Option<(TextureKind, &'a ImageRef)> {
        let (texture, _) = self.job.material.program.textures.get(image.source?.0 as usize)?;
        Some((texture.kind, texture.images.first().filter(|_| texture.images.len() == 1)?))
    }

    /// Copies the files of an imported graph, where they are the game's own.
    pub fn copy_sources(&mut self) -> Result<(), Diagnostic> {
        for image in self.job.material.program.textures.iter().flat_map(|(texture, _)| &texture.images) {
            if let Some((file, name)) = image.file.as_ref().zip(image.game_path.as_ref())
                && name.rsplit_once('.').is_some_and(|(_, extension)| has_extension(file, &[extension]))
                && file.file_stem().is_some_and(|stem| !stem.to_string_lossy().ends_with("_00"))
            {
                self.files.insert(file_for(name), read(file)?);
            }
        }
        Ok(())
    }

    fn add_named(&mut self, name: String, bytes: Vec<u8>) -> Result<String, Diagnostic> {
        if *self.files.entry(file_for(&name)).or_insert_with(|| bytes.clone()) != bytes {
            return Err(Diagnostic::error(format_args!("two different images have the `game_path` {name:?}")));
        }
        Ok(name)
    }

    /// The game finds a texture by its name alone, so the name is made from its bytes.
    fn add_unnamed(&mut self, label: &str, extension: &str, bytes: Vec<u8>) -> String {
        let name = format!("{FOLDER}/{label}_{:012x}.{extension}", xxhash_rust::xxh3::xxh3_64(&bytes) >> 16);
        self.files.insert(name.clone(), bytes);
        name
    }

    /// The path for an untouched Ogg video, which the game plays itself.
    pub fn video(&mut self, image: &PassImage) -> Result<Option<String>, Diagnostic> {
        let Some((TextureKind::Video, source)) = self.source(image) else { return Ok(None) };
        Ok(match (source.file.as_deref(), source.game_path.clone()) {
            (None, name) => name,
            (Some(file), _) if !has_extension(file, &["ogv"]) => None,
            (Some(file), Some(name)) => Some(self.add_named(name, read(file)?)?),
            (Some(file), None) => Some(self.add_unnamed(&image.label, "ogv", read(file)?)),
        })
    }

    /// The path for a pass's image. `alpha` is the most that any pass does with the alpha of these pixels.
    pub fn image(&mut self, pass: &Pass, conversion: Conversion, alpha: AlphaUse) -> Result<String, Diagnostic> {
        let Map::Image(image) = &pass.map else { return Ok(String::new()) };
        let source = self.source(image).map(|(_, source)| source);
        let name = image.game_paths.last().cloned().flatten().filter(|_| image.timeline.is_none());
        if image.pixels.is_placeholder() {
            let stand_in =
                source.and_then(|it| it.render_target).map(|channel| format!("{FOLDER}/render_target_{channel}.dds"));
            return (name.or(stand_in).filter(|_| matches!(conversion, Conversion::None | Conversion::Opaque)))
                .ok_or_else(|| {
                    Diagnostic::error(format_args!(
                        "the pixels of {} are missing, and have to be rearranged for the game",
                        image.label
                    ))
                    .with_help("give the texmap an `image`, or pass `--game`")
                });
        }
        let mut layers: Vec<_> = (0..image.pixels.layers()).map(|layer| image.pixels.image(layer, 0).clone()).collect();
        let conversion = if conversion == Conversion::Opaque && layers.iter().all(is_opaque) {
            Conversion::None
        } else {
            conversion
        };
        layers.iter_mut().flat_map(RgbaImage::pixels_mut).for_each(|texel| *texel = converted(*texel, conversion));
        let alpha = match conversion {
            _ if layers.iter().all(is_opaque) => AlphaUse::None,
            Conversion::None if name.is_none() => alpha,
            // Other materials may use a named image's alpha in other ways.
            _ => AlphaUse::Data,
        };
        let (name, source) = if conversion == Conversion::None {
            (name, source)
        } else {
            self.converted_source(&layers[0], conversion).unzip()
        };
        let is_triplanar = matches!(pass.coords.source, Source::Triplanar { .. });
        let faces = match pass.coords.source {
            _ if image.timeline.is_some() => vec![laid_out(&layers, grid(layers.len()))],
            _ if is_triplanar => vec![laid_out(&layers, [2, 1])],
            _ => layers.clone(),
        };
        let is_rearranged = faces.len() != layers.len() || conversion != Conversion::None;
        let original = source.and_then(|it| it.file.as_deref()).filter(|_| faces.len() == layers.len());
        let copy = |extension| {
            let bytes = read(original.filter(|file| has_extension(file, &[extension]))?).ok()?;
            let is_whole = fourpass_image::decode(&bytes, original?).ok()?[0].dimensions() == faces[0].dimensions();
            is_whole.then_some(bytes)
        };
        let encoded = || copy("dds").unwrap_or_else(|| dds(&faces, alpha, is_rearranged));
        let path = match name {
            Some(name) if source.is_some_and(|source| source.file.is_none()) => return Ok(name),
            Some(name) if has_extension(&name, &["tga"]) && faces.len() == 1 => {
                self.add_named(name, copy("tga").unwrap_or_else(|| tga_file(&faces[0])))?
            }
            Some(name) if has_extension(&name, &["dds"]) => self.add_named(name, encoded())?,
            Some(name) => {
                self.add_named(Path::new(&name).with_extension("dds").to_string_lossy().into_owned(), encoded())?
            }
            None => self.add_unnamed(&image.label, "dds", encoded()),
        };
        if is_triplanar {
            // The game reads the atlas. Its art tools build that from the pair.
            let stem = path.rsplit_once('.').map_or(&*path, |(stem, _)| stem).to_owned();
            for (number, half) in layers.iter().rev().enumerate().filter(|_| !stem.ends_with("_00")) {
                self.add_named(format!("{stem}_0{number}.dds"), dds(std::slice::from_ref(half), alpha, true))?;
            }
        }
        Ok(path)
    }

    /// The game's own texture, if it is what these converted pixels were made from.
    fn converted_source(&self, wanted: &RgbaImage, conversion: Conversion) -> Option<(String, &'a ImageRef)> {
        let channels: &[usize] = match conversion {
            Conversion::Normal => &[1, 3],
            Conversion::Gloss => &[3],
            _ => return None,
        };
        let material = &self.job.material;
        material.program.textures.iter().zip(&material.textures).find_map(|((texture, _), pixels)| {
            let (source, own) = (texture.images.first()?, pixels.image(0, 0));
            let gaps = own
                .pixels()
                .zip(wanted.pixels())
                .flat_map(|(a, b)| channels.iter().map(|&i| usize::from(a[i].abs_diff(b[i]))));
            let is_same = own.dimensions() == wanted.dimensions() && gaps.sum::<usize>() < own.len() / 4;
            Some((source.game_path.clone().filter(|_| is_same)?, source))
        })
    }
}

fn converted(Rgba([r, g, b, a]): Rgba<u8>, conversion: Conversion) -> Rgba<u8> {
    Rgba(match conversion {
        Conversion::None => [r, g, b, a],
        Conversion::Opaque => [r, g, b, 255],
        Conversion::Normal => [255, g, 0, r],
        Conversion::Gloss => [(f32::from(a) * 255.0).sqrt().round() as u8; 4],
    })
}
