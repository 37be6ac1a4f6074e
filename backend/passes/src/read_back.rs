//! What games share when they read their own files back.

use std::collections::BTreeMap;
use std::sync::Arc;

use fourpass_graph::ir::{ImageRef, TextureRef};
use fourpass_render::Material;

use crate::{Asset, Job, Written};

impl Written {
    /// These of its files, as the assets of an import.
    pub fn assets(&self, names: &[String]) -> BTreeMap<String, Asset> {
        let asset = |name: &String| {
            let bytes = self.files.get(name)?.clone();
            Some((name.clone(), Asset::Bytes(Arc::new(move || Ok(bytes.clone())))))
        };
        names.iter().filter_map(asset).collect()
    }
}

impl Job {
    /// Fills the placeholders of `drawn` with the graph's images of the same name, which the game has already.
    pub fn with_unwritten_images(&self, mut drawn: Material) -> Material {
        let name = |image: &ImageRef| image.game_path.as_ref().map(|path| path.replace('\\', "/").to_lowercase());
        let names = |texture: &TextureRef| texture.images.iter().map(name).collect::<Option<Vec<_>>>();
        for ((wanted, _), pixels) in drawn.program.textures.iter().zip(&mut drawn.textures) {
            let mut own = self.material.program.textures.iter().zip(&self.material.textures);
            let is_it = |it: &TextureRef| it.kind == wanted.kind && names(it).is_some() && names(it) == names(wanted);
            if let Some((_, own)) = own.find(|((it, _), _)| pixels.is_placeholder() && is_it(it)) {
                *pixels = own.clone();
            }
        }
        drawn
    }
}
