//! Exports drawn by the real engine.

use fourpass_render::{Backdrop, Scene, cpu};
use fourpass_tests::difference;
use fourpass_tests::ioquake3::{Camera, draw};

use crate::properties::Writer;
use crate::{Studio, UNLIT};

#[test]
#[ignore = "conformance"]
fn ioquake3_draws_fifty_exports_as_their_graphs() {
    let studio = Studio::new();
    let mut exports = Vec::new();
    for seed in 1000.. {
        let mut writer = Writer::new(seed);
        let output = if seed % 2 == 0 { writer.stack("quake3").0 } else { writer.tangle("quake3") };
        let (file, name) = (format!("m{seed}.mat.ron"), format!("textures/test/m{seed}"));
        let path = studio.folder.material(
            &file,
            &writer.nodes,
            &format!("name: \"{name}\", output: (color: {output}), {UNLIT}"),
        );
        if studio.folder.run(&format!("export {file} --target quake3 -o game")).code == Some(0) {
            exports.push((name, studio.loader.load(&studio.loader.open(&path).unwrap().document).material().unwrap()));
        }
        if exports.len() == 50 {
            break;
        }
    }
    let camera = Camera { size: 256, times: &[0.7, 11.3], background: [30, 60, 90] };
    let mut means = Vec::new();
    for batch in exports.chunks(25) {
        let names: Vec<_> = batch.iter().map(|export| export.0.as_str()).collect();
        for ((name, graph), shots) in batch.iter().zip(draw(&studio.folder.path("game"), &names, camera)) {
            for (shot, &time) in shots.unwrap_or_else(|| panic!("the engine rejects {name}")).iter().zip(camera.times) {
                let scene = Scene { backdrop: Backdrop::Color(camera.background), ..Scene::default().at(time) };
                let (mean, _) = difference(shot, &cpu::render(graph, &scene, camera.size, camera.size));
                means.push((mean, name));
            }
        }
    }
    means.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (worst, name) = means[0];
    println!("the worst mean of 50 exports is {worst:.2}/255, and the median {:.2}", means[means.len() / 2].0);
    let source = studio.folder.path(&format!("{}.mat.ron", name.trim_start_matches("textures/test/")));
    assert!(worst <= 2.0, "{:.2?}\n{}", &means[..6], std::fs::read_to_string(source).unwrap());
}
