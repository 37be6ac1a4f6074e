//! What the scene provides, and plain values.

use fourpass_graph::ir::Input;
use fourpass_graph::{Body, Build, Built, Fault, Field, NodeDef, Port, PortType, choices};

use crate::fields::{COLOR_OUT, NORMAL, NUMBER_OUT, SPACE, Space, VALUE_OUT, color, operand};

choices! {
    pub enum Clock { Global, Entity }
}

const fn vector(name: &'static str) -> Port {
    Port::new(name, PortType::Vec3)
}

const fn input(
    name: &'static str,
    help: &'static str,
    aliases: &'static [&'static str],
    outputs: &'static [Port],
    body: Body,
) -> NodeDef {
    NodeDef { name, category: "Input", help, aliases, fields: &[], outputs, body }
}

pub const NODES: &[NodeDef] = &[
    NodeDef {
        fields: &[color("color", 1.0, "The colour.")],
        ..input(
            "Color",
            "A colour.",
            &["rgb", "colour", "constant3vector", "uniform color", "solid color"],
            COLOR_OUT,
            Body::Build(|node| Ok(vec![node.input("color")])),
        )
    },
    NodeDef {
        fields: &[Field::number("value", 0.0, "The number.").slider(0.0, 1.0)],
        ..input(
            "Number",
            "A number.",
            &["value", "constant", "float", "scalar"],
            NUMBER_OUT,
            Body::Build(|node| Ok(vec![node.input("value")])),
        )
    },
    NodeDef {
        name: "Time",
        category: "Input",
        help: "The clock, in seconds.",
        aliases: &["clock", "scene time", "game time", "seconds"],
        fields: &[Field::choice::<Clock>("clock", "`Entity` is the clock of the thing that wears the material.")],
        outputs: &[Port::new("seconds", PortType::Number)],
        body: Body::Build(|node| match node.choice("clock") {
            Clock::Global => scene(node, &[Input::Time]),
            Clock::Entity => scene(node, &[Input::EntityTime]),
        }),
    },
    NodeDef {
        name: "Position",
        category: "Input",
        help: "Where this point of the surface is. Z is up.",
        aliases: &["world position", "geometry", "object position (space: Local)", "object coordinates (space: Local)"],
        fields: &[SPACE],
        outputs: &[vector("position")],
        body: Body::Build(|node| scene(node, &[node.choice::<Space>("space").position()])),
    },
    NodeDef {
        name: "Normal",
        category: "Input",
        help: "The direction that the mesh faces. To give a surface relief, use `NormalFromHeight`.",
        aliases: &["normal vector", "vertex normal", "pixel normal", "world normal"],
        fields: &[
            SPACE,
            Field::optional(
                "bump",
                PortType::Vec3,
                "flat",
                "A tangent-space direction that tilts it, in `World` space.",
            ),
        ],
        outputs: &[vector("normal")],
        body: Body::Build(normal),
    },
    NodeDef {
        name: "View",
        category: "Input",
        help: "The direction and distance from the surface to the eye, and the direction that the surface mirrors.",
        aliases: &["view direction", "camera vector", "incoming", "reflection vector", "view distance", "pixel depth"],
        fields: &[NORMAL],
        outputs: &[vector("direction"), Port::new("distance", PortType::Number), vector("reflection")],
        body: Body::Build(|node| {
            let distance = (node.ir.input(Input::Eye) - node.ir.input(Input::Position)).length();
            Ok(vec![node.ir.view(), distance, node.ir.reflection(node.input("normal"))])
        }),
    },
    input(
        "Camera",
        "Where the eye is, and its three axes.",
        &["camera data", "camera position", "eye"],
        &[vector("position"), vector("right"), vector("up"), vector("forward")],
        Body::Build(|node| scene(node, &[Input::Eye, Input::CameraRight, Input::CameraUp, Input::CameraForward])),
    ),
    input(
        "Lighting",
        "`diffuse` is the light that the game works out at a model's vertices. The others describe the scene's light.",
        &["light vector", "main light direction", "sun", "diffuse", "lambert", "ambient light"],
        &[vector("diffuse"), vector("direction"), vector("color"), vector("ambient")],
        Body::Build(|node| {
            scene(node, &[Input::VertexLight, Input::LightDirection, Input::LightColor, Input::AmbientColor])
        }),
    ),
    input(
        "Lightmap",
        "The level's baked light. Use it with an `Unlit` surface, to choose which layers it darkens.",
        &["baked light", "baked gi"],
        COLOR_OUT,
        Body::Build(|node| Ok(vec![node.ir.input(Input::Lightmap).to(PortType::Color)])),
    ),
    input(
        "VertexColor",
        "The colour and alpha painted on the mesh.",
        &["color attribute", "vertex paint", "vertex alpha", "vertex colour"],
        COLOR_OUT,
        Body::Build(|node| scene(node, &[Input::VertexColor])),
    ),
    input(
        "EntityColor",
        "The colour and alpha that the game gives the thing that wears the material.",
        &["object color", "object info", "particle color", "rgbgen entity"],
        COLOR_OUT,
        Body::Build(|node| scene(node, &[Input::EntityColor])),
    ),
    input(
        "TeamColor",
        "The player's colour.",
        &["player color", "team colour"],
        COLOR_OUT,
        Body::Build(|node| Ok(vec![node.ir.input(Input::TeamColor).with_alpha(1.0)])),
    ),
    input(
        "Backdrop",
        "What lies behind the surface, for layers that each blend with the frame buffer.",
        &["scene color", "grab pass", "screen texture", "frame buffer"],
        COLOR_OUT,
        Body::Build(|node| scene(node, &[Input::Backdrop])),
    ),
    NodeDef {
        name: "PerVertex",
        category: "Input",
        help: "Works a value out only at the mesh's vertices and blends it between them, as old games do.",
        aliases: &["vertex interpolator", "custom interpolator", "gouraud"],
        fields: &[operand("value", 0.0, "The value.")],
        outputs: VALUE_OUT,
        body: Body::Build(|node| Ok(vec![node.input("value").per_vertex()])),
    },
];

fn scene<'a>(node: &Build<'a>, inputs: &[Input]) -> Built<'a> {
    Ok(inputs.iter().map(|&input| node.ir.input(input)).collect())
}

fn normal<'a>(node: &Build<'a>) -> Built<'a> {
    match (node.choice::<Space>("space"), node.optional("bump")) {
        (space, None) => scene(node, &[space.normal()]),
        (Space::World, Some(bump)) => Ok(vec![node.ir.bumped_normal(bump)]),
        (Space::Local, Some(_)) => Err(Fault::error("`bump` works only in `World` space").on_field("bump")),
    }
}
