//! Writing a DTX and its key.

use fourpass_tests::dtx::Dtx;
use fourpass_tests::{Folder, difference};

use crate::{ramp, render, texel, text};

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}

fn command(file: &[u8]) -> &str {
    std::ffi::CStr::from_bytes_until_nul(&file[36..164]).unwrap().to_str().unwrap()
}

/// Exports a graph, checks that its key draws the same picture, and returns the key and the DTX.
fn exported(nodes: &str, rest: &str) -> (String, Vec<u8>) {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    folder.image("sky.png", 16, |x, y| [x as u8 * 6, y as u8 * 6, 40, 255]);
    folder.material("wall.mat.ron", &format!(r#""a": Texmap(image: "a.png"), {nodes}"#), rest);
    let report = folder.run("export wall.mat.ron --target lithtech -o out --json").ok().json();
    let key = report["materials"][0]["name"].as_str().unwrap();
    assert_eq!(text(&folder, "out/keys.txt"), format!("{key}\n"));
    let (mean, _) = difference(&render(&folder, "wall.mat.ron"), &render(&folder, &format!("{key} --game out")));
    assert!(mean < 1.5, "{key} is out by {mean}");
    (key.to_owned(), bytes(&folder, "out/TEXTURES/WALL.DTX"))
}

#[test]
fn the_file_follows_the_layout() {
    let (key, file) = exported(
        "",
        r#"output: (color: "a"), surface: (lithtech: (surface_type: 9, detail_texture: "tex/g.dtx", detail_scale: 3))"#,
    );
    assert_eq!(key, "TEXTURES/WALL.DTX");
    assert_eq!(file[..24], [0, 0, 0, 0, 0xFB, 0xFF, 0xFF, 0xFF, 16, 0, 16, 0, 4, 0, 0, 0, 8, 0, 0, 0, 9, 0, 0, 0]);
    assert_eq!((file[26], &file[30..34], command(&file)), (3, &2.0_f32.to_le_bytes()[..], r"DetailTex tex\g.dtx"));
    assert_eq!((file.len(), &file[164..167]), (164 + 4 * (256 + 64 + 16 + 4), &[90, 40, 200][..]));
}

#[test]
fn alpha_goes_to_the_key_or_the_header() {
    let faded = r#""faded": Multiply(a: "a.a", b: 0.7)"#;
    let blended =
        |alpha| exported(faded, &format!(r#"output: (color: "a", alpha: {alpha}), surface: (blend: Alpha)"#)).0;
    assert_eq!(blended("\"a.a\""), "TEXTURES/WALL.DTX#transparent");
    assert_eq!(blended("0.25"), "TEXTURES/WALL.DTX#alpha0.25");
    assert_eq!(blended("\"faded\""), "TEXTURES/WALL.DTX#transparent#alpha0.7");
    let (key, file) = exported("", r#"output: (color: "a"), surface: (alpha_cutoff: 0.5)"#);
    assert_eq!((&*key, command(&file)), ("TEXTURES/WALL.DTX", "AlphaRef 128"));
}

#[test]
fn glow_and_unlit_are_full_bright() {
    let split = r#""glow": Multiply(a: "a.rgb", b: "a.a"), "rest": Subtract(a: "a.rgb", b: "glow")"#;
    let (_, file) = exported(split, r#"output: (color: "rest", emissive: "glow")"#);
    assert_eq!(file[16], 0x9);
    assert!((0..16).all(|x| file[167 + 4 * x].abs_diff(x as u8 * 17) <= 1));
    let (_, file) = exported("", r#"output: (color: "a"), surface: (lighting: Unlit)"#);
    assert_eq!((file[16], file[167]), (0x9, 255));
}

#[test]
fn reflections_become_commands() {
    let blend = |how| {
        format!(
            r#""uv": UvEnvironment(), "sky": Texmap(image: "sky.png", uv: "uv"), "b": Blend(base: "a", layer: "sky", {how})"#
        )
    };
    for how in ["mode: AddSigned", "mode: Add"] {
        let (key, file) = exported(&blend(how), r#"output: (color: "b")"#);
        assert!(key == "TEXTURES/WALL.DTX#chrome" && command(&file).starts_with(r"EnvMap TEXTURES\ENV_"), "{key}");
    }
    let (key, file) = exported(&blend(r#"mode: Add, opacity: "a.a""#), r#"output: (color: "b")"#);
    assert!(key == "TEXTURES/WALL.DTX" && command(&file).starts_with("EnvMapAlpha "), "{key}");
}

#[test]
fn motion_is_refused() {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    let nodes = r#""flow": UvScroll(velocity: 0.1), "a": Texmap(image: "a.png", uv: "flow")"#;
    folder.material("a.mat.ron", nodes, r#"output: (color: "a")"#);
    folder.run("export a.mat.ron --target lithtech -o out").fails_with(&["a.mat.ron", "moved"]);
    assert!(!folder.path("out/keys.txt").exists());
}

#[test]
fn imports_go_back_as_they_came_with_or_without_their_origin() {
    let folder = Folder::default();
    let sections = vec![("LIGHTDEFS", b"Light 1 2 3".to_vec())];
    let fence = Dtx { command: "alpharef 96;ColorKey 0 0 0".into(), sections, ..ramp() }.bytes();
    let lamp = Dtx { flags: 0x9, ..ramp() }.bytes();
    folder.write("fence.dtx", &fence);
    folder.write("lamp.dtx", &lamp);
    let keys = "FENCE.DTX\nFENCE.DTX#transparent#alpha0.5#chrome#wet\nGONE.DTX#transparent\nLAMP.DTX\n";
    folder.write("keys.txt", keys);
    folder.run("import --keys keys.txt -o in").ok();
    let names = ["fence", "fence+transparent+alpha0.5+chrome+wet", "gone+transparent", "lamp"]
        .map(|it| format!("in/{it}.mat.ron"));
    for out in ["kept", "fitted"] {
        folder.run(&format!("export {} --target lithtech -o {out}", names.join(" "))).ok();
        assert_eq!(text(&folder, &format!("{out}/keys.txt")), keys);
        assert_eq!(
            [bytes(&folder, &format!("{out}/FENCE.DTX")), bytes(&folder, &format!("{out}/LAMP.DTX"))],
            [&*fence, &lamp]
        );
        assert!(!folder.path(&format!("{out}/GONE.DTX")).exists());
        for name in &names {
            folder.write(
                name,
                text(&folder, name).lines().filter(|line| !line.contains("origin:")).collect::<Vec<_>>().join("\n"),
            );
        }
    }
}

#[test]
fn into_keeps_the_header_and_sections() {
    let folder = Folder::default();
    folder.write(
        "wall.dtx",
        Dtx { command: "MipMapBias 1".into(), sections: vec![("LIGHTDEFS", b"lamp".to_vec())], ..ramp() }.bytes(),
    );
    folder.material("wall.mat.ron", "", "output: (color: (1, 0, 0))");
    folder.run("export wall.mat.ron --target lithtech -o out --into wall.dtx").ok();
    let file = bytes(&folder, "out/wall.dtx");
    assert_eq!((file[14], file[20], command(&file), &file[164..167]), (1, 7, "MipMapBias 1", &[0, 0, 255][..]));
    assert!(file.ends_with(b"lamp"));
    folder.material("door.mat.ron", "", "output: (color: 1)");
    folder
        .run("export door.mat.ron --target lithtech -o out --into wall.dtx")
        .fails_with(&["no material called", "wall.dtx"]);
}
