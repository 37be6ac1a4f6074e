//! Exports any number of materials: only those that have changed, and a round of them at a time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use fourpass_graph::Document;
use fourpass_kit::guarded;
use rayon::prelude::*;

use crate::export::{Exported, prepare};
use crate::export_cache::{Entry, ExportCache};
use crate::hashes::{FileHashes, hash, hash_shown};
use crate::plan::{Plan, is_image};
use crate::{ExportSettings, Loader, Progress, Summary, report};

/// A round's textures are all in memory together, but each round rewrites the files that the batch shares.
const LEAST_ROUND: usize = 128;
const MOST_ROUNDS: usize = 32;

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
    let summaries = vec![None; documents.len()];
    let mut batch = Batch { loader, documents, settings, scope, files: FileHashes::default(), summaries };
    let recipes = if scope == Scope::Check { Vec::new() } else { batch.recall(&cache) };

    let stale: Vec<_> = (0..documents.len()).filter(|&place| batch.summaries[place].is_none()).collect();
    // Fitting is one step for each material, and proving another.
    let done = AtomicUsize::new(0);
    let advance = |steps| progress((done.fetch_add(steps, Ordering::Relaxed) + steps) / 2, stale.len());
    let is_bundle = batch.settings.options.bundle.is_some();
    for round in stale.chunks(if is_bundle { usize::MAX } else { LEAST_ROUND.max(stale.len() / MOST_ROUNDS) }) {
        let mut prepared: Vec<_> = round.par_iter().map(|&place| batch.prepare(place, advance(1))).collect();
        let _turn = cache.wait_for_turn();
        if !advance(0) {
            prepared.iter_mut().for_each(|(_, material)| material.cancel());
        }
        batch.write(prepared);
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
    /// `None` until that material has been dealt with.
    summaries: Vec<Option<Summary>>,
}

impl Batch<'_> {
    /// Takes the summaries that still hold from the cache, and returns each material's recipe.
    fn recall(&mut self, cache: &ExportCache) -> Vec<u64> {
        let ExportSettings { game, fit, options } = &self.settings;
        let program = std::env::current_exe().and_then(std::fs::metadata).map(|it| (it.len(), it.modified().ok()));
        let paths = (std::env::current_dir().ok(), &options.destination, &options.into, &options.game);
        let shared = hash_shown(&(program.ok(), game.target().name, fit, paths, &options.mesh, options.is_batch));
        let into = options.into.as_deref().map(|into| self.files.of(into));
        // One that cannot be loaded has no export to recall, and will fail by itself when it is prepared.
        let fingerprint =
            |document| guarded("loading", || self.loader.fingerprint(document, &self.files)).unwrap_or_default();
        let own: Vec<_> = self.documents.par_iter().map(fingerprint).collect();
        // A bundle is laid out as a whole.
        let bundle = options.bundle.as_ref().map(|name| (name, own.iter().map(|it| it.0).collect::<Vec<_>>()));
        let shared = hash_shown(&(shared, into, bundle));
        let recipes: Vec<_> = own.iter().map(|(own, _)| hash_shown(&(shared, own))).collect();
        if self.scope != Scope::Changed {
            return recipes;
        }
        let entries = cache.wait_for_turn().read();
        let recall = |(place, (_, inputs))| {
            let entry = entries.get(&self.key(place)).filter(|entry| entry.recipe == recipes[place])?;
            (entry.result == self.result(&entry.summary)).then(|| Summary {
                inputs,
                is_unchanged: true,
                ..entry.summary.clone()
            })
        };
        let recalled: Vec<_> = own.into_par_iter().enumerate().map(recall).collect();
        if options.bundle.is_none() || recalled.iter().all(Option::is_some) {
            self.summaries = recalled;
        }
        recipes
    }

    /// A material replaces the earlier export of the same name.
    fn key(&self, place: usize) -> String {
        format!("{} {}", self.settings.game.target().name, self.settings.name_of(&self.documents[place]).to_lowercase())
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

    fn prepare(&self, place: usize, is_wanted: bool) -> (usize, Exported) {
        (place, prepare(self.loader, self.documents[place].clone(), &self.settings, is_wanted))
    }

    fn write(&mut self, mut round: Vec<(usize, Exported)>) {
        let plan = loop {
            let plan = Plan::new(round.iter().map(|(_, material)| material.clone()).collect(), &self.settings);
            let rivals = self.rivals(&plan);
            if rivals.is_empty() {
                break plan;
            }
            rivals.iter().for_each(|&place| self.summaries[place] = None);
            round.par_extend(rivals.into_par_iter().map(|place| self.prepare(place, true)));
            round.sort_by_key(|&(place, _)| place);
        };
        let failure = if self.scope == Scope::Check { None } else { plan.commit().err() };
        if failure.is_none() {
            plan.files.iter().for_each(|(name, bytes)| self.files.set(&plan.path(name), Some(hash(bytes))));
        }
        let summary = |material: &Exported| {
            let mut summary = Summary::from(material);
            summary.diagnostics.extend(failure.clone().filter(|_| material.is_ok()));
            summary.diagnostics.iter_mut().for_each(|said| self.loader.relocate(said));
            if self.scope == Scope::Check || !summary.is_ok() {
                summary.files.clear();
            }
            if self.scope == Scope::AllWithReport {
                summary.section = report::section(material, &summary);
            }
            summary
        };
        let summaries: Vec<_> = plan.materials.par_iter().map(summary).collect();
        round.iter().zip(summaries).for_each(|(&(place, _), summary)| self.summaries[place] = Some(summary));
    }

    /// The finished materials whose name or files `plan` would take. Only a writer that sees both can settle that.
    fn rivals(&self, plan: &Plan) -> BTreeSet<usize> {
        let planned = plan.materials.iter().filter(|material| material.is_ok());
        let names: HashSet<_> = planned.map(|material| material.name.to_lowercase()).collect();
        let mut users = HashMap::<_, Vec<_>>::new();
        for (place, summary) in self.sound() {
            summary.files.iter().for_each(|file| users.entry(file.to_lowercase()).or_default().push(place));
        }
        let namesakes = self.sound().filter(|(_, it)| names.contains(&it.name.to_lowercase())).map(|(place, _)| place);
        let displaced = plan.files.iter().filter_map(|(name, bytes)| {
            // Writers add to a file that several materials are in, but an image has only one content.
            let users = users.get(&name.to_lowercase()).filter(|users| users.len() == 1 || is_image(name, bytes))?;
            (self.files.of(&plan.path(name)) != Some(hash(bytes))).then_some(users)
        });
        namesakes.chain(displaced.flatten().copied()).collect()
    }
}
