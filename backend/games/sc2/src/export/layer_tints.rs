//! An import in which single layers have been given another `multiply`, and nothing else has been edited.

use std::collections::BTreeMap;

use fourpass_graph::Vector;
use fourpass_kit::{Edits, Job, Multiplied, Shipment};
use fourpass_nodes::games::sc2::LayerSlot;

use super::imported::draws_graph;
use super::textures::add_recoloured;
use super::tint::{add_filter_after, has_own_color, scale};
use crate::import::layer::node_id;
use crate::m3::layer::{self, Layer, flag};
use crate::m3::material::Standard;

/// `standard` with those edits, if it can take them.
pub fn with_layer_tints(standard: &Standard, edits: &Edits, job: &Job, shipment: &mut Shipment) -> Option<Standard> {
    let (mut tinted, mut its_files, mut edited) = (standard.clone(), shipment.clone(), BTreeMap::new());
    for Multiplied { node, after, .. } in edits.multiplies()? {
        edited.insert(*standard.layers.keys().find(|&&slot| node_id(slot) == node)?, after);
    }
    // From the last, since a new layer may move the later ones on.
    for (slot, multiply) in edited.into_iter().rev() {
        set_multiply(&mut tinted, slot, multiply, job, &mut its_files)?;
    }
    draws_graph(&tinted, job, &its_files).then(|| {
        *shipment = its_files;
        tinted
    })
}

/// The game's multiply is one number, for colour and alpha alike. The rest of a tint goes in the texels or the constant.
fn set_multiply(
    standard: &mut Standard,
    slot: LayerSlot,
    multiply: Vector,
    job: &Job,
    shipment: &mut Shipment,
) -> Option<()> {
    let of_alpha = if multiply.width() == 3 { 1.0 } else { multiply.at(3) };
    let color = [0, 1, 2].map(|channel| multiply.at(channel));
    let factor = color.into_iter().fold(of_alpha, f64::max);
    let (tint, takes_tint) = (color.map(|part| part / factor), has_own_color(standard, slot, job));
    let layer = standard.layers.get_mut(&slot)?;
    layer.set(layer::MULTIPLY, &[factor as f32], None);
    if color == [factor; 3] {
        return Some(());
    }
    match (takes_tint, layer.is_constant()) {
        (true, true) => scale(layer, layer::COLOR, &tint),
        (true, false) => {
            layer.path = add_recoloured(job, layer, &tint.map(|part| table(layer, part)), shipment).ok()?
        }
        (false, _) => add_filter_after(standard, slot, tint).ok()?,
    }
    Some(())
}

/// For each level of a texel, the one that gives `factor` times as much to the layer's multiply.
fn table(layer: &Layer, factor: f64) -> [u8; 256] {
    let turned = |level: f64| if layer.has(flag::INVERT) { 255.0 - level } else { level };
    std::array::from_fn(|level| turned(turned(level as f64) * factor).round() as u8)
}
