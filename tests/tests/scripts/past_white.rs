//! Sums that pass white under a lightmap. `opengl1` clips them after each stage, and `opengl2` only at the end.

use crate::*;

/// Red runs from 27 to 227 in both, so their sum often passes white.
fn sum(clamp: bool) -> String {
    format!(
        r#""a": Texmap(image: "textures/t/a.tga"), "flow": UvScroll(velocity: (0.1, 0)),
        "c": Texmap(image: "textures/t/c.tga", uv: "flow"), "sum": Blend(mode: Add, base: "a", layer: "c", clamp: {clamp}),"#
    )
}

/// The graph, or what the game draws, seen from its dark side.
fn in_shadow(folder: &Folder, options: &str) -> RgbaImage {
    let view = "--mesh sphere --size 48 --lit --orbit 150,0 --device cpu";
    folder.run(&format!("render game/m.mat.ron -o seen.png {view} {options}")).ok();
    folder.picture("seen.png")
}

#[test]
fn a_clip_that_opengl2_lacks_is_in_the_stated_error() {
    let folder = studio();
    // The left half of each is 200 and the right half 40, so where two left halves meet, the sum is 145 past white.
    folder.image("halves.png", 64, |x, _| if x < 32 { [200, 200, 200, 255] } else { [40, 40, 40, 255] });
    let nodes = r#""a": Texmap(image: "halves.png"), "flow": UvScroll(velocity: (0.1, 0)),
        "b": Texmap(image: "halves.png", uv: "flow"), "sum": Blend(mode: Add, base: "a", layer: "b"),
        "drift": UvScroll(velocity: (0, 0.1)), "c": Texmap(image: "halves.png", uv: "drift"),
        "out": Multiply(a: "sum.rgb", b: "c.rgb"),"#;
    folder.material("m.mat.ron", nodes, r#"output: (color: "out"), surface: (lighting: Unlit)"#);
    let run = folder.run("check m.mat.ron --target quake3 --json").ok();
    assert_has(&format!("{}{}", run.stdout, run.stderr), &["warning", "past white", "`opengl2`", "clamp: false"]);
    // At time 0 that is half the picture, and the filter over it lets the sum reach white again.
    let wanted = (255.0 - 200.0) / 2.0;
    let stated = run.json()["materials"][0]["game_error"]["mean"].as_f64().unwrap();
    assert!((stated - wanted).abs() < 4.0, "{stated}, not {wanted}");
    assert_has(&folder.run("check m.mat.ron --target quake3").ok().stdout, &["in one of the game's renderers"]);
}

#[test]
fn the_count_of_passes_says_when_the_light_takes_one_more() {
    let folder = studio();
    for (lighting, count) in [("Scene", "1 of 8 passes + light,"), ("Unlit", "1 of 8 passes,")] {
        let rest = format!(r#"output: (color: "a.rgb"), surface: (lighting: {lighting})"#);
        folder.material("game/m.mat.ron", r#""a": Texmap(image: "textures/t/a.tga"),"#, &rest);
        assert_has(&folder.run("check game/m.mat.ron --target quake3").ok().stdout, &[count]);
    }
}

#[test]
fn a_clipped_sum_that_is_accepted_or_not_dimmed_draws_no_warning() {
    let folder = studio();
    for surface in ["quake3: (past_white: true)", "lighting: Unlit"] {
        let rest = format!(r#"output: (color: "sum"), surface: ({surface})"#);
        assert_has(&exported(&folder, "quake3", &sum(true), &rest), &["qer_editorimage", "blendFunc add"]);
        assert!(!folder.run("check game/m.mat.ron --target quake3").ok().stderr.contains("past white"));
    }
}

#[test]
fn light_falls_on_a_colour_before_it_is_clipped() {
    let folder = studio();
    let [dim, bright] = [0.9, 1.8].map(|color| {
        folder.material("game/m.mat.ron", "", &format!("output: (color: {color})"));
        in_shadow(&folder, "")[(24, 24)][0]
    });
    assert!(dim > 20 && bright.abs_diff(2 * dim) <= 1, "{dim} and {bright}");

    for nodes in [&sum(false), r#""sum": Texmap(image: "textures/t/a.tga", multiply: 1.8),"#] {
        exported(&folder, "quake3", nodes, r#"output: (color: "sum")"#);
        let (_, worst) = difference(&in_shadow(&folder, ""), &in_shadow(&folder, "--as quake3"));
        assert!(worst <= 3, "out by {worst} for {nodes}");
    }
}

#[test]
fn a_clip_before_the_light_is_never_lost_to_a_doubling() {
    let nodes = sum(true).replace("mode: Add", "mode: Modulate2x");
    let folder = studio();
    exported(&folder, "quake3", &nodes, r#"output: (color: "sum"), surface: (quake3: (past_white: true))"#);
    assert!(difference(&in_shadow(&folder, ""), &in_shadow(&folder, "--as quake3")).1 <= 2);
}

#[test]
fn an_import_that_passes_white_still_fits() {
    let stages = "{ map textures/t/a.tga } { map textures/t/c.tga blendFunc add tcMod scroll 0.1 0\n} \
                  { map $lightmap blendFunc filter }";
    let folder = studio();
    assert_has(&refitted(&folder, stages), &["blendFunc add", "$lightmap"]);
    assert_has(&folder.text("graphs/x.mat.ron"), &["past_white: true"]);
}
