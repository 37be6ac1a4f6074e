//! `.pk3` archives, which are zip files.

use std::collections::{HashMap, HashSet};
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::files::{Archive, GameFile, ReadContents, Stream};
use fourpass_kit::names;
use fourpass_scripts::OWN_FOLDER;
use zip::write::FullFileOptions;
use zip::{ZipArchive, ZipWriter};

/// The comment on each entry that an export has added, and that took the place of none of the user's.
const OWN_ENTRY: &str = "Fourpass";

type Zip = ZipArchive<Box<dyn Stream>>;

pub struct Pk3 {
    file: GameFile,
    path: PathBuf,
    /// With `/`, in the order of its directory.
    pub names: Vec<String>,
    /// Places in `names`, by [`names::key`].
    places: HashMap<String, usize>,
    /// Each thread reads through a handle of its own.
    idle: Mutex<Vec<Zip>>,
}

pub fn is_pk3(path: impl AsRef<Path>) -> bool {
    has_extension(path, &["pk3"])
}

impl Pk3 {
    pub fn open(file: GameFile) -> Result<Arc<Self>, Diagnostic> {
        let (path, names, places, idle) = (file.path(), Vec::new(), HashMap::new(), Mutex::default());
        let mut archive = Self { file, path, names, places, idle };
        let listed = archive.with_zip(|zip| zip.file_names().map(|name| Ok(name?.replace('\\', "/"))).collect());
        let unreadable = |cause| Diagnostic::error(format_args!("cannot read the archive: {cause}"));
        archive.names = listed.map_err(|cause| unreadable(cause).in_file(&archive.path))?;
        archive.places = archive.names.iter().map(|name| names::key(name)).zip(0..).collect();
        Ok(Arc::new(archive))
    }

    /// Whether an export put the file of this [`names::key`] here.
    pub fn is_exported(&self, key: &str) -> bool {
        let has_mark = |&place| self.with_zip(|zip| Ok(zip.by_index_raw(place)?.comment() == OWN_ENTRY));
        // Those that are named by their pixels are known without the mark.
        let hash =
            key.strip_prefix(OWN_FOLDER).and_then(|name| name.rsplit_once('_')?.1.strip_suffix(".tga")?.get(..12));
        hash.is_some_and(|hash| hash.bytes().all(|digit| digit.is_ascii_hexdigit()))
            || self.places.get(key).is_some_and(|place| has_mark(place).unwrap_or(false))
    }

    fn with_zip<T>(&self, work: impl FnOnce(&mut Zip) -> io::Result<T>) -> io::Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut zip = match spare {
            Some(zip) => zip,
            None => Zip::new(self.file.open()?)?,
        };
        let result = work(&mut zip);
        idle().push(zip);
        result
    }
}

impl Archive for Pk3 {
    fn path(&self) -> &Path {
        &self.path
    }

    fn find(&self, name: &str) -> Option<String> {
        Some(self.names[*self.places.get(&names::key(name))?].clone())
    }

    fn read(&self, name: &str, read: &ReadContents) -> io::Result<Vec<u8>> {
        let place = *self.places.get(&names::key(name)).ok_or(io::ErrorKind::NotFound)?;
        self.with_zip(|zip| {
            let mut entry = zip.by_index(place)?;
            read(entry.size(), &mut entry)
        })
    }
}

/// The bytes of an archive with what `files` do not replace in `earlier`, and then `files` in their order.
/// Those whose [`names::key`]s are in `unused` are left out.
pub fn pack(earlier: Option<&Pk3>, unused: &HashSet<String>, files: &[(String, Vec<u8>)]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    if let Some(earlier) = earlier {
        let mut staying = earlier.places.clone();
        staying.retain(|key, _| !unused.contains(key));
        for (name, _) in files {
            staying.remove(&names::key(name));
        }
        let mut places: Vec<_> = staying.into_values().collect();
        places.sort_unstable();
        for place in places {
            earlier.with_zip(|old| Ok(zip.raw_copy_file(old.by_index_raw(place)?)?))?;
        }
    }
    for (name, bytes) in files {
        let mut options = FullFileOptions::default().compression_level(Some(2));
        if earlier.is_none_or(|earlier| earlier.find(name).is_none() || earlier.is_exported(&names::key(name))) {
            options = options.with_file_comment(OWN_ENTRY);
        }
        zip.start_file(name, options)?;
        zip.write_all(bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
