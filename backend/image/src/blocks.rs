//! The pixel encodings that games store, without any file around them.

use fourpass_graph::Diagnostic;
use image::RgbaImage;

use crate::AlphaUse;
use crate::decode::{check_size, damaged};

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

    /// The smallest of `allowed` whose measured error is small, or hardly larger than the best one's.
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
        let mut errors: Vec<_> = allowed.iter().map(|&encoding| (encoding, encoding.error(&sample, alpha))).collect();
        errors.sort_by(|a, b| a.0.size(4, 4).cmp(&b.0.size(4, 4)).then(a.1.total_cmp(&b.1)));
        let least = errors.iter().map(|&(_, error)| error).fold(f64::INFINITY, f64::min);
        // A sample can miss a few soft texels, and one-bit alpha would ruin them.
        let is_soft = || image.pixels().any(|texel| !matches!(texel[3], 0 | 255));
        let spoils_alpha =
            |encoding| encoding == Self::Bc1 && matches!(alpha, AlphaUse::Opacity | AlphaUse::Data) && is_soft();
        let enough =
            errors.iter().find(|&&(encoding, error)| error <= limit.max(least + 0.5) && !spoils_alpha(encoding));
        enough.unwrap_or(&errors[errors.len() - 1]).0
    }

    /// The larger of the mean errors of colour and of alpha.
    fn error(self, image: &RgbaImage, alpha: AlphaUse) -> f64 {
        let Ok(decoded) = self.decode(&self.encode(image), image.width(), image.height()) else { return f64::INFINITY };
        let (mut color_error, mut alpha_error) = (0.0, 0.0);
        for (before, after) in image.pixels().zip(decoded.pixels()) {
            let step = |i: usize| f64::from(before[i].abs_diff(after[i]));
            // Colour next to a hole still shows, through filtering.
            let weight = if alpha.hides_color() { (f64::from(before[3]) / 255.0).max(0.1) } else { 1.0 };
            color_error += weight * (step(0) + step(1) + step(2)) / 3.0;
            alpha_error += if alpha == AlphaUse::None { 0.0 } else { step(3) };
        }
        color_error.max(alpha_error) / f64::from(image.width() * image.height())
    }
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
