//! Graphs to models: a new one for each, or the user's with their materials replaced.
//!
//! While the search runs, [`natives`] lifts out what passes cannot describe, and [`draw_plan`] deals the passes out to
//! a shape and its overlays. Afterwards `builder` turns those plans into blocks, and one of two writers puts them in a
//! model.

mod builder;
pub mod draw_plan;
mod fresh;
pub mod keys;
mod lit_color;
pub mod natives;
mod normal_map;
pub mod one_shots;
mod patched;
pub mod placement;
mod render_state;
pub mod rules;
mod surroundings;
mod textures;
mod texturing;

use std::collections::HashMap;

use fourpass_kit::{ExportOptions, Job, Origin, Setback, Shipment};
use fourpass_nodes::games::gamebryo::SECTION;

use self::builder::Builder;
pub use self::fresh::NewModels;
pub use self::patched::PatchedModel;
use self::rules::Rules;
use self::surroundings::Surroundings;
use self::textures::Textures;
use crate::material::NifMaterial;
use crate::nif::{Layout, Nif};

/// What both writers need to turn a job into blocks.
struct Lowering {
    target: Layout,
    /// That of the file. Gamebryo's may be Oblivion's.
    layout: Layout,
    surroundings: Surroundings,
}

impl Lowering {
    fn new(target: Layout, layout: Layout, jobs: &[Job], options: &ExportOptions) -> Self {
        Self { target, layout, surroundings: Surroundings::of(jobs, options) }
    }

    /// `replaced` is the material that it will take the place of.
    fn lower(
        &self,
        job: &Job,
        replaced: Option<&NifMaterial>,
        shipment: &mut Shipment,
    ) -> Result<NifMaterial, Setback> {
        let mut textures =
            Textures { job, target: self.target, surroundings: &self.surroundings, old_base: None, shipment };
        let origin = Origin::of(&job.document).and_then(|origin| NifMaterial::from_record(origin.record?));
        let Some(stack) = &job.stack else {
            let material = origin.ok_or(Setback::NeedsFit)?;
            // No other model has the images that lie inside its own.
            let is_at_home = || replaced.is_some_and(|old| old.record() == material.record());
            if material.layout() != self.layout || (material.has_embedded_image() && !is_at_home()) {
                return Err(Setback::NeedsFit);
            }
            textures.supply_all();
            if let Some(base) = material.base_path() {
                textures.supply_companions(&base);
            }
            shipment.passes = Some(material.passes());
            return Ok(material);
        };
        // A new graph has the old base texture only if it names it.
        let is_named = |base: &String| textures.image_at(base).is_some();
        textures.old_base = match &origin {
            Some(origin) => origin.base_path(),
            None => replaced.and_then(NifMaterial::base_path).filter(is_named),
        };
        // An imported graph states all that its record did, so what it leaves out has been taken out.
        let surface = &match (replaced, &origin) {
            (Some(old), None) => builder::surface_over(stack, old),
            _ => stack.surface.clone(),
        };
        let (layout, rules, section) = (self.layout, Rules::of(self.target, surface), surface.section(&SECTION));
        let (nif, sources, old) = (Nif::new(layout), HashMap::new(), origin.as_ref().or(replaced));
        Ok(Builder { layout, rules, nif, textures, sources, section, old, normal_map: None, stack, surface }.build())
    }
}
