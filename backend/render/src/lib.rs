//! Scenes, meshes and the CPU renderer of Fourpass.
//!
//! [`shade`] adds lighting to a material's program, [`lower`] turns that into steps on single numbers, and
//! [`cpu`] runs them. The GPU renderer runs the same steps.
//!
//! ```
//! use fourpass_graph::ir::{Builder, Input, Output};
//! use fourpass_render::{Material, Scene, cpu};
//!
//! let ir = Builder::new();
//! ir.set_output(Output::Color, ir.input(Input::Uv(0)).join(1.0));
//! let material = Material { program: ir.finish(), ..Material::default() };
//! assert_eq!(cpu::bake(&material, &Scene::default(), 2, 2)[(1, 0)].0, [191, 64, 255, 255]);
//! ```

pub mod cpu;
mod files;
mod geometry;
pub mod grain;
pub mod lower;
mod mesh;
pub mod model;
mod scene;
mod shade;
mod shapes;
mod sky;

use std::sync::{Arc, LazyLock};

use fourpass_graph::Surface;
use fourpass_graph::ir::{Program, TextureId};
use fourpass_image::Texture;

pub use files::{GltfFile, MESH_EXTENSIONS, MeshFile, ObjFile, PLAIN_SLOT};
pub use geometry::{BakedLight, Geometry, MAX_PARTS, MAX_SLOTS, MAX_TRIANGLES, Part, Sorting, Staging, Viewpoint};
pub use mesh::Mesh;
pub use model::Model;
pub use scene::{Backdrop, Camera, Light, Scene};
pub use shade::{DEFAULT_SHININESS, Shaded, Shading, diffuse, highlight, shade};
pub use shapes::Shape;
pub use sky::SKY;

/// All that it takes to draw a material.
#[derive(Clone, Debug, Default)]
pub struct Material {
    pub program: Program,
    pub surface: Surface,
    /// Indexed by [`TextureId`]. A placeholder is drawn for any that the list lacks.
    pub textures: Vec<Arc<Texture>>,
}

/// The pixels of texture `id`, or a placeholder.
pub fn texture(textures: &[Arc<Texture>], id: TextureId) -> &Arc<Texture> {
    static PLACEHOLDER: LazyLock<Arc<Texture>> = LazyLock::new(|| Arc::new(Texture::placeholder(1)));
    textures.get(id.0 as usize).unwrap_or_else(|| &PLACEHOLDER)
}
