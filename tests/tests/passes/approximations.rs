//! Each kind of approximation, read back from the game's files and held against the graph by a judge of its own.

use std::sync::{Arc, Mutex};

use fourpass_passes::{FitOptions, Watcher, prove_written};
use fourpass_render::Shape;
use fourpass_tests::difference;
use fourpass_workshop::game;
use image::RgbaImage;

use crate::pair::Pair;
use crate::refusals::five_motions;
use crate::{Studio, UNLIT, said};

const TWO_CLOUDS: &str = r#""ma": UvScroll(velocity: (0.031, 0.013)), "mb": UvScroll(velocity: (-0.023, 0.037)),
    "a": Noise(uv: "ma", scale: 3), "b": Noise(uv: "mb", scale: 4, seed: 1),"#;

fn ramp_of_two_clouds() -> String {
    format!(
        r#"{TWO_CLOUDS} "heat": Expression(formula: "(a + b) / 2", a: "a.r", b: "b.g"),
        "out": ColorRamp(x: "heat", stops: [(at: 0.2, color: (0.1, 0, 0)), (at: 0.5, color: (0.8, 0.1, 0)), (at: 0.8, color: (1, 1, 0.5))]),"#
    )
}

fn unlit() -> String {
    format!("output: (color: \"out\"), {UNLIT}")
}

#[test]
fn a_ramp_of_two_motions_keeps_in_step_for_ever() {
    for target in ["thug2", "quake3", "morrowind", "sc2"] {
        Pair::new(target, Shape::Quad, &ramp_of_two_clouds(), &unlit())
            .is_near(&[0.0, 7.3, 41.0], 0.25)
            .says("redrawn");
    }
}

#[test]
fn a_soft_threshold_in_alpha_keeps_its_holes() {
    let nodes =
        format!(r#"{TWO_CLOUDS} "cover": Expression(formula: "smoothstep(0.1, 0.5, a * b)", a: "a.r", b: "b.g"),"#);
    let rest = r#"output: (color: (0.9, 0.9, 0.8), alpha: "cover"), surface: (lighting: Unlit, blend: Alpha),"#;
    for target in ["thug2", "quake3", "sc2"] {
        Pair::new(target, Shape::Quad, &nodes, rest).is_near(&[0.0], 0.35).moves_alike();
    }
}

#[test]
fn a_fifth_motion_joins_another_and_every_layer_stays_in_sight() {
    let nodes = five_motions() + r#""out": Reroute(value: "b4"),"#;
    Pair::new("thug2", Shape::Quad, &nodes, &unlit()).is_near(&[0.0], 0.12).moves_alike();
}

#[test]
fn speeds_that_share_no_period_are_nudged_until_they_loop() {
    let nodes = r#""out": Expression(formula: "vec3(1, 0.6, 0.3) * (0.5 + 0.5 * sin(length(sin(uv * pi)) * 9 + sin(time * 3.1) * 2 - time * 6.37))"),"#;
    for target in ["thug2", "quake3"] {
        Pair::new(target, Shape::Quad, nodes, &unlit()).is_near(&[0.0], 0.1).moves_alike().says("speeds changed by");
    }
}

#[test]
fn motion_that_never_repeats_has_no_seam() {
    let nodes = r#""t": Expression(formula: "sqrt(time + 4) * 1.5"), "out": Noise(scale: 3, evolve: "t"),"#;
    Pair::new("morrowind", Shape::Quad, nodes, &unlit())
        .is_near(&[0.0], 0.1)
        .moves_alike()
        .says("faded into its start");
}

#[test]
fn a_turn_that_is_written_as_a_formula_goes_to_the_games_own() {
    let nodes = r#""out": Expression(formula: "0.5 + 0.5 * sin(atan2(uv.y - 0.5, uv.x - 0.5) * 3 + length(uv - 0.5) * 9 - time * 1.9)"),"#;
    let pair = Pair::new("quake3", Shape::Quad, nodes, &unlit());
    pair.is_near(&[0.0, 1.7, 6.0], 0.15).says("turns");
    assert!(pair.exported.fit.unwrap().stack.images().all(|image| image.timeline.is_none()));
}

#[test]
fn what_faces_up_is_baked_over_the_mesh() {
    let nodes = r#""rock": Texmap(image: "rgb0.png"),
        "out": Expression(formula: "mix(a * 0.5, 1, smoothstep(0.2, 0.5, normal.z * 0.4 + position.x / 200))", a: "rock.rgb"),"#;
    for (target, shape) in [("thug2", Shape::Sphere), ("quake3", Shape::Torus), ("morrowind", Shape::Terrain)] {
        let mut pair = Pair::new(target, shape, nodes, &unlit());
        pair.is_near(&[0.0], 0.1).says("baked for this mesh");
        pair.scene.camera.orbit(140.0, 20.0);
        pair.is_near(&[0.0], 0.1);
    }
}

#[test]
fn a_solid_pattern_lies_in_the_box_of_the_mesh_that_it_is_exported_for() {
    let (studio, nodes) =
        (Studio::new(), r#""at": BoxPosition(), "out": Expression(formula: "a / 2 + 0.5", a: "at"),"#);
    studio.folder.material("a.mat.ron", nodes, &unlit());
    // Far from the origin, and of another size than the quad.
    let corners = "v 900 0 0\nv 910 0 0\nv 910 10 0\nv 900 10 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    studio.folder.write("far.obj", format!("{corners}f 1/1 2/2 3/3 4/4\n"));
    studio.folder.run("render a.mat.ron --mesh far.obj --size 64 -o graph.png").ok();
    for target in ["thug2", "quake3", "morrowind", "sc2"] {
        studio
            .folder
            .run(&format!("render a.mat.ron --mesh far.obj --size 64 --as {target} --approximate -o game.png"))
            .ok();
        let mean = difference(&studio.folder.picture("graph.png"), &studio.folder.picture("game.png")).0;
        assert!(mean < 2.0, "{target}: {mean}");
    }
}

#[test]
fn a_warped_image_that_only_the_game_has_is_never_baked() {
    let nodes = r#""bent": Expression(formula: "uv * uv"), "out": Texmap(render_target: 2, uv: "bent"),"#;
    let refused = Studio::new().export("sc2", nodes, &unlit());
    assert!(!refused.is_ok() && said(&refused).contains("only the game has"), "{}", said(&refused));
}

#[test]
fn a_warped_video_becomes_frames_of_its_own_picture() {
    let Studio { folder, .. } = Studio::new();
    folder.shell("ffmpeg -v error -f lavfi -i testsrc=size=64x64:duration=1:rate=4 -c:v libtheora -q:v 10 a.ogv").ok();
    let nodes = r#""bent": Expression(formula: "uv * uv"), "out": Video(video: "a.ogv", frame_rate: 4, uv: "bent"),"#;
    folder.material("a.mat.ron", nodes, &unlit());
    folder.run("render a.mat.ron --mesh quad --size 64 -o graph.png").ok();
    folder.run("render a.mat.ron --mesh quad --size 64 --as sc2 --approximate -o game.png").ok();
    assert!(difference(&folder.picture("graph.png"), &folder.picture("game.png")).0 < 12.0);
}

#[test]
fn relief_is_lit_into_the_colour() {
    let nodes =
        r#""n": Expression(formula: "normalize(vec3(sin(uv.x * tau * 4) * 0.5, sin(uv.y * tau * 3) * 0.5, 1))"),"#;
    let rest = r#"output: (color: (0.6, 0.5, 0.4), normal: "n"), surface: (lighting: Pixel),"#;
    for target in ["thug2", "quake3", "morrowind"] {
        Pair::new(target, Shape::Quad, nodes, rest).is_near(&[0.0], 0.15).says("relief lit");
    }
    let unknown_mesh = Studio::new().export("thug2", nodes, rest);
    assert!(!unknown_mesh.is_ok() && said(&unknown_mesh).contains("relief lit from above"), "{}", said(&unknown_mesh));
}

#[test]
fn another_games_lookup_is_redrawn_in_this_ones() {
    let nodes = r#""e": UvEnvironment(lookup: ViewReflection), "out": Texmap(image: "rgb2.png", uv: "e"),"#;
    let mut pair = Pair::new("morrowind", Shape::Sphere, nodes, &unlit());
    pair.is_near(&[0.0], 0.25).says("lookup");
    pair.scene.camera.orbit(100.0, 0.0);
    pair.is_near(&[0.0], 0.25);
}

#[test]
fn a_warp_does_not_cost_the_motion() {
    let nodes = r#""drift": UvScroll(velocity: (0.037, 0)), "warp": Texmap(image: "grey.png", uv: "drift"),
        "bent": Expression(formula: "uv + a * 0.02", a: "warp.r"), "flow": UvScroll(uv: "bent", velocity: (0, 0.113)),
        "out": Texmap(image: "rgb0.png", uv: "flow"),"#;
    for target in ["thug2", "quake3"] {
        Pair::new(target, Shape::Quad, nodes, &unlit()).is_near(&[0.0, 9.0], 0.25).moves_alike();
    }
}

#[test]
fn a_game_without_motion_or_added_light_gets_a_still_that_shows() {
    let nodes = r#""spark": Texmap(image: "rgb0.png"), "out": Expression(formula: "a * saturate(sin(time * 2))", a: "spark.rgb"),"#;
    let pair =
        Pair::new("lithtech", Shape::Quad, nodes, r#"output: (color: "out"), surface: (lighting: Unlit, blend: Add),"#);
    pair.says("a still").says("blended by alpha");
    let [blank, drawn] = pair.pictures(0.0);
    assert!(difference(&blank, &drawn).0 > 40.0, "the graph shows nothing at time 0, but the still must");
}

#[test]
fn what_happens_late_is_neither_dropped_nor_called_alike() {
    let nodes = r#""wall": Texmap(image: "rgb0.png"), "out": Expression(a: "wall.rgb",
        formula: "mix(a, (1, 0, 0), step(0.8, fract(time / 12)) * step(0.5, fract(uv.x * 3 + sin(time * 2.7 + uv.y * tau))))"),"#;
    let pair = Pair::new("thug2", Shape::Quad, nodes, &unlit());
    let [graph, drawn] = pair.pictures(11.0);
    let reds =
        |picture: &RgbaImage| picture.pixels().filter(|pixel| pixel[0] > 230 && pixel[1] < 30 && pixel[2] < 30).count();
    assert!(
        reds(&drawn) * 2 > reds(&graph) || pair.approximation().likeness.percent() < 90,
        "{}",
        said(&pair.exported)
    );
}

#[test]
fn a_wall_is_judged_from_its_front_whichever_way_it_faces() {
    let studio = Studio::new();
    studio.folder.material("a.mat.ron", &ramp_of_two_clouds(), &unlit());
    let corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n";
    for (name, face) in [("front", "f 1/1 2/2 3/3 4/4"), ("back", "f 4/4 3/3 2/2 1/1")] {
        studio.folder.write(&format!("{name}.obj"), format!("{corners}{face}\n"));
        let run = studio
            .folder
            .run(&format!("export a.mat.ron --target thug2 --approximate --mesh {name}.obj -o {name} --json"));
        assert_eq!(run.ok().json()["materials"][0]["approximation"]["method"], "curves", "{name}");
    }
}

#[test]
fn odd_limits_and_blends_still_get_a_fit_that_keeps_to_them() {
    let (studio, boiling) =
        (Studio::new(), r#""t": Expression(formula: "sqrt(time + 4)"), "out": Noise(evolve: "t"),"#);
    let options = FitOptions { approximate: true, texture_budget: 8, ..FitOptions::default() };
    assert!(studio.export_with("thug2", boiling, &unlit(), options).is_ok());

    let subtracted = r#"output: (color: "out"), surface: (lighting: Unlit, blend: Subtract),"#;
    let [graph, drawn] =
        Pair::new("quake3", Shape::Quad, r#""out": Texmap(image: "rgb0.png", multiply: 0.1),"#, subtracted)
            .pictures(0.0);
    assert!(difference(&graph, &drawn).0 < 10.0);

    let small = Pair::new(
        "thug2",
        Shape::Quad,
        &ramp_of_two_clouds(),
        r#"output: (color: "out"), surface: (lighting: Unlit, texture_size: 4),"#,
    );
    let (stated, written) = (small.exported.error.unwrap().mean, small.exported.game_error.unwrap().mean);
    assert!(written < stated * 1.3, "{stated} was stated, and {written} written");
}

#[test]
fn a_rippling_ramp_of_the_view_is_not_searched_without_end() {
    let nodes = r#""churn": UvRipple(amplitude: 0.03, waves: 2, frequency: 0.4), "rise": UvScroll(uv: "churn", velocity: (0.05, 0.27)),
        "fire": Texmap(image: "rgb1.png", uv: "rise"), "rim": Fresnel(exponent: 1),
        "out": Expression(formula: "smoothstep((0, 0.2, 0.5), (0.5, 0.8, 1), (a + b * b) / 2)", a: "fire.g", b: "rim"),"#;
    Pair::new("quake3", Shape::Sphere, nodes, &unlit()).moves_alike();
}

#[test]
fn a_hue_shift_of_added_layers_stays_those_layers() {
    let nodes = r#""ma": UvScroll(velocity: (0.031, 0.013)), "mb": UvScroll(velocity: (-0.023, 0.037)), "mc": UvScroll(velocity: (0, -0.05)),
        "a": Texmap(image: "grey.png", uv: "ma", multiply: (0.3, 0.1, 0)), "b": Texmap(image: "grey.png", uv: "mb", multiply: (0.3, 0.2, 0)),
        "c": Texmap(image: "leaf.png", uv: "mc", multiply: (1, 0.1, 0)), "sum": Expression(formula: "a + b + c", a: "a.rgb", b: "b.rgb", c: "c.rgb"),
        "out": Hsv(color: "sum", hue: 126),"#;
    for target in ["thug2", "quake3"] {
        Pair::new(target, Shape::Quad, nodes, &unlit()).is_near(&[0.0, 11.0], 0.12);
    }
}

#[test]
fn a_projected_shadow_keeps_drifting_over_a_terrain() {
    let nodes = r#""above": UvPlanar(scale: 0.007), "drift": UvScroll(uv: "above", velocity: (0.043, 0.017)),
        "clouds": Texmap(image: "grey.png", uv: "drift"), "ground": Texmap(image: "rgb0.png"), "out": Multiply(a: "ground.rgb", b: "clouds.r"),"#;
    Pair::new("thug2", Shape::Terrain, nodes, &unlit()).is_near(&[0.0, 13.0, 47.0], 0.15);
}

#[test]
fn a_ramp_of_the_rim_uses_the_games_own_fresnel() {
    let nodes = r#""rise": UvScroll(velocity: (0.05, 0.27)), "fire": Texmap(image: "grey.png", uv: "rise"), "facing": Fresnel(mode: Inverted, exponent: 1),
        "out": Expression(formula: "smoothstep((0, 0.2, 0.5), (0.5, 0.8, 1), (a + b * b) / 2)", a: "fire.g", b: "facing"),"#;
    let mut pair = Pair::new("sc2", Shape::Sphere, nodes, &unlit());
    pair.is_near(&[0.0, 5.0], 0.35);
    pair.scene.camera.orbit(100.0, 30.0);
    pair.is_near(&[0.0], 0.35);
}

#[test]
fn a_decal_that_lightens_and_darkens_still_does_both() {
    let rest = r#"output: (color: "out"), surface: (lighting: Unlit, blend: Modulate2x),"#;
    Pair::new("thug2", Shape::Quad, r#""out": Texmap(image: "grey.png"),"#, rest).is_near(&[0.0], 0.3);
}

#[test]
fn files_that_do_not_draw_the_chosen_approximation_are_refused() {
    let exported = Pair::new("thug2", Shape::Quad, &ramp_of_two_clouds(), &unlit()).exported;
    let (graph, fit) = (exported.graph.unwrap(), exported.fit.unwrap());
    let prove = |drawn| prove_written(&graph, Some(&fit), drawn, fit.target, &FitOptions::default());
    let (whole, first_pass) = (exported.drawn.unwrap(), fit.material(0..1));
    let (right, wrong) = (prove(&whole), prove(&first_pass));
    assert!(right.refusal.is_none() && wrong.refusal.is_some() && wrong.error.mean > right.error.mean * 2.0);
}

#[test]
fn a_refusal_tells_of_the_nearest_fit_and_writes_nothing() {
    let refused = Studio::new().export("thug2", &ramp_of_two_clouds(), &unlit());
    assert!(!refused.is_ok() && refused.files.is_empty() && refused.fit.is_none());
    assert!(said(&refused).contains("the nearest fit is") && said(&refused).contains("% alike"), "{}", said(&refused));
    assert!(refused.nearest.is_some());
}

#[test]
fn an_accepted_alternative_is_what_the_command_line_exports_for_that_game_alone() {
    let (studio, nodes) = (Studio::new(), ramp_of_two_clouds());
    let nearest = studio.export("thug2", &nodes, &unlit()).nearest.unwrap().approximation.unwrap();
    assert!((1..=3).contains(&nearest.alternatives.len()));
    let other = nearest.alternatives.last().unwrap();
    let method = other.approximation.as_ref().unwrap().method();
    assert_ne!(method, nearest.method());

    let mut document = studio.document(&nodes, &unlit());
    fourpass_workshop::accept_method(&mut document, game("thug2").unwrap(), Some(&method), None);
    studio.folder.write("a.mat.ron", document.to_text());
    let exported = studio.folder.run("export a.mat.ron --target thug2 -o out --json").ok().json();
    assert_eq!(exported["materials"][0]["approximation"]["method"], method);
    assert_eq!(exported["materials"][0]["passes"], other.passes);
    studio.folder.run("check a.mat.ron --target quake3").fails_with(&["does not fit"]);
}

#[test]
fn a_fit_that_was_accepted_on_a_shape_is_made_for_that_shape() {
    let studio = Studio::new();
    let nodes = r#""out": Expression(formula: "smoothstep(0, 0.5, normal.z) * uv.x / 2"),"#;
    studio.folder.material("a.mat.ron", nodes, &unlit());
    studio.folder.run("export a.mat.ron --target thug2 --approximate --mesh sphere -o named").ok();
    studio.folder.material("a.mat.ron", nodes, &format!(r#"{} accepted: [(game: "thug2", mesh: "sphere")],"#, unlit()));
    studio.folder.run("export a.mat.ron --target thug2 -o saved").ok();
    assert_eq!(studio.folder.bytes("named/a.tex.xbx"), studio.folder.bytes("saved/a.tex.xbx"));
}

#[test]
fn the_same_input_gives_the_same_bytes_on_any_number_of_threads() {
    let studio = Studio::new();
    studio.folder.material("a.mat.ron", &ramp_of_two_clouds(), &unlit());
    for threads in [1, 3] {
        let export = format!("fourpass export a.mat.ron --target thug2 --approximate --force -o out{threads}");
        studio.folder.shell(&format!("RAYON_NUM_THREADS={threads} {export}")).ok();
    }
    assert_eq!(studio.folder.bytes("out1/a.tex.xbx"), studio.folder.bytes("out3/a.tex.xbx"));
}

#[test]
fn an_exact_fit_is_never_approximated_and_a_watcher_sees_the_best_so_far() {
    let (studio, shown) = (Studio::new(), Arc::new(Mutex::new(Vec::new())));
    let seen = shown.clone();
    let watcher =
        Watcher::new(move |fit| seen.lock().unwrap().push(fit.approximation.as_ref().unwrap().likeness.distance()));
    let options = FitOptions { approximate: true, watcher: Some(watcher), ..FitOptions::default() };
    let exact = studio.export_with(
        "thug2",
        &format!(r#"{TWO_CLOUDS} "out": Blend(base: "a", layer: "b", opacity: 0.5),"#),
        &unlit(),
        options.clone(),
    );
    assert!(exact.fit.unwrap().approximation.is_none());
    shown.lock().unwrap().clear();

    let fit = studio.export_with("thug2", &ramp_of_two_clouds(), &unlit(), options).fit.unwrap();
    let (shown, last) = (shown.lock().unwrap(), fit.approximation.unwrap().likeness.distance());
    assert!(shown[0] > last && shown[shown.len() - 1] == last, "{shown:?}");
}

#[test]
fn a_team_colour_is_named_and_takes_the_artists_value() {
    let studio = Studio::new();
    let nodes = r#""team": TeamColor(), "out": Multiply(a: "team", b: 0.5),"#;
    studio.folder.material("a.mat.ron", nodes, &unlit());
    studio.folder.material(
        "b.mat.ron",
        nodes,
        r#"output: (color: "out"), surface: (lighting: Unlit, team_color: (0, 0.8, 0.4)),"#,
    );
    for target in ["thug2", "quake3"] {
        studio.folder.run(&format!("check a.mat.ron --target {target}")).fails_with(&[
            "\"team\"",
            "team colour",
            "team_color",
        ]);
        for (source, color) in [("a.mat.ron --team-color 200,0,100", [100, 0, 50]), ("b.mat.ron", [0, 102, 51])] {
            studio.folder.run(&format!("render {source} --as {target} --mesh quad --size 4 -o x.png")).ok();
            let drawn = studio.folder.picture("x.png")[(1, 1)];
            assert!((0..3).all(|c| drawn[c].abs_diff(color[c]) <= 2), "{target}, {source}: {drawn:?}");
        }
    }
    // A game that has the colour keeps it.
    let kept =
        studio.export("sc2", nodes, r#"output: (color: "out"), surface: (lighting: Unlit, team_color: (0, 1, 0)),"#);
    assert!(kept.drawn.unwrap().program.reads(fourpass_graph::ir::Input::TeamColor));
}

#[test]
fn turbulence_is_judged_at_the_vertices_where_the_game_works_it_out() {
    let nodes = r#""ma": UvScroll(velocity: (0.031, 0.013)), "mb": UvScroll(velocity: (-0.023, 0.037)),
        "ta": UvTurbulence(uv: "ma", amplitude: 0.9), "va": PerVertex(value: "ta"), "a": Noise(uv: "va", scale: 3),
        "tb": UvTurbulence(uv: "mb", amplitude: 0.9), "vb": PerVertex(value: "tb"), "b": Noise(uv: "vb", scale: 4, seed: 1),
        "both": Blend(base: "a", layer: (1, 0.3, 0), opacity: "b.r"), "out": Hsv(color: "both", hue: 170),"#;
    let pair = Pair::new("quake3", Shape::Quad, nodes, &unlit());
    let [graph, drawn] = pair.pictures(1.3);
    let (stated, measured) = (pair.approximation().likeness.error.mean, difference(&graph, &drawn).0);
    assert!(measured < 2.0 && (stated - measured).abs() < 2.0, "it states {stated}, and is out by {measured}");
}

#[test]
fn a_shift_of_hue_over_moving_layers_is_done_to_each_image() {
    let nodes = r#""ma": UvScroll(velocity: (0.031, 0.013)), "mb": UvScroll(velocity: (-0.023, 0.037)),
        "a": Texmap(image: "rgb0.png", uv: "ma"), "b": Texmap(image: "rgba1.png", uv: "mb"),
        "both": Blend(base: "a", layer: "b"), "out": Hsv(color: "both", hue: 120),"#;
    for target in ["thug2", "quake3"] {
        // A third of a turn only swaps the channels round, so here it makes no difference when it is done.
        let pair = Pair::new(target, Shape::Quad, nodes, &unlit());
        pair.is_near(&[0.0, 7.3], 0.1).says("recoloured one by one");
        assert_eq!(pair.exported.passes, Some(2));
    }
}
