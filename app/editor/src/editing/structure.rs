//! The commands that build around the selection: layers, frames and subgraphs.

use std::path::PathBuf;

use fourpass_graph::{BUILTIN_PREFIX, Diagnostic, Fields, Link, OUTPUT, PortType, Value, portable_name};
use iced::{Point, Rectangle, Size};

use super::{Event, Home, Message, TabEditor};
use crate::canvas::diagram::WIDTH;
use crate::edit::placing::{self, position};
use crate::edit::wiring::{self, Sink, Source};
use crate::edit::{group, parameters, paths};
use crate::popup::Prompt;
use crate::popup::name::NameDialog;
use crate::store::{LIBRARY, material};
use crate::subgraphs::Entrance;
use crate::tab::Change;
use crate::{canvas, inspector};

impl TabEditor<'_> {
    pub(super) fn connect_to_output(&mut self) -> Option<Event> {
        let card = self.tab.selected_source()?;
        let shown = self.tab.document().node(OUTPUT)?.fields.get("color").and_then(Value::as_text);
        // By itself, an effect with nothing to work on would make the material plain grey.
        if let Some(link) =
            shown.filter(|link| card.is_idle_effect() && !self.tab.document().feeds(&card.id, Link::parse(link).node))
        {
            let source = Source { link: link.to_owned(), ty: PortType::Color };
            let wires = [(source, card.sink(0)), (card.source(0), Sink::material())];
            self.edit(Change::Value, |document| {
                wires.iter().try_for_each(|(source, sink)| wiring::connect(document, source, sink))
            });
            return None;
        }
        self.connect(&card.source(0), &Sink::material(), None, card.output_at(0))
    }

    /// Puts a Blend before the output, with the selected node as its layer. Half opaque, it shows both.
    pub(super) fn layer(&mut self) -> Option<Event> {
        let tab = &*self.tab;
        let Some(base) = tab.document().node(OUTPUT)?.fields.get("color").and_then(Value::as_text) else {
            return self.connect_to_output();
        };
        let (below, layer) = (tab.diagram.card(Link::parse(base).node)?.bounds, tab.selected_source()?);
        let (source, fields) = (layer.source(0), Fields::new().with("base", base).with("opacity", 0.5));
        let right = (below.x + below.width).max(layer.bounds.x + WIDTH);
        let wanted = Point::new(right + placing::GAP, (below.y + layer.bounds.y) / 2.0);
        let at = placing::free_spot(&tab.diagram, wanted, Size::new(WIDTH, 160.0), Rectangle::INFINITE, |card| {
            &*card.id != OUTPUT
        });
        let output = tab.diagram.card(OUTPUT)?.bounds;
        let beside = Point::new(output.x.max(at.x + WIDTH + placing::GAP), output.y);
        let id = self.edit(Change::Layout, |document| {
            let id = document.add("blend", "Blend", fields);
            let sink = Sink { node: id.as_str().into(), port: "layer".to_owned(), ty: PortType::Color };
            wiring::connect(document, &source, &sink)?;
            document.set(OUTPUT, "color", id.as_str())?;
            document.place(&id, position(at))?;
            document.place(OUTPUT, position(beside)).map(|()| id)
        })?;
        self.keep_in_view(&id);
        self.keep_in_view(OUTPUT);
        self.select([id]);
        None
    }

    pub(super) fn enframe(&mut self) -> Option<Event> {
        let area = placing::frame_around(self.tab.diagram.extent(|card| self.tab.selection.contains(&card.id))?);
        let fields = Fields::new().with("size", position(Point::new(area.width, area.height)));
        let id = self.edit(Change::Layout, |document| {
            let id = document.add("frame", "Frame", fields);
            document.place(&id, position(area.position())).map(|()| id)
        })?;
        self.select([id]);
        Some(Event::Focus(inspector::TEXT_ID))
    }

    pub(super) fn arrange(&mut self) -> Option<()> {
        let mut arranged = self.tab.laid_out();
        let result = placing::arrange(&mut arranged, &self.tab.diagram);
        self.edit(Change::Layout, |document| result.map(|()| *document = arranged))?;
        self.frame_all();
        Some(())
    }

    pub(super) fn ask_for_group(&self) -> Event {
        let dialog = NameDialog {
            title: "Name the subgraph",
            detail: "It becomes a file beside this material. In your library, every material can find it.",
            name: format!("{}_group", self.tab.title()),
            answers: &["Group", "Group into my library"],
        };
        let group = |name, answer| Message::Group(name, if answer == 0 { Home::BesideMaterial } else { Home::Library });
        Event::Ask(Prompt::Name(dialog, Box::new(group)))
    }

    pub(super) fn group(&mut self, name: &str, home: Home) -> Option<()> {
        let tab = &*self.tab;
        let members = tab.document().nodes().filter(|node| tab.selection.contains(&node.id) && group::can_join(node));
        let members: canvas::Selection = members.map(|node| node.id.clone()).collect();
        members.first()?;
        let file = self.free_file(&portable_name(&name.replace(['/', '\\', '.', ' '], "_")), home)?;
        let width = |link: &str| {
            let link = Link::parse(link);
            link.swizzle.map(str::len).or_else(|| wiring::width(tab.diagram.type_of(link)))
        };
        let mut outer = tab.laid_out();
        let grouped = group::group(&mut outer, &members, (&file, &paths::written(&file, tab.folder())), width);
        let grouped = grouped.map_err(|_| {
            Diagnostic::error("a wire leaves these nodes and comes back to them; select the nodes on its way too")
        });
        match grouped.and_then(|(id, inner)| inner.save(&file).map(|()| id)) {
            Ok(id) => {
                self.edit(Change::Layout, |document| Ok(std::mem::replace(document, outer)))?;
                self.status
                    .tell(format!("The nodes are now in {}. Double-click to enter it.", file.file_name()?.display()));
                self.select([id]);
                Some(())
            }
            Err(error) => {
                self.status.report(&error);
                None
            }
        }
    }

    pub(super) fn enter_subgraph(&mut self) -> Option<Event> {
        let entrance = Entrance::through(self.tab, &self.tab.selected()?.id)?;
        if let Some(name) = entrance.written.strip_prefix(BUILTIN_PREFIX) {
            return Some(Event::Ask(Prompt::Question {
                title: format!("Edit a copy of {name}?"),
                detail: "It is built into Fourpass. The copy goes beside this material, and this node uses it."
                    .to_owned(),
                answers: vec![("Edit a copy", Message::CopyBuiltin(entrance.node))],
            }));
        }
        if entrance.file.starts_with(self.editing.folders.samples()) {
            self.status.tell("This is a sample's subgraph. Saving it asks where your copy should go.");
        } else {
            self.status.clear();
        }
        Some(Event::Enter(entrance))
    }

    /// Gives a node a file of its own in place of its built-in subgraph, and enters that.
    pub(super) fn copy_builtin(&mut self, id: &str) -> Option<Event> {
        let written = parameters::written_file(self.tab.document().node(id)?)?;
        let file = self.free_file(written.strip_prefix(BUILTIN_PREFIX)?, Home::BesideMaterial)?;
        let copied = self.tab.document().library.builtin(written).and_then(|builtin| builtin.save(&file));
        copied.map_err(|error| self.status.report(&error)).ok()?;
        let written = paths::written(&file, self.tab.folder());
        self.edit(Change::Value, |document| document.set(id, "file", written))?;
        self.select([id]);
        self.enter_subgraph()
    }

    /// For a new subgraph. Until the material has a file, the editor's own folder stands for the material's.
    fn free_file(&self, name: &str, home: Home) -> Option<PathBuf> {
        let folder = match home {
            Home::BesideMaterial => self.tab.folder().map_or_else(|| self.editing.folders.drafts(), ToOwned::to_owned),
            Home::Library => self.editing.folders.data.join(LIBRARY),
        };
        material::alternatives(&folder.join(format!("{name}{}", material::EXTENSION))).find(|file| !file.exists())
    }
}
