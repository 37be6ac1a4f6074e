//! Turns gestures, fields and commands into edits of the material in front.

mod fields;
mod gestures;
mod nodes;
mod searches;
mod selection;
mod structure;
mod values;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

use fourpass_graph::{Document, EditError, Fields, NodeDef, PathKind};
use iced::{Point, Rectangle};

use self::searches::OpenFiles;
use crate::command::Command;
use crate::edit::address::Address;
use crate::edit::parameters;
use crate::edit::wiring::{self, End, Sink, Source};
use crate::popup::Prompt;
use crate::status::Status;
use crate::store::Folders;
use crate::subgraphs::Entrance;
use crate::tab::{Change, Tab};
use crate::tabs::Tabs;
use crate::{canvas, inspector};

/// What editing remembers from one message to the next, whichever tab is in front.
pub struct Editing {
    /// Where in the window the pointer was when the last command was asked for.
    pointer: Option<Point>,
    /// Where the last image came from.
    image_folder: Option<PathBuf>,
    /// The wire that was under the pointer when the list of nodes opened.
    pointed_wire: Option<(Source, Sink)>,
    /// The files of the open materials, beside which the list of nodes looks for subgraphs.
    open_files: OpenFiles,
    folders: Folders,
}

/// Points are in the graph's coordinates.
#[derive(Clone, Debug)]
pub enum Message {
    Gesture(canvas::Event),
    Field(inspector::Event),
    SetFile(Address, PathBuf),

    AskNode,
    AskImage,
    Add {
        kind: &'static NodeDef,
        preset: Fields,
        at: Point,
        wire: Option<End>,
    },
    AddSubgraph {
        file: String,
        at: Point,
        wire: Option<End>,
    },
    AddImage(PathBuf),
    AddNote,
    Connect {
        source: Source,
        sink: Sink,
        lifted: Option<Sink>,
        at: Point,
    },

    Undo,
    Redo,
    Cut,
    Copy,
    Paste(Option<String>),
    Duplicate,
    Delete,
    Dissolve,
    Mute,
    SelectAll,
    Deselect,

    ToOutput,
    Layer,
    Enframe,
    /// Asks for the subgraph's name.
    AskGroup,
    Group(String, Home),
    EnterSubgraph,
    /// For the node of this id.
    CopyBuiltin(Arc<str>),
    ExposePointed,
    Expose(Sink),
    Arrange,

    Find,
    Reveal(Arc<str>),
    FrameAll,
    FrameSelection,
    /// By this factor.
    Zoom(f32),
    PreviewSelected,
    Unfold,
}

/// Where a new subgraph's file goes.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    BesideMaterial,
    Library,
}

pub enum Event {
    Ask(Prompt<Message>),
    /// Gives the keyboard to the widget of this id.
    Focus(&'static str),
    /// For the clipboard.
    Copied(String),
    Enter(Entrance),
    /// `at` is in the window.
    ContextMenu {
        at: Point,
        has_selection: bool,
    },
    Command(Command),
}

/// The tab in front, for the length of one message. Its methods return `None` when nothing more is to be done.
struct TabEditor<'a> {
    tab: &'a mut Tab,
    canvas: Rectangle,
    status: &'a mut Status,
    editing: &'a mut Editing,
}

impl Editing {
    pub fn new(folders: Folders) -> Self {
        Self { pointer: None, image_folder: None, pointed_wire: None, open_files: OpenFiles::default(), folders }
    }

    /// New nodes go to this place in the window, if it is on the canvas.
    pub fn point_at(&mut self, pointer: Option<Point>) {
        self.pointer = pointer;
    }

    pub fn update(&mut self, message: Message, tabs: &mut Tabs, status: &mut Status) -> Option<Event> {
        if let Message::Gesture(canvas::Event::Placed(bounds)) = message {
            tabs.place_canvas(bounds);
        }
        if matches!(
            message,
            Message::AskNode | Message::Gesture(canvas::Event::Dropped { .. } | canvas::Event::Searched(_))
        ) {
            let files = tabs.all().iter().filter_map(|tab| tab.file.clone());
            let used = tabs.all().iter().flat_map(|tab| parameters::subgraph_files(tab.document()));
            self.open_files = OpenFiles {
                materials: files.filter(|file| !file.starts_with(&self.folders.data)).collect(),
                new_groups: used.map(|(_, file)| file).filter(|file| file.starts_with(self.folders.drafts())).collect(),
            };
        }
        let canvas = tabs.canvas();
        TabEditor { tab: tabs.front_mut()?, canvas, status, editing: self }.update(message)
    }
}

impl TabEditor<'_> {
    fn update(&mut self, message: Message) -> Option<Event> {
        match message {
            Message::Gesture(event) => return self.on_gesture(event),
            Message::Field(event) => return self.on_field(event),
            Message::SetFile(address, file) => self.set_file(&address, &file)?,

            Message::AskNode => return Some(self.ask_for_node_at_pointer()),
            Message::AskImage => return Some(self.ask_for_file(PathKind::Image, Message::AddImage)),
            Message::Add { kind, preset, at, wire } => return self.add(kind, &preset, at, wire),
            Message::AddSubgraph { file, at, wire } => return self.add_subgraph(&file, at, wire),
            Message::AddImage(file) => return self.add_image(&file),
            Message::AddNote => {
                return self.add(fourpass_nodes::library().node("Note")?, &Fields::new(), self.drop_point(), None);
            }
            Message::Connect { source, sink, lifted, at } => return self.connect(&source, &sink, lifted.as_ref(), at),

            Message::Undo => {
                // What was told of the edit no longer holds.
                self.status.clear();
                self.tab.undo()
            }
            Message::Redo => self.tab.redo(),
            Message::Cut => return self.cut(),
            Message::Copy => return Some(self.copy()),
            Message::Paste(text) => self.paste_text(&text.unwrap_or_default())?,
            Message::Duplicate => self.duplicate()?,
            Message::Delete => self.change_each(Change::Layout, Document::remove)?,
            Message::Dissolve => self.change_each(Change::Layout, wiring::dissolve)?,
            Message::Mute => self.toggle_mute()?,
            Message::SelectAll => {
                self.tab.selection = self.tab.diagram.cards.iter().map(|card| card.id.clone()).collect()
            }
            Message::Deselect => self.tab.selection.clear(),

            Message::ToOutput => return self.connect_to_output(),
            Message::Layer => return self.layer(),
            Message::Enframe => return self.enframe(),
            Message::AskGroup => return Some(self.ask_for_group()),
            Message::Group(name, home) => self.group(&name, home)?,
            Message::EnterSubgraph => return self.enter_subgraph(),
            Message::CopyBuiltin(id) => return self.copy_builtin(&id),
            Message::ExposePointed => return self.expose_pointed(),
            Message::Expose(sink) => self.expose(&sink, None)?,
            Message::Arrange => self.arrange()?,

            Message::Find => return Some(Event::Ask(Prompt::Search(searches::nodes_in(&self.tab.diagram), None))),
            Message::Reveal(id) => self.reveal(id)?,
            Message::FrameAll => self.frame_all(),
            Message::FrameSelection => self.frame_selection(),
            Message::Zoom(factor) => self.look(self.tab.camera.zoomed(factor, self.tab.camera.centre)),
            Message::PreviewSelected => self.preview_selected()?,
            Message::Unfold => self.tab.toggle_folds(&self.tab.selection.clone()),
        }
        None
    }

    /// Changes the material, or says why it cannot.
    fn edit<T>(&mut self, kind: Change, change: impl FnOnce(&mut Document) -> Result<T, EditError>) -> Option<T> {
        self.status.clear();
        self.tab.edit(kind, change).map_err(|error| self.status.refuse(format_args!("{error}."))).ok()
    }

    fn select(&mut self, ids: impl IntoIterator<Item = impl Into<Arc<str>>>) {
        self.tab.selection = ids.into_iter().map(Into::into).collect();
    }
}
