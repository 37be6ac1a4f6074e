//! Gamebryo and NetImmerse models for Fourpass: Morrowind's, Gamebryo 1.1's and Oblivion's `.nif` files.
//!
//! A material is a look: the properties, effects and controllers that reach a shape. Importing lifts looks out of
//! a model and draws them as graphs. Exporting builds a look from passes and puts it on a shape, of a new model or
//! of the user's.
//!
//! ```no_run
//! use fourpass_passes::ImportOptions;
//!
//! let import = fourpass_gamebryo::GAMES[0].import(&["ex_pool.nif".into()], &[], &ImportOptions::default());
//! for material in &import.materials {
//!     println!("{}", material.name);
//! }
//! ```

mod catalog;
mod copy;
mod data;
mod enums;
mod export;
mod import;
mod look;
mod model;
mod nif;
mod patch;
mod recipe;
mod targets;

use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;
use fourpass_passes::{ExportOptions, Game, GameData, Import, ImportOptions, Job, Target, Written};
use fourpass_render::{Material, Mesh};

use crate::catalog::Catalog;
use crate::nif::Layout;

/// A game that reads one version of the format.
pub struct Engine(Layout);

pub const GAMES: &[&dyn Game] = &[&Engine(Layout::Morrowind), &Engine(Layout::Gamebryo), &Engine(Layout::Oblivion)];

impl Game for Engine {
    fn target(&self) -> &'static Target {
        targets::of(self.0)
    }

    fn default_name(&self, stem: &str) -> String {
        stem.to_owned()
    }

    fn takes_origin(&self, target: &str) -> bool {
        let is_later = self.0 == Layout::Gamebryo && target == targets::of(Layout::Oblivion).name;
        is_later || target == self.target().name
    }

    fn to_fit(&self, material: &Material) -> Material {
        Material { program: export::aside::set_aside(material), ..material.clone() }
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        export::write(self.0, jobs, options)
    }

    fn read_back(&self, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
        export::read_back(jobs, written)
    }

    fn imports(&self, path: &Path) -> bool {
        self.0 == Layout::Morrowind && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("nif"))
    }

    fn import(&self, paths: &[PathBuf], roots: &[PathBuf], options: &ImportOptions) -> Import {
        import::import(paths, roots, options)
    }

    fn mesh(&self, path: &Path, material: &str) -> Result<Mesh, Diagnostic> {
        let model = import::read_model(path)?;
        let all = |_| (0..model.shapes.len()).collect();
        let shapes: Vec<_> = Catalog::new(&model).find(&model, material).unwrap_or_else(all);
        let shapes: Vec<_> = shapes.into_iter().map(|shape| &model.shapes[shape][0]).collect();
        model.mesh(&shapes).map_err(|cause| Diagnostic::error(cause).in_file(path))
    }

    fn open_data(&self, folder: &Path) -> Option<Box<dyn GameData>> {
        let data = (self.0 == Layout::Morrowind).then(|| data::Data::open(folder))??;
        Some(Box::new(data))
    }
}
