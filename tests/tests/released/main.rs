//! Files that Fourpass 0.1.0 saved must still open whole.
//!
//! Everything under `files` was saved by that release, from two 8 x 8 images and graphs made for this test. Never make
//! them again with a later program: add a new folder instead.

#[cfg(target_os = "linux")]
mod editor;
mod imports;
mod materials;
mod patched_scene;

use std::path::{Path, PathBuf};

use fourpass_graph::Document;
use fourpass_tests::{Folder, root};
use walkdir::WalkDir;

/// `tiles.png` has these in its top left and top right quarters, and the other way round below.
const ORANGE: [u8; 3] = [200, 100, 40];
const BLUE: [u8; 3] = [40, 100, 200];

fn saved(name: &str) -> PathBuf {
    root().join("tests/tests/released/files").join(name)
}

/// The path of every file under `folder`, from there.
fn files_in(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| file.path().strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/")).collect()
}

/// A copy of a folder of saved files, to work in.
fn copy_of(name: &str) -> Folder {
    let copy = Folder::default();
    for file in files_in(&saved(name)) {
        copy.write(&file, std::fs::read(saved(name).join(&file)).unwrap());
    }
    copy
}

fn open(file: &Path) -> Document {
    Document::open(file, fourpass_nodes::library()).unwrap()
}

/// Asserts the colours of the top left and the top right quarter of a material at `time`.
#[track_caller]
fn assert_top_row(folder: &Folder, material: &str, time: f64, expected: [[u8; 3]; 2], tolerance: u8) {
    folder.run(&format!("bake {material} --size 8 --time {time} -o baked.png")).ok();
    let baked = folder.picture("baked.png");
    for (x, expected) in [1, 6].into_iter().zip(expected) {
        let found = baked.get_pixel(x, 1).0;
        let is_near = found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= tolerance);
        assert!(is_near, "{material} at {time} s has {found:?} at x = {x}, not {expected:?}");
    }
}
