//! Values that change with time.

use fourpass_graph::ir::{Input, WaveShape};
use fourpass_graph::{Body, Field, NodeDef, Port, PortType};

pub const NODES: &[NodeDef] = &[NodeDef {
    name: "Wave",
    category: "Motion",
    help: "`base + amplitude * shape(x * frequency + phase)`. Shapes repeat every 1.",
    fields: &[
        Field::choice::<WaveShape>("shape", "Sawtooths run over 0..1, the others over -1..1."),
        Field::reading("x", PortType::Any, Input::Time, "What the wave runs along."),
        Field::port("base", PortType::Any, &[0.0], "The middle value.").slider(-1.0, 1.0),
        Field::port("amplitude", PortType::Any, &[1.0], "How far it swings.").slider(0.0, 1.0),
        Field::port("frequency", PortType::Any, &[1.0], "Cycles for each unit of `x`.").unit("Hz").slider(0.0, 5.0),
        Field::port("phase", PortType::Any, &[0.0], "Where it starts, in cycles.").slider(0.0, 1.0),
    ],
    outputs: &[Port::new("value", PortType::Any)],
    body: Body::Build(|node| {
        let ports = ["x", "base", "amplitude", "frequency", "phase"];
        let wave = node.componentwise(ports, |[x, base, amplitude, frequency, phase]| {
            base + amplitude * (x * frequency + phase).wave(node.choice("shape"))
        });
        Ok(vec![wave?])
    }),
}];
