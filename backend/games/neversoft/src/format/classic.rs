//! The scenes of THPS4, THUG1 and THUG2: one run of records and sectors, with no offsets.

use std::ops::Range;

use fourpass_kit::bytes::{Fault, Parsed, Put, Reader, Splices, items};

use super::Format;
use super::interleaved::{Body, Layout};
use super::planar::{Block, Lists};
use super::record::Record;
use super::scene::{DERIVED_SHADER, Mesh, Piece, Scene, Sector, Stored};
use super::shape::{Bounds, Shape, sector_flag};

pub const START: [u8; 12] = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];
/// A box and a sphere.
const BOUNDS_SIZE: usize = 40;
const STRIP_SLOTS: usize = 8;
/// From a THUG2 mesh's vertex format to its three offsets, and to its wibble switch.
const TO_OFFSETS: usize = 8;
const TO_WIBBLE: usize = 11;

/// The three layouts start alike, so each is tried. If none fits, the one that got furthest knows best what is wrong.
pub fn recognise(bytes: &[u8], likely: Format) -> Parsed<Scene> {
    if !bytes.iter().zip(START).all(|(&a, b)| a == b) {
        return Err(Fault::at(0, "this is not a PC scene, model or skin of THPS4, THUG, THUG2 or THAW"));
    }
    let mut formats = [Format::Thug2, Format::Thug1, Format::Thps4];
    formats.sort_by_key(|&format| format != likely);
    let mut faults = Vec::new();
    for format in formats {
        match parse(bytes, format) {
            Ok(scene) => return Ok(scene),
            Err(fault) => faults.push(fault),
        }
    }
    Err(faults.into_iter().rev().max_by_key(|fault| fault.offset).expect("three formats were tried"))
}

fn parse(bytes: &[u8], format: Format) -> Parsed<Scene> {
    let reader = &mut Reader::new(bytes, 0);
    reader.take(START.len())?;
    let mut records = Vec::new();
    for _ in 0..reader.count::<u32>("materials", 97)? {
        let (start, record) = (reader.at, Record::read(reader, format)?);
        records.push(Stored { record, range: start..reader.at });
    }
    let count = reader.count::<u32>("sectors", 16 + BOUNDS_SIZE)?;
    let sectors = (0..count).map(|_| read_sector(reader, format)).collect::<Parsed<_>>()?;
    let links = reader.count::<u32>("links", 80)?;
    reader.span(links, 80)?;
    reader.finish().map(|()| Scene { format, records, sectors, ..Scene::default() })
}

fn read_sector(reader: &mut Reader, format: Format) -> Parsed<Sector> {
    let (flags_at, [id, _bone, flags]) = (reader.at + 8, reader.get::<[u32; 3]>()?);
    let count = reader.count::<u32>("meshes", 12)?;
    reader.take(BOUNDS_SIZE + if flags & sector_flag::BILLBOARD == 0 { 0 } else { 40 })?;
    let start = reader.at;
    if format != Format::Thug2 {
        Block::read(reader, format, flags)?;
    }
    let block = start..reader.at;
    let meshes = (0..count).map(|_| read_mesh(reader, format, flags)).collect::<Parsed<_>>()?;
    Ok(Sector { id, meshes, flags, flags_at, block, ..Sector::default() })
}

fn read_strip<Count: bytemuck::Pod + Into<u64>>(reader: &mut Reader) -> Parsed<Range<usize>> {
    let count = reader.count::<Count>("indices", 2)?;
    reader.span(count, 2)
}

fn read_mesh(reader: &mut Reader, format: Format, sector_flags: u32) -> Parsed<Mesh> {
    reader.take(if format == Format::Thps4 { 0 } else { BOUNDS_SIZE })?;
    let [_flags, material] = reader.get::<[u32; 2]>()?;
    let lists = if format == Format::Thps4 { 1 } else { reader.count::<u32>("index lists", 4)? };
    let strips = (0..lists).map(|_| read_strip::<u32>(reader)).collect::<Parsed<_>>()?;
    if format != Format::Thug2 {
        return Ok(Mesh { material, strips, body: None });
    }
    let strips = (0..STRIP_SLOTS).map(|_| read_strip::<u16>(reader)).collect::<Parsed<_>>()?;
    Ok(Mesh { material, strips, body: Some(read_body(reader, sector_flags)?) })
}

fn read_body(reader: &mut Reader, sector_flags: u32) -> Parsed<Body> {
    let (stride_at, stride, count) = (reader.at, reader.get()?, reader.get::<u16>()?.into());
    let mut copies = Vec::new();
    for _ in 0..reader.get::<u8>()? {
        let (has_extra, size) = (reader.get::<u8>()? != 0, reader.count::<u32>("bytes of vertices", 1)?);
        copies.push(reader.span(size, 1)?);
        if has_extra {
            let count = reader.count::<u32>("skin records", 132)?;
            reader.span(count, 132)?;
        }
    }
    let (fvf_at, layout) = (reader.at, Layout::stored(sector_flags, reader.peek(0)?, stride));
    reader.take(TO_WIBBLE)?;
    let wibble = if reader.get::<u8>()? == 0 { None } else { Some(reader.span(count, 1)?) };
    if let levels @ 2.. = reader.get::<u32>()? {
        reader.span(levels as usize, 4)?;
    }
    let shader_at = reader.at;
    if reader.get::<u32>()? == DERIVED_SHADER {
        let [_, size] = reader.get::<[u32; 2]>()?;
        reader.take(size as usize)?;
    }
    Body { layout, count, copies, wibble, stride_at, fvf_at, shader_at }.checked()
}

fn planar_sector(scene: &Scene, sector: &Sector) -> Parsed<(Block, Vec<Lists>)> {
    let block = Block::read(&mut Reader::new(&scene.bytes, sector.block.start), scene.format, sector.flags)?;
    let lists = |mesh: &Mesh| mesh.strips.iter().map(|range| items(&scene.bytes[range.clone()])).collect();
    Ok((block, sector.meshes.iter().map(lists).collect()))
}

pub fn planar_shapes(scene: &Scene, sector: &Sector) -> Parsed<Vec<Shape>> {
    let (block, meshes) = planar_sector(scene, sector)?;
    meshes.iter().map(|lists| block.shape(lists, sector.block.end)).collect()
}

pub fn patch_planar(
    scene: &Scene,
    sector: &Sector,
    flags: u32,
    shapes: &[(usize, &Shape)],
    splices: &mut Splices,
) -> Parsed<()> {
    let (mut block, mut meshes) = planar_sector(scene, sector)?;
    if !block.patch(&mut meshes, shapes) {
        let cause = "shares vertices between materials, and has too many to give each its own";
        return Err(Fault::at(sector.block.start, format_args!("sector {:#010x} {cause}", sector.id)));
    }
    let mut bytes = Vec::new();
    block.write(&mut bytes, flags);
    splices.replace(sector.block.clone(), bytes);
    for (range, list) in sector.meshes.iter().flat_map(|mesh| &mesh.strips).zip(meshes.iter().flatten()) {
        splices.replace(range.clone(), bytemuck::cast_slice(list).to_vec());
    }
    Ok(())
}

pub fn patch_body(body: &Body, layout: Layout, copies: Vec<Vec<u8>>, wibble: &[u8], splices: &mut Splices) {
    for (range, copy) in body.copies.iter().zip(copies) {
        splices.replace(range.start - 4..range.end, copy);
    }
    if layout.offsets() != body.layout.offsets() {
        splices.set(body.fvf_at + TO_OFFSETS, layout.offsets());
    }
    let switch_at = body.fvf_at + TO_WIBBLE;
    let old = switch_at..body.wibble.as_ref().map_or(switch_at + 1, |range| range.end);
    splices.replace(old, [&[u8::from(!wibble.is_empty())], wibble].concat());
}

pub fn write(format: Format, records: &[Record], pieces: &[Piece]) -> Vec<u8> {
    let mut out = START.to_vec();
    out.put(records.len() as u32);
    records.iter().for_each(|record| out.extend(record.to_bytes(format)));
    out.put(pieces.len() as u32);
    for Piece { id, material, shape } in pieces {
        let (bounds, strip) = (Bounds::of([shape]), shape.strip());
        out.put([*id, u32::MAX, shape.flags(), 1]);
        out.put([bounds.low, bounds.high]);
        out.put(bounds.sphere);
        if format != Format::Thug2 {
            Block::new(shape.clone()).write(&mut out, shape.flags());
        }
        if format == Format::Thps4 {
            out.put([0, *material]);
        } else {
            out.put(bounds.sphere);
            out.put([bounds.low, bounds.high]);
            out.put([0, *material, 1]);
        }
        out.put_counted(&strip);
        if format == Format::Thug2 {
            write_body(&mut out, shape, &strip);
        }
    }
    out.put(0_u32);
    out
}

fn write_body(out: &mut Vec<u8>, shape: &Shape, strip: &[u16]) {
    let layout = Layout::of(shape);
    out.put(strip.len() as u16);
    out.put_all(strip);
    out.put([0_u16; STRIP_SLOTS - 1]);
    out.put(layout.stride as u8);
    out.put(shape.positions.len() as u16);
    // One buffer, with no skin records.
    out.put([1_u8, 0]);
    out.put_counted(&layout.vertices(shape));
    out.put([layout.fvf(), 0]);
    out.put(layout.offsets());
    out.put(u8::from(!shape.wibble.is_empty()));
    out.put_all(&shape.wibble);
    out.put([1, DERIVED_SHADER, 0, 0]);
}
