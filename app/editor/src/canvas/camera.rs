//! Which part of the graph the canvas shows.

use iced::{Point, Rectangle, Size, Vector};

const ZOOM_RANGE: (f32, f32) = (0.02, 2.5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The point of the graph that lies in the middle of the canvas.
    pub centre: Point,
    pub zoom: f32,
}

impl Camera {
    /// Shows all of `area`, but no larger than life.
    pub fn framing(area: Rectangle, canvas: Size) -> Self {
        let room = Size::new(canvas.width - 56.0, canvas.height - 56.0);
        let zoom = (room.width / area.width).min(room.height / area.height).clamp(ZOOM_RANGE.0, 1.0);
        Self { centre: area.center(), zoom }
    }

    /// Shows all of `area`, and zooms only if it has to zoom out.
    pub fn taking_in(self, area: Rectangle, canvas: Size) -> Self {
        let framing = Self::framing(area, canvas);
        Self { zoom: framing.zoom.min(self.zoom), ..framing }
    }

    pub fn panned(self, pixels: Vector) -> Self {
        Self { centre: self.centre - pixels * (1.0 / self.zoom), ..self }
    }

    /// Zooms so that the point `fixed` of the graph stays where it is.
    pub fn zoomed(self, factor: f32, fixed: Point) -> Self {
        let zoom = (self.zoom * factor).clamp(ZOOM_RANGE.0, ZOOM_RANGE.1);
        Self { centre: fixed + (self.centre - fixed) * (self.zoom / zoom), zoom }
    }

    pub fn on(self, bounds: Rectangle) -> View {
        View { camera: self, bounds }
    }
}

/// A camera on a canvas: converts between the graph and the window.
#[derive(Clone, Copy)]
pub struct View {
    pub camera: Camera,
    pub bounds: Rectangle,
}

impl View {
    pub fn screen(self, point: Point) -> Point {
        self.bounds.center() + (point - self.camera.centre) * self.camera.zoom
    }

    pub fn world(self, point: Point) -> Point {
        self.camera.centre + (point - self.bounds.center()) * (1.0 / self.camera.zoom)
    }

    pub fn screen_rect(self, area: Rectangle) -> Rectangle {
        Rectangle::new(self.screen(area.position()), area.size() * self.camera.zoom)
    }

    /// The part of the graph that can be seen.
    pub fn visible(self) -> Rectangle {
        Rectangle::new(self.world(self.bounds.position()), self.bounds.size() * (1.0 / self.camera.zoom))
    }
}
