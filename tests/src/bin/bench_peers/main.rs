//! Times shader text, edits and bakes beside MaterialX and Blender, and the CPU evaluator beside loops written by hand.
//!
//! `tests/bench` sets `PEERS_PYTHON` where the peers are installed. Any of `text`, `edits`, `bake` and `loops` runs
//! only those parts.

mod by_hand;
mod peers;

use std::hint::black_box;

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::{Document, Value, compile};
use fourpass_render::{Scene, Shape, cpu};
use fourpass_shader::{Language, Shader, Stage};
use fourpass_tests::cost::{Cost, is_chosen};
use fourpass_tests::workloads::{self, Chain};
use fourpass_tests::{Folder, difference, median_ms};
use fourpass_workshop::Loader;
use image::RgbaImage;

use peers::Peers;

struct Bench {
    folder: Folder,
    loader: Loader,
    peers: Peers,
}

fn main() {
    let bench = Bench { folder: Folder::default(), loader: Loader::default(), peers: Peers::from_environment() };
    (0..4).for_each(|index| workloads::write_image(&bench.folder, index, 1024));
    let parts = [
        ("text", Bench::shader_text as fn(&Bench)),
        ("edits", Bench::edits),
        ("bake", Bench::bake),
        ("loops", Bench::beside_loops_written_by_hand),
    ];
    for (_, part) in parts.iter().filter(|(name, _)| is_chosen(name, &parts.map(|(name, _)| name))) {
        part(&bench);
        println!();
    }
}

fn heading(work: &str, peer: &str) {
    println!("| {work} | Fourpass, ms | {peer}, ms | Ratio | Target |\n|---|--:|--:|--:|---|");
}

fn row(work: &str, ms: f64, peer: Option<f64>, target: Option<f64>) {
    let ratio = peer.map(|peer| peer / ms);
    let beside = peer.zip(ratio).map_or(" | ".into(), |(peer, ratio)| format!("{peer:.1} | {ratio:.1}x"));
    let verdict = target.zip(ratio).map(|(target, ratio)| verdict(&format!("{target}x"), ratio >= target));
    println!("| {work} | {ms:.*} | {beside} | {} |", if ms < 1.0 { 3 } else { 1 }, verdict.unwrap_or_default());
}

fn verdict(target: &str, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "**missed**" })
}

impl Bench {
    fn chain(&self, nodes: usize, chain: Chain) -> Document {
        self.loader.open(&workloads::chain(&self.folder, nodes, chain)).expect("the chain is sound").document
    }

    fn images(&self) -> [RgbaImage; 4] {
        [0, 1, 2, 3].map(|index| self.folder.picture(&format!("tex{index}.png")))
    }

    fn shader_text(&self) {
        heading("Graph to shader text", "MaterialX");
        let sizes = [20, 200, 1000];
        let plain = self.peers.shader_text(Chain::Plain, &sizes);
        let diamonds = self.peers.shader_text(Chain::Diamond, &[335]);
        let cases = sizes.map(|nodes| (nodes, Chain::Plain, &plain)).into_iter();
        for (nodes, chain, peer) in cases.chain([(1000, Chain::AllDifferent, &plain), (335, Chain::Diamond, &diamonds)])
        {
            let document = self.chain(nodes, chain);
            let ms = median_ms(101, |_| {
                let compiled = compile(&document, &self.loader);
                black_box(Shader::new(&compiled.program, &compiled.surface));
            });
            let target = (chain == Chain::Plain).then_some(25.0);
            row(&format!("In process, {nodes} nodes, {chain}"), ms, peer.time(nodes, "warm_median"), target);
        }
        self.chain(1000, Chain::Plain);
        for ending in ["wgsl", "frag", "spv"] {
            let ms = median_ms(21, |run| _ = self.folder.run(&format!("shader chain.mat.ron -o {run}.{ending}")).ok());
            row(&format!("Whole process, 1000 nodes, `.{ending}`"), ms, plain.time(1000, "warm_median"), Some(14.0));
        }
        self.parts_of_shader_text();
    }

    /// What the whole process cannot do without.
    fn parts_of_shader_text(&self) {
        let document = self.chain(1000, Chain::Plain);
        let (compiled, text) = (compile(&document, &self.loader), document.to_text());
        let shader = Shader::new(&compiled.program, &compiled.surface);
        row(
            "Of that, starting and ending the process",
            median_ms(21, |_| _ = self.folder.run("--version").ok()),
            None,
            None,
        );
        let read = |_| _ = black_box(Document::parse(&text, None, document.library));
        row("Reading the file, with `ron`", median_ms(21, read), None, None);
        let check = |_| _ = black_box(shader.file(Language::Wgsl, Stage::Fragment));
        row("Checking the text, with naga", median_ms(21, check), None, None);
    }

    /// From an edit of the document to the pixels of the next frame.
    fn edits(&self) {
        heading("Edit to the next frame", "EEVEE");
        let eevee = self.peers.run("blender", "edit", &Folder::default(), "");
        let scenes = [
            (Chain::Plain, Shape::Quad, 512),
            (Chain::AllDifferent, Shape::Quad, 512),
            (Chain::AllDifferent, Shape::Torus, 700),
        ];
        for ((chain, shape, size), nodes) in scenes.into_iter().flat_map(|scene| [(scene, 20), (scene, 200)]) {
            let [rewire, value, early_value, turned] =
                self.time_edits(self.chain(nodes, chain), nodes / 5 - 1, Scene::of(shape), size);
            let what = format!("{nodes} nodes, {chain}, {size} px {}", shape.to_string().to_lowercase());
            let target = |ratio| (chain == Chain::Plain).then_some(ratio);
            let peer = |edit| eevee.time(nodes, edit).filter(|_| shape == Shape::Quad);
            row(&format!("Rewire, {what}"), rewire, peer("link_edit"), target(25.0));
            let is_hardest = chain == Chain::AllDifferent && nodes == 200;
            row(&format!("Value, {what}"), value, peer("value_edit"), target(5.0).or(is_hardest.then_some(15.0)));
            if is_hardest {
                row("The same, in the first block", early_value, peer("value_edit"), None);
                row("The same, with nothing kept from the last frame", turned, peer("value_edit"), None);
            }
        }
    }

    /// A rewire and a change of value, both in block `last`; a change in the first block; and one while the camera moves.
    fn time_edits(&self, mut document: Document, last: usize, mut scene: Scene, size: u32) -> [f64; 4] {
        let mut renderer = Renderer::new(Device::Auto).expect("the CPU is always there");
        let mut frame = |document: &Document, scene: &Scene| {
            let material = self.loader.load(document).material().expect("the chain is sound");
            renderer.render(&material, scene, size, size).expect("the size is allowed")
        };
        let mut shown = frame(&document, &scene);
        let mut time = |block: usize, (node, field): (&str, &str), value: &dyn Fn(usize) -> Value, yaw: f64| {
            median_ms(15, |run| {
                document.set(&format!("{node}{block}"), field, value(run)).expect("the node is there");
                scene.camera.orbit(yaw, 0.0);
                let next = frame(&document, &scene);
                // Each block halves what the earlier ones gave, so a change in the first is too slight to show.
                assert!(block < last || *next != *shown, "the edit did not show");
                shown = next;
            })
        };
        let opacity = |run| (0.1 + 0.05 * run as f64).into();
        [
            time(last, ("m", "a"), &|run| format!("s{}.rgb", last - 1 - run % 3).into(), 0.0),
            time(last, ("x", "t"), &opacity, 0.0),
            time(0, ("x", "t"), &opacity, 0.0),
            time(last, ("x", "t"), &opacity, 1e-6),
        ]
    }

    fn bake(&self) {
        heading("Four 1024 px PNGs to a 2048 px PNG", "Peer");
        // The peers write the same pixels again, so that all three read the same files.
        let [materialx, cycles] = ["materialx", "blender"].map(|peer| self.peers.run(peer, "bake", &self.folder, ""));
        workloads::layered(&self.folder);
        let arguments = |run| format!("bake layered.mat.ron -o baked{run}.png --size 2048");
        let ms = median_ms(11, |run| _ = self.folder.run(&arguments(run)).ok());
        row("Whole process, against MaterialX", ms, materialx.whole_process(), Some(22.0));
        row("Whole process, against Cycles", ms, cycles.whole_process(), None);
        let load = |_| _ = self.folder.run("check layered.mat.ron").ok();
        row("Of that, starting and decoding the PNGs, on both cores", median_ms(11, load), None, None);
        let baked = self.folder.picture("baked0.png");
        let copy = |top: usize, rows: &mut [u8]| rows.copy_from_slice(&baked.as_raw()[top * 4 * 2048..][..rows.len()]);
        let encode = |_| _ = black_box(fourpass_image::png_file_by_rows([2048; 2], &copy));
        row("Encoding the PNG, which is one stream", median_ms(11, encode), None, None);

        let memory = Cost::of(&self.folder, &arguments(0)).megabytes;
        let file = std::fs::metadata(self.folder.path("baked0.png")).expect("it was baked").len() as f64 / 1e6;
        let (_, error) = difference(&baked, &by_hand::layered(&self.images(), 2048));
        let as_small = materialx.megabytes().map(|peer| verdict(&format!("MaterialX's {peer:.1} MB"), file <= peer));
        println!("\n| That bake | Fourpass | Target |\n|---|--:|---|");
        println!("| File | {file:.1} MB | {} |", as_small.unwrap_or_default());
        println!("| Peak memory | {memory:.0} MB | {} |", verdict("250 MB", memory <= 250.0));
        println!("| Largest error against the loop written by hand | {error}/255 | {} |", verdict("2/255", error <= 2));
    }

    fn beside_loops_written_by_hand(&self) {
        println!("| Bake in memory | CPU evaluator, Mpx/s | Loop by hand, Mpx/s | Share |\n|---|--:|--:|--:|");
        let images = self.images();
        let compare = |name, document: Document, size, by_hand: &dyn Fn() -> RgbaImage| {
            let material = self.loader.load(&document).material().expect("the material is sound");
            let bake = || cpu::bake(&material, &Scene::default(), size, size);
            assert!(difference(&bake(), &by_hand()).1 <= 1, "the loop draws another picture");
            let rate = |ms: f64| f64::from(size * size) / ms / 1000.0;
            let [ours, theirs] = [&bake, by_hand].map(|draw| rate(median_ms(9, |_| _ = black_box(draw()))));
            println!("| {name}, {size} px | {ours:.0} | {theirs:.0} | {:.0}% |", 100.0 * ours / theirs);
        };
        let layered = self.loader.open(&workloads::layered(&self.folder)).expect("the material is sound").document;
        compare("Four layers", layered, 2048, &|| by_hand::layered(&images, 2048));
        compare("Chain of 200 nodes", self.chain(200, Chain::Plain), 1024, &|| by_hand::chain(&images, 40));
    }
}
