//! LithTech DTX textures: versions -2 and -3, which are paletted, and -5.

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_image::{AlphaUse, Encoding, check_size, damaged, game_mipmaps};
use fourpass_kit::bytes::{Reader, Stream};
use fourpass_kit::transfer;
use image::RgbaImage;

/// The bytes that [`Header::read`] looks at.
pub const HEADER_BYTES: usize = 164;
/// The longest command string.
pub const MAX_COMMAND_BYTES: usize = 127;

/// Alpha marks glow. In paletted versions, index 255 does.
pub const FULL_BRIGHT: u32 = 0x1;
/// In paletted versions, planes of 4-bit alpha follow the indices.
pub const ALPHA_PLANES: u32 = 0x2;
pub const SECTIONS_COUNTED: u32 = 0x8;
/// Four bits of alpha are kept on 16-bit cards, which hints that alpha matters.
pub const PREFER_4444: u32 = 0x80;
pub const CUBE_MAP: u32 = 0x400;

pub const WRITTEN_LEVELS: usize = 4;
const SECTION_HEADER_BYTES: usize = 32;
const PALETTE_BYTES: usize = 1024;
const CUBE_SECTION: &[u8] = b"CUBEMAPDATA";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    Direct(Encoding),
    /// One byte a texel, into a palette.
    #[default]
    Indexed,
}

/// By their codes, from [`FIRST_FORMAT`].
const FORMATS: [Format; 5] = {
    use Format::{Direct, Indexed};
    [Direct(Encoding::Bgra), Direct(Encoding::Bc1), Direct(Encoding::Bc2), Direct(Encoding::Bc3), Indexed]
};
const FIRST_FORMAT: usize = 3;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub version: i32,
    pub width: u32,
    pub height: u32,
    pub levels: u32,
    pub format: Format,
    pub sections: u16,
    pub flags: u32,
    pub surface_type: u32,
    pub texture_group: u8,
    /// 0 means 4.
    pub levels_used: u8,
    /// Levels that cards without S3TC skip.
    pub levels_skipped: u8,
    /// The editor treats the size as halved this many times.
    pub editor_scale: u8,
    pub priority: u8,
    pub detail_scale: f32,
    pub detail_angle: i16,
    pub command: String,
}

/// There is no signature, only a zero and then a small negative version.
pub fn looks_like(bytes: &[u8]) -> bool {
    matches!(bytes, [0, 0, 0, 0, _, 0xFF, 0xFF, 0xFF, ..])
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl Header {
    /// `start` is the first [`HEADER_BYTES`] or more of a file of `file_size` bytes.
    pub fn read(start: &[u8], file_size: u64) -> Result<Self, Diagnostic> {
        if start.len() < HEADER_BYTES {
            return Err(damaged(format_args!("{file_size} bytes are too few for a DTX header")));
        }
        let mut header = Self { detail_scale: 1.0, ..Self::default() };
        header.transfer(&mut Stream::Reading(&mut Reader::new(start, 0)))?;
        if header.flags & SECTIONS_COUNTED == 0 {
            header.sections = 0;
        }
        check_size(header.width, header.height)?;
        if !(1..=15).contains(&header.levels) {
            return Err(damaged(format_args!("it claims {} mip levels", header.levels)));
        }
        match header.sections_start() as u64 {
            end if end > file_size => Err(damaged(format_args!("its pixels end at byte {end}, of {file_size}"))),
            _ => Ok(header),
        }
    }

    fn transfer(&mut self, stream: &mut Stream) -> Result<(), Diagnostic> {
        if stream.field(0_u32)? != 0 {
            return Err(Diagnostic::error("this is not a DTX texture"));
        }
        transfer!(stream: self.version);
        for size in [&mut self.width, &mut self.height, &mut self.levels] {
            *size = stream.field(*size as u16)?.into();
        }
        transfer!(stream: self.sections, self.flags, self.surface_type, self.texture_group, self.levels_used);
        match self.version {
            -2 => {}
            -3 => {
                let _unused = stream.field([0_u8; 2])?;
                transfer!(stream: self.detail_scale, self.detail_angle);
            }
            -5 => {
                let code = FIRST_FORMAT + FORMATS.iter().take_while(|&&format| format != self.format).count();
                self.format = format(stream.field(code as u8)?)?;
                transfer!(stream: self.levels_skipped, self.editor_scale, self.priority);
                self.detail_scale = stream.field(self.detail_scale - 1.0)? + 1.0;
                transfer!(stream: self.detail_angle);
                let mut command = Vec::from_iter(self.command.bytes().take(MAX_COMMAND_BYTES));
                command.resize(MAX_COMMAND_BYTES + 1, 0);
                stream.items(&mut command)?;
                self.command = String::from_utf8_lossy(until_nul(&command)).into_owned();
            }
            other => {
                return Err(Diagnostic::error(format_args!("DTX version {other} is not supported"))
                    .with_help("versions -2, -3 and -5 can be read"));
            }
        }
        Ok(())
    }

    /// Whether it is of version -2 or -3, whose header ends in a palette.
    pub fn is_paletted(&self) -> bool {
        self.version != -5
    }

    /// Whether a paletted texture has opacity.
    pub fn has_alpha_planes(&self) -> bool {
        self.is_paletted() && self.flags & ALPHA_PLANES != 0
    }

    fn pixels_start(&self) -> usize {
        match self.version {
            -2 => 44 + PALETTE_BYTES,
            -3 => 172 + PALETTE_BYTES,
            _ => HEADER_BYTES,
        }
    }

    /// The engine does not round a level up to whole blocks.
    fn chain_bytes(&self, bits: usize) -> usize {
        (0..self.levels).map(|i| (self.width >> i) as usize * (self.height >> i) as usize * bits / 8).sum()
    }

    fn face_bytes(&self) -> usize {
        self.chain_bytes(match self.format {
            Format::Direct(encoding) => encoding.size(4, 4) / 2,
            Format::Indexed => 8,
        })
    }

    fn sections_start(&self) -> usize {
        self.pixels_start() + self.face_bytes() + if self.has_alpha_planes() { self.chain_bytes(4) } else { 0 }
    }

    /// The type and all the bytes, header included, of each section that is whole.
    fn split_sections<'a>(&self, file: &'a [u8]) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a> {
        let mut rest = file.get(self.sections_start()..).unwrap_or_default();
        (0..self.sections).map_while(move |_| {
            let length = u32::from_le_bytes(*rest.get(28..)?.first_chunk()?) as usize;
            let section = rest.split_off(..length.checked_add(SECTION_HEADER_BYTES)?)?;
            Some((until_nul(&section[..15]), section))
        })
    }

    fn section<'a>(&self, file: &'a [u8], kind: &[u8], size: usize) -> Result<&'a [u8], Diagnostic> {
        (self.split_sections(file).find(|&(found, _)| found == kind))
            .and_then(|(_, section)| section[SECTION_HEADER_BYTES..].get(..size))
            .ok_or_else(|| damaged(format_args!("its {} section is missing or short", kind.escape_ascii())))
    }

    /// The sections that do not hold pixels.
    pub fn other_sections<'a>(&self, file: &'a [u8]) -> Vec<&'a [u8]> {
        let is_pixels = |kind| kind == CUBE_SECTION || kind == b"PALLETE32";
        self.split_sections(file).filter(|&(kind, _)| !is_pixels(kind)).map(|(_, section)| section).collect()
    }

    /// As version -5. A command past [`MAX_COMMAND_BYTES`] is cut short.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut header, mut bytes) = (Self { version: -5, ..self.clone() }, Vec::new());
        header.flags |= SECTIONS_COUNTED;
        header.transfer(&mut Stream::Writing(&mut bytes)).expect("version -5 can be written");
        bytes
    }

    /// All that comes before the palette of `old`, a file of its version, with the fields that we know replaced.
    pub fn over_paletted(mut self, old: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.transfer(&mut Stream::Writing(&mut bytes)).expect("that version has been read");
        // Version -3 has the software renderer's two bytes in the middle of what we know.
        if let Some(software) = bytes.get_mut(26..28) {
            software.copy_from_slice(&old[26..28]);
        }
        bytes.extend(&old[bytes.len()..self.pixels_start() - PALETTE_BYTES]);
        bytes
    }
}

fn format(code: u8) -> Result<Format, Diagnostic> {
    // The engine's name for 0 says "8-bit palette", but such files hold 32-bit texels.
    let index = if code == 0 { 0 } else { usize::from(code).wrapping_sub(FIRST_FORMAT) };
    FORMATS.get(index).copied().ok_or_else(|| {
        Diagnostic::error(format_args!("DTX pixel format {code} is not supported"))
            .with_help("save the texture as 32-bit or DXT")
    })
}

/// The top level of the image, or of the six faces of a cube map.
pub fn decode(file: &[u8], _name: &Path) -> Result<Vec<RgbaImage>, Diagnostic> {
    let header = Header::read(file, file.len() as u64)?;
    let mut faces = vec![&file[header.pixels_start()..]];
    if !header.is_paletted() && header.flags & CUBE_MAP != 0 {
        let others = header.section(file, CUBE_SECTION, 5 * header.face_bytes())?;
        faces.extend(others.chunks(header.face_bytes().max(1)));
    }
    let decode_face = |bytes| match header.format {
        Format::Direct(encoding) => encoding.decode(bytes, header.width, header.height),
        Format::Indexed => decode_indexed(&header, file, bytes),
    };
    let mut images = faces.into_iter().map(decode_face).collect::<Result<Vec<_>, _>>()?;
    // The editor saves opaque pictures with alpha 0 throughout.
    let command = header.command.to_ascii_lowercase();
    let has_meaning = header.flags & FULL_BRIGHT != 0
        || header.has_alpha_planes()
        || ["alpharef", "envmapalpha"].iter().any(|word| command.contains(word));
    if !has_meaning && images.iter().flat_map(RgbaImage::pixels).all(|texel| texel[3] == 0) {
        images.iter_mut().flat_map(RgbaImage::pixels_mut).for_each(|texel| texel[3] = 255);
    }
    Ok(images)
}

fn decode_indexed(header: &Header, file: &[u8], indices: &[u8]) -> Result<RgbaImage, Diagnostic> {
    let palette: Vec<[u8; 4]> = if header.version == -5 {
        let entries = header.section(file, b"PALLETE32", PALETTE_BYTES)?.as_chunks().0;
        entries.iter().map(|&[b, g, r, a]| [r, g, b, a]).collect()
    } else {
        let entries = file[header.pixels_start() - PALETTE_BYTES..][..PALETTE_BYTES].as_chunks().0;
        let alpha = |index| if header.flags & FULL_BRIGHT == 0 || index == 255 { 255 } else { 0 };
        entries.iter().enumerate().map(|(index, &[_, r, g, b])| [r, g, b, alpha(index)]).collect()
    };
    let mut image = RgbaImage::new(header.width, header.height);
    image.pixels_mut().zip(indices).for_each(|(texel, &index)| texel.0 = palette[usize::from(index)]);
    if header.has_alpha_planes() {
        let nibbles = indices[header.face_bytes()..].iter().flat_map(|byte| [byte & 15, byte >> 4]);
        image.pixels_mut().zip(nibbles).for_each(|(texel, nibble)| texel[3] = nibble * 17);
    }
    Ok(image)
}

/// A version -5 file of one image or six faces, with sides of at least 8. `header` gives all but their layout,
/// except that its format stays if that is good enough. `sections` are whole, as [`Header::other_sections`] gives them.
/// `is_fine` is for [`Encoding::choose_finely`].
pub fn file(header: Header, faces: &[RgbaImage], alpha: AlphaUse, is_fine: bool, sections: &[&[u8]]) -> Vec<u8> {
    let chains: Vec<_> = faces.iter().map(|face| game_mipmaps(face, alpha)).collect();
    let (width, height) = faces[0].dimensions();
    // The engine miscounts a level that is smaller than a block.
    let can_compress = width.min(height) >> (WRITTEN_LEVELS - 1) >= 4;
    let allowed = [Encoding::Bgra, Encoding::Bc1, Encoding::Bc2, Encoding::Bc3];
    let choose = if is_fine { Encoding::choose_finely } else { Encoding::choose };
    let best_of = |allowed: &[Encoding]| choose(&chains[0][0], alpha, allowed);
    let encoding = match header.format {
        _ if !can_compress => Encoding::Bgra,
        Format::Direct(own) if best_of(&[own, Encoding::Bgra]) == own => own,
        _ => best_of(&allowed),
    };
    let encoded =
        |chain: &Vec<_>| chain[..WRITTEN_LEVELS].iter().flat_map(|level| encoding.encode(level)).collect::<Vec<_>>();
    let is_cube = faces.len() == 6;
    let header = Header {
        width,
        height,
        levels: WRITTEN_LEVELS as u32,
        levels_used: header.levels_used.min(WRITTEN_LEVELS as u8),
        format: Format::Direct(encoding),
        sections: sections.len() as u16 + u16::from(is_cube),
        flags: header.flags | if is_cube { CUBE_MAP } else { 0 },
        ..header
    };
    let mut bytes = [header.to_bytes(), encoded(&chains[0])].concat();
    if is_cube {
        let start = bytes.len();
        bytes.extend(CUBE_SECTION);
        bytes.resize(start + SECTION_HEADER_BYTES - 4, 0);
        bytes.extend((5 * header.face_bytes() as u32).to_le_bytes());
        bytes.extend(chains[1..].iter().flat_map(encoded));
    }
    bytes.extend(sections.concat());
    bytes
}
