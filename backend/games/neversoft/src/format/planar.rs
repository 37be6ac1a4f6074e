//! The vertices of THPS4 and THUG1: a list for each attribute, shared by all the meshes of a sector.

use fourpass_kit::bytes::{Fault, Parsed, Put, Reader};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Format;
use super::shape::{Shape, UvSet, sector_flag, triangles};

/// More than any game reads.
const MAX_SETS: usize = 8;

pub struct Block {
    /// The games ignore it, but some tools reject 0.
    stride: u32,
    /// Without triangles.
    pub vertices: Shape,
    weights: Vec<Vec<u8>>,
    bones: Vec<[u16; 4]>,
}

/// The index lists of one mesh. The first is drawn.
pub type Lists = Vec<Vec<u16>>;

/// The vertices that a mesh uses, in the order that it first does, which stays the same if they are renumbered.
fn used(lists: &Lists) -> IndexSet<u16, FxBuildHasher> {
    lists.iter().flatten().copied().collect()
}

fn pick<T: Copy>(list: &[T], order: &IndexSet<u16, FxBuildHasher>) -> Vec<T> {
    order.iter().filter_map(|&index| list.get(usize::from(index)).copied()).collect()
}

/// Lists that a sector lacks stay empty.
fn repeat<T: Clone>(list: &mut Vec<T>, index: usize) {
    list.extend(list.get(index).cloned());
}

impl Block {
    pub fn new(vertices: Shape) -> Self {
        Self { stride: 48, vertices, weights: Vec::new(), bones: Vec::new() }
    }

    pub fn read(reader: &mut Reader, format: Format, flags: u32) -> Parsed<Self> {
        let (count, stride) = (reader.count::<u32>("vertices", 12)?, reader.get()?);
        let with = |flag| if flags & flag == 0 { 0 } else { count };
        let (positions, normals) = (reader.list(count)?, reader.list(with(sector_flag::NORMALS))?);
        let weight_size = if format == Format::Thps4 { 16 } else { 4 };
        let weights =
            reader.take(with(sector_flag::WEIGHTS) * weight_size)?.chunks(weight_size).map(Vec::from).collect();
        let bones = reader.list(with(sector_flag::WEIGHTS))?;
        let sets = if flags & sector_flag::UVS == 0 { 0 } else { reader.get::<u32>()? as usize };
        if sets > MAX_SETS {
            return Err(Fault::at(reader.at - 4, format_args!("a sector cannot have {sets} UV sets")));
        }
        let all: UvSet = reader.list(count * sets)?;
        let uvs = (0..sets).map(|set| all.iter().skip(set).step_by(sets).copied().collect()).collect();
        let (colors, wibble) = (reader.list(with(sector_flag::COLORS))?, reader.list(with(sector_flag::WIBBLE))?);
        let vertices = Shape { positions, normals, colors, uvs, wibble, triangles: Vec::new() };
        Ok(Self { stride, vertices, weights, bones })
    }

    pub fn write(&self, out: &mut Vec<u8>, flags: u32) {
        let Shape { positions, normals, colors, uvs, wibble, .. } = &self.vertices;
        out.put([positions.len() as u32, self.stride]);
        out.put_all(positions);
        out.put_all(normals);
        out.extend(self.weights.iter().flatten());
        out.put_all(&self.bones);
        if flags & sector_flag::UVS != 0 {
            out.put(uvs.len() as u32);
            (0..positions.len()).for_each(|vertex| uvs.iter().for_each(|set| out.put(set[vertex])));
        }
        out.put_all(colors);
        out.put_all(wibble);
    }

    /// What one mesh draws. Its lists lie at offset `at`.
    pub fn shape(&self, lists: &Lists, at: usize) -> Parsed<Shape> {
        let all = &self.vertices;
        let strips = lists.iter().map(|strip| triangles(strip, all.positions.len(), at));
        let drawn = strips.collect::<Parsed<Vec<_>>>()?.into_iter().next().unwrap_or_default();
        let order = used(lists);
        let place = |corner: u16| order.get_index_of(&corner).expect("the lists use it") as u16;
        Ok(Shape {
            positions: pick(&all.positions, &order),
            normals: pick(&all.normals, &order),
            colors: pick(&all.colors, &order),
            uvs: all.uvs.iter().map(|set| pick(set, &order)).collect(),
            wibble: pick(&all.wibble, &order),
            triangles: drawn.into_iter().map(|corners| corners.map(place)).collect(),
        })
    }

    /// Gives some of the sector's `meshes` the UV sets and wibble of a shape, and its normals if there are none.
    /// A vertex that another mesh shares is copied before it changes. Returns false if the copies do not fit.
    #[must_use]
    pub fn patch(&mut self, meshes: &mut [Lists], changes: &[(usize, &Shape)]) -> bool {
        let had_normals = !self.vertices.normals.is_empty();
        changes.iter().for_each(|(_, shape)| self.widen(shape));
        let mut users = vec![0_u32; self.vertices.positions.len()];
        for index in meshes.iter().flat_map(used) {
            users.get_mut(usize::from(index)).into_iter().for_each(|count| *count += 1);
        }
        for &(mesh, shape) in changes {
            let mut copies = FxHashMap::default();
            for (own, old) in used(&meshes[mesh]).into_iter().enumerate() {
                let mut index = usize::from(old);
                if !had_normals && let Some(&normal) = shape.normals.get(own) {
                    self.vertices.normals[index] = normal;
                }
                if users[index] > 1 && self.differs(index, shape, own) {
                    users[index] -= 1;
                    index = self.copy_vertex(index);
                    let Ok(copy) = u16::try_from(index) else { return false };
                    copies.insert(old, copy);
                }
                self.vertices.uvs.iter_mut().zip(&shape.uvs).for_each(|(set, new)| set[index] = new[own]);
                shape.wibble.get(own).into_iter().for_each(|&wibble| self.vertices.wibble[index] = wibble);
            }
            meshes[mesh].iter_mut().flatten().for_each(|index| *index = *copies.get(index).unwrap_or(index));
        }
        true
    }

    fn widen(&mut self, shape: &Shape) {
        let (count, all) = (self.vertices.positions.len(), &mut self.vertices);
        while all.uvs.len() < shape.uvs.len() {
            all.uvs.push(all.uvs.first().cloned().unwrap_or_else(|| vec![[0.0; 2]; count]));
        }
        if !shape.normals.is_empty() {
            all.normals.resize(count, [0.0, 1.0, 0.0]);
        }
        if !shape.wibble.is_empty() {
            all.wibble.resize(count, 0);
        }
    }

    fn differs(&self, index: usize, shape: &Shape, own: usize) -> bool {
        let bits = |uv: [f32; 2]| uv.map(f32::to_bits);
        self.vertices.uvs.iter().zip(&shape.uvs).any(|(old, new)| bits(old[index]) != bits(new[own]))
            || shape.wibble.get(own).is_some_and(|&wibble| wibble != self.vertices.wibble[index])
    }

    fn copy_vertex(&mut self, index: usize) -> usize {
        let all = &mut self.vertices;
        repeat(&mut all.positions, index);
        repeat(&mut all.normals, index);
        repeat(&mut all.colors, index);
        repeat(&mut all.wibble, index);
        all.uvs.iter_mut().for_each(|set| repeat(set, index));
        repeat(&mut self.weights, index);
        repeat(&mut self.bones, index);
        all.positions.len() - 1
    }
}
