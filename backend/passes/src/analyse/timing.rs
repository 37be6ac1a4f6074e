//! Functions of time, read as signals and timelines.

use std::cell::RefCell;

use fourpass_graph::ir::{Builder, Expr, Input, Op, Val};
use fourpass_render::Scene;
use fourpass_render::cpu::Grid;
use rustc_hash::FxHashMap;

use super::Analysis;
use super::forms::{AtomId, Form, Forms};
use super::operands::behind;
use super::period::{at_time, time_period};
use super::scatter::values;
use crate::tuning::period::{KEY_TOLERANCE, LOOP_SAMPLES, MOST_FRAME_CYCLES, MOST_KEY_CYCLES};
use crate::{Keys, Signal, Timeline, Wave};

/// The loops that have been sampled already. Each takes thousands of samples, and depends only on its expression.
#[derive(Default)]
pub struct Loops {
    keys: RefCell<FxHashMap<Val, Option<Keys>>>,
    timelines: RefCell<FxHashMap<(Val, usize), Option<Timeline>>>,
}

/// A frame of each of several textures, and a time at which they all show.
pub struct Combination {
    pub frames: Vec<usize>,
    pub time: f64,
}

/// `None` if some part of the form is neither steady nor repeating.
pub fn signal(analysis: &Analysis, form: &Form) -> Option<Signal> {
    let mut signal = Signal::constant(form.constant);
    let mut curved = Form::default();
    for &(id, amplitude) in &form.terms {
        if let Some(entity_time) = analysis.forms.clock(id) {
            signal.rate += amplitude;
            signal.entity_time = entity_time;
        } else if let Some((wave, entity_time)) = wave(&analysis.forms, id, amplitude) {
            signal.waves.push(wave);
            signal.entity_time = entity_time;
        } else {
            curved.terms.push((id, amplitude));
        }
    }
    if !curved.terms.is_empty() {
        let sum = analysis.forms.expr(&curved);
        signal.entity_time |= reads_entity_time(analysis, &[sum.val()]);
        let mut found = keys(analysis, sum);
        if found.is_none() {
            // A remainder is written as the clock less its whole part, and repeats only as a whole.
            found = keys(analysis, sum + analysis.ir.input(Input::Time) * signal.rate);
            signal.rate = 0.0;
        }
        signal.keys.push(found?);
    }
    Some(signal)
}

/// An atom that is a wave of one clock, and whether that is the entity's.
fn wave(forms: &Forms, id: AtomId, amplitude: f64) -> Option<(Wave, bool)> {
    let atom = forms.atom(id);
    let (Op::Wave { shape, .. }, [x]) = (atom.op, &*atom.args) else { return None };
    let &[(clock, frequency)] = &*x.terms else { return None };
    Some((Wave { shape, amplitude, frequency, phase: x.constant }, forms.clock(clock)?))
}

fn reads_entity_time(analysis: &Analysis, roots: &[Val]) -> bool {
    let program = analysis.ir.program();
    behind(&program, roots).into_iter().any(|val| program[val].op == Op::Input(Input::EntityTime))
}

/// The period of values that depend on time alone, and the values at the middle of each millisecond of it.
fn one_loop(analysis: &Analysis, roots: &[Val], most_cycles: u32) -> Option<(f64, Vec<Vec<f32>>)> {
    let program = analysis.ir.program().clone();
    let period = time_period(analysis, &program, roots, most_cycles)?;
    let ir = Builder::like(&program);
    let copies = at_time(&ir, &program, roots, ir.input(Input::Uv(0)).x());
    let width = (period * 1000.0).round().clamp(LOOP_SAMPLES.0, LOOP_SAMPLES.1) as u32;
    let grid = Grid { uv: [0.0, 0.0, period, 1.0], width, height: 1 };
    Some((period, values(&copies, analysis.textures, &Scene::default(), grid)))
}

fn keys(analysis: &Analysis, value: Expr) -> Option<Keys> {
    if let Some(known) = analysis.loops.keys.borrow().get(&value.val()) {
        return known.clone();
    }
    let sampled = one_loop(analysis, &[value.val()], MOST_KEY_CYCLES);
    let keys = sampled.map(|(period, planes)| keys_through(&planes[0], period));
    analysis.loops.keys.borrow_mut().insert(value.val(), keys.clone());
    keys
}

fn keys_through(samples: &[f32], period: f64) -> Keys {
    let step = period / samples.len() as f64;
    let mut points: Vec<_> =
        samples.iter().enumerate().map(|(i, &sample)| ((i as f64 + 0.5) * step, f64::from(sample))).collect();
    // The outermost samples lie half a step inside the loop, so their lines are carried on to its ends.
    let beyond = |edge: f32, inner: f32| f64::from(edge) + f64::from(edge - inner) / 2.0;
    let last = samples.len() - 1;
    points[0] = (0.0, beyond(samples[0], samples[1]));
    points[last] = (period, beyond(samples[last], samples[last - 1]));
    Keys::simplified(&points, KEY_TOLERANCE)
}

/// When each frame shows, for a read of a texture of `count` frames at this layer.
pub fn timeline(analysis: &Analysis, layer: Expr, count: usize) -> Option<Timeline> {
    let key = (layer.val(), count);
    if let Some(known) = analysis.loops.timelines.borrow().get(&key) {
        return known.clone();
    }
    let timeline = combinations(analysis, &[(layer, count)]).map(|(mut timeline, combinations)| {
        for (_, shown) in &mut timeline.steps {
            *shown = combinations[*shown].frames[0];
        }
        timeline
    });
    analysis.loops.timelines.borrow_mut().insert(key, timeline.clone());
    timeline
}

/// When each combination of frames shows, for texture reads with these layer operands and layer counts. The steps of
/// the timeline index the combinations.
pub fn combinations(analysis: &Analysis, layers: &[(Expr, usize)]) -> Option<(Timeline, Vec<Combination>)> {
    let mut roots = Vec::new();
    let mut most_cycles = MOST_FRAME_CYCLES;
    for &(layer, count) in layers {
        // The half keeps a rounded division from falling short of a whole number.
        roots.push((layer.floor() + 0.5).modulo(count as f64).floor().val());
        most_cycles = most_cycles.max(count as u32);
    }
    let (period, planes) = one_loop(analysis, &roots, most_cycles)?;
    let samples = planes[0].len();
    let starts: Vec<_> =
        (0..samples).filter(|&i| i == 0 || planes.iter().any(|plane| plane[i] != plane[i - 1])).collect();
    let even = |step: usize| step as f64 / starts.len() as f64;
    let is_even = starts.iter().enumerate().all(|(step, &i)| (i as f64 - even(step) * samples as f64).abs() <= 1.0);

    let (mut steps, mut combinations) = (Vec::new(), Vec::<Combination>::new());
    for (step, &start) in starts.iter().enumerate() {
        let frames: Vec<_> = planes.iter().map(|plane| plane[start] as usize).collect();
        let index = combinations.iter().position(|known| known.frames == frames).unwrap_or(combinations.len());
        if index == combinations.len() {
            let middle = (start + starts.get(step + 1).unwrap_or(&samples)) as f64 / 2.0;
            combinations.push(Combination { frames, time: middle / samples as f64 * period });
        }
        let share = if is_even { even(step) } else { start as f64 / samples as f64 };
        steps.push((period * share, index));
    }
    Some((Timeline { period, steps, entity_time: reads_entity_time(analysis, &roots) }, combinations))
}
