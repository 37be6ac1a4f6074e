//! Changes several files of a folder as one. Killed before its first rename it has changed none; killed later, it is
//! finished by whoever next takes the folder's lock.
//!
//! Each file is first written in full beside its place. Then the list of steps is saved, the steps are taken, and
//! the list is removed.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fourpass_graph::{Diagnostic, fs};
use serde::{Deserialize, Serialize};

use crate::hashes::{hash, hash_shown};
use crate::manifest::Manifest;

const FILE_NAME: &str = ".fourpass-pending";

pub struct Transaction {
    folder: PathBuf,
    pub steps: Vec<Step>,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    /// Relative to the folder.
    name: String,
    /// The hash of the file that it is meant to replace or remove.
    old: Option<u64>,
    is_removal: bool,
    /// Its staged file, for as long as giving up means removing that.
    #[serde(skip)]
    litter: Option<PathBuf>,
}

impl Step {
    /// Stages `bytes` to replace the file whose hash is `old`.
    pub fn write(folder: &Path, name: &str, bytes: &[u8], old: Option<u64>) -> Result<Self, Diagnostic> {
        // Waiting for the disk is slow, and only worth it when there is something to lose.
        Self::stage(folder, name, bytes, old, old.is_some())
    }

    pub fn backup(folder: &Path, name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        Self::stage(folder, name, bytes, None, true)
    }

    pub fn removal(name: &str, old: u64) -> Self {
        Self { name: name.to_owned(), old: Some(old), is_removal: true, litter: None }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where its bytes lie until it is taken.
    pub fn staged_file(&self, folder: &Path) -> PathBuf {
        self.paths(folder).0
    }

    fn stage(folder: &Path, name: &str, bytes: &[u8], old: Option<u64>, is_durable: bool) -> Result<Self, Diagnostic> {
        let mut step = Self { name: name.to_owned(), old, is_removal: false, litter: None };
        let (staged, destination) = step.paths(folder);
        let staged = step.litter.insert(staged);
        write_beside(staged, &destination, bytes, is_durable)
            .map_err(|cause| cannot_write(&folder.join(name), cause))?;
        Ok(step)
    }

    /// Its staged file, and where that goes. A rerun stages under the same name, and so clears up after a kill.
    fn paths(&self, folder: &Path) -> (PathBuf, PathBuf) {
        let path = folder.join(&self.name);
        // Through a symbolic link, it is the linked file that the user means.
        let destination = path.canonicalize().unwrap_or(path);
        (destination.with_file_name(format!(".fourpass-{:016x}", hash_shown(&(&self.name, self.old)))), destination)
    }

    pub fn take(&self, folder: &Path) -> Result<(), Diagnostic> {
        let path = folder.join(&self.name);
        if self.is_removal {
            // A texture that stays does no harm.
            _ = std::fs::remove_file(path);
            return Ok(());
        }
        let (staged, destination) = self.paths(folder);
        std::fs::rename(staged, destination).map_err(|cause| cannot_write(&path, cause))
    }

    /// Takes it unless it has been taken. A file that somebody has changed in the meantime is not lost.
    fn resume(&self, files: &Manifest) -> Result<(), Diagnostic> {
        if !self.is_removal && !self.staged_file(&files.folder).exists() {
            return Ok(());
        }
        if let Some(changed) = files.read(&self.name)?.filter(|bytes| Some(hash(bytes)) != self.old) {
            if self.is_removal {
                return Ok(());
            }
            if let Some(backup) = files.backup_name(&self.name, &changed) {
                Self::backup(&files.folder, &backup, &changed)?.take(&files.folder)?;
            }
        }
        self.take(&files.folder)
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.litter.iter().for_each(|staged| _ = std::fs::remove_file(staged));
    }
}

impl Transaction {
    pub fn new(folder: &Path, steps: Vec<Step>) -> Self {
        Self { folder: folder.to_owned(), steps }
    }

    pub fn commit(mut self) -> Result<(), Diagnostic> {
        if self.steps.is_empty() {
            return Ok(());
        }
        let list = serde_json::to_vec(&self.steps).map_err(Diagnostic::error)?;
        Step::write(&self.folder, FILE_NAME, &list, None)?.take(&self.folder)?;
        self.steps.iter_mut().for_each(|step| step.litter = None);
        self.steps.iter().try_for_each(|step| step.take(&self.folder))?;
        remove_list(&self.folder)
    }

    pub fn is_pending(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    /// Takes the steps that are left of one that was cut short.
    pub fn resume(folder: &Path) -> Result<(), Diagnostic> {
        if !Self::is_pending(folder) {
            return Ok(());
        }
        let list = fs::read(&folder.join(FILE_NAME), u64::MAX >> 1)?;
        let files = Manifest::empty(folder);
        for step in serde_json::from_slice::<Vec<Step>>(&list).unwrap_or_default() {
            step.resume(&files).map_err(|error| {
                error.with_help(format_args!("an earlier export is unfinished; delete {FILE_NAME} to give it up"))
            })?;
        }
        remove_list(folder)
    }
}

fn remove_list(folder: &Path) -> Result<(), Diagnostic> {
    let path = folder.join(FILE_NAME);
    std::fs::remove_file(&path).map_err(|cause| cannot_write(&path, cause))
}

fn write_beside(staged: &Path, destination: &Path, bytes: &[u8], is_durable: bool) -> io::Result<()> {
    std::fs::create_dir_all(staged.with_file_name(""))?;
    _ = std::fs::remove_file(staged);
    let mut file = std::fs::File::create_new(staged)?;
    file.write_all(bytes)?;
    if let Ok(old) = destination.metadata() {
        if !old.is_file() {
            return Err(io::Error::other("it exists and is not an ordinary file"));
        }
        // A running game's open file would fail at the rename, when others of its set are already replaced.
        if cfg!(windows) {
            std::fs::File::options().write(true).open(destination)?;
        }
        file.set_permissions(old.permissions())?;
    }
    if is_durable { file.sync_data() } else { Ok(()) }
}

fn cannot_write(path: &Path, cause: io::Error) -> Diagnostic {
    Diagnostic::error(format_args!("cannot write the file: {cause}")).in_file(path)
}
