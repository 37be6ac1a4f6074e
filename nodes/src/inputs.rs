//! What the scene provides.

use fourpass_graph::ir::Input;
use fourpass_graph::{Body, NodeDef, Port, PortType};

pub const NODES: &[NodeDef] = &[NodeDef {
    name: "Time",
    category: "Input",
    help: "The clock, in seconds.",
    fields: &[],
    outputs: &[Port::new("seconds", PortType::Number)],
    body: Body::Build(|node| Ok(vec![node.ir.input(Input::Time)])),
}];
