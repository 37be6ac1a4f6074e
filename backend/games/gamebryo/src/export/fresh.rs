//! New models: a quad, or the user's mesh, for each material.

use std::collections::BTreeMap;

use fourpass_kit::{ExportOptions, Job};
use fourpass_render::{Mesh, Shape as Primitive};
use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Batch, Laid, Prepared, Setback, failure};
use crate::catalog::Catalog;
use crate::import::file_stem;
use crate::model::Model;
use crate::nif::{self, Geometry, Nif, Node, Object, Shape, kind};
use crate::patch::{self, Dressing};

/// The space from one shape of a bundle to the next, in radii.
const SPACING: f64 = 2.0;

pub fn write(batch: &Batch, jobs: &[Job], options: &ExportOptions) -> Laid {
    let geometry = options.mesh.as_deref().map_or_else(|| geometry(&Primitive::Quad.mesh()), geometry);
    let prepare = |job: &Job| {
        geometry.as_ref().map_err(failure)?;
        let file = file_for(options.bundle.as_ref().unwrap_or(&job.name));
        Ok(Prepared { file, ..batch.prepare(job, batch.target, None)? })
    };
    let mut results: Vec<Result<Prepared, Setback>> = jobs.par_iter().map(prepare).collect();
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for result in &mut results {
        let Ok(prepared) = result else { continue };
        let members = members.entry(prepared.file.clone()).or_default();
        if members.is_empty() || options.bundle.is_some() {
            members.push(result);
        } else {
            *result =
                Err(failure(format_args!("another material is also written to {}; change `name`", prepared.file)));
        }
    }
    let write = |(file, mut members): (String, Vec<&mut Result<Prepared, Setback>>)| {
        let mut materials: Vec<_> = members.iter_mut().filter_map(|result| result.as_mut().ok()).collect();
        match model(batch, geometry.as_ref().ok()?, &mut materials) {
            Ok(bytes) => return Some((file, bytes)),
            Err((member, cause)) => *members[member] = Err(failure(cause)),
        }
        None
    };
    (members.into_iter().filter_map(write).collect(), results)
}

/// A name may be a path, with or without `meshes` and `.nif`.
fn file_for(name: &str) -> String {
    let name = name.to_lowercase().replace('\\', "/");
    let name = name.trim_matches('/');
    let name = name.strip_prefix("meshes/").unwrap_or(name);
    let parts: Vec<_> = name.strip_suffix(".nif").unwrap_or(name).split('/').map(file_stem).collect();
    format!("meshes/{}.nif", parts.join("/"))
}

fn geometry(mesh: &Mesh) -> Result<Geometry, String> {
    let (vertices, triangles) = (mesh.positions.len(), mesh.triangles().count());
    if vertices.max(triangles) > u16::MAX.into() {
        return Err(format!(
            "the mesh has {vertices} vertices and {triangles} triangles; a NIF shape holds {} of each",
            u16::MAX
        ));
    }
    let corners: Vec<_> = mesh.triangles().map(|corners| corners.map(|index| index as u16)).collect();
    let mut geometry = Geometry::of_triangles(mesh.positions.clone(), &corners);
    let ([x, y, z], radius) = mesh.bounds();
    geometry.bounds = [x, y, z, radius];
    geometry.normals = (mesh.normals.len() == vertices).then(|| mesh.normals.clone());
    geometry.colors = (mesh.colors.len() == vertices).then(|| mesh.colors.clone());
    let sets = mesh.uvs.iter().rposition(|set| set.len() == vertices).map_or(0, |last| last + 1);
    let uv =
        |set: usize, vertex| [0, 1].map(|axis| mesh.attribute(fourpass_graph::ir::Input::Uv(set as u8), axis, vertex));
    geometry.uvs = (0..sets).map(|set| (0..vertices).map(|vertex| uv(set, vertex)).collect()).collect();
    Ok(geometry)
}

/// A failure names the material at fault.
fn model(batch: &Batch, geometry: &Geometry, materials: &mut [&mut Prepared]) -> Result<Vec<u8>, (usize, String)> {
    let mut nif = Nif::new(batch.target);
    let root = nif.push(kind::NODE, Node::default());
    nif.roots.push(root);
    let mut children = Vec::new();
    for (index, material) in materials.iter().enumerate() {
        let mut object = Object::named(nif::stored(&material.name));
        object.set_transform(DAffine3::from_translation(
            DVec3::Y * SPACING * f64::from(geometry.bounds[3]) * index as f64,
        ));
        let (recipe, mut geometry) = (&material.look.layers[0].recipe, geometry.clone());
        geometry.colors = geometry.colors.filter(|_| material.look.layers.iter().any(|it| it.recipe.has_colors));
        patch::paint(&mut geometry, recipe);
        let shape = nif.push(kind::SHAPE, Shape::default());
        let data = nif.push(kind::GEOMETRY, geometry);
        nif.replace(shape, Shape { object, data, ..Shape::default() }.into());
        children.push(shape);
    }
    nif.replace(root, Node { object: Object::named("Scene Root".into()), children, ..Node::default() }.into());
    let model = Model::new(nif).map_err(|cause| (0, cause))?;
    materials.iter_mut().zip(Catalog::new(&model).labels).for_each(|(material, label)| material.name = label);
    let dressings = materials.iter().enumerate().map(|(shape, material)| Dressing { shape, look: &material.look });
    Ok(patch::dress(model, &dressings.collect::<Vec<_>>(), batch.target)?.write())
}
