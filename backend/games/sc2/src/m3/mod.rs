//! The `.m3` format: its container, and the records that we read and write.

pub mod blank;
pub mod file;
pub mod geometry;
pub mod layer;
mod loops;
pub mod material;
pub mod model;
pub mod patch;
pub mod sequences;
pub mod track;
