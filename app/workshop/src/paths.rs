//! Questions about paths.

use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;

pub fn is_material(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // Editors and archivers keep hidden files of their own beside a material, under nearly its name.
    name.ends_with(".mat.ron") && !name.starts_with('.')
}

/// The material files in a folder and below it, in order. Any other path stands for itself.
pub fn materials_in(path: &Path) -> Vec<Result<PathBuf, Diagnostic>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    let found: Vec<_> = entries
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(Diagnostic::error))
        .filter(|file| file.as_ref().map_or(true, |file| is_material(file)))
        .collect();
    if found.is_empty() {
        vec![Err(Diagnostic::error("this folder holds no .mat.ron file").in_file(path))]
    } else {
        found
    }
}

/// The file itself, or the archive that its path leads into.
pub fn on_disk(path: &Path) -> &Path {
    path.ancestors().find(|it| it.is_file()).unwrap_or(path)
}

/// The file's place in its real folder, neither of which need exist. A link is not followed.
pub fn in_real_folder(file: &Path) -> PathBuf {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let through = |folder: &Path| Some(folder.canonicalize().ok()?.join(absolute.strip_prefix(folder).ok()?));
    absolute.ancestors().skip(1).find_map(through).unwrap_or_else(|| absolute.clone())
}

/// Where a file really is, through every link. It need not exist.
pub fn real_path(file: &Path) -> PathBuf {
    file.canonicalize().unwrap_or_else(|_| in_real_folder(file))
}

/// The way from a real folder to a file, with `/`. It stays true when both are moved together.
pub fn way_to(file: &Path, folder: &Path) -> String {
    let file = real_path(file);
    let way = pathdiff::diff_paths(&file, folder).unwrap_or(file);
    way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Where a [`way_to`] leads, even if the folder does not exist yet.
pub fn follow(way: &str, folder: &Path) -> PathBuf {
    let rest = way.trim_start_matches("../");
    folder.ancestors().nth((way.len() - rest.len()) / "../".len()).unwrap_or(folder).join(rest)
}

/// A real path as a message should show it: from the working folder, if it is inside that.
pub fn shown(file: &Path) -> PathBuf {
    file.strip_prefix(real_path(".".as_ref())).unwrap_or(file).to_owned()
}

/// The files in a folder and below it, but for what is hidden.
pub fn visible_files(folder: &Path) -> impl Iterator<Item = walkdir::DirEntry> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = walkdir::WalkDir::new(real_path(&folder.join("."))).into_iter();
    entries.filter_entry(is_visible).flatten().filter(|entry| !entry.file_type().is_dir())
}
