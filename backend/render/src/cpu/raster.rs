//! From a mesh to runs of pixels.
//!
//! Triangles are rasterised in homogeneous coordinates (Olano and Greer, 1997): the near plane is one more edge,
//! so clipping makes no new vertices.

use std::ops::Range;

use fourpass_graph::Surface;
use glam::{DVec3, DVec4, dvec3};
use image::RgbaImage;
use rayon::prelude::*;

use super::fragments::{Band, Pixels};
use super::tape::Tape;
use crate::lower::{Lowered, Source};

/// Rows that one thread draws at a time.
const BAND: usize = 16;

pub struct Triangle {
    pub corners: [u32; 3],
    /// At (x, y, 1), each gives one corner's weight over `w`, times `area`. Two triangles that share an edge get
    /// exactly opposite numbers for it, so no pixel is missed or drawn twice.
    pub edges: [DVec3; 3],
    pub area: f64,
    rows: Range<usize>,
}

pub fn draw(lowered: &Lowered, surface: &Surface, picture: &mut RgbaImage) {
    let (Some(position), scene) = (lowered.position, &lowered.frame.scene) else { return };
    let (width, height) = picture.dimensions();
    let values = lowered.uniforms();
    let roots = [0, 1, 2, 4].map(|output| lowered.outputs[output]);
    let varyings = lowered.varyings(&lowered.stage(&roots));
    let at_vertices = Tape::new(lowered, &[&position[..], &varyings].concat(), &values);
    let planes = super::planes(&at_vertices, scene.mesh.positions.len(), |machine, first, count| {
        for &(source, register) in &at_vertices.sources {
            let Source::Attribute(input, part) = source else { continue };
            for (value, vertex) in machine.register(register)[..count].iter_mut().zip(first..) {
                *value = scene.mesh.attribute(input, part.into(), vertex);
            }
        }
    });

    let [x, y, [.., near], w] = scene.camera.projection(width, height);
    let [x, y, w] = [x, y, w].map(DVec4::from);
    let to_pixels = [(w + x) * f64::from(width) / 2.0, (w - y) * f64::from(height) / 2.0, w];
    let project = |vertex: usize| {
        let world = DVec3::from([0, 1, 2].map(|axis| f64::from(planes[axis][vertex]))).extend(1.0);
        DVec3::from(to_pixels.map(|row| row.dot(world)))
    };
    let projected: Vec<_> = (0..planes[0].len()).into_par_iter().with_min_len(1 << 14).map(project).collect();
    let triangles: Vec<_> = (scene.mesh.indices.as_chunks().0.par_iter().with_min_len(1 << 13))
        .filter_map(|&corners| Triangle::new(corners, &projected, surface, height))
        .collect();
    let mut bands = vec![Vec::new(); (height as usize).div_ceil(BAND)];
    for triangle in &triangles {
        bands[triangle.rows.start / BAND..triangle.rows.end.div_ceil(BAND)].iter_mut().for_each(|it| it.push(triangle));
    }

    let tape = Tape::new(lowered, &roots, &values);
    let pixels = Pixels::new(&tape, &varyings, &planes[3..], surface, [width, height]);
    let rows = picture.as_chunks_mut::<4>().0.par_chunks_mut(BAND * width as usize);
    rows.zip(bands).enumerate().for_each_init(
        || Band::new(&pixels),
        |band, (index, (colors, triangles))| {
            let top = index * BAND;
            band.start(top, colors.len());
            for triangle in triangles {
                for y in triangle.rows.start.max(top)..triangle.rows.end.min(top + BAND) {
                    band.add(triangle, y, triangle.columns(y, near, width), colors);
                }
            }
            band.flush(colors);
        },
    );
}

impl Triangle {
    /// `None` if it is culled, unsound or covers no row.
    fn new(corners: [u32; 3], projected: &[DVec3], surface: &Surface, height: u32) -> Option<Self> {
        let corner = |index: usize| projected.get(corners[index] as usize).copied();
        let [a, b, c] = [corner(0)?, corner(1)?, corner(2)?];
        let edges = [b.cross(c), c.cross(a), a.cross(b)];
        let area = a.dot(edges[0]);
        // With y downwards, an anticlockwise triangle has a negative area.
        if !area.is_normal() || (!surface.double_sided && (area < 0.0) == surface.inside_out) {
            return None;
        }
        let depths = dvec3(a.z, b.z, c.z);
        let row = |y: f64| (y - 0.5).clamp(0.0, height.into());
        let rows = if depths.min_element() > 0.0 {
            let ys = dvec3(a.y, b.y, c.y) / depths;
            row(ys.min_element() - 1e-6).ceil() as usize..row(ys.max_element() + 1e-6).ceil() as usize
        } else {
            0..height as usize
        };
        let edges = edges.map(|edge| edge * area.signum());
        (!rows.is_empty() && depths.max_element() > 0.0).then_some(Self { corners, edges, area: area.abs(), rows })
    }

    /// The pixels of row `y` whose centres it covers.
    fn columns(&self, y: usize, near: f64, width: u32) -> Range<usize> {
        let [a, b, c] = self.edges;
        let (mut left, mut right) = (0.0_f64, f64::from(width));
        for edge in [a, b, c, dvec3(0.0, 0.0, self.area / near) - (a + b + c)] {
            let at_zero = edge.y * (y as f64 + 0.5) + edge.z;
            let crossing = -at_zero / edge.x - 0.5;
            if edge.x > 0.0 {
                left = left.max(crossing);
            } else if edge.x < 0.0 {
                right = right.min(crossing);
            } else if at_zero < 0.0 || (at_zero == 0.0 && edge.y < 0.0) {
                return 0..0;
            }
        }
        left.ceil() as usize..right.ceil() as usize
    }
}
