//! Remembers what we wrote in a folder, so that anybody else's file is never simply replaced.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use fourpass_graph::fs::{self, Staged};
use fourpass_graph::{Diagnostic, MAX_FILE_BYTES, portable_name};

use crate::hashes::hash;

const FILE_NAME: &str = ".fourpass-written";

/// Names come from game files and materials, so one that leads outside the folder is refused.
pub fn check_name(name: &str) -> Result<(), Diagnostic> {
    let is_plain = |part: &str| match cfg!(windows) {
        true => part == portable_name(part),
        false => !matches!(part, "" | "." | "..") && !part.contains(char::is_control),
    };
    match name.split('/').all(is_plain) {
        true => Ok(()),
        false => Err(Diagnostic::error(format_args!("{name:?} cannot be a file in the output folder"))),
    }
}

/// The files of one run, by their names in lower case, since most players' systems tell no cases apart.
#[derive(Default)]
pub struct Claims(HashMap<String, u64>);

impl Claims {
    /// Refuses a second file of the same name with other contents.
    pub fn claim(&mut self, name: &str, hash: u64) -> Result<(), Diagnostic> {
        check_name(name)?;
        match *self.0.entry(name.to_lowercase()).or_insert(hash) == hash {
            true => Ok(()),
            false => Err(Diagnostic::error(format_args!("two different files would both be called {name:?}"))),
        }
    }
}

pub struct Manifest {
    folder: PathBuf,
    hashes: BTreeMap<String, u64>,
    is_changed: bool,
}

/// What stands where a file is to go.
#[derive(Debug, PartialEq)]
pub enum Occupant {
    /// The very bytes that would be written.
    Same,
    /// Nothing, or something that we wrote and nobody has changed.
    Ours,
    Foreign(Vec<u8>),
}

impl Manifest {
    /// Without a readable manifest, every file counts as somebody else's.
    pub fn open(folder: &Path) -> Self {
        let text = fs::read_text(&folder.join(FILE_NAME), MAX_FILE_BYTES).unwrap_or_default();
        let entry = |line: &str| {
            let (hash, name) = line.split_once(' ')?;
            Some((name.to_owned(), u64::from_str_radix(hash, 16).ok()?))
        };
        Self { folder: folder.to_owned(), hashes: text.lines().filter_map(entry).collect(), is_changed: false }
    }

    pub fn path(&self, name: &str) -> Result<PathBuf, Diagnostic> {
        check_name(name).map(|()| self.folder.join(name))
    }

    pub fn occupant(&self, name: &str, bytes: &[u8]) -> Result<Occupant, Diagnostic> {
        let path = self.path(name)?;
        if !path.exists() {
            return Ok(Occupant::Ours);
        }
        Ok(match fs::read(&path, u64::MAX >> 1)? {
            old if old == bytes => Occupant::Same,
            old if self.hashes.get(name) == Some(&hash(&old)) => Occupant::Ours,
            old => Occupant::Foreign(old),
        })
    }

    /// Stages a backup of somebody else's file, unless there is one of these bytes. It never replaces another.
    pub fn back_up(&self, name: &str, old: &[u8]) -> Result<Option<Staged>, Diagnostic> {
        for number in 1.. {
            let path = self.path(&if number == 1 { format!("{name}.bak") } else { format!("{name}.{number}.bak") })?;
            if path.symlink_metadata().is_err() {
                return Staged::durable(&path, old).map(Some);
            }
            if std::fs::read(&path).is_ok_and(|backup| backup == old) {
                break;
            }
        }
        Ok(None)
    }

    pub fn record(&mut self, name: &str, hash: u64) {
        self.is_changed |= self.hashes.insert(name.to_owned(), hash) != Some(hash);
    }

    /// `None` if nothing has changed.
    pub fn stage(&self) -> Result<Option<Staged>, Diagnostic> {
        let text: String = self.hashes.iter().map(|(name, hash)| format!("{hash:016x} {name}\n")).collect();
        self.is_changed.then(|| Staged::new(&self.folder.join(FILE_NAME), text.as_bytes())).transpose()
    }
}
