//! `fourpass bake`, `render` and `shader`.

use std::io::BufReader;

use fourpass_tests::{Folder, Run, difference, fourpass};
use image::AnimationDecoder;
use image::codecs::{gif::GifDecoder, png::PngDecoder};
use serde_json::{Value, json};

/// `a.mat.ron` shows `a.png` times `tint`, and its node `clock` is a fifth of the time.
fn folder() -> (Folder, image::RgbaImage) {
    let folder = Folder::default();
    let image = folder.image("a.png", 8, |x, y| [x as u8 * 30, y as u8 * 30, 128, 200]);
    let nodes = r#""tint": Parameter(value: (1.0, 1.0, 1.0)), "rock": Texmap(image: "a.png", multiply: "tint"),
        "clock": Wave(shape: Identity, frequency: 0.2)"#;
    folder.material("a.mat.ron", nodes, r#"output: (color: "rock"), surface: (blend: Alpha)"#);
    (folder, image)
}

#[test]
fn a_bake_of_an_image_is_that_image_in_every_format() {
    let (folder, image) = folder();
    for (name, device) in [("b.png", "auto"), ("b.TGA", "gpu"), ("b.dds", "cpu")] {
        folder.run(&format!("bake a.mat.ron -o {name} --size 8 --device {device}")).ok();
        let bytes = folder.bytes(name);
        assert_eq!(fourpass_image::decode(&bytes, name.as_ref()).unwrap()[0], image, "{name}");
    }
    folder.run("bake a.mat.ron -o b.png --size 8 --set tint=0.5,0,1").ok();
    assert_eq!(folder.picture("b.png")[(2, 2)].0, [30, 0, 128, 200]);
    folder.run("bake a.mat.ron -o b.png --size 8x4 --node rock.a").ok();
    assert_eq!(folder.picture("b.png")[(7, 3)].0, [200, 200, 200, 255]);
}

#[test]
fn frames_fill_a_grid_in_reading_order() {
    let (folder, _) = folder();
    folder.run("bake a.mat.ron -o b.png --size 1 --node clock --frames 5 --fps 2 --time 1").ok();
    let grid = folder.picture("b.png");
    assert_eq!(grid.dimensions(), (3, 2));
    let steps = grid.pixels().zip([51, 77, 102, 128, 153, 0]).map(|(pixel, wanted)| pixel[0].abs_diff(wanted));
    assert!(steps.max() <= Some(1), "{grid:?}");
}

#[test]
fn render_blends_over_the_background() {
    let (folder, _) = folder();
    folder.run("render a.mat.ron -o b.png --mesh quad --size 8 --background 0,255,51").ok();
    assert_eq!(folder.picture("b.png")[(1, 0)].0, [24, 55, 111, 255]);
    folder.run("render a.mat.ron -o b.png --size 32x16 --smooth --lit --orbit -30,10 --background 1,2,3").ok();
    let picture = folder.picture("b.png");
    assert_eq!((picture.dimensions(), picture[(3, 8)].0), ((32, 16), [1, 2, 3, 255]));
    assert!(picture[(16, 8)][2] > 20);
}

#[test]
fn render_as_a_game_shows_what_its_textures_lose() {
    let folder = Folder::default();
    let image = folder.image("a.png", 64, |x, y| [x as u8 * 4, y as u8 * 4, 130, 255]);
    folder.material("a.mat.ron", r#""rock": Texmap(image: "a.png")"#, r#"output: (color: "rock")"#);
    let error = |target| {
        folder.run(&format!("render a.mat.ron -o b.png --mesh quad --size 64 --as {target}")).ok();
        difference(&folder.picture("b.png"), &image).0
    };
    assert_eq!(error("quake3"), 0.0);
    assert!((0.5..4.0).contains(&error("thug2")), "THUG2's textures are compressed");
    folder.material("rim.mat.ron", r#""rim": Fresnel()"#, r#"output: (color: "rim")"#);
    folder.run("render rim.mat.ron -o c.png --as thug2").fails_with(&["rim"]);
    assert!(!folder.path("c.png").exists());
    assert_eq!(folder.run("render rim.mat.ron -o c.png --approximate").code, Some(2));
}

#[test]
fn animations_have_their_frames_and_pace() {
    let (folder, _) = folder();
    for name in ["b.gif", "b.png", "b.apng"] {
        folder.run(&format!("render a.mat.ron -o {name} --mesh quad --size 4 --node clock --frames 3 --fps 1")).ok();
        let file = BufReader::new(std::fs::File::open(folder.path(name)).unwrap());
        let frames = match name {
            "b.gif" => GifDecoder::new(file).unwrap().into_frames(),
            _ => PngDecoder::new(file).unwrap().apng().unwrap().into_frames(),
        };
        let seen =
            frames.flatten().map(|it| (it.buffer()[(1, 1)][0], std::time::Duration::from(it.delay()).as_millis()));
        assert_eq!(seen.collect::<Vec<_>>(), [(0, 1000), (51, 1000), (102, 1000)], "{name}");
    }
}

#[test]
fn faults_leave_the_output_alone() {
    let (folder, image) = folder();
    folder.write("b.png", "old");
    folder.material("gone.mat.ron", r#""rock": Texmap(image: "gone.png")"#, r#"output: (color: "rock")"#);
    folder.material("game.mat.ron", r#""rock": Texmap(game_path: "textures/rock")"#, r#"output: (color: "rock")"#);
    for command in ["bake", "render", "shader"] {
        folder.run(&format!("{command} gone.mat.ron -o b.png")).fails_with(&["gone.mat.ron:4", "rock", "gone.png"]);
        folder.run(&format!("{command} a.mat.ron -o a.png")).fails_with(&["replace one of the inputs"]);
    }
    folder.run("bake game.mat.ron -o b.png").fails_with(&["game.mat.ron:4", "rock", "placeholder"]);
    folder.run("bake a.mat.ron -o b.png --node rok").fails_with(&["did you mean `rock`"]);
    folder.run("bake a.mat.ron -o b.png --frames 4096").fails_with(&["past the limit"]);
    folder.run("render a.mat.ron -o b.png --environment a.png").fails_with(&["a.png", "not a cube map"]);
    for usage in
        ["b.jpg", "b.png --size 0", "b.png --size 99999", "b.png --time nan", "b.png --mesh ball", "b.tga --frames 2"]
    {
        assert_eq!(folder.run(&format!("render a.mat.ron -o {usage}")).code, Some(2), "{usage}");
    }
    assert_eq!((folder.bytes("b.png"), folder.picture("a.png")), (b"old".to_vec(), image));
}

#[test]
fn only_device_gpu_needs_an_adapter() {
    let (folder, _) = folder();
    let bake = |device| {
        let mut command = fourpass();
        command.env("WGPU_BACKEND", "noop").current_dir(folder.path(""));
        Run::of(command.args(["bake", "a.mat.ron", "-o", "b.png", "--size", "8", "--device", device]))
    };
    bake("gpu").fails_with(&["no GPU", "--device cpu"]);
    bake("auto").ok();
}

#[test]
fn shader_picks_language_and_stage() {
    let (folder, _) = folder();
    let text = |name| folder.text(name);
    assert!(folder.run("shader a.mat.ron").ok().stdout.contains("fn fs_main"));
    folder.run("shader a.mat.ron --lang glsl -o b.vert").ok();
    folder.run("shader a.mat.ron -o b.frag --describe out/b.json --set tint=0.5,0,1").ok();
    assert!(text("b.vert").contains("gl_Position") && text("b.frag").contains("sampler2D rock_texture"));
    let description: Value = serde_json::from_str(&text("out/b.json")).unwrap();
    assert_eq!(description["textures"][0]["images"][0]["file"], "../a.png");
    assert_eq!(description["uniforms"][1]["members"][0]["value"], json!([0.5, 0.0, 1.0]));
    assert_eq!(description["state"]["blend"]["destination"], "OneMinusSrcAlpha");
    folder.run("shader a.mat.ron --lang spirv -o b.bin").ok();
    assert_eq!(folder.bytes("b.bin")[..4], 0x0723_0203_u32.to_le_bytes());
}

#[test]
fn one_material_goes_to_a_folder_when_one_is_meant() {
    let (folder, _) = folder();
    for (input, output) in [(".", "all"), ("a.mat.ron", "one/")] {
        folder.run(&format!("shader {input} -o {output}")).ok();
        assert!(folder.path(output).join("materials.json").is_file(), "{output}");
    }
}

#[test]
fn many_materials_share_their_shaders() {
    let (folder, _) = folder();
    for (name, speed) in [("slow", 0.25), ("fast", 3.0), ("still", 0.0)] {
        let nodes =
            format!(r#""{name}": UvWibble(velocity: {speed}), "it": Texmap(game_path: "{name}", uv: "{name}")"#);
        folder.material(&format!("{name}.mat.ron"), &nodes, r#"output: (color: "it")"#);
    }
    folder.run("shader slow.mat.ron fast.mat.ron gone.mat.ron still.mat.ron --lang glsl -o out").fails_with(&["gone"]);
    let table: Value = serde_json::from_slice(&folder.bytes("out/materials.json")).unwrap();
    let [slow, fast, still] = [0, 1, 2].map(|row| &table["materials"][row]);
    assert!(slow["shader"] == fast["shader"] && slow["shader"] != still["shader"], "{table:#}");
    assert_eq!(
        (&slow["values"], &fast["values"]),
        (&json!({ "value0": [0.25, 0.25] }), &json!({ "value0": [3.0, 3.0] }))
    );
    assert_eq!(fast["textures"][0]["images"][0]["game_path"], "fast");
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 5);
}

/// Windows needs such a path spelt in a special way, at every step.
#[test]
fn a_path_of_over_260_characters_is_written_and_replaced() {
    let folder = Folder::default();
    let deep = ["a-folder-with-a-long-name"; 12].join("/");
    for (color, red) in [(1, 255), (0, 0)] {
        folder.material("m.mat.ron", "", &format!("output: (color: {color}),"));
        folder.run(&format!("bake m.mat.ron --size 4 --device cpu -o {deep}/a.png")).ok();
        assert_eq!(folder.picture(&format!("{deep}/a.png"))[(0, 0)][0], red);
        assert_eq!(std::fs::read_dir(folder.path(&deep)).unwrap().count(), 1, "nothing staged is left");
    }
}

#[test]
fn a_solid_pattern_that_is_finer_than_a_pixel_is_drawn_as_its_mean() {
    let folder = Folder::default();
    let picture = |node: &str, options: &str| {
        folder.material("a.mat.ron", &format!(r#""it": {node}"#), r#"output: (color: "it.value")"#);
        folder.run(&format!("render a.mat.ron -o b.png {options}")).ok();
        folder.picture("b.png")
    };
    let distance_from_grey = |picture: image::RgbaImage| {
        let middle = image::imageops::crop_imm(&picture, 16, 16, 32, 32).to_image();
        middle.pixels().map(|pixel| (f64::from(pixel[0]) - 127.5).abs()).sum::<f64>() / 1024.0
    };
    // An even spread lies a mean of 64 from its middle, and the mean of sixteen such numbers 15.
    let fine = "SolidWhiteNoise()";
    assert!(distance_from_grey(picture(fine, "--size 64")) < 17.0);
    assert!(distance_from_grey(picture(fine, "--size 64 --grainy")) > 58.0);
    assert!(distance_from_grey(picture(fine, "--size 64 --mesh quad")) > 58.0, "the quad is drawn as it is baked");
    let smooth = "SolidNoise(scale: 1, detail: 0)";
    assert_eq!(picture(smooth, "--size 256"), picture(smooth, "--size 256 --grainy"));
}
