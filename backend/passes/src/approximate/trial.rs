//! Putting a rewrite to the compiler. Its likeness is judged afterwards, so no proof is run.

use fourpass_graph::ir::{Input, Output, Program, TextureId, Val};
use fourpass_graph::surface::Lighting;
use fourpass_render::Material;
use rayon::prelude::*;

use super::Rewrite;
use super::likeness::Viewer;
use super::rework::{rebuilt, with_outputs};
use crate::fit::Prepared;
use crate::prepare::normalise::coarsened;
use crate::{Fit, FitOptions, Target};

pub struct Trial<'a> {
    graph: &'a Material,
    name: &'a str,
    target: &'static Target,
    options: &'a FitOptions,
    /// Whether the game can move the vertices as the graph does. No strategy sees that output, and it is put back here.
    keeps_offset: bool,
}

impl<'a> Trial<'a> {
    pub fn new(graph: &'a Material, name: &'a str, target: &'static Target, options: &'a FitOptions) -> Self {
        let has_place =
            target.extras.contains(&Output::VertexOffset) && graph.program.output(Output::VertexOffset).is_some();
        let trial = Self { graph, name, target, options, keeps_offset: has_place };
        let white = || {
            rebuilt(graph, |ir, _| {
                ir.set_output(Output::Color, ir.constant([1.0; 3]));
                ir.set_output(Output::Alpha, ir.constant(1.0));
            })
        };
        Self { keeps_offset: has_place && trial.has_passes(&white()), ..trial }
    }

    pub fn keeps_offset(&self) -> bool {
        self.keeps_offset
    }

    /// Whether a rewrite has made this texture, and not the artist.
    pub fn is_made(&self, id: TextureId) -> bool {
        id.0 as usize >= self.graph.program.textures.len()
    }

    /// The graph's vertex offset, if it has one that the game cannot follow.
    pub fn lost_offset(&self) -> Option<(&Program, Val)> {
        let offset = self.graph.program.output(Output::VertexOffset).filter(|_| !self.keeps_offset)?;
        Some((&self.graph.program, offset))
    }

    /// With the vertex offset put back. Games move vertices by waves alone, so it needs none of the graph's textures.
    pub fn whole(&self, rewritten: &Material) -> Material {
        let offset = self.graph.program.output(Output::VertexOffset).filter(|_| self.keeps_offset);
        let Some(offset) = offset else { return rewritten.clone() };
        with_outputs(rewritten, |ir, _| {
            ir.set_output(Output::VertexOffset, ir.copy(&self.graph.program, &[offset], |_, _| None)[0]);
        })
    }

    /// As it would look in the game.
    fn shown(&self, material: &Material) -> Material {
        coarsened(&self.whole(material), self.target)
    }

    /// Each with its distance from the graph, nearest first.
    pub fn ranked(&self, offers: Vec<Rewrite>, viewer: &Viewer) -> Vec<(Rewrite, f64)> {
        let distance = |offer: &Rewrite| viewer.likeness(&self.shown(&offer.material)).distance();
        let distances: Vec<_> = offers.par_iter().map(distance).collect();
        let mut ranked: Vec<_> = offers.into_iter().zip(distances).collect();
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        ranked
    }

    pub fn has_passes(&self, rewritten: &Material) -> bool {
        Prepared::new(&self.whole(rewritten), self.name, self.target, self.options)
            .is_ok_and(|prepared| prepared.compiler(self.options).has_passes(&prepared.material))
    }

    /// Its error is not filled in.
    pub fn compile(&self, rewritten: &Material) -> Option<Fit> {
        let prepared = Prepared::new(&self.whole(rewritten), self.name, self.target, self.options).ok()?;
        let compiler = prepared.compiler(self.options);
        let (mut stack, framing) = compiler.first_stack(&prepared.material)?;
        if let Some(side) = self.options.texture_size {
            stack.reduce(side, self.target).ok()?;
        }
        stack.forget_sources(|id| self.is_made(id));
        let mut fit = compiler.unproved(stack, framing);
        fit.notes.dedup_by(|a, b| a.message == b.message);
        fit.notes.splice(0..0, prepared.notes);
        Some(fit)
    }

    /// What the game draws, lit as the game lights it.
    pub fn as_played(&self, fit: &Fit) -> Material {
        if !self.target.lights.contains(&Input::Lightmap) {
            return self.shown(&fit.stack.glowing_material(self.target));
        }
        // Its light is one of its passes.
        let mut drawn = fit.material(0..fit.stack.passes.len());
        drawn.surface.lighting = Lighting::Unlit;
        self.shown(&fit.under_scene_light(drawn))
    }
}
