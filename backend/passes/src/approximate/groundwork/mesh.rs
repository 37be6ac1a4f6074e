//! Terms that depend on the mesh's position and normal, such as a triplanar map or snow on what faces up.

use fourpass_graph::ir::{Builder, Expr, Input, Op};
use fourpass_image::AlphaUse;
use fourpass_render::{Material, Mesh};
use glam::DVec3;

use super::chart::Chart;
use crate::approximate::depends::{Dependence, Depends};
use crate::approximate::rework::{Textures, copy_outputs, filter_of, rebuilt};
use crate::approximate::{Impasse, Rewrite};
use crate::{Combine, Coords, Map, Pass, Source, Target};

/// The shape as a function of the UVs. For a game that can project a texture, or move it with the position, the shape
/// as it is too; and for what moves, the whole mesh taken to be at its centre.
pub fn baked_over_it(impasse: &Impasse) -> Vec<Rewrite> {
    let (material, mesh) = (impasse.material, &*impasse.scene().mesh);
    let dependence = Dependence::with_lookup(&material.program, Some(impasse.target.lookup));
    let is_still_shape = |depends: Depends| depends.has(Depends::SHAPE) && !depends.has(Depends::VIEW);
    let terms = dependence.frontier(|depends| is_still_shape(depends) || is_of_view_alone(depends));
    let reads_vertex_alpha = material.program.reads(Input::VertexColor) && !mesh.colors.is_empty();
    let terms: Vec<_> = terms.into_iter().filter(|&term| is_still_shape(dependence.get(term))).collect();
    if terms.is_empty() && !reads_vertex_alpha {
        return Vec::new();
    }
    let mut offers = Vec::new();
    if let Some(chart) = Chart::of(mesh, filter_of(material)) {
        let mut baked = with_shape(impasse, |ir, textures, input| chart.read(ir, textures, input));
        baked.surface.uv_range = baked.surface.uv_range.or(Some(chart.range));
        offers.push(baked_for(baked, &chart));
    }
    let sways = |&term: &_| dependence.get(term).has(Depends::POSITION) && dependence.get(term).has(Depends::TIME);
    if terms.iter().any(sways) {
        let at_centre = with_shape(impasse, |ir, _, input| centre(ir, mesh, input));
        offers.push(Rewrite::new(at_centre, "in-step", "waves along the surface move all of it in step"));
    }
    let needs_only_position = terms.iter().all(|&term| !dependence.get(term).has(Depends::NORMAL | Depends::TANGENT));
    if offers.is_empty()
        || terms.is_empty()
        || needs_only_position && can_project(impasse.target)
        || impasse.fits(material)
    {
        offers.insert(0, impasse.unchanged());
    }
    offers
}

/// The offer of a material that reads this chart.
pub fn baked_for(material: Material, chart: &Chart) -> Rewrite {
    let words = match chart.overlaps {
        false => "what depends on the shape is baked for this mesh",
        true => "what depends on the shape is baked for this mesh, whose UVs overlap, so some faces share a picture",
    };
    Rewrite::new(material, "mesh", words)
}

fn can_project(target: &Target) -> bool {
    let source = Source::Planar { position: Input::Position, u: DVec3::X, v: DVec3::Y };
    let (map, coords) = (Map::unbaked(AlphaUse::None, false), Coords { source, motions: Vec::new() });
    target.slots_for(&mut Pass { map, coords, ..Pass::plain(Combine::Replace) }).is_ok()
}

fn is_of_view_alone(depends: Depends) -> bool {
    depends.has(Depends::VIEW | Depends::LOOKUP) && depends.is_within(Depends::VIEW | Depends::LOOKUP | Depends::SHAPE)
}

fn centre<'a>(ir: &'a Builder, mesh: &Mesh, input: Input) -> Option<Expr<'a>> {
    matches!(input, Input::Position | Input::LocalPosition).then(|| ir.constant(mesh.bounds().0.map(f64::from)))
}

/// A copy in which `given` stands in for the shape, except in terms of the view, which the game works out.
fn with_shape(
    impasse: &Impasse,
    given: impl for<'a> Fn(&'a Builder, &mut Textures, Input) -> Option<Expr<'a>>,
) -> Material {
    let program = &impasse.material.program;
    let dependence = Dependence::with_lookup(program, Some(impasse.target.lookup));
    rebuilt(impasse.material, |ir, textures| {
        let of_view = dependence.frontier(is_of_view_alone);
        let kept = ir.copy(program, &of_view, |_, _| None);
        copy_outputs(ir, program, |val, _| match (of_view.iter().position(|&term| term == val), program[val].op) {
            (Some(place), _) => Some(kept[place]),
            (None, Op::Input(Input::VertexColor)) if impasse.target.multiplies_vertex_color => {
                Some(ir.input(Input::VertexColor).with_alpha(given(ir, textures, Input::VertexColor)?.a()))
            }
            (None, Op::Input(input)) => given(ir, textures, input),
            _ => None,
        });
    })
}
