//! What must fit with no help from the artist.

use fourpass_passes::{Combine, Cutoff, FitOptions, Map};
use fourpass_render::{Scene, Shape, cpu};
use fourpass_tests::difference;

use crate::{Studio, UNLIT, said, worst_mean};

const TARGETS: [&str; 2] = ["quake3", "thug2"];
const DRIFT: &str = r#""drift": UvWibble(velocity: (0.11, 0.07)), "moving": Texmap(image: "rgb1.png", uv: "drift"),"#;

#[test]
fn a_still_graph_is_one_pass_whatever_is_in_it() {
    let studio = Studio::new();
    let nodes = r#"
        "base": Texmap(image: "rgb0.png"),
        "twice": UvTransform(tiling: 2, offset: (0.1, 0.3)),
        "detail": Texmap(image: "rgba1.png", uv: "twice"),
        "blended": Blend(base: "base", layer: "detail"),
        "noise": Noise(scale: 4, octaves: 2),
        "curved": Power(a: "blended", b: 1.6),
        "out": Mix(a: "curved", b: (0.2, 0.4, 0.9), t: "noise"),"#;
    for target in TARGETS {
        studio.fits(target, 1, nodes);
        studio.fits(target, 1, r#""out": Color(color: (0.2, 0.5, 0.7)),"#);
        studio.fits(target, 1, r#""out": Checker(count: 4),"#);
    }
}

#[test]
fn tilings_with_a_common_period_share_a_texture() {
    let nodes = r#"
        "base": Texmap(image: "rgb0.png"),
        "wider": UvTransform(tiling: 1.5), "detail": Texmap(image: "rgb1.png", uv: "wider"),
        "out": Multiply(a: "base", b: "detail"),"#;
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 1, nodes));
}

#[test]
fn tiling_is_baked_for_a_game_that_has_none() {
    let nodes =
        r#""twice": UvTransform(tiling: 2, offset: (0.1, 0.3)), "out": Texmap(image: "rgb0.png", uv: "twice"),"#;
    let stack = Studio::new().fits_as("lithtech", 1, nodes, r#"output: (color: "out")"#).fit.unwrap().stack;
    assert_eq!(stack.images().next().unwrap().pixels.size(), (128, 128));
}

#[test]
fn a_clamped_decal_takes_a_pass_unless_the_uv_range_is_known() {
    let studio = Studio::new();
    let nodes = r#"
        "base": Texmap(image: "rgb0.png"),
        "small": UvTransform(tiling: 2), "decal": Texmap(image: "rgba1.png", uv: "small", wrap_u: Clamp, wrap_v: Clamp),
        "out": Blend(base: "base", layer: "decal"),"#;
    for target in TARGETS {
        studio.fits(target, 2, nodes);
        studio.fits_as(
            target,
            1,
            nodes,
            r#"output: (color: "out"), surface: (lighting: Unlit, uv_range: (0, 0, 1, 1))"#,
        );
    }
}

#[test]
fn a_lone_shape_on_a_repeating_base_takes_a_pass() {
    let nodes = r#"
        "base": Texmap(image: "rgb0.png"), "spot": Shape(size: 0.5, softness: 0.1, repeat: false),
        "out": Blend(base: "base", layer: (1, 0.5, 0), opacity: "spot"),"#;
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 2, nodes));
}

#[test]
fn fine_detail_takes_a_pass_rather_than_a_blur() {
    let nodes = r#"
        "atlas": Texmap(image: "rgb0.png"),
        "fine": UvTransform(tiling: 128), "detail": Texmap(image: "grey.png", uv: "fine"),
        "out": Multiply(a: "atlas", b: "detail"),"#;
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 2, nodes));
}

/// Each layer has a motion node of its own, and is written by `layer(below, texture, index)`.
fn twelve_layers(layer: impl Fn(&str, &str, usize) -> String) -> String {
    let velocities = ["(0.1, 0)", "(0, 0.13)", "(-0.07, 0.05)", "(0.03, -0.11)"];
    let mut nodes = String::new();
    for i in 0..12 {
        nodes += &format!("\"m{i}\": UvWibble(velocity: {}),\n", velocities[i / 3]);
        nodes += &format!("\"t{i}\": Texmap(image: \"rgba{}.png\", uv: \"m{i}\", multiply: 0.7),\n", i % 6);
        let id = if i == 11 { "out".to_owned() } else { format!("b{i}") };
        let node = if i == 0 {
            "Reroute(value: \"t0\")".to_owned()
        } else {
            layer(&format!("b{}", i - 1), &format!("t{i}"), i)
        };
        nodes += &format!("\"{id}\": {node},\n");
    }
    nodes
}

#[test]
fn twelve_layers_on_four_motions_are_four_passes() {
    let studio = Studio::new();
    let blends =
        twelve_layers(|below, texture, _| format!("Blend(base: \"{below}\", layer: \"{texture}\", opacity: 0.6)"));
    let mixes = twelve_layers(|below, texture, _| format!("Mix(a: \"{below}\", b: \"{texture}\", t: \"{texture}.a\")"));
    let mixed = twelve_layers(|below, texture, i| match i / 3 {
        0 => format!("Multiply(a: \"{texture}\", b: \"{below}\")"),
        2 => format!("Blend(mode: Add, base: \"{below}\", layer: \"{texture}\", opacity: 0.15)"),
        _ => format!("Blend(base: \"{below}\", layer: \"{texture}\")"),
    });
    for target in TARGETS {
        [&blends, &mixes, &mixed].into_iter().for_each(|nodes| _ = studio.fits(target, 4, nodes));
    }
}

/// Five still layers; two added; two blended and one added; two multiplied.
#[test]
fn random_runs_of_twelve_layers_on_four_motions_are_four_stages() {
    let studio = Studio::new();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let still = [0; 5].map(|_| (0, random.choice(["Alpha", "Add", "Modulate", "Screen"]).unwrap()));
        let moving = [(1, "Add"), (1, "Add"), (2, "Alpha"), (2, "Alpha"), (2, "Add"), (3, "Modulate"), (3, "Modulate")];
        let mut nodes = String::from("\"b0\": Color(color: 0.3),\n");
        for (i, (motion, mode)) in still.into_iter().chain(moving).enumerate() {
            let (image, opacity) = (random.choice(["rgb", "rgba"]).unwrap(), 0.2 + random.f64() * 0.7);
            let id = if i == 11 { "out".to_owned() } else { format!("b{}", i + 1) };
            let mode = if mode == "Alpha" { String::new() } else { format!("mode: {mode}, ") };
            nodes += &format!("\"m{i}\": UvScroll(velocity: (0.0{motion}, 0)),\n");
            nodes += &format!("\"t{i}\": Texmap(image: \"{image}{}.png\", uv: \"m{i}\"),\n", random.u8(..6));
            nodes += &format!("\"{id}\": Blend({mode}base: \"b{i}\", layer: \"t{i}\", opacity: {opacity:.2}),\n");
        }
        let limited = FitOptions { max_passes: Some(4), ..FitOptions::default() };
        let exported = studio.export_with("quake3", &nodes, &format!("output: (color: \"out\"), {UNLIT}"), limited);
        assert!(exported.is_ok() && worst_mean(&exported, Shape::Quad) <= 2.0, "seed {seed}: {}", said(&exported));
    }
}

#[test]
fn a_blink_on_a_strip_is_wholly_on_or_off_at_time_zero() {
    let nodes = r#""blink": Wave(shape: Square, base: 0.5, amplitude: 0.5), "out": Texmap(image: "rgb0.png", multiply: "blink"),"#;
    let exported = Studio::new().fits("thug2", 2, nodes);
    let both = [exported.graph.unwrap(), exported.fit.unwrap().material(0..2)];
    let [graph, drawn] = both.map(|material| cpu::render(&material, &Scene::default(), 64, 64));
    let mean = difference(&graph, &drawn).0;
    assert!(mean < 1.0, "{mean}");
}

#[test]
fn additions_fold_in_any_order() {
    let mut nodes = String::from("\"b0\": Color(color: 0),\n");
    for i in 1..=16 {
        nodes += &format!("\"m{i}\": UvScroll(velocity: ({}, 0.02)),\n", f64::from(i % 4) * 0.05);
        nodes += &format!("\"t{i}\": Texmap(image: \"rgb{}.png\", uv: \"m{i}\", multiply: 0.09),\n", i % 6);
        let id = if i == 16 { "out".to_owned() } else { format!("b{i}") };
        nodes += &format!("\"{id}\": Blend(mode: Add, base: \"b{}\", layer: \"t{i}\"),\n", i - 1);
    }
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 4, &nodes));
}

#[test]
fn layers_in_subgraphs_fold_too() {
    let studio = Studio::new();
    let layer = r#"
        "below": Parameter(value: (0, 0, 0, 1)), "speed": Parameter(value: (0, 0)), "drift": UvScroll(velocity: "speed"),
        "a": Texmap(image: "rgba0.png", uv: "drift"), "b": Texmap(image: "rgba3.png", uv: "drift"),
        "first": Blend(base: "below", layer: "a"), "second": Blend(base: "first", layer: "b", opacity: 0.5),"#;
    studio.folder.material("layer.mat.ron", layer, r#"output: (color: "second")"#);
    let nodes = r#"
        "one": Subgraph(file: "layer.mat.ron", speed: (0.1, 0)),
        "out": Subgraph(file: "layer.mat.ron", below: "one", speed: (0, 0.2)),"#;
    TARGETS.into_iter().for_each(|target| _ = studio.fits(target, 2, nodes));
}

#[test]
fn an_untouched_image_is_reused_with_its_tint_in_the_pass() {
    for target in TARGETS {
        let exported = Studio::new().fits(target, 1, r#""out": Texmap(image: "rgb0.png", multiply: (1, 0.5, 0.25)),"#);
        let pass = &exported.fit.unwrap().stack.passes[0];
        assert!(matches!(&pass.map, Map::Image(image) if image.source.is_some()));
        assert_eq!(pass.tint, [1.0, 0.5, 0.25]);
    }
}

#[test]
fn texmap_operations_are_baked() {
    let nodes = format!(
        r#"{DRIFT} "mask": Texmap(image: "rgb0.png", channel: G, invert: true, multiply: 1.5, add: -0.25, clamp: true),
        "out": Blend(base: "moving", layer: (1, 1, 1), opacity: "mask.a"),"#
    );
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 2, &nodes));
}

#[test]
fn a_moving_grey_multiplier_goes_through_alpha_on_neversoft() {
    let nodes = r#"
        "drift": UvScroll(velocity: (0.1, 0.2)), "shade": Texmap(image: "grey.png", uv: "drift"),
        "other": UvScroll(velocity: (0.3, 0)), "base": Texmap(image: "rgb0.png", uv: "other"),
        "out": Multiply(a: "shade", b: "base"),"#;
    let exported = Studio::new().fits("thug2", 2, nodes);
    assert!(matches!(exported.fit.unwrap().stack.passes[1].combine, Combine::ScaleByAlpha | Combine::Alpha));
}

#[test]
fn a_still_mask_over_a_moving_layer_is_reordered() {
    let nodes = format!(
        r#"{DRIFT} "base": Texmap(image: "rgb0.png"), "mask": Texmap(image: "grey.png"), "out": Mix(a: "base", b: "moving", t: "mask.r"),"#
    );
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 2, &nodes));
}

#[test]
fn a_mask_between_two_moving_layers_uses_the_previous_pass() {
    let nodes = format!(
        r#"{DRIFT} "other": UvScroll(velocity: (0, 0.3)), "base": Texmap(image: "rgb0.png", uv: "other"),
        "mask": Texmap(image: "grey.png"), "out": Mix(a: "base", b: "moving", t: "mask.r"),"#
    );
    let exported = Studio::new().fits("thug2", 3, &nodes);
    assert_eq!(exported.fit.unwrap().stack.passes[2].combine, Combine::MaskedAlpha);
}

#[test]
fn terrain_is_painted_by_vertex_alpha() {
    let nodes = r#"
        "grass": Texmap(image: "rgb0.png"), "rock": Texmap(image: "rgba2.png"), "paint": VertexColor(),
        "out": Blend(base: "grass", layer: "rock", opacity: "paint.a"),"#;
    for target in TARGETS {
        assert!(worst_mean(&Studio::new().fits(target, 2, nodes), Shape::Terrain) < 1.0);
    }
}

#[test]
fn a_pulsing_tint_is_a_wave_or_a_strip() {
    let nodes = r#""base": Texmap(image: "rgb0.png"), "pulse": Wave(base: 0.6, amplitude: 0.3, frequency: 0.7), "out": Multiply(a: "base", b: "pulse"),"#;
    Studio::new().fits("quake3", 1, nodes);
    Studio::new().fits("thug2", 2, nodes);
}

#[test]
fn a_cross_fade_is_a_wave_or_a_strip_as_a_mask() {
    let nodes = r#"
        "a": Texmap(image: "rgb0.png"), "b": Texmap(image: "rgb3.png"),
        "fade": Wave(base: 0.5, amplitude: 0.5, frequency: 0.25), "out": Mix(a: "a", b: "b", t: "fade"),"#;
    Studio::new().fits("quake3", 2, nodes);
    Studio::new().fits("thug2", 3, nodes);
}

#[test]
fn a_gradient_along_one_axis_is_clamped_on_both() {
    let nodes = r#""uv": Uv(), "out": Mix(a: (1, 0, 0), b: (0, 0, 1), t: "uv.r"),"#;
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 1, nodes));
}

#[test]
fn a_keyed_glow_is_read_from_a_strip() {
    let nodes = r#"
        "wall": Texmap(image: "rgb0.png", multiply: 0.5), "tube": Texmap(image: "rgb2.png", multiply: 0.5),
        "flicker": Curve(keys: [(time: 0, value: 1), (time: 1.5, value: 0.2), (time: 2, value: 1)]),
        "out": Blend(mode: Add, base: "wall", layer: "tube", opacity: "flicker"),"#;
    TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 3, nodes));
}

#[test]
fn a_reflection_fits_under_a_gloss_mask() {
    let nodes = r#"
        "base": Texmap(image: "rgb0.png", multiply: 0.5), "gloss": Texmap(image: "grey.png", multiply: 0.5),
        "mirror": UvEnvironment(), "sky": Texmap(image: "rgb3.png", uv: "mirror"),
        "out": Blend(mode: Add, base: "base", layer: "sky", opacity: "gloss.r"),"#;
    for (target, most) in [("quake3", 2), ("thug2", 3)] {
        let exported = Studio::new().export(target, nodes, &format!("output: (color: \"out\"), {UNLIT}"));
        assert!(exported.is_ok() && exported.passes <= Some(most), "{:?} {}", exported.passes, said(&exported));
    }
}

#[test]
fn the_scene_light_is_a_stage_that_does_not_count() {
    let nodes = format!(r#"{DRIFT} "glow": Texmap(image: "rgb0.png", multiply: 0.2),"#);
    let exported = Studio::new().fits_as("quake3", 2, &nodes, r#"output: (color: "moving", emissive: "glow")"#);
    let passes = &exported.fit.unwrap().stack.passes;
    assert!(passes[..2].iter().any(|pass| matches!(pass.map, Map::Lightmap)));
    assert_eq!(passes[2].combine, Combine::Add, "the glow is added after the light");
}

#[test]
fn cut_out_blended_and_additive_surfaces_fit() {
    let studio = Studio::new();
    let two = format!(
        r#"{DRIFT} "leaf": Texmap(image: "leaf.png"), "out": Blend(mode: Add, base: "leaf", layer: "moving", opacity: 0.2),"#
    );
    let rest = |surface| format!("output: (color: \"out\"), surface: (lighting: Unlit, {surface})");
    for target in TARGETS {
        for surface in [
            "alpha_cutoff: 0.5",
            "alpha_cutoff: 0.3",
            "blend: Alpha",
            "blend: Add",
            "blend: AlphaAdd",
            "blend: Modulate",
        ] {
            studio.fits_as(target, 1, r#""out": Texmap(image: "leaf.png"),"#, &rest(surface));
        }
        studio.fits_as(target, 2, &two, &rest("alpha_cutoff: 0.5"));
        studio.fits_as(target, 2, &two, &rest("blend: Add"));
    }
}

#[test]
fn motion_that_the_game_lacks_becomes_a_flipbook() {
    let nodes =
        r#""ripple": UvRipple(amplitude: 0.02, frequency: 0.5), "out": Texmap(image: "rgb0.png", uv: "ripple"),"#;
    let exported = Studio::new().fits("thug2", 1, nodes);
    assert!(said(&exported).contains("is a flipbook of"), "{}", said(&exported));
}

#[test]
fn a_frame_list_keeps_its_images_and_timing() {
    let nodes = r#""out": AnimatedTexmap(frames: [(image: "rgb0.png"), (image: "rgb1.png"), (image: "rgb2.png")], frame_rate: 4),"#;
    for target in TARGETS {
        let exported = Studio::new().fits(target, 1, nodes);
        let image = exported.fit.as_ref().unwrap().stack.images().next().unwrap();
        assert_eq!(image.timeline.as_ref().unwrap().steps, [(0.0, 0), (0.25, 1), (0.5, 2)]);
    }
}

#[test]
fn a_black_channel_does_not_confuse_the_algebra() {
    let studio = Studio::new();
    studio.folder.image("ramp.png", 64, |x, y| [x as u8 * 2, y as u8 * 2, 0, 255]);
    let nodes = r#"
        "drift": UvScroll(velocity: (0.1, 0)), "a": Texmap(image: "ramp.png"), "b": Texmap(image: "ramp.png", uv: "drift"),
        "out": Blend(mode: Add, base: "a", layer: "b"),"#;
    TARGETS.into_iter().for_each(|target| _ = studio.fits(target, 2, nodes));
}

#[test]
fn equal_fits_keep_the_order_that_was_drawn() {
    let nodes = format!(
        r#""base": Texmap(image: "rgb0.png"), {DRIFT} "out": Blend(mode: Add, base: "base", layer: "moving"),"#
    );
    for target in TARGETS {
        let stack = Studio::new().fits(target, 2, &nodes).fit.unwrap().stack;
        assert_eq!(stack.images().map(|image| &*image.label).collect::<Vec<_>>(), ["rgb0", "rgb1"]);
    }
}

#[test]
fn a_layer_with_a_hard_edge_gets_its_own_alpha_test() {
    for test in ["GreaterEqual, alpha_reference: 0.5", "Less, alpha_reference: 0.3"] {
        let nodes = format!(
            r#"{DRIFT} "leaf": Texmap(image: "leaf.png"), "out": Blend(mode: Opaque, base: "moving", layer: "leaf", alpha_test: {test}),"#
        );
        assert_eq!(
            Studio::new().fits("quake3", 2, &nodes).fit.unwrap().stack.passes[1].cutoff,
            Some(Cutoff::AtLeast(0.5))
        );
    }
}

#[test]
fn a_sparse_layer_is_not_lost() {
    let studio = Studio::new();
    studio.folder.image("star.png", 256, |x, y| if (x, y) == (77, 131) { [255; 4] } else { [0, 0, 0, 255] });
    let nodes = format!(r#"{DRIFT} "star": Texmap(image: "star.png"), "out": Add(a: "moving", b: "star"),"#);
    TARGETS.into_iter().for_each(|target| _ = studio.fits(target, 2, &nodes));
}

#[test]
fn a_chain_of_thousands_of_nodes_fits() {
    let layer = |i: usize| format!("\"b{i}\": Blend(base: \"b{}\", layer: \"t{}\", opacity: 0.02),\n", i - 1, i / 750);
    let texture = |i: usize| {
        format!("\"m{i}\": UvScroll(velocity: (0.{i}, 0)), \"t{i}\": Texmap(image: \"rgba{i}.png\", uv: \"m{i}\"),\n")
    };
    let nodes: String = (0..4).map(texture).chain((1..3000).map(layer)).collect();
    let exported = Studio::new().export(
        "quake3",
        &format!("\"b0\": Color(), {nodes}"),
        &format!("output: (color: \"b2999\"), {UNLIT}"),
    );
    assert!(exported.is_ok() && exported.passes <= Some(4), "{}", said(&exported));
}

#[test]
fn an_hsv_that_changes_only_the_value_costs_moving_layers_nothing() {
    for change in ["", "value: 0.6"] {
        let nodes = format!(
            r#"{DRIFT} "base": Texmap(image: "rgb0.png"), "both": Mix(a: "base", b: "moving", t: 0.4),
            "out": Hsv(color: "both", {change}),"#
        );
        TARGETS.into_iter().for_each(|target| _ = Studio::new().fits(target, 2, &nodes));
    }
}
