//! Choosing a material's game, and writing its files.

pub mod images;
mod questions;
mod receipt;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use fourpass_graph::{Diagnostic, Document};
use fourpass_workshop::{ExportSettings, Loader, Scope};

use crate::advice::{Remedy, is_about_rival};
use crate::popup::Prompt;
use crate::popup::path::{Question, Wanted};
use crate::status::{Job, Status};
use crate::store::settings::Settings;
use crate::tabs::Tabs;
use crate::widget;
use crate::worker::Outbox;
use questions::{ask_ahead, ask_for_folder, ask_for_game, ask_to_override, ask_to_replace};
pub use questions::{game_list, offer_the_nearest, offer_to_replace};
pub use receipt::Receipt;

pub const FOLDER: Question =
    Question { title: "Export into the folder", verb: "Export", wanted: Wanted::Folder, extensions: &[] };
pub const INTO: Question = Question {
    title: "The game file to replace this material in",
    verb: "Export",
    wanted: Wanted::File,
    extensions: &[],
};

pub struct Exports {
    /// Locked by the export in progress. It tells when each tab's newest export was asked for.
    turn: Arc<Mutex<HashMap<u64, Instant>>>,
    /// The window stays until the export in progress has ended well.
    quits_when_done: bool,
    imports_folder: PathBuf,
    outbox: Outbox<Message>,
}

/// What led to an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Asked,
    /// The user has asked for it to take the names and files that other materials have in the folder.
    AskedToReplace,
    Save,
}

/// Each number is a tab's id.
#[derive(Clone, Debug)]
pub enum Message {
    /// Without a tab, the game is for the browser and for new materials.
    AskGame(Option<u64>),
    Game {
        tab: Option<u64>,
        target: Option<&'static str>,
        /// What to do once it is chosen.
        next: Option<Box<Message>>,
    },
    /// Asks first for whatever is not known yet: the game, the folder.
    Export(u64, Cause),
    AskFolder(u64),
    Folder(u64, PathBuf, Cause),
    /// Asks for a game file to export into, or forgets the one that was chosen.
    ToggleInto(u64),
    Into(u64, PathBuf),
    ToggleApproximate(u64),
    TextureBudget(u64, usize),
    ToggleOnSave,
    Finished(Box<Finished>),
    ShowFolder(PathBuf),
    /// The system has no file manager.
    FolderNotShown(PathBuf),
    /// A newer export of the same tab had its turn first, or a folder is being shown.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Finished {
    tab: u64,
    cause: Cause,
    /// `None` if nothing was written.
    receipt: Option<Receipt>,
    diagnostics: Vec<Diagnostic>,
}

pub enum Event {
    Ask(Prompt<Message>),
    /// The pass meter has a game to measure against. `next` is what the choice had held up.
    GameChosen {
        next: Option<Message>,
    },
    /// The files that the user asked for are in the tab's receipt.
    Exported,
    /// The reasons are among the tab's problems.
    Refused,
    /// For the clipboard.
    Copied(String),
    /// The export that [`Exports::holds_window`] waited for has ended well.
    ReadyToQuit,
}

pub struct Context<'a> {
    pub tabs: &'a mut Tabs,
    pub settings: &'a mut Settings,
    pub status: &'a mut Status,
    pub loader: &'a Arc<Loader>,
}

impl Exports {
    pub fn new(imports_folder: PathBuf, outbox: Outbox<Message>) -> Self {
        Self { turn: Arc::default(), quits_when_done: false, imports_folder, outbox }
    }

    pub fn update(&mut self, message: Message, context: Context) -> Option<Event> {
        let (tabs, settings) = (&mut *context.tabs, &mut *context.settings);
        match message {
            Message::AskGame(tab) => return Some(ask_for_game(tab, &context, None)),
            Message::Game { tab, target, next } => {
                settings.target = target.map(str::to_owned);
                tabs.get_mut(tab?)?.set_target(target);
                return target.map(|_| Event::GameChosen { next: next.map(|next| *next) });
            }
            Message::Export(id, _)
            | Message::AskFolder(id)
            | Message::ToggleInto(id)
            | Message::ToggleApproximate(id)
                if tabs.get(id)?.project.game().is_none() =>
            {
                return Some(ask_for_game(Some(id), &context, Some(message)));
            }
            Message::Export(id, _) if let Some(question) = ask_ahead(tabs.get(id)?) => {
                return Some(question);
            }
            Message::Export(id, cause) if tabs.get(id)?.project.destination(settings).is_some() => {
                return self.start(id, cause, context);
            }
            Message::Export(id, cause) => return ask_for_folder(id, cause, &context),
            Message::AskFolder(id) => return ask_for_folder(id, Cause::Asked, &context),
            Message::Folder(id, folder, cause) => {
                let tab = tabs.get_mut(id)?;
                let question = ask_ahead(tab);
                tab.project.choose_export_folder(folder, settings);
                tab.invalidate();
                return question.or_else(|| self.start(id, cause, context));
            }
            Message::ToggleInto(id) => {
                let tab = tabs.get_mut(id)?;
                if tab.project.game_file().is_none() {
                    let start = tab.project.source_folder().map(Path::to_owned).or(settings.game_folder.clone());
                    return Some(Event::Ask(Prompt::path(INTO, start, move |file| Message::Into(id, file))));
                }
                tab.project.set_game_file(None);
                tab.invalidate();
            }
            Message::Into(id, file) => {
                let tab = tabs.get_mut(id)?;
                tab.project.set_game_file(Some(file));
                tab.invalidate();
                return self.update(Message::Export(id, Cause::Asked), context);
            }
            Message::ToggleApproximate(id) => {
                let tab = tabs.get_mut(id)?;
                // With no offer yet, an empty method accepts whichever is most alike.
                let nearest = tab.offers().first().map(|offer| offer.method.clone()).unwrap_or_default();
                tab.accept(tab.accepted().is_none().then_some(nearest.as_str()));
            }
            Message::TextureBudget(id, bytes) => {
                let tab = tabs.get_mut(id)?;
                tab.project.texture_budget = Some(bytes);
                tab.invalidate();
            }
            Message::ToggleOnSave => {
                settings.export_on_save ^= true;
                context.status.tell(match settings.export_on_save {
                    true => "Every save will export too.",
                    false => "Saving no longer exports.",
                });
            }
            Message::Finished(finished) => return self.finish(*finished, context),
            Message::ShowFolder(folder) => self.outbox.spawn(move || match receipt::show_folder(&folder) {
                true => Message::Nothing,
                false => Message::FolderNotShown(folder),
            }),
            Message::FolderNotShown(folder) => {
                context.status.refuse("No file manager opened, so the folder's path is on the clipboard.");
                return Some(Event::Copied(folder.display().to_string()));
            }
            Message::Nothing => {}
        }
        None
    }

    /// Whether quitting must wait for an export. Asking a second time gives up on it.
    pub fn holds_window(&mut self) -> bool {
        // Each export shares the turn until its thread ends.
        let is_exporting = Arc::strong_count(&self.turn) > 1;
        is_exporting && !std::mem::replace(&mut self.quits_when_done, true)
    }

    fn start(&self, id: u64, cause: Cause, context: Context) -> Option<Event> {
        let tab = context.tabs.get_mut(id)?;
        tab.project.keep_destination(context.settings);
        tab.project.set_game_file(tab.project.game_file_to_read().map(Path::to_owned));
        // An export into a game file gives its copy a name of its own.
        let destination = match (tab.project.game_file(), &tab.mesh_error) {
            (Some(_), _) => {
                tab.project.own_archive(context.settings).or(tab.project.export_folder(context.settings))?
            }
            (None, None) => tab.project.destination(context.settings)?,
            (None, Some(_)) => {
                context.status.refuse("Nothing was exported. The material's mesh file cannot be read: choose a mesh.");
                return Some(Event::Refused);
            }
        };
        let mut settings = tab.export_settings(context.settings, Default::default())?;
        let job = context.status.begin(format!("Exporting {}", tab.title()));
        (settings.options.destination, settings.fit.cancel) = (destination.to_owned(), job.cancel.clone());
        settings.options.replaces_others = cause == Cause::AskedToReplace;
        // Such an export shows nothing at first, and could later hide the one that overrides.
        settings.options.refuses_hidden = true;
        settings.options.imports_folder = Some(self.imports_folder.clone());
        let (document, loader) = (Document::clone(&tab.shared), context.loader.clone());
        let (turn, asked_at) = (self.turn.clone(), Instant::now());
        self.outbox.spawn_job(Some(job.clone()), move || {
            // Exports accumulate in one folder, so they take turns; and an older one never overwrites a newer.
            let mut newest = turn.lock().unwrap_or_else(PoisonError::into_inner);
            if newest.get(&id).is_some_and(|newest| *newest > asked_at) {
                return Message::Nothing;
            }
            newest.insert(id, asked_at);
            let (receipt, diagnostics) = export(document, &loader, &settings, &job);
            Message::Finished(Box::new(Finished { tab: id, cause, receipt, diagnostics }))
        });
        None
    }

    fn finish(&mut self, finished: Finished, context: Context) -> Option<Event> {
        let Finished { tab: id, cause, receipt, diagnostics } = finished;
        let error = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        let mut event = None;
        match (&receipt, error) {
            (Some(receipt), _) => {
                receipt.announce(&diagnostics, context.status);
                event = (cause != Cause::Save).then_some(Event::Exported);
            }
            (None, Some(error)) => {
                let own_file = context.tabs.get(id).and_then(|tab| tab.document().path.as_deref());
                let other = error.file.as_deref().filter(|&file| Some(file) != own_file).and_then(Path::file_name);
                let place = other.map(|name| format!("{}: ", name.display())).unwrap_or_default();
                context.status.refuse(format!("Nothing was exported. {place}{}", widget::prose(&error.message)));
                let can_replace = Remedy::of(error) == Some(Remedy::Replace) && context.tabs.get(id).is_some();
                event = Some(if can_replace { ask_to_replace(id, error) } else { Event::Refused });
            }
            (None, None) => context.status.refuse("The export was cancelled."),
        }
        if std::mem::take(&mut self.quits_when_done) && error.is_none() {
            event = Some(Event::ReadyToQuit);
        }
        if let Some(tab) = context.tabs.get_mut(id) {
            (tab.export_notes, tab.receipt) = (diagnostics, receipt.or(tab.receipt.take()));
            tab.list_problems();
            if tab.export_notes.iter().any(is_about_rival) {
                event = ask_to_override(tab).inspect(|_| context.status.clear()).or(event);
            }
        }
        event
    }
}

/// Runs on a thread of its own. There is no receipt if nothing was written.
fn export(
    document: Document,
    loader: &Loader,
    settings: &ExportSettings,
    job: &Job,
) -> (Option<Receipt>, Vec<Diagnostic>) {
    let progress = |done, steps| job.advance(done, steps);
    let results = fourpass_workshop::export(loader, &[document], settings, Scope::All, &progress);
    // What a cancelled export complains of is no fault of the material.
    match results.into_iter().next().filter(|result| result.is_ok() || !job.cancel.is_cancelled()) {
        Some(result) => {
            (result.is_ok().then(|| Receipt::new(&result.name, &result.files, settings)), result.diagnostics)
        }
        None => (None, Vec::new()),
    }
}
