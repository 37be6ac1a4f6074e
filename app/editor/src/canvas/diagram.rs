//! A document as boxes, pins and wires, in the graph's own coordinates.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use fourpass_graph::layout::node_box;
use fourpass_graph::{Body, Compiled, Document, Field, Kind, Link, Node, OUTPUT, PortType, Settings, Value};
use iced::{Point, Rectangle, Size, Vector};

use super::rows::{self, Face, Row};
use super::{Selection, settle};
use crate::edit::address::Address;
use crate::edit::parameters;
use crate::edit::wiring::{Sink, Source};
use crate::inspector::keys::KeyEditor;
use crate::inspector::plot::Plot;

pub const WIDTH: f32 = node_box::WIDTH as f32;
pub const HEADER: f32 = node_box::HEADER as f32;
pub const ROW: f32 = node_box::ROW as f32;
pub const PADDING: f32 = node_box::PADDING as f32;
pub const THUMBNAIL: f32 = node_box::THUMBNAIL as f32;
/// Of a node's card, however little it shows.
pub const LEAST_HEIGHT: f32 = HEADER + THUMBNAIL + 2.0 * PADDING;
pub const KNOT: f32 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Node,
    Reroute,
    Frame,
    Note,
}

#[derive(Debug)]
pub struct Card {
    pub id: Arc<str>,
    pub shape: Shape,
    pub bounds: Rectangle,
    pub title: String,
    pub subtitle: String,
    pub category: &'static str,
    pub is_muted: bool,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    pub rows: Vec<Row>,
    /// Whether it is shown lower than the file has it, or as a frame taller, to make room for another.
    pub is_pushed: bool,
    /// For its ramp or curve, made when that is first drawn.
    plot: OnceLock<Option<Plot>>,
}

/// How much of its node a card shows.
#[derive(Clone, Copy, Default)]
struct Detail {
    is_unfolded: bool,
    /// Whether a wire names one of its outputs.
    has_named_output: bool,
}

#[derive(Debug)]
pub struct Pin {
    pub name: Cow<'static, str>,
    /// `Any` where the width is free or not known.
    pub ty: PortType,
    pub is_linked: bool,
    /// How far down its card it is. `None` while it is folded away.
    pub level: Option<f32>,
}

#[derive(Debug)]
pub struct Wire {
    /// A card, and one of its outputs.
    pub from: (usize, usize),
    /// A card, and one of its inputs.
    pub to: (usize, usize),
    pub link: String,
    /// Of what arrives, after any swizzle.
    pub ty: PortType,
}

#[derive(Debug, Default)]
pub struct Diagram {
    pub cards: Vec<Card>,
    pub wires: Vec<Wire>,
    index: HashMap<Arc<str>, usize>,
}

impl Diagram {
    /// `compiled` may be of an earlier state of the document: it only refines the ports.
    pub fn new<'a>(
        nodes: impl Iterator<Item = (&'a Node, Point)> + Clone,
        compiled: Option<&Compiled>,
        unfolded: &Selection,
    ) -> Self {
        let links = nodes.clone().flat_map(|(node, _)| node.links());
        let named: HashSet<_> = links.filter_map(|(_, link)| link.port.and(Some(link.node))).collect();
        let card = |(node, position): (&Node, Point)| {
            let detail =
                Detail { is_unfolded: unfolded.contains(&node.id), has_named_output: named.contains(&*node.id) };
            Card::showing(node, position, compiled, detail)
        };
        let mut cards: Vec<_> = nodes.clone().map(card).collect();
        settle::settle(&mut cards);
        let index = cards.iter().enumerate().map(|(place, card)| (card.id.clone(), place)).collect();
        let mut diagram = Self { cards, wires: Vec::new(), index };
        for (user, (node, _)) in nodes.enumerate() {
            for (port, link) in node.links() {
                diagram.join(link, user, port);
            }
        }
        diagram
    }

    fn join(&mut self, link: Link, user: usize, port: &str) -> Option<()> {
        let input = self.cards[user].inputs.iter().position(|pin| pin.name == port)?;
        let from = self.output_of(link)?;
        let output = &mut self.cards[from.0].outputs[from.1];
        output.is_linked = true;
        let ty = link.swizzle.map_or(output.ty, |letters| PortType::of_width(letters.len()));
        self.cards[user].inputs[input].is_linked = true;
        self.wires.push(Wire { from, to: (user, input), link: link.to_string(), ty });
        Some(())
    }

    fn output_of(&self, link: Link) -> Option<(usize, usize)> {
        let card = *self.index.get(link.node)?;
        let outputs = &self.cards[card].outputs;
        Some((card, outputs.iter().position(|pin| link.port.is_none_or(|port| pin.name == port))?))
    }

    pub fn card(&self, id: &str) -> Option<&Card> {
        self.index.get(id).map(|&place| &self.cards[place])
    }

    /// The type of the output that a link reads, before its swizzle.
    pub fn type_of(&self, link: Link) -> PortType {
        self.output_of(link).map_or(PortType::Any, |(card, pin)| self.cards[card].outputs[pin].ty)
    }

    pub fn sink(&self, wire: &Wire) -> Sink {
        self.cards[wire.to.0].sink(wire.to.1)
    }

    pub fn ends(&self, wire: &Wire) -> (Point, Point) {
        (self.cards[wire.from.0].output_at(wire.from.1), self.cards[wire.to.0].input_at(wire.to.1))
    }

    /// The rectangle around the cards that `keep` accepts.
    pub fn extent(&self, keep: impl Fn(&Card) -> bool) -> Option<Rectangle> {
        self.cards.iter().filter(|card| keep(card)).map(|card| card.bounds).reduce(|all, one| all.union(&one))
    }

    /// The topmost card under a point. A frame is held by its title.
    pub fn card_at(&self, point: Point) -> Option<&Card> {
        let topmost = |is_frame: bool| {
            let is_it = |card: &&Card| (card.shape == Shape::Frame) == is_frame && card.solid_part().contains(point);
            self.cards.iter().rev().find(is_it)
        };
        topmost(false).or_else(|| topmost(true))
    }
}

impl Wire {
    pub fn source(&self) -> Source {
        Source { link: self.link.clone(), ty: self.ty }
    }
}

impl Card {
    pub fn new(node: &Node, position: Point, compiled: Option<&Compiled>) -> Self {
        Self::showing(node, position, compiled, Detail::default())
    }

    fn showing(node: &Node, position: Point, compiled: Option<&Compiled>, detail: Detail) -> Self {
        let shape = match &*node.kind {
            "Reroute" => Shape::Reroute,
            "Frame" => Shape::Frame,
            "Note" => Shape::Note,
            _ => Shape::Node,
        };
        let definitions = node.definition.map_or(&[][..], |definition| definition.fields);
        let settings = Settings { fields: &node.fields, definitions };
        let fields = fields_with_wires(node, compiled);
        let size = match shape {
            Shape::Reroute => Size::new(KNOT, KNOT),
            Shape::Frame | Shape::Note => {
                let side = |axis| settings.vector("size").map_or(0.0, |size| size.at(axis) as f32).clamp(60.0, 1e6);
                Size::new(side(0), side(1))
            }
            Shape::Node => Size::new(WIDTH, LEAST_HEIGHT),
        };
        let title = match shape {
            Shape::Frame => settings.text("title").unwrap_or(&node.id),
            Shape::Note => settings.text("text").unwrap_or_default(),
            _ => display_name(&node.id),
        };
        let mut card = Self {
            id: node.id.clone(),
            shape,
            bounds: Rectangle::new(position, size),
            title: title.to_owned(),
            subtitle: subtitle(node),
            category: category(node),
            is_muted: node.is_muted(),
            inputs: inputs(&fields),
            outputs: outputs(node, compiled),
            rows: Vec::new(),
            is_pushed: false,
            plot: OnceLock::new(),
        };
        if shape == Shape::Node {
            card.lay_out(node, &fields, detail);
        }
        card
    }

    /// Chooses the rows and the outputs that show, and gives each its place.
    fn lay_out(&mut self, node: &Node, fields: &[(Cow<'static, str>, Field)], detail: Detail) {
        let (mut rows, mut foldable) = rows::choose(node, fields, detail.is_unfolded);
        // A second output is a by-product. A node with more, or a subgraph, is there to give them all.
        let is_subgraph = node.definition.is_some_and(|definition| matches!(definition.body, Body::Subgraph));
        let has_spare_output = self.outputs.len() == 2 && !detail.has_named_output && !is_subgraph;
        foldable += usize::from(has_spare_output);
        if self.outputs.len() == 1 || (has_spare_output && !detail.is_unfolded) {
            // A lone output sits in the header.
            self.outputs[0].level = Some(HEADER / 2.0);
        } else {
            for (place, pin) in self.outputs.iter_mut().enumerate() {
                pin.level = Some(HEADER + PADDING + ROW * (place as f32 + 0.5));
            }
        }
        if foldable > 0 {
            rows.push(Row::fold(if detail.is_unfolded { 0 } else { foldable }));
        }
        self.bounds.height = rows::place(&mut rows, self.thumbnail_top() + THUMBNAIL);
        for pin in &mut self.inputs {
            pin.level = rows.iter().find(|row| row.name == pin.name).map(|row| row.bounds.center_y());
        }
        self.rows = rows;
    }

    /// A pin that is folded away is where its row would appear.
    fn pin_at(&self, pin: &Pin, x: f32) -> Point {
        if self.shape == Shape::Reroute {
            return self.bounds.center();
        }
        self.bounds.position() + Vector::new(x, pin.level.unwrap_or(self.bounds.height - ROW / 2.0))
    }

    pub fn input_at(&self, pin: usize) -> Point {
        self.pin_at(&self.inputs[pin], 0.0)
    }

    pub fn output_at(&self, pin: usize) -> Point {
        self.pin_at(&self.outputs[pin], WIDTH)
    }

    /// Below the names of the outputs.
    fn thumbnail_top(&self) -> f32 {
        let last = self.outputs.iter().filter_map(|pin| pin.level).fold(0.0, f32::max);
        (last + ROW / 2.0).max(HEADER + PADDING)
    }

    pub fn thumbnail(&self) -> Rectangle {
        let corner = Point::new(WIDTH - PADDING - THUMBNAIL, self.thumbnail_top());
        self.in_graph(Rectangle::new(corner, Size::new(THUMBNAIL, THUMBNAIL)))
    }

    /// Where a part lies that is given from the card's corner.
    pub fn in_graph(&self, part: Rectangle) -> Rectangle {
        part + (self.bounds.position() - Point::ORIGIN)
    }

    /// All of it, but of a frame only the title.
    pub fn solid_part(&self) -> Rectangle {
        if self.shape == Shape::Frame { Rectangle { height: HEADER, ..self.bounds } } else { self.bounds }
    }

    pub fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }

    /// The row under a point of the graph, and which of its cells.
    pub fn cell_at(&self, point: Point) -> Option<(&Row, usize)> {
        let point = point - (self.bounds.position() - Point::ORIGIN);
        self.rows.iter().find_map(|row| Some((row, row.cell_at(point)?)))
    }

    pub fn address(&self, row: &Row) -> Address {
        Address::new(Some(self.id.clone()), &row.name)
    }

    /// For a row that is a ramp or a curve.
    pub fn key_editor(&self, document: &Document, row: &Row, zoom: f32) -> Option<KeyEditor<'_>> {
        let Face::Keys(keyed) = row.face else { return None };
        let node = document.node(&self.id)?;
        let plot = self.plot.get_or_init(|| Plot::of(document, node)).as_ref()?;
        Some(KeyEditor::new(self.address(row), keyed, node.fields.get(&row.name), plot).scaled(0.75 * zoom))
    }

    pub fn sink(&self, pin: usize) -> Sink {
        Sink { node: self.id.clone(), port: self.inputs[pin].name.to_string(), ty: self.inputs[pin].ty }
    }

    pub fn source(&self, pin: usize) -> Source {
        let link = Link { node: &self.id, port: (pin > 0).then_some(&*self.outputs[pin].name), swizzle: None };
        Source { link: link.to_string(), ty: self.outputs[pin].ty }
    }

    /// The free input that suits a value of type `ty` best.
    pub fn input_for(&self, ty: PortType) -> Option<usize> {
        // A filter treats a height as it does any other picture. Its further inputs only steer it.
        let is_picture = |pin: &Pin| !pin.is_linked && pin.ty == PortType::Color;
        if self.category == "Filter" && ty == PortType::Number && self.inputs.first().is_some_and(is_picture) {
            return Some(0);
        }
        let free = self.inputs.iter().enumerate().filter(|(_, pin)| !pin.is_linked);
        free.filter_map(|(place, pin)| Some((crate::edit::wiring::misfit(ty, pin.ty)?, place)))
            .min()
            .map(|(_, place)| place)
    }

    /// The two wires that take the place of one, if it can stand in that.
    pub fn spliced_into(&self, source: Source, sink: Sink) -> Option<[(Source, Sink); 2]> {
        let (input, output) = (self.sink(self.input_for(source.ty)?), self.source(self.output_for(sink.ty)?));
        Some([(source, input), (output, sink)])
    }

    /// Whether it changes a picture, and has not been given one.
    pub fn is_idle_effect(&self) -> bool {
        let is_idle = |pin: &Pin| pin.ty == PortType::Color && !pin.is_linked;
        // The built-in subgraphs call their picture `color`, and grouping calls a wire that came in `base_in` or the like.
        let takes_picture = |pin: &Pin| match self.category {
            "Subgraphs" => pin.name == "color" || pin.name.ends_with("_in"),
            category => matches!(category, "Colour" | "Filter"),
        };
        self.inputs.first().is_some_and(|pin| is_idle(pin) && takes_picture(pin))
    }

    /// The output that suits an input of type `ty` best.
    pub fn output_for(&self, ty: PortType) -> Option<usize> {
        let outputs = self.outputs.iter().enumerate();
        outputs
            .filter_map(|(place, pin)| Some((crate::edit::wiring::misfit(pin.ty, ty)?, place)))
            .min()
            .map(|(_, place)| place)
    }
}

pub fn display_name(id: &str) -> &str {
    if id == OUTPUT { "Output" } else { id }
}

fn pin(name: impl Into<Cow<'static, str>>, ty: PortType) -> Pin {
    Pin { name: name.into(), ty, is_linked: false, level: None }
}

/// A node that does not compile still shows its wires.
fn fields_with_wires(node: &Node, compiled: Option<&Compiled>) -> Vec<(Cow<'static, str>, Field)> {
    let mut fields = parameters::fields_of(node, compiled);
    for (port, _) in node.links() {
        if !fields.iter().any(|(name, _)| name == port) {
            fields.push((port.to_owned().into(), Field::optional("", PortType::Any, "", "")));
        }
    }
    fields
}

fn inputs(fields: &[(Cow<'static, str>, Field)]) -> Vec<Pin> {
    let input = |(name, field): &(Cow<'static, str>, Field)| match field.kind {
        Kind::Port(ty, _) => Some(pin(name.clone(), ty)),
        _ => None,
    };
    fields.iter().filter_map(input).collect()
}

fn outputs(node: &Node, compiled: Option<&Compiled>) -> Vec<Pin> {
    let built = compiled.and_then(|compiled| Some((&compiled.program, &compiled.nodes.get(&node.id)?.outputs)));
    match (built, node.definition) {
        _ if &*node.id == OUTPUT => Vec::new(),
        (Some((program, outputs)), _) if !outputs.is_empty() => outputs
            .iter()
            .map(|(name, val)| pin(name.clone(), PortType::of_width(program[*val].width.into())))
            .collect(),
        (_, Some(definition)) => definition.outputs.iter().map(|port| pin(port.name, port.ty)).collect(),
        (_, None) => vec![pin("value", PortType::Any)],
    }
}

/// A subgraph makes a picture, so it is not grey like the nodes that only organise.
fn category(node: &Node) -> &'static str {
    match node.definition {
        Some(definition) if matches!(definition.body, Body::Subgraph) => "Subgraphs",
        definition => definition.map_or("", |definition| definition.category),
    }
}

/// The kind of node, and the setting that says most about it: its file, or its mode.
fn subtitle(node: &Node) -> String {
    let fields = node.definition.map_or(&[][..], |definition| definition.fields);
    let detail = fields.iter().take(2).find_map(|field| match (field.kind, node.fields.get(field.name)) {
        (Kind::Path(_), Some(Value::Text(path))) => path.rsplit(['/', '\\']).next(),
        (Kind::Choice { .. }, Some(Value::Word(word))) => Some(word),
        (Kind::Choice { words, default }, None) => Some(words[default]),
        _ => None,
    });
    match detail {
        _ if &*node.id == OUTPUT => "The material".to_owned(),
        Some(detail) => format!("{} · {detail}", node.kind),
        None => node.kind.clone(),
    }
}
