//! Sampling, against section 8.14 of the OpenGL 4.6 specification written out plainly.

use fourpass_graph::Choice;
use fourpass_graph::ir::{Filter, Input, Op, Sampler, TextureId, Wrap};
use fourpass_image::Texture;
use fourpass_render::Scene;

use crate::{HOUR, assert_quad, assert_shows, baked, built, noise, parsed};

const FIRST: TextureId = TextureId(0);

fn texel(texture: &Texture, layer: usize, level: usize, at: [i64; 2], wrap: [Wrap; 2]) -> [f64; 4] {
    let image = texture.image(layer, level);
    let [x, y] = [0, 1].map(|axis| {
        let (index, size) = (at[axis], i64::from([image.width(), image.height()][axis]));
        match wrap[axis] {
            Wrap::Repeat => Some(index.rem_euclid(size)),
            Wrap::Clamp => Some(index.clamp(0, size - 1)),
            Wrap::Mirror => Some(index.rem_euclid(2 * size).min((-1 - index).rem_euclid(2 * size))),
            Wrap::Border => (0..size).contains(&index).then_some(index),
        }
    });
    x.zip(y).map_or([0.0; 4], |(x, y)| image[(x as u32, y as u32)].0.map(|part| f64::from(part) / 255.0))
}

fn blend(a: [f64; 4], b: [f64; 4], t: f64) -> [f64; 4] {
    [0, 1, 2, 3].map(|i| a[i] * (1.0 - t) + b[i] * t)
}

pub fn reference(texture: &Texture, sampler: Sampler, [u, v]: [f64; 2], layer: usize, detail: f64) -> [f64; 4] {
    use Filter::*;
    let at_level = |level: f64| {
        let image = texture.image(layer, level as usize);
        let (x, y) = (u * f64::from(image.width()), v * f64::from(image.height()));
        let read =
            |x: f64, y: f64| texel(texture, layer, level as usize, [x, y].map(|it| it.floor() as i64), sampler.wrap);
        let row = |y| blend(read(x - 0.5, y), read(x + 0.5, y), (x - 0.5).rem_euclid(1.0));
        match sampler.filter {
            Trilinear | Bilinear | Linear => blend(row(y - 0.5), row(y + 0.5), (y - 0.5).rem_euclid(1.0)),
            _ => read(x, y),
        }
    };
    let detail = detail.clamp(0.0, texture.levels() as f64 - 1.0);
    match sampler.filter {
        Linear | Nearest => at_level(0.0),
        Bilinear | NearestMipNearest => at_level((detail + 0.5).ceil() - 1.0),
        Trilinear | NearestMipLinear => blend(at_level(detail.floor()), at_level(detail.ceil()), detail.fract()),
    }
}

#[test]
fn every_filter_and_wrap() {
    let texture = noise(1, 37, 22, 1);
    for (index, &filter) in Filter::ALL.iter().enumerate() {
        for first in [index % 2, index % 2 + 2] {
            let sampler = Sampler { wrap: [Wrap::ALL[first], Wrap::ALL[(first + 1) % 4]], filter };
            let mut material = built(std::slice::from_ref(&texture), |ir, uv| {
                (uv * ir.param(1.0.into(), None) - [1.1037, 0.7013]).sample(FIRST, sampler, 0.0, 0.0)
            });
            // Magnified, between two levels, and past the smallest.
            for scale in [0.77, 3.1, 5.3, 101.3] {
                std::sync::Arc::make_mut(&mut material.program.params)[0].value = scale.into();
                assert_shows(&format!("{sampler:?} at {scale}"), &baked(&material, &Scene::default(), 40), |u, v| {
                    let detail = (scale * 37.0 / 40.0_f64).log2();
                    reference(&texture, sampler, [u * scale - 1.1037, v * scale - 0.7013], 0, detail)
                });
            }
        }
    }
}

#[test]
fn a_point_between_two_texels_takes_the_later_one() {
    let (texture, sampler) = (noise(6, 60, 60, 1), Sampler { filter: Filter::Nearest, ..Sampler::default() });
    let material = built(std::slice::from_ref(&texture), |_, uv| uv.sample(FIRST, sampler, 0.0, 0.0));
    assert_quad("ties", &material, 0.0, 30, |u, v| reference(&texture, sampler, [u + 0.001, v + 0.001], 0, 0.0));
}

#[test]
fn thin_textures_have_all_their_levels() {
    for (width, height) in [(1, 1), (1, 64), (64, 1), (3, 2)] {
        let texture = noise(2, width, height, 1);
        let material =
            built(std::slice::from_ref(&texture), |_, uv| uv.sample(FIRST, Sampler::default(), 0.0, uv.x() * 12.0));
        let top = (f64::from(width.max(height)) / 24.0).log2();
        assert_quad("thin", &material, 0.0, 24, |u, v| {
            reference(&texture, Sampler::default(), [u, v], 0, top + u * 12.0)
        });
    }
}

#[test]
fn the_level_follows_the_coordinates_from_pixel_to_pixel() {
    let texture = noise(3, 64, 64, 1);
    let material = built(std::slice::from_ref(&texture), |_, uv| {
        let warped = (uv.x() * uv.x() * 3.0 + (uv.y() * 5.0).sin() * 0.3).join(uv.y() / (uv.x() + 0.25));
        warped.fract().sample(FIRST, Sampler::default(), 0.0, 0.0)
    });
    let warp = |u: f64, v: f64| [u * u * 3.0 + (v * 5.0).sin() * 0.3, v / (u + 0.25)];
    assert_quad("warped", &material, 0.0, 48, |u, v| {
        let ([x, y], tiny) = (warp(u, v), 1e-7);
        let reach = |[to_x, to_y]: [f64; 2]| (to_x - x).hypot(to_y - y) / tiny * 64.0 / 48.0;
        let detail = reach(warp(u + tiny, v)).max(reach(warp(u, v + tiny))).log2();
        reference(&texture, Sampler::default(), [x, y], 0, detail)
    });
}

#[test]
fn layers_round_down_and_wrap() {
    let texture = noise(4, 8, 8, 3);
    let material = built(std::slice::from_ref(&texture), |ir, uv| {
        uv.sample(FIRST, Sampler::default(), ir.input(Input::Time) * 25.0 + uv.x() * 10.0 - 5.0, 0.0)
    });
    for time in [0.0, HOUR + 0.04] {
        let layer = |u: f64| (time * 25.0 + u * 10.0 - 5.0).floor().rem_euclid(3.0) as usize;
        assert_quad("layers", &material, time, 32, |u, v| {
            reference(&texture, Sampler::default(), [u, v], layer(u), 0.0)
        });
    }
}

#[test]
fn a_cube_map_is_drawn_y_up_in_a_z_up_world() {
    let face = |index: u8| image::RgbaImage::from_pixel(2, 2, image::Rgba([index * 51, 0, 0, 255]));
    let cube = std::sync::Arc::new(Texture::new((0..6).map(face)));
    let axes =
        [[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [0.0, -1.0, 0.0]];
    for (index, axis) in axes.into_iter().enumerate() {
        let material = built(std::slice::from_ref(&cube), |ir, uv| {
            let (direction, zero) = (uv.join(0.0) * 0.5 - 0.25 + ir.param(axis.into(), None), ir.constant(0.0));
            ir.apply(Op::SampleCube(FIRST, Sampler::default()), &[direction, zero, zero])
        });
        assert_shows("cube", &baked(&material, &Scene::default(), 4), |_, _| [index as f64 / 5.0]);
    }
}

#[test]
fn scrolling_is_as_sharp_after_an_hour() {
    let mut material = parsed(
        r#""flow": UvWibble(velocity: (31.7, -17.3), amplitude: (0.02, 0.03), frequency: (2.0, 1.5)),
           "turned": UvTransform(uv: "flow", tiling: 0.25, angle: 90),
           "water": Texmap(image: "water.png", uv: "turned", wrap_v: Mirror)"#,
        r#"output: (color: "water")"#,
    );
    material.textures = vec![noise(5, 256, 256, 1)];
    let sampler = Sampler { wrap: [Wrap::Repeat, Wrap::Mirror], ..Sampler::default() };
    for time in [0.0, HOUR, HOUR + 0.013] {
        assert_quad(&format!("at {time} s"), &material, time, 64, |u, v| {
            let (x, y) = (u + 31.7 * time + 0.02 * (2.0 * time).sin(), v - 17.3 * time + 0.03 * (1.5 * time).sin());
            reference(&material.textures[0], sampler, [0.5 + 0.25 * (y - 0.5), 0.5 - 0.25 * (x - 0.5)], 0, 0.0)
        });
    }
}
