//! The editor: its parts, and where each message goes.

mod commands;
mod events;
mod menus;
mod remote;
mod view;

#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fourpass_workshop::Loader;
use iced::futures::channel::mpsc::{UnboundedReceiver, unbounded};
use iced::{Point, Rectangle, Size, Subscription, Task, window};

use crate::command::{Command, Menu};
use crate::drawer::{self, Drawer};
use crate::editing::{self, Editing};
use crate::exports::images::{self, Images};
use crate::exports::{self, Exports};
use crate::files::autosave::Autosave;
use crate::files::opening::{self, Opening};
use crate::files::saving::{self, Saving};
use crate::files::watching::{self, Watching};
use crate::imports::{self, Imports};
use crate::inspector::{self, Inspector};
use crate::models::{self, Models};
use crate::popup::{self, Popup};
use crate::preview::{self, Preview};
use crate::start::{self, Start};
use crate::status::{self, Status};
use crate::store::desk::Desk;
use crate::store::recovery::Recovery;
use crate::store::settings::Settings;
use crate::store::{Folders, material};
use crate::subgraphs::{self, Subgraphs};
use crate::tab::Tab;
use crate::tabs::Tabs;
use crate::widget::keys::Press;
use crate::widget::paint;
use crate::worker::Outbox;
use crate::worker::scheduler::{self, Scheduler};

pub const WINDOW: Size = Size::new(1280.0, 720.0);

pub struct Editor {
    // What the parts work on. Each is lent only those that it needs, for one message.
    tabs: Tabs,
    settings: Settings,
    loader: Arc<Loader>,
    status: Status,

    // The parts with a job.
    editing: Editing,
    subgraphs: Subgraphs,
    models: Models,
    opening: Opening,
    saving: Saving,
    watching: Watching,
    autosave: Autosave,
    imports: Imports,
    exports: Exports,
    images: Images,
    scheduler: Scheduler,

    // The parts with a panel.
    inspector: Inspector,
    preview: Preview,
    drawer: Drawer,
    start: Start,
    popup: Option<Popup<Message>>,

    window: Size,
    folders: Folders,
}

#[derive(Clone, Debug)]
pub enum Message {
    Editing(editing::Message),
    Subgraphs(subgraphs::Message),
    Models(models::Message),
    Opening(opening::Message),
    Saving(saving::Message),
    Watching(watching::Message),
    Imports(imports::Message),
    Exports(exports::Message),
    Images(images::Message),
    Scheduler(scheduler::Message),

    Inspector(inspector::Message),
    Preview(preview::Message),
    Drawer(drawer::Message),
    Start(start::Message),
    Popup(popup::Message),
    Status(status::Message),

    Command(Command),
    /// The method of the nearest fit that an export had waited for.
    AcceptedForExport(String),
    Key(Press),
    Window(window::Id, window::Event),
    Rescaled(f32),
    MenuOpened(Option<Menu>),
    Fronted(Option<u64>),
    /// A right click on the tab of this id.
    TabMenuOpened(u64, Point),
    Split(view::Split, Point),
    GameFolder(PathBuf),
    Ignored,
}

impl From<Command> for Message {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

impl From<inspector::Event> for Message {
    fn from(event: inspector::Event) -> Self {
        Self::Editing(editing::Message::Field(event))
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
        let (queue, reports) = unbounded();
        let outbox = Outbox::new(queue, Message::Status);
        let mut status = Status::default();
        let mut settings = Settings::read(&folders).map_err(|error| status.report(&error)).unwrap_or_default();
        settings.game_folder = game.map(|folder| crate::edit::paths::tidy(&folder)).or(settings.game_folder);
        let mut drawer = Drawer::default();
        drawer.page = settings.game().map(|_| drawer::Page::Passes);
        let desk = Arc::new(Desk::new(folders.clone()));
        let recovery = Arc::new(Recovery::new(&folders));
        let to_opening = outbox.map(Message::Opening);
        let opening = Opening::new(files, folders.clone(), &settings, recovery.clone(), desk.clone(), to_opening);
        let editor = Self {
            tabs: Tabs::new(Rectangle::with_size(WINDOW)),
            loader: Arc::new(Loader::new(settings.game_folder.clone())),
            settings,
            status,
            editing: Editing::new(folders.clone()),
            subgraphs: Subgraphs::new(outbox.map(Message::Subgraphs)),
            models: Models::new(desk.clone(), folders.clone(), outbox.map(Message::Models)),
            opening,
            saving: Saving::new(&folders, outbox.map(Message::Saving)),
            watching: Watching::new(outbox.map(Message::Watching)),
            autosave: Autosave::new(recovery, desk, folders.clone(), outbox.map(|never| match never {})),
            imports: Imports::new(folders.imports(), outbox.map(Message::Imports)),
            exports: Exports::new(folders.imports(), outbox.map(Message::Exports)),
            images: Images::new(outbox.map(Message::Images)),
            scheduler: Scheduler::new(outbox.map(Message::Scheduler), outbox.map(Message::Drawer)),
            inspector: Inspector::default(),
            preview: Preview::default(),
            drawer,
            start: Start::new(outbox.map(Message::Start)),
            popup: None,
            window: WINDOW,
            folders,
        };
        (editor, reports)
    }

    pub fn title(&self) -> String {
        let name = |tab: &Tab| format!("{}{} – Fourpass", tab.title(), if tab.is_unsaved() { " *" } else { "" });
        let model =
            self.models.open().filter(|_| self.tabs.shows_model()).map(|open| format!("{} – Fourpass", open.title()));
        self.tabs.front().map(name).or(model).unwrap_or("Fourpass".to_owned())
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

    /// Hands the message to its part, and then lets the parts that follow the tabs catch up.
    pub fn update(&mut self, message: Message) -> Task<Message> {
        let task = self.route(message);
        let drafted = self.subgraphs.follow(&mut self.tabs, &self.settings.recent, &self.loader, &mut self.status);
        self.models.follow_drafts(drafted);
        let (models, context) = self.models();
        models.follow(context);
        let (scheduler, mut context) = self.scheduler();
        scheduler.follow(&mut context);
        self.autosave.follow(&self.tabs, self.models.as_tab(&self.tabs), &self.settings);
        self.watching.follow(&self.tabs, self.models.open().map(|open| &open.files));
        self.imports.follow(&self.tabs, self.models.open().map(|open| &open.project));
        self.start.follow(self.tabs.shows_start_page(), &self.settings);
        self.tabs.front_mut().into_iter().for_each(|tab| self.drawer.follow(tab));
        let scroll = self.tabs.front().map(|tab| self.inspector.follow(tab.document(), tab.selected()));
        Task::batch(scroll.into_iter().chain(task))
    }

    /// Here and in the handlers, `None` is "nothing more to do": no event, no task, or no tab to act on.
    fn route(&mut self, message: Message) -> Option<Task<Message>> {
        match message {
            Message::Editing(message) => return self.update_editing(message),
            Message::Subgraphs(message) => return self.update_subgraphs(message),
            Message::Models(message) => return self.update_models(message),
            Message::Opening(message) => return self.update_opening(message),
            Message::Saving(message) => return self.update_saving(message),
            Message::Watching(message) => {
                if let watching::Message::Changed(files) = &message {
                    self.models.follow_files(Some(files));
                }
                self.watching.update(message, &mut self.tabs, &self.loader, &mut self.status);
            }
            Message::Imports(message) => return self.update_imports(message),
            Message::Exports(message) => return self.update_exports(message),
            Message::Images(message) => return self.update_images(message),
            Message::Scheduler(message) => {
                let (scheduler, mut context) = self.scheduler();
                scheduler.update(message, &mut context);
            }

            Message::Inspector(message) => {
                let event = self.inspector.update(message)?;
                return self.update_editing(editing::Message::Field(event));
            }
            Message::Preview(message) => self.models.point(self.preview.update(message, self.tabs.front_mut())?)?,
            Message::Drawer(message) => return self.update_drawer(message),
            Message::Start(message) => return self.update_start(message),
            Message::Popup(message) => return self.update_popup(message),
            Message::Status(message) => self.status.update(message),

            Message::Command(command) => return self.run(command),
            Message::AcceptedForExport(method) => {
                self.tabs.front_mut()?.accept(Some(&method));
                return self.run(Command::Export);
            }
            Message::Key(press) => return self.on_key(&press),
            Message::Window(id, event) => return self.on_window(id, event),
            Message::Rescaled(scale) => paint::set_scale(scale),
            Message::MenuOpened(menu) => {
                self.editing.point_at(None);
                self.popup = menu.map(menus::of_bar);
            }
            Message::Fronted(id) => {
                self.tabs.show(id);
                self.status.clear();
                self.popup = None;
            }
            Message::TabMenuOpened(id, at) => {
                self.tabs.show(Some(id));
                self.popup = Some(menus::of_tab(at));
            }
            Message::Split(split, at) => self.move_split(split, at),
            Message::GameFolder(folder) => {
                self.status.tell(format!("Images are now also sought in {}.", folder.display()));
                self.settings.game_folder = Some(folder);
                self.reload_images();
            }
            Message::Ignored => {}
        }
        None
    }

    fn on_key(&mut self, press: &Press) -> Option<Task<Message>> {
        if let Some(popup) = &self.popup {
            return self.update_popup(popup.key(press)?);
        }
        match press.chord.as_str() {
            "Tab" if press.is_typing => Some(iced::widget::operation::focus_next()),
            "Shift+Tab" if press.is_typing => Some(iced::widget::operation::focus_previous()),
            "Escape" if press.is_typing => None,
            "Ctrl+F" if self.tabs.shows_start_page() => Some(iced::widget::operation::focus(start::SEARCH_ID)),
            chord => {
                // On many keyboards `+` needs Shift.
                let command = Command::for_chord(chord)
                    .or_else(|| Command::for_chord(press.text.as_deref().filter(|text| *text == "+")?));
                self.editing.point_at(press.cursor);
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
            window::Event::FileDropped(file)
                if self.tabs.shows_model() && file.to_string_lossy().ends_with(material::EXTENSION) =>
            {
                return self.update_models(models::Message::Shelve(file));
            }
            window::Event::FileDropped(file) => {
                self.editing.point_at(None);
                return self.update_opening(opening::Message::Open(file));
            }
            _ => {}
        }
        None
    }

    fn scheduler(&mut self) -> (&mut Scheduler, scheduler::Context<'_>) {
        let Self { scheduler, tabs, preview, status, drawer, settings, loader, .. } = self;
        (scheduler, scheduler::Context { tabs, preview, status, drawer, settings, loader })
    }

    fn models(&mut self) -> (&mut Models, models::Context<'_>) {
        let Self { models, tabs, preview, settings, status, loader, .. } = self;
        (models, models::Context { tabs, preview, settings, status, loader })
    }

    fn reload_images(&mut self) {
        self.models.follow_files(None);
        self.loader = Arc::new(Loader::new(self.settings.game_folder.clone()));
        self.tabs.invalidate();
    }
}
