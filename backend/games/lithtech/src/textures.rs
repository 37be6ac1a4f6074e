//! Finding textures as the engine does: from the game's folder, whatever their letter case.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_image::dtx::{HEADER_BYTES, Header};
use fourpass_render::Material;

use crate::Key;

/// The names in a folder, by their upper case.
type Listing = HashMap<String, OsString>;

/// The folders that keys' paths start from. Each is listed once, so make a new one when files come or go.
pub struct Textures {
    folders: Vec<PathBuf>,
    listings: Mutex<HashMap<PathBuf, Arc<Listing>>>,
}

impl Textures {
    /// Earlier folders win.
    pub fn new(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { folders: folders.into_iter().collect(), listings: Mutex::default() }
    }

    /// The material of a key, ready to draw, and any warnings. A missing texture is a placeholder.
    pub fn material(&self, key: &Key) -> Result<(Material, Vec<Diagnostic>), Diagnostic> {
        crate::import::material(self, key)
    }

    /// The file for a path from the game's folder.
    pub(crate) fn locate(&self, path: &str) -> Option<PathBuf> {
        let step = |folder: PathBuf, part: &str| Some(folder.join(self.listing(&folder).get(&part.to_uppercase())?));
        self.folders.iter().find_map(|folder| path.split('/').try_fold(folder.clone(), step).filter(|it| it.is_file()))
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let list = || {
            let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
            let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
            names.sort();
            Arc::new(names.into_iter().rev().map(|name| (name.to_string_lossy().to_uppercase(), name)).collect())
        };
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(folder.to_owned()).or_insert_with(list).clone()
    }
}

pub(crate) fn is_dtx(path: &Path) -> bool {
    has_extension(path, &["dtx"])
}

/// Reads no more of the file than its header.
pub(crate) fn read_header(path: &Path) -> Result<Header, Diagnostic> {
    let mut start = Vec::with_capacity(HEADER_BYTES);
    let size = std::fs::File::open(path)
        .and_then(|file| (&file).take(HEADER_BYTES as u64).read_to_end(&mut start).and(file.metadata()))
        .map_err(|cause| Diagnostic::error(format_args!("cannot read the file: {cause}")));
    size.and_then(|size| Header::read(&start, size.len())).map_err(|fault| fault.in_file(path))
}
