//! Which shots are taken of a material, and what they add up to.

use fourpass_graph::ir::{Input, Lookup, Op, Output, Program};
use fourpass_graph::surface::Lighting;
use fourpass_render::{Material, Scene, texture};
use rayon::prelude::*;

use super::picture::{Pair, Picture, Setup};
use super::shot::{Findings, summed};
use super::{Landmarks, Mismatch};
use crate::analyse::UNIT_SQUARE;
use crate::analyse::operands::demanded;
use crate::analyse::ranges::Ranges;
use crate::analyse::spots::image_spots;
use crate::prepare::normalise::{as_judged, localised};
use crate::tuning::bake::OVERBRIGHT;
use crate::tuning::proof::*;
use crate::{Cancel, FitOptions, Map, Motion, Source, Stack, Target, Timeline};

/// What the two pictures are compared under.
#[derive(Clone, Copy, PartialEq)]
enum Conditions {
    /// Neutral light, and nothing of what any material suffers in the game.
    Ideal,
    /// With those: sine tables, values worked out only at vertices, and lookups away from the middle of the screen.
    InGame,
    /// Ideal, but in shadow and under a side light.
    Lit,
}

/// Holds pictures against one graph.
pub struct Judge<'a> {
    graph: &'a Material,
    landmarks: &'a Landmarks,
    target: &'a Target,
    cancel: &'a Cancel,
    ideal: Program,
    uv_range: Option<[f64; 4]>,
    texels: [f64; 2],
    /// Whether the stack does more than show each of the graph's images as it is.
    has_bake: bool,
    /// The landmarks' UVs, and those of the images that were baked or left out.
    marked_uvs: Vec<[f64; 2]>,
    flipbooks: Vec<Timeline>,
    /// Games store frame times in whole milliseconds, so any list of frames is out of step after an hour.
    has_frames: bool,
    /// Whether the pictures were read back from files. A stack holds no vertex offset, and has exact times.
    is_written: bool,
}

impl<'a> Judge<'a> {
    pub fn new(
        graph: &'a Material,
        landmarks: &'a Landmarks,
        target: &'a Target,
        options: &'a FitOptions,
        stack: Option<&Stack>,
    ) -> Self {
        let images = || stack.into_iter().flat_map(Stack::images);
        let (ideal, uv_range) = (as_judged(graph, target), graph.surface.uv_range.or(options.uv_range));
        let has_bake = stack.is_some()
            && (images().any(|image| image.source.is_none()) || images().count() < ideal.live_textures().len());
        let mut marked_uvs = landmarks.uvs.clone();
        if has_bake {
            marked_uvs.extend(image_spots(&ideal, &graph.textures));
        }
        Self {
            graph,
            landmarks,
            target,
            cancel: &options.cancel,
            ideal,
            uv_range,
            texels: stack.and_then(finest_texels).unwrap_or([DEFAULT_TEXELS; 2]),
            has_bake,
            marked_uvs,
            flipbooks: images()
                .filter(|image| image.is_flipbook())
                .filter_map(|image| image.timeline.clone())
                .collect(),
            has_frames: images().any(|image| image.timeline.is_some()),
            is_written: false,
        }
    }

    pub fn of_written_files(self) -> Self {
        Self { is_written: true, ..self }
    }

    pub fn ideal(&self, drawn: &Material) -> Findings {
        self.compare(&self.ideal, &as_judged(drawn, self.target), drawn, Conditions::Ideal)
    }

    /// No patches are looked at, since nothing is refused for this.
    pub fn in_game(&self, drawn: &Material) -> Mismatch {
        self.compare(&localised(self.graph, self.target), &localised(drawn, self.target), drawn, Conditions::InGame)
            .error
    }

    /// Whether the graph's colour may pass white. Light comes before the screen clips it, so the excess shows in shadow.
    pub fn may_pass_white(&self) -> bool {
        let Some(color) = self.ideal.output(Output::Color) else { return false };
        let ranges = Ranges::of(&self.ideal, &self.graph.textures);
        (0..usize::from(self.ideal[color].width).min(3)).any(|channel| ranges.get((color, channel)).1 > OVERBRIGHT)
    }

    /// `None` if light can make no difference: the graph takes none, or all of both pictures takes it alike.
    pub fn in_shadow(&self, drawn: &Material) -> Option<Mismatch> {
        let is_all_lit = |material: &Material| {
            material.surface.lighting != Lighting::Unlit && material.program.output(Output::Emissive).is_none()
        };
        let is_lit_alike = || is_all_lit(self.graph) && is_all_lit(drawn) && !self.may_pass_white();
        if self.graph.surface.lighting == Lighting::Unlit || is_lit_alike() {
            return None;
        }
        Some(self.compare(&self.ideal, &as_judged(drawn, self.target), drawn, Conditions::Lit).error)
    }

    /// The outputs that are compared beside the frame buffer.
    fn extras(&self, graph: &Program) -> Vec<Output> {
        let is_compared = |output: &Output| match output {
            Output::Alpha | Output::Emissive => false,
            Output::VertexOffset if !self.is_written => false,
            _ => graph.output(*output).is_some(),
        };
        self.target.extras.iter().copied().filter(is_compared).collect()
    }

    /// The time of each shot.
    fn times(&self, moves: bool, conditions: Conditions) -> Vec<f64> {
        let glows = self.graph.program.output(Output::Emissive).is_some();
        if conditions == Conditions::Lit && !(moves && glows) {
            return TIMES[..2].to_vec();
        }
        if !moves {
            return TIMES[..STILL_SHOTS].to_vec();
        }
        let mut times: Vec<_> = TIMES.into_iter().filter(|&time| !self.has_frames || time < FRAMES_IN_STEP).collect();
        // What any material suffers does not depend on the moment.
        for stretch in self.landmarks.times.iter().filter(|_| conditions != Conditions::InGame) {
            let is_seen = times.iter().any(|&time| stretch.start < time && time < stretch.end);
            let is_out_of_step = self.is_written && self.has_frames && stretch.inside() > FRAMES_IN_STEP;
            if !is_seen && !is_out_of_step {
                times.push(stretch.inside());
            }
        }
        times
    }

    /// When to look closely at a shot. A flipbook holds a frame while the graph moves on. The mean judges that, and
    /// its patches are judged at the middle of the frame.
    fn close_times(&self, time: f64) -> Vec<f64> {
        let middle = |Timeline { period, steps, .. }: &Timeline| {
            let elapsed = time.rem_euclid(*period);
            let next = steps.partition_point(|&(start, _)| start <= elapsed).max(1);
            time - elapsed + f64::midpoint(steps[next - 1].0, steps.get(next).map_or(*period, |step| step.0))
        };
        if self.flipbooks.is_empty() { vec![time] } else { self.flipbooks.iter().map(middle).collect() }
    }

    /// How many points of each shot roam. A plain material needs none.
    fn roaming(&self, shots: usize) -> u32 {
        let images = self.ideal.live_textures();
        let sizes = images.iter().map(|&id| texture(&self.graph.textures, id).size());
        let texels = sizes.map(|(width, height)| width * height).max().filter(|_| self.has_bake);
        let for_images = (texels.unwrap_or(0) / TEXELS_TO_A_POINT / shots as u32).saturating_sub(POINTS / 2);
        let has_reason = self.has_bake || !self.landmarks.uvs.is_empty() || !self.landmarks.positions.is_empty();
        for_images.clamp(if has_reason { ROAMING_POINTS } else { 0 }, MOST_ROAMING_POINTS)
    }

    /// `graph` and `drawn_program` are the programs to draw for the graph's material and for `drawn`.
    fn compare(&self, graph: &Program, drawn_program: &Program, drawn: &Material, conditions: Conditions) -> Findings {
        let moves = graph.is_animated() || drawn_program.is_animated();
        let times = self.times(moves, conditions);
        let (extras, varying) = (self.extras(graph), varying_components(graph));
        let bakes_facing =
            self.target.lookup == Lookup::SphereMap && graph.live().any(|(_, inst)| inst.op == Op::Facing);
        let setup = Setup {
            uv: self.uv_range.unwrap_or(UNIT_SQUARE),
            is_bounded: self.uv_range.is_some(),
            texels: self.texels,
            roaming: self.roaming(times.len()),
            marked_uvs: &self.marked_uvs,
            marked_positions: &self.landmarks.positions,
            varying: &varying,
            extras: &extras,
            is_centred: bakes_facing && conditions != Conditions::InGame,
            is_lit: conditions == Conditions::Lit,
        };
        let pictures = [Picture::new(graph, self.graph, &setup), Picture::new(drawn_program, drawn, &setup)];
        // Where no range is known, every other shot goes far beyond the unit square.
        let wide = self.uv_range.is_none().then_some(Setup { uv: WIDE_UVS, ..setup });
        let pairs: Vec<_> = [setup].into_iter().chain(wide).map(|setup| Pair::new(&pictures, setup)).collect();
        let shoot = |index: usize, time: f64| {
            if self.cancel.is_cancelled() {
                return Findings::default();
            }
            let is_landmark = TIMES.get(index) != times.get(index);
            let looks_closely = conditions != Conditions::InGame && (time < PATCHES_IN_STEP || is_landmark);
            let close_times = if looks_closely { self.close_times(time) } else { Vec::new() };
            // A landmark's one shot goes where the mesh is likeliest to be.
            let pair = &pairs[if is_landmark { 0 } else { index % pairs.len() }];
            pair.shoot(&scene(index, time, conditions), index, &close_times)
        };
        // Jumps are placed to the millisecond, so a time next to one may show another frame in each picture.
        let past_any_jump = |(index, &time): (usize, &f64)| {
            let first = shoot(index, time);
            let badness = |findings: &Findings| findings.error.load().max(findings.lost_detail / DETAIL_LIMIT);
            let later = (moves && badness(&first) > 1.0).then(|| shoot(index, time + PAST_A_JUMP));
            later.filter(|later| badness(later) < badness(&first) / 2.0).unwrap_or(first)
        };
        summed(&times.par_iter().enumerate().map(past_any_jump).collect::<Vec<_>>())
    }
}

fn scene(shot: usize, time: f64, conditions: Conditions) -> Scene {
    let mut scene = Scene::default().at(time);
    // Any angles will do that give each shot another view.
    scene.camera.orbit(shot as f64 * 67.0, (shot as f64 * 2.4).sin() * 50.0);
    scene.camera.zoom(0.3);
    if conditions == Conditions::Lit {
        // From the side, it leaves half of the points in shadow.
        let side = scene.input(Input::CameraRight);
        scene.light.direction = [0, 1, 2].map(|axis| side.at(axis));
        (scene.light.ambient, scene.light.color) = ([SHADOW; 3], [1.0 - SHADOW; 3]);
    }
    scene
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
