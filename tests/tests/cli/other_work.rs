//! An export or an import leaves alone its own inputs, and what other materials have in the folder.

use fourpass_tests::Folder;

use crate::sequences::{first_texel, place_of};
use crate::{BLUE, FAMILIES, GREEN, RED, Scratch, files, named, showing};

/// A material that shows `image`, which the game calls `game_path`.
fn at_game_path(image: &str, game_path: &str) -> String {
    showing(image).replace("\"),\n    }", &format!("\", game_path: \"{game_path}\"),\n    }}"))
}

#[test]
fn an_export_never_replaces_its_own_image() {
    let folder = Folder::default();
    folder.plain("wall", RED);
    folder.run("export wall.mat.ron --target lithtech -o .").ok();
    folder.write("wall.mat.ron", showing("TEXTURES/WALL.DTX").replace("DTX\"", "DTX\", multiply: 0.5"));
    let before = folder.snapshot("");
    for options in ["-o .", "-o . --force --replace", "-o TEXTURES --into TEXTURES/WALL.DTX"] {
        let run = folder.run(&format!("export wall.mat.ron --target lithtech {options}"));
        run.fails_with(&["wall.mat.ron", "WALL.DTX", "one of the inputs"]);
        assert!(folder.snapshot("") == before, "{options}");
    }
}

#[test]
fn an_export_never_replaces_its_mesh_or_the_file_that_it_converts() {
    let folder = Folder::default();
    folder.plain("a", RED);
    folder.run("export a.mat.ron --target morrowind -o out").ok();
    let before = folder.snapshot("out");
    folder.plain("a", GREEN);
    for command in ["export a.mat.ron --mesh out/meshes/a.nif", "convert out/meshes/a.nif --replace"] {
        folder.run(&format!("{command} --target oblivion -o out")).fails_with(&["a.nif", "one of the inputs"]);
        assert!(folder.snapshot("out") == before, "{command}");
    }
}

#[test]
fn an_image_that_lies_where_the_game_wants_it_serves_as_it_is() {
    let folder = Folder::default();
    folder.image("textures/wall.tga", 8, |x, _| [30 * x as u8, 0, 0, 255]);
    let before = folder.bytes("textures/wall.tga");
    folder.write("a.mat.ron", at_game_path("textures/wall.tga", "textures/wall.tga"));
    folder.run("export a.mat.ron --target quake3 -o .").ok();
    assert!(folder.bytes("textures/wall.tga") == before && !folder.path("textures/wall.tga.bak").exists());

    folder.fill("other.png", GREEN);
    folder.write("b.mat.ron", at_game_path("other.png", "textures/wall.tga"));
    folder.run("export b.mat.ron --target quake3 -o .").fails_with(&["a.mat.ron", "textures/wall.tga"]);
    assert!(folder.bytes("textures/wall.tga") == before);
}

#[test]
fn a_name_is_one_material_s_across_runs_until_it_is_replaced_on_purpose() {
    let cases = FAMILIES.map(|target| format!("--target {target} -o out"));
    for options in cases.into_iter().chain(["--target quake3 -o out/mod.pk3".to_owned()]) {
        let folder = Folder::default();
        folder.plain("castle/wall", RED);
        folder.plain("cave/wall", GREEN);
        let place = place_of(&folder.run(&format!("export castle {options} --json")).ok().json(), 0);
        let before = folder.snapshot("out");
        for force in ["", "--force"] {
            let run = folder.run(&format!("export cave {options} {force}"));
            run.fails_with(&["cave/wall.mat.ron", "castle/wall.mat.ron is also called", "--replace"]);
            assert!(folder.snapshot("out") == before, "{options}");
        }
        folder.run(&format!("export cave {options} --replace")).ok();
        assert_eq!(first_texel(&folder, &place), Some(GREEN), "{options}");
        folder.run(&format!("export castle {options}")).fails_with(&["cave/wall.mat.ron is also called"]);
    }
}

#[test]
fn the_material_that_was_there_first_keeps_its_name_in_a_batch() {
    let folder = Folder::default();
    folder.plain("in/z/wall", RED);
    folder.run("export in --target sc2 -o out").ok();
    folder.plain("in/z/wall", BLUE);
    folder.plain("in/a/wall", GREEN);
    folder.run("export in --target sc2 -o out").fails_with(&["z/wall.mat.ron is also called"]);
    assert_eq!(folder.color_of("out/wall.m3"), BLUE);
}

#[test]
fn moving_or_renaming_locks_nobody_out() {
    let folder = Folder::default();
    let export = |input: &str| folder.run(&format!("export {input} --target sc2 -o project/out")).ok().stderr;
    folder.plain("project/a/wall", RED);
    export("project/a");
    folder.shell("mv project/a project/b").ok();
    assert_eq!(export("project/b"), "");

    folder.shell("mv project/b project/c").ok();
    folder.write("project/c/wall.mat.ron", named("\"wall\"", "wall.png"));
    assert!(export("project/c").contains("takes the place of what was exported from project/b/wall.mat.ron"));

    folder.write("project/c/wall.mat.ron", named("\"old wall\"", "wall.png"));
    folder.plain("project/d/wall", GREEN);
    assert_eq!(export("project/d"), "");

    folder.shell("mv project moved").ok();
    folder.plain("moved/e/wall", BLUE);
    folder.run("export moved/e --target sc2 -o moved/out").fails_with(&["moved/d/wall.mat.ron is also called"]);
    assert_eq!(folder.color_of("moved/out/wall.m3"), GREEN);
}

#[test]
fn two_material_files_of_one_stem_share_their_scene() {
    let folder = Folder::default();
    for (name, color) in [("castle", RED), ("cave", GREEN), ("castle", BLUE)] {
        folder.fill(&format!("{name}/w.png"), color);
        folder.write(&format!("{name}/w.mat.ron"), named(&format!("\"{name}\""), "w.png"));
        folder.run(&format!("export {name}/w.mat.ron --target thug2 -o out")).ok();
    }
    assert_eq!(["castle", "cave"].map(|name| folder.color_of(&format!("out/w.scn.xbx#{name}"))), [BLUE, GREEN]);
}

#[test]
fn two_names_cannot_share_one_file_nor_two_game_files_one_copy() {
    let folder = Folder::default();
    for (stem, name, color) in [("a", "wall?", RED), ("b", "wall*", GREEN), ("c", "door", BLUE)] {
        folder.fill(&format!("{stem}.png"), color);
        folder.write(&format!("{stem}.mat.ron"), named(&format!("\"{name}\""), &format!("{stem}.png")));
        folder.run(&format!("export {stem}.mat.ron --target morrowind --bundle level -o {stem}")).ok();
    }
    folder.run("export a.mat.ron --target sc2 -o out").ok();
    folder.run("export b.mat.ron --target sc2 -o out").fails_with(&["another material, a.mat.ron, is written to"]);

    folder.run("export a.mat.ron --target morrowind --into a/meshes/level.nif -o out").ok();
    let run = folder.run("export c.mat.ron --target morrowind --into c/meshes/level.nif -o out");
    run.fails_with(&["another material, a.mat.ron, is written to level.nif"]);
}

#[test]
fn a_game_path_has_one_image_across_runs_but_a_shared_image_can_be_edited() {
    for options in ["quake3 -o out", "quake3 -o out/mod.pk3", "celestial -o out", "morrowind -o out"] {
        let folder = Folder::default();
        let export = |stem: &str| folder.run(&format!("export {stem}.mat.ron --target {options} --json"));
        folder.fill("shared.png", RED);
        folder.fill("other.png", GREEN);
        for (stem, image) in [("a", "shared.png"), ("b", "shared.png"), ("c", "other.png")] {
            folder.write(&format!("{stem}.mat.ron"), at_game_path(image, "textures/base/wall.tga"));
        }
        let place = place_of(&export("a").ok().json(), 0);
        export("b").ok();
        export("c").fails_with(&["c.mat.ron", "has another image at the game path"]);
        assert_eq!(first_texel(&folder, &place), Some(RED), "{options}");

        folder.fill("shared.png", BLUE);
        export("b").ok();
        assert_eq!(first_texel(&folder, &place), Some(BLUE), "{options}");
    }
}

#[test]
fn a_second_import_leaves_the_images_of_other_materials_alone() {
    for (is_edited, force) in [(true, ""), (true, "--force"), (false, "")] {
        let folder = Folder::default();
        for (game, color) in [("one", RED), ("two", GREEN)] {
            folder.image(&format!("{game}/textures/wall.tga"), 8, |_, _| color);
            folder
                .write(&format!("{game}/scripts/a.shader"), format!("{game}\n{{\n{{\nmap textures/wall.tga\n}}\n}}\n"));
        }
        folder.run("import one -o work").ok();
        if is_edited {
            folder.shell("echo '// mine' >> work/one.mat.ron").ok();
        }
        assert!(folder.run(&format!("import two -o work {force}")).ok().stderr.contains("another material uses"));
        assert_eq!(["one", "two"].map(|name| folder.color_of(&format!("work/{name}.mat.ron"))), [RED, GREEN]);
        let before = folder.snapshot("work");
        folder.run("import two -o work").ok();
        assert!(folder.snapshot("work") == before);
        assert!(folder.run("export work/two.mat.ron --target quake3 -o out").ok().stdout.contains("unedited"));
    }
}

#[test]
fn a_second_import_updates_an_image_unless_its_material_was_edited() {
    let folder = Folder::default();
    folder.write("game/scripts/a.shader", "wall\n{\n{\nmap textures/wall.tga\n}\n}\n");
    let import = |color| {
        folder.image("game/textures/wall.tga", 8, |_, _| color);
        folder.run("import game -o work").ok();
        folder.color_of("work/wall.mat.ron")
    };
    assert_eq!([import(RED), import(GREEN)], [RED, GREEN]);
    assert_eq!(folder.snapshot("work/textures").len(), 1);
    folder.shell("echo '// mine' >> work/wall.mat.ron").ok();
    assert_eq!(import(BLUE), GREEN);
}

#[test]
fn edits_leave_no_textures_behind() {
    for target in FAMILIES.into_iter().chain(["oblivion"]) {
        let folder = Folder::default();
        for color in [RED, GREEN, BLUE] {
            folder.plain("a", color);
            folder.run(&format!("export a.mat.ron --target {target} -o out")).ok();
        }
        folder.run(&format!("export a.mat.ron --target {target} -o fresh")).ok();
        folder.shell("diff -r out fresh").ok();
    }
}

#[test]
fn a_texture_stays_if_it_was_changed_or_anything_still_uses_it() {
    for reason in [
        "echo mine >> out/TEXTURE",
        "cp out/meshes/a.nif out/meshes/my_copy.nif",
        "cp a.png same/a.png; cp a.mat.ron same/b.mat.ron; fourpass export same --target morrowind -o out",
        "sed s,a.png,out/TEXTURE, a.mat.ron > b.mat.ron; fourpass export b.mat.ron --target morrowind -o out",
        "echo mine >> out/meshes/a.nif",
        "echo TEXTURE > out/level.map",
        "cp out/meshes/a.nif out/meshes/my_copy.nif; touch -d tomorrow a.png; \
         fourpass export a.mat.ron --target morrowind -o out --depfile a.d",
        "rm out/.fourpass-written; fourpass export a.mat.ron --target morrowind -o out",
    ] {
        let folder = Folder::default();
        let export = || folder.run("export a.mat.ron --target morrowind -o out --json").ok().json();
        folder.plain("a", RED);
        let texture = files(&export(), 0).into_iter().find(|file| file.ends_with(".dds")).unwrap();
        folder.shell(&format!("mkdir same; {}", reason.replace("TEXTURE", &texture))).ok();
        folder.plain("a", GREEN);
        assert!(!files(&export(), 0).contains(&texture));
        assert!(folder.path("out").join(&texture).exists(), "{reason}");
    }
}

#[test]
fn a_texture_that_the_user_named_stays_for_the_levels_that_use_it() {
    let folder = Folder::default();
    folder.fill("a.png", RED);
    for game_path in ["textures/base/wall.tga", "textures/base/floor.tga"] {
        folder.write("a.mat.ron", at_game_path("a.png", game_path));
        folder.run("export a.mat.ron --target quake3 -o out").ok();
    }
    assert!(folder.path("out/textures/base/wall.tga").exists());
}

#[test]
fn an_imported_image_stays_when_its_material_turns_to_another() {
    let folder = Folder::default();
    folder.image("game/textures/stone_0123abcd.tga", 8, |x, _| [30 * x as u8, 0, 0, 255]);
    folder.write("game/scripts/a.shader", "wall\n{\n{\nmap textures/stone_0123abcd.tga\n}\n}\n");
    folder.run("import game -o work").ok();
    folder.run("export work/wall.mat.ron --target quake3 -o work").ok();
    folder.fill("work/other.png", GREEN);
    folder.write("work/wall.mat.ron", named("\"wall\"", "other.png"));
    folder.run("export work/wall.mat.ron --target quake3 -o work").ok();
    assert!(folder.path("work/textures/stone_0123abcd.tga").exists());
}

#[test]
fn an_import_takes_the_place_of_its_own_conversion_and_of_no_other() {
    let folder = Folder::default();
    for (game, color) in [("one", RED), ("two", BLUE)] {
        folder.image(
            &format!("{game}/textures/{game}.tga"),
            8,
            |x, y| if x.min(y) < 4 { color } else { [0, 0, 0, 255] },
        );
        folder.write(&format!("{game}/scripts/a.shader"), format!("wall\n{{\n{{\nmap textures/{game}.tga\n}}\n}}\n"));
        folder.run(&format!("import {game} -o work/{game}")).ok();
    }
    let convert = || folder.run("convert one/scripts/a.shader --target sc2 -o out");
    convert().ok();
    folder.run("export work/two --target sc2 -o out").fails_with(&["a.shader#wall is also called"]);

    folder.image("work/one/textures/one.tga", 8, |x, y| if x.min(y) < 4 { GREEN } else { [0, 0, 0, 255] });
    folder.run("export work/one --target sc2 -o out").ok();
    convert().fails_with(&["wall.mat.ron is also called"]);
    assert_eq!(folder.color_of("out/wall.m3"), GREEN);
}
