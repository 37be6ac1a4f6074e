//! Finding out by trial whether, and how soon, something repeats.

use fourpass_graph::ir::{Builder, Expr, Input, Op, Program, Val};
use fourpass_render::Scene;

use super::Study;
use super::operands::{is_polynomial, operands, walk};
use crate::scatter::{grid, random, row, values};

/// Something that can be read at any place along one axis, and at scattered places along its others.
pub type Reading<'r> = &'r dyn for<'b> Fn(&'b Builder, Expr<'b>) -> Vec<Expr<'b>>;

impl Study<'_> {
    /// For each row, the share of columns at which two lists of values differ.
    pub fn disagreement(&self, a: &[Expr], b: &[Expr], columns: u32, rows: u32) -> Vec<f64> {
        let Some(ir) = a.first().map(|it| it.ir()) else { return vec![0.0; rows as usize] };
        let (a, b): (Vec<_>, Vec<_>) =
            (a.iter().map(|it| ir.expr(it.val())).collect(), b.iter().map(|it| ir.expr(it.val())).collect());
        let gaps = a.iter().zip(&b).flat_map(|(&a, &b)| (0..a.width()).map(move |i| (a - b).abs().at(i)));
        let differs = ir.constant(0.5 / 255.0).less(gaps.reduce(Expr::max).unwrap_or(ir.constant(0.0)));
        let plane = values(&[differs], self.textures, &Scene::default(), grid(0, columns, rows)).swap_remove(0);
        plane.chunks(columns as usize).map(|row| f64::from(row.iter().sum::<f32>()) / f64::from(columns)).collect()
    }

    /// The first of `units` if `reading` repeats after it, or else the shortest multiple of any that it does.
    /// Places along the axis are drawn from `span`.
    pub fn period(
        &self,
        program: &Program,
        reading: Reading,
        span: (f64, f64),
        units: &[f64],
        most: u32,
    ) -> Option<f64> {
        let misses = |unit: f64, columns: u32, rows: u32| {
            let ir = Builder::like(program);
            let at = random(&ir, 20).x() * (span.1 - span.0) + span.0;
            self.disagreement(&reading(&ir, at), &reading(&ir, at + (row(&ir) + 1.0) * unit), columns, rows)
        };
        // Rounding moves a few points across hard edges.
        let repeats = |period: &f64| misses(*period, 1024, 1)[0] < 0.003;
        units.first().copied().filter(repeats).or_else(|| {
            let likely = |&unit: &f64| {
                let rows = misses(unit, 48, most).into_iter().enumerate();
                rows.filter(|&(_, share)| share < 0.03).map(move |(row, _)| unit * (row + 1) as f64).take(3)
            };
            let mut periods: Vec<_> = units.iter().take(6).flat_map(likely).collect();
            periods.sort_by(f64::total_cmp);
            periods.into_iter().find(repeats)
        })
    }

    /// The times in which the clock moves on by 1 at each operation behind `roots` that may repeat, longest first.
    pub fn time_units(&self, program: &Program, roots: &[Val]) -> Vec<f64> {
        let behind = walk(program, roots.iter().copied(), usize::MAX, |_| false).unwrap_or_default();
        let curved = behind.into_iter().filter(|&val| !is_polynomial(program[val].op));
        let args = curved.flat_map(|val| (0..program[val].width.into()).flat_map(move |i| operands(program, (val, i))));
        let rates = args.filter_map(|arg| self.forms.of(arg)).flat_map(|form| {
            form.terms.iter().filter(|term| self.forms.clock(term.0).is_some()).map(|term| term.1).collect::<Vec<_>>()
        });
        let mut units: Vec<_> = rates.map(|rate| 1.0 / rate.abs()).collect();
        units.sort_by(|a, b| b.total_cmp(a));
        units.dedup_by(|a, b| (*a / *b - 1.0).abs() < 1e-6);
        // A bare clock, as in a comparison, says little about the period, so it is not tried first.
        units.sort_by_key(|&unit| unit == 1.0);
        if units.is_empty() { vec![1.0] } else { units }
    }

    /// The period of values that depend on time alone.
    pub fn time_period(&self, program: &Program, roots: &[Val], most: u32) -> Option<f64> {
        let units = self.time_units(program, roots);
        let span = units.iter().copied().fold(8.0, f64::max) * 2.0;
        self.period(program, &|ir, time| at_time(ir, program, roots, time), (0.0, span), &units, most)
    }
}

/// Copies of `roots` with both clocks at `time`.
pub fn at_time<'b>(ir: &'b Builder, program: &Program, roots: &[Val], time: Expr<'b>) -> Vec<Expr<'b>> {
    ir.copy(program, roots, |val, _| {
        matches!(program[val].op, Op::Input(Input::Time | Input::EntityTime)).then_some(time)
    })
}
