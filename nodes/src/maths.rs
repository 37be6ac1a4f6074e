//! Arithmetic, component by component.

use fourpass_graph::{Body, Field, NodeDef, Port, PortType};

const VALUE: &[Port] = &[Port::new("value", PortType::Any)];

const fn operand(name: &'static str, default: f64, help: &'static str) -> Field {
    Field::port(name, PortType::Any, &[default], help).slider(0.0, 1.0)
}

pub const NODES: &[NodeDef] = &[
    NodeDef {
        name: "Add",
        category: "Maths",
        help: "`a + b`",
        fields: &[operand("a", 0.0, "The first term."), operand("b", 0.0, "The second term.")],
        outputs: VALUE,
        body: Body::Build(|node| Ok(vec![node.componentwise(["a", "b"], |[a, b]| a + b)?])),
    },
    NodeDef {
        name: "Multiply",
        category: "Maths",
        help: "`a * b`",
        fields: &[operand("a", 1.0, "The first factor."), operand("b", 1.0, "The second factor.")],
        outputs: VALUE,
        body: Body::Build(|node| Ok(vec![node.componentwise(["a", "b"], |[a, b]| a * b)?])),
    },
    NodeDef {
        name: "Mix",
        category: "Maths",
        help: "Fades from `a` to `b` as `t` goes from 0 to 1.",
        fields: &[
            operand("a", 0.0, "The value at 0."),
            operand("b", 1.0, "The value at 1."),
            operand("t", 0.5, "How far."),
        ],
        outputs: VALUE,
        body: Body::Build(|node| Ok(vec![node.componentwise(["a", "b", "t"], |[a, b, t]| a.mix(b, t))?])),
    },
    NodeDef {
        name: "Clamp",
        category: "Maths",
        help: "Keeps `x` between `min` and `max`.",
        fields: &[
            operand("x", 0.0, "The value."),
            operand("min", 0.0, "The lowest result."),
            operand("max", 1.0, "The highest result."),
        ],
        outputs: VALUE,
        body: Body::Build(|node| Ok(vec![node.componentwise(["x", "min", "max"], |[x, min, max]| x.clamp(min, max))?])),
    },
];
