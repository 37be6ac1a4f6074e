//! Fresnel along a line of sight that is masked, shifted, turned or not mirrored.
//!
//! The search knows one fresnel, whose only number is its exponent. So each of the others is swapped for that one,
//! with an exponent that is off by a hair, and the writer tells by the exponent which it was.

use fourpass_graph::ir::{Binary, Builder, Input, Op, Program, Unary, Val};
use glam::{DMat3, DVec3};

use crate::m3::file::Record;
use crate::m3::layer::{self, Layer, flag};
use crate::target::rim;
use crate::value::Fresnel;

const HAIR: f64 = 1e-5;

/// With `V` from the eye to the surface, the line is `turned(V * keep + translation)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sight {
    pub mirrors: bool,
    pub is_local: bool,
    pub normalizes: bool,
    pub keep: DVec3,
    pub translation: DVec3,
    /// Yaw and pitch.
    pub rotation: [f64; 2],
}

/// One `(1 - facing) ^ exponent` of a program.
pub struct Rim {
    val: Val,
    pub exponent: f64,
    /// The exponent that the search sees.
    pub marked: f64,
    pub sight: Sight,
}

impl Sight {
    pub const PLAIN: Self = Self {
        mirrors: true,
        is_local: false,
        normalizes: false,
        keep: DVec3::ONE,
        translation: DVec3::ZERO,
        rotation: [0.0; 2],
    };

    /// Of `matrix * V + shift`, if a layer has such a line.
    fn of(matrix: DMat3, shift: DVec3) -> Option<Self> {
        if matrix == DMat3::ZERO {
            let (length, is_upright) = (shift.length(), shift.truncate().length() < 1e-9);
            let rotation =
                [if is_upright { 0.0 } else { (-shift.x).atan2(shift.y) }, shift.truncate().length().atan2(-shift.z)];
            return Some(Self { keep: DVec3::ZERO, translation: DVec3::NEG_Z * length, rotation, ..Self::PLAIN });
        }
        // An axis that is masked out says nothing about the angles, so each is read from the first that is left.
        let angle =
            |pairs: &[(f64, f64)]| pairs.iter().find(|(y, x)| y.hypot(*x) > 1e-9).map_or(0.0, |(y, x)| y.atan2(*x));
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix;
        let yaw = angle(&[(x.y, x.x), (-y.x, y.y), (z.x, -z.y)]);
        let DMat3 { y_axis: y, z_axis: z, .. } = DMat3::from_rotation_z(-yaw) * matrix;
        let pitch = angle(&[(y.z, y.y), (-z.y, z.z)]);
        let back = DMat3::from_rotation_x(-pitch) * DMat3::from_rotation_z(-yaw);
        let straight = back * matrix;
        let keep = DVec3::new(straight.x_axis.x, straight.y_axis.y, straight.z_axis.z);
        let sight = Self { keep, translation: back * shift, rotation: [yaw, pitch], ..Self::PLAIN };
        straight.abs_diff_eq(DMat3::from_diagonal(keep), 1e-6).then_some(sight)
    }

    pub fn write(&self, layer: &mut Layer) {
        let is_changed = Self { mirrors: true, normalizes: false, ..*self } != Self::PLAIN;
        layer.set_flag(flag::FRESNEL_NO_MIRROR, !self.mirrors);
        layer.set_flag(flag::FRESNEL_TRANSFORM, is_changed);
        layer.set_flag(flag::FRESNEL_NORMALIZE, is_changed && self.normalizes);
        layer.set_flag(flag::FRESNEL_LOCAL, self.is_local);
        if is_changed {
            let numbers = [&self.translation.to_array()[..], &self.keep.to_array(), &self.rotation].concat();
            let rounded: Vec<_> =
                numbers.into_iter().map(|number| ((number * 1e6).round() / 1e6 + 0.0) as f32).collect();
            layer.bytes.put_floats(layer::FRESNEL_TRANSLATION, &rounded);
        }
    }
}

fn constant(program: &Program, val: Val) -> Option<f64> {
    if let Op::Const(value) = program[val].op { Some(value.at(0)).filter(|&it| value.is_all(it)) } else { None }
}

/// The line of sight behind `abs(N.D)` or `saturate(-N.D)`.
fn sight(program: &Program, facing: Val) -> Option<Sight> {
    let (mirrors, inner) = match (program[facing].op, &*program[facing].args) {
        (Op::Facing, &[normal]) => return (program[normal].op == Op::Input(Input::Normal)).then_some(Sight::PLAIN),
        (Op::Unary(Unary::Abs), &[inner]) => (true, inner),
        (Op::Clamp, &[inner, low, high]) if [low, high].map(|it| constant(program, it)) == [Some(0.0), Some(1.0)] => {
            (false, inner)
        }
        _ => return None,
    };
    let (is_negated, dot) = match (program[inner].op, &*program[inner].args) {
        (Op::Binary(Binary::Mul), &[dot, by] | &[by, dot]) if constant(program, by) == Some(-1.0) => (true, dot),
        _ => (false, inner),
    };
    let is_normal = |val: Val| matches!(program[val].op, Op::Input(Input::Normal | Input::LocalNormal));
    let (normal, line) = match (program[dot].op, &*program[dot].args) {
        (Op::Dot, &[normal, line] | &[line, normal]) if is_normal(normal) => (normal, line),
        _ => return None,
    };
    let ir = Builder::like(program);
    let (view, line) = (ir.view().val(), ir.copy(program, &[line], |_, _| None)[0]);
    let normalizes =
        line.val() != view && line.op() == Op::Binary(Binary::Div) && line.arg(0).normalize().val() == line.val();
    let line = if normalizes { line.arg(0) } else { line }.val();
    let copy = ir.finish();
    let along = |sight: DVec3| {
        let ir = Builder::like(&copy);
        let value = ir.copy(&copy, &[line], |val, _| (val == view).then(|| ir.constant((-sight).to_array())))[0]
            .as_constant()?;
        Some(DVec3::from([0, 1, 2].map(|i| value.at(i))))
    };
    let shift = along(DVec3::ZERO)?;
    let matrix = DMat3::from_cols(along(DVec3::X)? - shift, along(DVec3::Y)? - shift, along(DVec3::Z)? - shift);
    let trial = DVec3::new(0.48, -0.6, 0.64);
    let is_reversed = if mirrors { matrix.determinant() < 0.0 } else { !is_negated };
    let sign = if is_reversed { -1.0 } else { 1.0 };
    let sight = Sight::of(matrix * sign, shift * sign)
        .filter(|_| along(trial).is_some_and(|it| it.abs_diff_eq(matrix * trial + shift, 1e-6)))?;
    Some(Sight { mirrors, normalizes, is_local: program[normal].op == Op::Input(Input::LocalNormal), ..sight })
}

pub fn rims(program: &Program) -> Vec<Rim> {
    let mut rims: Vec<Rim> = Vec::new();
    for (val, inst) in program.live() {
        let (rest, exponent) = match (inst.op, &*inst.args) {
            (Op::Binary(Binary::Pow), &[rest, exponent]) => (rest, constant(program, exponent)),
            _ => (val, Some(1.0)),
        };
        if let (Op::Binary(Binary::Sub), &[one, facing], Some(exponent)) =
            (program[rest].op, &*program[rest].args, exponent)
            && constant(program, one) == Some(1.0)
            && let Some(sight) = sight(program, facing)
        {
            let hairs = if sight == Sight::PLAIN { 0 } else { rims.len() + 1 };
            rims.push(Rim { val, exponent, marked: exponent + HAIR * hairs as f64, sight });
        }
    }
    rims
}

/// A fresnel on all four channels of an environment map. It acts twice, since alpha weighs the colour, and the
/// search cannot tell it from the mask's.
pub struct Faded {
    product: Val,
    /// Which operand is the map.
    map: usize,
    pub fresnel: Fresnel,
}

/// The fresnel that `factor` is, if it depends on nothing but this rim.
fn fresnel(program: &Program, factor: Val, rim: &Rim) -> Option<Fresnel> {
    let point = |step: u32| {
        let (ir, x) = (Builder::like(program), f64::from(step) / 64.0);
        let value = ir.copy(program, &[factor], |val, _| (val == rim.val).then(|| ir.constant(x)))[0].as_constant()?;
        Some((x, value.at(0))).filter(|&(_, y)| value.is_all(y))
    };
    let points: Vec<_> = (0..=64).map(point).collect::<Option<_>>()?;
    let mut unclamped = points.iter().filter(|&&(_, y)| 0.0 < y && y < 1.0);
    let (first, last) = (unclamped.next()?, unclamped.next_back()?);
    let scale = (last.1 - first.1) / (last.0 - first.0);
    let bias = first.1 - scale * first.0;
    let holds = points.iter().all(|&(x, y)| ((scale * x + bias).clamp(0.0, 1.0) - y).abs() < 1e-6);
    holds.then_some(Fresnel { exponent: rim.marked, scale, bias })
}

pub fn faded_environment(program: &Program) -> Option<Faded> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Reads {
        Nothing,
        Environment,
        More,
    }
    let mut reads = Vec::new();
    for (_, inst) in program.insts() {
        reads.push(match inst.op {
            Op::SampleCube(..) => Reads::Environment,
            Op::Sample(..) if matches!(program[inst.args[0]].op, Op::Environment(_)) => Reads::Environment,
            Op::Input(_) | Op::Sample(..) | Op::Triplanar { .. } => Reads::More,
            _ => inst.args.iter().map(|arg| reads[arg.index()]).fold(Reads::Nothing, Reads::max),
        });
    }
    let rims = rims(program);
    let alphas = program.live().filter(|(_, inst)| inst.width == 1 && matches!(inst.op, Op::Swizzle([3, ..])));
    let products = alphas.map(|(_, inst)| inst.args[0]).filter(|&val| program[val].op == Op::Binary(Binary::Mul));
    products.flat_map(|product| [(product, 0), (product, 1)]).find_map(|(product, map)| {
        let operands = &program[product].args;
        (reads[operands[map].index()] == Reads::Environment).then_some(())?;
        let fresnel = rims.iter().rev().find_map(|rim| fresnel(program, operands[1 - map], rim))?;
        Some(Faded { product, map, fresnel })
    })
}

pub fn with_plain_rims(program: &Program) -> Program {
    let (rims, faded) = (rims(program), faded_environment(program));
    program.rewritten(|ir, val, args| {
        if let Some(faded) = faded.as_ref().filter(|faded| faded.product == val) {
            return Some(args[faded.map].splat(4));
        }
        let found = &rims[rims.binary_search_by_key(&val, |it| it.val).ok()?];
        (found.sight != Sight::PLAIN).then(|| rim(ir, found.marked))
    })
}
