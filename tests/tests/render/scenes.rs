//! Meshes: perspective, clipping, depth, and meshes that are unsound.

use fourpass_graph::Choice;
use fourpass_graph::ir::Input;
use fourpass_render::{Backdrop, Camera, Mesh, Scene, Shape};
use fourpass_tests::difference;

use crate::{HOUR, assert_shows, built, parsed, rendered};

#[test]
fn every_shape_is_the_same_on_both_devices() {
    let material = parsed(
        r#""flow": UvWibble(velocity: (0.3, 0.1)), "rock": Texmap(image: "rock.png", uv: "flow"), "rim": Fresnel()"#,
        r#"output: (color: "rock", emissive: "rim", specular: 0.5, reflection: 0.2, normal: (0.2, 0.1, 1.0)),
           surface: (lighting: Pixel, blend: Alpha, double_sided: true)"#,
    );
    for &shape in Shape::ALL {
        let scene = Scene { backdrop: Backdrop::Chequer, ..Scene::of(shape).at(HOUR) };
        let [cpu, gpu] = rendered(&material, &scene, 128);
        assert!(difference(&cpu, &gpu).0 <= 1.0, "{shape}: {:?}", difference(&cpu, &gpu));
        assert!(difference(&cpu, &scene.backdrop.picture(128, 128)).0 > 5.0, "{shape} is not drawn");
    }
}

#[test]
fn shapes_face_outwards_and_fit_the_picture() {
    let facing = built(&[], |ir, _| (-0.2 - ir.input(Input::Normal).dot(ir.view())).less(0.0).join(1.0).join(0.0));
    for &shape in &Shape::ALL[1..] {
        let picture = fourpass_render::cpu::render(&facing, &Scene::of(shape), 96, 96);
        assert!(picture.pixels().all(|pixel| pixel[0] == pixel[1]), "{shape} shows its back");
        let drawn: Vec<_> = picture.enumerate_pixels().filter(|(.., pixel)| pixel[1] > 0).collect();
        assert!(drawn.len() > 96 * 96 / 4, "{shape} covers {} pixels", drawn.len());
        assert!(drawn.iter().all(|&(x, y, _)| x.min(y) > 0 && x.max(y) < 95), "{shape} is cut off");
    }
}

#[test]
fn no_pixel_is_missed_or_drawn_twice() {
    let material = parsed("", "output: (color: 0.2), surface: (blend: Add, double_sided: true)");
    let mut inside = Scene::of(Shape::Sphere);
    inside.camera = Camera { distance: 20.0, yaw: 13.0, field_of_view: 120.0, ..inside.camera };
    assert_shows("from inside", &rendered(&material, &inside, 150), |_, _| [0.2]);
    for picture in rendered(&material, &Scene::of(Shape::Sphere), 150) {
        assert!(picture.pixels().all(|pixel| pixel[0] == 0 || pixel[0] == 102));
    }
}

fn seen_from_the_origin(mesh: Mesh) -> Scene {
    Scene { camera: Camera::QUAD, ..Scene::around(mesh) }
}

#[test]
fn a_floor_that_passes_under_the_camera_is_in_perspective() {
    let positions =
        vec![[-100.0, -900.0, -16.0], [256.0, -900.0, -16.0], [256.0, 900.0, -16.0], [-100.0, 900.0, -16.0]];
    let scene = seen_from_the_origin(Mesh { positions, indices: vec![0, 1, 2, 0, 2, 3], ..Mesh::default() });
    let material = built(&[], |ir, _| ir.input(Input::Position) / [256.0, 512.0, -16.0] + [0.0, 0.5, 0.0]);
    assert_shows("floor", &rendered(&material, &scene, 32), |u, v| match 16.0 / (2.0 * v - 1.0) {
        x @ 0.0..256.0 => [x / 256.0, x * (1.0 - 2.0 * u) / 512.0 + 0.5, 1.0],
        _ => [0.0; 3],
    });
}

#[test]
fn the_nearest_triangle_wins_unless_it_is_cut_out_or_too_near() {
    let wall = |x: f32| [[x, 9.0 * x, -2.0 * x], [x, -9.0 * x, -2.0 * x], [x, 0.0, 9.0 * x]];
    let walls = [
        (0.5, [1.0, 1.0, 1.0, 1.0]),
        (20.0, [1.0, 0.0, 0.0, 0.0]),
        (40.0, [0.0, 1.0, 0.0, 1.0]),
        (80.0, [0.0, 0.0, 1.0, 1.0]),
    ];
    let scene = seen_from_the_origin(Mesh {
        positions: walls.iter().flat_map(|&(x, _)| wall(x)).collect(),
        colors: walls.iter().flat_map(|&(_, color)| [color; 3]).collect(),
        indices: (0..12).collect(),
        ..Mesh::default()
    });
    let mut material = built(&[], |ir, _| ir.input(Input::VertexColor));
    assert_shows("opaque", &rendered(&material, &scene, 8), |_, _| [1.0, 0.0, 0.0]);
    material.surface.alpha_cutoff = 0.5;
    assert_shows("cut out", &rendered(&material, &scene, 8), |_, _| [0.0, 1.0, 0.0]);
    material.surface.depth_write = false;
    assert_shows("no depth", &rendered(&material, &scene, 8), |_, _| [0.0, 0.0, 1.0]);
}

#[test]
fn unsound_triangles_are_left_out() {
    let material = built(&[], |ir, uv| uv.join(ir.input(Input::VertexColor).x()));
    let mut mesh = Mesh { normals: Vec::new(), colors: vec![[1.0; 4]], ..(*Shape::Quad.mesh()).clone() };
    mesh.positions.extend([[f32::NAN; 3], [f32::INFINITY, 0.0, 0.0]]);
    mesh.indices.extend([0, 2, 4, 0, 2, 5, 0, 2, 99, 1, 1, 1, 0, 2]);
    assert_shows("unsound", &rendered(&material, &seen_from_the_origin(mesh), 8), |u, v| [u, v, 1.0]);
    assert_shows("empty", &rendered(&material, &Scene::around(Mesh::default()), 8), |_, _| [0.0; 3]);
}
