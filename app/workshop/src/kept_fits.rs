//! A model's file is written whole, so a change to one material sends them all through the export. Under `--watch`
//! the others are kept from the last run, so that they are neither fitted nor proved again.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fourpass_graph::Diagnostic;
use fourpass_passes::Proof;
use fourpass_render::{Material, Mesh};

use crate::Exported;
use crate::hashes::hash_shown;

/// What a fit was made from.
#[derive(PartialEq)]
pub struct Ingredients {
    /// A hash of the material, its files and the settings.
    pub recipe: u64,
    pub mesh: Option<Arc<Mesh>>,
}

#[derive(Default)]
pub struct KeptFits {
    is_on: AtomicBool,
    /// The latest for each material.
    fits: Mutex<HashMap<String, (Ingredients, Exported)>>,
}

impl KeptFits {
    pub fn turn_on(&self) {
        self.is_on.store(true, Ordering::Relaxed);
    }

    pub fn find(&self, key: &str, wanted: &Ingredients) -> Option<Exported> {
        self.fits().get(key).filter(|(ingredients, _)| ingredients == wanted).map(|(_, kept)| kept.clone())
    }

    pub fn keep(&self, key: String, ingredients: Ingredients, fitted: &mut Exported) {
        if self.is_on.load(Ordering::Relaxed) {
            fitted.proofs = KeptProofs(Some(Arc::default()));
            self.fits().insert(key, (ingredients, fitted.clone()));
        }
    }

    fn fits(&self) -> MutexGuard<'_, HashMap<String, (Ingredients, Exported)>> {
        self.fits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The proofs of one fit, by a hash of what the game was found to draw. Its copies share them. Only a fit that is kept
/// has any.
#[derive(Clone, Default)]
pub struct KeptProofs(Option<Arc<Mutex<HashMap<u64, Proof>>>>);

impl KeptProofs {
    pub fn recall(
        &self,
        drawn: &Material,
        prove: impl FnOnce() -> Result<Proof, Diagnostic>,
    ) -> Result<Proof, Diagnostic> {
        let Some(kept) = &self.0 else { return prove() };
        let pixels: Vec<_> = drawn.textures.iter().map(|texture| texture.fingerprint()).collect();
        let key = hash_shown(&(&drawn.program, &drawn.surface, pixels));
        let proofs = || kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = proofs().get(&key) {
            return Ok(known.clone());
        }
        prove().inspect(|proof| _ = proofs().insert(key, proof.clone()))
    }
}
