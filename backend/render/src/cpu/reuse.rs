//! Keeping, for each pixel, the values that stay the same from one picture to the next.
//!
//! While a value is dragged or the clock runs, most of a graph gives what it gave before. Each value has a hash of how
//! it is worked out. Where two pictures in a row change in the same part, the values that lead into that part are
//! kept, and later pictures start from those. They come out the same, bit for bit.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::{Block, Machine};
use super::maths::LANES;
use super::plan::{Action, Operation, Plan};
use super::raster::Raster;
use crate::lower::Id;

/// In additions for each point: a plan that is worth looking into, and recalling one value.
const WORTH_KEEPING: usize = 100;
const RECALL_COST: usize = 3;
const MOST_BYTES: usize = 128 << 20;

#[derive(Default)]
pub struct Reuse {
    /// All else holds only for pictures with this [coverage](Raster::coverage).
    coverage: u64,
    /// The hashes of the last picture's values, and of those that would have spared it most work.
    last_values: FxHashSet<u64>,
    last_wanted: Vec<u64>,
    /// The place of each kept value on a shelf, by its hash.
    kept: FxHashMap<u64, usize>,
    /// One for each band.
    shelves: Vec<Shelf>,
}

/// The kept values of one band: span after span, and in each, value after value.
#[derive(Default)]
pub struct Shelf {
    blocks: Vec<Block>,
    values: usize,
    /// Where the next span starts.
    next: usize,
}

/// What is left of a plan if some values are known.
struct Shortcut {
    known: Vec<Id>,
    /// By step.
    is_needed: Vec<bool>,
    cost: usize,
}

impl Reuse {
    /// Has `plan` recall or record values, where that pays. Returns the shelves that it then needs.
    pub fn adapt(&mut self, plan: &mut Plan, raster: &Raster) -> &mut [Shelf] {
        let coverage = (plan.cost() >= WORTH_KEEPING).then(|| raster.coverage(plan));
        if coverage != Some(self.coverage) {
            // The camera may be moving, and then nothing will stay.
            *self = Self { coverage: coverage.unwrap_or_default(), ..Self::default() };
            return &mut [];
        }
        let hashes = hashes(plan, raster);
        let is_unchanged = |id: Id| hashes[id.index()].is_some_and(|hash| self.last_values.contains(&hash));
        let place = |id: Id| self.kept.get(&hashes[id.index()]?).copied();
        let best = Shortcut::of(plan, hashes.len(), is_unchanged);
        let at_hand = Shortcut::of(plan, hashes.len(), |id| place(id).is_some());
        let recalled = at_hand.known.iter().filter_map(|&id| Some((place(id)?, id))).collect();

        let wanted: Vec<_> = best.known.iter().filter_map(|id| hashes[id.index()]).collect();
        let fits = || wanted.len() * size_of::<f32>() * raster.points() <= MOST_BYTES;
        if 2 * best.cost <= at_hand.cost && wanted == self.last_wanted && fits() {
            self.kept = wanted.iter().copied().zip(0..).collect();
            self.shelves =
                (0..raster.band_count()).map(|_| Shelf { values: wanted.len(), ..Shelf::default() }).collect();
            plan.recorded = best.known;
        } else if !at_hand.known.is_empty() {
            plan.operations.retain(|operation| at_hand.is_needed[operation.step.index()]);
            plan.sources.retain(|(_, id)| at_hand.is_needed[id.index()]);
            plan.recalled = recalled;
        }
        (self.last_values, self.last_wanted) = (hashes.into_iter().flatten().collect(), wanted);
        self.shelves.iter_mut().for_each(|shelf| shelf.next = 0);
        &mut self.shelves
    }
}

impl Shortcut {
    fn of(plan: &Plan, steps: usize, is_known: impl Fn(Id) -> bool) -> Self {
        let (mut known, mut is_needed, mut cost) = (Vec::new(), vec![false; steps], 0);
        plan.roots.iter().for_each(|root| is_needed[root.index()] = true);
        for Operation { step, action, operands, results } in plan.operations.iter().rev() {
            let wanted = results.iter().flatten().copied().filter(|result| is_needed[result.index()]);
            let has_to_run = !wanted.clone().all(&is_known);
            if has_to_run {
                operands.iter().for_each(|operand| is_needed[operand.index()] = true);
                cost += action.cost();
            } else {
                known.extend(wanted);
            }
            is_needed[step.index()] = has_to_run;
        }
        Self { cost: cost + known.len() * RECALL_COST, known, is_needed }
    }
}

/// By step, a hash of how its value is worked out. `None` for what depends on the frame buffer, or is not planned.
fn hashes(plan: &Plan, raster: &Raster) -> Vec<Option<u64>> {
    let mut hashes: Vec<_> = raster.values.iter().map(|value| Some(value.to_bits())).collect();
    for &(source, id) in &plan.sources {
        hashes[id.index()] = raster.source_hash(source);
    }
    for Operation { step, action, operands, results } in &plan.operations {
        let mut hasher = DefaultHasher::new();
        std::mem::discriminant(action).hash(&mut hasher);
        match *action {
            Action::Sample(id, sampler) => {
                (crate::texture(&raster.lowered.frame.textures, id).fingerprint(), sampler).hash(&mut hasher);
            }
            Action::Sum { weights, offset, is_saturated, .. } => {
                (weights.map(f32::to_bits), offset.to_bits(), is_saturated).hash(&mut hasher);
            }
            _ => raster.lowered[*step].kind.hash(&mut hasher),
        }
        let has_hash = operands.iter().all(|operand| hashes[operand.index()].is_some());
        operands.iter().for_each(|operand| hashes[operand.index()].hash(&mut hasher));
        for result in results {
            // So that each part has its own.
            hasher.write_u8(0);
            result.inspect(|result| hashes[result.index()] = has_hash.then(|| hasher.finish()));
        }
    }
    hashes
}

impl Shelf {
    /// Before a span is run.
    pub fn recall(&mut self, machine: &mut Machine, points: usize) {
        let length = points.div_ceil(LANES);
        for &(place, register) in &machine.tape.recalled {
            machine.blocks(register)[..length].copy_from_slice(&self.blocks[self.next + place * length..][..length]);
        }
        self.next += self.values * length;
    }

    /// After it.
    pub fn record(&mut self, machine: &mut Machine, points: usize) {
        for &register in &machine.tape.recorded {
            self.blocks.extend_from_slice(&machine.blocks(register)[..points.div_ceil(LANES)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use fourpass_graph::ir::{Builder, Input, Output};

    use crate::cpu::MaterialRenderer;
    use crate::{Material, Scene};

    #[test]
    fn values_are_kept_while_a_tint_is_dragged_and_not_while_the_camera_moves() {
        let tinted = |tint: f64| {
            let ir = Builder::new();
            let dear = (0..5).fold(ir.input(Input::Uv(0)), |value, _| (value * 7.0).hash());
            ir.set_output(Output::Color, dear.rgb() * tint);
            Material { program: ir.finish(), ..Material::default() }
        };
        let (mut renderer, mut scene) = (MaterialRenderer::default(), Scene::default());
        for tint in [0.2, 0.3, 0.4, 0.6, 0.7] {
            renderer.render(&tinted(tint), &scene, 64, 64);
        }
        assert!(!renderer.0.kept.is_empty());
        scene.camera.orbit(5.0, 0.0);
        renderer.render(&tinted(0.7), &scene, 64, 64);
        assert!(renderer.0.shelves.is_empty());
    }
}
