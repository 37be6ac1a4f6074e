//! What every game of Fourpass needs, written once.
//!
//! A [`Game`] keeps only three things of its own:
//!
//! - Its **description**, a [`Target`](fourpass_passes::Target), which tells the search what it can draw.
//! - Its **reader**, which turns game files into graphs through an [`Importer`].
//! - Its **writer**, a [`Writer`], which turns passes into game files.
//!
//! The kit runs the writer over a batch ([`write_batch`]), stores its [`textures`], and reads the written bytes back
//! with the reader, for the proof. Nothing here writes to the disk: the caller does, once the proof has passed.

mod batch;
pub mod bytes;
mod edits;
mod fields;
pub mod files;
mod game;
mod geometry;
mod guard;
mod import;
mod importer;
mod job;
pub mod keys;
pub mod look;
mod memory;
pub mod names;
mod origin;
mod read_back;
mod shipment;
mod source;
pub mod textures;
pub mod tints;

pub use batch::{BatchFailure, Setback, Writer, write_batch};
pub use edits::{Edits, Multiplied};
pub use fields::{cutoff, tidy};
pub use game::{Game, GameData, List};
pub use geometry::{
    Binding, GeometryReader, ImportedModel, MaterialParts, MeshPlace, MeshRequest, ModelExport, ModelOutput,
};
pub use guard::guarded;
pub use import::{Asset, Decoder, Import, ImportOptions, Imported, Lazy, remap_uv};
pub use importer::Importer;
pub use job::{ExportOptions, GraphImage, Job, Outcome, Written};
pub use memory::Memory;
pub use origin::Origin;
pub use read_back::{drawn_for, import_written};
pub use shipment::{Content, Footprint, Shipment, TextureMark};
pub use source::Source;
