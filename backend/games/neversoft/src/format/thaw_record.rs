//! THAW's material record: 288 bytes, with a column for each pass and offsets to extra data.

use bytemuck::Pod;
use fourpass_kit::bytes::{Fault, Parsed, Put, Reader};

use super::record::{Animation, MAX_PASSES, PassRecord, Record, Sequence, ThawFields, flag, pass_count};

pub const SIZE: usize = 288;

const PASS_COUNT: usize = 0x08;
/// Sorted, two-sided, has UV wibble, has animated texture, alpha cutoff, z bias.
const SWITCHES: usize = 0x0C;
const DISPUTED: usize = 0x12;
const MIDDLE: usize = 0x14;
const DRAW_ORDER: usize = 0x2C;
const FLAGS: usize = 0x30;
const TEXTURES: usize = 0x40;
const COLORS: usize = 0x50;
const MODES: usize = 0x90;
const ADDRESSING: usize = 0xA0;
const TILING: usize = 0xB0;
const FILTERS: usize = 0xD0;
const WIBBLES: usize = 0xE0;
const MIP_BIAS: usize = 0xF0;
/// A count, the offset of the sequences, and the offset of a zero word for each.
const SEQUENCES: usize = 0x100;
const ANIMATION: usize = 0x10C;
const LAST: usize = 0x110;

const NONE: u32 = u32::MAX;
/// Four times, four texture ids and six zero words.
type Frame = [u32; 14];

fn cell<T: Pod>(row: &Reader, column: usize, pass: usize) -> Parsed<T> {
    row.peek(column + pass * size_of::<T>())
}

fn set_cell<T: Pod>(row: &mut Vec<u8>, column: usize, pass: usize, value: T) {
    row.poke(column + pass * size_of::<T>(), value);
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
    let passes = pass_count(&mut Reader::new(bytes, at + PASS_COUNT))?;
    let [sorted, no_cull, _, _, cutoff, z_bias] = row.peek::<[u8; 6]>(SWITCHES)?;
    let mut record = Record {
        id: row.peek(0)?,
        name: row.peek(4)?,
        cutoff: cutoff.into(),
        sorted,
        draw_order: row.peek(DRAW_ORDER)?,
        single_sided: 1,
        no_cull,
        z_bias: z_bias.into(),
        thaw: ThawFields { disputed: row.peek(DISPUTED)?, middle: row.peek(MIDDLE)?, last: row.peek(LAST)? },
        ..Record::default()
    };
    for index in 0..passes {
        let mut pass = read_pass(&row, index)?;
        let (wibble, animation) = (cell(&row, WIBBLES, index)?, row.peek(ANIMATION)?);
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
        record.passes.push(pass);
    }
    let [count, sequences] = row.peek::<[u32; 2]>(SEQUENCES)?;
    if record.passes[0].has(flag::COLOR_WIBBLE) && sequences != NONE {
        for [count, phase, keys] in follow(sequences).list::<[u32; 3]>(spend(count)?)? {
            record.sequences.push(Sequence { phase: phase as i32, keys: follow(keys).list(spend(count)?)? });
        }
    }
    Ok(record)
}

fn read_pass(row: &Reader, index: usize) -> Parsed<PassRecord> {
    let [red, green, blue, amount]: [f32; 4] = cell(row, COLORS, index)?;
    let [mode, _, _, fixed_alpha]: [u8; 4] = cell(row, MODES, index)?;
    Ok(PassRecord {
        texture: cell(row, TEXTURES, index)?,
        flags: cell(row, FLAGS, index)?,
        color: [red, green, blue],
        mode: mode.into(),
        // Some tools fill in only one of the two places.
        fixed_alpha: if fixed_alpha == 0 { (amount * 128.0).round() as u8 } else { fixed_alpha }.into(),
        addressing: cell::<[u16; 2]>(row, ADDRESSING, index)?.map(u32::from),
        tiling: cell(row, TILING, index)?,
        filter: cell(row, FILTERS, index)?,
        mip_k: cell::<f32>(row, MIP_BIAS, index)? - 8.0,
        ..PassRecord::default()
    })
}

/// Returns the 288 bytes, and adds to `extra`, whose first byte has the offset `extra_at`.
pub fn write(record: &Record, extra: &mut Vec<u8>, extra_at: usize) -> Vec<u8> {
    let here = |extra: &[u8]| (extra_at + extra.len()) as u32;
    let mut row = vec![0; SIZE];
    row.poke(0, [record.id, record.name, record.passes.len() as u32]);
    let [two_sided, wibbles, animates] =
        [record.is_two_sided(), record.has(flag::UV_WIBBLE), record.has(flag::ANIMATED)].map(u8::from);
    row.poke(SWITCHES, [record.sorted, two_sided, wibbles, animates, record.cutoff as u8, record.z_bias as u8]);
    row.poke(DISPUTED, record.thaw.disputed);
    row.poke(MIDDLE, record.thaw.middle);
    row.poke(DRAW_ORDER, record.draw_order);
    row.poke(WIBBLES, [NONE; MAX_PASSES]);
    row.poke(SEQUENCES, [0, NONE, NONE, NONE]);
    row.poke(LAST, record.thaw.last);
    for (index, pass) in record.passes.iter().enumerate() {
        let [red, green, blue] = pass.color;
        set_cell(&mut row, FLAGS, index, pass.flags);
        set_cell(&mut row, TEXTURES, index, pass.texture);
        set_cell(&mut row, COLORS, index, [red, green, blue, pass.fixed_alpha as f32 / 128.0]);
        set_cell(&mut row, MODES, index, pass.mode | pass.fixed_alpha << 24);
        set_cell(&mut row, ADDRESSING, index, pass.addressing.map(|mode| mode as u16));
        set_cell(&mut row, TILING, index, pass.tiling);
        set_cell(&mut row, FILTERS, index, pass.filter);
        set_cell(&mut row, MIP_BIAS, index, pass.mip_k + 8.0);
        if pass.has(flag::UV_WIBBLE) {
            set_cell(&mut row, WIBBLES, index, here(extra));
            extra.put(pass.wibble);
            extra.put(pass.wibble_transform);
        }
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
    if animates != 0 {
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
