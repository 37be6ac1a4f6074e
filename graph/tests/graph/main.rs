//! The document model and the material format, with the real node library.

mod bad_input;
mod editing;
mod large;
mod layout;
mod reading;
mod saving;
mod subgraphs;

use std::path::Path;

use fourpass_graph::ir::Output;
use fourpass_graph::{Compiled, Diagnostic, Disk, Document, compile};
use fourpass_nodes::library;

fn try_parse(text: &str) -> Result<Document, Diagnostic> {
    Document::parse(text, Some(Path::new("m.mat.ron")), library())
}

#[track_caller]
fn parse(text: &str) -> Document {
    try_parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// A material whose first node is on line 4.
fn material(nodes: &[&str], output: &str) -> String {
    let lines: String = nodes.iter().map(|node| format!("        {node},\n")).collect();
    format!("Material(\n    version: 1,\n    nodes: {{\n{lines}    }},\n    output: ({output}),\n)\n")
}

fn lines(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n")
}

/// All that a user is told about a file.
fn messages(text: &str) -> String {
    try_parse(text).map_or_else(|error| error.to_string(), |document| lines(&compile(&document, &Disk).diagnostics))
}

/// The RGBA of a material that reads nothing from the scene.
#[track_caller]
fn constant_color(compiled: &Compiled) -> Vec<f64> {
    assert_eq!(lines(&compiled.diagnostics), "");
    let program = compiled.program.specialised(false);
    let value = |output| program[program.output(output).unwrap()].op.evaluate(&[], 0).expect("a constant");
    [value(Output::Color).parts(), value(Output::Alpha).parts()].concat()
}

#[track_caller]
fn color_of(text: &str) -> Vec<f64> {
    constant_color(&compile(&parse(text), &Disk))
}

/// Everything that a document says, in its order.
fn contents(document: &Document) -> String {
    let mut header: Vec<_> = document.header.iter().collect();
    header.sort_by_key(|&(name, _)| name);
    let nodes = document.nodes().map(|node| {
        let mut fields: Vec<_> = node.fields.iter().collect();
        fields.sort_by_key(|&(name, _)| name);
        format!("{:?} {} {fields:?} {:?}\n", node.id, node.kind, node.position)
    });
    format!("{header:?}\n{}", nodes.collect::<String>())
}
