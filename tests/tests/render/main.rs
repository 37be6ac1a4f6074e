//! The CPU and GPU renderers against independent values and each other, and the commands that use them.

mod commands;
mod devices;
mod engine;
mod image_formats;
mod mesh_files;
mod ordinary_files;
mod primitives;
mod scenes;
mod shaders;
mod shortcuts;
mod surfaces;
mod textures;

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::ir::{Builder, Expr, Input, Output, TextureId, TextureKind, TextureRef};
use fourpass_graph::{Disk, Document, compile};
use fourpass_image::Texture;
use fourpass_render::{Material, Scene, cpu};
use image::RgbaImage;

const HOUR: f64 = 3600.0;

/// A material whose RGBA is built in the IR. Texture `n` has id `n`.
fn built(textures: &[Arc<Texture>], rgba: impl for<'a> FnOnce(&'a Builder, Expr<'a>) -> Expr<'a>) -> Material {
    let ir = Builder::new();
    for (index, _) in textures.iter().enumerate() {
        assert_eq!(ir.texture(TextureRef { kind: TextureKind::Flat, images: Vec::new() }), TextureId(index as u32));
    }
    let color = rgba(&ir, ir.input(Input::Uv(0))).to(fourpass_graph::PortType::Color);
    ir.set_output(Output::Color, color.rgb());
    ir.set_output(Output::Alpha, color.a());
    Material { program: ir.finish(), textures: textures.to_vec(), ..Material::default() }
}

/// A material from its text. Every image is the same noise.
fn parsed(nodes: &str, rest: &str) -> Material {
    let text = format!("Material(version: 1, nodes: {{ {nodes} }}, {rest})");
    let compiled = compile(&Document::parse(&text, None, fourpass_nodes::library()).unwrap(), &Disk);
    assert!(!compiled.has_errors(), "{:?}", compiled.diagnostics);
    let textures = vec![noise(1, 32, 32, 1); compiled.program.textures.len()];
    Material { program: compiled.program, surface: compiled.surface, textures }
}

fn noise(seed: u64, width: u32, height: u32, layers: usize) -> Arc<Texture> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut layer = || RgbaImage::from_fn(width, height, |_, _| image::Rgba(random.u32(..).to_le_bytes()));
    Arc::new(Texture::new((0..layers).map(|_| layer())))
}

fn on_gpu(draw: impl FnOnce(&mut Renderer) -> RgbaImage) -> RgbaImage {
    static GPU: LazyLock<Mutex<Renderer>> = LazyLock::new(|| Mutex::new(Renderer::new(Device::Gpu).unwrap()));
    let mut renderer = GPU.lock().unwrap_or_else(PoisonError::into_inner);
    let before = renderer.frames_on_gpu();
    let picture = draw(&mut renderer);
    assert_eq!(renderer.frames_on_gpu(), before + 1, "the CPU stood in for the GPU");
    picture
}

/// By the CPU, then by the GPU.
fn rendered(material: &Material, scene: &Scene, size: u32) -> [RgbaImage; 2] {
    [cpu::render(material, scene, size, size), on_gpu(|gpu| gpu.render(material, scene, size, size).unwrap())]
}

fn baked(material: &Material, scene: &Scene, size: u32) -> [RgbaImage; 2] {
    [cpu::bake(material, scene, size, size), on_gpu(|gpu| gpu.bake(material, scene, size, size).unwrap())]
}

/// Holds both pictures to within one step of `expected`, which gives channels in 0..1 at a UV, and so to within
/// two steps of each other.
#[track_caller]
fn assert_shows<const N: usize>(what: &str, pictures: &[RgbaImage; 2], expected: impl Fn(f64, f64) -> [f64; N]) {
    for (device, picture) in ["CPU", "GPU"].iter().zip(pictures) {
        for (x, y, pixel) in picture.enumerate_pixels() {
            let centre = |at: u32, size: u32| (f64::from(at) + 0.5) / f64::from(size);
            let wanted = expected(centre(x, picture.width()), centre(y, picture.height()));
            let wanted = wanted.map(|part| (part.clamp(0.0, 1.0) * 255.0).round() as u8);
            let is_near = wanted.iter().zip(pixel.0).all(|(wanted, got)| wanted.abs_diff(got) <= 1);
            assert!(is_near, "{what}: the {device} has {:?} at ({x}, {y}), not {wanted:?}", pixel.0);
        }
    }
}

/// Holds the bake and the picture of the quad to `expected`, on both devices.
#[track_caller]
fn assert_quad(what: &str, material: &Material, time: f64, size: u32, expected: impl Fn(f64, f64) -> [f64; 4]) {
    let scene = Scene::default().at(time);
    assert_shows(what, &baked(material, &scene, size), &expected);
    assert_shows(what, &rendered(material, &scene, size), |u, v| {
        let [red, green, blue, _] = expected(u, v);
        [red, green, blue, 1.0]
    });
}
