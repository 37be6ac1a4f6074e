//! From a mesh to runs of pixels.
//!
//! Triangles are rasterised in homogeneous coordinates (Olano and Greer, 1997): the near plane is one more edge,
//! so clipping makes no new vertices.

use std::ops::Range;

use fourpass_graph::Surface;
use glam::{DVec3, DVec4, dvec3};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::fragments::{Band, Pixels, Rows};
use super::plan::Plan;
use super::reuse::Shelf;
use super::tape::Tape;
use crate::lower::{Id, Lowered, Pace, Source};
use crate::{Camera, Mesh};

/// Rows that one thread draws at a time.
pub const BAND: usize = 16;

/// At each vertex: x, y, z, and then each varying.
pub type Planes = Vec<Vec<f32>>;

pub struct Triangle {
    pub corners: [u32; 3],
    /// At (x, y, 1), each gives one corner's weight over `w`, times `area`. Two triangles that share an edge get
    /// exactly opposite numbers for it, so no pixel is missed or drawn twice.
    pub edges: [DVec3; 3],
    pub area: f64,
    rows: Range<usize>,
}

/// One material on the scene's mesh, ready for any rows of it to be drawn.
pub struct Raster<'a> {
    pub lowered: &'a Lowered<'a>,
    /// Its [`Lowered::uniforms`].
    pub values: Vec<f64>,
    surface: &'a Surface,
    stages: Stages,
    projection: Projection,
    planes: Planes,
    triangles: Vec<Triangle>,
    /// The places of the triangles that touch each band.
    bands: Vec<Vec<usize>>,
}

impl<'a> Raster<'a> {
    pub fn new(lowered: &'a Lowered<'a>, surface: &'a Surface) -> Self {
        let (scene, size) = (&lowered.frame.scene, lowered.frame.size);
        let (stages, values, projection) =
            (Stages::of(lowered), lowered.uniforms(), Projection::new(&scene.camera, size));
        let planes = stages.at_vertices(lowered, &values, &scene.mesh);
        let triangles = projection.triangles(&planes, &scene.mesh, surface);
        let mut bands = vec![Vec::new(); (size[1] as usize).div_ceil(BAND)];
        for (place, triangle) in triangles.iter().enumerate() {
            bands[triangle.bands()].iter_mut().for_each(|band| band.push(place));
        }
        Self { lowered, values, surface, stages, projection, planes, triangles, bands }
    }

    pub fn plan(&self) -> Plan {
        Plan::for_colors(self.lowered, &self.stages.at_pixels, &self.values)
    }

    /// Draws over whole rows of the picture, from `top`, where a band starts. It takes a shelf for each band, or none.
    pub fn draw(&self, plan: &Plan, top: usize, colors: &mut [u8], shelves: &mut [Shelf]) {
        let tape = Tape::new(plan, &self.values, &self.lowered.frame.textures);
        let pixels = Pixels::new(&tape, &self.stages.varyings, &self.planes, self.surface, self.projection.size);
        let mut shelves = shelves.iter_mut();
        let bands = colors.as_chunks_mut::<4>().0.chunks_mut(BAND * self.projection.width()).zip(top / BAND..);
        let bands: Vec<_> = bands.map(|(colors, index)| (colors, index, shelves.next())).collect();
        bands.into_par_iter().for_each_init(
            || (Band::new(&pixels), Vec::new()),
            |(band, nearness), (colors, index, shelf)| {
                nearness.clear();
                nearness.resize(colors.len(), 0.0);
                let mut rows = Rows { top: index * BAND, colors, nearness, shelf };
                for triangle in self.bands[index].iter().map(|&place| &self.triangles[place]) {
                    for y in triangle.rows_from(rows.top) {
                        band.add(triangle, y, triangle.columns(y, &self.projection), &mut rows);
                    }
                }
                band.flush(&mut rows);
            },
        );
    }

    pub fn band_count(&self) -> usize {
        self.bands.len()
    }

    /// How many points are shaded, hidden ones too.
    pub fn points(&self) -> usize {
        let of_triangle = |triangle: &Triangle| -> usize {
            triangle.rows.clone().map(|y| triangle.columns(y, &self.projection).len()).sum()
        };
        self.triangles.iter().map(of_triangle).sum()
    }

    /// Equal for two pictures whose spans hold the same points of the same triangles.
    pub fn coverage(&self, plan: &Plan) -> u64 {
        let Projection { rows, near, size } = self.projection;
        let blends = plan.sources.iter().any(|(source, _)| matches!(source, Source::Destination(_)));
        let view = format!("{:?}", (rows, near, size, self.surface.double_sided, self.surface.inside_out, blends));
        let positions = self.planes[..3].iter().map(|plane| bytemuck::cast_slice(plane));
        let lists = positions.chain([bytemuck::cast_slice(&self.lowered.frame.scene.mesh.indices)]);
        lists.fold(xxh3_64(view.as_bytes()), |seed, bytes| xxh3_64_with_seed(bytes, seed))
    }

    /// Equal for two sources that give the same values under one coverage. The frame buffer has none.
    pub fn source_hash(&self, source: Source) -> Option<u64> {
        let at_vertices = |id| bytemuck::cast_slice(&self.planes[plane_of(&self.stages.varyings, id)]);
        match source {
            Source::Screen(axis) => Some(xxh3_64(&[axis])),
            Source::Varying(id) => Some(xxh3_64(at_vertices(id))),
            Source::Slope(id, axis) => Some(xxh3_64_with_seed(at_vertices(id), 1 + u64::from(axis))),
            Source::Destination(_) | Source::Attribute(..) => None,
        }
    }
}

/// Where one of these varyings is among the [`Planes`].
pub fn plane_of(varyings: &[Id], id: Id) -> usize {
    3 + varyings.partition_point(|&other| other < id)
}

/// What is wanted of a material's steps at each vertex and each pixel.
pub struct Stages {
    /// In the order of [`Planes`].
    at_vertices: Vec<Id>,
    pub varyings: Vec<Id>,
    /// Red, green, blue, and whether the pixel is kept.
    pub at_pixels: [Id; 4],
}

impl Stages {
    pub fn of(lowered: &Lowered) -> Self {
        let position = lowered.position.expect("it was lowered for a mesh");
        let at_pixels = [0, 1, 2, 4].map(|output| lowered.outputs[output]);
        let varyings = lowered.varyings(&lowered.stage(&at_pixels));
        Self { at_vertices: [&position[..], &varyings].concat(), varyings, at_pixels }
    }

    /// Whether the vertices depend on nothing but the mesh.
    pub fn has_still_vertices(&self, lowered: &Lowered) -> bool {
        let stage = lowered.stage(&self.at_vertices);
        let mut operands = stage.iter().flat_map(|&id| lowered[id].args());
        operands.all(|&operand| matches!(lowered[operand].pace, Pace::Constant | Pace::Point))
    }

    /// `values` are [`Lowered::uniforms`].
    pub fn at_vertices(&self, lowered: &Lowered, values: &[f64], mesh: &Mesh) -> Planes {
        let tape = Tape::new(&Plan::exact(lowered, &self.at_vertices), values, &lowered.frame.textures);
        super::planes(&tape, mesh.positions.len(), |machine, first, count| {
            for &(source, register) in &tape.sources {
                let Source::Attribute(input, part) = source else { continue };
                for (value, vertex) in machine.register(register)[..count].iter_mut().zip(first..) {
                    *value = mesh.attribute(input, part.into(), vertex);
                }
            }
        })
    }
}

/// From the world to the pixels of one picture.
pub struct Projection {
    /// They give a pixel's x and y times `w`, and `w`.
    rows: [DVec4; 3],
    /// The `w` of the near plane.
    near: f64,
    size: [u32; 2],
}

impl Projection {
    pub fn new(camera: &Camera, size @ [width, height]: [u32; 2]) -> Self {
        let [x, y, [.., near], w] = camera.projection(width, height);
        let [x, y, w] = [x, y, w].map(DVec4::from);
        Self { rows: [(w + x) * f64::from(width) / 2.0, (w - y) * f64::from(height) / 2.0, w], near, size }
    }

    pub fn width(&self) -> usize {
        self.size[0] as usize
    }

    /// Those that may cover a pixel.
    pub fn triangles(&self, planes: &Planes, mesh: &Mesh, surface: &Surface) -> Vec<Triangle> {
        let project = |vertex: usize| {
            let world = DVec3::from([0, 1, 2].map(|axis| f64::from(planes[axis][vertex]))).extend(1.0);
            DVec3::from(self.rows.map(|row| row.dot(world)))
        };
        let projected: Vec<_> = (0..planes[0].len()).into_par_iter().with_min_len(1 << 14).map(project).collect();
        (mesh.indices.as_chunks().0.par_iter().with_min_len(1 << 13))
            .filter_map(|&corners| Triangle::new(corners, &projected, surface, self))
            .collect()
    }

    /// A bit for each side of the view that a projected point is beyond.
    fn sides_passed(&self, point: DVec3) -> u8 {
        let [right, bottom] = self.size.map(|side| f64::from(side) * point.z);
        u8::from(point.x < 0.0)
            | u8::from(point.x > right) << 1
            | u8::from(point.y < 0.0) << 2
            | u8::from(point.y > bottom) << 3
    }
}

impl Triangle {
    /// `None` if it is culled, unsound or covers no row.
    fn new(corners: [u32; 3], projected: &[DVec3], surface: &Surface, projection: &Projection) -> Option<Self> {
        let corner = |index: usize| projected.get(corners[index] as usize).copied();
        let ([a, b, c], height) = ([corner(0)?, corner(1)?, corner(2)?], projection.size[1]);
        if projection.sides_passed(a) & projection.sides_passed(b) & projection.sides_passed(c) != 0 {
            return None;
        }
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

    /// The bands of the picture that it touches.
    pub fn bands(&self) -> Range<usize> {
        self.rows.start / BAND..self.rows.end.div_ceil(BAND)
    }

    /// Its rows in the band that starts at `top`.
    #[inline(always)]
    pub fn rows_from(&self, top: usize) -> Range<usize> {
        self.rows.start.max(top)..self.rows.end.min(top + BAND)
    }

    /// 1 over `w` at the centre of a pixel, and how much that grows with each pixel to the right.
    #[inline(always)]
    pub fn nearness_from(&self, x: usize, y: usize) -> (f32, f32) {
        let [a, b, c] = self.edges;
        let plane = (a + b + c) * self.area.recip();
        (plane.dot(dvec3(x as f64 + 0.5, y as f64 + 0.5, 1.0)) as f32, plane.x as f32)
    }

    /// The pixels of row `y` whose centres it covers.
    #[inline(always)]
    pub fn columns(&self, y: usize, &Projection { near, size: [width, _], .. }: &Projection) -> Range<usize> {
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
