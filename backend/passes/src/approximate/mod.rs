//! Approximations, for a material that has no exact fit.
//!
//! An approximation is a rewrite of the material that the one compiler can fit. [`groundwork`] first takes out what no
//! pass can read, such as the mesh's shape or the light. That leaves a few *bases*, and each fitter then offers ways
//! to get a base into the game's passes. Every offer is compiled, and ranked by its [`likeness`] to the artist's graph.
//!
//! | Fitter | Offers |
//! |---|---|
//! | [`groundwork`] | The glow in the same passes as the colour; and a colour that does not follow the view, under a glow that does |
//! | [`recolours`] | A recolouring of the whole, done to each image |
//! | [`curves`] | Passes whose colours are curves of what each motion reads, solved through the game's blends |
//! | [`motions`] | The nearest motions put together |
//! | [`warps`] | A warp that travels with what it bends, or a blend of two bent copies |
//! | [`frames`] | A loop of frames, perhaps on a slide or a turn; and a still |
//! | [`removal`] | For images that only the game has, which nothing can be baked from: layers left out |

pub mod advice;
mod curves;
mod depends;
mod frames;
mod groundwork;
pub mod likeness;
mod motions;
mod ranking;
mod recolours;
mod removal;
mod rework;
mod trial;
mod warps;

use std::sync::Arc;

use fourpass_render::{Material, Scene};

use crate::{Fit, FitOptions, Target};
use likeness::{Likeness, Viewer};
pub(crate) use ranking::nearest_fit;
use trial::Trial;

/// One way to get round what a target cannot draw. It reads the IR and the target, never a node's or a game's name,
/// and offers nothing if it sees nothing to mend.
pub type Strategy = fn(&Impasse) -> Vec<Rewrite>;

#[derive(Clone, Copy)]
pub struct Strategies<'a> {
    /// Each in turn replaces every base with its offers, if it makes any.
    pub groundwork: &'a [Strategy],
    /// Their offers are compiled, for each base that does not fit as it is.
    pub fitters: &'a [Strategy],
    /// Its offers are compiled for every base, so that no result is worse than these.
    pub floor: Strategy,
}

/// Those that [`fit`](crate::fit) asks.
pub static STRATEGIES: Strategies = Strategies {
    groundwork: groundwork::STEPS,
    fitters: &[
        groundwork::with_glow_joined,
        groundwork::with_even_paint,
        recolours::on_each_image,
        curves::solved,
        motions::merged,
        warps::calmed,
        frames::looped,
        removal::thinned,
    ],
    floor: frames::stills,
};

pub(crate) static QUICK_STRATEGIES: Strategies =
    Strategies { groundwork: groundwork::QUICK_STEPS, fitters: &[], floor: frames::stills };

/// A material that does not fit.
#[derive(Clone, Copy)]
pub struct Impasse<'a> {
    /// With the rewrites so far.
    pub material: &'a Material,
    pub target: &'static Target,
    pub options: &'a FitOptions,
    viewer: &'a Viewer,
    trial: &'a Trial<'a>,
}

impl Impasse<'_> {
    /// The mesh, camera and light that results are judged under.
    pub fn scene(&self) -> &Scene {
        self.viewer.scene()
    }

    /// Whether the search finds passes for a rewrite. Nothing is baked, so it is quick.
    pub fn fits(&self, rewritten: &Material) -> bool {
        self.trial.has_passes(rewritten)
    }

    /// The UVs that the material is to cover, if they are known.
    fn uv_range(&self) -> Option<[f64; 4]> {
        self.material.surface.uv_range.or(self.options.uv_range)
    }

    fn pass_limit(&self) -> usize {
        self.options.pass_limit(self.target)
    }

    /// The offer to leave the material as it is.
    fn unchanged(&self) -> Rewrite {
        Rewrite { material: self.material.clone(), changes: Vec::new() }
    }

    /// Those of `offers` that look most like the artist's graph, best first.
    fn most_alike(&self, offers: Vec<Rewrite>, count: usize) -> Vec<Rewrite> {
        if offers.len() <= count {
            return offers;
        }
        self.trial.ranked(offers, self.viewer).into_iter().take(count).map(|(offer, _)| offer).collect()
    }
}

/// A material to compile in place of another.
#[derive(Clone)]
pub struct Rewrite {
    /// Its program, surface and textures may all differ. New textures go after the old, whose ids then stay.
    pub material: Material,
    pub changes: Vec<Change>,
}

impl Rewrite {
    pub fn new(material: Material, kind: &'static str, words: impl Into<String>) -> Self {
        Self { material, changes: vec![Change { kind, words: words.into() }] }
    }

    /// This rewrite of what `earlier` changes had made. What two steps both give up is told once.
    fn after(mut self, earlier: &[Change]) -> Self {
        self.changes.retain(|change| !earlier.contains(change));
        Self { changes: [earlier, &self.changes].concat(), ..self }
    }
}

/// One thing that an approximation gives up.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// One word for its kind. Materials save these, so they keep their meaning.
    pub kind: &'static str,
    /// In an artist's words: "relief lit from above".
    pub words: String,
}

/// How a [`Fit`] differs from the artist's graph.
#[derive(Clone, Debug)]
pub struct Approximation {
    /// The graph as it was rewritten, which the stack is a fit of.
    pub rewritten: Material,
    pub changes: Vec<Change>,
    pub likeness: Likeness,
    /// What it was judged under.
    pub scene: Scene,
    /// The other fits on offer, best first. They have none of their own.
    pub alternatives: Vec<Arc<Fit>>,
}

impl Approximation {
    /// What tells it from its alternatives, such as `relief+curves`. See [`FitOptions::method`].
    pub fn method(&self) -> String {
        let kinds: Vec<_> = self.changes.iter().map(|change| change.kind).collect();
        if kinds.is_empty() { "rough".into() } else { kinds.join("+") }
    }

    /// All that it changes, as one phrase.
    pub fn words(&self) -> String {
        let words: Vec<_> = self.changes.iter().map(|change| change.words.as_str()).collect();
        if words.is_empty() { "the same layers, less exactly".into() } else { words.join("; ") }
    }

    /// "91% alike, and out by a mean of 4.2/255: relief lit from above"
    pub fn summary(&self) -> String {
        let (percent, mean) = (self.likeness.percent(), self.likeness.error.mean);
        format!("{percent}% alike, and out by a mean of {mean:.1}/255: {}", self.words())
    }
}
