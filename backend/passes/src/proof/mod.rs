//! Measuring how far an export is from its graph: both are drawn at the same scattered points, and compared.
//!
//! It runs twice. In the search, a [`Judge`] measures each baked stack. After the writer, [`prove_written`] measures
//! what was read back from the bytes.

mod uncompressed;

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Builder, Expr, Input, Op, Output, Program};
use fourpass_image::{Encoding, Texture};
use fourpass_render::cpu::evaluate;
use fourpass_render::{Material, Scene};
use rayon::prelude::*;

use crate::analyse::UNIT_SQUARE;
use crate::analyse::operands::demanded;
use crate::analyse::scatter::{Scatter, grid};
use crate::prepare::normalise::{idealised, localised};
use crate::prepare::outputs::{Outputs, over_backdrop, to_stored};
use crate::tuning::proof::*;
use crate::{Cancel, Fit, FitOptions, Map, Motion, Source, Stack, Target};
use uncompressed::uncompressed;

/// How far two pictures differ, in steps of 1/255.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mismatch {
    /// At the worst of the times that were tried.
    pub mean: f64,
    pub max: f64,
    /// The share of pixels that are more than 16 steps out.
    pub outliers: f64,
}

impl Mismatch {
    /// How much of the tolerance it uses: over 1 is a refusal.
    pub fn load(self) -> f64 {
        (self.mean / MEAN_LIMIT).max(self.outliers / OUTLIER_LIMIT)
    }

    pub(crate) fn is_within_tolerance(self) -> bool {
        self.load() <= 1.0
    }

    pub(crate) fn describe(self) -> String {
        if self.mean > MEAN_LIMIT {
            format!("a mean of {:.1}/255, where {MEAN_LIMIT} is allowed", self.mean)
        } else {
            format!(
                "over {OUTLIER_STEPS}/255 on {:.1}% of pixels, where {}% is allowed",
                self.outliers * 100.0,
                OUTLIER_LIMIT * 100.0
            )
        }
    }
}

/// What written bytes were found to draw.
#[derive(Clone, Debug)]
pub struct Proof {
    /// Without what any material suffers in that game.
    pub error: Mismatch,
    /// With its texture compression and sine tables.
    pub game_error: Mismatch,
    pub refusal: Option<Diagnostic>,
}

/// Compares a graph with `drawn`, which was read back from the bytes written for `fit` or for its origin.
pub fn prove_written(
    graph: &Material,
    fit: Option<&Fit>,
    drawn: &Material,
    target: &Target,
    options: &FitOptions,
) -> Proof {
    let stack = fit.map(|fit| &*fit.stack);
    // What was read back may hold only on the mesh that was written with it.
    let options = &FitOptions { uv_range: options.uv_range.or(drawn.surface.uv_range), ..options.clone() };
    let judge = Judge::new(graph, target, options, stack);
    let compressed = stack.filter(|_| target.encodings.iter().any(|&encoding| encoding != Encoding::Bgra));
    let original = |stored: &Arc<Texture>| {
        compressed.and_then(|stack| uncompressed(stored, stack)).unwrap_or_else(|| Arc::clone(stored))
    };
    let ideal = Material { textures: drawn.textures.iter().map(original).collect(), ..drawn.clone() };
    let (mut error, game_error) = rayon::join(|| judge.ideal_error(&ideal, true), || judge.game_error(drawn));
    // A texture that the writer changed on purpose may have been taken for a compressed one.
    if error.load() > 1.0 && compressed.is_some() {
        error = std::cmp::min_by(error, judge.ideal_error(drawn, true), |a, b| a.load().total_cmp(&b.load()));
    }
    // An approximation may be as far out as its passes are, and no further.
    let allowed =
        fit.map_or(1.0, |fit| if fit.error.load() > 1.0 { fit.error.load() * WRITTEN_ALLOWANCE } else { 1.0 });
    let refusal = (error.load() > allowed && !options.approximate).then(|| {
        Diagnostic::error(format_args!(
            "what {} would draw from the written files is out by {}",
            target.title,
            error.describe()
        ))
        .with_help("`--approximate` writes them all the same")
    });
    Proof { error, game_error, refusal: options.cancel.refusal().or(refusal) }
}

/// Holds pictures against one graph.
pub(crate) struct Judge<'a> {
    graph: &'a Material,
    target: &'a Target,
    cancel: &'a Cancel,
    ideal: Program,
    uv_range: Option<[f64; 4]>,
    texels: [f64; 2],
    /// Games store frame times in whole milliseconds, so any list of frames is out of step after an hour.
    has_frames: bool,
}

impl<'a> Judge<'a> {
    pub fn new(graph: &'a Material, target: &'a Target, options: &'a FitOptions, stack: Option<&Stack>) -> Self {
        let ideal = idealised(&localised(graph, target));
        let uv_range = graph.surface.uv_range.or(options.uv_range);
        let has_frames = stack.is_some_and(|stack| stack.images().any(|image| image.timeline.is_some()));
        let texels = stack.and_then(finest_texels).unwrap_or([DEFAULT_TEXELS; 2]);
        Self { graph, target, cancel: &options.cancel, ideal, uv_range, has_frames, texels }
    }

    /// `with_vertex_offset` is for what was read back: a stack itself holds none.
    pub fn ideal_error(&self, drawn: &Material, with_vertex_offset: bool) -> Mismatch {
        self.error(&self.ideal, &idealised(&localised(drawn, self.target)), drawn, with_vertex_offset)
    }

    /// The same with the game's sine tables, and its values that are worked out only at vertices.
    fn game_error(&self, drawn: &Material) -> Mismatch {
        self.error(&localised(self.graph, self.target), &localised(drawn, self.target), drawn, true)
    }

    /// The outputs that are compared beside the frame buffer.
    fn extras(&self, graph: &Program, with_vertex_offset: bool) -> Vec<Output> {
        let is_compared = |output: &Output| match output {
            Output::Alpha | Output::Emissive => false,
            Output::VertexOffset if !with_vertex_offset => false,
            _ => graph.output(*output).is_some(),
        };
        self.target.extras.iter().copied().filter(is_compared).collect()
    }

    /// `graph` and `drawn_program` are the programs to draw for the graph's material and for `drawn`.
    fn error(&self, graph: &Program, drawn_program: &Program, drawn: &Material, with_vertex_offset: bool) -> Mismatch {
        let extras = self.extras(graph, with_vertex_offset);
        let varying = varying_components(graph);
        let varies = |input, component| varying.contains(&(input, component));
        let pictures = [self.uv_range.unwrap_or(UNIT_SQUARE), self.uv_range.unwrap_or(WIDE_UVS)].map(|uv| {
            let scatter = Scatter { uv, texels: Some(self.texels), own_time: false, varies: &varies };
            [(graph, self.graph), (drawn_program, drawn)]
                .map(|(program, material)| Picture::new(program, material, &extras, &scatter))
        });
        let moves = graph.is_animated() || drawn_program.is_animated();
        let times = match (moves, self.has_frames) {
            (false, _) => &TIMES[..STILL_SHOTS],
            // The last is the one after an hour.
            (true, true) => &TIMES[..TIMES.len() - 1],
            (true, false) => &TIMES[..],
        };
        let shoot = |(index, &time): (usize, &f64)| {
            if self.cancel.is_cancelled() {
                return Mismatch::default();
            }
            let mut scene = Scene::default().at(time);
            // Any angles will do that give each shot another view.
            scene.camera.orbit(index as f64 * 67.0, (index as f64 * 2.4).sin() * 50.0);
            scene.camera.zoom(0.3);
            let [wanted, got] = pictures[index % 2].each_ref().map(|picture| picture.planes(&scene, index as u32));
            compare(&wanted, &got)
        };
        // Jumps are placed to the millisecond, so a time next to one may show another frame in each picture.
        let past_any_jump = |(index, &time): (usize, &f64)| {
            let first = shoot((index, &time));
            let later = (moves && first.load() > 1.0).then(|| shoot((index, &(time + PAST_A_JUMP))));
            later.filter(|later| later.load() < first.load() / 2.0).unwrap_or(first)
        };
        let shots: Vec<_> = times.par_iter().enumerate().map(past_any_jump).collect();
        let worst = |pick: fn(&Mismatch) -> f64| shots.iter().map(pick).fold(0.0, f64::max);
        // One shot has too few points to count outliers closely, so the worse half of them is pooled.
        let mut outliers: Vec<_> = shots.iter().map(|shot| shot.outliers).collect();
        outliers.sort_by(f64::total_cmp);
        let worse = &outliers[outliers.len() / 2..];
        Mismatch {
            mean: worst(|shot| shot.mean),
            max: worst(|shot| shot.max),
            outliers: worse.iter().sum::<f64>() / worse.len() as f64,
        }
    }
}

/// A material's frame buffer and extra outputs, three planes each, at scattered points.
struct Picture<'a> {
    program: Program,
    roots: Vec<fourpass_graph::ir::Val>,
    textures: &'a [Arc<Texture>],
}

impl<'a> Picture<'a> {
    fn new(program: &Program, material: &'a Material, extras: &[Output], scatter: &Scatter) -> Self {
        let whole = Builder::like(program);
        let outputs = Outputs::copy(&whole, program, |_| None);
        let lit = outputs.get(Output::Emissive).map_or(outputs.color(), |emissive| outputs.color() + emissive);
        let extra = |&output: &Output| match outputs.get(output) {
            // One unit is one step.
            offset if output == Output::VertexOffset => offset.map_or(whole.constant(0.0), |offset| offset / 255.0),
            Some(value) => to_stored(output, value).saturate(),
            None => whole.constant(0.0),
        };
        let picture = over_backdrop(lit, outputs.alpha(), &material.surface);
        let roots: Vec<_> =
            std::iter::once(picture).chain(extras.iter().map(extra)).map(|plane| plane.rgb().val()).collect();
        let ir = Builder::like(program);
        let roots = scatter.copy(&ir, &whole.finish(), &roots).into_iter().map(Expr::val).collect();
        Self { program: ir.finish(), roots, textures: &material.textures }
    }

    fn planes(&self, scene: &Scene, shot: u32) -> Vec<Vec<f32>> {
        evaluate(&self.program, &self.roots, self.textures, scene, grid(shot * POINTS, POINTS, 1))
    }
}

/// The worst of the pictures in these planes.
fn compare(wanted: &[Vec<f32>], got: &[Vec<f32>]) -> Mismatch {
    let mut worst = Mismatch::default();
    for (wanted, got) in wanted.chunks(3).zip(got.chunks(3)) {
        let (mut sum, mut outliers) = (0.0, 0);
        for point in 0..POINTS as usize {
            let steps = [0, 1, 2]
                .map(|i| (wanted[i][point] - got[i][point]).abs() * 255.0)
                .map(|miss| if miss.is_nan() { 255.0 } else { miss });
            let largest = steps.into_iter().fold(0.0, f32::max);
            sum += f64::from(steps.iter().sum::<f32>()) / 3.0;
            outliers += u32::from(largest > OUTLIER_STEPS);
            worst.max = worst.max.max(largest.into());
        }
        worst.mean = worst.mean.max(sum / f64::from(POINTS));
        worst.outliers = worst.outliers.max(f64::from(outliers) / f64::from(POINTS));
    }
    worst
}

/// The components of colours and lights that the graph reads.
fn varying_components(program: &Program) -> Vec<(Input, usize)> {
    let wanted = demanded(program, program.outputs().map(|(_, val)| val), |_, _| true);
    let mut found = Vec::new();
    for (val, inst) in program.insts() {
        if let Op::Input(input) = inst.op {
            found.extend((0..4).filter(|&i| wanted[val.index()][i]).map(|i| (input, i)));
        }
    }
    found
}

/// Texels to a unit of UV in the stack's finest texture.
fn finest_texels(stack: &Stack) -> Option<[f64; 2]> {
    let densities = stack.all_passes().filter(|pass| matches!(pass.coords.source, Source::Uv(_))).filter_map(|pass| {
        let Map::Image(image) = &pass.map else { return None };
        // A writer resamples other sides to these.
        let (width, height) = image.pixels.size();
        let size = glam::dvec2(width.next_power_of_two().into(), height.next_power_of_two().into());
        Some(match pass.coords.motions.first() {
            Some(Motion::Affine(affine)) => [affine.x_axis, affine.y_axis].map(|axis| (axis * size).length()),
            _ => size.to_array(),
        })
    });
    densities
        .reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])])
        .map(|texels| texels.map(|count| if count < COARSE_TEXELS { DEFAULT_TEXELS } else { count }))
}
