//! A small edit of an import changes only what was edited, as PyFFI sees it.

use fourpass_tests::Folder;
use serde_json::{Value, json};

use crate::readers::{self, VERSIONS, assert_near, object, parts, source, triangle};
use crate::{TARGETS, import, studio, tint};

fn texturing(source: usize) -> Value {
    let map = json!({"source": source, "unknown_1": 257});
    json!({"type": "NiTexturingProperty", "apply_mode": 2, "has_base_texture": true, "base_texture": map})
}

/// `TARGET.nif`, whose three shapes share a material property and inherit a fog property. `Painted` has vertex colours,
/// and `Plain` has extra data.
fn models() -> Folder {
    let folder = studio();
    let ([mut plain, data], [other, _]) = (triangle("Plain", 2, &[3, 4]), triangle("Other", 2, &[3, 7]));
    let [painted, mut painted_data] = triangle("Painted", 10, &[4, 3]);
    painted_data["has_vertex_colors"] = json!(true);
    painted_data["vertex_colors"] = json!(vec![json!({"r": 1.0, "g": 0.5, "b": 1.0, "a": 1.0}); 3]);
    (plain["extra_data"], plain["num_extra_data_list"], plain["extra_data_list"]) = (json!(12), json!(1), json!([12]));
    let root = json!({"num_children": 3, "children": [1, 6, 9], "num_properties": 1, "properties": [11]});
    let blocks = json!([
        object("NiNode", "Root", root), plain, data,
        {
            "type": "NiMaterialProperty", "name": "Shared", "alpha": 1.0, "glossiness": 33.0,
            "ambient_color": {"r": 0.5, "g": 0.5, "b": 0.5}, "diffuse_color": {"r": 1.0, "g": 0.75, "b": 0.5},
        },
        texturing(5), source("a.png"), other, texturing(8), source("b.png"), painted, painted_data,
        {"type": "NiFogProperty", "flags": 1},
        {"type": "NiStringExtraData", "bytes_remaining": 7, "string_data": "NCO"},
    ]);
    let model = |(target, version)| (format!("{target}.nif"), version, blocks.clone());
    readers::build(&folder, TARGETS.into_iter().zip(VERSIONS).map(model));
    folder
}

fn export(folder: &Folder, material: &str, target: &str) {
    folder.run(&format!("export {material} --target {target} --into {target}.nif -o out")).ok();
}

fn differences(folder: &Folder, target: &str) -> Vec<String> {
    readers::differences(folder, &format!("{target}.nif"), &format!("out/{target}.nif"))
}

const COLORS: [&str; 2] = ["NiMaterialProperty.ambient_color", "NiMaterialProperty.diffuse_color"];

#[test]
#[ignore = "conformance"]
fn a_tint_changes_a_colour_or_the_texture_that_it_is_baked_into_and_earlier_ones_stay() {
    let folder = models();
    for target in TARGETS {
        let [plain, _, painted] = &import(&folder, &format!("{target}.nif"), target)[..] else { panic!("three") };
        tint(&folder, plain, "(0.5, 1, 0.25)");
        export(&folder, plain, target);
        assert_eq!(differences(&folder, target), COLORS);
        tint(&folder, painted, "(1, 0.5, 1)");
        export(&folder, painted, target);
        assert_eq!(differences(&folder, target), [COLORS[0], COLORS[1], "NiSourceTexture.file_name"]);
    }
    for seen in readers::read(&folder, TARGETS.map(|target| format!("out/{target}.nif"))) {
        let diffuse = |shape| parts(&seen.property(shape, "NiMaterialProperty")["diffuse_color"], "rgb");
        assert_eq!([diffuse("Plain"), diffuse("Other")], [[0.5, 0.75, 0.125], [1.0, 0.75, 0.5]]);
        assert_eq!(seen.texture("Plain", "base"), "a.png");
        let file = format!("out/{}", seen.texture("Painted", "base").replace('\\', "/"));
        let baked = fourpass_image::decode(&folder.bytes(&file), file.as_ref()).unwrap().remove(0);
        for (old, new) in folder.picture("a.png").pixels().zip(baked.pixels()) {
            let [red, green, blue, alpha] = old.0.map(f64::from);
            assert_near(&new.0.map(f64::from), &[red, green / 2.0, blue, alpha], 0.5);
        }
    }
}

#[test]
#[ignore = "conformance"]
fn a_setting_adds_or_changes_only_its_own_property() {
    let folder = models();
    for target in TARGETS {
        let material = &import(&folder, &format!("{target}.nif"), target)[0];
        let text = folder.text(material).replace("surface: (", "surface: (double_sided: true, ");
        folder.write(material, text);
        export(&folder, material, target);
        assert_eq!(differences(&folder, target), ["NiStencilProperty"]);
    }
    for seen in readers::read(&folder, TARGETS.map(|target| format!("out/{target}.nif"))) {
        assert_eq!(seen.property("Plain", "NiStencilProperty")["draw_mode"], 3);
        assert!(seen.property("Other", "NiStencilProperty").is_null());
    }
}

#[test]
fn a_tint_reaches_keys_frames_decals_glow_and_sphere_maps_without_a_fit() {
    let folder = studio();
    let layers = r#""a": Texmap(image: "a.png"), "c": Texmap(image: "c.png"), "east": UvScroll(velocity: (0.25, 0)),
        "cover": Texmap(image: "mask.png", uv: "east"), "vertex": VertexColor(), "dim": Multiply(a: "c", b: (1, 1, 0.5)),
        "sphere": UvEnvironment(lookup: SphereMap), "sky": Texmap(image: "c.png", uv: "sphere"),
        "frames": AnimatedTexmap(frames: [(image: "a.png"), (image: "b.png")], frame_rate: 2),"#;
    let cases = [
        (r#""pulse": Wave(base: 0.6, amplitude: 0.3), "out": Multiply(a: "a", b: "pulse"),"#, "Scene"),
        (r#""out": Multiply(a: "frames", b: "vertex"),"#, "Scene"),
        (r#""out": Blend(base: "a", layer: "cover"),"#, "Scene"),
        (
            r#""glow": Texmap(image: "c.png", uv: "east"), "out": Blend(mode: Add, base: "dim", layer: "glow"),"#,
            "Unlit",
        ),
        (r#""out": Blend(mode: Add, base: "dim", layer: "sky"),"#, "Scene"),
        (r#""out": Multiply(a: "vertex", b: 1),"#, "Scene"),
    ];
    for (index, (nodes, lighting)) in cases.into_iter().enumerate() {
        let rest = format!(r#"output: (color: "out"), surface: (lighting: {lighting}, {}),"#, crate::ALL_SLOTS);
        folder.material("m.mat.ron", &format!("{layers} {nodes}"), &rest);
        for target in TARGETS {
            let place = format!("{target}{index}");
            folder.run(&format!("export m.mat.ron --target {target} -o {place}")).ok();
            let material = &import(&folder, &format!("{place}/meshes/m.nif"), &format!("{place}/in"))[0];
            tint(&folder, material, "(0.9, 0.6, 0.3)");
            let into = format!("--target {target} --into {place}/meshes/m.nif -o {place}/out");
            let report = folder.run(&format!("export {material} {into}")).ok().stdout;
            assert!(report.contains("with the edits put in"), "{place}: {report}");
            let patched = format!("{place}/out/m.nif");
            let error = crate::pictures_differ(&folder, [material, &patched], "--time 0.7 --mesh terrain");
            assert!(error < 0.6, "{place}: {error}");
        }
    }
}

#[test]
fn a_tint_of_one_map_among_several_is_baked_into_that_map_without_a_fit() {
    let folder = studio();
    let nodes = r#""a": Texmap(image: "a.png"), "east": UvScroll(velocity: (0.25, 0)), "cover": Texmap(image: "mask.png", uv: "east"),
        "sphere": UvEnvironment(lookup: SphereMap), "sky": Texmap(image: "c.png", uv: "sphere"),
        "covered": Blend(base: "a", layer: "cover"), "out": Blend(mode: Add, base: "covered", layer: "sky"),"#;
    folder.material("m.mat.ron", nodes, &format!(r#"output: (color: "out"), surface: ({}),"#, crate::ALL_SLOTS));
    folder.run("export m.mat.ron --target gamebryo -o game").ok();
    let material = &import(&folder, "game/meshes/m.nif", "in")[0];
    let imported = folder.text(material);
    for node in ["base", "decal0", "environment"] {
        let start = format!(r#""{node}": Texmap("#);
        folder.write(material, imported.replace(&start, &format!("{start}multiply: (0.9, 0.6, 0.3), ")));
        let report =
            folder.run(&format!("export {material} --target gamebryo --into game/meshes/m.nif -o {node}")).ok();
        assert!(report.stdout.contains("with the edits put in"), "{node}: {}", report.stdout);
        let error = crate::pictures_differ(&folder, [material, &format!("{node}/m.nif")], "--time 0.7 --mesh terrain");
        assert!(error < 0.6, "{node}: {error}");
    }
}

#[test]
fn a_tint_goes_round_a_missing_sphere_map_and_is_refused_for_a_missing_decal() {
    let folder = studio();
    let layers = r#""a": Texmap(image: "c.png", game_path: "a.dds"), "scratches": Texmap(game_path: "scratches.dds"),
        "sphere": UvEnvironment(lookup: SphereMap), "sky": Texmap(game_path: "sky.dds", uv: "sphere"),"#;
    let rest = format!(r#"output: (color: "out", alpha: 0.5), surface: (blend: Alpha, {}),"#, crate::ALL_SLOTS);
    let [shiny, scratched] = [
        ("shiny", r#"mode: Add, layer: "sky", ignore_alpha: true"#),
        ("scratched", r#"layer: "scratches", opacity: 1"#),
    ]
    .map(|(name, layer)| {
        folder.material(&format!("{name}.mat.ron"), &format!(r#"{layers} "out": Blend(base: "a", {layer}),"#), &rest);
        folder.run(&format!("export {name}.mat.ron --target gamebryo -o game")).ok();
        let material = import(&folder, &format!("game/meshes/{name}.nif"), "in").remove(0);
        tint(&folder, &material, "(0.9, 0.6, 0.3)");
        folder.run(&format!("export {material} --target gamebryo --into game/meshes/{name}.nif -o out"))
    });
    shiny.ok();
    assert!(folder.text(&import(&folder, "out/shiny.nif", "again")[0]).contains(r#""gloss""#));
    scratched.fails_with(&["missing", "scratches.dds", "--game"]);
}

#[test]
#[ignore = "conformance"]
fn a_tint_in_the_texmap_itself_changes_only_the_colours() {
    let folder = models();
    for target in TARGETS {
        let plain = &import(&folder, &format!("{target}.nif"), target)[0];
        folder.write(plain, folder.text(plain).replace("Texmap(", "Texmap(multiply: (0.5, 1, 0.25), "));
        export(&folder, plain, target);
        assert_eq!(differences(&folder, target), COLORS);
    }
}
