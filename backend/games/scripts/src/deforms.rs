//! Finds the games' vertex waves in the program of a `vertex_offset`, however its graph is built.
//!
//! It does so by trying the program out. An offset is affine in its waves, and a phase in time, position and UV. So a
//! step along one of those at a time gives every number that a deform has.

use fourpass_graph::ir::{Input, Op, Output, Program, Val};
use fourpass_graph::{Diagnostic, OUTPUT, Vector};
use fourpass_passes::Matching;
use glam::DVec3;

use crate::{Deform, TravellingWave, Wave};

/// Less than this is rounding.
const NOTHING: f64 = 1e-9;
/// A normal that lies along no axis, and no diagonal.
const SOME_NORMAL: DVec3 = DVec3::new(0.48, -0.6, 0.64);

/// Adds the material's [`Deform`]s to its natives, in the order to apply them. `is_known` tells those that the game has.
pub fn match_deforms(matching: &mut Matching, is_known: fn(&Deform) -> bool) -> Result<(), Diagnostic> {
    if matching.material.program.output(Output::VertexOffset).is_none() {
        return Ok(());
    }
    // A wave of three components becomes three waves.
    let program = matching.material.program.scalarised();
    for deform in deforms(&program).ok_or_else(|| refuse_deforms("it is not a sum of the game's waves"))? {
        if !is_known(&deform) {
            return Err(refuse_deforms(&format!("{} has no such wave", matching.target.title)));
        }
        matching.natives.add(deform);
    }
    Ok(())
}

pub fn refuse_deforms(cause: &str) -> Diagnostic {
    Diagnostic::error(format_args!("the game cannot move vertices like this: {cause}"))
        .on_node(OUTPUT)
        .on_field("vertex_offset")
        .with_help("add up `Wave`s times the normal or a fixed direction; a phase can grow with x + y + z, or with U")
}

/// One term of an offset: `push` times a wave, or times 1 if there is none.
struct Term {
    wave: Option<Val>,
    /// `None` is the vertex's normal.
    direction: Option<DVec3>,
    push: f64,
}

fn deforms(program: &Program) -> Option<Vec<Deform>> {
    let mut terms = terms(program, program.output(Output::VertexOffset)?)?;
    // A wave runs through the vertices as earlier ones left them. Unless the graph does so too, those along the normal
    // go first. Still terms come last, so that each can join a wave as its base.
    let phases = terms.iter().filter_map(|term| Some(program[term.wave?].args[0]));
    let is_chained = !parts_behind(program, phases, is_moving).is_empty();
    terms.sort_by_key(|term| (term.wave.is_none(), term.direction.is_some() && !is_chained, term.wave));

    let mut deforms: Vec<Deform> = Vec::new();
    for Term { wave, direction, push } in terms {
        let is_parallel = |other: &&mut Deform| match (other.direction, direction) {
            (Some(theirs), Some(own)) => theirs.abs_diff_eq(own, 1e-6),
            (theirs, own) => theirs == own,
        };
        match (wave, deforms.iter_mut().find(is_parallel)) {
            (Some(wave), _) => deforms.push(Deform { direction, size: travelling_wave(program, wave, push)? }),
            (None, Some(parallel)) => parallel.size.wave.base = push,
            (None, None) => deforms.push(Deform { direction, size: TravellingWave::in_place(Wave::constant(push)) }),
        }
    }
    Some(deforms)
}

/// The terms that `offset` is the sum of, if it is such a sum.
fn terms(program: &Program, offset: Val) -> Option<Vec<Term>> {
    let waves = parts_behind(program, [offset], |op| matches!(op, Op::Wave { .. }));
    let pushes_at = |normal: DVec3| {
        affine_parts(program, offset, waves.len(), |val, heights| match program[val].op {
            Op::Input(Input::Normal | Input::LocalNormal) => Some(normal.to_array().into()),
            _ => Some(heights[waves.binary_search(&val).ok()?].into()),
        })
    };
    // What pushes even without a normal has a fixed direction. The rest has to follow the normal.
    let pushes = pushes_at(DVec3::ZERO)?.into_iter().zip(pushes_at(SOME_NORMAL)?);
    let mut terms = Vec::new();
    for (place, (fixed, whole)) in pushes.enumerate() {
        let (wave, along_normal) = (waves.get(place).copied(), (whole - fixed).dot(SOME_NORMAL));
        if !is_close(whole, fixed + SOME_NORMAL * along_normal) {
            return None;
        }
        terms.push(Term { wave, direction: None, push: along_normal });
        let push = fixed.to_array().into_iter().find(|part| part.abs() == fixed.abs().max_element())?;
        terms.push(Term { wave, direction: Some(fixed / push), push });
    }
    terms.retain(|term| term.push.abs() > NOTHING);
    Some(terms)
}

/// The wave at `val` times `amplitude`, if its phase grows evenly with time, position and UV.
pub fn travelling_wave(program: &Program, val: Val, amplitude: f64) -> Option<TravellingWave> {
    let Op::Wave { shape, .. } = program[val].op else { return None };
    let parts = affine_parts(program, program[val].args[0], 6, |val, point| match program[val].op {
        Op::Input(Input::Time | Input::EntityTime) => Some(point[0].into()),
        Op::Input(Input::Position | Input::LocalPosition) => Some(Vector::new(&point[1..4])),
        Op::Input(Input::Uv(0)) => Some(Vector::new(&point[4..])),
        op => is_moving(op).then(|| 0.0.into()),
    })?;
    let [frequency, x, y, z, u, v, phase] = std::array::from_fn(|place| parts[place].x);
    let wave = Wave { shape, base: 0.0, amplitude, frequency, phase };
    Some(TravellingWave { wave, spread: [x, y, z].into(), uv_spread: [u, v].into() })
}

/// How fast `root` grows with each of `count` unknowns, and lastly its value where they are all 0. `None` unless it
/// grows evenly, and with nothing else. `given` says what a value of the program is for these unknowns.
fn affine_parts(
    program: &Program,
    root: Val,
    count: usize,
    given: impl Fn(Val, &[f64]) -> Option<Vector>,
) -> Option<Vec<DVec3>> {
    let value_at = |unknown: &dyn Fn(usize) -> f64| {
        let point: Vec<_> = (0..count).map(unknown).collect();
        let value = program.value_given(root, |val| given(val, &point))?;
        Some(DVec3::new(value.at(0), value.at(1), value.at(2)))
    };
    let start = value_at(&|_| 0.0)?;
    let slope = |axis| Some(value_at(&|other| f64::from(other == axis))? - start);
    let slopes = (0..count).map(slope).collect::<Option<Vec<_>>>()?;
    // One near point and two far ones, on either side, tell whether it really is affine.
    for reach in [0.37, 531.7, -713.3] {
        let unknown = |axis: usize| reach * (axis as f64 + 1.0).sin();
        let growth: DVec3 = (0..count).map(|axis| slopes[axis] * unknown(axis)).sum();
        if !is_close(value_at(&unknown)?, start + growth) {
            return None;
        }
    }
    Some([slopes, vec![start]].concat())
}

fn is_close(a: DVec3, b: DVec3) -> bool {
    a.abs_diff_eq(b, 1e-6 * (1.0 + b.length()))
}

/// Whether a part of a phase comes from an earlier deform. The game adds that part by itself.
fn is_moving(op: Op) -> bool {
    matches!(op, Op::Wave { .. } | Op::Input(Input::Normal | Input::LocalNormal))
}

/// The values of one kind that `roots` are made from.
pub fn parts_behind(program: &Program, roots: impl IntoIterator<Item = Val>, is_wanted: fn(Op) -> bool) -> Vec<Val> {
    let needed = program.needed_by(roots);
    program.insts().filter(|(val, inst)| needed[val.index()] && is_wanted(inst.op)).map(|(val, _)| val).collect()
}
