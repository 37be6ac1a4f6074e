//! Saving, and closing without losing work.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::popup::Prompt;
use crate::popup::path::{Question, Wanted};
use crate::status::Status;
use crate::store::material::{self, Copied, Saved};
use crate::store::settings::Settings;
use crate::store::{Folders, LIBRARY};
use crate::subgraphs::trail;
use crate::tab::Tab;
use crate::tabs::Tabs;
use crate::worker::Outbox;

const SAVE_AS: Question =
    Question { title: "Save the material as", verb: "Save", wanted: Wanted::NewFile, extensions: &["ron"] };

pub struct Saving {
    /// By tab: a save that was asked for during another.
    queued: HashMap<u64, Message>,
    /// By tab: the revision that the user, on quitting, chose not to save. Tabs stay open, for the next run.
    given_up: HashMap<u64, u64>,
    /// The editor's own folder. Files that a material uses from there are copied beside it.
    data_folder: PathBuf,
    imports_folder: PathBuf,
    drafts_folder: PathBuf,
    outbox: Outbox<Message>,
}

/// What follows a save, or the choice not to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Stay,
    Close,
    Quit,
}

/// Each number is a tab's id.
#[derive(Clone, Debug)]
pub enum Message {
    Save(u64, Then),
    SaveAs(u64, Then),
    Named(u64, PathBuf, Then),
    /// Writes the file, whatever it holds.
    Replace(u64, PathBuf, Then),
    Finished(Finished),
    Close(u64, Then),
    Discard(u64, Then),
    Quit,
    /// Asks about the next material that quitting would lose.
    GoOnQuitting,
}

#[derive(Clone, Debug)]
pub struct Finished {
    tab: u64,
    file: PathBuf,
    revision: u64,
    saved: Saved,
    then: Then,
}

pub enum Event {
    Ask(Prompt<Message>),
    /// `next` is to be sent once all that follows a save has begun, because it may close the tab.
    Saved {
        tab: u64,
        is_closing: bool,
        /// The groups that had been waiting in the editor's own folder.
        moves: Vec<Copied>,
        next: Option<Message>,
    },
    NotSaved {
        tab: u64,
        prompt: Prompt<Message>,
    },
    /// The user has asked to quit, and no unsaved work is left.
    ReadyToQuit,
}

pub struct Context<'a> {
    pub tabs: &'a mut Tabs,
    pub settings: &'a mut Settings,
    pub status: &'a mut Status,
}

/// What to do about a file that is not as the tab last saw it.
#[derive(Clone, Copy, PartialEq)]
enum IfChanged {
    Ask,
    Replace,
}

impl Saving {
    pub fn new(folders: &Folders, outbox: Outbox<Message>) -> Self {
        let (data_folder, imports_folder, drafts_folder) = (folders.data.clone(), folders.imports(), folders.drafts());
        Self { queued: HashMap::new(), given_up: HashMap::new(), data_folder, imports_folder, drafts_folder, outbox }
    }

    pub fn update(&mut self, message: Message, context: Context) -> Option<Event> {
        match message {
            Message::Save(id, then) => {
                let tab = context.tabs.get_mut(id)?;
                // An import lies in the editor's own folder, where nobody would look for their work.
                let is_import = |file: &PathBuf| file.starts_with(&self.imports_folder);
                let Some(file) = tab.file.clone().filter(|file| !is_import(file)) else {
                    return Some(self.ask_for_name(tab, then));
                };
                self.write(tab, file, IfChanged::Ask, then);
            }
            Message::SaveAs(id, then) => return Some(self.ask_for_name(context.tabs.get(id)?, then)),
            Message::Named(id, file, then) => {
                let file = material::with_extension(&file);
                match context.tabs.holding(&file) {
                    Some(holder) if holder == id => self.write(context.tabs.get_mut(id)?, file, IfChanged::Ask, then),
                    Some(_) => context.status.refuse("That file is open in another tab. Close it first."),
                    None if file.exists() => {
                        return Some(Event::Ask(replace_prompt(id, &file, "already exists", then)));
                    }
                    None => self.write(context.tabs.get_mut(id)?, file, IfChanged::Replace, then),
                }
            }
            Message::Replace(id, file, then) => self.write(context.tabs.get_mut(id)?, file, IfChanged::Replace, then),
            Message::Finished(finished) => return self.finish(finished, context),
            Message::Close(id, then) if context.tabs.get(id)?.is_unsaved() => {
                return ask_to_save(context.tabs, id, then);
            }
            Message::Discard(id, Then::Quit) => {
                self.given_up.insert(id, context.tabs.get(id)?.history().revision());
                return self.update(Message::GoOnQuitting, context);
            }
            Message::Close(_, Then::Quit) => return self.update(Message::GoOnQuitting, context),
            Message::Close(id, _) | Message::Discard(id, _) => _ = context.tabs.close(id),
            Message::Quit => {
                self.given_up.clear();
                return self.update(Message::GoOnQuitting, context);
            }
            Message::GoOnQuitting => {
                let is_given_up = |tab: &Tab| self.given_up.get(&tab.id()) == Some(&tab.history().revision());
                return match context.tabs.all().iter().find(|tab| tab.is_unsaved() && !is_given_up(tab)).map(Tab::id) {
                    Some(id) => ask_to_save(context.tabs, id, Then::Quit),
                    None => Some(Event::ReadyToQuit),
                };
            }
        }
        None
    }

    /// A subgraph in the library is offered a place there. The editor's other folders are never offered.
    fn ask_for_name(&self, tab: &Tab, then: Then) -> Event {
        let (id, name) = (tab.id(), tab.title() + material::EXTENSION);
        let folder = Some(self.data_folder.join(LIBRARY)).filter(|library| tab.folder() == Some(library));
        let action = Box::new(move |file| Message::Named(id, file, then));
        Event::Ask(Prompt::Path { question: SAVE_AS, folder, name, action })
    }

    fn write(&mut self, tab: &mut Tab, file: PathBuf, if_changed: IfChanged, then: Then) {
        let id = tab.id();
        if tab.is_saving {
            let again = match if_changed {
                IfChanged::Ask => Message::Save(id, then),
                IfChanged::Replace => Message::Replace(id, file, then),
            };
            self.queued.insert(id, again);
            return;
        }
        tab.is_saving = true;
        tab.end_drag();
        let (document, revision, data_folder) =
            (tab.shared.clone(), tab.history().revision(), self.data_folder.clone());
        let expected = tab.on_disk.clone().filter(|_| if_changed == IfChanged::Ask);
        self.outbox.spawn(move || {
            let saved = material::save(&document, &file, expected.as_deref(), &data_folder);
            Message::Finished(Finished { tab: id, file, revision, saved, then })
        });
    }

    /// Moves a subgraph's open tab to the copy that the tab `user` now uses. Edits in the old place would reach nothing.
    fn follow_copy(&mut self, user: u64, copy: &Copied, tabs: &mut Tabs, settings: &mut Settings) -> Option<()> {
        let id = tabs.holding(&copy.from).filter(|_| tabs.holding(&copy.to).is_none())?;
        // An import's subgraph may be open for the sake of another import.
        let was_entered = trail::ancestors(tabs, tabs.get(id)?).any(|outer| outer.id() == user);
        if (was_entered || copy.from.starts_with(&self.drafts_folder)) && !self.queued.contains_key(&id) {
            settings.recent.retain(|file| *file != copy.from);
            self.write(tabs.get_mut(id)?, copy.to.clone(), IfChanged::Replace, Then::Stay);
        }
        Some(())
    }

    fn finish(&mut self, finished: Finished, context: Context) -> Option<Event> {
        let Finished { tab: id, file, revision, saved, then } = finished;
        let queued = self.queued.remove(&id);
        let tab = context.tabs.get_mut(id)?;
        tab.is_saving = false;
        Some(match saved {
            Saved::Done(document, text, copies) => {
                tab.mark_saved(revision, *document, text);
                for copy in &copies {
                    self.follow_copy(id, copy, context.tabs, context.settings);
                }
                context.status.tell(format!("Saved {}.", file.display()));
                context.settings.remember(&file);
                let is_closing = then != Then::Stay;
                let moves = copies.into_iter().filter(|copy| copy.from.starts_with(&self.drafts_folder)).collect();
                Event::Saved {
                    tab: id,
                    is_closing,
                    moves,
                    next: queued.or(is_closing.then_some(Message::Close(id, then))),
                }
            }
            Saved::Changed => {
                let why = "has been changed by another program since it was read";
                Event::NotSaved { tab: id, prompt: replace_prompt(id, &file, why, then) }
            }
            Saved::Failed(error) => {
                Event::NotSaved { tab: id, prompt: Prompt::Alert { title: "The material was not saved", error } }
            }
        })
    }
}

/// Brings the tab to the front, so that the user sees what the question is about.
fn ask_to_save(tabs: &mut Tabs, id: u64, then: Then) -> Option<Event> {
    tabs.show(Some(id));
    Some(Event::Ask(Prompt::Question {
        title: format!("Save {}?", tabs.get(id)?.title()),
        detail: "Your changes will be lost if you do not.".to_owned(),
        answers: vec![("Save", Message::Save(id, then)), ("Don't save", Message::Discard(id, then))],
    }))
}

fn replace_prompt(id: u64, file: &Path, why: &str, then: Then) -> Prompt<Message> {
    Prompt::Question {
        title: "Replace the file?".to_owned(),
        detail: format!("{} {why}.", file.display()),
        answers: vec![
            ("Save as…", Message::SaveAs(id, then)),
            ("Replace", Message::Replace(id, file.to_owned(), then)),
        ],
    }
}
