//! Several exports to one folder or archive.

use crate::*;

fn grey(folder: &Folder, file: &str, level: u8) {
    let rest = format!("output: (color: {}), surface: (lighting: Unlit)", f64::from(level) / 255.0);
    folder.material(file, "", &rest);
}

#[test]
fn names_in_any_alphabet_stay_apart() {
    let folder = Folder::default();
    let names = ["окно", "дома", "屋根", "壁紙", "pâte", "pôte"];
    for name in names {
        grey(&folder, &format!("{name}.mat.ron"), 9);
        folder.run(&format!("export {name}.mat.ron --target quake3 -o out")).ok();
    }
    assert_eq!(folder.run("import out -o back --json").ok().json()["materials"].as_array().unwrap().len(), names.len());
}

#[test]
fn the_newest_export_is_what_the_game_loads_whichever_script_wins() {
    for destination in ["out", "out.pk3"] {
        let folder = Folder::default();
        grey(&folder, "other.mat.ron", 7);
        folder.run(&format!("export other.mat.ron --target quake3 --bundle zoo -o {destination}")).ok();
        for (level, bundle) in [(40, ""), (80, "--bundle abbey"), (120, "--bundle zoo"), (160, "")] {
            grey(&folder, "m.mat.ron", level);
            let said = folder.run(&format!("export m.mat.ron --target quake3 {bundle} -o {destination}")).ok().stderr;
            assert!(!said.contains("warning"), "{said}");
            folder.run(&format!("import {destination} -o back --force")).ok();
            for (name, level) in [("m", level), ("other", 7)] {
                let seen = quad(&folder, &format!("back/textures/fourpass/{name}.mat.ron"), 4, 0.0)[(1, 1)].0;
                assert_near(seen, [level.into(); 3], destination);
            }
        }
    }
}

#[test]
fn a_script_of_the_users_that_wins_is_named_and_left_alone() {
    let folder = Folder::default();
    let own = "textures/fourpass/m { { map $whiteimage } }";
    folder.write("out/scripts/mine.shader", own);
    grey(&folder, "m.mat.ron", 9);
    assert_has(&folder.run("export m.mat.ron --target quake3 -o out").ok().stderr, &["will draw", "mine.shader"]);
    assert_eq!(folder.text("out/scripts/mine.shader"), own);
}

#[test]
fn an_archive_loses_the_exported_images_that_no_shader_uses() {
    let folder = studio();
    let own = tga(4, |_, _| [9; 4]);
    folder.write("map.pk3", pk3(&[("textures/t/unscripted.tga", &own), ("textures/t/painted.tga", &own)]));
    let export = |file: &str, image: &str| {
        folder.material(
            &format!("game/{file}.mat.ron"),
            &format!(r#""a": Texmap({image}),"#),
            r#"output: (color: "a")"#,
        );
        folder.run(&format!("export game/{file}.mat.ron --target quake3 -o map.pk3")).ok();
    };
    export("other", r#"image: "textures/t/a.tga""#);
    export("m", r#"image: "textures/t/a.tga""#);
    export("m", r#"image: "textures/t/b.tga""#);
    export("m", r#"image: "textures/t/b.tga", game_path: "textures/t/passing.tga""#);
    export("m", r#"image: "textures/t/b.tga", game_path: "textures/t/painted.tga""#);
    export("m", r#"image: "textures/t/c.tga""#);
    let names = unpacked(&folder, "map.pk3").into_iter().map(|(name, _)| name);
    let mut images: Vec<_> =
        names.filter_map(|name| Some(name.strip_prefix("textures/")?.split('_').next()?.to_owned())).collect();
    images.sort();
    assert_eq!(images, ["fourpass/a", "fourpass/c", "t/painted.tga", "t/unscripted.tga"]);
}

#[test]
fn into_replaces_the_duplicate_that_the_engine_draws() {
    let folder = Folder::default();
    let second = "\ntextures/fourpass/m { { map second.tga } }\n";
    folder.write("s.shader", format!("textures/fourpass/m {{ {{ map first.tga }} }}{second}"));
    grey(&folder, "m.mat.ron", 9);
    folder.run("export m.mat.ron --target quake3 --into s.shader -o out").ok();
    let script = folder.text("out/scripts/s.shader");
    assert!(script.ends_with(second) && !script.contains("first.tga"), "{script}");
}
