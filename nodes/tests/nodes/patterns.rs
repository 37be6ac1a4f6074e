use std::f64::consts::TAU;

use fourpass_graph::ir::scalar::hash;
use fourpass_render::cpu::Grid;

use crate::probe::{At, at_uv, follows, mix, probe};

fn random(x: f64, y: f64, period: f64, rest: [i32; 2]) -> [f64; 4] {
    hash([x.rem_euclid(period) as i32, y.rem_euclid(period) as i32, rest[0], rest[1]]).map(f64::from)
}

/// Perlin's noise over the four corners of a cell, where `corner` is given its random numbers and the way from it.
fn lattice(at: At, period: f64, octave: i32, corner: impl Fn([f64; 4], f64, f64) -> f64) -> f64 {
    let (x, y) = (at.u * period, at.v * period);
    let value = |cx: f64, cy: f64| corner(random(cx, cy, period, [7, octave]), x - cx, y - cy);
    let fade = |t: f64| 6.0 * t.powi(5) - 15.0 * t.powi(4) + 10.0 * t.powi(3);
    let row = |cy| mix(value(x.floor(), cy), value(x.ceil(), cy), fade(x.fract()));
    mix(row(y.floor()), row(y.ceil()), fade(y.fract()))
}

#[test]
fn value_gradient_and_fractal_noise() {
    let value = |at, period, octave| lattice(at, period, octave, |random, _, _| random[0]);
    follows("Noise(kind: Value, scale: 2.9, seed: 7)", |at| [value(at, 3.0, 0)]);
    follows("Noise(kind: Value, scale: 3, seed: 7, evolve: 0.5)", |at| [1.0 - value(at, 3.0, 0)]);
    follows("Noise(kind: Value, scale: 3, seed: 7, octaves: 2, roughness: 0.25, fractal: Billow)", |at| {
        [0.8 * (2.0 * value(at, 3.0, 0) - 1.0).abs() + 0.2 * (2.0 * value(at, 6.0, 1) - 1.0).abs()]
    });
    follows("Noise(kind: Value, scale: 3, seed: 7, fractal: Ridged)", |at| {
        [1.0 - (2.0 * value(at, 3.0, 0) - 1.0).abs()]
    });
    follows("Noise(scale: 3, seed: 7).offset", |at| {
        [0, 2].map(|i| 4.0 * lattice(at, 3.0, 0, |random, x, y| (random[i] - 0.5) * x + (random[i + 1] - 0.5) * y))
    });
}

#[test]
fn cells_agree_with_a_search_of_every_point() {
    let nearest = |at: At| {
        let cells = (0..49).map(|i| [i % 7 - 1, i / 7 - 1].map(f64::from));
        let mut points: Vec<_> = cells
            .map(|[x, y]| {
                let jitter = random(x, y, 5.0, [7, 0]);
                let away = [at.u * 5.0 - x - jitter[0], at.v * 5.0 - y - jitter[1]];
                (away[0].hypot(away[1]), away, random(x, y, 5.0, [7, 1]))
            })
            .collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        (points[0], points[1].0)
    };
    follows("Cells(scale: 5, seed: 7)", |at| [nearest(at).0.0]);
    follows("Cells(scale: 5, seed: 7).edge", |at| [nearest(at).1 - nearest(at).0.0]);
    follows("Cells(scale: 5, seed: 7).local", |at| nearest(at).0.1.map(|part| part + 0.5));
    follows("Cells(scale: 5, seed: 7).random", |at| {
        let [r, g, b, _] = nearest(at).0.2;
        [r, g, b, 1.0]
    });
}

#[test]
fn every_pattern_repeats_and_stays_in_range() {
    for node in [
        "Noise(scale: (3.3, 5), octaves: 3)",
        "Noise(kind: Value, fractal: Ridged)",
        "Cells(scale: 3).random",
        "Gradient(angle: 20)",
        "Checker(count: 3)",
        "Bricks(count: (3, 5)).random",
        "Hexagons(count: (3, 5)).random",
        "Hexagons()",
        "Shape(shape: Star)",
    ] {
        let tile = |u: f64, v: f64| {
            probe(node).over(Grid { uv: [u, v, u + 1.0, v + 1.0], width: 32, height: 32 }, 0.0).swap_remove(0)
        };
        let (home, away) = (tile(0.0, 0.0), tile(-3.0, 1.0));
        assert!(home.iter().zip(&away).all(|(a, b)| (a - b).abs() < 1e-3 && (0.0..=1.0).contains(a)), "{node}");
        assert!(home.iter().any(|&value| value < 0.3) && home.iter().any(|&value| value > 0.7), "{node}");
    }
}

#[test]
fn gradients_and_the_chequer() {
    follows("Gradient()", |at| [at.u]);
    follows("Gradient(angle: 90)", |at| [at.v]);
    at_uv("Gradient(repeat: false)", [1.25, 0.0], [1.0]);
    for (shape, expected) in [("Radial", 0.5), ("Square", 0.4), ("Diamond", 0.7), ("Angular", 0.75f64.atan() / TAU)] {
        at_uv(&format!("Gradient(shape: {shape})"), [0.65, 0.3], [expected]);
    }
    follows("Checker(count: (5, 3))", |at| [((at.u * 5.0).floor() + (at.v * 3.0).floor()) % 2.0]);
}

#[test]
fn bricks_have_joints_of_one_width() {
    // Bricks are 0.5 by 0.25. Half a joint is 0.025 wide, and the bevel 0.05.
    let bricks = "Bricks(count: (2, 4), gap: 0.2, bevel: 0.2)";
    for (uv, height) in [
        ([0.25, 0.125], 1.0),
        ([0.51, 0.125], 0.0),
        ([0.55, 0.125], 0.5),
        ([0.25, 0.05], 0.5),
        ([0.25, 0.375], 0.0),
        ([0.5, 0.375], 1.0),
    ] {
        at_uv(bricks, uv, [height]);
    }
    at_uv(&format!("{bricks}.local"), [0.3, 0.3], [0.1, 0.2]);
    let color = |u, v| probe(&format!("{bricks}.random")).at(At { u, v, t: 0.0 });
    assert_eq!(color(0.1, 0.3), color(0.9, 0.3), "one brick spans the seam");
    assert_ne!(color(0.1, 0.3), color(0.5, 0.3));
}

#[test]
fn hexagons_are_highest_in_their_middles() {
    // Middles lie at (0.25, 0.5) and (0.5, 0). A cell is 0.5 across its flats, and rows are 0.866 of that apart.
    let cells = "Hexagons(count: (2, 2), gap: 0, bevel: 1)";
    for (uv, to_edge) in [([0.25, 0.5], 0.5), ([0.5, 0.0], 0.5), ([0.4, 0.5], 0.2), ([0.375, 0.25], 0.0)] {
        at_uv(cells, uv, [to_edge / 0.75f64.sqrt()]);
    }
}

#[test]
fn shapes_give_true_distances() {
    follows("Shape(size: 0.6).distance", |at| [(at.u - 0.5).hypot(at.v - 0.5) - 0.3]);
    at_uv("Shape(size: 0.6, outline: 0.1).distance", [0.5, 0.5], [0.25]);
    at_uv("Shape(size: 0.6, softness: 0.2)", [0.75, 0.5], [0.84375]);
    at_uv("Shape(size: 0.6, softness: 0)", [0.79, 0.5], [1.0]);
    at_uv("Shape(shape: Box, size: (0.6, 0.2)).distance", [0.83, 0.64], [0.05]);
    at_uv("Shape(shape: Box, size: (0.6, 0.2), angle: 90).distance", [0.5, 0.25], [-0.05]);
    at_uv("Shape(shape: Box, size: 0.6, rounding: 0.1).distance", [0.79, 0.82], [0.05]);
    // Four sides with a point at the top make a diamond.
    at_uv("Shape(shape: Polygon, sides: 4).distance", [0.6, 0.7], [-0.1 / 2f64.sqrt()]);
    at_uv("Shape(shape: Star).distance", [0.5, 0.04], [0.06]);
    at_uv("Shape(shape: Star, inner: 0.5).distance", [0.5, 0.65], [-0.05]);
}
