//! Draws the rows of a card. Their grounds are plain triangles in the layer below, which costs a software adapter least.

use iced::{Color, Point, Rectangle, Vector, border};

use super::card::Placed;
use super::rows::{Face, LINE_HEIGHT, LINE_LETTERS, MOST_LINES, Row};
use crate::inspector::color;
use crate::inspector::number::{self, Numbers};
use crate::theme;
use crate::widget::paint::{Painter, TextStyle, around, wrapped};

const WELL: Color = iced::color!(0x1b1e24);
const CORNER: f32 = 3.0;
const TEXT_SIZE: f32 = 11.5;
/// Between the edge of a cell and its text.
const INSET: f32 = 4.0;

impl Placed<'_> {
    /// A rectangle given from the card's corner, on whole pixels.
    pub fn on_screen(&self, area: Rectangle) -> Rectangle {
        let Rectangle { x, y, width, height } = self.part(area.x, area.y, area.width, area.height);
        let (left, top) = (x.round(), y.round());
        Rectangle { x: left, y: top, width: (x + width).round() - left, height: (y + height).round() - top }
    }

    pub fn draw_ground(&self, painter: &mut Painter, row: &Row) {
        let radius = CORNER * self.zoom();
        match &row.face {
            Face::Name | Face::Fold(_) | Face::Color { .. } => {}
            Face::Numbers(numbers) => {
                for axis in 0..row.cells() {
                    let cell = self.on_screen(row.cell(axis));
                    painter.rounded_patch(cell, theme::HOVER, radius);
                    if let Some((from, to)) = numbers.bar(axis).filter(|_| row.cells() == 1) {
                        let bar = Rectangle { x: cell.x + from * cell.width, width: (to - from) * cell.width, ..cell };
                        let color = theme::mix(theme::HOVER, theme::ACCENT_FILL, if row.is_set { 0.9 } else { 0.45 });
                        painter.rounded_patch(bar, color, radius.min(bar.width / 2.0));
                    }
                }
            }
            Face::Choice { .. } | Face::Text(_) => painter.rounded_patch(self.on_screen(row.cell(0)), WELL, radius),
            Face::Flag(is_on) => {
                painter.rounded_patch(self.tick_box(row), if *is_on { theme::ACCENT_FILL } else { WELL }, radius);
            }
            Face::Keys(_) => {
                if let Some(editor) = self.card.key_editor(self.canvas.document, row, self.zoom()) {
                    editor.draw_ground(painter, self.on_screen(row.cell(0)), self.held_window);
                }
            }
        }
    }

    pub fn draw_row(&self, painter: &mut Painter, row: &Row) {
        let (whole, cell) = (self.on_screen(row.bounds), self.on_screen(row.cell(0)));
        let (inside, name_style) = (cell.shrink([0.0, INSET * self.zoom()]), self.name_style(row));
        let before_cell = Rectangle { width: cell.x - whole.x - 2.0, ..whole };
        let value_style = self.text_style(TEXT_SIZE, theme::TEXT);
        match &row.face {
            Face::Name => painter.label(&row.name, whole, name_style),
            Face::Numbers(numbers) => self.draw_numbers(painter, row, numbers),
            Face::Color { value, .. } => {
                painter.label(&row.name, before_cell, name_style);
                let edge = border::rounded(CORNER * self.zoom()).color(theme::LINE).width(1);
                painter.boxed(cell, color::opaque(*value), edge);
            }
            Face::Choice { words, chosen } => {
                if row.is_wide() {
                    painter.label(&row.name, before_cell, name_style);
                }
                let room = Rectangle { width: inside.width - 8.0 * self.zoom(), ..inside };
                painter.label(chosen.map_or("?", |place| words[place]), room, value_style);
                self.draw_chevron(painter, Point::new(cell.x + cell.width - 8.0 * self.zoom(), cell.center_y()), 1.0);
            }
            Face::Flag(is_on) => {
                let tick_box = self.tick_box(row);
                if *is_on {
                    let tick = [(-3.0, 0.0), (-1.0, 2.5), (3.0, -2.5)];
                    let points = tick.map(|(x, y)| tick_box.center() + Vector::new(x, y) * self.zoom());
                    painter.line(&points, 1.5 * self.zoom(), theme::TEXT);
                }
                let indent = tick_box.width + 5.0 * self.zoom();
                painter.label(
                    &row.name,
                    Rectangle { x: whole.x + indent, width: whole.width - indent, ..whole },
                    name_style,
                );
            }
            Face::Text(text) if text.is_empty() => painter.label(&row.name, inside, name_style),
            Face::Text(text) => self.draw_lines(painter, text, inside),
            Face::Keys(_) => {
                if let Some(editor) = self.card.key_editor(self.canvas.document, row, self.zoom()) {
                    editor.draw_knobs(painter, cell, self.held_window);
                }
            }
            Face::Fold(hidden) => {
                let middle = Point::new(whole.x + 4.0 * self.zoom(), whole.center_y());
                self.draw_chevron(painter, middle, if *hidden > 0 { 1.0 } else { -1.0 });
                let words = if *hidden > 0 { format!("{hidden} more") } else { "less".to_owned() };
                painter.label(
                    &words,
                    whole + Vector::new(12.0 * self.zoom(), 0.0),
                    self.text_style(10.5, theme::FAINT),
                );
            }
        }
    }

    fn name_style(&self, row: &Row) -> TextStyle {
        self.text_style(TEXT_SIZE, if row.is_set { theme::TEXT } else { theme::mix(theme::DIM, theme::TEXT, 0.25) })
    }

    fn tick_box(&self, row: &Row) -> Rectangle {
        self.on_screen(around(Point::new(row.bounds.x + 6.5, row.bounds.center_y()), 6.5))
    }

    /// One number shares its cell with the name. Several have a cell each, after the name.
    fn draw_numbers(&self, painter: &mut Painter, row: &Row, numbers: &Numbers) {
        let (name_style, value_style) = (self.name_style(row), self.text_style(TEXT_SIZE, theme::TEXT));
        let first = self.on_screen(row.cell(0));
        if let [only] = numbers.value.parts() {
            let inside = first.shrink([0.0, INSET * self.zoom()]);
            let is_in_words = row.is_wide() || number::is_automatic(*only, numbers.unit);
            let value = if is_in_words { number::with_unit(*only, numbers.unit) } else { number::brief(*only, 5) };
            painter.label(
                &row.name,
                Rectangle { width: inside.width - value_style.width(&value), ..inside },
                name_style,
            );
            return painter.label(&value, inside, value_style.right());
        }
        let whole = self.on_screen(row.bounds);
        painter.label(&row.name, Rectangle { width: first.x - whole.x - 2.0, ..whole }, name_style);
        let letters = (first.width / value_style.width("0")) as usize;
        for (axis, &part) in numbers.value.parts().iter().enumerate() {
            painter.label(&number::brief(part, letters), self.on_screen(row.cell(axis)), value_style.centred());
        }
    }

    fn draw_lines(&self, painter: &mut Painter, text: &str, inside: Rectangle) {
        let (height, style) =
            (LINE_HEIGHT * self.zoom(), self.text_style(11.0, theme::mix(theme::TEXT, theme::GOOD, 0.3)));
        for (place, line) in wrapped(text, LINE_LETTERS, MOST_LINES).into_iter().enumerate() {
            let y = inside.y + 3.0 * self.zoom() + height * place as f32;
            painter.clipped_label(line, Rectangle { y, height, ..inside }, style);
        }
    }

    /// It points down, or with a `way` of -1 up.
    fn draw_chevron(&self, painter: &mut Painter, middle: Point, way: f32) {
        let points =
            [(-3.0, -1.5), (0.0, 1.5), (3.0, -1.5)].map(|(x, y)| middle + Vector::new(x, y * way) * self.zoom());
        painter.line(&points, 1.2 * self.zoom(), theme::DIM);
    }
}
