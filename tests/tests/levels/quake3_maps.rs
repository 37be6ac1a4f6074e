//! BSP maps.

use std::io::Read;

use fourpass_tests::levels::bsp::{Face, Map};
use fourpass_tests::levels::{hall, pk3};
use fourpass_workshop::open_geometry;

use crate::*;

/// A game with a loose map, `base/maps/a.bsp`, three plain images and these shaders. The map is imported to `work`.
fn imported(map: &Map, script: &str) -> Folder {
    let folder = Folder::default();
    folder.write("base/maps/a.bsp", map.bytes());
    let images = [("textures/red.tga", tga(RED)), ("textures/grey.tga", tga(GREY))];
    let quarters = ("textures/quarters.tga", quartered_tga([RED, GREEN, BLUE, GREY]));
    folder.write("base/pak0.pk3", pk3(&[&images[..], &[quarters, ("scripts/a.shader", script.into())]].concat()));
    folder.run("import base/maps/a.bsp -o work").ok();
    folder
}

fn of_faces(faces: Vec<Face>) -> Map {
    Map { faces, ..Map::default() }
}

const MODEL: &str = "work/maps/a.model.ron";

#[test]
fn an_image_without_a_shader_is_drawn_upright_and_only_from_the_front() {
    let folder = imported(&of_faces(vec![Face::square("textures/Quarters.jpg", wall(64.0))]), "");
    assert_quarters(&shot(&folder, MODEL, ""), [RED, GREEN, BLUE, GREY]);
    assert_quarters(&shot(&folder, MODEL, "--camera 128,0,0,180"), [BACKGROUND; 4]);
    folder.run(&format!("check {MODEL} --target quake3")).ok();
}

#[test]
fn stored_light_is_four_times_as_bright_and_keeps_its_hue_past_white() {
    let lit = |index, lightmap| Face { lightmap, ..Face::square("textures/grey", quarter(64.0, index)) };
    let mut by_vertices = lit(3, -3);
    by_vertices.vertices.iter_mut().for_each(|vertex| vertex.color = [16, 32, 48, 255]);
    let mut map = of_faces(vec![lit(0, 3), lit(1, 0), lit(2, 2), by_vertices]);
    map.lightmaps = [[32, 16, 8], [1; 3], [200, 100, 50]].map(|texel| vec![texel; 128 * 128]).into();
    // Black in its upper half.
    map.lightmaps.push((0..128 * 128).map(|at| if at < 64 * 128 { [0; 3] } else { [48; 3] }).collect());
    let folder = imported(&map, "");
    for device in ["cpu", "gpu"] {
        folder.run(&format!("render {MODEL} -o shot.png --size 64 --camera 0,0,0 --device {device}")).ok();
        let picture = folder.picture("shot.png");
        for (at, wanted) in [((16, 8), [0; 3]), ((16, 24), [151; 3]), (MIDDLES[1], [100, 50, 25])] {
            assert_pixel(&picture, at, wanted);
        }
        assert_pixel(&picture, MIDDLES[2], [200, 100, 49]);
        assert_pixel(&picture, MIDDLES[3], [50, 100, 151]);
    }
}

#[test]
fn a_patch_follows_its_curve() {
    let folder = imported(&of_faces(vec![Face::bulging("textures/quarters", wall(64.0), 48.0)]), "");
    assert_quarters(&shot(&folder, MODEL, ""), [RED, GREEN, BLUE, GREY]);
    let mesh = open_geometry(&folder.path("base/maps/a.bsp"), None).unwrap().geometry.joined();
    // The curve is a parabola that comes half of the way to its middle control point.
    let miss = |[x, y, _]: [f32; 3]| (x - (40.0 + 24.0 * (y / 64.0).powi(2))).abs();
    assert!(mesh.positions.iter().all(|&vertex| miss(vertex) < 1e-3));
    for [a, b, _] in mesh.triangles().map(|corners| corners.map(|index| mesh.positions[index as usize])) {
        assert!(miss([0, 1, 2].map(|axis| a[axis].midpoint(b[axis]))) <= 1.0);
    }
    assert!(mesh.indices.len() / 3 <= 16, "the straight way needs no more than one step");
}

#[test]
fn a_door_stands_where_its_entity_says_and_tools_are_not_drawn() {
    let mut map = of_faces(vec![
        Face { surface_flags: 0x80, ..Face::square("textures/red", quarter(64.0, 2)) },
        Face { kind: 4, ..Face::square("textures/red", quarter(64.0, 3)) },
    ]);
    map.door = vec![Face::square("textures/grey", quarter(64.0, 0))];
    // One that moves away goes by its size and 2, less a lip of 8.
    for (entity, quarter) in [
        (r#""classname" "func_door" "origin" "0 -64 0""#, 1),
        (r#""classname" "func_door" "spawnflags" "5" "angle" "270""#, 1),
        (r#""classname" "func_door" "spawnflags" "1" "angle" "-2""#, 2),
        (r#""classname" "func_plat""#, 2),
        (r#""classname" "func_train" "target" "stop""#, 3),
    ] {
        map.entities = format!(r#"{{ {entity} "model" "*1" }} {{ "targetname" "stop" "origin" "0 -64 -64" }}"#);
        let mut wanted = [BACKGROUND; 4];
        wanted[quarter] = GREY;
        assert_quarters(&shot(&imported(&map, ""), MODEL, ""), wanted);
    }
}

#[test]
fn a_script_gets_a_white_lightmap_where_the_map_has_none() {
    let mut face = Face::square("textures/a", wall(64.0));
    face.vertices.iter_mut().for_each(|vertex| vertex.color = [9, 9, 9, 255]);
    let script = "textures/a { { map $lightmap }\n { map textures/grey.tga\n blendFunc filter } }";
    assert_pixel(&shot(&imported(&of_faces(vec![face]), script), MODEL, ""), (32, 32), GREY);
}

#[test]
fn sprites_turn_to_the_camera() {
    let script = |kind| format!("textures/a {{ deformVertexes {kind}\n {{ map textures/quarters.tga }} }}");
    let tall = [[64.0, 32.0, 64.0], [64.0, -32.0, 64.0], [64.0, -32.0, -64.0], [64.0, 32.0, -64.0]];
    let folder = imported(&of_faces(vec![Face::square("textures/a", wall(64.0))]), &script("autosprite"));
    for camera in ["0,0,0", "64,64,0,-90", "64,0,64,0,90"] {
        assert_quarters(&shot(&folder, MODEL, &format!("--camera {camera}")), [RED, GREEN, BLUE, GREY]);
    }
    let folder = imported(&of_faces(vec![Face::square("textures/a", tall)]), &script("autosprite2"));
    for camera in ["0,0,0", "64,64,0,-90", "128,0,0,180"] {
        let picture = shot(&folder, MODEL, &format!("--camera {camera}"));
        for (at, wanted) in [((24, 16), RED), ((40, 48), GREY), ((12, 32), BACKGROUND)] {
            assert_pixel(&picture, at, wanted);
        }
    }
}

#[test]
fn spawn_points_are_viewpoints() {
    let mut map = of_faces(vec![Face::square("textures/quarters", wall(64.0))]);
    map.entities = r#"
        { "classname" "info_player_intermission" "origin" "0 0 100" "target" "t" }
        { "classname" "target_position" "targetname" "t" "origin" "0 100 0" }
        { "classname" "info_player_deathmatch" "origin" "1 2 3" "angle" "135" }
        { "origin" "0 0 -26" "classname" "info_player_deathmatch" }
        { "classname" "team_CTF_redspawn" "angles" "350 20 0" }"#
        .into();
    let folder = imported(&map, "");
    let geometry = open_geometry(&folder.path("base/maps/a.bsp"), None).unwrap().geometry;
    let seen: Vec<_> =
        geometry.viewpoints.iter().map(|it| (&*it.name, it.eye, it.yaw.round(), it.pitch.round())).collect();
    let wanted = [
        ("spawn1", [1.0, 2.0, 29.0], 135.0, 0.0),
        ("spawn2", [0.0; 3], 0.0, 0.0),
        ("red1", [0.0, 0.0, 26.0], 20.0, -10.0),
        ("intermission1", [0.0, 0.0, 126.0], 90.0, 45.0),
    ];
    assert_eq!(seen, wanted);
    assert_quarters(&shot(&folder, MODEL, "--viewpoint spawn2"), [RED, GREEN, BLUE, GREY]);
}

#[test]
fn blended_faces_go_by_sort_and_a_fog_hides_nothing() {
    let script = "textures/near { sort additive\n { map textures/red.tga\n blendFunc filter } }
        textures/far { sort nearest\n { map textures/grey.tga\n blendFunc add } }
        textures/fog { surfaceparm fog\n fogParms ( 1 1 1 ) 500 }";
    let faces = [("textures/fog", 16.0), ("textures/far", 64.0), ("textures/near", 32.0)];
    let folder = imported(&of_faces(faces.map(|(shader, x)| Face::square(shader, wall(x))).into()), script);
    assert_pixel(&shot(&folder, MODEL, ""), (32, 32), [47 + 200, 200, 200]);
}

#[test]
fn a_sky_shows_its_box_and_its_clouds_by_the_direction_of_view() {
    let script = "textures/box { skyParms env/day 512 -\n }
        textures/clouds { skyParms - 512 -\n { map textures/quarters.tga } }";
    let ceiling = [[-900.0, 900.0, 9.0], [-900.0, -900.0, 9.0], [900.0, -900.0, 9.0], [900.0, 900.0, 9.0]];
    let folder = imported(&of_faces(vec![Face::square("textures/box", wall(64.0))]), script);
    folder.write("base/env/day_rt.tga", quartered_tga([GREY, BLUE, GREEN, RED]));
    // It is infinitely far away, so a step towards it changes nothing.
    for camera in ["0,0,0", "60,40,-30"] {
        assert_quarters(&shot(&folder, MODEL, &format!("--camera {camera}")), [GREY, BLUE, GREEN, RED]);
    }

    // Overhead both coordinates are a right angle, 1.571, which is in the last quarter. 35 degrees towards +X, the
    // clouds are 609 units away, and the first is acos(609 sin 35 / 4608) = 1.495. At 50 degrees it is 1.447.
    let folder = imported(&of_faces(vec![Face::square("textures/clouds", ceiling)]), script);
    assert_pixel(&shot(&folder, MODEL, "--camera 0,0,0,0,-90 --fov 2"), (32, 32), GREY);
    assert_pixel(&shot(&folder, MODEL, "--camera 0,0,0,0,-40 --fov 2"), (32, 32), BLUE);
}

#[test]
fn an_archive_gives_its_maps_and_one_can_be_named() {
    let folder = Folder::default();
    let map = |shader| of_faces(vec![Face::square(shader, wall(64.0))]).bytes();
    let script = "textures/a { { map textures/red.tga } }\ntextures/unused { { map textures/red.tga } }";
    folder.write("base/pak0.pk3", pk3(&[("scripts/a.shader", script.into()), ("textures/red.tga", tga(RED))]));
    let files = [("maps/a.bsp", map("textures/a")), ("maps/b.bsp", map("textures/b")), ("textures/b.tga", tga(BLUE))];
    folder.write("base/maps.pk3", pk3(&[&files[..], &[("maps/other.bsp", b"VBSP....".into())]].concat()));

    let run = folder.run("import base/maps.pk3 -o all --json").ok();
    assert!(run.stderr.contains("other.bsp: warning") && !run.stderr.contains("scripts/*"), "{}", run.stderr);
    assert_eq!(run.json()["models"], serde_json::json!(["maps/a.model.ron", "maps/b.model.ron"]));
    assert_eq!(run.json()["materials"].as_array().unwrap().len(), 2);
    assert_pixel(&shot(&folder, "all/maps/a.model.ron", ""), (32, 32), RED);

    let run = folder.run("import base/maps.pk3/maps/B.bsp -o one --json").ok();
    assert_eq!(run.json()["models"], serde_json::json!(["maps/b.model.ron"]));
    assert_pixel(&shot(&folder, "one/maps/b.model.ron", ""), (32, 32), BLUE);
    folder.run("import base/maps.pk3/maps/c.bsp -o none").fails_with(&["maps.pk3", "holds no maps/c.bsp"]);

    // A mod's folder lies beside the base game's.
    folder.write("mod/maps/a.bsp", map("textures/a"));
    folder.run("import mod/maps/a.bsp -o modded").ok();
    assert_pixel(&shot(&folder, "modded/maps/a.model.ron", ""), (32, 32), RED);
}

fn scripts_of(folder: &Folder, archive: &str) -> Vec<(String, String)> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(folder.path(archive)).unwrap()).unwrap();
    let mut scripts = Vec::new();
    for index in 0..zip.len() {
        let (mut file, mut text) = (zip.by_index(index).unwrap(), String::new());
        let name = file.name().unwrap().into_owned();
        if name.ends_with(".shader") {
            file.read_to_string(&mut text).unwrap();
            scripts.push((name, text));
        }
    }
    scripts
}

#[test]
fn an_export_holds_only_the_edits_and_the_game_draws_them() {
    let script = "// Ours\ntextures/a\n{\n\t{\n\t\tmap textures/grey.tga\n\t}\n}\ntextures/b\n{\n\t{\n\t\tmap textures/red.tga\n\t}\n}\n";
    let shaders = ["textures/a", "textures/b", "textures/grey", "textures/red"];
    let faces =
        (0..4).map(|index| Face { lightmap: 0, ..Face::square(shaders[usize::from(index)], quarter(64.0, index)) });
    let map = Map { lightmaps: vec![vec![[32; 3]; 128 * 128]], ..of_faces(faces.collect()) };
    let folder = imported(&map, script);
    let export = format!("export {MODEL} --target quake3 -o base/zz.pk3");
    assert_eq!(folder.run(&export).ok().stdout.matches("unedited").count(), 4);
    assert!(!folder.path("base/zz.pk3").exists());

    edit(&folder, "work/textures/a.mat.ron", "Texmap(", "Texmap(multiply: (0, 1, 0), ");
    edit(&folder, "work/textures/grey.mat.ron", "Texmap(", "Texmap(multiply: (0, 0, 1), ");
    let wanted = [GREEN, RED, [0, 0, 100], [100, 0, 0]];
    assert_quarters(&shot(&folder, MODEL, ""), wanted);
    assert_quarters(&shot(&folder, MODEL, "--as quake3"), wanted);
    for _ in 0..2 {
        let run = folder.run(&format!("{export} --force")).ok();
        assert!(!run.stderr.contains("warning"), "{}", run.stderr);
        let scripts = scripts_of(&folder, "base/zz.pk3");
        let mut names: Vec<_> = scripts.iter().map(|(name, _)| name).collect();
        names.sort();
        // The game's script is replaced by its name, since its shader would win over one in a new script.
        assert_eq!(names, ["scripts/a.shader", "scripts/fourpass_grey.shader"]);
        let (_, patched) = scripts.iter().find(|(name, _)| name == "scripts/a.shader").unwrap();
        assert!(patched.starts_with("// Ours\n") && patched.ends_with(&script[script.find("textures/b").unwrap()..]));
    }
    folder.run("import base/maps/a.bsp -o again").ok();
    assert_quarters(&shot(&folder, "again/maps/a.model.ron", ""), wanted);
}

const TWO_SHADERS: &str =
    "textures/a\n{\n\t{\n\t\tmap textures/grey.tga\n\t}\n}\ntextures/b\n{\n\t{\n\t\tmap textures/red.tga\n\t}\n}\n";

/// With those shaders in a loose script, as a mapper has them.
fn mappers_folder() -> Folder {
    let faces = vec![Face::square("textures/a", quarter(64.0, 0)), Face::square("textures/b", quarter(64.0, 1))];
    let folder = imported(&of_faces(faces), "");
    folder.write("base/scripts/m.shader", TWO_SHADERS);
    folder.run("import base/maps/a.bsp -o mine").ok();
    folder
}

#[test]
fn an_archive_in_the_players_folder_that_hides_a_map_s_export_is_named() {
    let folder = mappers_folder();
    edit(&folder, "mine/textures/a.mat.ron", "Texmap(", "Texmap(multiply: (0, 1, 0), ");
    let said_with = |other: &str| {
        folder.write(&format!("player/{other}"), pk3(&[("scripts/m.shader", TWO_SHADERS.into())]));
        let options = fourpass_kit::ExportOptions {
            destination: folder.path("player/mmm.pk3"),
            loaded_with: vec![folder.path("player")],
            ..fourpass_kit::ExportOptions::nowhere()
        };
        let game = fourpass_workshop::game("quake3").unwrap();
        let settings = fourpass_workshop::ExportSettings { game, fit: Default::default(), options };
        let loader = fourpass_workshop::Loader::default();
        let model = loader.open_model(&folder.path("mine/maps/a.model.ron"), &mut Default::default()).unwrap();
        let report =
            fourpass_workshop::export_model(&loader, &model, &settings, fourpass_workshop::Scope::All, &|_, _| true);
        report.summaries.iter().flat_map(|it| &it.diagnostics).map(|said| said.message.clone()).collect::<String>()
    };
    assert!(!said_with("aaa.pk3").contains("will draw"));
    assert!(said_with("zzz.pk3").contains("zzz.pk3"));
}

#[test]
fn a_later_export_takes_in_the_mappers_changes_to_the_script() {
    let (folder, export) = (mappers_folder(), "export mine/maps/a.model.ron --target quake3 -o base/zz.pk3");
    edit(&folder, "mine/textures/a.mat.ron", "Texmap(", "Texmap(multiply: (0, 1, 0), ");
    folder.run(export).ok();
    let [(_, first)] = &scripts_of(&folder, "base/zz.pk3")[..] else { panic!() };

    let added = "textures/c\n{\n\tsurfaceparm lava\n}\n";
    folder.write("base/scripts/m.shader", format!("{TWO_SHADERS}{added}"));
    edit(&folder, "mine/textures/b.mat.ron", "Texmap(", "Texmap(multiply: 0.5, ");
    folder.run(export).ok();
    let [(_, second)] = &scripts_of(&folder, "base/zz.pk3")[..] else { panic!() };
    let edited_a = &first[..first.find("textures/b").unwrap()];
    assert!(!TWO_SHADERS.starts_with(edited_a) && second.starts_with(edited_a) && second.ends_with(added), "{second}");
}

#[test]
fn an_edit_that_was_tried_and_undone_is_not_shipped_and_nor_are_the_games_images() {
    let folder = mappers_folder();
    let unedited = folder.text("mine/textures/a.mat.ron");
    edit(&folder, "mine/textures/a.mat.ron", "Texmap(", "Texmap(multiply: (0, 1, 0), ");
    folder.run("export mine/maps/a.model.ron --target quake3 -o base/zz_try.pk3").ok();

    folder.write("mine/textures/a.mat.ron", unedited);
    edit(&folder, "mine/textures/b.mat.ron", "surface: (", "surface: (double_sided: true, ");
    folder.run("export mine/maps/a.model.ron --target quake3 -o release/zz.pk3").ok();
    let [(_, script)] = &scripts_of(&folder, "release/zz.pk3")[..] else { panic!() };
    let own_a = &TWO_SHADERS[..TWO_SHADERS.find("textures/b").unwrap()];
    assert!(script.starts_with(own_a) && script.contains("cull"), "{script}");
    let archive = zip::ZipArchive::new(std::io::Cursor::new(folder.bytes("release/zz.pk3"))).unwrap();
    assert_eq!(archive.len(), 1);
}

#[test]
fn a_new_graph_keeps_what_the_shader_of_its_slot_told_the_compiler() {
    let script = "textures/a\n{\n\tsurfaceparm water\n\t{\n\t\tmap textures/grey.tga\n\t}\n}\n";
    let folder = imported(&of_faces(vec![Face::square("textures/a", wall(64.0))]), script);
    folder.material("work/textures/a.mat.ron", "", "output: (color: (1, 0, 0))");
    let run = folder.run(&format!("export {MODEL} --target quake3 -o base/zz.pk3")).ok();
    let [(_, patched)] = &scripts_of(&folder, "base/zz.pk3")[..] else { panic!() };
    assert!(patched.contains("surfaceparm water") && !patched.contains("grey") && run.stderr.is_empty(), "{patched}");
    let early = folder.run(&format!("export {MODEL} --target quake3 -o base/a.pk3")).ok();
    assert!(early.stderr.contains("warning: the engine will draw"), "{}", early.stderr);
}

#[test]
fn a_map_goes_to_another_game_and_serves_as_a_mesh() {
    let folder = Folder::default();
    folder.write("base/hall.pk3", hall::archive());
    folder.run("import base/hall.pk3 -o work").ok();
    folder.run("export work/maps/hall.model.ron --target morrowind -o mod").ok();
    let [ours, theirs] = ["base/hall.pk3/maps/hall.bsp", "mod/meshes/hall.nif"]
        .map(|file| open_geometry(&folder.path(file), None).unwrap().geometry);
    assert_eq!((ours.slots.len(), ours.bounds()), (4, theirs.bounds()));

    folder.write("a.bsp", of_faces(vec![Face::square("textures/a", quarter(64.0, 1))]).bytes());
    folder.material("red.mat.ron", "", "output: (color: (1, 0, 0))");
    assert_quarters(&shot(&folder, "red.mat.ron", "--mesh a.bsp"), [BACKGROUND, [255, 0, 0], BACKGROUND, BACKGROUND]);
}
