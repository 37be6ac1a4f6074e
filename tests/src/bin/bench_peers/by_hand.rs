//! The two materials as loops written for them alone, vectorised and on all cores, to show how far the limit is.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, f32x16, i32x16};
use fourpass_tests::workloads::tint;
use image::RgbaImage;

fn by_rows(size: u32, draw: impl Fn(usize, &mut [u8]) + Sync) -> RgbaImage {
    let mut picture = RgbaImage::new(size, size);
    let (row_bytes, draw) = (4 * size as usize, &draw);
    let rows = (size as usize).div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        for (index, band) in picture.chunks_mut(rows * row_bytes).enumerate() {
            scope.spawn(move || band.chunks_mut(row_bytes).zip(index * rows..).for_each(|(row, y)| draw(y, row)));
        }
    });
    picture
}

/// At the images' own size, so that nothing is filtered.
pub fn chain(images: &[RgbaImage; 4], blocks: usize) -> RgbaImage {
    let tints: Vec<_> = (0..blocks).map(tint).collect();
    by_rows(images[0].width(), |y, row| {
        dispatch!(Level::new(), simd => {
            for (pixels, at) in row.chunks_exact_mut(64).zip((y * 4 * images[0].width() as usize..).step_by(64)) {
                let mut samples = [[f32x16::splat(simd, 0.0); 3]; 4];
                for (sample, image) in samples.iter_mut().zip(images) {
                    let bits: i32x16<_> = fearless_simd::u8x64::from_slice(simd, &image.as_raw()[at..][..64]).bitcast();
                    for (channel, shift) in sample.iter_mut().zip([0, 8, 16]) {
                        *channel = ((bits >> shift) & 255).to_float::<f32x16<_>>() * (1.0 / 255.0);
                    }
                }
                let mut sums = [f32x16::splat(simd, 0.1); 3];
                for (block, tint) in tints.iter().enumerate() {
                    for ((sum, sample), tint) in sums.iter_mut().zip(samples[block % 4]).zip(tint) {
                        *sum = sum.mul_add(0.5, sample * (0.5 + 0.5 * tint)).max(0.0).min(1.0);
                    }
                }
                let mut bits = i32x16::splat(simd, 255 << 24);
                for (sum, shift) in sums.into_iter().zip([0, 8, 16]) {
                    bits |= sum.mul_add(255.0, 0.5).to_int::<i32x16<_>>() << shift;
                }
                bits.to_bytes().store_slice(pixels);
            }
        });
    })
}

/// Filters down each image's columns once for a row of the picture, then across.
pub fn layered(images: &[RgbaImage; 4], size: u32) -> RgbaImage {
    const SIDE: usize = 1024;
    let taps = [1.0, 4.0, 2.0, 1.0].map(|tiling: f32| {
        let places = (0..size).map(|pixel| (pixel as f32 + 0.5) / size as f32 * tiling * SIDE as f32 - 0.5);
        places.map(|at| (at.floor().rem_euclid(SIDE as f32) as usize, at - at.floor())).collect::<Vec<_>>()
    });
    by_rows(size, |y, row| {
        dispatch!(Level::new(), simd => {
            let mut lines = [[[0.0_f32; 4]; SIDE]; 4];
            for ((line, image), taps) in lines.iter_mut().zip(images).zip(&taps) {
                let (first, weight) = taps[y];
                let [upper, lower] = [first, (first + 1) % SIDE].map(|y| &image.as_raw()[y * 4 * SIDE..][..4 * SIDE]);
                for ((value, &upper), &lower) in line.as_flattened_mut().iter_mut().zip(upper).zip(lower) {
                    *value = f32::from(upper) * (1.0 - weight) + f32::from(lower) * weight;
                }
            }
            for (x, pixel) in row.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let mut samples = [f32x4::splat(simd, 0.0); 4];
                for ((sample, line), taps) in samples.iter_mut().zip(&lines).zip(&taps) {
                    let (first, weight) = taps[x];
                    let left = f32x4::load_array(simd, line[first % SIDE]);
                    *sample = (f32x4::load_array(simd, line[(first + 1) % SIDE]) - left).mul_add(weight, left);
                }
                let [base, detail, decal, glow] = samples;
                let under = base * detail * (1.0 / 255.0);
                let color = glow.mul_add(0.25, (decal - under).mul_add(decal[3] * (1.0 / 255.0), under)) + 0.5;
                let whole = color.min(255.0).to_int::<fearless_simd::i32x4<_>>();
                *pixel = [whole[0] as u8, whole[1] as u8, whole[2] as u8, 255];
            }
        });
    })
}
