//! What the proof needs on top of an import of the written files.

use std::sync::Arc;

use fourpass_graph::ir::Input;
use fourpass_image::Texture;
use fourpass_kit::{Job, remap_uv};
use fourpass_render::Material;

use super::lower::{named_images, placements};
use crate::names::id_of;
use crate::uv::Placement;

/// What was read back for a job, on the UV sets that its graph speaks of.
pub fn in_graph_terms(mut drawn: Material, job: &Job) -> Material {
    // Where the graph has only a name for an image, both must draw the placeholder, whatever the dictionary holds.
    let own_images = named_images(job);
    let is_only_named = |name: &String| own_images.get(&id_of(name)).is_some_and(|own| own.texture.is_placeholder());
    for ((texture, _), pixels) in drawn.program.textures.iter().zip(&mut drawn.textures) {
        if texture.images.iter().flat_map(|image| &image.game_path).any(is_only_named) {
            *pixels = Arc::new(Texture::placeholder(texture.images.len()));
        }
    }
    let placements = placements(job).into_iter().map(|placement| placement.unwrap_or(Placement::plain(0)));
    let sets: Vec<_> = placements.map(|placement| (Input::Uv(placement.set), placement.transform)).collect();
    remap_uv(&drawn, &sets)
}
