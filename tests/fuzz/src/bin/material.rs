#![no_main]

use fourpass_fuzz::exercise;
use fourpass_graph::{Document, Fields};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(mut document) = Document::parse(text, None, fourpass_nodes::library()) else { return };
    exercise(&document);
    // Saving patches the text, whatever its layout.
    let ids: Vec<_> = document.nodes().map(|node| node.id.clone()).collect();
    _ = document.set(&ids[ids.len() / 2], "muted", true);
    _ = document.remove(&ids[ids.len() - 1]);
    let added = document.add("added", "Time", Fields::new());
    _ = document.place(&added, [1.0, 2.0]);
    exercise(&document);
});
