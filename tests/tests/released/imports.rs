//! For each family of games: its files in `game`, and in `imported` what the release made of them.
//!
//! The material is the tiles, which scroll by a quarter each second wherever the game can do that. The two scripts
//! were respelt before the import, so that no export would write their text by chance.

use std::path::Path;

use fourpass_tests::Folder;

use crate::{BLUE, ORANGE, assert_top_row, copy_of, files_in, open};

/// DXT keeps five bits of red and of blue.
const COMPRESSED: u8 = 5;

/// Exports the import, and returns whether it had to be fitted. One that is written as it came has no such figure.
fn export_fits(folder: &Folder, material: &str, options: &str) -> bool {
    let results = folder.run(&format!("export {material} {options} --json")).ok().json();
    !results["materials"][0]["texture_bytes"].is_null()
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().unwrap().to_str().unwrap()
}

/// `into` is the game file that holds the material, in games where that is not its texture.
fn stays_whole(target: &str, name: &str, into: Option<&str>) {
    let folder = copy_of(&format!("imports/{target}"));
    let graphs: Vec<_> = files_in(&folder.path("")).into_iter().filter(|file| file.ends_with(".mat.ron")).collect();
    let [material] = &graphs[..] else { panic!("one material, not {graphs:?}") };

    let document = open(&folder.path(material));
    assert_eq!((document.name(), document.settings().record("origin").text("game")), (name, Some(target)));
    assert_eq!(document.to_text(), folder.text(material));
    assert_top_row(&folder, material, 0.0, [ORANGE, BLUE], COMPRESSED);
    assert_top_row(&folder, material, 2.0, if into.is_some() { [BLUE, ORANGE] } else { [ORANGE, BLUE] }, COMPRESSED);

    let into = into.map(|file| format!("--into game/{file}")).unwrap_or_default();
    let options = format!("--target {target} {into} -o out");
    assert!(!export_fits(&folder, material, &options), "it is taken for edited");
    // `--into` leaves the folders out of a model's path, so files are paired by name.
    let written = files_in(&folder.path("out"));
    let originals = files_in(&folder.path("game"));
    for original in &originals {
        let copy = written.iter().find(|file| file_name(file) == file_name(original));
        let copy = copy.unwrap_or_else(|| panic!("no {original} in {written:?}"));
        assert!(folder.bytes(&format!("out/{copy}")) == folder.bytes(&format!("game/{original}")), "{copy} differs");
    }
    assert_eq!(written.len(), originals.len() + 1, "only .fourpass-written is new in {written:?}");

    // This shows that the check above can tell the two apart. Some writers take lesser edits without a fit.
    folder.write(material, folder.text(material).replacen("Texmap(", "Texmap(invert: true, ", 1));
    assert!(export_fits(&folder, material, &options), "an edit goes unnoticed");
}

#[test]
fn thug2() {
    stays_whole("thug2", "0x41ba29d1", Some("floor.scn.xbx"));
}

#[test]
fn thaw() {
    stays_whole("thaw", "0x41ba29d1", Some("floor.scn.wpc"));
}

#[test]
fn quake3() {
    stays_whole("quake3", "textures/fourpass/floor", Some("scripts/fourpass_floor.shader"));
}

#[test]
fn celestial() {
    stays_whole("celestial", "floor", Some("floor.material"));
}

#[test]
fn morrowind() {
    stays_whole("morrowind", "floor", Some("meshes/floor.nif"));
}

#[test]
fn oblivion() {
    stays_whole("oblivion", "floor", Some("meshes/floor.nif"));
}

#[test]
fn sc2() {
    stays_whole("sc2", "floor", Some("floor.m3"));
}

#[test]
fn lithtech() {
    stays_whole("lithtech", "TEXTURES/FLOOR.DTX", None);
}
