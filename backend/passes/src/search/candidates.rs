//! Running the stages from chain to place, once for each way of folding, and ranking what comes of them.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use fourpass_graph::ir::{Expr, Output};

use super::blame::Blame;
use super::chain::{Layer, chain, flatten};
use super::fold::{Folding, PlannedLayer, fold};
use super::peel::Peeler;
use super::place::{Placement, Placer, Unplaced};
use super::poly::Poly;
use super::solve::draft::{Draft, Drafter};
use super::solve::parts::{Part, Splitter};
use super::{Goal, Obstacle};
use crate::analyse::tags::Tags;
use crate::refusal::counted;
use crate::tuning::place::ERROR_BAND;
use crate::{AlphaRule, Pass, Target};

/// Passes for the target's [`extras`](Target::extras), outside its slots.
pub type Extras<'a> = Vec<(Output, Rc<Draft<'a>>)>;

/// A stack before its textures are baked.
pub struct Candidate<'a> {
    target: &'static Target,
    pub placement: Placement<'a>,
    pub extras: Extras<'a>,
    /// The way of folding that led to it.
    pub folding: Folding,
    /// Its mean error at the probes, in steps of 1/255.
    pub estimate: f64,
}

impl Candidate<'_> {
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.placement.passes.iter().map(|placed| &placed.draft.pass)
    }

    /// Its passes, and its band of error. Among stacks of as many passes, an exact one comes first.
    pub fn rank(&self) -> (usize, u32) {
        (self.placement.passes.len(), (self.estimate / ERROR_BAND) as u32)
    }

    pub fn is_exact(&self) -> bool {
        self.estimate < ERROR_BAND
    }
}

/// Best first. There is at least one.
pub fn candidates<'a>(tags: &'a Tags<'a>, goal: Goal<'a>) -> Result<Vec<Candidate<'a>>, Obstacle> {
    let outputs = &tags.analysis.outputs;
    let (extras, alphas) = side_outputs(tags, goal)?;
    let mut peeler = Peeler::new(tags, goal);
    let (mut wanted, mut glow) = (outputs.color(), None);
    if let Some(emissive) = outputs.get(Output::Emissive).filter(|_| !goal.target.extras.contains(&Output::Emissive)) {
        glow = Some(glow_layer(tags, goal, emissive, &mut peeler)?);
        wanted = (wanted + emissive).min(1.0);
    }
    let chain = chain(tags, goal, outputs.color())?;
    let mut placer = Placer::new(tags, goal, alphas);

    // `undrawable` and `unplaced` are for the refusal, if nothing is found.
    let (mut found, mut undrawable, mut unplaced) = (Vec::new(), None, Unplaced::NoSlot(None));
    for folding in Folding::all(&chain) {
        if goal.is_cancelled() {
            break;
        }
        let Some(mut folded) = fold(tags, &chain, folding, &mut peeler) else { continue };
        folded.layers.extend(glow.clone());
        if let Some(stuck) = folded.layers.iter().find(|layer| layer.plans.0.is_empty()) {
            // The first folding is nearest to what the artist drew, so its layer is the one to blame.
            let as_drawn = if folding == Folding::Whole { &chain.layers[chain.layers.len() - 1] } else { &stuck.layer };
            undrawable.get_or_insert_with(|| as_drawn.clone());
            continue;
        }
        match placer.place(&folded.layers) {
            Ok(placements) => {
                for placement in placements {
                    let estimate = placer.estimate(&placement, wanted);
                    found.push(Candidate { target: goal.target, placement, extras: extras.clone(), folding, estimate });
                }
            }
            Err(why) => unplaced = std::cmp::max_by_key(unplaced, why, Unplaced::rank),
        }
        // No other folding can beat an exact stack of one pass for each stream.
        let is_unbeatable = |(passes, band): (usize, u32)| passes <= tags.streams.len().max(1) && band == 0;
        if found.iter().map(Candidate::rank).any(is_unbeatable) {
            break;
        }
    }
    if found.is_empty() {
        let blame = Blame::new(tags, goal);
        return Err(match undrawable {
            Some(layer) => blame.layer(&layer),
            None => blame.placing(unplaced),
        });
    }
    found.sort_by(|a, b| a.rank().cmp(&b.rank()).then(a.placement.cost.total_cmp(&b.placement.cost)));
    Ok(found)
}

/// The graph's `emissive`, as a layer that is added last.
fn glow_layer<'a>(
    tags: &'a Tags<'a>,
    goal: Goal<'a>,
    emissive: Expr<'a>,
    peeler: &mut Peeler<'a>,
) -> Result<PlannedLayer<'a>, Obstacle> {
    let layer = Layer { gain: Poly::one(), bias: flatten(tags, goal, emissive)?, ..Layer::default() };
    let plans = peeler.plans(&Poly::below(tags.analysis.ir).plus(&layer.bias, 1.0, &tags.analysis.probes));
    if plans.0.is_empty() {
        return Err(Blame::new(tags, goal).glow(emissive, &layer));
    }
    Ok(PlannedLayer { layer, plans, is_emissive: true })
}

/// The passes of the outputs that have their own, and the ways for the first pass to carry the alpha if that has none.
fn side_outputs<'a>(tags: &'a Tags<'a>, goal: Goal<'a>) -> Result<(Extras<'a>, Vec<Part<'a>>), Obstacle> {
    let (outputs, blame) = (&tags.analysis.outputs, Blame::new(tags, goal));
    let mut drafter = Drafter::new(tags, goal);
    let mut extras = Vec::new();
    for &output in goal.target.extras.iter().filter(|&&output| output != Output::Alpha) {
        let Some(value) = outputs.get(output) else { continue };
        let poly = flatten(tags, goal, value)?;
        let drafted = if value.width() == 1 { drafter.number_pass(&poly) } else { drafter.color_pass(&poly) };
        let draft = drafted.map_err(|rejection| blame.value(value, &poly, rejection.objection))?;
        extras.push((output, Rc::new(draft)));
    }

    let Some(alpha) = outputs.get(Output::Alpha) else { return Ok((extras, Vec::new())) };
    let poly = flatten(tags, goal, alpha)?;
    if goal.target.alpha != AlphaRule::OwnPass {
        let ways = Splitter::new(tags, goal.target).grey_parts(&poly);
        return if ways.is_empty() { Err(blame.value(alpha, &poly, None)) } else { Ok((extras, ways)) };
    }
    let drafts = match drafter.number_pass(&poly) {
        Ok(draft) => vec![draft],
        Err(rejection) => {
            as_two_passes(tags, &poly, &mut drafter).ok_or_else(|| blame.value(alpha, &poly, rejection.objection))?
        }
    };
    extras.extend(drafts.into_iter().map(|draft| (Output::Alpha, Rc::new(draft))));
    Ok((extras, Vec::new()))
}

/// Two passes whose product is `alpha`, with as little to bake as may be.
fn as_two_passes<'a>(tags: &'a Tags<'a>, alpha: &Poly<'a>, drafter: &mut Drafter<'a>) -> Option<Vec<Draft<'a>>> {
    let (ir, probes) = (tags.analysis.ir, &tags.analysis.probes);
    let by_group = alpha.groups().into_iter().filter_map(|group| alpha.separated(|other| other == group, ir, probes));
    let mut pairs = Vec::new();
    for (first, second) in by_group.chain(alpha.factor_splits(probes)) {
        if let Ok(first) = drafter.number_pass(&first)
            && let Ok(second) = drafter.number_pass(&second)
        {
            pairs.push(vec![first, second]);
        }
    }
    pairs.into_iter().min_by_key(|pair| pair.iter().filter(|draft| draft.recipe.is_some()).count())
}

impl Display for Candidate<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Placement { passes, cost, .. } = &self.placement;
        writeln!(f, "{}, cost {cost:.2}, estimated error {:.1}", counted(passes.len()), self.estimate)?;
        for placed in passes {
            writeln!(f, "  slot {:?}: {}", self.target.slots[placed.slot].name, placed.draft)?;
        }
        for (output, draft) in &self.extras {
            writeln!(f, "  extra {:?}: {draft}", output.name())?;
        }
        Ok(())
    }
}
