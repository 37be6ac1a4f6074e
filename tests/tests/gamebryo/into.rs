//! Patching models that PyFFI wrote.

use fourpass_tests::Folder;
use serde_json::{Value, json};

use crate::readers::{self, VERSIONS, assert_near, number, object, source, triangle};
use crate::{ALL_SLOTS, TARGETS, import, studio};

/// Two triangles with one geometry and one material, under a root that gives both an environment map and makes
/// them two-sided. Between them stand blocks that Fourpass does not know.
fn models(folder: &Folder) {
    let ([left, data], [mut right, _]) = (triangle("Left", 2, &[3]), triangle("Right", 2, &[3]));
    // Stretched, as Civilization IV's exporter does it.
    right["rotation"]["m_11"] = json!(1.34);
    let blocks = json!([
            object("NiNode", "Root", json!({
                "num_children": 5, "children": [7, 1, 8, 9, 5], "num_effects": 1, "effects": [5],
                "num_properties": 2, "properties": [10, 11],
            })),
            left,
            data,
            {"type": "NiTexturingProperty", "apply_mode": 2, "has_base_texture": true, "base_texture": {"source": 4}},
            source("textures\\old.tga"),
            object("NiTextureEffect", "Sky", json!({"switch_state": true, "texture_type": 2, "coordinate_generation_type": 2, "source_texture": 6})),
            source("textures\\sky.tga"),
            object("NiCamera", "NiNode", json!({})),
            object("NiPointLight", "Lamp", json!({"dimmer": 0.5})),
    right,
            {"type": "NiStencilProperty", "draw_mode": 3},
            {"type": "NiAlphaProperty", "flags": 0xED},
        ]);
    readers::build(
        folder,
        TARGETS.into_iter().zip(VERSIONS).map(|(target, version)| (format!("{target}.nif"), version, blocks.clone())),
    );
}

/// A base, and two layers that are laid over it, each with its own motion and a pulse.
fn layered(folder: &Folder, name: &str) {
    let nodes = r#"
        "base": Texmap(image: "a.png"),
        "east": UvScroll(velocity: (0.25, 0)), "one": Texmap(image: "mask.png", uv: "east"),
        "south": UvScroll(velocity: (0, 0.5)), "two": Texmap(image: "c.png", uv: "south"),
        "pulse": Wave(base: 0.5, amplitude: 0.5), "first": Blend(base: "base", layer: "one"),
        "second": Blend(mode: Add, base: "first", layer: "two", opacity: "pulse"),"#;
    folder.material(
        &format!("{name}.mat.ron"),
        nodes,
        &format!(r#"output: (color: "second"), surface: ({ALL_SLOTS}),"#),
    );
}

fn kinds(blocks: &[Value]) -> Vec<&Value> {
    blocks.iter().map(|block| &block["type"]).collect()
}

#[test]
#[ignore = "conformance"]
fn one_shape_changes_and_all_that_it_shared_stays() {
    let folder = studio();
    models(&folder);
    layered(&folder, "Left");
    for target in TARGETS {
        folder.run(&format!("export Left.mat.ron --target {target} --into {target}.nif -o out")).ok();
    }
    let files = readers::read(
        &folder,
        TARGETS.iter().flat_map(|target| [format!("{target}.nif"), format!("out/{target}.nif")]),
    );
    for [old, new] in files.as_chunks().0 {
        assert_eq!(kinds(&new.blocks()[..old.blocks().len()]), kinds(old.blocks()), "no block is renumbered");
        let changed = old.blocks().iter().zip(new.blocks()).filter(|(old, new)| old != new);
        assert_eq!(changed.map(|(old, _)| &old["name"]).collect::<Vec<_>>(), ["Root", "Left"]);
        assert_eq!((new.texture("Right", "base"), new.effects("Right")), ("textures\\old.tga", vec![new.named("Sky")]));

        assert!(new.texture("Left", "base").starts_with("textures\\fourpass\\") && new.effects("Left").is_empty());
        assert_eq!(new.property("Left", "NiStencilProperty")["draw_mode"], 3, "the graph does not say, so it stays");
        assert_eq!(number(&new.property("Left", "NiAlphaProperty")["flags"]) as u32 & 1, 0, "the graph is opaque");
        assert_eq!(new.uv("Left", ("base", 0), 1, 1.0), [1.0, 0.0]);
        assert_near(&new.uv("Left", ("decal_0", 6), 1, 1.0), &[1.25, 0.0], 1e-6);

        let overlay = "Left overlay 1";
        assert_near(&new.uv(overlay, ("base", 0), 2, 1.0), &[0.0, 1.5], 1e-6);
        // The triangle faces up Z, and OpenMW needs its overlay lifted off it.
        let lift = if new.version() == readers::VERSIONS[0] { 0.03 } else { 0.0 };
        for (vertex, [x, y]) in [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].into_iter().enumerate() {
            let position = &new.at(&new.named(overlay)["data"])["vertices"][vertex];
            assert_near(&readers::parts(position, "xyz"), &[x, y, lift], 1e-8);
        }
        let alpha = number(&new.property(overlay, "NiAlphaProperty")["flags"]) as u32;
        assert_eq!([alpha & 1, alpha >> 5 & 15], [1, 0], "it adds to the frame buffer");
        assert_eq!(new.property(overlay, "NiZBufferProperty")["flags"], 1);
    }
    assert!(
        files[1]
            .lineage(files[1].named("Left overlay 1"))
            .any(|node| node["type"] == "NiBSAnimationNode" && node["flags"] == 0x2A)
    );
}

#[test]
#[ignore = "conformance"]
fn exports_accumulate_and_do_not_pile_up() {
    let folder = studio();
    models(&folder);
    layered(&folder, "Left");
    folder.material(
        "Right.mat.ron",
        r#""t": Texmap(image: "b.png", game_path: "right.dds"),"#,
        r#"output: (color: "t"),"#,
    );
    for target in TARGETS {
        let export = |material, into: &str| {
            folder
                .run(&format!("export {material}.mat.ron --target {target} --into {into}{target}.nif -o out --replace"))
                .ok();
            folder.bytes(&format!("out/{target}.nif"))
        };
        export("Left", "");
        let both = export("Right", "");
        assert!(export("Left", "") == both);
        // In place, a material that changes and changes back reuses its blocks.
        folder.write("plain/Left.mat.ron", folder.bytes("Right.mat.ron"));
        folder.write("plain/b.png", folder.bytes("b.png"));
        let sizes = [(); 2].map(|()| [export("plain/Left", "out/"), export("Left", "out/")][1].len());
        assert_eq!(sizes[0], sizes[1]);
    }
    for seen in readers::read(&folder, TARGETS.map(|target| format!("out/{target}.nif"))) {
        assert_eq!((seen.texture("Right", "base"), seen.effects("Right").len()), ("right.dds", 0));
        assert_eq!(seen.lineage(seen.named("Left overlay 1")).last().unwrap()["name"], "Root");
    }
}

#[test]
#[ignore = "conformance"]
fn shapes_that_look_alike_are_one_material() {
    let folder = studio();
    models(&folder);
    for target in TARGETS {
        let [material] = &import(&folder, &format!("{target}.nif"), target)[..] else { panic!("one material") };
        let graph = folder.text(material);
        assert!(graph.contains(r#"shapes: ["Left", "Right"]"#), "{graph}");
        folder.write(material, graph.replacen("textures/old.tga", "textures/new.tga", 1));
        folder.run(&format!("export {material} --target {target} --into {target}.nif -o out")).ok();
    }
    for seen in readers::read(&folder, TARGETS.map(|target| format!("out/{target}.nif"))) {
        for shape in ["Left", "Right"] {
            let [effect] = seen.effects(shape)[..] else { panic!("one effect reaches it") };
            assert_eq!(
                [seen.texture(shape, "base"), seen.path(&effect["source_texture"])],
                ["textures\\new.tga", "textures\\sky.tga"]
            );
        }
    }
}

#[test]
#[ignore = "conformance"]
fn keys_that_follow_unknown_blocks_are_found() {
    let folder = studio();
    let [shape, data] = triangle("Left", 2, &[]);
    let root = object("NiNode", "Root", json!({"num_children": 2, "children": [1, 3]}));
    let blocks = json!([root, shape, data, object("NiCamera", "Eye", json!({}))]);
    readers::build(&folder, [1, 2].map(|i| (format!("{}.nif", TARGETS[i]), VERSIONS[i], blocks.clone())));
    layered(&folder, "Left");
    for target in &TARGETS[1..] {
        folder.run(&format!("export Left.mat.ron --target {target} --into {target}.nif -o out")).ok();
        let graph = folder.text(&import(&folder, &format!("out/{target}.nif"), target)[0]);
        assert!(graph.contains("velocity: (0.25, 0)") && graph.contains(r#""overlay""#), "{graph}");
    }
}

#[test]
fn a_name_that_matches_nothing_or_the_wrong_version_is_refused() {
    let folder = studio();
    folder.material("hull.mat.ron", "", "output: (color: 0.2),");
    folder.material("sail.mat.ron", "", "output: (color: 0.9),");
    folder.run("export hull.mat.ron sail.mat.ron --target morrowind --bundle ship -o .").ok();
    folder.material("mast.mat.ron", "", "output: (),");
    folder
        .run("export mast.mat.ron --target morrowind --into meshes/ship.nif -o out")
        .fails_with(&["\"mast\"", "\"hull\", \"sail\""]);
    folder
        .run("export hull.mat.ron --target oblivion --into meshes/ship.nif -o out")
        .fails_with(&["4.0.0.2", "--target morrowind"]);
    assert!(!folder.path("out/ship.nif").exists());
}

#[test]
fn names_and_paths_may_be_in_any_script() {
    let folder = studio();
    let nodes = r#""t": Texmap(image: "a.png", game_path: "textures/вода.dds"),"#;
    for (name, file) in [("水", "水"), ("Café", "café"), ("Meshes/x/Pool.NIF", "x/pool"), ("/", "material")] {
        folder.material("m.mat.ron", nodes, &format!(r#"name: "{name}", output: (color: "t"),"#));
        folder.run("export m.mat.ron --target morrowind -o out").ok();
        let patch = format!("export m.mat.ron --target morrowind --into out/meshes/{file}.nif -o again --json");
        let report = folder.run(&patch).ok().json();
        assert_eq!([&report["materials"][0]["name"], &report["materials"][0]["files"][1]], [name, "textures/вода.dds"]);
    }
}

#[test]
fn shapes_that_come_to_look_alike_keep_their_own_names_in_the_report() {
    let folder = studio();
    folder.material("hull.mat.ron", "", "output: (color: 0.2),");
    folder.material("sail.mat.ron", "", "output: (color: 0.9),");
    folder.run("export hull.mat.ron sail.mat.ron --target morrowind --bundle ship -o .").ok();
    folder.material("sail.mat.ron", "", "output: (color: 0.2),");
    let report = folder.run("export sail.mat.ron --target morrowind --into meshes/ship.nif -o out --json").ok().json();
    assert_eq!(report["materials"][0]["name"], "sail");
    assert_eq!(import(&folder, "out/ship.nif", "in"), ["in/ship/hull_2_shapes.mat.ron"]);
}
