use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_render::Material;

use crate::{Stack, Target};

#[derive(Clone, Debug)]
pub struct FitOptions {
    /// Lowers the target's limit.
    pub max_passes: Option<usize>,
    /// Takes the nearest fit, however far it is.
    pub approximate: bool,
    /// The most bytes for one flipbook.
    pub texture_budget: usize,
    /// The UVs of the mesh, where the surface states no range.
    pub uv_range: Option<[f64; 4]>,
}

impl Default for FitOptions {
    fn default() -> Self {
        Self { max_passes: None, approximate: false, texture_budget: 8 << 20, uv_range: None }
    }
}

/// How far two pictures differ, in steps of 1/255.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mismatch {
    pub mean: f64,
    pub max: f64,
    /// The share of pixels that are more than 16 steps out.
    pub outliers: f64,
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub stack: Arc<Stack>,
    /// Passes used, and allowed. A pass that only applies the scene's light is not counted.
    pub passes: usize,
    pub max_passes: usize,
    pub texture_bytes: usize,
    pub error: Mismatch,
    pub notes: Vec<Diagnostic>,
}

impl Fit {
    /// What the game draws with only these passes of the stack. A range that starts late is drawn over black.
    pub fn material(&self, _passes: std::ops::Range<usize>) -> Material {
        unimplemented!("lands with the search")
    }
}

/// Why a material does not fit.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Each names a node at fault, the reason, and a change that would fit.
    pub reasons: Vec<Diagnostic>,
    /// How many passes it would take, if that is the only trouble.
    pub passes_needed: Option<usize>,
}

pub fn fit(_material: &Material, _name: &str, _target: &'static Target, _options: &FitOptions) -> Result<Fit, Refusal> {
    Err(Refusal { reasons: vec![Diagnostic::error("the pass search has not landed yet")], passes_needed: None })
}

pub struct Proof {
    pub error: Mismatch,
    pub game_error: Mismatch,
    pub refusal: Option<Diagnostic>,
}

pub fn prove_written(_: &Material, _: Option<&Fit>, _: &Material, _: &Target, _: &FitOptions) -> Proof {
    unimplemented!("lands with the search")
}
