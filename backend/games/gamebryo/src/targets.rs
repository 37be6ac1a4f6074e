//! What each engine draws, for the pass compiler.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Input, Lookup, Output, Wrap};
use fourpass_graph::surface::DepthTest;
use fourpass_image::Encoding;
use fourpass_passes::{
    AlphaRule, Combine, Coords, Map, Pass, Setting, Slot, Source, SurfaceVerdict, Target, Template, Unsupported,
};

use crate::export::rules::{Rules, unknown_to_oblivion};
use crate::export::{coats, keys, placement};
use crate::nif::Layout;

pub const ENCODINGS: &[Encoding] = &[Encoding::Bc1, Encoding::Bc2, Encoding::Bc3, Encoding::Bgra];

const fn slot(name: &'static str, combines: &'static [Combine]) -> Slot {
    Slot { name, combines, repeats: false, is_unlit: false }
}

const BASE: Slot = slot("base", &[Combine::Replace]);
/// A sphere map on a black surface. It takes no light, so the search prefers to open with the base.
const CHROME: Slot = Slot { is_unlit: true, ..slot("chrome", &[Combine::Replace]) };
const DARK: Slot = slot("dark", &[Combine::Modulate]);
const DETAIL: Slot = slot("detail", &[Combine::Modulate2x]);
const DECAL: Slot = slot("decal", &[Combine::Alpha]);
const SHADOW: Slot = slot("shadow", &[Combine::Modulate]);
/// The material's colour, or the vertices'.
const LIGHT: Slot = slot("light", &[Combine::Modulate]);
const GLOSS: Slot = Slot { is_unlit: true, ..slot("gloss", &[Combine::Mask]) };
const ENVIRONMENT: Slot = Slot { is_unlit: true, ..slot("environment", &[Combine::Add, Combine::MaskedAdd]) };
const GLOW: Slot = Slot { is_unlit: true, ..slot("glow", &[Combine::Add]) };
const OVERLAY: Slot = {
    use Combine::*;
    let combines = &[
        Alpha,
        Add,
        AddAlpha,
        Modulate,
        Modulate2x,
        Brighten,
        Premultiplied,
        Screen,
        AddAndModulate,
        Invert,
        Mask,
        MaskedAlpha,
        MaskedAdd,
    ];
    Slot { repeats: true, is_unlit: true, ..slot("overlay", combines) }
};

const OPENMW_SLOTS: &[Slot] = &[BASE, CHROME, DARK, DETAIL, DECAL, LIGHT, GLOSS, ENVIRONMENT, GLOW, OVERLAY];
const GAMEBRYO_SLOTS: &[Slot] =
    &[BASE, CHROME, DARK, DETAIL, SHADOW, LIGHT, DECAL, DECAL, DECAL, DECAL, GLOSS, ENVIRONMENT, GLOW, OVERLAY];
const OBLIVION_SLOTS: &[Slot] = &[BASE, LIGHT, OVERLAY];

const TEMPLATES: &[Template] = &[
    Template {
        name: "vertex colour",
        is_alpha: false,
        has_parameter: false,
        adjustable: false,
        build: |ir, _| ir.input(Input::VertexColor).rgb(),
    },
    Template {
        name: "vertex alpha",
        is_alpha: true,
        has_parameter: false,
        adjustable: false,
        build: |ir, _| ir.input(Input::VertexColor).a(),
    },
];

const SHARED: Target = Target {
    name: "gamebryo",
    title: "Gamebryo",
    max_passes: 12,
    slots: GAMEBRYO_SLOTS,
    alpha: AlphaRule::FirstPass,
    cutoffs: &[],
    clamps_passes: true,
    max_tint: 1.0,
    has_fixed_alpha: false,
    templates: TEMPLATES,
    adjusts_texels: false,
    multiplies_vertex_color: false,
    lights: &[],
    scene_light: |_, _| None,
    lookup: Lookup::SphereMap,
    extras: &[Output::Specular, Output::Shininess],
    max_texture_size: 2048,
    max_frames: keys::MAX_FRAMES,
    encodings: ENCODINGS,
    check_pass: |pass| check_pass(pass, GAMEBRYO_SLOTS, Layout::Gamebryo),
    check_stack: |_| Ok(()),
    check_surface: |surface| check_surface(surface, Layout::Gamebryo),
    ..Target::BASIC
};

static GAMEBRYO: Target = SHARED;

static MORROWIND: Target = Target {
    name: "morrowind",
    title: "Morrowind",
    max_passes: 8,
    slots: OPENMW_SLOTS,
    clamps_passes: false,
    extras: &[],
    check_pass: |pass| check_pass(pass, OPENMW_SLOTS, Layout::Morrowind),
    check_surface: |surface| check_surface(surface, Layout::Morrowind),
    ..SHARED
};

const OBLIVION_WITH_ALL_SLOTS: Target = Target {
    name: "oblivion",
    title: "Oblivion",
    extras: &[Output::Normal, Output::Specular, Output::Shininess],
    check_pass: |pass| check_pass(pass, GAMEBRYO_SLOTS, Layout::Oblivion),
    ..SHARED
};

const OBLIVION: Target = Target {
    slots: OBLIVION_SLOTS,
    check_pass: |pass| match pass.coords.source {
        Source::Environment(_) => Err(unknown_to_oblivion("a sphere map, which a fresnel needs too").into()),
        Source::Planar { .. } => Err(unknown_to_oblivion("a projected texture").into()),
        _ => check_pass(pass, OBLIVION_SLOTS, Layout::Oblivion),
    },
    check_stack: |passes| match passes.chunk_by(|mask, _| mask.combine == Combine::Mask).any(has_two_textures) {
        true => Err(unknown_to_oblivion("a mask that lies or moves apart from its layer").into()),
        false => Ok(()),
    },
    ..OBLIVION_WITH_ALL_SLOTS
};

const OBLIVION_WITHOUT_OVERLAYS: Target = Target {
    check_stack: |passes| {
        let is_overlay = |pass: &Pass| OBLIVION_SLOTS[pass.slot].name == OVERLAY.name;
        match passes.iter().any(is_overlay) {
            true => Err(coats::no_overlay(&unknown_to_oblivion("a second texture on a shape")).into()),
            false => Ok(()),
        }
    },
    ..OBLIVION
};

pub fn of(layout: Layout) -> &'static Target {
    match layout {
        Layout::Morrowind => &MORROWIND,
        Layout::Gamebryo => &GAMEBRYO,
        Layout::Oblivion => &OBLIVION,
    }
}

/// What the search may use for one surface.
pub fn under(rules: Rules, surface: &Surface) -> &'static Target {
    match rules.target {
        Layout::Oblivion if !rules.has_one_texture => &OBLIVION_WITH_ALL_SLOTS,
        Layout::Oblivion if !coats::takes_overlay(surface, rules, true) => &OBLIVION_WITHOUT_OVERLAYS,
        layout => of(layout),
    }
}

fn has_two_textures(passes: &[Pass]) -> bool {
    passes.iter().filter(|pass| matches!(pass.map, Map::Image(_))).count() > 1
}

fn check_pass(pass: &Pass, slots: &[Slot], layout: Layout) -> Result<(), Unsupported> {
    let slot = slots.get(pass.slot).map_or("", |slot| slot.name);
    pass.color.iter().chain(&pass.alpha).try_for_each(|it| keys::Loop::of(&keys::channels(it)).map(drop))?;
    let refuse = |reason: &'static str| Err(reason.into());
    let is_colored = pass.color.is_some() || pass.tint != [1.0; 3];
    if is_colored && [DECAL.name, GLOSS.name, ENVIRONMENT.name, GLOW.name].contains(&slot) && !coats::is_solid(pass) {
        return Err(format!("the {slot} map cannot be tinted").into());
    }
    let image = match &pass.map {
        Map::White => return Ok(()),
        Map::Lightmap => return refuse("it has no lightmaps"),
        Map::Image(_) if slot == LIGHT.name => return refuse("the material's colour takes no texture"),
        Map::Image(image) => image,
    };
    if pass.sampler.wrap.iter().any(|wrap| !matches!(wrap, Wrap::Repeat | Wrap::Clamp)) {
        return refuse("its textures can only repeat or clamp");
    }
    if pass.mip_bias != 0.0 {
        return refuse("it has no mip bias");
    }
    let is_plain = image.timeline.is_none() && pass.color.is_none() && !pass.reads_texture_alpha();
    match &pass.coords {
        Coords { source: Source::Uv(_), .. } if [ENVIRONMENT.name, SHADOW.name].contains(&slot) => {
            Err(format!("the {slot} map cannot follow the mesh's UVs").into())
        }
        Coords { source: Source::Uv(_), .. } => Ok(placement::Placement::of(pass, layout).map(drop)?),
        Coords { source: Source::Environment(Lookup::SphereMap), motions } => {
            if !motions.is_empty() {
                refuse("a sphere map cannot be moved or tiled")
            } else if !is_plain {
                refuse("a sphere map is one still image, without alpha")
            } else if pass.combine == Combine::Mask || ![CHROME.name, ENVIRONMENT.name, OVERLAY.name].contains(&slot) {
                Err(format!("the {slot} map cannot be a sphere map").into())
            } else {
                Ok(())
            }
        }
        Coords { source: Source::Planar { .. }, .. } if slot == SHADOW.name && is_plain => {
            Ok(placement::projection(&pass.coords).map(drop)?)
        }
        _ => refuse("its textures follow the mesh's UVs or a sphere map"),
    }
}

fn check_surface(surface: &Surface, layout: Layout) -> SurfaceVerdict {
    Setting::Blend.refuse_if(surface.blend.subtract, "it cannot subtract from the frame buffer")?;
    Setting::ColorWrite.refuse_if(!surface.color_write, "it always writes colour")?;
    let has_test =
        layout != Layout::Morrowind || matches!(surface.depth_test, DepthTest::LessEqual | DepthTest::Always);
    Setting::DepthTest.refuse_if(!has_test, "its depth test is either `LessEqual` or off")?;
    let lost = [
        ("z_bias", surface.z_bias != 0),
        ("draw_order", surface.draw_order.is_some()),
        ("alpha_write", !surface.alpha_write),
    ];
    Ok(lost
        .into_iter()
        .filter(|&(_, is_set)| is_set)
        .map(|(name, _)| format!("a NIF file cannot hold `{name}`"))
        .collect())
}
