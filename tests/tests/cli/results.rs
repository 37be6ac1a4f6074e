//! `--json`, and one bad material among good ones.

use fourpass_tests::Folder;
use serde_json::json;

use crate::{BLUE, GREEN, RED, Scratch, TARGETS, column, files, named, showing};

#[test]
fn every_target_exports_the_good_materials_and_lists_exactly_its_files() {
    let folder = Folder::default();
    folder.plain("a", RED);
    folder.plain("b", GREEN);
    folder.write("broken.mat.ron", "Material(");
    folder.write("missing.mat.ron", showing("gone.png"));
    for target in TARGETS {
        let all = format!("a.mat.ron broken.mat.ron missing.mat.ron b.mat.ron --target {target} --json");
        let json =
            folder.run(&format!("export {all} -o {target}")).fails_with(&["broken.mat.ron:1", "gone.png"]).json();
        assert_eq!(column(&json, "ok"), [true, false, false, true], "{target}");
        assert_eq!(column(&json, "passes"), [json!(1), json!(null), json!(null), json!(1)], "{target}");
        let error = &json["materials"][0]["error"];
        assert!(error["mean"].as_f64().unwrap() <= error["max"].as_f64().unwrap().min(2.0), "{target}: {error}");
        let listed: std::collections::BTreeSet<_> = (0..4).flat_map(|material| files(&json, material)).collect();
        assert_eq!(listed, folder.snapshot(target).into_keys().collect(), "{target}");
        assert!(files(&json, 1).is_empty() && files(&json, 2).is_empty() && !files(&json, 3).is_empty());

        let checked = folder.run(&format!("check {all}")).fails_with(&[]).json();
        ["name", "ok", "passes"].iter().for_each(|it| assert_eq!(column(&checked, it), column(&json, it), "{target}"));
        assert_eq!(column(&checked, "files"), vec![json!([]); 4]);
    }
}

#[test]
fn check_reports_every_error_of_every_file() {
    let folder = Folder::default();
    folder.fill("a.png", RED);
    folder.write("a.mat.ron", named("\"stone\"", "a.png"));
    folder.material("b.mat.ron", "\"x\": Nope(),\n\"y\": Texmap(image: \"gone.png\"),", "output: (color: \"z\")");
    let json = folder.run("check a.mat.ron b.mat.ron --json").fails_with(&[":4: ", ":5: ", ":7: "]).json();
    assert_eq!(json["materials"][0], json!({"name": "stone", "ok": true, "files": [], "messages": []}));
    let first = &json["materials"][1]["messages"][0];
    let found = ["severity", "file", "line", "node"].map(|field| first[field].clone());
    assert_eq!(found, [json!("error"), json!("b.mat.ron"), json!(4), json!("x")]);
}

#[test]
fn a_material_that_does_not_fit_is_exit_1_and_names_its_nodes() {
    let folder = Folder::default();
    folder.image("a.png", 16, |x, y| [x as u8 * 8, y as u8 * 8, 0, 255]);
    let nodes = r#""flow": UvWibble(velocity: (0.137, 0.0)), "still": Texmap(image: "a.png"),
        "moving": Texmap(image: "a.png", uv: "flow"), "sum": Blend(mode: Add, base: "still", layer: "moving"),"#;
    folder.material("m.mat.ron", nodes, r#"output: (color: "sum")"#);
    assert_eq!(column(&folder.run("check m.mat.ron --target thug2 --json").ok().json(), "passes"), [2]);
    let run = folder.run("export m.mat.ron --target thug2 -o out --max-passes 1 --texture-budget 0 --json");
    assert_eq!(column(&run.fails_with(&["m.mat.ron:", "moving"]).json(), "ok"), [false]);
    assert!(!folder.path("out").exists());
}

#[test]
fn two_materials_cannot_share_a_name() {
    let folder = Folder::default();
    folder.plain("one/wall", RED);
    folder.plain("two/wall", BLUE);
    folder.run("export one/wall.mat.ron one/wall.mat.ron --target sc2 -o out").ok();
    for _ in 0..2 {
        let run =
            folder.run("export one two --target sc2 -o out --json").fails_with(&["one/wall.mat.ron is also called"]);
        assert_eq!(column(&run.json(), "ok"), [true, false]);
        assert_eq!(folder.color_of("out/wall.m3"), RED);
    }
}

#[test]
fn import_lists_the_material_first_and_goes_on_past_a_damaged_file() {
    let folder = Folder::default();
    folder.plain("a", GREEN);
    for target in ["thug2", "quake3", "celestial", "morrowind", "sc2", "lithtech"] {
        let exported = folder.run(&format!("export a.mat.ron --target {target} -o {target} --json")).ok().json();
        folder.write(&format!("{target}/0.nif"), "not a model");
        let json = folder.run(&format!("import {target} -o in_{target} --json")).fails_with(&["0.nif"]).json();
        let place = column(&json, "ok").iter().position(|ok| ok == true).unwrap_or_else(|| panic!("{target}: {json}"));
        let files = files(&json, place);
        assert!(files[0].ends_with(".mat.ron") && files.len() > 1, "{target}: {files:?}");
        assert!(files.iter().all(|file| folder.path(&format!("in_{target}/{file}")).is_file()), "{target}");
        // Neversoft keeps only a checksum of the name.
        assert!(target == "thug2" || column(&json, "name")[place] == column(&exported, "name")[0], "{target}: {json}");
        assert_eq!(folder.color_of(&format!("in_{target}/{}", files[0])), GREEN, "{target}");
    }
}

#[test]
fn set_overrides_a_parameter_for_one_run() {
    let folder = Folder::default();
    folder.material("m.mat.ron", r#""tint": Parameter(value: (1, 0, 0)),"#, r#"output: (color: "tint")"#);
    for (set, color) in [("", RED), ("--set tint=0,0,1", BLUE), ("", RED)] {
        folder.run(&format!("export m.mat.ron --target morrowind -o out {set}")).ok();
        assert_eq!(folder.color_of("out/meshes/m.nif"), color);
    }
}

#[test]
fn a_mesh_carries_the_export_and_a_report_shows_it() {
    let folder = Folder::default();
    folder.material("a.mat.ron", "", "output: (color: (1, 0, 0)), surface: (lighting: Unlit)");
    folder.run("export a.mat.ron --target morrowind -o out --mesh sphere --report").ok();
    folder.run("render a.mat.ron --mesh out/meshes/a.nif --as morrowind -o ball.png --size 32").ok();
    let ball = folder.picture("ball.png");
    let covered = ball.pixels().filter(|pixel| pixel.0 == RED).count();
    assert!(ball.get_pixel(16, 16).0 == RED && ball.get_pixel(3, 3).0 != RED && covered > 200, "{covered}");
    // Graph, game and difference, on two shapes.
    assert_eq!(folder.text("out/report.html").matches("data:image/png;base64,").count(), 6);
}
