//! Tinting a standard material with as few changes as will do.
//!
//! The tint goes into each layer that brings a colour. Where one cannot take it, it goes into a later layer that
//! multiplies, and if there is none, a constant one is added.

use fourpass_kit::textures::is_opaque;
use fourpass_kit::{Job, Setback, Shipment};
use fourpass_nodes::games::sc2::LayerSlot::{self, Decal, Diffuse, Emissive1, Emissive2, Environment};

use super::imported::draws_graph;
use super::textures::{add_recoloured, plain_image};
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

/// The textures that may take a tint.
#[derive(Clone, Copy, PartialEq)]
enum Bakes {
    /// Those whose layer's colour is in proportion to its texels. That is exact.
    Proportional,
    /// Also those whose layer inverts, shifts or clips them. Each texel becomes the one that gives the tinted colour,
    /// but there may be none, and clipping comes after filtering.
    Adjusted,
}

/// `color` is for what is lit, and `emissive` for what is added after.
pub fn tint(
    standard: &mut Standard,
    [color, emissive]: [Tint; 2],
    job: &Job,
    shipment: &mut Shipment,
) -> Result<(), Setback> {
    let only_adjusted =
        |share: &Share| !share.fits(standard, job, Bakes::Proportional) && share.fits(standard, job, Bakes::Adjusted);
    if share_out(standard, color, emissive).iter().any(only_adjusted) {
        let (mut tried, mut its_files) = (standard.clone(), shipment.clone());
        if spread(&mut tried, [color, emissive], Bakes::Adjusted, job, &mut its_files).is_ok()
            && draws_graph(&tried, job, &its_files)
        {
            (*standard, *shipment) = (tried, its_files);
            return Ok(());
        }
    }
    spread(standard, [color, emissive], Bakes::Proportional, job, shipment)
}

fn spread(
    standard: &mut Standard,
    [color, emissive]: [Tint; 2],
    bakes: Bakes,
    job: &Job,
    shipment: &mut Shipment,
) -> Result<(), Setback> {
    let is_base = |share: &Share| matches!(share.slot, Diffuse | Decal);
    let mut shares = share_out(standard, color, emissive);
    if shares.iter().any(|share| is_base(share) && !share.fits(standard, job, bakes)) {
        let later = [Decal, Emissive1].into_iter().find_map(|slot| Share::of_filter(standard, slot, color, job));
        if later.is_none() {
            filter_base(standard, color)?;
        }
        shares = share_out(standard, color, emissive);
        shares.retain(|share| !is_base(share));
        shares.extend(later);
    }
    let is_stuck = |share: &Share| share.slot == Emissive1 && share.op != op::LERP && !share.fits(standard, job, bakes);
    if shares.iter().any(|share| is_stuck(share) && !multiplies(share.op)) {
        // After one that adds, the second acts on the first alone.
        if standard.layers.contains_key(&Emissive2) {
            shares.push(Share::of_filter(standard, Emissive2, emissive, job).ok_or(Setback::NeedsFit)?);
        } else {
            add_filter_after(standard, Emissive1, emissive)?;
        }
        shares.retain(|share| share.slot != Emissive1);
    }
    if is_grey(emissive) && [Emissive1, Emissive2].iter().any(|&slot| starts_sum(standard, slot)) {
        let multiplier = standard.bytes.f32_at(material::EMISSIVE_MULTIPLIER) * emissive[0] as f32;
        standard.bytes.put_floats(material::EMISSIVE_MULTIPLIER, &[multiplier]);
    }
    shares.into_iter().try_for_each(|share| share.apply(standard, job, bakes, shipment))
}

fn multiplies(op: u32) -> bool {
    matches!(op, op::MODULATE | op::MODULATE_2X)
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
    shares.retain(|(slot, op, tint)| standard.layers.contains_key(slot) && *tint != NO_TINT && !multiplies(*op));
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

/// Multiplies a layer that cannot take a tint by a constant one.
pub fn add_filter_after(standard: &mut Standard, slot: LayerSlot, tint: Tint) -> Result<(), Setback> {
    match slot {
        Diffuse => filter_base(standard, tint),
        Emissive1 if !standard.layers.contains_key(&Emissive2) => {
            add_filter(standard, Emissive2, OPS[2], tint);
            Ok(())
        }
        _ => Err(Setback::NeedsFit),
    }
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
    /// The whole tint, for the decal or emissive layer in this slot, if it multiplies and can take that.
    fn of_filter(standard: &Standard, slot: LayerSlot, tint: Tint, job: &Job) -> Option<Self> {
        let op = if slot == Decal { standard.bytes.u32_at(OPS[0]) } else { emissive_op(standard, slot) };
        let share = Self { slot, op, tint };
        (standard.layers.contains_key(&slot) && multiplies(op) && share.fits(standard, job, Bakes::Proportional))
            .then_some(share)
    }

    /// A layer's multiply scales its alpha too, so this is for those whose op reads only one of the two.
    fn goes_in_multiply(self, layer: &Layer) -> bool {
        let reads_both = matches!(self.op, op::ADD | op::LERP);
        is_grey(self.tint) && !reads_both && !layer.tracks.contains_key(&layer::MULTIPLY) && is_proportional(layer)
    }

    /// Whether it can go in the layer's multiply, its constant or its texels.
    fn fits(&self, standard: &Standard, job: &Job, bakes: Bakes) -> bool {
        let layer = &standard.layers[&self.slot];
        let adds_team = matches!(self.op, op::TEAM_EMISSIVE | op::TEAM_DIFFUSE);
        let has_own_color = has_own_color(standard, self.slot, job) && !adds_team;
        let is_still = [layer::MULTIPLY, layer::ADD].iter().all(|anim| !layer.tracks.contains_key(anim));
        let has_place = match plain_image(job, layer) {
            Some(_) => is_proportional(layer) || bakes == Bakes::Adjusted && is_still,
            None => is_proportional(layer) && layer.is_constant(),
        };
        self.tint.iter().all(|&part| part <= 1.0) && (self.goes_in_multiply(layer) || has_own_color && has_place)
    }

    fn apply(self, standard: &mut Standard, job: &Job, bakes: Bakes, shipment: &mut Shipment) -> Result<(), Setback> {
        if !self.fits(standard, job, bakes) {
            return Err(Setback::NeedsFit);
        }
        let layer = standard.layers.get_mut(&self.slot).expect("only layers in use have a share");
        if self.goes_in_multiply(layer) {
            scale(layer, layer::MULTIPLY, &self.tint[..1]);
        } else if layer.is_constant() {
            scale(layer, layer::COLOR, &self.tint);
        } else {
            layer.path = add_recoloured(job, layer, &self.tint.map(|factor| tinting_table(layer, factor)), shipment)?;
        }
        Ok(())
    }
}

/// Whether a layer gives the red, green and blue that it holds, and not one channel or the team's colour.
pub fn has_own_color(standard: &Standard, slot: LayerSlot, job: &Job) -> bool {
    let layer = &standard.layers[&slot];
    let has_holes = || !plain_image(job, layer).and_then(|image| image.pixels()).is_some_and(is_opaque);
    match layer.bytes.u32_at(layer::CHANNEL) {
        channel::RGB => true,
        channel::RGBA => slot != Diffuse || !has_holes(),
        _ => false,
    }
}

/// Whether the layer's value is in proportion to its texels and to its multiply.
fn is_proportional(layer: &Layer) -> bool {
    let clips = layer.has(flag::CLAMP) && values(layer, layer::MULTIPLY).any(|factor| factor > 1.0);
    !clips && !layer.has(flag::INVERT) && values(layer, layer::ADD).all(|term| term == 0.0)
}

/// For each level of a texel, the one that makes the layer's value `factor` times as much, or the nearest.
fn tinting_table(layer: &Layer, factor: f64) -> [u8; 256] {
    let [multiply, add] = [layer::MULTIPLY, layer::ADD].map(|anim| f64::from(anim.value(&layer.bytes)[0]));
    let turned = |texel: f64| if layer.has(flag::INVERT) { 1.0 - texel } else { texel };
    std::array::from_fn(|level| {
        if is_proportional(layer) || factor == 1.0 {
            return (level as f64 * factor).round() as u8;
        }
        let value = turned(level as f64 / 255.0) * multiply + add;
        let wanted = factor * if layer.has(flag::CLAMP) { value.clamp(0.0, 1.0) } else { value };
        (turned((wanted - add) / multiply) * 255.0).round() as u8
    })
}

/// Those that a field of one number takes.
fn values(layer: &Layer, anim: Anim) -> impl Iterator<Item = f32> {
    let keys = layer.tracks.get(&anim).into_iter().flat_map(|track| &track.keys);
    keys.map(|key| key.1[0]).chain(anim.value(&layer.bytes))
}

/// Multiplies the first components of a field, and of its keys.
pub fn scale(layer: &mut Layer, anim: Anim, factors: &[f64]) {
    let (mut value, mut track) = (anim.value(&layer.bytes), layer.tracks.get(&anim).cloned());
    let keys = track.iter_mut().flat_map(|track| &mut track.keys).map(|key| &mut key.1);
    for numbers in keys.chain([&mut value]) {
        numbers.iter_mut().zip(factors).for_each(|(number, factor)| *number *= *factor as f32);
    }
    layer.set(anim, &value, track);
}
