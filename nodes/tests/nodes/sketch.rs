use fourpass_graph::surface::FrameBlend;
use fourpass_graph::{Disk, Fields, Value, compile};
use fourpass_nodes::Sketch;

#[test]
fn a_sketch_reads_as_if_typed() {
    let mut sketch = Sketch::new("walls/lit");
    let uv = sketch.add("uv", "Uv", Fields::new().with("set", 0.0));
    let image = |path: &str| Fields::new().with("multiply", 1.0).with("uv", uv.clone()).with("image", path);
    let wall = sketch.add("Old Wall.tga", "Texmap", image("wall.png"));
    assert_eq!(sketch.add("again", "Texmap", image("wall.png")), wall);
    let glow = sketch.add("old wall.tga", "Texmap", image("glow.png"));
    sketch.add("unused", "Add", Fields::new().with("a", glow.clone()));
    let key = |time: f64| Value::from(Fields::new().with("time", time).with("value", 1.0).with("tangent_in", 0.0));
    let pulse = sketch.add("", "Curve", Fields::new().with("keys", vec![key(0.0), key(2.0)]));
    let blend = sketch.add("lit", "Blend", Fields::new().with("opacity", pulse).with("layer", glow).with("base", wall));
    sketch.output("color", blend);
    sketch.surface("double_sided", false);
    sketch.surface("blend", FrameBlend::Add);
    let document = sketch.finish();
    assert!(compile(&document, &Disk).diagnostics.is_empty());
    assert!(document.nodes().all(|node| node.position.is_some()));
    let expected = r#"Material(
    version: 1,
    name: "walls/lit",
    nodes: {
        "old_wall_tga": Texmap(image: "wall.png"),
        "old_wall_tga_2": Texmap(image: "glow.png"),
        "curve": Curve(keys: [(time: 0, value: 1), (time: 2, value: 1)]),
        "lit": Blend(base: "old_wall_tga", layer: "old_wall_tga_2", opacity: "curve"),
    },
    output: (color: "lit"),
    surface: (blend: Add),
"#;
    assert_eq!(document.to_text().split_once("    layout").unwrap().0, expected);
}

#[test]
fn only_what_means_the_same_is_left_out() {
    let mut sketch = Sketch::new("m");
    let second = sketch.add("uv", "Uv", Fields::new().with("set", 1.0));
    let moved = sketch.add("moved", "UvTransform", Fields::new().with("uv", second).with("tiling", [1.0, 1.0]));
    let wide = sketch.add("wide", "Multiply", Fields::new().with("a", format!("{moved}.x")).with("b", [1.0; 3]));
    sketch.output("color", wide);
    let document = sketch.finish();
    assert_eq!(document.node("moved").unwrap().fields, Fields::new().with("uv", "uv"));
    assert!(document.node("wide").unwrap().fields.get("b").is_some(), "it makes the result three wide");
}
