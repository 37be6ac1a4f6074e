//! New models, as the independent readers see them.

use std::f64::consts::TAU;

use fourpass_tests::Folder;

use crate::readers::{self, Seen, VERSIONS, assert_near, follow, number, parts};
use crate::{ALL_SLOTS, TARGETS, studio};

const TIMES: [f64; 5] = [0.0, 0.77, 13.4, 1419.9, 3600.3];

/// The material `m`, exported to each of `targets`.
fn exported(folder: &Folder, targets: &[&str], nodes: &str, rest: &str) -> Vec<Seen> {
    folder.material("m.mat.ron", nodes, rest);
    for target in targets {
        folder.run(&format!("export m.mat.ron --target {target} -o {target}")).ok();
    }
    readers::read(folder, targets.iter().map(|target| format!("{target}/meshes/m.nif")))
}

/// Asserts that a slot reads its texture where `motion` says, but for whole tiles.
#[track_caller]
fn assert_moves(seen: &Seen, slot: (&str, u32), motion: impl Fn([f64; 2], f64) -> [f64; 2]) {
    for (time, vertex) in TIMES.into_iter().zip([0, 1, 2, 3, 0]) {
        let own = parts(&seen.at(&seen.named("m")["data"])["uv_sets"][0][vertex], "uv");
        let (found, expected) = (seen.uv("m", slot, vertex, time), motion([own[0], own[1]], time));
        assert_near(&[0, 1].map(|i| (found[i] - expected[i] + 0.5).rem_euclid(1.0)), &[0.5; 2], 2e-3);
    }
}

#[test]
#[ignore = "conformance"]
fn a_still_material_has_its_texture_and_render_state() {
    let folder = studio();
    let nodes = r#""t": Texmap(image: "mask.png", wrap_u: Clamp, filter: Bilinear),"#;
    let rest = r#"output: (color: "t"), surface: (blend: Alpha, alpha_cutoff: 0.25, double_sided: true, lighting: Unlit,
        gamebryo: (material_name: "Glass", ps2_k: -60, stencil: (enabled: true, test: Equal, reference: 3, pass: Invert))),"#;
    for ((seen, version), target) in exported(&folder, &TARGETS, nodes, rest).iter().zip(VERSIONS).zip(TARGETS) {
        assert_eq!(seen.version(), version);
        assert!(
            folder.bytes(&format!("{target}/{}", seen.texture("m", "base").replace('\\', "/"))).starts_with(b"DDS ")
        );
        let map = seen.map("m", "base");
        assert_eq!([&map["clamp_mode"], &map["filter_mode"], &map["uv_set"]], [1, 5, 0]);
        assert!(map["ps_2_k"] == -60 || target == "oblivion", "{map}");
        let alpha = seen.property("m", "NiAlphaProperty");
        assert_eq!([&alpha["flags"], &alpha["threshold"]], [0x12ED, 63]);
        assert_eq!(seen.property("m", "NiZBufferProperty")["flags"], 1);
        let stencil = seen.property("m", "NiStencilProperty");
        let fields = ["stencil_enabled", "stencil_function", "stencil_ref", "pass_action", "draw_mode"];
        assert_eq!(fields.map(|field| &stencil[field]), [1, 2, 3, 5, 3]);
        let material = seen.property("m", "NiMaterialProperty");
        assert_eq!(material["name"], "Glass");
        assert_eq!(
            [parts(&material["emissive_color"], "rgb"), parts(&material["diffuse_color"], "rgb")],
            [[1.0; 3], [0.0; 3]]
        );
    }
}

#[test]
#[ignore = "conformance"]
fn niftest_notices_a_bad_file() {
    let folder = studio();
    exported(&folder, &["morrowind"], "", "output: (),");
    let cut = folder.write("cut.nif", &folder.bytes("morrowind/meshes/m.nif")[..200]);
    assert!(readers::niftest(&cut).contains("ERROR"));
}

#[test]
#[ignore = "conformance"]
fn wibble_and_scroll_become_keys_that_hold_for_an_hour() {
    let nodes = r#"
        "flow": UvWibble(velocity: (0.05, 0.0), amplitude: (0.02, 0.02), frequency: (2.0, 1.5)),
        "water": Texmap(image: "a.png", uv: "flow", game_path: "textures/water.dds"),
        "tiled": UvTransform(tiling: (2, 3), pivot: 0), "drift": UvScroll(uv: "tiled", velocity: (-0.1, 0.25)),
        "sparks": Texmap(image: "c.png", uv: "drift", game_path: "textures/sparks.dds"),"#;
    let rest = format!(r#"output: (color: "water", emissive: "sparks"), surface: ({ALL_SLOTS}),"#);
    let files = exported(&studio(), &TARGETS, nodes, &rest);
    for seen in &files {
        assert_eq!(
            [seen.texture("m", "base"), seen.texture("m", "glow")],
            ["textures\\water.dds", "textures\\sparks.dds"]
        );
        assert_moves(seen, ("base", 0), |[u, v], t| {
            [u + 0.05 * t + 0.02 * (2.0 * t).sin(), v + 0.02 * (1.5 * t).sin()]
        });
        assert_moves(seen, ("glow", 4), |[u, v], t| [2.0 * u - 0.1 * t, 3.0 * v + 0.25 * t]);
    }
    assert_ne!(files[0].map("m", "base")["uv_set"], files[0].map("m", "glow")["uv_set"]);
    let plays =
        |node: &serde_json::Value| node["type"] == "NiBSAnimationNode" && number(&node["flags"]) as u32 & 0x20 != 0;
    assert!(files[0].lineage(files[0].named("m")).any(plays));
    assert_eq!(files[2].named("BSX")["integer_data"], 1);
}

#[test]
#[ignore = "conformance"]
fn a_scroll_whose_period_no_float_holds_is_in_step_after_an_hour() {
    let nodes = r#""flow": UvScroll(velocity: (0.6531982421875, 0)), "t": Texmap(image: "a.png", uv: "flow"),"#;
    for seen in exported(&studio(), &TARGETS, nodes, r#"output: (color: "t"),"#) {
        let moved = seen.uv("m", ("base", 0), 0, 3600.0)[0] - seen.uv("m", ("base", 0), 0, 0.0)[0];
        assert_near(&[(moved - 0.653_198_242_187_5 * 3600.0 + 0.5).rem_euclid(1.0)], &[0.5], 1.5e-5);
    }
}

#[test]
#[ignore = "conformance"]
fn a_lit_layer_takes_a_lit_overlay_in_gamebryo_and_an_unlit_one_the_decal_slot() {
    let nodes = r#""base": Texmap(image: "a.png"), "flow": UvScroll(velocity: 0.25),
        "moss": Texmap(image: "mask.png", uv: "flow", game_path: "moss.dds"), "out": Blend(base: "base", layer: "moss"),"#;
    let lit = &exported(&studio(), &["gamebryo"], nodes, r#"output: (color: "out"),"#)[0];
    assert_eq!([lit.texture("m", "decal_0"), lit.texture("m overlay 1", "base")], ["", "moss.dds"]);
    assert_eq!(parts(&lit.property("m overlay 1", "NiMaterialProperty")["diffuse_color"], "rgb"), [1.0; 3]);
    assert_eq!(lit.property("m overlay 1", "NiAlphaProperty")["flags"], 0x20ED, "it blends, in the scene's order");
    let unlit = &exported(&studio(), &["gamebryo"], nodes, r#"output: (color: "out"), surface: (lighting: Unlit),"#)[0];
    assert_eq!(unlit.texture("m", "decal_0"), "moss.dds");
}

#[test]
#[ignore = "conformance"]
fn a_flipbook_jumps_from_cell_to_cell_and_never_slides() {
    let nodes =
        r#""cell": Flipbook(columns: 4, rows: 4, frame_rate: 25), "t": Texmap(game_path: "x.dds", uv: "cell"),"#;
    for seen in exported(&studio(), &TARGETS, nodes, r#"output: (color: "t"),"#) {
        let start = seen.uv("m", ("base", 0), 0, 0.0);
        // A fifth of a millisecond to either side of each change of frame.
        for (frame, late) in (1..16).flat_map(|frame| [(frame, 2e-4), (frame, 0.0398)]) {
            let now = seen.uv("m", ("base", 0), 0, f64::from(frame) / 25.0 + late);
            let cell = [0, 1].map(|i| (now[i] - start[i]) * 4.0);
            assert_near(&cell, &[frame % 4, frame / 4].map(f64::from), 1e-2);
        }
    }
}

#[test]
#[ignore = "conformance"]
fn spinning_and_throbbing_become_keys() {
    let folder = studio();
    let rest = r#"output: (color: "t"),"#;
    let spin = r#""spin": UvRotate(speed: 90), "t": Texmap(image: "a.png", uv: "spin"),"#;
    for seen in exported(&folder, &TARGETS[1..], spin, rest) {
        assert_moves(&seen, ("base", 0), |[u, v], t| {
            let (sin, cos) = (-t * TAU / 4.0).sin_cos();
            [0.5 + (u - 0.5) * cos - (v - 0.5) * sin, 0.5 + (u - 0.5) * sin + (v - 0.5) * cos]
        });
    }
    let throb = r#""size": Wave(base: 1, amplitude: 0.25, frequency: 0.5), "throb": UvStretch(size: "size"),
        "t": Texmap(image: "a.png", uv: "throb"),"#;
    for seen in exported(&folder, &TARGETS, throb, rest) {
        assert_moves(&seen, ("base", 0), |uv, t| uv.map(|it| 0.5 + (it - 0.5) / (1.0 + 0.25 * (t * TAU / 2.0).sin())));
    }
}

#[test]
#[ignore = "conformance"]
fn pulses_and_frames_become_controllers() {
    let nodes = r#"
        "t": AnimatedTexmap(frames: [(image: "a.png", game_path: "a.dds", seconds: 0.5), (image: "b.png", game_path: "b.dds", seconds: 0.25)]),
        "pulse": Wave(base: (0.5, 0.6, 0.7), amplitude: 0.25, frequency: 0.5), "tinted": Multiply(a: "t", b: "pulse"),
        "fade": Wave(shape: Triangle, base: 0.5, amplitude: 0.4, frequency: 0.2),"#;
    for seen in
        exported(&studio(), &TARGETS, nodes, r#"output: (color: "tinted", alpha: "fade"), surface: (blend: Alpha),"#)
    {
        let flip = seen.controllers(seen.property("m", "NiTexturingProperty"), "NiFlipController").next().unwrap();
        assert_eq!([0, 1, 2].map(|i| seen.path(&flip["sources"][i])), ["a.dds", "a.dds", "b.dds"]);
        let frame = |time: f64| {
            flip.get("delta").map_or_else(|| follow(flip, seen.keys(flip), "", time).unwrap(), |it| time / number(it))
        };
        assert_near(&[number(&flip["stop_time"]), frame(0.6)], &[0.75, 2.4], 1e-5);
        let material = seen.property("m", "NiMaterialProperty");
        let target = |it: &serde_json::Value| it.get("target_color").map_or(number(&it["flags"]) / 16.0, number) as u32;
        let diffuse = seen.controllers(material, "NiMaterialColorController").find(|it| target(it) == 1).unwrap();
        let fade = seen.controllers(material, "NiAlphaController").next().unwrap();
        for time in TIMES {
            let color = ["x", "y", "z"].map(|part| follow(diffuse, seen.keys(diffuse), part, time).unwrap());
            assert_near(&color, &[0.5, 0.6, 0.7].map(|base| base + 0.25 * (time * TAU / 2.0).sin()), 2e-3);
            let triangle = (time * 0.2 * TAU).sin().asin() * 4.0 / TAU;
            assert_near(&[follow(fade, seen.keys(fade), "", time).unwrap()], &[0.5 + 0.4 * triangle], 2e-3);
        }
    }
}

#[test]
#[ignore = "conformance"]
fn a_bumped_reflection_under_a_gloss_map_takes_an_effect() {
    let nodes = r#"
        "base": Texmap(image: "a.png"), "bump": Texmap(image: "b.png", game_path: "bump.dds"),
        "sphere": UvEnvironment(), "bumped": UvBump(uv: "sphere", bump: "bump", neutral: 0, red_shift: (0.1, 0.2)),
        "sky": Texmap(image: "c.png", uv: "bumped", game_path: "sky.dds"), "gloss": Texmap(image: "b.png", game_path: "gloss.dds"),
        "shine": Multiply(a: "sky", b: "gloss"), "sum": Blend(mode: Add, base: "base", layer: "shine"),"#;
    for seen in exported(&studio(), &TARGETS, nodes, &format!(r#"output: (color: "sum"), surface: ({ALL_SLOTS}),"#)) {
        let [effect] = seen.effects("m")[..] else { panic!("one effect reaches it") };
        assert_eq!([&effect["texture_type"], &effect["coordinate_generation_type"]], [2, 2]);
        let paths = [seen.path(&effect["source_texture"]), seen.texture("m", "gloss"), seen.texture("m", "bump_map")];
        assert_eq!(paths, ["sky.dds", "gloss.dds", "bump.dds"]);
        let texturing = seen.property("m", "NiTexturingProperty");
        let matrix = ["m_11", "m_21", "m_12", "m_22"].map(|it| number(&texturing["bump_map_matrix"][it]));
        // OpenMW shifts V up the image.
        let down = if seen.version() == VERSIONS[0] { -1.0 } else { 1.0 };
        assert_near(&matrix, &[0.1, 0.0, 0.2 * down, 0.1 * down], 1e-6);
        assert_eq!([&texturing["bump_map_luma_scale"], &texturing["bump_map_luma_offset"]], [0.0, 1.0]);
    }
}

#[test]
#[ignore = "conformance"]
fn the_users_mesh_can_carry_the_material() {
    let folder = studio();
    folder.write("wedge.obj", "v 0 0 0\nv 4 0 0\nv 0 4 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
    folder.material("m.mat.ron", r#""t": Texmap(image: "a.png"),"#, r#"output: (color: "t"),"#);
    folder.run("export m.mat.ron --target morrowind --mesh wedge.obj -o out").ok();
    let seen = &readers::read(&folder, ["out/meshes/m.nif"])[0];
    let data = seen.at(&seen.named("m")["data"]);
    assert_eq!([&data["num_vertices"], &data["num_triangles"], &data["num_uv_sets"]], [3, 1, 1]);
}
