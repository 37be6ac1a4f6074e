//! Saves a material's maps, its nodes and its motion as image files.

use std::path::{Path, PathBuf};

use fourpass_gpu::Renderer;
use fourpass_graph::fs::{Staged, has_extension};
use fourpass_graph::ir::{Builder, Output};
use fourpass_graph::{Diagnostic, Document, OUTPUT};
use fourpass_image::{AlphaUse, Encoding, MAX_SIZE, check_size};
use fourpass_render::{Material, Scene};
use image::RgbaImage;

use crate::paths::real_path;
use crate::{Loaded, Progress, animation};

/// The endings of the files that [`save_images`] writes.
pub const SAVED_IMAGE_ENDINGS: &[&str] = &["png", "tga", "dds", "gif", "apng"];

/// What an image shows, over the unit UV square.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    /// `Color` comes with its alpha. `Normal` is a green-up normal map. The others are opaque.
    Output(Output),
    /// A node's id, or any link such as `rock.a`.
    Node(String),
}

#[derive(Clone, Debug)]
pub struct ImageFile {
    pub subject: Subject,
    /// Its ending picks the format.
    pub path: PathBuf,
}

/// Where several frames go, in a format that holds one picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FrameFiles {
    /// In a grid, in reading order.
    #[default]
    Sheet,
    /// In `NAME_0`, `NAME_1` and so on, with as many digits as the last needs.
    Numbered,
}

#[derive(Clone, Debug)]
pub struct ImageSettings {
    /// Of each frame.
    pub size: [u32; 2],
    pub frames: u32,
    pub fps: f64,
    pub frame_files: FrameFiles,
    /// Of a sheet. Without it, the sheet is about square.
    pub columns: Option<u32>,
    /// Of a DDS file.
    pub encoding: Encoding,
    /// Its clock is the first frame's.
    pub scene: Scene,
}

impl Default for ImageSettings {
    fn default() -> Self {
        Self {
            size: [1024; 2],
            frames: 1,
            fps: 25.0,
            frame_files: FrameFiles::Sheet,
            columns: None,
            encoding: Encoding::Bgra,
            scene: Scene::default(),
        }
    }
}

impl ImageFile {
    /// The one file that it goes to, or one for each frame.
    pub fn paths(&self, settings: &ImageSettings) -> Vec<PathBuf> {
        paths_of(&self.path, settings)
    }
}

impl Subject {
    /// The outputs that make sense as images.
    pub const MAPS: [Output; 6] =
        [Output::Color, Output::Alpha, Output::Normal, Output::Emissive, Output::Specular, Output::Reflection];

    /// The maps that a material has. Alpha is among them unless it is 1 throughout.
    pub fn outputs_of(loaded: &Loaded) -> Vec<Self> {
        let program = loaded.compiled.program.specialised(false);
        let is_there = |&output: &Output| match program.output(output) {
            Some(alpha) if output == Output::Alpha => program.constant(alpha).is_none_or(|it| it.at(0) < 1.0),
            value => value.is_some(),
        };
        Self::MAPS.into_iter().filter(is_there).map(Self::Output).collect()
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Output(output) => output.name(),
            Self::Node(link) => link,
        }
    }

    /// A material whose colour and alpha are this subject.
    fn material(&self, loaded: &Loaded) -> Result<Material, Diagnostic> {
        let output = match self {
            Self::Output(output) => *output,
            Self::Node(link) => return loaded.showing(link),
        };
        let whole = loaded.material().ok_or_else(|| Diagnostic::error("it has no picture"))?;
        if output == Output::Color {
            return Ok(whole);
        }
        let ir = Builder::like(&whole.program);
        let value = whole.program.output(output).map(|root| ir.copy(&whole.program, &[root], |_, _| None)[0]);
        let color = match (output, value) {
            (Output::Normal, _) => value.unwrap_or(ir.constant([0.0, 0.0, 1.0])).normalize() * 0.5 + 0.5,
            (_, Some(value)) => value.rgb(),
            (_, None) => {
                let error = Diagnostic::error(format_args!("it has no `{}` to save", output.name()));
                return Err(error.on_node(OUTPUT));
            }
        };
        ir.set_output(Output::Color, color);
        Ok(Material { program: ir.finish(), ..whole })
    }
}

/// Writes all of the files, or none. Returns their paths.
pub fn save_images(
    document: &Document,
    loaded: &Loaded,
    files: &[ImageFile],
    settings: &ImageSettings,
    renderer: &mut Renderer,
    progress: Progress,
) -> Result<Vec<PathBuf>, Diagnostic> {
    check_size(settings.size[0], settings.size[1])?;
    let frames = settings.frames.max(1);
    let paths: Vec<_> = files.iter().map(|file| paths_of(&file.path, settings)).collect();
    check_paths(&paths.concat(), document, loaded)?;
    let material = |file: &ImageFile| file.subject.material(loaded).and_then(without_placeholders);
    let materials: Vec<_> = files.iter().map(material).collect::<Result<_, _>>().map_err(|it| document.locate(it))?;

    let mut staged = Vec::new();
    for (index, (material, paths)) in materials.iter().zip(&paths).enumerate() {
        let go_on = |frame: u32| match progress(index * frames as usize + frame as usize, files.len() * frames as usize)
        {
            true => Ok(()),
            false => Err(Diagnostic::error("saving the images was cancelled")),
        };
        let mut pictures = (0..frames).map(|frame| {
            go_on(frame)?;
            let scene = settings.scene.clone().at(settings.scene.time + f64::from(frame) / settings.fps);
            renderer.bake(material, &scene, settings.size[0], settings.size[1])
        });
        let [path] = paths.as_slice() else {
            for (path, picture) in paths.iter().zip(pictures) {
                staged.push(Staged::new(path, &image_file(&picture?, path, settings.encoding))?);
            }
            continue;
        };
        let bytes = if has_extension(path, &["gif"]) {
            animation::gif(settings.size, settings.fps, &mut pictures, &|_, _| true)?
        } else if has_extension(path, &["apng"]) {
            animation::apng(settings.size, settings.fps, &mut pictures, &|_, _| true)?
        } else if frames == 1 && has_extension(path, &["png"]) {
            go_on(0)?;
            renderer.bake_png(material, &settings.scene, settings.size)?
        } else {
            image_file(&sheet(pictures, settings, path)?, path, settings.encoding)
        };
        // A pipe or a device cannot be replaced, only written to.
        if path.metadata().is_ok_and(|old| !old.is_file() && !old.is_dir()) {
            fourpass_graph::fs::write(path, &bytes)?;
        } else {
            staged.push(Staged::new(path, &bytes)?);
        }
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    Ok(paths.concat())
}

/// A still picture, in the format that `path` names. Only DDS heeds `encoding`.
pub fn image_file(picture: &RgbaImage, path: &Path, encoding: Encoding) -> Vec<u8> {
    if has_extension(path, &["tga"]) {
        fourpass_image::tga_file(picture)
    } else if has_extension(path, &["dds"]) {
        fourpass_image::dds_file(&[fourpass_image::game_mipmaps(picture, AlphaUse::Data)], encoding)
    } else {
        fourpass_image::png_file(picture)
    }
}

/// The one file, or one for each frame.
fn paths_of(path: &Path, settings: &ImageSettings) -> Vec<PathBuf> {
    if settings.frame_files == FrameFiles::Sheet || settings.frames < 2 || has_extension(path, &["gif", "apng"]) {
        return vec![path.to_owned()];
    }
    let digits = (settings.frames - 1).to_string().len();
    let numbered = |frame| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("_{frame:0digits$}."));
        name.push(path.extension().unwrap_or_default());
        path.with_file_name(name)
    };
    (0..settings.frames).map(numbered).collect()
}

fn check_paths(paths: &[PathBuf], document: &Document, loaded: &Loaded) -> Result<(), Diagnostic> {
    let inputs: Vec<_> = loaded.files.iter().chain(&document.path).filter_map(|it| it.canonicalize().ok()).collect();
    let mut taken = std::collections::HashSet::new();
    for path in paths {
        let real = real_path(path);
        let error = if !has_extension(path, SAVED_IMAGE_ENDINGS) {
            Diagnostic::error(format_args!("the name must end in one of {}", SAVED_IMAGE_ENDINGS.join(", ")))
        } else if inputs.contains(&real) {
            Diagnostic::error("the output would replace one of the inputs").with_help("choose another name")
        } else if !taken.insert(real) {
            Diagnostic::error("two images would go to this file").with_help("give each a name of its own")
        } else {
            continue;
        };
        return Err(error.in_file(path));
    }
    Ok(())
}

fn without_placeholders(material: Material) -> Result<Material, Diagnostic> {
    let program = &material.program;
    let needed = program.needed_by([Output::Color, Output::Alpha].into_iter().filter_map(|it| program.output(it)));
    let is_placeholder = |id| fourpass_render::texture(&material.textures, id).is_placeholder();
    let found = program.insts().find(|(val, inst)| needed[val.index()] && inst.op.textures().any(is_placeholder));
    let Some(site) = found.map(|(_, inst)| inst.site) else { return Ok(material) };
    Err(Diagnostic::error("it has no image, and a placeholder is never baked")
        .on_node(program.site(site).map_or("", |site| &site.id))
        .with_help("give it an `image`, or choose the game's folder so that its `game_path` is found"))
}

fn sheet(
    mut pictures: impl ExactSizeIterator<Item = Result<RgbaImage, Diagnostic>>,
    settings: &ImageSettings,
    path: &Path,
) -> Result<RgbaImage, Diagnostic> {
    let ([width, height], frames) = (settings.size, pictures.len() as u32);
    if frames == 1
        && let Some(only) = pictures.next()
    {
        return only;
    }
    let columns = settings.columns.unwrap_or((frames - 1).isqrt() + 1).clamp(1, frames);
    let (across, down) = (width.saturating_mul(columns), height.saturating_mul(frames.div_ceil(columns)));
    if across.max(down) > MAX_SIZE {
        let error =
            Diagnostic::error(format_args!("the grid would be {across}x{down}, past the limit of {MAX_SIZE} px"));
        return Err(error.in_file(path).with_help("choose a smaller size, or fewer frames"));
    }
    let mut sheet = RgbaImage::new(across, down);
    for (frame, picture) in (0..frames).zip(pictures) {
        let (x, y) = (frame % columns * width, frame / columns * height);
        image::imageops::replace(&mut sheet, &picture?, x.into(), y.into());
    }
    Ok(sheet)
}
