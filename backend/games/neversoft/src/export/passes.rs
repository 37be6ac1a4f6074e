//! A stack's passes as the passes of a record.

use std::sync::LazyLock;

use fourpass_graph::ir::Wrap;
use fourpass_graph::surface::BlendState;
use fourpass_graph::{Diagnostic, Surface};
use fourpass_image::{AlphaUse, Texture};
use fourpass_kit::Job;
use fourpass_passes::{Combine, Map, Pass, PassImage, Stack, Timeline};
use image::RgbaImage;

use super::aside::loops;
use super::textures::{Alpha, Textures, Wanted};
use crate::format::Format;
use crate::format::record::{Animation, MAX_PASSES, PassRecord, flag, mode};
use crate::target::{Mapping, frame_modes};
use crate::uv::Placements;

/// A pass without a texture is drawn at half brightness, so a plain colour gets this one.
static WHITE: LazyLock<Texture> = LazyLock::new(|| Texture::new([RgbaImage::from_pixel(8, 8, image::Rgba([255; 4]))]));

/// The passes to store. Two masked modes in a row crash the game, so a first pass that has one lends its alpha
/// through a copy.
pub fn stored_passes(stack: &Stack) -> Vec<Pass> {
    let mut passes = stack.passes.clone();
    let is_masked = frame_modes(stack.surface.blend).is_some_and(|it| it.0 == mode::INVERSE_PREVIOUS_MASK);
    if is_masked && passes.get(1).is_some_and(|second| second.combine.borrows_alpha()) {
        passes.insert(1, Pass { combine: Combine::Mask, ..passes[0].clone() });
    }
    passes
}

pub fn placements(passes: &[Pass]) -> Placements {
    let placement = |pass: &Pass| match (&pass.map, Mapping::of(&pass.coords)) {
        (Map::Image(_), Ok(Mapping::Mesh(placement, _))) => Some(placement),
        _ => None,
    };
    passes.iter().map(placement).collect()
}

/// How a pass's opacity reaches the game.
struct Blending {
    mode: u32,
    fixed: Option<f64>,
    /// A factor on its colour.
    gain: f64,
    alpha: Alpha,
}

/// `is_mask` means that the next pass reads this one's alpha.
fn blending(pass: &Pass, surface: &Surface, is_mask: bool) -> Result<Blending, Diagnostic> {
    let (plain, fixed) = match pass.combine {
        Combine::Replace => {
            frame_modes(surface.blend).ok_or_else(|| Diagnostic::error("there is no such `blend` here"))?
        }
        Combine::Alpha => (mode::BLEND, Some(mode::BLEND_FIXED)),
        Combine::Add => (mode::ADD_FIXED, None),
        Combine::AddAlpha => (mode::ADD, Some(mode::ADD_FIXED)),
        Combine::Subtract => (mode::SUBTRACT, Some(mode::SUBTRACT_FIXED)),
        Combine::ScaleByAlpha => (mode::MODULATE, Some(mode::MODULATE_FIXED)),
        Combine::BrightenByAlpha => (mode::BRIGHTEN, Some(mode::BRIGHTEN_FIXED)),
        Combine::Mask => (mode::OPAQUE, None),
        Combine::MaskedAlpha => (mode::PREVIOUS_MASK, None),
        Combine::InverseMaskedAlpha => (mode::INVERSE_PREVIOUS_MASK, None),
        Combine::Modulate => (mode::MODULATE_COLOR, None),
        Combine::Modulate2x => (mode::OVERLAY, None),
        other => return Err(Diagnostic::error(format_args!("there is no {other:?} pass here"))),
    };
    let is_first = pass.combine == Combine::Replace;
    let is_tested = is_first && surface.alpha_cutoff > 0.0;
    let is_constant = !pass.reads_texture_alpha() && pass.alpha.is_none();
    if let Some(mode) = fixed.filter(|_| is_constant && !(is_tested && pass.opacity < surface.alpha_cutoff)) {
        return Ok(Blending { mode, fixed: Some(pass.opacity), gain: 1.0, alpha: Alpha::Unread });
    }
    let usage = if let Map::Image(image) = &pass.map { image.alpha } else { AlphaUse::None };
    let blends_by_alpha = match plain {
        mode::OPAQUE | mode::ADD_FIXED | mode::BRIGHTEN_FIXED | mode::MODULATE_COLOR | mode::OVERLAY => false,
        mode::PREVIOUS_MASK | mode::INVERSE_PREVIOUS_MASK => is_first,
        _ => true,
    };
    let (gain, alpha) = match pass.combine {
        // Sums take their opacity in the colour, which leaves the texture as it is.
        Combine::AddAlpha | Combine::Subtract => (pass.opacity, Alpha::Read(usage, 1.0)),
        _ if blends_by_alpha || is_mask || is_tested && (!is_constant || pass.opacity < surface.alpha_cutoff) => {
            (1.0, Alpha::Read(usage, pass.opacity))
        }
        _ => (1.0, Alpha::Unread),
    };
    let fixed = matches!(plain, mode::ADD_FIXED | mode::BRIGHTEN_FIXED).then_some(1.0);
    Ok(Blending { mode: plain, fixed, gain, alpha })
}

pub struct Lowered {
    pub records: Vec<PassRecord>,
    /// Whether the first pass's alpha is the graph's, and so may be tested.
    pub has_true_alpha: bool,
}

pub struct Lowering<'a> {
    pub format: Format,
    pub job: &'a Job,
    pub surface: &'a Surface,
    /// The passes that are being replaced. What we do not understand in them is kept.
    pub old: &'a [PassRecord],
    pub textures: &'a mut Textures,
    pub notes: &'a mut Vec<Diagnostic>,
}

impl Lowering<'_> {
    pub fn lower(&mut self, passes: &[Pass]) -> Result<Lowered, Diagnostic> {
        if passes.len() > MAX_PASSES {
            let cause = "with this `blend`, a second pass that the first one masks would crash the game";
            return Err(Diagnostic::error(cause).with_help("swap the two blend factors, or remove a layer"));
        }
        let mut lowered = Lowered { records: Vec::new(), has_true_alpha: false };
        for (index, pass) in passes.iter().enumerate() {
            let is_mask = passes.get(index + 1).is_some_and(|next| next.combine.borrows_alpha());
            let blending = blending(pass, self.surface, is_mask)?;
            let lends_alpha_only =
                is_mask && self.surface.blend == BlendState::OPAQUE && self.surface.alpha_cutoff <= 0.0;
            lowered.has_true_alpha |= index == 0 && blending.alpha != Alpha::Unread && !lends_alpha_only;
            lowered.records.push(self.record(index, pass, &blending)?);
        }
        Ok(lowered)
    }

    fn record(&mut self, index: usize, pass: &Pass, blending: &Blending) -> Result<PassRecord, Diagnostic> {
        let ids = self.place(pass, blending.alpha);
        let animation = match &pass.map {
            Map::Image(PassImage { timeline: Some(timeline), .. }) => animation(timeline, loops(self.job, pass), &ids),
            _ => Animation::default(),
        };
        let texture = animation.keys.first().map_or(ids[0], |key| key[1]);
        let mut record = self.inherited(index, texture);
        record.set(flag::TEXTURED, true);
        record.set(flag::IGNORE_VERTEX_ALPHA, pass.alpha.is_none());
        record.set(flag::ANIMATED, !animation.keys.is_empty());
        (record.texture, record.animation, record.mode) = (texture, animation, blending.mode);
        record.set_amount(blending.fixed.unwrap_or(0.0));
        record.color = pass.tint.map(|part| (part * blending.gain / 2.0) as f32);
        record.has_color |= u8::from(record.color != [0.5; 3]);
        record.addressing =
            pass.sampler.wrap.map(|wrap| u32::from(wrap != Wrap::Repeat) + u32::from(wrap == Wrap::Border));
        if record.mip_bias(self.format) != pass.mip_bias as f32 {
            record.mip_k = pass.mip_bias as f32 - 8.0;
        }
        match Mapping::of(&pass.coords).map_err(Diagnostic::error)? {
            Mapping::Environment(tiling) => (record.tiling, record.flags) = (tiling, record.flags | flag::ENVIRONMENT),
            Mapping::Mesh(_, wibble) => {
                let is_transformed = record.wibble_transform != PassRecord::default().wibble_transform;
                record.set(flag::UV_WIBBLE, wibble.is_some() || is_transformed);
                record.wibble = wibble.unwrap_or_default();
            }
        }
        Ok(record)
    }

    /// The old pass with this texture, or else what is harmless to keep of the one that stood here.
    fn inherited(&self, index: usize, texture: u32) -> PassRecord {
        let same = self.old.get(index).into_iter().chain(self.old).find(|old| old.textures().any(|id| id == texture));
        let mut record = same.or(self.old.get(index)).cloned().unwrap_or_default();
        if same.is_none() {
            record.set(flag::BUMP, false);
            record.wibble_transform = PassRecord::default().wibble_transform;
        }
        // The first pass's filter word can hold a terrain, so that word stays in its place.
        record.filter = self.old.get(index).map_or(PassRecord::default().filter, |old| old.filter);
        record.set(
            flag::UV_WIBBLE | flag::ENVIRONMENT | flag::COLOR_WIBBLE | flag::SPECULAR | flag::NEUTRAL_COLORS,
            false,
        );
        record
    }

    /// An id for each frame.
    fn place(&mut self, pass: &Pass, alpha: Alpha) -> Vec<u32> {
        let white = Wanted { pixels: &WHITE, layer: 0, name: None, label: "white", alpha, wrap: pass.sampler.wrap };
        let Map::Image(image) = &pass.map else { return vec![self.textures.place(&white, self.notes)] };
        let place = |layer| {
            let name = image.game_paths.get(layer).and_then(Option::as_deref);
            self.textures
                .place(&Wanted { pixels: &image.pixels, layer, name, label: &image.label, ..white }, self.notes)
        };
        (0..image.pixels.layers()).map(place).collect()
    }
}

/// Keys are whole milliseconds, so a loop that is not is stored several times over, and does not drift.
fn animation(timeline: &Timeline, iterations: i32, ids: &[u32]) -> Animation {
    const MAX_KEYS: usize = 1024;
    let period = timeline.period * 1000.0;
    let drift = |loops: usize| (period * loops as f64 - (period * loops as f64).round()).abs() / loops as f64;
    let choices = 1..=(MAX_KEYS / timeline.steps.len().max(1)).clamp(1, if iterations == 0 { 60 } else { 1 });
    let exact = choices.clone().find(|&loops| drift(loops) < 1e-6);
    let loops = exact.or(choices.min_by(|&a, &b| drift(a).total_cmp(&drift(b)))).unwrap_or(1);
    let span = (period * loops as f64).round().max(1.0) as u32;
    let key = |round: usize, &(time, frame): &(f64, usize)| {
        [(period * round as f64 + time * 1000.0).round() as u32, ids[frame]]
    };
    let mut keys: Vec<_> =
        (0..loops).flat_map(|round| timeline.steps.iter().map(move |step| key(round, step))).collect();
    // The last key is never shown: it only ends the loop.
    keys.extend(keys.first().map(|&[_, id]| [span, id]));
    Animation { period: span as i32, iterations, phase: 0, keys }
}
