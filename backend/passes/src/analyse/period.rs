//! Finding out by trial whether, and how soon, something repeats.

use fourpass_graph::ir::{Builder, Expr, Input, Op, Program, Val};
use fourpass_render::Scene;

use super::Analysis;
use super::events::moments;
use super::operands::{behind, curve_operands};
use super::scatter::{grid, marked, random, row, values};
use crate::tuning::period::*;

/// The salt with which a sweep's places are [`marked`].
pub const MARKS: u32 = 41;

/// Something that can be read at any place along one axis, and at scattered places along its others.
pub type Sweep<'r> = &'r dyn for<'b> Fn(&'b Builder, Expr<'b>) -> Vec<Expr<'b>>;

/// For each row of a [`grid`], the share of columns at which two lists of values differ.
pub fn disagreement<'b>(analysis: &Analysis, a: &[Expr<'b>], b: &[Expr<'b>], columns: u32, rows: u32) -> Vec<f64> {
    let gaps = a.iter().zip(b).flat_map(|(&a, &b)| (0..a.width()).map(move |i| (a - b).abs().at(i)));
    let Some(widest) = gaps.reduce(Expr::max) else { return vec![0.0; rows as usize] };
    let differs = widest.ir().constant(VISIBLE).less(widest);
    let plane = values(&[differs], analysis.textures, &Scene::default(), grid(0, columns, rows)).swap_remove(0);
    plane.chunks(columns as usize).map(|row| f64::from(row.iter().sum::<f32>()) / f64::from(columns)).collect()
}

/// The first of `units` if `sweep` repeats after it, or else the shortest multiple of any, up to `most_cycles`, that it
/// does. A *unit* is a guess at the period. Places along the axis are drawn from `start..end`, and from `marks`,
/// where the program is known to do something. Each of those must also look as it does in the first period.
pub fn period(
    analysis: &Analysis,
    program: &Program,
    sweep: Sweep,
    (start, end): (f64, f64),
    marks: &[f64],
    units: &[f64],
    most_cycles: u32,
) -> Option<f64> {
    // Row n compares each place with the one n + 1 units further on.
    let misses = |unit: f64, columns: u32, rows: u32| {
        let ir = Builder::like(program);
        let at = marked(random(&ir, 20).x() * (end - start) + start, marks, MARKS);
        disagreement(analysis, &sweep(&ir, at), &sweep(&ir, at + (row(&ir) + 1.0) * unit), columns, rows)
    };
    let holds_at_marks = |period: f64| {
        let ir = Builder::like(program);
        let at = marked(ir.constant(start), marks, MARKS);
        let first = (at - start).modulo(period) + start;
        disagreement(analysis, &sweep(&ir, at), &sweep(&ir, first), CHECK_POINTS, 1)[0] < CHECK_SHARE
    };
    let repeats_after =
        |period: f64| misses(period, CHECK_POINTS, 1)[0] < CHECK_SHARE && (marks.is_empty() || holds_at_marks(period));
    if repeats_after(*units.first()?) {
        return Some(units[0]);
    }
    let mut likely = Vec::new();
    for &unit in units.iter().take(SCREENED_UNITS) {
        let shares = misses(unit, SCREENING_POINTS, most_cycles);
        let near_rows = (0..shares.len()).filter(|&row| shares[row] < SCREENING_SHARE);
        likely.extend(near_rows.take(SHORTLIST).map(|row| unit * (row + 1) as f64));
    }
    likely.sort_by(f64::total_cmp);
    likely.into_iter().find(|&period| repeats_after(period))
}

/// Sorts lengths with the longest first, and drops repeats.
pub fn longest_first(units: &mut Vec<f64>) {
    units.sort_by(|a, b| b.total_cmp(a));
    units.dedup_by(|a, b| (*a / *b - 1.0).abs() < 1e-6);
}

/// The times in which the clock moves on by 1 at each operation behind `roots` that may repeat, longest first.
pub fn time_units(analysis: &Analysis, program: &Program, roots: &[Val]) -> Vec<f64> {
    let mut units = Vec::new();
    for operand in curve_operands(program, &behind(program, roots)) {
        let Some(form) = analysis.forms.of(operand) else { continue };
        for &(id, rate) in &form.terms {
            if analysis.forms.clock(id).is_some() {
                units.push(1.0 / rate.abs());
            }
        }
    }
    longest_first(&mut units);
    // A bare clock, as in a comparison, says little about the period, so it is not tried first.
    units.sort_by_key(|&unit| unit == 1.0);
    if units.is_empty() { vec![1.0] } else { units }
}

/// The period of values that depend on time alone.
pub fn time_period(analysis: &Analysis, program: &Program, roots: &[Val], most_cycles: u32) -> Option<f64> {
    let units = time_units(analysis, program, roots);
    let seconds = units.iter().copied().fold(LEAST_SECONDS, f64::max) * 2.0;
    let sweep: Sweep = &|ir, time| at_time(ir, program, roots, time);
    period(analysis, program, sweep, (0.0, seconds), &moments(program, roots), &units, most_cycles)
}

/// Copies of `roots` with both clocks at `time`.
pub fn at_time<'b>(ir: &'b Builder, program: &Program, roots: &[Val], time: Expr<'b>) -> Vec<Expr<'b>> {
    ir.copy(program, roots, |val, _| {
        matches!(program[val].op, Op::Input(Input::Time | Input::EntityTime)).then_some(time)
    })
}
