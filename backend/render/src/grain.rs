//! Solid patterns that are finer than a pixel.
//!
//! An image has mipmaps, but a pattern has none. With one sample for each pixel, wood grain and metal flakes are drawn as
//! static, where a camera or Blender shows their mean.

use fourpass_graph::ir::{Op, Param};
use image::RgbaImage;

use crate::{Material, Scene, cpu};

/// A picture gets no more samples than this, unless it has more pixels.
const MOST_SAMPLES: u64 = 2048 * 2048;
const PROBE_SIDE: u32 = 48;
/// In steps of 1/255. Rounding alone gives about half of it.
const VISIBLE_GRAIN: f64 = 1.0;

impl Material {
    /// Such a pattern has noise in it, or is laid out in the mesh's box.
    pub fn has_solid_pattern(&self) -> bool {
        self.program.live().any(|(_, inst)| match inst.op {
            Op::Param(slot) => self.program.params[slot as usize].name.as_deref() == Some(Param::MESH_BOX),
            op => matches!(op, Op::Random(_)),
        })
    }

    /// [`samples_across`] for this material on the scene's mesh.
    pub fn samples_across(&self, scene: &Scene, size: [u32; 2]) -> u32 {
        let draw = |scene: &Scene, side| cpu::render(self, scene, side, side);
        if self.has_solid_pattern() { samples_across(scene, size, draw) } else { 1 }
    }
}

/// The samples along each side of a pixel that a picture with solid patterns needs: 1, 2 or 4. `draw` gives a square
/// picture of a scene.
pub fn samples_across(scene: &Scene, [width, height]: [u32; 2], mut draw: impl FnMut(&Scene, u32) -> RgbaImage) -> u32 {
    let is_affordable = |across: &u32| u64::from(width * across) * u64::from(height * across) <= MOST_SAMPLES;
    let Some(across) = [4, 2].into_iter().find(is_affordable) else {
        return 1;
    };
    // Three small pictures, each about half of a real pixel on from the last. Where all is smooth, the second is the
    // mean of the others.
    let half_a_pixel = f64::from(width.min(height)).recip().to_degrees();
    let [before, now, after] = [1.0, 2.0, 3.0].map(|steps| {
        let mut scene = scene.clone();
        scene.camera.orbit(steps * half_a_pixel, steps * half_a_pixel);
        draw(&scene, PROBE_SIDE).into_raw()
    });
    let bend = |index: usize| (i32::from(before[index]) + i32::from(after[index]) - 2 * i32::from(now[index])).abs();
    let grain = f64::from((0..now.len()).map(bend).sum::<i32>()) / f64::from(3 * PROBE_SIDE * PROBE_SIDE);
    if grain > VISIBLE_GRAIN { across } else { 1 }
}

/// A picture that was drawn `across` times too large, a power of two, at its right size.
pub fn resolved(mut picture: RgbaImage, across: u32) -> RgbaImage {
    for _ in 0..across.ilog2() {
        picture = fourpass_image::halve(&picture).unwrap_or(picture);
    }
    picture
}
