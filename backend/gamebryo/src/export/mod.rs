//! Graphs to models: a new one for each, or the user's with their materials replaced.

pub mod aside;
mod builder;
pub mod coats;
mod fresh;
mod into;
pub mod keys;
mod normal_map;
pub mod placement;
mod textures;
mod texturing;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_passes::{Asset, ExportOptions, Import, Job, Outcome, Written};
use fourpass_render::Material;
use rayon::prelude::*;

use self::builder::Builder;
use self::textures::{Textures, Work};
use crate::catalog::Catalog;
use crate::data::{Data, candidates};
use crate::import::painter;
use crate::look::Look;
use crate::model::Model;
use crate::nif::Layout;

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
            let look = origin.filter(|look| look.layout() == layout).ok_or(Outcome::NeedsFit)?;
            textures.supply_all();
            return Ok(Prepared { name, look, is_record: true, textures: textures.files, notes: Vec::new(), file });
        };
        // An imported graph states all that its record did, so what it leaves out has been taken out.
        let surface = replaced
            .filter(|_| origin.is_none())
            .map_or(stack.surface.clone(), |old| builder::surface_over(stack, old));
        let mut builder = Builder::new(job, &surface, textures, layout);
        (builder.is_oblivion, builder.old) = (self.target == Layout::Oblivion, origin.as_ref().or(replaced));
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
            is_sheet_only: false,
            notes: prepared.notes,
        }
    };
    let outcomes = results.into_iter().map(|result| result.map_or_else(|setback| setback, outcome)).collect();
    files.extend(made.into_iter().filter_map(|(name, bytes)| Some((name, bytes.ok()?))));
    Written { files, outcomes }
}

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let mut models = HashMap::new();
    let mut look = |outcome: &Outcome| {
        let Outcome::Done { name, files, .. } = outcome else { return Err("it was not written".to_owned()) };
        let read = || Model::read(&written.files[&files[0]]).map(|model| (Catalog::new(&model), model));
        let (catalog, model) = models.entry(files[0].clone()).or_insert_with(read).as_ref().map_err(String::clone)?;
        let shape = catalog.first_shape(name).ok_or_else(|| format!("it has no shape called {name:?}"))?;
        Look::of(model, &model.shapes[shape])
    };
    let looks: Vec<_> = written.outcomes.iter().map(&mut look).collect();
    let damaged = |cause| Diagnostic::error(format_args!("the written model cannot be read back: {cause}"));
    jobs.par_iter().zip(looks).map(|(job, look)| drawn(job, &look.map_err(damaged)?, written)).collect()
}

fn drawn(job: &Job, look: &Look, written: &Written) -> Result<Material, Diagnostic> {
    let mut import = Import::default();
    let mut find = |game_path: &str| {
        let names = candidates(game_path);
        let stored = names.iter().find_map(|name| written.files.get(name).cloned().map(|bytes| (name, bytes)));
        let (name, asset) = match stored {
            Some((name, bytes)) => (name, Asset::Bytes(Arc::new(move || Ok(bytes.clone())))),
            None => (&names[0], unwritten_image(&job.material, &names[0])?),
        };
        import.assets.insert(name.clone(), asset);
        Some(name.clone())
    };
    let document = painter::graph(&job.name, look, &mut find).document;
    import.material(&document)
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
