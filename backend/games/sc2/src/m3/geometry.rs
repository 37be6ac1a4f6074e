//! Reading a model's mesh.

use std::ops::Range;

use fourpass_graph::Diagnostic;
use fourpass_render::Mesh;
use glam::Vec3;

use super::file::{Layout, Record, U16, damaged};
use super::model::{Model, STANDARD};

pub const BOUNDS: Range<usize> = 136..164;
pub const VERTEX_FLAGS: usize = 96;
pub const VERTICES: usize = 100;
pub const DIVISIONS: usize = 112;

pub const BYTES: Layout = Layout(b"U8__", &[(0, 1)]);
pub const DIVISION: Layout = Layout(b"DIV_", &[(2, 52)]);
pub const REGION: Layout = Layout(b"REGN", &[(3, 36), (4, 40), (5, 48)]);
pub const BATCH: Layout = Layout(b"BAT_", &[(1, 14)]);

pub const HAS_COLOR: u32 = 0x200;
pub const UV_SETS: [u32; 5] = [0x2_0000, 0x4_0000, 0x8_0000, 0x10_0000, 0x4000_0000];
pub const UV_STEPS: f32 = 2048.0;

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

    /// The regions that use the standard material of this name, or all if none does.
    pub fn mesh(&self, name: &str) -> Result<Mesh, Diagnostic> {
        let material = self.names()?.iter().position(|known| known.is(name));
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
        let own_batches = self.batches()?.into_iter().filter(|batch| material.is_some() && batch.material == material);
        let used: Vec<_> = own_batches.map(|batch| batch.region).collect();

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
