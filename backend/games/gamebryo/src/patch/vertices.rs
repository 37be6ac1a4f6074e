//! Giving a shape's vertices what its material needs.

use fourpass_kit::bytes::Put;
use fourpass_passes::Unsupported;
use glam::{DAffine3, Vec3};

use crate::import::light::Lighting;
use crate::material::{Draw, NifMaterial};
use crate::nif::{Geometry, State, Stencil, kind};
use crate::vertex_needs::VertexNeeds;

/// As many as Direct3D has.
const MAX_SETS: usize = 8;
/// In the game's units, under a millimetre. A 24-bit depth buffer tells it apart up to 700 units away.
const LIFT: f32 = 0.03;

pub fn paint(geometry: &mut Geometry, needs: &VertexNeeds) {
    if needs.has_colors {
        for color in geometry.colors.get_or_insert_with(|| vec![[1.0; 4]; geometry.vertices]) {
            color[..if needs.is_white { 3 } else { 0 }].fill(1.0);
            color[3] = if needs.is_solid { 1.0 } else { color[3] };
        }
    }
}

/// The geometry for one draw, and its needs with the numbers that its made sets got. An error completes a
/// sentence that begins with the shape.
pub fn fitted(mesh: &Geometry, material: &NifMaterial, draw: &Draw) -> Result<(Geometry, VertexNeeds), Unsupported> {
    let (mut geometry, mut needs) = (mesh.clone(), draw.needs.clone());
    paint(&mut geometry, &needs);
    if !needs.is_overlay && mesh.colors.is_some() && geometry.colors != mesh.colors {
        return Err("has vertex colours, whose colour and alpha the game uses together or not at all; \
                    multiply by both parts of `VertexColor` in the graph"
            .into());
    }
    if geometry.normals.is_none() && (Lighting::of(material, draw).is_lit() || !draw.effects.is_empty()) {
        geometry.normals = Some(mesh.mesh(DAffine3::IDENTITY).normals);
    }
    let maps = material.texturing(draw).slots.iter().flatten();
    let plain = maps.map(|map| map.uv_set).filter(|&set| needs.derived.iter().all(|derived| derived.set != set));
    // A set that the mesh lacks reads as set 0, so no made set may take its number.
    let sources = needs.derived.iter().map(|derived| derived.source).filter(|_| !needs.is_overlay);
    let needed = plain.chain(sources).max().map_or(0, |last| last as usize + 1).min(MAX_SETS);
    let no_uvs = "has no UVs, so it cannot show a texture";
    if needs.is_overlay {
        geometry.uvs.truncate(needed);
    }
    while geometry.uvs.len() < needed {
        geometry.uvs.push(mesh.uvs.first().ok_or(no_uvs)?.clone());
    }
    for derived in &mut needs.derived {
        derived.set = geometry.uvs.len() as u32;
        geometry.uvs.push(derived.from(mesh).ok_or(no_uvs)?);
    }
    if geometry.uvs.len() > MAX_SETS.max(mesh.uvs.len()) {
        return Err(format!("would need {} UV sets, and the engine has {MAX_SETS}", geometry.uvs.len()).into());
    }
    Ok((geometry, needs))
}

/// Moves an overlay off its shape, towards the side that it shows. Before 0.49, OpenMW hides what lies exactly on
/// something else. `scale` is that of the shape in its model.
pub fn lift(geometry: &mut Geometry, material: &NifMaterial, draw: &Draw, scale: f32) {
    let distance = match material.state(draw, kind::STENCIL) {
        _ if !scale.is_normal() => return,
        Some(State::Stencil(Stencil { draw_mode: Stencil::BOTH, .. })) => return,
        Some(State::Stencil(Stencil { draw_mode: Stencil::CLOCKWISE, .. })) => -LIFT / scale,
        _ => LIFT / scale,
    };
    // Stored normals are for lighting, and may point anywhere.
    let mesh = geometry.mesh(DAffine3::IDENTITY);
    let mut fronts = vec![Vec3::ZERO; mesh.positions.len()];
    for corners in mesh.triangles() {
        let [a, b, c] = corners.map(|corner| Vec3::from(mesh.positions[corner as usize]));
        let front = (b - a).cross(c - a).normalize_or_zero();
        corners.into_iter().for_each(|corner| fronts[corner as usize] += front);
    }
    for (position, front) in geometry.positions.iter_mut().flatten().zip(fronts) {
        *position = (Vec3::from(*position) + front.normalize_or_zero() * distance).into();
    }
}

/// Oblivion's extra data: for each vertex the direction in which V grows, then for each that in which U does.
pub fn tangent_space(geometry: &Geometry) -> Vec<u8> {
    let mesh = geometry.mesh(DAffine3::IDENTITY);
    let (mut along_v, mut along_u) = (Vec::new(), Vec::new());
    for (&[x, y, z, sign], &normal) in mesh.tangents.iter().zip(&mesh.normals) {
        along_v.put((Vec3::new(x, y, z).cross(normal.into()) * sign).to_array());
        along_u.put([x, y, z]);
    }
    [along_v, along_u].concat()
}
