//! Imported graphs against what Cycles bakes from the same nodes.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fourpass_render::{Camera, Scene, cpu};
use fourpass_tests::Folder;
use fourpass_workshop::Loader;
use image::RgbaImage;
use rayon::prelude::*;
use serde::Deserialize;

use crate::Blender;

const LIBRARY: &str = "/usr/share/blender/scripts/addons/materials_library_vx";

pub fn stored(linear: f32) -> f64 {
    let linear = f64::from(linear).clamp(0.0, 1.0);
    255.0 * if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// What `sheet.py` says of its sheet.
#[derive(Deserialize)]
struct Sheet {
    /// Tiles in a row, and texels along a tile.
    side: usize,
    size: usize,
    seconds: f64,
    tiles: Vec<Tile>,
}

#[derive(Deserialize)]
struct Tile {
    name: String,
    /// How far the camera stands from the origin. With none, its rays are parallel.
    distance: Option<f64>,
}

/// How one material differs from Cycles's bake of it.
struct Compared {
    name: String,
    /// The mean over every texel and its three channels, in steps of 1/255.
    error: f64,
    warnings: Vec<String>,
}

/// A sheet's shapes are mapped as this camera sees them, so its pixels are the bake's texels.
fn camera(tile: &Tile) -> Camera {
    let distance = tile.distance.unwrap_or(1e7);
    let field_of_view = 2.0 * f64::atan(1.0 / distance).to_degrees();
    Camera { target: [0.0; 3], distance, yaw: 0.0, pitch: 0.0, field_of_view }
}

/// Imports the sheet that `sheet.py` has left in the folder, and compares each of its materials.
fn compare_sheet(blender: &Blender, folder: &Folder) -> Vec<Compared> {
    let imported = blender.run(folder, "import sheet.blend -o out --json").ok().json();
    let materials = imported["materials"].as_array().unwrap().iter();
    let messages: HashMap<_, _> = materials.map(|it| (it["name"].as_str().unwrap(), &it["messages"])).collect();
    let Sheet { side, size, seconds, tiles } = serde_json::from_str(&folder.text("sheet.json")).unwrap();
    let texels: Vec<[f32; 4]> = bytemuck::pod_collect_to_vec(&folder.bytes("sheet.pixels"));
    let loader = Loader::default();
    let model = loader.open_model(&folder.path("out/sheet.model.ron"), &mut BTreeSet::new()).unwrap();
    let meshes = model.mesh.geometry.meshes_by_slot();

    let compare = |(index, tile): (usize, &Tile)| {
        let slot = model.mesh.geometry.slots.get_index_of(&tile.name).unwrap();
        let loaded = loader.load(model.materials[model.slots[slot].unwrap()].as_ref().unwrap());
        assert!(loaded.diagnostics.is_empty(), "{}: {}", tile.name, loaded.diagnostics[0]);
        let scene = Scene { camera: camera(tile), ..Scene::around(meshes[slot][0].clone()).at(seconds) };
        let ours = cpu::render(&loaded.material().unwrap(), &scene, size as u32, size as u32);
        // The sheet's rows run upwards.
        let theirs = |x, y| texels[(index / side * size + size - 1 - y) * side * size + index % side * size + x];
        let warnings = messages[tile.name.as_str()].as_array().unwrap().iter().map(|it| it["message"].to_string());
        Compared { name: tile.name.clone(), error: mean_error(&ours, theirs), warnings: warnings.collect() }
    };
    tiles.par_iter().enumerate().map(compare).collect()
}

fn mean_error(ours: &RgbaImage, theirs: impl Fn(usize, usize) -> [f32; 4]) -> f64 {
    let mut sum = 0.0;
    for (x, y, pixel) in ours.enumerate_pixels() {
        let expected = theirs(x as usize, y as usize);
        assert!(expected[3] > 0.0, "a texel was not baked");
        sum += (0..3).map(|i| (f64::from(pixel[i]) - stored(expected[i])).abs() / 3.0).sum::<f64>();
    }
    sum / f64::from(ours.width() * ours.height())
}

fn every_node(blender: &Blender) {
    let folder = Folder::default();
    blender.script("every_node.py", &[], &folder);
    let cases = compare_sheet(blender, &folder);
    let worst = cases.iter().max_by(|a, b| a.error.total_cmp(&b.error)).unwrap();
    println!("{} cases; the worst, {}, is out by a mean of {:.2}/255", cases.len(), worst.name, worst.error);
    let wrong = cases.iter().filter(|case| case.error > 1.0 || !case.warnings.is_empty());
    let wrong: Vec<_> = wrong.map(|case| format!("{}: {:.1} {:?}", case.name, case.error, case.warnings)).collect();
    assert!(cases.len() > 700 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs Blender 3.4"]
fn every_node_is_as_in_the_oldest_blender() {
    every_node(&Blender::oldest());
}

#[test]
#[ignore = "needs Blender 5.2"]
fn every_node_is_as_in_the_newest_blender() {
    every_node(&Blender::newest());
}

fn library(blender: &Blender) {
    let (mut count, mut baked, mut errors) = (0, Vec::new(), BTreeMap::<String, f64>::new());
    let files = ["sample_materials", "templates"].map(|stem| format!("{LIBRARY}/{stem}.blend"));
    for file in files {
        let folder = Folder::default();
        let imported = blender.run(&folder, &format!("import {file} -o whole --json")).ok().json();
        blender.run(&folder, "check whole").ok();
        for material in imported["materials"].as_array().unwrap() {
            count += 1;
            baked.extend(material["messages"].to_string().contains("bake").then(|| material["name"].to_string()));
        }
        blender.script("library.py", &[&file], &folder);
        for feed in compare_sheet(blender, &folder) {
            let worst = errors.entry(feed.name.split(" = ").next().unwrap().to_owned()).or_default();
            *worst = worst.max(feed.error);
            if feed.error > 2.0 {
                println!("{}: {:.1}", feed.name, feed.error);
            }
        }
    }
    errors.retain(|_, error| *error > 2.0);
    println!("of {count} materials, these have a bake: {baked:?}; and these are out: {errors:.1?}");
    assert!(count >= 47 && baked.len() <= 1 && errors.len() <= 1);
}

#[test]
#[ignore = "needs Blender 3.4"]
fn other_peoples_materials_are_as_in_the_oldest_blender() {
    library(&Blender::oldest());
}

#[test]
#[ignore = "needs both Blenders"]
fn other_peoples_materials_are_as_in_the_newest_blender() {
    library(&Blender::newest());
}

#[test]
#[ignore = "needs Blender 3.4"]
fn patterns_that_are_finer_than_a_pixel_look_as_in_a_render() {
    let (blender, folder) = (Blender::oldest(), Folder::default());
    blender.script("grain.py", &[], &folder);
    let view = format!("--size 128 --camera -4,0,0 --fov {}", 2.0 * f64::atan(1.1 / 4.0).to_degrees());
    for name in ["Noise", "Voronoi", "Wave", "Brick"] {
        blender.run(&folder, &format!("import {name}.blend -o out")).ok();
        let [error, with_one_sample] = ["", "--grainy"].map(|option| {
            folder.run(&format!("render out/{name}.model.ron -o ours.png {view} {option}")).ok();
            fourpass_tests::difference(&folder.picture("ours.png"), &folder.picture(&format!("{name}.png"))).0
        });
        println!("{name}: {error:.1}, and {with_one_sample:.1} with one sample");
        assert!(error < with_one_sample / 2.0, "{name}");
    }
}
