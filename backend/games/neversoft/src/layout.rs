//! Gives each pass of a stack its mode. It is the search's last step, so the writer has no pass left to refuse.

use fourpass_graph::Surface;
use fourpass_graph::surface::BlendState;
use fourpass_image::AlphaUse;
use fourpass_passes::{Combine, Pass, Stack, Unsupported};

use crate::format::record::{MAX_PASSES, mode};
use crate::natives::FirstMode;
use crate::target::{Mapping, frame_modes};

/// A stack's passes as a record will hold them.
#[derive(Debug)]
pub struct Layout {
    pub passes: Vec<StoredPass>,
    /// Whether the first pass's alpha is the graph's, and so may be tested.
    pub has_true_alpha: bool,
}

#[derive(Debug)]
pub struct StoredPass {
    pub pass: Pass,
    pub mapping: Mapping,
    pub mode: u32,
    /// Of a Fixed mode, where 1 is all.
    pub amount: f64,
    /// A factor on its colour.
    pub gain: f64,
    pub alpha: Alpha,
}

/// What a pass needs of its texture's alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Unread,
    /// The image's own, or 1 under [`AlphaUse::None`], times a factor.
    Read(AlphaUse, f64),
}

/// Adds a [`Layout`] to the stack's natives.
pub fn lay_out(stack: &mut Stack) -> Result<(), Unsupported> {
    let (surface, mut passes) = (&stack.surface, stack.passes.clone());
    let is_masked = matches!(frame_modes(surface.blend), Some((mode::PREVIOUS_MASK | mode::INVERSE_PREVIOUS_MASK, _)));
    let first_is_mask = passes.get(1).is_some_and(|second| second.combine.borrows_alpha());
    // Two masked modes in a row crash the game, so a first pass that has one lends its alpha through a copy.
    if is_masked && first_is_mask {
        passes.insert(1, Pass { combine: Combine::Mask, ..passes[0].clone() });
    }
    Unsupported::when(
        passes.len() > MAX_PASSES,
        "with this `blend`, a second pass that the first one masks would crash the game; \
         swap the two blend factors, or remove a layer",
    )?;
    let mut stored = Vec::new();
    for (index, pass) in passes.iter().enumerate() {
        let is_mask = passes.get(index + 1).is_some_and(|next| next.combine.borrows_alpha());
        stored.push(StoredPass::new(pass, surface, is_mask)?);
    }
    if let Some(first) = stack.natives.get::<FirstMode>() {
        (stored[0].mode, stored[0].amount) = (first.mode, first.amount);
    }
    let lends_alpha_only = first_is_mask && surface.blend == BlendState::OPAQUE && surface.alpha_cutoff <= 0.0;
    let has_true_alpha = stored[0].alpha != Alpha::Unread && !lends_alpha_only;
    stack.natives.add(Layout { passes: stored, has_true_alpha });
    Ok(())
}

/// A pass's usual mode, and the Fixed one that can stand in for it if its alpha is a constant.
fn modes(combine: Combine, surface: &Surface) -> Result<(u32, Option<u32>), Unsupported> {
    Ok(match combine {
        Combine::Replace => frame_modes(surface.blend).ok_or("there is no such `blend` here")?,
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
        other => return Err(format!("there is no {other:?} pass here").into()),
    })
}

impl StoredPass {
    /// `is_mask` means that the next pass reads this one's alpha.
    fn new(pass: &Pass, surface: &Surface, is_mask: bool) -> Result<Self, Unsupported> {
        let (mode, fixed_mode) = modes(pass.combine, surface)?;
        let amount = f64::from(matches!(mode, mode::ADD_FIXED | mode::BRIGHTEN_FIXED));
        let mapping = Mapping::of(&pass.coords)?;
        let plain = Self { pass: pass.clone(), mapping, mode, amount, gain: 1.0, alpha: Alpha::Unread };

        let is_first = pass.combine == Combine::Replace;
        let is_tested = is_first && surface.alpha_cutoff > 0.0;
        let is_constant = !pass.reads_texture_alpha() && pass.alpha.is_none();
        let can_be_cut_out = is_tested && (!is_constant || pass.opacity < surface.alpha_cutoff);
        let blends_by_alpha = match mode {
            mode::OPAQUE | mode::ADD_FIXED | mode::BRIGHTEN_FIXED | mode::MODULATE_COLOR | mode::OVERLAY => false,
            mode::PREVIOUS_MASK | mode::INVERSE_PREVIOUS_MASK => is_first,
            _ => true,
        };
        let usage = pass.image().map_or(AlphaUse::None, |image| image.alpha);
        Ok(match fixed_mode {
            Some(mode) if is_constant && !can_be_cut_out => Self { mode, amount: pass.opacity, ..plain },
            // Sums take their opacity in the colour, which leaves the texture as it is.
            _ if matches!(pass.combine, Combine::AddAlpha | Combine::Subtract) => {
                Self { gain: pass.opacity, alpha: Alpha::Read(usage, 1.0), ..plain }
            }
            _ if blends_by_alpha || is_mask || can_be_cut_out => {
                Self { alpha: Alpha::Read(usage, pass.opacity), ..plain }
            }
            _ => plain,
        })
    }
}
