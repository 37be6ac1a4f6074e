//! Finding what a stored texture was compressed from, so that the proof can leave compression out.

use std::sync::Arc;

use fourpass_image::{AlphaUse, Texture};

use crate::tuning::proof::COMPRESSION_ERROR;
use crate::{PassImage, Stack};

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
        let scored = all.map(|(image, frame)| {
            let (color, alpha) = distances(stored, layer, image, frame);
            // Alpha that the pass ignores may have been written as anything, so it only breaks ties. Where it was
            // changed it stays so, since the game may not ignore it.
            let is_ignored = image.alpha == AlphaUse::None;
            (
                color + if is_ignored { alpha.min(2.0) } else { alpha },
                (image, frame, is_ignored && alpha >= COMPRESSION_ERROR),
            )
        });
        scored
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|(distance, _)| *distance < COMPRESSION_ERROR)
            .map(|(_, found)| found)
    };
    let found = (0..stored.layers()).map(nearest).collect::<Option<Vec<_>>>()?;
    if let [(image, _, false)] = *found
        && image.pixels.layers() == 1
    {
        return Some(image.pixels.clone());
    }
    Some(Arc::new(Texture::new(found.into_iter().enumerate().map(|(layer, (image, frame, keeps_alpha))| {
        let mut pixels = image.pixels.image(frame, 0).clone();
        if keeps_alpha {
            pixels.pixels_mut().zip(stored.image(layer, 0).pixels()).for_each(|(texel, written)| texel[3] = written[3]);
        }
        pixels
    }))))
}

/// The mean differences of colour and of alpha.
fn distances(stored: &Texture, layer: usize, image: &PassImage, frame: usize) -> (f64, f64) {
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
    (color / weights, alpha / count)
}
