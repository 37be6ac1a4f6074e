//! A game's files as its engine sees them: folders and archives, laid one over another.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fourpass_graph::{Diagnostic, fs};

use crate::names;

/// The most that is read of one file, unless its reader says otherwise.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// One kind of a game's archives.
pub trait Archive: Send + Sync {
    fn path(&self) -> &Path;

    /// The name under which it holds this file, if it does.
    fn find(&self, name: &str) -> Option<String>;

    /// Gives `read` the size and the contents of a file that it holds.
    fn read(&self, name: &str, read: &ReadContents) -> io::Result<Vec<u8>>;
}

pub type ReadContents<'a> = dyn Fn(u64, &mut dyn Read) -> io::Result<Vec<u8>> + 'a;

/// What an archive is read through.
pub trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

/// One file, wherever it lies.
#[derive(Clone)]
pub struct GameFile {
    /// Its path inside the game.
    pub name: String,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Loose(PathBuf),
    Packed(Arc<dyn Archive>),
    Memory(Arc<[u8]>),
}

impl GameFile {
    pub fn loose(name: String, path: PathBuf) -> Self {
        Self { name, place: Place::Loose(path) }
    }

    /// A file on the disk, under its own name.
    pub fn at(path: &Path) -> Self {
        Self::loose(names::file_name(path), path.to_owned())
    }

    pub fn packed(name: String, archive: Arc<dyn Archive>) -> Self {
        Self { name, place: Place::Packed(archive) }
    }

    /// Where it is, for messages and for watching. Inside an archive, the path continues the archive's.
    pub fn path(&self) -> PathBuf {
        match &self.place {
            Place::Loose(path) => path.clone(),
            Place::Packed(archive) => archive.path().join(names::contained(&self.name)),
            Place::Memory(_) => PathBuf::from(&self.name),
        }
    }

    pub fn read(&self) -> Result<Vec<u8>, Diagnostic> {
        self.read_up_to(MAX_FILE_BYTES)
    }

    /// Refuses a file that is larger.
    pub fn read_up_to(&self, limit: u64) -> Result<Vec<u8>, Diagnostic> {
        self.read_part(limit, limit)
    }

    pub fn read_start(&self, length: u64) -> Result<Vec<u8>, Diagnostic> {
        self.read_part(length, MAX_FILE_BYTES)
    }

    /// A file on the disk is read as [`fs::read_text`] does. Any other is taken for UTF-8.
    pub fn read_text(&self, limit: u64) -> Result<String, Diagnostic> {
        match &self.place {
            Place::Loose(path) => fs::read_text(path, limit),
            _ => Ok(String::from_utf8_lossy(&self.read_up_to(limit)?).into_owned()),
        }
    }

    /// For a file that is read in parts, such as an archive.
    pub fn open(&self) -> io::Result<Box<dyn Stream>> {
        Ok(match &self.place {
            Place::Loose(path) => Box::new(BufReader::new(std::fs::File::open(path)?)),
            Place::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Place::Packed(_) => return Err(io::Error::other("it lies inside an archive")),
        })
    }

    fn read_part(&self, length: u64, limit: u64) -> Result<Vec<u8>, Diagnostic> {
        let read = |size: u64, contents: &mut dyn Read| {
            if size > limit {
                return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
            }
            let mut bytes = Vec::with_capacity(size.min(length) as usize);
            contents.take(length).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let bytes = match &self.place {
            Place::Loose(path) => {
                std::fs::File::open(path).and_then(|mut file| read(file.metadata()?.len(), &mut file))
            }
            Place::Packed(archive) => archive.read(&self.name, &read),
            Place::Memory(bytes) => read(bytes.len() as u64, &mut &bytes[..]),
        };
        bytes.map_err(|cause| Diagnostic::error(format_args!("cannot read the file: {cause}")).in_file(&self.path()))
    }
}

/// One place where an engine looks for files.
#[derive(Clone)]
pub enum Mount {
    Folder(PathBuf),
    Archive(Arc<dyn Archive>),
    /// By [`names::key`].
    Memory(Arc<BTreeMap<String, GameFile>>),
}

impl Mount {
    pub fn archive_path(&self) -> Option<&Path> {
        if let Self::Archive(archive) = self { Some(archive.path()) } else { None }
    }
}

/// The names in a folder, by their lower case.
type Listing = HashMap<String, OsString>;

/// The first mount that has a file wins. Letter case does not count.
#[derive(Clone, Default)]
pub struct Files {
    pub mounts: Vec<Mount>,
    /// Each folder is listed once, so make new `Files` when files come or go.
    listings: Arc<Mutex<HashMap<PathBuf, Arc<Listing>>>>,
}

impl Files {
    pub fn new(mounts: impl IntoIterator<Item = Mount>) -> Self {
        Self { mounts: mounts.into_iter().collect(), listings: Arc::default() }
    }

    pub fn in_folders(folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self::new(folders.into_iter().map(Mount::Folder))
    }

    /// These folders alone. What `self` has listed is not listed again, which counts when each material has its own.
    pub fn with_folders(&self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { listings: self.listings.clone(), ..Self::in_folders(folders) }
    }

    /// Files that are about to be written.
    pub fn in_memory(written: &BTreeMap<String, Vec<u8>>) -> Self {
        let mut files = BTreeMap::new();
        for (name, bytes) in written {
            files.insert(names::key(name), GameFile { name: name.clone(), place: Place::Memory(bytes[..].into()) });
        }
        Self::new([Mount::Memory(Arc::new(files))])
    }

    pub fn find(&self, name: &str) -> Option<GameFile> {
        self.mounts.iter().find_map(|mount| match mount {
            Mount::Folder(folder) => Some(GameFile::loose(name.replace('\\', "/"), self.locate(folder, name)?)),
            Mount::Archive(archive) => Some(GameFile::packed(archive.find(name)?, archive.clone())),
            Mount::Memory(files) => files.get(&names::key(name)).cloned(),
        })
    }

    /// Only names that a folder lists are followed, so no path leads out of it.
    fn locate(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for part in name.split(['/', '\\']) {
            let listing = self.listing(&path);
            path.push(listing.get(part).or_else(|| listing.get(&part.to_lowercase()))?);
        }
        path.is_file().then_some(path)
    }

    fn listing(&self, folder: &Path) -> Arc<Listing> {
        let list = || {
            let mut listing = Listing::new();
            for name in entries_of(folder).iter().filter_map(|path| path.file_name()) {
                listing.entry(name.to_string_lossy().to_lowercase()).or_insert_with(|| name.to_owned());
                // Of two names that differ only in case, the one that is spelt as it was asked for wins.
                listing.insert(name.to_string_lossy().into_owned(), name.to_owned());
            }
            Arc::new(listing)
        };
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        listings.entry(folder.to_owned()).or_insert_with(list).clone()
    }
}

/// What lies in a folder, in order. One that cannot be read is empty.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let mut entries: Vec<_> =
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    entries.sort();
    entries
}
