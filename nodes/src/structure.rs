//! Nodes that organise a graph rather than compute.

use fourpass_graph::{Body, Field, Kind, NodeDef, PathKind, PortType};

use crate::fields::{COLOR_OUT, VALUE_OUT};

pub const NODES: &[NodeDef] = &[
    NodeDef {
        name: "Parameter",
        category: "Structure",
        help: "A value with a name. When this material is used as a subgraph, it is one of that node's inputs, under the \
               name that you give it here.",
        aliases: &[
            "group input",
            "function input",
            "property",
            "uniform",
            "scalar parameter",
            "vector parameter",
            "variable",
        ],
        fields: &[
            Field::port("value", PortType::Any, &[0.0], "The value when nothing overrides it."),
            Field::new("range", Kind::Constant(PortType::Vec2, None), "The least and the most that its slider offers."),
            Field::new("help", Kind::Text, "What it does, for whoever uses the subgraph."),
        ],
        outputs: VALUE_OUT,
        body: Body::Parameter,
    },
    NodeDef {
        name: "Result",
        category: "Structure",
        help: "A further output, named by the node's id, for when this file is used as a subgraph.",
        aliases: &["group output", "function output"],
        fields: &[Field::port("value", PortType::Any, &[0.0], "The value to give.")],
        outputs: VALUE_OUT,
        body: Body::Result,
    },
    NodeDef {
        name: "Subgraph",
        category: "Structure",
        help: "Another material file, used as a node. It has an input for each `Parameter` in that file, by the same \
               name. It gives that file's `color`, and each of its `Result` nodes.",
        aliases: &["group", "node group", "material function", "sub graph"],
        fields: &[Field::new(
            "file",
            Kind::Path(PathKind::Material),
            "The material file, relative to this one; or `builtin:` and the name of a built-in subgraph.",
        )],
        outputs: COLOR_OUT,
        body: Body::Subgraph,
    },
    NodeDef {
        name: "Reroute",
        category: "Structure",
        help: "A bend in a wire.",
        aliases: &["knot", "redirect", "elbow"],
        fields: &[Field::port("value", PortType::Any, &[0.0], "What passes through.")],
        outputs: VALUE_OUT,
        body: Body::Build(|node| Ok(vec![node.input("value")])),
    },
    NodeDef {
        name: "Frame",
        category: "Structure",
        help: "A titled box behind other nodes. Dragging it moves them too.",
        aliases: &["comment box", "backdrop box"],
        fields: &[
            Field::new("title", Kind::Text, "The heading."),
            Field::constant("size", PortType::Vec2, &[400.0, 300.0], "Width and height on the canvas."),
        ],
        outputs: &[],
        body: Body::Build(|_| Ok(Vec::new())),
    },
    NodeDef {
        name: "Note",
        category: "Structure",
        help: "Text on the canvas.",
        aliases: &["comment", "sticky note", "annotation"],
        fields: &[
            Field::new("text", Kind::Text, "What it says."),
            Field::constant("size", PortType::Vec2, &[220.0, 100.0], "Width and height on the canvas."),
        ],
        outputs: &[],
        body: Body::Build(|_| Ok(Vec::new())),
    },
];
