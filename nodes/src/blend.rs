//! Laying one colour over another.

use fourpass_graph::{Body, Build, Built, Field, NodeDef, Port, PortType, choices};

choices! {
    pub enum BlendMode { Alpha, Add, Subtract, Modulate, Opaque }
}

pub const NODES: &[NodeDef] = &[NodeDef {
    name: "Blend",
    category: "Blend",
    help: "Lays `layer` over `base`, by the layer's alpha times `opacity`. The result has the base's alpha.",
    fields: &[
        Field::choice::<BlendMode>("mode", "How the two colours combine."),
        Field::port("base", PortType::Color, &[0.0, 0.0, 0.0], "What lies below."),
        Field::port("layer", PortType::Color, &[1.0, 1.0, 1.0], "What is laid on top."),
        Field::number("opacity", 1.0, "How strongly the layer shows.").slider(0.0, 1.0),
        Field::flag("clamp", true, "Limits the result to 0..1, as a game's frame buffer does."),
    ],
    outputs: &[Port::new("color", PortType::Color)],
    body: Body::Build(blend),
}];

fn blend<'a>(node: &Build<'a>) -> Built<'a> {
    let (base, layer, opacity) = (node.input("base"), node.input("layer"), node.input("opacity"));
    let (below, above, cover) = (base.rgb(), layer.rgb(), layer.a() * opacity);
    let color = match node.choice("mode") {
        BlendMode::Alpha => below.mix(above, cover),
        BlendMode::Add => below + above * cover,
        BlendMode::Subtract => below - above * cover,
        BlendMode::Modulate => below * node.ir.constant(1.0).mix(above, cover),
        BlendMode::Opaque => below.mix(above, opacity),
    };
    Ok(vec![if node.flag("clamp") { color.saturate() } else { color }.with_alpha(base.a())])
}
