//! The file beside a patched scene that lets the next export continue from it.
//!
//! A graph speaks of the UV sets that its meshes had before any export rewrote them, so those are kept here.
//! So is which textures the exports added, since only those may be removed again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use fourpass_graph::{Diagnostic, fs};
use fourpass_kit::bytes::{Fault, Parsed, Put, Reader};
use fourpass_kit::names::file_name;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::format::shape::UvSet;
use crate::package::MAX_FILE_BYTES;

const MARK: &[u8; 16] = b"Fourpass UVs 1\r\n";

/// The UV sets of each mesh of one material.
pub type MeshSets = Vec<Vec<UvSet>>;

#[derive(Default)]
pub struct History {
    /// The hashes of the game file and of every export made from it.
    pub lineage: BTreeSet<u64>,
    /// By material id, count of sets and the hash of those sets as they were written.
    originals: BTreeMap<(u32, u32, u64), MeshSets>,
    /// The [`texture_hash`] of each texture that an export has added.
    pub textures: BTreeSet<u64>,
}

/// Of an entry in the dictionary that is this member of its package. If anybody else changes it, it is theirs.
pub fn texture_hash(member: usize, entry: &[u8]) -> u64 {
    xxh3_64_with_seed(entry, member as u64)
}

pub fn hash_files<'a>(files: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    files.into_iter().fold(0, |seed, bytes| xxh3_64_with_seed(bytes, seed))
}

/// Only the first `count` sets: another material can widen a sector that it shares.
fn key(material: u32, count: u32, meshes: &MeshSets) -> (u32, u32, u64) {
    let mut hasher = Xxh3::new();
    for set in meshes.iter().flat_map(|sets| sets.iter().take(count as usize)) {
        hasher.update(bytemuck::cast_slice(set));
    }
    (material, count, hasher.digest())
}

impl History {
    pub fn file_name(game_file: &Path) -> String {
        format!("{}.fourpass", file_name(game_file))
    }

    /// Empty if the game file has none.
    pub fn beside(game_file: &Path) -> Result<Self, Diagnostic> {
        let path = game_file.with_file_name(Self::file_name(game_file));
        if !path.exists() {
            return Ok(Self::default());
        }
        let help = "delete it, and export into an unpatched copy of the game file";
        Self::parse(&fs::read(&path, MAX_FILE_BYTES)?)
            .map_err(|fault| Diagnostic::from(fault).in_file(&path).with_help(help))
    }

    fn parse(bytes: &[u8]) -> Parsed<Self> {
        let mut reader = Reader::new(bytes, 0);
        if reader.take(MARK.len())? != MARK {
            return Err(Fault::at(0, "this is not Fourpass's record of a patched scene"));
        }
        let mut history = Self { lineage: reader.counted("hashes")?.into_iter().collect(), ..Self::default() };
        for _ in 0..reader.count::<u32>("materials", 20)? {
            let (key, mut meshes) = ((reader.get()?, reader.get()?, reader.get()?), Vec::new());
            for _ in 0..reader.count::<u32>("meshes", 4)? {
                let sets = (0..reader.count::<u32>("UV sets", 4)?).map(|_| reader.counted("UVs"));
                meshes.push(sets.collect::<Parsed<_>>()?);
            }
            history.originals.insert(key, meshes);
        }
        if reader.left() > 0 {
            history.textures = reader.counted("textures")?.into_iter().collect();
        }
        reader.finish().map(|()| history)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MARK.to_vec();
        out.put_counted(&Vec::from_iter(self.lineage.iter().copied()));
        out.put(self.originals.len() as u32);
        for (&(material, count, hash), meshes) in &self.originals {
            out.put([material, count]);
            out.put(hash);
            out.put(meshes.len() as u32);
            for sets in meshes {
                out.put(sets.len() as u32);
                sets.iter().for_each(|set| out.put_counted(set));
            }
        }
        if !self.textures.is_empty() {
            out.put_counted(&Vec::from_iter(self.textures.iter().copied()));
        }
        out
    }

    pub fn is_empty(&self) -> bool {
        self.lineage.is_empty() && self.originals.is_empty()
    }

    pub fn has(&self, material: u32) -> bool {
        self.originals.range((material, 0, 0)..).next().is_some_and(|(key, _)| key.0 == material)
    }

    pub fn merge(&mut self, other: Self) {
        self.lineage.extend(other.lineage);
        self.originals.extend(other.originals);
        self.textures.extend(other.textures);
    }

    fn find(&self, material: u32, current: &MeshSets) -> Option<(u32, u32, u64)> {
        let fits = |original: &MeshSets| {
            let has_length = |(old, new): (&Vec<UvSet>, &Vec<UvSet>)| {
                old.iter().all(|set| Some(set.len()) == new.first().map(Vec::len))
            };
            original.len() == current.len() && original.iter().zip(current).all(has_length)
        };
        let mut own = self.originals.range((material, 0, 0)..=(material, u32::MAX, u64::MAX));
        own.find(|&(&known, original)| known == key(material, known.1, current) && fits(original))
            .map(|(&known, _)| known)
    }

    /// What these sets were made from, if an export made them.
    pub fn original(&self, material: u32, current: &MeshSets) -> Option<&MeshSets> {
        self.originals.get(&self.find(material, current)?)
    }

    /// Forgets what these sets were made from.
    pub fn forget(&mut self, material: u32, current: &MeshSets) {
        self.find(material, current).and_then(|key| self.originals.remove(&key));
    }

    /// Notes that the first `count` of the `written` sets were made from the `original` ones.
    pub fn remember(&mut self, material: u32, count: u32, written: &MeshSets, original: MeshSets) {
        self.originals.insert(key(material, count, written), original);
    }
}
