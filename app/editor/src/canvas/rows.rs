//! The rows of a node's card: which fields show, as what, and where.

use std::borrow::Cow;

use fourpass_graph::ir::Input;
use fourpass_graph::{Body, Fallback, Field, Kind, Node, PortType, Value, Vector};
use iced::{Point, Rectangle};

use super::diagram::{HEADER, PADDING, ROW, THUMBNAIL, WIDTH};
use crate::edit::parameters::is_parameter;
use crate::inspector::keys::Keyed;
use crate::inspector::number::Numbers;
use crate::inspector::{is_rare, matters};
use crate::widget::paint::wrapped;

/// Rows start clear of their pins.
const LEFT: f32 = 10.0;
const WIDE: f32 = WIDTH - LEFT - PADDING;
/// Beside the thumbnail.
const NARROW: f32 = WIDE - THUMBNAIL - 4.0;
/// A longer name leaves no room for its value in a narrow row.
const NARROW_NAME: usize = 9;
/// How many of its first fields a node shows even if they are not set, besides its first input.
const MAIN_FIELDS: usize = 4;
const FOLD_HEIGHT: f32 = 16.0;
const SWATCH: f32 = 34.0;
/// The letters in one line of a formula, the most lines, and the height of each.
pub const LINE_LETTERS: usize = 28;
pub const MOST_LINES: usize = 3;
pub const LINE_HEIGHT: f32 = 14.0;

#[derive(Debug)]
pub struct Row {
    /// Of its field.
    pub name: Cow<'static, str>,
    pub face: Face,
    /// Whether the file gives the field.
    pub is_set: bool,
    /// From the card's corner.
    pub bounds: Rectangle,
}

/// What a row shows.
#[derive(Debug)]
pub enum Face {
    /// An input with a wire, or with no value of its own.
    Name,
    Numbers(Numbers),
    Color {
        value: Vector,
        has_alpha: bool,
    },
    Choice {
        words: &'static [&'static str],
        chosen: Option<usize>,
    },
    Flag(bool),
    Text(String),
    /// A ramp or a curve.
    Keys(Keyed),
    /// The switch that shows the rest of the node, and how many rows that adds. With none, it hides them again.
    Fold(usize),
}

/// The rows of `node`, not yet placed, and how many more it would have if it were unfolded.
pub fn choose(node: &Node, fields: &[(Cow<'static, str>, Field)], is_unfolded: bool) -> (Vec<Row>, usize) {
    let (mut rows, mut others) = (Vec::new(), 0);
    for ((name, field), is_main) in fields.iter().zip(main_fields(node, fields)) {
        let value = node.fields.get(name);
        let Some(face) = Face::of(field, value).filter(|_| matters(field, Some(&node.fields))) else { continue };
        let is_used = value.is_some() && (field.is_port() || !(is_rare(field) || is_about_slider(node, field)));
        let is_shown = is_main || is_used;
        others += usize::from(!is_shown);
        if is_shown || is_unfolded {
            rows.push(Row { name: name.clone(), face, is_set: value.is_some(), bounds: Rectangle::default() });
        }
    }
    // These need the whole width, and would keep the others from standing beside the thumbnail.
    rows.sort_by_key(|row| matches!(row.face, Face::Text(_) | Face::Keys(_)));
    (rows, others)
}

/// A parameter's range and help, which say how it is shown and not what it is.
fn is_about_slider(node: &Node, field: &Field) -> bool {
    is_parameter(node) && !field.is_port()
}

/// For each field, whether it shows although nothing has been done with it. Definitions list what matters first.
fn main_fields(node: &Node, fields: &[(Cow<'static, str>, Field)]) -> Vec<bool> {
    if node.definition.is_none_or(|definition| matches!(definition.body, Body::Subgraph)) {
        return vec![true; fields.len()];
    }
    let formula = node.fields.get("formula").and_then(Value::as_text);
    let first_input = fields.iter().position(|(_, field)| field.is_port());
    let mut left = MAIN_FIELDS;
    let mut main = Vec::with_capacity(fields.len());
    for (place, (name, field)) in fields.iter().enumerate() {
        if (is_rare(field) && !field.is_port()) || is_about_slider(node, field) || matches!(field.kind, Kind::Flag(_)) {
            left = 0;
        }
        let is_clock = matches!(field.kind, Kind::Port(_, Fallback::Input(Input::Time)));
        main.push(match formula {
            _ if Some(place) == first_input => !is_clock || name != "time",
            Some(formula) => formula.split(|letter: char| !letter.is_alphanumeric()).any(|word| word == name),
            None if is_clock || left == 0 => false,
            None => {
                left -= 1;
                true
            }
        });
    }
    main
}

/// Places the rows in order, beside the thumbnail for as long as they are narrow enough. Returns the card's height.
pub fn place(rows: &mut [Row], thumbnail_bottom: f32) -> f32 {
    let mut y = HEADER + PADDING;
    for row in rows {
        let height = row.face.height();
        if !row.is_narrow() {
            y = y.max(thumbnail_bottom + 4.0);
        } else if matches!(row.face, Face::Fold(_)) {
            y = y.max(thumbnail_bottom - height);
        }
        let width = if y < thumbnail_bottom + 2.0 { NARROW } else { WIDE };
        row.bounds = Rectangle { x: LEFT, y, width, height };
        y += height;
    }
    y.max(thumbnail_bottom) + PADDING
}

impl Face {
    /// `None` for a setting that only the inspector can show.
    fn of(field: &Field, value: Option<&Value>) -> Option<Self> {
        if let Kind::Choice { words, default } = field.kind {
            let place = |value: &Value| words.iter().position(|word| matches!(value, Value::Word(it) if it == word));
            return Some(Self::Choice { words, chosen: value.map_or(Some(default), place) });
        }
        let default = value.is_none().then(|| field.default_value()).flatten();
        let shown = value.or(default.as_ref());
        let numbers = |value| Numbers { value, range: field.slider, is_whole: false, unit: field.unit };
        Some(match (field.kind, shown) {
            (Kind::Port(ty, _) | Kind::Constant(ty, _), Some(&Value::Number(value))) => {
                let could_be_color = value.width() > 2 && value.parts().iter().all(|part| (0.0..=1.0).contains(part));
                match ty {
                    _ if ty.accepts(value.width()).is_err() => Self::Numbers(numbers(value)),
                    PortType::Color => Self::Color { value, has_alpha: true },
                    PortType::Any if could_be_color => Self::Color { value, has_alpha: false },
                    _ => Self::Numbers(numbers(ty.convert(value))),
                }
            }
            (Kind::Port(..), _) => Self::Name,
            (Kind::Whole { min, max, .. }, Some(&Value::Number(value))) => {
                Self::Numbers(Numbers { range: Some((min as f64, max as f64)), is_whole: true, ..numbers(value) })
            }
            (Kind::Flag(_), _) => Self::Flag(shown == Some(&Value::Bool(true))),
            (Kind::Text, _) => Self::Text(shown.and_then(Value::as_text).unwrap_or_default().to_owned()),
            (kind, _) => Self::Keys(Keyed::of(kind)?),
        })
    }

    fn height(&self) -> f32 {
        match self {
            Self::Text(text) => wrapped(text, LINE_LETTERS, MOST_LINES).len() as f32 * LINE_HEIGHT + 8.0,
            Self::Keys(keyed) if keyed.is_ramp => 30.0,
            Self::Keys(_) => 64.0,
            Self::Fold(_) => FOLD_HEIGHT,
            _ => ROW,
        }
    }
}

impl Row {
    /// `hidden` is how many rows and outputs are folded away just now.
    pub fn fold(hidden: usize) -> Self {
        Self { name: Cow::Borrowed(""), face: Face::Fold(hidden), is_set: false, bounds: Rectangle::default() }
    }

    fn is_narrow(&self) -> bool {
        match &self.face {
            Face::Name | Face::Fold(_) | Face::Choice { .. } => true,
            Face::Numbers(numbers) => numbers.value.width() == 1 && self.name.len() <= NARROW_NAME,
            Face::Color { .. } | Face::Flag(_) => self.name.len() <= NARROW_NAME,
            Face::Text(_) | Face::Keys(_) => false,
        }
    }

    pub fn is_wide(&self) -> bool {
        self.bounds.width > NARROW
    }

    /// How many things it has to click.
    pub fn cells(&self) -> usize {
        match &self.face {
            Face::Name => 0,
            Face::Numbers(numbers) => numbers.value.width(),
            _ => 1,
        }
    }

    /// One of them, from the card's corner. What is left before the first is for the name.
    pub fn cell(&self, cell: usize) -> Rectangle {
        let whole = self.bounds.shrink([1.0, 0.0]);
        let at_right = |width: f32| Rectangle { x: whole.x + whole.width - width, width, ..whole };
        match (&self.face, self.cells()) {
            (Face::Numbers(_), count @ 2..) => {
                let all = at_right(if count == 2 { 100.0 } else { 120.0 });
                let pitch = (all.width + 2.0) / count as f32;
                Rectangle { x: all.x + pitch * cell as f32, width: pitch - 2.0, ..all }
            }
            (Face::Color { .. }, _) => at_right(if self.is_wide() { 1.5 * SWATCH } else { SWATCH }),
            (Face::Choice { .. }, _) if self.is_wide() => at_right(NARROW),
            _ => whole,
        }
    }

    /// `point` is from the card's corner.
    pub fn cell_at(&self, point: Point) -> Option<usize> {
        (0..self.cells()).find(|&cell| self.cell(cell).expand(1).contains(point))
    }
}
