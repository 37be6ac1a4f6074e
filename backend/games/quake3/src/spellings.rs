//! The ways to write one pass. They all look the same in the preview, but the renderers brighten them differently.

use fourpass_graph::ir::WaveShape;
use fourpass_graph::surface::{BlendState, Factor};
use fourpass_passes::Pass;
use fourpass_scripts::{FILTER, Wave, has_alpha, simplified};

use crate::renderers::{emits, has_lightmap_uvs};
use crate::shader::{Gen, Map, Stage};

/// A colour times its alpha, over nothing.
pub const WEIGHTED: BlendState = BlendState::new(Factor::SrcAlpha, Factor::Zero);

/// One or two stages.
pub type Spelling = Vec<Part>;

/// A stage, and what is to be done to a copy of its images.
#[derive(Clone)]
pub struct Part {
    pub stage: Stage,
    pub tint: [f64; 3],
    pub drops_alpha: bool,
    /// How far it is from what a mapper would write.
    pub oddness: u32,
}

impl Part {
    fn of(stage: Stage) -> Self {
        Self { stage, tint: [1.0; 3], drops_alpha: false, oddness: 0 }
    }

    fn with_color(&self, color: Gen, oddness: u32) -> Self {
        Self { stage: Stage { color, ..self.stage.clone() }, oddness: self.oddness + oddness, ..self.clone() }
    }

    /// Whether it shows a changed copy of an image.
    pub fn is_altered(&self) -> bool {
        matches!(self.stage.map, Map::Images { .. }) && (self.drops_alpha || self.tint != [1.0; 3])
    }
}

/// The first is `stage` as it stands. `is_first` is whether no stage comes before it.
pub fn spellings(stage: &Stage, pass: &Pass, is_first: bool) -> Vec<Spelling> {
    let mut all: Vec<_> = as_one_stage(stage, pass).into_iter().map(|part| vec![part]).collect();
    for [first, second] in [split_color(stage, is_first), split_blend(stage)].into_iter().flatten() {
        let seconds = as_one_stage(&second, pass);
        for first in as_one_stage(&first, pass) {
            all.extend(seconds.iter().map(|second| vec![first.clone(), second.clone()]));
        }
    }
    all
}

fn as_one_stage(stage: &Stage, pass: &Pass) -> Vec<Part> {
    let plain = Part::of(stage.clone());
    let mut parts = vec![plain.clone()];
    match stage.color {
        Gen::Identity => parts.extend(whites(&plain).into_iter().skip(1)),
        Gen::Const([red, green, blue]) if red == green && red == blue => {
            parts.push(plain.with_color(Gen::Wave(Wave::constant(red)), 2));
        }
        Gen::Vertex => parts.push(plain.with_color(Gen::ExactVertex, 0)),
        _ => {}
    }
    for moved in [color_in_image(stage, pass), color_in_alpha(stage, pass)].into_iter().flatten() {
        parts.extend(whites(&moved));
    }
    if has_lightmap_uvs(stage) && !stage.shows_alpha() {
        // No blend reads this alpha, but it keeps `opengl2` from folding the lightmap.
        for mut part in parts.clone().into_iter().filter(|part| !part.stage.shows_alpha()) {
            (part.stage.alpha, part.oddness) = (Gen::LightingSpecular, part.oddness + 3);
            parts.push(part);
        }
    }
    parts
}

/// A part that has no colour of its own, under each `rgbGen` that is white.
fn whites(part: &Part) -> [Part; 4] {
    let is_factor = !emits(&part.stage) || part.stage.map == Map::Lightmap;
    [
        part.with_color(Gen::Identity, 0),
        part.with_color(Gen::IdentityLighting, u32::from(is_factor)),
        part.with_color(Gen::Const([1.0; 3]), 2),
        part.with_color(Gen::Wave(Wave::constant(1.0)), 3),
    ]
}

fn lacks_pixels(stage: &Stage, pass: &Pass) -> bool {
    matches!(stage.map, Map::Images { .. }) && pass.image().is_some_and(|image| image.pixels.is_placeholder())
}

fn color_in_image(stage: &Stage, pass: &Pass) -> Option<Part> {
    let Gen::Const(tint) = stage.color else { return None };
    let can_copy = stage.map != Map::Lightmap && !lacks_pixels(stage, pass);
    can_copy.then(|| Part { tint, oddness: 4, ..Part::of(stage.clone()) })
}

/// No renderer halves or doubles alpha, so a grey or a pulse is safe there.
fn color_in_alpha(stage: &Stage, pass: &Pass) -> Option<Part> {
    let blend = simplified(stage.blend);
    let (weighted, alpha_is_free) = match (blend.source, blend.destination) {
        (Factor::One, Factor::Zero | Factor::One) => (BlendState { source: Factor::SrcAlpha, ..blend }, true),
        (Factor::SrcAlpha, Factor::Zero | Factor::One) => (blend, false),
        _ if blend == FILTER && stage.map == Map::White => (BlendState::new(Factor::Zero, Factor::SrcAlpha), true),
        _ => return None,
    };
    let opacity = match stage.alpha {
        _ if alpha_is_free => 1.0,
        Gen::Identity => 1.0,
        Gen::Const([opacity, ..]) => opacity,
        _ => return None,
    };
    let alpha = match stage.color {
        Gen::Const([red, green, blue]) if red == green && red == blue => Gen::Const([red * opacity; 3]),
        // The engine clamps the wave after the opacity would have been applied.
        Gen::Wave(wave) if wave.shape != WaveShape::Noise && (opacity == 1.0 || wave.range().1 <= 1.0) => {
            Gen::Wave(wave.times(opacity))
        }
        _ => return None,
    };
    // A game's opaque image often keeps a mask in its alpha, and without the pixels there is no telling.
    let may_have_mask = blend == BlendState::OPAQUE && lacks_pixels(stage, pass);
    if stage.test.is_some() || may_have_mask {
        return None;
    }
    let has_depth_write = stage.has_depth_write || stage.blend == BlendState::OPAQUE;
    let part = Part::of(Stage { blend: weighted, alpha, has_depth_write, ..stage.clone() });
    Some(Part { drops_alpha: alpha_is_free && has_alpha(pass), oddness: 5, ..part })
}

/// The map alone, and its colour as a filter. That is the same only where no earlier stage is added in.
fn split_color(stage: &Stage, is_first: bool) -> Option<[Stage; 2]> {
    if stage.color == Gen::Identity || stage.map == Map::White {
        return None;
    }
    let map = Stage { color: Gen::Identity, ..stage.clone() };
    let needs_equal_depth = stage.needs_equal_depth || stage.test.is_some();
    let color = Stage { blend: FILTER, color: stage.color, needs_equal_depth, ..Stage::default() };
    let blend = simplified(stage.blend);
    let is_doubled = blend == BlendState::new(Factor::DstColor, Factor::SrcColor);
    match stage.test {
        None if blend == BlendState::OPAQUE || blend == FILTER => Some([map, color]),
        // The colour goes first, or the doubling could clip.
        None if is_doubled => Some([color, map]),
        Some(_) if is_first && stage.blend == BlendState::OPAQUE => Some([map, color]),
        _ => None,
    }
}

/// One stage that dims what is there, and one that adds to it.
fn split_blend(stage: &Stage) -> Option<[Stage; 2]> {
    let BlendState { source, destination, .. } = simplified(stage.blend);
    let adds_own_color = matches!(source, Factor::One | Factor::SrcAlpha | Factor::OneMinusSrcAlpha);
    if !adds_own_color || matches!(destination, Factor::Zero | Factor::One) {
        return None;
    }
    let color =
        if matches!(destination, Factor::SrcAlpha | Factor::OneMinusSrcAlpha) { Gen::Identity } else { stage.color };
    let dimming = Stage { blend: BlendState::new(Factor::Zero, destination), color, ..stage.clone() };
    let adding = Stage { blend: BlendState::new(source, Factor::One), has_depth_write: false, ..stage.clone() };
    Some([dimming, adding])
}
