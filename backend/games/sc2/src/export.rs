//! Materials to models: a new one for each, or a patched copy of the user's.

use std::collections::{BTreeMap, HashMap};

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::TextureKind;
use fourpass_kit::{ExportOptions, Import, Job, Outcome, Written};
use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_render::Material;
use rayon::prelude::*;

use crate::fitted::Writer;
use crate::import::split_atlas;
use crate::layer_graph::{Images, is_triplanar};
use crate::m3::file::{File, Record};
use crate::m3::geometry::VertexFormat;
use crate::m3::layer::{self, mapping};
use crate::m3::material::{self, Standard, flag};
use crate::m3::model::Model;
use crate::m3::sequences::Animations;
use crate::m3::{blank, patch};
use crate::patched::Patched;
use crate::target::TARGET;
use crate::textures::Shelf;
use crate::{base_name, file_stem, graph};

/// One material, ready to go into a model.
struct Prepared {
    standard: Standard,
    textures: BTreeMap<String, Vec<u8>>,
    notes: Vec<Diagnostic>,
    /// The one that it replaces.
    index: usize,
}

/// What the vertices must carry for a material.
fn vertex_needs(standard: &Standard) -> VertexFormat {
    let drawn = standard.layers.values().filter(|layer| !layer.has(layer::flag::CONSTANT));
    let sets =
        drawn.filter_map(|layer| mapping::UV.iter().position(|&code| code == layer.bytes.u32_at(layer::MAPPING)));
    VertexFormat {
        uv_sets: sets.max().map_or(0, |set| set + 1),
        has_color: standard.has(flag::VERTEX_COLOR | flag::VERTEX_ALPHA),
    }
}

/// `None` if it has to be fitted first.
fn prepare(job: &Job, into: Option<&Patched>) -> Result<Option<Prepared>, Diagnostic> {
    if job.name.is_empty() || job.name.len() > 255 || job.name.contains(char::is_control) {
        return Err(Diagnostic::error("a material's name is 1 to 255 bytes on one line").on_field("name"));
    }
    let index = into.map_or(Ok(0), |into| into.find(&job.name))?;
    let old = into.map(|into| into.model.material(index, &Animations::of(&into.model)?)).transpose()?.map(|it| it.0);
    let origin = job.document.settings().record("origin");
    let origin =
        origin.text("record").filter(|_| origin.text("game") == Some(TARGET.name)).and_then(Standard::from_text);
    let (standard, textures, notes) = match (&job.stack, origin) {
        (Some(stack), origin) => {
            let writer = Writer::write(job, stack, [old.as_ref(), origin.as_ref()])?;
            (writer.standard, writer.shelf.files, writer.notes)
        }
        (None, Some(origin)) => {
            let mut shelf = Shelf::new(job);
            shelf.copy_sources()?;
            (origin, shelf.files, Vec::new())
        }
        (None, None) => return Ok(None),
    };
    if let Some((has, old)) = into.and_then(|into| into.model.vertex_format()).zip(old.as_ref().map(vertex_needs)) {
        let needs = vertex_needs(&standard);
        if needs.uv_sets > has.uv_sets.max(old.uv_sets) {
            return Err(Diagnostic::error(format_args!("the model's mesh has no UV set {}", needs.uv_sets - 1)));
        }
        if needs.has_color && !has.has_color && !old.has_color {
            return Err(Diagnostic::error("the model's mesh has no vertex colours"));
        }
    }
    Ok(Some(Prepared { standard, textures, notes, index }))
}

fn fresh(name: &str, standard: &Standard, options: &ExportOptions) -> Result<Vec<u8>, Diagnostic> {
    let quad = blank::quad();
    let mesh = options.mesh.as_deref().unwrap_or(&quad);
    let needs = vertex_needs(standard);
    let format = VertexFormat {
        uv_sets: needs.uv_sets.max(mesh.uvs.iter().rposition(|set| !set.is_empty()).unwrap_or(0) + 1),
        has_color: needs.has_color || mesh.colors.iter().any(|&color| color != [1.0; 4]),
    };
    // Version 18 is the one that every reader knows.
    let factors = material::ENVIRONMENT_FACTORS..material::ENVIRONMENT_FACTORS + 12;
    let is_late = standard.layers.keys().any(|&slot| slot > LayerSlot::Occlusion)
        || standard.bytes[factors.clone()] != Standard::default().bytes[factors];
    let mut model = blank::model(name, mesh, format, if is_late { 20 } else { 18 })?;
    patch::replace(&mut model, 0, name, standard)?;
    Ok(model.file.to_bytes())
}

pub fn write(jobs: &[Job], options: &ExportOptions) -> Written {
    let mut written = Written::default();
    let mut into = match options.into.as_ref().map(|into| Patched::open(into, &options.destination)).transpose() {
        Ok(into) => into,
        Err(fault) => return Written { outcomes: vec![Outcome::Failed(fault); jobs.len()], ..written },
    };
    let prepared: Vec<_> = jobs.par_iter().map(|job| prepare(job, into.as_ref())).collect();
    // The file that has each name, whatever its folder.
    let mut owners: HashMap<String, String> = HashMap::new();
    for (job, prepared) in jobs.iter().zip(prepared) {
        let add = |Prepared { standard, mut textures, notes, index }: Prepared| {
            let model = into.as_ref().map_or_else(|| format!("{}.m3", file_stem(&job.name)), |into| into.name.clone());
            let files: Vec<_> = [model.clone()].into_iter().chain(textures.keys().cloned()).collect();
            if into.is_none() {
                textures.insert(model, fresh(&job.name, &standard, options)?);
            }
            let mut own = HashMap::new();
            for (path, bytes) in &textures {
                let earlier = owners.get(&base_name(path)).map(|owner| &written.files[owner]);
                if *own.entry(base_name(path)).or_insert(earlier.unwrap_or(bytes)) != bytes {
                    return Err(Diagnostic::error(format_args!(
                        "two different files would be called {}",
                        base_name(path)
                    ))
                    .with_help("the game finds a file by its name alone, so change a `name` or a `game_path`"));
                }
            }
            into.as_mut().map(|into| into.replace(index, &standard)).transpose()?;
            owners.extend(textures.keys().map(|path| (base_name(path), path.clone())));
            written.files.extend(textures);
            let passes = crate::target::LAYERS.iter().filter(|slot| standard.layers.contains_key(slot)).count();
            Ok(Outcome::Done {
                name: job.name.clone(),
                files,
                passes: Some(passes),
                address: None,
                is_sheet_only: false,
                notes,
            })
        };
        let outcome = prepared.and_then(|prepared| prepared.map_or(Ok(Outcome::NeedsFit), add));
        written.outcomes.push(outcome.unwrap_or_else(Outcome::Failed));
    }
    written.files.extend(into.map(|into| (into.name.clone(), into.into_bytes())));
    written
}

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let read = |(job, outcome): (&Job, &Outcome)| match outcome {
        Outcome::Done { files, .. } => read_one(job, files, written),
        _ => Err(Diagnostic::error("it was not written")),
    };
    jobs.par_iter().zip(&written.outcomes).map(read).collect()
}

fn read_one(job: &Job, files: &[String], written: &Written) -> Result<Material, Diagnostic> {
    let model = Model::of(File::parse(&written.files[&files[0]])?)?;
    let index = model.names()?.iter().position(|name| name.is(&job.name)).unwrap_or(0);
    let (standard, _) = model.material(index, &Animations::of(&model)?)?;
    let mut import = Import { assets: written.assets(&files[1..]), ..Import::default() };
    let own = || job.material.program.textures.iter().map(|it| &it.0).zip(&job.material.textures);
    let mut images = BTreeMap::new();
    for (&slot, layer) in standard.layers.iter().filter(|(_, layer)| !layer.has(layer::flag::VIDEO)) {
        let name = base_name(&layer.path);
        let is_it = |path: &String| base_name(path) == name;
        let is_the_games = own()
            .any(|(it, pixels)| !pixels.is_placeholder() && it.images.iter().flat_map(|it| &it.game_path).any(is_it));
        let found = match files[1..].iter().find(|file| is_it(file)) {
            Some(atlas) if is_triplanar(layer) => {
                let [side, top] = split_atlas(&import.assets[atlas], atlas);
                let found = Images { image: Some(side.0.clone()), top: Some(top.0.clone()) };
                import.assets.extend([side, top]);
                found
            }
            // A name that leads to no asset is a placeholder for now, and is filled in below.
            file => Images { image: file.cloned().or(is_the_games.then_some(name)), top: None },
        };
        images.insert(slot, found);
    }
    let mut drawn = job.with_unwritten_images(import.material(&graph::build(&job.name, &standard, &images))?);
    // A video is copied as it is, so it need not be decoded again.
    let videos =
        drawn.program.textures.iter().zip(&mut drawn.textures).filter(|((it, _), _)| it.kind == TextureKind::Video);
    for ((_, pixels), (_, own)) in videos.zip(own().filter(|(it, _)| it.kind == TextureKind::Video)) {
        *pixels = if pixels.is_placeholder() { own.clone() } else { pixels.clone() };
    }
    // Frames in a grid cannot repeat, so they are judged on the mesh that was written.
    if job.stack.as_ref().is_some_and(|stack| stack.images().any(|image| image.timeline.is_some())) {
        let range = model.mesh(Some(index)).ok().and_then(|mesh| mesh.uv_range());
        drawn.surface.uv_range = range.or(Some([0.0, 0.0, 1.0, 1.0]));
    }
    Ok(drawn)
}
