//! Where on the surface a program has features too small for scattered points to meet.

use std::sync::Arc;

use fourpass_graph::ir::{Binary, Builder, Expr, Input, Op, Program, Val};
use fourpass_image::Texture;
use fourpass_render::cpu::Grid;
use fourpass_render::{Scene, texture};
use glam::{DMat2, DVec2};
use image::RgbaImage;

use super::events::{Line, stretches};
use super::operands::{Scalar, components, is_texture_read, operands};
use super::scatter::{looked_up, values};
use crate::tuning::landmarks::*;

/// UVs within `area` at which a pattern is on the rare side of one of its thresholds, at time 0: in a dot, or on a
/// hairline. What is held against a threshold changes smoothly as a rule, so following it leads there.
pub fn pattern_spots(program: &Program, roots: &[Val], area: [f64; 4]) -> Vec<[f64; 2]> {
    let thresholds = thresholds(program, roots);
    if thresholds.is_empty() {
        return Vec::new();
    }
    let (start, end) = (DVec2::new(area[0], area[1]), DVec2::new(area[2], area[3]));
    let mut spacing = (end - start) / f64::from(SURVEY_SIDE);
    // A little off centre, so that no point lies exactly on an edge.
    let middle = (start + end) / 2.0 + spacing * 0.0137;
    let survey = margins(program, &thresholds, &[middle], spacing, SURVEY_SIDE);

    // Each seeker has a threshold, the sign of its rare side, and the best place so far.
    let (mut sought, mut signs, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for (threshold, margins) in thresholds.into_iter().zip(&survey) {
        let share = margins.iter().filter(|&&margin| margin > 0.0).count() as f64 / margins.len() as f64;
        if share.min(1.0 - share) < RARE_SHARE {
            let sign = if share < 0.5 { 1.0 } else { -1.0 };
            sought.push(threshold);
            signs.push(sign);
            places.push(middle + best(margins, sign, SURVEY_SIDE).0 * spacing);
        }
    }
    let mut depths = vec![0.0; sought.len()];
    for _ in 0..if sought.is_empty() { 0 } else { ZOOMS } {
        spacing /= f64::from(ZOOM_SIDE / 2);
        let closer = margins(program, &sought, &places, spacing, ZOOM_SIDE);
        let points = (ZOOM_SIDE * ZOOM_SIDE) as usize;
        for (seeker, margins) in closer.iter().enumerate() {
            let (step, depth) = best(&margins[seeker * points..][..points], signs[seeker], ZOOM_SIDE);
            (places[seeker], depths[seeker]) = (places[seeker] + step * spacing, depth);
        }
    }
    let is_found = |&(place, depth): &(DVec2, f32)| depth > 0.0 && place == place.clamp(start.min(end), start.max(end));
    places.into_iter().zip(depths).filter(is_found).map(|(place, _)| place.into()).collect()
}

/// UVs past each threshold that lies outside the unit square.
pub fn far_spots(program: &Program, roots: &[Val]) -> Vec<[f64; 2]> {
    let mut spots = Vec::new();
    for way in [1.0, -1.0] {
        let places = stretches(program, roots, Line::Uv(way)).into_iter().map(|stretch| stretch.inside());
        let far = places.filter(|place| (FAR_UVS.0..FAR_UVS.1).contains(place));
        spots.extend(far.take(MOST_THRESHOLDS).map(|place| [place * way; 2]));
    }
    spots
}

/// The last few numbers that depend on UVs and time alone and meet a limit, each with that limit.
fn thresholds(program: &Program, roots: &[Val]) -> Vec<[Scalar; 2]> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Reach {
        Uniform,
        Uv,
        Other,
    }
    let needed = program.needed_by(roots.iter().copied());
    let (mut reach, mut found) = (Vec::<Reach>::new(), Vec::new());
    for (val, inst) in program.insts() {
        let own = match inst.op {
            Op::Input(Input::Time | Input::EntityTime) => Reach::Uniform,
            Op::Input(Input::Uv(_)) => Reach::Uv,
            op if is_texture_read(op) || matches!(op, Op::Input(_)) => Reach::Other,
            _ => Reach::Uniform,
        };
        reach.push(inst.args.iter().map(|arg| reach[arg.index()]).fold(own, Reach::max));
        if reach[val.index()] != Reach::Uv || !needed[val.index()] {
            continue;
        }
        let is_limit = |(val, _): Scalar| reach[val.index()] == Reach::Uniform;
        for scalar in components(program, val) {
            match (inst.op, &*operands(program, scalar)) {
                (Op::Clamp, &[x, low, high]) => found.extend([[x, low], [x, high]]),
                (Op::Binary(Binary::Less), &[a, b]) => found.push([a, b]),
                (Op::Binary(Binary::Min | Binary::Max), &[a, b]) if is_limit(a) || is_limit(b) => found.push([a, b]),
                _ => {}
            }
        }
    }
    found.split_off(found.len().saturating_sub(MOST_THRESHOLDS))
}

/// For each threshold, how far it is passed at the points of a square round each of `centres` in turn.
fn margins(
    program: &Program,
    thresholds: &[[Scalar; 2]],
    centres: &[DVec2],
    spacing: DVec2,
    side: u32,
) -> Vec<Vec<f32>> {
    let ir = Builder::like(program);
    let (at, half) = (ir.input(Input::Uv(0)), f64::from(side) / 2.0);
    let centres: Vec<_> = centres.iter().map(|centre| centre.to_array()).collect();
    let square = (at.y() / f64::from(side)).floor();
    let step = at.x().join(at.y() - square * f64::from(side)) - half;
    let uv = looked_up(square, &centres) + step * spacing.to_array();

    let scalars = thresholds.as_flattened();
    let vals: Vec<_> = scalars.iter().map(|&(val, _)| val).collect();
    let copies = ir.copy(program, &vals, |val, _| matches!(program[val].op, Op::Input(Input::Uv(_))).then_some(uv));
    let number = |index: usize| -> Expr { copies[index].at(scalars[index].1) };
    let roots: Vec<_> = (0..thresholds.len()).map(|index| number(2 * index) - number(2 * index + 1)).collect();
    let height = side * centres.len() as u32;
    let grid = Grid { uv: [0.0, 0.0, side.into(), height.into()], width: side, height };
    values(&roots, &[], &Scene::default(), grid)
}

/// The point of a square that is furthest to one side, in steps from its centre, and how far it is.
fn best(margins: &[f32], sign: f32, side: u32) -> (DVec2, f32) {
    let depths = margins.iter().map(|margin| margin * sign).zip(0_u32..);
    let (depth, index) = depths.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    (DVec2::new((index % side).into(), (index / side).into()) + 0.5 - f64::from(side) / 2.0, depth)
}

/// UVs at which the large images that `program` reads have their most unusual texels, at time 0.
pub fn image_spots(program: &Program, textures: &[Arc<Texture>]) -> Vec<[f64; 2]> {
    let mut reads = Vec::new();
    for (_, inst) in program.live() {
        if let Op::Sample(id, _) = inst.op
            && texture(textures, id).image(0, 0).pixels().len() > SMALL_IMAGE
        {
            reads.push((inst.args[0], texture(textures, id).image(0, 0)));
        }
    }
    let mut spots = Vec::new();
    for (coordinates, image) in reads.into_iter().rev().take(MOST_IMAGES) {
        let read_at = |uv: DVec2| {
            let given = |val| match program[val].op {
                Op::Input(Input::Uv(_)) => Some(uv.to_array().into()),
                Op::Input(Input::Time | Input::EntityTime) => Some(0.0.into()),
                _ => None,
            };
            program.value_given(coordinates, given).map(|value| DVec2::new(value.at(0), value.at(1)))
        };
        let [Some(origin), Some(across), Some(down)] = [DVec2::ZERO, DVec2::X, DVec2::Y].map(read_at) else { continue };
        let inverse = DMat2::from_cols(across - origin, down - origin).inverse();
        if inverse.is_finite() {
            spots.extend(unusual_texels(image).map(|texel| (inverse * (texel - origin)).to_array()));
        }
    }
    spots
}

/// Of every other texel, the one furthest from the mean, and the one furthest from grey.
fn unusual_texels(image: &RgbaImage) -> [DVec2; 2] {
    let (width, texels) = (image.width() as usize, image.as_chunks::<4>().0);
    let few = || texels.iter().step_by(61);
    let mean = [0, 1, 2, 3].map(|i| (few().map(|texel| usize::from(texel[i])).sum::<usize>() / few().count()) as u8);
    let (mut strangest, mut most_colored) = ((0, 0), (0, 0));
    for (y, row) in texels.chunks(width).enumerate().step_by(2) {
        for (x, texel @ [red, green, blue, _]) in row.iter().enumerate().step_by(2) {
            let distance: u32 = (0..4).map(|i| u32::from(texel[i].abs_diff(mean[i]))).sum();
            strangest = strangest.max((distance, y * width + x));
            most_colored = most_colored.max((red.abs_diff(*green).max(blue.abs_diff(*green)), y * width + x));
        }
    }
    let size = DVec2::new(image.width().into(), image.height().into());
    [strangest.1, most_colored.1].map(|index| (DVec2::new((index % width) as f64, (index / width) as f64) + 0.5) / size)
}
