//! A record's render state and flags as the `surface` of a material.

use fourpass_graph::{Fields, Value};
use fourpass_nodes::Sketch;
use fourpass_nodes::games::neversoft::{SECTION, Transparency};

use super::Context;
use crate::format::record::{PassRecord, Record, flag, mode};
use crate::origin::terrain;

/// The shortest decimal that gives this float back.
pub fn tidy(number: f32) -> f64 {
    if number.is_finite() { number.to_string().parse().unwrap_or_default() } else { 0.0 }
}

/// Rounded down, so that a texel at the cutoff is still kept.
pub fn cutoff(byte: u32) -> f64 {
    (f64::from(byte as u8) * 1e6 / 255.0).floor() / 1e6
}

/// `None` if they are the usual ones.
pub fn layer_flags(pass: &PassRecord) -> Option<Fields> {
    let is_usual = pass.flags & (flag::COLOR_LOCKED | flag::SMOOTH | flag::SCRIPTED_UV) == flag::SMOOTH;
    let flags = Fields::new().with("color_locked", pass.has(flag::COLOR_LOCKED)).with("smooth", pass.has(flag::SMOOTH));
    (!is_usual).then(|| flags.with("scripted_uv", pass.has(flag::SCRIPTED_UV)))
}

pub fn write_settings(sketch: &mut Sketch, record: &Record, layers: Vec<Value>, context: &Context) {
    sketch.surface("double_sided", record.is_two_sided());
    sketch.surface("z_bias", f64::from(record.z_bias.clamp(0, 255)));
    if record.draw_order != 0.0 {
        sketch.surface("draw_order", tidy(record.draw_order));
    }
    let first = &record.passes[0];
    let transparency = match (first.has(flag::TRANSPARENT), first.mode != mode::OPAQUE) {
        (true, false) => Transparency::On,
        (false, true) => Transparency::Off,
        _ => Transparency::Auto,
    };
    let (grass_height, grass_layers) = record.grass.unwrap_or_default();
    let mut section = (Fields::new().with("sorted", record.sorted != 0).with("transparent", transparency))
        .with("decal", first.has(flag::DECAL))
        .with("water", record.has(flag::WATER))
        .with("terrain", terrain(record))
        .with("grass_layers", f64::from(grass_layers.clamp(0, 255)))
        .with("grass_height", tidy(grass_height))
        .with("layers", layers);
    if record.name != record.id {
        section.set("name_checksum", context.names.spell(record.name));
    }
    if let Some(scene) = context.scene {
        section.set("scene", &**scene);
    }
    sketch.surface(SECTION.name, section);
}
