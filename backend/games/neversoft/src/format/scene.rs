//! A scene, model or skin file: what it holds and where, so that a part can change and the rest stay.

use std::collections::BTreeMap;
use std::ops::Range;

use super::interleaved::Buffers;
use super::record::Record;
use super::shape::{Shape, sector_flag};
use super::{Format, classic, thaw};
use fourpass_kit::bytes::{Fault, Parsed, Splices};

pub struct Scene {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub records: Vec<Stored>,
    pub sectors: Vec<Sector>,
    /// Where THAW's blocks begin.
    pub(super) bases: thaw::Bases,
}

pub struct Stored {
    pub record: Record,
    pub range: Range<usize>,
}

pub struct Sector {
    pub id: u32,
    pub meshes: Vec<Mesh>,
    pub(super) flags: u32,
    pub(super) flags_at: usize,
    /// The shared vertices, in THPS4 and THUG1.
    pub(super) block: Range<usize>,
}

pub struct Mesh {
    /// The id of its material.
    pub material: u32,
    /// Lists of 16-bit indices. The first is drawn.
    pub(super) strips: Vec<Range<usize>>,
    /// Its own vertices, in THUG2 and THAW.
    pub(super) body: Option<Body>,
}

pub(super) struct Body {
    pub buffers: Buffers,
    pub stride_at: usize,
    pub fvf_at: usize,
    pub shader_at: usize,
}

/// A sector, and a mesh in it.
pub type MeshIndex = (usize, usize);

/// The pixel shader number that tells the game to work one out from the material.
pub(super) const DERIVED_SHADER: u32 = 1;

#[derive(Default)]
pub struct Changes {
    /// By their place in [`Scene::records`].
    pub records: BTreeMap<usize, Record>,
    /// Their UV sets and wibble are written, and their normals if the mesh has none.
    pub shapes: BTreeMap<MeshIndex, Shape>,
}

/// A sector of a new scene, with one mesh.
#[derive(Clone, Debug)]
pub struct Piece {
    pub id: u32,
    pub material: u32,
    pub shape: Shape,
}

impl Sector {
    /// Its normals hold the corners' offsets from a pivot.
    pub fn is_billboard(&self) -> bool {
        self.flags & sector_flag::BILLBOARD != 0
    }
}

impl Scene {
    /// Recognises the game from the bytes. A file that would do for several is taken as `likely`.
    pub fn parse(bytes: Vec<u8>, likely: Format) -> Parsed<Self> {
        if let Some(start) = thaw::find(&bytes) {
            return thaw::parse(bytes, start);
        }
        if !bytes.iter().zip(classic::START).all(|(&a, b)| a == b) {
            return Err(Fault::at(0, "this is not a PC scene, model or skin of THPS4, THUG, THUG2 or THAW"));
        }
        let mut formats = [Format::Thug2, Format::Thug1, Format::Thps4];
        formats.sort_by_key(|&format| format != likely);
        let mut furthest: Option<Fault> = None;
        for format in formats {
            match classic::parse(&bytes, format) {
                Ok((records, sectors)) => {
                    return Ok(Self { format, bytes, records, sectors, bases: thaw::Bases::default() });
                }
                Err(fault) if furthest.as_ref().is_some_and(|best| best.offset >= fault.offset) => {}
                Err(fault) => furthest = Some(fault),
            }
        }
        Err(furthest.expect("three formats were tried"))
    }

    pub fn write(format: Format, records: &[Record], pieces: &[Piece]) -> Vec<u8> {
        if format == Format::Thaw { thaw::write(records, pieces) } else { classic::write(format, records, pieces) }
    }

    /// The meshes of each material id.
    pub fn users(&self) -> BTreeMap<u32, Vec<MeshIndex>> {
        let mut users = BTreeMap::<_, Vec<_>>::new();
        for (sector, it) in self.sectors.iter().enumerate() {
            it.meshes
                .iter()
                .enumerate()
                .for_each(|(mesh, it)| users.entry(it.material).or_default().push((sector, mesh)));
        }
        users
    }

    /// One for each mesh of a sector.
    pub fn shapes(&self, sector: usize) -> Parsed<Vec<Shape>> {
        let sector = &self.sectors[sector];
        match self.format {
            Format::Thps4 | Format::Thug1 => classic::planar_shapes(self, sector),
            Format::Thug2 | Format::Thaw => sector.meshes.iter().map(|mesh| self.own_shape(mesh)).collect(),
        }
    }

    fn own_shape(&self, mesh: &Mesh) -> Parsed<Shape> {
        let mut shape = mesh.body.as_ref().map(|body| body.buffers.shape(&self.bytes)).unwrap_or_default();
        if let Some(range) = mesh.strips.first() {
            let indices = fourpass_kit::bytes::items::<u16>(&self.bytes[range.clone()]);
            for strip in indices.split(|&index| self.format == Format::Thaw && index == thaw::RESTART) {
                shape.triangles.extend(super::shape::triangles(strip, shape.positions.len(), range.start)?);
            }
        }
        Ok(shape)
    }

    /// The file with these changes, and with whatever else in it describes the parts that change.
    pub fn patched(&self, changes: &Changes) -> Parsed<Vec<u8>> {
        let mut splices = Splices::default();
        let mut by_sector = BTreeMap::<_, Vec<_>>::new();
        for (&(sector, mesh), shape) in &changes.shapes {
            by_sector.entry(sector).or_default().push((mesh, shape));
        }
        let mut appended = thaw::Appended::new(self);
        for (sector, shapes) in by_sector {
            let sector = &self.sectors[sector];
            let flags = shapes.iter().fold(sector.flags, |flags, (_, shape)| flags | shape.flags());
            splices.set(sector.flags_at, flags);
            if matches!(self.format, Format::Thps4 | Format::Thug1) {
                classic::mend_planar(self, sector, flags, &shapes, &mut splices)?;
            }
            for (body, shape) in shapes.iter().filter_map(|&(mesh, it)| Some((sector.meshes[mesh].body.as_ref()?, it)))
            {
                let (layout, copies) = body.buffers.rewritten(&self.bytes, shape);
                splices.set(body.stride_at, layout.stride as u8);
                splices.set(body.fvf_at, layout.fvf(body.buffers.fvf));
                if self.format == Format::Thaw {
                    appended.mend(body, copies, &shape.wibble, &mut splices);
                } else {
                    classic::mend_body(body, layout, copies, &shape.wibble, &mut splices);
                }
            }
        }
        self.release_shaders(changes, &mut splices);
        if self.format == Format::Thaw {
            appended.finish(&changes.records, &mut splices)?;
        } else {
            for (&index, record) in &changes.records {
                splices.replace(self.records[index].range.clone(), record.to_bytes(self.format));
            }
        }
        splices.apply(&self.bytes)
    }

    /// A mesh that names its pixel shader would go on using it, whatever its material says now.
    fn release_shaders(&self, changes: &Changes, splices: &mut Splices) {
        let users = self.users();
        let reshaded = changes.records.iter().filter(|&(&index, new)| !new.shades_like(&self.records[index].record));
        let meshes = reshaded.filter_map(|(_, record)| users.get(&record.id)).flatten();
        for body in meshes.filter_map(|&(sector, mesh)| self.sectors[sector].meshes[mesh].body.as_ref()) {
            let (range, mut derived) = (body.shader_at..body.shader_at + 4, DERIVED_SHADER.to_le_bytes().to_vec());
            if self.bytes[range.clone()] != derived {
                derived.resize(if self.format == Format::Thug2 { 12 } else { 4 }, 0);
                splices.replace(range, derived);
            }
        }
    }
}
