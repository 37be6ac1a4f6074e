//! LithTech textures and material keys for Fourpass.
//!
//! A [`Key`] names a texture and a few options. [`Textures::material`] builds its material at run time, and
//! [`LithTech`] imports lists of keys and exports graphs as a DTX and its key.
//!
//! ```
//! let key: fourpass_lithtech::Key = r"tex\Glass.dtx#Chrome#alpha.70".parse()?;
//! assert_eq!(key.to_string(), "TEX/GLASS.DTX#alpha0.7#chrome");
//! # Ok::<(), fourpass_graph::Diagnostic>(())
//! ```

mod command;
mod export;
mod fit;
mod graph;
mod import;
mod key;
mod lists;
mod look;
mod notes;
mod paths;
mod target;
mod textures;

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::{ExportOptions, Game, Importer, Job, Written};
use fourpass_passes::{Fit, FitOptions, Refusal, Target};
use fourpass_render::Material;

pub use key::Key;
pub use paths::file_of_key;
pub use textures::Textures;

/// The `lithtech` target.
pub struct LithTech;

impl Game for LithTech {
    fn target(&self) -> &'static Target {
        &target::TARGET
    }

    fn default_name(&self, stem: &str) -> String {
        format!("TEXTURES/{}.DTX", stem.to_ascii_uppercase().replace(['#', ':'], "_"))
    }

    fn to_fit(&self, material: &Material) -> Material {
        fit::resizable(material)
    }

    fn fit(&self, material: &Material, name: &str, options: &FitOptions) -> Result<Fit, Refusal> {
        fit::fit(&self.to_fit(material), name, options)
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        export::write(jobs, options)
    }

    fn read_back(&self, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
        export::read_back(jobs, written)
    }

    fn imports(&self, path: &Path) -> bool {
        textures::is_dtx(path)
    }

    fn import(&self, importer: &mut Importer) {
        let paths: Vec<_> = importer.inputs.iter().map(|file| file.path()).collect();
        importer.import = import::import(&paths, importer.roots, importer.options);
    }
}
