//! Graphs to Quake 3 scripts.

use crate::*;

const A: &str = r#""a": Texmap(image: "textures/t/a.tga"),"#;
pub const UNLIT: &str = "surface: (lighting: Unlit)";

fn moved(uv: &str) -> String {
    format!(r#""uv": {uv}, "a": Texmap(image: "textures/t/a.tga", uv: "uv"),"#)
}

#[test]
fn light_is_what_mappers_expect() {
    let folder = studio();
    let script = |rest: &str| exported(&folder, "quake3", A, &format!(r#"output: (color: "a"), {rest}"#));
    assert_has(
        &script(""),
        &[
            "textures/fourpass/m {",
            "qer_editorimage",
            "rgbGen identity } { map $lightmap blendFunc filter rgbGen identity }",
        ],
    );
    assert_has(&script(r#"name: "models/m""#), &["rgbGen lightingDiffuse } }"]);
    assert_has(&script(UNLIT), &["surfaceparm nolightmap", "rgbGen identityLighting } }"]);
    assert_has(
        &script("surface: (blend: Add, double_sided: true)"),
        &["surfaceparm trans", "cull none", "blendFunc add rgbGen identityLighting } }"],
    );
}

#[test]
fn a_surface_that_writes_only_depth_still_has_a_stage() {
    let script = exported(&studio(), "quake3", A, r#"output: (color: "a"), surface: (color_write: false)"#);
    assert_has(&script, &["{ map $whiteimage blendFunc GL_ZERO GL_ONE depthWrite"]);
}

#[test]
fn motion_takes_the_fewest_tc_mods() {
    let folder = studio();
    let cases = [
        ("UvScroll(velocity: (0.25, -0.5))", "identityLighting tcMod scroll 0.25 -0.5 }"),
        ("UvRotate(speed: 45)", "identityLighting tcMod rotate 45 }"),
        ("UvWibble(velocity: (0.5, 0), tiling: (2, 3))", "identityLighting tcMod scale 2 3 tcMod scroll 0.5 0 }"),
        ("UvTurbulence(amplitude: 0.25, frequency: 2, phase: 0.125)", "identityLighting tcMod turb 0 0.25 0.125 2 }"),
        ("UvEnvironment()", "identityLighting tcGen environment }"),
    ];
    for (uv, wanted) in cases {
        assert_has(&exported(&folder, "quake3", &moved(uv), &format!(r#"output: (color: "a"), {UNLIT}"#)), &[wanted]);
    }
}

#[test]
fn scrolls_whose_wraps_show_come_back_in_as_many_tc_mods() {
    let folder = studio();
    let mods = "tcMod scroll 0.8 -0.4\ntcMod transform 0.75 0.5 -0.25 1 0 0\ntcMod scroll 0.3 0.1\n";
    let script = refitted(&folder, &format!("{{ map textures/t/a.tga\n{mods} }}"));
    assert_has(&script, &[&format!("identityLighting {} }}", words(mods))]);
}

#[test]
fn every_kind_of_stage_comes_back_from_the_graph_alone() {
    let folder = studio();
    let stages = [
        "map textures/t/a.tga blendFunc GL_ZERO GL_ONE_MINUS_SRC_COLOR rgbGen exactVertex",
        "map textures/t/b.tga blendFunc GL_DST_COLOR GL_SRC_ALPHA rgbGen identity alphaGen lightingSpecular",
        "map textures/t/a.tga blendFunc GL_DST_COLOR GL_SRC_COLOR rgbGen identity tcGen lightmap",
        "map $whiteimage rgbGen wave sin 0.5 0.25 0 2",
    ];
    for stage in stages.map(|stage| format!("{{ {stage} }}")) {
        assert_has(&refitted(&folder, &stage), &[&format!("x {{ {stage} }}")]);
    }
}

#[test]
fn every_deform_comes_back_from_the_graph_alone() {
    let folder = studio();
    let deforms = ["wave 80 triangle 2 8 0.25 3", "move 0 0.5 1 sin 1 5 0 2", "bulge 4 2 0.75", "autosprite2"];
    for deform in deforms.map(|deform| format!("deformVertexes {deform}")) {
        assert_has(&refitted(&folder, &format!("{deform}\n{{ map textures/t/a.tga }}")), &[&deform]);
    }
    folder.material("game/m.mat.ron", A, r#"output: (color: "a", vertex_offset: "a")"#);
    folder.run("export game/m.mat.ron --target quake3 -o refused").fails_with(&["m.mat.ron:", "cannot move vertices"]);
}

#[test]
fn text_that_would_break_out_of_its_place_is_refused() {
    let folder = studio();
    let long = format!(r#"name: "{}""#, "n".repeat(64));
    let cases = [
        (r#"name: "x { } y""#, "holds '{'"),
        (r#"name: "x\" y""#, "holds"),
        (r#"name: "x.tga""#, "ends like a file name"),
        (&long, "holds 63"),
        (r#"surface: (quake3: (keywords: ["light 1 } evil {"]))"#, "holds '}'"),
        (r#"surface: (quake3: (surface_parms: ["a\nb"]))"#, "several lines"),
        (r#"surface: (quake3: (sky: (outer_box: "a}")))"#, "holds '}'"),
    ];
    for (rest, cause) in cases {
        folder.material("game/m.mat.ron", A, &format!(r#"output: (color: "a"), {rest}"#));
        folder.run("export game/m.mat.ron --target quake3 -o out").fails_with(&["m.mat.ron:", cause]);
    }
    folder.material(
        "game/m.mat.ron",
        r#""a": Texmap(image: "textures/t/a.tga", game_path: "../up.tga"),"#,
        r#"output: (color: "a")"#,
    );
    folder.run("export game/m.mat.ron --target quake3 -o out").fails_with(&["not inside"]);
    assert!(!folder.path("out").exists());
    assert_has(&exported(&folder, "quake3", A, r#"output: (color: "a"), name: "a b//c""#), &["\"a b//c\" {"]);
}

#[test]
fn exports_accumulate_in_an_archive_and_share_images() {
    let folder = studio();
    for name in ["one", "two", "one"] {
        folder.material(&format!("game/{name}.mat.ron"), A, r#"output: (color: "a")"#);
        folder.run(&format!("export game/{name}.mat.ron --target quake3 -o out/mine.pk3 --bundle mine")).ok();
    }
    let files = unpacked(&folder, "out/mine.pk3");
    let [(script, text), (image, _)] = &files[..] else { panic!("{} files", files.len()) };
    assert_eq!(script, "scripts/mine.shader");
    assert_eq!(
        ["fourpass/one\n", "fourpass/two\n", &format!("map {image}")].map(|part| text.matches(part).count()),
        [1, 1, 2]
    );
}

#[test]
fn convert_is_an_import_and_an_export() {
    let folder = studio();
    let stages = "{ map textures/t/a.tga\ntcMod scroll 0.1 0.2\n} { map textures/t/b.tga blendFunc blend alphaGen wave sin 0.5 0.5 0.25 2 }";
    folder.write("game/scripts/s.shader", format!("wall {{ {stages} }}"));
    folder.run("convert game/scripts/s.shader --target celestial -o out").ok();
    assert_has(
        &folder.text("out/wall.material"),
        &["onlyColorMap", "SCROLL 0.1 0.2", "blend ALPHA", "alphaDeform PULSE SIN 0.5 0.5 2 0.25"],
    );
    assert_alike(&folder, "game/scripts/s.shader", "out/wall.material");
    folder.write("game/scripts/sky.shader", "sky { { map textures/t/a.tga\ntcMod scroll -0.013 0.04\n} }");
    folder.run("convert game/scripts/sky.shader --target thug2 -o skate").ok();
    folder.run("convert out/wall.material --target quake3 -o back").ok();
    assert_alike(&folder, "game/scripts/s.shader", "back/scripts/fourpass_wall.shader");
}

#[test]
fn unusual_stacks_come_back_as_they_were() {
    let folder = studio();
    let [a, b] = ["a", "b"].map(|image| format!("map textures/t/{image}.tga"));
    let base = format!("{{ {a} rgbGen identityLighting }}");
    let light = "{ map $lightmap blendFunc filter rgbGen identity }";
    let flash = format!("{{ {a} blendFunc add rgbGen wave sawtooth 0 1 0 2 }}");
    let shaders = [
        format!("{{ {b} alphaFunc LT128 rgbGen identityLighting }}"),
        format!("{base} {{ map gone.tga blendFunc add alphaFunc LT128 rgbGen identityLighting }}"),
        format!("{base} {{ {b} blendFunc blend alphaFunc LT128 rgbGen identityLighting tcMod rotate 5\n}}"),
        format!(
            "{{ {a} rgbGen identityLighting tcMod turb 0 0.1 0 0.3\ntcMod scale 2 3\ntcMod turb 0 0.05 0.2 0.7\n}}"
        ),
        format!(
            "{{ {b} blendFunc GL_ONE GL_SRC_ALPHA alphaFunc GE128 depthWrite rgbGen identity }} \
             {{ map $lightmap blendFunc filter depthFunc equal rgbGen identity }}"
        ),
        format!(
            "{{ map $lightmap rgbGen identity }} \
             {{ {b} blendFunc GL_DST_COLOR GL_SRC_ALPHA rgbGen identity alphaGen lightingSpecular }} {light}"
        ),
        format!(
            "{{ {a} rgbGen identity }} {{ map textures/t/c.tga blendFunc add rgbGen identity tcMod rotate 5\n}} \
             {{ map $lightmap blendFunc GL_DST_COLOR GL_ONE rgbGen identity }} {{ {b} blendFunc blend rgbGen identity }} {light}"
        ),
        format!("{flash} {flash}"),
    ];
    for stages in shaders {
        assert_has(&refitted(&folder, &stages), &[&format!("x {{ {} }}", words(&stages))]);
    }
    let confined =
        format!("{{ {b} alphaFunc LT128 }} {{ map textures/t/c.tga blendFunc add depthFunc equal tcMod rotate 5\n}}");
    assert_has(&refitted(&folder, &confined), &["alphaFunc GE128", "depthFunc equal"]);
}

#[test]
fn a_wibble_scrolls_and_sways_at_two_frequencies() {
    let folder = studio();
    for velocity in ["(0.05, 0)", "(0, -0.04)", "(0.03, 0.02)", "(0.05, -0.04)"] {
        let uv = format!("UvWibble(velocity: {velocity}, amplitude: (0.02, 0.02), frequency: (2, 1.5), tiling: 2)");
        let script = exported(&folder, "quake3", &moved(&uv), &format!(r#"output: (color: "a"), {UNLIT}"#));
        assert_eq!(["tcMod", "animMap"].map(|word| script.matches(word).count()), [4, 0], "{script}");
        assert_alike(&folder, "game/m.mat.ron", "out/scripts/fourpass_m.shader");
    }
}

#[test]
fn deforms_are_found_however_the_graph_is_built_and_only_if_they_are_sums_of_waves() {
    let folder = studio();
    let graph = |moved: &str| {
        let parts =
            r#""n": Normal(), "w": Wave(base: 1, amplitude: 2, frequency: 3), "along": Multiply(a: "n", b: "w"),"#;
        format!(r#"{parts} "moved": {moved},"#)
    };
    let rest = r#"output: (color: 0.5, vertex_offset: "moved")"#;
    let script = exported(&folder, "quake3", &graph(r#"Subtract(a: (0, 0, 4), b: "along")"#), rest);
    assert_has(&script, &["wave 1000000000 sin -1 -2 0 3", "move 0 0 1 sin 4 0 0 0"]);
    let refused = [
        r#"Multiply(a: "along", b: "w")"#,
        r#"Multiply(a: "along", b: (1, 2, 1))"#,
        r#"Multiply(a: "along", b: "n")"#,
        r#"Max(a: "w", b: 0)"#,
    ];
    for moved in refused {
        folder.material("game/m.mat.ron", &graph(moved), rest);
        folder.run("check game/m.mat.ron --target quake3").fails_with(&["not a sum of the game's waves"]);
    }
}

#[test]
fn a_sprite_counts_among_the_three_deforms() {
    let folder = studio();
    let nodes = r#""x": Wave(frequency: 1), "y": Wave(frequency: 2), "z": Wave(frequency: 3),
        "moved": Combine(x: "x", y: "y", z: "z"),"#;
    let output = r#"output: (color: 0.5, vertex_offset: "moved.xyz")"#;
    assert_eq!(exported(&folder, "quake3", nodes, output).matches("deformVertexes move").count(), 3);
    folder.material("game/m.mat.ron", nodes, &format!("{output}, surface: (quake3: (sprite: FacesCamera))"));
    folder.run("check game/m.mat.ron --target quake3").fails_with(&["at most 3 deforms"]);
}
