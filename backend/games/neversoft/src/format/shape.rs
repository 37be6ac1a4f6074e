//! One mesh's vertices and triangles, whichever way the file stores them.

use fourpass_kit::bytes::{Fault, Parsed};
use glam::Vec3;

/// The bits of a sector's flags.
pub(super) mod sector_flag {
    pub const UVS: u32 = 0x1;
    pub const COLORS: u32 = 0x2;
    pub const NORMALS: u32 = 0x4;
    pub const WEIGHTS: u32 = 0x10;
    pub const WIBBLE: u32 = 0x800;
    pub const BILLBOARD: u32 = 0x80_0000;
}

/// With V running up the image.
pub type UvSet = Vec<[f32; 2]>;

/// In the game's space, where Y is up. A list is empty if the mesh lacks it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    /// Blue, green, red, alpha.
    pub colors: Vec<[u8; 4]>,
    pub uvs: Vec<UvSet>,
    /// The colour wibble of each vertex, counted from 1.
    pub wibble: Vec<u8>,
    pub triangles: Vec<[u16; 3]>,
}

/// The most triangles that [`Shape::strip`] can always fit in a 16-bit count, with vertices below THAW's restart.
pub const MAX_TRIANGLES: usize = 10_000;

impl Shape {
    /// The sector flags that announce what it has.
    pub(super) fn flags(&self) -> u32 {
        let flag = |length: usize, flag| if length == 0 { 0 } else { flag };
        flag(self.uvs.len(), sector_flag::UVS)
            | flag(self.colors.len(), sector_flag::COLORS)
            | flag(self.normals.len(), sector_flag::NORMALS)
            | flag(self.wibble.len(), sector_flag::WIBBLE)
    }

    /// One strip, with flat triangles wherever it has to jump.
    pub(super) fn strip(&self) -> Vec<u16> {
        let mut strip: Vec<u16> = Vec::new();
        for &[a, b, c] in &self.triangles {
            if let [.., before, last] = strip[..] {
                let edge = if strip.len().is_multiple_of(2) { [before, last] } else { [last, before] };
                if let Some(corners) = [[a, b, c], [b, c, a], [c, a, b]].into_iter().find(|turned| turned[..2] == edge)
                {
                    strip.push(corners[2]);
                    continue;
                }
                strip.extend(&[last, a, a][..2 + strip.len() % 2]);
            }
            strip.extend([a, b, c]);
        }
        strip
    }

    /// Smooth normals, weighted by area.
    pub fn derived_normals(&self) -> Vec<[f32; 3]> {
        let mut sums = vec![Vec3::ZERO; self.positions.len()];
        for corners in &self.triangles {
            let [a, b, c] = corners.map(|corner| Vec3::from(self.positions[usize::from(corner)]));
            corners.iter().for_each(|&corner| sums[usize::from(corner)] += (b - a).cross(c - a));
        }
        sums.into_iter().map(|sum| sum.try_normalize().unwrap_or(Vec3::Y).into()).collect()
    }
}

/// The colour wibble that every vertex has, counted from 1; else 0.
pub fn common_wibble<'a>(mut shapes: impl Iterator<Item = &'a Shape> + Clone) -> u8 {
    let first = shapes.clone().next().and_then(|shape| shape.wibble.first()).copied().unwrap_or(0);
    let has_first = |shape: &Shape| !shape.wibble.is_empty() && shape.wibble.iter().all(|&index| index == first);
    if shapes.all(has_first) { first } else { 0 }
}

/// The triangles of a strip that lies at offset `at`, without the flat ones.
pub(super) fn triangles(strip: &[u16], vertices: usize, at: usize) -> Parsed<Vec<[u16; 3]>> {
    if let Some(index) = strip.iter().find(|&&index| usize::from(index) >= vertices) {
        return Err(Fault::at(at, format_args!("a strip uses vertex {index}, but there are only {vertices}")));
    }
    let turned =
        strip.array_windows().enumerate().map(|(i, &[a, b, c])| if i % 2 == 0 { [a, b, c] } else { [b, a, c] });
    Ok(turned.filter(|[a, b, c]| a != b && b != c && a != c).collect())
}

pub(crate) struct Bounds {
    pub low: [f32; 3],
    pub high: [f32; 3],
    /// Centre and radius.
    pub sphere: [f32; 4],
}

impl Bounds {
    pub fn of<'a>(shapes: impl IntoIterator<Item = &'a Shape>) -> Self {
        let points = shapes.into_iter().flat_map(|shape| &shape.positions).map(|&point| Vec3::from(point));
        let ends = points.map(|point| (point, point)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or_default();
        let sphere = ((low + high) / 2.0).extend(low.distance(high) / 2.0);
        Self { low: low.into(), high: high.into(), sphere: sphere.into() }
    }
}
