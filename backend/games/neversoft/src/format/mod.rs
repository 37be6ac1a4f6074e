//! The games' files, byte for byte. Nothing here knows about graphs.

pub mod archive;
mod classic;
pub mod dictionary;
mod interleaved;
mod planar;
pub mod record;
pub mod scene;
pub mod shape;
mod thaw;
mod thaw_record;

/// A layout of scene files. Models and skins share it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    Thps4,
    Thug1,
    #[default]
    Thug2,
    Thaw,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Thps4, Self::Thug1, Self::Thug2, Self::Thaw];

    /// The name of its target.
    pub fn name(self) -> &'static str {
        ["thps4", "thug1", "thug2", "thaw"][self as usize]
    }

    /// The vertex colour bytes that change nothing: red, green, blue, alpha.
    pub fn neutral_color(self) -> [u8; 4] {
        if self == Self::Thps4 { [255, 255, 255, 128] } else { [128; 4] }
    }
}

/// What the games store in place of a name.
pub fn checksum(name: &str) -> u32 {
    !crc32fast::hash(name.to_ascii_lowercase().replace('/', "\\").as_bytes())
}
