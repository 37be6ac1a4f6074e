//! The curve of a wire.

use iced::{Point, Rectangle, Vector};

use crate::widget::paint::spanning;

/// From an output to an input; it leaves and arrives level.
#[derive(Clone, Copy)]
pub struct Curve(pub Point, pub Point);

impl Curve {
    /// Enough pieces to test a point or a stroke against.
    const PIECES: usize = 24;

    fn reach(self) -> f32 {
        let span = self.1 - self.0;
        if span.x >= 0.0 {
            (span.x * 0.5).max(span.y.abs().min(160.0) * 0.25)
        } else {
            (40.0 - span.x * 0.4).min(180.0)
        }
    }

    pub fn bounds(self) -> Rectangle {
        spanning(self.0, self.1).expand([4.0, self.reach().min(180.0)])
    }

    pub fn at(self, t: f32) -> Point {
        let (span, reach, u) = (self.1 - self.0, Vector::new(self.reach(), 0.0), 1.0 - t);
        self.0 + reach * (3.0 * u * u * t) + (span - reach) * (3.0 * u * t * t) + span * (t * t * t)
    }

    pub fn points(self, pieces: usize) -> impl Iterator<Item = Point> {
        (0..=pieces).map(move |step| self.at(step as f32 / pieces as f32))
    }

    fn pieces(self) -> impl Iterator<Item = (Point, Point)> {
        self.points(Self::PIECES).zip(self.points(Self::PIECES).skip(1))
    }

    /// How far `point` is from the curve, if it is within `most`.
    pub fn distance(self, point: Point, most: f32) -> Option<f32> {
        let to_piece = |(a, b): (Point, Point)| {
            let (along, to) = (b - a, point - a);
            let t = (to.x * along.x + to.y * along.y) / (along.x * along.x + along.y * along.y).max(1e-6);
            point.distance(a + along * t.clamp(0.0, 1.0))
        };
        let nearest = || self.pieces().map(to_piece).fold(f32::MAX, f32::min);
        self.bounds().expand(most).contains(point).then(nearest).filter(|&distance| distance <= most)
    }

    pub fn crosses(self, from: Point, to: Point) -> bool {
        let is_left = |a: Point, b: Point, c: Point| (b.x - a.x) * (c.y - a.y) > (b.y - a.y) * (c.x - a.x);
        let meets = |(a, b)| is_left(a, b, from) != is_left(a, b, to) && is_left(from, to, a) != is_left(from, to, b);
        self.bounds().intersects(&spanning(from, to).expand(1)) && self.pieces().any(meets)
    }
}
