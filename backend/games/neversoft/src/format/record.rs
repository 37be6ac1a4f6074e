//! The material record, with every field kept as stored.

use bytemuck::{Pod, Zeroable};

use super::{Format, thaw_record};
use fourpass_kit::bytes::{Fault, Parsed, Put, Reader};

pub const MAX_PASSES: usize = 4;

/// The bits of [`PassRecord::flags`].
pub mod flag {
    pub const UV_WIBBLE: u32 = 0x1;
    pub const COLOR_WIBBLE: u32 = 0x2;
    pub const TEXTURED: u32 = 0x4;
    pub const ENVIRONMENT: u32 = 0x8;
    pub const DECAL: u32 = 0x10;
    pub const SMOOTH: u32 = 0x20;
    pub const TRANSPARENT: u32 = 0x40;
    pub const COLOR_LOCKED: u32 = 0x80;
    pub const SPECULAR: u32 = 0x100;
    pub const BUMP: u32 = 0x600;
    pub const ANIMATED: u32 = 0x800;
    pub const IGNORE_VERTEX_ALPHA: u32 = 0x1000;
    pub const SCRIPTED_UV: u32 = 0x4000;
    pub const WATER: u32 = 0x0800_0000;
    pub const NEUTRAL_COLORS: u32 = 0x1000_0000;
}

/// The values of [`PassRecord::mode`].
pub mod mode {
    pub const OPAQUE: u32 = 0;
    pub const ADD: u32 = 1;
    pub const ADD_FIXED: u32 = 2;
    pub const SUBTRACT: u32 = 3;
    pub const SUBTRACT_FIXED: u32 = 4;
    pub const BLEND: u32 = 5;
    pub const BLEND_FIXED: u32 = 6;
    pub const MODULATE: u32 = 7;
    pub const MODULATE_FIXED: u32 = 8;
    pub const BRIGHTEN: u32 = 9;
    pub const BRIGHTEN_FIXED: u32 = 10;
    pub const GLOSS: u32 = 11;
    pub const PREVIOUS_MASK: u32 = 12;
    pub const INVERSE_PREVIOUS_MASK: u32 = 13;
    /// On a later pass it is taken for reTHAWed's Modulate. That is unconfirmed, so it is never written there.
    pub const MODULATE_COLOR: u32 = 15;
    pub const PREMULTIPLIED: u32 = 17;
    /// Taken for reTHAWed's Overlay. That is unconfirmed, so it is never written.
    pub const OVERLAY: u32 = 18;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub id: u32,
    pub name: u32,
    pub cutoff: u32,
    pub sorted: u8,
    pub draw_order: f32,
    pub single_sided: u8,
    pub no_cull: u8,
    pub z_bias: i32,
    /// Height and layers.
    pub grass: Option<(f32, i32)>,
    pub specular_power: f32,
    pub specular_color: [f32; 3],
    /// One to four.
    pub passes: Vec<PassRecord>,
    /// Vertex colour wibbles. They count only if the first pass has [`flag::COLOR_WIBBLE`].
    pub sequences: Vec<Sequence>,
    pub thaw: ThawFields,
}

/// What THAW stores and nobody has explained.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ThawFields {
    pub disputed: u16,
    pub middle: [u8; 24],
    pub last: [u8; 16],
}

#[derive(Clone, Debug, PartialEq)]
pub struct PassRecord {
    /// 0 is none.
    pub texture: u32,
    pub flags: u32,
    pub has_color: u8,
    /// 0.5 is neutral.
    pub color: [f32; 3],
    pub mode: u32,
    /// 128 is 1.
    pub fixed_alpha: u32,
    /// U and V: 0 wraps, 1 clamps, 2 has a border.
    pub addressing: [u32; 2],
    pub tiling: [f32; 2],
    pub filter: u32,
    /// THPS4 only.
    pub lighting: [f32; 9],
    /// It counts only with [`flag::UV_WIBBLE`].
    pub wibble: Wibble,
    /// THAW only: scale, rotation and two more, in unknown units.
    pub wibble_transform: [f32; 4],
    /// It counts only with [`flag::ANIMATED`].
    pub animation: Animation,
    pub mip_filters: [u32; 2],
    /// The mip bias less 8.
    pub mip_k: f32,
    pub mip_l: f32,
}

/// For U and V, with V running up the image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Wibble {
    pub velocity: [f32; 2],
    pub frequency: [f32; 2],
    pub amplitude: [f32; 2],
    pub phase: [f32; 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    pub period: i32,
    pub iterations: i32,
    pub phase: i32,
    /// Milliseconds and texture id. The last only ends the loop.
    pub keys: Vec<[u32; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequence {
    pub phase: i32,
    pub keys: Vec<ColorKey>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct ColorKey {
    pub milliseconds: i32,
    /// Red, green, blue, alpha.
    pub color: [u8; 4],
}

impl Default for PassRecord {
    fn default() -> Self {
        Self {
            texture: 0,
            flags: flag::SMOOTH,
            has_color: 0,
            color: [0.5; 3],
            mode: mode::OPAQUE,
            fixed_alpha: 0,
            addressing: [0; 2],
            tiling: [3.0; 2],
            filter: 0x0001_0004,
            lighting: [128.0; 9],
            wibble: Wibble::default(),
            wibble_transform: [1.0, 0.0, 0.0, 0.0],
            animation: Animation::default(),
            mip_filters: [1, 4],
            mip_k: -8.0,
            mip_l: -8.0,
        }
    }
}

impl PassRecord {
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    pub fn set(&mut self, flags: u32, is_on: bool) {
        self.flags = if is_on { self.flags | flags } else { self.flags & !flags };
    }

    /// The amount of a Fixed mode, where 1 is all.
    pub fn set_amount(&mut self, amount: f64) {
        self.fixed_alpha = ((amount * 128.0).round() as u8).into();
    }

    /// Every texture id that it holds.
    pub fn textures(&self) -> impl Iterator<Item = u32> {
        std::iter::once(self.texture).chain(self.animation.keys.iter().map(|key| key[1])).filter(|&id| id != 0)
    }

    /// THUG2 on PC turns a positive bias into 0.
    pub fn mip_bias(&self, format: Format) -> f32 {
        let bias = self.mip_k + 8.0;
        if format == Format::Thug2 { bias.min(0.0) } else { bias }
    }

    /// THPS4 stores none, and is assumed not to tile.
    pub fn environment_tiling(&self, format: Format) -> [f32; 2] {
        if format == Format::Thps4 { [1.0; 2] } else { self.tiling }
    }

    fn read(reader: &mut Reader, format: Format, sequences: Option<&mut Vec<Sequence>>) -> Parsed<Self> {
        let usual = Self::default();
        let mut pass = Self {
            texture: reader.get()?,
            flags: reader.get()?,
            has_color: reader.get()?,
            color: reader.get()?,
            mode: reader.get()?,
            fixed_alpha: reader.get()?,
            addressing: reader.get()?,
            tiling: if format == Format::Thps4 { usual.tiling } else { reader.get()? },
            filter: reader.get()?,
            lighting: if format == Format::Thps4 { reader.get()? } else { usual.lighting },
            ..usual
        };
        if pass.has(flag::UV_WIBBLE) {
            pass.wibble = reader.get()?;
        }
        if let Some(sequences) = sequences.filter(|_| pass.has(flag::COLOR_WIBBLE)) {
            for _ in 0..reader.count::<u32>("colour wibbles", 8)? {
                let count = reader.count::<u32>("colour keys", 8)?;
                sequences.push(Sequence { phase: reader.get()?, keys: reader.list(count)? });
            }
        }
        if pass.has(flag::ANIMATED) {
            let count = reader.count::<u32>("frames", 8)?;
            let [period, iterations, phase] = reader.get()?;
            pass.animation = Animation { period, iterations, phase, keys: reader.list(count)? };
        }
        (pass.mip_filters, pass.mip_k, pass.mip_l) = (reader.get()?, reader.get()?, reader.get()?);
        Ok(pass)
    }

    fn write(&self, out: &mut Vec<u8>, format: Format, sequences: Option<&[Sequence]>) {
        out.put([self.texture, self.flags]);
        out.put(self.has_color);
        out.put(self.color);
        out.put([self.mode, self.fixed_alpha]);
        out.put(self.addressing);
        if format == Format::Thps4 {
            out.put(self.filter);
            out.put(self.lighting);
        } else {
            out.put(self.tiling);
            out.put(self.filter);
        }
        if self.has(flag::UV_WIBBLE) {
            out.put(self.wibble);
        }
        if let Some(sequences) = sequences.filter(|_| self.has(flag::COLOR_WIBBLE)) {
            out.put(sequences.len() as u32);
            for sequence in sequences {
                out.put([sequence.keys.len() as i32, sequence.phase]);
                out.put_all(&sequence.keys);
            }
        }
        if self.has(flag::ANIMATED) {
            let Animation { period, iterations, phase, ref keys } = self.animation;
            out.put([keys.len() as i32, period, iterations, phase]);
            out.put_all(keys);
        }
        out.put(self.mip_filters);
        out.put([self.mip_k, self.mip_l]);
    }
}

pub(super) fn pass_count(reader: &mut Reader) -> Parsed<usize> {
    match (reader.at, reader.get::<u32>()? as usize) {
        (_, count @ 1..=MAX_PASSES) => Ok(count),
        (at, count) => Err(Fault::at(at, format_args!("a material has 1 to {MAX_PASSES} passes, not {count}"))),
    }
}

impl Record {
    pub fn textures(&self) -> impl Iterator<Item = u32> {
        self.passes.iter().flat_map(PassRecord::textures)
    }

    /// Whether any pass has one of these flags.
    pub fn has(&self, flags: u32) -> bool {
        self.passes.iter().any(|pass| pass.has(flags))
    }

    pub fn is_two_sided(&self) -> bool {
        self.no_cull != 0 || (self.passes[0].mode != mode::OPAQUE && self.single_sided == 0)
    }

    pub fn needs_normals(&self) -> bool {
        self.has(flag::ENVIRONMENT | flag::WATER)
            || self.specular_power > 0.0
            || self.passes.iter().any(|pass| pass.mode == mode::GLOSS)
    }

    /// Whether it has a mode that stock games do not define, or two masked passes in a row, which crash THUG2.
    pub fn is_unsafe(&self) -> bool {
        let is_masked = |pass: &PassRecord| matches!(pass.mode, mode::PREVIOUS_MASK | mode::INVERSE_PREVIOUS_MASK);
        self.passes.iter().any(|pass| matches!(pass.mode, 14 | 16 | mode::OVERLAY..))
            || self.passes.windows(2).any(|pair| pair.iter().all(is_masked))
    }

    /// Whether a pixel shader chosen for `other` would draw this record too.
    pub fn shades_like(&self, other: &Self) -> bool {
        let key = |pass: &PassRecord| (pass.texture == 0, pass.has(flag::IGNORE_VERTEX_ALPHA), pass.mode);
        self.passes.iter().map(key).eq(other.passes.iter().map(key))
    }

    /// The record by itself. THAW's is followed by its extra data, with offsets that count from its start.
    pub fn to_bytes(&self, format: Format) -> Vec<u8> {
        let mut out = Vec::new();
        if format == Format::Thaw {
            let mut extra = Vec::new();
            out = thaw_record::write(self, &mut extra, thaw_record::SIZE);
            out.extend(extra);
            return out;
        }
        let is_full = format != Format::Thps4;
        out.put_all(&[self.id, self.name][..1 + usize::from(is_full)]);
        out.put([self.passes.len() as u32, self.cutoff]);
        out.put(self.sorted);
        out.put(self.draw_order);
        out.put(self.single_sided);
        if is_full {
            out.put(self.no_cull);
            out.put(self.z_bias);
        }
        out.put(u8::from(self.grass.is_some()));
        if let Some((height, layers)) = self.grass {
            out.put(height);
            out.put(layers);
        }
        if is_full {
            out.put(self.specular_power);
            if self.specular_power > 0.0 {
                out.put(self.specular_color);
            }
        }
        for (index, pass) in self.passes.iter().enumerate() {
            pass.write(&mut out, format, (index == 0).then_some(&self.sequences));
        }
        out
    }

    pub fn from_bytes(bytes: &[u8], format: Format) -> Parsed<Self> {
        match format {
            Format::Thaw => thaw_record::read(bytes, 0, 0, &mut bytes.len()),
            _ => Self::read(&mut Reader::new(bytes, 0), format),
        }
    }

    /// For every format but THAW's.
    pub(super) fn read(reader: &mut Reader, format: Format) -> Parsed<Self> {
        let (id, is_full) = (reader.get()?, format != Format::Thps4);
        let name = if is_full { reader.get()? } else { id };
        let passes = pass_count(reader)?;
        let mut record = Self {
            id,
            name,
            cutoff: reader.get()?,
            sorted: reader.get()?,
            draw_order: reader.get()?,
            single_sided: reader.get()?,
            no_cull: if is_full { reader.get()? } else { 0 },
            z_bias: if is_full { reader.get()? } else { 0 },
            grass: if reader.get::<u8>()? == 0 { None } else { Some((reader.get()?, reader.get()?)) },
            specular_power: if is_full { reader.get()? } else { 0.0 },
            ..Self::default()
        };
        if record.specular_power > 0.0 {
            record.specular_color = reader.get()?;
        }
        for index in 0..passes {
            let pass = PassRecord::read(reader, format, (index == 0).then_some(&mut record.sequences))?;
            record.passes.push(pass);
        }
        Ok(record)
    }
}
