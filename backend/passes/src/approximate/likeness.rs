//! How much a material looks like the artist's graph.
//!
//! A pixel error alone prefers blur, and punishes a speed that is a little off. So both are drawn on the mesh, and
//! their colours, detail and motion are compared too.

use std::sync::Arc;

use fourpass_graph::Choice;
use fourpass_graph::surface::Lighting;
use fourpass_render::{Backdrop, Material, Mesh, Scene, Shape, cpu, grain};
use image::RgbaImage;
use rayon::prelude::*;

use super::depends::{Dependence, Depends};
use crate::Mismatch;
use crate::analyse::events::moments;
use crate::prepare::normalise::idealised;
use crate::tuning::likeness::*;
use crate::tuning::proof::OUTLIER_STEPS;

/// Errors are shares of the graph's own contrast, so a flat colour scores 1. Ratios are over the graph's figure.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Likeness {
    /// The mean error at time 0, and at later times, when speeds that differ have drifted apart.
    pub start: f64,
    pub later: f64,
    /// The same between the means of many moments, in which only what stays put is left.
    pub layout: f64,
    /// The same between sorted values, which does not care where anything is.
    pub colors: f64,
    /// The ratio of the differences between neighbouring pixels.
    pub detail: f64,
    /// The ratio of the changes from one moment to the next, and of the largest of them. A loop's seam shows there.
    pub motion: f64,
    pub jump: f64,
    /// In steps of 1/255.
    pub error: Mismatch,
}

impl Likeness {
    /// 0 for the graph itself.
    pub fn distance(self) -> f64 {
        self.start * START_WEIGHT
            + self.later * LATER_WEIGHT
            + self.layout * LAYOUT_WEIGHT
            + self.colors * COLORS_WEIGHT
            + self.detail.ln().abs() * DETAIL_WEIGHT
            + self.motion.ln().abs() * MOTION_WEIGHT
            + self.jump.ln().max(0.0) * JUMP_WEIGHT
    }

    /// 100 for the graph itself, and under 20 for a flat colour in place of a picture.
    pub fn percent(self) -> u32 {
        (100.0 * (-self.distance() * PERCENT_SLOPE).exp()).floor() as u32
    }
}

/// The preview's scene for a mesh. With none, a ball for what depends on the shape or the view, and else the quad.
pub fn scene_for(graph: &Material, mesh: Option<&Arc<Mesh>>) -> Scene {
    let needs_ball = || Dependence::of(&graph.program).of_outputs().has(Depends::VIEW | Depends::NORMAL);
    let shape = mesh.and_then(|mesh| Shape::ALL.iter().find(|shape| Arc::ptr_eq(&shape.mesh(), mesh)));
    let mut scene = match (shape, mesh) {
        (Some(&shape), _) => Scene::of(shape),
        (None, Some(mesh)) => Scene::around(mesh.clone()),
        (None, None) => Scene::of(if needs_ball() { Shape::Sphere } else { Shape::Quad }),
    };
    if shape.is_none()
        && is_flat(&scene.mesh)
        && let Some(&[x, y, z]) = mesh.and_then(|_| scene.mesh.normals.first())
    {
        // A wall or a floor is seen from straight in front.
        (scene.camera.yaw, scene.camera.pitch) =
            (f64::from((-y).atan2(-x).to_degrees()), f64::from(z.clamp(-1.0, 1.0).asin().to_degrees()));
    }
    scene.light.lights_scene = graph.surface.lighting != Lighting::Unlit;
    scene.backdrop = Backdrop::Color(BACKGROUND);
    scene
}

/// Whether it all faces one way, so that it can be seen from one side only.
pub fn is_flat(mesh: &Mesh) -> bool {
    let first = glam::Vec3::from(mesh.normals.first().copied().unwrap_or_default());
    mesh.normals.iter().all(|&normal| first.abs_diff_eq(normal.into(), 1e-3))
}

/// The pictures of one material.
struct Pictures {
    /// One for each moment.
    shots: Vec<RgbaImage>,
    /// The mean change in each a moment later.
    changes: Vec<f64>,
    /// The largest change between two frames of a small film.
    jump: f64,
    /// The mean of its frames.
    exposure: RgbaImage,
}

/// Holds materials against the pictures of one graph.
pub struct Viewer {
    scene: Scene,
    /// The times of the shots.
    moments: Vec<f64>,
    graph: Pictures,
}

impl Viewer {
    pub fn new(graph: &Material, scene: Scene) -> Self {
        let count = if graph.program.is_animated() { MOMENTS.len() } else { 1 };
        // What is right from one side alone must not pass for right.
        let more_sides = if is_flat(&scene.mesh) { 0 } else { MORE_SIDES };
        let moments = [&vec![0.0; more_sides], &MOMENTS[..count], &unusual_moments(graph, &scene)].concat();
        Self { graph: Pictures::of(graph, &scene, &moments), scene, moments }
    }

    /// The time by which the graph has shown all that it is known to.
    pub fn last_moment(&self) -> f64 {
        self.moments.iter().copied().fold(0.0, f64::max)
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn likeness(&self, material: &Material) -> Likeness {
        let (graph, drawn) = (&self.graph, Pictures::of(material, &self.scene, &self.moments));
        let shots: Vec<_> = graph.shots.iter().zip(&drawn.shots).map(|(a, b)| Comparison::of(a, b)).collect();
        let mean = |shots: &[Comparison], figure: fn(&Comparison) -> f64| {
            shots.iter().map(figure).sum::<f64>() / shots.len() as f64
        };
        let contrast = mean(&shots, |shot| shot.contrast).max(LEAST_CONTRAST);
        let (first, later) = shots.split_at(self.moments.iter().take_while(|&&time| time == 0.0).count());
        let later = if later.is_empty() { first } else { later };
        let ratio = |drawn: f64, graph: f64| (drawn + NOISE) / (graph + NOISE);
        let motion = |pictures: &Pictures| pictures.changes.iter().sum::<f64>() / pictures.changes.len() as f64;
        Likeness {
            start: mean(first, |shot| shot.error.mean) / contrast,
            later: mean(later, |shot| shot.error.mean) / contrast,
            layout: Comparison::of(&graph.exposure, &drawn.exposure).error.mean / contrast,
            colors: mean(&shots, |shot| shot.colors) / contrast,
            detail: ratio(mean(&shots, |shot| shot.details[1]), mean(&shots, |shot| shot.details[0])),
            motion: ratio(motion(&drawn), motion(graph)),
            jump: ratio(drawn.jump, graph.jump),
            error: shots.iter().map(|shot| shot.error).fold(Mismatch::default(), Mismatch::or_worse),
        }
    }
}

impl Pictures {
    fn of(material: &Material, scene: &Scene, moments: &[f64]) -> Self {
        let material = &in_sight(material, scene);
        let (moves, is_round) = (material.program.is_animated(), !is_flat(&scene.mesh));
        // A moving pattern has too many shots for more samples.
        let across = if moves { 1 } else { material.samples_across(scene, [SHOT_SIDE; 2]) };
        let shoot = |(index, &time): (usize, &f64)| {
            let mut scene = scene.clone();
            if is_round {
                scene.camera.orbit(ORBIT_STEP * index as f64, 0.0);
            }
            let side = SHOT_SIDE * across;
            let at = |time| grain::resolved(cpu::render(material, &scene.clone().at(time), side, side), across);
            let shot = at(time);
            let change = if moves { difference(&shot, &at(time + FRAME_SECONDS)) } else { 0.0 };
            (shot, change)
        };
        let (shots, changes) = moments.par_iter().enumerate().map(shoot).unzip();
        let frame =
            |index| cpu::render(material, &scene.clone().at(f64::from(index) * FRAME_SECONDS), FILM_SIDE, FILM_SIDE);
        let film: Vec<_> = (0..if moves { FILM_FRAMES } else { 1 }).into_par_iter().map(frame).collect();
        let jump = film.windows(2).map(|pair| difference(&pair[0], &pair[1])).fold(0.0, f64::max);
        let mut exposure = film[0].clone();
        for (index, value) in exposure.iter_mut().enumerate() {
            *value = (film.iter().map(|frame| usize::from(frame.as_raw()[index])).sum::<usize>() / film.len()) as u8;
        }
        Self { shots, changes, jump, exposure }
    }
}

/// A flat mesh is drawn whichever way it faces, or there might be nothing to compare.
fn in_sight(material: &Material, scene: &Scene) -> Material {
    let mut shown = material.clone();
    shown.surface.double_sided |= is_flat(&scene.mesh);
    shown
}

/// Of the times at which the graph says that something happens, the few at which it looks like nothing before.
fn unusual_moments(graph: &Material, scene: &Scene) -> Vec<f64> {
    if !graph.program.is_animated() {
        return Vec::new();
    }
    let (program, graph) = (idealised(&graph.program), in_sight(graph, scene));
    let frame = |time: f64| cpu::render(&graph, &scene.clone().at(time), FILM_SIDE, FILM_SIDE);
    let usual = MOMENTS.map(frame);
    let usual_change = usual.iter().map(|frame| difference(frame, &usual[0])).fold(0.0, f64::max);
    let mut times = moments(&program, &program.outputs().map(|(_, val)| val).collect::<Vec<_>>());
    times.retain(|&time| time < LATEST_MOMENT);
    times.extend(LATE_MOMENTS);
    let novelty = |&time: &f64| {
        let frame = frame(time);
        (usual.iter().map(|usual| difference(usual, &frame)).fold(f64::MAX, f64::min), time)
    };
    let mut novel: Vec<_> = times.par_iter().map(novelty).collect();
    novel.retain(|&(novelty, _)| novelty > usual_change * UNUSUAL + NOISE);
    novel.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.total_cmp(&b.1)));
    novel.into_iter().take(MOST_UNUSUAL).map(|(_, time)| time).collect()
}

/// The mean, over all pixels, in steps.
pub(super) fn difference(a: &RgbaImage, b: &RgbaImage) -> f64 {
    let sum: u32 = a.iter().zip(b.iter()).map(|(&a, &b)| u32::from(a.abs_diff(b))).sum();
    f64::from(sum) / f64::from(3 * a.width() * a.height())
}

/// One shot of the graph against one of the other material, over the pixels that either covers. All is in steps.
struct Comparison {
    error: Mismatch,
    /// The graph's mean distance from its mean colour.
    contrast: f64,
    colors: f64,
    /// Of the graph, and of the other.
    details: [f64; 2],
}

impl Comparison {
    fn of(graph: &RgbaImage, drawn: &RgbaImage) -> Self {
        let pictures = [graph, drawn].map(|picture| picture.as_chunks::<4>().0);
        let is_covered = |pixel: usize| pictures.iter().any(|picture| picture[pixel][..3] != BACKGROUND);
        let apart = |a: [u8; 4], b: [u8; 4]| [0, 1, 2].map(|channel| u32::from(a[channel].abs_diff(b[channel])));
        let width = graph.width() as usize;

        let (mut count, mut total, mut largest, mut outliers) = (0_u32, 0, 0, 0_u32);
        let (mut histograms, mut details, mut inner) = ([[[0; 256]; 3]; 2], [0; 2], 0_u32);
        for pixel in (0..pictures[0].len()).filter(|&pixel| is_covered(pixel)) {
            let [red, green, blue] = apart(pictures[0][pixel], pictures[1][pixel]);
            let worst = red.max(green).max(blue);
            (count, total, largest) = (count + 1, total + red + green + blue, largest.max(worst));
            outliers += u32::from(worst as f32 > OUTLIER_STEPS);
            // A mesh's outline is no detail of the material.
            let neighbours = [pixel + 1, pixel + width];
            let is_inner = pixel % width + 1 < width
                && pixel + width < pictures[0].len()
                && neighbours.into_iter().all(is_covered);
            inner += u32::from(is_inner);
            for (side, picture) in pictures.iter().enumerate() {
                for channel in 0..3 {
                    histograms[side][channel][usize::from(picture[pixel][channel])] += 1;
                }
                if is_inner {
                    details[side] +=
                        neighbours.iter().flat_map(|&next| apart(picture[pixel], picture[next])).sum::<u32>();
                }
            }
        }
        let values = f64::from(3 * count.max(1));
        let error = Mismatch {
            mean: f64::from(total) / values,
            max: largest.into(),
            outliers: f64::from(outliers) / f64::from(count.max(1)),
            patch: 0.0,
        };
        let [own, other] = &histograms;
        Self {
            error,
            contrast: own.iter().map(spread).sum::<f64>() / values,
            colors: own.iter().zip(other).map(|(own, other)| moved(own, other)).sum::<f64>() / values,
            details: details.map(|sum| f64::from(sum) / f64::from(3 * inner.max(1))),
        }
    }
}

/// The summed distance of a histogram's values from their mean.
fn spread(histogram: &[i32; 256]) -> f64 {
    let bins = || histogram.iter().enumerate().map(|(value, &count)| (value as f64, f64::from(count)));
    let pixels = bins().map(|(_, count)| count).sum::<f64>().max(1.0);
    let mean = bins().map(|(value, count)| value * count).sum::<f64>() / pixels;
    bins().map(|(value, count)| (value - mean).abs() * count).sum()
}

/// How far values have to move, in all, to turn one histogram into the other.
fn moved(from: &[i32; 256], to: &[i32; 256]) -> f64 {
    let (mut carried, mut total) = (0, 0.0);
    for (from, to) in from.iter().zip(to) {
        carried += from - to;
        total += f64::from(carried.abs());
    }
    total
}
