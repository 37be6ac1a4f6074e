//! Texture reads over a span.
//!
//! Each mip level takes three short loops: find the texels, fetch them, weigh them. The processor overlaps the turns
//! of a short loop, which hides most of the wait for memory.

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u8x64};
use fourpass_graph::ir::{Sampler, Wrap};
use fourpass_image::Texture;
use image::RgbaImage;

use super::machine::{Block, Blocks, Lanes, SPAN};
use super::maths::{Floats, LANES, splat};

type Ints<S> = i32x16<S>;
type Texel = [u8; 4];

const BLOCKS: usize = SPAN / LANES;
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
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Taps {
    left: [i32; LANES],
    right: [i32; LANES],
    weights: [Block; 2],
    texels: [[Texel; 2]; LANES],
    block: usize,
    /// A bit for each point whose right texel does not follow its left one.
    wrapped: u64,
    /// Where 32 texels start that hold all of them, or [`SCATTERED`].
    window: usize,
}

const SCATTERED: usize = usize::MAX;

#[derive(bytemuck::Zeroable)]
pub struct Reader {
    taps: [Taps; 2 * BLOCKS],
    /// Red, green, blue and alpha, before [`CHANNEL_SCALES`].
    pub sums: [[Block; 4]; BLOCKS],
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
        self.sums[..read.blocks].fill([Block([0.0; LANES]); 4]);
        let [finest, coarsest] = range_above(simd, levels, read.blocks, -1.0);
        let [mut layer, last_layer] = range_above(simd, layers, read.blocks, -1.0);
        while layer <= last_layer {
            for level in finest as usize..coarsest.ceil() as usize + 1 {
                let image = read.texture.image(layer as usize, level);
                let count = self.find(simd, read, image, layer, level as f32);
                let texels = image.as_chunks().0;
                self.taps[..count]
                    .iter_mut()
                    .filter(|taps| taps.window == SCATTERED)
                    .for_each(|taps| taps.fetch(texels));
                self.weigh(simd, count, texels, read.wants_alpha);
            }
            [layer, _] = range_above(simd, layers, read.blocks, layer);
        }
    }

    /// Lists the rows that count at one layer and level, and says how many there are.
    #[inline(always)]
    fn find<S: Simd>(&mut self, simd: S, read: &Read, image: &RgbaImage, layer: f32, level: f32) -> usize {
        let ([u, v, layers, levels], zero) = (read.place, splat(simd, 0.0));
        let (Sampler { wrap, filter }, (width, height)) = (read.sampler, image.dimensions());
        let is_smooth = filter.is_smooth();
        let last_window = (width * height) as i32 - 2 * LANES as i32;
        let mut count = 0;
        for block in 0..read.blocks {
            let nearness = (-(levels.at(simd, block) - level).abs() + 1.0).max(0.0);
            let weight = layers.at(simd, block).simd_eq(layer).select(nearness, zero);
            if weight.simd_eq(zero).all_true() {
                continue;
            }
            let across = pair(u.at(simd, block), width, wrap[0], is_smooth);
            let down = pair(v.at(simd, block), height, wrap[1], is_smooth);
            let wrapped = across.texels[1].simd_ne(across.texels[0] + 1).to_bitmask();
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
                    && (wrapped == 0)
                        & (first >= 0)
                        & (left - first).cast_unsigned().simd_lt(2 * LANES as u32 - 1).all_true();
                let taps = &mut self.taps[count];
                (taps.left, taps.right, taps.block, taps.wrapped) = (left.to_array(), right.to_array(), block, wrapped);
                taps.weights =
                    [Block((across.weights[0] * weight).to_array()), Block((across.weights[1] * weight).to_array())];
                taps.window = if is_close { first as usize } else { SCATTERED };
                count += 1;
            }
        }
        count
    }

    #[inline(always)]
    fn weigh<S: Simd>(&mut self, simd: S, count: usize, texels: &[Texel], wants_alpha: bool) {
        for taps in &self.taps[..count] {
            let (left, right): (Ints<S>, Ints<S>) = if S::f32s::LEN == LANES && taps.window != SCATTERED {
                let (low, high) = halves(simd, texels[taps.window..][..2 * LANES].as_flattened());
                let bytes = (Ints::load_array(simd, taps.left) - taps.window as i32) * 0x0404_0404 + 0x0302_0100;
                let (left, right) = (bytes.to_bytes(), (bytes + 0x0404_0404).to_bytes());
                (low.concat_swizzle_dyn(high, left).bitcast(), low.concat_swizzle_dyn(high, right).bitcast())
            } else {
                let (low, high) = halves(simd, taps.texels.as_flattened().as_flattened());
                low.bitcast::<Ints<S>>().deinterleave(high.bitcast::<Ints<S>>())
            };
            let (on_left, on_right) =
                (Floats::load_array(simd, taps.weights[0].0), Floats::load_array(simd, taps.weights[1].0));
            let sums = &mut self.sums[taps.block];
            for (channel, sum) in sums.iter_mut().enumerate() {
                if channel < 3 || wants_alpha {
                    let so_far = part(left, channel).mul_add(on_left, Floats::load_array(simd, sum.0));
                    sum.0 = part(right, channel).mul_add(on_right, so_far).to_array();
                }
            }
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
