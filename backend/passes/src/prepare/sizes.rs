//! Named images that the game would blur as it loads them.

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_render::Material;
use image::RgbaImage;
use image::imageops::{FilterType, resize};

use crate::tuning::bake::MEAN_LIMIT;

/// Takes the game path from each image that would lose detail at the next smaller powers of two, so that it is baked
/// at the next larger ones. Returns a note for each.
pub fn unname_blurred_images(material: &mut Material) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for id in material.program.live_textures() {
        let index = id.0 as usize;
        let Some(pixels) = material.textures.get(index) else { continue };
        let images = &material.program.textures[index].0.images;
        let Some(name) = images.iter().find_map(|image| image.file.as_ref().and(image.game_path.clone())) else {
            continue;
        };
        if is_blurred(pixels.image(0, 0)) {
            let (width, height) = pixels.size();
            notes.push(Diagnostic::note(format_args!(
                "{name:?} is {width}x{height}, which the game would reduce to powers of two, \
                 so an enlarged copy is written under another name"
            )));
            for image in &mut Arc::make_mut(&mut material.program.textures)[index].0.images {
                image.game_path = None;
            }
        }
    }
    notes
}

fn is_blurred(image: &RgbaImage) -> bool {
    let (width, height) = image.dimensions();
    if width.is_power_of_two() && height.is_power_of_two() {
        return false;
    }
    let reduced = resize(image, 1 << width.ilog2(), 1 << height.ilog2(), FilterType::Triangle);
    let shown = resize(&reduced, width, height, FilterType::Triangle);
    let lost: u64 = image.iter().zip(shown.iter()).map(|(&a, &b)| u64::from(a.abs_diff(b))).sum();
    lost as f64 > MEAN_LIMIT * image.len() as f64
}
