//! The image files of a whole export.

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;

use crate::images::{self, Reading};
use crate::paths;
use crate::textures::Bytes;

/// Two materials may not give one name different pixels.
pub struct Batch {
    reading: Reading,
    /// By [`paths::key`]: the name, the bytes, and the material that needed it first.
    files: BTreeMap<String, (String, Bytes, String)>,
}

impl Batch {
    pub fn new(reading: Reading) -> Self {
        Self { reading, files: BTreeMap::new() }
    }

    /// Returns the names that the files go under.
    pub fn admit(&mut self, owner: &str, files: BTreeMap<String, Bytes>) -> Result<Vec<String>, Diagnostic> {
        for (name, bytes) in &files {
            let pixels = |bytes| images::as_loaded(bytes, name, self.reading);
            if let Some((_, known, other)) = self.files.get(&paths::key(name))
                && known != bytes
                && pixels(known) != pixels(bytes)
            {
                return Err(Diagnostic::error(format_args!("{other:?} has another image at the game path {name:?}"))
                    .with_help("give each image its own `game_path`, or none"));
            }
        }
        let admit = |(name, bytes): (String, _)| {
            self.files.entry(paths::key(&name)).or_insert_with(|| (name, bytes, owner.to_owned())).0.clone()
        };
        Ok(files.into_iter().map(admit).collect())
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.files.values().map(|(name, bytes, _)| (name.as_str(), &**bytes))
    }
}
