//! Shaders for other people's engines.

use std::borrow::Cow;
use std::sync::Arc;

use fourpass_graph::Surface;
use fourpass_graph::ir::{Filter, Input, Inst, Op, Program, Sampler, TextureId, TextureKind, TextureRef, Wrap};
use fourpass_render::{Shaded, Shading, shade};

use crate::interface::Interface;

/// A vertex and a fragment stage, `vs_main` and `fs_main`, that draw one material.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) wgsl: String,
    pub(crate) interface: Interface,
    pub(crate) shaded: Shaded,
    pub(crate) surface: Surface,
}

impl Shader {
    /// Named after the nodes. Named parameters are uniforms, and all other values are in the text.
    pub fn new(program: &Program, surface: &Surface) -> Self {
        Self::write(program, surface, true)
    }

    /// The same text for all materials that are wired alike: it names no node, and every value but 0 and 1 is
    /// a uniform.
    pub fn template(program: &Program, surface: &Surface) -> Self {
        let mut program = program.clone();
        for param in Arc::make_mut(&mut program.params) {
            if param.name.is_none() && !param.value.is_all(0.0) && !param.value.is_all(1.0) {
                param.name = Some("".into());
            }
        }
        Self::write(&program, surface, false)
    }

    /// The WGSL, not yet checked. [`file`](Self::file) checks it.
    pub fn wgsl(&self) -> &str {
        &self.wgsl
    }

    fn write(program: &Program, surface: &Surface, names_nodes: bool) -> Self {
        let shaded = shade(
            &with_lightmap(program),
            surface,
            Shading { specialise: true, slots_cutoff: !names_nodes, ..Shading::default() },
        );
        let (wgsl, interface) = crate::readable::write(&shaded, names_nodes);
        Self { wgsl, interface, shaded, surface: surface.clone() }
    }
}

/// Reads the lightmap from a texture that the engine supplies.
fn with_lightmap(program: &Program) -> Cow<'_, Program> {
    let is_lightmap = |inst: &Inst| inst.op == Op::Input(Input::Lightmap);
    if !program.insts().any(|(_, inst)| is_lightmap(inst)) {
        return Cow::Borrowed(program);
    }
    Cow::Owned(program.rewritten(|ir, val, _| {
        is_lightmap(&program[val]).then(|| {
            let lightmap = ir.texture(TextureRef { kind: TextureKind::Flat, images: Vec::new() });
            let sampler = Sampler { wrap: [Wrap::Clamp; 2], filter: Filter::Linear };
            ir.input(Input::LightmapUv).sample(lightmap, sampler, 0.0, 0.0).rgb()
        })
    }))
}

/// What the engine must supply for a texture that has no image.
pub fn supplied(shaded: &Shaded, id: TextureId) -> Option<&'static str> {
    match id {
        _ if id == shaded.environment => Some("environment"),
        _ if id == shaded.backdrop => Some("backdrop"),
        _ => shaded.program.textures[id.0 as usize].0.images.is_empty().then_some("lightmap"),
    }
}
