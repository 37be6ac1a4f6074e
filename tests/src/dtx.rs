//! DTX files laid out byte by byte from the format's description, with no help from our writer.

/// A texture of four mip levels. Only the top one holds a picture.
#[derive(Clone)]
pub struct Dtx {
    pub version: i32,
    pub size: [u16; 2],
    pub flags: u32,
    pub format: u8,
    pub command: String,
    /// The top level, as stored.
    pub top: Vec<u8>,
    /// For the paletted versions: unused, red, green, blue.
    pub palette: Vec<[u8; 4]>,
    /// For the paletted versions: the top level's 4-bit alpha, as stored.
    pub alpha: Vec<u8>,
    pub sections: Vec<(&'static str, Vec<u8>)>,
}

impl Dtx {
    /// Version -5, with 32-bit texels given as RGBA.
    pub fn new(width: u16, height: u16, texel: impl Fn(u32, u32) -> [u8; 4]) -> Self {
        let texels = (0..height.into()).flat_map(|y| (0..width.into()).map(move |x| (x, y)));
        Self {
            version: -5,
            size: [width, height],
            flags: 0x8,
            format: 3,
            command: String::new(),
            top: texels.map(|(x, y)| texel(x, y)).flat_map(|[r, g, b, a]| [b, g, r, a]).collect(),
            palette: Vec::new(),
            alpha: Vec::new(),
            sections: Vec::new(),
        }
    }

    /// A top level, then junk where the smaller ones go.
    pub fn chain(top: &[u8]) -> Vec<u8> {
        [top.to_vec(), vec![0x5A; top.len() / 4 + top.len() / 16 + top.len() / 64]].concat()
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = [0, self.version].map(i32::to_le_bytes).concat();
        bytes.extend([self.size[0], self.size[1], 4, self.sections.len() as u16].map(u16::to_le_bytes).concat());
        // Surface type 7, texture group 2.
        bytes.extend([self.flags, 7].map(u32::to_le_bytes).concat());
        bytes.extend([2, 0]);
        match self.version {
            -2 => bytes.resize(44, 0xCD),
            -3 => {
                bytes.extend([0, 0].into_iter().chain(2.5_f32.to_le_bytes()).chain(30_i16.to_le_bytes()));
                bytes.resize(172, 0xCD);
            }
            _ => {
                // Editor scale 1, detail scale 2.5 and detail angle 30.
                bytes.extend(
                    [self.format, 0, 1, 0].into_iter().chain(1.5_f32.to_le_bytes()).chain(30_i16.to_le_bytes()),
                );
                bytes.extend(self.command.bytes().chain([0]));
                bytes.resize(164, 0xCD);
            }
        }
        bytes.extend(self.palette.concat());
        bytes.extend([&self.top, &self.alpha].map(|top| Self::chain(top)).concat());
        for (kind, data) in &self.sections {
            let start = bytes.len();
            bytes.extend(kind.bytes().chain([0]));
            bytes.resize(start + 28, 0xCD);
            bytes.extend((data.len() as u32).to_le_bytes().iter().chain(data));
        }
        bytes
    }
}
