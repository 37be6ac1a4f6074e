//! Graphs that must fit: exported, imported again, and drawn beside the original.

use fourpass_tests::Folder;

use crate::{ALL_SLOTS, TARGETS, import, pictures_differ, studio};

pub const LAYERS: &str = r#"
    "east": UvScroll(velocity: (0.25, 0)), "south": UvScroll(velocity: (0, 0.2)), "west": UvScroll(velocity: (-0.1, 0.1)),
    "still": Texmap(image: "a.png"), "mask": Texmap(image: "mask.png"), "vertex": VertexColor(),
    "a": Texmap(image: "a.png", uv: "east"), "b": Texmap(image: "b.png", uv: "south"), "c": Texmap(image: "c.png", uv: "west"),
    "cover": Texmap(image: "mask.png", uv: "south"), "other_cover": Texmap(image: "mask.png", uv: "west"),"#;

/// Exports `m.mat.ron`, imports it again, and holds its picture against that of `wanted`. Gives the import's text.
#[track_caller]
pub fn comes_back_as(folder: &Folder, target: &str, wanted: &str, mesh: &str) -> String {
    folder.run(&format!("export m.mat.ron --target {target} -o {target}")).ok();
    let [imported] = &import(folder, &format!("{target}/meshes/m.nif"), &format!("{target}-in"))[..] else {
        panic!("one material")
    };
    // Block compression alone costs up to 3.
    let error = pictures_differ(folder, [wanted, imported], &format!("--time 101.3 --mesh {mesh}"));
    assert!(error < 3.5, "{target}: {error}");
    folder.text(imported)
}

fn layered(nodes: &str, rest: &str) -> Folder {
    let folder = studio();
    folder.material("m.mat.ron", &format!("{LAYERS}\n{nodes}"), rest);
    folder
}

/// Gives the text of the Morrowind import.
#[track_caller]
fn fits(nodes: &str, rest: &str, mesh: &str) -> String {
    let folder = layered(nodes, rest);
    let [morrowind, ..] = TARGETS.map(|target| comes_back_as(&folder, target, "m.mat.ron", mesh));
    morrowind
}

/// The same for what Oblivion refuses until it is allowed all slots.
#[track_caller]
fn fits_with_all_slots(nodes: &str, output: &str, surface: &str, mesh: &str) -> String {
    let folder = layered(nodes, &format!("output: ({output}), surface: ({surface}),"));
    folder
        .run("export m.mat.ron --target oblivion -o out")
        .fails_with(&["does not fit oblivion", "`oblivion_slots: true`"]);
    fits(nodes, &format!("output: ({output}), surface: ({ALL_SLOTS}, {surface}),"), mesh)
}

const OUT: &str = r#"output: (color: "out"),"#;

#[test]
fn three_motions_fill_base_dark_and_glow() {
    let nodes = r#""ab": Multiply(a: "a", b: "b"), "out": Blend(mode: Add, base: "ab", layer: "c"),"#;
    for rest in [r#"output: (color: "out"), surface: (lighting: Unlit),"#, r#"output: (color: "ab", emissive: "c"),"#] {
        let graph = fits(nodes, rest, "quad");
        assert!(graph.contains(r#""dark""#) && graph.contains(r#""glow""#) && !graph.contains("overlay"), "{graph}");
    }
}

#[test]
fn a_lit_added_layer_comes_back_as_colour_and_a_glow_as_emissive() {
    let nodes = r#""dim": Multiply(a: "a", b: 0.3), "out": Blend(mode: Add, base: "dim", layer: "c"), "glow": Texmap(image: "c.png", uv: "south"),"#;
    let folder = layered(nodes, r#"output: (color: "out", emissive: "glow"),"#);
    for target in TARGETS {
        comes_back_as(&folder, target, "m.mat.ron", "quad");
        let imported = format!("{target}-in/m/m.mat.ron");
        let error = pictures_differ(&folder, ["m.mat.ron", &imported], "--mesh sphere --lit --orbit 150,0");
        assert!(error < 1.5, "{target}: {error}");
    }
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
    fits_with_all_slots(r#""out": Blend(base: "a", layer: "b", opacity: "mask.a"),"#, r#"color: "out""#, "", "quad");
}

#[test]
fn a_moving_surface_fades_under_a_still_mask() {
    fits_with_all_slots("", r#"color: "a", alpha: "mask.a""#, "blend: Alpha", "quad");
}

#[test]
fn the_dark_maps_alpha_multiplies_the_bases() {
    let product = r#""out": Multiply(a: "cover", b: "other_cover"),"#;
    let graph = fits_with_all_slots(product, r#"color: "out""#, "blend: Alpha", "quad");
    assert!(graph.contains(r#"b: "dark.a""#) && !graph.contains("overlay"), "{graph}");
    let alphas = r#""both": Multiply(a: "cover.a", b: "mask.a"),"#;
    fits_with_all_slots(alphas, r#"color: "cover", alpha: "both""#, "blend: Alpha", "quad");
}

#[test]
fn fresnel_bakes_into_the_sphere_map() {
    let lay_on = r#""out": Blend(mode: Add, base: "still", layer: (0.3, 0.6, 1), opacity: "rim"),"#;
    let rest = format!("{OUT} surface: ({ALL_SLOTS}),");
    let folder = layered(&format!(r#""rim": Fresnel(exponent: 2, max: 0.6), {lay_on}"#), &rest);
    // A sphere map is a ball seen from afar: at `r` from its centre, the facing is `sqrt(1 - 4 r^2)`. From near, that
    // is not quite the surface's, and no texture can make up for it.
    let on_ball = r#""uv": UvEnvironment(lookup: SphereMap), "r": Distance(a: "uv", b: (0.5, 0.5)),
        "rim": Expression(formula: "0.6 * (1 - sqrt(max(1 - 4 * a * a, 0))) ^ 2", a: "r"),"#;
    folder.material("ball.mat.ron", &format!("{LAYERS} {on_ball} {lay_on}"), &rest);
    for target in TARGETS {
        let graph = comes_back_as(&folder, target, "ball.mat.ron", "sphere");
        assert!(graph.contains("SphereMap") && graph.contains(r#""base": Texmap"#), "{graph}");
    }
}

#[test]
fn chrome_is_a_sphere_map_alone() {
    let nodes = r#""sphere": UvEnvironment(lookup: SphereMap), "out": Texmap(image: "a.png", uv: "sphere"),"#;
    fits_with_all_slots(nodes, r#"color: "out""#, "", "sphere");
}

#[test]
fn one_texel_stripes_scroll_in_step_for_an_hour() {
    let folder = studio();
    folder.image("stripes.png", 64, |x, y| [x as u8 % 2 * 255, y as u8 % 2 * 255, x as u8 % 2 * 255, 255]);
    for (tiling, speed) in [(1, 0.6531982421875), (1, 0.704461669921875), (3, 0.417596435546875)] {
        let nodes = format!(
            r#""tiled": UvTransform(tiling: {tiling}, offset: 0.123), "flow": UvScroll(uv: "tiled", velocity: ({speed}, 0)),
            "out": Texmap(image: "stripes.png", uv: "flow"),"#
        );
        folder.material("m.mat.ron", &nodes, OUT);
        for target in TARGETS {
            let report = folder.run(&format!("check m.mat.ron --target {target} --json")).ok().json();
            assert!(report["materials"][0]["error"]["mean"].as_f64().unwrap() < 0.5, "{target}: {report}");
        }
    }
}

#[test]
fn only_the_base_is_flipped_in_openmw() {
    let nodes =
        r#""sparks": AnimatedTexmap(frames: [(image: "c.png"), (image: "b.png")], frame_rate: 4, uv: "south"),"#;
    let output = r#"output: (color: "cover", emissive: "sparks"),"#;
    let graph = comes_back_as(&layered(nodes, output), "morrowind", "m.mat.ron", "quad");
    assert!(graph.contains(r#""layer": AnimatedTexmap"#), "{graph}");
    let see_through = layered(nodes, &format!("{output} surface: (blend: Alpha),"));
    see_through.run("export m.mat.ron --target morrowind -o out").fails_with(&["OpenMW", "`flip_any_slot: true`"]);
    let allowed = layered(nodes, &format!("{output} surface: (blend: Alpha, gamebryo: (flip_any_slot: true)),"));
    let graph = comes_back_as(&allowed, "morrowind", "m.mat.ron", "quad");
    assert!(graph.contains(r#""glow": AnimatedTexmap"#) && graph.contains("flip_any_slot: true"), "{graph}");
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
