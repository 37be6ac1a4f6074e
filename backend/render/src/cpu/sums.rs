//! Tints, additions and blends by constants, joined into weighted sums, so that one instruction does several steps.
//!
//! That changes the rounding by about one part in 10^6. So it is done only on the way to a stored colour, and never
//! before a step that could turn so little into a lot, such as a threshold.

use arrayvec::ArrayVec;
use fourpass_graph::ir::Binary::{Add, Div, Max, Min, Mul, Sub};

use crate::lower::{Id, Kind, Lowered, Pace};

pub const MOST_TERMS: usize = 3;
/// Past this, terms that cancel could leave an error that shows.
const MOST_WEIGHT: f64 = 16.0;

/// Steps, each times a weight, plus an offset.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    pub terms: ArrayVec<(Id, f64), MOST_TERMS>,
    pub offset: f64,
    /// Whether it does the work of more than one step.
    pub joins_steps: bool,
}

impl Sum {
    fn of(id: Id) -> Self {
        Self { terms: ArrayVec::from_iter([(id, 1.0)]), ..Self::default() }
    }

    /// `None` if that has too many terms, or too large a weight.
    fn plus(mut self, other: &Self, factor: f64) -> Option<Self> {
        for &(id, weight) in &other.terms {
            match self.terms.iter_mut().find(|(own, _)| *own == id) {
                Some((_, own_weight)) => *own_weight += weight * factor,
                None => self.terms.try_push((id, weight * factor)).ok()?,
            }
        }
        self.offset += other.offset * factor;
        self.joins_steps |= other.joins_steps;
        let mut numbers = self.terms.iter().map(|&(_, weight)| weight).chain([self.offset]);
        numbers.all(|number| number.abs() <= MOST_WEIGHT).then_some(self)
    }
}

/// By step, for those of `stage` that are sums. `readers` counts the uses of each step.
pub fn sums(lowered: &Lowered, stage: &[Id], values: &[f64], readers: &[u32]) -> Vec<Option<Sum>> {
    let is_delicate = delicate_steps(lowered, stage);
    let mut sums: Vec<Option<Sum>> = vec![None; lowered.steps.len()];
    for &id in stage.iter().filter(|id| !is_delicate[id.index()]) {
        let Some(parts) = weighted_operands(lowered, id, values) else { continue };
        let add_up = |may_join: bool| {
            parts.iter().try_fold(Sum::default(), |sum, &(operand, factor)| {
                let part = match &sums[operand.index()] {
                    _ if lowered[operand].pace != Pace::Point => {
                        Sum { offset: values[operand.index()], ..Sum::default() }
                    }
                    // One term costs no more than reading its result, so that is worth repeating for each reader.
                    Some(inner) if may_join && (readers[operand.index()] == 1 || inner.terms.len() == 1) => {
                        Sum { joins_steps: true, ..inner.clone() }
                    }
                    _ => Sum::of(operand),
                };
                sum.plus(&part, factor)
            })
        };
        sums[id.index()] = add_up(true).or_else(|| add_up(false));
    }
    sums
}

/// `None` if the step is not a weighted sum of its operands.
fn weighted_operands(lowered: &Lowered, id: Id, values: &[f64]) -> Option<ArrayVec<(Id, f64), 2>> {
    let is_uniform = |id: Id| lowered[id].pace != Pace::Point;
    let value = |id: Id| values[id.index()];
    Some(match (lowered[id].kind, lowered[id].args()) {
        (Kind::Binary(Add), &[a, b]) => [(a, 1.0), (b, 1.0)].into(),
        (Kind::Binary(Sub), &[a, b]) => [(a, 1.0), (b, -1.0)].into(),
        (Kind::Binary(Mul), &[x, factor] | &[factor, x]) if is_uniform(factor) => {
            ArrayVec::from_iter([(x, value(factor))])
        }
        (Kind::Binary(Div), &[x, divisor]) if is_uniform(divisor) => ArrayVec::from_iter([(x, 1.0 / value(divisor))]),
        (Kind::Mix, &[a, b, t]) if is_uniform(t) => [(a, 1.0 - value(t)), (b, value(t))].into(),
        _ => return None,
    })
}

/// By step, whether a slight change in it could become a large one later.
fn delicate_steps(lowered: &Lowered, stage: &[Id]) -> Vec<bool> {
    let mut is_delicate = vec![false; lowered.steps.len()];
    for &id in stage.iter().rev() {
        for (place, operand) in lowered[id].args().iter().enumerate() {
            let is_smooth = match lowered[id].kind {
                Kind::Binary(Add | Sub | Mul | Min | Max) | Kind::Mix | Kind::Clamp => true,
                Kind::Binary(Div) => place == 0,
                Kind::Select => place > 0,
                _ => false,
            };
            is_delicate[operand.index()] |= is_delicate[id.index()] || !is_smooth;
        }
    }
    is_delicate
}
