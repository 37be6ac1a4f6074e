//! Choosing a game, and writing its files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use fourpass_graph::{Diagnostic, Document};
use fourpass_workshop::{ExportSettings, Loader, Scope};

use crate::popup::Prompt;
use crate::popup::path::{Question, Wanted};
use crate::popup::search::{Item, Search};
use crate::status::{Job, Status};
use crate::store::settings::Settings;
use crate::tabs::Tabs;
use crate::widget;
use crate::worker::Outbox;

const FOLDER: Question =
    Question { title: "Export into the folder", verb: "Export", wanted: Wanted::Folder, extensions: &[] };
const INTO: Question = Question {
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
    outbox: Outbox<Message>,
}

/// Each number is a tab's id.
#[derive(Clone, Debug)]
pub enum Message {
    AskGame,
    /// A target, and what to do once it is chosen.
    Game(Option<&'static str>, Option<Box<Message>>),
    /// Asks first for whatever is not known yet: the game, the folder.
    Export(u64),
    AskFolder(u64),
    Folder(u64, PathBuf),
    /// Asks for a game file to export into, or forgets the one that was chosen.
    ToggleInto(u64),
    Into(u64, PathBuf),
    ToggleApproximate(u64),
    ToggleOnSave,
    Finished {
        tab: u64,
        /// `None` if nothing was written.
        summary: Option<String>,
        diagnostics: Vec<Diagnostic>,
    },
    /// A newer export of the same tab had its turn first.
    Superseded,
}

pub enum Event {
    Ask(Prompt<Message>),
    /// The pass meter has a game to measure against. `next` is what the choice had held up.
    GameChosen {
        next: Option<Message>,
    },
    /// The reasons are among the tab's problems.
    Refused,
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
    pub fn new(outbox: Outbox<Message>) -> Self {
        Self { turn: Arc::default(), quits_when_done: false, outbox }
    }

    pub fn update(&mut self, message: Message, context: Context) -> Option<Event> {
        let settings = &mut *context.settings;
        match message {
            Message::AskGame => return Some(ask_for_game(settings, None)),
            Message::Game(name, next) => {
                if settings.target.as_deref() != name {
                    settings.target = name.map(str::to_owned);
                    for tab in context.tabs.all_mut() {
                        (tab.reading, tab.export_into) = (None, None);
                        tab.invalidate();
                    }
                }
                return name.map(|_| Event::GameChosen { next: next.map(|next| *next) });
            }
            Message::Export(_) | Message::AskFolder(_) | Message::Into(..) if settings.game().is_none() => {
                return Some(ask_for_game(settings, Some(message)));
            }
            Message::Export(id) if settings.export_folder().is_some() => self.start(id, context),
            Message::Export(id) | Message::AskFolder(id) => {
                let start = settings.export_folder().map(Path::to_owned).or(settings.game_folder.clone());
                return Some(Event::Ask(Prompt::path(FOLDER, start, move |folder| Message::Folder(id, folder))));
            }
            Message::Folder(id, folder) => {
                settings.choose_export_folder(folder);
                self.start(id, context);
            }
            Message::ToggleInto(id) => {
                let tab = context.tabs.get_mut(id)?;
                if tab.export_into.take().is_none() {
                    let start = settings.game_folder.clone();
                    return Some(Event::Ask(Prompt::path(INTO, start, move |file| Message::Into(id, file))));
                }
                tab.invalidate();
            }
            Message::Into(id, file) => {
                let tab = context.tabs.get_mut(id)?;
                tab.export_into = Some(file);
                tab.invalidate();
                return self.update(Message::Export(id), context);
            }
            Message::ToggleApproximate(id) => {
                let tab = context.tabs.get_mut(id)?;
                tab.approximate ^= true;
                tab.invalidate();
            }
            Message::ToggleOnSave => {
                settings.export_on_save ^= true;
                context.status.tell(match settings.export_on_save {
                    true => "Every save will export too.",
                    false => "Saving no longer exports.",
                });
            }
            Message::Finished { tab, summary, diagnostics } => return self.finish(tab, summary, diagnostics, context),
            Message::Superseded => {}
        }
        None
    }

    /// Whether quitting must wait for an export. Asking a second time gives up on it.
    pub fn holds_window(&mut self) -> bool {
        // Each export shares the turn until its thread ends.
        let is_exporting = Arc::strong_count(&self.turn) > 1;
        is_exporting && !std::mem::replace(&mut self.quits_when_done, true)
    }

    fn start(&self, id: u64, context: Context) {
        let (Some(tab), Some(game)) = (context.tabs.get(id), context.settings.game()) else { return };
        // An export into a game file gives its copy a name of its own.
        let destination = match tab.export_into {
            Some(_) => context.settings.export_folder(),
            None => context.settings.export_destination(),
        };
        let Some(destination) = destination else { return };
        let job = context.status.begin(format!("Exporting {}", tab.title()));
        let mut settings = tab.export_settings(game, context.loader, job.cancel.clone());
        settings.options.destination = destination.to_owned();
        let (document, loader) = (Document::clone(&tab.shared), context.loader.clone());
        let (turn, asked_at) = (self.turn.clone(), Instant::now());
        self.outbox.spawn_job(Some(job.clone()), move || {
            // Exports accumulate in one folder, so they take turns; and an older one never overwrites a newer.
            let mut newest = turn.lock().unwrap_or_else(PoisonError::into_inner);
            if newest.get(&id).is_some_and(|newest| *newest > asked_at) {
                return Message::Superseded;
            }
            newest.insert(id, asked_at);
            export(id, document, &loader, &settings, &job)
        });
    }

    fn finish(
        &mut self,
        id: u64,
        summary: Option<String>,
        diagnostics: Vec<Diagnostic>,
        context: Context,
    ) -> Option<Event> {
        let error = diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        let mut event = None;
        match (summary, error) {
            (Some(summary), _) => context.status.tell(summary),
            (None, Some(error)) => {
                context.status.refuse(format!("Nothing was exported. {}", widget::prose(&error.message)));
                event = Some(Event::Refused);
            }
            (None, None) => context.status.refuse("The export was cancelled."),
        }
        if std::mem::take(&mut self.quits_when_done) && error.is_none() {
            event = Some(Event::ReadyToQuit);
        }
        if let Some(tab) = context.tabs.get_mut(id) {
            tab.export_notes = diagnostics;
            tab.list_problems();
        }
        event
    }
}

/// Runs on a thread of its own.
fn export(tab: u64, document: Document, loader: &Loader, settings: &ExportSettings, job: &Job) -> Message {
    let progress = |done, steps| job.advance(done, steps);
    let results = fourpass_workshop::export(loader, &[document], settings, Scope::All, &progress);
    // What a cancelled export complains of is no fault of the material.
    let Some(result) = results.into_iter().next().filter(|result| result.is_ok() || !job.cancel.is_cancelled()) else {
        return Message::Finished { tab, summary: None, diagnostics: Vec::new() };
    };
    let summary = result.is_ok().then(|| {
        let files = match result.files.as_slice() {
            [only] => only.clone(),
            files => widget::count(files.len(), "file", "files"),
        };
        let (game, folder) = (settings.game.target().title, settings.folder().display());
        format!("Exported {} for {game}: {files} in {folder}.", result.name)
    });
    Message::Finished { tab, summary, diagnostics: result.diagnostics }
}

fn ask_for_game(settings: &Settings, next: Option<Message>) -> Event {
    let choose = |name| Message::Game(name, next.clone().map(Box::new));
    let mut items = Vec::new();
    let mut chosen = 0;
    for target in fourpass_workshop::games().map(|game| game.target()) {
        if Some(target.name) == settings.target.as_deref() {
            chosen = items.len();
        }
        let help = format!("Up to {}.", widget::count(target.max_passes, "pass", "passes"));
        items.push(Item { help, ..Item::new(target.title, target.name, choose(Some(target.name))) });
    }
    if settings.game().is_some() {
        items.push(Item::new("No game", "", choose(None)));
    }
    Event::Ask(Prompt::Search(Search::new("Choose a game", items).at(chosen), None))
}
