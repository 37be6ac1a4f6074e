use std::f64::consts::TAU;

use crate::probe::{At, at_uv, dot, follows, is, over_time, probe};

/// Quake 3's table index, and its sine table.
fn index(turns: f64) -> i64 {
    (turns * 1024.0) as i64 & 1023
}

fn table_sin(index: i64) -> f64 {
    (TAU * (index & 1023) as f64 / 1023.0).sin()
}

#[test]
fn uv_sets() {
    for node in ["Uv()", "Uv(set: 3)", "Uv().lightmap", "Uv().screen"] {
        follows(node, |At { u, v, .. }| [u, v]);
    }
    let compiled = probe("Uv(set: 2)").compiled;
    let read: Vec<_> =
        compiled.nodes["it"].outputs.iter().map(|&(_, val)| format!("{:?}", compiled.program[val].op)).collect();
    assert_eq!(read, ["Input(Uv(2))", "Input(LightmapUv)", "Input(ScreenUv)"]);
}

#[test]
fn each_games_environment_lookup() {
    // In view space, x is the world's -Y, y its Z, and z its -X.
    let in_view = |at: At| [-at.reflection()[1], at.reflection()[2], -at.reflection()[0]];
    for lookup in ["Native", "ViewReflection"] {
        follows(&format!("UvEnvironment(lookup: {lookup}, tiling: (3, 2))"), |at| {
            [0.5 + 1.5 * in_view(at)[0], 0.5 - in_view(at)[1]]
        });
    }
    follows("UvEnvironment(lookup: SphereMap)", |at| {
        let [x, y, z] = in_view(at);
        let m = 2.0 * (x * x + y * y + (z + 1.0).powi(2)).sqrt();
        [0.5 + x / m, 0.5 - y / m]
    });
    follows("UvEnvironment(lookup: ObjectReflection)", |at| {
        [0.5 + 0.5 * at.reflection()[1], 0.5 - 0.5 * at.reflection()[2]]
    });
    follows("UvEnvironment(lookup: WorldReflection)", |at| {
        [0.5 + 0.5 * at.reflection()[0], 0.5 - 0.5 * at.reflection()[2]]
    });
    is("UvEnvironment(lookup: ObjectNormal, normal: (0.48, 0.6, 0.64))", [0.8, 0.18]);
    is("UvEnvironment(lookup: WorldNormal, normal: (0.48, 0.6, 0.64))", [0.74, 0.18]);
}

#[test]
fn projections() {
    for (axis, a, b) in [("X", 1, 2), ("Y", 0, 2), ("Z", 0, 1)] {
        follows(&format!("UvPlanar(axis: {axis})"), |at| {
            [0.09375 * at.position()[a], 1.0 - 0.09375 * at.position()[b]]
        });
    }
    let axes = "u_axis: (0.01, 0.02, 0), v_axis: (0, -0.01, 0.03), offset: (1, 2)";
    let flat = |at: At| [dot(at.position(), [0.01, 0.02, 0.0]) + 1.0, dot(at.position(), [0.0, -0.01, 0.03]) + 2.0];
    follows(&format!("UvProject({axes}, space: Local)"), flat);
    follows(&format!("UvProject({axes}, depth_axis: (0, 0, 0.01), depth_offset: 2)"), |at| {
        flat(at).map(|part| part / (2.0 + at.position()[2] / 100.0))
    });
}

#[test]
fn still_transforms() {
    follows("UvTransform(tiling: (2, 3), offset: (0.1, -0.2))", |At { u, v, .. }| [2.0 * u - 0.4, 3.0 * v - 1.2]);
    // Turned clockwise, the top right corner shows what was at the top left.
    at_uv("UvTransform(angle: 90)", [0.9, 0.1], [0.1, 0.1]);
    follows("UvMatrix(u_axis: (1, 2), v_axis: (3, 4), offset: (5, 6))", |At { u, v, .. }| {
        [u + 3.0 * v + 5.0, 2.0 * u + 4.0 * v + 6.0]
    });
    follows("UvStretch(size: 0.4)", |At { u, v, .. }| [0.5 + (u - 0.5) / 0.4, 0.5 + (v - 0.5) / 0.4]);
}

#[test]
fn quarter_turns_and_flips_move_whole_pixels() {
    use image::imageops::{flip_horizontal, flip_vertical, rotate90};
    let source = image::RgbImage::from_fn(4, 4, |x, y| image::Rgb([x as u8, y as u8, 0]));
    for case in 0..16 {
        let (flip_u, flip_v, turns) = (case & 1 != 0, case & 2 != 0, case / 4);
        let expected = if flip_u { flip_horizontal(&source) } else { source.clone() };
        let expected = if flip_v { flip_vertical(&expected) } else { expected };
        let expected = (0..turns).fold(expected, |image, _| rotate90(&image));
        let node = probe(&format!("UvOrient(flip_u: {flip_u}, flip_v: {flip_v}, turns: {turns})"));
        let planes = node.over(fourpass_render::cpu::Grid::unit(4, 4), 0.0);
        for (i, pixel) in expected.pixels().enumerate() {
            assert_eq!([planes[0][i], planes[1][i]], [0, 1].map(|c| (f32::from(pixel[c]) + 0.5) / 4.0), "case {case}");
        }
    }
}

#[test]
fn grids_count_in_reading_order() {
    at_uv("UvGrid(columns: 4, rows: 2)", [0.55, 0.9], [0.2, 0.8]);
    at_uv("UvGrid(columns: 4, rows: 2).cell", [0.55, 0.9], [6.0]);
    follows("Flipbook(columns: 3, rows: 2, frame: 1, frame_rate: 2)", |At { u, v, t }| {
        let frame = (1.0 + 2.0 * t) as u32 % 6;
        [(u + f64::from(frame % 3)) / 3.0, (v + f64::from(frame / 3)) / 2.0]
    });
}

#[test]
fn polar_coordinates_start_at_the_top() {
    at_uv("UvPolar()", [0.8, 0.5], [0.25, 0.6]);
    at_uv("UvPolar(center: (0.5, 0.1))", [0.2, 0.4], [0.625, 0.6 * 2f64.sqrt()]);
}

#[test]
fn a_bump_map_shifts_as_in_openmw() {
    let bump = "UvBump(bump: (0.2, 0.7, 0.5), red_shift: (1, 3), green_shift: (2, 4), neutral: 0, luma_scale: 0.5, luma_offset: 0.1)";
    follows(bump, |At { u, v, .. }| [u + 0.2 * 1.0 + 0.7 * 2.0, v + 0.2 * 3.0 + 0.7 * 4.0]);
    is(&format!("{bump}.luma"), [0.35]);
    follows("UvBump()", |At { u, v, .. }| [u, v]);
}

#[test]
fn neversofts_wibble() {
    follows(
        "UvWibble(velocity: (0.1, -0.2), amplitude: (0.3, 0.4), frequency: (2, 5), phase: (1, 3))",
        |At { u, v, t }| [u + 0.1 * t + 0.3 * (2.0 * t + 1.0).sin(), v - 0.2 * t + 0.4 * (5.0 * t + 3.0).sin()],
    );
    follows("UvWibble(tiling: (2, 3), angle: 90, velocity: 1, time: 5)", |At { u, v, .. }| {
        [2.0 * v + 5.0, 5.0 - 3.0 * u]
    });
}

#[test]
fn quake_3s_coordinate_modifiers() {
    follows("UvScroll(velocity: (0.7, -0.3))", |At { u, v, t }| [u + 0.7 * t, v - 0.3 * t]);
    follows("UvScroll(velocity: (0.7, -0.3), wrap: true)", |At { u, v, t }| {
        [u + (0.7 * t).rem_euclid(1.0), v + (-0.3 * t).rem_euclid(1.0)]
    });
    let turned = |At { u, v, .. }, (sin, cos): (f64, f64)| {
        [0.5 + (u - 0.5) * cos - (v - 0.5) * sin, 0.5 + (u - 0.5) * sin + (v - 0.5) * cos]
    };
    follows("UvRotate(speed: 70)", |at| turned(at, (-70.0 * at.t).to_radians().sin_cos()));
    follows("UvRotate(speed: 70, table: true)", |at| {
        let i = index(-70.0 * at.t / 360.0);
        turned(at, (table_sin(i), table_sin(i + 256)))
    });
    follows("UvTurbulence(amplitude: 0.2, phase: 0.1, frequency: 0.3, table: true)", |at| {
        let ([x, y, z], now) = (at.position(), 0.1 + at.t * 0.3);
        [at.u + 0.2 * table_sin(index((x + z) / 1024.0 + now)), at.v + 0.2 * table_sin(index(y / 1024.0 + now))]
    });
}

#[test]
fn celestials_turbulence_and_the_ripple() {
    follows("UvTurbulence(base: 0.5, amplitude: 0.2, frequency: 1, spread: 50)", |at| {
        let [x, y, z] = at.position();
        [(at.u, x + z), (at.v, y)].map(|(uv, along)| uv + 0.5 + 0.2 * (TAU * (along / 50.0 + at.t)).sin())
    });
    follows("UvRipple(amplitude: 0.1, waves: 2, frequency: 0.5)", |At { u, v, t }| {
        [u + 0.1 * (TAU * (2.0 * v + 0.5 * t)).sin(), v + 0.1 * (TAU * (2.0 * u + 0.5 * t)).sin()]
    });
}

#[test]
fn wave_shapes_with_and_without_the_table() {
    let shape = |name, x: f64| match name {
        "Triangle" => (TAU * x).sin().asin() * 4.0 / TAU,
        "Square" if x < 0.5 => 1.0,
        "Square" => -1.0,
        "Sawtooth" => x,
        "InverseSawtooth" => 1.0 - x,
        _ => (TAU * x).sin(),
    };
    for name in ["Sin", "Triangle", "Square", "Sawtooth", "InverseSawtooth"] {
        let wave =
            |table| format!("Wave(shape: {name}, base: 1, amplitude: 2, frequency: 0.7, phase: -0.6, table: {table})");
        follows(&wave(false), |at| [1.0 + 2.0 * shape(name, (at.t * 0.7 - 0.6).rem_euclid(1.0))]);
        follows(&wave(true), |at| {
            let i = index(at.t * 0.7 - 0.6);
            [1.0 + 2.0 * if name == "Sin" { table_sin(i) } else { shape(name, i as f64 / 1024.0) }]
        });
    }
    follows("Wave(shape: Identity, frequency: (2, 3))", |at| [2.0 * at.t, 3.0 * at.t]);
    over_time("Wave(amplitude: 2, clamp: true)", 1.0, &[(0.25, 1.0), (0.75, 0.0), (3600.05, 2.0 * (TAU * 0.05).sin())]);
}

#[test]
fn the_noise_wave_joins_random_values_by_straight_lines() {
    let wave = probe("Wave(shape: Noise)");
    let value = |t| wave.at(At { u: 0.0, v: 0.0, t })[0];
    let values: Vec<_> = (0..40).map(|t| value(t.into())).collect();
    assert!(
        values.iter().all(|it| it.abs() <= 1.0)
            && values.iter().any(|&it| it > 0.5)
            && values.iter().any(|&it| it < -0.5)
    );
    assert!((value(3.25) - (0.75 * values[3] + 0.25 * values[4])).abs() < 1e-5);
}
