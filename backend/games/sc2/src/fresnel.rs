//! Fresnel: a layer fades by how far the surface faces along a line of sight.
//!
//! The search finds the plain kind by itself, as a template. [`match_fresnels`] offers it those whose line is masked,
//! shifted, turned or not mirrored.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Binary, Builder, Expr, Input, Op, Program, Unary, Val};
use fourpass_passes::{Generator, Matching, NativeFactor};
use glam::{DMat3, DVec3};

use crate::target::FRESNEL;

/// `scale * rim + bias`, clamped to 0..1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fresnel {
    pub rim: Rim,
    pub scale: f64,
    pub bias: f64,
}

/// `(1 - facing) ^ exponent`
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rim {
    pub exponent: f64,
    pub line: LineOfSight,
}

/// With `V` from the eye to the surface, the line is `turned(V * keep + translation)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineOfSight {
    pub mirrors: bool,
    pub is_local: bool,
    pub normalizes: bool,
    pub keep: DVec3,
    pub translation: DVec3,
    /// Yaw and pitch.
    pub rotation: [f64; 2],
}

/// A fresnel on all four channels of an environment map. It acts twice, since alpha weighs the colour, and the
/// search cannot tell it from the mask's. So it is taken out of the program.
#[derive(Debug)]
pub struct EnvironmentFresnel(pub Fresnel);

impl Fresnel {
    pub fn of(generator: &Generator) -> Option<Self> {
        match *generator {
            Generator::Template { template, parameter, scale, bias } if template.name == FRESNEL => {
                Some(Self { rim: Rim::plain(parameter), scale, bias })
            }
            Generator::Native { ref factor, scale, bias } => Some(Self { rim: *factor.downcast()?, scale, bias }),
            _ => None,
        }
    }
}

impl Rim {
    pub fn plain(exponent: f64) -> Self {
        Self { exponent, line: LineOfSight::PLAIN }
    }
}

impl NativeFactor for Rim {
    fn name(&self) -> &'static str {
        FRESNEL
    }

    fn build<'a>(&self, ir: &'a Builder) -> Expr<'a> {
        (1.0 - self.line.facing(ir)).pow(self.exponent)
    }
}

impl LineOfSight {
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
        let found = Self { keep, translation: back * shift, rotation: [yaw, pitch], ..Self::PLAIN };
        straight.abs_diff_eq(DMat3::from_diagonal(keep), 1e-6).then_some(found)
    }

    fn facing<'a>(&self, ir: &'a Builder) -> Expr<'a> {
        let normal = ir.input(if self.is_local { Input::LocalNormal } else { Input::Normal });
        if *self == Self::PLAIN {
            return ir.apply(Op::Facing, &[normal]);
        }
        let turn = DMat3::from_rotation_z(self.rotation[0]) * DMat3::from_rotation_x(self.rotation[1]);
        let straight = ir.view() * (-self.keep).to_array() + self.translation.to_array();
        let line = ir.concat(&[0, 1, 2].map(|row| straight.dot(turn.row(row).to_array())));
        let along = normal.dot(if self.normalizes { line.normalize() } else { line });
        if self.mirrors { along.abs() } else { (-along).saturate() }
    }
}

pub fn match_fresnels(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    let rims = rims(program);
    for &(_, rim) in rims.iter().filter(|(_, rim)| rim.line != LineOfSight::PLAIN) {
        matching.natives.offer(rim);
    }
    if let Some((product, map, fresnel)) = faded_environment(program, &rims) {
        matching.natives.add(EnvironmentFresnel(fresnel));
        matching.material.program = program.rewritten(|_, val, args| (val == product).then(|| args[map].splat(4)));
    }
    Ok(())
}

/// The one number that fills a constant.
fn constant(program: &Program, val: Val) -> Option<f64> {
    program.constant(val).filter(|value| value.is_all(value.at(0))).map(|value| value.at(0))
}

/// The line of sight behind `abs(N.D)` or `saturate(-N.D)`.
fn line_of_sight(program: &Program, facing: Val) -> Option<LineOfSight> {
    let (mirrors, inner) = match (program[facing].op, &*program[facing].args) {
        (Op::Facing, &[normal]) => {
            return (program[normal].op == Op::Input(Input::Normal)).then_some(LineOfSight::PLAIN);
        }
        (Op::Unary(Unary::Abs), &[inner]) => (true, inner),
        (Op::Clamp, &[inner, low, high]) if [low, high].map(|end| constant(program, end)) == [Some(0.0), Some(1.0)] => {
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
    let along = |direction: DVec3| {
        let value = copy.value_given(line, |val| (val == view).then(|| (-direction).to_array().into()))?;
        Some(DVec3::from([0, 1, 2].map(|i| value.at(i))))
    };
    let shift = along(DVec3::ZERO)?;
    let matrix = DMat3::from_cols(along(DVec3::X)? - shift, along(DVec3::Y)? - shift, along(DVec3::Z)? - shift);
    let trial = DVec3::new(0.48, -0.6, 0.64);
    let is_reversed = if mirrors { matrix.determinant() < 0.0 } else { !is_negated };
    let sign = if is_reversed { -1.0 } else { 1.0 };
    let found = LineOfSight::of(matrix * sign, shift * sign)
        .filter(|_| along(trial).is_some_and(|tried| tried.abs_diff_eq(matrix * trial + shift, 1e-6)))?;
    Some(LineOfSight { mirrors, normalizes, is_local: program[normal].op == Op::Input(Input::LocalNormal), ..found })
}

/// Every rim of a program. Each comes before those that it is made from.
fn rims(program: &Program) -> Vec<(Val, Rim)> {
    let mut rims = Vec::new();
    for (val, inst) in program.live() {
        let (rest, exponent) = match (inst.op, &*inst.args) {
            (Op::Binary(Binary::Pow), &[rest, exponent]) => (rest, constant(program, exponent)),
            _ => (val, Some(1.0)),
        };
        if let (Op::Binary(Binary::Sub), &[one, facing]) = (program[rest].op, &*program[rest].args)
            && constant(program, one) == Some(1.0)
            && let Some((exponent, line)) = exponent.zip(line_of_sight(program, facing))
        {
            rims.insert(0, (val, Rim { exponent, line }));
        }
    }
    rims
}

/// The fresnel that `factor` is, if it depends on nothing but this rim.
fn fresnel(program: &Program, factor: Val, (rim_val, rim): (Val, Rim)) -> Option<Fresnel> {
    let mut points = Vec::new();
    for x in (0..=64).map(|step| f64::from(step) / 64.0) {
        let value = program.value_given(factor, |val| (val == rim_val).then(|| x.into()))?;
        points.push(value.is_all(value.at(0)).then_some((x, value.at(0)))?);
    }
    let mut unclamped = points.iter().filter(|&&(_, y)| 0.0 < y && y < 1.0);
    let (first, last) = (unclamped.next()?, unclamped.next_back()?);
    let scale = (last.1 - first.1) / (last.0 - first.0);
    let bias = first.1 - scale * first.0;
    let holds = points.iter().all(|&(x, y)| ((scale * x + bias).clamp(0.0, 1.0) - y).abs() < 1e-6);
    holds.then_some(Fresnel { rim, scale, bias })
}

/// The product of an environment map and a fresnel, which operand is the map, and the fresnel.
fn faded_environment(program: &Program, rims: &[(Val, Rim)]) -> Option<(Val, usize, Fresnel)> {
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
    let alphas = program.live().filter(|(_, inst)| inst.width == 1 && matches!(inst.op, Op::Swizzle([3, ..])));
    let products = alphas.map(|(_, inst)| inst.args[0]).filter(|&val| program[val].op == Op::Binary(Binary::Mul));
    products.flat_map(|product| [(product, 0), (product, 1)]).find_map(|(product, map)| {
        let operands = &program[product].args;
        (reads[operands[map].index()] == Reads::Environment).then_some(())?;
        let fresnel = rims.iter().find_map(|&rim| fresnel(program, operands[1 - map], rim))?;
        Some((product, map, fresnel))
    })
}
