//! A material that was typed, and then arranged and saved in the editor.

use fourpass_graph::{Document, Fields, OUTPUT, Value};

use crate::{BLUE, ORANGE, assert_top_row, copy_of, open, saved};

fn courtyard() -> Document {
    open(&saved("materials/courtyard.mat.ron"))
}

fn word(word: &str) -> Value {
    Value::Word(word.to_owned())
}

fn list<const N: usize>(items: [impl Into<Value>; N]) -> Value {
    Value::List(items.into_iter().map(Into::into).collect())
}

#[test]
fn every_node_keeps_its_values_its_order_and_its_place() {
    let fields = Fields::new;
    let tiles = fields().with("image", "textures/tiles.png").with("game_path", "yard/tiles");
    let tiles = tiles.with("wrap_u", word("Clamp")).with("filter", word("Nearest")).with("mip_bias", -0.5);
    let first_frame = fields().with("image", "textures/moss.png").with("seconds", 2.5);
    let frames = list([first_frame, fields().with("image", "textures/tiles.png")]);
    let keys = list([(0.0, 0.5), (2.0, 1.0)].map(|(time, value)| fields().with("time", time).with("value", value)));
    let dim = fields().with("file", "parts/dim.mat.ron").with("picture", "tiles").with("strength", "level");
    let skipped = fields().with("a", "dim").with("b", [0.1, 0.2, 0.3, 0.4]).with("muted", true);
    let mixed = fields().with("mode", word("Add")).with("base", "skipped").with("layer", "moss.rgb");
    let hint = fields().with("text", "Café \"yard\"\nsecond line").with("size", [200.0, 80.0]);
    let expected = [
        ("tiles", "Texmap", tiles, [0.0, 32.0]),
        ("moss", "AnimatedTexmap", fields().with("frames", frames).with("loops", 3.0), [448.0, 140.0]),
        ("level", "Curve", fields().with("keys", keys).with("cycle", word("Clamp")), [0.0, 180.0]),
        ("dim", "Subgraph", dim, [224.0, 108.0]),
        ("skipped", "Add", skipped, [448.0, 0.0]),
        ("mixed", "Blend", mixed.with("clamp", false), [672.0, 62.0]),
        ("hint", "Note", hint, [-20.0, -148.0]),
    ];
    let document = courtyard();
    let nodes = document.nodes().filter(|node| &*node.id != OUTPUT);
    let found: Vec<_> =
        nodes.map(|node| (&*node.id, &*node.kind, node.fields.clone(), node.position.unwrap())).collect();
    assert_eq!(found, expected);

    let output = document.node(OUTPUT).unwrap();
    assert_eq!(output.fields, fields().with("color", "mixed").with("alpha", "dim.red"));
    assert_eq!(output.position, Some([896.0, 38.0]));
}

#[test]
fn the_surface_keeps_the_settings_of_every_game() {
    let document = courtyard();
    assert_eq!(document.name(), "textures/yard/courtyard");
    let surface = document.settings().record("surface");
    assert_eq!(surface.fields.get("lighting"), Some(&word("Unlit")));
    assert_eq!((surface.flag("double_sided"), surface.whole("z_bias")), (true, 2));

    let neversoft = surface.record("neversoft");
    assert_eq!(neversoft.fields.get("terrain"), Some(&word("Wood")));
    assert!(neversoft.records("layers")[0].flag("color_locked"));
    let quake3 = surface.record("quake3");
    assert_eq!(quake3.list("surface_parms"), ["nonsolid", "water"].map(Value::from));
    assert_eq!(quake3.record("fog").vector("color"), Some([0.25, 0.5, 0.75].into()));
    assert_eq!(quake3.record("fog").number("distance"), 512.0);
    assert_eq!(surface.record("celestial").fields.get("depth_sort"), Some(&word("OpaqueDecal")));
    let gamebryo = surface.record("gamebryo");
    assert_eq!((gamebryo.text("material_name"), gamebryo.whole("ps2_k")), (Some("Stone"), -60));
    assert!(!surface.record("sc2").flag("fog"));
    let lithtech = surface.record("lithtech");
    assert_eq!((lithtech.whole("surface_type"), lithtech.text("commands")), (40, Some("AlphaRef 96")));
}

#[test]
fn a_save_keeps_its_comments_and_spellings() {
    let text = std::fs::read_to_string(saved("materials/courtyard.mat.ron")).unwrap();
    let mut document = courtyard();
    assert_eq!(document.to_text(), text);
    document.set("moss", "loops", 4.0).unwrap();
    assert_eq!(document.to_text(), text.replace("loops: 3", "loops: 4"));
}

#[test]
fn it_draws_the_same_through_its_subgraph() {
    let folder = copy_of("materials");
    assert_eq!(
        folder.run("check courtyard.mat.ron --json").ok().json()["materials"][0]["messages"],
        serde_json::json!([])
    );
    // At first, half the tiles and the moss, which is (0, 64, 0) on the left and (0, 32, 0) on the right.
    assert_top_row(&folder, "courtyard.mat.ron", 0.0, [[100, 50 + 64, 20], [20, 50 + 32, 100]], 1);
    // Then the tiles in full, and the second frame is the tiles again.
    let doubled = [ORANGE, BLUE].map(|color| color.map(|channel| channel.saturating_mul(2)));
    assert_top_row(&folder, "courtyard.mat.ron", 2.55, doubled, 1);
}
