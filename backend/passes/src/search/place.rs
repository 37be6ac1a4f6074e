//! The place stage: choosing one plan for each layer, one way to do each step, and a slot for each pass.
//!
//! It is a beam search. Placements grow by a step at a time, and after each only the cheapest few are kept.

use std::rc::Rc;

use fourpass_graph::ir::{Expr, SiteId};
use fourpass_image::AlphaUse;
use rustc_hash::FxHashMap;

use super::Goal;
use super::fold::PlannedLayer;
use super::poly::below;
use super::solve::draft::{Draft, Drafter};
use super::solve::parts::Part;
use super::solve::{Choice, Step};
use crate::analyse::Analysis;
use crate::analyse::probes::mean;
use crate::analyse::tags::Tags;
use crate::model::draw::Fragment;
use crate::tuning::analyse::POINTS;
use crate::tuning::place::*;
use crate::{AlphaRule, Combine, Map, Pass, Target, Unsupported};

#[derive(Clone)]
pub struct PlacedPass<'a> {
    pub draft: Rc<Draft<'a>>,
    pub slot: usize,
    /// The nodes that lay its layer on.
    pub sites: Rc<[SiteId]>,
    pub is_emissive: bool,
}

/// Passes in the order in which they are drawn.
#[derive(Clone, Default)]
pub struct Placement<'a> {
    pub passes: Vec<PlacedPass<'a>>,
    /// Passes, and a little for each thing that is less than ideal.
    pub cost: f64,
    /// The first slot that is still free.
    next_slot: usize,
}

/// Why layers that can each be drawn cannot be drawn together.
#[derive(Clone, Debug)]
pub enum Unplaced {
    /// The layers below have taken every slot that could draw the one of this node.
    NoSlot(Option<SiteId>),
    /// The target's objection to a first pass that carries the surface's alpha.
    Alpha(Unsupported),
    /// The target's objection to the cheapest stack that fills its slots.
    Stack(Unsupported),
}

impl Unplaced {
    /// Of several, the greatest is told: the one that got furthest. Their words break ties, so that order does not.
    pub fn rank(&self) -> (u8, String) {
        match self {
            Self::NoSlot(site) => (0, if site.is_some() { "named" } else { "" }.into()),
            Self::Alpha(why) => (1, why.to_string()),
            Self::Stack(why) => (2, why.to_string()),
        }
    }
}

/// What all the passes of one layer share.
struct LayerRole {
    sites: Rc<[SiteId]>,
    is_emissive: bool,
}

pub struct Placer<'a> {
    analysis: &'a Analysis<'a>,
    target: &'static Target,
    /// The ways for the first pass to carry the surface's alpha. Empty if it need not.
    alphas: Vec<Part<'a>>,
    drafter: Drafter<'a>,
}

impl<'a> Placer<'a> {
    pub fn new(tags: &'a Tags<'a>, goal: Goal<'a>, alphas: Vec<Part<'a>>) -> Self {
        Self { analysis: tags.analysis, target: goal.target, alphas, drafter: Drafter::new(tags, goal) }
    }

    /// The cheapest ways to draw these layers that the target accepts. There is at least one.
    pub fn place(&mut self, layers: &[PlannedLayer<'a>]) -> Result<Vec<Placement<'a>>, Unplaced> {
        let mut beam = vec![Placement::default()];
        for layer in layers {
            let role = LayerRole { sites: layer.layer.sites.as_slice().into(), is_emissive: layer.is_emissive };
            let mut next = Vec::new();
            for plan in layer.plans.0.iter() {
                let mut grown = beam.clone();
                for step in &plan.steps {
                    grown = self.with_step(&grown, step, &role);
                }
                next.extend(grown);
            }
            beam = pruned(next);
            if beam.is_empty() {
                let site = layer.layer.sites.first().copied();
                return Err(self.objection_to_alpha().unwrap_or(Unplaced::NoSlot(site)));
            }
        }

        let (mut accepted, mut objection) = (Vec::new(), None);
        for placement in beam {
            let passes: Vec<_> =
                placement.passes.iter().map(|placed| Pass { slot: placed.slot, ..placed.draft.pass.clone() }).collect();
            match (self.target.check_stack)(&passes) {
                Ok(()) => accepted.push(self.with_some_pass(placement)),
                Err(why) => objection = objection.or(Some(Unplaced::Stack(why))),
            }
        }
        if accepted.is_empty() {
            return Err(objection.or_else(|| self.objection_to_alpha()).unwrap_or(Unplaced::NoSlot(None)));
        }
        Ok(accepted)
    }

    /// Why not even a black pass can carry the surface's alpha, if none can.
    fn objection_to_alpha(&mut self) -> Option<Unplaced> {
        let mut objection = None;
        for alpha in &self.alphas {
            let black = Part::black(self.analysis.ir);
            let rejection = self.drafter.draft(Combine::Replace, Some(black), Some(alpha.clone())).err()?;
            objection = objection.or(rejection.objection);
        }
        objection.map(Unplaced::Alpha)
    }

    fn with_step(&mut self, beam: &[Placement<'a>], step: &Step<'a>, role: &LayerRole) -> Vec<Placement<'a>> {
        let mut grown = Vec::new();
        for placement in beam {
            for (rank, choice) in step.choices.iter().enumerate() {
                let start = Placement { cost: placement.cost + rank as f64 * LATER_CHOICE_COST, ..placement.clone() };
                let ways = if placement.passes.is_empty() { self.openings(choice) } else { vec![choice.clone()] };
                for drafts in ways {
                    for longer in self.with_passes(start.clone(), &drafts, role) {
                        grown.extend(self.without_mask(&longer));
                        grown.push(longer);
                    }
                }
            }
        }
        pruned(grown)
    }

    /// Every way to put these passes into the slots that are left.
    fn with_passes(&self, start: Placement<'a>, drafts: &[Rc<Draft<'a>>], role: &LayerRole) -> Vec<Placement<'a>> {
        let mut placements = vec![start];
        for draft in drafts {
            placements = placements.iter().flat_map(|placement| self.with_pass(placement, draft, role)).collect();
        }
        placements
    }

    fn with_pass(&self, placement: &Placement<'a>, draft: &Rc<Draft<'a>>, role: &LayerRole) -> Vec<Placement<'a>> {
        let follows_mask = placement.passes.last().is_some_and(|last| last.draft.pass.combine == Combine::Mask);
        let is_masked = draft.pass.combine == Combine::MaskedAdd || draft.pass.combine.borrows_alpha();
        if follows_mask != is_masked {
            return Vec::new();
        }
        let is_animated = draft.pass.image().is_some_and(|image| image.timeline.is_some());
        let baking = match draft.recipe {
            Some(_) if is_animated => FLIPBOOK_COST,
            Some(_) => BAKE_COST,
            None => 0.0,
        };
        let mut longer = Vec::new();
        for (index, slot) in self.target.slots.iter().enumerate().skip(placement.next_slot) {
            if !draft.fits_slot(index) {
                continue;
            }
            let wrong_light = if slot.is_unlit == role.is_emissive { 0.0 } else { WRONG_LIGHT_COST };
            let (sites, is_emissive) = (role.sites.clone(), role.is_emissive);
            let placed = PlacedPass { draft: draft.clone(), slot: index, sites, is_emissive };
            longer.push(Placement {
                passes: placement.passes.iter().cloned().chain([placed]).collect(),
                cost: placement.cost + 1.0 + baking + wrong_light,
                next_slot: if slot.repeats { index } else { index + 1 },
            });
        }
        longer
    }

    /// A masked pass reads the alpha of whichever pass is before it, so that pass may stand in for the mask.
    fn without_mask(&mut self, placement: &Placement<'a>) -> Option<Placement<'a>> {
        let [earlier @ .., lender, mask, masked] = &*placement.passes else { return None };
        let are_slots_alike = self.target.slots[1..].iter().all(|slot| slot.repeats);
        if !are_slots_alike || !masked.draft.pass.combine.borrows_alpha() || lender.draft.pass.combine.borrows_alpha() {
            return None;
        }
        let mut lending = self.drafter.with_alpha(&lender.draft, mask.draft.alpha.as_ref()?)?;
        if lender.draft.alpha.is_none()
            && let Map::Image(image) = &mut lending.pass.map
        {
            image.alpha = AlphaUse::Data;
        }
        if !lending.fits_slot(lender.slot) || lending.pass.opacity != 1.0 {
            return None;
        }
        let lender = PlacedPass { draft: Rc::new(lending), ..lender.clone() };
        let passes = [earlier, &[lender, masked.clone()]].concat();
        Some(Placement { passes, cost: placement.cost - 1.0, next_slot: placement.next_slot })
    }

    /// The ways for these passes to come first, and so to carry the surface's alpha.
    fn openings(&mut self, choice: &Choice<'a>) -> Vec<Choice<'a>> {
        let Some((first, rest)) = choice.split_first().filter(|_| !self.alphas.is_empty()) else {
            return vec![choice.clone()];
        };
        let mut openings = Vec::new();
        for alpha in self.alphas.clone() {
            let shared = self.drafter.with_alpha(first, &alpha).map(|draft| vec![draft]);
            if let Some(drafts) = shared.or_else(|| self.after_black(first, alpha)) {
                openings.push(drafts.into_iter().map(Rc::new).chain(rest.iter().cloned()).collect());
            }
        }
        openings
    }

    /// A black pass that carries the alpha, and then `first`, added to it.
    fn after_black(&mut self, first: &Draft<'a>, alpha: Part<'a>) -> Option<Vec<Draft<'a>>> {
        let replaces = first.pass.combine == Combine::Replace;
        let keeps_backdrop = self.target.alpha == AlphaRule::Stages && !replaces;
        let combine = if keeps_backdrop { Combine::Add } else { Combine::Replace };
        let black = self.drafter.draft(combine, Some(Part::black(self.analysis.ir)), Some(alpha)).ok()?;
        let second =
            if replaces { self.drafter.draft(Combine::Add, first.color.clone(), None).ok()? } else { first.clone() };
        Some(vec![black, second])
    }

    /// A material that leaves the backdrop as it is still needs a pass.
    fn with_some_pass(&mut self, mut placement: Placement<'a>) -> Placement<'a> {
        if placement.passes.is_empty()
            && let Ok(draft) =
                self.drafter.draft(Combine::Add, Some(Part::black(self.analysis.ir)), self.alphas.first().cloned())
        {
            let slot = draft.slots.trailing_zeros() as usize;
            placement.passes.push(PlacedPass { slot, draft: Rc::new(draft), sites: Rc::default(), is_emissive: false });
        }
        placement
    }

    /// How far a placement is from `wanted` at the probes, as a mean in steps of 1/255.
    pub fn estimate(&self, placement: &Placement<'a>, wanted: Expr<'a>) -> f64 {
        let probes = &self.analysis.probes;
        let (wanted, backdrop) = (probes.sampled(wanted), probes.sampled(below(self.analysis.ir)));
        let (low, high) = if self.target.clamps_passes { (0.0, 1.0) } else { REGISTER_RANGE };
        let miss = |channel: usize, point: usize| {
            let mut color = if self.target.alpha == AlphaRule::Stages { backdrop[channel][point] } else { 1.0 };
            let mut previous = Fragment { color: 1.0, alpha: 1.0 };
            for PlacedPass { draft, .. } in &placement.passes {
                let own = draft.fragment(channel, point);
                if draft.pass.cutoff.is_none_or(|cutoff| cutoff.keeps(own.alpha.into())) {
                    color = draft.pass.combine.apply(color, own, previous, |number| number).clamp(low, high);
                }
                previous = own;
            }
            (color.clamp(0.0, 1.0) - wanted[channel][point].clamp(0.0, 1.0)).abs()
        };
        f64::from(mean((0..3 * POINTS).map(|i| miss(i % 3, i / 3)))) * 255.0
    }
}

/// The cheapest few for each set of slots, cheapest first.
fn pruned(mut placements: Vec<Placement>) -> Vec<Placement> {
    placements.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut counts = FxHashMap::default();
    placements.retain(|placement| {
        let slots = placement.passes.iter().fold(0_u32, |set, placed| set | 1 << placed.slot);
        let count = counts.entry(slots).or_insert(0);
        *count += 1;
        *count <= KEPT_PER_SLOTS
    });
    placements.truncate(KEPT);
    placements
}
