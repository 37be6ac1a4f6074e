//! Lighting, blending, cutoff, culling and masks, on the quad.

use fourpass_graph::ir::Input;
use fourpass_render::{Backdrop, Light, Scene};

use crate::{assert_shows, built, parsed, rendered};

const BEHIND: [f64; 3] = [0.2, 0.4, 0.8];
const SOURCE: [f64; 3] = [0.5, 0.25, 0.1];

fn scene() -> Scene {
    let light = Light { direction: [-3.0, 0.0, 4.0], color: [1.0, 0.5, 0.25], ambient: [0.1; 3], lights_scene: false };
    Scene { backdrop: Backdrop::Color([51, 102, 204]), light, ..Scene::default() }
}

/// `expected` is given the channel and the UV.
#[track_caller]
fn assert_surface(scene: &Scene, output: &str, surface: &str, expected: impl Fn(usize, f64, f64) -> f64) {
    let rest = format!(r#"output: (color: (0.5, 0.25, 0.1), {output}), surface: ({surface})"#);
    let pictures = rendered(&parsed(r#""uv": Uv()"#, &rest), scene, 16);
    assert_shows(surface, &pictures, |u, v| [expected(0, u, v), expected(1, u, v), expected(2, u, v), 1.0]);
}

#[test]
fn frame_buffer_blends() {
    type Equation = fn(f64, f64, f64) -> f64;
    let cases: [(&str, Equation); 9] = [
        ("Opaque", |source, _, _| source),
        ("Alpha", |source, alpha, behind| source * alpha + behind * (1.0 - alpha)),
        ("Add", |source, _, behind| source + behind),
        ("AlphaAdd", |source, alpha, behind| source * alpha + behind),
        ("Subtract", |source, alpha, behind| behind - source * alpha),
        ("Modulate", |source, _, behind| source * behind),
        ("Modulate2x", |source, _, behind| 2.0 * source * behind),
        ("Premultiplied", |source, alpha, behind| source + behind * (1.0 - alpha)),
        ("Factors, source_factor: OneMinusDstColor, destination_factor: DstAlpha", |s, _, d| s * (1.0 - d) + d),
    ];
    for (blend, equation) in cases {
        assert_surface(&scene(), r#"alpha: "uv.x""#, &format!("blend: {blend}"), |i, u, _| {
            equation(SOURCE[i], u, BEHIND[i])
        });
    }
}

#[test]
fn cutoff_culling_and_masks() {
    let shown = |is_shown: bool, i: usize| if is_shown { SOURCE[i] } else { BEHIND[i] };
    assert_surface(&scene(), r#"alpha: "uv.x""#, "alpha_cutoff: 0.25", |i, u, _| shown(u > 0.25, i));
    assert_surface(&scene(), "alpha: 0.25", "alpha_cutoff: 0.25", |i, _, _| SOURCE[i]);
    let mut from_behind = scene();
    from_behind.camera.orbit(180.0, 0.0);
    let cases = [
        ("", [true, false]),
        ("inside_out: true", [false, true]),
        ("double_sided: true", [true, true]),
        ("color_write: false", [false, false]),
        ("depth_test: Greater", [false, false]),
    ];
    for (surface, [front, back]) in cases {
        assert_surface(&scene(), "", surface, |i, _, _| shown(front, i));
        assert_surface(&from_behind, "", surface, |i, _, _| shown(back, i));
    }
}

#[test]
fn lambert_and_blinn_phong() {
    let tint = [1.0, 0.5, 0.25];
    let lit = |i: usize, cosine: f64| SOURCE[i] * (0.1 + tint[i] * cosine);
    let highlight = |u: f64, v: f64| {
        let unit = |[x, y, z]: [f64; 3]| [x, y, z].map(|part| part / (x * x + y * y + z * z).sqrt());
        let [x, y, z] = unit([-1.0, 2.0 * u - 1.0, 2.0 * v - 1.0]);
        (-unit([x - 0.6, y, z + 0.8])[0]).powi(8)
    };
    let shiny = "specular: 0.5, shininess: 8, emissive: (0.0, 0.0, 0.25)";
    let glow = [0.0, 0.0, 0.25];
    let per_pixel = |i, u, v| lit(i, 0.6) + 0.5 * tint[i] * highlight(u, v) + glow[i];
    assert_surface(&scene(), shiny, "lighting: Pixel", per_pixel);
    // The corners on the left and right have the same highlight.
    let between = |v: f64| highlight(0.0, 0.0) * (1.0 - v) + highlight(0.0, 1.0) * v;
    assert_surface(&scene(), shiny, "lighting: Vertex", |i, _, v| lit(i, 0.6) + 0.5 * tint[i] * between(v) + glow[i]);
    assert_surface(&scene(), shiny, "lighting: Scene", |i, _, _| SOURCE[i] + glow[i]);
    let mut lighting_all = scene();
    lighting_all.light.lights_scene = true;
    assert_surface(&lighting_all, shiny, "lighting: Scene", per_pixel);
    assert_surface(&lighting_all, "", "lighting: Unlit", |i, _, _| SOURCE[i]);
    // Green points up the image, which is where this light is.
    assert_surface(&scene(), "normal: (0.0, 4.0, 3.0)", "lighting: Pixel", |i, _, _| lit(i, 1.0));
}

#[test]
fn reflection_adds_the_environment() {
    let face = |index| image::RgbaImage::from_pixel(1, 1, image::Rgba([if index == 1 { 102 } else { 0 }; 4]));
    let environment = Some(std::sync::Arc::new(fourpass_image::Texture::new((0..6).map(face))));
    assert_surface(&Scene { environment, ..scene() }, "reflection: 0.5", "", |i, _, _| SOURCE[i] + 0.2);
}

#[test]
fn refraction_shifts_the_backdrop() {
    let scene = Scene { backdrop: Backdrop::Chequer, ..scene() };
    let chequer = scene.backdrop.picture(16, 16);
    let at = |u: f64, v: f64, i: usize| f64::from(chequer[(((u * 16.0) as u32).min(15), (v * 16.0) as u32)][i]) / 255.0;
    // 0.6 of this refraction is one pixel, which is one square.
    let output = format!("alpha: 0.25, normal: (3.0, 0.0, 4.0), refraction: {}", 1.0 / 16.0 / 0.6);
    assert_surface(&scene, &output, "blend: Alpha", |i, u, v| SOURCE[i] * 0.25 + at(u + 1.0 / 16.0, v, i) * 0.75);
    let inverted = built(&[], |ir, _| 1.0 - ir.input(Input::Backdrop).rgb());
    assert_shows("backdrop", &rendered(&inverted, &scene, 16), |u, v| [0, 1, 2].map(|i| 1.0 - at(u, v, i)));
}

#[test]
fn vertex_offset_moves_the_mesh() {
    let is_inside = |u: f64, v: f64| (0.25..0.75).contains(&u) && (0.25..0.75).contains(&v);
    let expected = |i: usize, u, v| if is_inside(u, v) { SOURCE[i] } else { BEHIND[i] };
    assert_surface(&scene(), "vertex_offset: (64.0, 0.0, 0.0)", "", expected);
}
