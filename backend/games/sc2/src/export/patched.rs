//! The copy of the user's model that `--into` writes.

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_nodes::games::sc2::LayerSlot;

use crate::m3::file::Record;
use crate::m3::layer::ANIMS;
use crate::m3::material::{Standard, slot_at};
use crate::m3::model::{Model, Name};
use crate::m3::patch;
use crate::m3::sequences::Animations;

/// The user's model, with the exports so far.
pub struct Patched {
    pub file_name: String,
    pub names: Vec<Name>,
    model: Model,
    /// The file as it was, until something changes.
    original: Option<Vec<u8>>,
}

impl Patched {
    pub fn open(into: &Path, destination: &Path) -> Result<Self, Diagnostic> {
        let (model, bytes) = Model::open(into)?;
        let file_name = fourpass_kit::names::file_name(into);
        let names = model.names().map_err(|fault| fault.in_file(into))?;
        let mut patched = Self { model, names, original: Some(bytes), file_name };
        // Starting from the user's file each time brings in any new geometry, and leaves nothing stale behind.
        let earlier = destination.join(&patched.file_name);
        if earlier.exists() {
            patched.carry_over(&earlier).map_err(|fault| {
                fault.in_file(&earlier).with_help("its materials would be lost; move it away to export without them")
            })?;
        }
        Ok(patched)
    }

    /// Only what we replaced: the user may have changed the other materials since.
    fn carry_over(&mut self, earlier: &Path) -> Result<(), Diagnostic> {
        let (earlier, bytes) = Model::open(earlier)?;
        if self.original.as_ref() == Some(&bytes) {
            return Ok(());
        }
        let animations = Animations::of(&earlier)?;
        for (index, name) in earlier.names()?.iter().enumerate() {
            if let Some(own) = self.names.iter().position(|known| known == name)
                && patch::is_replaced(&earlier, index)?
            {
                self.replace(own, &earlier.material(index, &animations)?.0)?;
            }
        }
        Ok(())
    }

    /// The index of the material of this name, and the material.
    pub fn find(&self, name: &str) -> Result<(usize, Standard), Diagnostic> {
        if let Some(index) = self.names.iter().position(|known| known.is(name)) {
            return Ok((index, self.model.material(index, &Animations::of(&self.model)?)?.0));
        }
        let alike: Vec<_> = self.names.iter().filter(|known| known.stored.eq_ignore_ascii_case(name)).collect();
        let (count, candidates) =
            if alike.is_empty() { ("no material", self.names.iter().collect()) } else { ("several materials", alike) };
        let candidates: Vec<_> = candidates.into_iter().map(|name| format!("{:?}", name.unique)).collect();
        Err(Diagnostic::error(format_args!("{} has {count} called {name:?}", self.file_name))
            .on_field("name")
            .with_help(format_args!("set `name` to one of its standard materials: {}", candidates.join(", "))))
    }

    /// A material may not read more of the vertices than they carry, unless the one that it replaces did.
    pub fn check_vertices(&self, old: &Standard, new: &Standard) -> Result<(), Diagnostic> {
        let Some(has) = self.model.vertex_format() else { return Ok(()) };
        let (old, new) = (old.vertex_needs(), new.vertex_needs());
        if new.uv_sets > has.uv_sets.max(old.uv_sets) {
            return Err(Diagnostic::error(format_args!("the model's mesh has no UV set {}", new.uv_sets - 1)));
        }
        if new.has_color && !has.has_color && !old.has_color {
            return Err(Diagnostic::error("the model's mesh has no vertex colours"));
        }
        Ok(())
    }

    /// The graph shows only the keys that play while the model stands idle. A field keeps its others if it is unchanged,
    /// and those of the `untouched` layers have to.
    pub fn check_keys(
        &self,
        index: usize,
        untouched: &[LayerSlot],
        old: &Standard,
        new: &Standard,
    ) -> Result<(), Diagnostic> {
        let (animations, (_, record)) = (Animations::of(&self.model)?, self.model.material_record(index)?);
        for (slot, layer) in old.layers.iter().filter(|(slot, _)| untouched.contains(slot)) {
            let Some((_, stored)) = self.model.layer_record(record.ref_at(slot_at(*slot)))? else { continue };
            for (anim, _) in ANIMS {
                let id = anim.id(&stored);
                let has_other_keys =
                    animations.has_other_keys(id) && !animations.is_loop_of(id, &self.names[index].unique);
                let mut heirs = new.layers.iter().filter(|&(&now, _)| old.former_slot(new, now) == *slot);
                if has_other_keys && !heirs.any(|(_, heir)| heir.has_same(anim, layer)) {
                    let cause = format!("the {slot} layer has keys in other animations, which this edit would lose");
                    let help = "make the edit in that layer's own node, or delete `origin`, to replace them";
                    return Err(Diagnostic::error(cause).with_help(help));
                }
            }
        }
        Ok(())
    }

    pub fn replace(&mut self, index: usize, standard: &Standard) -> Result<(), Diagnostic> {
        if patch::replace(&mut self.model, index, &self.names[index].unique, standard)? {
            self.original = None;
        }
        Ok(())
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.original.unwrap_or_else(|| self.model.file.to_bytes())
    }
}
