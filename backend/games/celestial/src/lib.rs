//! Celestial Impact's material script. It follows the published description only: no file of the game, and no
//! engine, has been seen.

mod export;
mod graph;
mod import;
mod lit;
mod parse;
mod script;
mod stages;
mod target;
mod travelling;

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::{ExportOptions, Game, Importer, Job, Written};
use fourpass_passes::Target;
use fourpass_render::Material;

use import::is_script;

/// The description gives none.
const EXTENSION: &str = "material";

pub struct Celestial;

impl Game for Celestial {
    fn target(&self) -> &'static Target {
        &target::TARGET
    }

    fn default_name(&self, stem: &str) -> String {
        stem.to_owned()
    }

    fn to_fit(&self, material: &Material) -> Material {
        Material { program: travelling::held_in_place(&material.program), ..material.clone() }
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        export::write(jobs, options)
    }

    fn read_back(&self, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
        import::read_back(jobs, written)
    }

    fn imports(&self, path: &Path) -> bool {
        is_script(path)
    }

    fn import(&self, importer: &mut Importer) {
        let paths: Vec<_> = importer.inputs.iter().map(|file| file.path()).collect();
        importer.import = import::import(&paths, importer.roots, importer.options);
    }
}
