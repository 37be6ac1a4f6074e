//! What scattered samples would miss. Where an exact fit exists it is the result, and else the loss is told.

use fourpass_image::Encoding;
use fourpass_passes::{FitOptions, prove_written};
use fourpass_render::{Scene, cpu};
use fourpass_workshop::{Exported, game};
use image::{Rgba, RgbaImage};

use crate::planted::worst_block;
use crate::{Studio, UNLIT, said};

fn unlit(studio: &Studio, target: &str, nodes: &str) -> Exported {
    studio.export(target, nodes, &format!("output: (color: \"out\"), {UNLIT}"))
}

/// The written files against the graph.
#[track_caller]
fn worst_seen(exported: &Exported, scene: &Scene, size: u32) -> f64 {
    assert!(exported.is_ok(), "{}", said(exported));
    let [graph, game] =
        [&exported.graph, &exported.drawn].map(|it| cpu::render(it.as_ref().unwrap(), scene, size, size));
    worst_block(&graph, &game)
}

#[test]
fn a_small_blinking_sign_has_its_exact_fit() {
    let studio = Studio::new();
    let is_sign = |x: u32, y: u32| (200..212).contains(&x) && (30..38).contains(&y);
    studio.folder.image("sign.png", 256, |x, y| if is_sign(x, y) { [20, 255, 90, 255] } else { [0; 4] });
    let nodes = r#"
        "wall": Texmap(image: "rgb0.png"), "sign": Texmap(image: "sign.png"),
        "blink": Wave(shape: Square, base: 0.5, amplitude: 0.5), "out": Blend(base: "wall", layer: "sign", opacity: "blink"),"#;
    for target in ["quake3", "thug2", "morrowind", "sc2"] {
        let exported = unlit(&studio, target, nodes);
        for time in [0.25, 0.75] {
            let seen = worst_seen(&exported, &Scene::default().at(time), 256);
            // Neversoft compresses every texture.
            assert!(seen < if target == "thug2" { 40.0 } else { 8.0 }, "{target} at {time}: {seen}");
        }
    }
}

#[test]
fn a_small_spot_of_colour_is_not_taken_for_grey() {
    let studio = Studio::new();
    let is_spot = |x: u32, y: u32| (99..105).contains(&x) && (9..15).contains(&y);
    studio.folder.image("shade.png", 128, |x, y| if is_spot(x, y) { [255, 0, 0, 255] } else { [200, 200, 200, 255] });
    let nodes = r#"
        "drift": UvScroll(velocity: (0.1, 0)), "grey": Texmap(image: "grey.png", uv: "drift"),
        "shade": Texmap(image: "shade.png"), "out": Multiply(a: "grey", b: "shade"),"#;
    assert!(worst_seen(&unlit(&studio, "thug2", nodes), &Scene::default(), 256) < 12.0);
}

#[test]
fn a_clip_in_one_small_spot_is_not_taken_for_harmless() {
    let studio = Studio::new();
    let is_spot = |x: u32, y: u32| (181..187).contains(&x) && (40..46).contains(&y);
    studio.folder.image("spot.png", 256, |x, y| if is_spot(x, y) { [255; 4] } else { [0, 0, 0, 255] });
    // The last two layers are still, and would be one pass but for the clip between them.
    let nodes = r#"
        "drift": UvScroll(velocity: (0.1, 0)), "base": Texmap(image: "rgb0.png", uv: "drift", multiply: 0.3, add: 0.7),
        "spot": Texmap(image: "spot.png"), "lit": Blend(mode: Add, base: "base", layer: "spot"),
        "shade": Texmap(image: "grey.png", multiply: 0.1, add: 0.3), "out": Multiply(a: "lit", b: "shade.rgb"),"#;
    let exact = unlit(&studio, "quake3", nodes);
    assert!(worst_seen(&exact, &Scene::default(), 256) < 3.0);
    assert_eq!(exact.passes, Some(3));
    // This game cannot clip between its passes.
    assert!(!unlit(&studio, "thug2", nodes).is_ok());
}

#[test]
fn a_small_spot_of_colour_over_a_moving_image_has_its_exact_fit() {
    let studio = Studio::new();
    let is_spot = |x: u32, y: u32| (77..83).contains(&x) && (201..207).contains(&y);
    studio.folder.image("shade.png", 256, |x, y| if is_spot(x, y) { [0, 60, 255, 255] } else { [180, 180, 180, 255] });
    let nodes = r#"
        "drift": UvScroll(velocity: (0.1, 0)), "base": Texmap(image: "rgb0.png", uv: "drift"),
        "shade": Texmap(image: "shade.png"), "out": Multiply(a: "base", b: "shade"),"#;
    for target in ["quake3", "celestial", "sc2"] {
        assert!(worst_seen(&unlit(&studio, target, nodes), &Scene::default(), 256) < 8.0, "{target}");
    }
    // A multiplier goes through alpha here, which holds only a grey.
    let exported = unlit(&studio, "thug2", nodes);
    assert!(!exported.is_ok() || worst_seen(&exported, &Scene::default(), 256) < 12.0);
}

#[test]
fn a_lone_dot_neither_vanishes_nor_repeats() {
    let nodes = r#""out": Shape(size: 0.006, softness: 0.001, center: (0.3, 0.61), repeat: false),"#;
    let exported = unlit(&Studio::new(), "quake3", nodes);
    let game = cpu::bake(exported.drawn.as_ref().unwrap(), &Scene::default(), 1000, 1000);
    assert!(game[(300, 610)][0] > 200 && game[(306, 610)][0] < 20, "{:?}", [game[(300, 610)], game[(306, 610)]]);
    assert_eq!(exported.fit.unwrap().stack.passes[0].sampler.wrap, [fourpass_graph::ir::Wrap::Clamp; 2]);
}

#[test]
fn hairlines_show_or_are_told_of() {
    let nodes = |gap: f64| {
        format!(r#""wall": Bricks(count: (2, 4), gap: {gap}, bevel: 0), "out": Reroute(value: "wall.height"),"#)
    };
    let studio = Studio::new();
    // At 128 texels, none has its centre in a joint of 1/400.
    let game = cpu::bake(&unlit(&studio, "quake3", &nodes(0.01)).drawn.unwrap(), &Scene::default(), 1000, 1000);
    assert!([250, 500, 750].iter().all(|&y| game[(100, y)][0] < 64 && game[(100, y + 6)][0] > 240));
    let finer = unlit(&studio, "quake3", &nodes(0.0006));
    assert!(said(&finer).contains("finer than the textures") && finer.error.unwrap().max > 200.0, "{}", said(&finer));
}

#[test]
fn what_stops_looping_is_refused_unless_the_game_counts_loops() {
    let nodes =
        r#""out": AnimatedTexmap(loops: 90, frame_rate: 2, frames: [(image: "rgb0.png"), (image: "rgb1.png")]),"#;
    let studio = Studio::new();
    for target in ["quake3", "morrowind", "sc2"] {
        assert!(!unlit(&studio, target, nodes).is_ok(), "{target}");
    }
    assert!(worst_seen(&unlit(&studio, "thug2", nodes), &Scene::default().at(95.75), 64) < 12.0);
}

#[test]
fn a_brief_frame_is_refused_by_a_game_without_frames() {
    let nodes =
        r#""out": AnimatedTexmap(frames: [(image: "rgb0.png", seconds: 9), (image: "rgb1.png", seconds: 0.05)]),"#;
    let exported = unlit(&Studio::new(), "lithtech", nodes);
    assert!(!exported.is_ok() && exported.fit.is_none(), "{}", said(&exported));
}

#[test]
fn a_far_fade_is_exact_where_the_game_has_one() {
    let nodes = |from: u32| {
        format!(
            r#""wall": Texmap(image: "rgb0.png"), "view": View(), "far": Remap(x: "view.distance", from_min: {from}, from_max: 3000),
            "out": Blend(base: "wall", layer: (1, 1, 1), opacity: "far"),"#
        )
    };
    let (studio, mut scene) = (Studio::new(), Scene::default());
    (scene.camera.distance, scene.camera.field_of_view) = (2500.0, 2.0);
    assert!(worst_seen(&unlit(&studio, "quake3", &nodes(0)), &scene, 64) < 4.0);
    assert!(!unlit(&studio, "quake3", &nodes(2000)).is_ok());
}

#[test]
fn a_threshold_far_outside_the_unit_square_is_not_dropped() {
    let nodes = r#""uv": Uv(), "out": Remap(x: "uv.r", from_min: 20, from_max: 21),"#;
    let exported = unlit(&Studio::new(), "quake3", nodes);
    assert!(!exported.is_ok() && said(&exported).contains("uv_range"), "{}", said(&exported));
}

#[test]
fn the_proof_of_written_files_sees_a_brief_flash() {
    let studio = Studio::new();
    let keys = "[(time: 0, value: 0), (time: 31, value: 0), (time: 31.02, value: 1), (time: 31.04, value: 0), (time: 40, value: 0)]";
    let (graph, dark) =
        (studio.material(&format!(r#""out": Curve(keys: {keys}),"#)), studio.material(r#""out": Color(color: 0),"#));
    let proof = prove_written(&graph, None, &dark, game("quake3").unwrap().target(), &FitOptions::default());
    assert!(proof.refusal.is_some() && proof.error.mean > 100.0, "{proof:?}");
}

#[test]
fn glow_that_becomes_paint_counts_and_is_named() {
    let (nodes, rest) = (
        r#""wall": Texmap(image: "rgb0.png", multiply: 0.3),"#,
        r#"output: (color: "wall", emissive: (0.5, 0.5, 0.5))"#,
    );
    let studio = Studio::new();
    let lost = studio.export_with("thug2", nodes, rest, FitOptions { max_passes: Some(1), ..FitOptions::default() });
    // Half of the points are in a shadow that leaves a tenth of the glow.
    assert!(lost.error.unwrap().mean > 0.5 * 0.9 * 127.0 && said(&lost).contains("`emissive`"), "{}", said(&lost));
    for target in ["quake3", "thps4", "thug2", "rethawed"] {
        let kept = studio.export(target, nodes, rest);
        assert!(kept.error.unwrap().mean < 1.0 && !said(&kept).contains("shadow"), "{target}: {}", said(&kept));
    }
}

#[test]
fn a_colour_that_is_clipped_before_the_light_is_told_of() {
    let exported = Studio::new().export(
        "lithtech",
        r#""out": Texmap(image: "rgb0.png", multiply: 2),"#,
        r#"output: (color: "out")"#,
    );
    assert!(said(&exported).contains("in shadow") && exported.error.unwrap().max > 60.0, "{}", said(&exported));
}

#[test]
fn a_fresnel_in_a_sphere_map_is_held_against_the_true_one() {
    let exported = unlit(&Studio::new(), "morrowind", r#""out": Fresnel(exponent: 1),"#);
    let (centred, anywhere) = (exported.error.unwrap().mean, exported.game_error.unwrap().mean);
    assert!(centred < 1.0 && anywhere > centred + 5.0, "{centred}, {anywhere}");
}

#[test]
fn a_named_image_that_the_game_would_reduce_is_enlarged() {
    let studio = Studio::new();
    studio.folder.image("logo.png", 120, |x, y| [[0, 0, 0, 255], [255; 4]][((x / 6 + y / 6) % 2) as usize]);
    let exported = unlit(&studio, "quake3", r#""out": Texmap(image: "logo.png", game_path: "textures/x/logo.tga"),"#);
    assert!(exported.is_ok() && said(&exported).contains("120x120"), "{}", said(&exported));
    assert!(exported.fit.unwrap().stack.images().all(|image| image.pixels.size().0 >= 128));
}

#[test]
fn small_print_is_not_compressed() {
    let inks = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]].map(Rgba);
    let paper = RgbaImage::from_pixel(512, 512, Rgba([240, 240, 240, 255]));
    let mut label = paper.clone();
    for (x, y) in (300..312).flat_map(|x| (5..10).map(move |y| (x, y))) {
        label.put_pixel(x, y, inks[x as usize % 3]);
    }
    let choose = |image, allowed| Encoding::choose(image, fourpass_image::AlphaUse::None, allowed);
    assert_eq!(choose(&paper, &[Encoding::Bc1, Encoding::Bgra]), Encoding::Bc1);
    assert_eq!(choose(&label, &[Encoding::Bc1, Encoding::Bgra]), Encoding::Bgra);
    assert_eq!(choose(&label, &[Encoding::Bc1, Encoding::Bc3]), Encoding::Bc1);
}

#[test]
fn an_edge_in_space_is_kept_whichever_axis_it_crosses() {
    for (axis, place) in [("x", 0), ("x", -20), ("y", 0), ("z", 0)] {
        let nodes = format!(r#""out": Expression(formula: "step({place}, position.{axis})"),"#);
        for target in ["quake3", "morrowind"] {
            let rest = format!("output: (color: \"out\"), {UNLIT}");
            let mut pair = crate::pair::Pair::new(target, fourpass_render::Shape::Sphere, &nodes, &rest);
            pair.scene.camera.orbit(50.0, 20.0);
            pair.is_near(&[0.0], 0.15);
        }
    }
}
