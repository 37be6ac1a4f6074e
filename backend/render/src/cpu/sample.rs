//! Texture reads over a span.
//!
//! Texels that lie close together in a row are read and weighed at once. Scattered ones take three short loops for each
//! mip level: find them, fetch them, weigh them. The processor overlaps the turns of a short loop, which hides most of
//! the wait for memory.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64};
use fourpass_graph::ir::{Sampler, Wrap};
use fourpass_image::Texture;
use image::RgbaImage;

use super::machine::{Block, Blocks, Lanes};
use super::maths::{Floats, LANES, splat};

type Ints<S> = i32x16<S>;
type Texel = [u8; 4];

/// Each channel is summed where it lies in the texel.
pub const CHANNEL_SCALES: [f32; 4] = [1.0 / 255.0, 1.0 / 255.0 / 256.0, 1.0 / 255.0 / 65536.0, 1.0 / 255.0];

pub struct Read<'a> {
    pub texture: &'a Texture,
    pub sampler: Sampler,
    /// u, v, layer and level, in the ranges that [`Kind::Sample`](crate::lower::Kind::Sample) states.
    pub place: [Lanes<'a>; 4],
    pub blocks: usize,
    pub wants_alpha: bool,
}

/// What sixteen points read from one row each: a texel, and the one to its right.
#[repr(C, align(64))]
struct Taps {
    left: [i32; LANES],
    right: [i32; LANES],
    weights: [Block; 2],
    texels: [[Texel; 2]; LANES],
    block: usize,
    /// A bit for each point whose right texel does not follow its left one.
    wrapped: u64,
}

#[derive(Default)]
pub struct Reader {
    taps: Vec<Taps>,
    /// Red, green, blue and alpha, before [`CHANNEL_SCALES`].
    pub sums: Vec<[Block; 4]>,
}

/// The two texels that a coordinate lies between, and their weights.
struct Pair<S: Simd> {
    texels: [Ints<S>; 2],
    weights: [Floats<S>; 2],
}

impl Reader {
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, read: &Read) {
        let [.., layers, levels] = read.place;
        self.sums.clear();
        self.sums.resize(read.blocks, [Block([0.0; LANES]); 4]);
        let [finest, coarsest] = range_above(simd, levels, read.blocks, -1.0);
        let [mut layer, last_layer] = range_above(simd, layers, read.blocks, -1.0);
        while layer <= last_layer {
            for level in finest as usize..coarsest.ceil() as usize + 1 {
                let image = read.texture.image(layer as usize, level);
                self.find(simd, read, image, layer, level as f32);
                self.taps.iter_mut().for_each(|taps| taps.fetch(image.as_chunks().0));
                self.weigh(simd, read.wants_alpha);
            }
            [layer, _] = range_above(simd, layers, read.blocks, layer);
        }
    }

    /// Adds up the close texels of one layer and level, and lists the rows of scattered ones.
    #[inline(always)]
    fn find<S: Simd>(&mut self, simd: S, read: &Read, image: &RgbaImage, layer: f32, level: f32) {
        let ([u, v, layers, levels], zero) = (read.place, splat(simd, 0.0));
        let (Sampler { wrap, filter }, (width, height)) = (read.sampler, image.dimensions());
        let is_smooth = filter.is_smooth();
        let last_window = (width * height) as i32 - 2 * LANES as i32;
        self.taps.clear();
        self.taps.reserve(2 * read.blocks);
        for block in 0..read.blocks {
            let nearness = (-(levels.at(simd, block) - level).abs() + 1.0).max(0.0);
            let weight = layers.at(simd, block).simd_eq(layer).select(nearness, zero);
            if weight.simd_eq(zero).all_true() {
                continue;
            }
            let across = pair(u.at(simd, block), width, wrap[0], is_smooth);
            let down = pair(v.at(simd, block), height, wrap[1], is_smooth);
            let wrapped = across.texels[1].simd_ne(across.texels[0] + 1).to_bitmask();
            let is_on_texels = across.weights[1].simd_eq(zero).all_true();
            for row in 0..2 {
                let weight = down.weights[row] * weight;
                // Nearest filtering, and points that lie on texel centres, need only one row.
                if weight.simd_eq(zero).all_true() {
                    continue;
                }
                let start = down.texels[row] * width as i32;
                let (left, right) = (start + across.texels[0], start + across.texels[1]);
                // Along a row the texels lie close together. Where two registers hold them all, a shuffle fetches them.
                let first = left[0].min(last_window);
                let is_close = S::f32s::LEN == LANES
                    && (wrapped == 0 || is_on_texels)
                        & (first >= 0)
                        & (left - first).cast_unsigned().simd_lt(2 * LANES as u32 - 1).all_true();
                let weights = [across.weights[0] * weight, across.weights[1] * weight];
                if is_close {
                    let (low, high) = halves(simd, &image.as_raw()[4 * first as usize..][..8 * LANES]);
                    let bytes = (left - first) * 0x0404_0404 + 0x0302_0100;
                    let on_left = low.concat_swizzle_dyn(high, bytes.to_bytes()).bitcast();
                    if is_on_texels {
                        add(&mut self.sums[block], [(on_left, weights[0])], read.wants_alpha);
                    } else {
                        let on_right = low.concat_swizzle_dyn(high, (bytes + 0x0404_0404).to_bytes()).bitcast();
                        add(&mut self.sums[block], [(on_left, weights[0]), (on_right, weights[1])], read.wants_alpha);
                    }
                    continue;
                }
                let (left, right, texels) = (left.to_array(), right.to_array(), [[[0; 4]; 2]; LANES]);
                let weights = [Block(weights[0].to_array()), Block(weights[1].to_array())];
                self.taps.push(Taps { left, right, weights, texels, block, wrapped });
            }
        }
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, wants_alpha: bool) {
        for taps in &self.taps {
            let (low, high) = halves(simd, taps.texels.as_flattened().as_flattened());
            let (left, right) = low.bitcast::<Ints<S>>().deinterleave(high.bitcast::<Ints<S>>());
            let (on_left, on_right) =
                (Floats::load_array(simd, taps.weights[0].0), Floats::load_array(simd, taps.weights[1].0));
            add(&mut self.sums[taps.block], [(left, on_left), (right, on_right)], wants_alpha);
        }
    }
}

/// Adds texels, each times its weight, to the sums of their channels.
#[inline(always)]
fn add<S: Simd, const N: usize>(sums: &mut [Block; 4], weighted: [(Ints<S>, Floats<S>); N], wants_alpha: bool) {
    for (channel, sum) in sums.iter_mut().enumerate() {
        if channel < 3 || wants_alpha {
            let mut total = Floats::load_array(weighted[0].0.simd, sum.0);
            for &(texels, weight) in &weighted {
                total = part(texels, channel).mul_add(weight, total);
            }
            sum.0 = total.to_array();
        }
    }
}

impl Taps {
    /// Two texels to a load. Gather instructions are no quicker, and much slower on many processors.
    #[inline(always)]
    fn fetch(&mut self, texels: &[Texel]) {
        let Some(last_pair) = texels.len().checked_sub(2) else {
            self.texels = [[texels[0]; 2]; LANES];
            return;
        };
        for (found, &left) in self.texels.iter_mut().zip(&self.left) {
            let left = (left as u32 as usize).min(last_pair);
            *found = [texels[left], texels[left + 1]];
        }
        let mut wrapped = self.wrapped;
        while wrapped != 0 {
            let lane = wrapped.trailing_zeros() as usize;
            self.texels[lane] = [texels[self.left[lane] as usize], texels[self.right[lane] as usize]];
            wrapped &= wrapped - 1;
        }
    }
}

#[inline(always)]
fn halves<S: Simd>(simd: S, bytes: &[u8]) -> (u8x64<S>, u8x64<S>) {
    let (low, high) = bytes.split_at(4 * LANES);
    (u8x64::from_slice(simd, low), u8x64::from_slice(simd, high))
}

#[inline(always)]
fn part<S: Simd>(texels: Ints<S>, channel: usize) -> Floats<S> {
    if channel == 3 { (texels >> 24) & 0xFF } else { texels & (0xFF << (8 * channel)) }.to_float()
}

/// The least value above `floor`, or infinity, and the greatest of all.
#[inline(always)]
fn range_above<S: Simd>(simd: S, values: Lanes, blocks: usize, floor: f32) -> [f32; 2] {
    if let Lanes::All(value) = values {
        return [if value > floor { value } else { f32::INFINITY }, value];
    }
    let (mut least, mut greatest) = (splat(simd, f32::INFINITY), splat(simd, 0.0));
    for block in 0..blocks {
        let values = values.at(simd, block);
        (least, greatest) = (values.simd_gt(floor).select(least.min(values), least), greatest.max(values));
    }
    [least.reduce_min(), greatest.reduce_max()]
}

#[inline(always)]
fn pair<S: Simd>(coordinate: Floats<S>, size: u32, wrap: Wrap, is_smooth: bool) -> Pair<S> {
    let (zero, last) = (splat(coordinate.simd, 0.0), splat(coordinate.simd, size as f32 - 1.0));
    let mut at = if is_smooth { coordinate.mul_add(size as f32, -0.5) } else { (coordinate * size as f32).floor() };
    if matches!(wrap, Wrap::Clamp | Wrap::Mirror) {
        at = at.max(zero).min(last);
    }
    let (low, high) = (at.floor(), at.floor() + 1.0);
    let mut weights = [high - at, at - low];
    if wrap == Wrap::Border {
        weights[0] = (low.simd_lt(zero) | low.simd_gt(last)).select(zero, weights[0]);
        weights[1] = (high.simd_lt(zero) | high.simd_gt(last)).select(zero, weights[1]);
    }
    let (low, high) = (low.simd_lt(zero).select(last, low.min(last)), high.simd_gt(last).select(zero, high.max(zero)));
    Pair { texels: [low.to_int(), high.to_int()], weights }
}
