//! Baking and proving the candidates of each attempt, and keeping the best fit or the most telling failure.

use fourpass_graph::ir::{Builder, Val};

use crate::Fit;
use crate::analyse::Analysis;
use crate::analyse::reads::has_distortion;
use crate::analyse::streams::Grouping;
use crate::analyse::tags::{Tags, tag};
use crate::bake::bake;
use crate::compiler::{Attempt, Compiled, Compiler};
use crate::prepare::framing::Framing;
use crate::refusal::Failure;
use crate::search::blame::harmful_clamp;
use crate::search::candidates::{Candidate, candidates};
use crate::tuning::trials::{CLEARLY_BETTER, COMFORTABLE, HOPELESS, PROOFS, SPARE_BAKES};

/// Equal for two attempts that would search alike.
#[derive(PartialEq)]
struct SearchKey {
    framing: Framing,
    flipbooks: bool,
    freezes_all: bool,
    readers: Vec<Vec<Val>>,
}

/// The results of the attempts so far. No attempt's search sees them.
pub struct Trials<'a> {
    compiler: Compiler<'a>,
    /// The best of the stacks that were not comfortably within tolerance.
    nearest: Option<Compiled>,
    failure: Option<Failure>,
    searched: Vec<SearchKey>,
}

impl<'a> Trials<'a> {
    pub fn new(compiler: Compiler<'a>) -> Self {
        Self { compiler, nearest: None, failure: None, searched: Vec::new() }
    }

    /// Returns a fit that is comfortably within tolerance, after which no further attempt is needed.
    pub fn run(&mut self, attempt: &Attempt) -> Option<Fit> {
        let (goal, framing) = (self.compiler.goal, attempt.framing);
        let Grouping { flipbooks, freezes_all, .. } = attempt.grouping;
        // A stack that passes is not improved on at the price of a flipbook, or of the surface's light or blend.
        if let Some(nearest) = &self.nearest
            && nearest.fit.error.is_within_tolerance()
            && (flipbooks || nearest.attempt.framing != framing)
        {
            return None;
        }
        let ir = Builder::like(&attempt.material.program);
        let analysis = Analysis::new(&ir, &attempt.material, goal.options.uv_range);
        let tags = tag(&analysis, goal.target, attempt.grouping);
        let key = SearchKey { framing, flipbooks, freezes_all, readers: tags.readers() };
        // A flipbook stands in for motion that the game lacks, never for a lack of passes.
        let freezes_needlessly = freezes_all && !has_distortion(&analysis);
        if freezes_needlessly || self.searched.contains(&key) {
            return None;
        }
        self.searched.push(key);
        match candidates(&tags, goal) {
            Ok(found) => {
                let shortlist = self.shortlist(found, framing);
                self.prove_in_turn(&tags, &shortlist, attempt)
            }
            Err(obstacle) => {
                self.fail(Failure::of(obstacle, &analysis.program, goal.target));
                None
            }
        }
    }

    /// The outcome, if no attempt gave a comfortable fit.
    pub fn finish(self) -> Result<Compiled, Failure> {
        let goal = self.compiler.goal;
        match self.nearest {
            Some(nearest) if nearest.fit.error.is_within_tolerance() || goal.options.approximate => Ok(nearest),
            _ => Err(self.failure.unwrap_or_else(|| Failure::no_framing(goal.target))),
        }
    }

    /// Those that are worth baking: within the limit on passes, and *near* enough by their estimate to pass the proof.
    fn shortlist<'s>(&mut self, candidates: Vec<Candidate<'s>>, framing: Framing) -> Vec<Candidate<'s>> {
        let compiler = self.compiler;
        let (mut near, mut far, mut needed) = (Vec::new(), Vec::new(), None);
        for candidate in candidates {
            let count = compiler.count(candidate.passes(), framing);
            match (count.is_allowed, candidate.estimate < HOPELESS) {
                (true, true) => near.push(candidate),
                (true, false) => far.push(candidate),
                (false, true) => needed = needed.or(Some(count.passes)),
                (false, false) => {}
            }
        }
        if !near.is_empty() {
            return near;
        }
        if let Some(needed) = needed {
            self.fail(Failure::too_many(needed, compiler.pass_limit(), compiler.goal.target));
            if !compiler.goal.options.approximate {
                return Vec::new();
            }
        }
        // The nearest is proved all the same, to say how far out it is.
        Vec::from_iter(far.into_iter().min_by(|a, b| a.estimate.total_cmp(&b.estimate)))
    }

    fn prove_in_turn<'s>(&mut self, tags: &'s Tags<'s>, shortlist: &[Candidate<'s>], attempt: &Attempt) -> Option<Fit>
    where
        'a: 's,
    {
        let (goal, program) = (self.compiler.goal, &tags.analysis.program);
        let mut tried: Vec<&Candidate> = Vec::new();
        let mut spare_bakes = SPARE_BAKES;
        for candidate in shortlist {
            if tried.len() == PROOFS || spare_bakes == 0 {
                break;
            }
            // One that has failed says as much for its near twin.
            if tried.last().is_some_and(|last| are_twins(last, candidate)) {
                continue;
            }
            let mut stack = match bake(tags, goal, candidate, &attempt.material.surface) {
                Ok(stack) => stack,
                Err(obstacle) => {
                    self.fail(Failure::of(obstacle, program, goal.target));
                    tried.push(candidate);
                    continue;
                }
            };
            self.compiler.forget_foreign_sources(&mut stack, &attempt.material);
            // It is not added to `tried`: a twin may fill other slots, and so be laid out after all.
            if let Err(why) = (goal.target.lay_out)(&mut stack) {
                self.fail(Failure::not_laid_out(&why, &self.compiler.reference.program, goal.target));
                spare_bakes -= 1;
                continue;
            }
            tried.push(candidate);
            let fit = self.compiler.prove(stack, attempt.framing);
            if fit.error.load() <= COMFORTABLE {
                return Some(fit);
            }
            self.fail(Failure::too_far(&fit, harmful_clamp(tags), program));
            self.keep_if_nearest(fit, attempt);
        }
        None
    }

    fn keep_if_nearest(&mut self, fit: Fit, attempt: &Attempt) {
        let to_beat = |load: f64| if load <= 1.0 { load * CLEARLY_BETTER } else { load };
        if self.nearest.as_ref().is_none_or(|nearest| fit.error.load() < to_beat(nearest.fit.error.load())) {
            self.nearest = Some(Compiled { fit, attempt: attempt.clone() });
        }
    }

    /// Of equally telling failures, that of the more faithful attempt stays.
    fn fail(&mut self, failure: Failure) {
        if self.failure.as_ref().is_none_or(|earlier| failure.tells_more_than(earlier)) {
            self.failure = Some(failure);
        }
    }
}

/// Whether two candidates would likely fare alike in the proof: they rank alike, and start on the same coordinates.
fn are_twins(a: &Candidate, b: &Candidate) -> bool {
    a.rank() == b.rank() && a.passes().next().map(|pass| &pass.coords) == b.passes().next().map(|pass| &pass.coords)
}
