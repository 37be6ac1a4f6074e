//! Whole models and levels. One is open at a time, on a page of its own.
//!
//! Its materials are edited in ordinary tabs, whose previews then show them in place.

mod assigning;
mod contents;
mod exporting;
mod measuring;
mod open;
mod picking;
mod slots;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, ModelFile};
use fourpass_passes::Cancel;
use fourpass_render::Material;
use fourpass_workshop::Loader;

use crate::command::Command;
use crate::edit::paths;
use crate::popup::Prompt;
use crate::popup::path::{Question, Wanted};
use crate::popup::search::{Item, Search};
use crate::preview::{self, Preview};
use crate::status::{Job, Status};
use crate::store::Folders;
use crate::store::desk::{Desk, OpenTab};
use crate::store::project::Project;
use crate::store::settings::Settings;
use crate::tab::Tab;
use crate::tabs::Tabs;
use crate::worker::{Keyed, Outbox, Stamp, apart, in_background};
use crate::{exports, imports};
use measuring::{Costs, Draft, Meter};
pub use open::OpenModel;

const MODEL: Question = Question {
    title: "Open a model, a glTF or OBJ mesh, or a game's model, level, archive or folder",
    verb: "Open",
    wanted: Wanted::FileOrFolder,
    extensions: &[],
};
const MATERIAL: Question =
    Question { title: "Choose a material", verb: "Choose", wanted: Wanted::File, extensions: &["ron"] };

/// The version of the contents, the game, the file to replace in, and the state of each draft.
type Measured = (u64, Option<String>, Option<PathBuf>, Vec<Stamp>);
/// The version of the contents, and the state of each draft that the preview does not load.
type Unbuilt = (u64, Vec<Stamp>);

pub struct Models {
    open: Option<OpenModel>,
    /// Counts the times that a model has had to be read, and tells which of them is in.
    version: u64,
    read_version: u64,
    reader: Keyed<u64, contents::Request>,
    /// Loads the unsaved edits that the preview does not.
    builder: Keyed<Unbuilt, (Vec<Draft>, Arc<Loader>)>,
    /// The first reading of a model, on the status bar.
    opening: Option<Arc<Job>>,
    /// `None` stops it.
    meter: Keyed<Option<Measured>, Option<measuring::Request>>,
    measuring: Cancel,
    is_exporting: bool,
    /// An export is waiting for the one before it, or for the model to be read. With `true`, it replaces others.
    exports_again: Option<bool>,
    quits_when_done: bool,
    desk: Arc<Desk>,
    folders: Folders,
    outbox: Outbox<Message>,
}

#[derive(Clone, Debug)]
pub enum Message {
    AskFile,
    /// A model file, or a file to import one from.
    Open(PathBuf),
    /// The model file, with what the editor remembers of it.
    Recalled(Box<OpenTab>),
    Read(contents::Report),
    Built(Stamp, Built),
    Measured(Arc<Costs>),
    Show,
    Close,
    /// Whether the material in the preview is shown without the model.
    ShowAlone(bool),

    /// Opens the graph of this slot's material.
    Edit(usize),
    Find,
    Pointed(Option<usize>),
    /// A drag has begun with this material, or has ended.
    Carried(Option<PathBuf>),
    /// A material that was dragged there, and its slot if it landed on one.
    Assign(Option<usize>, PathBuf),
    AskForShelf,
    Shelve(PathBuf),
    Undo,
    Redo,

    AskGame {
        then: Option<Box<Message>>,
    },
    Game {
        target: Option<&'static str>,
        then: Option<Box<Message>>,
    },
    /// With `true`, it takes the names and files that other materials have in the folder.
    Export(bool),
    /// The answer to a clash in the export of this model.
    Replace(PathBuf),
    AskFolder,
    Folder(PathBuf),
    ToggleInto,
    Into(PathBuf),
    /// With the file of the model, which may have been closed since.
    Exported(PathBuf, exporting::Outcome),
    ShowFolder(PathBuf),
    Nothing,
}

/// The material of a tab that is not in front.
#[derive(Clone)]
pub struct Built(Arc<Material>);

impl std::fmt::Debug for Built {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Built")
    }
}

pub enum Event {
    Ask(Prompt<Message>),
    /// A material.
    Open(PathBuf),
    /// A file with geometry, for its model.
    Import(PathBuf),
    ShowFolder(PathBuf),
    /// The files are in the receipts of its materials' tabs.
    Exported,
    /// The material in front may be at fault.
    Refused,
    /// The export that [`Models::holds_window`] waited for has ended.
    ReadyToQuit,
}

pub struct Context<'a> {
    pub tabs: &'a mut Tabs,
    pub preview: &'a mut Preview,
    pub settings: &'a mut Settings,
    pub status: &'a mut Status,
    pub loader: &'a Arc<Loader>,
}

pub fn is_model_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().ends_with(ModelFile::ENDING))
}

impl Message {
    /// What a command means just now, if it is meant for the model and not for a material.
    pub fn of_command(command: Command, tabs: &Tabs) -> Option<Self> {
        let is_on_page = tabs.shows_model();
        Some(match command {
            Command::CloseTab if is_on_page => Self::Close,
            Command::Undo if is_on_page => Self::Undo,
            Command::Redo if is_on_page => Self::Redo,
            Command::Find if is_on_page => Self::Find,
            Command::ChooseGame if is_on_page => Self::AskGame { then: None },
            _ if !is_on_page && !tabs.front().is_some_and(Tab::exports_with_model) => return None,
            Command::Export => Self::Export(false),
            Command::ExportOver => Self::Export(true),
            Command::ExportTo => Self::AskFolder,
            Command::ExportInto => Self::ToggleInto,
            _ => return None,
        })
    }
}

impl Models {
    pub fn new(desk: Arc<Desk>, folders: Folders, outbox: Outbox<Message>) -> Self {
        let mut meter = Meter::default();
        Self {
            open: None,
            version: 0,
            read_version: 0,
            reader: outbox.worker("reading the model", |request: contents::Request, _, outbox| {
                outbox.send(Message::Read(apart(rayon::current_num_threads(), || request.read())));
            }),
            builder: outbox.worker(
                "loading unsaved edits",
                |(drafts, loader): (Vec<Draft>, Arc<Loader>), _, outbox| {
                    for draft in drafts {
                        if let Some(material) = in_background(|| loader.load_outputs(&draft.document).material()) {
                            outbox.send(Message::Built(draft.stamp, Built(Arc::new(material))));
                        }
                    }
                },
            ),
            opening: None,
            meter: outbox.worker("measuring the model", move |request, inbox, outbox| match request {
                Some(request) => meter.work(request, inbox, |costs| outbox.send(Message::Measured(Arc::new(costs)))),
                None => meter = Meter::default(),
            }),
            measuring: Cancel::default(),
            is_exporting: false,
            exports_again: None,
            quits_when_done: false,
            desk,
            folders,
            outbox,
        }
    }

    pub fn open(&self) -> Option<&OpenModel> {
        self.open.as_ref()
    }

    pub fn update(&mut self, message: Message, context: Context) -> Option<Event> {
        match message {
            Message::AskFile => return Some(Event::Ask(Prompt::path(MODEL, None, Message::Open))),
            Message::Open(file) if !is_model_file(&file) => return Some(Event::Import(file)),
            Message::Open(file) if self.open.as_ref().is_some_and(|open| open.file == file) => {
                context.tabs.show_model()
            }
            Message::Open(file) => self.recall(file),
            Message::Recalled(remembered) => self.begin(*remembered, context),
            Message::Read(report) => self.take_contents(report, context)?,
            Message::Built(stamp, Built(material)) => self.open.as_mut()?.take_edit(stamp, material),
            Message::Measured(costs) => self.open.as_mut()?.costs = Some(costs),
            Message::Show => {
                self.open.as_mut()?.pointed = None;
                context.tabs.show_model();
                context.status.clear();
            }
            Message::Close => self.close(context.tabs, context.status),
            Message::ShowAlone(is_alone) => {
                let open = self.open.as_mut()?;
                let id = open.previewed(context.tabs)?.id();
                // It then takes the model's game again.
                open.links.remove(&id);
                _ = if is_alone { open.alone.insert(id) } else { open.alone.remove(&id) };
            }

            Message::Edit(slot) => return self.edit(slot, context.status),
            Message::Find => return self.open.as_ref().map(find_slot),
            Message::Pointed(slot) => self.open.as_mut()?.pointed = slot,
            Message::Carried(file) => self.open.as_mut()?.carried = file,
            Message::Assign(slot, file) => self.assign(&[slot?], &file, context.status)?,
            Message::AskForShelf => return Some(Event::Ask(Prompt::path(MATERIAL, None, Message::Shelve))),
            Message::Shelve(file) => {
                context.status.tell(format!("Drag {} to a slot or a surface.", paths::stem(&file)));
                self.open.as_mut()?.shelf.insert(0, file);
            }
            Message::Undo | Message::Redo => {
                let OpenModel { assignments, file, .. } = self.open.as_mut()?;
                let stepped =
                    if matches!(message, Message::Undo) { assignments.undo(file) } else { assignments.redo(file) };
                self.after_writing(stepped, context.status)?;
            }

            Message::AskGame { then } => {
                let choose = |target| Message::Game { target, then: then.clone() };
                return Some(Event::Ask(exports::game_list(self.open.as_ref()?.project.target.as_deref(), choose)));
            }
            Message::Game { target, then } => {
                let open = self.open.as_mut()?;
                (open.project.target, context.settings.target) = (target.map(str::to_owned), target.map(str::to_owned));
                // Its materials' tabs then take the game from it.
                open.links.clear();
                return self.update(*then.filter(|_| target.is_some())?, context);
            }
            Message::Export(_) | Message::AskFolder | Message::ToggleInto
                if self.open.as_ref()?.project.game().is_none() =>
            {
                return self.update(Message::AskGame { then: Some(Box::new(message)) }, context);
            }
            Message::Export(replaces) if self.open.as_ref()?.project.destination(context.settings).is_some() => {
                self.export(replaces, context)?;
            }
            Message::Export(_) | Message::AskFolder => {
                let start = self.open.as_ref()?.project.likely_export_folder(context.settings);
                return Some(Event::Ask(Prompt::path(exports::FOLDER, start, Message::Folder)));
            }
            Message::Replace(file) => {
                self.open.as_ref().filter(|open| open.file == file)?;
                self.export(true, context)?;
            }
            Message::Folder(folder) => {
                self.open.as_mut()?.project.choose_export_folder(folder, context.settings);
                self.export(false, context)?;
            }
            Message::ToggleInto => {
                let project = &mut self.open.as_mut()?.project;
                if project.game_file().is_none() {
                    return Some(Event::Ask(Prompt::path(
                        exports::INTO,
                        context.settings.game_folder.clone(),
                        Message::Into,
                    )));
                }
                project.set_game_file(None);
            }
            Message::Into(file) => {
                self.open.as_mut()?.project.set_game_file(Some(file));
                return self.update(Message::Export(false), context);
            }
            Message::Exported(file, outcome) => return self.finish_export(file, outcome, context),
            Message::ShowFolder(folder) => return Some(Event::ShowFolder(folder)),
            Message::Nothing => {}
        }
        None
    }

    /// A click opens the surface's graph, and a drop gives it the material that is carried.
    pub fn point(&mut self, event: preview::Event) -> Option<()> {
        let open = self.open.as_mut()?;
        let model = open.graph().clone();
        match event {
            preview::Event::Clicked(ray) => {
                self.outbox.spawn(move || picking::slot_at(&model, ray).map_or(Message::Nothing, Message::Edit));
            }
            preview::Event::Dropped(ray) => {
                let file = open.carried.take()?;
                self.outbox.spawn(move || Message::Assign(picking::slot_at(&model, ray), file));
            }
        }
        Some(())
    }

    /// Runs after every message, before the preview is asked for.
    pub fn follow(&mut self, context: Context) {
        let Context { tabs, preview, settings, status, loader } = context;
        if !self.is_exporting
            && let Some(replaces_others) = self.exports_again.take()
        {
            self.export(replaces_others, Context { tabs, preview, settings, status, loader });
        }
        // An export that was refused or dropped keeps the window open, and no later one may close it.
        self.quits_when_done &= self.has_export();
        if let Some(open) = &mut self.open {
            open.link(tabs);
            self.reader.want(self.version, |_, &version| contents::Request {
                file: open.file.clone(),
                version,
                loader: loader.clone(),
                earlier: open.changed.as_ref().and(open.contents.clone()),
                changed: open.changed.clone().unwrap_or_default(),
            });
        }
        let unbuilt = self.open.as_ref().map(|open| open.unbuilt_drafts(tabs)).unwrap_or_default();
        let stamps = unbuilt.iter().map(|draft| draft.stamp).collect();
        self.builder.want((self.read_version, stamps), |_, _| (unbuilt, loader.clone()));
        preview.whole = self.open.as_mut().and_then(|open| open.whole(tabs));
        preview.is_flat &= !tabs.shows_model();

        let drafts = self.open.as_ref().map(|open| open.drafts(tabs)).unwrap_or_default();
        let key = self.open.as_ref().map(|OpenModel { project, .. }| {
            let stamps = drafts.iter().map(|draft| draft.stamp).collect();
            (self.read_version, project.target.clone(), project.game_file().map(Path::to_owned), stamps)
        });
        self.meter.want(key, |_, _| {
            std::mem::take(&mut self.measuring).cancel();
            let open = self.open.as_ref()?;
            let settings = open.project.export_settings(settings, self.measuring.clone())?;
            Some(measuring::Request { contents: open.contents.clone()?, drafts, loader: loader.clone(), settings })
        });
    }

    /// Reads the model again if it uses any of these files. With `None`, all of it is read again.
    pub fn follow_files(&mut self, changed: Option<&[PathBuf]>) -> Option<()> {
        let open = self.open.as_mut()?;
        match changed {
            Some(changed) if !changed.iter().any(|file| open.files.0.contains(file)) => return None,
            Some(changed) => {
                open.changed.iter_mut().for_each(|all| all.extend(changed.iter().map(|it| paths::tidy(it))))
            }
            None => open.changed = None,
        }
        self.version += 1;
        Some(())
    }

    /// Reads the materials again that use any of these files, whose unsaved edits have changed, as a subgraph.
    pub fn follow_drafts(&mut self, mut changed: Vec<PathBuf>) -> Option<()> {
        let contents = self.open.as_ref()?.contents.as_ref()?;
        changed.retain(|file| contents.has_input(file));
        self.follow_files(Some(&changed))
    }

    /// One of its materials that is saved under another name takes its slots along.
    /// Returns whether it is one, and is not being worked on alone.
    pub fn follow_save(&mut self, tab: &Tab, status: &mut Status) -> bool {
        let Some(open) = self.open.as_ref() else { return false };
        let is_alone = open.alone.contains(&tab.id());
        let Some(((old, new), contents)) = open.links.get(&tab.id()).zip(tab.file.as_ref()).zip(open.contents.clone())
        else {
            return false;
        };
        if let Some(place) = contents.place_of(old).filter(|_| old != new) {
            self.assign(contents.slots_of(place), new, status);
        }
        !is_alone
    }

    /// Whether quitting must wait for an export. Asking a second time gives up on it.
    pub fn holds_window(&mut self) -> bool {
        self.has_export() && !std::mem::replace(&mut self.quits_when_done, true)
    }

    /// Whether a change to its files has yet to be taken in. An export waits for that.
    pub fn is_reading(&self) -> bool {
        self.read_version != self.version
    }

    /// Whether an export is running or waiting.
    fn has_export(&self) -> bool {
        self.is_exporting || self.exports_again.is_some()
    }

    /// For the next run.
    pub fn as_tab(&self, tabs: &Tabs) -> Option<OpenTab> {
        let open = self.open.as_ref()?;
        Some(OpenTab {
            file: open.file.clone(),
            project: open.project.clone(),
            is_front: tabs.shows_model(),
            entered_by: None,
        })
    }

    fn recall(&self, file: PathBuf) {
        let (desk, imports) = (self.desk.clone(), self.folders.imports());
        self.outbox.spawn(move || {
            let mut project: Project = desk.project(&file).ok().flatten().unwrap_or_default();
            project.source = imports::source_of(&file, &imports);
            Message::Recalled(Box::new(OpenTab { file, project, is_front: true, entered_by: None }))
        });
    }

    fn begin(&mut self, OpenTab { file, project, is_front, .. }: OpenTab, context: Context) {
        self.close(context.tabs, context.status);
        context.settings.remember(&file);
        let open = self.open.insert(OpenModel::new(file, project));
        self.opening = Some(context.status.begin(format!("Opening {}", open.title())));
        self.version += 1;
        if is_front {
            context.tabs.show_model();
        }
    }

    /// Its materials' tabs stay, each on its own mesh.
    fn close(&mut self, tabs: &mut Tabs, status: &mut Status) {
        if let (Some(open), Some(_)) = (self.open.take(), self.exports_again.take()) {
            status.refuse(format!("{} was closed before its last changes could be exported.", open.title()));
        }
        self.opening.take().into_iter().for_each(|job| status.end(&job));
        tabs.all_mut().iter_mut().for_each(Tab::take_off);
        if tabs.shows_model() {
            tabs.show(tabs.all().last().map(Tab::id));
        }
    }

    fn take_contents(&mut self, report: contents::Report, context: Context) -> Option<()> {
        let open = self.open.as_mut().filter(|_| report.version == self.version)?;
        if let Some(job) = self.opening.take() {
            context.status.end(&job);
            if job.cancel.is_cancelled() {
                self.close(context.tabs, context.status);
                return None;
            }
        }
        let contents = match report.contents {
            Ok(contents) => contents,
            Err(error) => {
                // The last good contents are still shown, so their files are still watched.
                open.files.0.extend(report.files);
                open.files.0.sort();
                open.files.0.dedup();
                (open.error, open.files.1) = (Some(error), report.read_at);
                return None;
            }
        };
        if open.contents.is_some() {
            context.preview.flight.refit(&contents.flight);
        } else {
            context.preview.flight = contents.flight.clone();
            let own_game = contents.opened.mesh.game.filter(|name| fourpass_workshop::game(name).is_some());
            let target = own_game.map(str::to_owned).or(context.settings.target.clone());
            open.project.target = open.project.target.take().or(target);
        }
        (open.contents, open.error, open.changed) = (Some(contents), None, Some(Vec::new()));
        (open.files, self.read_version) = ((report.files, report.read_at), report.version);
        Some(())
    }

    /// A slot with no material asks for one.
    fn edit(&mut self, slot: usize, status: &mut Status) -> Option<Event> {
        let open = self.open.as_mut()?;
        (open.carried, open.pointed) = (None, None);
        status.clear();
        match open.contents.as_ref()?.in_slot(slot).map(|worn| worn.file.clone()) {
            Some(Some(file)) => return Some(Event::Open(file)),
            Some(None) => status.refuse("That material lies inside a game's file. Import the file to edit it."),
            None => {
                return Some(Event::Ask(Prompt::path(MATERIAL, None, move |file| Message::Assign(Some(slot), file))));
            }
        }
        None
    }

    fn assign(&mut self, slots: &[usize], material: &Path, status: &mut Status) -> Option<()> {
        let open = self.open.as_mut()?;
        open.carried = None;
        let (contents, name) = (open.contents.clone()?, open.slot_name(*slots.first()?)?.to_owned());
        let written = open.assignments.assign(&open.file, &contents.opened.mesh, slots, material);
        self.after_writing(written, status)?;
        status.tell(format!("The slot {name} now has {}, and the model's file is saved.", material.display()));
        Some(())
    }

    fn after_writing(&mut self, written: Result<(), Diagnostic>, status: &mut Status) -> Option<()> {
        status.clear();
        self.version += 1;
        written.map_err(|error| status.report(&error)).ok()
    }
}

fn find_slot(open: &OpenModel) -> Event {
    let mut items = Vec::new();
    while let Some(name) = open.slot_name(items.len()) {
        let material = open.file_in(items.len()).map(paths::stem).unwrap_or_default();
        items.push(Item::new(name, material, Message::Edit(items.len())));
    }
    Event::Ask(Prompt::Search(Search::new("Find a slot", items), None))
}
