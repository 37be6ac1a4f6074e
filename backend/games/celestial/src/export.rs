//! Materials to script files and images.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use fourpass_graph::fs::has_extension;
use fourpass_graph::surface::BlendState;
use fourpass_graph::{Diagnostic, Surface, Value, fs};
use fourpass_kit::{ExportOptions, Job, Outcome, Written};
use fourpass_nodes::games::celestial::{DepthSort, SECTION};
use fourpass_passes::Stack;
use rayon::prelude::*;

use crate::import::MAX_SCRIPT_BYTES;
use crate::script::{self, FLAGS, MAX_STAGES, Origin, Script, Stage};
use crate::target::TARGET;
use crate::{EXTENSION, lit, parse, travelling};
use fourpass_scripts::batch::Batch;
use fourpass_scripts::compose::reads_alpha;
use fourpass_scripts::files::Files;
use fourpass_scripts::images::Reading;
use fourpass_scripts::textures::{Shared, Textures, record};
use fourpass_scripts::tokens::check_word;
use fourpass_scripts::{deforms, kept, paths};

pub fn write(jobs: &[Job], options: &ExportOptions) -> Written {
    let shared = Shared::new(Files::default());
    let prepare = |job: &Job| {
        let (path, old) = destination(job, options)?;
        let mut textures = Textures::new(job, &shared);
        let text = match &job.stack {
            Some(stack) => Some((fitted(job, stack, old, &mut textures)?.text(), None)),
            None => recorded(job, &mut textures)?,
        };
        Ok(text.map(|text| (path, text, textures.files)))
    };
    let prepared: Vec<Result<_, Diagnostic>> = jobs.par_iter().map(prepare).collect();
    let (mut batch, mut files, mut taken) = (Batch::new(Reading::Standard), BTreeMap::new(), HashSet::new());
    let place = |(job, prepared): (&Job, Result<_, _>)| {
        let Some((path, (text, passes), images)): Option<(String, (String, _), _)> = prepared? else {
            return Ok(Outcome::NeedsFit);
        };
        if !taken.insert(paths::key(&path)) {
            return Err(Diagnostic::error(format_args!("another material is written to {path}")).on_field("name"));
        }
        let listed = [vec![path.clone()], batch.admit(&job.name, images)?].concat();
        files.insert(path, text.into_bytes());
        Ok(Outcome::Done {
            name: job.name.clone(),
            files: listed,
            passes,
            address: None,
            is_sheet_only: false,
            notes: Vec::new(),
        })
    };
    let outcomes = jobs.iter().zip(prepared).map(place).map(|it| it.unwrap_or_else(Outcome::Failed)).collect();
    files.extend(batch.files().map(|(name, bytes)| (name.to_owned(), bytes.to_vec())));
    Written { files, outcomes }
}

/// Where a job's script goes, and under `--into` the one that it replaces.
fn destination(job: &Job, options: &ExportOptions) -> Result<(String, Option<Script>), Diagnostic> {
    let name = job.name.replace('\\', "/");
    if has_extension(&options.destination, &["pk3"]) {
        return Err(Diagnostic::error("Celestial Impact's archives are not described, so export to a folder"));
    }
    if paths::contained(&name) != name {
        return Err(
            Diagnostic::error(format_args!("the name {name:?} is not a plain path inside a folder")).on_field("name")
        );
    }
    let Some(into) = &options.into else {
        let stem = name.strip_suffix(&format!(".{EXTENSION}")).unwrap_or(&name);
        return Ok((format!("{stem}.{EXTENSION}"), None));
    };
    let file = into.file_name().unwrap_or_default().to_string_lossy().into_owned();
    if ![paths::label(&name), name.rsplit('/').next().unwrap_or_default()]
        .iter()
        .any(|it| it.eq_ignore_ascii_case(paths::label(&file)))
    {
        let error = Diagnostic::error(format_args!("{} has no material called {name:?}", into.display()));
        return Err(error.on_field("name").with_help(format_args!("its one material is {:?}", paths::label(&file))));
    }
    let read = |path: &Path| {
        parse::script(&fs::read_text(path, MAX_SCRIPT_BYTES)?, &mut Vec::new()).map_err(|it| it.in_file(path))
    };
    let earlier = options.destination.join(&file);
    Ok((file, Some(read(if earlier.exists() { &earlier } else { into })?)))
}

/// The record and its number of stages, if it will do.
fn recorded(job: &Job, textures: &mut Textures) -> Result<Option<(String, Option<usize>)>, Diagnostic> {
    let parsed = record(job, &TARGET).and_then(|text| Some((text, parse::script(text, &mut Vec::new()).ok()?)));
    let Some((text, script)) = parsed.filter(|(_, script)| (1..=MAX_STAGES).contains(&script.stages.len())) else {
        return Ok(None);
    };
    let images: Vec<_> = script.stages.iter().flat_map(Stage::images).collect();
    Ok(textures.keep_all(&images)?.then(|| (text.to_owned(), Some(script.stages.len()))))
}

fn fitted(job: &Job, stack: &Stack, old: Option<Script>, textures: &mut Textures) -> Result<Script, Diagnostic> {
    let surface = &job.material.surface;
    // An import states all that its script had, so what it no longer states has been taken out.
    let old = old.filter(|_| record(job, &TARGET).is_none()).unwrap_or_default();
    let mut script = globals(surface, old).map_err(|error| error.on_field("surface.celestial"))?;
    (script.stages, script.is_unlit) = lit::stages(stack, textures)?;
    travelling::restore(&job.material.program, &mut script.stages);
    if script.stages.len() > MAX_STAGES {
        return Err(Diagnostic::error(format_args!(
            "its highlights take a stage of their own, and all {MAX_STAGES} are in use"
        ))
        .with_help("remove a layer, or the outputs `specular` and `reflection`"));
    }
    if script.stages.is_empty() {
        let color_maps = vec![crate::stages::white(textures)];
        script.stages.push(Stage { color_maps, masks_color: true, ..Stage::default() });
    }
    settle_stages(surface, &stack.surface, &mut script).map_err(|error| error.on_field("surface.celestial"))?;
    script.deforms = deforms::find(&job.material.program)?;
    if script.deforms.iter().any(|deform| script::deform(deform).is_none()) {
        return Err(deforms::unfit("Celestial Impact has no such wave"));
    }
    Ok(script)
}

/// What `surface` states, over what `old` had.
fn globals(surface: &Surface, old: Script) -> Result<Script, Diagnostic> {
    let section = surface.section(&SECTION);
    let is_on = |field: &&str| if section.is_set(field) { section.flag(field) } else { old.flags.contains(field) };
    // The game has no depth bias, but it draws decals after what they lie on.
    let sort = match old.sort {
        _ if section.is_set("depth_sort") => section.choice("depth_sort"),
        DepthSort::Auto if surface.z_bias > 0 && surface.blend == BlendState::OPAQUE => DepthSort::OpaqueDecal,
        DepthSort::Auto if surface.z_bias > 0 => DepthSort::TransparentDecal,
        sort => sort,
    };
    let stated = kept::lines(section, "keywords")?;
    let unstated = old.kept.iter().filter(|line| stated.iter().all(|it| kept::keyword(it) != kept::keyword(line)));
    Ok(Script {
        is_double_sided: surface.stated.get("double_sided").map_or(old.is_double_sided, |_| surface.double_sided),
        flags: FLAGS.iter().map(|&(_, field)| field).filter(is_on).collect(),
        sort,
        kept: unstated.chain(&stated).cloned().collect(),
        ..Script::default()
    })
}

/// Puts in each stage what `surface` says of it. `drawn` is the render state of the stack.
fn settle_stages(surface: &Surface, drawn: &Surface, script: &mut Script) -> Result<(), Diagnostic> {
    let section = surface.section(&SECTION);
    let stems = section.list("reflection_maps").iter().filter_map(Value::as_text);
    let stems: Vec<_> =
        stems.map(|stem| check_word(stem, "the cube map").map(|()| stem.to_owned())).collect::<Result<_, _>>()?;
    for stage in &mut script.stages {
        stage.masks_color |= !drawn.color_write;
        stage.masks_alpha = !drawn.alpha_write;
        stage.masks_depth = !drawn.depth_write && stage.blend.is_none();
        if stage.factors.reflection != 0.0 && stage.ref_maps.is_empty() {
            stage.ref_maps = stems.clone();
        }
        let (white, takes_mesh) = (Origin::Const([1.0; 3]), section.flag("vertex_tint"));
        if takes_mesh && stage.color == white {
            stage.color = Origin::Unstated;
        }
        if stage.alpha == white && (takes_mesh || !stage.blend.is_some_and(reads_alpha)) {
            stage.alpha = Origin::Unstated;
        }
    }
    let maps: Vec<_> = script.stages.iter().map(Stage::map_name).collect();
    let restored = kept::restore(section, &maps)?;
    for (stage, mut lines) in script.stages.iter_mut().zip(restored) {
        let is_light =
            |line: &String| script::Factors::LIGHTS.iter().any(|it| it.eq_ignore_ascii_case(&kept::keyword(line)));
        lines.retain(|line| stage.factors.lights != [0.0; 3] || !is_light(line));
        stage.kept = lines;
    }
    Ok(())
}
