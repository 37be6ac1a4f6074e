//! The peel stage: taking a polynomial apart into steps on one stream each, last step first.
//!
//! A *move* writes the polynomial as `rest * gain + bias`, where the gain and bias are on one stream and the
//! [`Solver`] has passes for them. The rest is then peeled in turn, until one step draws all that is left.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use fourpass_graph::ir::{Binary, Builder, Op};
use rustc_hash::FxHashMap;

use super::Goal;
use super::poly::{Fingerprint, Poly, Spelling, Term, below, product};
use super::solve::{Solver, Step};
use crate::Combine;
use crate::analyse::operands::{channels, factorised, opened};
use crate::analyse::probes::Probes;
use crate::analyse::tags::{Group, Tags};
use crate::refusal::counted;
use crate::tuning::peel::{EFFORT, FEW_PASSES, KEPT_PLANS, MOST_DEPTH, MOST_MAPS, MOST_TERMS, OVERBRIGHT};

/// One way to draw a polynomial: its steps, in the order in which they are drawn.
#[derive(Clone, Default)]
pub struct Plan<'a> {
    pub steps: Vec<Rc<Step<'a>>>,
}

impl Plan<'_> {
    pub fn passes(&self) -> usize {
        self.steps.iter().map(|step| step.choices.iter().map(Vec::len).min().unwrap_or(0)).sum()
    }

    /// The map and blend of each pass, and whether it has a tint: a dimmed sum is clamped in other places.
    fn outline(&self) -> Vec<(Option<Group>, Combine, bool)> {
        let drafts = self.steps.iter().flat_map(|step| &step.choices[0]);
        drafts.map(|draft| (draft.map, draft.pass.combine, draft.pass.tint != [1.0; 3])).collect()
    }
}

/// The best ways to draw a polynomial, shortest first.
#[derive(Clone, Default)]
pub struct Plans<'a>(pub Rc<[Plan<'a>]>);

impl<'a> Plans<'a> {
    /// Keeps the shortest few that differ.
    fn best_of(mut plans: Vec<Plan<'a>>) -> Self {
        plans.sort_by_key(Plan::passes);
        let (mut outlines, mut ranked) = (Vec::<Vec<_>>::new(), Vec::new());
        for plan in plans {
            let outline = plan.outline();
            if !outlines.contains(&outline) {
                // One plan for each way of starting comes before any second one.
                let alike = outlines.iter().filter(|earlier| earlier.first() == outline.first()).count();
                ranked.push(((plan.passes(), alike), plan));
                outlines.push(outline);
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        Self(ranked.into_iter().take(KEPT_PLANS).map(|(_, plan)| plan).collect())
    }

    /// `None` if there is no way to draw it.
    pub fn fewest_passes(&self) -> Option<usize> {
        self.0.first().map(Plan::passes)
    }
}

/// What is drawn first, and the step that turns it into the whole.
type Move<'a> = (Poly<'a>, Rc<Step<'a>>);

/// All that can be done with one polynomial.
struct Ways<'a> {
    /// Drawing it in one step, or none.
    at_once: Option<Plan<'a>>,
    moves: Vec<Move<'a>>,
}

/// The state of one call of [`Peeler::plans`]. What it finds on the way depends on the effort and depth that were left,
/// so none of that outlives the call.
struct Descent<'a> {
    /// How many more polynomials may be looked at.
    effort: usize,
    is_cut_short: bool,
    found: FxHashMap<Fingerprint, Plans<'a>>,
}

/// What it answers for a polynomial does not depend on what it was asked before.
pub struct Peeler<'a> {
    goal: Goal<'a>,
    ir: &'a Builder,
    probes: &'a Probes<'a>,
    solver: Solver<'a>,
    effort: usize,
    /// Finding these is the dear part, and no budget has a say in them.
    known_ways: FxHashMap<Spelling, Rc<Ways<'a>>>,
    /// The results of whole descents that had effort to spare.
    known_plans: FxHashMap<Spelling, Plans<'a>>,
}

impl<'a> Peeler<'a> {
    pub fn new(tags: &'a Tags<'a>, goal: Goal<'a>) -> Self {
        Self {
            goal,
            ir: tags.analysis.ir,
            probes: &tags.analysis.probes,
            solver: Solver::new(tags, goal),
            effort: EFFORT,
            known_ways: FxHashMap::default(),
            known_plans: FxHashMap::default(),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.goal.is_cancelled()
    }

    /// The shortest ways to draw a polynomial, in which [`Group::Below`] is what is there already.
    pub fn plans(&mut self, whole: &Poly<'a>) -> Plans<'a> {
        let key = whole.spelling();
        if let Some(known) = self.known_plans.get(&key) {
            return known.clone();
        }
        let mut descent = Descent { effort: self.effort, is_cut_short: false, found: FxHashMap::default() };
        let plans = self.peel(whole, 0, &mut descent);
        if !descent.is_cut_short {
            self.known_plans.insert(key, plans.clone());
        }
        plans
    }

    fn peel(&mut self, whole: &Poly<'a>, depth: usize, descent: &mut Descent<'a>) -> Plans<'a> {
        let key = whole.fingerprint(self.ir, self.probes);
        if let Some(found) = descent.found.get(&key) {
            return found.clone();
        }
        if descent.effort == 0 || self.is_cancelled() {
            descent.is_cut_short = true;
            return Plans::default();
        }
        let maps = maps_newest_first(whole);
        if depth > MOST_DEPTH || maps.len() > MOST_MAPS || whole.terms.len() > MOST_TERMS {
            return Plans::default();
        }
        descent.effort -= 1;
        let ways = self.ways(whole, &maps);
        let mut plans = Vec::from_iter(ways.at_once.clone());
        for (rest, last) in ways.moves.iter().filter(|(rest, _)| !rest.is_zero()) {
            for earlier in self.peel(rest, depth + 1, descent).0.iter() {
                plans.push(Plan { steps: [&*earlier.steps, std::slice::from_ref(last)].concat() });
            }
        }
        let plans = Plans::best_of(plans);
        descent.found.insert(key, plans.clone());
        plans
    }

    fn ways(&mut self, whole: &Poly<'a>, maps: &[Group]) -> Rc<Ways<'a>> {
        let key = whole.spelling();
        if let Some(known) = self.known_ways.get(&key) {
            return known.clone();
        }
        let at_once = if maps.len() <= 1 { self.in_one_step(whole) } else { None };
        let is_good_enough = at_once.as_ref().is_some_and(|plan| plan.passes() <= FEW_PASSES);
        let moves = if is_good_enough { Vec::new() } else { self.moves(whole, maps) };
        let ways = Rc::new(Ways { at_once, moves });
        self.known_ways.insert(key, ways.clone());
        ways
    }

    /// `None` unless it is `below * gain + bias`, and the target has passes for that.
    fn in_one_step(&mut self, whole: &Poly<'a>) -> Option<Plan<'a>> {
        let (bias, over) = whole.partition(|group| group != Group::Below);
        let mut gain = Poly::default();
        for term in &over.terms {
            let divided = term.divided(Group::Below, below(self.ir), self.probes)?;
            if divided.factor(Group::Below).is_some() {
                return None;
            }
            gain.terms.push(divided);
        }
        let step = self.solver.solve(&gain, &bias);
        if gain.is_one() && bias.is_zero() {
            return Some(Plan::default());
        }
        step.is_possible().then(|| Plan { steps: vec![step] })
    }

    fn moves(&mut self, whole: &Poly<'a>, maps: &[Group]) -> Vec<Move<'a>> {
        let mut generators = whole.groups();
        generators.retain(|&group| is_generator(group));
        let mut found = FoundMoves::default();
        // The last step reads one of the maps or none, and any of the generators.
        for map in maps.iter().copied().map(Some).chain([None]) {
            let is_local = |group: Group| Some(group) == map || is_generator(group);
            let (local, _) = whole.partition(is_local);
            for bias in self.biases(local) {
                let rest = whole.plus(&bias, -1.0, self.probes);
                self.offer(&mut found, rest.clone(), &Poly::one(), &bias);
                if let Some((gain, under)) = rest.separated(is_local, self.ir, self.probes) {
                    self.offer_product(&mut found, under, &gain, &bias, &generators);
                }
                for &group in map.iter().chain(&generators) {
                    if let Some((gain, under)) = self.common_factor(&rest, group) {
                        self.offer_product(&mut found, under, &gain, &bias, &generators);
                    }
                }
            }
        }
        for term in &whole.terms {
            found.moves.extend(self.masked_moves(whole, term));
        }
        found.moves
    }

    /// What the last step may add, out of the terms that it could draw: all, none, one, or half of one.
    fn biases(&mut self, local: Poly<'a>) -> Vec<Poly<'a>> {
        let mut biases = vec![local.clone(), Poly::default()];
        if local.terms.len() > 1 {
            biases.extend(local.terms.iter().cloned().map(Poly::from));
        }
        // Two layers that show one image under different generators were merged into one term.
        for term in &local.terms {
            for &(group, factor) in term.factors.iter().filter(|&&(group, _)| is_generator(group)) {
                let (op, addends) = opened(factor);
                if op == Op::Binary(Binary::Add) && !self.solver.has_color_generator(group, factor) {
                    for addend in addends {
                        biases.push(term.without(group).times(&Poly::leaf(group, addend, self.probes), self.probes));
                    }
                }
            }
        }
        biases
    }

    /// Offers `under * gain + bias`, with the generators and the brightness shared between the two in several ways.
    fn offer_product(
        &mut self,
        found: &mut FoundMoves<'a>,
        under: Poly<'a>,
        gain: &Poly<'a>,
        bias: &Poly<'a>,
        generators: &[Group],
    ) {
        // A generator that scales the whole gain may belong to an earlier pass.
        for &group in generators {
            if let Some((generator, gain)) = self.common_factor(gain, group) {
                self.offer(found, under.times(&generator, self.probes), &gain, bias);
            }
        }
        let brightest = self.peak(&under);
        // What lies under would be clipped, so the gain takes over a doubling, or all of the excess.
        if brightest > OVERBRIGHT {
            for share in [2.0, brightest] {
                self.offer(found, under.scaled([1.0 / share; 3]), &gain.scaled([share; 3]), bias);
            }
        }
        let strongest = self.peak(gain);
        // The other way round, for a target that cannot brighten.
        if strongest > OVERBRIGHT {
            self.offer(found, under.scaled([strongest; 3]), &gain.scaled([1.0 / strongest; 3]), bias);
        }
        self.offer(found, under, gain, bias);
    }

    fn peak(&self, poly: &Poly<'a>) -> f64 {
        f64::from(self.probes.range(poly.expr(self.ir)).1)
    }

    /// Adds the move `rest * gain + bias`, if it is new, gets somewhere, and can be drawn.
    fn offer(&mut self, found: &mut FoundMoves<'a>, rest: Poly<'a>, gain: &Poly<'a>, bias: &Poly<'a>) {
        let key = [gain, bias].map(|poly| poly.fingerprint(self.ir, self.probes));
        let only_scales = bias.is_zero() && gain.as_constant().is_some();
        if rest.is_zero() || only_scales || found.tried.contains(&key) {
            return;
        }
        found.tried.push(key);
        let step = self.solver.solve(gain, bias);
        if step.is_possible() {
            found.moves.push((rest, step));
        }
    }

    /// What all the terms are multiplied by in one group, and what is left of them.
    fn common_factor(&self, poly: &Poly<'a>, group: Group) -> Option<(Poly<'a>, Poly<'a>)> {
        let own = poly.terms.iter().map(|term| term.factor(group)).collect::<Option<Vec<_>>>()?;
        let simplest = own.into_iter().map(|factor| factorised(factor).1).min_by_key(Vec::len)?;
        let (mut rest, mut common) = (poly.terms.clone(), Vec::new());
        // Nothing is baked from the lightmap, so a pass takes out one of them at most.
        for part in simplest.into_iter().take(if group == Group::Lightmap { 1 } else { usize::MAX }) {
            if let Some(divided) = rest.iter().map(|term| term.divided(group, part, self.probes)).collect() {
                rest = divided;
                common.push(part);
            }
        }
        let rest = rest.into_iter().fold(Poly::default(), |sum, term| sum.with(term, self.probes));
        if common.is_empty() {
            return None;
        }
        Some((Term { scale: [1.0; 3], factors: vec![(group, product(self.ir, common))] }.into(), rest))
    }

    /// Ways to draw a term that is on two streams, with one of them as a mask for the other.
    fn masked_moves(&mut self, whole: &Poly<'a>, term: &Term<'a>) -> Vec<Move<'a>> {
        let mut maps: Vec<_> = term.factors.iter().map(|&(group, _)| group).filter(|group| group.is_map()).collect();
        // A fade that the game has no generator for is a mask too, read from a strip.
        if maps.len() == 1 && term.factor(Group::Time).is_some() {
            maps.push(Group::Time);
        }
        if !self.goal.target.has(Combine::Mask) || maps.len() != 2 || term.factor(Group::Below).is_some() {
            return Vec::new();
        }
        let rest = whole.plus(&term.clone().into(), -1.0, self.probes);
        let mut moves = Vec::new();
        for (mask, shown) in [(maps[0], maps[1]), (maps[1], maps[0])] {
            if !shown.is_map() {
                continue;
            }
            let step = self.solver.masked_add(&term.part(|group| group == mask).into(), &term.without(mask));
            moves.push((rest.clone(), step));
            let is_in_mask = |group| group != shown && group != Group::Below && term.factor(group).is_some();
            let splits = [rest.separated(is_in_mask, self.ir, self.probes), self.common_factor(&rest, mask)];
            for (gain, under) in splits.into_iter().flatten() {
                moves.push((under, self.solver.masked_alpha(&gain, term)));
            }
        }
        moves.retain(|(_, step)| step.is_possible());
        moves
    }
}

#[derive(Default)]
struct FoundMoves<'a> {
    moves: Vec<Move<'a>>,
    /// The gains and biases that have been offered.
    tried: Vec<[Fingerprint; 2]>,
}

fn is_generator(group: Group) -> bool {
    !group.is_map() && group != Group::Below
}

/// Of equal plans the first is taken, so what the artist drew last is peeled first.
fn maps_newest_first(whole: &Poly) -> Vec<Group> {
    let mut maps = whole.groups();
    maps.retain(|group| group.is_map());
    maps.sort_by_cached_key(|&map| {
        let factors = whole.terms.iter().filter_map(|term| term.factor(map));
        let first_use = factors.flat_map(|factor| factorised(factor).1).map(|part| channels(part)[0].0).min();
        // Light goes on last of all.
        first_use.filter(|_| map != Group::Lightmap).map(Reverse)
    });
    maps
}

impl Display for Plans<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "  no plan");
        }
        for plan in self.0.iter() {
            writeln!(f, "  in {}:", counted(plan.passes()))?;
            for step in &plan.steps {
                writeln!(f, "    gain {}; bias {}", step.gain, step.bias)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fourpass_graph::ir::{Input, Output, WaveShape};
    use fourpass_render::Material;

    use super::*;
    use crate::analyse::Analysis;
    use crate::analyse::streams::Grouping;
    use crate::analyse::tags::tag;
    use crate::search::chain::chain;
    use crate::{FitOptions, Natives, Slot, Target};

    static ADDER: Target =
        Target { slots: &[Slot::new("pass", &[Combine::Replace, Combine::Add]).repeating()], ..Target::BASIC };

    /// A sum of four sets of stripes, each at its own speed.
    fn stripes() -> Material {
        let ir = Builder::new();
        let (u, time) = (ir.input(Input::Uv(0)).x(), ir.input(Input::Time));
        let sets = [0.1, 0.2, 0.3, 0.4].map(|speed| (u + time * speed).wave(WaveShape::Sawtooth) * 0.2);
        ir.set_output(Output::Color, (sets[0] + sets[1] + sets[2] + sets[3]).splat(3));
        ir.set_output(Output::Alpha, ir.constant(1.0));
        Material { program: ir.finish(), ..Material::default() }
    }

    #[test]
    fn plans_do_not_depend_on_what_was_asked_before() {
        let (material, natives, options) = (stripes(), Natives::default(), FitOptions::default());
        let goal = Goal { target: &ADDER, natives: &natives, options: &options };
        let ir = Builder::like(&material.program);
        let analysis = Analysis::new(&ir, &material, None);
        let tags = tag(&analysis, &ADDER, Grouping::default());
        let whole = chain(&tags, goal, analysis.outputs.color()).unwrap().composed(&ir, &analysis.probes).unwrap();
        // The sums of the first one, two, three and four. Each is met on the way to those after it.
        let sums: Vec<_> = (1..=4).map(|count| Poly { terms: whole.terms[..count].to_vec() }).collect();

        for effort in [1, 2, 3, 5, 8, EFFORT] {
            let peeler = || Peeler { effort, ..Peeler::new(&tags, goal) };
            let alone: Vec<_> = sums.iter().map(|sum| peeler().plans(sum).to_string()).collect();
            for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
                let mut shared = peeler();
                for index in order {
                    assert_eq!(shared.plans(&sums[index]).to_string(), alone[index], "{order:?} at effort {effort}");
                }
            }
            // Four steps take four polynomials, so the small budgets do cut the search short.
            assert_eq!(peeler().plans(&whole).fewest_passes(), (effort >= 4).then_some(4), "at effort {effort}");
        }
    }
}
