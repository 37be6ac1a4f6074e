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
    /// The target that the pass meter measures against.
    pub target: Option<String>,
    /// As `--game`.
    pub game_folder: Option<PathBuf>,
    /// By target.
    pub export_folders: BTreeMap<String, PathBuf>,
    pub export_on_save: bool,
    pub minimap: bool,
    pub thumbnails: bool,
    pub side_width: f32,
    /// The preview's share of the side panel's height.
    pub preview_share: f32,
    pub drawer_height: f32,
    pub shader_height: f32,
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
            drawer_height: 104.0,
            shader_height: 300.0,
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

    /// Where exports for `target` go: a folder, or an archive.
    pub fn export_destination(&self) -> Option<&Path> {
        self.export_folders.get(self.target.as_ref()?).map(PathBuf::as_path)
    }

    /// The destination, or its folder if it is an archive.
    pub fn export_folder(&self) -> Option<&Path> {
        let destination = self.export_destination()?;
        let is_archive = fs::has_extension(destination, self.game()?.archive_extension().as_slice());
        if is_archive { destination.parent() } else { Some(destination) }
    }

    /// A game that takes archives gets one in that folder, since it may ignore loose files.
    pub fn choose_export_folder(&mut self, mut folder: PathBuf) {
        let Some(game) = self.game() else { return };
        if let Some(ending) = game.archive_extension().filter(|ending| !fs::has_extension(&folder, &[ending])) {
            folder.push(format!("fourpass.{ending}"));
        }
        self.export_folders.insert(game.target().name.to_owned(), folder);
    }

    pub fn remember(&mut self, file: &Path) {
        self.recent.retain(|known| known != file);
        self.recent.insert(0, file.to_owned());
        self.recent.truncate(MOST_RECENT);
    }
}
