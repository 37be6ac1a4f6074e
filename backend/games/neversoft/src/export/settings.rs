//! The `surface` of a material as a record's render state and flags.

use std::sync::Arc;

use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Settings, Surface};
use fourpass_nodes::games::neversoft::{SECTION, Terrain, Transparency};

use super::amend::cutoff_byte;
use crate::format::Format;
use crate::format::record::{PassRecord, Record, flag, mode};
use crate::names::id_of;
use crate::origin::terrain;
use crate::target::MAX_Z_BIAS;

/// What the games' own transparent materials have.
const BLENDED_DRAW_ORDER: f32 = 1200.0;

/// Applies what the graph states. The rest stays as in the old record, of which the new one starts as a copy.
pub struct SurfaceSettings<'a> {
    pub format: Format,
    pub surface: &'a Surface,
    pub old: Option<&'a Record>,
    /// An import stated all that its record had, so what is missing now has been turned off.
    pub is_imported: bool,
}

impl SurfaceSettings<'_> {
    fn section(&self) -> Settings<'_> {
        self.surface.section(&SECTION)
    }

    fn states(&self, field: &str) -> bool {
        let is_written = self.surface.stated.get(field).or(self.section().fields.get(field)).is_some();
        is_written || self.is_imported || self.old.is_none()
    }

    fn flag(&self, field: &str, was_on: impl Fn(&Record) -> bool) -> bool {
        if self.states(field) { self.section().flag(field) } else { self.old.is_some_and(was_on) }
    }

    pub fn render_state(&self, record: &mut Record, notes: &mut Vec<Diagnostic>) {
        let (surface, is_blended) = (self.surface, record.passes[0].mode != mode::OPAQUE);
        let two_sided =
            if self.states("double_sided") { surface.double_sided } else { self.old.is_some_and(Record::is_two_sided) };
        self.sides(record, two_sided);
        if self.states("z_bias") && record.z_bias.clamp(0, 255) != i32::from(surface.z_bias) {
            record.z_bias = surface.z_bias.min(MAX_Z_BIAS).into();
        }
        if self.states("draw_order") {
            let usual = if is_blended && !self.is_imported { BLENDED_DRAW_ORDER } else { 0.0 };
            record.draw_order = surface.draw_order.map_or(usual, |order| order as f32);
        }
        let was_opaque = self.old.is_some_and(|old| old.passes[0].mode == mode::OPAQUE);
        if is_blended && was_opaque && surface.draw_order.is_none() && record.draw_order == 0.0 {
            let cause = "it now blends, but keeps draw order 0, and so may be drawn before what lies behind it";
            let help = format!("the games' own blended materials have `draw_order: {BLENDED_DRAW_ORDER}`");
            notes.push(Diagnostic::note(cause).on_field("surface.blend").with_help(help));
        }
        record.sorted = self.flag("sorted", |old| old.sorted != 0).into();
    }

    /// Tools read the two flags by narrower rules than the game, so a new record satisfies them all.
    fn sides(&self, record: &mut Record, two_sided: bool) {
        let (is_thps4, is_blended) = (self.format == Format::Thps4, record.passes[0].mode != mode::OPAQUE);
        if record.is_two_sided() == two_sided && self.old.is_some() {
            return;
        }
        record.no_cull = u8::from(two_sided && !is_thps4);
        record.single_sided = u8::from(!two_sided && (is_blended || is_thps4));
        if two_sided && is_thps4 && !is_blended {
            // There only a blended material has two sides, and this blend covers what lies behind.
            record.passes[0].set_mode(mode::BLEND_FIXED, 1.0);
        }
    }

    /// `has_true_alpha`: the first pass's alpha is the graph's. `is_opaque`: it is never 0.
    pub fn cutoff(&self, record: &mut Record, has_true_alpha: bool, is_opaque: bool) {
        let stated = cutoff_byte(self.surface);
        let hides_nothing =
            is_opaque || has_true_alpha && matches!(record.passes[0].mode, mode::ADD | mode::SUBTRACT | mode::BLEND);
        record.cutoff = match self.old.map_or(1, |old| old.cutoff) {
            _ if stated > 0 && (has_true_alpha || is_opaque) => stated,
            old if is_opaque && !self.states("alpha_cutoff") => old,
            // The usual 1 saves drawing what cannot be seen.
            old => old.min(u32::from(hides_nothing && self.surface.stated.get("alpha_cutoff").is_none())),
        };
        if self.format == Format::Thaw && (record.cutoff > 1 || !record.sequences.is_empty()) {
            // One tool takes this word to turn the cutoff on, and another the colour wibble.
            record.thaw.disputed = record.thaw.disputed.max(1);
        }
    }

    pub fn flags(&self, record: &mut Record) {
        let (section, is_blended) = (self.section(), record.passes[0].mode != mode::OPAQUE);
        let kept =
            self.old.filter(|old| !self.states("transparent") && (old.passes[0].mode != mode::OPAQUE) == is_blended);
        let transparent = match section.choice("transparent") {
            Transparency::Auto => kept.map_or(is_blended, |old| old.passes[0].has(flag::TRANSPARENT)),
            stated => stated == Transparency::On,
        };
        record.passes[0].set(flag::TRANSPARENT, transparent);
        record.passes[0].set(flag::DECAL, self.flag("decal", |old| old.passes[0].has(flag::DECAL)));
        match self.flag("water", |old| old.has(flag::WATER)) {
            true if record.has(flag::WATER) => {}
            true => record.passes[0].set(flag::WATER, true),
            false => record.passes.iter_mut().for_each(|pass| pass.set(flag::WATER, false)),
        }
        if self.states("name_checksum") {
            record.name = section.text("name_checksum").map_or(record.id, id_of);
        }
        let layers = section.whole("grass_layers") as i32;
        if self.states("grass_layers") && (layers > 0 || record.grass.is_some_and(|(_, old)| old > 0)) {
            record.grass = (layers > 0).then_some((section.number("grass_height") as f32, layers));
        }
        let wanted = section.choice::<Terrain>("terrain");
        if self.states("terrain") && wanted != terrain(record) && self.format != Format::Thaw {
            record.passes[0].filter = (wanted as u32).checked_sub(1).unwrap_or(PassRecord::default().filter);
        }
    }

    /// `nodes` has the ids of the nodes in each pass.
    pub fn layers(&self, record: &mut Record, nodes: &[Vec<Arc<str>>], notes: &mut Vec<Diagnostic>) {
        const FLAGS: [(&str, u32); 3] =
            [("color_locked", flag::COLOR_LOCKED), ("smooth", flag::SMOOTH), ("scripted_uv", flag::SCRIPTED_UV)];
        if self.states("layers") {
            for pass in &mut record.passes {
                pass.flags = pass.flags & !(flag::COLOR_LOCKED | flag::SCRIPTED_UV) | flag::SMOOTH;
            }
        }
        if self.surface.lighting == Lighting::Unlit {
            // It is what makes level geometry full bright.
            record.passes.iter_mut().for_each(|pass| pass.set(flag::COLOR_LOCKED, true));
        }
        for layer in self.section().records("layers") {
            let node = layer.text("node");
            let holds_node = |ids: &Vec<Arc<str>>| node.is_none_or(|node| ids.iter().any(|id| **id == *node));
            for (pass, _) in record.passes.iter_mut().zip(nodes).filter(|(_, ids)| holds_node(ids)) {
                for (name, bit) in FLAGS.into_iter().filter(|(name, _)| layer.is_set(name)) {
                    pass.set(bit, layer.flag(name));
                }
            }
            if let Some(node) = node.filter(|_| !nodes.iter().any(holds_node)) {
                let warning = format_args!("`surface.neversoft.layers` names the node {node:?}, which is in no pass");
                notes.push(Diagnostic::warning(warning));
            }
        }
    }
}
