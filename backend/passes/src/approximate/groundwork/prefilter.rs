//! Sharpening a bake by as much as the game's bilinear filter will blur it.

use glam::{DVec4, Vec4};

use super::chart::range_of;
use crate::tuning::carving::BILINEAR_LEAK;

/// A texel against its four neighbours has this many times the variance of one texel, if all is noise: 4² + 4.
const NOISE_GAIN: f64 = 20.0;

/// One map from two bakes that differ only in where they sampled each texel. No texel passes the range of their mean.
pub fn prefiltered([first, second]: &[Vec<Vec4>; 2], [width, height]: [usize; 2]) -> Vec<Vec4> {
    let means: Vec<_> = first.iter().zip(second).map(|(&first, &second)| (first + second) / 2.0).collect();
    let at = |x: usize, y: usize| means[y.min(height - 1) * width + x.min(width - 1)];
    let contrast = |index: usize| {
        let (x, y) = (index % width, index / width);
        at(x, y) * 4.0 - at(x.saturating_sub(1), y) - at(x + 1, y) - at(x, y.saturating_sub(1)) - at(x, y + 1)
    };
    let contrasts: Vec<_> = (0..means.len()).map(contrast).collect();

    // What the two bakes disagree on is grain that is finer than a texel. Sharpened, it would show as static.
    let noise = power(first.iter().zip(&means).map(|(&first, &mean)| first - mean)) * NOISE_GAIN;
    let real_share = (1.0 - noise / power(contrasts.iter().copied()).max(DVec4::splat(1e-12))).max(DVec4::ZERO);
    let strength = real_share.as_vec4() * BILINEAR_LEAK;

    let (least, most) = range_of(&means);
    means.iter().zip(contrasts).map(|(&mean, contrast)| (mean + contrast * strength).max(least).min(most)).collect()
}

/// The sum of squares.
fn power(values: impl Iterator<Item = Vec4>) -> DVec4 {
    values.map(|value| value.as_dvec4() * value.as_dvec4()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ripple_keeps_its_height_through_a_bilinear_filter() {
        // The first two texels widen the range, which would else hold the ripple in.
        let ripple = |x: usize| (x as f32 * std::f32::consts::TAU / 6.0).cos();
        let map: Vec<_> = [-2.0, 2.0].into_iter().chain((2..24).map(ripple)).map(Vec4::splat).collect();
        let texels = prefiltered(&[map.clone(), map], [24, 1]);
        // The plain texels would show 0.875 of this crest.
        let shown = (texels[11].x + 6.0 * texels[12].x + texels[13].x) / 8.0;
        assert!((shown - 1.0).abs() < 0.03, "{shown}");
    }
}
