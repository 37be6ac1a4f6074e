//! Giving a shape's vertices what its material needs.

use glam::{DAffine3, Vec3, Vec4};

use crate::import::light::Lighting;
use crate::look::{Layer, Look};
use crate::model;
use crate::nif::Geometry;
use crate::recipe::Recipe;

/// As many as Direct3D has.
const MAX_SETS: usize = 8;

pub fn paint(geometry: &mut Geometry, recipe: &Recipe) {
    if recipe.has_colors {
        for color in geometry.colors.get_or_insert_with(|| vec![[1.0; 4]; geometry.vertices]) {
            color[..if recipe.is_white { 3 } else { 0 }].fill(1.0);
            color[3] = if recipe.is_solid { 1.0 } else { color[3] };
        }
    }
}

/// The geometry for one layer, and its recipe with the numbers that its made sets got. An error completes a
/// sentence that begins with the shape.
pub fn fitted(mesh: &Geometry, look: &Look, layer: &Layer) -> Result<(Geometry, Recipe), String> {
    let (mut geometry, mut recipe) = (mesh.clone(), layer.recipe.clone());
    paint(&mut geometry, &recipe);
    if !recipe.is_overlay && mesh.colors.is_some() && geometry.colors != mesh.colors {
        return Err("has vertex colours, whose colour and alpha the game uses together or not at all; \
                    multiply by both parts of `VertexColor` in the graph"
            .into());
    }
    if geometry.normals.is_none() && (Lighting::of(look, layer).is_lit() || !layer.effects.is_empty()) {
        geometry.normals = Some(model::mesh(mesh, DAffine3::IDENTITY).normals);
    }
    let maps = look.texturing(layer).into_iter().flat_map(|texturing| texturing.slots.iter().flatten());
    let plain = maps.map(|map| map.uv_set).filter(|&set| recipe.derived.iter().all(|derived| derived.set != set));
    // A set that the mesh lacks reads as set 0, so no made set may take its number.
    let sources = recipe.derived.iter().map(|derived| derived.source).filter(|_| !recipe.is_overlay);
    let needed = plain.chain(sources).max().map_or(0, |last| last as usize + 1).min(MAX_SETS);
    let no_uvs = || "has no UVs, so it cannot show a texture".to_owned();
    if recipe.is_overlay {
        geometry.uvs.truncate(needed);
    }
    while geometry.uvs.len() < needed {
        geometry.uvs.push(mesh.uvs.first().ok_or_else(no_uvs)?.clone());
    }
    for derived in &mut recipe.derived {
        derived.set = geometry.uvs.len() as u32;
        geometry.uvs.push(derived.from(mesh).ok_or_else(no_uvs)?);
    }
    if geometry.uvs.len() > MAX_SETS.max(mesh.uvs.len()) {
        return Err(format!("would need {} UV sets, and the engine has {MAX_SETS}", geometry.uvs.len()));
    }
    Ok((geometry, recipe))
}

/// Oblivion's extra data: for each vertex the direction in which V grows, then for each that in which U does.
pub fn tangent_space(geometry: &Geometry) -> Vec<u8> {
    let mesh = model::mesh(geometry, DAffine3::IDENTITY);
    let along_u = mesh.tangents.iter().map(|&tangent| Vec4::from(tangent).truncate());
    let along_v = along_u
        .clone()
        .zip(&mesh.normals)
        .zip(&mesh.tangents)
        .map(|((u, &normal), tangent)| u.cross(Vec3::from(normal)) * tangent[3]);
    along_v.chain(along_u).flat_map(|direction| direction.to_array()).flat_map(f32::to_le_bytes).collect()
}
