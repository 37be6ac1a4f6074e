//! Reads a node's value at points of the preview's quad.

use std::sync::Arc;

use fourpass_graph::ir::{ImageRef, TextureKind};
use fourpass_graph::{Compiled, Disk, Document, compile};
use fourpass_image::Texture;
use fourpass_render::Scene;
use fourpass_render::cpu::{Grid, evaluate};
use image::{Rgba, RgbaImage};

/// A point of the quad at some time. The eye is at the origin, looking along +X, and the normal is -X.
#[derive(Clone, Copy, Debug)]
pub struct At {
    pub u: f64,
    pub v: f64,
    pub t: f64,
}

impl At {
    pub fn position(self) -> [f64; 3] {
        [64.0, 64.0 - 128.0 * self.u, 64.0 - 128.0 * self.v]
    }

    /// From the eye to the surface.
    pub fn sight(self) -> [f64; 3] {
        unit(self.position())
    }

    pub fn reflection(self) -> [f64; 3] {
        let [x, y, z] = self.sight();
        [-x, y, z]
    }
}

pub fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn unit<const N: usize>(vector: [f64; N]) -> [f64; N] {
    vector.map(|part| part / dot(vector, vector).sqrt())
}

pub fn mix(a: f64, b: f64, t: f64) -> f64 {
    a * (1.0 - t) + b * t
}

const POINTS: [At; 5] = [
    At { u: 0.13, v: 0.71, t: 0.0 },
    At { u: 0.62, v: 0.27, t: 0.37 },
    At { u: 0.91, v: 0.94, t: 1.83 },
    At { u: 0.36, v: 0.08, t: 4.61 },
    At { u: 0.47, v: 0.56, t: 7.29 },
];

/// The texels of `quad.png`, in reading order. `7.png` and the like are one texel with that number in red.
pub const QUAD: [[u8; 4]; 4] = [[255, 51, 0, 204], [0, 102, 255, 51], [153, 255, 51, 255], [51, 0, 102, 0]];

fn pixels(image: &ImageRef) -> RgbaImage {
    let stem = image.file.as_deref().and_then(|file| file.file_stem()?.to_str()).unwrap_or_default();
    stem.parse().map_or_else(|_| RgbaImage::from_raw(2, 2, QUAD.concat()).unwrap(), numbered)
}

fn numbered(number: u8) -> RgbaImage {
    RgbaImage::from_pixel(1, 1, Rgba([number, 0, 0, 255]))
}

pub struct Probe {
    pub compiled: Compiled,
    pub scene: Scene,
    port: Option<String>,
    text: String,
}

/// `"Node(...)"`, or `"Node(...).port"`. Further nodes follow after a `;`, each as `id = Node(...)`.
/// Links are written in single quotes.
pub fn probe(text: &str) -> Probe {
    let mut parts = text.split("; ");
    let (node, port) = parts.next().unwrap().rsplit_once(')').unwrap();
    let others: String = parts.map(|part| format!(", '{}", part.replacen(" = ", "': ", 1))).collect();
    let file = format!("Material(version: 1, nodes: {{'it': {node}){others}}}, output: ())").replace('\'', "\"");
    let document = Document::parse(&file, None, fourpass_nodes::library()).unwrap();
    let port = port.strip_prefix('.').map(str::to_owned);
    Probe { compiled: compile(&document, &Disk), scene: Scene::default(), port, text: text.to_owned() }
}

impl Probe {
    /// A plane for each component.
    pub fn over(&self, grid: Grid, time: f64) -> Vec<Vec<f32>> {
        assert!(self.compiled.diagnostics.is_empty(), "{}: {}", self.text, self.compiled.diagnostics[0]);
        let outputs = &self.compiled.nodes["it"].outputs;
        let root = outputs.iter().find(|(name, _)| self.port.as_ref().is_none_or(|port| name == port)).unwrap().1;
        let textures = self.compiled.program.textures.iter().map(|(texture, _)| match texture.kind {
            TextureKind::Video => Arc::new(Texture::new((0..10).map(numbered))),
            _ => Arc::new(Texture::new(texture.images.iter().map(pixels))),
        });
        let scene = Scene { time, entity_time: time + 100.0, ..self.scene.clone() };
        evaluate(&self.compiled.program, &[root], &textures.collect::<Vec<_>>(), &scene, grid)
    }

    pub fn at(&self, At { u, v, t }: At) -> Vec<f64> {
        let grid = Grid { uv: [u - 1e-3, v - 1e-3, u + 1e-3, v + 1e-3], width: 1, height: 1 };
        self.over(grid, t).iter().map(|plane| plane[0].into()).collect()
    }

    #[track_caller]
    pub fn gives<const N: usize>(&self, at: At, expected: [f64; N]) {
        let found = self.at(at);
        let is_near = |(found, expected): (&f64, f64)| (found - expected).abs() < 2e-4 * expected.abs().max(1.0);
        let is_right = found.len() == N && found.iter().zip(expected).all(is_near);
        assert!(is_right, "{} at {at:?} gives {found:?}, not {expected:?}", self.text);
    }

    #[track_caller]
    pub fn follows<const N: usize>(&self, expected: impl Fn(At) -> [f64; N]) {
        for at in POINTS {
            self.gives(at, expected(at));
        }
    }
}

#[track_caller]
pub fn follows<const N: usize>(text: &str, expected: impl Fn(At) -> [f64; N]) {
    probe(text).follows(expected);
}

#[track_caller]
pub fn is<const N: usize>(text: &str, expected: [f64; N]) {
    probe(text).gives(POINTS[1], expected);
}

#[track_caller]
pub fn at_uv<const N: usize>(text: &str, [u, v]: [f64; 2], expected: [f64; N]) {
    probe(text).gives(At { u, v, t: 0.0 }, expected);
}

/// The first component at each time, times `scale`.
#[track_caller]
pub fn over_time(text: &str, scale: f64, expected: &[(f64, f64)]) {
    let probe = probe(text);
    for &(t, expected) in expected {
        let found = probe.at(At { u: 0.5, v: 0.5, t })[0] * scale;
        assert!((found - expected).abs() < 1e-3, "{text} at {t} s gives {found}, not {expected}");
    }
}

#[track_caller]
pub fn fails(text: &str, message: &str) {
    let errors: Vec<_> = probe(text).compiled.diagnostics.iter().map(ToString::to_string).collect();
    assert_eq!(errors, [format!("line 1: error: node \"it\": {message}")]);
}
