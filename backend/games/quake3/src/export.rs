//! Materials to scripts and images, in a folder or an archive.

use std::collections::{BTreeMap, HashSet};

use fourpass_graph::surface::{BlendState, Factor};
use fourpass_graph::{Diagnostic, Surface};
use fourpass_kit::files::Files;
use fourpass_kit::{
    BatchFailure, ExportOptions, Job, ModelExport, ModelOutput, Origin, Setback, Shipment, Writer, names,
};
use fourpass_nodes::games::quake3::SECTION;
use fourpass_passes::Stack;
use fourpass_scripts::{Deform, MAX_PATH, StageLimit, Textures, check_word, quoted, verbatim};

use crate::amend::{Fitted, Original};
use crate::destination::Destination;
use crate::overbright::{MapLight, WEIGHTED};
use crate::script::from_record;
use crate::shader::{Global, SORT_OPAQUE, Shader, Stage};
use crate::target::check_deform_count;
use crate::tessellation::tess_size;
use crate::{ENGINE, globals, skin, stages};

pub struct ShaderWriter<'a> {
    destination: Destination<'a>,
    installed: Files,
    /// The [`stages::repeated_images`] of the whole batch.
    repeated: HashSet<String>,
    /// The model to write a skin for.
    skinned: Option<&'a ModelExport>,
}

impl Writer for ShaderWriter<'_> {
    /// A shader and the text of its body.
    type Record = (Shader, String);

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Self::Record, Setback> {
        let replaced = self.destination.replaced(&job.name)?;
        if job.stack.is_none() && !job.is_amended {
            return self.unedited(job, shipment);
        }
        if let Some(original) = Original::of(job) {
            shipment.name = name_of(job)?;
            let fitted = job.stack.as_ref().map(|stack| self.fitted_apart(job, stack)).transpose()?;
            return original.amended(job, fitted, &self.installed, shipment);
        }
        let stack = job.stack.as_ref().ok_or(Setback::NeedsFit)?;
        let shader = self.fitted(job, stack, replaced, shipment)?;
        let body = shader.body();
        Ok((shader, body))
    }

    fn place(&mut self, job: &Job, (shader, body): Self::Record, shipment: &mut Shipment) -> Result<(), Setback> {
        let (scripts, replaced) = self.destination.put(&shipment.name, &body)?;
        scripts.into_iter().for_each(|script| shipment.share_record(script));
        shipment.files.extend(self.skinned.map(skin::path));
        shipment.notes.extend(self.destination.loose_files_note());
        let old = replaced.or_else(|| from_record(Origin::record_from(ENGINE.name, &job.document)?)?.0.shader);
        shipment.notes.extend(old.and_then(|old| recompile_note(&old, &shader)));
        if job.stack.is_some() || job.is_amended {
            shipment.notes.extend(self.destination.rival(&shipment.name)?);
        }
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        files.extend(self.skinned.map(|model| (skin::path(model), skin::text(model).into_bytes())));
        Ok(self.destination.finish(files)?)
    }

    fn archive(&self) -> Option<String> {
        self.destination.archive.as_deref().map(names::file_name)
    }
}

impl<'a> ShaderWriter<'a> {
    pub fn open(jobs: &[Job], options: &'a ExportOptions) -> Result<Self, Diagnostic> {
        let destination = Destination::open(options)?;
        let repeated = jobs.iter().filter_map(|job| job.stack.as_deref()).flat_map(stages::repeated_images).collect();
        Ok(Self {
            installed: destination.game_files(),
            destination,
            repeated,
            skinned: options.model_with(ModelOutput::Skin),
        })
    }

    /// The shader that a graph was imported from.
    fn unedited(&self, job: &Job, shipment: &mut Shipment) -> Result<(Shader, String), Setback> {
        let record = Origin::record_from(ENGINE.name, &job.document).and_then(from_record);
        let (definition, body) = record.ok_or(Setback::NeedsFit)?;
        let has_same_name = names::key(&definition.name) == names::key(&job.name);
        let shader = definition.shader.filter(|_| has_same_name).ok_or(Setback::NeedsFit)?;
        if !Textures::new(&ENGINE, job, &self.installed, shipment).add_all_named(&shader.images())? {
            return Err(Setback::NeedsFit);
        }
        (shipment.name, shipment.passes) = (definition.name, Some(shader.stages.len()));
        Ok((shader, body.to_owned()))
    }

    fn fitted_apart(&self, job: &Job, stack: &Stack) -> Result<Fitted, Diagnostic> {
        let mut shipment = Shipment::default();
        let shader = self.fitted(job, stack, None, &mut shipment)?;
        Ok(Fitted { shader, shipment, is_limited: stack.natives.get::<StageLimit>().is_some() })
    }

    /// `old` is the shader that `--into` replaces.
    fn fitted(
        &self,
        job: &Job,
        stack: &Stack,
        old: Option<&Shader>,
        shipment: &mut Shipment,
    ) -> Result<Shader, Diagnostic> {
        let name = name_of(job)?;
        let (surface, is_import) = (&job.material.surface, Origin::record_from(ENGINE.name, &job.document).is_some());
        let mut globals = stack.natives.all::<Global>().cloned().collect::<Vec<_>>();
        // An import states all that its shader had, so what it no longer states has been taken out.
        if let Some(old) = old.filter(|_| !is_import) {
            globals.splice(..0, globals::unstated(old, surface, &globals));
            check_deform_count(&stack.natives, &globals)?;
        }
        let mut textures = Textures::new(&ENGINE, job, &self.installed, shipment);
        let (mut shader, notes) = stages::shader(stack, MapLight::of(&name, &globals), &self.repeated, &mut textures)?;
        (shader.globals, shader.deforms) = (globals, stack.natives.all::<Deform>().copied().collect());
        textures.add_all_named(&shader.sky_faces())?;
        restore_verbatim_lines(&mut shader.stages, surface).map_err(globals::in_section)?;

        let is_new = surface.section(&SECTION).fields.iter().all(|(field, _)| field == "past_white");
        if is_new && shader.stages.is_empty() {
            // The engine would draw its placeholder for a shader without stages.
            let blend = BlendState::new(Factor::Zero, Factor::One);
            shader.stages.push(Stage { blend, has_depth_write: surface.depth_write, ..Stage::default() });
        }
        if is_new && old.is_none() && !is_import {
            shader.globals.splice(..0, for_mappers(&name, &shader));
        }
        let imported = Origin::record_from(ENGINE.name, &job.document).and_then(|record| from_record(record)?.0.shader);
        shader.globals.extend(tess_size(&name, &shader, old.or(imported.as_ref())));
        shader.globals.extend(is_opaque_but_blended(&shader).then_some(Global::Sort(SORT_OPAQUE)));
        (shipment.name, shipment.notes) = (name, notes);
        if shader.globals.iter().any(Global::removes_lightmap) && shader.reads_lightmap() {
            let note =
                Diagnostic::note("`surfaceparm nolightmap` leaves it without a lightmap, so it is drawn full bright");
            let help = "state its `surface_parms` without that one, or `lighting: Unlit`";
            shipment.notes.push(globals::in_section(note).with_help(help));
        }
        Ok(shader)
    }
}

fn restore_verbatim_lines(stages: &mut [Stage], surface: &Surface) -> Result<(), Diagnostic> {
    let maps: Vec<_> = stages.iter().map(Stage::map_name).collect();
    let restored = verbatim::restore(surface.section(&SECTION), &maps)?;
    stages.iter_mut().zip(restored).for_each(|(stage, lines)| stage.verbatim = lines);
    // The search may have put a detail layer first, where the others cannot do without it.
    if let [first, _, ..] = stages {
        first.verbatim.retain(|line| line != "detail");
    }
    Ok(())
}

/// Whether the engine would sort it among the see-through surfaces, though it hides all that lies behind.
fn is_opaque_but_blended(shader: &Shader) -> bool {
    let is_sorted = shader.globals.iter().any(|global| matches!(&*global.keyword(), "sort" | "polygonoffset"));
    !is_sorted && shader.stages.first().is_some_and(|first| first.has_depth_write && first.blend == WEIGHTED)
}

/// An import keeps the name that it has in its script, which another engine may well reach.
fn name_of(job: &Job) -> Result<String, Diagnostic> {
    let imported = Origin::record_from(ENGINE.name, &job.document).and_then(from_record);
    match imported.filter(|(definition, _)| definition.name == job.name) {
        Some(_) => Ok(job.name.replace('\\', "/")),
        None => checked_name(&job.name).map_err(|error| error.on_field("name")),
    }
}

fn checked_name(name: &str) -> Result<String, Diagnostic> {
    check_word(name, "the name")?;
    if name.len() > MAX_PATH {
        let length = name.len();
        return Err(Diagnostic::error(format_args!("the name has {length} bytes, and the engine holds {MAX_PATH}")));
    }
    if names::split_extension(name).0 != name {
        return Err(Diagnostic::error(format_args!("the engine cannot find {name:?}, since it ends like a file name"))
            .with_help("leave out the last `.` and what follows it"));
    }
    Ok(name.replace('\\', "/"))
}

/// `name` if the engine takes it, or else a path below `textures` that is near to it.
pub fn converted_name(name: &str) -> String {
    if checked_name(name).is_ok() {
        return name.to_owned();
    }
    // An extension says nothing about the material, but the number of `Plane.001` does.
    let (stem, ending) = names::split_extension(name);
    let stem = if ending.bytes().all(|letter| letter.is_ascii_alphabetic()) { stem } else { name };
    let parts: Vec<_> = names::contained(stem).split('/').map(fourpass_scripts::identifier).collect();
    let mut path = match parts[..parts.len() - 1].iter().position(|folder| folder == "textures") {
        Some(start) => parts[start..].join("/"),
        None => format!("textures/fourpass/{}", parts.join("/")),
    };
    if path.len() > MAX_PATH || !name.is_ascii() {
        let ending = format!("_{}", names::digest(name));
        path.truncate(MAX_PATH - ending.len());
        path += &ending;
    }
    path
}

/// What the map editor and compiler need to know about a new shader.
fn for_mappers(name: &str, shader: &Shader) -> Vec<Global> {
    let Some(first) = shader.stages.first().filter(|_| names::key(name).starts_with("textures/")) else {
        return Vec::new();
    };
    let image = shader.stages.iter().flat_map(|stage| stage.images()).next();
    let is_solid =
        first.test.is_none() && first.blend.destination == Factor::Zero && first.blend.source != Factor::DstColor;
    let parms = [("trans", !is_solid), ("nolightmap", !shader.reads_lightmap())];
    (image.map(|image| Global::Verbatim(format!("qer_editorimage {}", quoted(image)))).into_iter())
        .chain(parms.into_iter().filter(|&(_, applies)| applies).map(|(word, _)| Global::SurfaceParm(word.into())))
        .collect()
}

fn recompile_note(old: &Shader, new: &Shader) -> Option<Diagnostic> {
    let changes = globals::compiled_changes(old, new);
    let note = format!("recompile the maps that use it, since this has changed: `{}`", changes.join("`, `"));
    (!changes.is_empty()).then(|| Diagnostic::note(note))
}
