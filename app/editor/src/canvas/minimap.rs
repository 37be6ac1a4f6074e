//! The map in the canvas's corner. It shows only while part of the graph is out of sight.

use iced::{Color, Point, Rectangle, Size, Vector, border};

use super::Canvas;
use super::camera::{Camera, View};
use super::diagram::Shape;
use crate::theme;
use crate::widget::paint::Painter;

const SIZE: Size = Size::new(150.0, 96.0);
const MARGIN: f32 = 10.0;
const CELL: f32 = 7.0;

#[derive(Clone, Copy)]
pub struct Minimap {
    pub bounds: Rectangle,
    view: View,
}

impl Minimap {
    pub fn of(canvas: &Canvas, view: View) -> Option<Self> {
        let extent = canvas
            .diagram
            .extent(|_| true)
            .filter(|extent| canvas.has_minimap && !extent.is_within(&view.visible()))?;
        let corner = Vector::new(view.bounds.width - SIZE.width - MARGIN, view.bounds.height - SIZE.height - MARGIN);
        let bounds = Rectangle::new(view.bounds.position() + corner, SIZE);
        let zoom = ((SIZE.width - 20.0) / extent.width).min((SIZE.height - 20.0) / extent.height).min(0.1);
        Some(Self { bounds, view: Camera { centre: extent.center(), zoom }.on(bounds) })
    }

    pub fn world(&self, point: Point) -> Point {
        self.view.world(point)
    }

    pub fn draw(&self, canvas: &Canvas, painter: &mut Painter, visible: Rectangle) {
        painter.layer(self.bounds, |painter| {
            painter.boxed(self.bounds, theme::PANEL, border::rounded(6).color(theme::FIELD).width(1));
            // Cards that fall in one cell are drawn once, so that the map costs the same for any graph.
            let mut cells = std::collections::HashSet::new();
            for card in canvas.diagram.cards.iter().filter(|card| card.shape == Shape::Node) {
                let place = self.view.screen_rect(card.bounds);
                let is_selected = canvas.selection.contains(&card.id);
                if cells.insert(((place.x / CELL) as i32, (place.y / CELL) as i32, is_selected)) {
                    let color = match canvas.marks.problems.get(&*card.id) {
                        Some(&(severity, _)) => theme::severity(severity),
                        None if is_selected => theme::ACCENT,
                        None => theme::mix(theme::PANEL, theme::category(card.category), 0.55),
                    };
                    painter.patch(
                        Rectangle { width: place.width.max(4.0), height: place.height.max(4.0), ..place },
                        color,
                    );
                }
            }
        });
        if let Some(window) = self.view.screen_rect(visible).intersection(&self.bounds.shrink(2)) {
            let outline = border::rounded(3).color(theme::DIM).width(1);
            painter.layer(self.bounds, |painter| painter.boxed(window, Color::TRANSPARENT, outline));
        }
    }
}
