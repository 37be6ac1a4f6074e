//! Four sheets, one over another.

use iced::{Rectangle, border, window};

use crate::theme;
use crate::widget::paint::Painter;

fn sheet(bounds: Rectangle, pass: usize) -> Rectangle {
    let (side, step) = (bounds.width * 0.61, bounds.width * 0.13 * pass as f32);
    Rectangle { x: bounds.x + step, y: bounds.y + bounds.height - side - step, width: side, height: side }
}

pub fn draw(painter: &mut Painter, bounds: Rectangle) {
    for pass in 0..4 {
        painter.boxed(sheet(bounds, pass), theme::pass(pass), border::rounded(6).color(theme::PANEL).width(2));
    }
}

pub fn icon() -> Option<window::Icon> {
    const SIDE: u32 = 64;
    let bounds = Rectangle::with_size([SIDE as f32; 2].into());
    let icon = image::RgbaImage::from_fn(SIDE, SIDE, |x, y| {
        let top = (0..4).rfind(|&pass| sheet(bounds, pass).contains([x as f32 + 0.5, y as f32 + 0.5].into()));
        image::Rgba(top.map_or([0; 4], |pass| theme::pass(pass).into_rgba8()))
    });
    window::icon::from_rgba(icon.into_raw(), SIDE, SIDE).ok()
}
