//! Users' meshes. Both formats are Y up, and are stood upright in our Z-up world.

mod gltf;
mod obj;
mod polygon;

use std::path::Path;

use fourpass_graph::Diagnostic;

use crate::Mesh;

pub const MESH_EXTENSIONS: [&str; 3] = ["obj", "gltf", "glb"];
const MAX_FILE_BYTES: u64 = 1 << 30;
/// Counting each use of a shared mesh in full.
const MAX_INDICES: usize = 3 * 20_000_000;

impl Mesh {
    /// Every triangle of an OBJ or glTF file, as one complete mesh.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mesh = match &*extension {
            "obj" => obj::read(path),
            "gltf" | "glb" => gltf::read(path),
            _ => Err(Diagnostic::error("a mesh is an .obj, .gltf or .glb file")),
        };
        let mut mesh = mesh.map_err(|error| if error.file.is_some() { error } else { error.in_file(path) })?;
        if mesh.indices.is_empty() {
            return Err(Diagnostic::error("the mesh has no triangles").in_file(path));
        }
        let upright = |[x, y, z]: [f32; 3]| [x, -z, y];
        mesh.positions.iter_mut().chain(&mut mesh.normals).for_each(|vector| *vector = upright(*vector));
        mesh.tangents.iter_mut().for_each(|[_, y, z, _]| (*y, *z) = (-*z, *y));
        Ok(mesh)
    }

    /// Adds one object of a file.
    fn append(&mut self, mut part: Self) -> Result<(), Diagnostic> {
        let (before, count) = (self.positions.len(), part.positions.len());
        if let Some(index) = part.indices.iter().find(|&&index| index as usize >= count) {
            return Err(Diagnostic::error(format_args!("a triangle uses vertex {index}, but there are only {count}")));
        }
        if !part.positions.as_flattened().iter().all(|part| part.is_finite()) {
            return Err(Diagnostic::error("a vertex has a position that is not a finite number"));
        }
        if (self.indices.len() + part.indices.len()).max(before + count) > MAX_INDICES {
            return Err(too_large());
        }
        part.complete();
        part.uvs[0].resize(count, [0.0; 2]);
        part.colors.resize(count, [1.0; 4]);
        for set in 1..4 {
            if !(self.uvs[set].is_empty() && part.uvs[set].is_empty()) {
                let missing = self.uvs[0][self.uvs[set].len()..].to_vec();
                let given = part.uvs[set].iter().chain(part.uvs[0].iter().skip(part.uvs[set].len())).take(count);
                self.uvs[set].extend(missing.iter().chain(given));
            }
        }
        self.uvs[0].extend(&part.uvs[0]);
        self.positions.extend(part.positions);
        self.normals.extend(&part.normals[..count]);
        self.tangents.extend(&part.tangents[..count]);
        self.colors.extend(part.colors);
        self.indices.extend(part.indices.as_chunks::<3>().0.as_flattened().iter().map(|index| index + before as u32));
        Ok(())
    }
}

fn too_large() -> Diagnostic {
    Diagnostic::error(format_args!("the mesh is past the limit of {} triangles", MAX_INDICES / 3))
}
