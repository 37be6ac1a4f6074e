//! Exports any number of materials: only those that have changed, and a round of them at a time.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::files::entries_of;
use fourpass_kit::{ModelOutput, guarded};
use rayon::prelude::*;

use crate::export::{Exported, prepare};
use crate::export_cache::{Entry, ExportCache};
use crate::folder_lock::{FolderLock, finish_killed_export};
use crate::hashes::{FileHashes, hash, hash_shown};
use crate::kept_fits::Ingredients;
use crate::manifest::Manifest;
use crate::owners::Owners;
use crate::paths::real_path;
use crate::plan::Plan;
use crate::rounds::{KEPT_TEXELS, rounds};
use crate::{ExportSettings, Loader, Progress, Summary, report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Work everything out and write nothing.
    Check,
    /// Skip each material that is as it was at its last export to this folder, and whose files are too.
    Changed,
    All,
    /// With each [`Summary::section`].
    AllWithReport,
}

/// Exports `documents`, and returns a summary for each. Exports to one folder may run side by side.
pub fn export(
    loader: &Loader,
    documents: &[Document],
    settings: &ExportSettings,
    scope: Scope,
    progress: Progress,
) -> Vec<Summary> {
    let mut settings = settings.clone();
    settings.options.is_batch |= documents.len() > 1;
    let cache = if scope == Scope::Check { ExportCache::default() } else { ExportCache::of(settings.folder()) };
    if scope != Scope::Check {
        // The game file to patch may itself be a copy that was being written.
        let into = settings.options.into.as_deref().map(real_path).unwrap_or_default();
        into.ancestors().skip(1).chain([settings.folder()]).for_each(finish_killed_export);
    }
    let (summaries, manifest) = (vec![None; documents.len()], Manifest::empty(settings.folder()));
    let (files, fit_recipes) = Default::default();
    let mut batch = Batch { loader, documents, settings, scope, files, manifest, summaries, fit_recipes };
    let recipes = if scope == Scope::Check { Vec::new() } else { batch.recall(&cache) };

    let stale: Vec<_> = (0..documents.len()).filter(|&place| batch.summaries[place].is_none()).collect();
    // Fitting is one step for each material, and proving another.
    let done = AtomicUsize::new(0);
    let advance = |steps| progress((done.fetch_add(steps, Ordering::Relaxed) + steps) / 2, stale.len());
    let rounds = rounds(loader, documents, &stale, &batch.settings);
    if rounds.len() > 1 {
        // Their images would not all fit in memory.
        batch.fit_recipes.clear();
    }
    for (number, round) in rounds.into_iter().enumerate() {
        if number > 0 {
            loader.keep_only(KEPT_TEXELS);
        }
        let mut prepared: Vec<_> = round.par_iter().map(|&place| batch.prepare(place, advance(1))).collect();
        let lock = batch.take_folder(&prepared);
        if !advance(0) {
            prepared.iter_mut().for_each(Exported::cancel);
        }
        if let Err(error) = &lock {
            prepared.iter_mut().for_each(|material| material.say([error.clone()]));
        }
        batch.write(&round, prepared);
        advance(round.len());
    }
    if !stale.is_empty() {
        cache.wait_for_turn().add(batch.entries(&recipes));
    }
    batch.summaries.into_iter().flatten().collect()
}

struct Batch<'a> {
    loader: &'a Loader,
    documents: &'a [Document],
    settings: ExportSettings,
    scope: Scope,
    files: FileHashes,
    /// Of the destination as the last round left it, or would have.
    manifest: Manifest,
    /// `None` until that material has been dealt with.
    summaries: Vec<Option<Summary>>,
    /// Where the materials are written as a whole: a hash of what each one's own fit depends on, but for its mesh.
    fit_recipes: Vec<u64>,
}

impl Batch<'_> {
    /// Takes the summaries that still hold from the cache, and returns each material's recipe.
    fn recall(&mut self, cache: &ExportCache) -> Vec<u64> {
        let ExportSettings { game, fit, options } = &self.settings;
        let program = std::env::current_exe().and_then(std::fs::metadata).map(|it| (it.len(), it.modified().ok()));
        let paths = (std::env::current_dir().ok(), &options.destination, &options.into, &options.game);
        let shared = hash_shown(&(program.ok(), game.target().name, fit, paths, &options.mesh, options.is_batch));
        // Inside an archive, the path continues the archive's.
        let into = options.into.iter().flat_map(|into| into.ancestors()).find(|file| file.is_file());
        let into = into.map(|file| self.files.of(file));
        // One that cannot be loaded has no export to recall, and will fail by itself when it is prepared.
        let fingerprint =
            |document| guarded("loading", || self.loader.fingerprint(document, &self.files)).unwrap_or_default();
        let own: Vec<_> = self.documents.par_iter().map(fingerprint).collect();
        let fit_recipes = own.iter().map(|(own, _)| hash_shown(&(shared, into, own))).collect();
        // A bundle is laid out as a whole.
        let bundle = options.bundle.as_ref().map(|name| (name, own.iter().map(|it| it.0).collect::<Vec<_>>()));
        let shared = hash_shown(&(shared, into, bundle, self.model_hash(), self.installed_archives()));
        let recipes: Vec<_> = own.iter().map(|(own, _)| hash_shown(&(shared, own))).collect();
        if self.scope != Scope::Changed {
            return recipes;
        }
        let entries = cache.wait_for_turn().read();
        let manifest = Manifest::open(self.settings.folder());
        let listed: HashSet<_> = manifest.exports.iter().map(|export| export.name.as_str()).collect();
        let recall = |(place, (_, inputs))| {
            let entry = entries.get(&self.key(place)).filter(|entry| entry.recipe == recipes[place])?;
            // One that the folder has forgotten must claim its files again.
            listed.get(self.settings.name_of(&self.documents[place]).as_str())?;
            (entry.result == self.result(&entry.summary)).then(|| Summary {
                inputs,
                is_unchanged: true,
                ..entry.summary.clone()
            })
        };
        let recalled: Vec<_> = own.into_par_iter().enumerate().map(recall).collect();
        // A skin lists what each material was written as, so they are all written together.
        let is_whole = options.bundle.is_some() || options.model_with(ModelOutput::Skin).is_some();
        if !is_whole || recalled.iter().all(Option::is_some) {
            self.summaries = recalled;
        } else {
            self.fit_recipes = fit_recipes;
        }
        recipes
    }

    /// A hash of the model's mesh, and of which slot has which material.
    fn model_hash(&self) -> Option<u64> {
        let model = self.settings.options.model.as_ref()?;
        let meshes: Vec<_> = model.mesh_files.iter().map(|file| self.files.of(file)).collect();
        Some(hash_shown(&(&model.name, &model.source, &model.skin, meshes)))
    }

    /// A hash of the names, sizes and dates of the archives in the `--game` folder, other than the destination.
    fn installed_archives(&self) -> u64 {
        let ExportSettings { game, options, .. } = &self.settings;
        let Some((folder, extension)) = options.game.as_deref().zip(game.archive_extension()) else { return 0 };
        let mut archives = entries_of(folder);
        archives.retain(|path| has_extension(path, &[extension]) && real_path(path) != real_path(&options.destination));
        let stamp = |path: &std::path::PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        hash_shown(&(archives.iter().map(stamp).collect::<Vec<_>>(), archives))
    }

    /// A material replaces the earlier export of the same name.
    fn key(&self, place: usize) -> String {
        let (target, name) = (self.settings.game.target().name, self.settings.name_of(&self.documents[place]));
        match self.settings.options.model_with(ModelOutput::Meshes) {
            Some(model) => format!("{target}/{} {}", model.name, name.to_lowercase()),
            None => format!("{target} {}", name.to_lowercase()),
        }
    }

    /// A hash of a material's files as they are now, with the originals of those that are patched copies.
    fn result(&self, summary: &Summary) -> u64 {
        let into = self.settings.options.into.as_deref();
        let original = |name: &str| self.files.of(&into?.with_file_name(Path::new(name).file_name()?));
        let file = |name: &String| (self.files.of(&self.settings.folder().join(name)), original(name));
        hash_shown(&summary.files.iter().map(file).collect::<Vec<_>>())
    }

    fn entries(&self, recipes: &[u64]) -> impl Iterator<Item = (String, Entry)> {
        self.sound().filter_map(|(place, summary)| {
            let entry = Entry { recipe: *recipes.get(place)?, result: self.result(summary), summary: summary.clone() };
            Some((self.key(place), entry))
        })
    }

    /// The materials that have been exported so far.
    fn sound(&self) -> impl Iterator<Item = (usize, &Summary)> {
        self.summaries.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref().filter(|it| it.is_ok())?)))
    }

    fn prepare(&self, place: usize, is_wanted: bool) -> Exported {
        let document = &self.documents[place];
        let afresh = || prepare(self.loader, document.clone(), &self.settings, is_wanted);
        let Some(&recipe) = self.fit_recipes.get(place).filter(|_| is_wanted) else { return afresh() };
        let ingredients = Ingredients { recipe, mesh: self.settings.for_material(document).options.mesh.clone() };
        self.loader.fits.find(&self.key(place), &ingredients).unwrap_or_else(|| {
            let mut fitted = afresh();
            self.loader.fits.keep(self.key(place), ingredients, &mut fitted);
            fitted
        })
    }

    /// Waits for other exports to the folder, and reads what they have left. `None` if nothing is to be written.
    fn take_folder(&mut self, round: &[Exported]) -> Result<Option<FolderLock>, Diagnostic> {
        if self.scope == Scope::Check || !round.iter().any(Exported::is_ok) {
            return Ok(None);
        }
        let lock = FolderLock::take(self.settings.folder())?;
        self.manifest = Manifest::open(self.settings.folder());
        Ok(Some(lock))
    }

    fn write(&mut self, places: &[usize], round: Vec<Exported>) {
        let mut settings = self.settings.for_writer_of(round.iter().map(|material| &*material.document));
        settings.options.is_later_round = self.sound().any(|(_, summary)| !summary.is_unchanged);
        let owners = Owners::new(&self.manifest, self.loader, &settings);
        let plan = Plan::new(round, &settings, &owners);
        // The game would draw a model with holes, and the last whole one would be lost.
        let is_withheld =
            settings.options.model_with(ModelOutput::Meshes).is_some() && !plan.materials.iter().all(Exported::is_ok);
        let failure = match self.scope {
            _ if is_withheld => None,
            Scope::Check => {
                plan.enter(&mut self.manifest);
                None
            }
            _ => plan.commit_to(&mut self.manifest).err(),
        };
        if failure.is_none() && !is_withheld {
            plan.files.iter().for_each(|(name, bytes)| self.files.set(&plan.path(name), Some(hash(bytes))));
        }
        let summary = |material: &Exported| {
            let mut summary = Summary::from(material);
            summary.diagnostics.extend(failure.clone().filter(|_| material.is_ok()));
            summary.diagnostics.iter_mut().for_each(|said| self.loader.relocate(said));
            if self.scope == Scope::Check || is_withheld || !summary.is_ok() {
                summary.files.clear();
            }
            if self.scope == Scope::AllWithReport {
                summary.section = report::section(material, &summary);
            }
            summary
        };
        let summaries: Vec<_> = plan.materials.par_iter().map(summary).collect();
        places.iter().zip(summaries).for_each(|(&place, summary)| self.summaries[place] = Some(summary));
    }
}
