//! Texture reads at sixteen points at once.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64};
use fourpass_graph::ir::{Sampler, Wrap};
use fourpass_image::Texture;
use image::RgbaImage;

use super::maths::{Floats, LANES, splat};

type Ints<S> = i32x16<S>;

pub struct Reader<'a> {
    texture: &'a Texture,
    sampler: Sampler,
    channels: [bool; 4],
    /// Neighbouring points mostly read the same layer and level.
    recent: ([usize; 2], &'a RgbaImage),
}

/// The two texels that a coordinate lies between, and their weights.
struct Pair<S: Simd> {
    texels: [Ints<S>; 2],
    weights: [Floats<S>; 2],
}

impl<'a> Reader<'a> {
    pub fn new(texture: &'a Texture, sampler: Sampler, channels: [bool; 4]) -> Self {
        Self { texture, sampler, channels, recent: ([0; 2], texture.image(0, 0)) }
    }

    /// The operands are in the ranges that [`Kind::Sample`](crate::lower::Kind::Sample) states.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, [u, v, layer, level]: [Floats<S>; 4]) -> [Floats<S>; 4] {
        let zero = splat(u.simd, 0.0);
        let mut sums = [zero; 4];
        let mut pending = (1_u64 << LANES) - 1;
        while pending != 0 {
            let this_layer = layer[pending.trailing_zeros() as usize];
            let is_here = layer.simd_eq(this_layer);
            pending &= !is_here.to_bitmask();
            let (finest, coarsest) = if level.simd_eq(level[0]).all_true() {
                (level[0], level[0])
            } else {
                (level.reduce_min(), level.reduce_max())
            };
            for this_level in finest as u32..coarsest.ceil() as u32 + 1 {
                let nearness = (-(level - this_level as f32).abs() + 1.0).max(0.0);
                let place = [this_layer as usize, this_level as usize];
                if self.recent.0 != place {
                    self.recent = (place, self.texture.image(place[0], place[1]));
                }
                self.add_level(u, v, is_here.select(nearness, zero), &mut sums);
            }
        }
        // Each channel was summed where it lies in the texel. Dividing keeps a full one exactly 1.
        [sums[0] / 255.0, sums[1] / (255.0 * 256.0), sums[2] / (255.0 * 65536.0), sums[3] / 255.0]
    }

    #[inline(always)]
    fn add_level<S: Simd>(&self, u: Floats<S>, v: Floats<S>, weight: Floats<S>, sums: &mut [Floats<S>; 4]) {
        let image = self.recent.1;
        let texels = image.as_chunks().0;
        let is_smooth = self.sampler.filter.is_smooth();
        let across = pair(u, image.width(), self.sampler.wrap[0], is_smooth);
        let down = pair(v, image.height(), self.sampler.wrap[1], is_smooth);
        for row in 0..2 {
            let row_weight = down.weights[row] * weight;
            // Nearest filtering, and points that lie on texel centres, need only one of each pair.
            if row_weight.simd_eq(0.0).all_true() {
                continue;
            }
            let start = down.texels[row] * image.width() as i32;
            for column in 0..2 {
                let weight = across.weights[column] * row_weight;
                if weight.simd_eq(0.0).all_true() {
                    continue;
                }
                let bits = fetch(texels, start + across.texels[column]);
                let parts = [bits & 0xFF, bits & 0xFF00, bits & 0xFF_0000, (bits >> 24) & 0xFF];
                for channel in 0..4 {
                    if self.channels[channel] {
                        sums[channel] = parts[channel].to_float::<Floats<S>>().mul_add(weight, sums[channel]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn pair<S: Simd>(coordinate: Floats<S>, size: u32, wrap: Wrap, is_smooth: bool) -> Pair<S> {
    let (zero, last) = (splat(coordinate.simd, 0.0), splat(coordinate.simd, size as f32 - 1.0));
    let at = coordinate.mul_add(size as f32, if is_smooth { -0.5 } else { 0.0 });
    let (low, high) = (at.floor(), at.floor() + 1.0);
    let fraction = if is_smooth { at - low } else { zero };
    let mut weights = [-fraction + 1.0, fraction];
    if wrap == Wrap::Border {
        weights[0] = (low.simd_lt(zero) | low.simd_gt(last)).select(zero, weights[0]);
        weights[1] = (high.simd_lt(zero) | high.simd_gt(last)).select(zero, weights[1]);
    }
    let (before, after) = if wrap == Wrap::Repeat { (last, zero) } else { (zero, last) };
    let low = low.simd_lt(zero).select(before, low.min(last));
    let high = high.simd_gt(last).select(after, high.max(zero));
    Pair { texels: [low.to_int(), high.to_int()], weights }
}

#[inline(always)]
fn fetch<S: Simd>(texels: &[[u8; 4]], index: Ints<S>) -> Ints<S> {
    let simd = index.simd;
    // Along a row the texels lie close together. Where one register holds them all, a shuffle beats a gather.
    if S::f32s::LEN == LANES {
        let first = index[0].min(index[LANES - 1]);
        let within = (index - first).cast_unsigned();
        if let Some(window) = texels.get(first as usize..first as usize + 2 * LANES)
            && within.simd_lt(2 * LANES as u32).all_true()
        {
            let (low, high) = window.as_flattened().split_at(4 * LANES);
            let bytes = (within * 0x0404_0404 + 0x0302_0100).to_bytes();
            return u8x64::from_slice(simd, low).concat_swizzle_dyn(u8x64::from_slice(simd, high), bytes).bitcast();
        }
    }
    let last = texels.len().checked_sub(1).expect("a texture has texels");
    let mut found = index.to_array();
    for texel in &mut found {
        *texel = i32::from_le_bytes(texels[(*texel as u32 as usize).min(last)]);
    }
    Ints::load_array(simd, found)
}
