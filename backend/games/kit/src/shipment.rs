//! The files and messages of one material, as its writer gathers them.

use std::collections::BTreeMap;
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_passes::Natives;

use crate::Lazy;

/// The bytes of a file.
#[derive(Clone)]
pub enum Content {
    Ready(Vec<u8>),
    /// Put off, so that a batch makes each file once, and all of them side by side.
    Later {
        /// Equal for two that would show the same.
        identity: u64,
        make: Lazy<Vec<u8>>,
    },
}

impl Content {
    pub fn later(identity: u64, make: impl Fn() -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::Later { identity, make: Arc::new(move || Ok(make())) }
    }

    pub fn into_bytes(self) -> Result<Vec<u8>, Diagnostic> {
        match self {
            Self::Ready(bytes) => Ok(bytes),
            Self::Later { make, .. } => make(),
        }
    }

    /// Whether one file called `name` can serve for both.
    pub(crate) fn is_like(&self, other: &Self, name: &str) -> bool {
        if let (Self::Later { identity: own, .. }, Self::Later { identity: theirs, .. }) = (self, other)
            && own == theirs
        {
            return true;
        }
        let (Ok(own), Ok(theirs)) = (self.clone().into_bytes(), other.clone().into_bytes()) else { return false };
        let pixels = |bytes| fourpass_image::decode(bytes, name.as_ref()).ok();
        own == theirs || pixels(&own).is_some_and(|own| Some(own) == pixels(&theirs))
    }
}

/// One material's part of an export. Paths have `/`, and start at the destination.
#[derive(Clone, Default)]
pub struct Shipment {
    /// As the game knows it. It starts as the job's.
    pub name: String,
    /// What the game's reader calls it, where `name` alone would not find it.
    pub address: Option<String>,
    pub notes: Vec<Diagnostic>,
    /// The passes in its record, if that was written from its origin.
    pub passes: Option<usize>,
    /// It has no game file, only a sheet of settings to type into another tool, so there is nothing to read back.
    pub is_sheet_only: bool,
    /// The files that it needs. The first is the one to import. Its textures join them once the batch has taken them.
    pub files: Vec<String>,
    /// What [`Game::read_back`](crate::Game::read_back) has to hold the files against, beside the graph.
    pub evidence: Natives,
    /// The batch fills this in.
    pub footprint: Footprint,
    pub(crate) records: Vec<(String, Vec<u8>)>,
    pub(crate) textures: BTreeMap<String, Content>,
    /// A path that it has given two different textures.
    pub(crate) clash: Option<String>,
}

/// The room that a material takes in the destination, which later exports must leave to it.
#[derive(Clone, Default)]
pub struct Footprint {
    /// The archive that the other paths are inside, if there is one.
    pub archive: Option<String>,
    /// The file that holds its record.
    pub holder: String,
    /// Whether that file is made afresh, with nothing else in it.
    pub is_alone: bool,
    pub textures: BTreeMap<String, TextureMark>,
}

/// Enough of a texture file to tell it from another.
#[derive(Clone, Copy)]
pub struct TextureMark {
    /// Of its bytes.
    pub hash: u64,
    /// As in [`Content::Later`]. It means nothing to another run of the program.
    pub(crate) identity: Option<u64>,
}

impl TextureMark {
    pub fn is_like(self, other: Self) -> bool {
        self.hash == other.hash || self.identity.is_some() && self.identity == other.identity
    }
}

impl Shipment {
    /// A file that holds this material and no other.
    pub fn add_record(&mut self, path: String, bytes: Vec<u8>) {
        self.files.push(path.clone());
        self.records.push((path, bytes));
    }

    /// A file that holds it among others, and which [`Writer::finish`](crate::Writer::finish) will make.
    pub fn share_record(&mut self, path: String) {
        self.files.push(path);
    }

    /// What it has been given for this path.
    pub fn texture(&self, path: &str) -> Option<&Content> {
        self.textures.get(path)
    }

    /// A file that other materials may need too. They must all give it the same content.
    pub fn add_texture(&mut self, path: &str, content: Content) {
        match self.textures.get(path) {
            Some(known) if known.is_like(&content, path) => {}
            Some(_) => self.clash = Some(path.to_owned()),
            None => _ = self.textures.insert(path.to_owned(), content),
        }
    }
}
