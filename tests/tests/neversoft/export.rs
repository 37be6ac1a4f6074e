//! New scenes. Expected values are worked out from the games' equations.

use fourpass_neversoft::format::checksum;
use fourpass_neversoft::format::record::{ColorKey, Record};
use fourpass_neversoft::format::shape::Shape;
use fourpass_tests::Folder;

use crate::{TARGETS, UNIT_SQUARE, assert_same_look, dictionary, material, read, scene, studio};

const BASE: &str = r#""base": Texmap(image: "base.png"),"#;

fn export(folder: &Folder, nodes: &str, rest: &str) -> (Record, Shape) {
    folder.material("it.mat.ron", nodes, rest);
    folder.run("export it.mat.ron --target thug2 -o out").ok();
    material(&scene(&folder.path("out/it.scn.xbx")), "it")
}

fn modes(record: &Record) -> Vec<u32> {
    record.passes.iter().map(|pass| pass.mode).collect()
}

#[test]
fn four_layers_reach_every_game_with_their_settings() {
    let folder = studio();
    let nodes = r#"
        "base": Texmap(image: "base.png", game_path: "base", multiply: (1.0, 0.5, 0.25)),
        "tiled": UvTransform(tiling: 4.0, pivot: 0.0),
        "decal": Texmap(image: "decal.png", uv: "tiled", wrap_u: Clamp, mip_bias: -1.0),
        "two": Blend(base: "base", layer: "decal"),
        "flow": UvWibble(velocity: (0.25, 0.5), amplitude: (0.125, 0.0625), frequency: (2.0, 3.0), phase: (1.0, 1.5)),
        "moving": Texmap(image: "base.png", uv: "flow"),
        "three": Blend(base: "two", layer: "moving", opacity: 0.25),
        "mirror": UvEnvironment(),
        "shine": Texmap(image: "bars.png", uv: "mirror"),
        "four": Blend(mode: Add, base: "three", layer: "shine"),"#;
    folder.material("it.mat.ron", nodes, r#"output: (color: "four")"#);
    for (target, scn, tex) in TARGETS {
        let report = folder.run(&format!("export it.mat.ron --target {target} -o {target} --json")).ok().json();
        assert_eq!(report["materials"][0]["passes"], 4);
        let scene = scene(&folder.path(&format!("{target}/it{scn}")));
        let (record, shape) = material(&scene, "it");
        assert_eq!((scene.format.name(), modes(&record)), (target, vec![0, 5, 6, 2]));
        let [base, decal, moving, shine] = &record.passes[..] else { unreachable!() };
        assert_eq!((base.texture, base.flags, base.color), (0x3F4B_019E, 0x1024, [0.5, 0.25, 0.125]));
        assert_eq!((decal.addressing, decal.mip_k), ([1, 0], -9.0));
        assert_eq!((moving.flags, moving.fixed_alpha, moving.wibble.velocity), (0x1025, 32, [0.25, -0.5]));
        let wibble = moving.wibble;
        let sway = |axis: usize| wibble.amplitude[axis] * (wibble.frequency[axis] * 0.7 + wibble.phase[axis]).sin();
        assert!((sway(0) - 0.125 * 2.4_f32.sin()).abs() < 1e-5 && (sway(1) + 0.0625 * 3.6_f32.sin()).abs() < 1e-5);
        assert_eq!((shine.flags, shine.fixed_alpha), (0x102C, 128));
        // Tiling starts at the top left, where the game's V is 1.
        assert_eq!(shape.uvs[1], [[0.0, -3.0], [4.0, -3.0], [0.0, 1.0], [4.0, 1.0]]);
        assert_eq!((shape.uvs.len(), &shape.uvs[0][..], shape.normals[0]), (4, &UNIT_SQUARE[..], [0.0, 1.0, 0.0]));
        assert_eq!(shape.colors[0], if target == "thps4" { [255, 255, 255, 128] } else { [128; 4] });
        let textures = dictionary(&folder.path(&format!("{target}/it{tex}")));
        assert_eq!(textures.decode(textures.get(base.texture).unwrap()).unwrap(), folder.picture("base.png"));
        assert!(record.textures().all(|id| textures.get(id).is_some()));
    }
    let sheet = String::from_utf8(read(&folder.path("thug2/sheets/it.txt"))).unwrap();
    let sheet = sheet.split_whitespace().collect::<Vec<_>>().join(" ");
    for line in ["Texture base.png", "UV Mode Clip X", "Fixed Amount 32", "Velocity 0.25, -0.5", "scaled by 4, 4"] {
        assert!(sheet.contains(line), "no {line:?} in {sheet}");
    }
    assert_eq!(folder.picture("thug2/sheets/base.png"), folder.picture("base.png"));
}

#[test]
fn a_plain_colour_gets_a_white_texture() {
    let folder = studio();
    let (record, _) = export(&folder, "", "output: (color: (1.0, 0.5, 0.0))");
    let textures = dictionary(&folder.path("out/it.tex.xbx"));
    let texel = textures.decode(textures.get(record.passes[0].texture).unwrap()).unwrap()[(0, 0)];
    assert_eq!((texel.0, record.passes[0].color), ([255; 4], [0.5, 0.25, 0.0]));
}

#[test]
fn an_animation_gains_its_dummy_frame_and_loses_it_on_import() {
    let folder = studio();
    let nodes = r#""it": AnimatedTexmap(frames: [
        (image: "base.png", game_path: "a", seconds: 0.1), (image: "bars.png", game_path: "b", seconds: 0.2)]),"#;
    let (record, _) = export(&folder, nodes, r#"output: (color: "it")"#);
    let (a, b, animation) = (checksum("a"), checksum("b"), &record.passes[0].animation);
    assert_eq!((animation.period, &animation.keys[..]), (300, &[[0, a], [100, b], [300, a]][..]));
    let report = folder.run("import out/it.scn.xbx -o back --json").ok().json();
    let back = format!("back/{}", report["materials"][0]["files"][0].as_str().unwrap());
    assert_eq!(String::from_utf8(read(&folder.path(&back))).unwrap().matches("seconds").count(), 2);
    assert_same_look(&folder, "it.mat.ron --mesh quad", &format!("{back} --mesh quad"));
}

#[test]
fn a_loop_of_no_whole_milliseconds_does_not_drift() {
    let nodes = r#""it": AnimatedTexmap(frames: [(image: "base.png"), (image: "bars.png")], frame_rate: 6.0),"#;
    let (record, _) = export(&studio(), nodes, r#"output: (color: "it")"#);
    let times: Vec<_> = record.passes[0].animation.keys.iter().map(|key| key[0]).collect();
    assert_eq!(times, [0, 167, 333, 500, 667, 833, 1000]);
}

#[test]
fn each_surface_blend_has_its_mode() {
    let folder = studio();
    let cases = [
        ("decal", "", "blend: Alpha", 5, 0),
        ("base", ", alpha: 0.25", "blend: Alpha", 6, 32),
        ("decal", ", alpha: 0.5", "blend: Subtract", 4, 64),
        ("decal", "", "blend: Add", 2, 128),
        ("decal", "", "blend: AlphaAdd", 1, 0),
        ("decal", "", "blend: Modulate", 15, 0),
        ("decal", "", "blend: Premultiplied", 17, 0),
    ];
    for (image, alpha, surface, mode, fixed) in cases {
        let rest = format!(r#"output: (color: "it"{alpha}), surface: ({surface})"#);
        let (record, _) = export(&folder, &format!(r#""it": Texmap(image: "{image}.png"),"#), &rest);
        let pass = &record.passes[0];
        assert_eq!(
            (pass.mode, pass.fixed_alpha, pass.flags & 0x40, record.single_sided),
            (mode, fixed, 0x40, 1),
            "{rest}"
        );
    }
}

#[test]
fn alpha_that_is_not_wanted_cuts_no_holes() {
    let (folder, nodes) = (studio(), r#""it": Texmap(image: "decal.png", game_path: "decal"),"#);
    assert_eq!(export(&folder, nodes, r#"output: (color: "it")"#).0.cutoff, 0);
    let (record, _) = export(&folder, nodes, r#"output: (color: "it"), surface: (alpha_cutoff: 0.5)"#);
    assert_eq!((record.cutoff, record.passes[0].mode, record.passes[0].texture), (128, 0, 0x2BE4_DCB2));
}

#[test]
fn a_cut_out_keeps_its_faint_alpha_and_the_colour_in_its_holes() {
    let folder = studio();
    let leaf = folder.image("leaf.png", 16, |x, _| [255, 255, 255, if x < 15 { 255 * u8::from(x < 8) } else { 20 }]);
    let rest = r#"output: (color: "it"), surface: (alpha_cutoff: 0.02)"#;
    let (record, _) = export(&folder, r#""it": Texmap(image: "leaf.png"),"#, rest);
    let textures = dictionary(&folder.path("out/it.tex.xbx"));
    assert!(textures.decode(textures.get(record.passes[0].texture).unwrap()).unwrap() == leaf);
}

#[test]
fn terrain_is_painted_by_vertex_alpha() {
    let nodes = r#""paint": VertexColor(), "bars": Texmap(image: "bars.png"),
        "it": Blend(base: "base", layer: "bars", opacity: "paint.a"),"#;
    let (record, _) = export(&studio(), &format!("{BASE}{nodes}"), r#"output: (color: "it")"#);
    assert_eq!((modes(&record), record.passes[0].flags, record.passes[1].flags), (vec![0, 5], 0x1024, 0x24));
}

#[test]
fn a_vertex_colour_wibble_is_written_with_an_index_on_each_vertex() {
    let nodes = r#""it": Multiply(a: "base", b: "glow.rgb"), "glow": VertexColorWibble(phase: 0.007, keys: [
        (time: 0.0, color: (1.0, 0.0, 0.0)), (time: 0.5, color: (0.0, 0.5, 1.0)), (time: 1.0, color: (1.0, 0.0, 0.0))]),"#;
    let (record, shape) = export(&studio(), &format!("{BASE}{nodes}"), r#"output: (color: "it")"#);
    let keys = [(0, [128, 0, 0, 128]), (500, [0, 64, 128, 128]), (1000, [128, 0, 0, 128])];
    assert_eq!(record.sequences[0].keys, keys.map(|(milliseconds, color)| ColorKey { milliseconds, color }));
    assert_eq!((record.sequences[0].phase, record.passes.len(), record.passes[0].flags), (7, 1, 0x1026));
    assert_eq!(shape.wibble, [1; 4]);
}

/// Exports `nodes`, whose result is "it", as they are and from inside a subgraph. The game files must be the same.
fn export_from_subgraph(nodes: &str, target: &str, [scn, tex]: [&str; 2]) -> (Record, Shape) {
    let folder = studio();
    folder.material("plain/it.mat.ron", nodes, r#"output: (color: "it")"#);
    folder.material("nested/part.mat.ron", nodes, r#"output: (color: "it")"#);
    folder.material("nested/it.mat.ron", r#""part": Subgraph(file: "part.mat.ron"),"#, r#"output: (color: "part")"#);
    let [plain, nested] = ["plain", "nested"].map(|form| {
        folder.run(&format!("export {form}/it.mat.ron --target {target} -o {form}/out")).ok();
        [scn, tex].map(|ending| folder.bytes(&format!("{form}/out/it{ending}")))
    });
    assert!(plain == nested, "{target}");
    material(&scene(&folder.path(&format!("nested/out/it{scn}"))), "it")
}

#[test]
fn a_vertex_colour_wibble_in_a_subgraph_exports_as_it_does_outside() {
    let nodes = r#""base": Texmap(image: "../base.png"), "it": Multiply(a: "base", b: "glow.rgb"),
        "glow": VertexColorWibble(keys: [(time: 0.0, color: (1.0, 0.0, 0.0)), (time: 0.5), (time: 2.0, color: (1.0, 0.0, 0.0))]),"#;
    for (target, scn, tex) in TARGETS {
        let (record, shape) = export_from_subgraph(nodes, target, [scn, tex]);
        let times: Vec<_> = record.sequences[0].keys.iter().map(|key| key.milliseconds).collect();
        assert_eq!((times, record.textures().count(), shape.wibble), (vec![0, 500, 2000], 1, vec![1; 4]), "{target}");
    }
}

#[test]
fn an_animation_that_stops_exports_from_a_subgraph_as_it_does_outside() {
    let nodes =
        r#""it": AnimatedTexmap(frames: [(image: "../base.png"), (image: "../bars.png")], frame_rate: 5.0, loops: 3),"#;
    for &(target, scn, tex) in &TARGETS[..3] {
        let animation = export_from_subgraph(nodes, target, [scn, tex]).0.passes.remove(0).animation;
        assert_eq!((animation.period, animation.iterations, animation.keys.len()), (400, 3, 3), "{target}");
    }
}

#[test]
fn half_a_wibble_is_refused_at_its_node() {
    let folder = studio();
    let nodes = r#""it": VertexColorWibble(amount: 0.5, keys: [(time: 0.0, color: (1.0, 0.0, 0.0)), (time: 1.0)]),"#;
    folder.material("it.mat.ron", nodes, r#"output: (color: "it")"#);
    folder.run("check it.mat.ron --target thug2").fails_with(&["node \"it\"", "`amount` must be 1 or 0"]);
}

#[test]
fn the_games_own_settings_are_stored() {
    let rest = r#"output: (color: "base", specular: (1.0, 0.5, 0.25), shininess: 8.0),
        surface: (double_sided: true, draw_order: 7.0, z_bias: 2, neversoft: (name_checksum: "tshirt_shirt", sorted: true,
            decal: true, water: true, terrain: Wood, layers: [(node: "base", color_locked: true)]))"#;
    let (record, _) = export(&studio(), BASE, rest);
    assert_eq!(
        (record.name, record.sorted, record.draw_order, record.no_cull, record.z_bias),
        (0xB05B_0768, 1, 7.0, 1, 2)
    );
    assert_eq!((record.specular_power, record.specular_color), (8.0, [1.0, 0.5, 0.25]));
    assert_eq!((record.passes[0].flags, record.passes[0].filter), (0x0800_10B4, 8));
}

#[test]
fn a_batch_shares_one_scene_that_later_exports_add_to() {
    let folder = studio();
    for name in ["a", "b", "c"] {
        folder.material(&format!("{name}.mat.ron"), BASE, r#"output: (color: "base")"#);
    }
    folder.run("export a.mat.ron b.mat.ron --target thug2 -o out").ok();
    folder.run("export c.mat.ron b.mat.ron --target thug2 -o out").ok();
    let ids: Vec<_> = scene(&folder.path("out/materials.scn.xbx")).records.iter().map(|it| it.record.id).collect();
    assert_eq!(ids, ["a", "b", "c"].map(checksum));
    assert_eq!(dictionary(&folder.path("out/materials.tex.xbx")).entries.len(), 1);
}

#[test]
fn a_bundle_that_has_lost_its_textures_keeps_its_other_materials() {
    let folder = studio();
    ["a.mat.ron", "b.mat.ron"].iter().for_each(|name| _ = folder.material(name, BASE, r#"output: (color: "base")"#));
    let export = |files, target| folder.run(&format!("export {files} --target {target} --bundle park -o out"));
    assert_eq!(export("a.mat.ron", "thug1").ok().stderr, "");
    assert!(export("a.mat.ron b.mat.ron", "thug2").ok().stderr.contains("it is not an export for this game"));
    let scene = || folder.bytes("out/park.scn.xbx");
    let before = scene();

    folder.write("out/park.tex.xbx", "cut");
    export("a.mat.ron", "thug2").fails_with(&["park.scn.xbx", "damaged"]);
    std::fs::remove_file(folder.path("out/park.tex.xbx")).unwrap();
    export("a.mat.ron", "thug2").fails_with(&["park.scn.xbx", "its dictionary is missing"]);
    assert_eq!(scene(), before);
    assert_eq!(export("a.mat.ron b.mat.ron", "thug2").ok().stderr, "");
    assert_eq!(dictionary(&folder.path("out/park.tex.xbx")).entries.len(), 1);
}

#[test]
fn a_clipped_sum_under_a_later_layer_is_refused_with_changes_that_fit() {
    let folder = studio();
    let check = |settings: &str| {
        let nodes = format!(
            r#""left": UvScroll(velocity: (0.0, 0.1)), "right": UvScroll(velocity: (0.1, 0.0)),
            "glow": Texmap(image: "base.png", uv: "left"), "veil": Texmap(image: "decal.png", uv: "right"),
            "base": Texmap(image: "base.png", multiply: 0.7),
            "sum": Blend(mode: Add, base: "base", layer: "glow", {settings}), "it": Blend(base: "sum", layer: "veil"),"#
        );
        folder.material("it.mat.ron", &nodes, r#"output: (color: "it")"#);
        folder.run("check it.mat.ron --target thug2")
    };
    check("").fails_with(&["node \"sum\"", "dim what goes into", "clamp"]);
    assert_eq!(check("opacity: 0.3").ok().stderr, "");
    assert!(check("clamp: false").ok().stderr.contains("dim the layers that add"));
}

#[test]
fn names_with_one_checksum_are_refused() {
    let folder = studio();
    for name in ["plumless", "buckeroo"] {
        folder.material(&format!("{name}.mat.ron"), BASE, r#"output: (color: "base")"#);
    }
    folder
        .run("export plumless.mat.ron buckeroo.mat.ron --target thug2 -o out")
        .fails_with(&["\"plumless\" and \"buckeroo\""]);
}

#[test]
fn the_users_mesh_carries_the_material() {
    let folder = studio();
    folder.material("it.mat.ron", BASE, r#"output: (color: "base")"#);
    folder.write("ramp.obj", "v 0 0 0\nv 8 0 0\nv 0 2 -4\nvt 0 0\nvt 2 0\nvt 0 0.5\nf 1/1 2/2 3/3\n");
    folder.run("export it.mat.ron --target thug1 --mesh ramp.obj -o out").ok();
    let (_, shape) = material(&scene(&folder.path("out/it.scn.xbx")), "it");
    // OBJ files have Y and V up too.
    assert_eq!(shape.positions, [[0.0, 0.0, 0.0], [8.0, 0.0, 0.0], [0.0, 2.0, -4.0]]);
    assert_eq!((shape.uvs, shape.triangles), (vec![vec![[0.0, 0.0], [2.0, 0.0], [0.0, 0.5]]], vec![[0, 1, 2]]));
    assert!(shape.normals.iter().all(|normal| (normal[1] - 0.894).abs() < 0.001 && (normal[2] - 0.447).abs() < 0.001));
}

#[test]
fn what_only_rethawed_has_goes_on_the_sheet_alone() {
    let folder = studio();
    let nodes = r#""flow": UvWibble(velocity: (0.1, 0.0)), "over": Texmap(image: "decal.png", uv: "flow", channel: Rgb, add: 0.25),
        "tint": Texmap(image: "base.png", add: 0.2, clamp: true), "light": Clamp(x: "over"), "it": Multiply(a: "tint", b: "light"),"#;
    folder.material("product.mat.ron", nodes, r#"output: (color: "it")"#);
    folder.material(
        "blocky.mat.ron",
        r#""it": Texmap(image: "base.png", filter: Nearest),"#,
        r#"output: (color: "it")"#,
    );
    for (name, setting, row) in
        [("product", "Modulate", "Modulate (reTHAWed)"), ("blocky", "No Filtering", "No Filtering on")]
    {
        let run = folder.run(&format!("export {name}.mat.ron --target rethawed -o out")).ok();
        assert!(run.stderr.contains(setting) && run.stderr.contains("the pass sheet is the export"), "{}", run.stderr);
        assert!(!folder.path(&format!("out/{name}.scn.wpc")).exists());
        let sheet = String::from_utf8(read(&folder.path(&format!("out/sheets/{name}.txt")))).unwrap();
        assert!(sheet.split_whitespace().collect::<Vec<_>>().join(" ").contains(row), "{sheet}");
    }
}

#[test]
fn rethawed_gets_game_files_whenever_stock_modes_will_do() {
    let folder = studio();
    let nodes = r#""flow": UvScroll(velocity: (0.1, 0.0)), "shade": Texmap(image: "decal.png", uv: "flow", channel: G),
        "it": Multiply(a: "base", b: "shade"),"#;
    folder.material("it.mat.ron", &format!("{BASE}{nodes}"), r#"output: (color: "it")"#);
    folder.run("export it.mat.ron --target rethawed -o out").ok();
    // A grey factor is a multiplication by alpha, or a blend of black.
    assert!(matches!(modes(&material(&scene(&folder.path("out/it.scn.wpc")), "it").0)[..], [0, 7 | 5]));
}

#[test]
fn thps4_gets_two_opaque_sides_from_a_blend_that_covers() {
    let folder = studio();
    for (surface, expected) in [("double_sided: true", (6, 128, 0)), ("", (0, 0, 1))] {
        folder.material("it.mat.ron", BASE, &format!(r#"output: (color: "base"), surface: ({surface})"#));
        folder.run("export it.mat.ron --target thps4 -o out").ok();
        let (record, _) = material(&scene(&folder.path("out/itscn.dat")), "it");
        assert_eq!((record.passes[0].mode, record.passes[0].fixed_alpha, record.single_sided), expected);
        assert_eq!((record.passes[0].flags, record.draw_order), (0x1024, 0.0));
    }
}

#[test]
fn a_named_image_of_an_odd_size_becomes_a_power_of_two() {
    let folder = studio();
    folder.image("odd.png", 24, |x, _| [x.abs_diff(12) as u8 * 20, 0, 0, 255]);
    let (record, _) =
        export(&folder, r#""it": Texmap(image: "odd.png", game_path: "odd"),"#, r#"output: (color: "it")"#);
    let textures = dictionary(&folder.path("out/it.tex.xbx"));
    let stored = textures.decode(textures.get(record.passes[0].texture).unwrap()).unwrap();
    assert!(stored.width().is_power_of_two() && stored.height().is_power_of_two());
}

#[test]
fn a_colour_over_one_is_warned_of_only_where_cards_would_differ() {
    let folder = studio();
    for (image, differs) in [("base", true), ("decal", false)] {
        let nodes = format!(
            r#"{BASE} "left": UvScroll(velocity: (0.0, 0.1)), "right": UvScroll(velocity: (0.1, 0.0)),
            "glow": Texmap(image: "{image}.png", uv: "left", channel: Rgb), "veil": Texmap(image: "decal.png", uv: "right"),
            "sum": Add(a: "base", b: "glow"), "it": Blend(base: "sum", layer: "veil"),"#
        );
        folder.material("it.mat.ron", &nodes, r#"output: (color: "it")"#);
        let run = folder.run("check it.mat.ron --target thug2").ok();
        assert_eq!(run.stderr.contains("graphics cards differ"), differs, "{}", run.stderr);
    }
}

#[test]
fn render_as_draws_what_was_stored() {
    let folder = studio();
    folder.image("grey.png", 16, |x, _| if x < 8 { [100, 100, 100, 255] } else { [0, 0, 0, 255] });
    let nodes = r#""it": Texmap(image: "grey.png"),"#;
    folder.material("it.mat.ron", nodes, r#"output: (color: "it")"#);
    for (target, scn, _) in TARGETS {
        folder.run(&format!("export it.mat.ron --target {target} -o {target}")).ok();
        let [drawn, stored] = [format!("it.mat.ron --as {target}"), format!("{target}/it{scn}")].map(|what| {
            folder.run(&format!("render {what} --mesh quad --size 16 --device cpu -o look.png")).ok();
            folder.picture("look.png")
        });
        assert!(drawn == stored && drawn[(4, 8)][0].abs_diff(100) <= 3, "{target}");
    }
}

#[test]
fn what_a_game_cannot_hold_is_named() {
    let folder = studio();
    folder.material("it.mat.ron", BASE, r#"output: (color: "base"), surface: (inside_out: true)"#);
    folder.run("export it.mat.ron --target thps4 -o out").fails_with(&["inside_out", "flip the mesh"]);
    assert!(!folder.path("out/itscn.dat").exists());
}
