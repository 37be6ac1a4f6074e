//! Rim effects.

use fourpass_graph::ir::{Input, Op};
use fourpass_graph::{Body, Field, NodeDef, Port, PortType, choices};

choices! {
    pub enum FresnelMode { Standard, Inverted }
}

pub const NODES: &[NodeDef] = &[NodeDef {
    name: "Fresnel",
    category: "Input",
    help: "Rises from `min` where the surface faces the viewer to `max` at its rim.",
    fields: &[
        Field::choice::<FresnelMode>("mode", "`Inverted` is strongest in the middle."),
        Field::number("exponent", 4.0, "Higher makes a thinner rim.").slider(0.0, 16.0),
        Field::number("min", 0.0, "The weakest value.").slider(0.0, 1.0),
        Field::number("max", 1.0, "The strongest value.").slider(0.0, 1.0),
    ],
    outputs: &[Port::new("value", PortType::Number)],
    body: Body::Build(|node| {
        let facing = node.ir.apply(Op::Facing, &[node.ir.input(Input::Normal)]);
        let rim = (1.0 - facing).pow(node.input("exponent"));
        let t = if node.choice::<FresnelMode>("mode") == FresnelMode::Inverted { 1.0 - rim } else { rim };
        Ok(vec![node.input("min").mix(node.input("max"), t)])
    }),
}];
