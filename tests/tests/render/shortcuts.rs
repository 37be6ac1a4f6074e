//! The CPU renderer's ways of sparing work, against the plain way and against values worked out here.

use fourpass_graph::ir::Output;
use fourpass_render::lower::Values;
use fourpass_render::{Material, Scene, Shape, cpu};

use crate::{assert_quad, built, noise, parsed};

/// Dear layers that stand still, before and after a value and a motion.
fn layers(tint: f64, scale: f64, blend: &str) -> Material {
    let nodes = format!(
        r#""a": Noise(scale: {scale}, octaves: 4), "b": Texmap(image: "b.png"), "rim": Fresnel(),
        "slide": UvScroll(velocity: (0.1, 0)), "c": Texmap(image: "c.png", uv: "slide"),
        "out": Expression(formula: "a * {tint} * b + c * d", a: "a.rgb", b: "b.rgb", c: "c.rgb", d: "rim"),"#
    );
    parsed(&nodes, &format!(r#"output: (color: "out", alpha: "b.a"), surface: (blend: {blend}, double_sided: true),"#))
}

#[test]
fn a_picture_is_the_same_whatever_was_drawn_before_it() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut renderer = cpu::MaterialRenderer::default();
    let (mut tint, mut scale, mut blend, mut image) = (0.5, 3.0, "Opaque", 1);
    let (mut scene, mut width) = (Scene::of(Shape::Sphere), 150);
    for change in (0..40).map(|round| round % 9) {
        // Values are kept only after several changes of one kind in a row.
        for step in 0..random.usize(1..6) {
            match change {
                0 => tint = random.f64(),
                1 => scene = scene.at(random.f64() * 9.0),
                2 => scale = f64::from(random.u8(2..9)),
                3 => image = random.u64(..),
                4 => scene.camera.orbit(7.0, 3.0),
                5 => scene.light.color = [random.f64(); 3],
                6 => blend = ["Opaque", "Alpha", "Add"][random.usize(..3)],
                7 => width = random.u32(100..200),
                _ => scene.mesh = [Shape::Sphere, Shape::Torus][random.usize(..2)].mesh(),
            }
            let mut material = layers(tint, scale, blend);
            material.textures[0] = noise(image, 32, 32, 1);
            let is_same = renderer.render(&material, &scene, width, 140) == cpu::render(&material, &scene, width, 140);
            assert!(is_same, "change {change}, step {step}");
        }
    }
}

#[test]
fn a_chain_of_tints_and_blends_gives_what_its_steps_do() {
    let material = built(&[], |_, uv| {
        let (u, v) = (uv.x(), uv.y());
        let blended = (u * 0.7 + 0.1).mix(v / 3.0 - u * v, 0.25);
        let clipped = (blended * 3.0 - v).saturate();
        blended.join(clipped).join(clipped * 0.5 + blended - u * 0.2).join((u * 900.0 + v - u * 900.0).saturate())
    });
    assert_quad("sums", &material, 0.0, 64, |u, v| {
        let blended = (u * 0.7 + 0.1) * 0.75 + (v / 3.0 - u * v) * 0.25;
        let clipped = (blended * 3.0 - v).clamp(0.0, 1.0);
        [blended, clipped, clipped * 0.5 + blended - u * 0.2, v]
    });
}

#[test]
fn a_threshold_falls_on_the_same_texels_in_a_bake_as_in_the_plain_values() {
    // Every texel lies on a step, where the least change of rounding shows.
    let material = built(&[], |_, uv| ((((uv.x() * 0.1 + 0.3) * 10.0 - 3.0) * 64.0 - 0.5).fract() * 0.9).join(uv));
    let (scene, color) = (Scene::default(), material.program.output(Output::Color).unwrap());
    let planes = cpu::evaluate(&material.program, &[color], &[], &scene, cpu::Grid::unit(64, 1));
    let baked = cpu::bake(&material, &scene, 64, 1);
    for (texel, value) in baked.pixels().zip(&planes[0]) {
        assert!((f32::from(texel[0]) - value * 255.0).abs() < 1.0, "{texel:?} for {value}");
    }
}

#[test]
fn a_png_that_is_written_strip_by_strip_holds_the_whole_picture() {
    let (material, scene) = (layers(0.5, 3.0, "Alpha"), Scene::of(Shape::Torus));
    let read = |file: Vec<u8>| image::load_from_memory(&file).unwrap().into_rgba8();
    for size @ [width, height] in [[1, 1], [70, 64], [33, 200]] {
        let write = |draw: fourpass_image::DrawRows| fourpass_image::png_file_by_rows(size, draw);
        assert!(read(cpu::bake_by_rows(&material, &scene, size, write)) == cpu::bake(&material, &scene, width, height));
        let rendered = read(cpu::render_by_rows(&material, &scene, size, write));
        assert!(rendered == cpu::render(&material, &scene, width, height));
    }
}

#[test]
fn programs_that_are_evaluated_together_keep_their_own_values_and_images() {
    let mut materials = [layers(0.5, 3.0, "Opaque"), layers(0.8, 3.0, "Opaque")];
    materials[1].textures[0] = noise(7, 16, 16, 1);
    let roots = materials.each_ref().map(|material| [material.program.output(Output::Color).unwrap()]);
    let values = [0, 1].map(|side| {
        let Material { program, textures, .. } = &materials[side];
        Values { program, roots: &roots[side], textures }
    });
    let together = cpu::Evaluator::new(&values);
    for (time, grid) in
        [(0.0, cpu::Grid::unit(20, 9)), (2.5, cpu::Grid { uv: [-3.0, 1.0, 4.0, 2.0], width: 7, height: 31 })]
    {
        let scene = Scene::default().at(time);
        let alone = values.iter().flat_map(|one| cpu::evaluate(one.program, one.roots, one.textures, &scene, grid));
        let (together, alone) = (together.evaluate(&scene, grid).concat(), alone.flatten().collect::<Vec<_>>());
        assert_eq!(together.len(), alone.len());
        assert!(together.iter().zip(alone).all(|(together, alone)| (together - alone).abs() < 1e-5));
    }
}
