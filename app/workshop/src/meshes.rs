//! The mesh that a user names: a shape, a mesh file or a game's own geometry.

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_render::Mesh;

/// Of a game file, the shapes that use `material`, or all if none does.
pub fn open_mesh(path: &Path, material: &str) -> Result<Mesh, Diagnostic> {
    fourpass_games::reader_of(path).map_or_else(|| Mesh::open(path), |game| game.mesh(path, material))
}
