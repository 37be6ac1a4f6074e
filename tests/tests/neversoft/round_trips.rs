//! Records that are imported, lose their `origin`, and are fitted afresh.

use fourpass_neversoft::format::Format;
use fourpass_neversoft::format::record::{Animation, PassRecord, Record, Wibble};
use fourpass_neversoft::format::scene::{Piece, Scene};
use fourpass_tests::Folder;

use crate::{assert_same_look, material, read, remove_origin, scene, studio};

pub const BASE: u32 = 0x3F4B_019E;
pub const DECAL: u32 = 0x2BE4_DCB2;

pub fn pass(texture: u32, mode: u32, fixed_alpha: u32) -> PassRecord {
    PassRecord { texture, mode, fixed_alpha, flags: 0x1024, ..PassRecord::default() }
}

pub fn scrolling(pass: PassRecord) -> PassRecord {
    PassRecord { flags: pass.flags | 1, wibble: Wibble { velocity: [0.25, 0.5], ..Wibble::default() }, ..pass }
}

pub fn frames(second: u32, iterations: i32) -> PassRecord {
    let animation = Animation { period: 300, iterations, phase: 0, keys: vec![[0, BASE], [100, second], [300, BASE]] };
    PassRecord { flags: 0x1824, animation, ..pass(BASE, 0, 0) }
}

/// `game/it.scn.xbx` with a material of each cutoff and passes, numbered from 1, and their imports.
pub fn imported(materials: &[(u32, Vec<PassRecord>)]) -> (Folder, Vec<String>) {
    let folder = studio();
    let nodes = r#""it": AnimatedTexmap(frames: [(image: "base.png", game_path: "base"), (image: "decal.png", game_path: "decal")]),"#;
    folder.material("it.mat.ron", nodes, r#"output: (color: "it"), surface: (blend: Alpha)"#);
    folder.run("export it.mat.ron --target thug2 -o game").ok();
    let quad = material(&scene(&folder.path("game/it.scn.xbx")), "it").1;
    let parts = (1..).zip(materials).map(|(id, (cutoff, passes))| {
        let mut shape = quad.clone();
        shape.uvs.resize(passes.len(), quad.uvs[0].clone());
        let record = Record { id, name: id, cutoff: *cutoff, passes: passes.clone(), ..Record::default() };
        (record, Piece { id, material: id, shape })
    });
    let (records, pieces): (Vec<_>, Vec<_>) = parts.unzip();
    folder.write("game/it.scn.xbx", Scene::write(Format::Thug2, &records, &pieces));
    folder.run("import game/it.scn.xbx -o in").ok();
    (folder, (1..=materials.len()).map(|id| format!("in/it/{id:#010x}.mat.ron")).collect())
}

fn export(folder: &Folder, files: &[String]) {
    folder.run(&format!("export {} --target thug2 --into game/it.scn.xbx -o out", files.join(" "))).ok();
}

fn assert_unchanged(folder: &Folder) {
    let records = |at| Vec::from_iter(scene(&folder.path(at)).records.into_iter().map(|it| it.record));
    for (new, old) in records("out/it.scn.xbx").into_iter().zip(records("game/it.scn.xbx")) {
        assert_eq!(new, old);
    }
    for name in ["it.scn.xbx", "it.tex.xbx"] {
        assert!(read(&folder.path(&format!("out/{name}"))) == read(&folder.path(&format!("game/{name}"))), "{name}");
    }
}

#[test]
fn what_games_usually_hold_is_fitted_to_the_same_bytes() {
    let painted = PassRecord { flags: 0x24, ..pass(DECAL, 5, 0) };
    let (folder, files) = imported(&[
        (1, vec![PassRecord { color: [0.75, 0.5, 0.25], has_color: 1, ..pass(BASE, 0, 0) }]),
        (128, vec![pass(DECAL, 0, 0)]),
        (1, vec![pass(DECAL, 9, 0)]),
        (100, vec![scrolling(pass(DECAL, 2, 64))]),
        (1, vec![pass(DECAL, 6, 96)]),
        (1, vec![frames(DECAL, 2)]),
        (0, vec![pass(DECAL, 0, 0), scrolling(pass(BASE, 12, 0))]),
        (0, vec![pass(DECAL, 0, 0), scrolling(pass(BASE, 13, 0))]),
        (1, vec![pass(DECAL, 5, 0), scrolling(pass(BASE, 13, 0))]),
        (1, vec![pass(BASE, 0, 0), scrolling(painted)]),
        (1, vec![pass(BASE, 0, 0), scrolling(pass(DECAL, 6, 32))]),
        (1, vec![pass(BASE, 0, 0), scrolling(pass(DECAL, 7, 0))]),
    ]);
    files.iter().for_each(|file| remove_origin(&folder.path(file)));
    export(&folder, &files);
    assert_unchanged(&folder);
}

#[test]
fn every_later_mode_comes_back_looking_the_same() {
    let stack = |mode| (1, vec![pass(DECAL, 5, 0), scrolling(pass(DECAL, mode, 64))]);
    let (folder, files) = imported(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13].map(stack));
    files.iter().for_each(|file| remove_origin(&folder.path(file)));
    export(&folder, &files);
    folder.run("import out/it.scn.xbx -o back").ok();
    for file in files {
        let back = file.replacen("in/", "back/", 1);
        assert_same_look(&folder, &format!("{file} --mesh game/it.scn.xbx"), &format!("{back} --mesh out/it.scn.xbx"));
    }
}

#[test]
fn masked_modes_never_follow_one_another() {
    let (folder, files) = imported(&[(0, vec![pass(DECAL, 13, 0), scrolling(pass(BASE, 12, 0))])]);
    folder.run(&format!("export {} --target thug2 --bundle new -o out", files[0])).ok();
    let record = scene(&folder.path("out/new.scn.xbx")).records.remove(0).record;
    assert_eq!(Vec::from_iter(record.passes.iter().map(|pass| pass.mode)), [13, 0, 12]);
}

#[test]
fn four_passes_that_would_need_a_fifth_to_part_two_masked_modes_are_refused_by_the_search() {
    let drifting = |mode, speed| {
        let wibble = Wibble { velocity: [speed, 0.0], ..Wibble::default() };
        PassRecord { wibble, ..scrolling(pass(DECAL, mode, 0)) }
    };
    let passes = vec![pass(DECAL, 13, 0), scrolling(pass(BASE, 12, 0)), drifting(5, 0.1), drifting(5, 0.7)];
    let (folder, files) = imported(&[(0, passes)]);
    remove_origin(&folder.path(&files[0]));
    folder.run(&format!("check {} --target thug2", files[0])).fails_with(&["does not fit", "would crash the game"]);
}

#[test]
fn a_frame_that_is_in_another_dictionary_goes_back_as_it_was() {
    let (folder, files) = imported(&[(1, vec![frames(77, 0), scrolling(pass(BASE, 6, 64))])]);
    export(&folder, &files);
    assert_unchanged(&folder);
}
