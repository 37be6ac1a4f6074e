//! Game files to material files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use fourpass_games::reader_of;
use fourpass_graph::fs::Staged;
use fourpass_graph::ir::Program;
use fourpass_graph::{Diagnostic, Disk, Document, compile, fs};
use fourpass_kit::{Asset, Game, Import, ImportOptions, Imported, Importer};
use rayon::prelude::*;

use crate::hashes::hash;
use crate::manifest::{Claims, Manifest, Occupant};
use crate::{Progress, origin};

#[derive(Debug, Default)]
pub struct ImportReport {
    pub materials: Vec<ImportedFile>,
    /// What concerns no single material.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct ImportedFile {
    /// As the game knows it.
    pub name: String,
    /// With the path that it was saved at. `None` if it failed.
    pub document: Option<Document>,
    /// Relative to the folder, the material file first.
    pub files: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Imports game files, archives and folders into `folder`. Files that the user has changed there are kept,
/// unless `force`.
pub fn import(
    paths: &[PathBuf],
    folder: &Path,
    options: &ImportOptions,
    force: bool,
    progress: Progress,
) -> ImportReport {
    let mut report = ImportReport::default();
    let roots: Vec<_> = paths.iter().filter(|path| path.is_dir()).cloned().collect();
    let has_listed_inputs =
        |game: &dyn Game| game.lists().iter().any(|list| list.names_inputs && options.list(list).is_some());
    let mut files = Vec::new();
    for path in paths {
        let found = game_files_in(path, &mut report.diagnostics);
        if found.is_empty() && !crate::games().any(has_listed_inputs) {
            let cause = if path.exists() {
                "there is no game material here that Fourpass can import"
            } else {
                "there is no such file or folder"
            };
            report.diagnostics.push(Diagnostic::error(cause).in_file(path));
        }
        files.extend(found);
    }
    let claims = Mutex::default();
    for game in crate::games() {
        let own: Vec<_> =
            files.iter().filter(|(reader, _)| *reader == game.target().name).map(|(_, file)| file.clone()).collect();
        if !own.is_empty() || has_listed_inputs(game) {
            let import = Importer::run(game, &own, &roots, options);
            let programs = programs(&import.materials);
            let saved = save(import, programs, folder, &claims, force, progress);
            report.materials.extend(saved.materials);
            report.diagnostics.extend(saved.diagnostics);
        }
    }
    report
}

/// Each with the name of the target that reads it.
fn game_files_in(path: &Path, warnings: &mut Vec<Diagnostic>) -> Vec<(&'static str, PathBuf)> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                files.extend(reader_of(entry.path()).map(|game| (game.target().name, entry.into_path())));
            }
            Err(cause) if cause.depth() > 0 => warnings.push(Diagnostic::warning(cause)),
            _ => {}
        }
    }
    files
}

/// What became of one file.
struct Saved {
    hash: u64,
    /// The user's own version stands in its place.
    is_kept: bool,
}

/// Writes the materials, and only the assets that they use, over whatever is in `folder`.
pub(crate) fn save_for_viewing(mut import: Import, folder: &Path) -> ImportReport {
    let programs = programs(&import.materials);
    let used = assets_used_by(&programs);
    import.assets.retain(|name, _| used.contains(name));
    save(import, programs, folder, &Mutex::default(), true, &|_, _| true)
}

/// An empty one for a material that could not be read.
fn programs(materials: &[Imported]) -> Vec<Program> {
    materials
        .par_iter()
        .map(|it| it.document.as_ref().map(|it| compile(it, &Disk).program).unwrap_or_default())
        .collect()
}

fn assets_used_by(programs: &[Program]) -> BTreeSet<String> {
    programs.iter().flat_map(origin::image_files).filter_map(Import::asset_key).collect()
}

/// Writes the assets, and then the materials that refer to them.
fn save(
    import: Import,
    programs: Vec<Program>,
    folder: &Path,
    claims: &Mutex<Claims>,
    force: bool,
    progress: Progress,
) -> ImportReport {
    let Import { materials, assets, mut diagnostics, .. } = import;
    let mut manifest = Manifest::open(folder);
    let used = assets_used_by(&programs);
    let (done, steps) = (AtomicUsize::new(0), assets.len() + materials.len());
    let write = |name: &str, bytes: &dyn Fn() -> Result<Vec<u8>, Diagnostic>| {
        if !progress(done.fetch_add(1, Ordering::Relaxed), steps) {
            return Err(Diagnostic::error("the import was cancelled"));
        }
        let bytes = bytes()?;
        let hash = hash(&bytes);
        claims.lock().unwrap_or_else(PoisonError::into_inner).claim(name, hash)?;
        let occupant = manifest.occupant(name, &bytes)?;
        let is_kept = matches!(occupant, Occupant::Foreign(_)) && !force;
        if occupant != Occupant::Same && !is_kept {
            fs::write(&manifest.path(name)?, &bytes)?;
        }
        Ok(Saved { hash, is_kept })
    };
    let saved_assets: HashMap<_, _> = (assets.par_iter())
        .map(|(name, asset)| match asset {
            Asset::Bytes(bytes) | Asset::Encoded(bytes, _) => (name.as_str(), write(name, &**bytes)),
            Asset::Pixels(pixels) => (name.as_str(), write(name, &|| Ok(fourpass_image::png_file(&pixels()?)))),
        })
        .collect();
    let (materials, saved_materials): (Vec<_>, Vec<_>) = (materials.into_par_iter().zip(programs))
        .map(|(imported, program)| save_material(imported, &program, folder, &saved_assets, &write))
        .unzip();

    for name in assets.keys() {
        match &saved_assets[name.as_str()] {
            Ok(saved) if saved.is_kept => diagnostics.push(kept(&folder.join(name))),
            Ok(saved) => manifest.record(name, saved.hash),
            Err(error) if !used.contains(name) => diagnostics.push(error.clone()),
            Err(_) => {}
        }
    }
    for (material, saved) in materials.iter().zip(saved_materials) {
        saved.iter().filter(|saved| !saved.is_kept).for_each(|saved| manifest.record(&material.files[0], saved.hash));
    }
    diagnostics.extend(manifest.stage().and_then(|staged| staged.map_or(Ok(()), Staged::commit)).err());
    ImportReport { materials, diagnostics }
}

type Write<'a> = dyn Fn(&str, &dyn Fn() -> Result<Vec<u8>, Diagnostic>) -> Result<Saved, Diagnostic> + Sync + 'a;

fn save_material(
    imported: Imported,
    program: &Program,
    folder: &Path,
    assets: &HashMap<&str, Result<Saved, Diagnostic>>,
    write: &Write,
) -> (ImportedFile, Option<Saved>) {
    let mut file =
        ImportedFile { name: imported.name, document: None, files: Vec::new(), diagnostics: imported.diagnostics };
    let Some(mut document) = imported.document else { return (file, None) };
    let name = document.path.as_deref().and_then(Import::asset_key).unwrap_or_default();
    let images = assets_used_by(std::slice::from_ref(program));
    let file_hash = |image: &Path| Some(assets.get(Import::asset_key(image)?.as_str())?.as_ref().ok()?.hash);
    let fingerprint = origin::fingerprint(&document, program, file_hash);
    origin::stamp(&mut document, fingerprint);
    let failed_image = images.iter().find_map(|image| assets.get(image.as_str())?.as_ref().err().cloned());
    match failed_image.map_or_else(|| write(&name, &|| Ok(document.to_text().into_bytes())), Err) {
        Ok(saved) => {
            document.path = Some(folder.join(&name));
            file.diagnostics.extend(saved.is_kept.then(|| kept(&folder.join(&name))));
            file.files = std::iter::once(name).chain(images).collect();
            file.document = Some(document);
            (file, Some(saved))
        }
        Err(error) => {
            file.diagnostics.push(error);
            (file, None)
        }
    }
}

fn kept(path: &Path) -> Diagnostic {
    Diagnostic::warning("this file has been edited, so it was kept").in_file(path).with_help("`--force` replaces it")
}
