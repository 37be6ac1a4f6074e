//! Finds the texture files that can go: those that we wrote, that nobody has changed, and that nothing uses any more.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use fourpass_games::reader_of;
use fourpass_graph::fs::{self, has_extension};
use fourpass_kit::files::MAX_FILE_BYTES;
use fourpass_kit::names;
use rayon::prelude::*;

use crate::manifest::Manifest;
use crate::paths::{real_path, visible_files};
use crate::plan::is_image;

/// A file that is older than a texture by more than this was not written with it in mind.
const SLACK: Duration = Duration::from_secs(600);
/// Engines find some images by adding an ending to a name: `_n` for a normal map, `_rt` for a side of the sky.
const LONGEST_ENDING: usize = 3;
/// The writers put a hash of at least this many digits in each name that they make up.
const SHORTEST_HASH: usize = 8;
/// Besides the game files that we read, these name textures: materials and subgraphs, backups, maps and skins.
const OTHER_USERS: [&str; 4] = ["ron", "bak", "map", "skin"];

/// A texture of an export that has been replaced.
pub struct Leftover {
    pub name: String,
    /// As that export brought it.
    pub hash: u64,
    /// The place in the manifest of the export that came in its stead.
    pub heir: usize,
}

/// Takes the leftovers that can go off the manifest, and returns them with their hashes. One that a file still names
/// passes to its heir. `written` is what is about to be in the folder, and `backups` are staged to join it.
pub fn sort_out(
    manifest: &mut Manifest,
    mut leftovers: Vec<Leftover>,
    written: &BTreeMap<String, Vec<u8>>,
    backups: &[PathBuf],
) -> BTreeMap<String, u64> {
    let of_exports = manifest.exports.iter().flat_map(|export| export.textures.keys().chain(&export.reads));
    let used: HashSet<_> = of_exports.chain(written.keys()).map(|name| names::key(name)).collect();
    leftovers.retain(|Leftover { name, .. }| {
        is_made_up(name) && !used.contains(&names::key(name)) && is_only_ours(manifest, name)
    });
    if leftovers.is_empty() {
        return BTreeMap::new();
    }
    let mut users = possible_users(manifest, &leftovers, written);
    users.extend(backups.iter().cloned());
    let named = still_named(&leftovers, written, users);
    let mut removed = BTreeMap::new();
    for (place, Leftover { name, hash, heir }) in leftovers.into_iter().enumerate() {
        if named.contains(&place) {
            manifest.exports[heir].textures.insert(name, hash);
        } else if let Some(hash) = manifest.hashes.remove(&name) {
            removed.insert(name, hash);
        }
    }
    removed
}

/// A name that the user or the game chose may be asked for where we cannot look, as in a compiled level or an archive.
fn is_made_up(name: &str) -> bool {
    names::base_name(name).split(|letter: char| !letter.is_ascii_hexdigit()).any(|digits| digits.len() >= SHORTEST_HASH)
}

/// One that has taken the place of somebody else's file is still needed by whatever used that.
fn is_only_ours(manifest: &Manifest, name: &str) -> bool {
    manifest.hashes.contains_key(name)
        && !manifest.folder.join(format!("{name}.bak")).exists()
        && matches!(manifest.read(name), Ok(Some(bytes)) if manifest.wrote(name, &bytes))
}

/// The places of the leftovers whose paths stand in a file, such as the user's copy of an exported model.
fn still_named(leftovers: &[Leftover], written: &BTreeMap<String, Vec<u8>>, files: HashSet<PathBuf>) -> HashSet<usize> {
    let mut by_last_part = HashMap::<_, Vec<_>>::new();
    for (place, leftover) in leftovers.iter().enumerate() {
        let stem = names::split_extension(&leftover.name).0;
        let implying =
            stem.rsplit_once('_').filter(|(_, ending)| ending.len() <= LONGEST_ENDING).map(|(start, _)| start);
        for path in implying.into_iter().chain([stem]).filter_map(|stem| paths_in(stem.as_bytes()).last()) {
            by_last_part.entry(names::base_name(&path).to_owned()).or_default().push((place, path));
        }
    }
    let named_in = |bytes: &[u8]| {
        let mut named = Vec::new();
        for path in paths_in(bytes) {
            // Either may lack the other's first folders.
            let is_alike = |own: &str| Path::new(own).ends_with(&path) || Path::new(&path).ends_with(own);
            let namesakes = by_last_part.get(names::base_name(&path)).into_iter().flatten();
            named.extend(namesakes.filter(|(_, own)| is_alike(own)).map(|&(place, _)| place));
        }
        named
    };
    let in_memory =
        written.par_iter().filter(|(name, _)| can_name_textures(name)).flat_map(|(_, bytes)| named_in(bytes));
    let on_disk = files.into_par_iter();
    in_memory.chain(on_disk.flat_map(|file| named_in(&fs::read(&file, MAX_FILE_BYTES).unwrap_or_default()))).collect()
}

/// Our own files, and those game files, materials and backups that are not older than the leftovers.
fn possible_users(
    manifest: &Manifest,
    leftovers: &[Leftover],
    written: &BTreeMap<String, Vec<u8>>,
) -> HashSet<PathBuf> {
    let folder = real_path(&manifest.folder.join("."));
    let modified = |file: &Path| file.metadata().and_then(|file| file.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    // `--depfile` moves a texture's date forward. Where the system cannot tell when it was made, every file is read.
    let created = |file: &Path| file.metadata().and_then(|file| file.created()).unwrap_or(SystemTime::UNIX_EPOCH);
    let textures = leftovers.iter().map(|leftover| folder.join(&leftover.name));
    let oldest = textures.map(|texture| created(&texture).min(modified(&texture))).min();
    let is_recent = |file: &Path| Some(modified(file) + SLACK) >= oldest;
    let is_readable = |file: &Path| has_extension(file, &OTHER_USERS) || reader_of(file).is_some();
    let others =
        visible_files(&folder).map(walkdir::DirEntry::into_path).filter(|file| is_recent(file) && is_readable(file));
    let ours = manifest.hashes.keys().map(|name| folder.join(name));
    let mut files: HashSet<_> = ours.chain(others).filter(|file| can_name_textures(&names::file_name(file))).collect();
    for name in written.keys() {
        files.remove(&folder.join(name));
    }
    files
}

fn can_name_textures(name: &str) -> bool {
    let is_packed = |game: &dyn fourpass_kit::Game| {
        game.holds_textures(name) || game.archive_extension().is_some_and(|extension| has_extension(name, &[extension]))
    };
    !is_image(name, &[]) && !crate::games().any(is_packed)
}

/// Every stretch of a file that could be a path without its extension, as a [`names::key`].
fn paths_in(bytes: &[u8]) -> impl Iterator<Item = String> {
    let stretches = bytes.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-/\\".contains(byte));
    stretches.filter(|stretch| !stretch.is_empty()).map(|stretch| names::key(&String::from_utf8_lossy(stretch)))
}
