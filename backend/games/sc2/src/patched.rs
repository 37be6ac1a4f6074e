//! The copy of the user's model that `--into` writes.

use std::path::Path;

use fourpass_graph::Diagnostic;

use crate::m3::material::Standard;
use crate::m3::model::{Model, Name};
use crate::m3::patch;
use crate::m3::sequences::Animations;

/// The user's model, with the exports so far.
pub struct Patched {
    /// Of its file.
    pub name: String,
    pub model: Model,
    names: Vec<Name>,
    /// The file as it was, until something changes.
    original: Option<Vec<u8>>,
}

impl Patched {
    pub fn open(into: &Path, destination: &Path) -> Result<Self, Diagnostic> {
        let (model, bytes) = Model::open(into)?;
        let name = into.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let names = model.names().map_err(|fault| fault.in_file(into))?;
        let mut patched = Self { model, names, original: Some(bytes), name };
        // Starting from the user's file each time brings in any new geometry, and leaves nothing stale behind.
        let earlier = destination.join(&patched.name);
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

    pub fn find(&self, name: &str) -> Result<usize, Diagnostic> {
        if let Some(index) = self.names.iter().position(|known| known.is(name)) {
            return Ok(index);
        }
        let alike: Vec<_> = self.names.iter().filter(|known| known.stored.eq_ignore_ascii_case(name)).collect();
        let (count, candidates) =
            if alike.is_empty() { ("no material", self.names.iter().collect()) } else { ("several materials", alike) };
        let candidates: Vec<_> = candidates.into_iter().map(|name| format!("{:?}", name.unique)).collect();
        Err(Diagnostic::error(format_args!("{} has {count} called {name:?}", self.name))
            .on_field("name")
            .with_help(format_args!("set `name` to one of its standard materials: {}", candidates.join(", "))))
    }

    pub fn replace(&mut self, index: usize, standard: &Standard) -> Result<(), Diagnostic> {
        let mut model = self.model.clone();
        if patch::replace(&mut model, index, &self.names[index].unique, standard)? {
            (self.model, self.original) = (model, None);
        }
        Ok(())
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.original.unwrap_or_else(|| self.model.file.to_bytes())
    }
}
