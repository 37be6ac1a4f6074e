//! `.pre` and `.prx` archives.
//!
//! A header of total size, version and count is followed by the files. Each has its size, its packed size (0 if it
//! is stored plain), the length of its name in 16 bits and 16 unused, from version 3 the name's checksum, the name,
//! and the data padded to four bytes.

use std::ops::Range;

use fourpass_kit::bytes::{Fault, Parsed, Put, Reader, Splices};

const VERSIONS: [u32; 2] = [0xABCD_0002, 0xABCD_0003];

pub struct Archive {
    pub bytes: Vec<u8>,
    pub members: Vec<Member>,
}

pub struct Member {
    /// With `/` between its folders.
    pub name: String,
    /// The offset of its sizes.
    at: usize,
    size: usize,
    /// 0 if it is stored plain.
    packed_size: usize,
    /// Its data, with the padding.
    range: Range<usize>,
}

impl Archive {
    pub fn parse(bytes: Vec<u8>) -> Parsed<Self> {
        let reader = &mut Reader::new(&bytes, 0);
        let [_, version] = reader.get::<[u32; 2]>()?;
        if !VERSIONS.contains(&version) {
            return Err(Fault::at(4, "this is not a PRE archive of THPS4, THUG or THUG2"));
        }
        let mut members = Vec::new();
        for _ in 0..reader.count::<u32>("files", 12)? {
            let (at, [size, packed_size]) = (reader.at, reader.get::<[u32; 2]>()?.map(|size| size as usize));
            let [name_size, _] = reader.get::<[u16; 2]>()?;
            reader.take(if version == VERSIONS[0] { 0 } else { 4 })?;
            let name = String::from_utf8_lossy(reader.take(name_size.into())?);
            let name = name.split('\0').next().unwrap_or_default().replace('\\', "/");
            let data = reader.span(if packed_size == 0 { size } else { packed_size }, 1)?;
            reader.at = (data.start + data.len().next_multiple_of(4)).min(bytes.len());
            members.push(Member { name, at, size, packed_size, range: data.start..reader.at });
        }
        Ok(Self { bytes, members })
    }

    pub fn read(&self, member: usize) -> Parsed<Vec<u8>> {
        let Member { ref name, size, packed_size, ref range, .. } = self.members[member];
        let stored = &self.bytes[range.clone()];
        let contents =
            if packed_size == 0 { Some(stored[..size].to_vec()) } else { unpack(&stored[..packed_size], size) };
        contents.ok_or_else(|| Fault::at(range.start, format_args!("{name:?} does not unpack to {size} bytes")))
    }

    /// The archive with new contents for some members. They are stored plain, and the others stay as they are.
    pub fn replaced(&self, contents: Vec<(usize, Vec<u8>)>) -> Parsed<Vec<u8>> {
        let (mut splices, is_changed) = (Splices::default(), !contents.is_empty());
        for (member, mut bytes) in contents {
            let member = &self.members[member];
            splices.set(member.at, [bytes.len() as u32, 0]);
            bytes.pad(4, 0);
            splices.replace(member.range.clone(), bytes);
        }
        let mut out = splices.apply(&self.bytes)?;
        if is_changed {
            out.poke(0, out.len() as u32);
        }
        Ok(out)
    }
}

/// LZSS. A byte of flags, lowest bit first, precedes each eight items: 1 is a plain byte, and 0 copies 3 to 18 bytes
/// from a place in a ring of 4096, which starts full of blanks and is first written 18 bytes before its end.
fn unpack(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    const RING: usize = 4096;
    const LONGEST: usize = 18;
    let mut input = packed.iter().copied();
    let mut out = Vec::with_capacity(size.min(packed.len() * LONGEST / 2));
    while out.len() < size {
        let flags = input.next()?;
        for bit in 0..8 {
            if out.len() >= size {
                break;
            }
            if flags >> bit & 1 == 1 {
                out.push(input.next()?);
                continue;
            }
            let (low, high) = (usize::from(input.next()?), usize::from(input.next()?));
            let place = low | (high & 0xF0) << 4;
            let distance = (out.len() + 2 * RING - LONGEST - place - 1) % RING + 1;
            for _ in 0..(high & 0xF) + 3 {
                out.push(out.len().checked_sub(distance).map_or(b' ', |from| out[from]));
            }
        }
    }
    out.truncate(size);
    Some(out)
}
