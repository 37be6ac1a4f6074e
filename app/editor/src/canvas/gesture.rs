//! What the mouse does on the canvas.

use std::sync::Arc;
use std::time::Instant;

use iced::advanced::Shell;
use iced::advanced::mouse::click::{Click, Kind};
use iced::keyboard::{self, Key, Modifiers, key::Named};
use iced::mouse::{self, Button, Cursor, Interaction, ScrollDelta};
use iced::{Point, Rectangle, Size, Vector};

use super::camera::{Camera, View};
use super::diagram::{Card, Diagram, Shape, Wire};
use super::hit::Hit;
use super::minimap::Minimap;
use super::{Canvas, Event, Selection};
use crate::edit::wiring::{End, Sink};
use crate::widget::paint::{fraction, spanning, within};

/// A press that travels fewer pixels than this is a click.
const SLACK: f32 = 4.0;

/// Gestures hold names and not indices, because the document may change under them.
#[derive(Default)]
pub enum Gesture {
    #[default]
    None,
    Pan(Camera),
    Minimap(Minimap),
    Box,
    Move {
        held: Arc<str>,
        cards: Selection,
    },
    Resize {
        card: Arc<str>,
        size: Size,
    },
    Wire {
        end: End,
        anchor: Point,
        lifted: Option<Sink>,
    },
    Cut(Vec<Point>),
}

#[derive(Default)]
pub struct State {
    pub gesture: Gesture,
    /// In the window. iced hands a batch of events only the cursor's last place, so we follow it ourselves.
    pub pointer: Point,
    /// In the graph.
    pub start: Point,
    pub has_moved: bool,
    pressed_at: Point,
    button: Option<Button>,
    modifiers: Modifiers,
    last_click: Option<Click>,
    hover: Interaction,
    /// The camera that we last published, until the editor hands it back.
    pending: Option<Camera>,
    /// When the view last followed a drag past its edge.
    drifted_at: Option<Instant>,
}

impl State {
    pub fn update(
        &mut self,
        canvas: &Canvas,
        event: &iced::Event,
        bounds: Rectangle,
        cursor: Cursor,
        shell: &mut Shell<Event>,
    ) {
        let view = self.pending.unwrap_or(canvas.camera).on(bounds);
        let is_over = cursor.position().is_some() && bounds.contains(self.pointer);
        let published = match *event {
            iced::Event::Window(iced::window::Event::RedrawRequested(now)) => {
                self.pending = None;
                return self.drift(canvas.camera.on(bounds), now, shell);
            }
            iced::Event::Keyboard(keyboard::Event::ModifiersChanged(modifiers)) => return self.modifiers = modifiers,
            iced::Event::Keyboard(keyboard::Event::KeyPressed { key: Key::Named(Named::Escape), .. })
                if self.button.is_some() =>
            {
                (self.gesture, self.button) = (Gesture::None, None);
                None
            }
            iced::Event::Mouse(mouse::Event::CursorMoved { position }) => {
                self.pointer = position;
                if self.button.is_none() {
                    return self.hover(canvas.diagram, view, shell);
                }
                self.drag(view)
            }
            iced::Event::Mouse(mouse::Event::ButtonPressed(button)) if is_over && self.button.is_none() => {
                (self.button, self.has_moved) = (Some(button), false);
                (self.pressed_at, self.start) = (self.pointer, view.world(self.pointer));
                self.press(canvas, view, button)
            }
            iced::Event::Mouse(mouse::Event::ButtonReleased(button)) if self.button == Some(button) => {
                self.button = None;
                self.release(canvas, view, button, shell)
            }
            iced::Event::Mouse(mouse::Event::WheelScrolled { delta }) if is_over => Some(self.scroll(view, delta)),
            _ => return,
        };
        if let Some(Event::Looked(camera)) = published {
            self.pending = Some(camera);
        }
        published.into_iter().for_each(|event| shell.publish(event));
        shell.capture_event();
        shell.request_redraw();
    }

    pub fn interaction(&self, is_over: bool) -> Interaction {
        match self.gesture {
            Gesture::Pan(_) | Gesture::Move { .. } if self.has_moved => Interaction::Grabbing,
            Gesture::Wire { .. } | Gesture::Cut(_) => Interaction::Crosshair,
            _ if is_over => self.hover,
            _ => Interaction::None,
        }
    }

    fn hover(&mut self, diagram: &Diagram, view: View, shell: &mut Shell<Event>) {
        let hover = match diagram.hit(view.world(self.pointer), view.camera.zoom) {
            _ if !view.bounds.contains(self.pointer) => Interaction::None,
            Hit::Input(..) | Hit::Output(..) => Interaction::Crosshair,
            Hit::Grip(_) => Interaction::ResizingDiagonallyDown,
            _ => Interaction::None,
        };
        if std::mem::replace(&mut self.hover, hover) != hover || hover == Interaction::Crosshair {
            shell.request_redraw();
        }
    }

    /// A drag that leaves the canvas pulls the view after it, the faster the further it is.
    fn drift(&mut self, view: View, now: Instant, shell: &mut Shell<Event>) {
        let is_dragging = matches!(self.gesture, Gesture::Box | Gesture::Move { .. } | Gesture::Wire { .. });
        let inner = view.bounds.shrink(6);
        let beyond = self.pointer - within(inner, fraction(inner, self.pointer));
        if !is_dragging || !self.has_moved || inner.contains(self.pointer) {
            return self.drifted_at = None;
        }
        let seconds = self.drifted_at.replace(now).map_or(0.0, |last| (now - last).as_secs_f32().min(0.1));
        let speed = |beyond: f32| (beyond * -60.0).clamp(-900.0, 900.0) * seconds;
        if seconds > 0.0 {
            shell.publish(Event::Looked(view.camera.panned(Vector::new(speed(beyond.x), speed(beyond.y)))));
        }
        shell.request_redraw();
    }

    /// A wheel zooms. A touchpad pans, and zooms with Ctrl.
    fn scroll(&self, view: View, delta: ScrollDelta) -> Event {
        let zoomed = |steps: f32| view.camera.zoomed(1.15f32.powf(steps), view.world(self.pointer));
        Event::Looked(match delta {
            ScrollDelta::Lines { x, y } => zoomed(y).panned(Vector::new(x * 40.0, 0.0)),
            ScrollDelta::Pixels { y, .. } if self.modifiers.command() => zoomed(y / 40.0),
            ScrollDelta::Pixels { x, y } => view.camera.panned(Vector::new(x, y)),
        })
    }

    fn press(&mut self, canvas: &Canvas, view: View, button: Button) -> Option<Event> {
        if button != Button::Left || self.modifiers.alt() {
            let cuts = button == Button::Right && self.modifiers.command();
            self.gesture = if cuts { Gesture::Cut(vec![self.start]) } else { Gesture::Pan(view.camera) };
            return None;
        }
        if let Some(minimap) = Minimap::of(canvas, view).filter(|minimap| minimap.bounds.contains(self.pointer)) {
            self.gesture = Gesture::Minimap(minimap);
            return self.drag(view);
        }
        let click = Click::new(self.pointer, button, self.last_click);
        self.last_click = Some(click);
        let (diagram, is_double) = (canvas.diagram, click.kind() == Kind::Double);
        self.gesture = match diagram.hit(self.start, view.camera.zoom) {
            Hit::Output(card, pin) => {
                Gesture::Wire { end: End::Source(card.source(pin)), anchor: card.output_at(pin), lifted: None }
            }
            Hit::Input(card, pin) => {
                let sink = card.sink(pin);
                match diagram.wires.iter().find(|wire| wire.to.1 == pin && diagram.cards[wire.to.0].id == card.id) {
                    Some(wire) => Gesture::Wire {
                        end: End::Source(wire.source()),
                        anchor: diagram.ends(wire).0,
                        lifted: Some(sink),
                    },
                    None => Gesture::Wire { end: End::Sink(sink), anchor: card.input_at(pin), lifted: None },
                }
            }
            Hit::Grip(card) => Gesture::Resize { card: card.id.clone(), size: card.bounds.size() },
            Hit::Card(card) if self.modifiers.command() && self.modifiers.shift() => {
                return Some(Event::Previewed(card.id.clone()));
            }
            Hit::Card(card) if is_double => return Some(Event::Opened(card.id.clone())),
            Hit::Card(card) => return Some(self.grab(canvas, card)),
            Hit::Wire(wire) if is_double => {
                return Some(Event::Rerouted { source: wire.source(), sink: diagram.sink(wire), at: self.start });
            }
            Hit::Nothing if is_double => return Some(Event::Searched(self.start)),
            Hit::Wire(_) | Hit::Nothing => Gesture::Box,
        };
        None
    }

    fn extends(&self) -> bool {
        self.modifiers.shift() || self.modifiers.command()
    }

    fn grab(&mut self, canvas: &Canvas, card: &Card) -> Event {
        let was_selected = canvas.selection.contains(&card.id);
        let mut selection = if self.extends() || was_selected { canvas.selection.clone() } else { Selection::new() };
        if self.extends() && was_selected {
            selection.remove(&card.id);
            return Event::Selected(selection);
        }
        selection.insert(card.id.clone());
        let all = &canvas.diagram.cards;
        let frames: Vec<_> =
            all.iter().filter(|other| other.shape == Shape::Frame && selection.contains(&other.id)).collect();
        let framed = all.iter().filter(|other| frames.iter().any(|frame| other.bounds.is_within(&frame.bounds)));
        let cards = framed.map(|other| &other.id).chain(&selection).cloned().collect();
        self.gesture = Gesture::Move { held: card.id.clone(), cards };
        Event::Selected(selection)
    }

    fn drag(&mut self, view: View) -> Option<Event> {
        self.has_moved |= self.pointer.distance(self.pressed_at) > SLACK;
        match &mut self.gesture {
            Gesture::Pan(camera) if self.has_moved => {
                return Some(Event::Looked(camera.panned(self.pointer - self.pressed_at)));
            }
            Gesture::Minimap(minimap) => {
                return Some(Event::Looked(Camera { centre: minimap.world(self.pointer), ..view.camera }));
            }
            Gesture::Cut(stroke) => stroke.push(view.world(self.pointer)),
            _ => {}
        }
        None
    }

    /// How far the drag has gone, in whole units of the graph.
    pub fn travel(&self, view: View) -> Vector {
        let travel = view.world(self.pointer) - self.start;
        if self.has_moved { Vector::new(travel.x.round(), travel.y.round()) } else { Vector::ZERO }
    }

    pub fn resized(&self, size: Size, view: View) -> Size {
        let travel = self.travel(view);
        Size::new((size.width + travel.x).max(80.0), (size.height + travel.y).max(60.0))
    }

    /// The wire that a dragged node would be spliced into. Only a node with no wires of its own is.
    pub fn splice<'a>(&self, diagram: &'a Diagram, cards: &Selection, view: View) -> Option<&'a Wire> {
        let card = diagram.card(cards.first().filter(|_| cards.len() == 1 && self.has_moved)?)?;
        if card.inputs.iter().chain(&card.outputs).any(|pin| pin.is_linked) {
            return None;
        }
        let suits = |wire: &Wire| card.input_for(wire.ty).and(card.output_for(diagram.sink(wire).ty)).is_some();
        diagram.wire_near(card.bounds.center() + self.travel(view), card.bounds.height.min(120.0) / 2.0, suits)
    }

    fn release(&mut self, canvas: &Canvas, view: View, button: Button, shell: &mut Shell<Event>) -> Option<Event> {
        let (diagram, at) = (canvas.diagram, view.world(self.pointer));
        match std::mem::take(&mut self.gesture) {
            Gesture::Pan(_) if button == Button::Right && !self.has_moved => {
                if let Some(card) = diagram.card_at(at).filter(|card| !canvas.selection.contains(&card.id)) {
                    shell.publish(Event::Selected([card.id.clone()].into()));
                }
                Some(Event::Menu(at))
            }
            Gesture::Box => {
                let area = spanning(self.start, at);
                let is_caught = |card: &&Card| match card.shape {
                    Shape::Frame => card.bounds.is_within(&area),
                    _ => self.has_moved && card.bounds.intersects(&area.expand(0.5)),
                };
                let kept = canvas.selection.iter().filter(|_| self.extends());
                Some(Event::Selected(
                    diagram.cards.iter().filter(is_caught).map(|other| &other.id).chain(kept).cloned().collect(),
                ))
            }
            Gesture::Move { held, .. } if !self.has_moved => (!self.extends()).then(|| Event::Selected([held].into())),
            _ if !self.has_moved => None,
            Gesture::Move { cards, .. } => {
                let onto = self.splice(diagram, &cards, view).map(|wire| (wire.source(), diagram.sink(wire)));
                Some(Event::Moved { cards, by: self.travel(view), onto })
            }
            Gesture::Resize { card, size } => Some(Event::Resized { card, size: self.resized(size, view) }),
            Gesture::Wire { end, lifted, .. } => {
                match diagram.landing(&end, at, view.camera.zoom).and_then(|(other, _)| end.clone().with(other)) {
                    Some((_, sink)) if lifted.as_ref() == Some(&sink) => None,
                    Some((source, sink)) => Some(Event::Wired { source, sink, lifted, at }),
                    None => Some(lifted.map_or(Event::Dropped { end, at }, |sink| Event::Cut(vec![sink]))),
                }
            }
            Gesture::Cut(stroke) => {
                let is_cut =
                    |wire: &&Wire| stroke.windows(2).any(|piece| diagram.curve(wire).crosses(piece[0], piece[1]));
                let cut: Vec<_> = diagram.wires.iter().filter(is_cut).map(|wire| diagram.sink(wire)).collect();
                (!cut.is_empty()).then_some(Event::Cut(cut))
            }
            Gesture::None | Gesture::Pan(_) | Gesture::Minimap(_) => None,
        }
    }
}
