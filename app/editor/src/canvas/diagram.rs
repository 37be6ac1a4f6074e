//! A document as boxes, pins and wires, in the graph's own coordinates.

use std::collections::HashMap;
use std::sync::Arc;

use fourpass_graph::layout::node_box;
use fourpass_graph::{Compiled, Kind, Link, Node, OUTPUT, PortType, Settings, Value};
use iced::{Point, Rectangle, Size, Vector};

use crate::edit::wiring::{Sink, Source};

pub const WIDTH: f32 = node_box::WIDTH as f32;
pub const HEADER: f32 = node_box::HEADER as f32;
pub const ROW: f32 = node_box::ROW as f32;
pub const PADDING: f32 = node_box::PADDING as f32;
pub const THUMBNAIL: f32 = node_box::THUMBNAIL as f32;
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
}

#[derive(Debug)]
pub struct Pin {
    pub name: String,
    /// `Any` where the width is free or not known.
    pub ty: PortType,
    pub is_linked: bool,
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
    pub fn new<'a>(nodes: impl Iterator<Item = (&'a Node, Point)> + Clone, compiled: Option<&Compiled>) -> Self {
        let cards: Vec<_> = nodes.clone().map(|(node, position)| Card::new(node, position, compiled)).collect();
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
            let grip = |card: &Card| if is_frame { Rectangle { height: HEADER, ..card.bounds } } else { card.bounds };
            self.cards.iter().rev().find(|card| (card.shape == Shape::Frame) == is_frame && grip(card).contains(point))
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
        let shape = match &*node.kind {
            "Reroute" => Shape::Reroute,
            "Frame" => Shape::Frame,
            "Note" => Shape::Note,
            _ => Shape::Node,
        };
        let fields = node.definition.map_or(&[][..], |definition| definition.fields);
        let settings = Settings { fields: &node.fields, definitions: fields };
        let (inputs, outputs) = (inputs(node, compiled), outputs(node, compiled));
        let size = match shape {
            Shape::Reroute => Size::new(KNOT, KNOT),
            Shape::Frame | Shape::Note => {
                let side = |axis| settings.vector("size").map_or(0.0, |size| size.at(axis) as f32).clamp(60.0, 1e6);
                Size::new(side(0), side(1))
            }
            Shape::Node => Size::new(WIDTH, node_box::height(inputs.len(), outputs.len()) as f32),
        };
        let title = match shape {
            Shape::Frame => settings.text("title").unwrap_or(&node.id),
            Shape::Note => settings.text("text").unwrap_or_default(),
            _ => display_name(&node.id),
        };
        Self {
            id: node.id.clone(),
            shape,
            bounds: Rectangle::new(position, size),
            title: title.to_owned(),
            subtitle: subtitle(node),
            category: node.definition.map_or("", |definition| definition.category),
            is_muted: node.is_muted(),
            inputs,
            outputs,
        }
    }

    fn row(&self, row: usize) -> f32 {
        self.bounds.y + HEADER + PADDING + ROW * (row as f32 + 0.5)
    }

    pub fn input_at(&self, pin: usize) -> Point {
        if self.shape == Shape::Reroute { self.bounds.center() } else { Point::new(self.bounds.x, self.row(pin)) }
    }

    /// A lone output sits in the header.
    pub fn output_at(&self, pin: usize) -> Point {
        let y = if self.outputs.len() > 1 { self.row(pin) } else { self.bounds.y + HEADER / 2.0 };
        if self.shape == Shape::Reroute { self.bounds.center() } else { Point::new(self.bounds.x + WIDTH, y) }
    }

    pub fn thumbnail(&self) -> Rectangle {
        let rows = if self.outputs.len() > 1 { self.outputs.len() as f32 } else { 0.0 };
        let offset = Vector::new(WIDTH - PADDING - THUMBNAIL, HEADER + PADDING + rows * ROW);
        Rectangle::new(self.bounds.position() + offset, Size::new(THUMBNAIL, THUMBNAIL))
    }

    pub fn sink(&self, pin: usize) -> Sink {
        Sink { node: self.id.clone(), port: self.inputs[pin].name.clone(), ty: self.inputs[pin].ty }
    }

    pub fn source(&self, pin: usize) -> Source {
        let link = Link { node: &self.id, port: (pin > 0).then_some(&*self.outputs[pin].name), swizzle: None };
        Source { link: link.to_string(), ty: self.outputs[pin].ty }
    }

    /// The free input that suits a value of type `ty` best.
    pub fn input_for(&self, ty: PortType) -> Option<usize> {
        let free = self.inputs.iter().enumerate().filter(|(_, pin)| !pin.is_linked);
        free.filter_map(|(place, pin)| Some((crate::edit::wiring::misfit(ty, pin.ty)?, place)))
            .min()
            .map(|(_, place)| place)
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

fn pin(name: &str, ty: PortType) -> Pin {
    Pin { name: name.to_owned(), ty, is_linked: false }
}

/// The type of a subgraph's parameter with a default of this width.
pub fn parameter_type(width: usize) -> PortType {
    if width == 1 { PortType::Any } else { PortType::of_width(width) }
}

fn inputs(node: &Node, compiled: Option<&Compiled>) -> Vec<Pin> {
    let defined =
        node.definition.iter().flat_map(|definition| definition.fields).filter_map(|field| match field.kind {
            Kind::Port(ty, _) => Some(pin(field.name, ty)),
            _ => None,
        });
    let parameters =
        compiled.and_then(|compiled| compiled.nodes.get(&node.id)).into_iter().flat_map(|ports| &ports.parameters);
    let mut pins: Vec<_> = defined.chain(parameters.map(|(name, it)| pin(name, parameter_type(it.width())))).collect();
    // A node that does not compile still shows its wires.
    for (port, _) in node.links() {
        if !pins.iter().any(|pin| pin.name == port) {
            pins.push(pin(port, PortType::Any));
        }
    }
    pins
}

fn outputs(node: &Node, compiled: Option<&Compiled>) -> Vec<Pin> {
    let built = compiled.and_then(|compiled| Some((&compiled.program, &compiled.nodes.get(&node.id)?.outputs)));
    match (built, node.definition) {
        _ if &*node.id == OUTPUT => Vec::new(),
        (Some((program, outputs)), _) if !outputs.is_empty() => {
            outputs.iter().map(|(name, val)| pin(name, PortType::of_width(program[*val].width.into()))).collect()
        }
        (_, Some(definition)) => definition.outputs.iter().map(|port| pin(port.name, port.ty)).collect(),
        (_, None) => vec![pin("value", PortType::Any)],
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
