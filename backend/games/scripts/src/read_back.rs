//! What the game would draw from a script that has just been written.

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::ImageRef;
use fourpass_image::Texture;
use fourpass_kit::{Import, Imported, Job};
use fourpass_render::Material;

use crate::textures::named_layers;

/// The one graph of an import that read a job back, ready to draw. Images that were left to the game are the job's own.
pub fn drawn(import: &Import, job: &Job) -> Result<Material, Diagnostic> {
    let Imported { document, diagnostics, .. } = &import.materials[0];
    let fault = || diagnostics.iter().find(|said| said.is_error()).cloned();
    let document = document.as_ref().ok_or_else(|| fault().unwrap_or(Diagnostic::error("it cannot be read back")))?;
    let mut material = import.material(document)?;
    for ((wanted, _), texture) in material.program.textures.iter().zip(&mut material.textures) {
        let layer = |image: &ImageRef| match &image.file {
            Some(file) => Some(import.assets.get(&Import::asset_key(file)?)?.decode(file).ok()?.swap_remove(0)),
            None => named_layers(&job.material)
                .filter(|(name, _, texture, _)| Some(*name) == image.game_path.as_deref() && !texture.is_placeholder())
                .min_by_key(|&(.., layer)| layer)
                .map(|(_, _, texture, layer)| texture.image(layer, 0).clone()),
        };
        if texture.is_placeholder()
            && let Some(layers) = wanted.images.iter().map(layer).collect::<Option<Vec<_>>>()
        {
            *texture = Arc::new(Texture::new(layers));
        }
    }
    Ok(material)
}
