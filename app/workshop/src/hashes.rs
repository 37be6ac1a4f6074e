//! Hashes that tell whether something has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// Of all that `{:?}` shows.
pub fn hash_shown(value: &impl std::fmt::Debug) -> u64 {
    hash(format!("{value:?}").as_bytes())
}

/// The contents of files as one run first saw them, so that each is read once however many materials use it.
#[derive(Default)]
pub struct FileHashes(Mutex<HashMap<PathBuf, Option<u64>>>);

impl FileHashes {
    /// `None` if it cannot be read.
    pub fn of(&self, path: &Path) -> Option<u64> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner).get(path).copied();
        known.unwrap_or_else(|| {
            let found = fourpass_graph::fs::read(path, fourpass_image::MAX_IMAGE_BYTES).ok().map(|bytes| hash(&bytes));
            self.set(path, found);
            found
        })
    }

    pub fn set(&self, path: &Path, hash: Option<u64>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), hash);
    }
}
