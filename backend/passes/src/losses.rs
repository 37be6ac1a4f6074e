//! The settings, outputs and lights of a material that a target has no place for.

use fourpass_graph::ir::{Input, Op, Output, Program};
use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, OUTPUT};

use crate::Target;
use crate::attempt::Attempt;
use crate::refusal::does_not_fit;
use crate::subject::{Framing, reads};

/// Whether the graph reads a light that the target's passes cannot.
pub fn misses_light(program: &Program, target: &Target) -> bool {
    [Input::Lightmap, Input::VertexLight].iter().any(|light| reads(program, *light) && !target.lights.contains(light))
}

impl Attempt<'_> {
    /// What the target cannot hold: notes where the picture stays the same, and errors where it does not.
    pub fn losses(&self, program: &Program) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let (surface, target) = (&self.material.surface, self.target);
        let (mut notes, mut lost) = (Vec::new(), Vec::new());
        let framed = Framing::all(program, surface, self.name, target)
            .into_iter()
            .map(|it| it.apply(program, surface, target).1);
        let verdicts: Vec<_> = framed.map(|surface| (target.check_surface)(&surface)).collect();
        match verdicts.iter().find(|verdict| verdict.is_ok()).or(verdicts.first()) {
            Some(Ok(said)) => notes.extend(said.iter().map(|note| Diagnostic::note(note).on_field("surface"))),
            Some(Err(refused)) => {
                let field = refused.setting.field();
                lost.push(
                    does_not_fit(target, &refused.why)
                        .on_field(&format!("surface.{field}"))
                        .with_help(format_args!("remove `{field}` from `surface`")),
                );
            }
            None => {}
        }
        let is_shaded = matches!(surface.lighting, Lighting::Vertex | Lighting::Pixel);
        for (output, val) in program.outputs().filter(|(output, _)| !target.extras.contains(output)) {
            let is_zero = matches!(program[val].op, Op::Const(value) if value.is_all(0.0));
            let shows = match output {
                Output::Color | Output::Alpha | Output::Emissive => continue,
                Output::Normal => is_shaded || program.output(Output::Reflection).is_some(),
                Output::Specular => is_shaded,
                Output::Shininess => false,
                Output::Reflection | Output::Refraction | Output::VertexOffset => true,
            };
            let (name, why) = (output.name(), format!("the game has nowhere to put `{}`", output.name()));
            if shows && !is_zero {
                lost.push(
                    does_not_fit(target, why)
                        .on_node(OUTPUT)
                        .on_field(name)
                        .with_help(format_args!("remove `{name}` from `output`, or use `--approximate`")),
                );
            } else {
                notes.push(Diagnostic::note(why).on_node(OUTPUT).on_field(name));
            }
        }
        if misses_light(&self.material.program, target) {
            notes.push(Diagnostic::note(
                "passes cannot read the scene's light here, so the game lights the whole surface in its own way",
            ));
        }
        (notes, lost)
    }
}
