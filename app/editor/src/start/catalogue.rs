//! The materials that the browser knows, and their folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fourpass_graph::{Choice, ModelFile};
use fourpass_render::Shape;
use fourpass_samples::Sample;

use crate::models::is_model_file;
use crate::store::material::EXTENSION;

/// A root of the folders.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    #[default]
    Samples,
    /// A folder that the user has added.
    Own(PathBuf),
    Imported,
}

/// They sort as a tree is read: each folder before those inside it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Folder {
    pub shelf: Shelf,
    pub path: Vec<String>,
}

impl Folder {
    pub fn root(shelf: Shelf) -> Self {
        Self { shelf, path: Vec::new() }
    }

    /// Whether `other` is this folder, or lies inside it.
    pub fn holds(&self, other: &Self) -> bool {
        self.shelf == other.shelf && other.path.starts_with(&self.path)
    }

    /// The names on the way to it, after the shelf's.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.path.iter().enumerate().map(|(depth, name)| match name.rsplit_once('-') {
            // The folder of each import ends in a hash.
            Some((source, _)) if depth == 0 && self.shelf == Shelf::Imported => source,
            _ => name.as_str(),
        })
    }

    pub fn title(&self) -> String {
        match (self.names().last(), &self.shelf) {
            (Some(name), _) => name.to_owned(),
            (None, Shelf::Samples) => "Samples".to_owned(),
            (None, Shelf::Imported) => "Imported".to_owned(),
            (None, Shelf::Own(root)) => root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into_owned(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct GalleryItem {
    pub file: PathBuf,
    pub title: String,
    /// A sample's description, or any other's folders.
    pub about: String,
    pub shape: Shape,
    pub folder: Folder,
    pub is_model: bool,
    /// The title and what it is about, in lower case.
    words: String,
}

impl GalleryItem {
    fn new(file: PathBuf, title: String, about: String, shape: Shape, folder: Folder) -> Self {
        Self {
            words: format!("{about}/{title}").to_lowercase(),
            is_model: is_model_file(&file),
            file,
            title,
            about,
            shape,
            folder,
        }
    }

    /// `query` is in lower case.
    pub fn matches(&self, query: &str) -> bool {
        query.split_whitespace().all(|word| self.words.contains(word))
    }
}

/// The mesh that a sample is meant for.
pub fn shape_of(sample: &Sample) -> Shape {
    Shape::ALL.iter().copied().find(|shape| shape.word().eq_ignore_ascii_case(sample.shape)).unwrap_or_default()
}

/// `folder` is where they have been unpacked.
pub fn list_samples(folder: &Path) -> Vec<GalleryItem> {
    let item = |sample: &Sample| {
        let (title, about) = (crate::inspector::label(sample.name), sample.description.to_owned());
        GalleryItem::new(folder.join(sample.file_name()), title, about, shape_of(sample), Folder::default())
    };
    fourpass_samples::all().iter().map(item).collect()
}

/// For a worker.
pub fn list_imported(folder: &Path) -> Vec<GalleryItem> {
    list(folder, &Shelf::Imported, Shape::Quad)
}

/// For a worker.
pub fn list_own(folder: &Path) -> Vec<GalleryItem> {
    list(folder, &Shelf::Own(folder.to_owned()), Shape::Sphere)
}

/// Every material and model under `root` that is not hidden.
fn list(root: &Path, shelf: &Shelf, shape: Shape) -> Vec<GalleryItem> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let sorted = walkdir::WalkDir::new(root).sort_by_key(|entry| entry.file_name().to_ascii_lowercase());
    let files = sorted.into_iter().filter_entry(is_visible).flatten().map(walkdir::DirEntry::into_path);
    let item = |file: PathBuf| {
        let name = file.file_name()?.to_str()?;
        let title = name.strip_suffix(EXTENSION).or(name.strip_suffix(ModelFile::ENDING))?.to_owned();
        let path = file.parent()?.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy().into_owned());
        let folder = Folder { shelf: shelf.clone(), path: path.collect() };
        let kind = if is_model_file(&file) { "Model or level · " } else { "" };
        let about = kind.to_owned() + &folder.names().collect::<Vec<_>>().join("/");
        Some(GalleryItem::new(file, title, about, shape, folder))
    };
    files.filter_map(item).collect()
}

#[derive(Clone, Debug)]
pub struct FolderRow {
    pub folder: Folder,
    /// Of the materials in it and below it that the search finds.
    pub count: usize,
    pub has_folders: bool,
}

#[derive(Default)]
pub struct Catalogue {
    shelves: BTreeMap<Shelf, Vec<GalleryItem>>,
}

impl Catalogue {
    /// Returns what the shelf held before.
    pub fn stock(&mut self, shelf: Shelf, items: Vec<GalleryItem>) -> Vec<GalleryItem> {
        self.shelves.insert(shelf, items).unwrap_or_default()
    }

    pub fn remove(&mut self, shelf: &Shelf) {
        self.shelves.remove(shelf);
    }

    pub fn shelf(&self, shelf: &Shelf) -> &[GalleryItem] {
        self.shelves.get(shelf).map_or(&[], Vec::as_slice)
    }

    /// The shelves, and the folders in each folder on the way to `open`. Those where `query` finds nothing are left out.
    pub fn rows(&self, open: &Folder, query: &str) -> Vec<FolderRow> {
        let mut rows = Vec::new();
        for (shelf, items) in &self.shelves {
            // By its path: each folder's materials, and whether any lies deeper.
            let mut found = BTreeMap::<&[String], (usize, bool)>::from([(&[][..], (0, false))]);
            for item in items.iter().filter(|item| item.matches(query)) {
                let path = &item.folder.path;
                let shared = path.iter().zip(&open.path).take_while(|(own, open)| own == open).count();
                let deepest = if *shelf == open.shelf { path.len().min(shared + 1) } else { 0 };
                for depth in 0..=deepest {
                    let (count, has_folders) = found.entry(&path[..depth]).or_default();
                    *count += 1;
                    *has_folders |= depth < path.len();
                }
            }
            for (path, (count, has_folders)) in found {
                rows.push(FolderRow {
                    folder: Folder { shelf: shelf.clone(), path: path.to_vec() },
                    count,
                    has_folders,
                });
            }
        }
        rows
    }
}
