//! What an export wrote, and the way to it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fourpass_graph::Diagnostic;
use fourpass_workshop::ExportSettings;

use crate::advice::is_about_rival;
use crate::status::Status;
use crate::widget;

#[derive(Clone, Debug)]
pub struct Receipt {
    /// For the status bar.
    pub summary: String,
    pub folder: PathBuf,
    /// Each from the folder, with its bytes.
    pub files: Vec<(String, usize)>,
}

impl Receipt {
    /// For a worker.
    pub fn new(name: &str, files: &[String], settings: &ExportSettings) -> Self {
        let (game, folder) = (settings.game.target().title, settings.folder().to_owned());
        let written = match files {
            [only] => only.clone(),
            files => widget::count(files.len(), "file", "files"),
        };
        let summary = format!("Exported {name} for {game}: {written} in {}.", folder.display());
        Self::of_files(summary, folder, files)
    }

    /// Gives the summary, unless the export has `said` that the game will draw another file's material instead.
    pub fn announce(&self, said: &[Diagnostic], status: &mut Status) {
        match said.iter().find(|said| is_about_rival(said)) {
            Some(rival) => status.refuse(format!("Exported, but {}.", rival.message)),
            None => status.tell(&self.summary),
        }
    }

    /// For a worker.
    pub fn of_files(summary: String, folder: PathBuf, names: &[String]) -> Self {
        let bytes = |name: &String| folder.join(name).metadata().map_or(0, |file| file.len() as usize);
        Self { summary, files: names.iter().map(|name| (name.clone(), bytes(name))).collect(), folder }
    }
}

/// Opens a folder in the system's file manager, and tells whether there was one. For a worker.
pub fn show_folder(folder: &Path) -> bool {
    let program = match std::env::consts::OS {
        "windows" => "explorer",
        "macos" => "open",
        _ => "xdg-open",
    };
    let status =
        Command::new(program).arg(folder).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    // Explorer reports a failure even when it has opened the folder.
    status.is_ok_and(|status| status.success() || cfg!(windows))
}
