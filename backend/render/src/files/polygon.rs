//! Cutting a face into triangles.

use glam::Vec3;

/// Triangles that cover the polygon and face the way it does, as places in `outline`.
pub fn triangulate(outline: &[Vec3]) -> Vec<[usize; 3]> {
    let facing = |[a, b, c]: [usize; 3]| (outline[b] - outline[a]).cross(outline[c] - outline[a]);
    let fan: Vec<_> = (2..outline.len()).map(|corner| [0, corner - 1, corner]).collect();
    let normal: Vec3 = fan.iter().copied().map(facing).sum();

    // A fan is right unless part of it folds back over the rest, as it can in a concave polygon.
    let folds_back = |triangle| facing(triangle).dot(normal) < 0.0;
    let Some(unit) = normal.try_normalize().filter(|_| fan.iter().copied().any(folds_back)) else { return fan };

    let (across, up) = unit.any_orthonormal_pair();
    let flat = outline.iter().map(|&corner| [across, up].map(|axis| f64::from((corner - outline[0]).dot(axis))));
    let mut corners = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    let turned = |&[a, b, c]: &[usize; 3]| if folds_back([a, b, c]) { [a, c, b] } else { [a, b, c] };
    corners.as_chunks().0.iter().map(turned).collect()
}
