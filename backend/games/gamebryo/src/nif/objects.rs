//! Nodes, shapes and their geometry.

use glam::{DAffine3, DMat3, Mat3, Vec3};

use super::io::{Class, Io, Record};
use super::{Layout, Ref};

/// What every named block begins with.
#[derive(Clone, Debug, Default)]
pub struct Named {
    pub name: Vec<u8>,
    /// In Morrowind's layout at most one: the head of a chain.
    pub extras: Vec<Ref>,
    pub controller: Ref,
}

impl Named {
    pub fn called(name: Vec<u8>) -> Self {
        Self { name, ..Self::default() }
    }
}

impl Record for Named {
    fn transfer(&mut self, io: &mut Io) {
        io.counted(&mut self.name);
        if io.is(Layout::Morrowind) {
            self.extras.resize(1, Ref::NONE);
            io.link(&mut self.extras[0], Class::Any);
        } else {
            io.link_list(&mut self.extras, Class::Any);
        }
        io.link(&mut self.controller, Class::Controller);
    }
}

/// What everything in the scene begins with.
#[derive(Clone, Debug)]
pub struct Object {
    pub named: Named,
    pub flags: u16,
    translation: [f32; 3],
    pub rotation_rows: [[f32; 3]; 3],
    scale: f32,
    velocity: [f32; 3],
    pub properties: Vec<Ref>,
    volume: Option<(u32, Vec<f32>)>,
    collision: Ref,
}

impl Default for Object {
    fn default() -> Self {
        Self {
            named: Named::default(),
            flags: 2,
            translation: [0.0; 3],
            rotation_rows: Mat3::IDENTITY.to_cols_array_2d(),
            scale: 1.0,
            velocity: [0.0; 3],
            properties: Vec::new(),
            volume: None,
            collision: Ref::NONE,
        }
    }
}

impl Object {
    pub const HIDDEN: u16 = 1;
    /// On a `NiBSAnimationNode`.
    pub const PLAYS: u16 = 0x20;

    pub fn named(name: Vec<u8>) -> Self {
        Self { named: Named::called(name), ..Self::default() }
    }

    pub fn transform(&self) -> DAffine3 {
        let rotation = Mat3::from_cols_array_2d(&self.rotation_rows).transpose();
        DAffine3::from_mat3_translation((rotation * self.scale).as_dmat3(), Vec3::from(self.translation).as_dvec3())
    }

    /// Stands exactly where `other` does, and is hidden if that is.
    pub fn copy_place(&mut self, other: &Self) {
        (self.flags, self.translation, self.rotation_rows, self.scale) =
            (other.flags, other.translation, other.rotation_rows, other.scale);
    }

    /// `transform` scales all axes alike.
    pub fn set_transform(&mut self, transform: DAffine3) {
        let scale = transform.matrix3.x_axis.length();
        let rotation = if scale.is_normal() { transform.matrix3 * scale.recip() } else { DMat3::IDENTITY };
        self.rotation_rows = rotation.as_mat3().transpose().to_cols_array_2d();
        (self.translation, self.scale) = (transform.translation.as_vec3().into(), scale as f32);
    }
}

impl Record for Object {
    fn transfer(&mut self, io: &mut Io) {
        self.named.transfer(io);
        io.value(&mut self.flags);
        io.value(&mut self.translation);
        io.value(&mut self.rotation_rows);
        io.value(&mut self.scale);
        if io.is(Layout::Morrowind) {
            io.value(&mut self.velocity);
        }
        io.link_list(&mut self.properties, Class::Property);
        if !io.is(Layout::Morrowind) {
            return io.link(&mut self.collision, Class::Any);
        }
        io.optional(&mut self.volume, |io, (kind, numbers)| {
            io.value(kind);
            match kind {
                0 => io.array(numbers, 4),
                1 => io.array(numbers, 15),
                _ => io.fail("its bounding volume is neither a sphere nor a box"),
            }
        });
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeKind {
    #[default]
    Plain,
    Billboard,
    Sorting,
    Partition,
    /// This and those below show one child at a time.
    Switch,
    Flipbook,
    LevelOfDetail,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub object: Object,
    pub children: Vec<Ref>,
    pub effects: Vec<Ref>,
    pub kind: NodeKind,
    /// The fields that its kind adds.
    pub tail: Vec<u8>,
    pub ranges: Vec<[f32; 2]>,
}

impl Record for Node {
    fn transfer(&mut self, io: &mut Io) {
        self.object.transfer(io);
        io.link_list(&mut self.children, Class::Object);
        io.link_list(&mut self.effects, Class::Object);
        let length_by_layout = match self.kind {
            NodeKind::Plain => [0, 0, 0],
            NodeKind::Billboard => [0, 2, 2],
            NodeKind::Sorting => [8, 8, 4],
            NodeKind::Partition => [16, 16, 16],
            NodeKind::Switch => [4, 6, 6],
            NodeKind::Flipbook => [8, 10, 10],
            NodeKind::LevelOfDetail => [16, 10, 10],
        };
        io.array(&mut self.tail, length_by_layout[io.layout as usize]);
        if self.kind == NodeKind::LevelOfDetail && io.is(Layout::Morrowind) {
            io.counted(&mut self.ranges);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub object: Object,
    pub data: Ref,
    pub skin: Ref,
    /// A named shader, which draws in place of the fixed function.
    pub shader: Option<(Vec<u8>, i32)>,
}

impl Record for Shape {
    fn transfer(&mut self, io: &mut Io) {
        self.object.transfer(io);
        io.link(&mut self.data, Class::Named("NiTri"));
        io.link(&mut self.skin, Class::Named("SkinInstance"));
        if !io.is(Layout::Morrowind) {
            io.optional(&mut self.shader, |io, (name, number)| {
                io.counted(name);
                io.value(number);
            });
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Geometry {
    group: i32,
    pub vertices: usize,
    storage_flags: [u8; 2],
    pub positions: Option<Vec<[f32; 3]>>,
    /// The bits above the number of UV sets.
    uv_flags: u16,
    pub normals: Option<Vec<[f32; 3]>>,
    tangent_frames: Vec<[f32; 6]>,
    /// Centre and radius.
    pub bounds: [f32; 4],
    pub colors: Option<Vec<[f32; 4]>>,
    pub uvs: Vec<Vec<[f32; 2]>>,
    consistency: u16,
    additional: Ref,
    triangle_count: u16,
    /// Set if `indices` are strips.
    strip_lengths: Option<Vec<u16>>,
    pub indices: Vec<u16>,
    match_groups: Vec<Vec<u16>>,
}

impl Geometry {
    const SET_BITS: u16 = 63;
    const HAS_TANGENTS: u16 = 0x1000;
    const STATIC: u16 = 0x4000;

    pub fn strips() -> Self {
        Self { strip_lengths: Some(Vec::new()), ..Self::default() }
    }

    /// There are at most 65,535 of each.
    pub fn of_triangles(positions: Vec<[f32; 3]>, triangles: &[[u16; 3]]) -> Self {
        Self {
            vertices: positions.len(),
            positions: Some(positions),
            consistency: Self::STATIC,
            triangle_count: triangles.len() as u16,
            indices: triangles.concat(),
            ..Self::default()
        }
    }

    pub fn triangles(&self) -> Vec<[u16; 3]> {
        let Some(lengths) = &self.strip_lengths else { return self.indices.as_chunks().0.to_vec() };
        let mut rest = &self.indices[..];
        let strips = lengths.iter().filter_map(|&length| rest.split_off(..usize::from(length)));
        let corners = strips.flat_map(|strip| strip.array_windows().enumerate());
        (corners.map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [a, c, b] }))
            .filter(|[a, b, c]| a != b && b != c && a != c)
            .collect()
    }

    /// Gives the number of sets.
    fn transfer_uv_flags(&mut self, io: &mut Io) -> usize {
        let flags = io.pass(self.uv_flags | self.uvs.len() as u16);
        self.uv_flags = flags & !Self::SET_BITS;
        (flags & Self::SET_BITS).into()
    }

    fn transfer_triangles(&mut self, io: &mut Io) {
        io.value(&mut self.triangle_count);
        let count = match &mut self.strip_lengths {
            Some(lengths) => {
                let strips = io.count16(lengths.len());
                io.array(lengths, strips);
                lengths.iter().map(|&length| usize::from(length)).sum()
            }
            None => io.count32(3 * usize::from(self.triangle_count)),
        };
        if io.is(Layout::Morrowind) || io.bool(!self.indices.is_empty()) {
            io.array(&mut self.indices, count);
        }
        if self.strip_lengths.is_none() {
            let groups = io.count16(self.match_groups.len());
            io.each(&mut self.match_groups, groups, |io, group| {
                let count = io.count16(group.len());
                io.array(group, count);
            });
        }
    }
}

impl Record for Geometry {
    fn transfer(&mut self, io: &mut Io) {
        let is_old = io.is(Layout::Morrowind);
        if io.is(Layout::Oblivion) {
            io.value(&mut self.group);
        }
        let count = io.count16(self.vertices);
        self.vertices = count;
        if !is_old {
            io.value(&mut self.storage_flags);
        }
        io.optional(&mut self.positions, |io, positions| io.array(positions, count));
        let mut sets = if is_old { 0 } else { self.transfer_uv_flags(io) };
        io.optional(&mut self.normals, |io, normals| io.array(normals, count));
        if !is_old && self.normals.is_some() && self.uv_flags & Self::HAS_TANGENTS != 0 {
            io.array(&mut self.tangent_frames, count);
        }
        io.value(&mut self.bounds);
        io.optional(&mut self.colors, |io, colors| io.array(colors, count));
        if is_old {
            sets = self.transfer_uv_flags(io);
            sets *= usize::from(io.bool(sets > 0));
        }
        self.uvs.resize(sets, Vec::new());
        self.uvs.iter_mut().for_each(|set| io.array(set, count));
        if !is_old {
            io.value(&mut self.consistency);
        }
        if io.is(Layout::Oblivion) {
            io.link(&mut self.additional, Class::Named("Additional"));
        }
        self.transfer_triangles(io);
    }
}

/// Extra data: a string, bytes or a number.
#[derive(Clone, Debug, Default)]
pub struct Extra {
    pub name: Vec<u8>,
    /// Only in Morrowind's layout.
    pub next: Ref,
    pub value: Vec<u8>,
    is_number: bool,
}

impl Extra {
    pub fn new(name: &str, value: Vec<u8>) -> Self {
        Self { name: name.into(), value, ..Self::default() }
    }

    pub fn number(name: &str, number: u32) -> Self {
        Self { is_number: true, ..Self::new(name, number.to_le_bytes().into()) }
    }
}

impl Record for Extra {
    fn transfer(&mut self, io: &mut Io) {
        if io.is(Layout::Morrowind) {
            io.link(&mut self.next, Class::Any);
            io.count32(self.value.len() + 4);
        } else {
            io.counted(&mut self.name);
        }
        if self.is_number { io.array(&mut self.value, 4) } else { io.counted(&mut self.value) }
    }
}
