//! The seam for approximations.
//!
//! An approximation is a rewrite of the material that the one compiler can fit. A [`Strategy`] offers such rewrites.
//! They add up until a stack is found, and that stack is measured against the artist's material, not the rewritten one.

pub mod advice;
mod native_lookup;
mod removal;

use fourpass_graph::Diagnostic;
use fourpass_render::Material;

use crate::compiler::{Compiled, Compiler};
use crate::prepare::normalise::normalised;
use crate::tuning::approximate::MOST_REWRITES;
use crate::{FitOptions, Target};

/// Those that [`fit`](crate::fit) asks, with the ones that lose least first.
pub static STRATEGIES: &[&dyn Strategy] = &[&native_lookup::NativeLookup, &removal::RemoveLeastMissed];

/// One way to get round what a target cannot draw. It reads the IR and the target, never a node's or a game's name.
pub trait Strategy: Sync {
    /// `None` if it sees nothing to mend. It is asked again after each rewrite, its own too.
    fn rewrite(&self, impasse: &Impasse) -> Option<Rewrite>;
}

/// A material that does not fit.
#[derive(Clone, Copy)]
pub struct Impasse<'a> {
    /// With the rewrites so far.
    pub material: &'a Material,
    /// As the artist made it.
    pub reference: &'a Material,
    pub target: &'static Target,
    pub options: &'a FitOptions,
    /// Why no stack at all was found for `material`, however far out, with the node at fault if there is one.
    /// It is `None` in the first round, before any such stack is sought. That round is for rewrites that beat
    /// settling for the nearest stack.
    pub failure: Option<&'a Diagnostic>,
}

/// A material to compile in place of another.
pub struct Rewrite {
    /// Its program, surface and textures may all differ. New textures go after the old, whose ids then stay.
    pub material: Material,
    /// What was given up, in an artist's words, each on its node.
    pub notes: Vec<Diagnostic>,
}

/// Rewrites `material` until it fits. `None` if the strategies run out first.
pub(crate) fn approximate(compiler: Compiler, material: &Material, strategies: &[&dyn Strategy]) -> Option<Compiled> {
    let (target, options) = (compiler.goal.target, compiler.goal.options);
    let ask = |strategy: &dyn Strategy, current: &Rewrite, failure: Option<&Diagnostic>| {
        let impasse = Impasse { material: &current.material, reference: compiler.reference, target, options, failure };
        let Rewrite { material, notes } = strategy.rewrite(&impasse)?;
        Some(Rewrite { material: normalised(&material, target), notes: [current.notes.clone(), notes].concat() })
    };
    let mut current = Rewrite { material: material.clone(), notes: Vec::new() };
    for &strategy in strategies {
        current = ask(strategy, &current, None).unwrap_or(current);
    }
    for _ in 0..MOST_REWRITES {
        match compiler.compile(&current.material) {
            Ok(mut compiled) => {
                let mean = compiled.fit.error.mean;
                let summary = format!("this is an approximation, out by a mean of {mean:.1}/255");
                compiled.fit.notes.extend(current.notes);
                compiled.fit.notes.push(Diagnostic::warning(summary));
                return Some(compiled);
            }
            Err(_) if options.cancel.is_cancelled() => break,
            Err(failure) => {
                current = strategies.iter().find_map(|&strategy| ask(strategy, &current, Some(&failure.reason)))?;
            }
        }
    }
    None
}
