use fourpass_graph::{Document, Fields, OUTPUT, layout};
use fourpass_nodes::library;

fn random_graph(random: &mut fastrand::Rng) -> Document {
    let mut document = Document::new(library());
    let mut ids = vec![document.add("note", "Note", Fields::new()), document.add("n", "Uv", Fields::new())];
    for _ in 0..random.usize(1..40) {
        let (kind, ports) = *random.choice(&[("Mix", ["a", "t"]), ("UvWibble", ["uv", "phase"])]).unwrap();
        let links = ports
            .iter()
            .take(random.usize(..3))
            .map(|&port| (port.to_owned(), random.choice(&ids[1..]).unwrap().as_str().into()));
        let id = document.add("n", kind, links.collect());
        ids.push(id);
    }
    document.set(OUTPUT, "color", ids.pop().unwrap()).unwrap();
    document
}

#[track_caller]
fn assert_apart(document: &Document) {
    let boxes: Vec<_> = document.nodes().map(|node| (node.position.unwrap(), layout::node_box::size(node))).collect();
    for (i, (a, a_size)) in boxes.iter().enumerate() {
        for (b, b_size) in &boxes[..i] {
            assert!((0..2).any(|k| a[k] + a_size[k] < b[k] || b[k] + b_size[k] < a[k]), "{}", document.to_text());
        }
    }
}

#[test]
fn wires_run_left_to_right_and_no_boxes_touch() {
    for seed in 0..60 {
        let mut document = random_graph(&mut fastrand::Rng::with_seed(seed));
        layout::arrange(&mut document);
        assert_apart(&document);
        for node in document.nodes() {
            assert!(document.users(&node.id).all(|user| user.position.unwrap()[0] > node.position.unwrap()[0]));
        }
    }
}

#[test]
fn placed_nodes_stay_where_they_are() {
    let mut document = random_graph(&mut fastrand::Rng::with_seed(3));
    document.place("n", [-40.0, 300.0]).unwrap();
    document.place(OUTPUT, [700.0, 20.0]).unwrap();
    layout::arrange_unplaced(&mut document);
    assert_eq!(document.node("n").unwrap().position, Some([-40.0, 300.0]));
    assert_apart(&document);
}

#[test]
fn a_faulty_graph_is_laid_out_too() {
    let text = r#"Material(version: 1, nodes: {"a": Add(a: "b"), "b": Nope(x: "a"), "c": Add(a: "c", b: "gone"),
        "c": Note(size: "big")}, output: (color: "a"))"#;
    let mut document = Document::parse(text, None, library()).unwrap();
    layout::arrange(&mut document);
    assert_apart(&document);
}
