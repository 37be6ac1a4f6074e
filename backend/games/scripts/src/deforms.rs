//! Finds the games' vertex waves in the program of a `vertex_offset`, however its graph is built.

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Binary, Builder, Input, Op, Output, Program, Val};
use glam::DVec3;

use crate::statements::{Deform, TravellingWave, Wave};

/// More than any sum of a game's deforms has.
const MAX_TERMS: usize = 64;

/// A factor for each product of up to two values that are not sums or products themselves.
type Polynomial = BTreeMap<Vec<Val>, f64>;

/// In the order to apply them.
pub fn find(program: &Program) -> Result<Vec<Deform>, Diagnostic> {
    let Some(offset) = program.output(Output::VertexOffset) else { return Ok(Vec::new()) };
    let (analysis, axes) = Analysis::of_components(program, offset);
    analysis.deforms(axes).ok_or_else(|| unfit("it is not a sum of the game's waves"))
}

/// The wave of unit size that `wave` is, if its phase grows evenly with time, position and UV.
pub fn travelling_wave(program: &Program, wave: Val) -> Option<TravellingWave> {
    let (analysis, [wave, ..]) = Analysis::of_components(program, wave);
    analysis.wave(wave, 1.0)
}

pub fn unfit(cause: &str) -> Diagnostic {
    Diagnostic::error(format_args!("the game cannot move vertices like this: {cause}"))
        .on_node(fourpass_graph::OUTPUT)
        .on_field("vertex_offset")
        .with_help("add up `Wave`s times the normal or a fixed direction; a phase can grow with x + y + z, or with U")
}

struct Analysis {
    program: Program,
    /// For each value.
    polynomials: Vec<Polynomial>,
}

impl Analysis {
    /// Of what one value needs, a number at a time; with its first three components.
    fn of_components(program: &Program, root: Val) -> (Self, [Val; 3]) {
        let ir = Builder::like(program);
        let whole = ir.copy(program, &[root], |val, args| (program[val].op == Op::PerVertex).then(|| args[0]))[0];
        ir.set_output(Output::VertexOffset, whole);
        let program = ir.finish().scalarised();
        let ir = Builder::like(&program);
        let copies = ir.copy(&program, &program.outputs().map(|(_, val)| val).collect::<Vec<_>>(), |_, _| None);
        let components = [0, 1, 2].map(|axis| copies[0].at(axis).val());
        (Self::of(ir.finish()), components)
    }

    fn of(program: Program) -> Self {
        let mut polynomials: Vec<Polynomial> = Vec::new();
        for (val, inst) in program.insts() {
            let arg = |index: usize| &polynomials[inst.args[index].index()];
            let number = |value: f64| Polynomial::from([(Vec::new(), value)]);
            let expanded = match inst.op {
                Op::Const(value) => Some(number(value.at(0))),
                Op::Binary(Binary::Add) => Some(add(arg(0), arg(1), 1.0)),
                Op::Binary(Binary::Sub) => Some(add(arg(0), arg(1), -1.0)),
                Op::Binary(Binary::Mul) => Some(multiply(arg(0), arg(1))),
                Op::Mix => Some(add(arg(0), &multiply(&add(arg(1), arg(0), -1.0), arg(2)), 1.0)),
                Op::Binary(Binary::Div) => match program[inst.args[1]].op {
                    Op::Const(divisor) => Some(multiply(arg(0), &number(Binary::Div.apply(1.0, divisor.at(0))))),
                    _ => None,
                },
                _ => None,
            };
            let is_small = |terms: &Polynomial| terms.len() <= MAX_TERMS && terms.keys().all(|term| term.len() <= 2);
            polynomials.push(expanded.filter(is_small).unwrap_or_else(|| Polynomial::from([(vec![val], 1.0)])));
        }
        Self { program, polynomials }
    }

    fn terms(&self, val: Val) -> impl Iterator<Item = (&[Val], f64)> {
        let terms = self.polynomials[val.index()].iter().map(|(term, &factor)| (term.as_slice(), factor));
        terms.filter(|&(_, factor)| factor != 0.0)
    }

    /// The input that a value is a component of.
    fn input(&self, val: Val) -> Option<(Input, usize)> {
        let inst = &self.program[val];
        match (inst.op, inst.args.first().map(|&arg| self.program[arg].op)) {
            (Op::Input(input), _) => Some((input, 0)),
            (Op::Swizzle(picks), Some(Op::Input(input))) => Some((input, picks[0].into())),
            _ => None,
        }
    }

    /// Whether a term of a phase comes from an earlier deform.
    fn is_moved(&self, term: &[Val]) -> bool {
        term.iter().any(|&val| {
            matches!(self.program[val].op, Op::Wave { .. })
                || matches!(self.input(val), Some((Input::Normal | Input::LocalNormal, _)))
        })
    }

    fn deforms(&self, axes: [Val; 3]) -> Option<Vec<Deform>> {
        // By whether it is off the normal, and by its wave.
        let mut parts = BTreeMap::<(bool, Option<Val>), DVec3>::new();
        for (axis, &val) in axes.iter().enumerate() {
            for (term, factor) in self.terms(val) {
                let is_normal =
                    |val: &Val| matches!(self.input(*val), Some((Input::Normal | Input::LocalNormal, i)) if i == axis);
                let (normals, waves): (Vec<Val>, Vec<Val>) = term.iter().partition(|val| is_normal(val));
                if normals.len() > 1 || waves.len() > 1 {
                    return None;
                }
                parts.entry((normals.is_empty(), waves.first().copied())).or_default()[axis] += factor;
            }
        }
        // A wave runs through the vertices as earlier ones left them. Unless the graph does so too, it goes first.
        let is_chained = parts.keys().filter_map(|&(_, wave)| wave).any(|wave| {
            self.program[wave].args.iter().flat_map(|&phase| self.terms(phase)).any(|(term, _)| self.is_moved(term))
        });
        let mut parts: Vec<_> = parts.into_iter().collect();
        // Still parts come last, so that each can join a wave as its base.
        parts.sort_by_key(|&((is_off_normal, wave), _)| (wave.is_none(), is_off_normal && !is_chained, wave));
        let mut deforms: Vec<Deform> = Vec::new();
        for ((is_off_normal, wave), vector) in parts {
            let size = vector.to_array().into_iter().fold(0.0, |a: f64, b| if b.abs() > a.abs() { b } else { a });
            let direction = is_off_normal.then_some(vector / size);
            if !is_off_normal && !vector.abs_diff_eq(DVec3::splat(size), size.abs() * 1e-6) {
                return None;
            }
            let is_parallel = |other: &&mut Deform| match (other.direction, direction) {
                (Some(a), Some(b)) => a.abs_diff_eq(b, 1e-6),
                (a, b) => a == b,
            };
            match (wave, deforms.iter_mut().find(is_parallel)) {
                (None, Some(parallel)) => parallel.size.wave.base = size,
                (None, None) => {
                    deforms.push(Deform { direction, size: TravellingWave::in_place(Wave::constant(size)) })
                }
                (Some(wave), _) => deforms.push(Deform { direction, size: self.wave(wave, size)? }),
            }
        }
        Some(deforms)
    }

    fn wave(&self, val: Val, amplitude: f64) -> Option<TravellingWave> {
        let Op::Wave { shape, .. } = self.program[val].op else { return None };
        let mut found = TravellingWave::in_place(Wave { shape, amplitude, ..Wave::default() });
        for (term, factor) in self.terms(self.program[val].args[0]).filter(|(term, _)| !self.is_moved(term)) {
            *match *term {
                [] => &mut found.wave.phase,
                [val] => match self.input(val)? {
                    (Input::Time | Input::EntityTime, _) => &mut found.wave.frequency,
                    (Input::Position | Input::LocalPosition, axis) => &mut found.spread[axis],
                    (Input::Uv(0), axis) => &mut found.uv_spread[axis],
                    _ => return None,
                },
                _ => return None,
            } += factor;
        }
        Some(found)
    }
}

fn add(a: &Polynomial, b: &Polynomial, sign: f64) -> Polynomial {
    let mut sum = a.clone();
    b.iter().for_each(|(term, factor)| *sum.entry(term.clone()).or_default() += sign * factor);
    sum
}

fn multiply(a: &Polynomial, b: &Polynomial) -> Polynomial {
    let mut product = Polynomial::new();
    for ((left, x), (right, y)) in a.iter().flat_map(|left| b.iter().map(move |right| (left, right))) {
        let mut term = [left.as_slice(), right].concat();
        term.sort_unstable();
        *product.entry(term).or_default() += x * y;
    }
    product
}
