//! Lets one function state a layout for both reading and writing.

use bytemuck::Pod;
use fourpass_kit::bytes::{Parsed, Put, Reader};

/// Reading overwrites the values that it is given. Writing leaves them as they are, and never fails.
pub enum Stream<'a, 'b> {
    Reading(&'a mut Reader<'b>),
    Writing(&'a mut Vec<u8>),
}

impl Stream<'_, '_> {
    pub fn field<T: Pod>(&mut self, value: &mut T) -> Parsed<()> {
        self.items(std::slice::from_mut(value))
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

/// Reads or writes fields that follow one another.
macro_rules! transfer {
    ($stream:ident: $($field:expr),+) => {{ $($stream.field(&mut $field)?;)+ }};
}
pub(crate) use transfer;
