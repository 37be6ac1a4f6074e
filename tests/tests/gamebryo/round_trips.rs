//! Graphs that must fit: exported, imported again, and drawn beside the original.

use crate::{TARGETS, import, pictures_differ, studio, text};

const LAYERS: &str = r#"
    "east": UvScroll(velocity: (0.25, 0)), "south": UvScroll(velocity: (0, 0.2)), "west": UvScroll(velocity: (-0.1, 0.1)),
    "still": Texmap(image: "a.png"), "mask": Texmap(image: "mask.png"), "vertex": VertexColor(),
    "a": Texmap(image: "a.png", uv: "east"), "b": Texmap(image: "b.png", uv: "south"), "c": Texmap(image: "c.png", uv: "west"),
    "cover": Texmap(image: "mask.png", uv: "south"), "other_cover": Texmap(image: "mask.png", uv: "west"),"#;

/// Gives the text of the Morrowind import.
#[track_caller]
fn fits(nodes: &str, rest: &str, mesh: &str) -> String {
    let folder = studio();
    folder.material("m.mat.ron", &format!("{LAYERS}\n{nodes}"), rest);
    let texts = TARGETS.map(|target| {
        folder.run(&format!("export m.mat.ron --target {target} -o {target}")).ok();
        let [imported] = &import(&folder, &format!("{target}/meshes/m.nif"), &format!("{target}-in"))[..] else {
            panic!("one material")
        };
        // Block compression alone costs up to 3. A sphere map also misses some of the rim, seen from so near.
        let error = pictures_differ(&folder, ["m.mat.ron", imported], &format!("--time 101.3 --mesh {mesh}"));
        assert!(error < if mesh == "sphere" { 5.0 } else { 3.5 }, "{target}: {error}");
        text(&folder, imported)
    });
    texts[0].clone()
}

const OUT: &str = r#"output: (color: "out"),"#;

#[test]
fn three_motions_fill_base_dark_and_glow() {
    let graph =
        fits(r#""ab": Multiply(a: "a", b: "b"), "out": Blend(mode: Add, base: "ab", layer: "c"),"#, OUT, "quad");
    assert!(graph.contains(r#""dark""#) && graph.contains(r#""glow""#) && !graph.contains("overlay"), "{graph}");
}

#[test]
fn a_dimmed_base_is_dimmed_before_the_detail_map_doubles_it() {
    fits(
        r#""dim": Multiply(a: "a", b: (0.3, 0.5, 0.7)), "out": Blend(mode: Modulate2x, base: "dim", layer: "b"),"#,
        OUT,
        "quad",
    );
}

#[test]
fn a_second_decal_takes_an_overlay_in_morrowind() {
    let graph = fits(
        r#""one": Blend(base: "a", layer: "cover"), "out": Blend(base: "one", layer: "other_cover"),"#,
        OUT,
        "quad",
    );
    assert!(graph.contains(r#""decal0""#) && graph.contains(r#""overlay""#), "{graph}");
}

#[test]
fn a_still_mask_shows_a_moving_layer() {
    fits(r#""out": Blend(base: "a", layer: "b", opacity: "mask.a"),"#, OUT, "quad");
}

#[test]
fn a_moving_surface_fades_under_a_still_mask() {
    fits("", r#"output: (color: "a", alpha: "mask.a"), surface: (blend: Alpha),"#, "quad");
}

#[test]
fn the_dark_maps_alpha_multiplies_the_bases() {
    let graph = fits(
        r#""out": Multiply(a: "cover", b: "other_cover"),"#,
        r#"output: (color: "out"), surface: (blend: Alpha),"#,
        "quad",
    );
    assert!(graph.contains(r#"b: "dark.a""#) && !graph.contains("overlay"), "{graph}");
    fits(
        r#""both": Multiply(a: "cover.a", b: "mask.a"),"#,
        r#"output: (color: "cover", alpha: "both"), surface: (blend: Alpha),"#,
        "quad",
    );
}

#[test]
fn fresnel_bakes_into_the_sphere_map() {
    let nodes = r#""rim": Fresnel(exponent: 2, max: 0.6), "out": Blend(mode: Add, base: "still", layer: (0.3, 0.6, 1), opacity: "rim"),"#;
    let graph = fits(nodes, OUT, "sphere");
    assert!(graph.contains("SphereMap") && graph.contains(r#""base": Texmap"#), "{graph}");
}

#[test]
fn chrome_is_a_sphere_map_alone() {
    fits(r#""sphere": UvEnvironment(lookup: SphereMap), "out": Texmap(image: "a.png", uv: "sphere"),"#, OUT, "sphere");
}

#[test]
fn terrain_is_painted_by_vertex_alpha() {
    fits(
        r#""rock": Texmap(image: "b.png"), "out": Blend(base: "still", layer: "rock", opacity: "vertex.a"),"#,
        OUT,
        "terrain",
    );
}

#[test]
fn a_tint_goes_with_vertex_colours() {
    let nodes = r#""tinted": Multiply(a: "still", b: (1, 0.5, 0.25)), "out": Multiply(a: "tinted", b: "vertex"),"#;
    fits(nodes, OUT, "terrain");
    fits(nodes, r#"output: (color: "out"), surface: (lighting: Unlit),"#, "terrain");
}

#[test]
fn a_skewed_texture_gets_a_uv_set_of_its_own() {
    let nodes = r#""skew": UvMatrix(u_axis: (1, 0.37)), "flow": UvScroll(uv: "skew", velocity: 0.1), "out": Texmap(image: "b.png", uv: "flow"),"#;
    assert!(fits(nodes, OUT, "quad").contains("UvMatrix"));
}

#[test]
fn additive_layers_need_no_solid_surface() {
    let nodes = r#""dim": Multiply(a: "a", b: 0.3), "ac": Add(a: "dim", b: "c"), "d": Texmap(image: "c.png", uv: "south"), "out": Add(a: "ac", b: "d"),"#;
    fits(nodes, r#"output: (color: "out"), surface: (blend: Add, lighting: Unlit),"#, "quad");
}

#[test]
fn what_the_engine_cannot_draw_is_refused() {
    let folder = studio();
    let nodes = format!(
        r#"{LAYERS} "one": Blend(base: "a", layer: "cover"), "out": Blend(base: "one", layer: "other_cover"),"#
    );
    folder.material("glass.mat.ron", &nodes, r#"output: (color: "out", alpha: 0.5), surface: (blend: Alpha),"#);
    folder.run("export glass.mat.ron --target morrowind -o out").fails_with(&["glass.mat.ron", "overlay"]);
    folder.material("deep.mat.ron", "", "output: (), surface: (depth_test: Greater),");
    folder.run("export deep.mat.ron --target morrowind -o out").fails_with(&["depth"]);
    assert!(!folder.path("out/meshes").exists());
}

#[test]
fn oblivion_finds_its_normal_map_by_name_and_warns_of_other_slots() {
    let folder = studio();
    folder.image("normal.png", 4, |_, _| [128, 204, 230, 255]);
    let nodes = format!(r#"{LAYERS} "texel": Texmap(image: "normal.png"), "tilt": NormalMap(color: "texel"),"#);
    folder.material(
        "m.mat.ron",
        &nodes,
        r#"output: (color: "still", normal: "tilt", specular: "mask.a", emissive: "c"),"#,
    );
    let run = folder.run("export m.mat.ron --target oblivion -o out --json").ok();
    assert!(run.stderr.contains("unconfirmed") && run.stderr.contains("glow"), "{}", run.stderr);
    let report = run.json();
    let files: Vec<_> =
        report["materials"][0]["files"].as_array().unwrap().iter().filter_map(|file| file.as_str()).collect();
    let normal = files.iter().find(|file| file.ends_with("_n.dds")).unwrap();
    assert!(files.contains(&&*normal.replace("_n.dds", ".dds")), "{files:?}");
    let image =
        fourpass_image::decode(&crate::bytes(&folder, &format!("out/{normal}")), normal.as_ref()).unwrap().remove(0);
    let (texel, strength) = (image[(8, 3)], folder.picture("mask.png")[(8, 3)][3]);
    assert!(texel[1].abs_diff(255 - 204) <= 1 && texel[3].abs_diff(strength) <= 1, "{texel:?}");
}

#[test]
fn an_edit_in_oblivion_keeps_the_names_of_the_base_and_its_normal_map() {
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
    let written = fourpass_image::decode(&crate::bytes(&folder, "out/textures/cape_n.dds"), "n.dds".as_ref()).unwrap();
    assert!(written[0] == folder.picture("normal.png"), "the strength of its highlights is kept too");
}
