//! Choosing the instructions for one stage's steps. Steps that often come together get one between them.

use arrayvec::ArrayVec;
use fourpass_graph::ir::{Binary, Random, Sampler, TextureId, Unary};
use rustc_hash::FxHashMap;

use super::sums::{MOST_TERMS, Sum, sums};
use crate::lower::{Id, Kind, Lowered, Source};

/// A [`Kind`] of step, or several.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    Unary(Unary),
    Binary(Binary),
    Mix,
    Clamp,
    Select,
    Hash,
    Random(Random),
    Sample(TextureId, Sampler),
    MultiplyAdd,
    SaturatedMix,
    SaturatedFract,
    /// Each operand times its weight, plus the offset. None of them is uniform.
    Sum {
        terms: u8,
        weights: [f32; MOST_TERMS],
        offset: f32,
        is_saturated: bool,
    },
}

type Operands = ArrayVec<Id, 4>;

#[derive(Debug)]
pub struct Operation {
    /// The last of the steps that it does.
    pub step: Id,
    pub action: Action,
    pub operands: Operands,
    /// The steps whose values it gives. Only hashes and samples have more than one.
    pub results: [Option<Id>; 4],
}

#[derive(Debug, Default)]
pub struct Plan {
    /// Each after its operands.
    pub operations: Vec<Operation>,
    pub sources: Vec<(Source, Id)>,
    pub roots: Vec<Id>,
    /// The values that come from an earlier picture, each with its place among those that were kept.
    pub recalled: Vec<(usize, Id)>,
    /// Those to keep for a later one.
    pub recorded: Vec<Id>,
}

impl Action {
    /// Roughly the work for one point, in additions.
    pub fn cost(self) -> usize {
        if self.has_parts() { 40 } else { 1 }
    }

    fn has_parts(self) -> bool {
        matches!(self, Self::Hash | Self::Random(_) | Self::Sample(..))
    }
}

impl Plan {
    /// It rounds as the steps do.
    pub fn exact(lowered: &Lowered, roots: &[Id]) -> Self {
        Self::new(lowered, roots, None)
    }

    /// For roots that are stored in 8 bits. `values` are [`Lowered::uniforms`].
    pub fn for_colors(lowered: &Lowered, roots: &[Id], values: &[f64]) -> Self {
        Self::new(lowered, roots, Some(values))
    }

    fn new(lowered: &Lowered, roots: &[Id], weights: Option<&[f64]>) -> Self {
        let stage = lowered.stage(roots);
        let mut readers = vec![0_u32; lowered.steps.len()];
        let operands = stage.iter().flat_map(|&id| lowered[id].args());
        roots.iter().chain(operands).for_each(|id| readers[id.index()] += 1);
        let sums = weights.map(|values| sums(lowered, &stage, values, &readers)).unwrap_or_default();
        let chooser = Chooser { lowered, readers, sums };

        let mut plan = Self { roots: roots.to_vec(), operations: Vec::with_capacity(stage.len()), ..Self::default() };
        let mut is_needed = vec![false; lowered.steps.len()];
        let mut parts = FxHashMap::<Id, [Option<Id>; 4]>::default();
        roots.iter().for_each(|root| is_needed[root.index()] = true);
        // Backwards, so that a step that its reader has absorbed is not needed when its own turn comes.
        for &id in stage.iter().rev() {
            match lowered[id].kind {
                _ if !is_needed[id.index()] => {}
                Kind::Source(source) => plan.sources.push((source, id)),
                Kind::Part(part) => {
                    let whole = lowered[id].args()[0];
                    parts.entry(whole).or_default()[usize::from(part)] = Some(id);
                    is_needed[whole.index()] = true;
                }
                _ => {
                    let (action, operands) = chooser.action(id);
                    operands.iter().for_each(|operand| is_needed[operand.index()] = true);
                    let results = if action.has_parts() { parts[&id] } else { [Some(id), None, None, None] };
                    plan.operations.push(Operation { step: id, action, operands, results });
                }
            }
        }
        plan.operations.reverse();
        plan
    }

    /// Roughly the work for one point, in additions.
    pub fn cost(&self) -> usize {
        self.operations.iter().map(|operation| operation.action.cost()).sum::<usize>() + self.roots.len()
    }
}

struct Chooser<'a> {
    lowered: &'a Lowered<'a>,
    /// How often each step is read.
    readers: Vec<u32>,
    sums: Vec<Option<Sum>>,
}

impl Chooser<'_> {
    fn action(&self, id: Id) -> (Action, Operands) {
        let step = &self.lowered[id];
        let may_absorb = |inner: Id, kind| {
            self.lowered[inner].kind == kind
                && self.lowered[inner].pace == step.pace
                && self.readers[inner.index()] == 1
        };
        let absorbing = |inner: Id, more: &[Id]| self.lowered[inner].args().iter().chain(more).copied().collect();
        if let Some(sum) = self.sum(id).filter(|sum| sum.joins_steps) {
            return summing(sum, false);
        }
        if let Some(x) = self.saturated(id) {
            if let Some(sum) = self.sum(x).filter(|_| self.readers[x.index()] == 1) {
                return summing(sum, true);
            } else if may_absorb(x, Kind::Mix) {
                return (Action::SaturatedMix, absorbing(x, &[]));
            } else if may_absorb(x, Kind::Unary(Unary::Fract)) {
                return (Action::SaturatedFract, absorbing(x, &[]));
            }
        }
        let action = match (step.kind, step.args()) {
            (Kind::Binary(Binary::Add), &[other, product] | &[product, other])
                if may_absorb(product, Kind::Binary(Binary::Mul)) =>
            {
                return (Action::MultiplyAdd, absorbing(product, &[other]));
            }
            (Kind::Unary(op), _) => Action::Unary(op),
            (Kind::Binary(op), _) => Action::Binary(op),
            (Kind::Mix, _) => Action::Mix,
            (Kind::Clamp, _) => Action::Clamp,
            (Kind::Select, _) => Action::Select,
            (Kind::Hash, _) => Action::Hash,
            (Kind::Random(random), _) => Action::Random(random),
            (Kind::Sample(id, sampler), _) => Action::Sample(id, sampler),
            (other, _) => unreachable!("{other:?} needs no instruction"),
        };
        (action, step.args().iter().copied().collect())
    }

    fn sum(&self, id: Id) -> Option<&Sum> {
        self.sums.get(id.index())?.as_ref()
    }

    /// What a step clamps, if it is to 0..1.
    fn saturated(&self, id: Id) -> Option<Id> {
        let is = |id: Id, number: f64| self.lowered[id].kind == Kind::Const(number.to_bits());
        match (self.lowered[id].kind, self.lowered[id].args()) {
            (Kind::Clamp, &[x, low, high]) if is(low, 0.0) && is(high, 1.0) => Some(x),
            _ => None,
        }
    }
}

fn summing(sum: &Sum, is_saturated: bool) -> (Action, Operands) {
    let weights = std::array::from_fn(|term| sum.terms.get(term).map_or(0.0, |&(_, weight)| weight as f32));
    let action = Action::Sum { terms: sum.terms.len() as u8, weights, offset: sum.offset as f32, is_saturated };
    (action, sum.terms.iter().map(|&(id, _)| id).collect())
}
