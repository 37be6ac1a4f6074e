//! Keeping a layer in the slot that it was imported from.
//!
//! The search fills the first slots that will do. But the game's data swaps and animates layers by slot.

use fourpass_graph::surface::Lighting;
use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_passes::{Combine, Map, Pass, Stack};

use super::equation::{Equation, adds, check_pass, is_emissive};
use crate::file_key;
use crate::import::layer::node_id;
use crate::m3::material::Standard;
use crate::target::LAYERS;

/// Whether a pass draws what was in this slot: it has the node that an import names after the slot, or its texture.
pub fn comes_from(pass: &Pass, slot: LayerSlot, origin: Option<&Standard>) -> bool {
    let path = origin.and_then(|origin| origin.layers.get(&slot)).map(|layer| file_key(&layer.path));
    let own_path = pass.image().and_then(|image| image.game_paths.last()?.as_deref()).map(file_key);
    pass.nodes.iter().any(|id| **id == node_id(slot)) || path.is_some() && path == own_path
}

/// The origin's layer that a pass for `slot` draws, among those that could have gone there.
pub fn source_slot(pass: &Pass, slot: LayerSlot, origin: &Standard) -> Option<LayerSlot> {
    let kin: &[LayerSlot] = match slot {
        LayerSlot::Alpha1 | LayerSlot::Alpha2 => &[LayerSlot::Alpha1, LayerSlot::Alpha2],
        _ if LAYERS.contains(&slot) => &LAYERS,
        _ => &[],
    };
    let mut slots = std::iter::once(slot).chain(kin.iter().copied());
    slots.find(|&old| origin.layers.contains_key(&old) && comes_from(pass, old, Some(origin)))
}

/// The stack's passes in the slots that they came from. `None` if those cannot draw the same.
pub fn in_old_slots(stack: &Stack, origin: &Standard) -> Option<Vec<Pass>> {
    let (mut passes, is_unlit) = (Vec::<Pass>::new(), stack.surface.lighting == Lighting::Unlit);
    for pass in &stack.passes {
        let Some(&fitted) = LAYERS.get(pass.slot) else {
            passes.push(pass.clone());
            continue;
        };
        let place_of = |slot| LAYERS.iter().position(|&known| known == slot);
        let first_free = passes.last().map_or(0, |last| last.slot + 1);
        let place = source_slot(pass, fitted, origin).and_then(place_of).unwrap_or(pass.slot).max(first_free);
        let (slot, mut moved) = (*LAYERS.get(place)?, Pass { slot: place, ..pass.clone() });
        if pass.combine == Combine::Replace && slot != fitted {
            passes.push(Pass { tint: [0.0; 3], ..Pass::plain(Combine::Replace) });
            moved.combine = Combine::Add;
        }
        let is_lit = |slot| matches!(slot, LayerSlot::Diffuse | LayerSlot::Decal);
        let keeps_light = is_unlit || !adds(&moved) || is_lit(slot) == is_lit(fitted);
        let takes_blend = slot == fitted
            || match moved.combine {
                Combine::Add | Combine::AddAlpha | Combine::Alpha | Combine::Modulate => {
                    slot != LayerSlot::EnvironmentMask
                }
                Combine::Modulate2x => slot == LayerSlot::Decal || is_emissive(slot),
                _ => false,
            };
        if !keeps_light || !takes_blend || slot == LayerSlot::Diffuse && slot != fitted || check_pass(&moved).is_err() {
            return None;
        }
        passes.push(moved);
    }
    Equation::of(&passes, Some(origin)).is_ok().then_some(passes)
}

/// Whether a pass draws what the game does where the diffuse slot is empty.
pub fn is_black_base(pass: &Pass) -> bool {
    pass.slot == 0 && matches!(pass.map, Map::White) && pass.tint == [0.0; 3]
}
