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
    /// Of the planes of two [close looks](super::picture::Picture::close_look).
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
        for y in leeway..CLOSE_SIDE - leeway {
            for x in leeway..CLOSE_SIDE - leeway {
                let point = y * CLOSE_SIDE + x;
                let miss = beyond(wanted[point], got, [x, y], leeway).max(beyond(got[point], wanted, [x, y], leeway));
                misses[point] = misses[point].max(miss * 255.0);
            }
        }
    }
    misses
}

/// How far a value lies outside those of a square within `leeway` points of a place.
fn beyond(value: f32, square: &[f32], [x, y]: [usize; 2], leeway: usize) -> f32 {
    let (mut least, mut most) = (f32::MAX, f32::MIN);
    for row in y - leeway..=y + leeway {
        for &near in &square[row * CLOSE_SIDE + x - leeway..][..=2 * leeway] {
            (least, most) = (least.min(near), most.max(near));
        }
    }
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
