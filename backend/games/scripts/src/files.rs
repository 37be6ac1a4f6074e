//! A game's files as its engine sees them: folders and `.pk3` archives, laid one over another.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufReader, Cursor, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, fs};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::paths;

const MAX_ENTRY_BYTES: u64 = 256 << 20;
/// The engine tries them in this order.
const IMAGE_EXTENSIONS: [&str; 6] = ["tga", "jpg", "jpeg", "png", "pcx", "bmp"];

trait Stream: Read + Seek + Send {}
impl<T: Read + Seek + Send> Stream for T {}
type Zip = ZipArchive<Box<dyn Stream>>;

pub struct Archive {
    pub path: PathBuf,
    /// In place of the file, for one that has not been written yet.
    bytes: Option<Arc<[u8]>>,
    /// With `/`, in the order of its directory.
    names: Vec<String>,
    by_key: HashMap<String, usize>,
    /// Each thread reads through a handle of its own.
    idle: Mutex<Vec<Zip>>,
}

impl Archive {
    pub fn open(path: &Path, bytes: Option<Arc<[u8]>>) -> Result<Arc<Self>, Diagnostic> {
        let mut archive =
            Self { path: path.to_owned(), bytes, names: Vec::new(), by_key: HashMap::new(), idle: Mutex::default() };
        let names = archive.with_zip(|zip| zip.file_names().map(|name| Ok(name?.replace('\\', "/"))).collect());
        archive.names =
            names.map_err(|cause| Diagnostic::error(format_args!("cannot read the archive: {cause}")).in_file(path))?;
        archive.by_key = archive.names.iter().map(|name| paths::key(name)).zip(0..).collect();
        Ok(Arc::new(archive))
    }

    /// Those in a folder, in the order that the engine loads them.
    pub fn paths_in(folder: &Path) -> Vec<PathBuf> {
        let mut found: Vec<_> = listing(folder).filter(|path| has_extension(path, &["pk3"])).collect();
        found.sort_by_cached_key(|path| load_order(path));
        found
    }

    pub fn entries(self: &Arc<Self>) -> impl Iterator<Item = Entry> {
        (0..self.names.len()).map(|index| self.entry(index))
    }

    pub fn find(self: &Arc<Self>, name: &str) -> Option<Entry> {
        self.by_key.get(&paths::key(name)).map(|&index| self.entry(index))
    }

    fn entry(self: &Arc<Self>, index: usize) -> Entry {
        Entry { name: self.names[index].clone(), place: Place::Packed(self.clone(), index) }
    }

    fn with_zip<T>(&self, work: impl FnOnce(&mut Zip) -> io::Result<T>) -> io::Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut zip = match (spare, &self.bytes) {
            (Some(zip), _) => zip,
            (None, Some(bytes)) => Zip::new(Box::new(Cursor::new(bytes.clone())))?,
            (None, None) => Zip::new(Box::new(BufReader::new(std::fs::File::open(&self.path)?)))?,
        };
        let result = work(&mut zip);
        idle().push(zip);
        result
    }
}

/// The bytes of an archive with what `files` do not replace in `earlier`, and then `files` in their order.
pub fn pack<'a>(earlier: Option<&Archive>, files: &[(&'a str, &'a [u8])]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    if let Some(earlier) = earlier {
        let mut kept = earlier.by_key.clone();
        files.iter().for_each(|(name, _)| _ = kept.remove(&paths::key(name)));
        let mut kept: Vec<_> = kept.into_values().collect();
        kept.sort_unstable();
        earlier.with_zip(|old| kept.iter().try_for_each(|&index| Ok(zip.raw_copy_file(old.by_index_raw(index)?)?)))?;
    }
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(2)))?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}

/// Later archives replace the files of earlier ones. A mod's folder comes after the base game's.
pub fn load_order(path: &Path) -> (bool, String) {
    (!path.parent().is_some_and(is_base_folder), path.to_string_lossy().to_ascii_uppercase())
}

fn is_base_folder(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| name.to_string_lossy().to_ascii_lowercase().starts_with("base"))
}

fn listing(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[derive(Clone)]
enum Place {
    Loose(PathBuf),
    Packed(Arc<Archive>, usize),
    Memory(Arc<[u8]>),
}

/// One file.
#[derive(Clone)]
pub struct Entry {
    /// Its path inside the game.
    pub name: String,
    place: Place,
}

impl Entry {
    /// A loose script, wherever it lies.
    pub fn script(path: PathBuf) -> Self {
        Self { name: format!("scripts/{}", path.file_name().unwrap_or_default().display()), place: Place::Loose(path) }
    }

    /// Where it is, for messages.
    pub fn shown(&self) -> PathBuf {
        match &self.place {
            Place::Loose(path) => path.clone(),
            Place::Packed(archive, _) => archive.path.join(paths::contained(&self.name)),
            Place::Memory(_) => PathBuf::from(&self.name),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>, Diagnostic> {
        self.read_up_to(MAX_ENTRY_BYTES)
    }

    /// Refuses a file that is larger.
    pub fn read_up_to(&self, limit: u64) -> Result<Vec<u8>, Diagnostic> {
        self.read_part(limit, limit)
    }

    pub fn read_start(&self, length: u64) -> Result<Vec<u8>, Diagnostic> {
        self.read_part(length, MAX_ENTRY_BYTES)
    }

    fn read_part(&self, length: u64, limit: u64) -> Result<Vec<u8>, Diagnostic> {
        let read = |size: u64, stream: &mut dyn Read| {
            if size > limit {
                return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
            }
            let mut bytes = Vec::with_capacity(size.min(length) as usize);
            stream.take(length).read_to_end(&mut bytes).map(|_| bytes)
        };
        match &self.place {
            Place::Loose(path) => {
                std::fs::File::open(path).and_then(|mut file| read(file.metadata()?.len(), &mut file))
            }
            Place::Packed(archive, index) => archive.with_zip(|zip| {
                let mut file = zip.by_index(*index)?;
                read(file.size(), &mut file)
            }),
            Place::Memory(bytes) => read(bytes.len() as u64, &mut &bytes[..]),
        }
        .map_err(|cause| Diagnostic::error(format_args!("cannot read the file: {cause}")).in_file(&self.shown()))
    }
}

pub enum Layer {
    Folder(PathBuf),
    Archive(Arc<Archive>),
    /// By [`paths::key`].
    Memory(BTreeMap<String, Entry>),
}

impl Layer {
    fn possible_scripts(&self) -> Vec<Entry> {
        match self {
            Self::Folder(folder) => {
                let found = fs::find_ignoring_case(&folder.join("scripts")).into_iter().flat_map(|it| listing(&it));
                let mut entries: Vec<_> = found.map(Entry::script).collect();
                entries.sort_by_cached_key(|entry| paths::key(&entry.name));
                entries
            }
            Self::Archive(archive) => archive.entries().collect(),
            Self::Memory(files) => files.values().cloned().collect(),
        }
    }

    fn find(&self, name: &str) -> Option<Entry> {
        match self {
            Self::Folder(folder) => {
                let name = name.replace('\\', "/");
                let path = (paths::contained(&name) == name).then(|| fs::find_ignoring_case(&folder.join(&name)))??;
                path.is_file().then_some(Entry { name, place: Place::Loose(path) })
            }
            Self::Archive(archive) => archive.find(name),
            Self::Memory(files) => files.get(&paths::key(name)).cloned(),
        }
    }
}

/// The first layer that has a file wins.
#[derive(Default)]
pub struct Files {
    pub layers: Vec<Layer>,
    /// Archives that could not be read.
    pub faults: Vec<Diagnostic>,
}

impl Files {
    pub fn of(layer: Layer) -> Self {
        Self { layers: vec![layer], faults: Vec::new() }
    }

    pub fn loose(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { layers: folders.into_iter().map(Layer::Folder).collect(), faults: Vec::new() }
    }

    /// An installed game: its own folder, or one that holds `baseq3` or the like.
    pub fn of_game(folder: Option<&Path>) -> Self {
        let mut files = Self::default();
        files.add_game(folder);
        files
    }

    /// Files that are about to be written, with the contents of archives among them.
    pub fn in_memory(written: &BTreeMap<String, Vec<u8>>) -> Self {
        let mut files = Self::default();
        let mut loose = BTreeMap::new();
        for (name, bytes) in written {
            if has_extension(name, &["pk3"]) {
                files.add_archive(Archive::open(name.as_ref(), Some(bytes[..].into())));
            } else {
                loose.insert(paths::key(name), Entry { name: name.clone(), place: Place::Memory(bytes[..].into()) });
            }
        }
        files.layers.push(Layer::Memory(loose));
        files
    }

    pub fn add_archive(&mut self, archive: Result<Arc<Archive>, Diagnostic>) {
        match archive {
            Ok(archive) => self.layers.push(Layer::Archive(archive)),
            Err(fault) => self.faults.push(fault),
        }
    }

    /// Under what is here already.
    pub fn add_archives_of(&mut self, folder: &Path) {
        for path in Archive::paths_in(folder).iter().rev() {
            if !self.archives().any(|known| known.path == *path) {
                self.add_archive(Archive::open(path, None));
            }
        }
    }

    pub fn add_game(&mut self, folder: Option<&Path>) {
        let Some(folder) = folder else { return };
        let mut bases: Vec<_> = listing(folder).filter(|path| path.is_dir() && is_base_folder(path)).collect();
        bases.sort();
        for folder in std::iter::once(folder.to_owned()).chain(bases) {
            self.layers.push(Layer::Folder(folder.clone()));
            self.add_archives_of(&folder);
        }
    }

    pub fn archives(&self) -> impl Iterator<Item = &Arc<Archive>> {
        self.layers.iter().filter_map(|layer| if let Layer::Archive(archive) = layer { Some(archive) } else { None })
    }

    pub fn find(&self, name: &str) -> Option<Entry> {
        self.layers.iter().find_map(|layer| layer.find(name))
    }

    /// Every `scripts/*.shader`, the one whose definitions win first. A file replaces those of its own name in
    /// lower layers, and yet loses to their other files; within a layer the last file wins.
    pub fn scripts(&self) -> Vec<Entry> {
        let mut seen = HashSet::new();
        let is_new_script = |entry: &Entry| {
            let key = paths::key(&entry.name);
            key.starts_with("scripts/") && key.ends_with(".shader") && seen.insert(key)
        };
        let mut scripts: Vec<_> = self.layers.iter().flat_map(Layer::possible_scripts).filter(is_new_script).collect();
        scripts.reverse();
        scripts
    }

    /// The file that the engine loads for an image: as named, or else with another extension.
    pub fn image(&self, name: &str) -> Option<Entry> {
        let (stem, named) = paths::split_extension(name);
        let is_known = IMAGE_EXTENSIONS.contains(&named.as_str());
        let stem = if is_known { stem } else { name };
        let others = IMAGE_EXTENSIONS.iter().filter(|&&extension| extension != named);
        (is_known.then(|| name.to_owned()).into_iter())
            .chain(others.map(|extension| format!("{stem}.{extension}")))
            .find_map(|name| self.find(&name))
    }
}
