//! Other files used as nodes.

use std::path::PathBuf;

use fourpass_graph::{Compiled, Disk, Document, compile};
use fourpass_nodes::library;

use crate::{constant_color, lines, material};

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let nodes = [
            r#""color": Parameter(value: (1, 1, 1, 1))"#,
            r#""gain": Parameter(value: 2)"#,
            r#""scaled": Multiply(a: "color", b: "gain")"#,
            r#""half": Divide(a: "gain", b: 2)"#,
            r#""half_gain": Result(value: "half")"#,
        ];
        folder.write("parts/gain.ron", &nodes, r#"color: "scaled", alpha: 0.5"#);
        folder
    }

    fn write(&self, name: &str, nodes: &[&str], output: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fourpass_graph::fs::write(&path, material(nodes, output).as_bytes()).unwrap();
        path
    }

    fn compile(&self, nodes: &[&str], output: &str) -> Compiled {
        compile(&Document::open(&self.write("m.ron", nodes, output), library()).unwrap(), &Disk)
    }

    fn messages(&self, node: &str) -> String {
        let text = lines(&self.compile(&[&format!("\"s\": {node}")], r#"color: "s""#).diagnostics);
        text.replace(&*self.0.path().join("").to_string_lossy(), "")
    }
}

#[test]
fn fields_set_parameters_and_results_are_outputs() {
    let nodes = [
        r#""plain": Subgraph(file: "parts/gain.ron")"#,
        r#""set": Subgraph(file: "parts\gain.ron", color: (0.1, 0.2, 0.3), gain: 10)"#,
        r#""linked": Subgraph(file: "parts/gain.ron", color: "set", gain: "set.half_gain")"#,
        r#""muted": Subgraph(file: "parts/gain.ron", color: 0.25, gain: 9, muted: true)"#,
    ];
    let folder = Folder::new();
    let color = |output| constant_color(&folder.compile(&nodes, output));
    assert_eq!(color(r#"color: "plain""#), [2.0, 2.0, 2.0, 0.5]);
    assert_eq!(color(r#"color: "set""#), [1.0, 2.0, 3.0, 0.5]);
    assert_eq!(color(r#"color: "linked", alpha: "linked.half_gain""#), [5.0, 10.0, 15.0, 2.5]);
    assert_eq!(color(r#"color: "muted""#), [0.25, 0.25, 0.25, 1.0]);
}

#[test]
fn only_the_outer_files_parameters_have_names() {
    let nodes = [r#""level": Parameter(value: 3)"#, r#""s": Subgraph(file: "parts/gain.ron", gain: "level")"#];
    let program = Folder::new().compile(&nodes, r#"color: "s""#).program;
    assert_eq!(program.params.iter().filter_map(|param| param.name.as_deref()).collect::<Vec<_>>(), ["level"]);
}

#[test]
fn paths_are_relative_to_the_file_that_holds_them() {
    let folder = Folder::new();
    let nodes = [r#""t": Texmap(image: "t.png")"#, r#""s": Subgraph(file: "gain.ron", color: "t")"#];
    folder.write("parts/outer.ron", &nodes, r#"color: "s""#);
    let compiled = folder.compile(&[r#""s": Subgraph(file: "parts/outer.ron")"#], r#"color: "s""#);
    let inside = |name| folder.0.path().join("parts").join(name);
    assert_eq!(compiled.subgraphs, [inside("outer.ron"), inside("gain.ron")]);
    assert_eq!(compiled.program.textures[0].0.images[0].file, Some(inside("t.png")));
}

#[test]
fn mistakes_name_the_outer_node_and_the_inner_place() {
    let folder = Folder::new();
    folder.write("bad.ron", &[r#""x": Add(aa: 1)"#], "");
    for (node, message) in [
        ("Subgraph()", "a subgraph needs a `file`"),
        (
            r#"Subgraph(file: "parts/gain.ron", gian: 1)"#,
            "the subgraph has no parameter `gian`\n  help: did you mean `gain`?",
        ),
        (r#"Subgraph(file: "parts/gain.ron", color: (1, 2))"#, "`color` takes a colour, not (1, 2)"),
        (
            r#"Subgraph(file: "bad.ron")"#,
            "in the subgraph: bad.ron:4: error: node \"x\": there is no field `aa`\n  help: did you mean `a`?",
        ),
    ] {
        assert_eq!(folder.messages(node), format!("m.ron:4: error: node \"s\": {message}"));
    }
    let missing = folder.messages(r#"Subgraph(file: "gone.ron")"#);
    assert!(
        missing.starts_with("m.ron:4: error: node \"s\": in the subgraph: gone.ron: error: cannot read"),
        "{missing}"
    );
}

#[test]
fn self_inclusion_shows_the_chain() {
    let folder = Folder::new();
    assert_eq!(
        folder.messages(r#"Subgraph(file: "m.ron")"#),
        "m.ron:4: error: node \"s\": a subgraph includes itself: m.ron -> m.ron"
    );
    folder.write("parts/b.ron", &[r#""back": Subgraph(file: "../m.ron")"#], "");
    assert_eq!(
        folder.messages(r#"Subgraph(file: "parts/b.ron")"#),
        "m.ron:4: error: node \"s\": in the subgraph: parts/b.ron:4: error: node \"back\": \
         a subgraph includes itself: m.ron -> b.ron -> m.ron"
    );
}

/// Files 0 to `depth`, each of which uses the next `uses` times.
fn nest(depth: usize, uses: usize) -> String {
    let folder = Folder::new();
    for level in 0..depth {
        let nodes: Vec<_> = (0..uses).map(|i| format!("\"s{i}\": Subgraph(file: \"{}.ron\")", level + 1)).collect();
        folder.write(&format!("{level}.ron"), &nodes.iter().map(String::as_str).collect::<Vec<_>>(), r#"color: "s0""#);
    }
    folder.write(&format!("{depth}.ron"), &[], "");
    folder.messages(r#"Subgraph(file: "0.ron")"#)
}

#[test]
fn nesting_and_total_size_have_limits() {
    assert_eq!(nest(31, 1), "");
    assert!(nest(32, 1).ends_with("subgraphs nest deeper than the limit of 32"));
    assert!(nest(30, 2).ends_with("the material comes to more than the limit of 250000 nodes"));
}

#[test]
fn a_parameter_s_field_is_the_words_of_its_id() {
    let folder = Folder::new();
    let ids = ["Wet look (%)", "2nd", "a b", "a-b"].map(|id| format!("{id:?}: Parameter(value: 0)"));
    let sum = r#""sum": Add(a: "Wet look (%)", b: "2nd")"#;
    folder.write("named.ron", &[&ids[0], &ids[1], &ids[2], &ids[3], sum], r#"color: "sum""#);
    let set = folder.compile(&[r#""s": Subgraph(file: "named.ron", Wet_look: 0.5, _2nd: 0.25)"#], r#"color: "s""#);
    assert_eq!(constant_color(&set), [0.75, 0.75, 0.75, 1.0]);
    assert!(folder.messages(r#"Subgraph(file: "named.ron", a_b: 1)"#).contains("two of the subgraph's parameters"));
}
