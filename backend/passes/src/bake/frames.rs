//! Whether a texture needs frames, how many, and at which times.

use fourpass_graph::ir::Builder;
use fourpass_render::Scene;

use super::function::TextureFunction;
use super::texels::Canvas;
use crate::Timeline;
use crate::analyse::Analysis;
use crate::analyse::events::{moments, settling_time};
use crate::analyse::period::{MARKS, Sweep, disagreement, period, time_units};
use crate::analyse::scatter::{grid, marked, random, row, values};
use crate::analyse::tile::Tile;
use crate::analyse::timing::combinations;
use crate::search::{Goal, Obstacle};
use crate::tuning::bake::*;
use crate::tuning::period::{CHECK_SHARE, LEAST_SECONDS, MOST_FLIPBOOK_CYCLES};

/// The timeline of a texture of this size, if it needs one, and the time at which to draw each of its frames.
pub fn schedule(canvas: &Canvas, [width, height]: [u32; 2]) -> Result<(Option<Timeline>, Vec<f64>), Obstacle> {
    let Canvas { analysis, goal, function, .. } = *canvas;
    if function.is_strip || is_still(canvas) {
        return Ok((None, vec![0.0]));
    }
    let top_level = goal.target.encodings.iter().map(|encoding| encoding.size(width, height)).min().unwrap_or(1);
    let frame_bytes = top_level * 4 / 3;
    let most = goal.target.max_frames.min(goal.options.texture_budget / frame_bytes.max(1));

    // If only the graph's own frames change it, it takes one frame for each combination of those.
    if !function.changes_freely {
        let layers: Vec<_> = function.frame_reads.iter().map(|&(val, count)| (analysis.ir.expr(val), count)).collect();
        if let Some((timeline, combinations)) = combinations(analysis, &layers)
            && combinations.len() <= most
        {
            let times = combinations.iter().map(|combination| combination.time).collect();
            return Ok(((timeline.steps.len() > 1).then_some(timeline), times));
        }
    }

    let period = loop_length(analysis, goal, function, &canvas.tile)?;
    let needed = frames_needed(canvas, period);
    if needed > most * FRAME_SHORTFALL && !goal.options.approximate {
        return Err(Obstacle::Frames { culprit: function.culprit, needed, most, bytes: needed * frame_bytes });
    }
    let count = needed.min(most).max(1);
    let steps = (0..count).map(|frame| (period * frame as f64 / count as f64, frame)).collect();
    let middles = (0..count).map(|frame| period * (frame as f64 + 0.5) / count as f64).collect();
    Ok(((count > 1).then_some(Timeline { period, steps, entity_time: false }), middles))
}

fn is_still(&Canvas { analysis, function, ref tile, .. }: &Canvas) -> bool {
    if !function.changes_freely || !function.frame_reads.is_empty() {
        return !function.may_change();
    }
    let ir = Builder::like(function.program);
    let moments = moments(function.program, &[function.root]);
    let times = [ir.constant(0.0), marked(random(&ir, 32).x() * STILL_SECONDS, &moments, MARKS)];
    let [start, later] = times.map(|time| function.in_tile(tile, random(&ir, 31).xy(), time));
    disagreement(analysis, &[start], &[later], CHECKS, 1)[0] < CHECK_SHARE
}

/// How long the function takes to repeat.
pub fn loop_length(analysis: &Analysis, goal: Goal, function: &TextureFunction, tile: &Tile) -> Result<f64, Obstacle> {
    let units = time_units(analysis, function.program, &[function.root]);
    let seconds = units.iter().copied().fold(LEAST_SECONDS, f64::max);
    let over_time: Sweep = &|ir, time| vec![function.in_tile(tile, random(ir, 31).xy(), time)];
    let moments = moments(function.program, &[function.root]);
    match period(analysis, function.program, over_time, (0.0, seconds), &moments, &units, MOST_FLIPBOOK_CYCLES) {
        Some(period) => Ok(period),
        None if goal.options.approximate => Ok(units[0]),
        None => Err(match settling_time(function.program, &[function.root]) {
            Some(seconds) => Obstacle::HappensOnce { culprit: function.culprit, seconds },
            None => Obstacle::NeverRepeats(function.culprit),
        }),
    }
}

/// The least power of two of frames that, each held for its share of the loop, stay close to the function.
fn frames_needed(&Canvas { analysis, function, ref tile, .. }: &Canvas, period: f64) -> usize {
    let ir = Builder::like(function.program);
    // Row n holds the error of 2^(n + 1) frames.
    let (phase, frames) = (random(&ir, 32).x(), (row(&ir) + 1.0).exp2());
    let held = ((phase * frames).floor() + 0.5) / frames;
    let [wanted, shown] =
        [phase, held].map(|phase| function.in_tile(tile, random(&ir, 31).xy(), phase * period).saturate());
    let miss = (wanted - shown).abs();
    let error = miss.rgb().dot([1.0 / 3.0; 3]).max(miss.a());
    let planes = values(&[error], analysis.textures, &Scene::default(), grid(0, CHECKS, FRAME_DOUBLINGS));
    let is_close = |errors: &[f32]| {
        let outliers = errors.iter().filter(|&&error| error > OUTLIER_STEPS as f32 / 255.0).count();
        errors.iter().sum::<f32>() * 255.0 < FRAME_MEAN_LIMIT * CHECKS as f32 && outliers < FRAME_OUTLIERS
    };
    2 << planes[0].chunks(CHECKS as usize).position(is_close).unwrap_or(FRAME_DOUBLINGS as usize)
}
