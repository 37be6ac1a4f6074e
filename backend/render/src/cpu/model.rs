//! Draws a model. Solid surfaces go through the depth test first, so that each pixel of them is shaded once.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use fearless_simd::{Level, dispatch};
use fourpass_graph::Surface;
use fourpass_image::Texture;
use image::RgbaImage;
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fragments::{Band, Pixels, Rows};
use super::plan::Plan;
use super::raster::{BAND, Planes, Projection, Stages, Triangle};
use super::tape::Tape;
use crate::lower::{Lowered, Runner};
use crate::model::{Draw, Look, Looks, Preparation, batches};
use crate::{Mesh, Model, Scene};

/// No solid triangle has taken the pixel.
const NOBODY: u32 = u32::MAX;

/// Keep one: it remembers each material's steps, and the vertices that do not move.
#[derive(Default)]
pub struct ModelRenderer {
    looks: Looks<Prepared>,
}

struct Prepared {
    stages: Stages,
    /// By part, if they are the same in every picture.
    still_vertices: Option<Mutex<FxHashMap<usize, Arc<Planes>>>>,
}

impl Preparation for Prepared {
    const RUNNER: Runner = Runner::Cpu;

    fn of(lowered: &Lowered, _: &Surface) -> Self {
        let stages = Stages::of(lowered);
        Self { still_vertices: stages.has_still_vertices(lowered).then(Mutex::default), stages }
    }
}

impl Prepared {
    fn vertices(&self, part: usize, mesh: &Mesh, lowered: &Lowered, values: &[f64]) -> Arc<Planes> {
        let still = || self.still_vertices.as_ref().map(|all| all.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(known) = still().and_then(|all| all.get(&part).cloned()) {
            return known;
        }
        let planes = Arc::new(self.stages.at_vertices(lowered, values, mesh));
        if let Some(mut all) = still() {
            all.insert(part, planes.clone());
        }
        planes
    }
}

impl ModelRenderer {
    /// The model over the scene's backdrop. The scene's own mesh is not drawn.
    pub fn render(&mut self, model: &Model, scene: &Scene, width: u32, height: u32) -> RgbaImage {
        let mut picture = scene.backdrop.picture(width, height);
        if picture.is_empty() {
            return picture;
        }
        let mut nearness = vec![0.0; width as usize * height as usize];
        for batch in batches(&self.looks.draws(model, scene, [width, height])) {
            draw_batch(batch, model, scene, &mut picture, &mut nearness);
        }
        picture
    }
}

fn draw_batch(draws: &[Draw<Prepared>], model: &Model, scene: &Scene, picture: &mut RgbaImage, nearness: &mut [f32]) {
    let size = picture.dimensions().into();
    let projection = Projection::new(&scene.camera, size);
    let behind = draws[0].look.backdrop.map(|_| Arc::new(Texture::new([picture.clone()])));

    // Parts that look alike share their values and their tape.
    let mut looks = IndexMap::<usize, &Look<Prepared>>::new();
    let places: Vec<_> =
        draws.iter().map(|draw| looks.insert_full(Arc::as_ptr(&draw.look).addr(), &draw.look).0).collect();
    let looks: Vec<_> = looks.into_values().collect();
    let lowered: Vec<_> = looks.iter().map(|look| look.lowered(scene, size, behind.as_ref())).collect();
    let values: Vec<_> = lowered.par_iter().map(Lowered::uniforms).collect();
    let tape = |place: usize| {
        let plan = Plan::for_colors(&lowered[place], &looks[place].prepared.stages.at_pixels, &values[place]);
        Tape::new(&plan, &values[place], &lowered[place].frame.textures)
    };
    let tapes: Vec<_> = (0..looks.len()).into_par_iter().map(tape).collect();

    let set_up = |(draw, &place): (&Draw<Prepared>, &usize)| {
        let mesh = &model.geometry.parts[draw.part].mesh;
        let planes = draw.look.prepared.vertices(draw.part, mesh, &lowered[place], &values[place]);
        let triangles = projection.triangles(&planes, mesh, &draw.look.surface);
        (planes, triangles)
    };
    let parts: Vec<_> = draws.par_iter().zip(&places).map(set_up).collect();

    let (mut painters, mut bands) = (Vec::new(), vec![Vec::new(); (size[1] as usize).div_ceil(BAND)]);
    for ((Draw { look, .. }, &place), (planes, triangles)) in draws.iter().zip(&places).zip(&parts) {
        for triangle in triangles {
            bands[triangle.bands()].iter_mut().for_each(|band| band.push(Entry { painter: painters.len(), triangle }));
        }
        let pixels = Pixels::new(&tapes[place], &look.prepared.stages.varyings, planes, &look.surface, size);
        let pixels = if look.is_solid() { pixels.already_tested() } else { pixels.among_others(look.depth_scale()) };
        painters.push(Painter { pixels, is_solid: look.is_solid() });
    }

    let length = BAND * size[0] as usize;
    let rows = picture.as_chunks_mut::<4>().0.par_chunks_mut(length).zip(nearness.par_chunks_mut(length));
    rows.zip(bands).enumerate().for_each(|(index, ((colors, nearness), entries))| {
        let mut rows = Rows { top: index * BAND, colors, nearness, shelf: None };
        let is_solid = |entry: &Entry| painters[entry.painter].is_solid;
        for group in entries.chunk_by(|a, b| a.painter == b.painter || is_solid(a) && is_solid(b)) {
            if is_solid(&group[0]) {
                draw_solids(group, &painters, &projection, &mut rows);
            } else {
                draw_in_order(group, &painters[group[0].painter].pixels, &projection, &mut rows);
            }
        }
    });
}

/// Shades one part.
struct Painter<'a> {
    pixels: Pixels<'a>,
    is_solid: bool,
}

/// A triangle that touches a band.
#[derive(Clone, Copy)]
struct Entry<'a> {
    painter: usize,
    triangle: &'a Triangle,
}

fn draw_solids(entries: &[Entry], painters: &[Painter], projection: &Projection, rows: &mut Rows) {
    let mut owners = vec![NOBODY; rows.colors.len()];
    dispatch!(Level::new(), _ => find_owners(entries, projection, rows, &mut owners));

    let mut runs: Vec<(usize, usize, Range<usize>)> = Vec::new();
    for (y, row) in (rows.top..).zip(owners.chunks(projection.width())) {
        let mut x = 0;
        for run in row.chunk_by(u32::eq) {
            if run[0] != NOBODY {
                runs.push((run[0] as usize, y, x..x + run.len()));
            }
            x += run.len();
        }
    }
    runs.sort_unstable_by_key(|&(owner, y, _)| (owner, y));
    for own in runs.chunk_by(|a, b| entries[a.0].painter == entries[b.0].painter) {
        let mut band = Band::new(&painters[entries[own[0].0].painter].pixels);
        for (owner, y, columns) in own {
            band.add(entries[*owner].triangle, *y, columns.clone(), rows);
        }
        band.flush(rows);
    }
}

/// The depth test alone. Each pixel's owner is the last of the entries to pass it there.
#[inline(always)]
fn find_owners(entries: &[Entry], projection: &Projection, rows: &mut Rows, owners: &mut [u32]) {
    let width = projection.width();
    for (owner, Entry { triangle, .. }) in (0..).zip(entries) {
        for y in triangle.rows_from(rows.top) {
            let columns = triangle.columns(y, projection);
            if columns.is_empty() {
                continue;
            }
            let (start, slope) = triangle.nearness_from(columns.start, y);
            let pixels = rows.pixels(y, &columns, width);
            let row = rows.nearness[pixels.clone()].iter_mut().zip(&mut owners[pixels]);
            for (step, (old, holder)) in row.enumerate() {
                let new = start + slope * step as i32 as f32;
                let is_nearer = new >= *old;
                *holder = if is_nearer { owner } else { *holder };
                *old = if is_nearer { new } else { *old };
            }
        }
    }
}

/// Draws triangles one over another, but shades none of what is hidden already.
fn draw_in_order(entries: &[Entry], pixels: &Pixels, projection: &Projection, rows: &mut Rows) {
    let mut band = None;
    for Entry { triangle, .. } in entries {
        for y in triangle.rows_from(rows.top) {
            let mut columns = triangle.columns(y, projection);
            while let Some(shown) = pixels.first_shown(triangle, y, &columns, rows) {
                columns.start = shown.end;
                band.get_or_insert_with(|| Band::new(pixels)).add(triangle, y, shown, rows);
            }
        }
    }
    if let Some(band) = &mut band {
        band.flush(rows);
    }
}
