//! Rewritings that leave the picture as it is in the game, and give the search fewer cases.

use std::sync::Arc;

use fourpass_graph::ir::{Builder, Expr, Filter, Input, Lookup, Op, Output, Program, Sampler, Wrap};
use fourpass_graph::surface::Lighting;
use fourpass_image::Texture;
use fourpass_render::{Material, texture};

use super::chosen::chosen_color;
use super::outputs::Outputs;
use crate::Target;
use crate::analyse::ranges::Ranges;

/// All the rewritings here, in turn.
pub fn normalised(material: &Material, target: &Target) -> Material {
    let program = tidied(&idealised(&with_baked_facing(localised(material, target), target)), &material.textures);
    Material { program, surface: material.surface.clone(), textures: material.textures.clone() }
}

/// The material as `target` can see it: with its own environment lookup, neutral where it has no such light, and
/// with the artist's colours where it has none.
pub fn localised(material: &Material, target: &Target) -> Program {
    let is_lit = material.surface.lighting != Lighting::Unlit;
    let clipped = (is_lit && (target.clips_color)(&material.surface)).then(|| with_clipped_color(&material.program));
    let program = clipped.as_ref().unwrap_or(&material.program);
    program.rewritten(|ir, val, args| match program[val].op {
        Op::Param(slot) => Some(ir.constant(program.params[slot as usize].value)),
        op if op.is_for_matchers() => ir.expand(op, args),
        Op::Environment(Lookup::Native) => Some(ir.apply(Op::Environment(target.lookup), args)),
        Op::Input(light @ (Input::Lightmap | Input::VertexLight)) if !target.lights.contains(&light) => {
            Some(ir.constant([1.0; 3]))
        }
        Op::Input(input @ (Input::TeamColor | Input::EntityColor)) => {
            chosen_color(input, &material.surface, target).map(|color| ir.constant(color))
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

fn with_clipped_color(program: &Program) -> Program {
    let ir = Builder::like(program);
    for (output, value) in Outputs::copy(&ir, program, |_| None).all() {
        ir.set_output(output, if output == Output::Color { value.saturate() } else { value });
    }
    ir.finish()
}

/// A sphere map is a picture of a ball, so the distance from its centre tells the facing. That is exact in the middle
/// of the screen.
fn with_baked_facing(program: Program, target: &Target) -> Program {
    if target.lookup != Lookup::SphereMap {
        return program;
    }
    program.rewritten(|ir, val, args| {
        (program[val].op == Op::Facing).then(|| {
            let across = ir.apply(Op::Environment(Lookup::SphereMap), args) * 2.0 - 1.0;
            (1.0 - across.dot(across)).sqrt()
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

/// With what `target` does to any material that shows on a mesh: lookups and turbulence that are worked out only at the
/// vertices, and mipmaps that nobody asked for.
pub fn coarsened(material: &Material, target: &Target) -> Material {
    let old = &material.program;
    let program = old.rewritten(|ir, val, args| match old[val].op {
        op @ Op::Environment(lookup) if target.looks_up_at_vertices && lookup == target.lookup => {
            Some(ir.apply(op, args).per_vertex())
        }
        Op::Sample(id, mut sampler) => {
            if target.always_has_mipmaps && sampler.filter == Filter::Linear {
                sampler.filter = Filter::Trilinear;
            }
            let mut args = args.to_vec();
            if target.looks_up_at_vertices && is_turbulent(args[0]) {
                args[0] = args[0].per_vertex();
            }
            Some(ir.apply(Op::Sample(id, sampler), &args))
        }
        _ => None,
    });
    Material { program, ..material.clone() }
}

/// Whether a wave along the position moves these coordinates, and no texture does.
fn is_turbulent(coordinates: Expr) -> bool {
    let ir = coordinates.ir();
    let ops_behind = |val| ir.behind(&[val], &[]).into_iter().map(|val| (val, ir.expr(val).op()));
    let is_along_position = |val| ops_behind(val).any(|(_, op)| op == Op::Input(Input::LocalPosition));
    let ops: Vec<_> = ops_behind(coordinates.val()).collect();
    !ops.iter().any(|(_, op)| matches!(op, Op::Sample(..)))
        && ops.iter().any(|&(val, op)| matches!(op, Op::Wave { .. }) && is_along_position(val))
}

/// What the proof compares first: [`localised`], [`idealised`], and without a rim that the target gives every
/// environment map.
pub fn as_judged(material: &Material, target: &Target) -> Program {
    let program = idealised(&localised(material, target));
    if !target.repeats_lookups {
        return program;
    }
    program.rewritten(|ir, val, args| match program[val].op {
        Op::Sample(id, sampler) if matches!(args[0].op(), Op::Environment(_)) => {
            Some(ir.apply(Op::Sample(id, Sampler { wrap: [Wrap::Clamp; 2], ..sampler }), args))
        }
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
