//! Hot reload under `render --watch`: the time from a save to the new picture, and memory over an hour's saves.

use std::process::ExitCode;
use std::time::Duration;

use fourpass_tests::watching::Watching;
use fourpass_tests::{Folder, median_ms};

const SAVES_TIMED: usize = 41;
/// One save every two seconds for an hour.
const SAVES_IN_AN_HOUR: usize = 1800;
/// What the allocator may add by itself.
const ALLOWED_GROWTH_MIB: f64 = 8.0;

#[derive(Clone, Copy)]
enum Change {
    Value,
    Wiring,
    Image,
    Broken,
}

struct Bench {
    folder: Folder,
    /// Two files of 512 px, to save in turn.
    images: [Vec<u8>; 2],
}

impl Bench {
    fn new() -> Self {
        let mut random = fastrand::Rng::with_seed(2);
        let mut noise = || {
            let texel = |_, _| image::Rgba([random.u8(..), random.u8(..), random.u8(..), 128]);
            fourpass_image::png_file(&image::RgbaImage::from_fn(512, 512, texel))
        };
        let bench = Self { folder: Folder::default(), images: [noise(), noise()] };
        (0..4).for_each(|layer| _ = bench.folder.write(&format!("{layer}.png"), noise()));
        bench.save(Change::Value, 0);
        bench
    }

    /// Saves something that differs from the save before. No wiring comes twice, so no cache can hide a leak.
    fn save(&self, change: Change, number: usize) {
        let (tiling, steps) = match change {
            Change::Value => (1.0 + number as f64 / 64.0, 0),
            Change::Wiring => (1.0, number + 1),
            Change::Image => return drop(self.folder.write("0.png", &self.images[number % 2])),
            Change::Broken => return drop(self.folder.write("m.mat.ron", format!("Material(version: 1, {number}"))),
        };
        let mode = |layer: usize| ["Add", "Alpha", "Modulate", "Subtract"][(steps >> (2 * layer - 2)) % 4];
        let mut nodes = format!(r#""uv": UvTransform(tiling: {tiling}), "0": Texmap(image: "0.png", uv: "uv"),"#);
        for layer in 1..=6 {
            let (mode, below, image) = (mode(layer), layer - 1, (layer - 1) % 3 + 1);
            nodes += &format!(r#""{layer}": Blend(mode: {mode}, base: "{below}", layer: "map{image}", opacity: 0.5),"#);
        }
        (1..4).for_each(|image| nodes += &format!(r#""map{image}": Texmap(image: "{image}.png"),"#));
        self.folder.material("m.mat.ron", &nodes, r#"output: (color: "6")"#);
    }

    fn start(&self, size: u32) -> Watching {
        let watching = Watching::start(&self.folder.path(""), &format!("render m.mat.ron -o out/m.png --size {size}"));
        watching.until(|said| said.ends_with("done"));
        watching.settle(Duration::from_millis(300));
        watching
    }

    fn save_to_picture_ms(&self, watching: &Watching, change: Change) -> f64 {
        let picture = || std::fs::read(self.folder.path("out/m.png")).expect("a picture");
        let mut shown = picture();
        median_ms(SAVES_TIMED, |number| {
            self.save(change, number + 1);
            watching.until(|_| picture() != shown);
            shown = picture();
        })
    }

    /// Memory after each ten minutes' saves.
    fn memory_over_an_hour(&self) -> Vec<f64> {
        let watching = self.start(64);
        let save = |number: usize| {
            self.save(
                [Change::Broken, Change::Wiring, Change::Image, Change::Value, Change::Wiring][number % 5],
                number,
            );
            watching.until(|_| true);
        };
        let numbers = Vec::from_iter(0..SAVES_IN_AN_HOUR);
        let part = |numbers: &[usize]| {
            numbers.iter().copied().for_each(save);
            watching.resident_mib()
        };
        numbers.chunks(SAVES_IN_AN_HOUR / 6).map(part).collect()
    }
}

fn main() -> ExitCode {
    let bench = Bench::new();
    let watching = bench.start(256);
    println!("| Save to new picture, 256 px sphere, four 512 px images | Median | Target |\n|---|---|---|");
    for (name, change) in [("A value", Change::Value), ("The wiring", Change::Wiring), ("An image", Change::Image)] {
        println!("| {name} | {:.0} ms | 100 ms |", bench.save_to_picture_ms(&watching, change));
    }
    drop(watching);
    let memory = bench.memory_over_an_hour();
    println!("\n| Saves, of which one in five is broken | Resident memory |\n|---|---|");
    for (part, mib) in memory.iter().enumerate() {
        println!("| {} | {mib:.1} MiB |", (part + 1) * SAVES_IN_AN_HOUR / 6);
    }
    // A graphics driver may be loaded during the first part.
    if memory[5] > memory[1] + ALLOWED_GROWTH_MIB {
        eprintln!("memory grew");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
