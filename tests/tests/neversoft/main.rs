//! The Tony Hawk's targets, through the program.

mod conformance;
mod edits;
mod export;
mod games;
mod import;
mod into;
mod proof;
mod round_trips;

use std::path::Path;

use fourpass_neversoft::format::dictionary::Dictionary;
use fourpass_neversoft::format::record::Record;
use fourpass_neversoft::format::scene::Scene;
use fourpass_neversoft::format::shape::Shape;
use fourpass_neversoft::format::{Format, checksum};
use fourpass_tests::{Folder, difference};

/// Each stock target, and what follows the stem in the names of its scene and its dictionary.
const TARGETS: [(&str, &str, &str); 4] = [
    ("thps4", "scn.dat", "tex.dat"),
    ("thug1", ".scn.xbx", ".tex.xbx"),
    ("thug2", ".scn.xbx", ".tex.xbx"),
    ("thaw", ".scn.wpc", ".tex.wpc"),
];
const UNIT_SQUARE: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

/// A folder with three images that DXT holds exactly: red over blue, green stripes that fade out, and dark bars.
fn studio() -> Folder {
    let folder = Folder::default();
    folder.image("base.png", 16, |_, y| if y < 8 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    folder.image("decal.png", 16, |x, y| [0, if x < 8 { 255 } else { 0 }, 0, [255, 160, 80, 0][y as usize / 4]]);
    folder.image("bars.png", 16, |x, _| if x % 8 < 4 { [66, 65, 66, 255] } else { [0, 0, 0, 255] });
    folder
}

fn read(path: &Path) -> Vec<u8> {
    std::fs::read(path).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()))
}

fn scene(path: &Path) -> Scene {
    Scene::parse(read(path), Format::Thug2).unwrap()
}

fn dictionary(path: &Path) -> Dictionary {
    Dictionary::parse(read(path)).unwrap()
}

/// A material, and the first mesh that uses it.
fn material(scene: &Scene, name: &str) -> (Record, Shape) {
    let stored = scene.records.iter().find(|stored| stored.record.id == checksum(name)).expect(name);
    (stored.record.clone(), scene.shape(scene.meshes_of(stored.record.id)[0]).unwrap().clone())
}

fn edit(path: &Path, from: &str, to: &str) {
    let text = std::fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "no {from:?} in {text}");
    std::fs::write(path, text.replacen(from, to, 1)).unwrap();
}

fn remove_origin(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap();
    edit(path, text.lines().find(|line| line.trim_start().starts_with("origin:")).unwrap(), "");
}

/// Renders two things, each a file with its options, at two times.
#[track_caller]
fn assert_same_look(folder: &Folder, a: &str, b: &str) {
    for time in [0.13, 1.77] {
        let [a, b] = [a, b].map(|what| {
            folder
                .run(&format!("render {what} -o look.png --size 48 --time {time} --device cpu --background 40,90,140"))
                .ok();
            folder.picture("look.png")
        });
        assert!(difference(&a, &b).0 <= 2.0, "they differ by {:?} at {time} s", difference(&a, &b));
    }
}
