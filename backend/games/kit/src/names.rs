//! Names from game files, as paths that stay inside a folder on every system.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fourpass_graph::portable_name;

/// How most games compare paths.
pub fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

/// The last part of a path on the disk.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The last part of a path in a game.
pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A path's stem, with its folders, and its extension in lower case.
pub fn split_extension(path: &str) -> (&str, String) {
    match path.rsplit_once('.').filter(|(_, extension)| !extension.contains(['/', '\\'])) {
        Some((stem, extension)) => (stem, extension.to_ascii_lowercase()),
        None => (path, String::new()),
    }
}

/// A relative path like `name`, with nothing in it that leads elsewhere or that a file system refuses.
pub fn contained(name: &str) -> String {
    const MOST_FOLDERS: usize = 32;
    let parts = name.split(['/', '\\']).filter(|part| !part.is_empty());
    let parts: Vec<_> = parts.take(MOST_FOLDERS).map(portable_name).collect();
    if parts.is_empty() { "_".into() } else { parts.join("/") }
}

/// Eight letters that keep two names apart after they have been shortened or spelt more plainly.
pub fn digest(name: &str) -> String {
    format!("{:08x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()) >> 32)
}

/// The way from the file at `from` to the file at `to`.
pub fn relative(from: &str, to: &str) -> String {
    let folders = |path| str::rsplit_once(path, '/').into_iter().flat_map(|(folder, _)| folder.split('/'));
    let shared = folders(from).zip(folders(to)).take_while(|(a, b)| a == b).count();
    "../".repeat(folders(from).count() - shared) + to.splitn(shared + 1, '/').last().unwrap_or_default()
}

/// Hands out names that differ even where letter case is ignored.
#[derive(Default)]
pub struct UniqueNames {
    taken: HashSet<String>,
    /// The last number that was tried for each name, so that thousands of namesakes take linear time.
    numbers: HashMap<String, usize>,
}

impl UniqueNames {
    /// `stem` and `ending`. If that is taken, `separator` and a number come between them.
    pub fn claim(&mut self, stem: &str, separator: char, ending: &str) -> String {
        let mut name = format!("{stem}{ending}");
        let number = self.numbers.entry(name.to_lowercase()).or_insert(1);
        while !self.taken.insert(name.to_lowercase()) {
            *number += 1;
            name = format!("{stem}{separator}{number}{ending}");
        }
        name
    }
}
