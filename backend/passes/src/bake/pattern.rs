//! Finding by trial how a pattern repeats or ends along each axis.

use fourpass_graph::ir::{Builder, Expr, Input, Op};
use glam::{DAffine2, DVec2};

use super::function::TextureFunction;
use crate::analyse::Analysis;
use crate::analyse::coords::Pair;
use crate::analyse::operands::curve_operands;
use crate::analyse::period::{MARKS, Sweep, disagreement, longest_first, period};
use crate::analyse::scatter::{marked, random};
use crate::analyse::spots::{far_spots, pattern_spots};
use crate::analyse::tile::{Extent, Tile};
use crate::tuning::bake::*;

struct Pattern<'a> {
    analysis: &'a Analysis<'a>,
    function: &'a TextureFunction<'a>,
    /// Where the unit square of the UVs starts in the function's coordinates, and its size there.
    origin: [f64; 2],
    unit: [f64; 2],
    /// How fast the operand of each curve in the function grows along the two axes.
    slopes: Vec<DVec2>,
    /// The places of its small and its distant features, along each axis.
    marks: [Vec<f64>; 2],
}

/// `images` is the tile of the function's images alone. `None` if the pattern neither repeats nor ends.
pub fn pattern_tile(analysis: &Analysis, function: &TextureFunction, basis: &Pair, images: Tile) -> Option<Tile> {
    let forms = &analysis.forms;
    let uv = match forms.source(basis) {
        Some(Op::Input(input @ Input::Uv(_))) => forms.pair(analysis.ir.input(input)),
        _ => None,
    };
    let from_uv = uv.and_then(|uv| forms.relate(&uv, basis, true)).unwrap_or(DAffine2::IDENTITY);
    let rows = [0, 1].map(|axis| from_uv.matrix2.row(axis));
    let slope = |operand| forms.solve(basis, &*forms.of(operand)?, true).map(|(slope, _)| slope);
    let mut pattern = Pattern {
        analysis,
        function,
        origin: [0, 1].map(|axis| from_uv.translation[axis] + rows[axis].min(DVec2::ZERO).dot(DVec2::ONE)),
        unit: rows.map(|row| if row.length() > 1e-9 { row.length() } else { 1.0 }),
        slopes: curve_operands(function.program, &function.behind).into_iter().filter_map(slope).collect(),
        marks: Default::default(),
    };
    let spots = pattern.spots();
    pattern.marks = [0, 1].map(|axis| spots.iter().map(|spot| spot[axis]).collect());
    Some(Tile { extents: [pattern.extent(0, images.extents[0])?, pattern.extent(1, images.extents[1])?], ..images })
}

impl Pattern<'_> {
    fn spots(&self) -> Vec<[f64; 2]> {
        let ir = Builder::like(self.function.program);
        let roots = [self.function.at(ir.input(Input::Uv(0)), ir.constant(0.0), true).val()];
        let program = ir.finish();
        let [(left, right), (top, bottom)] = [0, 1].map(|axis| self.span(axis, 0.0));
        [pattern_spots(&program, &roots, [left, top, right, bottom]), far_spots(&program, &roots)].concat()
    }

    fn extent(&self, axis: usize, of_images: Extent) -> Option<Extent> {
        // Any stretch along the axis will do, to see whether anything changes along it.
        if self.slopes.iter().all(|slope| slope[axis] == 0.0) && self.is_unchanged(axis, &|along| along * 0.37, 0.0) {
            return Some(Extent::Free);
        }
        let own = if let Extent::Repeats(period) = of_images { Some(period) } else { None };
        self.period(axis, own).map(Extent::Repeats).or_else(|| self.ends(axis))
    }

    /// The unit square along an axis, and `margin` more of them on each side.
    fn span(&self, axis: usize, margin: f64) -> (f64, f64) {
        (self.origin[axis] - margin * self.unit[axis], self.origin[axis] + (1.0 + margin) * self.unit[axis])
    }

    /// The function at a place along an axis, at scattered places across it and scattered times.
    fn reading<'b>(&self, axis: usize, along: Expr<'b>) -> Expr<'b> {
        let ir = along.ir();
        let across = random(ir, 21).x() * self.unit[1 - axis] + self.origin[1 - axis];
        let across = marked(across, &self.marks[1 - axis], MARKS);
        let time = if self.function.may_change() { random(ir, 22).x() * PATTERN_SECONDS } else { ir.constant(0.0) };
        self.function.at(if axis == 0 { along.join(across) } else { across.join(along) }, time, true).saturate()
    }

    /// Whether the function is the same at the places that `moved` leads to, from all over a [`span`](Self::span).
    fn is_unchanged(&self, axis: usize, moved: &dyn for<'b> Fn(Expr<'b>) -> Expr<'b>, margin: f64) -> bool {
        let (ir, (start, end)) = (Builder::like(self.function.program), self.span(axis, margin));
        let along = marked(random(&ir, 20).x() * (end - start) + start, &self.marks[axis], MARKS);
        let [here, there] = [along, moved(along)].map(|along| self.reading(axis, along));
        disagreement(self.analysis, &[here], &[there], PATTERN_POINTS, 1)[0] < PATTERN_SHARE
    }

    fn period(&self, axis: usize, of_images: Option<f64>) -> Option<f64> {
        let slopes = self.slopes.iter().map(|slope| slope[axis].abs()).filter(|&slope| slope != 0.0);
        let mut units: Vec<_> = slopes.map(f64::recip).collect();
        longest_first(&mut units);
        let whole = of_images.map_or(self.unit[axis], |period| period.max(self.unit[axis]));
        units.splice(0..0, [whole].into_iter().chain(of_images));
        let span = self.span(axis, 0.0);
        let sweep: Sweep = &|_, along| vec![self.reading(axis, along)];
        period(self.analysis, self.function.program, sweep, span, &self.marks[axis], &units, MOST_PATTERN_REPEATS)
    }

    /// The smallest of a few spans outside which nothing changes.
    fn ends(&self, axis: usize) -> Option<Extent> {
        let mut spans = PATTERN_MARGINS.into_iter().map(|margin| self.span(axis, margin));
        let (start, end) =
            spans.find(|&(start, end)| self.is_unchanged(axis, &|along| along.clamp(start, end), SEARCHED_MARGIN))?;
        Some(Extent::Within(start, end))
    }
}
