//! The textures that the game will have beside those of one material.

use std::collections::HashSet;
use std::path::PathBuf;

use fourpass_graph::fs;
use fourpass_image::MAX_IMAGE_BYTES;
use fourpass_kit::{ExportOptions, Job};

use crate::data::{Data, TextureSearch, image_key};

pub struct Surroundings {
    pub game: Option<Data>,
    /// Those of the model that is being patched, and the game's.
    installed: TextureSearch,
    /// The [`image_key`] of each image that the batch names.
    batch: HashSet<String>,
    destination: PathBuf,
}

impl Surroundings {
    pub fn of(jobs: &[Job], options: &ExportOptions) -> Self {
        let game = options.game.as_deref().and_then(Data::open);
        let game_files = game.as_ref().map(|game| game.files.clone()).unwrap_or_default();
        let batch = jobs.iter().flat_map(Job::images).filter_map(|image| image.game_path().map(image_key)).collect();
        let installed = TextureSearch::new(&game_files, options.into.as_ref());
        Self { game, installed, batch, destination: options.destination.clone() }
    }

    /// The file that the game or the patched model has at this path.
    pub fn installed(&self, game_path: &str) -> Option<Vec<u8>> {
        self.installed.find(game_path)?.1.read().ok()
    }

    /// What an earlier export left at this path.
    pub fn exported(&self, game_path: &str) -> Option<Vec<u8>> {
        fs::read(&fs::find_ignoring_case(&self.destination.join(image_key(game_path)))?, MAX_IMAGE_BYTES).ok()
    }

    pub fn is_named_by_batch(&self, game_path: &str) -> bool {
        self.batch.contains(&image_key(game_path))
    }
}
