//! The inspector: the fields of the selected node, or of the material, made from their definitions.

pub mod color;
mod form;
pub mod keys;
mod list;
pub mod number;
pub mod plot;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use fourpass_graph::{Compiled, Diagnostic, Document, Field, Fields, Kind, Node, OUTPUT, PathKind, Value};
use fourpass_kit::Game;
use fourpass_workshop::built_in_subgraphs;
use iced::widget::{Column, column, container, operation, row, space, text};
use iced::{Center, Element, Fill, Padding, Rectangle, Task};

use crate::canvas::diagram::Diagram;
use crate::edit::address::Address;
use crate::edit::parameters;
use crate::theme;
use crate::widget;
use crate::widget::control::{Control, Drawing};
use crate::widget::entry::Entry;
use crate::widget::paint::Painter;
use crate::worker::thumbnails::Images;
use form::{Form, SPACING, Slot};
pub use form::{is_rare, label, matters, other_names};
use plot::Plot;

/// The field that holds the node's id.
pub const NAME_ID: &str = "node name";
/// The field that holds a note's text, or a frame's title.
pub const TEXT_ID: &str = "node text";
const SCROLL_ID: &str = "inspector";
const NEWEST_PICKER_ID: &str = "newest colour picker";

#[derive(Default)]
pub struct Inspector {
    /// The sections and colour pickers that are not as they start.
    toggled: HashSet<Address>,
    /// The one of them that was clicked last, and whether it has yet to be scrolled into view.
    newest: Option<Address>,
    is_newest_unseen: bool,
    /// The colour picker's last place, which a grey does not tell.
    hsv: color::Hsv,
    /// The key or item in hand.
    picked: usize,
    plot: Option<Plot>,
    /// What `plot` was made from.
    plotted: Option<(Arc<str>, Fields)>,
}

#[derive(Clone, Debug)]
pub enum Message {
    Toggled(Address),
    Picked(color::Hsv, Address, Value),
    Keyed(usize, Option<Event>),
    Event(Event),
}

/// What the inspector asks of the editor.
#[derive(Clone, Debug)]
pub enum Event {
    Set(Address, Option<Value>),
    /// All until `Released` are one step to undo.
    Dragged(Address, Value),
    Released,
    /// A value goes from a field that the node does not have to one that it has.
    Moved {
        from: Address,
        to: Address,
        value: Value,
    },
    Renamed(Arc<str>, String),
    Refused(String),
    Jumped(Arc<str>),
    Browsed(Address, PathKind),
    Viewed(PathBuf),
    Reloaded,
}

impl From<Event> for Message {
    fn from(event: Event) -> Self {
        Self::Event(event)
    }
}

impl Message {
    fn set(address: &Address, value: Option<Value>) -> Self {
        Event::Set(address.clone(), value).into()
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub document: &'a Document,
    pub diagram: &'a Diagram,
    pub compiled: Option<&'a Compiled>,
    pub problems: &'a [Diagnostic],
    pub images: &'a Images,
    /// The selected node, if there is just one.
    pub node: Option<&'a Node>,
    pub selected: usize,
    pub has_game_folder: bool,
    pub game: Option<&'static dyn Game>,
}

impl Inspector {
    pub fn update(&mut self, message: Message) -> Option<Event> {
        match message {
            Message::Toggled(address) => {
                (self.newest, self.is_newest_unseen) = (Some(address.clone()), true);
                _ = self.toggled.remove(&address) || self.toggled.insert(address);
                None
            }
            Message::Picked(hsv, address, value) => {
                self.hsv = hsv;
                Some(Event::Dragged(address, value))
            }
            Message::Keyed(index, event) => {
                self.picked = index;
                event
            }
            Message::Event(event) => Some(event),
        }
    }

    /// Keeps the plot in step with the selected node, starts each node at the top, and shows all of a picker that opens.
    pub fn follow<T: Send + 'static>(&mut self, document: &Document, node: Option<&Node>) -> Task<T> {
        let known = self.plotted.as_ref().map(|(id, fields)| (id, fields));
        let is_same_node = known.map(|(id, _)| id) == node.map(|node| &node.id);
        if known != node.map(|node| (&node.id, &node.fields)) {
            self.plotted = node.map(|node| (node.id.clone(), node.fields.clone()));
            self.plot = node.and_then(|node| Plot::of(document, node));
        }
        if std::mem::take(&mut self.is_newest_unseen) {
            return widget::reveal::reveal(SCROLL_ID, NEWEST_PICKER_ID);
        }
        if is_same_node {
            return Task::none();
        }
        self.picked = 0;
        operation::snap_to(SCROLL_ID, operation::RelativeOffset::START)
    }

    pub fn view<'a>(&'a self, context: Context<'a>) -> Element<'a, Message> {
        let form = Form { inspector: self, context };
        let contents = match context.node {
            Some(node) if &*node.id == OUTPUT => self.node(form, node).push(material(form)),
            Some(node) => self.node(form, node),
            None if context.selected > 1 => column![
                heading(widget::count(context.selected, "node", "nodes")),
                widget::caption("Select one node to see its settings. Right-click for what you can do with them all."),
            ],
            None => material(form),
        };
        let padding = Padding { top: 10.0, right: 10.0, bottom: 12.0, left: 12.0 };
        widget::panel(widget::scroll(contents.spacing(SPACING).padding(padding)).id(SCROLL_ID).height(Fill))
            .height(Fill)
            .into()
    }

    fn node<'a>(&'a self, form: Form<'a>, node: &'a Node) -> Column<'a, Message> {
        let id = node.id.clone();
        // To an artist, a built-in effect is a kind of node.
        let effect = parameters::written_file(node)
            .and_then(|file| built_in_subgraphs(form.context.document).find(|effect| effect.file == file));
        let kind = effect.as_ref().map_or(&node.kind, |effect| &effect.title);
        let title: Element<_> = if &*id == OUTPUT {
            heading("Output".to_owned())
        } else {
            let name = Entry::new(&*node.id, move |name| Event::Renamed(id.clone(), name.trim().to_owned()).into());
            row![heading(kind.clone()), name.id(NAME_ID)].spacing(12).align_y(Center).into()
        };
        // All but the first sentence goes below the fields, which it would otherwise push out of view.
        let whole_help =
            effect.as_ref().map(|effect| &*effect.help).or(node.definition.map(|it| it.help)).unwrap_or("");
        let (first, rest) = whole_help.split_at(whole_help.find(". ").map_or(whole_help.len(), |stop| stop + 1));
        let [help, more_help] =
            [first, rest.trim()].map(|part| (!part.is_empty()).then(|| widget::caption(widget::prose(part))));
        let definitions = node.definition.map_or(&[][..], |definition| definition.fields);
        let has_keys = definitions.iter().any(|field| keys::Keyed::of(field.kind).is_some());
        let plot = self.plot.as_ref().filter(|_| !has_keys).map(|plot| {
            Drawing(|painter: &mut Painter, bounds: Rectangle| plot.draw(painter, bounds, plot.window()))
                .sized(Fill, 70)
        });
        let address = |name: &str| Address::new(Some(node.id.clone()), name);
        let fields = parameters::fields_of(node, form.context.compiled);
        let known = fields.iter().filter(|(_, field)| form::matters(field, Some(&node.fields))).map(|(name, field)| {
            let label = field.title.map_or_else(|| form::label(name), str::to_owned);
            let help = parameters::help(node, name, form.context.compiled).unwrap_or(field.help);
            Slot { address: address(name), label, field: *field, help, value: node.fields.get(name) }
        });
        let is_known = |name: &str| name == Node::MUTED || fields.iter().any(|(known, _)| known == name);
        let unknown = node.fields.iter().filter(|(name, _)| !is_known(name)).map(|(name, value)| {
            let help = "This node has no such field. Move its value to one that it has, or reset it to remove it.";
            let field = Field::new("", Kind::Text, "");
            let slot = Slot { address: address(name), label: name.to_owned(), field, help, value: Some(value) };
            let shown = widget::line(widget::paint::shortened(&value.to_string(), 26)).color(theme::ERROR);
            slot.line(column![shown, mover(node, &fields, name, value)].spacing(3))
        });
        let is_placeholder = node.fields.get("game_path").is_some()
            && ["image", "video"].iter().all(|name| node.fields.get(name).is_none())
            && !form.context.has_game_folder;
        let advice = is_placeholder.then(|| {
            let command = crate::advice::quoted(crate::command::Command::GameFolder);
            widget::caption(format!("The chequer stands for an image of the game. To see it, use {command}."))
                .color(theme::ACCENT)
        });
        // A warning may come and go as a value is dragged, so it goes where it moves no control.
        let [errors, warnings] = [true, false].map(|is_error| {
            let own = form.context.problems.iter().filter(|said| said.node.as_deref() == Some(&*node.id));
            problems(own.filter(|said| said.is_error() == is_error))
        });
        column![title, help, errors, advice, plot]
            .push(space().height(2))
            .push(form.fields(known.collect()).extend(unknown))
            .push(warnings)
            .push(more_help)
    }
}

/// Offers the node's unset fields for a value whose own has gone, as a subgraph's does when it is renamed.
fn mover<'a>(node: &'a Node, fields: &[(Cow<str>, Field)], name: &'a str, value: &'a Value) -> Element<'a, Message> {
    let unset = fields.iter().map(|(name, _)| name.to_string()).filter(|name| node.fields.get(name).is_none());
    let moved = move |field: String| {
        let [from, to] = [name, &field].map(|name| Address::new(Some(node.id.clone()), name));
        Event::Moved { from, to, value: value.clone() }.into()
    };
    widget::choose(unset.collect::<Vec<_>>(), None, moved).placeholder("Move it to…").width(Fill).into()
}

fn heading<'a>(title: String) -> Element<'a, Message> {
    text(title).size(theme::HEADING).line_height(iced::Pixels(theme::CONTROL)).into()
}

fn problems<'a>(said: impl Iterator<Item = &'a Diagnostic>) -> Element<'a, Message> {
    let notes = said.take(3).map(|problem| {
        let color = theme::severity(problem.severity);
        let lines = column![text(widget::prose(&problem.message)).size(theme::SMALL).color(color)]
            .push(problem.help.as_deref().map(|help| widget::caption(widget::prose(help))));
        container(lines).width(Fill).padding([5, 8]).style(theme::rounded(theme::mix(theme::PANEL, color, 0.1))).into()
    });
    column(notes).spacing(SPACING).width(Fill).into()
}

/// The name and the surface, with each game's own settings.
fn material(form: Form<'_>) -> Column<'_, Message> {
    let document = form.context.document;
    let name = Field::find(document.library.header(), "name").map(|field| {
        let slot = Slot::new(Address::new(None, field.name), field, Some(&document.header));
        let default = form.context.game.map(|game| game.default_name(document.stem()));
        slot.line(slot.text_entry().placeholder(default.unwrap_or("from the file's name".to_owned())))
    });
    let origin = document.settings().record("origin").text("game");
    let origin = origin.map(|name| fourpass_workshop::game(name).map_or(name, |game| game.target().title));
    let surface =
        form.record(&Address::new(None, "surface"), document.library.surface(), document.header.get("surface"));
    column![
        heading("Material".to_owned()),
        origin.map(|game| widget::caption(format!("Imported from {game}."))),
        problems(form.context.problems.iter().filter(|said| said.node.is_none())),
        name,
        surface
    ]
    .spacing(SPACING)
}
