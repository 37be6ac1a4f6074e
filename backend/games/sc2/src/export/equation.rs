//! Passes as the layers and ops of a standard material.

use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_passes::{Combine, Map, Pass, Template, Unsupported};

use super::placement::Placement;
use super::shading::{Need, Shading, is_template};
use super::slots::is_black_base;
use crate::m3::file::Record;
use crate::m3::material::{self, Standard, op};
use crate::target::{LAYERS, TEAM_COLOR};

pub struct Equation<'a> {
    pub layers: Vec<(LayerSlot, Shading<'a>)>,
    /// Of the decal and the environment, then of each emissive layer.
    pub ops: [Option<u32>; 3],
    pub emissive_multiplier: f64,
    pub has_vertex_color: bool,
}

pub fn is_emissive(slot: LayerSlot) -> bool {
    matches!(slot, LayerSlot::Emissive1 | LayerSlot::Emissive2)
}

pub fn adds(pass: &Pass) -> bool {
    matches!(pass.combine, Combine::Add | Combine::AddAlpha | Combine::MaskedAdd)
}

/// The ops that might draw a pass in this slot, the plainest first, and what each needs of the layer.
fn ways(pass: &Pass, slot: LayerSlot) -> Vec<(u32, Need)> {
    let is_team = is_template(&pass.color, &TEAM_COLOR);
    match (slot, pass.combine) {
        (LayerSlot::Diffuse, _) => vec![(op::ADD_NO_ALPHA, Need::Color)],
        (LayerSlot::EnvironmentMask, _) => vec![(op::ADD, Need::Color), (op::LERP, Need::Alpha)],
        // The environment's colour is always weighed by its alpha.
        (LayerSlot::Environment, Combine::Modulate) => vec![(op::MODULATE, Need::Product)],
        (LayerSlot::Environment, _) if adds(pass) => vec![(op::ADD, Need::Product)],
        (_, Combine::Alpha | Combine::MaskedAlpha) => vec![(op::LERP, Need::Both)],
        (_, Combine::Modulate2x) => vec![(op::MODULATE_2X, Need::Color)],
        (_, Combine::Modulate | Combine::Replace) => vec![(op::MODULATE, Need::Color)],
        _ if is_team => vec![(if is_emissive(slot) { op::TEAM_EMISSIVE } else { op::TEAM_DIFFUSE }, Need::Team)],
        _ => vec![(op::ADD_NO_ALPHA, Need::Color), (op::ADD, Need::Product)],
    }
}

/// The first way to draw a pass whose op is `shared`, if that is given.
fn solve(pass: &Pass, slot: LayerSlot, shared: Option<u32>, gain: f64) -> Result<(u32, Shading<'_>), Unsupported> {
    let mut fault = Unsupported::from("the decal and the environment share one blend mode");
    for (code, need) in ways(pass, slot).into_iter().filter(|way| shared.is_none_or(|shared| way.0 == shared)) {
        match Shading::of(pass, slot, need, if is_emissive(slot) && adds(pass) { gain } else { 1.0 }) {
            Ok(shading) => return Ok((code, shading)),
            Err(why) => fault = why,
        }
    }
    Err(fault)
}

/// Whether the game adds this pass after lighting.
pub fn glows(pass: &Pass) -> bool {
    adds(pass) && LAYERS.get(pass.slot).copied().is_some_and(is_emissive)
}

/// What the material's emissive multiplier could take off a pass.
fn gain_of(pass: &Pass) -> f64 {
    pass.tint[0] * if pass.combine == Combine::AddAlpha { pass.opacity } else { 1.0 }
}

pub fn check_pass(pass: &Pass) -> Result<(), Unsupported> {
    let Some(&slot) = LAYERS.get(pass.slot) else {
        let is_plain = matches!(pass.map, Map::White) && pass.tint == [1.0; 3];
        let fits = is_plain && is_template(&pass.color, &Template::VERTEX_COLOR);
        return Unsupported::when(!fits, "only the vertex colour comes after the environment");
    };
    Placement::of(pass, slot)?;
    // Passes for opacity come here as if for the first slot, and are told by having only an alpha.
    let has_alpha = pass.reads_texture_alpha() || pass.alpha.is_some();
    if pass.combine == Combine::Replace && has_alpha && pass.color.is_none() {
        return Shading::of(pass, LayerSlot::Alpha1, Need::Alpha, 1.0).map(drop);
    }
    solve(pass, slot, None, 1.0).or_else(|_| solve(pass, slot, None, gain_of(pass))).map(drop)
}

/// Whether the whole colour comes out multiplied by the vertex colour, which is all that the game can do with it.
fn vertex_color(passes: &[Pass]) -> Result<bool, Unsupported> {
    let (mut power, mut masked) = (0, 0);
    let mut is_even = true;
    for pass in passes {
        let own = u32::from(is_template(&pass.color, &Template::VERTEX_COLOR));
        match pass.combine {
            Combine::Replace => power = own,
            Combine::Modulate | Combine::Modulate2x => power += own,
            Combine::Mask => masked = own,
            _ => is_even &= own + masked == power,
        }
    }
    Unsupported::when(!is_even || power > 1, "the vertex colour multiplies all layers or none")?;
    Ok(power == 1)
}

impl<'a> Equation<'a> {
    /// It keeps the ops and the emissive multiplier of `origin`, where those will do.
    pub fn of(passes: &'a [Pass], origin: Option<&Standard>) -> Result<Self, Unsupported> {
        let in_slot = |slot| passes.iter().find(|pass| LAYERS.get(pass.slot) == Some(&slot));
        let emissive = [LayerSlot::Emissive1, LayerSlot::Emissive2].map(in_slot);
        // The second then acts on the first alone, which is all that there is over black.
        let is_over_black = passes.first().is_some_and(is_black_base) && in_slot(LayerSlot::Decal).is_none();
        let acts_on_all = |second: &Pass| adds(second) || is_over_black && second.combine == Combine::Modulate;
        let stops_adding = emissive[0].is_some_and(adds) && emissive[1].is_some_and(|second| !acts_on_all(second));
        Unsupported::when(stops_adding, "after an emissive layer that adds, the second can only add too")?;
        let replaces_later = passes.iter().skip(1).any(|pass| pass.combine == Combine::Replace);
        Unsupported::when(replaces_later, "only the first layer replaces what is below")?;
        let gains = emissive.into_iter().flatten().filter(|pass| adds(pass)).map(gain_of).filter(|&gain| gain > 0.0);
        let old_ops = origin.map(|origin| material::OPS.map(|at| origin.bytes.u32_at(at)));
        let with_gain = |gain| Self::with_gain(passes, gain, old_ops);
        let old_gain = origin.map(|origin| f64::from(origin.bytes.f32_at(material::EMISSIVE_MULTIPLIER)));
        let first = old_gain.filter(|&gain| gain > 0.0).and_then(|gain| with_gain(gain).ok());
        let first = first.map_or_else(|| with_gain(1.0), Ok);
        first.or_else(|fault| gains.into_iter().find_map(|gain| with_gain(gain).ok()).ok_or(fault))
    }

    fn with_gain(passes: &'a [Pass], gain: f64, old_ops: Option<[u32; 3]>) -> Result<Self, Unsupported> {
        let has_vertex_color = vertex_color(passes)?;
        let mut equation = Self { layers: Vec::new(), ops: [None; 3], emissive_multiplier: gain, has_vertex_color };
        // From the last, since the environment decides the op that the decal has to share.
        for (pass, &slot) in passes.iter().rev().filter_map(|pass| Some((pass, LAYERS.get(pass.slot)?))) {
            let place = match slot {
                LayerSlot::Diffuse => None,
                LayerSlot::Emissive1 => Some(1),
                LayerSlot::Emissive2 => Some(2),
                _ => Some(0),
            };
            let shared = place.and_then(|place| equation.ops[place]);
            // The decal's op may have to suit the environment, so only the emissive layers ask for their old ones.
            let old = place.zip(old_ops).filter(|_| is_emissive(slot)).map(|(place, ops)| ops[place]);
            let (code, shading) =
                solve(pass, slot, shared.or(old), gain).or_else(|_| solve(pass, slot, shared, gain))?;
            if let Some(place) = place {
                equation.ops[place] = Some(code);
            }
            equation.layers.push((slot, shading));
        }
        equation.move_fresnel_to_mask()?;
        if !equation.layers.iter().any(|(slot, _)| *slot == LayerSlot::Diffuse) {
            // Passes start from white, and the game from black.
            equation.layers.push((LayerSlot::Diffuse, Shading::white(None)));
        }
        Ok(equation)
    }

    /// On the environment itself, fresnel would act on both colour and alpha, and so twice.
    fn move_fresnel_to_mask(&mut self) -> Result<(), Unsupported> {
        let moved = self.layers.iter_mut().find_map(|(_, shading)| shading.mask_fresnel.take());
        match (moved, self.layers.iter_mut().find(|(slot, _)| *slot == LayerSlot::EnvironmentMask)) {
            (None, _) => {}
            (Some(_), Some((_, mask))) if mask.fresnel.is_some() => return Err("a reflection has one fresnel".into()),
            (fresnel, Some((_, mask))) => mask.fresnel = fresnel,
            (fresnel, None) => self.layers.push((LayerSlot::EnvironmentMask, Shading::white(fresnel))),
        }
        Ok(())
    }
}
