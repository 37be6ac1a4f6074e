//! A game file that is opened directly is imported to a temporary folder. These passing copies stand for it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use fourpass_graph::Diagnostic;
use fourpass_kit::Import;
use tempfile::TempDir;

use crate::ImportReport;
use crate::hashes::hash_shown;
use crate::paths::on_disk;

#[derive(Default)]
pub struct Copies {
    folder: OnceLock<std::io::Result<TempDir>>,
    /// For a material, its `FILE#NAME`. For an image, the file that it was read from.
    origins: Mutex<HashMap<PathBuf, PathBuf>>,
}

impl Copies {
    /// Saves the materials of `file`, with their images. `shown` gives what messages call the material of a name.
    pub fn save(
        &self,
        mut import: Import,
        file: &Path,
        shown: impl Fn(&str) -> PathBuf,
    ) -> Result<ImportReport, Diagnostic> {
        let folder = match self.folder.get_or_init(tempfile::tempdir) {
            // A folder for each game file, since two may hold images of the same name.
            Ok(folder) => folder.path().join(format!("{:x}", hash_shown(&file))),
            Err(cause) => return Err(Diagnostic::error(format_args!("cannot make a temporary folder: {cause}"))),
        };
        let sources = std::mem::take(&mut import.sources);
        let saved = crate::import::save_for_viewing(import, &folder);
        let mut origins = self.origins();
        origins.extend(sources.into_iter().map(|(name, source)| (folder.join(name), source)));
        origins.extend(saved.materials.iter().filter_map(|it| Some((folder.join(it.files.first()?), shown(&it.name)))));
        Ok(saved)
    }

    pub fn holds(&self, file: &Path) -> bool {
        self.folder.get().into_iter().flatten().any(|folder| file.starts_with(folder))
    }

    /// What messages call a file that is a copy.
    pub fn shown(&self, file: &Path) -> Option<PathBuf> {
        let folder = self.folder.get()?.as_ref().ok()?.path();
        let name = Import::asset_key(file.strip_prefix(folder).ok()?)?;
        self.origins().get(&folder.join(name)).cloned()
    }

    /// `files` in order and each once, with the originals in place of copies.
    pub fn originals(&self, files: Vec<PathBuf>) -> Vec<PathBuf> {
        let original = |file: PathBuf| match self.holds(&file) {
            true => self.shown(&file).map(|source| on_disk(&source).to_owned()),
            false => Some(file),
        };
        Vec::from_iter(files.into_iter().filter_map(original).collect::<BTreeSet<_>>())
    }

    fn origins(&self) -> MutexGuard<'_, HashMap<PathBuf, PathBuf>> {
        self.origins.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
