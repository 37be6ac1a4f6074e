//! The ramp and curve editors: lists of records that each have a place and a value.

use fourpass_graph::{Field, Fields, Kind, PortType, Settings, Value, Vector};
use iced::advanced::Shell;
use iced::mouse::{self, Cursor, Interaction};
use iced::{Point, Rectangle};

use super::plot::{Plot, Window};
use super::{Event, Message, color};
use crate::edit::address::Address;
use crate::theme;
use crate::widget::control::Control;
use crate::widget::paint::{Painter, fraction};

/// A record that starts with a number, which is its place, and a value.
#[derive(Clone, Copy)]
pub struct Keyed {
    pub definitions: &'static [Field],
    pub is_ramp: bool,
}

impl Keyed {
    pub fn of(kind: Kind) -> Option<Self> {
        let Kind::List(&Kind::Record(definitions @ [place, value, ..])) = kind else { return None };
        match (place.kind, value.kind) {
            (Kind::Constant(PortType::Number, Some(_)), Kind::Constant(ty, Some(_))) => {
                Some(Self { definitions, is_ramp: ty == PortType::Color })
            }
            _ => None,
        }
    }

    fn read(self, key: &Value) -> (f64, Vector) {
        let settings = Settings::of(Some(key), self.definitions);
        (settings.number(self.definitions[0].name), settings.vector(self.definitions[1].name).unwrap_or(0.0.into()))
    }

    fn written(self, old: Option<&Value>, place: f64, value: Vector) -> Value {
        let fields = old.and_then(Value::as_record).cloned().unwrap_or_else(Fields::new);
        fields.with(self.definitions[0].name, place).with(self.definitions[1].name, value).into()
    }

    /// The keys, or two that run from 0 to 1 for a list that has none yet.
    pub fn keys(self, list: Option<&Value>) -> Vec<Value> {
        let plain = |end: f64| self.written(None, end, Vector::from_fn(if self.is_ramp { 3 } else { 1 }, |_| end));
        list.and_then(Value::as_list)
            .filter(|keys| !keys.is_empty())
            .map_or(vec![plain(0.0), plain(1.0)], <[_]>::to_vec)
    }

    /// The stretch to show: the place's slider if it has one, and otherwise a little more than the keys.
    pub fn extent(self, list: Option<&Value>) -> (f64, f64) {
        let (start, end) = self.definitions[0].slider.unwrap_or((0.0, 0.0));
        let positions = self.keys(list).into_iter().map(|key| self.read(&key).0);
        let (start, last) = positions.fold((start, end), |(low, high), place| (low.min(place), high.max(place)));
        (start, if self.definitions[0].slider.is_some() { last } else { last + ((last - start) * 0.2).max(0.1) })
    }
}

/// Click to add a key, drag to move it, right-click to remove it.
pub struct KeyEditor<'a> {
    pub address: Address,
    pub keyed: Keyed,
    pub keys: Vec<Value>,
    pub plot: &'a Plot,
    pub picked: usize,
    /// Whether `keys` only stand in for a list that has none.
    pub is_blank: bool,
}

/// A key being dragged. The window holds still meanwhile, or it would run away from the pointer.
pub struct Drag {
    keys: Vec<Value>,
    held: usize,
    window: Window,
}

impl KeyEditor<'_> {
    fn area(&self, bounds: Rectangle) -> Rectangle {
        if self.keyed.is_ramp { Rectangle { height: bounds.height - 8.0, ..bounds.shrink([0, 6]) } } else { bounds }
    }

    fn knob(&self, key: &Value, area: Rectangle, window: Window) -> Point {
        let (place, value) = self.keyed.read(key);
        let point = window.screen(area, place, value.at(0));
        if self.keyed.is_ramp { Point::new(point.x, area.y + area.height) } else { point }
    }

    fn key_near(&self, point: Point, area: Rectangle) -> Option<usize> {
        let window = self.plot.window();
        let distance = |key| match self.knob(key, area, window) {
            knob if self.keyed.is_ramp => (knob.x - point.x).abs(),
            knob => knob.distance(point),
        };
        let near = self.keys.iter().map(distance).enumerate().filter(|(_, distance)| *distance <= 9.0);
        near.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, _)| index)
    }

    /// Moves the held key, and keeps the list in order.
    fn drag(&self, drag: &Drag, at: Point) -> Message {
        let ((place, height), mut keys) = (drag.window.value(at), drag.keys.clone());
        let held = keys.remove(drag.held);
        let (_, old) = self.keyed.read(&held);
        let value = if self.keyed.is_ramp {
            old
        } else {
            Vector::from_fn(old.width(), |i| if i == 0 { height } else { old.at(i) })
        };
        let index = keys.iter().filter(|key| self.keyed.read(key).0 <= place).count();
        keys.insert(index, self.keyed.written(Some(&held), place, value));
        Message::Keyed(index, Some(Event::Dragged(self.address.clone(), keys.into())))
    }
}

impl Control<Message> for KeyEditor<'_> {
    type State = Option<Drag>;

    fn draw(&self, drag: &Option<Drag>, painter: &mut Painter, bounds: Rectangle, _: Cursor) {
        let (area, window) = (self.area(bounds), drag.as_ref().map_or_else(|| self.plot.window(), |drag| drag.window));
        if self.keyed.is_ramp {
            let stretch = ((window.x.1 - window.x.0) / (self.plot.end - self.plot.start)) as f32;
            color::band(painter, area, |across| color::opaque(self.plot.at(across * stretch)));
        } else {
            self.plot.draw(painter, area, window);
        }
        painter.layer(bounds.expand(6), |painter| {
            for (index, key) in self.keys.iter().enumerate() {
                let ring = if index == self.picked { theme::TEXT } else { theme::FAINT };
                let (radius, fill) =
                    if self.keyed.is_ramp { (7.0, color::opaque(self.keyed.read(key).1)) } else { (5.5, theme::PANEL) };
                painter.dot(self.knob(key, area, window), radius, fill, ring, 2.0);
            }
        });
    }

    fn update(
        &self,
        drag: &mut Option<Drag>,
        event: &iced::Event,
        bounds: Rectangle,
        cursor: Cursor,
        shell: &mut Shell<Message>,
    ) {
        let (iced::Event::Mouse(event), Some(point)) = (event, cursor.land().position()) else { return };
        let (area, is_over) = (self.area(bounds), cursor.is_over(bounds.expand(4)));
        let message = match (event, &*drag) {
            (mouse::Event::ButtonPressed(mouse::Button::Left), _) if is_over => {
                let (near, at, mut keys) = (self.key_near(point, area), fraction(area, point), self.keys.clone());
                if near.is_none() {
                    let (width, there) = (self.keyed.read(&keys[0]).1.width(), self.plot.at(at.x));
                    let part = |i: usize| if i < 3 { (there.at(i) * 1e3).round() / 1e3 } else { 1.0 };
                    keys.push(self.keyed.written(
                        None,
                        0.0,
                        Vector::from_fn(if self.keyed.is_ramp { 3 } else { width }, part),
                    ));
                }
                let drag = drag.insert(Drag { held: near.unwrap_or(keys.len() - 1), keys, window: self.plot.window() });
                let written = self.is_blank.then(|| Event::Dragged(self.address.clone(), self.keys.clone().into()));
                near.map_or_else(|| self.drag(drag, at), |index| Message::Keyed(index, written))
            }
            (mouse::Event::ButtonPressed(mouse::Button::Right), None) if is_over => {
                let Some(index) = self.key_near(point, area) else { return };
                Message::set(&self.address.item(index), None)
            }
            (mouse::Event::CursorMoved { .. }, Some(drag)) => self.drag(drag, fraction(area, point)),
            (mouse::Event::ButtonReleased(mouse::Button::Left), Some(_)) => {
                *drag = None;
                Event::Released.into()
            }
            _ => return,
        };
        shell.publish(message);
        shell.capture_event();
    }

    fn interaction(&self, drag: &Option<Drag>, bounds: Rectangle, cursor: Cursor) -> Interaction {
        match cursor.position_over(bounds) {
            _ if drag.is_some() => Interaction::Grabbing,
            Some(point) if self.key_near(point, self.area(bounds)).is_some() => Interaction::Grab,
            Some(_) => Interaction::Crosshair,
            None => Interaction::None,
        }
    }
}
