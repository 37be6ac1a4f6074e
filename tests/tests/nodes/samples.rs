use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::{Choice, Document};
use fourpass_nodes::library;
use fourpass_render::{Backdrop, Material, Scene, Shape, cpu};
use fourpass_shader::{Language, Shader, Stage};
use fourpass_tests::{Folder, Run, difference, root};
use fourpass_workshop::Loader;

use crate::on_both;

fn materials_in(folder: &str) -> Vec<PathBuf> {
    let files =
        std::fs::read_dir(root().join("samples/materials").join(folder)).unwrap().map(|file| file.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|ending| ending == "ron")).collect()
}

fn open(path: &Path) -> Document {
    Document::open(path, library()).unwrap()
}

fn load(path: &Path) -> Material {
    let loaded = Loader::default().load(&open(path));
    assert_eq!(loaded.diagnostics, []);
    loaded.material().unwrap()
}

/// Each sample as the program unpacks it.
fn unpacked() -> Vec<(&'static str, Material)> {
    let folder = Folder::default();
    fourpass_samples::unpack(&folder.path("")).unwrap();
    fourpass_samples::all().iter().map(|sample| (sample.name, load(&folder.path(&sample.file_name())))).collect()
}

#[test]
fn every_sample_is_listed_described_laid_out_and_in_the_gallery() {
    let gallery = std::fs::read_to_string(root().join("docs/gallery.md")).unwrap();
    assert_eq!(fourpass_samples::all().len(), materials_in("").len());
    for sample in fourpass_samples::all() {
        assert!(sample.description.ends_with('.'), "{sample:?}");
        assert!(Shape::WORDS.iter().any(|shape| shape.eq_ignore_ascii_case(sample.shape)), "{sample:?}");
        assert!(
            open(&root().join("samples/materials").join(sample.file_name()))
                .nodes()
                .all(|node| node.position.is_some())
        );
        let picture = format!("images/gallery/{}.jpg", sample.name);
        assert!(gallery.contains(&picture) && gallery.contains(sample.description), "{sample:?}");
        assert!(root().join("docs").join(picture).exists(), "{sample:?}");
    }
}

#[test]
fn together_they_use_every_node() {
    let documents: Vec<_> =
        ["", "parts", "recipes"].into_iter().flat_map(materials_in).map(|path| open(&path)).collect();
    let used: BTreeSet<_> = documents.iter().flat_map(Document::nodes).map(|node| node.kind.as_str()).collect();
    let unused: Vec<_> = library().nodes().iter().map(|node| node.name).filter(|name| !used.contains(name)).collect();
    assert_eq!(unused, [""; 0]);
}

#[test]
fn unpacking_again_keeps_edits_and_restores_what_is_missing() {
    let folder = Folder::default();
    let edited = folder.write("lava.mat.ron", "edited");
    fourpass_samples::unpack(&folder.path("")).unwrap();
    assert_eq!(std::fs::read_to_string(edited).unwrap(), "edited");
    assert!(folder.path("textures/crust.png").exists());
}

#[test]
fn each_texture_is_the_bake_of_its_recipe() {
    let textures = root().join("samples/materials/textures");
    let recipes = materials_in("recipes");
    assert_eq!(std::fs::read_dir(&textures).unwrap().count(), recipes.len() + 1, "one more is the video");
    for recipe in recipes {
        let stored = image::open(textures.join(format!("{}.png", open(&recipe).stem()))).unwrap().into_rgba8();
        let baked = cpu::bake(&load(&recipe), &Scene::default(), 256, 256);
        let apart = stored.iter().zip(baked.iter()).filter(|(a, b)| a.abs_diff(**b) > 1).count();
        assert!(apart < 256, "{}: {apart} bytes differ", recipe.display());
    }
}

#[test]
fn the_cpu_and_the_gpu_draw_the_same_sphere() {
    let scene = Scene { backdrop: Backdrop::Chequer, ..Scene::of(Shape::Sphere).at(1.3) };
    let mut gpu = Renderer::new(Device::Gpu).unwrap();
    let mut worst = (0.0, "");
    for (name, material) in unpacked() {
        let [on_cpu, on_gpu] = on_both(&mut gpu, |device| device.render(&material, &scene, 256, 256).unwrap());
        assert!(difference(&on_cpu, &scene.backdrop.picture(256, 256)).0 > 2.0, "{name} shows nothing");
        let (mean, _) = difference(&on_cpu, &on_gpu);
        worst = if mean > worst.0 { (mean, name) } else { worst };
    }
    println!("The largest mean difference is {:.3}/255, on {}.", worst.0, worst.1);
    assert!(worst.0 <= 1.0);
}

#[test]
#[ignore = "conformance"]
fn the_reference_tools_accept_their_shaders() {
    let folder = Folder::default();
    let mut glslang = Command::new("glslangValidator");
    for (name, material) in unpacked() {
        let shader = Shader::new(&material.program, &material.surface);
        let write = |language: Language, stage| {
            folder.write(&format!("{name}.{}", language.extension(stage)), shader.file(language, stage).unwrap())
        };
        glslang.args([Stage::Vertex, Stage::Fragment].map(|stage| write(Language::Glsl, stage)));
        Run::of(Command::new("spirv-val").arg(write(Language::Spirv, Stage::Fragment))).ok();
    }
    Run::of(&mut glslang).ok();
}
