//! What the editor and the command line of Fourpass share: loading, watching, import and export.

mod export;
mod games;
mod images;
mod import;
mod ledger;
mod loader;
mod meshes;
mod origin;
mod report;
mod watcher;

pub use export::{ExportSettings, Exported, Plan, plan_export};
pub use games::{game, games};
pub use import::{ImportReport, ImportedFile, import};
pub use loader::{Loaded, Loader, Opened};
pub use meshes::open_mesh;
pub use report::{difference, report};
pub use watcher::Watcher;

/// Told how many of how many steps are done. Returning `false` cancels the work.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);
