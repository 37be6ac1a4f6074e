//! DTX files that are there already: the one that is replaced, and those that the graph reads.

use std::path::Path;

use fourpass_graph::ir::ImageRef;
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::MAX_IMAGE_BYTES;
use fourpass_kit::Job;
use fourpass_kit::textures::is_opaque;
use image::RgbaImage;
use image::imageops::{FilterType, resize};

use super::compose::looks_alike;
use crate::command::Commands;
use crate::dtx::{self, CUBE_MAP, HEADER_BYTES, Header};
use crate::shading::Alpha;
use crate::textures::is_dtx;

pub struct Existing {
    pub header: Header,
    pub bytes: Vec<u8>,
}

impl Existing {
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let bytes = fs::read(&fs::find_ignoring_case(path).unwrap_or_else(|| path.to_owned()), MAX_IMAGE_BYTES)?;
        let header = Header::read(&bytes, bytes.len() as u64).map_err(|fault| fault.in_file(path))?;
        Ok(Self { header, bytes })
    }

    /// The file of an image, if that is a DTX of version -5.
    pub fn of(image: &ImageRef) -> Option<Self> {
        Self::open(image.file.as_deref().filter(|file| is_dtx(file))?).ok().filter(|file| !file.header.is_paletted())
    }

    /// A file of the graph that has these pixels already, and whose alpha the decoder has not filled in.
    pub fn with_pixels(job: &Job, wanted: &RgbaImage, alpha: Alpha) -> Option<Self> {
        let has_them = |image| looks_alike(image, wanted, alpha) && (alpha == Alpha::Meaningless || !is_opaque(image));
        let mut images = job.images().into_iter().filter(|image| image.pixels().is_some_and(has_them));
        images.find_map(|image| Self::of(image.reference))
    }

    /// Its stored pixels and sections, under the settings of `header`.
    pub fn with_settings(self, header: Header) -> Vec<u8> {
        let Self { header: old, mut bytes } = self;
        let is_same_command = Commands::parse(&old.command).mean_the_same(&Commands::parse(&header.command));
        let new = Header {
            flags: header.flags | old.flags & CUBE_MAP,
            command: if is_same_command { old.command.clone() } else { header.command.clone() },
            width: old.width,
            height: old.height,
            levels: old.levels,
            format: old.format,
            sections: old.sections,
            ..header
        };
        if new.to_bytes() != old.to_bytes() {
            bytes[..HEADER_BYTES].copy_from_slice(&new.to_bytes());
        }
        bytes
    }

    /// Gives `pixels` its alpha, stretched to their size.
    pub fn lend_alpha(&self, pixels: &mut RgbaImage) -> Result<(), Diagnostic> {
        let own =
            resize(&dtx::decode(&self.bytes, Path::new(""))?[0], pixels.width(), pixels.height(), FilterType::Triangle);
        pixels.pixels_mut().zip(own.pixels()).for_each(|(texel, own)| texel[3] = own[3]);
        Ok(())
    }
}
