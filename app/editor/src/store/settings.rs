//! What the editor remembers from one run to the next.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fourpass_graph::{Diagnostic, fs};
use fourpass_kit::Game;
use serde::{Deserialize, Serialize};

use super::{Folders, material};

const FILE: &str = "settings.ron";
const MOST_RECENT: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub recent: Vec<PathBuf>,
    /// The target that was chosen last, which new materials start with.
    pub target: Option<String>,
    /// As `--game`.
    pub game_folder: Option<PathBuf>,
    /// By target, the destination that was chosen last.
    pub export_folders: BTreeMap<String, PathBuf>,
    pub export_on_save: bool,
    pub minimap: bool,
    pub thumbnails: bool,
    pub side_width: f32,
    /// The preview's share of the side panel's height.
    pub preview_share: f32,
    pub drawer_height: f32,
    pub shader_height: f32,
    /// The user's own folders of materials, for the browser.
    pub material_folders: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            recent: Vec::new(),
            target: None,
            game_folder: None,
            export_folders: BTreeMap::new(),
            export_on_save: false,
            minimap: true,
            thumbnails: true,
            side_width: 380.0,
            preview_share: 0.48,
            drawer_height: crate::drawer::LEAST_HEIGHT,
            shader_height: 300.0,
            material_folders: Vec::new(),
        }
    }
}

impl Settings {
    pub fn read(folders: &Folders) -> Result<Self, Diagnostic> {
        let file = folders.config.join(FILE);
        if !file.exists() {
            return Ok(Self::default());
        }
        let parse = |text: String| ron::from_str(&text).map_err(Diagnostic::error);
        fs::read_text(&file, 1 << 20).and_then(parse).map_err(|error| {
            // The defaults are about to be written in its place.
            let kept = material::alternatives(&file).find(|free| !free.exists()).unwrap_or_default();
            let place = if std::fs::rename(&file, &kept).is_ok() { kept } else { file };
            Diagnostic::warning(format_args!("{}; the default settings are used", error.message)).in_file(&place)
        })
    }

    pub fn write(&self, folders: &Folders) -> Result<(), Diagnostic> {
        let text = ron::ser::to_string_pretty(self, Default::default()).map_err(Diagnostic::error)?;
        fs::write(&folders.config.join(FILE), text.as_bytes())
    }

    /// The game of `target`.
    pub fn game(&self) -> Option<&'static dyn Game> {
        fourpass_workshop::game(self.target.as_deref()?)
    }

    pub fn remember(&mut self, file: &Path) {
        self.recent.retain(|known| known != file);
        self.recent.insert(0, file.to_owned());
        self.recent.truncate(MOST_RECENT);
    }
}
