//! A brush face has vertices only at its corners, unless `tessSize` has the map compiler cut it up.

use fourpass_kit::names;
use fourpass_scripts::numbers;

use crate::shader::{Global, Shader};

/// Fewer vertices than this along one wave do not show it.
const VERTICES_IN_A_WAVE: f64 = 3.0;
/// In map units. Finer cuts soon use up a map's vertices.
const FINEST: f64 = 8.0;
const COARSEST: f64 = 256.0;
/// A bulge runs along U, and only the map says how long that is. This is an image of 256 px at the editors' usual scale.
const USUAL_TILE: f64 = 128.0;

/// The `tessSize` that a shader's waves need on a brush, if it states none. `old` is the shader that it was before
/// an edit: where that had a wave already, its maps are built as their author wanted.
pub fn tess_size(name: &str, shader: &Shader, old: Option<&Shader>) -> Option<Global> {
    let is_stated = shader.globals.iter().any(|global| matches!(&*global.keyword(), "tesssize" | "q3map_tesssize"));
    if is_stated || names::key(name).starts_with("models/") || old.and_then(shortest_wave).is_some() {
        return None;
    }
    let size = (shortest_wave(shader)? / VERTICES_IN_A_WAVE).log2().floor().exp2().clamp(FINEST, COARSEST);
    Some(Global::Verbatim(format!("tessSize {}", numbers(&[size]))))
}

/// In map units. `None` if all vertices move together.
fn shortest_wave(shader: &Shader) -> Option<f64> {
    let lengths = shader.deforms.iter().map(|deform| {
        let waves_in_a_unit = deform.size.spread.abs().max_element() + deform.size.uv_spread.length() / USUAL_TILE;
        1.0 / waves_in_a_unit
    });
    // A wave that is longer than any map stands for none.
    lengths.filter(|&length| length < 1e6).reduce(f64::min)
}
