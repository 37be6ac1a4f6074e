//! What OpenMW does to every model, whatever its file says.

use fourpass_graph::ir::{Filter, Op, Sampler};
use fourpass_render::Material;

/// It filters every texture as the player has set, and finds a sphere map's coordinates only at vertices.
/// `None` if neither changes `drawn`.
pub fn as_played(drawn: &Material) -> Option<Material> {
    let mut differs = false;
    let program = drawn.program.rewritten(|ir, val, args| {
        let played = match drawn.program[val].op {
            Op::Sample(id, sampler) if sampler.filter != Filter::Trilinear => {
                ir.apply(Op::Sample(id, Sampler { filter: Filter::Trilinear, ..sampler }), args)
            }
            op @ Op::Environment(_) => ir.apply(op, args).per_vertex(),
            _ => return None,
        };
        differs = true;
        Some(played)
    });
    differs.then(|| Material { program, ..drawn.clone() })
}

/// A file's bump matrix as a graph's, or a graph's as a file's. OpenMW shifts V up the image, and a graph down.
pub fn bump_matrix([red_u, green_u, red_v, green_v]: [f32; 4]) -> [f32; 4] {
    // Unlike negating, this leaves no -0 in a file.
    [red_u, green_u, 0.0 - red_v, 0.0 - green_v]
}
