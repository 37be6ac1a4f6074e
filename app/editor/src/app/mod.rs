//! The editor's state, and where each message goes.

mod commands;
mod directing;
mod editing;
mod export;
mod fields;
mod files;
mod gestures;
mod import;
mod menus;
mod remote;
mod saving;
mod status;
mod structure;
mod view;
mod workers;

#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::Game;
use fourpass_workshop::Loader;
use iced::futures::channel::mpsc::{UnboundedReceiver, unbounded};
use iced::{Point, Rectangle, Size, Subscription, Task, window};

use crate::command::{Command, Menu};
use crate::drawer::{self, Drawer};
use crate::inspector::{self, Inspector};
use crate::popup::{self, Popup};
use crate::preview::{self, Preview};
use crate::start::{self, Start};
use crate::store::Folders;
use crate::store::material::Places;
use crate::store::settings::Settings;
use crate::tab::Tab;
use crate::widget::keys::Press;
use crate::widget::paint;
use crate::{canvas, worker};
use status::Status;
use workers::Workers;

pub const WINDOW: Size = Size::new(1280.0, 720.0);

pub struct Editor {
    tabs: Vec<Tab>,
    /// The id of the tab in front. `None` is the start page.
    front: Option<u64>,
    tabs_made: u64,
    /// Until what was asked for at the start has opened, there is nothing to show.
    is_starting: bool,

    inspector: Inspector,
    preview: Preview,
    drawer: Drawer,
    start: Start,
    popup: Option<Popup<Message>>,
    status: Status,

    window: Size,
    canvas: Rectangle,
    /// Where in the window the pointer was when the last command was asked for.
    pointer: Option<Point>,
    /// Where the last image came from.
    last_folder: Option<PathBuf>,
    /// By tab: a save that was asked for during another.
    queued_saves: HashMap<u64, saving::Message>,
    /// The window stays until the export in progress has ended well.
    quits_after_export: bool,
    /// Held by the export in progress. It tells when each tab's newest export was asked for.
    export_turn: Arc<Mutex<HashMap<u64, Instant>>>,

    settings: Settings,
    folders: Folders,
    loader: Arc<Loader>,
    workers: Workers,
}

#[derive(Clone, Debug)]
pub enum Message {
    Canvas(canvas::Event),
    Inspector(inspector::Message),
    Preview(preview::Message),
    Drawer(drawer::Message),
    Start(start::Message),
    Popup(popup::Message),
    Status(status::Message),

    Command(Command),
    Key(Press),
    Window(window::Id, window::Event),
    Rescaled(f32),
    MenuOpened(Option<Menu>),
    Fronted(Option<u64>),
    Split(view::Split, Point),
    Ignored,

    Edit(editing::Message),
    File(files::Message),
    Save(saving::Message),
    Import(import::Message),
    Export(export::Message),

    /// The preview's worker has something to report.
    Pictured,
    Thumbnails(worker::thumbnails::Report),
    Reading(Arc<worker::fitting::Reading>),
}

impl From<Command> for Message {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

impl Editor {
    /// Opens `files`, or with none the first sample. The task brings what the workers have to say.
    pub fn new(files: Vec<PathBuf>, game: Option<PathBuf>, folders: Folders) -> (Self, Task<Message>) {
        let (editor, reports) = Self::with_reports(files, game, folders);
        (editor, Task::stream(reports))
    }

    fn with_reports(
        files: Vec<PathBuf>,
        game: Option<PathBuf>,
        folders: Folders,
    ) -> (Self, UnboundedReceiver<Message>) {
        let (outbox, reports) = unbounded();
        let mut status = Status::default();
        let mut settings = Settings::read(&folders).map_err(|error| status.report(&error)).unwrap_or_default();
        settings.game_folder = game.map(|folder| crate::edit::paths::tidy(&folder)).or(settings.game_folder);
        let mut editor = Self {
            tabs: Vec::new(),
            front: None,
            tabs_made: 0,
            is_starting: true,
            inspector: Inspector::default(),
            preview: Preview::default(),
            drawer: Drawer::default(),
            start: Start::default(),
            popup: None,
            status,
            window: WINDOW,
            canvas: Rectangle::with_size(WINDOW),
            pointer: None,
            last_folder: None,
            queued_saves: HashMap::new(),
            quits_after_export: false,
            export_turn: Arc::default(),
            loader: Arc::new(Loader::new(settings.game_folder.clone())),
            workers: Workers::new(outbox, &folders),
            settings,
            folders,
        };
        editor.drawer.page = editor.game().map(|_| drawer::Page::Passes);
        editor.boot(files);
        (editor, reports)
    }

    pub fn title(&self) -> String {
        let name = |tab: &Tab| format!("{}{} – Fourpass", tab.title(), if tab.is_unsaved() { " *" } else { "" });
        self.tab().map_or("Fourpass".to_owned(), name)
    }

    pub fn subscription(&self) -> Subscription<Message> {
        use window::Event::{CloseRequested, FileDropped, Opened, Rescaled, Resized};
        let window = iced::event::listen_with(|event, _, id| match event {
            iced::Event::Window(
                event @ (Opened { .. } | Resized(_) | Rescaled(_) | CloseRequested | FileDropped(_)),
            ) => Some(Message::Window(id, event)),
            _ => None,
        });
        let progress =
            self.status.is_busy().then(|| iced::time::every(Duration::from_millis(150)).map(|_| Message::Ignored));
        Subscription::batch([window].into_iter().chain(progress))
    }

    pub fn update(&mut self, message: Message) -> Task<Message> {
        let task = self.route(message).unwrap_or_else(Task::none);
        self.direct_workers();
        let tab = self.front.and_then(|id| find(&mut self.tabs, id));
        Task::batch(tab.map(|tab| self.inspector.follow(tab.document(), tab.selected())).into_iter().chain([task]))
    }

    /// Here and in the handlers, `None` is "nothing more to do": no task, or no tab to act on.
    fn route(&mut self, message: Message) -> Option<Task<Message>> {
        match message {
            Message::Canvas(event) => return self.on_canvas(event),
            Message::Inspector(message) => {
                return self.inspector.update(message).and_then(|event| self.on_inspector(event));
            }
            Message::Preview(message) => self.preview.update(message, &mut find(&mut self.tabs, self.front?)?.stage),
            Message::Drawer(message) => match self.drawer.update(message, find(&mut self.tabs, self.front?)?)? {
                drawer::Event::Command(command) => return self.run_from_afar(command),
                drawer::Event::Jumped(id) => return self.on_edit(editing::Message::Reveal(id)),
                drawer::Event::ShowedPass(pass) => {
                    (self.tab_mut()?.stage.pass, self.tab_mut()?.stage.node) = (pass, None)
                }
                drawer::Event::Copied(text) => {
                    self.status.tell("Copied the shader.");
                    return Some(iced::clipboard::write(text.to_string()));
                }
            },
            Message::Start(message) => match self.start.update(message)? {
                start::Event::Opened(file) => return self.on_file(files::Message::Open(file)),
                start::Event::Command(command) => return self.run(command),
            },
            Message::Popup(message) => match self.popup.as_mut()?.update(message) {
                popup::Outcome::Open(task) => return Some(task.map(Message::Popup)),
                popup::Outcome::Closed(action) => {
                    self.popup = None;
                    return self.route(action?);
                }
            },
            Message::Status(message) => self.status.update(message),
            Message::Command(command) => return self.run(command),
            Message::Key(press) => return self.on_key(&press),
            Message::Window(id, event) => return self.on_window(id, event),
            Message::Rescaled(scale) => paint::set_scale(scale),
            Message::MenuOpened(menu) => self.open_menu(menu),
            Message::Fronted(id) => (self.front, self.popup, self.status.said) = (id, None, None),
            Message::Split(split, at) => self.move_split(split, at),
            Message::Ignored => {}
            Message::Edit(message) => return self.on_edit(message),
            Message::File(message) => return self.on_file(message),
            Message::Save(message) => return self.on_save(message),
            Message::Import(message) => return self.on_import(message),
            Message::Export(message) => return self.on_export(message),
            Message::Pictured => self.take_pictures(self.workers.pictures.take()),
            Message::Thumbnails(report) => self.take_thumbnails(report),
            Message::Reading(reading) => self.take_reading(reading),
        }
        None
    }

    fn on_key(&mut self, press: &Press) -> Option<Task<Message>> {
        if let Some(popup) = &self.popup {
            return self.route(Message::Popup(popup.key(press)?));
        }
        match press.chord.as_str() {
            "Tab" if press.is_typing => Some(iced::widget::operation::focus_next()),
            "Shift+Tab" if press.is_typing => Some(iced::widget::operation::focus_previous()),
            "Escape" if press.is_typing => None,
            chord => {
                // On many keyboards `+` needs Shift.
                let command = Command::for_chord(chord)
                    .or_else(|| Command::for_chord(press.text.as_deref().filter(|it| *it == "+")?));
                self.pointer = press.cursor;
                self.run(command?)
            }
        }
    }

    fn on_window(&mut self, id: window::Id, event: window::Event) -> Option<Task<Message>> {
        match event {
            window::Event::Opened { size, .. } => {
                self.window = size;
                return Some(window::scale_factor(id).map(Message::Rescaled));
            }
            window::Event::Resized(size) => self.window = size,
            window::Event::Rescaled(scale) => paint::set_scale(scale),
            window::Event::CloseRequested => return self.run(Command::Quit),
            window::Event::FileDropped(file) => {
                self.pointer = None;
                return self.on_file(files::Message::Open(file));
            }
            _ => {}
        }
        None
    }

    fn tab(&self) -> Option<&Tab> {
        self.tabs.iter().find(|tab| Some(tab.id()) == self.front)
    }

    fn tab_mut(&mut self) -> Option<&mut Tab> {
        find(&mut self.tabs, self.front?)
    }

    fn add_tab(&mut self, document: Document, places: Places) -> &mut Tab {
        self.tabs_made += 1;
        (self.front, self.is_starting) = (Some(self.tabs_made), false);
        let tab = self.tabs.push_mut(Tab::new(self.tabs_made, document, places));
        tab.frame(self.canvas.size(), |_| true);
        tab
    }

    fn game(&self) -> Option<&'static dyn Game> {
        fourpass_workshop::game(self.settings.target.as_deref()?)
    }

    /// For a failure that the user must not miss.
    fn alert(&mut self, title: String, error: &Diagnostic) {
        self.status.report(error);
        self.popup = Some(Popup::Question { title, detail: error.to_string().replace('`', ""), answers: Vec::new() });
    }
}

fn find(tabs: &mut [Tab], id: u64) -> Option<&mut Tab> {
    tabs.iter_mut().find(|tab| tab.id() == id)
}
