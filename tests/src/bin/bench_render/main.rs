//! Times shader text, edits and bakes, on the materials that the peers are timed on.
//!
//! With `--peers` it times MaterialX and Blender in the same run. That needs `blender`, `xvfb-run`, and a `python3`
//! with MaterialX, numpy and pillow. Any of `text`, `edits`, `bake`, `loops` and `scale` runs only those parts.

mod by_hand;
mod materials;
mod peers;

use std::hint::black_box;
use std::process::Command;

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::{Document, Value, compile};
use fourpass_render::{Mesh, Scene, Shape, cpu};
use fourpass_shader::Shader;
use fourpass_tests::{Folder, Run, difference, fourpass, median_ms};
use fourpass_workshop::Loader;

use materials::Samples;
use peers::Peers;

struct Bench {
    folder: Folder,
    loader: Loader,
    peers: Peers,
}

fn main() {
    let folder = Folder::default();
    materials::write_images(&folder);
    let peers = if std::env::args().any(|it| it == "--peers") { Peers::time() } else { Peers::default() };
    let bench = Bench { folder, loader: Loader::default(), peers };
    println!("{:<64} {:>9} {:>9} {:>7}", "work", "ms", "peer ms", "ratio");
    let named: Vec<_> = std::env::args().skip(1).filter(|it| it != "--peers").collect();
    let parts = [
        ("text", Bench::shader_text as fn(&Bench)),
        ("edits", Bench::edits),
        ("bake", Bench::bake),
        ("loops", Bench::beside_loops_written_by_hand),
        ("scale", Bench::at_scale),
    ];
    for (_, part) in parts.iter().filter(|(name, _)| named.is_empty() || named.iter().any(|it| it == name)) {
        part(&bench);
    }
}

fn row(work: &str, ms: f64, peer: Option<f64>) {
    let peer = peer.map(|peer| format!(" {peer:>9.2} {:>6.1}x", peer / ms));
    println!("{work:<64} {ms:>9.3}{}", peer.unwrap_or_default());
}

impl Bench {
    fn chain(&self, nodes: usize, samples: Samples) -> Document {
        self.loader.open(&materials::chain(&self.folder, nodes, samples)).expect("the chain is sound").document
    }

    fn shader_text(&self) {
        for nodes in [20, 200, 1000, 10_000] {
            let document = self.chain(nodes, Samples::Four);
            let ms = median_ms(21, |_| {
                let compiled = compile(&document, &self.loader);
                black_box(Shader::new(&compiled.program, &compiled.surface));
            });
            row(&format!("graph to shader text, {nodes} nodes"), ms, self.peers.shader_text(nodes));
        }
        for nodes in [1000, 10_000] {
            self.chain(nodes, Samples::Four);
            let ms = median_ms(11, |_| _ = self.folder.run("shader chain.mat.ron -o chain.wgsl").ok());
            row(&format!("whole `shader` process, {nodes} nodes"), ms, self.peers.shader_text(nodes));
        }
    }

    /// From an edit of the document to the pixels of the next frame.
    fn edits(&self) {
        let cases = [
            (20, Samples::Four, Shape::Quad, 512),
            (200, Samples::Four, Shape::Quad, 512),
            (20, Samples::AllDifferent, Shape::Quad, 512),
            (200, Samples::AllDifferent, Shape::Quad, 512),
            (20, Samples::AllDifferent, Shape::Torus, 700),
            (200, Samples::AllDifferent, Shape::Torus, 700),
        ];
        for (nodes, samples, shape, size) in cases {
            let (mut document, scene, last) = (self.chain(nodes, samples), Scene::of(shape), nodes / 5 - 1);
            let mut renderer = Renderer::new(Device::Auto).expect("the CPU is always there");
            let mut frame = |document: &Document| {
                let material = self.loader.load(document).material().expect("the chain is sound");
                renderer.render(&material, &scene, size, size).expect("the size is allowed")
            };
            let mut shown = frame(&document);
            let mut time = |edit: &dyn Fn(usize) -> (String, &'static str, Value)| {
                median_ms(15, |run| {
                    let (node, field, value) = edit(run);
                    document.set(&node, field, value).expect("the node is there");
                    let next = frame(&document);
                    assert!(*next != *shown, "the edit did not show");
                    shown = next;
                })
            };
            let rewire = time(&|run| (format!("m{last}"), "a", Value::Text(format!("s{}.rgb", last - 1 - run % 3))));
            let value = time(&|run| (format!("x{last}"), "t", Value::Number((0.1 + 0.05 * run as f64).into())));
            let peer = |edit| self.peers.edit(nodes, edit).filter(|_| samples == Samples::Four);
            let what = format!("{nodes} nodes, {samples}, {size} px {}", shape.to_string().to_lowercase());
            row(&format!("rewire, {what}"), rewire, peer("link_edit"));
            row(&format!("value change, {what}"), value, peer("value_edit"));
        }
    }

    fn bake(&self) {
        materials::layered(&self.folder);
        for size in [8192, 2048] {
            let arguments = format!("bake layered.mat.ron -o baked.png --size {size}");
            let ms = median_ms(if size == 2048 { 9 } else { 3 }, |_| _ = self.folder.run(&arguments).ok());
            let peers = self.peers.bakes.filter(|_| size == 2048);
            row(&format!("whole `bake` process, {size} px, against MaterialX"), ms, peers.map(|it| it[0]));
            peers.inspect(|it| row("  against Cycles", ms, Some(it[1])));
            let megabytes = std::fs::metadata(self.folder.path("baked.png")).expect("it was baked").len() as f64 / 1e6;
            println!("  file {megabytes:.1} MB, peak memory {}", self.peak_memory(&arguments));
        }
        let images = [0, 1, 2, 3].map(|index| self.folder.picture(&format!("tex{index}.png")));
        let (mean, max) = difference(&self.folder.picture("baked.png"), &by_hand::layered(&images, 2048));
        println!("  against the loop written by hand: mean {mean:.3}/255, max {max}/255");
    }

    fn peak_memory(&self, arguments: &str) -> String {
        let mut time = Command::new("/usr/bin/time");
        time.args(["-f", "%M"]).arg(fourpass().get_program()).args(arguments.split(' '));
        if !std::path::Path::new(time.get_program()).exists() {
            return "not measured (it needs GNU time)".into();
        }
        let kilobytes: f64 =
            Run::of(time.current_dir(self.folder.path(""))).ok().stderr.trim().parse().expect("a size");
        format!("{:.0} MB", kilobytes * 1024.0 / 1e6)
    }

    /// Here the peer is the loop.
    fn beside_loops_written_by_hand(&self) {
        let images = [0, 1, 2, 3].map(|index| self.folder.picture(&format!("tex{index}.png")));
        let compare = |name, document: Document, size, by_hand: &dyn Fn() -> image::RgbaImage| {
            let material = self.loader.load(&document).material().expect("the material is sound");
            let bake = || cpu::bake(&material, &Scene::default(), size, size);
            assert!(difference(&bake(), &by_hand()).1 <= 1, "the loop draws another picture");
            let [ours, theirs] = [&bake, by_hand].map(|draw| median_ms(9, |_| _ = black_box(draw())));
            let rate = f64::from(size * size) / ours / 1000.0;
            row(&format!("CPU evaluator ({rate:.0} Mpx/s) against a loop by hand, {name}"), ours, Some(theirs));
        };
        let layered = self.loader.open(&materials::layered(&self.folder)).expect("the material is sound").document;
        compare("layered", layered, 2048, &|| by_hand::layered(&images, 2048));
        compare("200 nodes", self.chain(200, Samples::Four), 1024, &|| by_hand::chain(&images, 40));
    }

    fn at_scale(&self) {
        let material = self.loader.load(&self.chain(20, Samples::AllDifferent)).material().expect("the chain is sound");
        for copies in [22, 217] {
            let torus = Shape::Torus.mesh();
            let mut mesh = Mesh::default();
            for copy in 0..copies {
                let (first, shift) = (mesh.positions.len() as u32, [copy % 15, copy / 15].map(|it| it as f32 * 100.0));
                mesh.positions.extend(torus.positions.iter().map(|&[x, y, z]| [z, x + shift[0], y + shift[1]]));
                mesh.uvs[0].extend(&torus.uvs[0]);
                mesh.indices.extend(torus.indices.iter().map(|index| index + first));
            }
            let (triangles, scene) = (mesh.indices.len() / 3, Scene::around(mesh));
            let ms = median_ms(5, |_| _ = black_box(cpu::render(&material, &scene, 512, 512)));
            row(&format!("512 px frame on the CPU, {triangles} triangles"), ms, None);
        }
        for nodes in [1000, 10_000] {
            let material = self.loader.load(&self.chain(nodes, Samples::Four)).material().expect("the chain is sound");
            let ms = median_ms(3, |_| _ = black_box(cpu::render(&material, &Scene::default(), 512, 512)));
            row(&format!("512 px frame on the CPU, {nodes} nodes"), ms, None);
        }
    }
}
