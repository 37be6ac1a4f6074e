//! Making and moving texture coordinates.

use fourpass_graph::ir::Input;
use fourpass_graph::{Body, Field, NodeDef, Port, PortType};

const UV_IN: Field = Field::reading("uv", PortType::Vec2, Input::Uv(0), "The coordinates to move.");
const UV_OUT: &[Port] = &[Port::new("uv", PortType::Vec2)];

pub const NODES: &[NodeDef] = &[
    NodeDef {
        name: "Uv",
        category: "Coordinates",
        help: "One of the mesh's UV sets. (0, 0) is the top left of an image.",
        fields: &[Field::whole("set", 0, 0, 3, "Which set.")],
        outputs: UV_OUT,
        body: Body::Build(|node| Ok(vec![node.ir.input(Input::Uv(node.whole("set") as u8))])),
    },
    NodeDef {
        name: "UvTransform",
        category: "Coordinates",
        help: "Turns, tiles and shifts coordinates: `pivot + tiling * turned(uv - pivot) + offset`.",
        fields: &[
            UV_IN,
            Field::port("tiling", PortType::Vec2, &[1.0], "How often the image repeats.").slider(0.0, 8.0),
            Field::port("offset", PortType::Vec2, &[0.0], "Added last.").slider(-1.0, 1.0),
            Field::number("angle", 0.0, "Turns the picture clockwise about the pivot.").unit("°").slider(-180.0, 180.0),
            Field::port("pivot", PortType::Vec2, &[0.5], "The point that stays put.").slider(0.0, 1.0),
        ],
        outputs: UV_OUT,
        body: Body::Build(|node| {
            let pivot = node.input("pivot");
            let turned = (node.input("uv") - pivot).rotate(node.input("angle") / -360.0);
            Ok(vec![turned * node.input("tiling") + (pivot + node.input("offset"))])
        }),
    },
    NodeDef {
        name: "UvWibble",
        category: "Coordinates",
        help: "Scrolls and sways coordinates: `uv + velocity * t + amplitude * sin(frequency * t + phase)`.",
        fields: &[
            UV_IN,
            Field::port("velocity", PortType::Vec2, &[0.0], "Steady motion.").unit("/s").slider(-1.0, 1.0),
            Field::port("amplitude", PortType::Vec2, &[0.0], "How far it sways.").slider(0.0, 0.5),
            Field::port("frequency", PortType::Vec2, &[0.0], "How fast it sways.").unit("rad/s").slider(0.0, 10.0),
            Field::port("phase", PortType::Vec2, &[0.0], "Where the sway starts.").unit("rad").slider(0.0, 6.3),
        ],
        outputs: UV_OUT,
        body: Body::Build(|node| {
            let time = node.ir.input(Input::Time);
            let sway = (node.input("frequency") * time + node.input("phase")).sin();
            Ok(vec![node.input("uv") + (node.input("velocity") * time + node.input("amplitude") * sway)])
        }),
    },
];
