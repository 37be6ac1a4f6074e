//! The node canvas. A gesture stays inside the widget, which publishes only the finished edit.
//! A dragged value is the exception, since the preview follows it.

pub mod callouts;
pub mod camera;
pub mod card;
mod curve;
pub mod diagram;
mod draw;
mod gesture;
mod hit;
mod minimap;
pub mod rows;
mod settle;
mod values;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fourpass_graph::{Document, Severity};
use iced::advanced::Shell;
use iced::advanced::image::Handle;
use iced::mouse::{Cursor, Interaction};
use iced::{Point, Rectangle, Size, Vector};

use crate::edit::wiring::{End, Sink, Source};
use crate::inspector;
use crate::widget::control::Control;
use crate::widget::paint::Painter;
use camera::Camera;
use diagram::Diagram;

pub type Selection = BTreeSet<Arc<str>>;
pub type Thumbnails = HashMap<Arc<str>, Handle>;

/// With more cards than this in view, each is a plain box.
pub const MOST_DETAILED: usize = 150;

/// What the compiler and the pass meter have to say about nodes.
#[derive(Debug, Default)]
pub struct Marks {
    pub problems: HashMap<String, (Severity, String)>,
    /// The passes that each node lands in. Empty if no game is chosen, or the material does not fit.
    pub passes: HashMap<Arc<str>, Vec<usize>>,
}

/// One of the things to click in a card's row.
#[derive(Clone, Debug)]
pub struct Cell {
    pub card: Arc<str>,
    pub row: String,
    /// Which component of a number, or which stop of a ramp.
    pub place: usize,
}

/// Points are in the graph's coordinates unless they say otherwise.
#[derive(Clone, Debug)]
pub enum Event {
    /// The canvas's place in the window.
    Placed(Rectangle),
    Looked(Camera),
    Selected(Selection),
    Moved {
        cards: Selection,
        by: Vector,
        onto: Option<(Source, Sink)>,
    },
    Resized {
        card: Arc<str>,
        size: Size,
    },
    /// `lifted` is the input that the wire was taken from.
    Wired {
        source: Source,
        sink: Sink,
        lifted: Option<Sink>,
        at: Point,
    },
    /// A new wire was let go over nothing.
    Dropped {
        end: End,
        at: Point,
    },
    /// A new wire was let go over a card's folded pins.
    DroppedOnFold {
        end: End,
        lifted: Option<Sink>,
        card: Arc<str>,
        at: Point,
    },
    /// A value on a card is being dragged, or has been set.
    Field(inspector::Event),
    /// Escape was pressed while it was dragged.
    Abandoned,
    Clicked(Cell),
    Cut(Vec<Sink>),
    Rerouted {
        source: Source,
        sink: Sink,
        at: Point,
    },
    Opened(Arc<str>),
    Previewed(Arc<str>),
    Searched(Point),
    Menu(Point),
}

pub struct Canvas<'a> {
    pub document: &'a Document,
    pub diagram: &'a Diagram,
    pub camera: Camera,
    pub selection: &'a Selection,
    pub marks: &'a Marks,
    pub thumbnails: &'a Thumbnails,
    /// The node that the preview shows in place of the material.
    pub previewed: Option<&'a str>,
    pub has_minimap: bool,
    /// Where the editor believes the canvas to be.
    pub placed: Rectangle,
}

impl Control<Event> for Canvas<'_> {
    type State = gesture::State;

    fn draw(&self, state: &Self::State, painter: &mut Painter, bounds: Rectangle, cursor: Cursor) {
        draw::canvas(self, state, painter, self.camera.on(bounds), cursor);
    }

    fn update(
        &self,
        state: &mut Self::State,
        event: &iced::Event,
        bounds: Rectangle,
        cursor: Cursor,
        shell: &mut Shell<Event>,
    ) {
        if bounds != self.placed {
            shell.publish(Event::Placed(bounds));
        }
        state.update(self, event, bounds, cursor, shell);
    }

    fn interaction(&self, state: &Self::State, bounds: Rectangle, cursor: Cursor) -> Interaction {
        state.interaction(cursor.is_over(bounds))
    }
}
