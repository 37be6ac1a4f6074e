//! From a material to a proved stack of passes, or to a refusal.

use std::sync::{Arc, OnceLock};

use fourpass_graph::ir::{Input, Op};
use fourpass_graph::surface::{BlendState, Lighting};
use fourpass_graph::{Diagnostic, Severity};
use fourpass_render::Material;

use crate::approximate::advice::advised;
use crate::approximate::{QUICK_STRATEGIES, nearest_fit};
use crate::compiler::{Compiled, Compiler};
use crate::prepare::losses::{Losses, misses_light};
use crate::prepare::normalise::normalised;
use crate::prepare::sizes::unname_blurred_images;
use crate::proof::Landmarks;
use crate::refusal::does_not_fit;
use crate::search::Goal;
use crate::{
    Approximation, FitOptions, Matching, Mismatch, Natives, Refusal, STRATEGIES, Setting, Stack, Strategies, Target,
};

#[derive(Clone, Debug)]
pub struct Fit {
    pub stack: Arc<Stack>,
    pub target: &'static Target,
    /// Passes used, and allowed. A pass that only applies the scene's light is not counted.
    pub passes: usize,
    pub max_passes: usize,
    pub texture_bytes: usize,
    pub error: Mismatch,
    /// How far another of the game's renderers is from the stack, where no stack suits them all.
    pub renderer_error: Mismatch,
    pub notes: Vec<Diagnostic>,
    /// `None` if it is exact.
    pub approximation: Option<Approximation>,
    /// Whether its passes read the vertex colour only because a level keeps its light there.
    pub(crate) is_lit_by_vertex_color: bool,
}

impl Fit {
    /// Whether it has a pass for the scene's light, which [`Self::passes`] leaves out.
    pub fn has_light_pass(&self) -> bool {
        self.stack.passes.len() == self.passes + 1
    }

    /// What the game draws with only these passes of the stack. A range that starts late is drawn on its own.
    pub fn material(&self, passes: std::ops::Range<usize>) -> Material {
        self.stack.material(self.target, passes)
    }

    /// `drawn` is what the game draws of this fit. Where a level would light that through its vertex colours, the
    /// preview's light takes their place.
    pub fn under_scene_light(&self, drawn: Material) -> Material {
        if !self.is_lit_by_vertex_color {
            return drawn;
        }
        let program = drawn.program.rewritten(|ir, val, _| {
            let is_light = drawn.program[val].op == Op::Input(Input::VertexColor);
            is_light.then(|| ir.input(Input::VertexLight).with_alpha(ir.input(Input::VertexColor).a()))
        });
        Material { program, ..drawn }
    }
}

/// Finds the fewest passes that draw `material` in `target`, and proves them. `name` is what the game calls it.
pub fn fit(material: &Material, name: &str, target: &'static Target, options: &FitOptions) -> Result<Fit, Refusal> {
    fit_with(material, name, target, options, STRATEGIES)
}

/// The same, with these strategies for when there is no exact fit and `options` allow an approximation.
pub fn fit_with(
    material: &Material,
    name: &str,
    target: &'static Target,
    options: &FitOptions,
    strategies: Strategies,
) -> Result<Fit, Refusal> {
    let exact = || {
        let options = &FitOptions { approximate: false, ..options.clone() };
        let compiled = Prepared::new(material, name, target, options).and_then(|prepared| prepared.compile(options));
        let at_fault = |refusal| blend_at_fault(material, name, target, options).unwrap_or(refusal);
        compiled.map(|compiled| compiled.fit).map_err(at_fault)
    };
    let nearest = || nearest_fit(material, name, target, options, strategies);
    let result = match (options.approximate, options.skips_exact) {
        (false, _) => exact(),
        (true, false) => exact().or_else(|refusal| nearest().ok_or(refusal)),
        (true, true) => nearest().map_or_else(exact, Ok),
    };
    options.cancel.refusal().map_or(result, |reason| Err(Refusal::of(vec![reason])))
}

/// Something to show while [`fit`] is at work: a still, as a rule.
pub fn quick_fit(material: &Material, name: &str, target: &'static Target, options: &FitOptions) -> Option<Fit> {
    let options = FitOptions { approximate: true, method: None, watcher: None, ..options.clone() };
    nearest_fit(material, name, target, &options, QUICK_STRATEGIES)
}

/// The refusal for a material that would fit but for its blend with the frame buffer. The search tries other blends in
/// place of one that the game lacks, and how those fail says nothing of the cause.
fn blend_at_fault(material: &Material, name: &str, target: &'static Target, options: &FitOptions) -> Option<Refusal> {
    let refused =
        (target.check_surface)(&material.surface).err().filter(|refused| refused.setting == Setting::Blend)?;
    let mut opaque = material.clone();
    opaque.surface.blend = BlendState::OPAQUE;
    let prepared = Prepared::new(&opaque, name, target, options).ok()?;
    prepared.compiler(options).compile(&prepared.material).ok()?;
    let BlendState { source, destination, .. } = material.surface.blend;
    let why = format!("it blends with the frame buffer by ({source}, {destination}), and {}", refused.why);
    let help = "choose another `blend`; or `--approximate` writes the nearest fit";
    Some(Refusal::of(vec![does_not_fit(target, why).on_field("surface.blend").with_help(help)]))
}

/// A material that has been through the target's matchers, and is ready for the search.
pub(crate) struct Prepared<'a> {
    /// What the matchers left, which stacks are measured against.
    reference: Material,
    /// The same, normalised.
    pub material: Material,
    /// Only a proof needs them.
    landmarks: OnceLock<Landmarks>,
    natives: Natives,
    name: &'a str,
    target: &'static Target,
    /// What is lost, whichever stack is found.
    pub notes: Vec<Diagnostic>,
}

impl<'a> Prepared<'a> {
    pub fn new(
        material: &Material,
        name: &'a str,
        target: &'static Target,
        options: &FitOptions,
    ) -> Result<Self, Refusal> {
        // This puts the values of the parameters in.
        let material = Material { program: material.program.specialised(false), ..material.clone() };
        let mut matching = Matching { material, natives: Natives::default(), name, target, options };
        for matcher in target.matchers {
            matcher(&mut matching).map_err(|reason| Refusal::of(vec![reason]))?;
        }
        let Matching { material: mut reference, natives, .. } = matching;
        // The light that the graph reads will count as 1, so the game has to apply its own.
        let misses_light = misses_light(&reference.program, target);
        if misses_light && reference.surface.lighting == Lighting::Unlit {
            reference.surface.lighting = Lighting::Scene;
        }
        let renamed = if target.reduces_odd_sizes { unname_blurred_images(&mut reference) } else { Vec::new() };
        let material = normalised(&reference, target);

        let Losses { mut notes, errors } = Losses::of(&material, name, target);
        if !errors.is_empty() && !options.approximate {
            return Err(Refusal::of(errors));
        }
        notes.extend(renamed);
        if misses_light {
            notes.push(Diagnostic::note(
                "passes cannot read the scene's light here, so the game lights the whole surface in its own way",
            ));
        }
        // Any errors that get this far are losses that an approximation accepts.
        for mut loss in errors {
            loss.severity = Severity::Warning;
            notes.push(loss);
        }
        Ok(Self { reference, material, landmarks: OnceLock::new(), natives, name, target, notes })
    }

    pub fn compiler<'s>(&'s self, options: &'s FitOptions) -> Compiler<'s> {
        let goal = Goal { target: self.target, natives: &self.natives, options };
        Compiler {
            reference: &self.reference,
            normalised: &self.material,
            landmarks: &self.landmarks,
            name: self.name,
            goal,
        }
    }

    /// An exact fit, or else advice.
    pub fn compile(&self, options: &FitOptions) -> Result<Compiled, Refusal> {
        let compiler = self.compiler(options);
        let mut compiled =
            compiler.compile(&self.material).map_err(|failure| advised(compiler, &self.material, failure))?;
        compiled.fit.notes.splice(0..0, self.notes.iter().cloned());
        Ok(compiled)
    }
}
