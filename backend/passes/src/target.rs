//! What a game can draw, as data.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Builder, Expr, Input, Lookup, Output};
use fourpass_image::Encoding;

use crate::{Combine, Pass};

#[derive(Debug)]
pub struct Target {
    /// As typed after `--target`.
    pub name: &'static str,
    /// As shown in menus.
    pub title: &'static str,
    pub max_passes: usize,
    /// Passes fill these in order; any may stay empty.
    pub slots: &'static [Slot],
    pub alpha: AlphaRule,
    /// The alpha cutoffs that it has, if it does not have them all.
    pub cutoffs: &'static [f64],
    /// Whether the colour is clamped to 0..1 after every pass, and not only after the last.
    pub clamps_passes: bool,
    /// The largest [`Pass::tint`].
    pub max_tint: f64,
    /// Whether a pass of constant opacity can ignore its texture's alpha.
    pub has_fixed_alpha: bool,
    pub templates: &'static [Template],
    /// Whether a pass can have an [`Adjust`](crate::Adjust).
    pub adjusts_texels: bool,
    /// Whether it multiplies by the vertex colour after the last pass, asked or not.
    pub multiplies_vertex_color: bool,
    /// The lights that passes can read: `Lightmap` as a map, `VertexLight` through a template.
    pub lights: &'static [Input],
    /// The input to multiply by for a lit surface of this name. `None` if the game lights it with no pass's help.
    pub scene_light: fn(name: &str, &Surface) -> Option<Input>,
    /// What [`Lookup::Native`] becomes.
    pub lookup: Lookup,
    /// Outputs that get a pass of their own, outside the slots and the limit. `VertexOffset` gets none:
    /// listing it says that the writer takes it from the program.
    pub extras: &'static [Output],
    pub max_texture_size: u32,
    /// The most steps in a [`Timeline`](crate::Timeline); 1 if textures cannot be animated.
    pub max_frames: usize,
    /// For estimating texture memory.
    pub encodings: &'static [Encoding],
    /// Whether the game can draw this pass in its slot; if not, why, in an artist's words. The search calls
    /// it often, and before baking, so it must be quick and must not look at pixels.
    pub check_pass: fn(&Pass) -> Result<(), String>,
    /// The same for rules that span passes.
    pub check_stack: fn(&[Pass]) -> Result<(), String>,
    pub check_surface: fn(&Surface) -> SurfaceVerdict,
}

impl Target {
    /// A value and one of the target's cutoffs, which it reaches where `alpha` reaches `cutoff`. It is `alpha` itself
    /// if the target has that cutoff, and else `alpha` stretched to cross the one in the middle.
    pub(crate) fn at_cutoff<'a>(&self, alpha: Expr<'a>, cutoff: f64) -> (Expr<'a>, f64) {
        if let Some(own) = self.own_cutoff(cutoff) {
            return (alpha, own);
        }
        let middle = self.nearest_cutoff(0.5);
        let slope = (middle / cutoff).min((1.0 - middle) / (1.0 - cutoff).max(0.0));
        ((alpha - cutoff) * slope + middle, middle)
    }

    /// The target's cutoff that no stored alpha can tell from this one.
    pub(crate) fn own_cutoff(&self, cutoff: f64) -> Option<f64> {
        Some(self.nearest_cutoff(cutoff)).filter(|nearest| (nearest - cutoff).abs() < 0.6 / 255.0)
    }

    fn nearest_cutoff(&self, to: f64) -> f64 {
        self.cutoffs.iter().copied().min_by(|a, b| (a - to).abs().total_cmp(&(b - to).abs())).unwrap_or(to)
    }
}

/// Notes on settings that are lost without changing the picture; or the field of `surface` that would change it,
/// and why.
pub type SurfaceVerdict = Result<Vec<String>, (&'static str, String)>;

#[derive(Debug)]
pub struct Slot {
    pub name: &'static str,
    pub combines: &'static [Combine],
    /// Whether any number of passes can use it.
    pub repeats: bool,
    /// Whether the game adds it after lighting. The graph's `emissive` goes to such slots where it can.
    pub is_unlit: bool,
}

/// How a surface gets its alpha and meets the frame buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlphaRule {
    /// Each pass blends with the frame buffer itself, so `R` starts as the backdrop and the surface's blend is
    /// already in the passes. With an alpha cutoff, the first pass is tested and the others draw only where it did.
    Stages,
    /// `R` starts as white. The result, with the first pass's `a`, is tested and blended by the surface.
    FirstPass,
    /// The same, but alpha is the product of one or two extra passes for [`Output::Alpha`].
    OwnPass,
}

/// A [`Generator`](crate::Generator) of the game. Any part of a graph that computes the same values matches it.
#[derive(Debug)]
pub struct Template {
    /// The game's word for it.
    pub name: &'static str,
    /// Whether it scales alpha (one component) rather than colour (one or three).
    pub is_alpha: bool,
    /// Whether `build` uses its number, which is then sought among the graph's constants and their reciprocals.
    pub has_parameter: bool,
    /// Whether the game can scale and offset it, before clamping it to 0..1.
    pub adjustable: bool,
    pub build: for<'a> fn(&'a Builder, parameter: f64) -> Expr<'a>,
}
