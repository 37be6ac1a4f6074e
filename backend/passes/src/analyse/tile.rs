//! The piece of the plane that one texture must cover to stand for several images.

use fourpass_graph::ir::{Expr, Wrap};
use glam::{DAffine2, DVec2};

use crate::tuning::analyse::MOST_REPEATS;

/// How a texture goes on along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Extent {
    /// Nothing changes along this axis, so far.
    #[default]
    Free,
    Repeats(f64),
    /// Nothing changes outside this range.
    Within(f64, f64),
}

impl Extent {
    /// Where the texture starts, and its length.
    pub fn span(self) -> (f64, f64) {
        match self {
            Self::Free => (0.0, 1.0),
            Self::Repeats(period) => (0.0, period),
            Self::Within(start, end) => (start, end - start),
        }
    }
}

/// An image, placed by `transform` from the stream's coordinates to its own.
#[derive(Clone, Copy, Debug)]
pub struct PlacedImage {
    pub transform: DAffine2,
    pub wrap: [Wrap; 2],
    pub size: DVec2,
}

impl PlacedImage {
    /// Texels to a unit of the stream's coordinates, along each axis.
    pub fn density(&self) -> [f64; 2] {
        [self.transform.x_axis, self.transform.y_axis].map(|axis| (axis * self.size).length())
    }
}

/// How much of its border to bake on each side of an image that is `side` texels across, as a share of the image.
/// The game repeats the outermost texels, so they must stay clear of the image in the smaller mipmaps too.
fn border_rim(side: f64) -> f64 {
    // Any rim doubles a side that is a power of two. A large image keeps more of that room, since it may be cut down.
    if side <= 512.0 { 0.5 } else { 0.0625 }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Tile {
    pub extents: [Extent; 2],
    /// Texels to a unit along each axis, in the finest image.
    pub density: [f64; 2],
}

impl Tile {
    /// Over a known range, images need have no period in common.
    pub fn over([left, top, right, bottom]: [f64; 4], images: impl IntoIterator<Item = PlacedImage>) -> Self {
        let extents = [Extent::Within(left, right), Extent::Within(top, bottom)];
        images.into_iter().fold(Self { extents, density: [0.0; 2] }, |tile, image| tile.as_fine_as(&image))
    }

    fn as_fine_as(self, image: &PlacedImage) -> Self {
        Self { density: [0, 1].map(|axis| self.density[axis].max(image.density()[axis])), ..self }
    }

    /// `None` if no one texture can hold both.
    pub fn joined(mut self, image: &PlacedImage) -> Option<Self> {
        for (axis, own_axis) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let slope = image.transform.matrix2.col(axis)[own_axis];
            if slope.abs() < 1e-9 {
                continue;
            }
            let wrap = image.wrap[own_axis];
            self.extents[axis] = match (self.extents[axis], wrap) {
                (extent, Wrap::Repeat | Wrap::Mirror) => {
                    let own = if wrap == Wrap::Mirror { 2.0 } else { 1.0 } / slope.abs();
                    let period = match extent {
                        Extent::Free => own,
                        Extent::Repeats(period) => period,
                        Extent::Within(..) => return None,
                    };
                    let mut multiples = (1..=MOST_REPEATS).map(|count| period * f64::from(count));
                    Extent::Repeats(multiples.find(|total| (total / own - (total / own).round()).abs() < 1e-5)?)
                }
                (Extent::Repeats(_), _) => return None,
                _ if image.transform.matrix2.col(1 - axis)[own_axis].abs() > 1e-9 => return None,
                (extent, _) => {
                    let rim = if wrap == Wrap::Border { border_rim(image.size[own_axis]) } else { 0.0 };
                    let [a, b] = [-rim, 1.0 + rim].map(|edge| (edge - image.transform.translation[own_axis]) / slope);
                    let (start, end) = if let Extent::Within(start, end) = extent { (start, end) } else { (a, a) };
                    Extent::Within(start.min(a).min(b), end.max(a).max(b))
                }
            };
        }
        Some(self.as_fine_as(image))
    }

    /// The same picture as one repeat of the unit square, if it repeats so.
    pub fn on_unit_square(self) -> Option<Self> {
        let divides = |extent: &Extent| match *extent {
            Extent::Free => true,
            Extent::Repeats(period) => (period.recip() - period.recip().round().max(1.0)).abs() < 1e-5,
            Extent::Within(..) => false,
        };
        self.extents.iter().all(divides).then_some(Self { extents: [Extent::Repeats(1.0); 2], ..self })
    }

    /// A place in the tile, from a place in the unit square.
    pub fn place<'b>(&self, unit: Expr<'b>) -> Expr<'b> {
        let [(left, width), (top, height)] = self.extents.map(Extent::span);
        unit * [width, height] + [left, top]
    }

    /// An axis along which nothing changes follows the other, since some games cannot clamp only one.
    pub fn wrap(&self) -> [Wrap; 2] {
        [0, 1].map(|axis| match (self.extents[axis], self.extents[1 - axis]) {
            (Extent::Within(..), _) | (Extent::Free, Extent::Within(..)) => Wrap::Clamp,
            _ => Wrap::Repeat,
        })
    }

    /// The powers of two that lose no detail.
    pub fn size(&self) -> [u32; 2] {
        [0, 1].map(|axis| {
            let texels = (self.extents[axis].span().1 * self.density[axis] - 1e-3).ceil();
            (texels.clamp(4.0, 1e9) as u32).next_power_of_two()
        })
    }
}
