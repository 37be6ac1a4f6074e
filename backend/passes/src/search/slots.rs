//! Choosing one way to do each step, and a slot for each pass.

use std::rc::Rc;

use fourpass_graph::ir::{Expr, SiteId};
use fourpass_image::AlphaUse;
use rustc_hash::FxHashMap;

use super::Search;
use super::draft::{Draft, Part};
use super::peel::{Choice, Plan};
use super::probes::{POINTS, mean};
use crate::draw::Fragment;
use crate::{AlphaRule, Combine, Map};

/// Routes kept for each set of slots, since a target's rules across passes turn on which are filled; and in all.
const KEPT: (usize, usize) = (4, 96);

/// The ways to draw one layer.
pub struct Stage<'a> {
    pub plans: Vec<Plan<'a>>,
    pub sites: Rc<[SiteId]>,
    pub is_emissive: bool,
}

#[derive(Clone)]
pub struct Placed<'a> {
    pub draft: Rc<Draft<'a>>,
    pub slot: usize,
    pub sites: Rc<[SiteId]>,
}

#[derive(Clone, Default)]
pub struct Route<'a> {
    pub passes: Vec<Placed<'a>>,
    /// Passes, and a little for each thing that is less than ideal.
    pub cost: f64,
    next_slot: usize,
}

impl<'a> Search<'a> {
    /// The cheapest ways through the stages. `alpha` lists the ways in which the first pass can carry the surface's.
    pub fn routes(&self, stages: &[Stage<'a>], alpha: &[Part<'a>]) -> Vec<Route<'a>> {
        let mut routes = vec![Route::default()];
        for stage in stages {
            let through = |plan: &Plan<'a>| {
                plan.steps.iter().fold(routes.clone(), |routes, step| {
                    let pairs =
                        routes.iter().flat_map(|route| step.iter().enumerate().map(move |choice| (route, choice)));
                    pruned(
                        pairs
                            .flat_map(|(route, (rank, choice))| self.extended(route, choice, rank, stage, alpha))
                            .collect(),
                    )
                })
            };
            routes = pruned(stage.plans.iter().flat_map(through).collect());
        }
        routes.retain(|route| {
            let passes: Vec<_> =
                route.passes.iter().map(|it| crate::Pass { slot: it.slot, ..it.draft.pass.clone() }).collect();
            (self.target.check_stack)(&passes).map_err(|why| self.complaint.replace(Some(why.to_string()))).is_ok()
        });
        routes
    }

    fn extended(
        &self,
        route: &Route<'a>,
        choice: &Choice<'a>,
        rank: usize,
        stage: &Stage<'a>,
        alpha: &[Part<'a>],
    ) -> Vec<Route<'a>> {
        let openings = if route.passes.is_empty() { self.openings(choice, alpha) } else { vec![choice.clone()] };
        let start = Route { cost: route.cost + rank as f64 * 1e-4, ..route.clone() };
        let place = |routes: Vec<Route<'a>>, draft: &Rc<Draft<'a>>| {
            routes.iter().flat_map(|route| self.placed(route, draft, stage)).collect()
        };
        let routes = openings.iter().flat_map(|drafts| drafts.iter().fold(vec![start.clone()], place));
        routes.flat_map(|route| self.without_mask(&route).into_iter().chain([route])).collect()
    }

    /// A masked pass reads the alpha of whichever pass is before it, so that pass may stand in for the mask.
    fn without_mask(&self, route: &Route<'a>) -> Option<Route<'a>> {
        let [earlier @ .., lender, mask, masked] = &*route.passes else { return None };
        let are_alike = self.target.slots[1..].iter().all(|slot| slot.repeats);
        let is_spare = are_alike && masked.draft.pass.combine.borrows_alpha();
        let alpha = mask.draft.parts.1.as_ref().filter(|_| is_spare)?;
        let lending = match (lender.draft.pass.combine, &lender.draft.parts) {
            (combine, _) if combine.borrows_alpha() => return None,
            (_, (_, Some(own))) => {
                let is_same = self.probes.are_equal(own.whole(), alpha.whole()) && lender.draft.pass.opacity == 1.0;
                is_same.then(|| Draft::clone(&lender.draft))?
            }
            (combine, (color, None)) => {
                let mut draft = self.draft(combine, color.clone(), Some(alpha.clone()))?;
                if let Map::Image(image) = &mut draft.pass.map {
                    image.alpha = AlphaUse::Data;
                }
                Some(draft).filter(|it| it.slots >> lender.slot & 1 == 1 && it.pass.opacity == 1.0)?
            }
        };
        let lender = Placed { draft: Rc::new(lending), ..lender.clone() };
        Some(Route { passes: [earlier, &[lender, masked.clone()]].concat(), cost: route.cost - 1.0, ..*route })
    }

    fn placed(&self, route: &Route<'a>, draft: &Rc<Draft<'a>>, stage: &Stage<'a>) -> Vec<Route<'a>> {
        let open = self
            .target
            .slots
            .iter()
            .enumerate()
            .skip(route.next_slot)
            .filter(|(index, _)| draft.slots >> index & 1 == 1);
        let follows_mask = route.passes.last().is_some_and(|last| last.draft.pass.combine == Combine::Mask);
        let is_masked = draft.pass.combine == Combine::MaskedAdd || draft.pass.combine.borrows_alpha();
        let is_animated = matches!(&draft.pass.map, Map::Image(image) if image.timeline.is_some());
        let baking = draft.recipe.map_or(0.0, |_| if is_animated { 0.2 } else { 0.01 });
        let place = |(index, slot): (usize, &crate::Slot)| {
            let misplaced = if slot.is_unlit == stage.is_emissive { 0.0 } else { 0.05 };
            let placed = Placed { draft: draft.clone(), slot: index, sites: stage.sites.clone() };
            let passes = route.passes.iter().cloned().chain([placed]).collect();
            Route { passes, cost: route.cost + 1.0 + baking + misplaced, next_slot: index + usize::from(!slot.repeats) }
        };
        open.filter(|_| follows_mask == is_masked).map(place).collect()
    }

    /// The ways for these passes to come first, and so to carry the surface's alpha.
    fn openings(&self, choice: &Choice<'a>, alphas: &[Part<'a>]) -> Vec<Choice<'a>> {
        let Some((first, rest)) = choice.split_first().filter(|_| !alphas.is_empty()) else {
            return vec![choice.clone()];
        };
        let (combine, (color, own_alpha)) = (first.pass.combine, &first.parts);
        let opening = |alpha: &Part<'a>| -> Option<Vec<Draft<'a>>> {
            let shared = match own_alpha {
                Some(own) => self.probes.are_equal(own.whole(), alpha.whole()).then(|| Draft::clone(first)),
                None => self.draft(combine, color.clone(), Some(alpha.clone())),
            };
            shared.map(|draft| vec![draft]).or_else(|| {
                // A black pass carries the alpha, and the first colour is added to it.
                let black =
                    Some(Part { texture: self.ir.constant(0.0), map: None, is_timed: false, generators: Vec::new() });
                let is_stage = self.target.alpha == AlphaRule::Stages && combine != Combine::Replace;
                let carrier =
                    self.draft(if is_stage { Combine::Add } else { Combine::Replace }, black, Some(alpha.clone()))?;
                let second = if combine == Combine::Replace {
                    self.draft(Combine::Add, color.clone(), None)?
                } else {
                    Draft::clone(first)
                };
                Some(vec![carrier, second])
            })
        };
        alphas
            .iter()
            .filter_map(opening)
            .map(|drafts| drafts.into_iter().map(Rc::new).chain(rest.iter().cloned()).collect())
            .collect()
    }

    /// How far a route is from `wanted` at the probes, as a mean in steps of 1/255.
    pub fn estimate(&self, route: &Route<'a>, wanted: Expr<'a>) -> f64 {
        let (wanted, backdrop) = (self.probes.real(wanted), self.probes.real(self.below().expr(self.ir)));
        // Past 1, what a card's registers hold differs from one card to the next, but is rarely less than 2.
        let (low, high) = if self.target.clamps_passes { (0.0, 1.0) } else { (-1.0, 2.0) };
        let miss = |c: usize, i: usize| {
            let mut color = if self.target.alpha == AlphaRule::Stages { backdrop[c][i] } else { 1.0 };
            let mut mask = Fragment { color: 1.0, alpha: 1.0 };
            for Placed { draft, .. } in &route.passes {
                let own = Fragment { color: draft.color[c][i], alpha: draft.alpha[i] };
                let drawn = draft.pass.combine.apply(color, own, std::mem::replace(&mut mask, own), |it| it);
                if draft.pass.cutoff.is_some_and(|cutoff| !cutoff.keeps(own.alpha.into())) {
                    continue;
                }
                color = drawn.clamp(low, high);
            }
            (color.clamp(0.0, 1.0) - wanted[c][i].clamp(0.0, 1.0)).abs()
        };
        f64::from(mean((0..3 * POINTS).map(|i| miss(i % 3, i / 3)))) * 255.0
    }
}

fn pruned(mut routes: Vec<Route>) -> Vec<Route> {
    routes.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let mut counts = FxHashMap::default();
    routes.retain(|route| {
        let count = counts.entry(route.passes.iter().fold(0_u32, |set, it| set | 1 << it.slot)).or_insert(0);
        *count += 1;
        *count <= KEPT.0
    });
    routes.truncate(KEPT.1);
    routes
}
