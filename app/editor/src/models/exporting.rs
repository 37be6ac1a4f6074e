//! Writes the game's files for a whole model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;
use fourpass_kit::Game;
use fourpass_passes::Cancel;
use fourpass_workshop::{ExportSettings, Loader, OpenedModel, Progress, Scope, export_model};

use super::{Context, Event, Message, Models, measuring};
use crate::advice::Remedy;
use crate::exports::{self, Receipt};
use crate::widget;

#[derive(Clone, Debug)]
pub struct Outcome {
    /// `None` if nothing was written.
    pub receipt: Option<Receipt>,
    /// The errors and warnings.
    pub problems: Vec<Diagnostic>,
}

impl Models {
    pub(super) fn export(&mut self, replaces_others: bool, context: Context) -> Option<()> {
        let is_reading = self.is_reading();
        let open = self.open.as_mut()?;
        if self.is_exporting || is_reading && open.error.is_none() {
            *self.exports_again.get_or_insert_default() |= replaces_others;
            return None;
        }
        if let Some(error) = &open.error {
            context.status.refuse(format!("Nothing was exported. {}", widget::prose(&error.message)));
            return None;
        }
        let model = measuring::with_drafts(open.contents.as_ref()?, &open.drafts(context.tabs));
        let project = &mut open.project;
        project.keep_destination(context.settings);
        let mut settings = project.export_settings(context.settings, Cancel::default())?;
        // An export into a game file gives its copy a name of its own.
        let destination = match settings.options.into {
            Some(_) => project.export_folder(context.settings)?.to_owned(),
            None => destination_for(&model, settings.game, project.destination(context.settings)?),
        };
        (settings.options.destination, settings.options.replaces_others) = (destination, replaces_others);
        // A material that is refused shows its nearest fits in its own tab.
        settings.fit.skips_nearest = true;
        let (job, loader) = (context.status.begin(format!("Exporting {}", open.title())), context.loader.clone());
        (settings.fit.cancel, self.is_exporting) = (job.cancel.clone(), true);
        let file = open.file.clone();
        self.outbox.spawn_job(Some(job.clone()), move || {
            let write = || run(&loader, &model, &settings, &|done, steps| job.advance(done, steps));
            let failed = |fault| Outcome { receipt: None, problems: vec![fault] };
            Message::Exported(file, fourpass_kit::guarded("exporting", write).unwrap_or_else(failed))
        });
        Some(())
    }

    pub(super) fn finish_export(&mut self, file: PathBuf, outcome: Outcome, context: Context) -> Option<Event> {
        self.is_exporting = false;
        let error = outcome.problems.iter().find(|said| said.is_error()).cloned();
        match (&outcome.receipt, &error) {
            (Some(receipt), None) => receipt.announce(&outcome.problems, context.status),
            (Some(_), Some(error)) => {
                context.status.refuse(format!("Exported, but not all. {}", widget::prose(&error.message)))
            }
            (None, Some(error)) => {
                context.status.refuse(format!("Nothing was exported. {}", widget::prose(&error.message)))
            }
            (None, None) => context.status.tell("Nothing was exported, since no material differs from the game's."),
        }
        let clash = outcome.problems.iter().find(|said| Remedy::of(said) == Some(Remedy::Replace)).cloned();
        let open = self.open.as_mut().filter(|open| open.file == file);
        let clash = clash.filter(|_| open.is_some());
        let mut event = None;
        if let Some(open) = open {
            let its_tabs = context.tabs.all_mut().iter_mut().filter(|tab| open.links.contains_key(&tab.id()));
            its_tabs.for_each(|tab| tab.receipt = outcome.receipt.clone().or(tab.receipt.take()));
            event = open.previewed(context.tabs).and_then(|tab| match &error {
                Some(error) => (error.file == tab.file).then_some(Event::Refused),
                None => outcome.receipt.as_ref().map(|_| Event::Exported),
            });
            open.exported = Some(outcome);
        }
        if self.exports_again.is_none() && std::mem::take(&mut self.quits_when_done) && error.is_none() {
            return Some(Event::ReadyToQuit);
        }
        let offer = clash.map(|clash| exports::offer_to_replace(&clash, Message::Replace(file), Message::AskFolder));
        offer.map(Event::Ask).or(event)
    }
}

/// For a worker.
fn run(loader: &Loader, model: &OpenedModel, settings: &ExportSettings, progress: Progress) -> Outcome {
    let report = export_model(loader, model, settings, Scope::All, progress);
    let written = report.summaries.iter().filter(|summary| summary.is_ok() && !summary.is_unchanged);
    let files: BTreeSet<_> = written.flat_map(|summary| summary.files.iter().cloned()).collect();
    let is_written = !files.is_empty() && !report.diagnostics.iter().any(Diagnostic::is_error);
    let receipt = is_written.then(|| Receipt::new(&model.name(), &Vec::from_iter(files), &report.settings));
    let said = report.diagnostics.into_iter().chain(report.summaries.into_iter().flat_map(|it| it.diagnostics));
    let mut problems: Vec<_> = said.filter(|said| said.severity != fourpass_graph::Severity::Note).collect();
    problems.sort_by_key(|said| said.severity as u8);
    Outcome { receipt, problems }
}

/// The export of one of a game's own meshes changes copies of the game's scripts, which win only from an archive that
/// sorts after the game's. An archive that the user has named keeps its name.
fn destination_for(model: &OpenedModel, game: &dyn Game, chosen: &Path) -> PathBuf {
    match game.archive_extension().map(|ending| format!("fourpass.{ending}")) {
        Some(usual) if model.belongs_to(game) && chosen.ends_with(&usual) => {
            chosen.with_file_name(format!("zz_{usual}"))
        }
        _ => chosen.to_owned(),
    }
}
