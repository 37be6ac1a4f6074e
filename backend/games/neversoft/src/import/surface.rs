//! A record's render state and flags as the `surface` of a material.

use fourpass_graph::{Fields, Value};
use fourpass_kit::{fields, tidy};
use fourpass_nodes::Sketch;
use fourpass_nodes::games::neversoft::{SECTION, Transparency};

use super::graph::Context;
use crate::format::record::{PassRecord, Record, flag, mode};
use crate::origin::terrain;

/// `None` if they are the usual ones.
pub fn layer_flags(pass: &PassRecord) -> Option<Fields> {
    let [locked, smooth, scripted] = [flag::COLOR_LOCKED, flag::SMOOTH, flag::SCRIPTED_UV].map(|bit| pass.has(bit));
    (locked || !smooth || scripted).then(|| fields!(color_locked: locked, smooth: smooth, scripted_uv: scripted))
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
    let mut section = fields!(
        sorted: record.sorted != 0, transparent: transparency, decal: first.has(flag::DECAL),
        water: record.has(flag::WATER), terrain: terrain(record), layers: layers,
        grass_layers: f64::from(grass_layers.clamp(0, 255)), grass_height: tidy(grass_height),
    );
    if record.name != record.id {
        section.set("name_checksum", context.names.spell(record.name));
    }
    if context.has_neighbours {
        section.set("scene", &*context.level.member.name);
    }
    sketch.surface(SECTION.name, section);
}
