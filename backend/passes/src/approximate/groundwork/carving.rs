//! Solid patterns, baked over the mesh before anything else is tried, as an artist would bake their maps.
//!
//! Each texel is the mean of several samples. With one, thin lines break up and fine grain turns into blotches.

use fourpass_graph::ir::{Builder, Expr, Op, Program, Unary, Val};
use fourpass_render::cpu::{self, Grid, evaluate};
use fourpass_render::{Material, Mesh};
use glam::{DVec4, Vec2, Vec3, Vec4};

use super::chart::Chart;
use super::mesh::baked_for;
use super::prefilter::prefiltered;
use crate::approximate::depends::{Dependence, Depends};
use crate::approximate::likeness::difference;
use crate::approximate::rework::{Textures, copy_outputs_with, filter_of, rebuilt};
use crate::approximate::{Impasse, Rewrite};
use crate::tuning::carving::*;

pub fn baked(impasse: &Impasse) -> Vec<Rewrite> {
    let (material, mesh) = (impasse.material, &*impasse.scene().mesh);
    let terms = still_patterns(impasse);
    let chart = (!terms.is_empty()).then(|| Chart::fine(mesh, filter_of(material))).flatten();
    let Some(chart) = chart else { return Vec::new() };
    let size = size_for(&chart, mesh, impasse);
    let maps: Vec<_> = sampled(impasse, &chart, &terms, size).iter().map(|halves| prefiltered(halves, size)).collect();
    let mut baked =
        with_maps(material, &terms, |ir, textures, place| chart.stored(ir, textures, "pattern", &maps[place], size));
    // A pattern that averages out is worth no texture, and would only keep the passes from the rest.
    if !material.program.is_animated() {
        let plain = with_maps(material, &terms, |ir, _, place| {
            let sum: DVec4 = maps[place].iter().map(Vec4::as_dvec4).sum();
            ir.constant((sum / maps[place].len() as f64).to_array())
        });
        let [with, without] = [&baked, &plain].map(|it| cpu::render(it, impasse.scene(), CLOSE_UP, CLOSE_UP));
        if difference(&with, &without) < UNSEEN_PATTERN {
            return vec![Rewrite::new(plain, "faint", "a pattern that hardly shows is left out")];
        }
    }
    baked.surface.uv_range = baked.surface.uv_range.or(Some(chart.range));
    vec![baked_for(baked, &chart)]
}

/// A copy in which `map` gives four numbers for each of `terms`, by its place among them.
fn with_maps(
    material: &Material,
    terms: &[Val],
    map: impl for<'a> Fn(&'a Builder, &mut Textures, usize) -> Expr<'a>,
) -> Material {
    rebuilt(material, |ir, textures| {
        let mut reads = Vec::new();
        for (place, &term) in terms.iter().enumerate() {
            let parts = &[0, 1, 2, 3][..material.program[term].width.into()];
            reads.push((term, map(ir, textures, place).swizzle(parts)));
        }
        copy_outputs_with(ir, &material.program, reads);
    })
}

/// The largest values that have a solid pattern in them, and depend on nothing but the surface and the preview's light.
fn still_patterns(impasse: &Impasse) -> Vec<Val> {
    let program = &impasse.material.program;
    let dependence = Dependence::of(program);
    // With no mesh, a pattern on the UVs is better left to tile.
    let place = if impasse.options.mesh.is_some() { Depends::POSITION | Depends::UV } else { Depends::POSITION };
    let is_still = |depends: Depends| depends.is_within(Depends::UV | Depends::SHAPE | Depends::LIGHT);
    let mut terms = dependence.frontier(|depends| depends.has(place) && is_still(depends));
    // In a moving material, stripes in space may be the coordinates of a wave.
    let is_animated = program.is_animated();
    terms.retain(|&term| has_pattern(program, &dependence, term, !is_animated));
    terms
}

fn has_pattern(program: &Program, dependence: &Dependence, term: Val, stripes_count: bool) -> bool {
    let is_behind = program.needed_by([term]);
    program.insts().filter(|(val, _)| is_behind[val.index()]).any(|(val, inst)| match inst.op {
        Op::Random(_) => true,
        Op::Unary(Unary::Floor | Unary::Fract) | Op::Wave { .. } => {
            stripes_count && dependence.get(val).has(Depends::POSITION)
        }
        _ => false,
    })
}

/// A size whose texels are about square on the mesh. Mipmaps blur both ways alike, so others would lose detail.
fn size_for(chart: &Chart, mesh: &Mesh, impasse: &Impasse) -> [usize; 2] {
    let [left, top, right, bottom] = chart.range.map(|edge| edge as f32);
    let lengths = uv_lengths(mesh, chart.set) * Vec2::new(right - left, bottom - top);
    let longest = impasse.options.texture_size.unwrap_or(LONGER_SIDE).min(impasse.target.max_texture_size) as f32;
    let side =
        |length: f32| (longest * length / lengths.max_element()).max(SHORTEST_SIDE).log2().round().exp2() as usize;
    lengths.to_array().map(side)
}

/// How long a unit of U and a unit of V are on the mesh, summed over its area.
fn uv_lengths(mesh: &Mesh, set: u8) -> Vec2 {
    let mut lengths = Vec2::splat(f32::MIN_POSITIVE);
    for corners in mesh.triangles() {
        let [a, b, c] = corners.map(|vertex| Vec3::from(mesh.positions[vertex as usize]));
        let [at_a, at_b, at_c] = corners.map(|vertex| Vec2::from(mesh.uvs[usize::from(set)][vertex as usize]));
        let (ab, ac, to_b, to_c) = (b - a, c - a, at_b - at_a, at_c - at_a);
        let own = Vec2::new((ab * to_c.y - ac * to_b.y).length(), (ab * to_c.x - ac * to_b.x).length());
        let weighted = own * (ab.cross(ac).length() / to_b.perp_dot(to_c).abs());
        if weighted.is_finite() {
            lengths += weighted;
        }
    }
    lengths
}

/// The texels of each term, twice: each is the mean of half of the samples.
fn sampled(impasse: &Impasse, chart: &Chart, terms: &[Val], [width, height]: [usize; 2]) -> Vec<[Vec<Vec4>; 2]> {
    let (program, scene) = (&impasse.material.program, impasse.scene());
    let (ir, mut textures) = (Builder::like(program), Textures(impasse.material.textures.clone()));
    let on_chart = ir.copy(program, terms, |val, _| match program[val].op {
        Op::Input(input) => chart.read(&ir, &mut textures, input),
        _ => None,
    });
    let roots: Vec<_> = on_chart.into_iter().map(Expr::val).collect();
    let on_chart = ir.finish();

    let mut maps = vec![[0, 1].map(|_| vec![Vec4::ZERO; width * height]); terms.len()];
    let [left, top, right, bottom] = chart.range;
    for (sample, [across, down]) in SAMPLES.into_iter().enumerate() {
        let (x, y) = ((right - left) * across / width as f64, (bottom - top) * down / height as f64);
        let grid = Grid { uv: [left + x, top + y, right + x, bottom + y], width: width as u32, height: height as u32 };
        if impasse.options.cancel.is_cancelled() {
            break;
        }
        let mut planes = evaluate(&on_chart, &roots, &textures.0, scene, grid).into_iter();
        for (&term, halves) in terms.iter().zip(&mut maps) {
            let texels = &mut halves[sample % 2];
            for (part, plane) in planes.by_ref().take(program[term].width.into()).enumerate() {
                for (texel, value) in texels.iter_mut().zip(plane).filter(|(_, value)| value.is_finite()) {
                    texel[part] += value / (SAMPLES.len() / 2) as f32;
                }
            }
        }
    }
    maps
}
