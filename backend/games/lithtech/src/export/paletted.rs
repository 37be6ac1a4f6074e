//! Versions -2 and -3, whose games load no other: a picture as a palette and indices, under the old file's header.

use fourpass_filters::ColorTable;
use fourpass_graph::Diagnostic;
use fourpass_image::{AlphaUse, game_mipmaps};
use image::{Rgba, RgbaImage};

use super::compose::Composed;
use super::existing::Existing;
use crate::Key;
use crate::dtx::{ALPHA_PLANES, FULL_BRIGHT, Header, WRITTEN_LEVELS};
use crate::shading::Alpha;

/// In a full-bright texture, this entry of the palette ignores the light.
const GLOWING_INDEX: u8 = 255;

/// The file that takes the place of `old`, for the material of `key`.
pub fn replace(old: &Existing, header: Header, composed: Composed, key: &Key) -> Result<Vec<u8>, Diagnostic> {
    if let Some(lacked) = lacked(&composed, &header) {
        let version = old.header.version;
        return Err(Diagnostic::error(format_args!(
            "it replaces a DTX of version {version}, which cannot hold {lacked}"
        )));
    }
    let Composed { mut pixels, mut alpha, .. } = composed;
    // This key overrules the opacity, which other keys may need.
    if alpha == Alpha::Meaningless && key.is_blended() && old.header.has_alpha_planes() {
        old.lend_alpha(&mut pixels)?;
        alpha = Alpha::Opacity;
    }
    Ok(file(old, header, &pixels, alpha))
}

/// What only version -5 can hold, if the material has any of that.
fn lacked(composed: &Composed, header: &Header) -> Option<&'static str> {
    match composed.alpha {
        Alpha::Cutout(_) => Some("a cut-out; blend it by its alpha instead"),
        Alpha::Glow if !has_one_glow(&composed.pixels) => {
            Some("more than one glowing colour, or a partial glow; keep one, and let the game light the rest")
        }
        _ if composed.environment.is_some() => Some("a reflection of its own"),
        _ if !header.command.is_empty() => Some("a detail texture, a mip bias or any other command"),
        _ => None,
    }
}

fn has_one_glow(pixels: &RgbaImage) -> bool {
    let first = pixels.pixels().find(|texel| glows(texel));
    pixels.pixels().all(|texel| texel[3] == 0 || texel[3] == 255 && Some(texel) == first)
}

fn glows(texel: &Rgba<u8>) -> bool {
    texel[3] >= 128
}

/// A file in the version of `old`, with its sections and all of its header that `header` has no word on.
fn file(old: &Existing, header: Header, pixels: &RgbaImage, alpha: Alpha) -> Vec<u8> {
    let usage = match alpha {
        Alpha::Opacity => AlphaUse::Opacity,
        Alpha::Glow => AlphaUse::Data,
        _ => AlphaUse::None,
    };
    let levels = &game_mipmaps(pixels, usage)[..WRITTEN_LEVELS];
    let flags = match alpha {
        // Opacity hides the glow from the graph, so the graph cannot have turned that off.
        Alpha::Opacity => old.header.flags | ALPHA_PLANES,
        Alpha::Glow => old.header.flags & !ALPHA_PLANES | FULL_BRIGHT,
        _ => old.header.flags & !(ALPHA_PLANES | FULL_BRIGHT),
    };
    let is_glowing = |texel: &Rgba<u8>| alpha == Alpha::Glow && glows(texel);
    let plain = levels[0].pixels().filter(|texel| !is_glowing(texel)).map(|&Rgba([r, g, b, _])| [r, g, b]);
    let table = ColorTable::choose(plain.collect(), if flags & FULL_BRIGHT == 0 { 256 } else { 255 });
    let mut palette = [[0; 4]; 256];
    for (entry, [red, green, blue]) in palette.iter_mut().zip(table.colors()) {
        *entry = [0, red, green, blue];
    }
    if let Some(&Rgba([red, green, blue, _])) = pixels.pixels().find(|texel| is_glowing(texel)) {
        palette[usize::from(GLOWING_INDEX)] = [0, red, green, blue];
    }

    let (width, height) = pixels.dimensions();
    let Header { version, sections, .. } = old.header;
    let header = Header { version, sections, flags, width, height, levels: WRITTEN_LEVELS as u32, ..header };
    let mut bytes = header.over_paletted(&old.bytes);
    bytes.extend(palette.as_flattened());
    let texels: Vec<_> = levels.iter().flat_map(RgbaImage::pixels).collect();
    bytes.extend(texels.iter().map(|&texel @ &Rgba([red, green, blue, _])| match is_glowing(texel) {
        true => GLOWING_INDEX,
        false => table.nearest([red, green, blue]) as u8,
    }));
    if alpha == Alpha::Opacity {
        let nibble = |texel: &Rgba<u8>| ((u16::from(texel[3]) + 8) / 17) as u8;
        // As in the engine's count, the odd texel of the smallest level has no alpha.
        bytes.extend(texels.as_chunks().0.iter().map(|[left, right]| nibble(left) | nibble(right) << 4));
    }
    bytes.extend(old.header.other_sections(&old.bytes).concat());
    bytes
}
