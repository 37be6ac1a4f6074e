//! Finding what a stored texture was compressed from, so that the proof can leave compression out.

use std::sync::Arc;

use fourpass_image::{AlphaUse, Texture};

use crate::{PassImage, Stack};

/// Block compression keeps the mean of each block of 4x4 texels to within this many steps, as a mean.
const NEAR: f64 = 8.0;

/// `stored` with each frame replaced by the frame of the stack that it is a copy of, if they all are.
pub fn uncompressed(stored: &Texture, stack: &Stack) -> Option<Arc<Texture>> {
    let alike: Vec<_> = stack.images().filter(|image| image.pixels.size() == stored.size()).collect();
    let nearest = |layer: usize| {
        // Writers store equal frames once, so where the counts differ any frame may be the one.
        let frames = |image: &PassImage| match image.pixels.layers() {
            count if count == stored.layers() => layer..layer + 1,
            count => 0..count,
        };
        let all = alike.iter().flat_map(|&image| frames(image).map(move |frame| (image, frame)));
        let scored = all.map(|(image, frame)| (distance(stored, layer, image, frame), image, frame));
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| it.0 < NEAR).map(|(_, image, frame)| (image, frame))
    };
    let found = (0..stored.layers()).map(nearest).collect::<Option<Vec<_>>>()?;
    // Alpha that the pass ignores stays as the writer left it, since the game may not ignore it.
    let keeps_alpha = |image: &PassImage| image.alpha == AlphaUse::None && image.pixels.facts().least[3] < 255;
    if let [(image, _)] = *found
        && image.pixels.layers() == 1
        && !keeps_alpha(image)
    {
        return Some(image.pixels.clone());
    }
    Some(Arc::new(Texture::new(found.into_iter().enumerate().map(|(layer, (image, frame))| {
        let mut pixels = image.pixels.image(frame, 0).clone();
        if keeps_alpha(image) {
            pixels.pixels_mut().zip(stored.image(layer, 0).pixels()).for_each(|(texel, written)| texel[3] = written[3]);
        }
        pixels
    }))))
}

fn distance(stored: &Texture, layer: usize, image: &PassImage, frame: usize) -> f64 {
    let level = (stored.levels() - 1).min(2);
    let blocks = stored.image(layer, level).pixels().zip(image.pixels.image(frame, level).pixels());
    let (mut color, mut weights, mut alpha, mut count) = (0.0, 1e-9, 0.0, 0.0);
    for (written, original) in blocks {
        let miss = |channel: usize| f64::from(written[channel].abs_diff(original[channel]));
        // Writers fill what cannot be seen with the colours around it.
        let is_hidden = matches!(image.alpha, AlphaUse::Opacity | AlphaUse::Cutout(_));
        let weight = if is_hidden { (f64::from(original[3]) / 255.0).powi(8) } else { 1.0 };
        (color, weights) = (color + weight * (miss(0) + miss(1) + miss(2)) / 3.0, weights + weight);
        (alpha, count) = (alpha + miss(3), count + 1.0);
    }
    // Alpha that the pass ignores may have been written as anything, so it only breaks ties.
    color / weights + (alpha / count).min(if image.alpha == AlphaUse::None { 2.0 } else { 255.0 })
}
