//! What the game can draw.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Input, Lookup, Output};
use fourpass_graph::surface::{BlendState, DepthTest};
use fourpass_image::Encoding;
use fourpass_passes::{AlphaRule, Combine, Setting, Slot, SurfaceVerdict, Target};

use crate::script::MAX_STAGES;
use crate::stages::{COMBINES, stage};
use fourpass_scripts::statements::{keys, template};

/// The description gives no limit.
pub const MAX_FRAMES: usize = 64;
pub const GLOW_SLOT: usize = 1;

pub static TARGET: Target = Target {
    name: "celestial",
    title: "Celestial Impact",
    max_passes: MAX_STAGES,
    slots: &[
        Slot { name: "stage", combines: &keys(&COMBINES), repeats: true, is_unlit: false },
        Slot {
            name: "glow",
            combines: &[Combine::Add, Combine::AddAlpha, Combine::Mask, Combine::MaskedAdd],
            repeats: true,
            is_unlit: true,
        },
    ],
    alpha: AlphaRule::Stages,
    cutoffs: &[],
    clamps_passes: true,
    max_tint: 1.0,
    has_fixed_alpha: false,
    templates: &[
        template("BASE", false, |ir, _| ir.input(Input::VertexColor).rgb()),
        template("BASE", true, |ir, _| ir.input(Input::VertexColor).a()),
    ],
    adjusts_texels: false,
    multiplies_vertex_color: false,
    lights: &[],
    scene_light: |_, _| None,
    lookup: Lookup::ObjectReflection,
    extras: &[
        Output::Normal,
        Output::Specular,
        Output::Shininess,
        Output::Reflection,
        Output::Refraction,
        Output::VertexOffset,
    ],
    max_texture_size: 2048,
    max_frames: MAX_FRAMES,
    encodings: &[Encoding::Bgra],
    check_pass: |pass| Ok(stage(pass).map(drop)?),
    check_stack: |passes| Ok(crate::lit::check_masks(passes)?),
    check_surface,
    ..Target::BASIC
};

fn check_surface(surface: &Surface) -> SurfaceVerdict {
    Setting::AlphaCutoff
        .refuse_if(surface.alpha_cutoff > 0.0, "the game has no alpha test; use `blend: Alpha` instead")?;
    Setting::InsideOut
        .refuse_if(surface.inside_out && !surface.double_sided, "the game cannot draw back faces alone")?;
    let has_test = surface.depth_test == DepthTest::LessEqual;
    Setting::DepthTest.refuse_if(!has_test, "the game has one depth test, and `depth_hack`")?;
    let notes = [
        (surface.draw_order.is_some(), "`draw_order` is left out; the game sorts by `celestial: (depth_sort: ...)`"),
        (
            surface.depth_write && surface.blend != BlendState::OPAQUE,
            "`depth_write` is left out: only opaque stages write depth",
        ),
    ];
    Ok(notes.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note.to_owned()).collect())
}
