//! Fitted materials to game files: write, read back, prove, and only then touch the disk.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fourpass_graph::fs::Staged;
use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::{Game, Job, Outcome, Setback, Shipment, Written, guarded};
use fourpass_render::Material;
use rayon::prelude::*;

use crate::export::prepare;
use crate::hashes::{hash, hash_shown};
use crate::manifest::{Manifest, Occupant, check_name};
use crate::{ExportSettings, Exported, Loader, Progress};

/// An export that has been worked out and proved, but not yet written.
pub struct Plan {
    pub materials: Vec<Exported>,
    game: &'static dyn Game,
    folder: PathBuf,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
}

pub fn plan_export(loader: &Loader, documents: Vec<Document>, settings: &ExportSettings, progress: Progress) -> Plan {
    let (done, count) = (AtomicUsize::new(0), documents.len());
    let materials = (documents.into_par_iter())
        .map(|document| prepare(loader, document, settings, progress(done.fetch_add(1, Ordering::Relaxed), count)));
    Plan::new(materials.collect(), settings)
}

impl Plan {
    pub(crate) fn new(mut materials: Vec<Exported>, settings: &ExportSettings) -> Self {
        refuse_repeated_names(&mut materials, settings.game);
        // Materials share files, so the batch is laid out again whenever one of them drops out.
        let files = loop {
            if let Some(files) = write_and_prove(&mut materials, settings) {
                break files;
            }
        };
        Self { materials, game: settings.game, folder: settings.folder().to_owned(), files }
    }

    /// Where a name in [`Exported::files`] goes.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes every file or, on a failure before the renames, none. Files that would not change are left alone,
    /// and one that we did not write is backed up first.
    pub fn commit(&self) -> Result<(), Diagnostic> {
        self.stage()?.into_iter().try_for_each(Staged::commit)
    }

    /// In an order that can be cut short anywhere: backups, textures, what refers to them, and the manifest.
    fn stage(&self) -> Result<Vec<Staged>, Diagnostic> {
        let mut files: Vec<_> = self.files.iter().collect();
        files.sort_by_cached_key(|(name, bytes)| !is_image(name, bytes) && !self.game.holds_textures(name));
        let mut manifest = Manifest::open(&self.folder);
        let stage = |(name, bytes): (&String, &Vec<u8>)| {
            let backup = match manifest.occupant(name, bytes)? {
                Occupant::Same => return Ok(None),
                Occupant::Ours => None,
                Occupant::Foreign(old) => manifest.back_up(name, &old)?,
            };
            Ok(Some((backup, Staged::new(&manifest.path(name)?, bytes)?, name.clone(), hash(bytes))))
        };
        let staged: Vec<_> = files.into_par_iter().map(stage).collect::<Result<_, Diagnostic>>()?;
        let (mut backups, mut replacements) = (Vec::new(), Vec::new());
        for (backup, replacement, name, hash) in staged.into_iter().flatten() {
            backups.extend(backup);
            replacements.push(replacement);
            manifest.record(&name, hash);
        }
        Ok(backups.into_iter().chain(replacements).chain(manifest.stage()?).collect())
    }
}

pub(crate) fn is_image(name: &str, bytes: &[u8]) -> bool {
    image::ImageFormat::from_path(name).is_ok()
        || crate::games().any(|game| game.image_decoder(bytes, name.as_ref()).is_some())
}

fn refuse_repeated_names(materials: &mut [Exported], game: &dyn Game) {
    let mut owners = HashMap::new();
    for material in materials.iter_mut().filter(|material| material.is_ok()) {
        let key = (material.name.to_lowercase(), game.scope(&material.document));
        let owner = owners.entry(key).or_insert_with(|| material.document.clone());
        if !Arc::ptr_eq(owner, &material.document) {
            let (name, other) = (&material.name, owner.path.clone().unwrap_or_default());
            let error = Diagnostic::error(format_args!("{} is also called {name:?}", other.display()));
            material.say([error.on_field("name").with_help("give each material its own `name`")]);
        }
    }
}

/// `None` if a material failed or had to be fitted, so that the rest must be written again.
fn write_and_prove(materials: &mut [Exported], settings: &ExportSettings) -> Option<BTreeMap<String, Vec<u8>>> {
    let (mut pending, jobs): (Vec<_>, Vec<_>) =
        materials.iter_mut().filter_map(|it| it.job().map(|job| (it, job))).unzip();
    if jobs.is_empty() {
        return Some(BTreeMap::new());
    }
    let mut written = settings.game.write(&jobs, &settings.options);
    let hashes: HashMap<_, _> = written.files.par_iter().map(|(name, bytes)| (name.clone(), hash(bytes))).collect();
    refuse_outside_files(&mut written.outcomes);
    refuse_loose_files(&mut written.outcomes, settings);
    if !written.outcomes.iter().all(Result::is_ok) {
        pending.par_iter_mut().zip(written.outcomes).for_each(|(material, outcome)| match outcome {
            Err(Setback::NeedsFit) if material.fit.is_none() => material.fit(settings),
            Err(Setback::NeedsFit) => material.say([Diagnostic::error("its passes could not be written")]),
            Err(Setback::Failed(error)) => material.say([error]),
            Ok(_) | Err(Setback::Postponed) => {}
        });
        return None;
    }
    let drawn = read_back(settings.game, &jobs, &written);
    let Written { files, outcomes } = written;
    let prove = |((material, drawn), outcome): ((&mut &mut Exported, _), &Outcome)| {
        let Ok(Shipment { is_sheet_only: false, files, .. }) = outcome else { return true };
        // Files that are as they were in an earlier layout need no second proof.
        let contents = hash_shown(&files.iter().map(|name| hashes.get(name)).collect::<Vec<_>>());
        material.proved.replace(contents) == Some(contents) || material.prove(drawn, settings)
    };
    if pending.par_iter_mut().zip(drawn).zip(&outcomes).map(prove).filter(|holds| !holds).count() > 0 {
        return None;
    }
    for (material, outcome) in pending.into_iter().zip(outcomes) {
        if let Ok(Shipment { name, files, passes, notes, .. }) = outcome {
            (material.name, material.files, material.passes) = (name, files, material.passes.or(passes));
            material.say(notes);
        }
    }
    Some(files)
}

/// After a panic each job is read alone, so that it fails only what causes it.
fn read_back(game: &dyn Game, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let read_alone = |(job, outcome): (&Job, &Outcome)| {
        let Ok(Shipment { files: names, .. }) = outcome else { unreachable!("every job was written well") };
        let files = names.iter().filter_map(|name| Some((name.clone(), written.files.get(name)?.clone())));
        let alone = Written { files: files.collect(), outcomes: vec![outcome.clone()] };
        guarded("proving", || game.read_back(std::slice::from_ref(job), &alone).swap_remove(0))?
    };
    guarded("proving", || game.read_back(jobs, written))
        .unwrap_or_else(|_| jobs.par_iter().zip(&written.outcomes).map(read_alone).collect())
}

/// Names come from materials and game files, so each is checked before it is joined to the folder.
fn refuse_outside_files(outcomes: &mut [Outcome]) {
    for outcome in outcomes {
        let Ok(Shipment { files, .. }) = outcome else { continue };
        if let Err(error) = files.iter().try_for_each(|name| check_name(name)) {
            *outcome = Err(error.into());
        }
    }
}

/// A game that has no archives would scatter its files beside the one that was asked for.
fn refuse_loose_files(outcomes: &mut [Outcome], settings: &ExportSettings) {
    let Some(archive) = settings.archive() else { return };
    for outcome in outcomes {
        if matches!(outcome, Ok(Shipment { files, .. }) if !files.iter().any(|name| archive == name.as_str())) {
            let (game, kind) = (settings.game.target().title, Path::new(archive).extension().unwrap_or_default());
            let error = Diagnostic::error(format_args!("{game} reads no .{} archive", kind.display()));
            *outcome = Err(error.with_help("export to a folder").into());
        }
    }
}

#[cfg(test)]
mod tests {
    use fourpass_graph::fs;
    use fourpass_kit::ExportOptions;

    use super::*;

    #[test]
    fn wherever_the_renames_stop_no_file_has_come_before_its_textures() {
        for (target, texture, user) in [
            ("thug2", ".tex.xbx", ".scn.xbx"),
            ("thps4", "tex.dat", "scn.dat"),
            ("quake3", ".tga", ".shader"),
            ("morrowind", ".dds", ".nif"),
            ("sc2", ".dds", ".m3"),
            ("lithtech", ".dtx", ".txt"),
        ] {
            let (folder, loader) = (tempfile::tempdir().unwrap(), Loader::default());
            let material = folder.path().join("a.mat.ron");
            fs::write(&material, br#"Material(version: 1, nodes: {"c": Checker()}, output: (color: "c"))"#).unwrap();
            let options = ExportOptions { destination: folder.path().join("out"), ..Default::default() };
            let settings = ExportSettings { game: crate::game(target).unwrap(), fit: Default::default(), options };
            let plan = plan_export(&loader, vec![loader.open(&material).unwrap().document], &settings, &|_, _| true);
            let has = |ending| {
                let name = plan.files.keys().find(|name| name.to_lowercase().ends_with(ending));
                plan.path(name.unwrap_or_else(|| panic!("no {ending} in {:?}", plan.files.keys()))).exists()
            };
            let staged = plan.stage().unwrap();
            assert!(!has(texture) && !has(user), "{target}");
            for file in staged {
                file.commit().unwrap();
                assert!(has(texture) || !has(user), "{target}");
            }
            assert!(has(user), "{target}");
        }
    }
}
