//! Files that io_thps_scene and SceneConv wrote, with the values that they were given.

use fourpass_neversoft::format::Format;
use fourpass_neversoft::format::record::{ColorKey, Wibble};
use fourpass_tests::{Folder, shared};

use crate::{assert_same_look, dictionary, material, read, remove_origin, scene, studio};

/// Each scene, its dictionary and its target.
const FILES: [(&str, Option<&str>, &str); 5] = [
    ("quads_thps4_scn.dat", Some("quads_thps4_tex.dat"), "thps4"),
    ("quads_thug1.scn.xbx", Some("quads_thug1.tex.xbx"), "thug1"),
    ("quads_thug2.scn.xbx", Some("quads_thug2.tex.xbx"), "thug2"),
    ("four_thaw.scn.wpc", Some("four_thaw.tex.wpc"), "thaw"),
    ("mini_thaw.scn.wpc", None, "thaw"),
];
const BASE: u32 = 0x3F4B_019E;
const DECAL: u32 = 0x2BE4_DCB2;

/// Copies a scene and its dictionary into a new folder, imports them, and returns the material files.
fn imported(scn: &str, tex: Option<&str>) -> (Folder, Vec<String>) {
    let folder = studio();
    for name in tex.into_iter().chain([scn]) {
        folder.write(name, read(&shared(&format!("data/neversoft/{name}"))));
    }
    folder.write("names.txt", "four\nmini\nshiny\nbase\ndecal\n");
    let report = folder.run(&format!("import {scn} --names names.txt -o in --json")).ok().json();
    let files =
        report["materials"].as_array().unwrap().iter().map(|it| format!("in/{}", it["files"][0].as_str().unwrap()));
    (folder, files.collect())
}

#[test]
#[ignore = "conformance"]
fn the_four_pass_material_has_its_values_in_every_game() {
    for (scn, tex, target) in &FILES[..4] {
        let (folder, files) = imported(scn, *tex);
        let scene = scene(&folder.path(scn));
        let (record, shape) = material(&scene, "four");
        let is_thps4 = scene.format == Format::Thps4;
        assert_eq!((scene.format.name(), record.cutoff, record.sorted, record.draw_order), (*target, 32, 1, 1200.0));
        assert_eq!((record.z_bias, record.is_two_sided(), shape.uvs.len()), (if is_thps4 { 0 } else { 2 }, false, 4));
        let passes: Vec<_> =
            record.passes.iter().map(|it| (it.texture, it.flags & !2, it.mode, it.fixed_alpha)).collect();
        assert_eq!(passes, [(BASE, 0x864, 5, 0), (DECAL, 0x24, 5, 0), (DECAL, 0x1025, 4, 64), (BASE, 0x102C, 1, 0)]);
        assert_eq!(record.passes[0].animation.keys, [[0, BASE], [100, DECAL], [300, BASE]]);
        let wibble =
            Wibble { velocity: [0.25, -0.5], frequency: [2.0, 3.0], amplitude: [0.125, 0.0625], phase: [1.0, 1.5] };
        assert_eq!(record.passes[2].wibble, wibble);
        if scene.format == Format::Thaw {
            let keys = [(0, [255, 0, 0, 128]), (500, [0, 0, 255, 64]), (1000, [255, 0, 0, 128])];
            assert_eq!(record.sequences[0].keys, keys.map(|(milliseconds, color)| ColorKey { milliseconds, color }));
            assert_eq!((record.name, record.sequences[0].phase), (0xB05B_0768, 7));
        }

        let four = folder.path(files.iter().find(|file| file.ends_with("/four.mat.ron")).unwrap());
        let text = String::from_utf8(read(&four)).unwrap();
        let values = [
            r#"game_path: "base", seconds: 0.1"#,
            r#"game_path: "decal", seconds: 0.2)]"#,
            "wrap_u: Clamp",
            "multiply: (2, 1, 0.5)",
            "velocity: (0.25, 0.5), amplitude: (0.125, -0.0625), frequency: (2, 3), phase: (1, 1.5)",
            "opacity: 0.5",
            "blend: Alpha, alpha_cutoff: 0.12549, draw_order: 1200",
        ];
        values.into_iter().for_each(|value| assert!(text.contains(value), "no {value} in {text}"));
        assert_eq!(
            [text.contains("tiling: (2, 4)"), text.contains("mip_bias: -1")],
            [!is_thps4, target.starts_with("thug")]
        );
        let [base, decal] = ["base", "decal"]
            .map(|name| image::open(four.with_file_name(format!("textures/{name}.png"))).unwrap().into_rgba8());
        assert_eq!([base[(0, 0)].0, base[(0, 15)].0], [[0, 0, 255, 255], [255, 0, 0, 255]]);
        assert!(decal[(0, 0)][3].abs_diff(128) <= 1, "{scn}: {:?}", decal[(0, 0)]);
    }
}

#[test]
#[ignore = "conformance"]
fn unedited_imports_go_back_byte_for_byte() {
    for (scn, tex, target) in FILES.into_iter().chain([(FILES[3].0, FILES[3].1, "rethawed")]) {
        let (folder, files) = imported(scn, tex);
        folder.run(&format!("export {} --target {target} --into {scn} -o out", files.join(" "))).ok();
        for name in tex.into_iter().chain([scn]) {
            assert!(read(&folder.path(&format!("out/{name}"))) == read(&folder.path(name)), "{name}");
        }
    }
}

#[test]
#[ignore = "conformance"]
fn imports_without_their_origin_look_the_same() {
    for (scn, tex, target) in FILES {
        let (folder, files) = imported(scn, tex);
        files.iter().for_each(|file| remove_origin(&folder.path(file)));
        folder.run(&format!("export {} --target {target} --into {scn} -o out", files.join(" "))).ok();
        folder.run(&format!("import out/{scn} --names names.txt -o back")).ok();
        for file in files {
            let back = file.replacen("in/", "back/", 1);
            assert_same_look(&folder, &format!("{file} --mesh {scn}"), &format!("{back} --mesh out/{scn}"));
        }
    }
}

#[test]
#[ignore = "conformance"]
fn one_edit_leaves_every_other_material_sector_and_texture() {
    let nodes = r#""base": Texmap(image: "base.png"), "mirror": UvEnvironment(), "shine": Texmap(image: "bars.png", uv: "mirror"),
        "it": Add(a: "base", b: "shine"),"#;
    for (scn, tex, target) in &FILES[..3] {
        let (folder, _) = imported(scn, *tex);
        folder.material("mini.mat.ron", nodes, r#"output: (color: "it")"#);
        folder.run(&format!("export mini.mat.ron --target {target} --into {scn} -o out")).ok();
        let [before, after] = ["", "out/"].map(|at| scene(&folder.path(&format!("{at}{scn}"))));
        let (record, shape) = material(&after, "mini");
        assert_eq!((record.passes.len(), shape.uvs.len(), shape.normals), (2, 2, vec![[0.0, 1.0, 0.0]; 4]));
        for (old, new) in before.records.iter().zip(&after.records).filter(|(old, _)| old.record.id != record.id) {
            assert_eq!(before.bytes[old.range.clone()], after.bytes[new.range.clone()]);
        }
        ["four", "shiny"].into_iter().for_each(|name| assert_eq!(material(&before, name), material(&after, name)));
        let [old, new] = ["", "out/"].map(|at| dictionary(&folder.path(&format!("{at}{}", tex.unwrap()))));
        assert_eq!((&new.bytes[8..old.bytes.len()], new.entries.len()), (&old.bytes[8..], 4));
    }
}

#[test]
#[ignore = "conformance"]
fn a_new_thaw_scene_has_the_bytes_that_sceneconv_writes() {
    let folder = studio();
    folder.material(
        "mini.mat.ron",
        r#""it": Texmap(image: "base.png", game_path: "base"),"#,
        r#"output: (color: "it")"#,
    );
    folder.run("export mini.mat.ron --target thaw -o out").ok();
    let (ours, mut theirs) =
        (read(&folder.path("out/mini.scn.wpc")), read(&shared("data/neversoft/mini_thaw.scn.wpc")));
    // The sector's id, the mesh's active flag, and its radius, which SceneConv's input had rounded up.
    for field in [0x210, 0x2B8, 0x2C8] {
        theirs[field..field + 4].copy_from_slice(&ours[field..field + 4]);
    }
    assert_eq!(ours, theirs);
}
