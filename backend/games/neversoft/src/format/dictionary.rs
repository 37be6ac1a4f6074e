//! Texture dictionaries. They store the bottom row first; images here have the top row first.

use std::ops::Range;

use fourpass_graph::Diagnostic;
use fourpass_image::Encoding;
use fourpass_kit::bytes::{Fault, Parsed, Put, Reader};
use image::imageops::{flip_vertical, flip_vertical_in_place};
use image::{Rgba, RgbaImage};
use rustc_hash::FxHashMap;

use super::Format;

const THAW_MARK: u32 = 0xABAD_D00D;
const HEADER_BYTES: usize = 8;

pub struct Dictionary {
    pub bytes: Vec<u8>,
    pub entries: Vec<Entry>,
    pub is_thaw: bool,
    /// The first entry of each id.
    by_id: FxHashMap<u32, usize>,
}

#[derive(Clone)]
pub struct Entry {
    pub id: u32,
    pub range: Range<usize>,
    width: u32,
    height: u32,
    texel_bits: u32,
    dxt: u32,
    palette: Range<usize>,
    /// The largest level.
    top: Range<usize>,
}

impl Dictionary {
    pub fn parse(bytes: Vec<u8>) -> Parsed<Self> {
        let reader = &mut Reader::new(&bytes, 0);
        let is_thaw = reader.get::<u32>()? == THAW_MARK;
        let count = if is_thaw {
            reader.take(2)?;
            reader.count::<u16>("textures", 24)?
        } else {
            reader.count::<u32>("textures", 32)?
        };
        let read = if is_thaw { read_thaw_entry } else { read_entry };
        let entries: Vec<_> = (0..count).map(|_| read(reader)).collect::<Parsed<_>>()?;
        let by_id = entries.iter().enumerate().rev().map(|(index, entry)| (entry.id, index)).collect();
        Ok(Self { bytes, entries, is_thaw, by_id })
    }

    pub fn empty(format: Format) -> Self {
        let (is_thaw, mut bytes) = (format == Format::Thaw, Vec::new());
        bytes.put(if is_thaw { [THAW_MARK, 0x0401] } else { [1, 0] });
        Self { bytes, entries: Vec::new(), is_thaw, by_id: FxHashMap::default() }
    }

    pub fn get(&self, id: u32) -> Option<&Entry> {
        self.by_id.get(&id).map(|&index| &self.entries[index])
    }

    pub fn bytes_of(&self, entry: &Entry) -> &[u8] {
        &self.bytes[entry.range.clone()]
    }

    /// The file with the entries of `other` that it lacks. `None` if there are none, or they cannot go in it.
    pub fn with_entries_of(&self, other: &Self) -> Option<Vec<u8>> {
        let lacking = other.entries.iter().filter(|entry| self.get(entry.id).is_none());
        let added: Vec<_> = lacking.map(|entry| other.bytes_of(entry)).collect();
        if added.is_empty() || self.is_thaw != other.is_thaw { None } else { self.extended(&added).ok() }
    }

    /// The file with these entries after its own.
    pub fn extended(&self, added: &[&[u8]]) -> Result<Vec<u8>, Diagnostic> {
        let own = self.entries.iter().map(|entry| self.bytes_of(entry));
        self.with_entries(&own.chain(added.iter().copied()).collect::<Vec<_>>())
    }

    /// The file with these entries in place of its own.
    pub fn with_entries(&self, entries: &[&[u8]]) -> Result<Vec<u8>, Diagnostic> {
        let (end, count) = (self.entries.last().map_or(HEADER_BYTES, |last| last.range.end), entries.len());
        let mut out = [&[&self.bytes[..HEADER_BYTES]], entries, &[&self.bytes[end..]]].concat().concat();
        if self.is_thaw {
            out.poke(6, u16::try_from(count).map_err(|_| Diagnostic::error("the texture dictionary is full"))?);
        } else {
            out.poke(4, count as u32);
        }
        Ok(out)
    }

    pub fn decode(&self, entry: &Entry) -> Result<RgbaImage, Diagnostic> {
        let Entry { id, width, height, .. } = *entry;
        let data = &self.bytes[entry.top.clone()];
        let decoded = match entry.dxt {
            0 => self.decode_raw(entry),
            1 | 2 => Encoding::Bc1.decode(data, width, height),
            3 => Encoding::Bc2.decode(data, width, height),
            5 => Encoding::Bc3.decode(data, width, height),
            other => Err(Diagnostic::error(format_args!("there is no DXT{other}"))),
        };
        let mut image = decoded
            .map_err(|cause| Fault::at(entry.range.start, format_args!("texture {id:#010x}: {}", cause.message)))?;
        flip_vertical_in_place(&mut image);
        Ok(image)
    }

    fn decode_raw(&self, entry: &Entry) -> Result<RgbaImage, Diagnostic> {
        let Entry { width, height, texel_bits, .. } = *entry;
        fourpass_image::check_size(width, height)?;
        let (data, palette) = (&self.bytes[entry.top.clone()], self.bytes[entry.palette.clone()].as_chunks::<4>().0);
        let (size, is_swizzled) = (texel_bits as usize / 8, texel_bits == 8 && !self.is_thaw);
        let row = if self.is_thaw { data.len() / height as usize } else { width as usize * size };
        let is_whole = row >= width as usize * size && data.len() >= row * height as usize;
        let has_sides = !is_swizzled || (width.is_power_of_two() && height.is_power_of_two());
        if !matches!(texel_bits, 8 | 16 | 32) || !is_whole || !has_sides {
            let cause = format!("{} bytes cannot be read as {width}x{height} texels of {texel_bits} bits", data.len());
            return Err(Diagnostic::error(cause));
        }
        Ok(RgbaImage::from_fn(width, height, |x, y| {
            let at = if is_swizzled { morton(x, y, width.min(height)) } else { y as usize * row + x as usize * size };
            let swapped = |[blue, green, red, alpha]: [u8; 4]| [red, green, blue, alpha];
            Rgba(match data[at..][..size] {
                [blue, green, red, alpha] => [red, green, blue, alpha],
                [low, high] => {
                    let field = |shift: u16| ((u16::from_le_bytes([low, high]) >> shift & 31) * 255 / 31) as u8;
                    [field(10), field(5), field(0), (high >> 7) * 255]
                }
                _ => {
                    let color = palette.get(usize::from(data[at])).copied().unwrap_or_default();
                    if self.is_thaw { color } else { swapped(color) }
                }
            })
        }))
    }
}

/// The bits of `x` and `y` alternate, as far as the shorter side has any.
fn morton(x: u32, y: u32, shorter: u32) -> usize {
    let bits = shorter.ilog2();
    let woven: u32 = (0..bits).map(|bit| (x >> bit & 1) << (2 * bit) | (y >> bit & 1) << (2 * bit + 1)).sum();
    (woven | (x >> bits | y >> bits) << (2 * bits)) as usize
}

/// Returns the first. `has_rows` means that a size is given as the bytes in a row, and the rows.
fn read_levels(reader: &mut Reader, count: u32, has_rows: bool) -> Parsed<Range<usize>> {
    if !(1..=16).contains(&count) {
        return Err(Fault::at(reader.at, format_args!("a texture cannot have {count} mip levels")));
    }
    let mut level = || {
        let size = reader.get::<u32>()? as usize;
        reader.span(if has_rows { (size & 0xFFFF) * (size >> 16) } else { size }, 1)
    };
    let top = level()?;
    (1..count).try_for_each(|_| level().map(drop)).map(|()| top)
}

fn read_entry(reader: &mut Reader) -> Parsed<Entry> {
    let (start, [id, width, height, levels, texel_bits, _, dxt, palette_size]) = (reader.at, reader.get::<[u32; 8]>()?);
    let (palette, top) = (reader.span(palette_size as usize, 1)?, read_levels(reader, levels, false)?);
    Ok(Entry { id, range: start..reader.at, width, height, texel_bits, dxt, palette, top })
}

fn read_thaw_entry(reader: &mut Reader) -> Parsed<Entry> {
    let (start, [mark, _, id]) = (reader.at, reader.get::<[u32; 3]>()?);
    if mark != THAW_MARK {
        return Err(Fault::at(start, "a texture should begin here"));
    }
    let [width, height, ..] = reader.get::<[u16; 4]>()?.map(u32::from);
    let [levels, texel_bits, dxt, palette_bits] = reader.get::<[u8; 4]>()?.map(u32::from);
    let colors = if dxt == 0 && palette_bits != 0 { reader.count::<u32>("palette colours", 4)? } else { 0 };
    let (palette, top) = (reader.span(colors, 4)?, read_levels(reader, levels, dxt == 0)?);
    Ok(Entry { id, range: start..reader.at, width, height, texel_bits, dxt, palette, top })
}

/// An entry, from mip levels with the largest first. `encoding` is DXT1 or DXT5.
pub fn entry(format: Format, id: u32, levels: &[RgbaImage], encoding: Encoding) -> Vec<u8> {
    let (width, height) = levels[0].dimensions();
    let has_alpha = || levels[0].pixels().any(|texel| texel[3] != 255);
    let dxt = match encoding {
        Encoding::Bc1 => 1 + u8::from(format != Format::Thaw && has_alpha()),
        _ => 5,
    };
    let mut out = Vec::new();
    if format == Format::Thaw {
        out.put([THAW_MARK, 0x0014_0002, id]);
        out.put([width, height, width, height].map(|side| side as u16));
        out.put([levels.len() as u8, 32, dxt, 0]);
    } else {
        out.put([id, width, height, levels.len() as u32, 32, 32, dxt.into(), 0]);
    }
    levels.iter().for_each(|level| out.put_counted(&encoding.encode(&flip_vertical(level))));
    out
}
