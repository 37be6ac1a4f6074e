//! Judging a close look at one place.
//!
//! No texture draws a hard edge exactly, so a point counts as wrong only by how far it is from everything that the other
//! picture shows within a texel of it. A blurred edge then costs nothing, and a line that is missing costs all it has.

use crate::tuning::proof::{CLOSE_SIDE, PATCH_TEXELS};

const SQUARE: usize = CLOSE_SIDE * CLOSE_SIDE;

/// Mean errors over the worst patch, in steps of 1/255.
#[derive(Clone, Copy, Default)]
pub struct Patch {
    /// At the texels' centres, point for point.
    pub strict: f64,
    /// The same, with a texel's leeway.
    pub on_texels: f64,
    /// Between them, with that leeway.
    pub between_texels: f64,
}

impl Patch {
    /// Of the planes of a [close look](super::picture::Pair::close_look).
    pub fn of(wanted: &[Vec<f32>], got: &[Vec<f32>]) -> Self {
        let worst = |square: usize, leeway: usize, side: usize| {
            let pictures = wanted.chunks(3).zip(got.chunks(3));
            let each = pictures.map(|(wanted, got)| worst_window(&misses(wanted, got, square, leeway), side));
            each.fold(0.0, f64::max)
        };
        Self {
            strict: worst(0, 0, PATCH_TEXELS),
            on_texels: worst(0, 1, PATCH_TEXELS),
            between_texels: worst(1, 2, PATCH_TEXELS),
        }
    }
}

/// The error of the worst channel at each point of one square. It is 0 along the rim, where neighbours are missing.
fn misses(wanted: &[Vec<f32>], got: &[Vec<f32>], square: usize, leeway: usize) -> [f32; SQUARE] {
    let mut misses = [0.0_f32; SQUARE];
    for (wanted, got) in wanted.iter().zip(got) {
        let [wanted, got] = [wanted, got].map(|plane| &plane[square * SQUARE..][..SQUARE]);
        let (of_wanted, of_got) = (ranges(wanted, leeway), ranges(got, leeway));
        for y in leeway..CLOSE_SIDE - leeway {
            for point in y * CLOSE_SIDE + leeway..(y + 1) * CLOSE_SIDE - leeway {
                let miss = beyond(wanted[point], of_got[point]).max(beyond(got[point], of_wanted[point]));
                misses[point] = misses[point].max(miss * 255.0);
            }
        }
    }
    misses
}

/// The least and the most within `leeway` of each point, but for the rim: first across, and then down.
fn ranges(square: &[f32], leeway: usize) -> [[f32; 2]; SQUARE] {
    // A NaN lies in no range.
    let mut ranges = std::array::from_fn(|point| [square[point].min(f32::MAX), square[point].max(f32::MIN)]);
    for stride in [1, CLOSE_SIDE] {
        for _ in 0..leeway {
            let before: [[f32; 2]; SQUARE] = ranges;
            for point in stride..SQUARE - stride {
                let [a, b, c] = [before[point - stride], before[point], before[point + stride]];
                ranges[point] = [a[0].min(b[0]).min(c[0]), a[1].max(b[1]).max(c[1])];
            }
        }
    }
    ranges
}

/// How far a value lies outside a range.
fn beyond(value: f32, [least, most]: [f32; 2]) -> f32 {
    (least - value).max(value - most).clamp(0.0, 1.0)
}

/// The greatest mean over a window of this side.
fn worst_window(misses: &[f32; SQUARE], side: usize) -> f64 {
    let mut worst = 0.0_f32;
    for top in 0..=CLOSE_SIDE - side {
        for left in 0..=CLOSE_SIDE - side {
            worst = worst.max((top..top + side).flat_map(|y| &misses[y * CLOSE_SIDE + left..][..side]).sum());
        }
    }
    f64::from(worst) / (side * side) as f64
}
