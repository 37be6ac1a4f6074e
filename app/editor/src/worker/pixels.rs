//! Turning rendered pixels into what is shown.

use fourpass_graph::ir::{Input, Op};
use fourpass_image::Texture;
use fourpass_render::{Backdrop, Material, Scene, Shape, cpu};
use iced::advanced::image::Handle;
use image::RgbaImage;

fourpass_graph::choices! {
    pub enum Channel { Rgba, Rgb, R, G, B, A }
}

pub fn handle(image: RgbaImage) -> Handle {
    Handle::from_rgba(image.width(), image.height(), image.into_raw())
}

/// An opaque picture of one channel, or of all four over a chequer.
pub fn flattened(mut image: RgbaImage, channel: Channel) -> RgbaImage {
    let chequer = Backdrop::Chequer.picture(image.width(), image.height());
    for (pixel, behind) in image.as_chunks_mut::<4>().0.iter_mut().zip(chequer.as_chunks::<4>().0) {
        let alpha = u32::from(pixel[3]);
        let over = |i: usize| ((u32::from(pixel[i]) * alpha + u32::from(behind[i]) * (255 - alpha) + 127) / 255) as u8;
        let [red, green, blue] = match channel {
            Channel::Rgba if alpha < 255 => [over(0), over(1), over(2)],
            Channel::Rgba | Channel::Rgb => [pixel[0], pixel[1], pixel[2]],
            single => [pixel[single as usize - Channel::R as usize]; 3],
        };
        *pixel = [red, green, blue, 255];
    }
    image
}

/// How much the difference view multiplies each difference.
pub const DIFFERENCE_GAIN: u8 = 8;

pub fn difference(mut a: RgbaImage, b: &RgbaImage) -> RgbaImage {
    for (a, b) in a.pixels_mut().zip(b.pixels()) {
        let step = |i: usize| a[i].abs_diff(b[i]).saturating_mul(DIFFERENCE_GAIN);
        a.0 = [step(0), step(1), step(2), 255];
    }
    a
}

/// The largest mip level of a layer that is at most `side` across.
pub fn reduced(texture: &Texture, layer: usize, side: u32) -> Handle {
    let (width, height) = texture.size();
    let level = width.max(height).div_ceil(side).next_power_of_two().ilog2() as usize;
    handle(flattened(texture.image(layer, level.min(texture.levels() - 1)).clone(), Channel::Rgba))
}

/// A small picture: on a sphere if the material depends on which way the surface faces, and otherwise flat.
pub fn miniature(material: &Material, side: u32, time: f64) -> RgbaImage {
    let is_round = |op| matches!(op, Op::Input(Input::Normal | Input::LocalNormal | Input::Tangent));
    if material.program.live().any(|(_, inst)| is_round(inst.op)) {
        let scene = Scene { backdrop: Backdrop::Color([20, 22, 27]), ..Scene::of(Shape::Sphere) };
        cpu::render(material, &scene.at(time), side, side)
    } else {
        flattened(cpu::bake(material, &Scene::default().at(time), side, side), Channel::Rgba)
    }
}
