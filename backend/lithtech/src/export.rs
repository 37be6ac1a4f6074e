//! Materials to DTX files and their keys.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use fourpass_graph::ir::{self, ImageRef, Op, Sampler};
use fourpass_graph::{Diagnostic, Fields, MAX_FILE_BYTES, Settings, Value, fs};
use fourpass_image::dtx::{self, FULL_BRIGHT, Header, MAX_COMMAND_BYTES};
use fourpass_image::{AlphaUse, MAX_IMAGE_BYTES, Texture};
use fourpass_nodes::games::lithtech::SECTION;
use fourpass_passes::{ExportOptions, Import, Job, Map, Outcome, PassImage, Stack, Written};
use fourpass_render::Material;
use image::RgbaImage;
use rayon::prelude::*;

use crate::command::{ALPHA_REF, Commands, DETAIL, ENVIRONMENT, MASKED_ENVIRONMENT};
use crate::compose::{compose, coverage, looks_alike};
use crate::graph::{self, Found};
use crate::look::{Alpha, Look};
use crate::{Key, notes, target};

const KEYS_FILE: &str = "keys.txt";

/// What one material comes to. Its own texture is the first file, if it has any pixels.
struct Output {
    key: Key,
    files: Vec<(String, Vec<u8>)>,
    notes: Vec<Diagnostic>,
}

/// A DTX that exists already.
struct Existing {
    header: Header,
    bytes: Vec<u8>,
}

impl Existing {
    fn open(path: &Path) -> Result<Self, Diagnostic> {
        let bytes = fs::read(&fs::find_ignoring_case(path).unwrap_or_else(|| path.to_owned()), MAX_IMAGE_BYTES)?;
        let header = Header::read(&bytes, bytes.len() as u64).map_err(|fault| fault.in_file(path))?;
        Ok(Self { header, bytes })
    }
}

pub fn write(jobs: &[Job], options: &ExportOptions) -> Written {
    let mut written = Written::default();
    let list = options.destination.join(KEYS_FILE);
    let mut keys = match list.exists().then(|| fs::read_text(&list, MAX_FILE_BYTES)).transpose() {
        Ok(text) => text.unwrap_or_default(),
        Err(fault) => return Written { outcomes: vec![Outcome::Failed(fault); jobs.len()], ..written },
    };
    let mut listed: HashSet<Key> = keys.lines().filter_map(|line| line.parse().ok()).collect();
    let outputs: Vec<_> = jobs.par_iter().map(|job| output(job, options.into.as_deref())).collect();
    for (job, output) in jobs.iter().zip(outputs) {
        let outcome = output.and_then(|output| output.map(|output| output.add_to(&mut written.files)).transpose());
        written.outcomes.push(match outcome {
            Ok(Some((key, mut files, notes))) => {
                if listed.insert(key.clone()) {
                    keys += &format!("{}{key}\n", if keys.is_empty() || keys.ends_with('\n') { "" } else { "\n" });
                }
                files.push(KEYS_FILE.to_owned());
                let passes = job.stack.is_none().then(|| job.material.program.live_textures().len());
                Outcome::Done { name: key.to_string(), files, passes, is_sheet_only: false, notes }
            }
            Ok(None) => Outcome::NeedsFit,
            Err(fault) => Outcome::Failed(fault),
        });
    }
    written.files.insert(KEYS_FILE.to_owned(), keys.into_bytes());
    written
}

impl Output {
    fn add_to(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(Key, Vec<String>, Vec<Diagnostic>), Diagnostic> {
        if let Some((path, _)) = self.files.iter().find(|(path, bytes)| files.get(path).is_some_and(|it| it != bytes)) {
            let error = Diagnostic::error(format_args!("another material writes different pixels to {path}"));
            return Err(error.on_field("name").with_help("put another path in `name`"));
        }
        let names = self.files.iter().map(|(path, _)| path.clone()).collect();
        files.extend(self.files);
        Ok((self.key, names, self.notes))
    }
}

/// `None` if it has to be fitted first.
fn output(job: &Job, into: Option<&Path>) -> Result<Option<Output>, Diagnostic> {
    let named: Key = job.name.parse().map_err(|fault: Diagnostic| fault.on_field("name"))?;
    let texture = Key::plain(&format!("{}{}", named.path(), if named.names_dtx() { "" } else { ".DTX" }))?;
    let file_name = into.map(|into| into.file_name().unwrap_or_default().to_string_lossy().into_owned());
    if let Some((into, name)) = into.zip(file_name.as_ref())
        && !texture.path().rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(name))
    {
        let error = Diagnostic::error(format_args!("{} holds no material called {:?}", into.display(), job.name));
        return Err(error.on_field("name").with_help(format_args!("the path in `name` must end in {name}")));
    }
    let into = into.map(Existing::open).transpose()?;
    let output = match &job.stack {
        Some(stack) => Some(fitted(job, stack, named.on(texture), into.as_ref())?),
        None => unedited(job),
    };
    Ok(output.map(|mut output| {
        let own = output.files.first_mut().filter(|(path, _)| path == output.key.path());
        own.zip(file_name).into_iter().for_each(|((path, _), name)| *path = name);
        output
    }))
}

fn images(job: &Job) -> impl Iterator<Item = (&ImageRef, &Arc<Texture>)> {
    let textures = job.material.program.textures.iter().zip(&job.material.textures);
    textures.filter_map(|((texture, _), pixels)| Some((texture.images.first()?, pixels)))
}

fn unedited(job: &Job) -> Option<Output> {
    let key: Key = job.document.settings().record("origin").text("record")?.parse().ok()?;
    let copy =
        |(image, _): (&ImageRef, _)| Some((image.game_path.clone()?, Existing::open(image.file.as_ref()?).ok()?.bytes));
    let mut files: Vec<_> =
        images(job).filter(|(_, pixels)| !pixels.is_placeholder()).map(copy).collect::<Option<_>>()?;
    files.sort_by_key(|(path, _)| path != key.path());
    Some(Output { key, files, notes: Vec::new() })
}

fn image_in(stack: &Stack, slot: usize) -> Option<&PassImage> {
    stack.passes.iter().find_map(|pass| match &pass.map {
        Map::Image(image) if pass.slot == slot => Some(image),
        _ => None,
    })
}

/// What the game calls an untouched image, if that is a DTX or we have nothing else of it.
fn kept_name(image: &PassImage) -> Option<Key> {
    Key::plain(image.game_paths.first()?.as_ref()?).ok().filter(|key| key.names_dtx() || image.pixels.is_placeholder())
}

fn fitted(job: &Job, stack: &Stack, mut key: Key, into: Option<&Existing>) -> Result<Output, Diagnostic> {
    let base = image_in(stack, target::TEXTURE);
    let reflected = image_in(stack, target::ENVIRONMENT);
    let is_named = job.document.settings().is_set("name");
    let lacks_pixels = base.is_some_and(|image| image.pixels.is_placeholder());
    if let Some(name) = base.and_then(kept_name).filter(|_| lacks_pixels || !is_named && into.is_none()) {
        key = key.on(name);
    }
    let mut composed = compose(stack, job.material.program.output(ir::Output::Emissive).is_some())?;
    let is_scenes = composed.environment.take_if(|faces| graph::is_scene_environment(&faces[0])).is_some();
    let is_signed = composed.environment.is_some() && composed.alpha != Alpha::ReflectionMask;
    // A key that was given in full, without `#chrome`, leaves the reflection to the texture's header.
    key.chrome = is_scenes || is_signed && (key.chrome || !is_named || !job.name.to_ascii_uppercase().contains(".DTX"));
    key.transparent = composed.alpha == Alpha::Opacity;
    key.set_opacity(composed.opacity);
    let mut output = Output { key, files: Vec::new(), notes: Vec::new() };
    if lacks_pixels {
        if matches!(coverage(stack, stack.passes.first()).0, Alpha::Cutout(_)) || composed.environment.is_some() {
            return Err(Diagnostic::error("a cut-out or a reflection is stored in the DTX, whose pixels are missing")
                .with_help("give the texmap an `image`, or pass `--game`"));
        }
        return Ok(output);
    }

    let mut header =
        notes::to_header(Settings { fields: &stated_notes(job, into), ..job.material.surface.section(&SECTION) });
    let mut commands = Commands::parse(&header.command);
    // Under a key that blends they do nothing, and other keys on this texture may need them.
    if !output.key.is_blended() {
        commands.remove(ALPHA_REF);
        header.flags &= !FULL_BRIGHT;
    }
    match composed.alpha {
        Alpha::Cutout(least) => commands.set(ALPHA_REF, &least.to_string()),
        Alpha::Glow => header.flags |= FULL_BRIGHT,
        _ => {}
    }
    if let Some(faces) = composed.environment {
        let is_untouched = |image: &&PassImage| image.pixels.is_placeholder() || image.pixels.image(0, 0) == &faces[0];
        let path = reflected.filter(is_untouched).and_then(kept_name).map_or_else(
            || format!("TEXTURES/ENV_{:016X}.DTX", Texture::new(faces.clone()).fingerprint()),
            |name| name.path().to_owned(),
        );
        if !reflected.is_some_and(|image| image.pixels.is_placeholder()) {
            let plain = notes::to_header(Settings { fields: &Fields::new(), ..job.material.surface.section(&SECTION) });
            let is_fine = reflected.filter(is_untouched).is_none();
            let file = source(job, &faces[0], Alpha::Meaningless).map(|it| it.bytes);
            output
                .files
                .push((path.clone(), file.unwrap_or_else(|| dtx::file(plain, &faces, AlphaUse::None, is_fine, &[]))));
        }
        if !output.key.chrome && commands.argument(DETAIL).is_some() {
            commands.remove(DETAIL);
            output
                .notes
                .push(Diagnostic::warning("`detail_texture` is left out: the engine would drop the reflection for it"));
        }
        commands.remove(ENVIRONMENT);
        commands.set(if is_signed { ENVIRONMENT } else { MASKED_ENVIRONMENT }, &path);
    }
    header.command = commands.to_string();
    if header.command.len() > MAX_COMMAND_BYTES {
        let message =
            format!("the command string `{}` is longer than a DTX's {MAX_COMMAND_BYTES} bytes", header.command);
        return Err(Diagnostic::error(message).on_field("surface.lithtech").with_help("shorten the paths in it"));
    }
    if stack.surface.lighting == fourpass_graph::surface::Lighting::Unlit && composed.alpha != Alpha::Glow {
        output.notes.push(Diagnostic::note("the game will light it: alpha is in use, so it cannot mark full bright"));
    }
    output
        .files
        .insert(0, (output.key.path().to_owned(), texture_file(job, header, composed.pixels, composed.alpha, into)));
    Ok(output)
}

/// The material's notes, over those of the file that it goes into.
fn stated_notes(job: &Job, into: Option<&Existing>) -> Fields {
    let undrawn = Look { alpha: Alpha::Meaningless, reflection: None };
    let mut fields = into.map(|into| notes::from_header(&into.header, &undrawn, None)).unwrap_or_default();
    let stated = job.material.surface.stated.get(SECTION.name).and_then(Value::as_record);
    stated.into_iter().flat_map(Fields::iter).for_each(|(name, value)| fields.set(name, value.clone()));
    fields
}

/// The graph's version -5 files.
fn sources(job: &Job) -> impl Iterator<Item = (Existing, &Arc<Texture>)> {
    let is_dtx = |file: &&Path| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("dtx"));
    let opened = images(job)
        .filter_map(move |(image, pixels)| Some((Existing::open(image.file.as_deref().filter(is_dtx)?).ok()?, pixels)));
    opened.filter(|(source, _)| source.header.version == -5)
}

/// A file that has these pixels already, and whose alpha the decoder has not filled in.
fn source(job: &Job, wanted: &RgbaImage, alpha: Alpha) -> Option<Existing> {
    let is_opaque = |image: &RgbaImage| alpha != Alpha::Meaningless && image.pixels().all(|texel| texel[3] == 255);
    let has_them = |image| looks_alike(image, wanted, alpha) && !is_opaque(image);
    sources(job).find(|(_, pixels)| has_them(pixels.image(0, 0))).map(|(source, _)| source)
}

/// Compressing twice loses detail, so pixels that have not changed keep their bytes.
fn texture_file(job: &Job, header: Header, pixels: RgbaImage, alpha: Alpha, into: Option<&Existing>) -> Vec<u8> {
    if let Some(Existing { header: old, mut bytes }) = source(job, &pixels, alpha) {
        let is_same_command = Commands::parse(&old.command).mean_the_same(&Commands::parse(&header.command));
        let new = Header {
            flags: header.flags | old.flags & dtx::CUBE_MAP,
            command: if is_same_command { old.command.clone() } else { header.command.clone() },
            width: old.width,
            height: old.height,
            levels: old.levels,
            format: old.format,
            sections: old.sections,
            ..header
        };
        if new.to_bytes() != old.to_bytes() {
            bytes[..dtx::HEADER_BYTES].copy_from_slice(&new.to_bytes());
        }
        return bytes;
    }
    let alpha = match alpha {
        Alpha::Opacity => AlphaUse::Opacity,
        Alpha::Cutout(least) => AlphaUse::Cutout(f64::from(least) / 255.0),
        Alpha::Glow | Alpha::ReflectionMask => AlphaUse::Data,
        Alpha::Meaningless => AlphaUse::None,
    };
    let own = sources(job).next().map(|(source, _)| source);
    let sections = into.or(own.as_ref()).map(|it| it.header.other_sections(&it.bytes)).unwrap_or_default();
    let own = job.stack.as_deref().and_then(|stack| image_in(stack, target::TEXTURE));
    let is_fine = own.is_none_or(|image| image.pixels.image(0, 0) != &pixels);
    dtx::file(header, &[pixels], alpha, is_fine, &sections)
}

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let read = |(job, outcome): (&Job, &Outcome)| {
        let Outcome::Done { name, files, .. } = outcome else { return Err(Diagnostic::error("it was not written")) };
        let key: Key = name.parse()?;
        // Under `--into`, its own texture lies at the top of the folder.
        let is_own = |file: &str| key.path().rsplit('/').next().is_some_and(|name| name.eq_ignore_ascii_case(file));
        let find = |path: &str| {
            let image = files.iter().find(|&file| file == path || path == key.path() && is_own(file))?.clone();
            let bytes = &written.files[&image];
            Some(Found { header: Header::read(bytes, bytes.len() as u64).ok()?, image })
        };
        let import = Import { assets: written.assets(files), ..Import::default() };
        let mut drawn = job.with_unwritten_images(import.material(&graph::build(&key, None, find))?);
        // No file says how an environment map wraps, which shows only in its outermost half texel.
        if let Some(pass) = job.stack.iter().flat_map(|it| &it.passes).find(|it| it.slot == target::ENVIRONMENT) {
            let program = &drawn.program;
            drawn.program = program.rewritten(|ir, val, args| match program[val].op {
                Op::Sample(id, sampler) if matches!(args[0].op(), Op::Environment(_)) => {
                    Some(ir.apply(Op::Sample(id, Sampler { wrap: pass.sampler.wrap, ..sampler }), args))
                }
                _ => None,
            });
        }
        Ok(drawn)
    };
    jobs.par_iter().zip(&written.outcomes).map(read).collect()
}
