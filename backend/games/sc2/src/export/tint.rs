//! Tinting a standard material with as few changes as will do.
//!
//! The tint goes into each layer that brings a colour. Where one cannot take it, a constant layer multiplies instead.

use fourpass_kit::textures::is_opaque;
use fourpass_kit::{Job, Setback, Shipment};
use fourpass_nodes::games::sc2::LayerSlot::{self, Decal, Diffuse, Emissive1, Emissive2, Environment};

use super::textures::{add_tinted, plain_image};
use crate::m3::file::Record;
use crate::m3::layer::{self, Anim, Layer, channel, flag};
use crate::m3::material::{self, OPS, Standard, op};

type Tint = [f64; 3];
const NO_TINT: Tint = [1.0; 3];

/// What one layer has to be multiplied by.
#[derive(Clone, Copy)]
struct Share {
    slot: LayerSlot,
    op: u32,
    tint: Tint,
}

/// `color` is for what is lit, and `emissive` for what is added after.
pub fn tint(
    standard: &mut Standard,
    color: Tint,
    emissive: Tint,
    job: &Job,
    shipment: &mut Shipment,
) -> Result<(), Setback> {
    let is_base = |share: &Share| matches!(share.slot, Diffuse | Decal);
    let mut shares = share_out(standard, color, emissive);
    if shares.iter().any(|share| is_base(share) && !share.fits(standard, job)) {
        filter_base(standard, color)?;
        shares = share_out(standard, color, emissive);
        shares.retain(|share| !is_base(share));
    }
    let is_stuck = |share: &Share| share.slot == Emissive1 && share.op != op::LERP && !share.fits(standard, job);
    if shares.iter().any(is_stuck) && !standard.layers.contains_key(&Emissive2) {
        // After one that adds, the second acts on the first alone.
        add_filter(standard, Emissive2, OPS[2], emissive);
        shares.retain(|share| share.slot != Emissive1);
    }
    if is_grey(emissive) && [Emissive1, Emissive2].iter().any(|&slot| starts_sum(standard, slot)) {
        let multiplier = standard.bytes.f32_at(material::EMISSIVE_MULTIPLIER) * emissive[0] as f32;
        standard.bytes.put_floats(material::EMISSIVE_MULTIPLIER, &[multiplier]);
    }
    shares.into_iter().try_for_each(|share| share.apply(standard, job, shipment))
}

fn is_grey(tint: Tint) -> bool {
    tint == [tint[0]; 3]
}

fn emissive_op(standard: &Standard, slot: LayerSlot) -> u32 {
    standard.bytes.u32_at(OPS[if slot == Emissive1 { 1 } else { 2 }])
}

/// From the first that adds, emissive layers make a sum of their own, which has a multiplier.
fn starts_sum(standard: &Standard, slot: LayerSlot) -> bool {
    standard.layers.contains_key(&slot)
        && !matches!(emissive_op(standard, slot), op::MODULATE | op::MODULATE_2X | op::LERP)
}

/// A layer that only multiplies has no share, and the sum's multiplier takes a grey one.
fn share_out(standard: &Standard, color: Tint, emissive: Tint) -> Vec<Share> {
    let shared_op = standard.bytes.u32_at(OPS[0]);
    let mut shares = vec![(Diffuse, op::ADD_NO_ALPHA, color), (Decal, shared_op, color)];
    let (of_sum, mut is_summed) = (if is_grey(emissive) { NO_TINT } else { emissive }, false);
    for slot in [Emissive1, Emissive2] {
        is_summed |= starts_sum(standard, slot);
        shares.push((slot, emissive_op(standard, slot), if is_summed { of_sum } else { color }));
    }
    match shared_op {
        op::ADD => shares.push((Environment, op::ADD, emissive)),
        op::LERP => shares.push((Environment, op::LERP, color)),
        _ => {}
    }
    shares.retain(|(slot, op, tint)| {
        standard.layers.contains_key(slot) && *tint != NO_TINT && !matches!(*op, op::MODULATE | op::MODULATE_2X)
    });
    shares.into_iter().map(|(slot, op, tint)| Share { slot, op, tint }).collect()
}

/// Multiplies the diffuse layer and the decal by a constant in the next slot that is free, or can be made so.
fn filter_base(standard: &mut Standard, tint: Tint) -> Result<(), Setback> {
    let has = |slot| standard.layers.contains_key(&slot);
    if !has(Decal) && !has(Environment) {
        add_filter(standard, Decal, OPS[0], tint);
        return Ok(());
    }
    if has(Emissive1) && has(Emissive2) {
        return Err(Setback::NeedsFit);
    }
    if let Some(first) = standard.layers.remove(&Emissive1) {
        standard.layers.insert(Emissive2, first);
        let first_op = emissive_op(standard, Emissive1);
        standard.bytes.put_u32(OPS[2], first_op);
    }
    add_filter(standard, Emissive1, OPS[1], tint);
    Ok(())
}

fn add_filter(standard: &mut Standard, slot: LayerSlot, op_at: usize, tint: Tint) {
    let (mut layer, peak) = (Layer::default(), tint.into_iter().fold(1.0, f64::max));
    layer.set_flag(flag::CONSTANT, true);
    layer.set_flag(flag::CLAMP, false);
    scale(&mut layer, layer::COLOR, &tint.map(|part| part / peak));
    scale(&mut layer, layer::MULTIPLY, &[peak]);
    standard.layers.insert(slot, layer);
    standard.bytes.put_u32(op_at, op::MODULATE);
}

impl Share {
    /// A layer's multiply scales its alpha too, so this is for those whose alpha is not read.
    fn goes_in_multiply(self, layer: &Layer) -> bool {
        is_grey(self.tint) && self.op == op::ADD_NO_ALPHA && !layer.tracks.contains_key(&layer::MULTIPLY)
    }

    /// Whether the layer's colour is in proportion to its texels or its constant, and those can be changed.
    fn fits(&self, standard: &Standard, job: &Job) -> bool {
        let layer = &standard.layers[&self.slot];
        let (channel, image) = (layer.bytes.u32_at(layer::CHANNEL), plain_image(job, layer));
        let has_holes = !image.and_then(|image| image.pixels()).is_some_and(is_opaque);
        let shows_team = matches!(self.op, op::TEAM_EMISSIVE | op::TEAM_DIFFUSE)
            || self.slot == Diffuse && channel != channel::RGB && has_holes;
        let clips = layer.has(flag::CLAMP) && values(layer, layer::MULTIPLY).any(|factor| factor > 1.0);
        let is_shifted = layer.has(flag::INVERT) || values(layer, layer::ADD).any(|term| term != 0.0);
        let has_place = layer.is_constant() || self.goes_in_multiply(layer) || image.is_some();
        let is_in_range = self.tint.iter().all(|&part| part <= 1.0);
        matches!(channel, channel::RGB | channel::RGBA)
            && has_place
            && is_in_range
            && !(shows_team || clips || is_shifted)
    }

    fn apply(self, standard: &mut Standard, job: &Job, shipment: &mut Shipment) -> Result<(), Setback> {
        if !self.fits(standard, job) {
            return Err(Setback::NeedsFit);
        }
        let layer = standard.layers.get_mut(&self.slot).expect("only layers in use have a share");
        if layer.is_constant() {
            scale(layer, layer::COLOR, &self.tint);
        } else if self.goes_in_multiply(layer) {
            scale(layer, layer::MULTIPLY, &self.tint[..1]);
        } else {
            layer.path = add_tinted(job, layer, self.tint, shipment)?;
        }
        Ok(())
    }
}

/// Those that a field of one number takes.
fn values(layer: &Layer, anim: Anim) -> impl Iterator<Item = f32> {
    let keys = layer.tracks.get(&anim).into_iter().flat_map(|track| &track.keys);
    keys.map(|key| key.1[0]).chain(anim.value(&layer.bytes))
}

/// Multiplies the first components of a field, and of its keys.
fn scale(layer: &mut Layer, anim: Anim, factors: &[f64]) {
    let (mut value, mut track) = (anim.value(&layer.bytes), layer.tracks.get(&anim).cloned());
    let keys = track.iter_mut().flat_map(|track| &mut track.keys).map(|key| &mut key.1);
    for numbers in keys.chain([&mut value]) {
        numbers.iter_mut().zip(factors).for_each(|(number, factor)| *number *= *factor as f32);
    }
    layer.set(anim, &value, track);
}
