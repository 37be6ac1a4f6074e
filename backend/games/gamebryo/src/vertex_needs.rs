//! What a material needs of its vertices.
//!
//! A shape that we have written carries these needs as a string, so that importing it gives a graph that
//! works on any mesh, and so that a later export can tell it from the others and undo its changes.

use std::fmt;

use glam::{DAffine2, Vec2};

use crate::nif::{Extra, Geometry, Nif, Ref, Shape};

pub const SIGNATURE: &str = "Fourpass";

/// A UV set that is another one, transformed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Derived {
    pub set: u32,
    /// One of the mesh's own sets. For an overlay, of the shape that it lies on.
    pub source: u32,
    pub transform: DAffine2,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct VertexNeeds {
    /// The shape is drawn over the one before it.
    pub is_overlay: bool,
    /// It repeats the overlay before it, on the other side of the surface.
    pub is_back: bool,
    pub has_colors: bool,
    /// The vertex colours are white, so only their alpha counts.
    pub is_white: bool,
    /// Their alpha is 1, so only their colour counts.
    pub is_solid: bool,
    pub derived: Vec<Derived>,
}

impl Derived {
    /// A missing set reads as set 0, as in the preview.
    pub fn from(&self, mesh: &Geometry) -> Option<Vec<[f32; 2]>> {
        let uvs = mesh.uvs.get(self.source as usize).or(mesh.uvs.first())?;
        Some(
            uvs.iter().map(|&uv| self.transform.transform_point2(Vec2::from(uv).as_dvec2()).as_vec2().into()).collect(),
        )
    }

    fn parse(numbers: &str) -> Option<Self> {
        let numbers: Vec<f64> = numbers.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let &[set, source, ref matrix @ ..] = &numbers[..] else { return None };
        let transform = DAffine2::from_cols_array(matrix.try_into().ok()?);
        transform.is_finite().then_some(Self { set: set as u32, source: source as u32, transform })
    }
}

impl VertexNeeds {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut needs = Self::default();
        for part in str::from_utf8(text).ok()?.strip_prefix(SIGNATURE)?.split("; ").skip(1) {
            match part {
                "overlay" => needs.is_overlay = true,
                "back" => needs.is_back = true,
                "colours" => needs.has_colors = true,
                "white" => needs.is_white = true,
                "solid" => needs.is_solid = true,
                _ => needs.derived.push(Derived::parse(part.strip_prefix("uv ")?)?),
            }
        }
        Some(needs)
    }

    /// The block that holds a shape's needs, and what it says.
    pub fn on(nif: &Nif, shape: &Shape) -> Option<(Ref, Self)> {
        shape.object.named.extras.iter().find_map(|&link| Some((link, Self::parse(&nif.get::<Extra>(link)?.value)?)))
    }

    /// As much of it as is true of `own`, which another program may have edited since. `mesh` has the source sets.
    pub fn confirmed(mut self, own: &Geometry, mesh: &Geometry) -> Self {
        let colors = || own.colors.iter().flatten();
        self.has_colors = own.colors.is_some();
        self.is_white &= colors().all(|color| color[..3] == [1.0; 3]);
        self.is_solid &= colors().all(|color| color[3] == 1.0);
        self.derived
            .retain(|derived| derived.from(mesh).is_some_and(|uvs| own.uvs.get(derived.set as usize) == Some(&uvs)));
        self
    }
}

impl fmt::Display for VertexNeeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SIGNATURE)?;
        let flags = [self.is_overlay, self.is_back, self.has_colors, self.is_white, self.is_solid];
        for (word, _) in
            ["overlay", "back", "colours", "white", "solid"].into_iter().zip(flags).filter(|&(_, is_set)| is_set)
        {
            write!(f, "; {word}")?;
        }
        for Derived { set, source, transform } in &self.derived {
            write!(f, "; uv {set} {source}")?;
            transform.to_cols_array().iter().try_for_each(|number| write!(f, " {number}"))?;
        }
        Ok(())
    }
}
