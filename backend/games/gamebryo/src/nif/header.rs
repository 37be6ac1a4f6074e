//! What comes before the blocks.

use fourpass_graph::Diagnostic;
use smart_default::SmartDefault;

use super::io::Io;

/// How blocks are laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// 4.0.0.2
    #[default]
    Morrowind,
    /// 10.1.0.0
    Gamebryo,
    /// 20.0.0.4 and 20.0.0.5
    Oblivion,
}

#[derive(Clone, Debug, SmartDefault)]
pub struct Header {
    pub layout: Layout,
    line: Vec<u8>,
    pub version: u32,
    user_version: u32,
    pub block_count: usize,
    #[default(11)]
    bethesda_version: u32,
    /// The exporter's three remarks.
    #[default([vec![0], vec![0], vec![0]])]
    remarks: [Vec<u8>; 3],
    pub kinds: Vec<Vec<u8>>,
    /// For each block, an index into `kinds`.
    pub kind_numbers: Vec<u16>,
    groups: Vec<u32>,
}

pub fn dotted(version: u32) -> String {
    version.to_be_bytes().map(|part| part.to_string()).join(".")
}

impl Header {
    pub fn new(layout: Layout) -> Self {
        let (engine, version, user_version) = match layout {
            Layout::Morrowind => ("NetImmerse", 0x0400_0002, 0),
            Layout::Gamebryo => ("Gamebryo", 0x0A01_0000, 0),
            Layout::Oblivion => ("Gamebryo", 0x1400_0005, 11),
        };
        let line = format!("{engine} File Format, Version {}\n", dotted(version)).into_bytes();
        Self { layout, line, version, user_version, ..Self::default() }
    }

    /// Gives the header, and a reader that stands after it.
    pub fn read(bytes: &[u8]) -> Result<(Self, Io<'_>), Diagnostic> {
        if !["NetImmerse File Format", "Gamebryo File Format"].iter().any(|line| bytes.starts_with(line.as_bytes())) {
            return Err(Diagnostic::error("this is not a NetImmerse or Gamebryo file"));
        }
        let length = bytes.iter().take(128).position(|&byte| byte == b'\n').map_or(bytes.len(), |end| end + 1);
        let damaged = |cause| Diagnostic::error(format_args!("the header: {cause}"));
        let version = bytes[length..].first_chunk().ok_or_else(|| damaged("the file ends too early"))?;
        let layout = match u32::from_le_bytes(*version) {
            0x0400_0002 => Layout::Morrowind,
            0x0A01_0000 => Layout::Gamebryo,
            0x1400_0004 | 0x1400_0005 => Layout::Oblivion,
            other => {
                // Before 3.3, the text is the only place that has the version.
                let line = String::from_utf8_lossy(&bytes[..length]);
                let stated = line.rsplit(' ').next().unwrap_or_default().trim();
                let name = if other >> 24 > 40 || other >> 24 < 3 { stated.to_owned() } else { dotted(other) };
                let known = "4.0.0.2, 10.1.0.0, 20.0.0.4 and 20.0.0.5";
                return Err(Diagnostic::error(format_args!("NIF version {name} is not supported: only {known} are")));
            }
        };
        let mut header = Self { line: bytes[..length].to_vec(), ..Self::new(layout) };
        let mut io = Io::reader(layout, bytes, 0);
        header.transfer(&mut io);
        io.fault.map_or(Ok((header, io)), |cause| Err(damaged(cause)))
    }

    pub fn transfer(&mut self, io: &mut Io) {
        io.bytes(&mut self.line);
        io.value(&mut self.version);
        if io.is(Layout::Oblivion) && io.pass(1u8) != 1 {
            io.fail("big-endian files, made for consoles, are not supported");
        }
        if !io.is(Layout::Morrowind) {
            io.value(&mut self.user_version);
        }
        let count = io.count32(self.block_count);
        self.block_count = io.fitting(count, 4);
        if io.is(Layout::Morrowind) {
            return;
        }
        if self.user_version >= 3 {
            io.value(&mut self.bethesda_version);
            for remark in &mut self.remarks {
                let length = io.pass(remark.len() as u8);
                io.array(remark, length.into());
            }
        }
        let kinds = io.count16(self.kinds.len());
        io.each(&mut self.kinds, kinds, Io::counted);
        io.array(&mut self.kind_numbers, self.block_count);
        if self.kind_numbers.iter().any(|&number| usize::from(number) >= self.kinds.len()) {
            io.fail("a block's type number is out of range");
        }
        io.counted(&mut self.groups);
    }
}
