//! The built-in meshes. Each is about 128 units across.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, OnceLock};

use fourpass_graph::{Choice, choices};
use glam::{Vec2, Vec3, vec2, vec3};

use crate::Mesh;

/// Half the side of the quad, and its distance from the camera.
pub(crate) const HALF: f32 = 64.0;

choices! {
    pub enum Shape {
        /// Four vertices that fill the picture exactly.
        Quad,
        Sphere,
        Cube,
        Cylinder,
        Torus,
        /// Hills, with vertex alpha painted from 0 in the hollows to 1 on the tops.
        Terrain,
    }
}

impl Shape {
    pub fn mesh(self) -> Arc<Mesh> {
        static MESHES: [OnceLock<Arc<Mesh>>; Shape::ALL.len()] = [const { OnceLock::new() }; Shape::ALL.len()];
        MESHES[self as usize].get_or_init(|| Arc::new(self.build())).clone()
    }

    fn build(self) -> Mesh {
        let mut mesh = Mesh::default();
        match self {
            Self::Quad => square(&mut mesh, 1, Vec3::X * HALF, Vec3::NEG_X, Vec3::Z, HALF),
            Self::Sphere => patch(&mut mesh, 64, 32, vec2(2.0, 1.0), |u, v| {
                let normal = outwards(u, 2.0) * (v * PI).sin().max(0.0) + Vec3::Z * (v * PI).cos();
                (normal * HALF, normal)
            }),
            Self::Cube => {
                for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
                    let up = if normal.z == 0.0 { Vec3::Z } else { Vec3::X };
                    square(&mut mesh, 8, normal * HALF, normal, up, HALF);
                }
            }
            Self::Cylinder => cylinder(&mut mesh),
            Self::Torus => patch(&mut mesh, 72, 32, vec2(3.0, 1.0), |u, v| {
                let normal = Vec3::Z * (v * TAU).sin() - outwards(u, 3.0) * (v * TAU).cos();
                (outwards(u, 3.0) * 44.0 + normal * 20.0, normal)
            }),
            Self::Terrain => terrain(&mut mesh),
        }
        mesh.complete();
        mesh
    }
}

/// The level direction `turns` of the way round. The first of `tiles` faces the camera.
fn outwards(turns: f32, tiles: f32) -> Vec3 {
    Vec2::from_angle((turns.fract() + 0.5 - 0.5 / tiles) * TAU).extend(0.0)
}

/// Adds a grid whose `point` gives position and normal, with `u` to the right and `v` down as seen from the front.
fn patch(mesh: &mut Mesh, columns: u32, rows: u32, tiling: Vec2, point: impl Fn(f32, f32) -> (Vec3, Vec3)) {
    for row in 0..=rows {
        for column in 0..=columns {
            let at = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = point(at.x, at.y);
            let here = mesh.positions.len() as u32;
            mesh.positions.push(position.into());
            mesh.normals.push(normal.into());
            mesh.uvs[0].push((at * tiling).into());
            mesh.lightmap_uvs.push(at.into());
            if row < rows && column < columns {
                let below = here + columns + 1;
                mesh.indices.extend([here, below, here + 1, here + 1, below, below + 1]);
            }
        }
    }
}

fn square(mesh: &mut Mesh, cells: u32, centre: Vec3, normal: Vec3, up: Vec3, half: f32) {
    let right = up.cross(normal);
    patch(mesh, cells, cells, Vec2::ONE, |u, v| {
        (centre + (right * (2.0 * u - 1.0) + up * (1.0 - 2.0 * v)) * half, normal)
    });
}

fn cylinder(mesh: &mut Mesh) {
    const RADIUS: f32 = 2.0 * HALF / PI * 1.5;
    patch(mesh, 72, 16, vec2(3.0, 1.0), |u, v| {
        (outwards(u, 3.0) * RADIUS + Vec3::Z * HALF * (1.0 - 2.0 * v), outwards(u, 3.0))
    });
    for side in [1.0, -1.0] {
        let first = mesh.positions.len();
        patch(mesh, 72, 8, Vec2::ONE, |u, v| {
            let reach = if side > 0.0 { v } else { 1.0 - v };
            (outwards(u, 3.0) * RADIUS * reach + Vec3::Z * HALF * side, Vec3::Z * side)
        });
        for (uv, [x, y, _]) in mesh.uvs[0][first..].iter_mut().zip(&mesh.positions[first..]) {
            *uv = (0.5 - vec2(y * side, *x) / (2.0 * HALF)).into();
        }
    }
}

fn terrain(mesh: &mut Mesh) {
    let height = |at: Vec2| {
        let hill = |centre: Vec2, spread: f32| (-(at - centre).length_squared() / (spread * spread)).exp();
        let ripple = (at.x * 0.11 + 1.0).sin() * (at.y * 0.09).cos();
        34.0 * hill(vec2(26.0, 22.0), 30.0) + 20.0 * hill(vec2(4.0, -36.0), 22.0) + 3.0 * ripple - 12.0
    };
    patch(mesh, 48, 48, Vec2::splat(2.0), |u, v| {
        let at = (1.0 - 2.0 * vec2(v, u)) * HALF;
        let slope = |step: Vec2| height(at + step * 0.5) - height(at - step * 0.5);
        (at.extend(height(at)), vec3(-slope(Vec2::X), -slope(Vec2::Y), 1.0).normalize())
    });
    mesh.colors = mesh.positions.iter().map(|[_, _, z]| [1.0, 1.0, 1.0, ((z + 9.0) / 18.0).clamp(0.0, 1.0)]).collect();
}
