//! What the editor and the command line of Fourpass share: loading, watching, import and export.
//!
//! ```
//! use fourpass_workshop::{ExportSettings, Loader, Scope, export, game};
//!
//! let folder = tempfile::tempdir()?;
//! let file = folder.path().join("floor.mat.ron");
//! std::fs::write(&file, r#"Material(version: 1, nodes: { "tiles": Checker() }, output: (color: "tiles"))"#)?;
//!
//! let loader = Loader::default();
//! let floor = loader.open(&file)?.document;
//! let options = fourpass_kit::ExportOptions { destination: folder.path().join("mod"), ..Default::default() };
//! let settings = ExportSettings { game: game("thug2").unwrap(), fit: Default::default(), options };
//! let summaries = export(&loader, &[floor], &settings, Scope::Changed, &|_, _| true);
//! assert_eq!(summaries[0].passes, Some(1));
//! assert!(folder.path().join("mod/floor.scn.xbx").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accepted;
pub mod animation;
mod batch;
mod copies;
mod drafts;
mod export;
mod export_cache;
mod first_fit;
mod fit;
mod fit_nodes;
mod folder_lock;
mod following;
mod hashes;
mod images;
mod import;
mod inputs;
mod kept_fits;
mod loader;
mod made_images;
mod manifest;
mod meshes;
mod models;
mod origin;
mod owners;
mod paths;
mod plan;
mod readers;
mod report;
mod rounds;
mod saved_images;
mod subgraphs;
mod summary;
mod texture_size;
mod transaction;
mod unused;
mod watcher;

pub use accepted::{accept_method, accepted_method};
pub use batch::{Scope, export};
pub use export::{ExportSettings, Exported};
pub use fit::fit_material;
pub use fit_nodes::fit_as_nodes;
pub use following::FollowedImport;
pub use fourpass_filters::CANCELLED as FILTER_CANCELLED;
pub use fourpass_games::{decode_image, game, games, is_section_of_others};
pub use import::{ImportReport, ImportedFile, SavedModel, convertible_in, import};
pub use loader::{Loaded, Loader, Opened};
pub use made_images::MadeImage;
pub use meshes::{OpenedMesh, open_geometry, open_mesh};
pub use models::{
    LoadedModel, ModelBatch, ModelReport, OpenedModel, WholeFile, export_model, is_model, model_as_drawn,
};
pub use paths::materials_in;
pub use plan::{Plan, plan_export};
pub use report::{difference, report};
pub use saved_images::{FrameFiles, ImageFile, ImageSettings, SAVED_IMAGE_ENDINGS, Subject, image_file, save_images};
pub use subgraphs::{
    OfferedSubgraph, SubgraphSource, built_in_subgraphs, library_folder, subgraphs_for, subgraphs_with_library,
};
pub use summary::{Steps, Summary};
pub use watcher::Watcher;

/// Told how many of how many steps are done. Returning `false` cancels the work.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) -> bool + Sync);
