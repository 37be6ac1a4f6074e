//! An import whose only edits are its settings and a tint, as a change to the material that it came from.

use fourpass_graph::Diagnostic;
use fourpass_kit::{Edits, Job, Setback, Shipment};
use fourpass_nodes::games::sc2::SECTION;

use super::imported::graph_of;
use super::layer_tints::with_layer_tints;
use super::surface::write_surface;
use super::textures::{can_copy, copy_sources};
use super::tint::tint;
use crate::m3::file::Record;
use crate::m3::material::{self, Standard};
use crate::target::TARGET;
use crate::{StarCraft2, file_key};

/// Fails with [`Setback::NeedsFit`] if the graph has other edits.
pub fn amended(job: &Job, origin: &Standard, shipment: &mut Shipment) -> Result<Standard, Setback> {
    let (surface, mut standard) = (&job.material.surface, origin.clone());
    let losses = (TARGET.check_surface)(surface).map_err(|_| Setback::NeedsFit)?;
    shipment.notes.extend(losses.into_iter().map(Diagnostic::note));
    shipment.notes.extend(write_surface(surface, &mut standard, [None, Some(origin)]));
    if standard.bytes.f32_at(material::DEPTH_FALLOFF) != origin.bytes.f32_at(material::DEPTH_FALLOFF) {
        standard.derive_fields();
    }

    let imported = graph_of(&standard, job);
    let edits = Edits::new(&job.document, &imported, file_key);
    let has_same_layers =
        imported.surface().section(&SECTION).list("layers") == surface.section(&SECTION).list("layers");
    let can_copy_all = standard.layers.values().all(|layer| can_copy(job, layer));
    if !has_same_layers || !can_copy_all {
        return Err(Setback::NeedsFit);
    }
    if let Some(tinted) = with_layer_tints(&standard, &edits, job, shipment) {
        standard = tinted;
    } else {
        let [color, emissive] = edits.tints(job, &StarCraft2).ok_or(Setback::NeedsFit)?;
        let emissive = if standard.has(material::flag::UNSHADED) { color } else { emissive };
        tint(&mut standard, [color, emissive], job, shipment)?;
    }
    copy_sources(job, standard.layers.values(), shipment)?;
    Ok(standard)
}
