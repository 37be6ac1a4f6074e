//! Laying one colour over another.

use fourpass_graph::ir::Expr;
use fourpass_graph::surface::{BlendState, Factor};
use fourpass_graph::{Body, Build, Built, Field, Kind, NodeDef, Port, PortType, choices};

use crate::fields::{COLOR_OUT, color};
use crate::maths::Test;

choices! {
    pub enum BlendMode {
        Alpha, Add, Subtract, Modulate, Opaque, Modulate2x, AddSigned, ModulateAlpha, Brighten, Premultiplied, Factors,
        Screen, Overlay, SoftLight, Darken, Lighten, Difference,
    }
}

choices! {
    pub enum BlendAlpha { Base, Layer, Multiply, Over }
}

pub const NODES: &[NodeDef] = &[NodeDef {
    name: "Blend",
    category: "Colour",
    help: "Lays `layer` over `base`, as a paint program does. `Alpha` covers the base, `Add` brightens it, and `Modulate` \
           multiplies, which darkens it. Mid grey changes nothing under `Modulate2x`, `AddSigned` and `Overlay`, so they \
           suit fine detail. `kept` is 1 where the layer passes `alpha_test`.",
    aliases: &[
        "mix rgb",
        "mix color",
        "layer",
        "composite",
        "overlay (mode: Overlay)",
        "screen (mode: Screen)",
        "soft light (mode: SoftLight)",
        "darken (mode: Darken)",
        "lighten (mode: Lighten)",
        "difference (mode: Difference)",
        "multiply color (mode: Modulate)",
        "linear dodge (mode: Add)",
        "blendfunc (mode: Factors)",
    ],
    fields: &[
        Field::choice::<BlendMode>(
            "mode",
            "How the two colours combine. The result is `mix(base, f, layer.a * opacity)`, where `f` is: `Alpha` layer; \
             `Add` base + layer; `Subtract` base - layer; `Modulate` base * layer; `Modulate2x` twice that; `AddSigned` \
             base + layer - 0.5; `Brighten` 2 * base; and from `Screen` on as in a paint program. These four mix by \
             `opacity` alone: `Opaque` layer; `ModulateAlpha` base * layer.a; `Premultiplied` layer + base * (1 - \
             layer.a); `Factors` layer * source_factor + base * destination_factor.",
        ),
        color("base", 0.0, "What lies below."),
        color("layer", 1.0, "What is laid on top."),
        Field::number("opacity", 1.0, "How strongly the layer shows. Link a mask here.").slider(0.0, 1.0),
        Field::flag("clamp", true, "Limits the result to 0..1, as a game's frame buffer does."),
        Field::flag("ignore_alpha", false, "Mixes by `opacity` alone, as a game's fixed-amount modes do."),
        Field::choice::<BlendAlpha>("alpha", "The result's alpha: either one's, their product, or their joint cover."),
        Field::choice::<Factor>("source_factor", "Weight of the layer, under `Factors`."),
        Field::new(
            "destination_factor",
            Kind::Choice { words: <Factor as fourpass_graph::Choice>::WORDS, default: Factor::Zero as usize },
            "Weight of the base, under `Factors`.",
        ),
        Field::choice::<Test>("alpha_test", "The layer shows only where its alpha passes this test."),
        Field::constant("alpha_reference", PortType::Number, &[0.5], "What the test compares with.").slider(0.0, 1.0),
    ],
    outputs: &[COLOR_OUT[0], Port::new("kept", PortType::Number)],
    body: Body::Build(blend),
}];

fn blend<'a>(node: &Build<'a>) -> Built<'a> {
    let (base, layer) = (node.input("base"), node.input("layer"));
    let kept = node.choice::<Test>("alpha_test").apply(layer.a(), node.slot(node.number("alpha_reference")));
    let opacity = node.input("opacity") * kept;
    let cover = if node.flag("ignore_alpha") { opacity } else { layer.a() * opacity };
    let color = mixed(node, opacity, cover);
    let alpha = match node.choice("alpha") {
        BlendAlpha::Base => base.a(),
        BlendAlpha::Layer => base.a().mix(layer.a(), opacity),
        BlendAlpha::Multiply => base.a() * node.ir.constant(1.0).mix(layer.a(), opacity),
        BlendAlpha::Over => base.a().mix(1.0, cover),
    };
    Ok(vec![if node.flag("clamp") { color.saturate() } else { color }.with_alpha(alpha), kept])
}

/// Sums and products are written as games compute them, so that the pass compiler sees `base * A + B`.
fn mixed<'a>(node: &Build<'a>, opacity: Expr<'a>, cover: Expr<'a>) -> Expr<'a> {
    let (base, layer) = (node.input("base"), node.input("layer"));
    let (below, above, one) = (base.rgb(), layer.rgb(), node.ir.constant(1.0));
    let screen = |a: Expr<'a>, b: Expr<'a>| a + b * (1.0 - a);
    match node.choice("mode") {
        BlendMode::Alpha => below.mix(above, cover),
        BlendMode::Add => below + above * cover,
        BlendMode::Subtract => below - above * cover,
        BlendMode::Modulate => below * one.mix(above, cover),
        BlendMode::Opaque => below.mix(above, opacity),
        BlendMode::Modulate2x => below * one.mix(above * 2.0, cover),
        BlendMode::AddSigned => below + (above - 0.5) * cover,
        BlendMode::ModulateAlpha => below * one.mix(layer.a(), opacity),
        BlendMode::Brighten => below * (cover + 1.0),
        BlendMode::Premultiplied => below * (1.0 - layer.a() * opacity) + above * opacity,
        BlendMode::Factors => {
            let state = BlendState::new(node.choice("source_factor"), node.choice("destination_factor"));
            below.mix(state.apply(layer, base), opacity)
        }
        BlendMode::Screen => screen(above * cover, below),
        BlendMode::Overlay => {
            below.mix(below.less(0.5).select(below * above * 2.0, screen(below * 2.0 - 1.0, above)), cover)
        }
        BlendMode::SoftLight => below + (above * 2.0 - 1.0) * below * (1.0 - below) * cover,
        BlendMode::Darken => below.mix(below.min(above), cover),
        BlendMode::Lighten => below.mix(below.max(above), cover),
        BlendMode::Difference => below.mix((below - above).abs(), cover),
    }
}
