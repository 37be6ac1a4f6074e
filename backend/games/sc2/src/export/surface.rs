//! The `surface` of a graph as the settings of a standard material.

use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Surface};
use fourpass_nodes::games::sc2::SECTION;

use super::material::Earlier;
use crate::m3::file::Record;
use crate::m3::material::{self, BLENDS, Standard, flag};

/// `standard` starts as a copy of an `old` one, and keeps what the surface does not state. Returns a warning, if a
/// setting is left out.
pub fn write_surface(surface: &Surface, standard: &mut Standard, old: Earlier) -> Option<Diagnostic> {
    // A graph that came from a model states everything, and what it leaves out is the default.
    let (section, is_complete) = (surface.section(&SECTION), old[1].is_some());
    let blend = BLENDS.iter().position(|blend| blend.state() == Some(surface.blend)).unwrap_or(0);
    let bytes = &mut standard.bytes;
    bytes.put_u32(material::BLEND, blend as u32);
    bytes.put_u32(material::THRESHOLD, (surface.alpha_cutoff * 255.0 - 1e-3).ceil().clamp(0.0, 255.0) as u32);
    if let Some(order) = surface.draw_order.or(is_complete.then_some(0.0)) {
        bytes.put_u32(material::PRIORITY, order.round() as i32 as u32);
    }
    let falloff = section.number("depth_falloff") as f32;
    if (is_complete || section.is_set("depth_falloff"))
        && (falloff - bytes.f32_at(material::DEPTH_FALLOFF)).abs() > 1e-6
    {
        bytes.put_floats(material::DEPTH_FALLOFF, &[falloff]);
    }
    if is_complete || surface.stated.get("double_sided").is_some() {
        bytes.put_flag(material::FLAGS, flag::TWO_SIDED, surface.double_sided);
    }
    bytes.put_flag(material::FLAGS, flag::UNSHADED, surface.lighting == Lighting::Unlit);
    for (name, bit, means) in flag::NAMED.into_iter().filter(|(name, ..)| is_complete || section.is_set(name)) {
        bytes.put_flag(material::FLAGS, bit, section.flag(name) == means);
    }
    // Many of the game's own materials have both, so only a new pairing is in doubt.
    let has_both = |standard: &Standard| standard.has(flag::UNFOGGED) && standard.has(flag::TRANSPARENT_SHADOWS);
    if !has_both(standard) || old.into_iter().flatten().any(has_both) {
        return None;
    }
    standard.bytes.put_flag(material::FLAGS, flag::TRANSPARENT_SHADOWS, false);
    let warning = "`transparent_shadows` is left out: with `fog: false` it is reported to crash the game";
    Some(Diagnostic::warning(warning).on_field("surface.sc2"))
}
