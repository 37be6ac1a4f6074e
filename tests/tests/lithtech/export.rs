//! Writing a DTX and its key.

use fourpass_tests::dtx::Dtx;
use fourpass_tests::tampering::{Tampered, replace};
use fourpass_tests::{Folder, difference};

use crate::{ramp, render, texel};

fn command(file: &[u8]) -> &str {
    std::ffi::CStr::from_bytes_until_nul(&file[36..164]).unwrap().to_str().unwrap()
}

/// Exports a graph, checks that its key draws the same picture, and returns the key and the DTX.
fn exported(nodes: &str, rest: &str) -> (String, Vec<u8>) {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    folder.image("sky.png", 16, |x, y| [x as u8 * 6, y as u8 * 6, 40, 255]);
    folder.image("bright.png", 16, |x, y| [x as u8 * 11, y as u8 * 11, 40, 255]);
    folder.material("wall.mat.ron", &format!(r#""a": Texmap(image: "a.png"), {nodes}"#), rest);
    let report = folder.run("export wall.mat.ron --target lithtech -o out --json").ok().json();
    let key = report["materials"][0]["name"].as_str().unwrap();
    assert_eq!(folder.text("out/keys.txt"), format!("{key}\n"));
    let (mean, _) = difference(&render(&folder, "wall.mat.ron"), &render(&folder, &format!("{key} --game out")));
    assert!(mean < 1.5, "{key} is out by {mean}");
    (key.to_owned(), folder.bytes("out/TEXTURES/WALL.DTX"))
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
fn two_pictures_under_one_key_are_told_to_change_a_name() {
    let folder = Folder::default();
    for (file, name, color) in [("red.mat.ron", "wall", "1, 0, 0"), ("blue.mat.ron", "wall.dtx", "0, 0, 1")] {
        folder.write(file, format!(r#"Material(version: 1, name: "{name}", output: (color: ({color})))"#));
    }
    folder.run("export red.mat.ron blue.mat.ron --target lithtech -o out").fails_with(&["another path in `name`"]);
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
fn a_mirror_is_a_reflection_over_mid_grey() {
    let nodes = r#""uv": UvEnvironment(), "sky": Texmap(image: "bright.png", uv: "uv")"#;
    let (key, file) = exported(nodes, r#"output: (color: "sky")"#);
    assert_eq!((&*key, &file[164..167]), ("TEXTURES/WALL.DTX#chrome", &[128; 3][..]));
}

#[test]
fn glass_shares_a_bright_reflection_with_its_texture() {
    let nodes = r#""uv": UvEnvironment(), "sky": Texmap(image: "bright.png", uv: "uv"),
        "b": Blend(mode: Add, base: "a", layer: "sky")"#;
    let (key, file) = exported(nodes, r#"output: (color: "b"), surface: (blend: Alpha)"#);
    // The reflection reaches 165, and so has room for 90 of the 128 that the engine takes off.
    assert_eq!((&*key, &file[168..171]), ("TEXTURES/WALL.DTX#transparent#chrome", &[90 + 38, 48 + 38, 200 + 38][..]));
}

#[test]
fn a_clamped_environment_map_fits() {
    let nodes = r#""uv": UvEnvironment(), "b": Blend(mode: AddSigned, base: "a", layer: "sky"),
        "sky": Texmap(image: "bright.png", uv: "uv", wrap_u: Clamp, wrap_v: Clamp)"#;
    assert_eq!(exported(nodes, r#"output: (color: "b")"#).0, "TEXTURES/WALL.DTX#chrome");
}

#[test]
fn what_does_not_repeat_fits_meshes_within_the_unit_square() {
    let clamped = r#""it": Texmap(image: "a.png", wrap_u: Clamp, wrap_v: Clamp)"#;
    let graded = r#""uv": Uv(), "it": Multiply(a: "a", b: "uv.x")"#;
    for nodes in [clamped, graded] {
        for range in ["0, 0, 1, 1", "0.25, 0, 1, 0.5"] {
            exported(nodes, &format!(r#"output: (color: "it"), surface: (uv_range: ({range}))"#));
        }
        let folder = Folder::default();
        folder.image("a.png", 16, texel);
        let nodes = &format!(r#""a": Texmap(image: "a.png"), {nodes}"#);
        folder.material("a.mat.ron", nodes, r#"output: (color: "it")"#);
        folder.run("check a.mat.ron --target lithtech").fails_with(&["uv_range: (0, 0, 1, 1)"]);
        folder.material("a.mat.ron", nodes, r#"output: (color: "it"), surface: (uv_range: (0, 0, 2, 1))"#);
        folder.run("check a.mat.ron --target lithtech").fails_with(&["does not fit"]);
    }
}

#[test]
fn an_environment_map_that_only_the_game_has_is_named() {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    let cases = [
        ("AddSigned", "Texmap(uv: \"uv\", ", "EnvMap"),
        ("AddSigned", "Cubemap(", "EnvMap"),
        ("Add", "Texmap(uv: \"uv\", ", "EnvMapAlpha"),
    ];
    for (mode, node, expected) in cases {
        let nodes = format!(
            r#""a": Texmap(image: "a.png"), "uv": UvEnvironment(), "sky": {node}game_path: "tex/sky.dtx"),
            "it": Blend(mode: {mode}, base: "a", layer: "sky", ignore_alpha: true)"#
        );
        folder.material("a.mat.ron", &nodes, r#"output: (color: "it")"#);
        folder.run("export a.mat.ron --target lithtech -o out").ok();
        assert_eq!(command(&folder.bytes("out/TEXTURES/A.DTX")), format!(r"{expected} TEX\SKY.DTX"));
        assert!(!folder.path("out/TEX").exists());
    }
}

#[test]
fn what_needs_the_pixels_of_the_games_texture_says_so() {
    let folder = Folder::default();
    let export = |settings: &str, surface: &str| {
        let rest = format!(r#"output: (color: "it"), surface: ({surface})"#);
        folder.material("a.mat.ron", &format!(r#""it": Texmap(game_path: "a.dtx", {settings})"#), &rest);
        folder.run("export a.mat.ron --target lithtech -o out")
    };
    export("multiply: 0.5", "").fails_with(&["node \"it\"", "only the game has"]);
    assert_eq!(export("", "").ok().stderr, "");
    for surface in ["lighting: Unlit", "lithtech: (surface_type: 4)"] {
        assert!(export("", surface).ok().stderr.contains("only its key is written"), "{surface}");
    }
}

#[test]
fn a_mip_bias_becomes_a_command() {
    let (_, file) = exported(r#""it": Texmap(image: "a.png", mip_bias: -0.5)"#, r#"output: (color: "it")"#);
    assert_eq!(command(&file), "MipMapBias -0.5");
}

#[test]
fn a_named_image_gets_a_size_that_the_game_takes() {
    let folder = Folder::default();
    for side in [24, 2048] {
        let row =
            image::RgbaImage::from_fn(side, 8, |x, _| image::Rgba([(x.abs_diff(side / 2) * 400 / side) as u8; 4]));
        row.save(folder.path("a.png")).unwrap();
        let nodes = r#""it": Texmap(image: "a.png", game_path: "a.dtx")"#;
        folder.material("a.mat.ron", nodes, r#"name: "a.dtx", output: (color: "it")"#);
        folder.run("export a.mat.ron --target lithtech -o out").ok();
        let file = folder.bytes("out/A.DTX");
        let width = u16::from_le_bytes([file[8], file[9]]);
        assert!(width.is_power_of_two() && width <= 1024, "{side} px became {width}");
    }
}

#[test]
fn a_path_with_a_separator_reads_back_from_the_key_list() {
    let folder = Folder::default();
    folder.material("a.mat.ron", "", r#"name: "tex/wall, old;a=b.dtx", output: (color: 1)"#);
    (0..2).for_each(|_| _ = folder.run("export a.mat.ron --target lithtech -o out").ok());
    assert_eq!(folder.text("out/keys.txt").lines().count(), 1);
    let run = folder.run("import --keys out/keys.txt -o back --json").ok();
    assert_eq!((&run.json()["materials"][0]["name"], &*run.stderr), (&"TEX/WALL, OLD;A=B.DTX".into(), ""));
}

#[test]
fn into_keeps_the_alpha_that_the_old_header_still_reads() {
    let folder = Folder::default();
    folder.image("red.png", 16, |x, _| [255 - x as u8, 0, 0, 255]);
    let faded = ", alpha: 0.5), surface: (blend: Alpha";
    for (flags, command, rest) in [(0x8, r"EnvMapAlpha tex\sky.dtx", ""), (0x9, "", faded), (0x8, "AlphaRef 96", faded)]
    {
        folder.write("wall.dtx", Dtx { flags, command: command.into(), ..ramp() }.bytes());
        folder.material(
            "wall.mat.ron",
            r#""it": Texmap(image: "red.png")"#,
            &format!(r#"output: (color: "it"{rest})"#),
        );
        folder.run("export wall.mat.ron --target lithtech -o out --into wall.dtx").ok();
        let file = folder.bytes("out/wall.dtx");
        assert_eq!((u32::from(file[16]), self::command(&file)), (flags, command));
        assert!((0..16).all(|x| file[164 + 4 * usize::from(x)..][..4] == [0, 0, 255 - x, x * 17]), "{command}");
    }
}

#[test]
fn into_tells_of_a_new_size() {
    let folder = Folder::default();
    folder.image("large.png", 64, |x, y| [x as u8, y as u8, 0, 255]);
    folder.material("wall.mat.ron", r#""it": Texmap(image: "large.png")"#, r#"output: (color: "it")"#);
    let paletted = Dtx { version: -2, top: vec![0; 256], palette: vec![[0; 4]; 256], ..ramp() };
    // The old texture is 16 px at editor scale 1.
    for (old, expected) in [(ramp(), "editor_scale: 3"), (paletted, "texture_size: 16")] {
        folder.write("wall.dtx", old.bytes());
        let said = folder.run("export wall.mat.ron --target lithtech -o out --into wall.dtx").ok().stderr;
        assert!(said.contains(expected), "{said}");
    }
}

#[test]
fn motion_is_refused() {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    let nodes = r#""flow": UvScroll(velocity: 0.1), "a": Texmap(image: "a.png", uv: "flow")"#;
    folder.material("a.mat.ron", nodes, r#"output: (color: "a")"#);
    folder.run("export a.mat.ron --target lithtech -o out").fails_with(&["a.mat.ron", "\"flow\"", "changes with time"]);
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
        assert_eq!(folder.text(&format!("{out}/keys.txt")), keys);
        assert_eq!(
            [folder.bytes(&format!("{out}/FENCE.DTX")), folder.bytes(&format!("{out}/LAMP.DTX"))],
            [&*fence, &lamp]
        );
        assert!(!folder.path(&format!("{out}/GONE.DTX")).exists());
        for name in &names {
            folder.write(
                name,
                folder.text(name).lines().filter(|line| !line.contains("origin:")).collect::<Vec<_>>().join("\n"),
            );
        }
    }
}

#[test]
fn an_edited_import_of_32_bits_is_not_compressed() {
    let folder = Folder::default();
    folder.write("menu.dtx", Dtx::new(64, 64, |x, _| [255, if x < 32 { 255 } else { 0 }, 0, 255]).bytes());
    folder.run("import menu.dtx -o in").ok();
    let tinted = folder.text("in/menu.mat.ron").replace("Texmap(", "Texmap(multiply: (0, 1, 1), ");
    folder.write("in/menu.mat.ron", tinted);
    folder.run("export in/menu.mat.ron --target lithtech -o out --into menu.dtx").ok();
    let file = folder.bytes("out/menu.dtx");
    assert_eq!((file[26], &file[164..167]), (3, &[0, 255, 0][..]));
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
    let file = folder.bytes("out/wall.dtx");
    assert_eq!((file[14], file[20], command(&file), &file[164..167]), (1, 7, "MipMapBias 1", &[0, 0, 255][..]));
    assert!(file.ends_with(b"lamp"));
    folder.material("door.mat.ron", "", "output: (color: 1)");
    folder
        .run("export door.mat.ron --target lithtech -o out --into wall.dtx")
        .fails_with(&["no material called", "wall.dtx"]);
}

#[test]
fn frames_are_refused_however_brief() {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    folder.image("b.png", 16, |_, _| [0, 0, 0, 255]);
    let nodes = r#""it": AnimatedTexmap(frames: [(image: "a.png", seconds: 7), (image: "b.png", seconds: 0.05)])"#;
    folder.material("a.mat.ron", nodes, r#"output: (color: "it")"#);
    folder.run("check a.mat.ron --target lithtech").fails_with(&["changes with time"]);
    folder.run("export a.mat.ron --target lithtech --approximate -o out").ok();
}

#[test]
fn what_cannot_be_written_is_refused_by_the_search() {
    let folder = Folder::default();
    folder.image("a.png", 16, |x, _| [255, 255, 255, x as u8 * 17]);
    folder.image("sky.png", 16, |x, _| [x as u8 * 17, 0, 0, 255]);
    let bright = r#""a": Texmap(image: "a.png"), "uv": UvEnvironment(), "sky": Texmap(image: "sky.png", uv: "uv"),
        "it": Blend(mode: Add, base: "a", layer: "sky")"#;
    let missing = r#""it": Texmap(game_path: "TEX/A.DTX")"#;
    for (nodes, surface, cause) in
        [(bright, "blend: Alpha", "too bright"), (missing, "alpha_cutoff: 0.5", "pixels are missing")]
    {
        folder.material("a.mat.ron", nodes, &format!(r#"output: (color: "it"), surface: ({surface})"#));
        folder.run("check a.mat.ron --target lithtech").fails_with(&["does not fit", cause]);
    }
}

#[test]
fn a_tinted_import_keeps_the_alpha_that_other_keys_use() {
    let folder = Folder::default();
    folder.write("game/A.DTX", ramp().bytes());
    folder.run("import game/A.DTX --game game -o in").ok();
    folder.write("in/a.mat.ron", folder.text("in/a.mat.ron").replace("Texmap(", "Texmap(multiply: (1, 0.5, 0.5), "));
    folder.run("export in/a.mat.ron --target lithtech --into game/A.DTX -o out").ok();
    let written = fourpass_workshop::decode_image(&folder.bytes("out/A.DTX"), "a.dtx".as_ref()).unwrap();
    assert!(written[0].enumerate_pixels().all(|(x, y, got)| got[3].abs_diff(texel(x, y)[3]) <= 4));
}

#[test]
fn the_proof_reads_the_key_and_the_header_from_what_was_written() {
    let folder = Folder::default();
    folder.image("a.png", 16, texel);
    folder.image("sky.png", 16, |x, y| [x as u8 * 11, y as u8 * 11, 40, 255]);
    let nodes = r#""a": Texmap(image: "a.png"), "uv": UvEnvironment(), "it": Blend(mode: AddSigned, base: "a", layer: "sky"),
        "sky": Texmap(image: "sky.png", uv: "uv", wrap_u: Clamp, wrap_v: Clamp)"#;
    let file = folder.material("a.mat.ron", nodes, r#"output: (color: "it"), surface: (alpha_cutoff: 0.5)"#);
    let export = Tampered::new(&file, "lithtech", None);
    assert!(export.passes("keys.txt", |_| {}));
    assert!(!export.passes("keys.txt", |bytes| replace(bytes, b"#chrome", b"#transparent")));
    assert!(!export.passes("/A.DTX", |bytes| replace(bytes, b"AlphaRef 128", b"AlphaRef 228")));
    assert!(!export.passes("/A.DTX", |bytes| replace(bytes, b"EnvMap", b"EnvMop")));
}

#[test]
fn an_environment_map_is_read_back_repeating_whatever_the_graph_says() {
    let folder = Folder::default();
    folder.image("sky.png", 8, |_, y| [255 - y as u8 * 36, 0, 0, 255]);
    let [clamped, repeating] = ["Clamp", "Repeat"].map(|wrap| {
        let nodes = format!(r#""uv": UvEnvironment(), "sky": Texmap(image: "sky.png", uv: "uv", wrap_v: {wrap})"#);
        folder.material("a.mat.ron", &nodes, r#"output: (color: "sky")"#);
        ["--as lithtech", ""].map(|options| {
            folder.run(&format!("render a.mat.ron -o seen.png --mesh sphere --size 64 --device cpu {options}")).ok();
            folder.picture("seen.png")
        })
    });
    assert!(clamped[0] == repeating[0]);
    assert!(difference(&repeating[0], &repeating[1]).1 < 12 && difference(&clamped[0], &clamped[1]).1 > 60);
}

#[test]
fn a_tinted_import_keeps_its_compression_and_its_size_is_told_truly() {
    let folder = Folder::default();
    folder.image("a.png", 64, |x, y| [60 + 2 * x as u8, 200 - 2 * y as u8, 90 + x as u8, 255]);
    folder.material("wall.mat.ron", r#""a": Texmap(image: "a.png")"#, r#"output: (color: "a")"#);
    folder.run("export wall.mat.ron --target lithtech -o game").ok();
    let before = folder.bytes("game/TEXTURES/WALL.DTX");
    assert_eq!(before[26], 4, "DXT1");
    folder.run("import game/TEXTURES/WALL.DTX --game game -o in").ok();
    let graph = "in/textures/wall.mat.ron";
    folder.write(graph, folder.text(graph).replace("Texmap(", "Texmap(multiply: (0.9, 0.6, 0.3), "));
    folder.run(&format!("export {graph} --target lithtech -o out --into game/TEXTURES/WALL.DTX")).ok();
    let after = folder.bytes("out/WALL.DTX");
    assert_eq!((&after[..164], after.len()), (&before[..164], before.len()));

    // Noise needs 32 bits: four levels from 32 px, of four bytes a texel.
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = (0..1024).map(|_| [random.u8(..), random.u8(..), random.u8(..), 255]).collect();
    folder.image("a.png", 32, |x, y| noise[(y * 32 + x) as usize]);
    let report = folder.run("export wall.mat.ron --target lithtech -o noisy --json").ok().json();
    assert_eq!(report["materials"][0]["texture_bytes"], 4 * (1024 + 256 + 64 + 16));
}
