//! What a standard material can draw.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Builder, Expr, Input, Lookup, Op, Output};
use fourpass_graph::surface::{BlendState, DepthTest, Lighting};
use fourpass_image::Encoding;
use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_passes::{AlphaRule, Combine, Setting, Slot, SurfaceVerdict, Target, Template};

use crate::equation;
use crate::graph::BLENDS;

/// The layer of each of the target's slots. The last slot is no layer, but the material's vertex colour flag.
pub const LAYERS: [LayerSlot; 6] = {
    use LayerSlot::*;
    [Diffuse, Decal, Emissive1, Emissive2, EnvironmentMask, Environment]
};

pub const VERTEX_COLOR: &str = "vertex colour";
pub const VERTEX_ALPHA: &str = "vertex alpha";
pub const TEAM_COLOR: &str = "team colour";
pub const FRESNEL: &str = "fresnel";

/// A decal replaces by multiplying a white diffuse layer.
const DECAL_OPS: &[Combine] =
    &[Combine::Replace, Combine::Add, Combine::AddAlpha, Combine::Alpha, Combine::Modulate, Combine::Modulate2x];
const OPS: &[Combine] = DECAL_OPS.split_at(1).1;

const fn slot(name: &'static str, combines: &'static [Combine], is_unlit: bool) -> Slot {
    Slot { name, combines, repeats: false, is_unlit }
}

const fn plain(name: &'static str, is_alpha: bool, build: for<'a> fn(&'a Builder, f64) -> Expr<'a>) -> Template {
    Template { name, is_alpha, has_parameter: false, adjustable: false, build }
}

const fn fresnel(is_alpha: bool) -> Template {
    Template { has_parameter: true, adjustable: true, ..plain(FRESNEL, is_alpha, rim) }
}

pub fn rim(ir: &Builder, exponent: f64) -> Expr<'_> {
    (1.0 - ir.apply(Op::Facing, &[ir.input(Input::Normal)])).pow(exponent)
}

pub static TARGET: Target = Target {
    name: "sc2",
    title: "StarCraft II",
    max_passes: 7,
    slots: &[
        slot("diffuse", &[Combine::Replace], false),
        slot("decal", DECAL_OPS, false),
        slot("emissive 1", OPS, true),
        slot("emissive 2", OPS, true),
        slot("environment mask", &[Combine::Mask], true),
        slot(
            "environment",
            &[
                Combine::Add,
                Combine::AddAlpha,
                Combine::Alpha,
                Combine::Modulate,
                Combine::MaskedAdd,
                Combine::MaskedAlpha,
            ],
            true,
        ),
        slot(VERTEX_COLOR, &[Combine::Modulate], true),
    ],
    alpha: AlphaRule::OwnPass,
    cutoffs: &[],
    clamps_passes: false,
    max_tint: 256.0,
    has_fixed_alpha: false,
    templates: &[
        plain(VERTEX_COLOR, false, |ir, _| ir.input(Input::VertexColor).rgb()),
        plain(VERTEX_ALPHA, true, |ir, _| ir.input(Input::VertexColor).a()),
        plain(TEAM_COLOR, false, |ir, _| ir.input(Input::TeamColor).rgb()),
        fresnel(false),
        fresnel(true),
    ],
    adjusts_texels: true,
    multiplies_vertex_color: false,
    lights: &[],
    scene_light: |_, _| None,
    lookup: Lookup::WorldReflection,
    extras: &[Output::Alpha, Output::Normal, Output::Specular, Output::Shininess],
    max_texture_size: 2048,
    max_frames: 256,
    encodings: &[Encoding::Bc1, Encoding::Bc3, Encoding::Bgra],
    check_pass: |pass| Ok(equation::check_pass(pass)?),
    check_stack: |passes| Ok(equation::Equation::of(passes).map(drop)?),
    check_surface,
    ..Target::BASIC
};

fn check_surface(surface: &Surface) -> SurfaceVerdict {
    let has_blend = BLENDS.iter().any(|blend| blend.state() == Some(surface.blend));
    Setting::Blend.refuse_if(!has_blend, "its blends are Opaque, Alpha, Add, AlphaAdd, Modulate and Modulate2x")?;
    Setting::InsideOut.refuse_if(surface.inside_out, "a standard material has no setting like `inside_out`")?;
    Setting::ColorWrite.refuse_if(!surface.color_write, "a standard material has no setting like `color_write`")?;
    let lost = [
        ("depth_write", surface.depth_write != (surface.blend == BlendState::OPAQUE)),
        ("depth_test", surface.depth_test != DepthTest::LessEqual),
        ("z_bias", surface.z_bias != 0),
        ("lighting: Vertex", surface.lighting == Lighting::Vertex),
    ];
    let note = |(field, _)| format!("`{field}` is left out: a standard material has no such setting");
    Ok(lost.into_iter().filter(|&(_, is_lost)| is_lost).map(note).collect())
}
