//! The command line, as users and scripts meet it.

mod bad_input;
mod batches;
mod conversions;
mod docs;
mod faults;
mod found_by_fuzzing;
mod limits;
mod other_work;
mod outputs;
mod results;
mod saved_files;
mod sequences;
mod text;
mod usage;
mod watch;

use std::collections::BTreeMap;
use std::time::SystemTime;

use fourpass_tests::Folder;

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

const TARGETS: [&str; 12] = [
    "thps4",
    "thug1",
    "thug2",
    "thaw",
    "rethawed",
    "celestial",
    "quake3",
    "morrowind",
    "gamebryo",
    "oblivion",
    "sc2",
    "lithtech",
];

/// One target of each family of games.
const FAMILIES: [&str; 6] = ["thug2", "quake3", "celestial", "morrowind", "sc2", "lithtech"];

/// The text of a material that shows one image. Its node is on line 4.
fn showing(image: &str) -> String {
    format!(
        "Material(\n    version: 1,\n    nodes: {{\n        \"map\": Texmap(image: \"{image}\"),\n    }},\n    \
         output: (color: \"map\"),\n    surface: (lighting: Unlit),\n)\n"
    )
}

/// The same with a `name`, which is given as RON.
fn named(name: &str, image: &str) -> String {
    showing(image).replace("version: 1,", &format!("version: 1, name: {name},"))
}

trait Scratch {
    fn fill(&self, image: &str, color: [u8; 4]);
    /// Writes `STEM.mat.ron` and `STEM.png`.
    fn plain(&self, stem: &str, color: [u8; 4]);
    /// The colour that the first quarter of a material, or of one in a game file, bakes to.
    fn color_of(&self, material: &str) -> [u8; 4];
    /// The bytes and date of every file under a folder, but for the hidden ones.
    fn snapshot(&self, folder: &str) -> BTreeMap<String, (Vec<u8>, SystemTime)>;
    /// Runs `fourpass`, and kills it just before it makes one of these system calls for the `count`th time.
    /// Returns whether it got that far.
    fn kill_at(&self, calls: &str, count: usize, arguments: &str) -> bool;
}

impl Scratch for Folder {
    fn fill(&self, image: &str, color: [u8; 4]) {
        self.write(image, png(color));
    }

    fn plain(&self, stem: &str, color: [u8; 4]) {
        self.fill(&format!("{stem}.png"), color);
        self.write(&format!("{stem}.mat.ron"), showing(&format!("{}.png", stem.rsplit('/').next().unwrap())));
    }

    fn color_of(&self, material: &str) -> [u8; 4] {
        self.run_with(["bake", material, "-o", ".baked.png", "--size", "2"]).ok();
        self.picture(".baked.png").get_pixel(0, 0).0
    }

    fn snapshot(&self, folder: &str) -> BTreeMap<String, (Vec<u8>, SystemTime)> {
        let files = walkdir::WalkDir::new(self.path(folder)).into_iter().flatten();
        let files = files.filter(|it| it.file_type().is_file() && !it.file_name().to_string_lossy().starts_with('.'));
        let entry = |file: walkdir::DirEntry| {
            let name = file.path().strip_prefix(self.path(folder)).unwrap().to_string_lossy().into_owned();
            (name, (std::fs::read(file.path()).unwrap(), file.metadata().unwrap().modified().unwrap()))
        };
        files.map(entry).collect()
    }

    fn kill_at(&self, calls: &str, count: usize, arguments: &str) -> bool {
        let strace = format!("strace -o /dev/null -e trace=/^{calls} -e inject=/^{calls}:signal=KILL:when={count}");
        let run = self.shell(&format!("exec {strace} fourpass {arguments}"));
        assert!(matches!(run.code, None | Some(0 | 1)) && !run.stderr.contains("strace:"), "{}", run.stderr);
        run.code.is_none()
    }
}

/// The last quarter is black, because an image of one colour is exported as no image at all.
fn png(color: [u8; 4]) -> Vec<u8> {
    let texel = |x: u32, y| image::Rgba(if x.min(y) < 4 { color } else { [0, 0, 0, 255] });
    fourpass_image::png_file(&image::RgbaImage::from_fn(8, 8, texel))
}

/// For a colour that has been through lossy compression.
#[track_caller]
fn assert_near(found: [u8; 4], wanted: [u8; 4], case: &str) {
    assert!(found.iter().zip(wanted).all(|(found, wanted)| found.abs_diff(wanted) < 4), "{case}: {found:?}");
}

/// One field of every material in the output of `--json`.
fn column(json: &serde_json::Value, field: &str) -> Vec<serde_json::Value> {
    json["materials"].as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

/// The `files` of one material in the output of `--json`.
fn files(json: &serde_json::Value, material: usize) -> Vec<String> {
    serde_json::from_value(json["materials"][material]["files"].clone()).unwrap()
}
