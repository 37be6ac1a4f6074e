//! What the editor and the command line of Fourpass share: loading, watching, import and export.
//!
//! ```no_run
//! use fourpass_workshop::{ExportSettings, Loader, Scope, export, game};
//!
//! let loader = Loader::default();
//! let water = loader.open("water.mat.ron".as_ref())?.document;
//! let options = fourpass_passes::ExportOptions { destination: "baseq3".into(), ..Default::default() };
//! let settings = ExportSettings { game: game("quake3").unwrap(), fit: Default::default(), options };
//! for receipt in export(&loader, &[water], &settings, Scope::Changed, &|_, _| true) {
//!     println!("{}: {:?}", receipt.name, receipt.files);
//! }
//! # Ok::<(), fourpass_graph::Diagnostic>(())
//! ```

mod batch;
mod export;
mod games;
mod hashes;
mod images;
mod import;
mod journal;
mod ledger;
mod loader;
mod meshes;
mod origin;
mod paths;
mod receipt;
mod report;
mod watcher;

pub use batch::{Scope, export};
pub use export::{ExportSettings, Exported, Plan, plan_export};
pub use games::{game, games};
pub use import::{ImportReport, ImportedFile, import};
pub use loader::{Loaded, Loader, Opened};
pub use meshes::open_mesh;
pub use paths::materials_in;
pub use receipt::{Receipt, Steps};
pub use report::{difference, report};
pub use watcher::Watcher;

/// Told how many of how many steps are done. Returning `false` cancels the work.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);
