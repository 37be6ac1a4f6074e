//! Layers that show only where a value passes a test. A pass's own alpha test keeps their edges sharp.

use fourpass_graph::ir::{Expr, Val};

use super::parts::{Part, Splitter};
use crate::Cutoff;
use crate::analyse::operands::{is_texture_read, walk};
use crate::analyse::tags::{Group, Tags, is_alpha_test};
use crate::search::Goal;
use crate::search::chain::flatten;
use crate::search::poly::Poly;
use crate::tuning::solve::{HAIR, MOST_TESTS, REACH};

/// A layer as it is where it shows, and the alpha tests that each show it just there.
pub struct Cutout<'a> {
    pub gain: Poly<'a>,
    pub bias: Poly<'a>,
    pub tests: Vec<(Part<'a>, Cutoff)>,
}

/// A value of one group that is `a < b`, where one of the two is a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Comparison {
    val: Val,
    group: Group,
}

pub fn cutouts<'a>(tags: &'a Tags<'a>, goal: Goal<'a>, gain: &Poly<'a>, bias: &Poly<'a>) -> Vec<Cutout<'a>> {
    let mut found = Vec::new();
    if goal.target.cutoffs.is_empty() {
        return found;
    }
    for comparison in comparisons(tags, goal, [gain, bias]).into_iter().rev().take(MOST_TESTS) {
        for shows_if in [false, true] {
            let given = |poly, outcome| given(tags, poly, comparison, outcome);
            let is_idle_elsewhere = given(gain, !shows_if).is_one() && given(bias, !shows_if).is_zero();
            if is_idle_elsewhere {
                let tests = as_alpha_tests(tags, goal, comparison, shows_if);
                found.push(Cutout { gain: given(gain, shows_if), bias: given(bias, shows_if), tests });
            }
        }
    }
    found
}

/// Those that go into these polynomials, in the order of the program.
fn comparisons(tags: &Tags, goal: Goal, polys: [&Poly; 2]) -> Vec<Comparison> {
    let ir = tags.analysis.ir;
    let mut found = Vec::new();
    for &(group, factor) in polys.iter().flat_map(|poly| &poly.terms).flat_map(|term| &term.factors) {
        let behind = match group {
            Group::Test(test) => vec![test],
            Group::Stream(_) => walk(&ir.program(), [factor.val()], REACH, is_texture_read).unwrap_or_default(),
            _ => continue,
        };
        for val in behind {
            if is_alpha_test(ir.expr(val), goal.target) {
                found.push(Comparison { val, group });
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The polynomial where a comparison has this outcome.
fn given<'a>(tags: &'a Tags<'a>, poly: &Poly<'a>, comparison: Comparison, outcome: bool) -> Poly<'a> {
    let (ir, probes, group) = (tags.analysis.ir, &tags.analysis.probes, comparison.group);
    let program = ir.program().clone();
    let mut sum = Poly::default();
    for term in &poly.terms {
        let decided = term.factor(group).map_or(Poly::one(), |factor| {
            let known = |val, _: &[Expr]| (val == comparison.val).then(|| ir.constant(f64::from(outcome)));
            Poly::leaf(group, ir.copy(&program, &[factor.val()], known)[0], probes)
        });
        sum = sum.plus(&term.without(group).times(&decided, probes), 1.0, probes);
    }
    sum
}

/// Alphas, each with a cutoff that it passes just where the comparison has this outcome. The graph's own comes first.
fn as_alpha_tests<'a>(
    tags: &'a Tags<'a>,
    goal: Goal<'a>,
    Comparison { val, group }: Comparison,
    outcome: bool,
) -> Vec<(Part<'a>, Cutoff)> {
    let test = tags.analysis.ir.expr(val);
    let (a, b) = (test.arg(0), test.arg(1));
    let (value, limit, shows_above) = match (a.as_constant(), b.as_constant()) {
        (None, Some(limit)) => (a, limit.at(0), !outcome),
        (Some(limit), None) => (b, limit.at(0), outcome),
        _ => return Vec::new(),
    };
    let in_texture = |texture| Part { texture, map: Some(group), is_timed: false, generators: Vec::new() };
    // A value that is not on one map needs a generator, and so cannot be stretched to suit the game's cutoffs.
    let with_generator = |is_inverted: bool| {
        let value = flatten(tags, goal, value).ok()?;
        let alpha = if is_inverted { value.complement(&tags.analysis.probes) } else { value };
        Splitter::new(tags, goal.target).grey_parts(&alpha).into_iter().next()
    };

    let mut tests = Vec::new();
    if !shows_above {
        let alpha = if group.is_map() { Some(in_texture(value)) } else { with_generator(false) };
        tests.extend(alpha.zip(goal.target.own_cutoff(limit).map(Cutoff::Below)));
    }
    // To show below the limit by a test for "at least", the alpha is inverted.
    let edge = if shows_above { limit } else { 1.0 - limit };
    // Where `a < b` holds the edge itself is left out, which "at least" would take in.
    let least = if outcome { edge + HAIR } else { edge };
    if group.is_map() {
        let (texture, cutoff) = goal.target.at_cutoff(if shows_above { value } else { 1.0 - value }, least);
        tests.push((in_texture(texture), Cutoff::AtLeast(cutoff)));
    } else {
        tests.extend(with_generator(!shows_above).zip(goal.target.own_cutoff(least).map(Cutoff::AtLeast)));
    }
    tests
}
