//! What the engine can draw.

use fourpass_graph::ir::{Builder, Expr, Input, Lookup, Output};
use fourpass_graph::surface::{BlendState, DepthTest};
use fourpass_graph::{Diagnostic, Surface};
use fourpass_kit::names;
use fourpass_nodes::games::quake3::SECTION;
use fourpass_passes::{
    AlphaRule, Generator, Matching, Natives, Pass, Setting, Slot, SurfaceVerdict, Target, Template, Unsupported,
};
use fourpass_scripts::{ALPHA, BLEND_COUNT, Deform, combines, match_deforms, refuse_deforms};

use crate::images::MAX_SIDE;
use crate::renderers::MapLight;
use crate::shader::{self, ANY_ALPHA, Global, MAX_DEFORMS, MAX_FRAMES, MAX_STAGES};
use crate::stages::stage;
use crate::{ENGINE, globals};

/// Where the engine's `lightingSpecular` has its light.
pub const SPECULAR_LIGHT: [f64; 3] = [-960.0, 1980.0, 96.0];

pub static TARGET: Target = Target {
    name: ENGINE.name,
    title: "Quake III Arena, OpenArena",
    max_passes: MAX_STAGES,
    slots: &[Slot::new("stage", &combines::<BLEND_COUNT>()).repeating()],
    alpha: AlphaRule::Stages,
    cutoffs: &[ANY_ALPHA, 0.5],
    clamps_passes: true,
    may_skip_clamps: true,
    templates: &[
        Template::color("vertex", Template::VERTEX_COLOR.build),
        Template::color("oneMinusVertex", |ir, _| 1.0 - ir.input(Input::VertexColor).rgb()),
        Template::color("entity", |ir, _| ir.input(Input::EntityColor).rgb()),
        Template::color("oneMinusEntity", |ir, _| 1.0 - ir.input(Input::EntityColor).rgb()),
        Template::color("lightingDiffuse", |ir, _| ir.input(Input::VertexLight)),
        Template::alpha("vertex", Template::VERTEX_ALPHA.build),
        Template::alpha("oneMinusVertex", |ir, _| 1.0 - ir.input(Input::VertexColor).a()),
        Template::alpha("entity", |ir, _| ir.input(Input::EntityColor).a()),
        Template::alpha("oneMinusEntity", |ir, _| 1.0 - ir.input(Input::EntityColor).a()),
        Template::alpha("lightingSpecular", highlight),
        Template { has_parameter: true, ..Template::alpha("portal", distance_fade) },
    ],
    lights: &[Input::Lightmap, Input::VertexLight],
    scene_light,
    clips_color: |surface| surface.section(&SECTION).flag("past_white"),
    lookup: Lookup::ObjectReflection,
    extras: &[Output::VertexOffset],
    max_texture_size: MAX_SIDE,
    max_frames: MAX_FRAMES,
    reduces_odd_sizes: true,
    matchers: &[|matching| match_deforms(matching, |deform| shader::deform(deform).is_some()), match_globals],
    check_pass: |pass| stage(pass).map(drop),
    check_stack,
    check_surface,
    ..Target::BASIC
};

fn highlight(ir: &Builder, _: f64) -> Expr<'_> {
    let to_light = (ir.constant(SPECULAR_LIGHT) - ir.input(Input::LocalPosition)).normalize();
    ir.reflection(ir.input(Input::Normal)).dot(to_light).max(0.0).pow(4.0).per_vertex()
}

fn distance_fade(ir: &Builder, range: f64) -> Expr<'_> {
    ((ir.input(Input::Eye) - ir.input(Input::Position)).length() / range).saturate().per_vertex()
}

/// Adds the [`Global`]s that `surface` states to the natives, and the [`MapLight`] that goes with them.
fn match_globals(matching: &mut Matching) -> Result<(), Diagnostic> {
    let globals = globals::from_surface(&matching.material.surface).map_err(globals::in_section)?;
    check_deform_count(&matching.natives, &globals)?;
    let has_deforms = matching.natives.all::<Deform>().next().is_some();
    matching.natives.add(MapLight::of(matching.name, &globals).with_deforms(has_deforms));
    globals.into_iter().for_each(|global| matching.natives.add(global));
    Ok(())
}

/// Sprites, and deforms that no graph draws, are among the `globals`. They count too.
pub fn check_deform_count(natives: &Natives, globals: &[Global]) -> Result<(), Diagnostic> {
    let undrawn = globals.iter().filter(|global| global.keyword() == "deformvertexes");
    if natives.all::<Deform>().count() + undrawn.count() > MAX_DEFORMS {
        return Err(refuse_deforms(&format!("a shader has at most {MAX_DEFORMS} deforms")));
    }
    Ok(())
}

/// A lightmap would darken what shows through a surface too, so mappers light those by their vertices.
/// What only adds to the picture or filters it is not lit, nor is anything flat on the screen.
pub fn scene_light(name: &str, surface: &Surface) -> Option<Input> {
    let name = names::key(name);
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
    Unsupported::when(ranges.any(|range| Some(range) != first), "a shader fades over only one distance")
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
