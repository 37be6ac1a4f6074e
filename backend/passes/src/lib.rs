//! The pass compiler of Fourpass.
//!
//! [`fit`] turns a material into a [`Stack`] of fixed-function passes that a [`Target`] can draw, and measures
//! how close they come. A [`Game`] writes stacks to its files and reads them back as graphs.

mod cure;
mod describe;
mod draw;
mod fit;
mod game;
mod import;
mod motion;
mod originals;
mod proof;
mod read_back;
mod refusal;
mod scatter;
mod search;
mod stack;
mod subject;
mod target;

pub use fit::{Fit, FitOptions, fit};
pub use game::{ExportOptions, Game, GameData, Job, Outcome, Written};
pub use import::{Asset, Import, ImportOptions, Imported, Lazy, remap_uv};
pub use motion::{Coords, Keys, Motion, Signal, Source, Timeline, Wave, common_period};
pub use proof::{Mismatch, Proof, prove_written};
pub use refusal::Refusal;
pub use stack::{Adjust, Combine, Generator, Map, Pass, PassImage, Stack};
pub use target::{AlphaRule, Slot, SurfaceVerdict, Target, Template};
