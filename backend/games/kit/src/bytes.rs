//! Packed little-endian fields.

use std::fmt::Display;
use std::ops::Range;

use bytemuck::Pod;
use fourpass_graph::Diagnostic;

const _: () = assert!(cfg!(target_endian = "little"), "fields are copied as they lie in memory");

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at offset {offset} ({offset:#x}): {cause}")]
pub struct Fault {
    pub offset: usize,
    pub cause: String,
}

pub type Parsed<T> = Result<T, Fault>;

impl Fault {
    pub fn at(offset: usize, cause: impl Display) -> Self {
        Self { offset, cause: cause.to_string() }
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        Self::error(fault)
    }
}

/// It never allocates more than the file holds.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    pub fn left(&self) -> usize {
        self.bytes.len().saturating_sub(self.at)
    }

    /// Passes over `count` items of `size` bytes, and returns where they lie.
    pub fn span(&mut self, count: usize, size: usize) -> Parsed<Range<usize>> {
        let (start, length, end) = (self.at, count.saturating_mul(size), self.bytes.len());
        if start.saturating_add(length) > end {
            let cause = format!("the file is cut short: {length} bytes are needed here, but it ends at {end}");
            return Err(Fault::at(start, cause));
        }
        self.at += length;
        Ok(start..self.at)
    }

    pub fn take(&mut self, length: usize) -> Parsed<&'a [u8]> {
        Ok(&self.bytes[self.span(length, 1)?])
    }

    pub fn get<T: Pod>(&mut self) -> Parsed<T> {
        self.take(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// A field at a distance from here.
    pub fn peek<T: Pod>(&self, distance: usize) -> Parsed<T> {
        Self { at: self.at.saturating_add(distance), ..*self }.get()
    }

    pub fn list<T: Pod>(&mut self, count: usize) -> Parsed<Vec<T>> {
        Ok(items(&self.bytes[self.span(count, size_of::<T>())?]))
    }

    /// A count of things that take at least `size` bytes each.
    pub fn count<T: Pod + Into<u64>>(&mut self, things: &str, size: usize) -> Parsed<usize> {
        let (at, count) = (self.at, self.get::<T>()?.into());
        if count.saturating_mul(size as u64) > self.left() as u64 {
            let cause = format!("{count} {things} cannot fit in the {} bytes left", self.left());
            return Err(Fault::at(at, format_args!("{cause}: the file is cut short or damaged")));
        }
        Ok(count as usize)
    }

    /// A 32-bit count, and that many items.
    pub fn counted<T: Pod>(&mut self, things: &str) -> Parsed<Vec<T>> {
        let count = self.count::<u32>(things, size_of::<T>())?;
        self.list(count)
    }

    pub fn finish(&self) -> Parsed<()> {
        match self.left() {
            0 => Ok(()),
            left => Err(Fault::at(self.at, format_args!("{left} bytes follow what should be the end"))),
        }
    }
}

pub fn items<T: Pod>(bytes: &[u8]) -> Vec<T> {
    bytemuck::pod_collect_to_vec(bytes)
}

pub trait Put {
    fn put_all<T: Pod>(&mut self, values: &[T]);

    /// Overwrites a field that is already there.
    fn poke<T: Pod>(&mut self, at: usize, value: T);

    fn pad(&mut self, multiple: usize, filler: u8);

    fn put<T: Pod>(&mut self, value: T) {
        self.put_all(&[value]);
    }

    fn put_counted<T: Pod>(&mut self, values: &[T]) {
        self.put(values.len() as u32);
        self.put_all(values);
    }
}

impl Put for Vec<u8> {
    fn put_all<T: Pod>(&mut self, values: &[T]) {
        self.extend_from_slice(bytemuck::cast_slice(values));
    }

    fn poke<T: Pod>(&mut self, at: usize, value: T) {
        self[at..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
    }

    fn pad(&mut self, multiple: usize, filler: u8) {
        self.resize(self.len().next_multiple_of(multiple), filler);
    }
}

/// Lets one function state a layout for both reading and writing. Writing never fails.
pub enum Stream<'a, 'b> {
    Reading(&'a mut Reader<'b>),
    Writing(&'a mut Vec<u8>),
}

impl Stream<'_, '_> {
    /// Writes `value` and returns it, or returns what is read in its place.
    pub fn field<T: Pod>(&mut self, mut value: T) -> Parsed<T> {
        self.items(std::slice::from_mut(&mut value)).map(|()| value)
    }

    pub fn items<T: Pod>(&mut self, values: &mut [T]) -> Parsed<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(values);
        match self {
            Self::Reading(reader) => bytes.copy_from_slice(reader.take(bytes.len())?),
            Self::Writing(out) => out.put_all(bytes),
        }
        Ok(())
    }

    /// The 32-bit length of a list of `things` that take at least `size` bytes each. Reading resizes the list.
    pub fn length<T: Default>(&mut self, list: &mut Vec<T>, things: &str, size: usize) -> Parsed<()> {
        match self {
            Self::Reading(reader) => list.resize_with(reader.count::<u32>(things, size)?, T::default),
            Self::Writing(out) => out.put(list.len() as u32),
        }
        Ok(())
    }
}

/// Reads or writes fields that follow one another in a [`Stream`].
#[macro_export]
macro_rules! transfer {
    ($stream:ident: $($field:expr),+) => {{ $($field = $stream.field($field)?;)+ }};
}

/// Replacements for parts of a file, given in terms of the original, so that all other bytes stay as they are.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, Vec<u8>)>);

impl Splices {
    pub fn replace(&mut self, range: Range<usize>, bytes: Vec<u8>) {
        self.0.push((range, bytes));
    }

    pub fn set<T: Pod>(&mut self, at: usize, value: T) {
        self.replace(at..at + size_of::<T>(), bytemuck::bytes_of(&value).to_vec());
    }

    pub fn apply(mut self, original: &[u8]) -> Parsed<Vec<u8>> {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let growth: usize = self.0.iter().map(|(_, bytes)| bytes.len()).sum();
        let (mut result, mut done) = (Vec::with_capacity(original.len() + growth), 0);
        for (range, bytes) in self.0 {
            let overlap = || Fault::at(range.start, "two parts of the file share these bytes");
            result.extend_from_slice(original.get(done..range.start).ok_or_else(overlap)?);
            result.extend(bytes);
            done = range.end;
        }
        result.extend_from_slice(&original[done..]);
        Ok(result)
    }
}
