//! glTF 2.0, as text or binary: the default scene, at rest.

use std::path::Path;

use base64::Engine;
use fourpass_graph::{Diagnostic, fs};
use glam::{Mat3, Mat4, Vec3};
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::{Mode, Semantic};
use gltf::{Accessor, Document, Glb, Primitive};
use serde_json::Value;

use super::{MAX_FILE_BYTES, MAX_INDICES, too_large};
use crate::Mesh;

fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format_args!("the mesh cannot be read: {cause}"))
}

pub fn read(path: &Path) -> Result<Mesh, Diagnostic> {
    let bytes = fs::read(path, MAX_FILE_BYTES)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let (text, mut blob) = match bytes.starts_with(b"glTF") {
        true => Glb::from_slice(bytes).map(|glb| (glb.json, glb.bin.map(Vec::from))).map_err(damaged)?,
        false => (bytes.into(), None),
    };
    let mut json = serde_json::from_slice(&text).map_err(damaged)?;
    keep_to_geometry(&mut json);
    let json: gltf::json::Root = serde_json::from_value(json).map_err(damaged)?;
    // The library's own check indexes with these before it has checked them.
    let mut used = json.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|it| it.attributes.values());
    if let Some(index) = used.find(|index| index.value() >= json.accessors.len()) {
        return Err(damaged(format_args!("there is no accessor {index}")));
    }
    let document = Document::from_json(json).map_err(damaged)?;
    let buffers = document.buffers().map(|buffer| match buffer.source() {
        gltf::buffer::Source::Bin => blob.take().ok_or_else(|| damaged("its binary part is missing")),
        gltf::buffer::Source::Uri(uri) => match uri.strip_prefix("data:").and_then(|it| it.split_once(";base64,")) {
            Some((_, data)) => base64::prelude::BASE64_STANDARD.decode(data).map_err(damaged),
            None => {
                let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
                fs::read(&path.with_file_name(&*name), MAX_FILE_BYTES)
            }
        },
    });
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let mut mesh = Mesh::default();
    for (source, transform) in placed_meshes(&document) {
        for primitive in source.primitives() {
            let part = read_primitive(&primitive, &buffers).map(|part| transformed(part, transform));
            part.and_then(|part| mesh.append(part)).map_err(|mut error| {
                error.message = format!("mesh {}: {}", source.index(), error.message);
                error
            })?;
        }
    }
    // Lightmaps use the second set by convention.
    mesh.lightmap_uvs = mesh.uvs[1].clone();
    Ok(mesh)
}

/// Takes out what is valid and leaves the geometry as it is, but what the library would refuse the file for.
fn keep_to_geometry(json: &mut Value) {
    const HARMLESS_EXTENSIONS: [&str; 5] =
        ["KHR_materials_", "KHR_lights_", "KHR_texture_", "EXT_texture_", "EXT_lights_"];
    fn list<'a>(parent: &'a mut Value, name: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
        parent.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
    }
    if let Some(Value::Array(required)) = json.get_mut("extensionsRequired") {
        let is_harmless = |name: &str| HARMLESS_EXTENSIONS.iter().any(|prefix| name.starts_with(prefix));
        required.retain(|name| !name.as_str().is_some_and(is_harmless));
    }
    for primitive in list(json, "meshes").flat_map(|mesh| list(mesh, "primitives")) {
        let Value::Object(primitive) = primitive else { continue };
        primitive.remove("material");
        if let Some(Value::Object(attributes)) = primitive.get_mut("attributes") {
            attributes.retain(|name, _| !name.starts_with('_'));
        }
    }
    for scene in list(json, "scenes").filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    if let Value::Object(root) = json {
        root.retain(|name, _| !matches!(name.as_str(), "materials" | "textures" | "animations"));
    }
}

/// glTF holds vertex colours as linear light. The games, and so graphs, work on the values that a screen is sent.
fn to_srgb([red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    let encoded = |light: f32| match light {
        ..=0.003_130_8 => light * 12.92,
        1.0 => 1.0,
        _ => 1.055 * light.powf(1.0 / 2.4) - 0.055,
    };
    [encoded(red), encoded(green), encoded(blue), alpha]
}

fn placed_meshes(document: &Document) -> Vec<(gltf::Mesh<'_>, Mat4)> {
    let Some(scene) = document.default_scene().or(document.scenes().next()) else {
        return document.meshes().map(|mesh| (mesh, Mat4::IDENTITY)).collect();
    };
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    let (mut seen, mut placed) = (vec![false; document.nodes().len()], Vec::new());
    while let Some((node, outer)) = pending.pop() {
        if !std::mem::replace(&mut seen[node.index()], true) {
            let transform = outer * Mat4::from_cols_array_2d(&node.transform().matrix());
            placed.extend(node.mesh().map(|mesh| (mesh, transform)));
            pending.extend(node.children().map(|child| (child, transform)));
        }
    }
    placed
}

fn read_primitive(primitive: &Primitive, buffers: &[Vec<u8>]) -> Result<Mesh, Diagnostic> {
    use DataType::*;
    use Dimensions::*;
    for (semantic, accessor) in primitive.attributes() {
        let (shapes, types): (&[_], &[_]) = match semantic {
            Semantic::Positions | Semantic::Normals => (&[Vec3], &[F32]),
            Semantic::Tangents => (&[Vec4], &[F32]),
            Semantic::TexCoords(_) => (&[Vec2], &[F32, U8, U16]),
            Semantic::Colors(_) => (&[Vec3, Vec4], &[F32, U8, U16]),
            _ => continue,
        };
        check(&accessor, shapes, types, buffers)?;
    }
    primitive.indices().map_or(Ok(()), |indices| check(&indices, &[Scalar], &[U8, U16, U32], buffers))?;

    let reader = primitive.reader(|buffer| Some(&buffers[buffer.index()]));
    let positions: Vec<_> = reader.read_positions().into_iter().flatten().collect();
    let order: Vec<_> =
        reader.read_indices().map_or_else(|| (0..positions.len() as u32).collect(), |it| it.into_u32().collect());
    let indices = match primitive.mode() {
        Mode::Triangles => order,
        Mode::TriangleStrip => {
            order.windows(3).zip(0..).flat_map(|(at, n)| [at[0], at[1 + n % 2], at[2 - n % 2]]).collect()
        }
        Mode::TriangleFan => order.windows(2).skip(1).flat_map(|at| [order[0], at[0], at[1]]).collect(),
        _ => return Ok(Mesh::default()),
    };
    Ok(Mesh {
        positions,
        normals: reader.read_normals().into_iter().flatten().collect(),
        tangents: reader.read_tangents().into_iter().flatten().collect(),
        uvs: [0, 1, 2, 3].map(|set| reader.read_tex_coords(set).into_iter().flat_map(|it| it.into_f32()).collect()),
        lightmap_uvs: Vec::new(),
        colors: reader.read_colors(0).into_iter().flat_map(|colors| colors.into_rgba_f32()).map(to_srgb).collect(),
        indices,
    })
}

/// What the library's reader takes on trust.
fn check(
    accessor: &Accessor,
    shapes: &[Dimensions],
    types: &[DataType],
    buffers: &[Vec<u8>],
) -> Result<(), Diagnostic> {
    let fault = |cause| Err(damaged(format_args!("accessor {} {cause}", accessor.index())));
    let holds = |view: gltf::buffer::View, offset: usize, count: usize, size: usize| {
        let stride = view.stride().unwrap_or(size);
        let end = offset.saturating_add(stride.saturating_mul(count.wrapping_sub(1))).saturating_add(size);
        let in_buffer = view.offset().saturating_add(view.length()) <= buffers[view.buffer().index()].len();
        stride >= size && end <= view.length() && in_buffer
    };
    let size = accessor.size();
    let holds_changes = |sparse: gltf::accessor::sparse::Sparse| {
        let (indices, values) = (sparse.indices(), sparse.values());
        holds(indices.view(), indices.offset(), sparse.count(), indices.index_type().size())
            && holds(values.view(), values.offset(), sparse.count(), size)
    };
    if !shapes.contains(&accessor.dimensions()) || !types.contains(&accessor.data_type()) {
        return fault("has the wrong type for its use");
    }
    if accessor.count() > MAX_INDICES {
        return Err(too_large());
    }
    let is_whole = accessor.view().is_none_or(|view| holds(view, accessor.offset(), accessor.count(), size));
    if is_whole && accessor.sparse().is_none_or(holds_changes) {
        Ok(())
    } else {
        fault("is empty or runs past the end of its data")
    }
}

fn transformed(mut mesh: Mesh, transform: Mat4) -> Mesh {
    let turn = Mat3::from_mat4(transform);
    let (for_normals, side) = (turn.inverse().transpose(), turn.determinant().signum());
    mesh.positions.iter_mut().for_each(|it| *it = transform.transform_point3((*it).into()).into());
    mesh.normals.iter_mut().for_each(|it| *it = (for_normals * Vec3::from(*it)).normalize_or_zero().into());
    for tangent in &mut mesh.tangents {
        *tangent = (turn * Vec3::from_slice(tangent)).normalize_or_zero().extend(tangent[3] * side).into();
    }
    if side < 0.0 {
        mesh.indices.as_chunks_mut::<3>().0.iter_mut().for_each(|corners| corners.swap(1, 2));
    }
    mesh
}
