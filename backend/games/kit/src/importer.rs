//! What a game's reader works with: the files to read, and the import that it adds to.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::files::{Files, GameFile};
use crate::names::{self, UniqueNames};
use crate::{Asset, Game, Import, ImportOptions};

/// One import, of files that the user has named or of files that an export is about to write.
pub struct Importer<'a> {
    /// The files to read, each of which the game [`imports`](Game::imports).
    pub inputs: Vec<GameFile>,
    /// The folders that the user has named. Their files are among the inputs.
    pub roots: &'a [PathBuf],
    pub options: &'a ImportOptions,
    pub import: Import,
    /// The paths that materials and images have taken.
    pub paths: UniqueNames,
    /// The asset that each image file has become.
    copies: HashMap<PathBuf, String>,
    /// When reading back: all that was written, and the materials to read, by [`names::key`].
    written: Option<(&'a Files, HashSet<String>)>,
}

impl<'a> Importer<'a> {
    /// Imports files from the disk.
    pub fn run(game: &dyn Game, paths: &[PathBuf], roots: &[PathBuf], options: &ImportOptions) -> Import {
        let inputs = paths.iter().map(|path| GameFile::loose(names::file_name(path), path.clone()));
        let mut importer = Importer::new(inputs.collect(), roots, options);
        game.import(&mut importer);
        importer.import
    }

    /// Imports the `wanted` materials from one of the files that an export has laid out.
    pub(crate) fn read_back<'n, G: Game + ?Sized>(
        game: &G,
        written: &Files,
        file: &str,
        wanted: impl Iterator<Item = &'n str>,
    ) -> Import {
        let options = ImportOptions::default();
        let mut importer = Importer::new(Vec::from_iter(written.find(file)), &[], &options);
        importer.written = Some((written, wanted.map(names::key).collect()));
        game.import(&mut importer);
        importer.import
    }

    fn new(inputs: Vec<GameFile>, roots: &'a [PathBuf], options: &'a ImportOptions) -> Self {
        let (import, paths, copies) = Default::default();
        Self { inputs, roots, options, import, paths, copies, written: None }
    }

    /// The files of the export that is being read back, if this is one. Nothing else may then be read.
    pub fn written(&self) -> Option<&'a Files> {
        self.written.as_ref().map(|(files, _)| *files)
    }

    /// Where to look for the other files that an input names: `on_disk`, unless an export is being read back.
    pub fn search_path(&self, on_disk: impl FnOnce() -> Files) -> Files {
        self.written().map_or_else(on_disk, Files::clone)
    }

    /// Whether a graph is needed for this material. Reading back needs few of those in a patched level.
    pub fn wants(&self, name: &str) -> bool {
        self.written.as_ref().is_none_or(|(_, wanted)| wanted.contains(&names::key(name)))
    }

    /// Copies an image file into the import, once, and returns the path that it has there. It is near to `wanted`.
    pub fn copy_image(&mut self, file: &GameFile, wanted: &str, separator: char) -> String {
        if let Some(path) = self.copies.get(&file.path()) {
            return path.clone();
        }
        let (stem, _) = names::split_extension(wanted);
        let path = self.paths.claim(stem, separator, &wanted[stem.len()..]);
        let source = file.clone();
        self.add_asset(&path, Asset::Bytes(Arc::new(move || source.read())), file.path());
        self.copies.insert(file.path(), path.clone());
        path
    }

    /// `source` is the file that it is made from.
    pub fn add_asset(&mut self, path: &str, asset: Asset, source: PathBuf) {
        self.import.assets.insert(path.to_owned(), asset);
        self.import.sources.insert(path.to_owned(), source);
    }
}
