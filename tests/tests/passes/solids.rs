//! Solid patterns and glass, as Blender's materials have them.

use fourpass_render::{Shape, cpu};

use crate::pair::Pair;
use crate::said;

/// The red of the game's picture, over the middle of the ball.
fn middle_of(pair: &Pair) -> Vec<f64> {
    let picture = cpu::render(pair.exported.drawn.as_ref().unwrap(), &pair.scene, 512, 512);
    image::imageops::crop_imm(&picture, 192, 192, 128, 128).to_image().pixels().map(|it| f64::from(it[0])).collect()
}

#[test]
fn grain_that_is_finer_than_a_texel_is_baked_as_its_mean() {
    let rest = r#"output: (color: "static.value"), surface: (lighting: Unlit),"#;
    for target in ["thug2", "quake3", "morrowind"] {
        let reds = middle_of(&Pair::new(target, Shape::Sphere, r#""static": SolidWhiteNoise(),"#, rest));
        let spread = reds.iter().map(|red| (red - 127.5).abs()).sum::<f64>() / reds.len() as f64;
        // Filtering alone takes an even spread from 64 to about 40, and eight samples first to about 14.
        assert!(spread < 18.0, "{target}: {spread}");
    }
}

#[test]
fn the_bake_of_a_pattern_has_square_texels_on_the_mesh() {
    let rest = r#"output: (color: "wood"), surface: (lighting: Unlit),"#;
    let pair = Pair::new("thug2", Shape::Sphere, r#""wood": SolidWave(scale: 1, distortion: 4),"#, rest);
    pair.is_near(&[0.0], 0.15).says("baked for this mesh");
    // A ball is twice as far round as it is from pole to pole.
    let stack = &pair.exported.fit.as_ref().unwrap().stack;
    assert_eq!(stack.images().map(|image| image.pixels.size()).collect::<Vec<_>>(), [(512, 256)]);
}

#[test]
fn a_pattern_that_hardly_shows_gets_no_texture() {
    let nodes = r#""noise": SolidNoise(), "out": Mix(a: (0.2, 0.4, 0.6), b: (0.201, 0.401, 0.601), t: "noise"),"#;
    let pair = Pair::new("quake3", Shape::Sphere, nodes, r#"output: (color: "out"), surface: (lighting: Unlit),"#);
    assert!(pair.exported.fit.as_ref().unwrap().texture_bytes < 1024, "{}", said(&pair.exported));
    assert!(middle_of(&pair).iter().all(|red| (red - 51.0).abs() <= 1.0));
}

#[test]
fn glass_keeps_its_light_and_its_reflection_in_a_game_whose_lookup_has_no_alpha() {
    let nodes = r#""rim": Reflectance(), "cover": Mix(a: 0.4, b: 1, t: "rim"),
        "paint": Mix(a: (0.7, 0.8, 0.7), b: (0.1, 0.1, 0.1), t: "rim"),"#;
    for blend in ["Alpha", "AlphaAdd"] {
        let rest = format!(r#"output: (color: "paint", alpha: "cover", reflection: 0.5), surface: (blend: {blend}),"#);
        let mut pair = Pair::new("morrowind", Shape::Sphere, nodes, &rest);
        // From the lit side, and from the dark one.
        for turn in [0.0, 150.0] {
            pair.scene.camera.orbit(turn, 0.0);
            pair.is_near(&[0.0], 0.35);
        }
    }
}

#[test]
fn bumps_on_a_plain_colour_are_painted_in_though_the_colour_alone_fits_exactly() {
    let nodes = r#""dents": SolidNoise(scale: 8, detail: 0), "bumps": SolidBump(height: "dents", distance: 0.1),"#;
    for target in ["thug2", "morrowind"] {
        let pair = Pair::new(target, Shape::Sphere, nodes, r#"output: (color: (0.5, 0.4, 0.3), normal: "bumps"),"#);
        pair.is_near(&[0.0], 0.15).says("relief");
    }
}
