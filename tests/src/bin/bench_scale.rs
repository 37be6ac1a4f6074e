//! Times each command on a usual input and on one at least ten times its size, to show how time and memory grow.
//!
//! Any of `nodes`, `pixels`, `materials` and `triangles` runs only those inputs. Exports go to one target of each
//! family, or to the targets that are named, or with `every-target` to all.

use fourpass_tests::Folder;
use fourpass_tests::cost::{Cost, is_chosen};
use fourpass_tests::workloads::{self, Chain};

/// One kind of input that can be large.
struct Input {
    name: &'static str,
    sizes: [usize; 2],
    /// The work goes as the size to this power.
    power: i32,
    /// Writes the files, and gives the materials' names.
    write: fn(&Folder, usize) -> String,
    /// FILES stands for the materials, SIZE for the size, and TARGET for each target.
    commands: &'static [&'static str],
}

const ONE_OF_EACH_FAMILY: [&str; 5] = ["thug2", "quake3", "morrowind", "sc2", "lithtech"];
const EXPORT: &str = "export FILES --target TARGET -o out/TARGET";
const IMPORT: &str = "import out/TARGET -o in/TARGET";

const INPUTS: [Input; 4] = [
    Input {
        name: "nodes",
        sizes: [1000, 10_000],
        power: 1,
        write: |folder, nodes| {
            small_images(folder, 4, 256);
            workloads::chain(folder, nodes, Chain::Plain);
            "chain.mat.ron".into()
        },
        commands: &[
            "check FILES",
            "shader FILES -o out.wgsl",
            "shader FILES -o out.frag",
            "shader FILES -o out.hlsl",
            "shader FILES -o out.metal",
            "shader FILES -o out.spv",
            "bake FILES -o out.png",
            "render FILES -o out.png",
            EXPORT,
        ],
    },
    Input {
        name: "pixels",
        sizes: [2048, 8192],
        power: 2,
        write: |folder, side| {
            small_images(folder, 1, 256);
            workloads::write_image(folder, 1, side as u32);
            workloads::two_layers(folder, 0, [1, 0])
        },
        commands: &[
            "check FILES",
            "bake FILES --size SIZE -o out.png",
            "bake FILES --size SIZE -o out.tga",
            "bake FILES --size SIZE -o out.dds --compression bc1",
            "render FILES --size SIZE -o out.png",
            EXPORT,
            IMPORT,
        ],
    },
    Input {
        name: "materials",
        sizes: [2000, 20_000],
        power: 1,
        write: |folder, count| {
            let images = count / 10;
            small_images(folder, images as u32, 64);
            let material = |number| workloads::two_layers(folder, number, [number % images, number / 10]);
            (0..count).map(material).collect::<Vec<_>>().join(" ")
        },
        commands: &["check FILES", "shader FILES -o shaders", EXPORT, EXPORT, IMPORT],
    },
    Input {
        name: "triangles",
        sizes: [100_000, 1_000_000],
        power: 1,
        write: |folder, triangles| {
            small_images(folder, 2, 256);
            workloads::hills(folder, triangles);
            workloads::two_layers(folder, 0, [0, 1])
        },
        commands: &[
            "render FILES --mesh hills.obj -o out.png",
            "render FILES --mesh hills.obj -o out.gif --frames 10 --turntable",
            "export FILES --mesh hills.obj --target TARGET -o out/TARGET",
        ],
    },
];

fn small_images(folder: &Folder, count: u32, size: u32) {
    (0..count).for_each(|index| workloads::write_image(folder, index, size));
}

fn main() {
    let is_named = |target: &&str| std::env::args().any(|word| word == *target || word == "every-target");
    let named: Vec<_> = fourpass_workshop::games().map(|game| game.target().name).filter(is_named).collect();
    let targets = if named.is_empty() { &ONE_OF_EACH_FAMILY } else { named.as_slice() };
    for input in INPUTS.iter().filter(|input| is_chosen(input.name, &INPUTS.map(|input| input.name))) {
        input.time(targets);
        println!();
    }
}

impl Input {
    fn time(&self, targets: &[&str]) {
        let [usual, large] = self.sizes;
        let work = (large as f64 / usual as f64).powi(self.power);
        println!("| {usual} and {large} {}: {work} times the work | Seconds | Growth | MB | Cores busy |", self.name);
        println!("|---|--:|--:|--:|--:|");
        let folders = self.sizes.map(|size| {
            let folder = Folder::default();
            ((self.write)(&folder, size), folder, size)
        });
        let (for_each_target, for_all): (Vec<&str>, Vec<_>) =
            self.commands.iter().partition(|it| it.contains("TARGET"));
        let of_target = |target| for_each_target.iter().map(move |command| command.replace("TARGET", target));
        let mut previous = String::new();
        for command in for_all.into_iter().map(String::from).chain(targets.iter().copied().flat_map(of_target)) {
            let costs = folders.each_ref().map(|(files, folder, size)| {
                // A DTX cannot move.
                let still =
                    if self.name != "nodes" && command.contains("--target lithtech") { " --set pace=0" } else { "" };
                Cost::of(folder, &(command.replace("SIZE", &size.to_string()).replace("FILES", files) + still))
            });
            let shown = command.replace(" FILES", "");
            let again = if command == previous { " again" } else { "" };
            row(&format!("`{}`{again}", shown.split(" -o out/").next().unwrap_or_default()), &costs);
            previous = command;
        }
    }
}

/// A refusal is marked, and its cause goes to standard error.
fn row(command: &str, [usual, large]: &[Cost; 2]) {
    let seconds = [usual, large].map(|Cost { seconds, run, .. }| {
        if run.code == Some(0) {
            return format!("{seconds:.2}");
        }
        assert_eq!(run.code, Some(1), "{command}: {}", run.stderr);
        eprintln!("{command}: {}", run.stderr.lines().find(|line| line.contains("error")).unwrap_or_default());
        format!("refused in {seconds:.2}")
    });
    let (growth, cores) = (large.seconds / usual.seconds, large.cpu_seconds / large.seconds);
    let memory = format!("{:.0} / {:.0}", usual.megabytes, large.megabytes);
    println!("| {command} | {} | {growth:.1}x | {memory} | {cores:.1} |", seconds.join(" / "));
}
