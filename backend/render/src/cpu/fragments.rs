//! Shades runs of pixels. Runs from many triangles are packed into one span, so small triangles waste no lanes.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fourpass_graph::Surface;
use fourpass_graph::surface::DepthTest;
use glam::dvec3;

use super::machine::{Machine, SPAN};
use super::maths::{LANES, ramp, splat};
use super::raster::Triangle;
use super::tape::Tape;
use crate::lower::{Id, Source};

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
    size: [u32; 2],
}

struct Run<'a> {
    triangle: &'a Triangle,
    y: usize,
    columns: Range<usize>,
}

/// Some rows of the picture, as one thread draws them.
pub struct Band<'a> {
    pixels: &'a Pixels<'a>,
    machine: Machine<'a>,
    top: usize,
    /// 1 over `w` at each pixel.
    nearness: Vec<f32>,
    runs: Vec<Run<'a>>,
    points: usize,
    span_nearness: [f32; SPAN + LANES],
}

impl<'a> Pixels<'a> {
    pub fn new(tape: &'a Tape, varyings: &[Id], planes: &'a [Vec<f32>], surface: &Surface, size: [u32; 2]) -> Self {
        use DepthTest::*;
        let plane = |&(source, _): &(Source, u32)| match source {
            Source::Varying(id) | Source::Slope(id, _) => planes[varyings.partition_point(|&it| it < id)].as_slice(),
            _ => &[],
        };
        let passes = [[Less, LessEqual, NotEqual], [Equal, LessEqual, GreaterEqual], [Greater, GreaterEqual, NotEqual]];
        Self {
            tape,
            at_vertices: tape.sources.iter().map(plane).collect(),
            reads_destination: tape.sources.iter().any(|(source, _)| matches!(source, Source::Destination(_))),
            passes: passes.map(|tests| surface.depth_test == Always || tests.contains(&surface.depth_test)),
            writes_depth: surface.depth_write,
            size,
        }
    }
}

impl Run<'_> {
    #[inline(always)]
    fn pixels(&self, top: usize, width: u32) -> Range<usize> {
        let row = (self.y - top) * width as usize;
        row + self.columns.start..row + self.columns.end
    }
}

impl<'a> Band<'a> {
    pub fn new(pixels: &'a Pixels) -> Self {
        let machine = Machine::new(pixels.tape, SPAN);
        Self { pixels, machine, top: 0, nearness: Vec::new(), runs: Vec::new(), points: 0, span_nearness: [0.0; _] }
    }

    pub fn start(&mut self, top: usize, pixels: usize) {
        self.top = top;
        self.nearness.clear();
        self.nearness.resize(pixels, 0.0);
    }

    pub fn add(&mut self, triangle: &'a Triangle, y: usize, mut columns: Range<usize>, colors: &mut [[u8; 4]]) {
        let overlaps = |run: &Run| run.y == y && run.columns.start < columns.end && columns.start < run.columns.end;
        // A blend must see what the earlier triangle left.
        if self.pixels.reads_destination && self.runs.iter().any(overlaps) {
            self.flush(colors);
        }
        while !columns.is_empty() {
            let end = columns.end.min(columns.start + SPAN - self.points);
            self.runs.push(Run { triangle, y, columns: columns.start..end });
            self.points += end - columns.start;
            columns.start = end;
            if self.points == SPAN {
                self.flush(colors);
            }
        }
    }

    pub fn flush(&mut self, colors: &mut [[u8; 4]]) {
        if self.points == 0 {
            return;
        }
        let level = self.machine.level;
        dispatch!(level, simd => self.interpolate(simd, colors));
        self.machine.run(self.points);
        dispatch!(level, _ => self.merge(colors));
        self.runs.clear();
        self.points = 0;
    }

    #[inline(always)]
    fn interpolate<S: Simd>(&mut self, simd: S, colors: &[[u8; 4]]) {
        let Pixels { tape, at_vertices, size: [width, height], .. } = self.pixels;
        let mut point = 0;
        for run in &self.runs {
            let Triangle { corners, edges: [a, b, c], area, .. } = *run.triangle;
            let planes = [b, c, a + b + c].map(|plane| plane * area.recip());
            let slopes = [planes.map(|plane| plane.x as f32), planes.map(|plane| plane.y as f32)];
            let behind = &colors[run.pixels(self.top, *width)];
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
    fn merge(&mut self, colors: &mut [[u8; 4]]) {
        let Pixels { passes: [nearer, level, farther], writes_depth, size: [width, _], .. } = *self.pixels;
        let shaded = self.machine.packed(self.points);
        let mut point = 0;
        for run in &self.runs {
            let pixels = run.pixels(self.top, width);
            let new = shaded[point..].iter().zip(&self.span_nearness[point..]);
            point += pixels.len();
            for ((color, old), (&shade, &new)) in
                colors[pixels.clone()].iter_mut().zip(&mut self.nearness[pixels]).zip(new)
            {
                let (shade, before) = (u32::from_le_bytes(shade), u32::from_le_bytes(*color));
                let passes = (nearer & (new > *old)) | (level & (new == *old)) | (farther & (new < *old));
                let is_drawn = passes & (shade >> 24 != 0);
                *color = (if is_drawn { shade } else { before }).to_le_bytes();
                *old = if is_drawn & writes_depth { new } else { *old };
            }
        }
    }
}
