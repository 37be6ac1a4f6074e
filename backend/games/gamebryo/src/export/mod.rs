//! Graphs to models: a new one for each, or the user's with their materials replaced.

pub mod aside;
mod builder;
pub mod coats;
mod fresh;
mod into;
pub mod keys;
mod lit_color;
mod normal_map;
pub mod placement;
mod render_state;
pub mod rules;
mod textures;
mod texturing;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_kit::{Asset, ExportOptions, Import, Job, Outcome, Written};
use fourpass_render::Material;
use rayon::prelude::*;

use self::builder::Builder;
use self::textures::{Textures, Work};
use crate::catalog::Catalog;
use crate::data::{Data, candidates};
use crate::embedded;
use crate::import::painter;
use crate::look::Look;
use crate::model::Model;
use crate::nif::{Layout, Nif};

/// A material that is ready to be put on shapes.
struct Prepared {
    /// As the game knows it.
    name: String,
    look: Look,
    is_record: bool,
    textures: BTreeMap<String, Work>,
    notes: Vec<Diagnostic>,
    /// The model that it ends up in.
    file: String,
}

/// Why a job has no place in the files.
type Setback = Outcome;

/// The models by their names, and what became of each job.
type Laid = (BTreeMap<String, Vec<u8>>, Vec<Result<Prepared, Setback>>);

fn failure(cause: impl std::fmt::Display) -> Setback {
    Outcome::Failed(Diagnostic::error(cause))
}

/// What the jobs of one export share.
struct Batch {
    target: Layout,
    game: Option<Data>,
}

impl Batch {
    /// `replaced` is the look that it will take the place of, in a file of this layout.
    fn prepare(&self, job: &Job, layout: Layout, replaced: Option<&Look>) -> Result<Prepared, Setback> {
        let mut textures = Textures { material: &job.material, game: self.game.as_ref(), files: BTreeMap::new() };
        let origin = job.document.settings().record("origin").text("record").and_then(Look::from_record);
        let (name, file) = (job.name.clone(), String::new());
        let Some(stack) = &job.stack else {
            // No other model has the images that lie inside its own.
            let is_at_home = |look: &Look| replaced.is_some_and(|old| old.record() == look.record());
            let fits = |look: &Look| look.layout() == layout && (!look.has_embedded_image() || is_at_home(look));
            let look = origin.filter(fits).ok_or(Outcome::NeedsFit)?;
            textures.supply_all();
            return Ok(Prepared { name, look, is_record: true, textures: textures.files, notes: Vec::new(), file });
        };
        // An imported graph states all that its record did, so what it leaves out has been taken out.
        let surface = replaced
            .filter(|_| origin.is_none())
            .map_or(stack.surface.clone(), |old| builder::surface_over(stack, old));
        let mut builder = Builder::new(job, &surface, textures, layout, self.target);
        builder.old = origin.as_ref().or(replaced);
        builder.build(stack).map_err(failure)?;
        let look = Look { nif: builder.nif, layers: builder.layers, lost: Vec::new() };
        Ok(Prepared { name, look, is_record: false, textures: builder.textures.files, notes: builder.notes, file })
    }
}

pub fn write(target: Layout, jobs: &[Job], options: &ExportOptions) -> Written {
    let batch = Batch { target, game: options.game.as_deref().and_then(Data::open) };
    let (mut files, mut results) = match &options.into {
        Some(path) => into::write(&batch, jobs, path, &options.destination),
        None => fresh::write(&batch, jobs, options),
    };
    let mut works = BTreeMap::<String, Work>::new();
    for result in &mut results {
        let textures = result.iter().flat_map(|prepared| &prepared.textures);
        let mut clashes =
            textures.filter(|&(name, work)| !works.entry(name.clone()).or_insert_with(|| work.clone()).is_like(work));
        if let Some((name, _)) = clashes.next() {
            *result = Err(failure(format_args!("another material has a different image for the `game_path` {name:?}")));
        }
    }
    let made: HashMap<_, _> = works.par_iter().map(|(name, work)| (name.clone(), work.bytes())).collect();
    let outcome = |prepared: Prepared| {
        if let Some(error) = prepared.textures.keys().find_map(|name| made[name].as_ref().err()) {
            return Outcome::Failed(error.clone());
        }
        Outcome::Done {
            passes: prepared.is_record.then(|| prepared.look.passes()),
            name: prepared.name,
            files: std::iter::once(prepared.file).chain(prepared.textures.into_keys()).collect(),
            address: None,
            is_sheet_only: false,
            notes: prepared.notes,
        }
    };
    let outcomes = results.into_iter().map(|result| result.map_or_else(|setback| setback, outcome)).collect();
    files.extend(made.into_iter().filter_map(|(name, bytes)| Some((name, bytes.ok()?))));
    Written { files, outcomes }
}

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let places = written.outcomes.iter().map(|outcome| match outcome {
        Outcome::Done { name, files, .. } => (name, &files[0]),
        _ => unreachable!("every job was written well"),
    });
    let places: Vec<_> = places.collect();
    let read = |file| (file, Model::read(&written.files[file]).map(|model| (Catalog::new(&model), model)));
    let files: HashSet<_> = places.iter().map(|&(_, file)| file).collect();
    let models: HashMap<_, _> = files.into_par_iter().map(read).collect();
    let one = |(job, &(name, file)): (&Job, &(&String, &String))| {
        let damaged = |cause: &str| Diagnostic::error(format_args!("the written model cannot be read back: {cause}"));
        let (catalog, model) = models[file].as_ref().map_err(|cause| damaged(cause))?;
        let shape = catalog.first_shape(name).ok_or_else(|| damaged(&format!("it has no shape called {name:?}")))?;
        let look = Look::of(model, &model.shapes[shape]).map_err(|cause| damaged(&cause))?;
        drawn(job, &look, &model.nif, written)
    };
    jobs.par_iter().zip(&places).map(one).collect()
}

/// `nif` is the model that `look` is from.
fn drawn(job: &Job, look: &Look, nif: &Nif, written: &Written) -> Result<Material, Diagnostic> {
    let mut import = Import::default();
    let mut find = |game_path: &str| {
        let names = candidates(game_path);
        let stored = names.iter().find_map(|name| written.files.get(name).cloned().map(|bytes| (name, bytes)));
        // A graph that only names it draws a placeholder.
        let inside = embedded::find(nif, game_path).filter(|_| !names_image(&job.material, game_path));
        let (name, asset) = match (inside, stored) {
            (Some(source), _) => (&names[0], embedded::image(nif, source).ok()?),
            (None, Some((name, bytes))) => (name, Asset::Bytes(Arc::new(move || Ok(bytes.clone())))),
            (None, None) => (&names[0], unwritten_image(&job.material, &names[0])?),
        };
        import.assets.insert(name.clone(), asset);
        Some(name.clone())
    };
    let document = painter::graph(&job.name, look, &mut find).document;
    import.material(&document)
}

fn names_image(material: &Material, game_path: &str) -> bool {
    let mut images = material.program.textures.iter().flat_map(|(texture, _)| &texture.images);
    images.any(|image| image.game_path.as_deref() == Some(game_path))
}

/// The graph's image of this name, which the game has already.
fn unwritten_image(material: &Material, name: &str) -> Option<Asset> {
    let mut textures =
        material.program.textures.iter().zip(&material.textures).filter(|(_, pixels)| !pixels.is_placeholder());
    textures.find_map(|((texture, _), pixels)| {
        let is_it = |path: &String| candidates(path)[0] == name;
        let layer = texture.images.iter().position(|image| image.game_path.as_ref().is_some_and(is_it))?;
        let pixels = pixels.clone();
        Some(Asset::Pixels(Arc::new(move || Ok(pixels.image(layer, 0).clone()))))
    })
}
