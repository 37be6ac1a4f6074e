//! The search for passes. It reads only the IR, so two graphs that compute the same thing export alike.
//!
//! | Stage | In | Out |
//! |---|---|---|
//! | [tag](crate::analyse::tags) | `Analysis` | `Tags`: what each value depends on |
//! | [`chain`] | `Tags` | `Chain`: layers, each `below * gain + bias` |
//! | [`fold`] | `Chain` | `Folded`: fewer layers, each with its plans |
//! | [`peel`] | `Poly`: one layer | `Plans`: lists of steps on one stream each |
//! | [`solve`] | the gain and bias of one step | `Step`: the passes that do it |
//! | [`place`] | `Plans` for each layer | `Placement`s: one pass after another, in slots |
//! | [bake](crate::bake) | `Candidate` | `Stack` |
//!
//! Fold asks peel what a layer costs, and peel asks solve. Each of those two owns a memo, and is lent by `&mut`.
//! [`candidates`] runs chain to place, and [`blame`] says why nothing came of them.

pub mod blame;
pub mod candidates;
pub mod chain;
pub mod fold;
pub mod peel;
pub mod place;
pub mod poly;
pub mod solve;

use fourpass_graph::ir::Val;

use crate::{FitOptions, Natives, Target, Unsupported};

/// What passes are sought for.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub target: &'static Target,
    /// What the target's matchers found.
    pub natives: &'a Natives,
    pub options: &'a FitOptions,
}

impl Goal<'_> {
    /// If so, the loops of the stages end early, with whatever they have.
    pub fn is_cancelled(&self) -> bool {
        self.options.cancel.is_cancelled()
    }
}

/// Why a stage got no further. Each has the value at fault.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// It does something other than add and multiply to values that no one texture holds.
    NotPolynomial(Val),
    /// Multiplied out, it has too many terms.
    Tangled(Val),
    /// The target cannot draw it.
    Refused(Val, Unsupported),
    /// It does not repeat across the surface.
    NoPeriod { culprit: Val, needs_frames: bool },
    /// It does not repeat in time.
    NeverRepeats(Val),
    /// It does something at this time that it never does again.
    HappensOnce { culprit: Val, seconds: f64 },
    /// Its flipbook needs more than the `most` frames that are allowed.
    Frames { culprit: Val, needed: usize, most: usize, bytes: usize },
}
