//! Graphs so large that recursion would overflow the stack, and quadratic work would never end.

use fourpass_graph::{Disk, Document, Fields, MAX_NODES, compile, layout};
use fourpass_nodes::library;

use crate::{constant_color, messages, parse};

/// All on one line, with each node before the one that it reads.
fn chain(count: usize, last: &str) -> String {
    let nodes: String = (1..count).map(|i| format!("\"n{}\": Add(a: \"n{i}\", b: 1), ", i - 1)).collect();
    format!("Material(version: 1, nodes: {{ {nodes}\"n{}\": {last} }}, output: (color: \"n0\"))", count - 1)
}

#[test]
fn a_chain_of_100_000_nodes_compiles_lays_out_and_saves() {
    let mut document = parse(&chain(100_000, "Number(value: 1)"));
    assert_eq!(constant_color(&compile(&document, &Disk))[0], 100_000.0);
    assert!(document.set("n99999", "value", "n0").is_err());
    (1..100_000).for_each(|i| document.set(&format!("n{}", i - 1), "b", 2.0).unwrap());
    layout::arrange(&mut document);
    let text = document.to_text();
    assert_eq!(text.matches("b: 2)").count(), 99_999);
    assert!(text.contains("\"n99999\": (0, "));
}

#[test]
fn a_long_cycle_is_one_short_message() {
    let message = messages(&chain(20_000, "Add(a: \"n0\")"));
    assert!(message.contains("\"n19989\" -> ... -> \"n0\"") && message.lines().count() == 2, "{message}");
}

#[test]
fn many_nodes_can_share_a_name_and_a_source() {
    let mut document = Document::new(library());
    document.add("source", "Time", Fields::new());
    (0..20_000).for_each(|_| _ = document.add("n", "Add", Fields::new().with("a", "source")));
    assert_eq!(document.nodes().len(), 20_002);
    document.rename("source", "clock").unwrap();
    assert_eq!(document.users("clock").count(), 20_000);
}

#[test]
fn more_nodes_than_the_limit_are_refused() {
    let text = format!("Material(version: 1, nodes: {{{}}})", "\"\":A,".repeat(MAX_NODES + 1));
    assert_eq!(messages(&text), "m.mat.ron:1: error: there are more than the limit of 250000 nodes");
}
