//! What the editor remembers of one material, beside its file: the game, the mesh, and where its exports go.
//!
//! These are paths of one machine, so they stay out of the material, which people share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fourpass_graph::{Choice, Document, fs};
use fourpass_kit::{ExportOptions, Game, Origin};
use fourpass_passes::{Cancel, FitOptions};
use fourpass_render::Shape;
use fourpass_workshop::ExportSettings;
use serde::{Deserialize, Serialize};

use super::places;
use super::settings::Settings;
use crate::popup::images::Format;
use crate::preview::Lighting;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    /// The target that the pass meter measures against, and that exports are for.
    pub target: Option<String>,
    pub mesh: MeshChoice,
    /// The preview's light, by its word.
    light: Option<String>,
    /// By target, the folder or the archive that exports go to.
    destinations: BTreeMap<String, PathBuf>,
    /// By target, the game file that exports replace this material in.
    game_files: BTreeMap<String, PathBuf>,
    /// The game's file, archive or folder that it was imported from.
    pub source: Option<PathBuf>,
    /// The most bytes for a flipbook, if not the usual.
    pub texture_budget: Option<usize>,
    pub images: Option<Box<SavedImages>>,
}

/// What **Save as images** last wrote, and offers the next time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedImages {
    pub name: String,
    /// Whether each output that there was then was saved, by its name.
    pub maps: BTreeMap<String, bool>,
    pub nodes: Vec<String>,
    pub format: Format,
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum MeshChoice {
    /// By its word.
    Shape(String),
    File(PathBuf),
}

impl From<Shape> for MeshChoice {
    fn from(shape: Shape) -> Self {
        Self::Shape(shape.word().to_owned())
    }
}

impl Default for MeshChoice {
    fn default() -> Self {
        Shape::Sphere.into()
    }
}

impl MeshChoice {
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// A sphere stands in for a file.
    pub fn shape(&self) -> Shape {
        let is_meant = |shape: &Shape| matches!(self, Self::Shape(word) if word.eq_ignore_ascii_case(shape.word()));
        Shape::ALL.iter().copied().find(is_meant).unwrap_or(Shape::Sphere)
    }
}

impl Project {
    /// For a material that the editor has not met. An import has its own game, and any other takes the last one chosen.
    pub fn fresh(document: &Document, last_target: Option<&str>) -> Self {
        let own = Origin::of(document).map(|origin| origin.game).filter(|name| fourpass_workshop::game(name).is_some());
        Self { target: own.or(last_target).map(str::to_owned), ..Self::default() }
    }

    pub fn game(&self) -> Option<&'static dyn Game> {
        fourpass_workshop::game(self.target.as_deref()?)
    }

    pub fn lighting(&self) -> Lighting {
        let is_meant = |lighting: &Lighting| self.light.as_deref() == Some(lighting.word());
        Lighting::ALL.iter().copied().find(is_meant).unwrap_or(Lighting::Neutral)
    }

    pub fn set_lighting(&mut self, lighting: Lighting) {
        self.light = Some(lighting.word().to_owned());
    }

    pub fn game_file(&self) -> Option<&Path> {
        self.game_files.get(self.target.as_ref()?).map(PathBuf::as_path)
    }

    /// An earlier export that has been deleted, as to get the plain game back, no longer counts. It asks the disk.
    pub fn game_file_to_read(&self) -> Option<&Path> {
        self.game_file().filter(|file| !is_own_archive(file) || file.exists())
    }

    pub fn set_game_file(&mut self, file: Option<PathBuf>) {
        let Some(target) = self.target.clone() else { return };
        match file {
            Some(file) => self.game_files.insert(target, file),
            None => self.game_files.remove(&target),
        };
    }

    /// A folder, or an archive. Until its first export, a material goes where the last one for its game went.
    pub fn destination<'a>(&'a self, settings: &'a Settings) -> Option<&'a Path> {
        let target = self.target.as_ref()?;
        self.destinations.get(target).or(settings.export_folders.get(target)).map(PathBuf::as_path)
    }

    /// The destination, or its folder if it is an archive.
    pub fn export_folder<'a>(&'a self, settings: &'a Settings) -> Option<&'a Path> {
        let destination = self.destination(settings)?;
        let is_archive = fs::has_extension(destination, self.game()?.archive_extension().as_slice());
        if is_archive { destination.parent() } else { Some(destination) }
    }

    /// The game file, if it is an earlier export in the export folder. It is changed in place, where a copy would be
    /// one more archive to hide the next export.
    pub fn own_archive<'a>(&'a self, settings: &'a Settings) -> Option<&'a Path> {
        self.game_file().filter(|file| is_own_archive(file) && file.parent() == self.export_folder(settings))
    }

    /// With no mesh, and for an export that is only looked at until it is given a destination. `None` without a game.
    pub fn export_settings(&self, settings: &Settings, cancel: Cancel) -> Option<ExportSettings> {
        let usual = FitOptions::default();
        let fit = FitOptions { texture_budget: self.texture_budget.unwrap_or(usual.texture_budget), cancel, ..usual };
        let folders = [self.export_folder(settings), settings.game_folder.as_deref(), self.source_folder()];
        let options = ExportOptions {
            into: self.game_file_to_read().map(Path::to_owned),
            game: settings.game_folder.clone(),
            loaded_with: folders.into_iter().flatten().map(Path::to_owned).collect(),
            ..ExportOptions::nowhere()
        };
        Some(ExportSettings { game: self.game()?, fit, options })
    }

    /// Where to offer to export. A game that reads every archive in a folder gets an import back where it will look.
    pub fn likely_export_folder(&self, settings: &Settings) -> Option<PathBuf> {
        let of_game = || {
            let Some(ending) = self.game().and_then(|game| game.archive_extension()) else {
                return settings.game_folder.clone();
            };
            let known = self.game_file().and_then(Path::parent).or(self.source_folder());
            let installed = places::with_archives(known.or(settings.game_folder.as_deref())?, ending);
            Some(places::players_own(&installed).unwrap_or(installed))
        };
        self.export_folder(settings).map(Path::to_owned).or_else(of_game)
    }

    /// A game that takes archives gets one in that folder, since it may ignore loose files.
    pub fn choose_export_folder(&mut self, mut folder: PathBuf, settings: &mut Settings) {
        let Some(game) = self.game() else { return };
        if let Some(ending) = game.archive_extension().filter(|ending| !fs::has_extension(&folder, &[ending])) {
            folder.push(format!("fourpass.{ending}"));
        }
        settings.export_folders.insert(game.target().name.to_owned(), folder.clone());
        self.destinations.insert(game.target().name.to_owned(), folder);
    }

    /// Makes the destination its own, whatever is chosen for other materials later.
    pub fn keep_destination(&mut self, settings: &Settings) {
        if let Some((target, destination)) = self.target.clone().zip(self.destination(settings).map(Path::to_owned)) {
            self.destinations.insert(target, destination);
        }
    }

    /// The folder that it was imported from, or that holds the file that it was imported from.
    pub fn source_folder(&self) -> Option<&Path> {
        let source = self.source.as_deref()?;
        if fourpass_workshop::games().any(|game| game.imports(source)) { source.parent() } else { Some(source) }
    }
}

/// Whether it has the name that exports give their archives, such as `pak0_fourpass.pk3`.
pub fn is_own_archive(file: &Path) -> bool {
    let is_archive =
        fourpass_workshop::games().any(|game| fs::has_extension(file, game.archive_extension().as_slice()));
    is_archive && file.file_stem().is_some_and(|stem| stem.to_string_lossy().ends_with("fourpass"))
}
