//! The list of a model's slots. It draws only the rows in view, since a level has hundreds and is redrawn as it flies.

use iced::advanced::Shell;
use iced::mouse::{self, Button, Cursor, Interaction, ScrollDelta};
use iced::{Color, Point, Rectangle};

use super::measuring::{Cost, Fitness};
use super::{Message, OpenModel};
use crate::edit::paths;
use crate::tabs::Tabs;
use crate::widget::control::Control;
use crate::widget::paint::{Painter, TextStyle};
use crate::{theme, widget};

const ROW: f32 = 38.0;
const MARGIN: f32 = 10.0;
/// The widths of the columns of passes, bytes and fit.
pub const COLUMNS: [f32; 3] = [46.0, 66.0, 88.0];

pub struct SlotList<'a> {
    pub model: &'a OpenModel,
    pub tabs: &'a Tabs,
}

#[derive(Default)]
pub struct State {
    /// In pixels.
    scroll: f32,
    /// The slot that the button went down on.
    pressed: Option<usize>,
}

/// A piece of text in a row.
struct Cell {
    bounds: Rectangle,
    text: String,
    style: TextStyle,
}

impl SlotList<'_> {
    fn count(&self) -> usize {
        self.model.contents.as_ref().map_or(0, |contents| contents.opened.slots.len())
    }

    fn scroll(&self, state: &State, bounds: Rectangle) -> f32 {
        state.scroll.min(self.count() as f32 * ROW - bounds.height).max(0.0)
    }

    /// Each slot in view, and where its row is.
    fn rows(&self, state: &State, bounds: Rectangle) -> impl Iterator<Item = (usize, Rectangle)> {
        let scroll = self.scroll(state, bounds).round();
        let slots = (scroll / ROW) as usize..self.count().min(((scroll + bounds.height) / ROW).ceil() as usize);
        slots.map(move |slot| (slot, Rectangle { y: bounds.y + slot as f32 * ROW - scroll, height: ROW, ..bounds }))
    }

    fn slot_at(&self, state: &State, bounds: Rectangle, point: Option<Point>) -> Option<usize> {
        let point = point.filter(|&point| bounds.contains(point))?;
        self.rows(state, bounds).find(|(_, row)| row.contains(point)).map(|(slot, _)| slot)
    }

    fn cells(&self, slot: usize, row: Rectangle) -> Vec<Cell> {
        let mut right = row.x + row.width - MARGIN - COLUMNS.iter().sum::<f32>();
        let name = Rectangle { x: row.x + MARGIN, y: row.y + 2.0, width: right - row.x - MARGIN, height: 18.0 };
        let cell = |bounds, text, size, color| Cell { bounds, text, style: TextStyle::new(size, color) };
        // Names in a level differ at their ends.
        let title = widget::tail(self.model.slot_name(slot).unwrap_or_default().as_ref(), (name.width / 7.0) as usize);
        let cost = self.model.costs().and_then(|costs| costs.by_slot[slot].as_deref());
        let (note, color) = self.note(slot, cost);
        let below = Rectangle { y: name.y + 17.0, width: row.width - 2.0 * MARGIN, height: 16.0, ..name };
        let mut cells = vec![cell(name, title, theme::BODY, theme::TEXT), cell(below, note, theme::SMALL, color)];
        for ((text, color), width) in cost.map(figures).into_iter().flatten().zip(COLUMNS) {
            let style = TextStyle::new(theme::SMALL, color).right();
            cells.push(Cell { bounds: Rectangle { x: right, width, ..name }, text, style });
            right += width;
        }
        cells
    }

    /// The slot's material, and what is wrong with it.
    fn note(&self, slot: usize, cost: Option<&Cost>) -> (String, Color) {
        let Some(worn) = self.model.contents.as_ref().and_then(|contents| contents.in_slot(slot)) else {
            return ("No material".to_owned(), theme::WARNING);
        };
        let name = worn.file.as_deref().map_or("In a game's file".to_owned(), paths::stem);
        let tab = worn.file.as_deref().and_then(|file| self.tabs.get(self.tabs.holding(file)?));
        let is_edited = tab.is_some_and(|tab| tab.is_edited());
        match cost.map(|cost| &cost.fitness) {
            Some(Fitness::Refused(Some(reason))) => {
                (format!("{name}: {}", widget::prose(&reason.message)), theme::WARNING)
            }
            _ if is_edited => (format!("{name}, not saved"), theme::DIM),
            _ if worn.material.is_none() => (format!("{name} has an error"), theme::ERROR),
            _ => (name, theme::FAINT),
        }
    }
}

fn figures(cost: &Cost) -> [(String, Color); 3] {
    let fit = match cost.fitness {
        Fitness::Exact(error) => (format!("{error:.1}/255 off"), theme::GOOD),
        Fitness::Alike(share) => (format!("{share}% alike"), theme::WARNING),
        Fitness::AsImported => ("as imported".to_owned(), theme::DIM),
        Fitness::Refused(_) => ("does not fit".to_owned(), theme::ERROR),
    };
    let passes = cost.passes.map(|passes| passes.to_string()).unwrap_or_default();
    let bytes = if matches!(cost.fitness, Fitness::Refused(_)) { String::new() } else { widget::bytes(cost.bytes()) };
    [(passes, theme::TEXT), (bytes, theme::TEXT), fit]
}

impl Control<Message> for SlotList<'_> {
    type State = State;

    fn draw(&self, state: &State, painter: &mut Painter, bounds: Rectangle, _: Cursor) {
        painter.layer(bounds, |painter| {
            for (slot, row) in self.rows(state, bounds) {
                if self.model.pointed == Some(slot) {
                    let is_target = self.model.carried.is_some() && state.pressed != Some(slot);
                    painter.fill(row, if is_target { theme::ACCENT_FILL } else { theme::FIELD }, 0);
                }
                self.cells(slot, row).iter().for_each(|cell| painter.label(&cell.text, cell.bounds, cell.style));
            }
            let share = bounds.height / (self.count() as f32 * ROW);
            if share < 1.0 {
                let (x, y) = (bounds.x + bounds.width - 6.0, bounds.y + self.scroll(state, bounds) * share);
                painter.fill(
                    Rectangle { x, y, width: 4.0, height: (bounds.height * share).max(12.0) },
                    theme::HOVER,
                    2,
                );
            }
        });
    }

    fn update(
        &self,
        state: &mut State,
        event: &iced::Event,
        bounds: Rectangle,
        cursor: Cursor,
        shell: &mut Shell<Message>,
    ) {
        let iced::Event::Mouse(event) = event else { return };
        if let mouse::Event::WheelScrolled { delta } = *event
            && cursor.is_over(bounds)
        {
            state.scroll = self.scroll(state, bounds)
                - match delta {
                    ScrollDelta::Lines { y, .. } => y * 2.0 * ROW,
                    ScrollDelta::Pixels { y, .. } => y,
                };
            shell.request_redraw();
        }
        let pointed = self.slot_at(state, bounds, cursor.position());
        if pointed != self.model.pointed {
            shell.publish(Message::Pointed(pointed));
        }
        match (*event, pointed) {
            (mouse::Event::ButtonPressed(Button::Left), Some(slot)) => {
                state.pressed = Some(slot);
                shell.publish(Message::Carried(self.model.file_in(slot).map(ToOwned::to_owned)));
            }
            (mouse::Event::ButtonReleased(Button::Left), _) => {
                match (state.pressed.take(), pointed, &self.model.carried) {
                    (Some(from), Some(to), _) if from == to => shell.publish(Message::Edit(to)),
                    (_, Some(to), Some(file)) => shell.publish(Message::Assign(Some(to), file.clone())),
                    (.., Some(_)) => shell.publish(Message::Carried(None)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn interaction(&self, state: &State, bounds: Rectangle, cursor: Cursor) -> Interaction {
        match self.slot_at(state, bounds, cursor.position()) {
            slot if self.model.carried.is_some() && slot != state.pressed => Interaction::Copy,
            Some(_) => Interaction::Pointer,
            None => Interaction::None,
        }
    }

    fn labels(&self, state: &State, bounds: Rectangle) -> Vec<(Rectangle, String)> {
        let cells = self.rows(state, bounds).flat_map(|(slot, row)| self.cells(slot, row));
        cells.map(|cell| (cell.bounds, cell.text)).collect()
    }
}
