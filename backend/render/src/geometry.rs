//! A whole mesh file: its parts, and the slot that gives each its material.

use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_image::Texture;
use indexmap::IndexSet;

use crate::mesh::ball_round;
use crate::{Camera, Material, Mesh};

/// Counting each use of a shared mesh in full.
pub const MAX_TRIANGLES: usize = 20_000_000;
pub const MAX_SLOTS: usize = 16_384;
pub const MAX_PARTS: usize = 250_000;

/// Z is up, and the units are the file's own.
#[derive(Clone, Debug, Default)]
pub struct Geometry {
    /// Their names. A slot may have no parts.
    pub slots: IndexSet<String>,
    pub parts: Vec<Part>,
    /// A level's spawn points, or a file's cameras.
    pub viewpoints: Vec<Viewpoint>,
    pub sorting: Sorting,
    pub staging: Option<Arc<dyn Staging>>,
    /// How the game's light differs from the picture's, in an artist's words.
    pub light_note: Option<&'static str>,
    /// Of all parts: how many vertices and how many triangles.
    counts: [usize; 2],
}

/// Triangles that share a material and a light. A part is culled and sorted as a whole.
#[derive(Clone, Debug)]
pub struct Part {
    /// An index into [`Geometry::slots`].
    pub slot: usize,
    pub mesh: Arc<Mesh>,
    pub light: BakedLight,
    /// As [`Mesh::bounds`] gives them.
    pub bounds: ([f32; 3], f32),
}

/// The light that a level has stored for a part. It lights surfaces whose `lighting` is `Scene`, and is what the
/// `Lightmap` node gives.
#[derive(Clone, Debug, Default)]
pub enum BakedLight {
    #[default]
    None,
    /// Read at the mesh's lightmap UVs. White leaves a surface as it is.
    Lightmap(Arc<Texture>),
    /// Many lightmaps in one image, this many along each side. The whole part of a lightmap UV picks one of them.
    LightmapPages(Arc<Texture>, u32),
    VertexColors,
}

impl BakedLight {
    /// The image, and how many lightmaps lie along each of its sides.
    pub fn lightmap(&self) -> Option<(&Arc<Texture>, u32)> {
        match self {
            Self::Lightmap(image) => Some((image, 1)),
            Self::LightmapPages(image, across) => Some((image, *across)),
            Self::None | Self::VertexColors => None,
        }
    }
}

/// What a game makes of some materials once they are in its level, such as a sky.
pub trait Staging: std::fmt::Debug + Send + Sync {
    /// `None` if the material is drawn as it is.
    fn stage(&self, material: &Material) -> Option<Material>;
}

/// A place to look from. The angles are a [`Camera`]'s.
#[derive(Clone, Debug, PartialEq)]
pub struct Viewpoint {
    pub name: String,
    pub eye: [f64; 3],
    pub yaw: f64,
    pub pitch: f64,
    pub field_of_view: f64,
}

/// How a game orders its surfaces. The numbers are the `draw_order` of a surface that states none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sorting {
    pub opaque: f64,
    /// With a `z_bias`.
    pub decal: f64,
    /// Blended, but writing depth.
    pub see_through: f64,
    pub blended: f64,
    /// All that is opaque comes before all that is blended, whatever their `draw_order`.
    pub has_opaque_first: bool,
    /// Blended parts of one `draw_order` are drawn from the farthest to the nearest, and not in the file's order.
    pub is_by_distance: bool,
}

impl Default for Sorting {
    fn default() -> Self {
        Self { opaque: 0.0, decal: 0.0, see_through: 0.0, blended: 0.0, has_opaque_first: true, is_by_distance: true }
    }
}

impl Geometry {
    /// The index of the slot of this name, which is added if it is new.
    pub fn add_slot(&mut self, name: &str) -> Result<usize, Diagnostic> {
        if let Some(index) = self.slots.get_index_of(name) {
            return Ok(index);
        }
        if self.slots.len() == MAX_SLOTS {
            return Err(past_limit(MAX_SLOTS, "material slots"));
        }
        Ok(self.slots.insert_full(name.to_owned()).0)
    }

    /// Adds a part, with whatever its vertices lack. Triangles that cannot be drawn are left out.
    pub fn add(&mut self, slot: &str, mesh: Mesh, light: BakedLight) -> Result<(), Diagnostic> {
        let slot = self.add_slot(slot)?;
        let [vertices, triangles] = &mut self.counts;
        *vertices += mesh.positions.len();
        *triangles += mesh.indices.len() / 3;
        if *triangles > MAX_TRIANGLES || *vertices > 3 * MAX_TRIANGLES {
            return Err(past_limit(MAX_TRIANGLES, "triangles"));
        }
        if self.parts.len() == MAX_PARTS {
            return Err(past_limit(MAX_PARTS, "parts"));
        }
        let mesh = Mesh::joined([&mesh]);
        if !mesh.indices.is_empty() {
            self.parts.push(Part { slot, bounds: mesh.bounds(), mesh: Arc::new(mesh), light });
        }
        Ok(())
    }

    /// The meshes of each slot's parts.
    pub fn meshes_by_slot(&self) -> Vec<Vec<Arc<Mesh>>> {
        let mut meshes = vec![Vec::new(); self.slots.len()];
        for part in &self.parts {
            meshes[part.slot].push(part.mesh.clone());
        }
        meshes
    }

    /// Every part, as one mesh.
    pub fn joined(&self) -> Mesh {
        Mesh::joined(self.parts.iter().map(|part| &*part.mesh))
    }

    /// The centre and radius of a ball that holds every triangle.
    pub fn bounds(&self) -> ([f32; 3], f32) {
        ball_round(|| self.parts.iter().flat_map(|part| part.mesh.corners()))
    }

    /// A camera that stands at `viewpoint`, with a near plane that suits the size of the whole.
    pub fn camera_at(&self, viewpoint: &Viewpoint) -> Camera {
        Camera::standing(viewpoint, self.bounds().1.into())
    }
}

pub(crate) fn past_limit(limit: usize, things: &str) -> Diagnostic {
    Diagnostic::error(format_args!("the mesh is past the limit of {limit} {things}"))
}
