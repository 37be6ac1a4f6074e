//! Cutting a face into triangles.

use glam::Vec3;

/// Triangles that cover the polygon and face the way it does, as places in `outline`.
pub fn triangulate(outline: &[Vec3]) -> Vec<[usize; 3]> {
    let facing = |[a, b, c]: [usize; 3]| (outline[b] - outline[a]).cross(outline[c] - outline[a]);
    let count = outline.len();
    let fan_from = |hub: usize| (2..count).map(move |step| [hub, (hub + step - 1) % count, (hub + step) % count]);
    let normal: Vec3 = fan_from(0).map(facing).sum();
    let folds_back = |triangle| facing(triangle).dot(normal) < 0.0;

    // A fan from any corner covers a convex polygon, and one from its dent covers a polygon with one dent.
    let is_dent = |&corner: &usize| folds_back([(corner + count - 1) % count, corner, (corner + 1) % count]);
    let fan: Vec<_> = fan_from((0..count).find(is_dent).unwrap_or(0)).collect();
    let Some(unit) = normal.try_normalize().filter(|_| fan.iter().copied().any(folds_back)) else { return fan };

    let (across, up) = unit.any_orthonormal_pair();
    let flat = outline.iter().map(|&corner| [across, up].map(|axis| f64::from((corner - outline[0]).dot(axis))));
    let mut corners = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    let turned = |&[a, b, c]: &[usize; 3]| if folds_back([a, b, c]) { [a, c, b] } else { [a, b, c] };
    corners.as_chunks().0.iter().map(turned).collect()
}
