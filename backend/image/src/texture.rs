//! Pixels in memory.

use std::sync::OnceLock;

use image::RgbaImage;

/// Equally sized 8-bit layers with straight alpha, top row first. Mipmaps are made when first asked for.
#[derive(Debug)]
pub struct Texture {
    layers: Vec<Layer>,
    is_placeholder: bool,
    fingerprint: OnceLock<u64>,
    facts: OnceLock<Facts>,
}

/// What holds for every texel.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub least: [u8; 4],
    pub most: [u8; 4],
    pub is_grey: bool,
}

#[derive(Debug)]
struct Layer {
    top: RgbaImage,
    smaller: OnceLock<Vec<RgbaImage>>,
}

impl Texture {
    /// Later layers are resampled to the size of the first.
    ///
    /// # Panics
    /// If there is no layer, or the first has no pixels.
    pub fn new(layers: impl IntoIterator<Item = RgbaImage>) -> Self {
        let mut size = None;
        let layers = layers.into_iter().map(|image| {
            let (width, height) = *size.get_or_insert(image.dimensions());
            let top = if image.dimensions() == (width, height) {
                image
            } else {
                image::imageops::resize(&image, width, height, image::imageops::FilterType::Triangle)
            };
            Layer { top, smaller: OnceLock::new() }
        });
        let layers: Vec<_> = layers.collect();
        assert!(!layers[0].top.is_empty());
        Self { layers, is_placeholder: false, fingerprint: OnceLock::new(), facts: OnceLock::new() }
    }

    /// The chequer that stands in for an image that we do not have.
    pub fn placeholder(layers: usize) -> Self {
        let square = |x, y| image::Rgba(if (x / 8 + y / 8) % 2 == 0 { [200, 60, 200, 255] } else { [40, 40, 40, 255] });
        Self { is_placeholder: true, ..Self::new(vec![RgbaImage::from_fn(64, 64, square); layers]) }
    }

    pub fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    /// Width and height of the top level.
    pub fn size(&self) -> (u32, u32) {
        self.layers[0].top.dimensions()
    }

    pub fn layers(&self) -> usize {
        self.layers.len()
    }

    /// Mip levels, down to one texel.
    pub fn levels(&self) -> usize {
        let (width, height) = self.size();
        width.max(height).ilog2() as usize + 1
    }

    pub fn image(&self, layer: usize, level: usize) -> &RgbaImage {
        let Layer { top, smaller } = &self.layers[layer];
        let chain = || std::iter::successors(halve(top), halve).collect();
        if level == 0 { top } else { &smaller.get_or_init(chain)[level - 1] }
    }

    /// Nothing is known of the image that a placeholder stands for.
    pub fn facts(&self) -> Facts {
        *self.facts.get_or_init(|| {
            if self.is_placeholder {
                return Facts { least: [0; 4], most: [255; 4], is_grey: false };
            }
            // Eight texels at a time, so that the loop is vectorised.
            let (mut least, mut most) = ([255; 32], [0; 32]);
            for chunk in self.layers.iter().flat_map(|layer| layer.top.chunks(32)) {
                for ((least, most), &byte) in least.iter_mut().zip(&mut most).zip(chunk) {
                    (*least, *most) = (byte.min(*least), byte.max(*most));
                }
            }
            let fold = |bytes: [u8; 32], pick: fn(u8, u8) -> u8| {
                std::array::from_fn(|channel| {
                    bytes[channel..].iter().step_by(4).fold(bytes[channel], |a, &b| pick(a, b))
                })
            };
            let mut texels = self.layers.iter().flat_map(|layer| layer.top.pixels());
            let is_grey = texels.all(|texel| texel[0] == texel[1] && texel[1] == texel[2]);
            Facts { least: fold(least, u8::min), most: fold(most, u8::max), is_grey }
        })
    }

    /// Equal for equal pixels, on every machine.
    pub fn fingerprint(&self) -> u64 {
        let seed = u64::from(self.size().0);
        let hash = |seed, layer: &Layer| xxhash_rust::xxh3::xxh3_64_with_seed(&layer.top, seed);
        *self.fingerprint.get_or_init(|| self.layers.iter().fold(seed, hash))
    }
}

/// The next mip level, by a 2x2 box. `None` after one texel. Ties round down, towards what the games' own filters give.
pub fn halve(image: &RgbaImage) -> Option<RgbaImage> {
    let (width, height) = (image.width() as usize, image.height() as usize);
    if width == 1 && height == 1 {
        return None;
    }
    let mut half = RgbaImage::new((image.width() / 2).max(1), (image.height() / 2).max(1));
    let half_width = half.width() as usize;
    let texels: &[[u8; 4]] = image.as_chunks().0;
    // Two channels at a time, each with room for a sum of four.
    let spread = |texel: [u8; 4]| {
        let bits = u32::from_le_bytes(texel);
        [bits & 0x00FF_00FF, (bits >> 8) & 0x00FF_00FF]
    };
    for (y, row) in half.as_chunks_mut().0.chunks_exact_mut(half_width).enumerate() {
        let [upper, lower] = [2 * y, (2 * y + 1).min(height - 1)].map(|y| &texels[y * width..][..width]);
        for (x, texel) in row.iter_mut().enumerate() {
            let right = (2 * x + 1).min(width - 1);
            let corners = [upper[2 * x], upper[right], lower[2 * x], lower[right]].map(spread);
            let mean =
                |i: usize| ((corners.iter().map(|corner| corner[i]).sum::<u32>() + 0x0001_0001) >> 2) & 0x00FF_00FF;
            *texel = (mean(0) | mean(1) << 8).to_le_bytes();
        }
    }
    Some(half)
}
