//! What the vertices of a mesh carry, as a function of its UVs.

use fourpass_graph::ir::{Builder, Expr, Filter, Input, Sampler, Wrap};
use fourpass_image::Texture;
use fourpass_render::Mesh;
use glam::{Mat2, Vec2, Vec4};
use image::{Rgba, RgbaImage};

use super::holes::Sums;
use crate::approximate::rework::Textures;
use crate::tuning::chart::*;

/// The triangles of a mesh, laid out by one of its UV sets.
pub struct Chart<'a> {
    mesh: &'a Mesh,
    pub set: u8,
    /// What is baked with its textures takes their filter.
    filter: Filter,
    /// Left, top, right and bottom, in whole units.
    pub range: [f64; 4],
    /// Whether triangles share much of it. The first then has its way.
    pub overlaps: bool,
    size: [usize; 2],
    /// For each texel that a triangle covers: its corners, and their weights.
    texels: Vec<Option<([u32; 3], [f32; 3])>>,
}

impl<'a> Chart<'a> {
    /// By the first UV set that does not overlap, or else the first. `None` if the mesh has no UVs to speak of.
    pub fn of(mesh: &'a Mesh, filter: Filter) -> Option<Self> {
        Self::with_density(mesh, filter, TEXELS_TO_A_UNIT)
    }

    /// The same with more texels, for patterns that would show them.
    pub fn fine(mesh: &'a Mesh, filter: Filter) -> Option<Self> {
        Self::with_density(mesh, filter, LARGEST_SIDE as f32)
    }

    fn with_density(mesh: &'a Mesh, filter: Filter, texels_to_a_unit: f32) -> Option<Self> {
        let mut charts = (0..4).filter_map(|set| Self::by_set(mesh, set, filter, texels_to_a_unit));
        let first = charts.next()?;
        if first.overlaps { charts.find(|chart| !chart.overlaps).or(Some(first)) } else { Some(first) }
    }

    fn by_set(mesh: &'a Mesh, set: u8, filter: Filter, texels_to_a_unit: f32) -> Option<Self> {
        let uvs = mesh.uvs.get(usize::from(set)).filter(|uvs| uvs.len() >= mesh.positions.len())?;
        let used = || mesh.triangles().flatten().map(|vertex| Vec2::from(uvs[vertex as usize]));
        let (least, most) = ((used().reduce(Vec2::min)? + 1e-4).floor(), (used().reduce(Vec2::max)? - 1e-4).ceil());
        let units = most - least;
        if !(units.is_finite() && units.min_element() > 0.0) {
            return None;
        }
        let size =
            units.to_array().map(|units| ((units * texels_to_a_unit) as usize).next_power_of_two().min(LARGEST_SIDE));
        let scale = Vec2::new(size[0] as f32, size[1] as f32) / units;
        let (mut texels, mut shared) = (vec![None; size[0] * size[1]], 0);
        for corners in mesh.triangles() {
            let [a, b, c] = corners.map(|vertex| (Vec2::from(uvs[vertex as usize]) - least) * scale - 0.5);
            let to_weights = Mat2::from_cols(b - a, c - a).inverse();
            let (start, end) = (a.min(b).min(c).ceil().max(Vec2::ZERO), a.max(b).max(c).floor());
            for y in (start.y as usize..size[1]).take_while(|&y| y as f32 <= end.y) {
                for x in (start.x as usize..size[0]).take_while(|&x| x as f32 <= end.x) {
                    let along = to_weights * (Vec2::new(x as f32, y as f32) - a);
                    let weights = [1.0 - along.x - along.y, along.x, along.y];
                    if weights.iter().all(|&weight| weight >= -1e-5) {
                        let texel = &mut texels[y * size[0] + x];
                        shared += usize::from(texel.is_some() && weights.iter().all(|&weight| weight > 1e-3));
                        texel.get_or_insert((corners, weights));
                    }
                }
            }
        }
        let covered = texels.iter().flatten().count();
        let range = [least.x, least.y, most.x, most.y].map(f64::from);
        let overlaps = shared as f64 > covered as f64 * OVERLAP_SHARE;
        (covered > 0).then_some(Self { mesh, set, filter, range, overlaps, size, texels })
    }

    /// A stand-in for an input, if it is one that the vertices carry.
    pub fn read<'b>(&self, ir: &'b Builder, textures: &mut Textures, input: Input) -> Option<Expr<'b>> {
        let is_direction = matches!(input, Input::Normal | Input::LocalNormal | Input::Tangent);
        let is_carried = is_direction || matches!(input, Input::Position | Input::LocalPosition);
        if !(is_carried || input == Input::VertexColor && !self.mesh.colors.is_empty()) {
            return None;
        }
        let mut baked = None;
        let mut part = |part: usize| {
            let from_textures = || baked.get_or_insert_with(|| self.as_textures(ir, textures, input)).at(part);
            self.as_slope(ir, input, part).unwrap_or_else(from_textures)
        };
        let value = ir.concat(&(0..input.width()).map(&mut part).collect::<Vec<_>>());
        Some(match input {
            Input::Tangent => value.rgb().normalize().join(value.a()),
            _ if is_direction => value.normalize(),
            _ => value,
        })
    }

    fn at_vertex(&self, input: Input, vertex: u32) -> Vec4 {
        let part =
            |part: usize| if part < input.width() { self.mesh.attribute(input, part, vertex as usize) } else { 0.0 };
        Vec4::from([0, 1, 2, 3].map(part))
    }

    /// One component as a plain slope across the UVs, as all are on a flat sheet, and two on a terrain. That needs no
    /// texture, and goes on past the mesh's edge.
    fn as_slope<'b>(&self, ir: &'b Builder, input: Input, part: usize) -> Option<Expr<'b>> {
        let uv = |vertex: u32| Vec2::from(self.mesh.uvs[usize::from(self.set)][vertex as usize]);
        let value = |vertex: u32| self.mesh.attribute(input, part, vertex as usize);
        let ([a, b, c], _) = self.texels.iter().flatten().next().copied()?;
        let to_weights = Mat2::from_cols(uv(b) - uv(a), uv(c) - uv(a)).inverse();
        let slope = to_weights.transpose() * Vec2::new(value(b) - value(a), value(c) - value(a));
        let origin = value(a) - slope.dot(uv(a));
        let slack = 1e-4 * (1.0 + slope.x.abs() + slope.y.abs());
        let is_on_slope = |vertex: u32| (origin + slope.dot(uv(vertex)) - value(vertex)).abs() <= slack;

        let place = ir.input(Input::Uv(self.set));
        let term = |axis: Expr<'b>, rise: f32| if rise == 0.0 { ir.constant(0.0) } else { axis * f64::from(rise) };
        let sum = || term(place.x(), slope.x) + term(place.y(), slope.y) + f64::from(origin);
        self.mesh.triangles().flatten().all(is_on_slope).then(sum)
    }

    fn as_textures<'b>(&self, ir: &'b Builder, textures: &mut Textures, input: Input) -> Expr<'b> {
        let [width, height] = self.size;
        let mut sums = Sums::new(width, height, 4);
        for (index, texel) in self.texels.iter().enumerate() {
            if let Some((corners, weights)) = texel {
                let value: Vec4 = (0..3).map(|corner| self.at_vertex(input, corners[corner]) * weights[corner]).sum();
                sums.add(index, 1.0, |channel| value[channel]);
            }
        }
        let values: Vec<_> = sums.filled().chunks(4).map(Vec4::from_slice).collect();
        self.stored(ir, textures, "shape", &values, self.size)
    }

    /// Reads `values`, which cover the chart, from two textures: of the high and the low bytes. Filtering is linear, so
    /// it may be done on each apart.
    pub fn stored<'b>(
        &self,
        ir: &'b Builder,
        textures: &mut Textures,
        label: &str,
        values: &[Vec4],
        [width, height]: [usize; 2],
    ) -> Expr<'b> {
        let (least, most) = range_of(values);
        let length = (most - least).max(Vec4::splat(1e-6));

        let [left, top, right, bottom] = self.range;
        let place = (ir.input(Input::Uv(self.set)) - [left, top]) * [right - left, bottom - top].map(f64::recip);
        let [high, low] = [0, 1].map(|byte| {
            let image = RgbaImage::from_fn(width as u32, height as u32, |x, y| {
                let share = (values[y as usize * width + x as usize] - least) / length;
                Rgba(share.to_array().map(|share| ((share * 65535.0).round() as u16).to_be_bytes()[byte]))
            });
            let id = textures.add(ir, label, Texture::new([image]));
            place.sample(id, Sampler { wrap: [Wrap::Clamp; 2], filter: self.filter }, 0.0, 0.0)
        });
        (high * (256.0 / 257.0) + low * (1.0 / 257.0)) * numbers(length) + numbers(least)
    }
}

/// The least and the most of each component.
pub fn range_of(values: &[Vec4]) -> (Vec4, Vec4) {
    (values.iter().copied().fold(Vec4::MAX, Vec4::min), values.iter().copied().fold(Vec4::MIN, Vec4::max))
}

fn numbers(vector: Vec4) -> [f64; 4] {
    vector.to_array().map(f64::from)
}
