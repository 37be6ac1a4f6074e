//! Drawing terms of the view into textures on a game's own environment lookup.
//!
//! A ball is looked at, and each of its points is put where the lookup sends it. Most lookups send two points to each
//! texel, one near the ball's centre and one near its rim.

use fourpass_graph::ir::{Builder, Expr, Input, Op, Program, Sampler, Val, Wrap};
use fourpass_image::Texture;
use fourpass_render::cpu::{Grid, evaluate};
use fourpass_render::{Scene, Shape};
use image::{Rgba, RgbaImage};

use super::holes::Sums;
use crate::approximate::Impasse;
use crate::approximate::rework::{Span, Textures};
use crate::tuning::lookup::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Views {
    /// From the preview's camera, and by the ball's centre where that and the rim disagree. It stays sharp.
    Front,
    /// The mean over a walk round the ball. It is never far out.
    AllRound,
}

/// A stand-in for each of `terms`: a read of a new texture, or a constant where the lookup tells nothing.
pub fn resampled<'a>(
    ir: &'a Builder,
    textures: &mut Textures,
    program: &Program,
    terms: &[Val],
    impasse: &Impasse,
    views: Views,
) -> Vec<Expr<'a>> {
    let (side, planes) =
        (if views == Views::Front { SHARP_SIDE } else { SOFT_SIDE }, seen(program, terms, textures, impasse, views));
    let [weights, across, down, values @ ..] = &*planes else { return Vec::new() };
    let place = ir.apply(Op::Environment(impasse.target.lookup), &[ir.input(Input::Normal)]);
    let mut values = values.iter();
    let mut stand_ins = Vec::new();
    for &term in terms {
        let planes: Vec<_> = values.by_ref().take(program[term].width.into()).collect();
        let mut sums = Sums::new(side, side, planes.len());
        for point in (0..weights.len()).filter(|&point| weights[point] > 0.0) {
            sums.spread([across[point], down[point]], weights[point], |channel| planes[channel][point]);
        }
        let texels = sums.filled();
        let means: Vec<_> = planes.iter().map(|plane| weighted_mean(weights, |point| plane[point])).collect();
        let miss = |guess: &dyn Fn(usize, usize) -> f32| {
            let each = |point: usize| (0..planes.len()).map(|c| (planes[c][point] - guess(point, c)).powi(2)).sum();
            weighted_mean(weights, each)
        };
        let texel_of = |point: usize| sums.index([across[point], down[point]]) * planes.len();
        let (by_lookup, by_mean) = (miss(&|point, c| texels[texel_of(point) + c]), miss(&|_, c| means[c]));
        if by_lookup >= by_mean * USELESS_SHARE {
            let parts: Vec<_> = means.iter().map(|&mean| ir.constant(f64::from(mean))).collect();
            stand_ins.push(ir.concat(&parts));
            continue;
        }
        let span = Span::holding(&texels);
        let image = RgbaImage::from_fn(side as u32, side as u32, |x, y| {
            let texel = &texels[(y as usize * side + x as usize) * planes.len()..][..planes.len()];
            Rgba([0, 1, 2, 3].map(|channel| match texel.get(channel) {
                None if channel == 3 => 255,
                value => span.to_byte(*value.unwrap_or(&texel[0])),
            }))
        });
        let id = textures.add(ir, "lookup", Texture::new([image]));
        let read = place.sample(id, Sampler { wrap: [Wrap::Repeat; 2], ..Sampler::default() }, 0.0, 0.0);
        stand_ins.push(span.restore(read.swizzle(&[0, 1, 2, 3][..planes.len()])));
    }
    stand_ins
}

/// The median of each of `terms` over the picture of a ball, as constants. A mean would spread a bright rim all over.
pub fn evened_over_ball<'a>(
    ir: &'a Builder,
    textures: &Textures,
    program: &Program,
    terms: &[Val],
    impasse: &Impasse,
) -> Vec<Expr<'a>> {
    let [weights, _, _, values @ ..] = &*seen(program, terms, textures, impasse, Views::AllRound) else {
        return Vec::new();
    };
    let mut medians = values.iter().map(|plane| {
        let mut seen: Vec<_> =
            (0..plane.len()).filter(|&point| weights[point] > 0.0).map(|point| plane[point]).collect();
        seen.sort_unstable_by(f32::total_cmp);
        ir.constant(f64::from(seen.get(seen.len() / 2).copied().unwrap_or_default()))
    });
    terms
        .iter()
        .map(|&term| ir.concat(&medians.by_ref().take(program[term].width.into()).collect::<Vec<_>>()))
        .collect()
}

fn weighted_mean(weights: &[f32], value: impl Fn(usize) -> f32) -> f32 {
    let counted = || weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
    counted().map(|(point, weight)| weight * value(point)).sum::<f32>()
        / counted().map(|(_, weight)| weight).sum::<f32>()
}

/// At points of a ball: how much each counts, its place in the lookup, and the components of `terms`.
fn seen(program: &Program, terms: &[Val], textures: &Textures, impasse: &Impasse, views: Views) -> Vec<Vec<f32>> {
    let plain = Builder::like(program);
    let normal = plain.input(Input::Normal);
    let mut roots = vec![plain.reflection(normal), normal.dot(plain.view())];
    roots.extend(plain.expand(Op::Environment(impasse.target.lookup), &[normal]));
    roots.extend(plain.copy(program, terms, |val, args| match program[val].op {
        Op::Environment(fourpass_graph::ir::Lookup::Native) => {
            plain.expand(Op::Environment(impasse.target.lookup), args)
        }
        op => plain.expand(op, args),
    }));
    let roots: Vec<_> = roots.into_iter().map(Expr::val).collect();
    let plain = plain.finish();

    let ir = Builder::like(&plain);
    let (disc, forward) = (ir.input(Input::Uv(0)), ir.input(Input::CameraForward));
    let height = (1.0 - disc.dot(disc)).max(0.0).sqrt();
    let normal = ir.input(Input::CameraRight) * disc.x() + ir.input(Input::CameraUp) * disc.y() - forward * height;
    let copies = ir.copy(&plain, &roots, |val, _| match plain[val].op {
        Op::Input(Input::Normal | Input::LocalNormal) => Some(normal),
        Op::Input(Input::Position | Input::LocalPosition) => Some(normal * BALL_RADIUS),
        Op::Input(Input::Tangent) => Some(ir.input(Input::CameraRight).join(1.0)),
        Op::Input(Input::ScreenUv) => Some(disc * [0.5, -0.5] + 0.5),
        _ => None,
    });
    let is_seen = disc.dot(disc).less(1.0) * ir.constant(0.0).less(copies[1]);
    let share =
        if views == Views::Front { copies[0].dot(forward).less(0.0).select(1.0, RIM_WEIGHT) } else { ir.constant(1.0) };
    let roots: Vec<_> = [is_seen * share].iter().chain(&copies[2..]).map(|root| root.val()).collect();
    let program = ir.finish();

    let (count, points) = if views == Views::Front { (1, SHARP_POINTS) } else { (ROUND_VIEWS, SOFT_POINTS) };
    let grid = Grid { uv: [-1.0, -1.0, 1.0, 1.0], width: points, height: points };
    let mut planes: Vec<Vec<f32>> = Vec::new();
    for view in 0..count {
        let mut scene = Scene::of(Shape::Sphere);
        (scene.camera.yaw, scene.camera.pitch) = (impasse.scene().camera.yaw, impasse.scene().camera.pitch);
        scene.camera.orbit(360.0 * f64::from(view) / f64::from(count), 0.0);
        let seen = evaluate(&program, &roots, &textures.0, &scene, grid);
        planes.resize(seen.len(), Vec::new());
        planes.iter_mut().zip(seen).for_each(|(all, plane)| all.extend(plane));
    }
    planes.iter_mut().flatten().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    planes
}
