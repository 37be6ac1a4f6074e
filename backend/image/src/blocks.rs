//! The pixel encodings that games store, without any file around them.

use std::cmp::Reverse;

use fourpass_graph::Diagnostic;
use image::RgbaImage;

use crate::AlphaUse;
use crate::decode::{MAX_SIZE, check_size, damaged};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// DXT1. Alpha is 0 or 1, and a texel without alpha is black.
    Bc1,
    /// DXT3.
    Bc2,
    /// DXT5.
    Bc3,
    /// Four bytes a texel: blue, green, red, alpha.
    Bgra,
}

/// The mean error, in steps of 1/255, up to which a smaller encoding is good enough.
const GOOD_ENOUGH: f64 = 3.0;
/// The same for its worst block of 4x4 texels. Past this, small print runs together.
const GOOD_ENOUGH_BLOCK: f64 = 24.0;

impl Encoding {
    pub(crate) fn format(self) -> dds::Format {
        match self {
            Self::Bc1 => dds::Format::BC1_UNORM,
            Self::Bc2 => dds::Format::BC2_UNORM,
            Self::Bc3 => dds::Format::BC3_UNORM,
            Self::Bgra => dds::Format::B8G8R8A8_UNORM,
        }
    }

    /// Bytes in one level.
    pub fn size(self, width: u32, height: u32) -> usize {
        let blocks = width.div_ceil(4) as usize * height.div_ceil(4) as usize;
        match self {
            Self::Bc1 => blocks * 8,
            Self::Bc2 | Self::Bc3 => blocks * 16,
            Self::Bgra => width as usize * height as usize * 4,
        }
    }

    pub fn encode(self, image: &RgbaImage) -> Vec<u8> {
        let mut options = dds::EncodeOptions::default();
        options.quality = dds::CompressionQuality::Fast;
        let size = dds::Size::new(image.width(), image.height());
        let view = dds::ImageView::new(image, size, dds::ColorFormat::RGBA_U8).expect("an image fills its size");
        let mut bytes = Vec::with_capacity(self.size(image.width(), image.height()));
        dds::encode(&mut bytes, view, self.format(), None, &options).expect("these formats take any size");
        if self == Self::Bc3 {
            crate::holes::keep_holes(image, &mut bytes);
        }
        bytes
    }

    pub fn decode(self, mut bytes: &[u8], width: u32, height: u32) -> Result<RgbaImage, Diagnostic> {
        check_size(width, height)?;
        if bytes.len() < self.size(width, height) {
            return Err(damaged(format_args!("{} bytes are too few for {width}x{height} texels", bytes.len())));
        }
        let mut image = RgbaImage::new(width, height);
        dds::decode(&mut bytes, view_mut(&mut image), self.format(), &dds::DecodeOptions::default())
            .map_err(damaged)?;
        Ok(image)
    }

    /// The smallest of `allowed` whose measured error is small, or hardly larger than the best one's. If one of them
    /// spoils no block, it comes before any that does.
    ///
    /// # Panics
    /// If `allowed` is empty.
    pub fn choose(image: &RgbaImage, alpha: AlphaUse, allowed: &[Self]) -> Self {
        Self::choose_within(GOOD_ENOUGH, image, alpha, allowed)
    }

    /// The same for pixels that a writer has rearranged: the proof cannot tell their compression from a fault.
    pub fn choose_finely(image: &RgbaImage, alpha: AlphaUse, allowed: &[Self]) -> Self {
        Self::choose_within(GOOD_ENOUGH / 3.0, image, alpha, allowed)
    }

    fn choose_within(limit: f64, image: &RgbaImage, alpha: AlphaUse, allowed: &[Self]) -> Self {
        let sample = strips(image);
        // The larger DXT encodings differ from DXT1 only in their alpha.
        let is_needless = |encoding: &&Self| {
            matches!(encoding, Self::Bc2 | Self::Bc3) && alpha == AlphaUse::None && allowed.contains(&Self::Bc1)
        };
        let worthwhile = allowed.iter().filter(|encoding| !is_needless(encoding));
        let mut errors: Vec<_> = worthwhile.map(|&encoding| (encoding, encoding.error(&sample, alpha))).collect();
        errors.sort_by(|a, b| a.0.size(4, 4).cmp(&b.0.size(4, 4)).then(a.1.total_cmp(&b.1)));
        let least = errors.iter().map(|&(_, error)| error).fold(f64::INFINITY, f64::min);
        // A sample can miss a few soft texels, and one-bit alpha would ruin them.
        let is_soft = || image.pixels().any(|texel| !matches!(texel[3], 0 | 255));
        let spoils_alpha =
            |encoding| encoding == Self::Bc1 && matches!(alpha, AlphaUse::Opacity | AlphaUse::Data) && is_soft();
        let largest = errors[errors.len() - 1].0;
        errors.retain(|&(encoding, error)| error <= limit.max(least + 0.5) && !spoils_alpha(encoding));
        if errors.len() > 1
            && let Some(blocks) = contrasty_blocks(image)
            && let Some(&(encoding, _)) = errors.iter().find(|(encoding, _)| encoding.keeps_blocks(&blocks, alpha))
        {
            return encoding;
        }
        errors.first().map_or(largest, |&(encoding, _)| encoding)
    }

    /// `blocks` is one block wide.
    fn keeps_blocks(self, blocks: &RgbaImage, alpha: AlphaUse) -> bool {
        let is_kept = |errors: &[[f64; 2]]| mean_error(errors) <= GOOD_ENOUGH_BLOCK;
        self == Self::Bgra || self.errors(blocks, alpha).is_some_and(|errors| errors.chunks(16).all(is_kept))
    }

    fn error(self, image: &RgbaImage, alpha: AlphaUse) -> f64 {
        if self == Self::Bgra {
            return 0.0;
        }
        self.errors(image, alpha).map_or(f64::INFINITY, |errors| mean_error(&errors))
    }

    /// The error of colour and of alpha at each texel.
    fn errors(self, image: &RgbaImage, alpha: AlphaUse) -> Option<Vec<[f64; 2]>> {
        let decoded = self.decode(&self.encode(image), image.width(), image.height()).ok()?;
        let mut errors = Vec::with_capacity(image.len() / 4);
        for (before, after) in image.pixels().zip(decoded.pixels()) {
            let step = |i: usize| f64::from(before[i].abs_diff(after[i]));
            // Colour next to a hole still shows, through filtering.
            let weight = if alpha.hides_color() { (f64::from(before[3]) / 255.0).max(0.1) } else { 1.0 };
            errors.push([
                weight * (step(0) + step(1) + step(2)) / 3.0,
                if alpha == AlphaUse::None { 0.0 } else { step(3) },
            ]);
        }
        Some(errors)
    }
}

/// The larger of the mean errors of colour and of alpha.
fn mean_error(errors: &[[f64; 2]]) -> f64 {
    let [color, alpha] = [0, 1].map(|part| errors.iter().map(|error| error[part]).sum::<f64>());
    color.max(alpha) / errors.len() as f64
}

/// The blocks that compression could spoil, one below the other. If there are too many, those of most contrast.
fn contrasty_blocks(image: &RgbaImage) -> Option<RgbaImage> {
    let row = image.width() as usize * 4;
    let mut blocks = Vec::new();
    for rows in image.chunks_exact(4 * row) {
        for left in (0..row / 16).map(|column| column * 16) {
            let block: [[u8; 16]; 4] = std::array::from_fn(|y| rows[y * row + left..].as_chunks().0[0]);
            let (mut least, mut most) = ([255; 4], [0; 4]);
            for texel in block.as_flattened().as_chunks::<4>().0 {
                least = std::array::from_fn(|channel| texel[channel].min(least[channel]));
                most = std::array::from_fn(|channel| texel[channel].max(most[channel]));
            }
            let contrast = (0..4).map(|channel| most[channel] - least[channel]).max().unwrap_or(0);
            // One flat colour would be within half of that.
            if f64::from(contrast) > 2.0 * GOOD_ENOUGH_BLOCK {
                blocks.push((Reverse(contrast), block));
            }
        }
    }
    blocks.sort_unstable();
    blocks.dedup();
    blocks.truncate(MAX_SIZE as usize / 4);
    let bytes: Vec<u8> = blocks.iter().flat_map(|(_, block)| block.as_flattened()).copied().collect();
    RgbaImage::from_raw(4, blocks.len() as u32 * 4, bytes).filter(|_| !blocks.is_empty())
}

/// Up to eight rows of blocks, spread over the image.
fn strips(image: &RgbaImage) -> RgbaImage {
    let (row, block_rows) = (image.width() as usize * 4, image.height() as usize / 4);
    if block_rows <= 8 {
        return image.clone();
    }
    let bytes = (0..8).flat_map(|i| &image.as_raw()[(2 * i + 1) * block_rows / 16 * 4 * row..][..4 * row]);
    RgbaImage::from_raw(image.width(), 32, bytes.copied().collect()).expect("eight strips are 32 rows")
}

pub(crate) fn view_mut(image: &mut RgbaImage) -> dds::ImageViewMut<'_> {
    let size = dds::Size::new(image.width(), image.height());
    dds::ImageViewMut::new(image, size, dds::ColorFormat::RGBA_U8).expect("an image fills its size")
}
