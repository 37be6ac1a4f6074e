//! What the canvas, the inspector and the searches do to the open material.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Body, Document, EditError, Field, Fields, Kind, Link, NodeDef, PathKind, PortType, Value};
use iced::widget::operation;
use iced::{Point, Rectangle, Size, Task, Vector};

use super::Editor;
use crate::canvas::diagram::{self, Card};
use crate::canvas::{self, Selection};
use crate::edit::address::Address;
use crate::edit::placing::position;
use crate::edit::wiring::{self, End, Refusal, Sink, Source};
use crate::edit::{self, clipboard, paths, placing};
use crate::inspector;
use crate::popup::Popup;
use crate::popup::path::{IMAGES, Question, VIDEOS, Wanted, has_extension};
use crate::tab::Change;
use crate::worker::pixels;

/// The field that lists the images of an animation.
const FRAMES: &str = "frames";

/// Points are in the graph's coordinates.
#[derive(Clone, Debug)]
pub enum Message {
    Add { kind: &'static NodeDef, at: Point, wire: Option<End> },
    AddImage(PathBuf),
    Connect { source: Source, sink: Sink, lifted: Option<Sink>, at: Point },
    SetFile(Address, PathBuf),
    Paste(Option<String>),
    Reveal(Arc<str>),
}

impl From<Message> for super::Message {
    fn from(message: Message) -> Self {
        Self::Edit(message)
    }
}

pub fn file_question(kind: PathKind) -> Question {
    let (title, extensions) = match kind {
        PathKind::Video => ("Choose a video", VIDEOS),
        PathKind::Material => ("Choose a material", &["ron"][..]),
        PathKind::Image | PathKind::Game => ("Choose an image", IMAGES),
    };
    Question { title, verb: "Choose", wanted: Wanted::File, extensions }
}

impl Editor {
    /// Changes the open material, or says why it cannot.
    pub(super) fn edit<T>(
        &mut self,
        kind: Change,
        change: impl FnOnce(&mut Document) -> Result<T, EditError>,
    ) -> Option<T> {
        self.status.said = None;
        self.tab_mut()?.edit(kind, change).map_err(|error| self.status.refuse(format_args!("{error}."))).ok()
    }

    pub(super) fn select(&mut self, selection: impl IntoIterator<Item = impl Into<Arc<str>>>) -> Option<()> {
        self.tab_mut().map(|tab| tab.selection = selection.into_iter().map(Into::into).collect())
    }

    /// Where new nodes go: under the pointer, or else in free space near the middle of the view.
    pub(super) fn drop_point(&self) -> Option<Point> {
        let tab = self.tab()?;
        let pointed =
            self.pointer.filter(|&at| self.canvas.contains(at)).map(|at| tab.camera.on(self.canvas).world(at));
        let start = pointed.unwrap_or(tab.camera.centre - Vector::new(diagram::WIDTH, 60.0));
        Some(placing::free_spot(
            &tab.diagram,
            start,
            Size::new(220.0, 130.0),
            tab.camera.on(self.canvas).visible(),
            |_| true,
        ))
    }

    pub(super) fn on_edit(&mut self, message: Message) -> Option<Task<super::Message>> {
        match message {
            Message::Add { kind, at, wire } => {
                let (id, task) =
                    self.add_node(&edit::id_for(kind.name), kind, edit::starting_fields(kind.name), at, wire)?;
                return task.or_else(|| match kind.fields.first()? {
                    &Field { name, kind: Kind::Path(path), .. } => self.browse(Address::new(Some(id), name), path),
                    Field { name: FRAMES, .. } => {
                        self.browse(Address::new(Some(id), FRAMES).item(0).field("image"), PathKind::Image)
                    }
                    Field { kind: Kind::Text, .. } => Some(operation::focus(inspector::TEXT_ID)),
                    _ => None,
                });
            }
            Message::AddImage(file) => {
                let kind = self.tab()?.document().library.node(if has_extension(&file, IMAGES) {
                    "Texmap"
                } else {
                    "Video"
                })?;
                let fields = Fields::new().with(kind.fields.first()?.name, paths::written(&file, self.tab()?.folder()));
                self.add_node(&stem(&file), kind, fields, self.drop_point()?, None)?;
                self.last_folder = file.parent().map(Path::to_owned);
            }
            Message::Connect { source, sink, lifted, at } => {
                match wiring::check(self.tab()?.document(), &source, &sink) {
                    Err(refusal @ Refusal::Cycle) => self.status.refuse(refusal),
                    Err(refusal) => return self.search_components(&refusal, &source, &sink, lifted.as_ref(), at),
                    Ok(()) => self.edit(Change::Value, |document| {
                        lifted.iter().try_for_each(|old| document.reset(&old.node, &old.port))?;
                        wiring::connect(document, &source, &sink)
                    })?,
                }
            }
            Message::SetFile(address, file) => self.set_file(&address, &file)?,
            Message::Paste(text) => match Document::parse(&text.unwrap_or_default(), None, fourpass_nodes::library()) {
                Ok(part) if part.nodes().len() > 1 => self.paste(part, self.drop_point()?)?,
                _ => self.status.refuse("The clipboard holds no nodes."),
            },
            Message::Reveal(id) => {
                let tab = self.tab_mut()?;
                tab.camera = canvas::camera::Camera {
                    centre: tab.diagram.card(&id)?.bounds.center(),
                    zoom: tab.camera.zoom.max(0.8),
                };
                (tab.selection, tab.is_auto_framed) = ([id].into(), false);
            }
        }
        None
    }

    /// The task, if any, asks which components the wire should carry.
    fn add_node(
        &mut self,
        name: &str,
        kind: &NodeDef,
        fields: Fields,
        at: Point,
        wire: Option<End>,
    ) -> Option<(Arc<str>, Option<Task<super::Message>>)> {
        let (id, pending) = self.edit(Change::Layout, |document| {
            let is_first = document.nodes().len() == 1;
            let id = document.add(name, kind.name, fields);
            let card = Card::new(document.node(&id).ok_or(EditError::NoSuchNode(id.clone()))?, Point::ORIGIN, None);
            let (pin_at, pair) = match wire {
                Some(End::Source(source)) => {
                    card.input_for(source.ty).map(|pin| (card.input_at(pin), Some((source, card.sink(pin)))))
                }
                Some(End::Sink(sink)) => {
                    card.output_for(sink.ty).map(|pin| (card.output_at(pin), Some((card.source(pin), sink))))
                }
                // The first picture in a material is surely meant to be seen.
                None if is_first && matches!(kind.category, "Texture" | "Pattern") => {
                    Some((Point::ORIGIN, Some((card.source(0), Sink::material()))))
                }
                None => None,
            }
            .unwrap_or_default();
            document.place(&id, position(at - (pin_at - Point::ORIGIN)))?;
            match pair {
                Some((source, sink)) if wiring::check(document, &source, &sink).is_ok() => {
                    wiring::connect(document, &source, &sink).map(|()| (id, None))
                }
                pending => Ok((id, pending)),
            }
        })?;
        self.select([&*id])?;
        let is_picture = kind.outputs.first().is_some_and(|port| port.ty == PortType::Color);
        if is_picture && self.tab()?.document().users(&id).next().is_none() {
            self.status.tell(format!("B blends {id} over the material, O makes it the material, and V previews it."));
        }
        self.keep_in_view(&id);
        Some((
            id.into(),
            pending.and_then(|(source, sink)| self.on_edit(Message::Connect { source, sink, lifted: None, at })),
        ))
    }

    /// Zooms out, if that is what it takes to see the top of this node.
    pub(super) fn keep_in_view(&mut self, id: &str) -> Option<()> {
        let (canvas, tab) = (self.canvas, self.tab_mut()?);
        let (visible, bounds) = (tab.camera.on(canvas).visible(), tab.diagram.card(id)?.bounds);
        if !(Rectangle { height: bounds.height.min(90.0), ..bounds }).is_within(&visible) {
            let seen = tab.diagram.extent(|card| &*card.id == id || visible.contains(card.bounds.center()))?;
            let framing = canvas::camera::Camera::framing(seen, canvas.size());
            tab.camera = canvas::camera::Camera { zoom: framing.zoom.min(tab.camera.zoom), ..framing };
        }
        Some(())
    }

    fn browse(&mut self, address: Address, kind: PathKind) -> Option<Task<super::Message>> {
        self.ask_path(file_question(kind), self.last_folder.clone(), "", move |file| {
            Message::SetFile(address.clone(), file).into()
        })
    }

    /// A node that still has its first name takes that of its file. A first frame brings those numbered after it.
    fn set_file(&mut self, address: &Address, file: &Path) -> Option<()> {
        self.last_folder = file.parent().map(Path::to_owned);
        let node = self.tab()?.document().node(address.node.as_ref()?)?;
        let is_unnamed = node.id.trim_end_matches(|letter: char| letter == '_' || letter.is_ascii_digit())
            == edit::id_for(&node.kind);
        let (id, renames) = (node.id.clone(), is_unnamed && node.fields.get(&address.field).is_none());
        let is_first_frame = address.field == FRAMES && node.fields.get(FRAMES).is_none();
        let folder = self.tab()?.folder();
        let frame = |file: PathBuf| Value::from(Fields::new().with("image", paths::written(&file, folder)));
        let (address, value) = match is_first_frame {
            true => {
                (&Address::new(Some(id.clone()), FRAMES), paths::sequence(file).map(frame).collect::<Vec<_>>().into())
            }
            false => (address, paths::written(file, folder).into()),
        };
        let id = self.edit(if renames { Change::Layout } else { Change::Value }, |document| {
            address.put(document, Some(value))?;
            let name = if renames { document.unique_id(&stem(file)) } else { id.to_string() };
            if renames { document.rename(&id, &name).map(|()| name) } else { Ok(name) }
        })?;
        self.select([id])
    }

    pub(super) fn paste(&mut self, part: Document, corner: Point) -> Option<()> {
        let folder = self.tab()?.folder().map(Path::to_owned);
        let pasted = self
            .edit(Change::Layout, |document| clipboard::paste(document, part, position(corner), folder.as_deref()))?;
        self.select(pasted)
    }

    pub(super) fn on_canvas(&mut self, event: canvas::Event) -> Option<Task<super::Message>> {
        use canvas::Event;
        let tab = super::find(&mut self.tabs, self.front?)?;
        match event {
            Event::Placed(bounds) => {
                self.canvas = bounds;
                self.tabs
                    .iter_mut()
                    .filter(|tab| tab.is_auto_framed)
                    .for_each(|tab| tab.frame(bounds.size(), |_| true));
            }
            Event::Looked(camera) => (tab.camera, tab.is_auto_framed) = (camera, false),
            Event::Selected(selection) => tab.selection = selection,
            Event::Moved { cards, by, onto } => self.move_cards(&cards, by, onto)?,
            Event::Resized { card, size } => {
                self.edit(Change::Value, |document| {
                    document.set(&card, "size", position(Point::new(size.width, size.height)))
                })?;
            }
            Event::Wired { source, sink, lifted, at } => {
                return self.on_edit(Message::Connect { source, sink, lifted, at });
            }
            Event::Dropped { end, at } => return self.search_nodes(at, Some(end)),
            Event::Cut(sinks) => {
                self.edit(Change::Value, |document| sinks.iter().try_for_each(|it| document.reset(&it.node, &it.port)))?
            }
            Event::Rerouted { source, sink, at } => {
                let id = self.edit(Change::Layout, |document| {
                    let id = document.add("reroute", "Reroute", Fields::new().with("value", source.link));
                    document.place(&id, position(at - Vector::new(diagram::KNOT, diagram::KNOT) * 0.5))?;
                    document.set(&sink.node, &sink.port, id.as_str()).map(|()| id)
                })?;
                self.select([id])?;
            }
            Event::Opened(id) => {
                let node = tab.document().node(&id)?;
                return match node.definition?.body {
                    Body::Subgraph => self.enter_subgraph(),
                    _ if node.definition?.outputs.is_empty() => Some(operation::focus(inspector::TEXT_ID)),
                    _ => self.on_canvas(Event::Previewed(id)),
                };
            }
            Event::Previewed(id) => {
                let has_picture = !tab.diagram.card(&id)?.outputs.is_empty();
                tab.stage.node = Some(id).filter(|id| has_picture && tab.stage.node.as_ref() != Some(id));
            }
            Event::Searched(at) => return self.search_nodes(at, None),
            Event::Menu(at) => {
                let (at, has_selection) = (tab.camera.on(self.canvas).screen(at), !tab.selection.is_empty());
                self.open_context_menu(at, has_selection);
            }
        }
        None
    }

    fn move_cards(&mut self, cards: &Selection, by: Vector, onto: Option<(Source, Sink)>) -> Option<()> {
        let diagram = &self.tab()?.diagram;
        let mut moved: Vec<_> =
            cards.iter().filter_map(|id| Some((id.clone(), diagram.card(id)?.bounds.position() + by))).collect();
        let splice = onto.and_then(|(source, sink)| {
            let card = diagram.card(cards.first()?)?;
            let (input, output) = (card.sink(card.input_for(source.ty)?), card.source(card.output_for(sink.ty)?));
            moved.extend(placing::making_room(diagram, Link::parse(&source.link).node, card.bounds + by, &sink.node));
            Some([(source, input), (output, sink)])
        });
        self.edit(Change::Layout, |document| {
            moved.iter().try_for_each(|(id, at)| document.place(id, position(*at)))?;
            splice.iter().flatten().try_for_each(|(source, sink)| wiring::connect(document, source, sink))
        })
    }

    pub(super) fn on_inspector(&mut self, event: inspector::Event) -> Option<Task<super::Message>> {
        use inspector::Event;
        match event {
            Event::Set(address, value) => self.edit(Change::Value, |document| address.put(document, value))?,
            Event::Dragged(address, value) => self.edit(Change::Drag, |document| address.put(document, Some(value)))?,
            Event::Released => self.tab_mut()?.end_drag(),
            Event::Renamed(id, name) => {
                let was_selected = self.tab()?.selection.contains(&id);
                self.edit(Change::Layout, |document| document.rename(&id, &name))?;
                self.tab_mut()?.selection.extend(was_selected.then(|| name.into()));
            }
            Event::Refused(reason) => self.status.refuse(reason),
            Event::Jumped(id) => self.select([id])?,
            Event::Browsed(address, kind) => return self.browse(address, kind),
            Event::Viewed(file) => {
                let swatch = self.tab()?.images.get(&file)?;
                let (width, height) = swatch.texture.size();
                let title = format!("{}   {width} × {height}", file.file_name()?.display());
                self.popup =
                    Some(Popup::Image { title, picture: pixels::reduced(&swatch.texture, swatch.layer, 1024) });
            }
            Event::Reloaded => return self.run(crate::command::Command::ReloadImages),
        }
        None
    }
}

fn stem(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().split('.').next().unwrap_or_default().to_owned()
}
