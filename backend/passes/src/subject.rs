//! From a material to the expressions that a target has to draw.

use std::sync::Arc;

use fourpass_graph::Surface;
use fourpass_graph::ir::{Builder, Expr, Input, Lookup, Op, Output, Program, Wrap};
use fourpass_graph::surface::{BlendState, FrameBlend, Lighting};
use fourpass_image::Texture;
use fourpass_render::{Material, texture};

use crate::search::ranges::Ranges;
use crate::{AlphaRule, Setting, Target};

/// The material as `target` can see it: with its own environment lookup, and neutral where it has no such light.
pub fn localised(material: &Material, target: &Target) -> Program {
    let program = &material.program;
    program.rewritten(|ir, val, args| match program[val].op {
        Op::Param(slot) => Some(ir.constant(program.params[slot as usize].value)),
        op if op.is_for_matchers() => ir.expand(op, args),
        Op::Environment(Lookup::Native) => Some(ir.apply(Op::Environment(target.lookup), args)),
        // A sphere map is a picture of a ball, so the distance from its centre tells the facing.
        Op::Facing if target.lookup == Lookup::SphereMap => {
            let across = ir.apply(Op::Environment(Lookup::SphereMap), args) * 2.0 - 1.0;
            Some((1.0 - across.dot(across)).sqrt())
        }
        Op::Input(light @ (Input::Lightmap | Input::VertexLight)) if !target.lights.contains(&light) => {
            Some(ir.constant([1.0; 3]))
        }
        Op::TextureSize(id) => {
            let pixels = texture(&material.textures, id);
            Some(ir.constant([
                pixels.size().0.into(),
                pixels.size().1.into(),
                pixels.layers() as f64,
                pixels.levels() as f64,
            ]))
        }
        _ => None,
    })
}

/// The program with the target's own environment lookup in place of others, if it has any.
pub fn with_native_lookups(program: &Program, target: &Target) -> Option<Program> {
    let is_foreign = |op| matches!(op, Op::Environment(lookup) if lookup != target.lookup);
    program.live().any(|(_, inst)| is_foreign(inst.op)).then(|| {
        program.rewritten(|ir, val, args| {
            is_foreign(program[val].op).then(|| ir.apply(Op::Environment(target.lookup), args))
        })
    })
}

/// Without what any material suffers in a game: sine tables, and values worked out only at vertices.
pub fn idealised(program: &Program) -> Program {
    program.rewritten(|ir, val, args| match program[val].op {
        Op::PerVertex => Some(args[0]),
        Op::Wave { shape, table: true } => Some(args[0].wave(shape)),
        Op::Rotate { table: true } => Some(ir.apply(Op::Rotate { table: false }, args)),
        _ => None,
    })
}

/// Uses what is known of the images and of ranges: an opaque image's alpha is 1, an alpha that cannot vary is a
/// constant, and idle clamps go.
pub fn tidied(program: &Program, textures: &[Arc<Texture>]) -> Program {
    let ranges = Ranges::of(program, textures);
    program.rewritten(|ir, val, args| match program[val].op {
        op @ (Op::Sample(..) | Op::SampleCube(..) | Op::Triplanar { .. }) => {
            let has_border = matches!(op, Op::Sample(_, sampler) if sampler.wrap.contains(&Wrap::Border));
            let is_opaque = op.textures().all(|id| texture(textures, id).facts().least[3] == 255);
            (is_opaque && !has_border).then(|| ir.apply(op, args).with_alpha(1.0))
        }
        Op::Swizzle([3, ..]) if program[val].width == 1 => {
            let (least, most) = ranges.get((val, 0));
            (least == most).then(|| ir.constant(least))
        }
        Op::Clamp if ranges.is_idle_clamp(program, val) => Some(args[0].splat(program[val].width.into())),
        _ => None,
    })
}

pub fn reads(program: &Program, input: Input) -> bool {
    program.live().any(|(_, inst)| inst.op == Op::Input(input))
}

/// An output as a texture stores it.
pub fn to_stored(output: Output, value: Expr<'_>) -> Expr<'_> {
    match output {
        Output::Normal => value * 0.5 + 0.5,
        Output::Shininess => value / 255.0,
        _ => value,
    }
}

pub fn from_stored(output: Output, stored: Expr<'_>) -> Expr<'_> {
    match output {
        Output::Normal => stored * 2.0 - 1.0,
        Output::Shininess => stored * 255.0,
        _ => stored,
    }
}

/// The outputs of a program, copied into another builder.
pub struct Outputs<'a>(Vec<(Output, Expr<'a>)>);

impl<'a> Outputs<'a> {
    pub fn copy(ir: &'a Builder, program: &Program, mut replace: impl FnMut(Op) -> Option<Expr<'a>>) -> Self {
        let (outputs, roots): (Vec<_>, Vec<_>) = program.outputs().unzip();
        Self(outputs.into_iter().zip(ir.copy(program, &roots, |val, _| replace(program[val].op))).collect())
    }

    pub fn get(&self, output: Output) -> Option<Expr<'a>> {
        self.0.iter().find(|(which, _)| *which == output).map(|&(_, value)| value)
    }

    pub fn color(&self) -> Expr<'a> {
        self.get(Output::Color).expect("a material has a colour")
    }

    pub fn alpha(&self) -> Expr<'a> {
        self.get(Output::Alpha).expect("a material has an alpha")
    }
}

/// The frame buffer after a fragment has been tested and blended.
pub fn over_backdrop<'a>(color: Expr<'a>, alpha: Expr<'a>, surface: &Surface) -> Expr<'a> {
    let backdrop = color.ir().input(Input::Backdrop).with_alpha(1.0);
    let blended = surface.blend.apply(color.saturate().with_alpha(alpha.saturate()), backdrop).saturate();
    match surface.alpha_cutoff {
        _ if !surface.color_write => backdrop.rgb(),
        ..=0.0 => blended,
        cutoff => alpha.less(cutoff - 1e-6).select(backdrop.rgb(), blended),
    }
}

/// One way to put a material to a target. They are tried in turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    /// What a lit surface is multiplied by.
    pub light: Option<Input>,
    /// The blend that stands in for the surface's own, or for the graph's reading of the backdrop.
    pub blend: Option<FrameBlend>,
}

impl Framing {
    pub fn all(program: &Program, surface: &Surface, name: &str, target: &Target) -> Vec<Self> {
        let is_lit = surface.lighting != Lighting::Unlit && !target.lights.iter().any(|&light| reads(program, light));
        let light = is_lit.then(|| (target.scene_light)(name, surface)).flatten();
        let plain = Self { light: None, blend: None };
        let blended = |blends: &[FrameBlend]| blends.iter().map(|&blend| Self { light, blend: Some(blend) }).collect();
        match target.alpha {
            // No stage can light a blended surface of several passes without lighting its backdrop too.
            AlphaRule::Stages if light.is_some() && surface.blend != BlendState::OPAQUE => {
                vec![Self { light, ..plain }, plain]
            }
            AlphaRule::Stages => vec![Self { light, ..plain }],
            _ if reads(program, Input::Backdrop)
                || (target.check_surface)(surface).is_err_and(|refused| refused.setting == Setting::Blend) =>
            {
                blended(&[FrameBlend::AlphaAdd, FrameBlend::Modulate, FrameBlend::Alpha, FrameBlend::Modulate2x])
            }
            _ => vec![Self { light, ..plain }],
        }
    }

    /// The program for the search, and the surface that goes with it. Under [`AlphaRule::Stages`] its colour is the
    /// frame buffer's. It has `Alpha` only if some pass must carry it, and `Emissive` only for passes of its own.
    pub fn apply(self, program: &Program, surface: &Surface, target: &Target) -> (Program, Surface) {
        let ir = Builder::like(program);
        let mut surface = surface.clone();
        let tint = |op| {
            (op == Op::Input(Input::VertexColor) && target.multiplies_vertex_color)
                .then(|| ir.constant(1.0).with_alpha(ir.input(Input::VertexColor).a()))
        };
        let outputs = Outputs::copy(&ir, program, tint);
        let (mut color, mut alpha) = (outputs.color(), outputs.alpha());
        if let Some(light) = self.light {
            color = color.saturate() * ir.input(light).rgb();
        }
        let has_own_passes = target.extras.contains(&Output::Emissive)
            || surface.lighting != Lighting::Unlit && target.slots.iter().any(|slot| slot.is_unlit);
        match outputs.get(Output::Emissive) {
            Some(emissive) if has_own_passes && self.blend.is_none() => ir.set_output(Output::Emissive, emissive),
            Some(emissive) => color = color + emissive,
            None => {}
        }
        if let Some(blend) = self.blend {
            (color, alpha) = reblended(color, alpha, &surface, blend);
            (surface.blend, surface.alpha_cutoff) = (blend.state().unwrap_or(BlendState::OPAQUE), 0.0);
        }
        let (mut cutoff, mut tested) = (std::mem::take(&mut surface.alpha_cutoff), alpha);
        // An opaque surface's alpha only decides what is cut out, so it can be stretched to cross the game's cutoff.
        if cutoff > 0.0 && (target.own_cutoff(cutoff).is_some() || surface.blend == BlendState::OPAQUE) {
            (tested, surface.alpha_cutoff) = target.at_cutoff(alpha, std::mem::take(&mut cutoff));
        }
        if target.alpha == AlphaRule::Stages {
            color = over_backdrop(color, alpha, &Surface { alpha_cutoff: cutoff, ..surface.clone() });
        } else if cutoff > 0.0 {
            tested = alpha * (1.0 - alpha.less(cutoff));
        }
        // Where a tint can pass 1, the screen's own clamp must not be baked into a texture.
        ir.set_output(Output::Color, if target.max_tint > 1.0 { color.rgb() } else { color.rgb().saturate() });
        if surface.alpha_cutoff > 0.0 || target.alpha != AlphaRule::Stages && reads_alpha(surface.blend) {
            ir.set_output(Output::Alpha, tested);
        }
        for &output in target
            .extras
            .iter()
            .filter(|output| !matches!(output, Output::Alpha | Output::Emissive | Output::VertexOffset))
        {
            outputs.get(output).into_iter().for_each(|value| ir.set_output(output, to_stored(output, value)));
        }
        (ir.finish(), surface)
    }
}

fn reads_alpha(blend: BlendState) -> bool {
    use fourpass_graph::surface::Factor::{OneMinusSrcAlpha, SrcAlpha, SrcAlphaSaturate};
    [blend.source, blend.destination]
        .iter()
        .any(|factor| matches!(factor, SrcAlpha | OneMinusSrcAlpha | SrcAlphaSaturate))
}

/// The colour and alpha that give the same picture under `blend`, if any do. The proof decides.
fn reblended<'a>(color: Expr<'a>, alpha: Expr<'a>, surface: &Surface, blend: FrameBlend) -> (Expr<'a>, Expr<'a>) {
    let ir = color.ir();
    let picture = over_backdrop(color, alpha, surface).val();
    let program = ir.program().clone();
    let over = |grey: f64| {
        let backdrop =
            |val| (program[val].op == Op::Input(Input::Backdrop)).then(|| ir.constant([grey, grey, grey, 1.0]));
        ir.copy(&program, &[picture], |val, _| backdrop(val))[0].rgb()
    };
    let one = ir.constant(1.0);
    match blend {
        FrameBlend::Modulate => (over(1.0), one),
        FrameBlend::Modulate2x => (over(0.5), one),
        FrameBlend::Alpha => {
            let cover = 1.0 - (over(1.0) - over(0.0)).y();
            (over(0.0) / cover, cover)
        }
        _ => (over(0.0), one),
    }
}
