//! DXT5's alpha is rounded to a few levels in each block, which can turn a 0 into a 2. A game that keeps every texel
//! with any alpha then fills the holes of a cut-out.

use image::RgbaImage;

const BLOCK_BYTES: usize = 16;

/// Encodes the alpha again in each block of `encoded` where a hole of `image` has closed, or a new one has opened.
pub fn keep_holes(image: &RgbaImage, encoded: &mut [u8]) {
    let (width, height) = image.dimensions();
    let has_holes = image.as_chunks::<4>().0.iter().any(|texel| texel[3] == 0);
    for (index, block) in (0..).zip(encoded.as_chunks_mut::<BLOCK_BYTES>().0) {
        // With no hole to close, only a block that has the level 0 can go wrong.
        if !has_holes && block[1] != 0 && block[0] > block[1] {
            continue;
        }
        let (left, top) = (index % width.div_ceil(4) * 4, index / width.div_ceil(4) * 4);
        let wanted: [u8; 16] = std::array::from_fn(|texel| {
            let (x, y) = (left + texel as u32 % 4, top + texel as u32 / 4);
            image[(x.min(width - 1), y.min(height - 1))][3]
        });
        let stored = block.first_chunk_mut().expect("a block starts with its alpha");
        if decoded(*stored).into_iter().zip(wanted).any(|(got, wanted)| (got == 0) != (wanted == 0)) {
            *stored = with_exact_holes(wanted);
        }
    }
}

/// Two ends in rising order give six levels, and then 0 and 255. Otherwise there are eight levels.
fn levels(first: u8, last: u8) -> [u8; 8] {
    let steps = if first <= last { 5 } else { 7 };
    std::array::from_fn(|index| match index as u32 {
        0 => first,
        1 => last,
        6 if steps == 5 => 0,
        7 if steps == 5 => 255,
        index => ((u32::from(first) * (steps + 1 - index) + u32::from(last) * (index - 1) + steps / 2) / steps) as u8,
    })
}

/// The two ends, and then three bits for each texel.
fn decoded(block: [u8; 8]) -> [u8; 16] {
    let (levels, indices) = (levels(block[0], block[1]), u64::from_le_bytes(block) >> 16);
    std::array::from_fn(|texel| levels[(indices >> (3 * texel) & 7) as usize])
}

fn with_exact_holes(wanted: [u8; 16]) -> [u8; 8] {
    let soft = || wanted.into_iter().filter(|alpha| !matches!(alpha, 0 | 255));
    let (first, last) = (soft().min().unwrap_or(255), soft().max().unwrap_or(255));
    let (levels, mut bits) = (levels(first, last), u64::from(first) | u64::from(last) << 8);
    for (texel, alpha) in wanted.into_iter().enumerate() {
        let on_its_side = (0..8).filter(|&index| (levels[index] == 0) == (alpha == 0));
        let nearest = on_its_side.min_by_key(|&index| levels[index].abs_diff(alpha)).unwrap_or_default();
        bits |= (nearest as u64) << (16 + 3 * texel);
    }
    bits.to_le_bytes()
}
