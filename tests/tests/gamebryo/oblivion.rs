//! What is particular to Oblivion: normal maps, and one texture to a shape.

use crate::readers;
use crate::round_trips::LAYERS;
use crate::studio;

#[test]
#[ignore = "conformance"]
fn each_shape_has_only_a_base_texture_on_its_only_uv_set() {
    let folder = studio();
    let nodes = format!(
        r#"{LAYERS} "turn": UvTransform(angle: 30), "turned": Texmap(image: "b.png", uv: "turn"),
        "dark": Multiply(a: "turned", b: "a"), "out": Blend(base: "dark", layer: "cover"),"#
    );
    folder.material("m.mat.ron", &nodes, r#"output: (color: "out", emissive: "c"),"#);
    let said = folder.run("export m.mat.ron --target oblivion -o out").ok().stderr;
    assert!(!said.contains("warning"), "{said}");
    let seen = &readers::read(&folder, ["out/meshes/m.nif"])[0];
    let of_kind = |kind: &'static str| seen.blocks().iter().filter(move |block| block["type"] == kind);
    assert_eq!([of_kind("NiTexturingProperty").count(), of_kind("NiTextureEffect").count()], [4, 0]);
    for texturing in of_kind("NiTexturingProperty") {
        let fields = texturing.as_object().unwrap();
        let filled: Vec<_> =
            fields.iter().filter(|&(name, is_set)| name.starts_with("has_") && is_set == true).collect();
        assert!(matches!(filled[..], [(name, _)] if name == "has_base_texture"), "{filled:?}");
        assert_eq!(texturing["base_texture"]["uv_set"], 0);
    }
    assert!(of_kind("NiTriShapeData").all(|data| data["num_uv_sets"] == 1));
}

#[test]
fn the_normal_map_is_named_after_the_base() {
    let folder = studio();
    folder.image("normal.png", 4, |_, _| [128, 204, 230, 255]);
    let nodes = format!(r#"{LAYERS} "texel": Texmap(image: "normal.png"), "tilt": NormalMap(color: "texel"),"#);
    folder.material(
        "m.mat.ron",
        &nodes,
        r#"output: (color: "still", normal: "tilt", specular: "mask.a", emissive: "c"),"#,
    );
    let run = folder.run("export m.mat.ron --target oblivion -o out --json").ok();
    let report = run.json();
    let files: Vec<_> =
        report["materials"][0]["files"].as_array().unwrap().iter().filter_map(|file| file.as_str()).collect();
    let normal = files.iter().find(|file| file.ends_with("_n.dds")).unwrap();
    assert!(files.contains(&&*normal.replace("_n.dds", ".dds")), "{files:?}");
    let image = fourpass_image::decode(&folder.bytes(&format!("out/{normal}")), normal.as_ref()).unwrap().remove(0);
    let (texel, strength) = (image[(8, 3)], folder.picture("mask.png")[(8, 3)][3]);
    assert!(texel[1].abs_diff(255 - 204) <= 1 && texel[3].abs_diff(strength) <= 1, "{texel:?}");
}

#[test]
fn an_edit_keeps_the_names_of_the_base_and_its_normal_map() {
    let folder = studio();
    folder.image("normal.png", 32, |x, y| [100 + x as u8 * 2, 110 + y as u8, 245, x as u8 * 8]);
    let nodes = r#""t": Texmap(image: "a.png", game_path: "textures/cape.dds"), "out": Multiply(a: "t", b: (1, 0.5, 0.5)),
        "texel": Texmap(image: "normal.png", game_path: "textures/cape_n.dds"), "tilt": NormalMap(color: "texel", encoding: GreenDown),"#;
    folder.material("m.mat.ron", nodes, r#"output: (color: "out", normal: "tilt"),"#);
    let report = folder.run("export m.mat.ron --target oblivion -o out --json").ok().json();
    assert_eq!(
        report["materials"][0]["files"],
        serde_json::json!(["meshes/m.nif", "textures/cape.dds", "textures/cape_n.dds"])
    );
    let written = fourpass_image::decode(&folder.bytes("out/textures/cape_n.dds"), "n.dds".as_ref()).unwrap();
    assert!(written[0] == folder.picture("normal.png"), "the strength of its highlights is kept too");
}

#[test]
fn a_normal_map_that_the_game_has_is_not_written_and_still_counts_in_the_proof() {
    let folder = studio();
    folder.image("normal.png", 32, |x, y| [60 + x as u8 * 4, 110 + y as u8, 225, 255]);
    let nodes = r#""t": Texmap(image: "a.png", game_path: "textures/cape.dds"),
        "texel": Texmap(image: "normal.png", game_path: "textures/cape_n.dds"), "tilt": NormalMap(color: "texel", encoding: GreenDown),"#;
    folder.material("m.mat.ron", nodes, r#"output: (color: "t", normal: "tilt"),"#);
    folder.run("export m.mat.ron --target oblivion -o game").ok();
    let material = &crate::import(&folder, "game/meshes/m.nif", "in")[0];
    assert!(folder.text(material).contains("NormalMap"));
    let report = folder.run(&format!("export {material} --target oblivion --game game -o out --json")).ok().json();
    assert_eq!(report["materials"][0]["files"], serde_json::json!(["meshes/m.nif"]));
    assert!(report["materials"][0]["error"]["mean"].as_f64().unwrap() < 0.5, "{report}");
}

#[test]
fn a_tint_on_a_missing_texture_with_vertex_colours_is_refused_by_its_cause() {
    let folder = studio();
    let nodes = r#""t": Texmap(game_path: "jar.dds"), "vertex": VertexColor(), "painted": Multiply(a: "t", b: "vertex.rgb"),
        "out": Multiply(a: "painted", b: (0.5, 1, 0.7)),"#;
    folder.material("m.mat.ron", nodes, r#"output: (color: "out"),"#);
    let run =
        folder.run("check m.mat.ron --target oblivion").fails_with(&["tint must be baked", "missing", "`--game`"]);
    assert!(!run.stderr.contains("oblivion_slots"), "{}", run.stderr);
}
