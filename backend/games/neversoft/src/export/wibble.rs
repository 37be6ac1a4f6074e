//! Vertex colour wibble. The game runs it on the vertices, before any pass, so it is taken from its nodes.

use fourpass_graph::{Diagnostic, Document, Node, OUTPUT, PortType, Settings};

use crate::format::Format;
use crate::format::record::{ColorKey, Sequence};
use crate::mesh::color_bytes;

pub const NODE: &str = "VertexColorWibble";

/// The sequences in the order of their nodes, and the one that every vertex gets, counted from 1, or 0.
pub fn sequences(document: &Document, format: Format) -> Result<(Vec<Sequence>, u8), Diagnostic> {
    let (mut sequences, mut common) = (Vec::new(), 0);
    for node in
        document.nodes().filter(|node| node.kind == NODE && !node.is_muted() && document.feeds(&node.id, OUTPUT))
    {
        let fail = |cause: &str| Diagnostic::error(cause).on_node(&node.id);
        let sequence =
            sequence(node, format).ok_or_else(|| fail("a colour wibble needs two keys or more, at different times"))?;
        let number = i8::try_from(sequences.len() + 1).map_err(|_| fail("a material can have 127 colour wibbles"))?;
        match node.fields.get("amount").map(|amount| amount.as_vector().map(|amount| amount.at(0))) {
            Some(Some(0.0)) => {}
            // One that never changes is a plain tint, which the passes already have.
            None | Some(Some(1.0)) if sequence.keys.iter().all(|key| key.color == sequence.keys[0].color) => {}
            None | Some(Some(1.0)) => common = number as u8,
            _ => return Err(fail("the game replaces a vertex's colour or leaves it, so `amount` must be 1 or 0")),
        }
        sequences.push(sequence);
    }
    Ok((sequences, common))
}

fn sequence(node: &Node, format: Format) -> Option<Sequence> {
    let settings = Settings { fields: &node.fields, definitions: node.definition?.fields };
    let milliseconds = |seconds: f64| (seconds * 1000.0).round() as i32;
    let key = |key: Settings| {
        let color = PortType::Color.convert(key.vector("color").unwrap_or(1.0.into()));
        ColorKey {
            milliseconds: milliseconds(key.number("time")),
            color: color_bytes([0, 1, 2, 3].map(|i| color.at(i)), format),
        }
    };
    let mut keys: Vec<_> = settings.records("keys").into_iter().map(key).collect();
    keys.sort_by_key(|key| key.milliseconds);
    let span = keys.last()?.milliseconds.checked_sub(keys[0].milliseconds).filter(|&span| span > 0)?;
    let phase = milliseconds(settings.number("phase"));
    Some(Sequence { phase: if phase < 0 { phase.rem_euclid(span) } else { phase }, keys })
}
