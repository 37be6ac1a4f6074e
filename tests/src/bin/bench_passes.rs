//! How long the pass compiler takes: to fit and prove a graph, as the editor does after each edit, and to export it.

use std::f64::consts::TAU;

use fourpass_kit::ExportOptions;
use fourpass_passes::{FitOptions, prove_written};
use fourpass_tests::{Folder, median_ms};
use fourpass_workshop::{ExportSettings, Loader, game, plan_export};

const TARGETS: [&str; 2] = ["quake3", "thug2"];

/// A chain of layers on `motions` motions, three nodes to a layer. With `is_shared`, layers on one motion share an
/// image; without, each is also shifted, so that all samples differ.
fn layers(nodes: usize, motions: usize, is_shared: bool) -> (String, String) {
    let count = nodes.div_ceil(3);
    let layer = |i: usize| {
        let motion = i * motions / count;
        let (image, shift) = if is_shared { (motion % 4, 0.0) } else { (i % 4, i as f64 / 512.0) };
        let base = i.checked_sub(1).map_or("0".to_owned(), |below| format!("\"b{below}\""));
        format!(
            "\"m{i}\": UvWibble(velocity: (0.0{motion}3, 0.0{motion}7), phase: 0.25, amplitude: {shift}),\n\
             \"t{i}\": Texmap(image: \"{image}.png\", uv: \"m{i}\"),\n\
             \"b{i}\": Blend(base: {base}, layer: \"t{i}\", opacity: {}),\n",
            (6.0 / count as f64).min(1.0)
        )
    };
    ((0..count).map(layer).collect(), format!("output: (color: \"b{}\")", count - 1))
}

fn main() {
    let folder = Folder::default();
    let mut grain = fastrand::Rng::with_seed(1);
    for n in 0..4 {
        let noise: Vec<_> = (0..512 * 512).map(|_| grain.f64() * 12.0).collect();
        folder.image(&format!("{n}.png"), 512, |x, y| {
            let wave = |i: u32| (f64::from(x * (n + i + 1) + y * (5 - i)) / 512.0 * TAU).sin();
            [0, 1, 2, 3].map(|i| (120.0 + 110.0 * wave(i) + noise[(y * 512 + x) as usize]) as u8)
        });
    }
    println!("| Work, with 512 px images | Nodes | `{}` | `{}` |\n|---|--:|--:|--:|", TARGETS[0], TARGETS[1]);
    let row = |label: &str, nodes: usize, time: &dyn Fn(&str) -> f64| {
        let [first, second] = TARGETS.map(time);
        println!("| {label} | {nodes} | {first:.0} ms | {second:.0} ms |");
    };
    let loader = Loader::default();
    let planned = |label: &str, nodes: usize, motions: usize, is_shared: bool| {
        let (text, output) = layers(nodes, motions, is_shared);
        let document = loader.open(&folder.material("a.mat.ron", &text, &output)).expect("a sound file").document;
        let graph = loader.load(&document).material().expect("a sound graph");
        row(label, nodes, &|target| {
            let game = game(target).expect("a target");
            let options = FitOptions { max_passes: Some(4), ..FitOptions::default() };
            median_ms(5, |_| {
                let fit = game.fit(&graph, "textures/a", &options);
                assert_eq!(fit.is_ok(), motions <= 4);
            })
        });
        document
    };
    let document = planned("Fit and proof, four motions", 50, 4, true);
    for nodes in [200, 1000, 10_000] {
        planned("The same", nodes, 4, true);
    }
    for nodes in [50, 200, 1000] {
        planned("The same, with all samples different", nodes, 4, false);
    }
    planned("A refusal and its cure, six motions", 50, 6, true);
    let export = |target: &str| {
        let game = game(target).expect("a target");
        let settings = ExportSettings { game, fit: FitOptions::default(), options: ExportOptions::nowhere() };
        let exported = plan_export(&loader, vec![document.clone()], &settings, &|_, _| true).materials.swap_remove(0);
        assert!(exported.is_ok());
        exported
    };
    row("Fit and whole proof: of the stack, and of the written files", 50, &|target| {
        let (game, exported, options) = (game(target).expect("a target"), export(target), FitOptions::default());
        let (graph, drawn) = exported.graph.zip(exported.drawn).expect("it was read back");
        median_ms(5, |_| {
            let fit = game.fit(&graph, "textures/a", &options).expect("it fits");
            assert!(prove_written(&graph, Some(&fit), &drawn, game.target(), &options).refusal.is_none());
        })
    });
    row("The same, with compressing the textures, writing and reading back", 50, &|target| {
        median_ms(5, |_| _ = export(target))
    });
    for (label, nodes) in [("The whole `export` process, four images", 12), ("The same, with four bakes", 50)] {
        let (text, output) = layers(nodes, 4, true);
        folder.material("b.mat.ron", &text, &output);
        row(label, nodes, &|target| {
            median_ms(5, |run| {
                _ = folder.run(&format!("export b.mat.ron --target {target} -o {target}{nodes}_{run}")).ok()
            })
        });
    }
}
