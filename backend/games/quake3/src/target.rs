//! What the engine can draw.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Input, Lookup, Output};
use fourpass_graph::surface::{BlendState, DepthTest};
use fourpass_image::Encoding;
use fourpass_passes::{AlphaRule, Generator, Pass, Setting, Slot, SurfaceVerdict, Target, Template, Unsupported};

use crate::shader::{ANY_ALPHA, MAX_FRAMES, MAX_STAGES};
use crate::stages::{COMBINES, stage};
use fourpass_scripts::compose::ALPHA;
use fourpass_scripts::statements::{keys, template};

/// Where the engine's `lightingSpecular` has its light.
pub const SPECULAR_LIGHT: [f64; 3] = [-960.0, 1980.0, 96.0];

pub static TARGET: Target = Target {
    name: "quake3",
    title: "Quake III Arena",
    max_passes: MAX_STAGES,
    slots: &[Slot { name: "stage", combines: &keys(&COMBINES), repeats: true, is_unlit: false }],
    alpha: AlphaRule::Stages,
    cutoffs: &[ANY_ALPHA, 0.5],
    clamps_passes: true,
    max_tint: 1.0,
    has_fixed_alpha: false,
    templates: &[
        template("vertex", false, |ir, _| ir.input(Input::VertexColor).rgb()),
        template("oneMinusVertex", false, |ir, _| 1.0 - ir.input(Input::VertexColor).rgb()),
        template("entity", false, |ir, _| ir.input(Input::EntityColor).rgb()),
        template("oneMinusEntity", false, |ir, _| 1.0 - ir.input(Input::EntityColor).rgb()),
        template("lightingDiffuse", false, |ir, _| ir.input(Input::VertexLight)),
        template("vertex", true, |ir, _| ir.input(Input::VertexColor).a()),
        template("oneMinusVertex", true, |ir, _| 1.0 - ir.input(Input::VertexColor).a()),
        template("entity", true, |ir, _| ir.input(Input::EntityColor).a()),
        template("oneMinusEntity", true, |ir, _| 1.0 - ir.input(Input::EntityColor).a()),
        template("lightingSpecular", true, |ir, _| {
            let to_light = (ir.constant(SPECULAR_LIGHT) - ir.input(Input::LocalPosition)).normalize();
            ir.reflection(ir.input(Input::Normal)).dot(to_light).max(0.0).pow(4.0).per_vertex()
        }),
        Template {
            has_parameter: true,
            ..template("portal", true, |ir, range| {
                ((ir.input(Input::Eye) - ir.input(Input::Position)).length() / range).saturate().per_vertex()
            })
        },
    ],
    adjusts_texels: false,
    multiplies_vertex_color: false,
    lights: &[Input::Lightmap, Input::VertexLight],
    scene_light,
    lookup: Lookup::ObjectReflection,
    extras: &[Output::VertexOffset],
    max_texture_size: 2048,
    max_frames: MAX_FRAMES,
    encodings: &[Encoding::Bgra],
    check_pass: |pass| Ok(stage(pass).map(drop)?),
    check_stack,
    check_surface,
    ..Target::BASIC
};

/// A lightmap would darken what shows through a surface too, so mappers light those by their vertices.
/// What only adds to the picture or filters it is not lit, nor is anything flat on the screen.
pub fn scene_light(name: &str, surface: &Surface) -> Option<Input> {
    let name = fourpass_scripts::paths::key(name);
    match (name.split_once('/').map_or("", |(folder, _)| folder), surface.blend) {
        ("gfx" | "icons" | "menu" | "sprites" | "ui", _) => None,
        ("models", BlendState::OPAQUE | ALPHA) => Some(Input::VertexLight),
        (_, BlendState::OPAQUE) => Some(Input::Lightmap),
        (_, ALPHA) => Some(Input::VertexColor),
        _ => None,
    }
}

fn check_stack(passes: &[Pass]) -> Result<(), Unsupported> {
    let mut ranges = passes.iter().filter_map(|pass| match pass.alpha {
        Some(Generator::Template { template, parameter, .. }) if template.has_parameter => Some(parameter),
        _ => None,
    });
    let first = ranges.next();
    if ranges.all(|range| Some(range) == first) { Ok(()) } else { Err("a shader fades over only one distance".into()) }
}

fn check_surface(surface: &Surface) -> SurfaceVerdict {
    let has_test = surface.depth_test == DepthTest::LessEqual;
    Setting::DepthTest.refuse_if(!has_test, "Quake 3 always draws what is as near or nearer")?;
    let notes = [
        (surface.z_bias > 1, "`z_bias` becomes `polygonOffset`, which has one strength"),
        (surface.draw_order.is_some_and(|order| order <= 0.0), "`draw_order` is left out: `sort` starts above 0"),
    ];
    Ok(notes.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note.to_owned()).collect())
}
