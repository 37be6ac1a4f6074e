//! One small, brief, late, distant or glowing feature is planted in a graph. Each export shows it, or is refused, or
//! states an error that covers it. The judge is a dense render, which shares nothing with the proof.

use fastrand::Rng;
use fourpass_render::{Material, Scene, cpu};
use fourpass_workshop::games;
use image::RgbaImage;

use crate::{Studio, UNLIT, said};

const WALL: &str = r#""wall": Texmap(image: "rgb0.png", multiply: 0.4),"#;

/// A graph, and the scene in which its feature shows.
struct Planted {
    nodes: String,
    rest: String,
    scene: Scene,
}

impl Planted {
    /// The wall turns white where the node `where` is 1.
    fn on_wall(nodes: String, scene: Scene) -> Self {
        let nodes = format!(r#"{WALL} {nodes} "out": Mix(a: "wall", b: (1, 1, 0.9), t: "where"),"#);
        Self { nodes, rest: format!("output: (color: \"out\"), {UNLIT}"), scene }
    }
}

fn between(random: &mut Rng, low: f64, high: f64) -> f64 {
    ((low + random.f64() * (high - low)) * 100.0).round() / 100.0
}

/// A curve of `x` that is 1 for `length` from `start`, and else 0.
fn window(x: &str, cycle: &str, start: f64, length: f64) -> String {
    let end = start + length;
    let keys = [(0.0, 0), (start - 0.01, 0), (start, 1), (end, 1), (end + 0.01, 0), (end + 3.0, 0)];
    let keys = keys.map(|(time, value)| format!("(time: {time}, value: {value})")).join(", ");
    format!(r#""where": Curve({x} cycle: {cycle}, keys: [{keys}]),"#)
}

fn small_image(random: &mut Rng, studio: &Studio) -> Planted {
    let [left, top] = [(); 2].map(|()| random.u32(8..490));
    let is_sign = |x: u32, y: u32| (left..left + 12).contains(&x) && (top..top + 8).contains(&y);
    let image = format!("sign_{left}_{top}.png");
    studio.folder.image(&image, 512, |x, y| if is_sign(x, y) { [255, 240, 40, 255] } else { [0; 4] });
    let nodes = format!(
        r#"{WALL} "sign": Texmap(image: "{image}"), "blink": Wave(shape: Square, base: 0.5, amplitude: 0.5),
        "out": Blend(base: "wall", layer: "sign", opacity: "blink"),"#
    );
    Planted { nodes, ..Planted::on_wall(String::new(), Scene::default().at(0.25)) }
}

fn small_shape(random: &mut Rng, _: &Studio) -> Planted {
    let [u, v] = [(); 2].map(|()| between(random, 0.1, 0.9));
    let dot = format!(r#""where": Shape(size: 0.02, softness: 0.004, center: ({u}, {v}), repeat: {}),"#, random.bool());
    Planted::on_wall(dot, Scene::default())
}

fn brief(random: &mut Rng, _: &Studio) -> Planted {
    let start = between(random, 3.0, 40.0);
    Planted::on_wall(window("", "Loop", start, 0.08), Scene::default().at(start + 0.04))
}

fn late(random: &mut Rng, _: &Studio) -> Planted {
    let start = between(random, 70.0, 3000.0);
    Planted::on_wall(window("", "Clamp", start, 2.0), Scene::default().at(start + 1.0))
}

fn distant(random: &mut Rng, _: &Studio) -> Planted {
    let start = between(random, 500.0, 9000.0);
    let mut scene = Scene::default();
    scene.camera.distance = start + 20.0;
    scene.camera.field_of_view = 2.0 * (64.0 / scene.camera.distance).atan().to_degrees();
    Planted::on_wall(format!(r#""view": View(), {}"#, window(r#"x: "view.distance","#, "Clamp", start, 60.0)), scene)
}

fn glowing(random: &mut Rng, _: &Studio) -> Planted {
    let [u, v] = [(); 2].map(|()| between(random, 0.2, 0.8));
    let nodes = format!(
        r#"{WALL} "lamp": Shape(size: 0.08, softness: 0.03, center: ({u}, {v})), "glow": Multiply(a: "lamp", b: (0.6, 0.5, 0.1)),"#
    );
    let mut scene = Scene::default();
    (scene.light.lights_scene, scene.light.direction) = (true, [1.0, 0.0, 0.0]);
    Planted { nodes, rest: r#"output: (color: "wall", emissive: "glow")"#.into(), scene }
}

/// The largest difference between the means of any 4x4 pixels of two pictures, in any channel.
pub fn worst_block(a: &RgbaImage, b: &RgbaImage) -> f64 {
    let mut sums = vec![[0_i32; 3]; a.len() / 4 / 16];
    for (index, (ours, theirs)) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0).enumerate() {
        let (x, y) = (index % a.width() as usize, index / a.width() as usize);
        let sum = &mut sums[y / 4 * (a.width() as usize / 4) + x / 4];
        for channel in 0..3 {
            sum[channel] += i32::from(ours[channel]) - i32::from(theirs[channel]);
        }
    }
    f64::from(sums.as_flattened().iter().map(|sum| sum.abs()).max().unwrap()) / 16.0
}

#[test]
fn a_planted_feature_is_shown_or_refused_or_stated() {
    let studio = Studio::new();
    let plants: [fn(&mut Rng, &Studio) -> Planted; 6] = [small_image, small_shape, brief, late, distant, glowing];
    let (mut shown, mut refused, mut failures) = (0, 0, Vec::new());
    for (seed, (game, plant)) in games().flat_map(|game| plants.map(|plant| (game, plant))).enumerate() {
        let Planted { nodes, rest, scene } = plant(&mut Rng::with_seed(seed as u64), &studio);
        let draw = |material: &Material| cpu::render(material, &scene, 256, 256);
        let load = |nodes, rest| studio.loader.load(&studio.document(nodes, rest)).material().unwrap();
        let (graph, bare) = (load(&nodes, &rest), load(WALL, r#"output: (color: "wall")"#));
        let wanted = draw(&graph);
        assert!(worst_block(&wanted, &draw(&bare)) > 40.0, "seed {seed} plants nothing to see\n{nodes}");

        let target = game.target().name;
        let exported = studio.export(target, &nodes, &rest);
        let Some(drawn) = exported.drawn.as_ref().filter(|_| exported.is_ok()) else {
            refused += 1;
            continue;
        };
        let (seen, stated) = (worst_block(&wanted, &draw(drawn)), exported.game_error.unwrap().max);
        if seen < 20.0 {
            shown += 1;
        } else if stated.max(exported.error.unwrap().max) < seen {
            failures.push(format!("seed {seed}, {target}: out by {seen}, not {stated}. {}\n{nodes}", said(&exported)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    // Every game can show a dot, and none a window in time that never comes again.
    assert!(shown >= 2 * games().count() && refused >= games().count(), "{shown} shown, {refused} refused");
}
