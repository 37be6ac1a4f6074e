//! Names from game files, as paths that stay inside a folder on every system.

use std::collections::HashSet;

use fourpass_graph::portable_name;

/// How the game compares paths.
pub fn key(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

/// A path's stem, with its folders, and its extension in lower case.
pub fn split_extension(path: &str) -> (&str, String) {
    match path.rsplit_once('.').filter(|(_, extension)| !extension.contains(['/', '\\'])) {
        Some((stem, extension)) => (stem, extension.to_ascii_lowercase()),
        None => (path, String::new()),
    }
}

/// The last part of a path, without its extension.
pub fn label(path: &str) -> &str {
    split_extension(path).0.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// A relative path like `name`, with nothing in it that leads elsewhere or that a file system refuses.
pub fn contained(name: &str) -> String {
    let parts: Vec<_> = name.split(['/', '\\']).filter(|part| !part.is_empty()).take(32).map(portable_name).collect();
    if parts.is_empty() { "_".into() } else { parts.join("/") }
}

/// The way from the file at `from` to the file at `to`.
pub fn relative(from: &str, to: &str) -> String {
    let folders = |path| str::rsplit_once(path, '/').into_iter().flat_map(|(folder, _)| folder.split('/'));
    let shared = folders(from).zip(folders(to)).take_while(|(a, b)| a == b).count();
    "../".repeat(folders(from).count() - shared) + to.splitn(shared + 1, '/').last().unwrap_or_default()
}

/// Hands out paths for material files that differ even where letter case is ignored.
#[derive(Default)]
pub struct MaterialPaths(HashSet<String>);

impl MaterialPaths {
    pub fn for_name(&mut self, name: &str) -> String {
        let stem = contained(name);
        let mut unique = stem.clone();
        while !self.0.insert(unique.to_lowercase()) {
            unique = format!("{}_{}", unique, self.0.len());
        }
        unique + ".mat.ron"
    }
}

/// Lower-case letters and digits, with `_` for anything else.
pub fn identifier(text: &str) -> String {
    text.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { '_' }).collect()
}
