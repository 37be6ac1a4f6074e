//! Adding nodes and wiring them.

use std::path::Path;
use std::sync::Arc;

use fourpass_graph::fs::has_extension;
use fourpass_graph::{BUILTIN_PREFIX, Body, EditError, Fields, Link, NodeDef, PortType};
use iced::{Point, Rectangle, Size, Vector};

use super::{Event, Message, TabEditor, searches};
use crate::canvas::diagram::{self, Card};
use crate::edit::placing::{self, position};
use crate::edit::wiring::{self, End, Refusal, Sink, Source};
use crate::edit::{self, parameters, paths};
use crate::popup::Prompt;
use crate::popup::path::IMAGES;
use crate::popup::search::Search;
use crate::tab::Change;

impl TabEditor<'_> {
    /// Where new nodes go: under the pointer, or else in free space near the middle of the view.
    pub(super) fn drop_point(&self) -> Point {
        let view = self.tab.camera.on(self.canvas);
        let pointed = self.editing.pointer.filter(|&at| self.canvas.contains(at)).map(|at| view.world(at));
        let start = pointed.unwrap_or(self.tab.camera.centre - Vector::new(diagram::WIDTH, 60.0));
        placing::free_spot(&self.tab.diagram, start, Size::new(220.0, 130.0), view.visible(), |_| true)
    }

    pub(super) fn ask_for_node(&mut self, at: Point, wire: Option<End>) -> Event {
        self.editing.pointed_wire = None;
        let is_grey = matches!(&wire, Some(End::Source(source)) if self.as_number(source).is_some());
        self.search_at(at, searches::kinds_of_node(self.tab.document(), &self.editing.open_files, at, wire, is_grey))
    }

    /// A node that is added on a wire goes into it.
    pub(super) fn ask_for_node_at_pointer(&mut self) -> Event {
        let camera = self.tab.camera;
        let pointed = self.editing.pointer.map(|at| camera.on(self.canvas).world(at));
        let wire = pointed.and_then(|at| self.tab.diagram.wire_at(at, camera.zoom));
        let on_wire =
            pointed.filter(|_| wire.is_some()).map(|at| at - Vector::new(diagram::WIDTH / 2.0, diagram::HEADER));
        let event = self.ask_for_node(on_wire.unwrap_or_else(|| self.drop_point()), None);
        self.editing.pointed_wire = wire;
        event
    }

    /// One channel of a colour whose channels are all alike.
    fn as_number(&self, source: &Source) -> Option<Source> {
        let is_grey = source.ty == PortType::Color && self.tab.is_grey(&source.link);
        is_grey.then(|| Source { link: wiring::swizzled(&source.link, Some("r")), ty: PortType::Number })
    }

    fn search_at(&self, at: Point, search: Search<Message>) -> Event {
        Event::Ask(Prompt::Search(search, Some(self.tab.camera.on(self.canvas).screen(at))))
    }

    /// `preset` has the fields that the name which it was found by implies.
    pub(super) fn add(&mut self, kind: &NodeDef, preset: &Fields, at: Point, wire: Option<End>) -> Option<Event> {
        if let (Body::Parameter, Some(End::Sink(sink))) = (kind.body, &wire) {
            self.expose(sink, Some(at - Vector::new(diagram::WIDTH, diagram::HEADER / 2.0)));
            return None;
        }
        let mut fields = edit::starting_fields(kind.name);
        preset.iter().for_each(|(name, value)| fields.set(name, value.clone()));
        let (id, question) = self.insert(&edit::id_for(kind.name), kind, fields, at, wire)?;
        question.or_else(|| self.ask_for_first_field(id, kind))
    }

    /// `file` is as the material should write it.
    pub(super) fn add_subgraph(&mut self, file: &str, at: Point, wire: Option<End>) -> Option<Event> {
        let name = paths::stem(Path::new(file.strip_prefix(BUILTIN_PREFIX).unwrap_or(file)));
        let kind = self.tab.document().library.node("Subgraph")?;
        self.insert(&name, kind, Fields::new().with("file", file), at, wire)?.1
    }

    /// Asks which of a card's folded pins a wire is meant for.
    pub(super) fn ask_for_pin(&self, id: &str, end: &End, lifted: Option<&Sink>, at: Point) -> Option<Event> {
        let card = self.tab.diagram.card(id)?;
        let connect = |source, sink| Message::Connect { source, sink, lifted: lifted.cloned(), at };
        let search = match end {
            End::Source(source) => {
                let has_folded = card.inputs.iter().any(|pin| pin.level.is_none());
                let keep = |pin: &diagram::Pin| pin.level.is_none() || !has_folded;
                searches::pins(&card.inputs, "Wire it to", keep, |pin| connect(source.clone(), card.sink(pin)))
            }
            End::Sink(sink) => {
                searches::pins(&card.outputs, "Wire it from", |_| true, |pin| connect(card.source(pin), sink.clone()))
            }
        };
        Some(self.search_at(at, search))
    }

    pub(super) fn add_image(&mut self, file: &Path) -> Option<Event> {
        self.editing.pointed_wire = None;
        let kind = self.tab.document().library.node(if has_extension(file, IMAGES) { "Texmap" } else { "Video" })?;
        let fields = Fields::new().with(kind.fields.first()?.name, paths::written(file, self.tab.folder()));
        let (_, question) = self.insert(&paths::stem(file), kind, fields, self.drop_point(), None)?;
        self.editing.image_folder = file.parent().map(Path::to_owned);
        question
    }

    /// `lifted` is the input that the wire was taken from.
    pub(super) fn connect(&mut self, source: &Source, sink: &Sink, lifted: Option<&Sink>, at: Point) -> Option<Event> {
        let grey = self.as_number(source).filter(|_| sink.ty == PortType::Number);
        let source = grey.as_ref().unwrap_or(source);
        match wiring::check(self.tab.document(), source, sink) {
            Err(refusal @ Refusal::Cycle) => self.status.refuse(refusal),
            Err(refusal) => return Some(self.search_at(at, searches::swizzles(&refusal, source, sink, lifted, at))),
            Ok(()) => self.edit(Change::Value, |document| {
                if let Some(old) = lifted {
                    document.reset(&old.node, &old.port)?;
                }
                wiring::connect(document, source, sink)
            })?,
        }
        None
    }

    /// Returns the new node's id, and perhaps a question about which components the wire should carry.
    fn insert(
        &mut self,
        name: &str,
        kind: &NodeDef,
        fields: Fields,
        at: Point,
        wire: Option<End>,
    ) -> Option<(Arc<str>, Option<Event>)> {
        let (pointed_wire, diagram) = (self.editing.pointed_wire.take(), &self.tab.diagram);
        let bounds = Rectangle::new(at, Size::new(diagram::WIDTH, diagram::LEAST_HEIGHT));
        let splice = pointed_wire.map(|(source, sink)| {
            let moved = placing::making_room(diagram, Link::parse(&source.link).node, bounds, &sink.node);
            (source, sink, moved)
        });
        let mut is_idle_effect = false;
        let (id, unwired) = self.edit(Change::Layout, |document| {
            let is_first = document.nodes().len() == 1;
            let id = document.add(name, kind.name, fields);
            let node = document.node(&id).ok_or(EditError::NoSuchNode(id.clone()))?;
            let mut card = Card::new(node, Point::ORIGIN, parameters::compiled_alone(document, node).as_ref());
            // The wire must not replace a value that the node starts with, such as the 1 of "one minus".
            card.inputs.iter_mut().for_each(|pin| pin.is_linked = node.fields.get(&pin.name).is_some());
            is_idle_effect = card.is_idle_effect() && !matches!(wire, Some(End::Source(_)));
            // The first picture in a material is surely meant to be seen.
            let is_first_picture =
                is_first && !is_idle_effect && matches!(card.category, "Texture" | "Pattern" | "Subgraphs");
            let (pin_at, ends) = match wire {
                Some(wire) => attach(&card, wire).unzip(),
                None => (None, is_first_picture.then(|| (card.source(0), Sink::material()))),
            };
            document.place(&id, position(at - (pin_at.unwrap_or_default() - Point::ORIGIN)))?;
            if let Some((source, sink, moved)) = splice
                && let Some(wires) = card.spliced_into(source, sink)
            {
                moved.iter().try_for_each(|(id, at)| document.place(id, position(*at)))?;
                wires.iter().try_for_each(|(source, sink)| wiring::connect(document, source, sink))?;
            }
            match ends {
                Some((source, sink)) if wiring::check(document, &source, &sink).is_ok() => {
                    wiring::connect(document, &source, &sink).map(|()| (id, None))
                }
                unwired => Ok((id, unwired)),
            }
        })?;
        self.select([&*id]);
        let is_picture = kind.outputs.first().is_some_and(|port| port.ty == PortType::Color);
        if is_picture && self.tab.document().users(&id).next().is_none() {
            self.status.tell(match is_idle_effect {
                true => format!("O applies {id} to the whole material. Or drop it on a wire."),
                false => format!("B blends {id} over the material, O makes it the material, and V previews it."),
            });
        }
        self.keep_in_view(&id);
        Some((id.into(), unwired.and_then(|(source, sink)| self.connect(&source, &sink, None, at))))
    }
}

/// Where the pin of `card` that best suits a loose wire lies, and both ends of the wire once it is joined there.
fn attach(card: &Card, wire: End) -> Option<(Point, (Source, Sink))> {
    match wire {
        End::Source(source) => card.input_for(source.ty).map(|pin| (card.input_at(pin), (source, card.sink(pin)))),
        End::Sink(sink) => card.output_for(sink.ty).map(|pin| (card.output_at(pin), (card.source(pin), sink))),
    }
}
