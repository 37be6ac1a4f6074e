//! A map's faces as the parts of a model. Its slots are the shaders' names.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_image::Texture;
use fourpass_kit::bytes::{Fault, Parsed};
use fourpass_kit::names;
use fourpass_nodes::games::quake3::Sprite;
use fourpass_render::{BakedLight, Geometry, Mesh};
use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};
use indexmap::IndexSet;

use super::bsp::{Bsp, Face, LIGHTMAP_SIDE, Shape, Vertex};
use super::entities::{self, Entity};
use super::patch::{Patch, Point};
use super::{Scripted, shader_key, sprites};

/// Of each. Faces can share their lists, so a small file could ask for any number.
const MAX_VERTICES_OR_TRIANGLES: usize = 4_000_000;
const MAX_LIGHTMAPS: usize = 4096;
/// A map stores a quarter of its light, so that it can pass white in full screen.
const LIGHT_GAIN: u32 = 4;

/// Each face that shows, with the place that its entity moves it to.
pub fn drawn_faces<'a>(bsp: &'a Bsp, entities: &[Entity]) -> Vec<(&'a Face, Vec3)> {
    let mut origins = BTreeMap::from([(0, Vec3::ZERO)]);
    let targets = entities::targets(entities);
    for entity in entities {
        if let Some(model) = entity.brush_model().filter(|&model| model < bsp.models.len()) {
            origins.entry(model).or_insert(entity.start(bsp.models[model].size.into(), &targets).as_vec3());
        }
    }
    let (mut faces, mut done) = (Vec::new(), 0);
    for (model, origin) in origins {
        // Models follow one another. Any that a damaged file lays over another is not drawn twice.
        if let Some(own) = bsp.models.get(model).map(|model| &model.faces).filter(|own| own.start >= done) {
            faces.extend(bsp.faces[own.clone()].iter().flatten().map(|face| (face, origin)));
            done = own.end;
        }
    }
    faces
}

pub fn geometry(bsp: &Bsp, scripted: &Scripted) -> Result<Geometry, Diagnostic> {
    let entities = entities::parse(&bsp.entities);
    let faces = drawn_faces(bsp, &entities);
    let pages = Pages::of(&faces)?;
    let mut budget = Budget::default();
    for (face, _) in &faces {
        let triangles = if let Shape::Triangles(indices) = &face.shape { indices.len() / 3 } else { 0 };
        budget.spend(face, face.vertices.len(), triangles)?;
    }

    // In the order of the map's shaders, in which the engine draws those of equal `sort`.
    let mut meshes = BTreeMap::<_, Mesh>::new();
    for &(face, origin) in &faces {
        let page = face.lightmap.map_or(Vec2::ZERO, |lightmap| pages.corner(lightmap));
        let points: Vec<_> = bsp.vertices[face.vertices.clone()].iter().map(|it| point(it, origin, page)).collect();
        let mesh = meshes.entry((face.shader, face.lightmap.is_some())).or_default();
        match &face.shape {
            Shape::Triangles(indices) => append(mesh, &points, &bsp.indices[indices.clone()], face)?,
            Shape::Patch { width } => {
                let patch = Patch::new(&points, *width);
                budget.spend(face, 0, patch.triangle_count())?;
                append(mesh, &patch.points(), &patch.indices(), face)?;
            }
        }
    }

    let (mut geometry, lightmaps, mut slots) = (Geometry::default(), pages.light(bsp), HashMap::new());
    let white = BakedLight::Lightmap(Arc::new(Texture::new([RgbaImage::from_pixel(1, 1, Rgba([255; 4]))])));
    for ((shader, has_lightmap), mut mesh) in meshes {
        let (name, key) = (&bsp.shaders[shader], shader_key(&bsp.shaders[shader]));
        let light = match scripted.get(&key) {
            _ if has_lightmap => lightmaps.clone(),
            // A script that asks for a lightmap gets a white one. Those of models ask for other light.
            Some(_) if !key.starts_with("models/") => white.clone(),
            _ => BakedLight::VertexColors,
        };
        if let Some(&sprite) = scripted.get(&key).filter(|&&sprite| sprite != Sprite::Off) {
            sprites::prepare(&mut mesh, sprite);
        }
        // A map lists a shader once for each set of flags that it is used with.
        geometry.add(slots.entry(key).or_insert(names::split_extension(name).0), mesh, light)?;
    }
    geometry.viewpoints = entities::viewpoints(&entities);
    geometry.light_note = Some("This is the light of the game's OpenGL 1 renderer. Its default one is often brighter.");
    Ok(geometry)
}

#[derive(Default)]
struct Budget {
    vertices: usize,
    triangles: usize,
}

impl Budget {
    fn spend(&mut self, face: &Face, vertices: usize, triangles: usize) -> Parsed<()> {
        self.vertices += vertices;
        self.triangles += triangles;
        if self.vertices.max(self.triangles) > MAX_VERTICES_OR_TRIANGLES {
            let cause = format!("the map is past the limit of {MAX_VERTICES_OR_TRIANGLES} vertices or triangles");
            return Err(Fault::at(face.offset, cause));
        }
        Ok(())
    }
}

fn point(vertex: &Vertex, origin: Vec3, page: Vec2) -> Point {
    let [red, green, blue, alpha] = vertex.color;
    let [red, green, blue] = brightened([red, green, blue]);
    Point {
        position: Vec3::from(vertex.position) + origin,
        normal: vertex.normal.into(),
        uv: vertex.uv.into(),
        lightmap_uv: Vec2::from(vertex.lightmap_uv) + page,
        color: [red, green, blue, alpha].map(|byte| f32::from(byte) / 255.0).into(),
    }
}

/// Light that would pass white keeps its hue.
fn brightened([red, green, blue]: [u8; 3]) -> [u8; 3] {
    let white = (u32::from(red.max(green).max(blue)) * LIGHT_GAIN).max(255);
    let scaled = |channel: u8| (u32::from(channel) * LIGHT_GAIN * 255 / white) as u8;
    [scaled(red), scaled(green), scaled(blue)]
}

fn append(mesh: &mut Mesh, points: &[Point], clockwise: &[u32], face: &Face) -> Parsed<()> {
    if let Some(index) = clockwise.iter().find(|&&index| index as usize >= points.len()) {
        let cause = format!("a triangle uses vertex {index}, but its face has {}", points.len());
        return Err(Fault::at(face.offset, cause));
    }
    let first = mesh.positions.len() as u32;
    for &[a, b, c] in clockwise.as_chunks().0 {
        mesh.indices.extend([first + a, first + c, first + b]);
    }
    for point in points {
        mesh.positions.push(point.position.into());
        mesh.normals.push(point.normal.try_normalize().unwrap_or(Vec3::Z).into());
        mesh.uvs[0].push(point.uv.into());
        mesh.lightmap_uvs.push(point.lightmap_uv.into());
        mesh.colors.push(point.color.into());
    }
    Ok(())
}

/// The lightmaps that are used, laid out in one square so that each material is prepared for drawing once.
struct Pages {
    used: IndexSet<usize>,
    across: u32,
}

impl Pages {
    fn of(faces: &[(&Face, Vec3)]) -> Result<Self, Diagnostic> {
        let used: IndexSet<_> = faces.iter().filter_map(|(face, _)| face.lightmap).collect();
        if used.len() > MAX_LIGHTMAPS {
            return Err(Diagnostic::error(format_args!("the map is past the limit of {MAX_LIGHTMAPS} lightmaps")));
        }
        Ok(Self { across: (used.len().max(1) as f64).sqrt().ceil() as u32, used })
    }

    /// In pages, from the top left.
    fn corner(&self, lightmap: usize) -> Vec2 {
        let place = self.used.get_index_of(&lightmap).unwrap_or_default() as u32;
        Vec2::new((place % self.across) as f32, (place / self.across) as f32)
    }

    fn light(&self, bsp: &Bsp) -> BakedLight {
        let side = self.across * LIGHTMAP_SIDE;
        let mut image = RgbaImage::new(side, side);
        for &lightmap in &self.used {
            let corner = self.corner(lightmap).as_uvec2() * LIGHTMAP_SIDE;
            for (at, &stored) in (0..).zip(bsp.lightmaps[lightmap].as_chunks().0) {
                let [red, green, blue] = brightened(stored);
                image[(corner.x + at % LIGHTMAP_SIDE, corner.y + at / LIGHTMAP_SIDE)].0 = [red, green, blue, 255];
            }
        }
        BakedLight::LightmapPages(Arc::new(Texture::new([image])), self.across)
    }
}
