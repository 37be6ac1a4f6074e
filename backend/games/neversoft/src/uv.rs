//! Pass `i` reads UV set `i` of the mesh, so a graph's choice of set and its still transforms live in the mesh.

use bytemuck::{Pod, Zeroable};
use glam::{DAffine2, DVec2, Vec2};

use crate::format::record::MAX_PASSES;
use crate::format::shape::UvSet;

/// Between the graph, where V runs down, and the games, where it runs up. It is its own inverse.
pub fn flip([u, v]: [f32; 2]) -> [f32; 2] {
    [u, 1.0 - v]
}

/// The box round a game's UVs, as a graph's `uv_range`. `None` if it has no area.
pub fn range(uvs: impl Iterator<Item = [f32; 2]>) -> Option<[f64; 4]> {
    let points = uvs.map(|uv| Vec2::from(flip(uv)).as_dvec2()).filter(|uv| uv.is_finite());
    let (low, high) = points.map(|uv| (uv, uv)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    low.cmplt(high).all().then_some([low.x, low.y, high.x, high.y])
}

/// A mesh that lacks a set shows its first, as the preview does.
pub fn set_or_first(sets: &[UvSet], set: usize) -> &[[f32; 2]] {
    sets.get(set).or(sets.first()).map_or(&[], Vec::as_slice)
}

/// Bit for bit, because some files hold NaNs.
pub fn same_set(a: &[[f32; 2]], b: &[[f32; 2]]) -> bool {
    bytemuck::cast_slice::<_, u32>(a) == bytemuck::cast_slice::<_, u32>(b)
}

/// What a pass needs in its UV set, in the graph's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    pub set: u8,
    pub transform: DAffine2,
}

impl Placement {
    pub fn plain(set: u8) -> Self {
        Self { set, transform: DAffine2::IDENTITY }
    }

    /// The transform with V running up.
    pub fn in_game(self) -> DAffine2 {
        let flip = DAffine2::from_cols(DVec2::X, DVec2::NEG_Y, DVec2::Y);
        flip * self.transform * flip
    }

    pub fn apply(self, sets: &[UvSet]) -> UvSet {
        let (source, transform) = (set_or_first(sets, self.set.into()), self.in_game());
        if self.transform == DAffine2::IDENTITY {
            return source.to_vec();
        }
        source.iter().map(|&uv| transform.transform_point2(Vec2::from(uv).as_dvec2()).as_vec2().into()).collect()
    }
}

/// One for each pass. A pass with `None` reads no UVs, but keeps its slot.
pub type Placements = Vec<Option<Placement>>;

/// The sets of a mesh of `vertices` whose graph means `sets`. Those that no pass needs stay as they are.
pub fn placed(sets: &[UvSet], vertices: usize, placements: &[Option<Placement>]) -> Vec<UvSet> {
    let place = |set: usize| placements.get(set).copied().flatten().unwrap_or(Placement::plain(set as u8));
    let set = |set| if sets.is_empty() { vec![[0.0; 2]; vertices] } else { place(set).apply(sets) };
    (0..sets.len().max(placements.len())).map(set).collect()
}

/// Stands for the UV sets of all of a material's meshes, to tell later whether they have been rewritten.
/// Each set gives two weighted means, which move with any placement as the set itself does.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Signature {
    pub vertices: u32,
    means: [[[f32; 2]; 2]; MAX_PASSES],
}

impl Signature {
    pub fn of<'a>(meshes: impl Iterator<Item = &'a Vec<UvSet>> + Clone) -> Self {
        let uvs = |set| meshes.clone().flat_map(move |sets| set_or_first(sets, set));
        let mean = |set, step: f64| {
            let finite = uvs(set).map(|&uv| Vec2::from(uv).as_dvec2()).filter(|uv| uv.is_finite());
            let weighted =
                finite.zip(1..).map(|(uv, index)| uv.extend(1.0) * (f64::from(index) * step).fract().powi(2));
            let sum: glam::DVec3 = weighted.sum();
            (sum.truncate() / sum.z.max(f64::MIN_POSITIVE)).as_vec2().into()
        };
        let steps = [std::f64::consts::SQRT_2, std::f64::consts::E];
        Self { vertices: uvs(0).count() as u32, means: std::array::from_fn(|set| steps.map(|step| mean(set, step))) }
    }

    /// Whether `other` has what `placements` make of these sets; without any, the same sets.
    pub fn becomes(&self, placements: &[Option<Placement>], other: &Self) -> bool {
        let is_near =
            |(&a, b): (&[f32; 2], [f32; 2])| Vec2::from(a).abs_diff_eq(b.into(), 1e-5 * (1.0 + Vec2::from(a).length()));
        let compared = if placements.is_empty() { MAX_PASSES } else { placements.len() };
        let expected = placed(&self.means.map(Vec::from), 2, placements);
        let mut sets = expected.iter().zip(other.means).take(compared).enumerate();
        sets.all(|(set, (a, b))| placements.get(set) == Some(&None) || a.iter().zip(b).all(is_near))
    }
}
