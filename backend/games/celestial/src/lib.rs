//! Celestial Impact's material script. It follows the published description only: no file of the game, and no
//! engine, has been seen.

mod amend;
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

use fourpass_kit::{ExportOptions, Game, Importer, Job, Written, write_batch};
use fourpass_passes::{Fit, FitOptions, Refusal, Target, fit};
use fourpass_render::Material;
use fourpass_scripts::{Engine, LoadedImage, StageLimit};

const ENGINE: Engine = Engine {
    name: "celestial",
    has_wave_tables: false,
    wraps_scrolls: false,
    max_image_side: u32::MAX,
    load_image: LoadedImage::unchanged,
};
/// The description gives none.
const EXTENSION: &str = "material";

pub struct Celestial;

impl Game for Celestial {
    fn target(&self) -> &'static Target {
        &target::TARGET
    }

    fn amends_origin(&self) -> bool {
        true
    }

    fn fit(&self, material: &Material, name: &str, options: &FitOptions) -> Result<Fit, Refusal> {
        Ok(StageLimit::note(fit(material, name, self.target(), options)?, options))
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        write_batch(jobs, || Ok(export::ScriptWriter { options, listings: Default::default() }))
    }

    fn imports(&self, path: &Path) -> bool {
        import::is_script(path)
    }

    fn import(&self, importer: &mut Importer) {
        import::import(importer);
    }
}
