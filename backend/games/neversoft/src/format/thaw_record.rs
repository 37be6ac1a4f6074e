//! THAW's material record: 288 bytes, with a column for each pass and offsets to extra data.

use bytemuck::Pod;
use fourpass_kit::bytes::{Fault, Parsed, Put, Reader};

use super::record::{Animation, MAX_PASSES, PassRecord, Record, Sequence, flag, pass_count};

pub const SIZE: usize = 288;

const PASS_COUNT: usize = 0x08;
const WIBBLES: usize = 0xE0;
/// A count, the offset of the sequences, and the offset of a zero word for each.
const SEQUENCES: usize = 0x100;
const ANIMATION: usize = 0x10C;

const NONE: u32 = u32::MAX;
/// Four times, four texture ids and six zero words.
type Frame = [u32; 14];

/// The bytes of a record, so that one function can state their layout for both reading and writing.
struct Row {
    bytes: Vec<u8>,
    is_writing: bool,
}

impl Row {
    /// Writes `value` and returns it, or returns what is read in its place.
    fn field<T: Pod>(&mut self, at: usize, value: T) -> T {
        if self.is_writing {
            self.bytes.poke(at, value);
        }
        bytemuck::pod_read_unaligned(&self.bytes[at..][..size_of::<T>()])
    }

    /// All but the count of passes and the offsets to extra data.
    fn transfer(&mut self, record: &mut Record) {
        [record.id, record.name] = self.field(0x00, [record.id, record.name]);
        record.sorted = self.field(0x0C, record.sorted);
        let switches = [record.is_two_sided(), record.has(flag::UV_WIBBLE), record.has(flag::ANIMATED)];
        [record.no_cull, _, _] = self.field(0x0D, switches.map(u8::from));
        record.cutoff = self.field(0x10, record.cutoff as u8).into();
        record.z_bias = self.field(0x11, record.z_bias as u8).into();
        record.thaw.disputed = self.field(0x12, record.thaw.disputed);
        record.thaw.middle = self.field(0x14, record.thaw.middle);
        record.draw_order = self.field(0x2C, record.draw_order);
        for (index, pass) in record.passes.iter_mut().enumerate() {
            pass.flags = self.field(0x30 + 4 * index, pass.flags);
            pass.texture = self.field(0x40 + 4 * index, pass.texture);
            pass.color = self.field(0x50 + 16 * index, pass.color);
            let amount = self.field(0x5C + 16 * index, pass.fixed_alpha as f32 / 128.0);
            let [mode, _, _, alpha] = self.field(0x90 + 4 * index, pass.mode | pass.fixed_alpha << 24).to_le_bytes();
            pass.mode = mode.into();
            // Some tools fill in only one of the two places.
            pass.fixed_alpha = if alpha == 0 { (amount * 128.0).round() as u8 } else { alpha }.into();
            pass.addressing = self.field(0xA0 + 4 * index, pass.addressing.map(|mode| mode as u16)).map(u32::from);
            pass.tiling = self.field(0xB0 + 8 * index, pass.tiling);
            pass.filter = self.field(0xD0 + 4 * index, pass.filter);
            pass.mip_k = self.field(0xF0 + 4 * index, pass.mip_k + 8.0) - 8.0;
        }
        record.thaw.last = self.field(0x110, record.thaw.last);
    }
}

/// Offsets count from `base`. Keys may be shared, so `budget` limits the bytes of them that a whole file yields.
pub fn read(bytes: &[u8], at: usize, base: usize, budget: &mut usize) -> Parsed<Record> {
    let row = Reader::new(bytes, at);
    let follow = |offset: u32| Reader::new(bytes, base.saturating_add(offset as usize));
    let mut spend = |count: u32| {
        let left = budget.checked_sub((count as usize).saturating_mul(8));
        *budget = left.ok_or_else(|| Fault::at(at, format_args!("{count} keys cannot fit in this file")))?;
        Ok::<_, Fault>(count as usize)
    };
    let passes = vec![PassRecord::default(); pass_count(&mut Reader::new(bytes, at + PASS_COUNT))?];
    let mut record = Record { single_sided: 1, passes, ..Record::default() };
    Row { bytes: Reader::new(bytes, at).list(SIZE)?, is_writing: false }.transfer(&mut record);
    for (index, pass) in record.passes.iter_mut().enumerate() {
        let (wibble, animation) = (row.peek(WIBBLES + 4 * index)?, row.peek(ANIMATION)?);
        if pass.has(flag::UV_WIBBLE) && wibble != NONE {
            let mut reader = follow(wibble);
            (pass.wibble, pass.wibble_transform) = (reader.get()?, reader.get()?);
        }
        if pass.has(flag::ANIMATED) && animation != NONE {
            let counts: [u32; MAX_PASSES] = follow(animation).peek(4)?;
            let mut reader = follow(follow(animation).peek(52)?);
            counts[..index].iter().try_for_each(|&count| reader.span(count as usize, size_of::<Frame>()).map(drop))?;
            let frames = reader.list::<Frame>(spend(counts[index])?)?;
            let keys: Vec<_> = frames.iter().map(|frame| [frame[index], frame[MAX_PASSES + index]]).collect();
            let period = keys.first().zip(keys.last()).map_or(0, |(first, last)| last[0].wrapping_sub(first[0]));
            pass.animation = Animation { period: period as i32, keys, ..Animation::default() };
        }
    }
    let [count, sequences] = row.peek::<[u32; 2]>(SEQUENCES)?;
    if record.passes[0].has(flag::COLOR_WIBBLE) && sequences != NONE {
        for [count, phase, keys] in follow(sequences).list::<[u32; 3]>(spend(count)?)? {
            record.sequences.push(Sequence { phase: phase as i32, keys: follow(keys).list(spend(count)?)? });
        }
    }
    Ok(record)
}

/// Returns the 288 bytes, and adds to `extra`, whose first byte has the offset `extra_at`.
pub fn write(record: &Record, extra: &mut Vec<u8>, extra_at: usize) -> Vec<u8> {
    let here = |extra: &[u8]| (extra_at + extra.len()) as u32;
    let mut fields = Row { bytes: vec![0; SIZE], is_writing: true };
    fields.transfer(&mut record.clone());
    let mut row = fields.bytes;
    row.poke(PASS_COUNT, record.passes.len() as u32);
    row.poke(WIBBLES, [NONE; MAX_PASSES]);
    row.poke(SEQUENCES, [0, NONE, NONE, NONE]);
    for (index, pass) in record.passes.iter().enumerate().filter(|(_, pass)| pass.has(flag::UV_WIBBLE)) {
        row.poke(WIBBLES + 4 * index, here(extra));
        extra.put(pass.wibble);
        extra.put(pass.wibble_transform);
    }
    if !record.sequences.is_empty() {
        let (count, start) = (record.sequences.len() as u32, here(extra));
        row.poke(SEQUENCES, [count, start, start + 12 * count]);
        let mut keys_at = start + 16 * count;
        for Sequence { phase, keys } in &record.sequences {
            extra.put([keys.len() as u32, *phase as u32, keys_at]);
            keys_at += size_of_val(&keys[..]) as u32;
        }
        extra.put_all(&vec![0_u32; record.sequences.len()]);
        record.sequences.iter().for_each(|sequence| extra.put_all(&sequence.keys));
    }
    if record.has(flag::ANIMATED) {
        row.poke(ANIMATION, here(extra));
        let mut header = [0; 14];
        record.passes.iter().zip(&mut header[1..]).for_each(|(pass, count)| *count = pass.animation.keys.len() as u32);
        header[13] = here(extra) + size_of_val(&header) as u32;
        extra.put(header);
        for (index, pass) in record.passes.iter().enumerate() {
            for &[time, texture] in &pass.animation.keys {
                let mut frame: Frame = [0; 14];
                frame[MAX_PASSES..2 * MAX_PASSES].fill(NONE);
                (frame[index], frame[MAX_PASSES + index]) = (time, texture);
                extra.put(frame);
            }
        }
    }
    row
}
