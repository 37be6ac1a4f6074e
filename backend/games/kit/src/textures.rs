//! The texture files of an export. A game names each, and says in which [`Container`] it is stored.

use std::sync::Arc;

use fourpass_image::{AlphaUse, Encoding, Texture, dds_file, game_mipmaps, png_file, tga_file};
use image::RgbaImage;

use crate::Content;

/// A kind of image file.
#[derive(Clone, Copy)]
pub enum Container {
    Tga,
    Png,
    /// With mipmaps, in whichever of these encodings suits the picture.
    Dds(&'static [Encoding]),
}

impl Container {
    /// A file that is encoded only when a batch needs it.
    pub fn content(self, picture: Picture) -> Content {
        Content::later(picture.fingerprint(), move || self.encode(&picture))
    }

    pub fn encode(self, picture: &Picture) -> Vec<u8> {
        match self {
            Self::Tga => tga_file(picture.face(0)),
            Self::Png => png_file(picture.face(0)),
            Self::Dds(allowed) => {
                let chains: Vec<_> = picture.faces().map(|face| game_mipmaps(face, picture.alpha)).collect();
                let encoding = match picture.quality {
                    Quality::Usual => Encoding::choose(&chains[0][0], picture.alpha, allowed),
                    Quality::Fine => Encoding::choose_finely(&chains[0][0], picture.alpha, allowed),
                    Quality::Lossless => Encoding::Bgra,
                };
                dds_file(&chains, encoding)
            }
        }
    }
}

/// How much compression may lose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    Usual,
    Fine,
    Lossless,
}

/// What goes in one texture file.
#[derive(Clone)]
pub struct Picture {
    /// One layer, or the six faces of a cube.
    pub pixels: Arc<Texture>,
    pub alpha: AlphaUse,
    pub quality: Quality,
}

impl Picture {
    pub fn new(faces: impl IntoIterator<Item = RgbaImage>, alpha: AlphaUse) -> Self {
        Self { pixels: Arc::new(Texture::new(faces)), alpha, quality: Quality::Usual }
    }

    /// One frame of a texture.
    pub fn of_layer(texture: &Arc<Texture>, layer: usize, alpha: AlphaUse) -> Self {
        match texture.layers() {
            1 => Self { pixels: texture.clone(), alpha, quality: Quality::Usual },
            _ => Self::new([texture.image(layer, 0).clone()], alpha),
        }
    }

    pub fn face(&self, index: usize) -> &RgbaImage {
        self.pixels.image(index, 0)
    }

    pub fn faces(&self) -> impl Iterator<Item = &RgbaImage> {
        (0..self.pixels.layers()).map(|index| self.face(index))
    }

    /// A hash of its pixels.
    pub fn fingerprint(&self) -> u64 {
        self.pixels.fingerprint()
    }
}

pub fn is_opaque(image: &RgbaImage) -> bool {
    image.as_chunks::<4>().0.iter().all(|texel| texel[3] == 255)
}

/// `image` with its red, green, blue and alpha multiplied by `factors`. With `drops_alpha`, alpha starts from 1.
pub fn tinted(image: &RgbaImage, factors: [f64; 4], drops_alpha: bool) -> RgbaImage {
    let tables = factors.map(|factor| std::array::from_fn::<_, 256, _>(|value| (value as f64 * factor).round() as u8));
    let mut image = image.clone();
    for texel in image.as_chunks_mut::<4>().0 {
        if drops_alpha {
            texel[3] = 255;
        }
        *texel = std::array::from_fn(|channel| tables[channel][usize::from(texel[channel])]);
    }
    image
}
