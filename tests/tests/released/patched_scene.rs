//! A THUG2 level with a floor and a wall. The release exported `floor_tiled` into it, which doubled the floor's UVs, and
//! left its record of the first UVs and its list of written files in `patched`.

use fourpass_tests::Folder;

use crate::{copy_of, files_in};

const INTO_GAME: &str = "--target thug2 --into game/level.scn.xbx -o patched";

/// How many times the first texture repeats across a material's quad, in U.
fn repeats(folder: &Folder, scene: &str, material: &str) -> f32 {
    let mesh = fourpass_workshop::open_mesh(&folder.path(&format!("{scene}/level.scn.xbx")), material).unwrap();
    let across = || mesh.uvs[0].iter().map(|[u, _]| *u);
    across().fold(f32::MIN, f32::max) - across().fold(f32::MAX, f32::min)
}

fn backups(folder: &Folder) -> Vec<String> {
    files_in(&folder.path("patched")).into_iter().filter(|file| file.ends_with(".bak")).collect()
}

fn tile_floor_by_three(folder: &Folder) {
    let floor = folder.text("imported/level/floor_tiled.mat.ron");
    folder.write("imported/level/floor_tiled.mat.ron", floor.replace("tiling: (2, 2)", "tiling: (3, 3)"));
}

#[test]
fn another_material_joins_the_patch_without_a_backup() {
    let folder = copy_of("patched_scene");
    let wall = folder.text("imported/level/wall.mat.ron");
    let tiled =
        wall.replace(r#""pass_1": Texmap("#, r#""tiled": UvTransform(tiling: (4, 4)), "pass_1": Texmap(uv: "tiled", "#);
    folder.write("imported/level/wall.mat.ron", tiled);
    folder.run(&format!("export imported/level/wall.mat.ron {INTO_GAME}")).ok();
    assert_eq!(["floor", "wall"].map(|name| repeats(&folder, "game", name)), [1.0, 1.0]);
    assert_eq!(["floor", "wall"].map(|name| repeats(&folder, "patched", name)), [2.0, 4.0]);
    assert_eq!(backups(&folder), [""; 0]);
}

#[test]
fn new_tiling_starts_from_the_recorded_uvs() {
    let folder = copy_of("patched_scene");
    tile_floor_by_three(&folder);
    folder.run(&format!("export imported/level/floor_tiled.mat.ron {INTO_GAME}")).ok();
    assert_eq!(repeats(&folder, "patched", "floor"), 3.0);
    assert_eq!(backups(&folder), [""; 0]);
}

#[test]
fn the_record_alone_brings_back_the_first_scene() {
    let folder = copy_of("patched_scene");
    folder.run("export imported/level/floor.mat.ron --target thug2 --into patched/level.scn.xbx -o restored").ok();
    assert!(folder.bytes("patched/level.scn.xbx") != folder.bytes("game/level.scn.xbx"));
    assert!(folder.bytes("restored/level.scn.xbx") == folder.bytes("game/level.scn.xbx"));
}

#[test]
fn it_is_the_list_of_written_files_that_spares_the_backup() {
    let folder = copy_of("patched_scene");
    let before = folder.bytes("patched/level.scn.xbx");
    std::fs::remove_file(folder.path("patched/.fourpass-written")).unwrap();
    tile_floor_by_three(&folder);
    folder.run(&format!("export imported/level/floor_tiled.mat.ron {INTO_GAME}")).ok();
    assert!(folder.bytes("patched/level.scn.xbx.bak") == before);
}
