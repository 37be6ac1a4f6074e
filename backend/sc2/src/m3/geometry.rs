//! Reading a model's mesh, and making a model round one.

use std::collections::HashMap;
use std::ops::Range;

use fourpass_graph::Diagnostic;
use fourpass_render::Mesh;
use glam::{Mat4, Vec3};

use super::file::{File, Layout, Record, Ref, U16, damaged};
use super::layer::{Anim, narrow};
use super::material::{self, Standard};
use super::model::{self, MATERIAL_MAP, Model, STANDARD};

pub const BOUNDS: Range<usize> = 136..164;
const VERTEX_FLAGS: usize = 96;
const VERTICES: usize = 100;
const DIVISIONS: usize = 112;

const BYTES: Layout = Layout(b"U8__", &[(0, 1)]);
const DIVISION: Layout = Layout(b"DIV_", &[(2, 52)]);
const REGION: Layout = Layout(b"REGN", &[(3, 36), (4, 40), (5, 48)]);
const BATCH: Layout = Layout(b"BAT_", &[(1, 14)]);

const HAS_COLOR: u32 = 0x200;
const UV_SETS: [u32; 5] = [0x2_0000, 0x4_0000, 0x8_0000, 0x10_0000, 0x4000_0000];
const UV_STEPS: f32 = 2048.0;

/// What each vertex carries.
#[derive(Clone, Copy)]
pub struct VertexFormat {
    pub uv_sets: usize,
    pub has_color: bool,
}

/// One batch: a region of the mesh, drawn with one material.
pub struct Batch {
    pub region: usize,
    /// Its index, if it is a standard material.
    pub material: Option<usize>,
}

impl Model {
    /// `None` if it has no mesh, as with particle effects.
    pub fn vertex_format(&self) -> Option<VertexFormat> {
        let flags = self.record().u32_at(VERTEX_FLAGS);
        let uv_sets = UV_SETS.into_iter().filter(|bit| flags & bit != 0).count();
        (self.record().ref_at(VERTICES).count > 0)
            .then_some(VertexFormat { uv_sets, has_color: flags & HAS_COLOR != 0 })
    }

    fn division(&self) -> Result<Option<&[u8]>, Diagnostic> {
        Ok(self.file.records(self.record().ref_at(DIVISIONS), DIVISION)?.1.next())
    }

    pub fn batches(&self) -> Result<Vec<Batch>, Diagnostic> {
        let Some(division) = self.division()? else { return Ok(Vec::new()) };
        let map = self.material_map()?;
        let batch = |record: &[u8]| {
            let entry = record.u16_at(10);
            let &(kind, index) = map
                .get(usize::from(entry))
                .ok_or_else(|| damaged(format_args!("a batch uses the missing material {entry}")))?;
            Ok(Batch { region: record.u16_at(4).into(), material: (kind == STANDARD).then_some(index) })
        };
        self.file.records(division.ref_at(24), BATCH)?.1.map(batch).collect()
    }

    /// The regions that use a standard material, or all if none does.
    pub fn mesh(&self, material: Option<usize>) -> Result<Mesh, Diagnostic> {
        let no_mesh = || Diagnostic::error("the model has no mesh");
        let (division, format) = self.division()?.zip(self.vertex_format()).ok_or_else(no_mesh)?;
        let (bytes, flags) = (self.record().ref_at(VERTICES), self.record().u32_at(VERTEX_FLAGS));
        self.file.records(bytes, BYTES)?.1.next().ok_or_else(no_mesh)?;
        let normal_at = 12 + 4 * (flags & 0x60).count_ones() as usize;
        let uv_at = normal_at + 4 + 4 * usize::from(format.has_color);
        let stride = uv_at + 4 * format.uv_sets + 4;
        if !bytes.count.is_multiple_of(stride) {
            return Err(Diagnostic::error(format_args!("vertex format {flags:#x} is not supported")));
        }
        let vertices: Vec<_> = self.file.chunks[bytes.index].bytes[..bytes.count].chunks_exact(stride).collect();
        let indices = self.file.list(division.ref_at(0), U16)?;
        let (version, regions) = self.file.records(division.ref_at(12), REGION)?;
        let batches = self.batches()?;
        let used: Vec<_> =
            batches.iter().filter(|it| material.is_some() && it.material == material).map(|it| it.region).collect();

        let mut mesh = Mesh::default();
        for (number, region) in regions.enumerate().filter(|(number, _)| used.is_empty() || used.contains(number)) {
            let run = |at| {
                region.u32_at(at) as usize..(region.u32_at(at) as usize).saturating_add(region.u32_at(at + 4) as usize)
            };
            // Regions do not overlap, so together they are no larger than the arrays.
            let (own, corners) = (vertices.get(run(8)).zip(indices.get(run(16))))
                .filter(|(own, corners)| {
                    mesh.positions.len() + own.len() <= vertices.len()
                        && mesh.indices.len() + corners.len() <= indices.len()
                })
                .filter(|(own, corners)| corners.iter().all(|corner| usize::from(corner.u16_at(0)) < own.len()))
                .ok_or_else(|| damaged(format_args!("region {number} lies outside the mesh")))?;
            let first = mesh.positions.len() as u32;
            mesh.indices
                .extend(corners[..corners.len() / 3 * 3].iter().map(|corner| first + u32::from(corner.u16_at(0))));
            let (scale, shift) =
                if version >= 5 { (region.f32_at(40) / 32768.0, region.f32_at(44)) } else { (1.0 / UV_STEPS, 0.0) };
            for vertex in own {
                let unit = |at: usize| {
                    Vec3::from([0, 1, 2].map(|i| f32::from(vertex[at + i]) / 127.5 - 1.0)).normalize_or_zero()
                };
                mesh.positions.push([0, 4, 8].map(|at| vertex.f32_at(at)));
                mesh.normals.push(unit(normal_at).into());
                // The file's bitangent is `tangent x normal`, the opposite of ours.
                mesh.tangents
                    .push(unit(stride - 4).extend(if vertex[normal_at + 3] < 128 { 1.0 } else { -1.0 }).into());
                mesh.colors.extend(
                    format.has_color.then(|| [2, 1, 0, 3].map(|i| f32::from(vertex[normal_at + 4 + i]) / 255.0)),
                );
                for (set, uvs) in mesh.uvs.iter_mut().enumerate().take(format.uv_sets) {
                    uvs.push([0, 2].map(|at| f32::from(vertex.u16_at(uv_at + 4 * set + at) as i16) * scale + shift));
                }
            }
        }
        if mesh.indices.is_empty() { Err(no_mesh()) } else { Ok(mesh) }
    }
}

/// Two map cells across, lying on the ground.
pub fn quad() -> Mesh {
    let mut mesh = Mesh {
        positions: vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]],
        indices: vec![0, 1, 2, 0, 2, 3],
        ..Mesh::default()
    };
    mesh.uvs[0] = vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
    mesh
}

fn vertex(mesh: &Mesh, index: usize, format: VertexFormat) -> Result<Vec<u8>, Diagnostic> {
    use fourpass_graph::ir::Input;
    let byte = |share: f32| (share * 255.0).round() as u8;
    let unit = |input| [0, 1, 2].map(|i| byte(mesh.attribute(input, i, index) * 0.5 + 0.5));
    let mut bytes: Vec<_> = mesh.positions[index].iter().flat_map(|part| part.to_le_bytes()).collect();
    bytes.extend([255, 0, 0, 0, 0, 0, 0, 0]);
    bytes.extend(unit(Input::Normal));
    bytes.push(if mesh.attribute(Input::Tangent, 3, index) < 0.0 { 255 } else { 0 });
    if format.has_color {
        bytes.extend([2, 1, 0, 3].map(|i| byte(mesh.attribute(Input::VertexColor, i, index))));
    }
    for (set, axis) in (0..format.uv_sets as u8).flat_map(|set| [(set, 0), (set, 1)]) {
        let part = mesh.attribute(Input::Uv(set), axis, index);
        if part.abs() > 16.0 {
            return Err(Diagnostic::error(format_args!(
                "the mesh has a UV of {part}, and a model's run from -16 to 16"
            ))
            .with_help("scale the UVs down, and tile in the material"));
        }
        bytes.extend(((part * UV_STEPS).round() as i16).to_le_bytes());
    }
    bytes.extend(unit(Input::Tangent));
    bytes.push(255);
    Ok(bytes)
}

/// The vertices of the mesh that each region takes, and its triangles' corners among them.
fn regions(mesh: &Mesh) -> Vec<(Vec<u32>, Vec<u16>)> {
    let mut regions: Vec<(Vec<u32>, Vec<u16>)> = Vec::new();
    let mut places = HashMap::new();
    for corners in mesh.triangles() {
        if regions.is_empty() || places.len() + 3 > usize::from(u16::MAX) {
            regions.push(Default::default());
            places.clear();
        }
        let last = regions.len() - 1;
        let (vertices, indices) = &mut regions[last];
        for corner in corners {
            indices.push(*places.entry(corner).or_insert_with(|| {
                vertices.push(corner);
                vertices.len() as u16 - 1
            }));
        }
    }
    regions
}

fn bounds(mesh: &Mesh) -> [f32; 7] {
    let corners = || mesh.triangles().flatten().map(|index| Vec3::from(mesh.positions[index as usize]));
    let [low, high] = [Vec3::min, Vec3::max].map(|pick| corners().reduce(pick).unwrap_or_default());
    [low.x, low.y, low.z, high.x, high.y, high.z, low.distance(high) / 2.0]
}

fn bone(file: &mut File) -> Vec<u8> {
    let mut bone = vec![0; 160];
    bone.put_u32(0, u32::MAX);
    bone.put_ref(4, file.store_text(Ref::default(), "Root"));
    bone.put_u32(16, 0x2800);
    bone.put(20, &[0xFF; 2]);
    let visible = Anim { at: 140, holds: super::layer::Holds::Switch };
    let fields: [(_, &[f32]); 4] = [
        (Anim::floats(24, 3), &[0.0; 3]),
        (Anim::floats(60, 4), &[0.0, 0.0, 0.0, 1.0]),
        (Anim::floats(104, 3), &[1.0; 3]),
        (visible, &[1.0]),
    ];
    for (anim, value) in fields {
        anim.fill(&mut bone, value);
        anim.put_header(&mut bone, anim.at as u32, None);
    }
    bone
}

/// A model of one bone whose mesh wears one blank material. Its first patch gives it layers and a sequence.
pub fn model(name: &str, mesh: &Mesh, format: VertexFormat, material_version: u32) -> Result<Model, Diagnostic> {
    let mut mesh = mesh.clone();
    mesh.complete();
    let (mut vertices, mut indices, mut records, mut batches) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (number, (own, corners)) in regions(&mesh).into_iter().enumerate() {
        let runs = [0, 0, vertices.len(), own.len(), indices.len(), corners.len()];
        records.extend(runs.into_iter().flat_map(|count| (count as u32).to_le_bytes()));
        records.extend([1, 0, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0]);
        batches.extend([0, 0, number as u16, 0, 0, 0, u16::MAX].into_iter().flat_map(u16::to_le_bytes));
        vertices
            .extend(own.into_iter().map(|index| vertex(&mesh, index as usize, format)).collect::<Result<Vec<_>, _>>()?);
        indices.extend(corners.into_iter().map(u16::to_le_bytes));
    }
    if indices.is_empty() {
        return Err(Diagnostic::error("the mesh has no triangles"));
    }
    let (bounds, identity) = (bounds(&mesh), Mat4::IDENTITY.to_cols_array());
    let mut file = File::new();
    let mut record = vec![0; model::LAYOUT.1[0].1];
    let root = file.add(model::LAYOUT, record.clone());
    file.chunks[0].bytes.put_ref(12, root);
    record.put_ref(0, file.store_text(Ref::default(), name));
    record.put_u32(12, 0x18_0D53);
    let bone = bone(&mut file);
    record.put_ref(80, file.add(Layout(b"BONE", &[(1, 160)]), bone));
    record.put_u32(92, 1);
    let carried = UV_SETS[..format.uv_sets].iter().sum::<u32>() | if format.has_color { HAS_COLOR } else { 0 };
    record.put_u32(VERTEX_FLAGS, 0x0180_007D | carried);
    record.put_ref(VERTICES, file.add(BYTES, vertices.concat()));

    let (mut section, moving_bounds) = (vec![0; 72], Anim::floats(4, 7));
    moving_bounds.fill(&mut section, &bounds);
    section.put_u32(8, 0x001F_9BD2);
    let mut division = vec![0; 52];
    division.put_ref(0, file.add(U16, indices.concat()));
    division.put_ref(12, file.add(REGION, records));
    division.put_ref(24, file.add(BATCH, batches));
    division.put_ref(36, file.add(Layout(b"MSEC", &[(1, 72)]), section));
    division.put_u32(48, 1);
    record.put_ref(DIVISIONS, file.add(DIVISION, division));
    record.put_ref(124, file.add(U16, vec![0; 2]));
    record.put_floats(BOUNDS.start, &bounds);

    let mut blank = Standard::default().bytes;
    blank.put_ref(0, file.store_text(Ref::default(), name));
    record.put_ref(300, file.add(MATERIAL_MAP, [STANDARD, 0].map(u32::to_le_bytes).concat()));
    let blank = narrow(material::PARTS, material_version, &blank);
    record.put_ref(312, file.store(Ref::default(), material::LAYOUT.0, material_version, 1, blank));
    record
        .put_ref(648, file.add(Layout(b"IREF", &[(0, 64)]), identity.iter().flat_map(|it| it.to_le_bytes()).collect()));
    // The shape that the mouse hits: a sphere.
    record.put_u32(660, 1);
    record.put_floats(668, &identity);
    record.put_floats(756, &bounds[6..]);
    file.replace(root, model::LAYOUT, record);
    Model::of(file)
}
