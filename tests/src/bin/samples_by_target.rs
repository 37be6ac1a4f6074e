//! Writes `docs/samples-by-target.md`, by fitting every sample to every target.

use fourpass_tests::{Folder, root};
use serde_json::Value;

const HEAD: &str = "# Which samples fit which target

A cell gives the passes, then the mean error in steps of 1/255. A dash is a refusal: `fourpass check FILE --target T` tells
why, and `--approximate` takes the nearest fit. [Passes](passes.md) explains both figures, and the [gallery](gallery.md) shows
the samples. Many of them are there to show nodes that no game of these has.

This page is written by `cargo build --release && cargo run --release -p fourpass-tests --bin samples_by_target`.
";

fn cell(entry: &Value) -> String {
    match (entry["ok"] == true, entry["error"]["mean"].as_f64()) {
        (true, Some(mean)) => format!("**{}** {mean:.1}", entry["passes"]),
        _ => "-".into(),
    }
}

fn main() {
    let (folder, samples) = (Folder::default(), fourpass_samples::all());
    fourpass_samples::unpack(&folder.path("")).expect("a writable folder");
    let files = samples.iter().map(|sample| sample.file_name()).collect::<Vec<_>>().join(" ");
    let targets: Vec<_> = fourpass_workshop::games().map(|game| game.target().name).collect();
    let columns: Vec<_> =
        targets.iter().map(|target| folder.run(&format!("check {files} --target {target} --json")).json()).collect();
    let mut page = format!("{HEAD}\n| Sample | {} |\n|---|{}\n", targets.join(" | "), ":-:|".repeat(targets.len()));
    for (index, sample) in samples.iter().enumerate() {
        let cells: Vec<_> = columns.iter().map(|column| cell(&column["materials"][index])).collect();
        page += &format!("| `{}` | {} |\n", sample.name, cells.join(" | "));
    }
    fourpass_graph::fs::write(&root().join("docs/samples-by-target.md"), page.as_bytes()).expect("a writable folder");
}
