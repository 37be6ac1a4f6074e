//! The container: a table of chunks that refer to one another by index. Chunks that we do not know stay opaque.

use std::slice::ChunksExact;

use bytemuck::Pod;
use fourpass_graph::Diagnostic;
use fourpass_kit::bytes::{Put, Reader};

pub type Tag = &'static [u8; 4];

pub const REF_BYTES: usize = 12;
const HEADER_BYTES: usize = 24;
/// No name or path is longer.
const MAX_TEXT_BYTES: usize = 1024;

/// Little-endian fields of a record whose size has been checked.
pub trait Record: AsRef<[u8]> + AsMut<[u8]> {
    fn value_at<T: Pod>(&self, at: usize) -> T {
        bytemuck::pod_read_unaligned(&self.as_ref()[at..][..size_of::<T>()])
    }

    fn put_at<T: Pod>(&mut self, at: usize, values: &[T]) {
        self.as_mut()[at..][..size_of_val(values)].copy_from_slice(bytemuck::cast_slice(values));
    }

    fn u16_at(&self, at: usize) -> u16 {
        self.value_at(at)
    }

    fn u32_at(&self, at: usize) -> u32 {
        self.value_at(at)
    }

    /// What is not finite reads as 0.
    fn f32_at(&self, at: usize) -> f32 {
        Some(self.value_at::<f32>(at)).filter(|number| number.is_finite()).unwrap_or(0.0)
    }

    fn ref_at(&self, at: usize) -> Ref {
        Ref { count: self.u32_at(at) as usize, index: self.u32_at(at + 4) as usize }
    }

    fn put_u32(&mut self, at: usize, number: u32) {
        self.put_at(at, &[number]);
    }

    fn put_floats(&mut self, at: usize, numbers: &[f32]) {
        self.put_at(at, numbers);
    }

    /// Keeps the reference's flags.
    fn put_ref(&mut self, at: usize, to: Ref) {
        self.put_at(at, &[to.count as u32, to.index as u32]);
    }

    fn put_flag(&mut self, at: usize, bit: u32, is_set: bool) {
        self.put_u32(at, self.u32_at(at) & !bit | if is_set { bit } else { 0 });
    }
}

impl Record for [u8] {}

/// The first `count` records of a chunk. With none, it is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ref {
    pub count: usize,
    pub index: usize,
}

/// A kind of record, and its size in each version that we know.
#[derive(Clone, Copy)]
pub struct Layout(pub Tag, pub &'static [(u32, usize)]);

const TEXT: Layout = Layout(b"CHAR", &[(0, 1)]);
pub const U16: Layout = Layout(b"U16_", &[(0, 2)]);
pub const U32: Layout = Layout(b"U32_", &[(0, 4)]);

impl Layout {
    pub fn size(self, version: u32) -> Option<usize> {
        self.1.iter().find(|&&(known, _)| known == version).map(|&(_, size)| size)
    }

    fn name(self) -> String {
        self.0.escape_ascii().to_string().replace("\\x00", "")
    }
}

#[derive(Clone)]
pub struct Chunk {
    pub tag: [u8; 4],
    pub version: u32,
    pub count: usize,
    /// With any padding.
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct File {
    /// The header is the first. None is ever removed or renumbered, since references hide in unknown records.
    pub chunks: Vec<Chunk>,
}

pub fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format_args!("the model is damaged or incomplete: {cause}"))
}

impl File {
    /// A file of nothing but its header.
    pub fn new() -> Self {
        let mut bytes = vec![0; HEADER_BYTES];
        bytes.put_at(0, b"43DM");
        Self { chunks: vec![Chunk { tag: *b"MD34", version: 11, count: 1, bytes }] }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Diagnostic> {
        match bytes.first_chunk() {
            Some(b"43DM") if bytes.len() >= HEADER_BYTES => {}
            Some(b"43DM") => return Err(damaged("it ends inside its header")),
            Some(b"33DM") => return Err(Diagnostic::error("MD33 models, from the game's beta, are not supported")),
            _ => return Err(Diagnostic::error("this is not an M3 model")),
        }
        let (start, count) = (bytes.u32_at(4) as usize, bytes.u32_at(8) as usize);
        // The tag, offset, count and version of each chunk.
        let table: Vec<[u32; 4]> = (Reader::new(bytes, start).list(count))
            .map_err(|_| damaged(format_args!("its table of {count} chunks at byte {start} lies past its end")))?;
        let mut chunks = Vec::new();
        for &[tag, _, count, version] in &table {
            chunks.push(Chunk { tag: tag.to_be_bytes(), count: count as usize, version, bytes: Vec::new() });
        }
        // A chunk runs up to whatever comes next, so each byte is copied once.
        let mut order: Vec<_> =
            (0..count).filter(|&i| chunks[i].count > 0).map(|i| (table[i][1] as usize, i)).collect();
        order.sort_unstable();
        for (place, &(offset, index)) in order.iter().enumerate() {
            let next = order.get(place + 1).map_or(bytes.len(), |&(next, _)| next);
            let end = if offset < start { next.min(start) } else { next };
            let count = chunks[index].count;
            chunks[index].bytes = (bytes.get(offset..end).filter(|own| own.len() >= count).map(<[u8]>::to_vec))
                .ok_or_else(|| damaged(format_args!("chunk {index} has no room for its {count} records")))?;
        }
        if order.first() != Some(&(0, 0)) || chunks[0].bytes.len() < HEADER_BYTES {
            return Err(damaged("its table does not start with its header"));
        }
        Ok(Self { chunks })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut bytes, mut table) = (Vec::<u8>::new(), Vec::new());
        for chunk in &self.chunks {
            table.push([u32::from_be_bytes(chunk.tag), bytes.len() as u32, chunk.count as u32, chunk.version]);
            bytes.extend(&chunk.bytes);
            bytes.pad(16, 0xAA);
        }
        bytes.poke(4, [bytes.len() as u32, table.len() as u32]);
        bytes.put_all(&table);
        bytes
    }

    /// The version of the records that `to` refers to, and each of them.
    pub fn records(&self, to: Ref, layout: Layout) -> Result<(u32, ChunksExact<'_, u8>), Diagnostic> {
        if to.count == 0 {
            return Ok((layout.1[0].0, [].chunks_exact(1)));
        }
        let Ref { count, index } = to;
        let chunk = (self.chunks.get(index).filter(|chunk| chunk.tag == *layout.0))
            .ok_or_else(|| damaged(format_args!("a reference to chunk {index} finds no {} there", layout.name())))?;
        let size = layout.size(chunk.version).ok_or_else(|| {
            let known: Vec<_> = layout.1.iter().map(|(version, _)| version.to_string()).collect();
            Diagnostic::error(format_args!("{} version {} is not supported", layout.name(), chunk.version))
                .with_help(format_args!("these versions can be read: {}", known.join(", ")))
        })?;
        let bytes = (count.checked_mul(size).and_then(|length| chunk.bytes.get(..length)))
            .ok_or_else(|| damaged(format_args!("chunk {index} is too short for {count} {} records", layout.name())))?;
        Ok((chunk.version, bytes.chunks_exact(size)))
    }

    pub fn list(&self, to: Ref, layout: Layout) -> Result<Vec<&[u8]>, Diagnostic> {
        Ok(self.records(to, layout)?.1.collect())
    }

    pub fn numbers(&self, to: Ref) -> Result<Vec<u32>, Diagnostic> {
        Ok(self.records(to, U32)?.1.map(|number| number.u32_at(0)).collect())
    }

    pub fn text(&self, to: Ref) -> Result<String, Diagnostic> {
        let letters = self.records(to, TEXT)?.1.map(|letter| letter[0]);
        let bytes: Vec<_> = letters.take(MAX_TEXT_BYTES).take_while(|&letter| letter != 0).collect();
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Writes records over those of `old`, or to a new chunk if that is null.
    pub fn store(&mut self, old: Ref, tag: Tag, version: u32, count: usize, bytes: Vec<u8>) -> Ref {
        let chunk = Chunk { tag: *tag, version, count, bytes };
        match self.chunks.get_mut(old.index).filter(|known| old.count > 0 && known.tag == *tag) {
            Some(place) => *place = chunk,
            None if count == 0 => return Ref::default(),
            None => {
                self.chunks.push(chunk);
                return Ref { count, index: self.chunks.len() - 1 };
            }
        }
        Ref { count, index: old.index }
    }

    /// Makes these the records that `owner` refers to at `at`, in the first version of their layout.
    pub fn put_list<T: Pod>(&mut self, owner: &mut [u8], at: usize, layout: Layout, values: &[T]) {
        let ((version, size), bytes) = (layout.1[0], bytemuck::cast_slice(values).to_vec());
        owner.put_ref(at, self.store(owner.ref_at(at), layout.0, version, bytes.len() / size, bytes));
    }

    pub fn put_text(&mut self, owner: &mut [u8], at: usize, text: &str) {
        self.put_list(owner, at, TEXT, &[text.as_bytes(), &[0]].concat());
    }

    /// `to` if nothing else may refer to its chunk, so that it can be overwritten; else null.
    pub fn unless_shared(&self, to: Ref) -> Ref {
        const PLAIN: [Tag; 11] =
            [TEXT.0, b"U8__", b"U16_", b"I16_", b"U32_", b"I32_", b"REAL", b"VEC2", b"VEC3", b"QUAT", b"IREF"];
        const LAYERED: [Tag; 9] = [b"MAT_", b"DIS_", b"TER_", b"VOL_", b"VON_", b"CREP", b"STBM", b"REF_", b"LFLR"];
        let Some(own) = self.chunks.get(to.index).filter(|own| own.count == to.count) else { return Ref::default() };
        let may_own = |tag| if own.tag == *b"LAYR" { LAYERED.contains(&tag) } else { !PLAIN.contains(&tag) };
        let places =
            self.chunks.iter().filter(|chunk| may_own(&chunk.tag)).flat_map(|chunk| chunk.bytes.windows(8).step_by(4));
        if places.filter(|pair| pair.ref_at(0) == to).count() > 1 { Ref::default() } else { to }
    }
}
