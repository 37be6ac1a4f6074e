#![no_main]

use fourpass_graph::{Document, Fields, OUTPUT};

libfuzzer_sys::fuzz_target!(|formula: &str| {
    let mut document = Document::new(fourpass_nodes::library());
    let inputs = Fields::new().with("b", [1.0, 2.0]).with("c", [1.0, 2.0, 3.0]).with("d", [1.0, 2.0, 3.0, 4.0]);
    let id = document.add("formula", "Expression", inputs.with("formula", formula));
    document.set(OUTPUT, "color", id).expect("there is an output");
    fourpass_fuzz::exercise(&document);
});
