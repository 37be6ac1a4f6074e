//! A scene, model or skin file: what it holds and where, so that a part can change and the rest stay.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use fourpass_kit::bytes::{Parsed, Splices, items};

use super::interleaved::Body;
use super::record::Record;
use super::shape::{Shape, sector_flag, triangles};
use super::{Format, classic, thaw};

#[derive(Default)]
pub struct Scene {
    pub format: Format,
    pub bytes: Vec<u8>,
    pub records: Vec<Stored>,
    pub sectors: Vec<Sector>,
    /// Where THAW's blocks begin.
    pub(super) bases: thaw::Bases,
    /// The meshes of each material id.
    pub(super) users: BTreeMap<u32, Vec<MeshIndex>>,
}

pub struct Stored {
    pub record: Record,
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Sector {
    pub id: u32,
    pub meshes: Vec<Mesh>,
    pub(super) flags: u32,
    pub(super) flags_at: usize,
    /// The shared vertices, in THPS4 and THUG1.
    pub(super) block: Range<usize>,
    pub(super) shapes: OnceLock<Parsed<Vec<Shape>>>,
}

pub struct Mesh {
    /// The id of its material.
    pub material: u32,
    /// Lists of 16-bit indices. The first is drawn.
    pub(super) strips: Vec<Range<usize>>,
    /// Its own vertices, in THUG2 and THAW.
    pub(super) body: Option<Body>,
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

impl Changes {
    /// The new shape of a mesh, which starts as its `old` one.
    pub fn edit(&mut self, mesh: MeshIndex, old: &Shape) -> &mut Shape {
        self.shapes.entry(mesh).or_insert_with(|| old.clone())
    }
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
        let mut scene = match thaw::find(&bytes) {
            Some(start) => thaw::parse(&bytes, start)?,
            None => classic::recognise(&bytes, likely)?,
        };
        scene.bytes = bytes;
        for (mesh, material) in Vec::from_iter(scene.meshes()) {
            scene.users.entry(material).or_default().push(mesh);
        }
        Ok(scene)
    }

    pub fn write(format: Format, records: &[Record], pieces: &[Piece]) -> Vec<u8> {
        if format == Format::Thaw { thaw::write(records, pieces) } else { classic::write(format, records, pieces) }
    }

    /// Every mesh, with the id of its material.
    pub fn meshes(&self) -> impl Iterator<Item = (MeshIndex, u32)> {
        self.sectors.iter().enumerate().flat_map(|(sector, Sector { meshes, .. })| {
            meshes.iter().enumerate().map(move |(index, mesh)| ((sector, index), mesh.material))
        })
    }

    pub fn meshes_of(&self, material: u32) -> &[MeshIndex] {
        self.users.get(&material).map_or(&[], Vec::as_slice)
    }

    pub fn shape(&self, (sector, mesh): MeshIndex) -> Parsed<&Shape> {
        Ok(&self.cached_shapes(sector)?[mesh])
    }

    /// The same as [`Self::shapes`], but a sector is decoded only once.
    pub fn cached_shapes(&self, sector: usize) -> Parsed<&[Shape]> {
        self.sectors[sector].shapes.get_or_init(|| self.shapes(sector)).as_deref().map_err(Clone::clone)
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
        let mut shape = mesh.body.as_ref().map(|body| body.shape(&self.bytes)).unwrap_or_default();
        if let Some(range) = mesh.strips.first() {
            let indices = items::<u16>(&self.bytes[range.clone()]);
            for strip in indices.split(|&index| self.format == Format::Thaw && index == thaw::RESTART) {
                shape.triangles.extend(triangles(strip, shape.positions.len(), range.start)?);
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
                classic::patch_planar(self, sector, flags, &shapes, &mut splices)?;
            }
            for (mesh, shape) in shapes {
                let Some(body) = &sector.meshes[mesh].body else { continue };
                let (layout, copies) = body.rewritten(&self.bytes, shape);
                splices.set(body.stride_at, layout.stride as u8);
                splices.set(body.fvf_at, layout.fvf());
                if self.format == Format::Thaw {
                    appended.patch_body(body, copies, &shape.wibble, &mut splices);
                } else {
                    classic::patch_body(body, layout, copies, &shape.wibble, &mut splices);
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
        let reshaded = changes.records.iter().filter(|&(&index, new)| !new.shades_like(&self.records[index].record));
        let meshes = reshaded.flat_map(|(_, record)| self.meshes_of(record.id));
        for body in meshes.filter_map(|&(sector, mesh)| self.sectors[sector].meshes[mesh].body.as_ref()) {
            let (range, mut derived) = (body.shader_at..body.shader_at + 4, DERIVED_SHADER.to_le_bytes().to_vec());
            if self.bytes[range.clone()] != derived {
                derived.resize(if self.format == Format::Thug2 { 12 } else { 4 }, 0);
                splices.replace(range, derived);
            }
        }
    }
}
