//! What goes into a game's writer, and what comes out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use fourpass_graph::ir::{ImageRef, TextureId, TextureKind};
use fourpass_graph::{Document, fs};
use fourpass_image::{MAX_IMAGE_BYTES, Texture};
use fourpass_passes::Stack;
use fourpass_render::{Material, Mesh};
use image::RgbaImage;

use crate::{ModelExport, ModelOutput, Setback, Shipment, names};

/// One material to write.
#[derive(Clone)]
pub struct Job {
    /// As the user gave it, or the default; the writer checks it.
    pub name: String,
    pub document: Arc<Document>,
    /// The graph, with its values put in.
    pub material: Material,
    /// `None` if it came from this target and is unedited: write its `origin` record. If that cannot be done,
    /// answer [`Setback::NeedsFit`].
    pub stack: Option<Arc<Stack>>,
    /// It is an import with edits, for a game that [amends](crate::Game::amends_origin) those. It too may lack a stack.
    pub is_amended: bool,
}

/// One image that a graph reads.
#[derive(Clone, Copy)]
pub struct GraphImage<'a> {
    pub id: TextureId,
    pub kind: TextureKind,
    /// Its file, and what the game calls it.
    pub reference: &'a ImageRef,
    /// The texture that it is a layer of.
    pub texture: &'a Arc<Texture>,
    pub layer: usize,
}

impl Job {
    /// Every image that the graph names.
    pub fn images(&self) -> Vec<GraphImage<'_>> {
        let mut images = Vec::new();
        for (id, (named, _)) in (0..).map(TextureId).zip(self.material.program.textures.iter()) {
            let texture = fourpass_render::texture(&self.material.textures, id);
            for (layer, reference) in named.images.iter().enumerate() {
                images.push(GraphImage { id, kind: named.kind, reference, texture, layer });
            }
        }
        images
    }
}

impl<'a> GraphImage<'a> {
    pub fn game_path(&self) -> Option<&'a str> {
        self.reference.game_path.as_deref()
    }

    /// `None` if only the game has them.
    pub fn pixels(&self) -> Option<&'a RgbaImage> {
        let is_there = !self.texture.is_placeholder() && self.layer < self.texture.layers();
        is_there.then(|| self.texture.image(self.layer, 0))
    }

    /// The bytes of its file, if it has one that can be read.
    pub fn file_bytes(&self) -> Option<Vec<u8>> {
        fs::read(&fs::find_ignoring_case(self.reference.file.as_ref()?)?, MAX_IMAGE_BYTES).ok()
    }
}

#[derive(Clone, Default)]
pub struct ExportOptions {
    /// A folder, or an archive that the game can write. Earlier exports in it are read, so that they accumulate.
    pub destination: PathBuf,
    /// The game file to patch a copy of.
    pub into: Option<PathBuf>,
    /// The mesh to carry the material, in place of a quad.
    pub mesh: Option<Arc<Mesh>>,
    /// The model that the batch is, if it is one.
    pub model: Option<Arc<ModelExport>>,
    /// One stem for the file that holds the whole batch, in formats that can; else a file for each material.
    pub bundle: Option<String>,
    /// The user named several materials, though the jobs may be fewer: some failed, or are unchanged.
    pub is_batch: bool,
    /// An earlier round of the same batch has been written, and has said what is to be said once.
    pub is_later_round: bool,
    /// The folder given as `--game`.
    pub game: Option<PathBuf>,
    /// Folders whose files the game will load with the export, the last to load first. They are only searched for
    /// materials that it would draw instead.
    pub loaded_with: Vec<PathBuf>,
    /// A material that the game would not draw, since another file has one of its name, is refused.
    pub refuses_hidden: bool,
    /// The file that `mesh` was read from.
    pub mesh_file: Option<PathBuf>,
    /// Take the names and files that other materials have in the destination.
    pub replaces_others: bool,
    /// Where imports wait until they are saved. What was exported from there gives way to a material of its name.
    pub imports_folder: Option<PathBuf>,
    /// For [`is_shared`](Self::is_shared), by [`names::key`].
    pub shared_files: BTreeSet<String>,
    /// The records that earlier exports have edited in the destination's copy of `into`: the [`names::key`] of each
    /// one's name, in lower case.
    pub patched_before: BTreeSet<String>,
    /// The same for all that earlier exports have put in the destination, if a model is being exported.
    pub exported_before: BTreeSet<String>,
}

impl ExportOptions {
    /// The model, if this is what has to be written of it.
    pub fn model_with(&self, output: ModelOutput) -> Option<&ModelExport> {
        self.model.as_deref().filter(|model| model.output == output)
    }

    /// Whether this file of the destination holds earlier exports of other materials, which must stay in it.
    pub fn is_shared(&self, file: &str) -> bool {
        self.shared_files.contains(&names::key(file))
    }

    /// For an export that is only looked at: its destination holds no earlier exports, and is never made.
    pub fn nowhere() -> Self {
        Self { destination: std::env::temp_dir().join(".fourpass-nowhere"), ..Self::default() }
    }
}

#[derive(Default)]
pub struct Written {
    /// Paths with `/`, relative to the destination; to its folder, if it is an archive.
    pub files: BTreeMap<String, Vec<u8>>,
    /// One for each job.
    pub outcomes: Vec<Outcome>,
}

/// What became of one job.
pub type Outcome = Result<Shipment, Setback>;
