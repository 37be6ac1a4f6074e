//! The lists that editing offers to choose from. Points are in the graph's coordinates.

use fourpass_graph::{Document, Fields, NodeDef, PortType};
use iced::Point;

use super::Message;
use crate::canvas::diagram::{Card, Diagram, display_name};
use crate::edit::wiring::{self, End, Refusal, Sink, Source};
use crate::popup::search::{Item, Search};
use crate::{theme, widget};

/// The nodes that most materials are made of, which head the list.
const COMMON: [&str; 10] =
    ["Texmap", "Blend", "UvScroll", "UvTransform", "UvWibble", "Wave", "Noise", "ColorRamp", "Multiply", "Fresnel"];

/// With a wire in hand, only the nodes that can take it are offered.
pub fn kinds_of_node(at: Point, wire: Option<End>) -> Search<Message> {
    let library = fourpass_nodes::library();
    let mut scratch = Document::new(library);
    let mut misfit = |kind: &NodeDef| {
        let id = scratch.add("", kind.name, Fields::new());
        let card = Card::new(scratch.node(&id)?, Point::ORIGIN, None);
        match &wire {
            None => Some(0),
            Some(End::Source(source)) => wiring::misfit(source.ty, card.inputs[card.input_for(source.ty)?].ty),
            Some(End::Sink(sink)) => wiring::misfit(card.outputs[card.output_for(sink.ty)?].ty, sink.ty),
        }
    };
    let mut kinds: Vec<_> = library.nodes().iter().filter_map(|&kind| Some((misfit(kind)?, kind))).collect();
    let order = |name| COMMON.iter().position(|&common| common == name).unwrap_or(usize::MAX);
    kinds.sort_by_key(|(misfit, kind)| (*misfit, order(kind.name), kind.category));
    let item = |(_, kind): (_, &'static NodeDef)| Item {
        color: theme::category(kind.category),
        help: widget::prose(kind.help),
        ..Item::new(kind.name, kind.category, Message::Add { kind, at, wire: wire.clone() })
    };
    Search::new("Add a node", kinds.into_iter().map(item).collect())
}

/// A wire that is too wide or too narrow for its input says so, and offers the ways to mend it.
pub fn swizzles(refusal: &Refusal, source: &Source, sink: &Sink, lifted: Option<&Sink>, at: Point) -> Search<Message> {
    let mut items = Vec::new();
    for (letters, name) in wiring::swizzles(source.ty, sink.ty) {
        let link = wiring::swizzled(&source.link, Some(letters));
        let source = Source { link: link.clone(), ty: PortType::of_width(letters.len()) };
        items.push(Item::new(name, link, Message::Connect { source, sink: sink.clone(), lifted: lifted.cloned(), at }));
    }
    Search::new("Pick what it should read", items).heading(refusal.to_string())
}

pub fn nodes_in(diagram: &Diagram) -> Search<Message> {
    let item = |card: &Card| Item {
        color: theme::category(card.category),
        ..Item::new(display_name(&card.id), &card.subtitle, Message::Reveal(card.id.clone()))
    };
    Search::new("Find a node", diagram.cards.iter().map(item).collect())
}
