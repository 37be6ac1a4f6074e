//! Layers that show only where a value passes a test. A stage's own alpha test keeps their edges sharp.

use std::rc::Rc;

use fourpass_graph::ir::{Binary, Expr, Op, Val};

use super::Search;
use super::draft::{Draft, Part};
use super::operands::{is_texture_read, walk};
use super::peel::Choice;
use super::poly::{Poly, Term};
use super::tags::Group;
use crate::{AlphaRule, Map};

/// Instructions looked through for a test.
const REACH: usize = 200;
/// A test is shifted by less than any stored alpha can tell, to turn `>` into `>=`.
const HAIR: f64 = 0.5 / 255.0;

impl<'a> Search<'a> {
    /// Single passes for a layer that does nothing where its test fails.
    pub fn cut_out(&self, gain: &Poly<'a>, bias: &Poly<'a>) -> Vec<Choice<'a>> {
        if self.target.alpha != AlphaRule::Stages || self.target.cutoffs.is_empty() {
            return Vec::new();
        }
        let factors = || gain.terms.iter().chain(&bias.terms).flat_map(|term| &term.factors);
        let Some(map) = factors().map(|it| it.0).find(|group| matches!(group, Group::Stream(_))) else {
            return Vec::new();
        };
        let roots = factors().filter(|it| it.0 == map).map(|it| it.1.val());
        let mut tests = walk(&self.ir.program(), roots, REACH, is_texture_read).unwrap_or_default();
        tests.retain(|&val| self.ir.expr(val).op() == Op::Binary(Binary::Less) && self.ir.expr(val).width() == 1);
        let outcomes = tests.into_iter().rev().take(2).flat_map(|test| [(test, false), (test, true)]);
        let found = outcomes.filter_map(|(test, outcome)| {
            let given = |poly, outcome| self.given(poly, map, test, outcome);
            let is_idle = given(gain, !outcome).is_one() && given(bias, !outcome).is_zero();
            let (tested, cutoff) = is_idle.then(|| self.as_alpha_test(self.ir.expr(test), outcome))??;
            let tested = Part { texture: tested, map: Some(map), is_timed: false, generators: Vec::new() };
            let inner = self.single(&given(gain, outcome), &given(bias, outcome));
            Some(inner.iter().filter_map(|choice| self.tested(&choice[0], &tested, cutoff)).collect::<Vec<_>>())
        });
        found.flatten().map(|draft| vec![Rc::new(draft)]).collect()
    }

    /// The polynomial where `test`, a value on `map`, has this outcome.
    fn given(&self, poly: &Poly<'a>, map: Group, test: Val, outcome: bool) -> Poly<'a> {
        let program = self.ir.program().clone();
        poly.terms.iter().fold(Poly::default(), |sum, term| {
            let decided = term.factor(map).map_or(Poly::one(), |factor| {
                let known = |val, _: &[Expr]| (val == test).then(|| self.ir.constant(f64::from(outcome)));
                Poly::leaf(map, self.ir.copy(&program, &[factor.val()], known)[0], self.probes)
            });
            let others = Poly::from(Term { scale: term.scale, ..term.part(|group| group != map) });
            sum.plus(&others.times(&decided, self.probes), 1.0, self.probes)
        })
    }

    /// An alpha, and one of the target's cutoffs that it reaches just where `a < b` has this outcome.
    fn as_alpha_test(&self, test: Expr<'a>, outcome: bool) -> Option<(Expr<'a>, f64)> {
        let (a, b) = (test.arg(0), test.arg(1));
        let (value, limit, rises) = match (a.as_constant(), b.as_constant()) {
            (None, Some(limit)) => (a, limit.at(0), !outcome),
            (Some(limit), None) => (b, limit.at(0), outcome),
            _ => return None,
        };
        let (value, limit) = if rises { (value, limit) } else { (1.0 - value, 1.0 - limit) };
        Some(self.target.at_cutoff(value, if outcome { limit + HAIR } else { limit }))
    }

    fn tested(&self, inner: &Draft<'a>, alpha: &Part<'a>, cutoff: f64) -> Option<Draft<'a>> {
        let mut draft = match &inner.parts {
            (_, Some(own)) if own.generators.is_empty() && self.probes.are_equal(own.texture, alpha.texture) => {
                inner.clone()
            }
            (color, None) => self.draft(inner.pass.combine, color.clone(), Some(alpha.clone()))?,
            _ => return None,
        };
        draft.pass.cutoff = Some(cutoff);
        if let (Map::Image(image), None) = (&mut draft.pass.map, &inner.parts.1) {
            image.alpha = fourpass_image::AlphaUse::Cutout(cutoff / draft.pass.opacity);
        }
        draft.slots = self.slots_for(&mut draft.pass).ok()?;
        Some(draft)
    }
}
