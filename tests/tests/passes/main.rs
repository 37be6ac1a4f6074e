//! The pass compiler, judged by drawing its exports at other times and views than its own proof uses.

mod approximations;
mod blind_spots;
mod cancelling;
mod effects;
mod engine;
mod fits;
mod layout;
mod light;
mod order;
mod pair;
mod planted;
mod properties;
mod refusals;
mod solids;
mod stages;
mod strategies;
mod textures;

use std::f64::consts::TAU;

use fourpass_graph::Document;
use fourpass_kit::ExportOptions;
use fourpass_passes::FitOptions;
use fourpass_render::{Backdrop, Material, Scene, Shape, cpu};
use fourpass_tests::{Folder, difference};
use fourpass_workshop::{ExportSettings, Exported, Loader, game, plan_export};

const UNLIT: &str = "surface: (lighting: Unlit),";

/// A folder with smooth, tiling images: `rgb0` to `rgb5`, the same with alpha as `rgba0`..., `grey` and `leaf`.
struct Studio {
    folder: Folder,
    loader: Loader,
}

impl Studio {
    fn new() -> Self {
        let folder = Folder::default();
        let wave = |x: u32, y: u32, seed: u32| {
            let turns = f64::from(x * (1 + seed % 2) + y * (seed / 2 % 3)) / 64.0 + f64::from(seed) * 0.37;
            (127.5 + 120.0 * (turns * TAU).sin()) as u8
        };
        for n in 0..6 {
            folder.image(&format!("rgb{n}.png"), 64, |x, y| [wave(x, y, n), wave(y, x, n + 1), wave(x, y, n + 2), 255]);
            folder.image(&format!("rgba{n}.png"), 64, |x, y| [n + 3, n, n + 5, n + 4].map(|seed| wave(y, x, seed)));
        }
        folder.image("grey.png", 64, |x, y| [wave(x, y, 3), wave(x, y, 3), wave(x, y, 3), 255]);
        folder.image("leaf.png", 64, |x, y| [40, wave(x, y, 1), 30, wave(x, y, 2)]);
        Self { folder, loader: Loader::default() }
    }

    fn document(&self, nodes: &str, rest: &str) -> Document {
        let text = format!("Material(version: 1, nodes: {{\n{nodes}\n}}, {rest})");
        Document::parse(&text, Some(&self.folder.path("test.mat.ron")), fourpass_nodes::library()).unwrap()
    }

    /// The node `out`, unlit.
    fn material(&self, nodes: &str) -> Material {
        self.loader.load(&self.document(nodes, &format!("output: (color: \"out\"), {UNLIT}"))).material().unwrap()
    }

    fn export_with(&self, target: &str, nodes: &str, rest: &str, fit: FitOptions) -> Exported {
        let settings = ExportSettings { game: game(target).unwrap(), fit, options: ExportOptions::nowhere() };
        plan_export(&self.loader, vec![self.document(nodes, rest)], &settings, &|_, _| true).materials.remove(0)
    }

    fn export(&self, target: &str, nodes: &str, rest: &str) -> Exported {
        self.export_with(target, nodes, rest, FitOptions::default())
    }

    /// Asserts that the node `out`, unlit, fits in exactly this many passes and looks right.
    #[track_caller]
    fn fits(&self, target: &str, passes: usize, nodes: &str) -> Exported {
        self.fits_as(target, passes, nodes, &format!("output: (color: \"out\"), {UNLIT}"))
    }

    #[track_caller]
    fn fits_as(&self, target: &str, passes: usize, nodes: &str, rest: &str) -> Exported {
        let exported = self.export(target, nodes, rest);
        assert!(exported.is_ok(), "{target}: {}", said(&exported));
        let table: Vec<_> = exported.fit.iter().flat_map(|fit| &fit.stack.passes).map(|pass| pass.summary()).collect();
        assert_eq!(exported.passes, Some(passes), "{target}: {table:?}");
        let mean = worst_mean(&exported, Shape::Quad);
        assert!(mean <= 2.0, "{target}: out by {mean}: {table:?}");
        exported
    }
}

fn said(exported: &Exported) -> String {
    exported.diagnostics.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

/// The passes against the graph, by the renderer and not by the proof.
fn worst_mean(exported: &Exported, shape: Shape) -> f64 {
    let fit = exported.fit.as_ref().unwrap();
    let (graph, passes) = (exported.graph.as_ref().unwrap(), fit.material(0..fit.stack.passes.len()));
    let mean = |time| {
        let scene = Scene { backdrop: Backdrop::Color([40, 90, 140]), ..Scene::of(shape).at(time) };
        difference(&cpu::render(graph, &scene, 256, 256), &cpu::render(&passes, &scene, 256, 256)).0
    };
    [0.81, 5.47].map(mean).into_iter().fold(0.0, f64::max)
}
