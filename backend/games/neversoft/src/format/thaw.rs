//! THAW's scenes: tables of fixed size that point to their data.

use std::collections::BTreeMap;
use std::ops::Range;

use fourpass_kit::bytes::{Fault, Parsed, Put, Reader, Splices};

use super::interleaved::{Body, Layout};
use super::record::Record;
use super::scene::{DERIVED_SHADER, Mesh, Piece, Scene, Sector, Stored};
use super::shape::{Bounds, sector_flag};
use super::{Format, thaw_record};

/// An index that starts a new strip.
pub const RESTART: u16 = 0x7FFF;

const HEADER_SIZE: usize = 0x20;
const VERSION: [u8; 2] = [2, 16];
const FILLER: u32 = 0xCABA_AAFA;
const SCENE_MARK: u32 = 0xBABE_FACE;
const ALIGNMENT: usize = 32;

const SCENE_SIZE: usize = 172;
/// The sector count, then the offsets of sectors, geoms, billboards, spare bytes and meshes.
const SCENE_TABLES: usize = 128;
const SECTOR_SIZE: usize = 48;
const GEOM_SIZE: usize = 104;
const GEOM_MESHES: usize = 68;

const MESH_SIZE: usize = 224;
const MESH_MATERIAL: usize = 20;
const MESH_STRIDE: usize = 24;
/// The count of vertices, then of indices.
const MESH_COUNTS: usize = 38;
const MESH_FVF: usize = 64;
const MESH_SHADER: usize = 76;
const MESH_STRIP: usize = 92;
const MESH_VERTICES: usize = 124;
const MESH_WIBBLE: usize = 160;

/// Where offsets count from.
#[derive(Clone, Copy, Default)]
pub struct Bases {
    materials: usize,
    materials_end: usize,
    scene: usize,
}

/// Where the header lies. A piece of a zone archive has other data before it.
pub fn find(bytes: &[u8]) -> Option<usize> {
    if bytes.starts_with(&super::classic::START) {
        return None;
    }
    let block = |start: usize| Reader::new(bytes, start + HEADER_SIZE);
    let has_version = |&start: &usize| block(start).peek(0) == Ok(VERSION);
    let has_mark =
        |start: usize| block(start).peek::<u32>(4).and_then(|size| block(start).peek(size as usize)) == Ok(SCENE_MARK);
    let is_cut_header = || Reader::new(bytes, 4).peek(0) == Ok(FILLER);
    let found = (0..bytes.len()).step_by(4).filter(has_version).find(|&start| start == 0 || has_mark(start));
    found.or_else(|| is_cut_header().then_some(0))
}

pub fn parse(bytes: &[u8], start: usize) -> Parsed<Scene> {
    let materials = start + HEADER_SIZE;
    let mut reader = Reader::new(bytes, materials + VERSION.len());
    let count = reader.count::<u16>("materials", thaw_record::SIZE)?;
    let materials_end = materials + reader.count::<u32>("bytes of materials", 1)?;
    reader.take(8)?;
    let (mut records, mut budget) = (Vec::new(), bytes.len());
    for _ in 0..count {
        let range = reader.span(1, thaw_record::SIZE)?;
        records.push(Stored { record: thaw_record::read(bytes, range.start, materials, &mut budget)?, range });
    }
    if std::mem::replace(&mut reader.at, materials_end) > materials_end || reader.get::<u32>()? != SCENE_MARK {
        return Err(Fault::at(materials_end, "the materials should end here, but the scene does not follow"));
    }
    let padding = reader.count::<u32>("bytes of padding", 1)?;
    let bases = Bases { materials, materials_end, scene: reader.at + padding };
    Ok(Scene { format: Format::Thaw, records, sectors: read_sectors(bytes, bases.scene)?, bases, ..Scene::default() })
}

fn read_sectors(bytes: &[u8], base: usize) -> Parsed<Vec<Sector>> {
    let mut header = Reader::new(bytes, base + SCENE_TABLES);
    let count = header.count::<u32>("sectors", SECTOR_SIZE + GEOM_SIZE)?;
    let [mut sectors, mut geoms, _, _, mut meshes] =
        header.get::<[u32; 5]>()?.map(|offset| Reader::new(bytes, base.saturating_add(offset as usize)));
    // Meshes could all point to the same data, and so unpack to far more than the file holds.
    let mut budget = 4 * bytes.len();
    let mut sector = || {
        let (flags_at, [id, flags]) = (sectors.at + 8, sectors.peek::<[u32; 2]>(4)?);
        let count = geoms.peek::<u32>(GEOM_MESHES)?;
        sectors.take(SECTOR_SIZE).and(geoms.take(GEOM_SIZE))?;
        let rows = meshes.span(count as usize, MESH_SIZE)?.step_by(MESH_SIZE);
        let meshes = rows.map(|at| read_mesh(bytes, at, base, flags, &mut budget)).collect::<Parsed<_>>()?;
        Ok(Sector { id, meshes, flags, flags_at, ..Sector::default() })
    };
    (0..count).map(|_| sector()).collect()
}

fn read_mesh(bytes: &[u8], at: usize, base: usize, sector_flags: u32, budget: &mut usize) -> Parsed<Mesh> {
    let row = Reader::new(bytes, at);
    let mut data = |field: usize, skip: usize, length: usize| -> Parsed<Option<Range<usize>>> {
        let Ok(offset @ 1..) = usize::try_from(row.peek::<i32>(field)?) else { return Ok(None) };
        *budget = budget.checked_sub(length).ok_or_else(|| Fault::at(at, "the meshes hold more than the file does"))?;
        Reader::new(bytes, base + offset + skip).span(length, 1).map(Some)
    };
    let (stride, [count, indices]) =
        (row.peek::<u8>(MESH_STRIDE)?, row.peek::<[u16; 2]>(MESH_COUNTS)?.map(usize::from));
    let strips = Vec::from_iter(data(MESH_STRIP, 4, 2 * indices)?);
    let mut copies = Vec::new();
    while copies.len() < 3
        && let Some(copy) = data(MESH_VERTICES + 4 * copies.len(), 0, count * usize::from(stride))?
    {
        copies.push(copy);
    }
    let layout = Layout::stored(sector_flags, row.peek(MESH_FVF)?, stride);
    let wibble = if sector_flags & sector_flag::WIBBLE == 0 { None } else { data(MESH_WIBBLE, 0, count)? };
    let [stride_at, fvf_at, shader_at] = [at + MESH_STRIDE, at + MESH_FVF, at + MESH_SHADER];
    let body = Body { layout, count, copies, wibble, stride_at, fvf_at, shader_at }.checked()?;
    Ok(Mesh { material: row.peek(MESH_MATERIAL)?, strips, body: Some(body) })
}

/// Data that has outgrown its place goes after the rest of the scene, so that no other offset changes.
pub struct Appended<'a> {
    scene: &'a Scene,
    /// The end of the file, or the start of the block that trails it.
    at: usize,
    trailer: u32,
    bytes: Vec<u8>,
}

impl<'a> Appended<'a> {
    pub fn new(scene: &'a Scene) -> Self {
        let Bases { materials, .. } = scene.bases;
        let trailer = materials.checked_sub(HEADER_SIZE).and_then(|at| Reader::new(&scene.bytes, at).get().ok());
        let trailer: u32 = trailer.unwrap_or(0);
        let at = if trailer == 0 { scene.bytes.len() } else { materials.saturating_add(trailer as usize) };
        Self { scene, at, trailer, bytes: Vec::new() }
    }

    /// Returns its offset.
    fn add(&mut self, data: &[u8]) -> u32 {
        self.bytes.resize((self.at + self.bytes.len()).next_multiple_of(4) - self.at, 0);
        let offset = (self.at + self.bytes.len()).saturating_sub(self.scene.bases.scene);
        self.bytes.put_all(data);
        offset as u32
    }

    pub fn patch_body(&mut self, body: &Body, mut copies: Vec<Vec<u8>>, wibble: &[u8], splices: &mut Splices) {
        let row = body.stride_at - MESH_STRIDE;
        match &body.wibble {
            _ if wibble.is_empty() => {}
            Some(old) => splices.replace(old.clone(), wibble.to_vec()),
            None => {
                splices.set(row + MESH_WIBBLE, self.add(wibble));
                // SceneConv gives a mesh with wibble two copies of its vertices.
                if let [only] = &copies[..] {
                    copies.push(only.clone());
                }
            }
        }
        for (index, copy) in copies.into_iter().enumerate() {
            match body.copies.get(index) {
                Some(old) if old.len() + 4 == copy.len() => splices.replace(old.clone(), copy[4..].to_vec()),
                _ => splices.set(row + MESH_VERTICES + 4 * index, self.add(&copy) + 4),
            }
        }
    }

    pub fn finish(mut self, records: &BTreeMap<usize, Record>, splices: &mut Splices) -> Parsed<()> {
        let Bases { materials, materials_end, scene } = self.scene.bases;
        if !(scene..=self.scene.bytes.len()).contains(&self.at) {
            return Err(Fault::at(materials - HEADER_SIZE, "the trailing block lies outside the file"));
        }
        let mut extra = Vec::new();
        for (&index, record) in records {
            let row = thaw_record::write(record, &mut extra, materials_end - materials);
            splices.replace(self.scene.records[index].range.clone(), row);
        }
        extra.pad(ALIGNMENT, 0);
        self.bytes.pad(ALIGNMENT, 0);
        splices.set(materials + 4, (materials_end - materials + extra.len()) as u32);
        if self.trailer != 0 {
            splices.set(materials - HEADER_SIZE, self.trailer + (extra.len() + self.bytes.len()) as u32);
        }
        splices.replace(materials_end..materials_end, extra);
        splices.replace(self.at..self.at, self.bytes);
        Ok(())
    }
}

pub fn write(records: &[Record], pieces: &[Piece]) -> Vec<u8> {
    let (mut extra, extra_at) = (Vec::new(), 16 + records.len() * thaw_record::SIZE);
    let rows: Vec<_> = records.iter().flat_map(|record| thaw_record::write(record, &mut extra, extra_at)).collect();
    let mut out = vec![0; 4];
    out.put([FILLER; 7]);
    out.put(VERSION);
    out.put(records.len() as u16);
    out.put([(extra_at + extra.len()) as i32, 16, -1]);
    out.extend(rows.into_iter().chain(extra));
    out.put([SCENE_MARK, 8, 234, 0]);

    let (base, count) = (out.len(), pieces.len());
    let geoms = SCENE_SIZE + count * SECTOR_SIZE;
    let spare = geoms + count * GEOM_SIZE;
    let meshes = spare + count * 20;
    out.resize(base + meshes + count * MESH_SIZE, 0);
    out.pad(ALIGNMENT, 0xAA);
    let corners = |bounds: &Bounds, w| [bounds.low, bounds.high].map(|[x, y, z]| [x, y, z, w]);
    let bounds = Bounds::of(pieces.iter().map(|piece| &piece.shape));
    out.poke(base, [1, SCENE_SIZE as u16]);
    [24, 28, 104, 108, 120].into_iter().for_each(|unused| out.poke(base + unused, -1));
    out.poke(base + 36, corners(&bounds, 1.0));
    out.poke(base + 68, bounds.sphere);
    out.poke(base + SCENE_TABLES, [count, SCENE_SIZE, geoms, usize::MAX, spare, meshes].map(|word| word as u32));
    out.poke(base + 168, 161);
    for (index, piece) in pieces.iter().enumerate() {
        let (geom, bounds) = (base + geoms + index * GEOM_SIZE, Bounds::of([&piece.shape]));
        out.poke(base + SCENE_SIZE + index * SECTOR_SIZE + 4, [piece.id, piece.shape.flags()]);
        out.poke(geom, (count * SECTOR_SIZE) as u32);
        out.poke(geom + 24, corners(&bounds, 0.0));
        out.poke(geom + GEOM_MESHES, 1);
        write_mesh(&mut out, base + meshes + index * MESH_SIZE, base, piece, &bounds);
    }
    out
}

/// The unexplained constants are those that SceneConv writes.
fn write_mesh(out: &mut Vec<u8>, row: usize, base: usize, piece: &Piece, bounds: &Bounds) {
    const IS_ACTIVE: u32 = 0x40;
    let Piece { material, shape, .. } = piece;
    let (layout, strip) = (Layout::of(shape), shape.strip());
    out.poke(row, IS_ACTIVE);
    out.poke(row + 4, bounds.sphere);
    out.poke(row + MESH_MATERIAL, *material);
    out.poke(row + MESH_STRIDE, [layout.stride as u8, 0, 1, 0xFF, 0x18, 0x0C, 0, 0x1C, 0xFF, 1, 6, 0]);
    out.poke(row + MESH_COUNTS, [shape.positions.len() as u16, strip.len() as u16]);
    out.poke(row + 56, [strip.len() as u32, 0x10D6_DBF0, layout.fvf(), 0, 0x003E_02F8, DERIVED_SHADER]);
    out.poke(row + 80, [-1, -1, 5]);
    out.poke(row + MESH_STRIP, [-1; 11]);
    out.poke(row + 144, 0x003E_02B0);
    out.poke(row + MESH_WIBBLE, [-1, 0, 0, -1]);
    out.poke(row + 188, 1);
    let point = |out: &mut Vec<u8>, field: usize, skip: usize| out.poke(row + field, (out.len() + skip - base) as u32);
    for copy in 0..if shape.wibble.is_empty() { 1 } else { 2 } {
        point(out, MESH_VERTICES + 4 * copy, 4);
        out.put_counted(&layout.vertices(shape));
    }
    point(out, MESH_STRIP, 0);
    out.put_counted::<u8>(bytemuck::cast_slice(&strip));
    out.pad(4, 0);
    if !shape.wibble.is_empty() {
        point(out, MESH_WIBBLE, 0);
        out.put_all(&shape.wibble);
        out.pad(4, 0);
    }
}
