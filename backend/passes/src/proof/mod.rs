//! Measuring how far an export is from its graph.
//!
//! A *shot* draws both at the same scattered points, at one time and from one view. Its worst points are then looked at
//! closely, as [`patches`]. [`Landmarks`] add the times and places at which the graph does something.
//!
//! It runs twice. In the search, a [`Judge`] measures each baked stack. After the writer, [`prove_written`] measures
//! what was read back from the bytes.

mod judge;
mod landmarks;
mod patches;
mod picture;
mod shot;
mod uncompressed;

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Output;
use fourpass_image::Texture;
use fourpass_render::Material;

use crate::approximate::likeness::Viewer;
use crate::prepare::normalise::{coarsened, idealised, localised};
use crate::tuning::proof::*;
use crate::{Approximation, Fit, FitOptions, Likeness, Stack, Target};
pub(crate) use judge::Judge;
pub(crate) use landmarks::Landmarks;
pub(crate) use shot::Findings;
use uncompressed::uncompressed;

const WRITE_ANYWAY: &str = "`--approximate` writes them all the same";

/// How far two pictures differ, in steps of 1/255.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mismatch {
    /// At the worst of the times that were tried.
    pub mean: f64,
    /// At any point, between the texels too.
    pub max: f64,
    /// The share of pixels that are more than 16 steps out.
    pub outliers: f64,
    /// The mean in the worst patch of 4x4 texels. An edge that is blurred, or moved by a texel, does not count.
    pub patch: f64,
}

impl Mismatch {
    /// How much of the tolerance it uses: over 1 is a refusal.
    pub fn load(self) -> f64 {
        (self.mean / MEAN_LIMIT).max(self.outliers / OUTLIER_LIMIT).max(self.patch / PATCH_LIMIT)
    }

    /// Whether it is past the tolerance on the whole, and not only in a patch.
    pub fn is_widespread(self) -> bool {
        !Self { patch: 0.0, ..self }.is_within_tolerance()
    }

    /// The worse of each figure.
    pub(crate) fn or_worse(self, other: Self) -> Self {
        Self {
            mean: self.mean.max(other.mean),
            max: self.max.max(other.max),
            outliers: self.outliers.max(other.outliers),
            patch: self.patch.max(other.patch),
        }
    }

    pub(crate) fn is_within_tolerance(self) -> bool {
        self.load() <= 1.0
    }

    pub(crate) fn describe(self) -> String {
        if self.mean > MEAN_LIMIT {
            format!("a mean of {:.1}/255, where {MEAN_LIMIT} is allowed", self.mean)
        } else if !self.is_widespread() && self.patch > PATCH_LIMIT {
            format!("{:.0}/255 in one small patch, where {PATCH_LIMIT} is allowed", self.patch)
        } else {
            format!(
                "over {OUTLIER_STEPS}/255 on {:.1}% of pixels, where {}% is allowed",
                self.outliers * 100.0,
                OUTLIER_LIMIT * 100.0
            )
        }
    }
}

/// What written bytes were found to draw.
#[derive(Clone, Debug)]
pub struct Proof {
    /// Without what any material suffers in that game.
    pub error: Mismatch,
    /// With its texture compression, its sine tables, its lookups away from the middle of the screen, and its
    /// other renderers.
    pub game_error: Mismatch,
    /// Where no light falls, if that is clearly worse.
    pub in_shadow: Option<Mismatch>,
    /// What is lost, and refuses nothing.
    pub warning: Option<Diagnostic>,
    pub refusal: Option<Diagnostic>,
}

/// Compares a graph with `drawn`, which was read back from the bytes written for `fit` or for its origin.
pub fn prove_written(
    graph: &Material,
    fit: Option<&Fit>,
    drawn: &Material,
    target: &Target,
    options: &FitOptions,
) -> Proof {
    if let Some(fit) = fit
        && let Some(approximation) = &fit.approximation
    {
        return prove_approximation(graph, fit, approximation, drawn, options);
    }
    let stack = fit.map(|fit| &*fit.stack);
    // What was read back may hold only on the mesh that was written with it.
    let options = &FitOptions { uv_range: options.uv_range.or(drawn.surface.uv_range), ..options.clone() };
    let uv_range = graph.surface.uv_range.or(options.uv_range);
    let landmarks = Landmarks::of(&idealised(&localised(graph, target)), uv_range);
    let judge = Judge::new(graph, &landmarks, target, options, stack).of_written_files();
    let compressed = stack.filter(|_| target.compresses());
    let mut ideal = compressed.map_or_else(|| drawn.clone(), |stack| before_compression(drawn, stack));
    let (mut error, game_error) = rayon::join(|| judge.ideal(&ideal).error, || judge.in_game(drawn));
    // A texture that the writer changed on purpose may have been taken for a compressed one.
    if error.load() > 1.0 && compressed.is_some() {
        let as_stored = judge.ideal(drawn).error;
        if as_stored.load() < error.load() {
            (error, ideal) = (as_stored, drawn.clone());
        }
    }
    // A fit whose textures the artist has reduced may be as far out as its passes are, and no further.
    let allowed =
        fit.map_or(1.0, |fit| if fit.error.load() > 1.0 { fit.error.load() * WRITTEN_ALLOWANCE } else { 1.0 });
    let fault = (error.load() > allowed)
        .then(|| format!("what {} would draw from the written files is out by {}", target.title, error.describe()));
    let (lapse, refusal) = verdict(fault, options);
    // Which layers take light is the game's to say, so no other stack would do better.
    let is_worse = |lit: &Mismatch| lit.mean > error.mean + MEAN_LIMIT || lit.patch > error.patch + DETAIL_LIMIT;
    let lit = judge.in_shadow(&ideal).filter(is_worse);
    let glows = graph.program.output(Output::Emissive).is_some();
    if let Some(lit) = lit {
        // Only a graph that has a glow has said what is to show in the dark, so only there does it go into the mean.
        error = error.or_worse(if glows { lit } else { Mismatch { max: lit.max, ..Mismatch::default() } });
    }
    let warning = lapse.or(lit.map(|lit| shadow_warning(lit, glows)));
    let game_error = game_error.or_worse(fit.map(|fit| fit.renderer_error).unwrap_or_default());
    Proof { error, game_error, in_shadow: lit, warning, refusal }
}

/// It may hold only on its own mesh, so it is measured there, as it was when it was chosen.
fn prove_approximation(
    graph: &Material,
    fit: &Fit,
    approximation: &Approximation,
    drawn: &Material,
    options: &FitOptions,
) -> Proof {
    let viewer = Viewer::new(graph, approximation.scene.clone());
    let drawn = coarsened(&fit.under_scene_light(drawn.clone()), fit.target);
    let in_game = viewer.likeness(&drawn);
    let is_as_chosen = |likeness: Likeness| {
        likeness.distance() <= approximation.likeness.distance() * WRITTEN_ALLOWANCE + WRITTEN_DISTANCE
    };
    let ideal =
        if fit.target.compresses() { viewer.likeness(&before_compression(&drawn, &fit.stack)) } else { in_game };

    let fault = (!is_as_chosen(ideal) && !is_as_chosen(in_game)).then(|| {
        let (title, percent, chosen) = (fit.target.title, in_game.percent(), approximation.likeness.percent());
        format!("what {title} would draw from the written files is only {percent}% alike, and not {chosen}%")
    });
    let (warning, refusal) = verdict(fault, options);
    let game_error = in_game.error.or_worse(fit.renderer_error);
    Proof { error: ideal.error, game_error, in_shadow: None, warning, refusal }
}

/// The warning and the refusal for files that have this fault.
fn verdict(fault: Option<String>, options: &FitOptions) -> (Option<Diagnostic>, Option<Diagnostic>) {
    let (warning, refusal) = match options.approximate {
        true => (fault.map(Diagnostic::warning), None),
        false => (None, fault.map(|why| Diagnostic::error(why).with_help(WRITE_ANYWAY))),
    };
    (warning, options.cancel.refusal().or(refusal))
}

/// With the stack's own textures in place of their compressed copies.
fn before_compression(drawn: &Material, stack: &Stack) -> Material {
    let original = |stored: &Arc<Texture>| uncompressed(stored, stack).unwrap_or_else(|| Arc::clone(stored));
    Material { textures: drawn.textures.iter().map(original).collect(), ..drawn.clone() }
}

fn shadow_warning(lit: Mismatch, glows: bool) -> Diagnostic {
    let figures = format!("in shadow it is out by a mean of {:.1}/255, and by {:.0} at most", lit.mean, lit.max);
    if glows {
        Diagnostic::warning(format_args!("the game does not keep `emissive` apart from what it lights: {figures}"))
            .on_node(fourpass_graph::OUTPUT)
            .on_field(Output::Emissive.name())
            .with_help("if the glow matters most, set `lighting: Unlit`, and the whole surface stays bright")
    } else {
        Diagnostic::note(format_args!("the game does not light every layer as the graph does: {figures}"))
    }
}
