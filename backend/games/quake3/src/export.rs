//! Materials to scripts and images, in a folder or an archive.

use std::collections::{BTreeMap, HashSet};

use fourpass_graph::surface::{BlendState, Factor};
use fourpass_graph::{Diagnostic, Surface};
use fourpass_kit::{ExportOptions, Job, Outcome, Written};
use fourpass_nodes::games::quake3::SECTION;
use fourpass_passes::Stack;
use rayon::prelude::*;

use crate::destination::Destination;
use crate::overbright::{MapLight, WEIGHTED};
use crate::scripts::from_record;
use crate::shader::{self, Global, MAX_DEFORMS, Map, SORT_OPAQUE, Shader, Stage};
use crate::target::TARGET;
use crate::{globals, stages};
use fourpass_scripts::batch::Batch;
use fourpass_scripts::images::Reading;
use fourpass_scripts::statements::Deform;
use fourpass_scripts::textures::{Bytes, MAX_PATH, Shared, Textures, record};
use fourpass_scripts::tokens::{check_word, quoted};
use fourpass_scripts::{deforms, kept, paths};

/// One material's part of the export.
struct Prepared {
    name: String,
    body: String,
    shader: Shader,
    files: BTreeMap<String, Bytes>,
    notes: Vec<Diagnostic>,
}

pub fn write(jobs: &[Job], options: &ExportOptions) -> Written {
    let fail_all =
        |error: Diagnostic| Written { outcomes: vec![Outcome::Failed(error); jobs.len()], ..Written::default() };
    let mut destination = match Destination::open(options) {
        Ok(destination) => destination,
        Err(error) => return fail_all(error),
    };
    let shared = Shared::new(destination.game_files());
    let repeated = jobs.iter().filter_map(|job| job.stack.as_deref()).flat_map(stages::repeated_images).collect();
    let prepare = |job: &Job| {
        let old = destination.replaced(&job.name)?;
        match &job.stack {
            Some(stack) => fitted(job, stack, old, &repeated, &shared).map(Some),
            None => recorded(job, &shared),
        }
    };
    let prepared: Vec<_> = jobs.par_iter().map(prepare).collect();

    let mut batch = Batch::new(Reading::Quake3);
    let mut place = |job: &Job, prepared: Prepared| {
        let Prepared { name, body, shader, files, mut notes } = prepared;
        let images = batch.admit(&name, files)?;
        let (script, old) = destination.put(&name, &body)?;
        notes.extend(old.or_else(|| origin(job)).and_then(|old| recompile_note(&old, &shader)));
        notes.extend(job.stack.as_ref().and_then(|_| destination.rival(&name)));
        let passes = job.stack.is_none().then_some(shader.stages.len());
        Ok(Outcome::Done {
            name,
            files: destination.listed(script, images),
            passes,
            address: None,
            is_sheet_only: false,
            notes,
        })
    };
    let outcomes = (jobs.iter().zip(prepared))
        .map(|(job, prepared)| prepared?.map_or(Ok(Outcome::NeedsFit), |prepared| place(job, prepared)))
        .map(|outcome| outcome.unwrap_or_else(Outcome::Failed))
        .collect();
    destination.finish(&batch).map_or_else(fail_all, |files| Written { files, outcomes })
}

fn origin(job: &Job) -> Option<Shader> {
    from_record(record(job, &TARGET)?)?.0.shader
}

/// `None` if the record will not do.
fn recorded(job: &Job, shared: &Shared) -> Result<Option<Prepared>, Diagnostic> {
    let Some((definition, body)) = record(job, &TARGET).and_then(from_record) else { return Ok(None) };
    let Some(shader) = definition.shader.filter(|_| paths::key(&definition.name) == paths::key(&job.name)) else {
        return Ok(None);
    };
    let mut textures = Textures::new(job, shared);
    if !textures.keep_all(&shader.images())? {
        return Ok(None);
    }
    let (name, body) = (definition.name, body.to_owned());
    Ok(Some(Prepared { name, body, shader, files: textures.files, notes: Vec::new() }))
}

fn fitted(
    job: &Job,
    stack: &Stack,
    old: Option<&Shader>,
    repeated: &HashSet<String>,
    shared: &Shared,
) -> Result<Prepared, Diagnostic> {
    let name = checked_name(&job.name).map_err(|error| error.on_field("name"))?;
    let (surface, is_import) = (&job.material.surface, record(job, &TARGET).is_some());
    let in_section = |error: Diagnostic| error.on_field("surface.quake3");
    let mut globals = globals::from_surface(surface).map_err(in_section)?;
    // An import states all that its shader had, so what it no longer states has been taken out.
    if let Some(old) = old.filter(|_| !is_import) {
        globals.splice(..0, globals::unstated(old, surface, &globals));
    }
    let mut textures = Textures::new(job, shared);
    let (mut shader, mut notes) = stages::shader(stack, MapLight::of(&name, &globals), repeated, &mut textures)?;
    shader.globals = globals;
    restore_kept_lines(&mut shader.stages, surface).map_err(in_section)?;
    let is_new = surface.section(&SECTION).fields.is_empty();
    if is_new && shader.stages.is_empty() {
        // The engine would draw its placeholder for a shader without stages.
        let blend = BlendState::new(Factor::Zero, Factor::One);
        shader.stages.push(Stage { blend, has_depth_write: surface.depth_write, ..Stage::default() });
    }
    if is_new && old.is_none() && !is_import {
        shader.globals.splice(..0, for_mappers(&name, &shader));
    }
    shader.globals.extend(is_opaque_but_blended(&shader).then_some(Global::Sort(SORT_OPAQUE)));
    if shader.globals.iter().any(Global::removes_lightmap) && shader.stages.iter().any(|it| it.map == Map::Lightmap) {
        let note =
            Diagnostic::note("`surfaceparm nolightmap` leaves it without a lightmap, so it is drawn full bright");
        notes.push(in_section(note).with_help("state its `surface_parms` without that one, or `lighting: Unlit`"));
    }
    shader.deforms = checked_deforms(job, &shader.globals)?;
    textures.keep_all(&shader.sky_faces())?;
    Ok(Prepared { name, body: shader.body(), shader, files: textures.files, notes })
}

fn restore_kept_lines(stages: &mut [Stage], surface: &Surface) -> Result<(), Diagnostic> {
    let maps: Vec<_> = stages.iter().map(Stage::map_name).collect();
    let restored = kept::restore(surface.section(&SECTION), &maps)?;
    stages.iter_mut().zip(restored).for_each(|(stage, lines)| stage.kept = lines);
    // The search may have put a detail layer first, where the others cannot do without it.
    if let [first, _, ..] = stages {
        first.kept.retain(|line| line != "detail");
    }
    Ok(())
}

/// Whether the engine would sort it among the see-through surfaces, though it hides all that lies behind.
fn is_opaque_but_blended(shader: &Shader) -> bool {
    let is_sorted = shader.globals.iter().any(|it| matches!(it.keyword().as_str(), "sort" | "polygonoffset"));
    !is_sorted && shader.stages.first().is_some_and(|first| first.has_depth_write && first.blend == WEIGHTED)
}

fn checked_deforms(job: &Job, globals: &[Global]) -> Result<Vec<Deform>, Diagnostic> {
    let found = deforms::find(&job.material.program)?;
    if found.iter().any(|deform| shader::deform(deform).is_none()) {
        return Err(deforms::unfit("Quake 3 has no such wave"));
    }
    if found.len() + globals.iter().filter(|it| it.keyword() == "deformvertexes").count() > MAX_DEFORMS {
        return Err(deforms::unfit(&format!("a shader has at most {MAX_DEFORMS} deforms")));
    }
    Ok(found)
}

fn checked_name(name: &str) -> Result<String, Diagnostic> {
    check_word(name, "the name")?;
    if name.len() > MAX_PATH {
        return Err(Diagnostic::error(format_args!(
            "the name has {} bytes, and the engine holds {MAX_PATH}",
            name.len()
        )));
    }
    if paths::split_extension(name).0 != name {
        return Err(Diagnostic::error(format_args!("the engine cannot find {name:?}, since it ends like a file name"))
            .with_help("leave out the last `.` and what follows it"));
    }
    Ok(name.replace('\\', "/"))
}

/// What the map editor and compiler need to know about a new shader.
fn for_mappers(name: &str, shader: &Shader) -> Vec<Global> {
    let Some(first) = shader.stages.first().filter(|_| paths::key(name).starts_with("textures/")) else {
        return Vec::new();
    };
    let image = shader.stages.iter().flat_map(|stage| stage.images()).next();
    let is_solid =
        first.test.is_none() && first.blend.destination == Factor::Zero && first.blend.source != Factor::DstColor;
    let parms = [("trans", !is_solid), ("nolightmap", shader.stages.iter().all(|stage| stage.map != Map::Lightmap))];
    (image.map(|image| Global::Kept(format!("qer_editorimage {}", quoted(image)))).into_iter())
        .chain(parms.into_iter().filter(|&(_, applies)| applies).map(|(word, _)| Global::SurfaceParm(word.into())))
        .collect()
}

fn recompile_note(old: &Shader, new: &Shader) -> Option<Diagnostic> {
    let changes = globals::compiled_changes(old, new);
    let note = format!("recompile the maps that use it, since this has changed: `{}`", changes.join("`, `"));
    (!changes.is_empty()).then(|| Diagnostic::note(note))
}
