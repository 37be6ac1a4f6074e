//! Quake 3's `.shader` scripts, as ioquake3's `opengl1` renderer reads and draws them.
//!
//! [`Quake3`] imports and exports them. A script can also be read on its own:
//!
//! ```
//! let script = "textures/base/glow { { map glow.tga blendFunc GL_ONE GL_ONE } }\nbroken { {";
//! let [glow, broken] = &fourpass_quake3::definitions(script)[..] else { panic!() };
//! assert!(glow.shader.as_ref().is_some_and(|shader| shader.body().contains("blendFunc add")));
//! assert!(broken.diagnostics[0].message.contains("never closed"));
//! ```

mod coords;
mod destination;
mod export;
mod globals;
mod graph;
mod import;
mod outline;
mod overbright;
mod parse;
mod scripts;
mod shader;
mod stages;
mod target;
mod wibble;

use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::{ExportOptions, Game, GameData, Importer, Job, Written};
use fourpass_passes::Target;
use fourpass_render::Material;

use fourpass_scripts::files::Files;
use fourpass_scripts::images::{self, Reading};
use fourpass_scripts::paths;
pub use outline::{Definition, definitions};
pub use shader::{Gen, Global, Map, Shader, Stage};

pub struct Quake3;

impl Game for Quake3 {
    fn target(&self) -> &'static Target {
        &target::TARGET
    }

    fn default_name(&self, stem: &str) -> String {
        format!("textures/fourpass/{}", paths::identifier(stem))
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        export::write(jobs, options)
    }

    fn read_back(&self, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
        import::read_back(jobs, written)
    }

    fn archive_extension(&self) -> Option<&'static str> {
        Some("pk3")
    }

    fn imports(&self, path: &Path) -> bool {
        has_extension(path, &["pk3", "shader"])
    }

    fn import(&self, importer: &mut Importer) {
        let paths: Vec<_> = importer.inputs.iter().map(|file| file.path()).collect();
        importer.import = import::import(&paths, importer.options);
    }

    fn open_data(&self, folder: &Path) -> Option<Box<dyn GameData>> {
        let files = Files::of_game(Some(folder));
        let is_quake3 = files.archives().next().is_some() || !files.scripts().is_empty();
        is_quake3.then(|| Box::new(Installed(files)) as _)
    }
}

struct Installed(Files);

impl GameData for Installed {
    fn image(&self, game_path: &str) -> Option<(PathBuf, Vec<u8>)> {
        let entry = self.0.image(game_path)?;
        Some((entry.shown(), images::read(&entry, Reading::Quake3).ok()?))
    }
}
