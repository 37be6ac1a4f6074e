//! What earlier exports to a folder made, and from what. It lies in the user's cache, and losing it only costs time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Summary;
use crate::hashes::hash_shown;
use crate::paths::in_real_folder;

const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// A hash of all that went in.
    pub recipe: u64,
    /// A hash of the files that came out.
    pub result: u64,
    pub summary: Summary,
}

/// Without a cache folder it is empty.
#[derive(Default)]
pub struct ExportCache(Option<File>);

/// Keeps other processes from the cache.
pub struct Turn<'a>(Option<&'a File>);

impl ExportCache {
    pub fn of(folder: &Path) -> Self {
        let open = || {
            let caches = dirs::cache_dir()?.join("fourpass/exports");
            let path = caches.join(format!("{:016x}.json", hash_shown(&in_real_folder(&folder.join("file")))));
            if !path.exists() {
                std::fs::create_dir_all(&caches).ok()?;
                remove_old(&caches);
            }
            File::options().read(true).write(true).create(true).truncate(false).open(path).ok()
        };
        Self(open())
    }

    pub fn wait_for_turn(&self) -> Turn<'_> {
        Turn(self.0.as_ref().filter(|file| file.lock().is_ok()))
    }
}

impl Turn<'_> {
    pub fn read(&self) -> BTreeMap<String, Entry> {
        let read = |mut file: &File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).ok()?;
            serde_json::from_slice(&bytes).ok()
        };
        self.0.and_then(read).unwrap_or_default()
    }

    /// Adds entries. A write that is cut short leaves no valid JSON, which reads as an empty cache.
    pub fn add(&self, entries: impl Iterator<Item = (String, Entry)>) {
        let Some(mut file) = self.0 else { return };
        let mut all = self.read();
        all.extend(entries);
        let bytes = serde_json::to_vec(&all).unwrap_or_default();
        _ = file.set_len(0).and_then(|()| file.rewind()).and_then(|()| file.write_all(&bytes));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.inspect(|file| _ = file.unlock());
    }
}

fn remove_old(caches: &Path) {
    let age = |entry: &std::fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    let entries = std::fs::read_dir(caches).into_iter().flatten().flatten();
    entries.filter(|entry| age(entry) > Some(KEPT_FOR)).for_each(|entry| _ = std::fs::remove_file(entry.path()));
}
