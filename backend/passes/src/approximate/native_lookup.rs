//! The strategy for an environment map that is looked up in another game's way.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Op;
use fourpass_render::Material;

use super::{Impasse, Rewrite, Strategy};
use crate::Target;

/// Looks the same image up in the target's own way.
pub struct NativeLookup;

impl Strategy for NativeLookup {
    fn rewrite(&self, impasse: &Impasse) -> Option<Rewrite> {
        let material = with_native_lookups(impasse.material, impasse.target)?;
        let note = Diagnostic::warning("the game's own environment lookup stands in for the graph's");
        Some(Rewrite { material, notes: vec![note] })
    }
}

/// `None` if it has no other lookup than the target's.
pub fn with_native_lookups(material: &Material, target: &Target) -> Option<Material> {
    let old = &material.program;
    let is_foreign = |op| matches!(op, Op::Environment(lookup) if lookup != target.lookup);
    if !old.live().any(|(_, inst)| is_foreign(inst.op)) {
        return None;
    }
    let program =
        old.rewritten(|ir, val, args| is_foreign(old[val].op).then(|| ir.apply(Op::Environment(target.lookup), args)));
    Some(Material { program, surface: material.surface.clone(), textures: material.textures.clone() })
}
