//! The built-in environment.

use std::sync::{Arc, LazyLock};

use fourpass_image::Texture;
use glam::{Vec3, vec3};
use image::{Rgba, RgbaImage};

const SIZE: u32 = 64;

/// A cube map of a blue sky over brown ground, with a sun where the default light is.
pub static SKY: LazyLock<Arc<Texture>> = LazyLock::new(|| Arc::new(Texture::new((0..6).map(face))));

fn face(index: usize) -> RgbaImage {
    let sun = glam::DVec3::from(crate::Light::default().direction).as_vec3().normalize();
    RgbaImage::from_fn(SIZE, SIZE, |x, y| {
        let [s, t] = [x, y].map(|texel| (texel as f32 + 0.5) / SIZE as f32 * 2.0 - 1.0);
        // Direct3D's faces, with its Y as our Z.
        let [x, z, y] = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][index];
        let direction = vec3(x, y, z).normalize();
        let height = direction.z.abs().sqrt();
        let above = vec3(0.9, 0.92, 0.95).lerp(vec3(0.16, 0.36, 0.72), height);
        let below = vec3(0.42, 0.35, 0.28).lerp(vec3(0.1, 0.08, 0.07), height);
        let glow = vec3(1.0, 0.9, 0.7) * direction.dot(sun).max(0.0).powi(48);
        let color = below.lerp(above, (direction.z * 16.0 + 0.5).clamp(0.0, 1.0)) + glow;
        Rgba(color.min(Vec3::ONE).extend(1.0).to_array().map(|part| (part * 255.0).round() as u8))
    })
}
