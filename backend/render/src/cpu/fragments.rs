//! Shades runs of pixels. Runs from many triangles are packed into one span, so small triangles waste no lanes.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fourpass_graph::Surface;
use fourpass_graph::surface::DepthTest;
use glam::dvec3;

use super::machine::{Machine, SPAN};
use super::maths::{LANES, ramp, splat};
use super::raster::{Planes, Triangle, plane_of};
use super::reuse::Shelf;
use super::tape::Tape;
use crate::lower::{Id, Source};

/// The share by which two ways of working out one depth may differ.
const DEPTH_ROUNDING: f32 = 2e-5;

/// What all threads share.
pub struct Pixels<'a> {
    /// Gives red, green, blue, and 1 if the pixel is kept.
    tape: &'a Tape<'a>,
    /// For each source of the tape, its value at each vertex if it is interpolated.
    at_vertices: Vec<&'a [f32]>,
    reads_destination: bool,
    /// Whether a pixel is drawn when it is nearer than what is there, as near, or farther.
    passes: [bool; 3],
    writes_depth: bool,
    writes_color: bool,
    /// A factor on its nearness, and the share by which two that count as equal may differ.
    depth_scale: f32,
    depth_slack: f32,
    size: [u32; 2],
}

struct Run<'a> {
    triangle: &'a Triangle,
    y: usize,
    columns: Range<usize>,
}

/// Some rows of the picture.
pub struct Rows<'a> {
    pub top: usize,
    pub colors: &'a mut [[u8; 4]],
    /// 1 over `w` at each pixel.
    pub nearness: &'a mut [f32],
    pub shelf: Option<&'a mut Shelf>,
}

/// The runs that one thread has yet to shade.
pub struct Band<'a> {
    pixels: &'a Pixels<'a>,
    machine: Machine<'a>,
    runs: Vec<Run<'a>>,
    points: usize,
    span_nearness: [f32; SPAN + LANES],
}

impl<'a> Pixels<'a> {
    pub fn new(tape: &'a Tape, varyings: &[Id], planes: &'a Planes, surface: &Surface, size: [u32; 2]) -> Self {
        use DepthTest::*;
        let plane = |&(source, _): &(Source, u32)| match source {
            Source::Varying(id) | Source::Slope(id, _) => planes[plane_of(varyings, id)].as_slice(),
            _ => &[],
        };
        let passes = [[Less, LessEqual, NotEqual], [Equal, LessEqual, GreaterEqual], [Greater, GreaterEqual, NotEqual]];
        Self {
            tape,
            at_vertices: tape.sources.iter().map(plane).collect(),
            reads_destination: tape.sources.iter().any(|(source, _)| matches!(source, Source::Destination(_))),
            passes: passes.map(|tests| surface.depth_test == Always || tests.contains(&surface.depth_test)),
            writes_depth: surface.depth_write,
            writes_color: surface.color_write,
            depth_scale: 1.0,
            depth_slack: 0.0,
            size,
        }
    }

    /// For pixels that have been through the depth test.
    pub fn already_tested(self) -> Self {
        Self { passes: [true; 3], writes_depth: false, ..self }
    }

    /// For a surface that is tested against the depths that other materials left.
    pub fn among_others(self, depth_scale: f64) -> Self {
        Self { depth_scale: depth_scale as f32, depth_slack: DEPTH_ROUNDING, ..self }
    }

    /// The first run of these columns that can still pass the depth test.
    pub fn first_shown(
        &self,
        triangle: &Triangle,
        y: usize,
        columns: &Range<usize>,
        rows: &Rows,
    ) -> Option<Range<usize>> {
        let [_, _, passes_when_farther] = self.passes;
        if columns.is_empty() || passes_when_farther {
            return Some(columns.clone()).filter(|all| !all.is_empty());
        }
        let (start, slope) = triangle.nearness_from(columns.start, y);
        let (old, scale) = (&rows.nearness[rows.pixels(y, columns, self.width())], self.depth_scale);
        let is_hidden =
            |step: &usize| (start + slope * *step as f32) * scale * (1.0 + 2.0 * DEPTH_ROUNDING) < old[*step];
        let first = (0..old.len()).find(|step| !is_hidden(step))?;
        let end = (first..old.len()).find(is_hidden).unwrap_or(old.len());
        Some(columns.start + first..columns.start + end)
    }

    fn width(&self) -> usize {
        self.size[0] as usize
    }
}

impl Rows<'_> {
    /// Where some columns of row `y` lie in its lists.
    #[inline(always)]
    pub fn pixels(&self, y: usize, columns: &Range<usize>, width: usize) -> Range<usize> {
        let row = (y - self.top) * width;
        row + columns.start..row + columns.end
    }
}

impl<'a> Band<'a> {
    pub fn new(pixels: &'a Pixels) -> Self {
        let machine = Machine::new(pixels.tape, SPAN);
        Self { pixels, machine, runs: Vec::new(), points: 0, span_nearness: [0.0; _] }
    }

    pub fn add(&mut self, triangle: &'a Triangle, y: usize, mut columns: Range<usize>, rows: &mut Rows) {
        let overlaps = |run: &Run| run.y == y && run.columns.start < columns.end && columns.start < run.columns.end;
        // A blend must see what the earlier triangle left.
        if self.pixels.reads_destination && self.runs.iter().any(overlaps) {
            self.flush(rows);
        }
        while !columns.is_empty() {
            let end = columns.end.min(columns.start + SPAN - self.points);
            self.runs.push(Run { triangle, y, columns: columns.start..end });
            self.points += end - columns.start;
            columns.start = end;
            if self.points == SPAN {
                self.flush(rows);
            }
        }
    }

    pub fn flush(&mut self, rows: &mut Rows) {
        if self.points == 0 {
            return;
        }
        let level = self.machine.level;
        dispatch!(level, simd => self.interpolate(simd, rows));
        if let Some(shelf) = &mut rows.shelf {
            shelf.recall(&mut self.machine, self.points);
        }
        self.machine.run(self.points);
        if let Some(shelf) = &mut rows.shelf {
            shelf.record(&mut self.machine, self.points);
        }
        dispatch!(level, _ => self.merge(rows));
        self.runs.clear();
        self.points = 0;
    }

    #[inline(always)]
    fn interpolate<S: Simd>(&mut self, simd: S, rows: &Rows) {
        let Pixels { tape, at_vertices, size: [width, height], .. } = self.pixels;
        let mut point = 0;
        for run in &self.runs {
            let Triangle { corners, edges: [a, b, c], area, .. } = *run.triangle;
            let planes = [b, c, a + b + c].map(|plane| plane * area.recip());
            let slopes = [planes.map(|plane| plane.x as f32), planes.map(|plane| plane.y as f32)];
            let behind = &rows.colors[rows.pixels(run.y, &run.columns, *width as usize)];
            for done in (0..behind.len()).step_by(LANES) {
                let centre = dvec3((run.columns.start + done) as f64 + 0.5, run.y as f64 + 0.5, 1.0);
                let nearness = ramp(simd).mul_add(slopes[0][2], planes[2].dot(centre) as f32);
                let w = splat(simd, 1.0) / nearness;
                let to_b = ramp(simd).mul_add(slopes[0][0], planes[0].dot(centre) as f32) * w;
                let to_c = ramp(simd).mul_add(slopes[0][1], planes[1].dot(centre) as f32) * w;
                nearness.store_slice(&mut self.span_nearness[point + done..][..LANES]);
                for (&(source, register), values) in tape.sources.iter().zip(at_vertices) {
                    let value = match source {
                        Source::Screen(0) => (ramp(simd) + centre.x as f32) / *width as f32,
                        Source::Screen(_) => splat(simd, centre.y as f32 / *height as f32),
                        Source::Destination(channel) => {
                            let mut bytes = splat(simd, 0.0);
                            for (byte, pixel) in bytes.iter_mut().zip(&behind[done..]) {
                                *byte = pixel[usize::from(channel)].into();
                            }
                            bytes / 255.0
                        }
                        _ => {
                            let at_a = values[corners[0] as usize];
                            let (ab, ac) = (values[corners[1] as usize] - at_a, values[corners[2] as usize] - at_a);
                            let change = to_b.mul_add(ab, to_c * ac);
                            if let Source::Slope(_, axis) = source {
                                let [of_b, of_c, of_all] = slopes[usize::from(axis)];
                                change.mul_add(-of_all, of_b * ab + of_c * ac) * w
                            } else {
                                change + at_a
                            }
                        }
                    };
                    value.store_slice(&mut self.machine.register(register)[point + done..][..LANES]);
                }
            }
            point += behind.len();
        }
    }

    #[inline(always)]
    fn merge(&mut self, rows: &mut Rows) {
        let Pixels { passes: [nearer, level, farther], writes_depth, writes_color, depth_scale, depth_slack, .. } =
            *self.pixels;
        let shaded = self.machine.packed(self.points);
        let mut point = 0;
        for run in &self.runs {
            let pixels = rows.pixels(run.y, &run.columns, self.pixels.width());
            let new = shaded[point..].iter().zip(&self.span_nearness[point..]);
            point += pixels.len();
            for ((color, old), (&shade, &new)) in
                rows.colors[pixels.clone()].iter_mut().zip(&mut rows.nearness[pixels]).zip(new)
            {
                let (shade, before) = (u32::from_le_bytes(shade), u32::from_le_bytes(*color));
                let (new, slack) = (new * depth_scale, *old * depth_slack);
                let gap = new - *old;
                let passes = (nearer & (gap > slack)) | (level & (gap.abs() <= slack)) | (farther & (gap < -slack));
                let is_drawn = passes & (shade >> 24 != 0);
                *color = (if is_drawn & writes_color { shade } else { before }).to_le_bytes();
                *old = if is_drawn & writes_depth { new } else { *old };
            }
        }
    }
}
