//! Lets one import or export at a time write to a folder. The lock lies in the folder, so every user and machine sees it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;
use same_file::Handle;

use crate::transaction::Transaction;

const FILE_NAME: &str = ".fourpass-lock";
/// How often to try again when the folder vanishes, as it does when another export has failed to put anything in it.
const MOST_TRIES: usize = 100;

/// It leaves nothing behind: neither its file, nor an empty folder that it made.
pub struct FolderLock {
    path: PathBuf,
    file: Option<File>,
    /// The innermost first.
    made_folders: Vec<PathBuf>,
}

impl FolderLock {
    /// Waits for its turn, and finishes what a killed export has left half done.
    ///
    /// Where no lock can be made it goes on without, so that the failure is told of the file that cannot be written.
    pub fn take(folder: &Path) -> Result<Self, Diagnostic> {
        let made_folders = folder.ancestors().take_while(|above| !above.exists()).map(Path::to_owned).collect();
        let mut lock = Self { path: folder.join(FILE_NAME), file: None, made_folders };
        let mut tries = 0;
        while lock.file.is_none() && tries < MOST_TRIES {
            match wait_for(&lock.path, folder) {
                Ok(file) => lock.file = file,
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => tries += 1,
                Err(_) => break,
            }
        }
        Transaction::resume(folder).map(|()| lock)
    }
}

/// `None` if the file that it waited for was removed by its holder, so that it locks nothing any more.
fn wait_for(path: &Path, folder: &Path) -> io::Result<Option<File>> {
    std::fs::create_dir_all(folder)?;
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    // On a file system without locks, the file must still be removed afterwards.
    if file.lock().is_err() {
        return Ok(Some(file));
    }
    let own = Handle::from_file(file.try_clone()?)?;
    Ok(Handle::from_path(path).is_ok_and(|current| current == own).then_some(file))
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        if self.file.is_some() {
            _ = std::fs::remove_file(&self.path);
        }
        self.file = None;
        self.made_folders.iter().for_each(|folder| _ = std::fs::remove_dir(folder));
    }
}

/// Brings a folder's files into step with each other before they are read. A failure shows again at the next write.
pub fn finish_killed_export(folder: &Path) {
    if Transaction::is_pending(folder) || folder.join(FILE_NAME).exists() {
        _ = FolderLock::take(folder);
    }
}
