//! Writes the game's files for a whole model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;
use fourpass_kit::Game;
use fourpass_workshop::{ExportSettings, Loader, OpenedModel, Progress, Scope, export_model};

use crate::exports::Receipt;

#[derive(Clone, Debug)]
pub struct Outcome {
    /// `None` if nothing was written.
    pub receipt: Option<Receipt>,
    /// The errors and warnings.
    pub problems: Vec<Diagnostic>,
}

/// For a worker.
pub fn run(loader: &Loader, model: &OpenedModel, settings: &ExportSettings, progress: Progress) -> Outcome {
    let report = export_model(loader, model, settings, Scope::All, progress);
    let written = report.summaries.iter().filter(|summary| summary.is_ok() && !summary.is_unchanged);
    let files: BTreeSet<_> = written.flat_map(|summary| summary.files.iter().cloned()).collect();
    let is_written = !files.is_empty() && !report.diagnostics.iter().any(Diagnostic::is_error);
    let receipt = is_written.then(|| {
        let (game, folder) = (settings.game.target().title, report.settings.folder().to_owned());
        let only = files.first().filter(|_| files.len() == 1).cloned();
        let what = only.unwrap_or_else(|| format!("{} files", files.len()));
        let summary = format!("Exported {} for {game}: {what} in {}.", model.name(), folder.display());
        Receipt::of_files(summary, folder, &Vec::from_iter(files))
    });
    let said = report.diagnostics.into_iter().chain(report.summaries.into_iter().flat_map(|it| it.diagnostics));
    let mut problems: Vec<_> = said.filter(|said| said.severity != fourpass_graph::Severity::Note).collect();
    problems.sort_by_key(|said| said.severity as u8);
    Outcome { receipt, problems }
}

/// The export of one of a game's own meshes changes copies of the game's scripts, which win only from an archive that
/// sorts after the game's. An archive that the user has named keeps its name.
pub fn destination_for(model: &OpenedModel, game: &dyn Game, chosen: &Path) -> PathBuf {
    match game.archive_extension().map(|ending| format!("fourpass.{ending}")) {
        Some(usual) if model.belongs_to(game) && chosen.ends_with(&usual) => {
            chosen.with_file_name(format!("zz_{usual}"))
        }
        _ => chosen.to_owned(),
    }
}
