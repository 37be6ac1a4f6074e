//! Mipmaps for game files, which respect what alpha is for.

use image::RgbaImage;

use crate::halve;

/// What a pass does with its texture's alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaUse {
    None,
    /// It weighs the colour.
    Opacity,
    /// Texels with less alpha than this are not drawn.
    Cutout(f64),
    /// It is independent of the colour, like a mask.
    Data,
}

impl AlphaUse {
    pub(crate) fn hides_color(self) -> bool {
        matches!(self, Self::Opacity | Self::Cutout(_))
    }
}

/// Every level down to one texel, the top first. A box filter never reads past an edge, so the levels tile.
/// Hidden texels do not darken their neighbours, and a cut-out keeps its coverage.
pub fn game_mipmaps(top: &RgbaImage, alpha: AlphaUse) -> Vec<RgbaImage> {
    let mut top = top.clone();
    if alpha == AlphaUse::None {
        top.pixels_mut().for_each(|texel| texel[3] = 255);
    }
    let smaller = if alpha.hides_color() { halve_weighted } else { halve };
    let mut levels: Vec<_> = std::iter::successors(Some(top), smaller).collect();
    if let AlphaUse::Cutout(cutoff) = alpha {
        let cutoff = (cutoff * 255.0).ceil().clamp(1.0, 255.0) as u8;
        let kept = levels[0].pixels().filter(|texel| texel[3] >= cutoff).count();
        let coverage = kept as f64 / (levels[0].len() / 4) as f64;
        levels[1..].iter_mut().for_each(|level| keep_coverage(level, cutoff, coverage));
    }
    levels
}

fn halve_weighted(image: &RgbaImage) -> Option<RgbaImage> {
    let mut half = halve(image)?;
    let (width, height, half_width) = (image.width() as usize, image.height() as usize, half.width() as usize);
    let texels = image.as_chunks::<4>().0;
    for (y, row) in half.as_chunks_mut::<4>().0.chunks_exact_mut(half_width).enumerate() {
        let [upper, lower] = [2 * y, (2 * y + 1).min(height - 1)].map(|y| &texels[y * width..][..width]);
        for (x, texel) in row.iter_mut().enumerate().filter(|(_, texel)| texel[3] != 255) {
            let right = (2 * x + 1).min(width - 1);
            let (mut sums, mut weight) = ([0; 3], 0);
            for [red, green, blue, alpha] in [upper[2 * x], upper[right], lower[2 * x], lower[right]] {
                let alpha = u32::from(alpha);
                sums = [
                    sums[0] + u32::from(red) * alpha,
                    sums[1] + u32::from(green) * alpha,
                    sums[2] + u32::from(blue) * alpha,
                ];
                weight += alpha;
            }
            for (channel, sum) in texel.iter_mut().zip(sums) {
                *channel = (sum + weight / 2).checked_div(weight).map_or(*channel, |mean| mean as u8);
            }
        }
    }
    Some(half)
}

/// Scales alpha so that as near as can be to `coverage` of the texels pass the cutoff.
fn keep_coverage(level: &mut RgbaImage, cutoff: u8, coverage: f64) {
    let mut at_least = [0_usize; 257];
    level.pixels().for_each(|texel| at_least[usize::from(texel[3])] += 1);
    (0..256).rev().for_each(|alpha| at_least[alpha] += at_least[alpha + 1]);
    let wanted = (coverage * at_least[0] as f64).round() as usize;
    let miss = |&alpha: &u8| (at_least[usize::from(alpha)].abs_diff(wanted), alpha.abs_diff(cutoff));
    let threshold = u32::from((1..=255).min_by_key(miss).unwrap_or(cutoff));
    level
        .pixels_mut()
        .for_each(|texel| texel[3] = (u32::from(texel[3]) * u32::from(cutoff) / threshold).min(255) as u8);
}

/// Gives texels without alpha the colour of those around them, so that filtering leaves no dark fringe.
pub fn bleed(image: &mut RgbaImage) {
    if image.pixels().all(|texel| texel[3] != 0) {
        return;
    }
    // Neighbours first, across the edges too; the coarser level fills whatever is further away.
    let before = image.clone();
    let mut coarse = halve_weighted(&before);
    coarse.iter_mut().for_each(bleed);
    let (width, height) = image.dimensions();
    for (x, y, texel) in image.enumerate_pixels_mut().filter(|(_, _, texel)| texel[3] == 0) {
        let around =
            |at: u32, size: u32| [at.checked_sub(1).unwrap_or(size - 1), at, if at + 1 == size { 0 } else { at + 1 }];
        let neighbours = around(y, height).map(|y| around(x, width).map(|x| before.get_pixel(x, y)));
        let strongest = neighbours.into_iter().flatten().max_by_key(|near| near[3]).filter(|near| near[3] != 0);
        let far = || coarse.as_ref().map(|it| it.get_pixel((x / 2).min(it.width() - 1), (y / 2).min(it.height() - 1)));
        if let Some(source) = strongest.or_else(far) {
            texel.0[..3].copy_from_slice(&source.0[..3]);
        }
    }
}
