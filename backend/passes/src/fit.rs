//! From a material to a proved stack of passes, or to a refusal.

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::surface::Lighting;
use fourpass_render::Material;

use crate::attempt::Attempt;
use crate::losses::misses_light;
use crate::subject::{idealised, localised, tidied};
use crate::{Cancel, Matching, Mismatch, Natives, Refusal, Stack, Target};

#[derive(Clone, Debug)]
pub struct FitOptions {
    /// Lowers the target's limit.
    pub max_passes: Option<usize>,
    /// Takes the nearest fit, however far it is.
    pub approximate: bool,
    /// The most bytes for one flipbook.
    pub texture_budget: usize,
    /// The UVs of the mesh, where the surface states no range.
    pub uv_range: Option<[f64; 4]>,
    /// Keep a clone, to stop the search and the proof.
    pub cancel: Cancel,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self {
            max_passes: None,
            approximate: false,
            texture_budget: 8 << 20,
            uv_range: None,
            cancel: Cancel::default(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub stack: Arc<Stack>,
    pub target: &'static Target,
    /// Passes used, and allowed. A pass that only applies the scene's light is not counted.
    pub passes: usize,
    pub max_passes: usize,
    pub texture_bytes: usize,
    pub error: Mismatch,
    pub notes: Vec<Diagnostic>,
}

impl Fit {
    /// What the game draws with only these passes of the stack. A range that starts late is drawn on its own.
    pub fn material(&self, passes: std::ops::Range<usize>) -> Material {
        self.stack.material(self.target, passes)
    }
}

/// Finds the fewest passes that draw `material` in `target`, and proves them. `name` is what the game calls it.
pub fn fit(material: &Material, name: &str, target: &'static Target, options: &FitOptions) -> Result<Fit, Refusal> {
    let fitted = fit_or_refuse(material, name, target, options);
    options.cancel.refusal().map_or(fitted, |reason| Err(Refusal { reasons: vec![reason], passes_needed: None }))
}

fn fit_or_refuse(
    material: &Material,
    name: &str,
    target: &'static Target,
    options: &FitOptions,
) -> Result<Fit, Refusal> {
    let material = Material { program: material.program.specialised(false), ..material.clone() };
    let mut matching = Matching { material, natives: Natives::default(), name, target, options };
    for matcher in target.matchers {
        matcher(&mut matching).map_err(|reason| Refusal { reasons: vec![reason], passes_needed: None })?;
    }
    let Matching { mut material, natives, .. } = matching;
    if material.surface.lighting == Lighting::Unlit && misses_light(&material.program, target) {
        material.surface.lighting = Lighting::Scene;
    }
    let program = tidied(&idealised(&localised(&material, target)), &material.textures);
    let exact = FitOptions { approximate: false, ..options.clone() };
    let attempt = Attempt { material: &material, natives: &natives, name, target, options: &exact };
    let (mut notes, lost) = attempt.losses(&program);
    if !lost.is_empty() && !options.approximate {
        return Err(Refusal { reasons: lost, passes_needed: None });
    }
    notes.extend(lost.into_iter().map(|mut lost| {
        lost.severity = fourpass_graph::Severity::Warning;
        lost
    }));
    let mut fit = match attempt.run(&program) {
        Ok(fit) => fit,
        Err(failure) if options.approximate => {
            Attempt { options, ..attempt }.approximate(&program).ok_or_else(|| attempt.refusal(&program, failure))?
        }
        Err(failure) => return Err(attempt.refusal(&program, failure)),
    };
    fit.notes.splice(0..0, notes);
    Ok(fit)
}
