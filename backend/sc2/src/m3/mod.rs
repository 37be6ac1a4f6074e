//! The `.m3` format: its container, and the records that we read and write.

pub mod file;
pub mod geometry;
pub mod layer;
pub mod material;
pub mod model;
pub mod patch;
pub mod sequences;
pub mod track;
