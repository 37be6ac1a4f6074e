//! The vertex buffers of THUG2 and THAW, where each mesh has its own.

use std::ops::Range;

use bytemuck::Pod;
use fourpass_kit::bytes::{Fault, Parsed, Put};

use super::shape::{Shape, sector_flag};

// Direct3D's flexible vertex format.
const FVF_POSITION: u32 = 0x2;
const FVF_NORMAL: u32 = 0x10;
const FVF_COLOR: u32 = 0x40;
const FVF_SETS: u32 = 0xF00;

/// A vertex is a position, perhaps weights and bones, perhaps a normal, perhaps a colour, and then UV sets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    is_skinned: bool,
    has_normal: bool,
    has_color: bool,
    pub stride: usize,
    stored_fvf: u32,
}

impl Layout {
    pub fn of(shape: &Shape) -> Self {
        Self { has_color: !shape.colors.is_empty(), ..Self::default() }.holding(shape)
    }

    /// As a mesh and its sector describe it.
    pub fn stored(sector_flags: u32, fvf: u32, stride: u8) -> Self {
        let is_skinned = sector_flags & sector_flag::WEIGHTS != 0;
        let has = |in_fvf, in_sector| {
            if is_skinned || fvf & FVF_POSITION == 0 { sector_flags & in_sector != 0 } else { fvf & in_fvf != 0 }
        };
        let (has_normal, has_color) = (has(FVF_NORMAL, sector_flag::NORMALS), has(FVF_COLOR, sector_flag::COLORS));
        Self { is_skinned, has_normal, has_color, stride: stride.into(), stored_fvf: fvf }
    }

    /// The same with room for what `shape` has.
    fn holding(self, shape: &Shape) -> Self {
        let wider = Self { has_normal: self.has_normal || !shape.normals.is_empty(), ..self };
        Self { stride: wider.uv_at() + 8 * shape.uvs.len(), ..wider }
    }

    fn normal_at(self) -> usize {
        if self.is_skinned { 24 } else { 12 }
    }

    fn color_at(self) -> usize {
        self.normal_at() + usize::from(self.has_normal) * if self.is_skinned { 4 } else { 12 }
    }

    fn uv_at(self) -> usize {
        self.color_at() + usize::from(self.has_color) * 4
    }

    /// Of the normal, the colour and the first UV set; 0 for none.
    pub fn offsets(self) -> [u8; 3] {
        let parts = [(self.has_normal, self.normal_at()), (self.has_color, self.color_at()), (true, self.uv_at())];
        parts.map(|(is_there, at)| if is_there { at as u8 } else { 0 })
    }

    /// A skinned mesh has no such word, so it keeps what it had.
    pub fn fvf(self) -> u32 {
        if self.is_skinned {
            return self.stored_fvf;
        }
        let parts = u32::from(self.has_normal) * FVF_NORMAL + u32::from(self.has_color) * FVF_COLOR;
        self.stored_fvf & !FVF_SETS | FVF_POSITION | parts | (((self.stride - self.uv_at()) / 8) as u32) << 8
    }

    /// `shape` must not be skinned.
    pub fn vertices(self, shape: &Shape) -> Vec<u8> {
        let mut out = Vec::new();
        for (vertex, &position) in shape.positions.iter().enumerate() {
            out.put(position);
            shape.normals.get(vertex).into_iter().for_each(|&normal| out.put(normal));
            shape.colors.get(vertex).into_iter().for_each(|&color| out.put(color));
            shape.uvs.iter().for_each(|set| out.put(set[vertex]));
        }
        out
    }
}

/// Where a mesh's own vertices, and the fields that describe them, lie in its file.
pub struct Body {
    pub layout: Layout,
    pub count: usize,
    /// One to three copies, each straight after its 32-bit size.
    pub copies: Vec<Range<usize>>,
    pub wibble: Option<Range<usize>>,
    pub stride_at: usize,
    pub fvf_at: usize,
    pub shader_at: usize,
}

impl Body {
    pub fn checked(self) -> Parsed<Self> {
        let (count, stride) = (self.count, self.layout.stride);
        let is_short = self.copies.is_empty() || self.copies.iter().any(|copy| copy.len() < count * stride);
        if count > 0 && (self.layout.uv_at() > stride || is_short) {
            let cause = format!("{count} vertices of {stride} bytes do not match their buffer");
            return Err(Fault::at(self.stride_at, cause));
        }
        Ok(self)
    }

    fn column<T: Pod>(&self, bytes: &[u8], at: usize) -> Vec<T> {
        let vertices = bytes[self.copies[0].clone()].chunks_exact(self.layout.stride).take(self.count);
        vertices.map(|vertex| bytemuck::pod_read_unaligned(&vertex[at..][..size_of::<T>()])).collect()
    }

    /// Without its triangles.
    pub fn shape(&self, bytes: &[u8]) -> Shape {
        if self.count == 0 {
            return Shape::default();
        }
        let layout = self.layout;
        let sets = 0..(layout.stride - layout.uv_at()) / 8;
        Shape {
            positions: self.column(bytes, 0),
            normals: match (layout.has_normal, layout.is_skinned) {
                (false, _) => Vec::new(),
                (true, false) => self.column(bytes, layout.normal_at()),
                (true, true) => self.column(bytes, layout.normal_at()).into_iter().map(unpack_normal).collect(),
            },
            colors: if layout.has_color { self.column(bytes, layout.color_at()) } else { Vec::new() },
            uvs: sets.map(|set| self.column(bytes, layout.uv_at() + 8 * set)).collect(),
            wibble: self.wibble.clone().map(|range| bytes[range].to_vec()).unwrap_or_default(),
            triangles: Vec::new(),
        }
    }

    /// Each copy, after its size, with the UV sets of `shape` and with its normals if there were none.
    pub fn rewritten(&self, bytes: &[u8], shape: &Shape) -> (Layout, Vec<Vec<u8>>) {
        let (old, new) = (self.layout, self.layout.holding(shape));
        let copy = |range: &Range<usize>| {
            let mut out = Vec::new();
            out.put((self.count * new.stride) as u32);
            for (index, vertex) in bytes[range.clone()].chunks_exact(old.stride).take(self.count).enumerate() {
                out.put_all(&vertex[..old.normal_at()]);
                match (old.has_normal, shape.normals.get(index)) {
                    (false, Some(&normal)) if old.is_skinned => out.put(pack_normal(normal)),
                    (false, Some(&normal)) => out.put(normal),
                    _ => {}
                }
                out.put_all(&vertex[old.normal_at()..old.uv_at()]);
                shape.uvs.iter().for_each(|set| out.put(set[index]));
            }
            out
        };
        (new, self.copies.iter().map(copy).collect())
    }
}

/// Signed fields of 11, 11 and 10 bits.
fn unpack_normal(bits: i32) -> [f32; 3] {
    [(bits << 21 >> 21) as f32 / 1023.0, (bits << 10 >> 21) as f32 / 1023.0, (bits >> 22) as f32 / 511.0]
}

fn pack_normal([x, y, z]: [f32; 3]) -> i32 {
    (x * 1023.0) as i32 & 0x7FF | ((y * 1023.0) as i32 & 0x7FF) << 11 | ((z * 511.0) as i32) << 22
}
