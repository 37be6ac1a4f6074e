//! A standard material as a graph. How the game combines layers is written here and nowhere else.

use std::collections::BTreeMap;

use fourpass_graph::surface::Lighting;
use fourpass_graph::{Document, Fields, Value};
use fourpass_kit::{cutoff, fields, tidy};
use fourpass_nodes::Sketch;
use fourpass_nodes::blend::BlendMode;
use fourpass_nodes::games::sc2::LayerSlot;
use fourpass_nodes::normals::NormalEncoding;

use super::layer::LayerGraph;
use super::textures::Images;
use crate::m3::file::Record;
use crate::m3::layer::{self, Layer, channel, mapping};
use crate::m3::material::{self, BLENDS, Standard, flag, op};

struct MaterialGraph<'a> {
    sketch: Sketch,
    standard: &'a Standard,
    images: &'a BTreeMap<LayerSlot, Images>,
}

/// Whether graphs leave this slot's layer out, and keep only its path. Normal and gloss maps are converted on the
/// way out, which cannot be done to a placeholder.
pub fn is_only_named(slot: LayerSlot, has_image: bool) -> bool {
    slot > LayerSlot::Normal || matches!(slot, LayerSlot::Normal | LayerSlot::Gloss) && !has_image
}

pub fn build(name: &str, standard: &Standard, images: &BTreeMap<LayerSlot, Images>) -> Document {
    let mut graph = MaterialGraph { sketch: Sketch::new(name), standard, images };
    graph.color();
    graph.alpha();
    graph.relief();
    graph.surface();
    graph.sketch.finish()
}

fn alpha_of(link: &str) -> String {
    format!("{link}.a")
}

impl MaterialGraph<'_> {
    fn is_only_named(&self, slot: LayerSlot, layer: &Layer) -> bool {
        let has_image = self.images.get(&slot).is_some_and(|images| images.image.is_some());
        is_only_named(slot, has_image || layer.is_constant())
    }

    fn with_layer(
        &mut self,
        slot: LayerSlot,
        build: impl FnOnce(&mut LayerGraph, &Images) -> String,
    ) -> Option<String> {
        let layer = self.standard.layers.get(&slot).filter(|layer| !self.is_only_named(slot, layer))?;
        let images = self.images.get(&slot).cloned().unwrap_or_default();
        Some(build(&mut LayerGraph { sketch: &mut self.sketch, slot, layer }, &images))
    }

    fn layer(&mut self, slot: LayerSlot) -> Option<String> {
        self.with_layer(slot, |graph, images| graph.value(images))
    }

    fn times(&mut self, id: &str, a: impl Into<Value>, b: impl Into<Value>) -> Value {
        match (a.into(), b.into()) {
            (one, other) | (other, one) if one == 1.0.into() => other,
            (a, b) => self.sketch.add(id, "Multiply", fields!(a: a, b: b)).into(),
        }
    }

    fn blend(&mut self, id: &str, mode: BlendMode, base: Value, layer: Value, opacity: Option<Value>) -> Value {
        let fields = fields!(mode: mode, base: base, layer: layer, clamp: false);
        let fields = fields.with("ignore_alpha", opacity.is_some()).with("opacity", opacity.unwrap_or(1.0.into()));
        self.sketch.add(id, "Blend", fields).into()
    }

    fn apply(&mut self, id: &str, code: u32, base: Value, layer: String) -> Value {
        let whole = Some(1.0.into());
        match code {
            op::MODULATE => self.blend(id, BlendMode::Modulate, base, layer.into(), whole),
            op::MODULATE_2X => self.blend(id, BlendMode::Modulate2x, base, layer.into(), whole),
            op::ADD => self.blend(id, BlendMode::Add, base, layer.into(), None),
            op::LERP => self.blend(id, BlendMode::Alpha, base, layer.into(), None),
            op::TEAM_EMISSIVE | op::TEAM_DIFFUSE => {
                let team = self.sketch.add("team", "TeamColor", Fields::new());
                self.blend(id, BlendMode::Add, base, team.into(), Some(alpha_of(&layer).into()))
            }
            _ if base == 0.0.into() => layer.into(),
            _ => self.blend(id, BlendMode::Add, base, layer.into(), whole),
        }
    }

    fn plus(&mut self, id: &str, sum: Option<Value>, term: Value) -> Value {
        sum.map_or(term.clone(), |sum| self.blend(id, BlendMode::Add, sum, term, Some(1.0.into())))
    }

    /// The lit colour, and what is added after lighting.
    fn color(&mut self) {
        let standard = self.standard;
        let ops = material::OPS.map(|at| standard.bytes.u32_at(at));
        let mut color = self.layer(LayerSlot::Diffuse).map_or(0.0.into(), Value::from);
        if let Some(decal) = self.layer(LayerSlot::Decal) {
            color = self.apply("with decal", ops[0], color, decal);
        }
        let mut emissive = None;
        for (slot, code) in [(LayerSlot::Emissive1, ops[1]), (LayerSlot::Emissive2, ops[2])] {
            let Some(layer) = self.layer(slot) else { continue };
            let id = format!("with {slot}");
            match emissive.take() {
                None if matches!(code, op::MODULATE | op::MODULATE_2X | op::LERP) => {
                    color = self.apply(&id, code, color, layer)
                }
                sum => emissive = Some(self.apply(&id, code, sum.unwrap_or(0.0.into()), layer)),
            }
        }
        let multiplier = tidy(standard.bytes.f32_at(material::EMISSIVE_MULTIPLIER));
        emissive = emissive.map(|sum| self.times("emissive", sum, multiplier));
        if standard.has(flag::UNSHADED) {
            color = emissive.take().map_or(color.clone(), |sum| self.plus("with emissive", Some(color), sum));
        }

        let environment = self.environment().filter(|_| matches!(ops[0], op::MODULATE | op::ADD | op::LERP));
        if let Some((layer, mask, mask_alpha)) = environment {
            let id = "with environment";
            if ops[0] == op::LERP {
                emissive = emissive.map(|sum| {
                    self.blend("dimmed emissive", BlendMode::Opaque, sum, 0.0.into(), Some(mask_alpha.clone()))
                });
                color = self.blend(id, BlendMode::Opaque, color, layer, Some(mask_alpha));
            } else {
                let reflection = self.times("reflection", layer, mask);
                if ops[0] == op::MODULATE {
                    emissive = emissive.map(|sum| self.times("tinted emissive", sum, reflection.clone()));
                    color = self.times(id, color, reflection);
                } else if standard.has(flag::UNSHADED) {
                    color = self.plus(id, Some(color), reflection);
                } else {
                    emissive = Some(self.plus(id, emissive, reflection));
                }
            }
        }
        if standard.has(flag::VERTEX_COLOR) {
            let vertex = self.sketch.add("vertex", "VertexColor", Fields::new());
            emissive = emissive.map(|sum| self.times("painted emissive", sum, vertex.as_str()));
            color = self.times("painted", color, vertex);
        }
        self.sketch.output("color", color);
        emissive.into_iter().for_each(|sum| self.sketch.output("emissive", sum));
    }

    /// The environment's colour, and the colour and alpha of its mask.
    fn environment(&mut self) -> Option<(Value, Value, Value)> {
        let layer = self.layer(LayerSlot::Environment)?;
        let (mut mask, mut alpha) = (Value::from(alpha_of(&layer)), Value::from(alpha_of(&layer)));
        if let Some(own) = self.layer(LayerSlot::EnvironmentMask) {
            alpha = self.times("reflectance", alpha_of(&own), alpha);
            let code = self.standard.layers[&LayerSlot::EnvironmentMask].bytes.u32_at(layer::CHANNEL);
            mask = self.times("reflection mask", own, if code == channel::RGBA { alpha.clone() } else { mask });
        }
        let factor = tidy(self.standard.bytes.f32_at(material::ENVIRONMENT_FACTORS));
        Some((self.times("scaled environment", layer, factor), mask, alpha))
    }

    /// The diffuse layer's alpha is never opacity.
    fn alpha(&mut self) {
        let vertex =
            self.standard.has(flag::VERTEX_ALPHA).then(|| self.sketch.add("vertex", "VertexColor", Fields::new()));
        let factors = [vertex, self.layer(LayerSlot::Alpha1), self.layer(LayerSlot::Alpha2)];
        let alpha =
            factors.iter().flatten().fold(1.0.into(), |alpha: Value, by| self.times("opacity", alpha, alpha_of(by)));
        self.sketch.output("alpha", alpha);
    }

    fn relief(&mut self) {
        let standard = self.standard;
        if let Some(map) = self.with_layer(LayerSlot::Normal, |graph, images| graph.sample(images)) {
            let fields = fields!(color: map, encoding: NormalEncoding::AlphaGreen);
            let normal = self.sketch.add("relief", "NormalMap", fields);
            self.sketch.output("normal", normal);
        }
        let Some(layer) = self.layer(LayerSlot::Specular) else { return };
        let layer = if standard.bytes.u32_at(material::SPECULAR_MODE) == 1 { alpha_of(&layer) } else { layer };
        let strength = f64::from(standard.bytes.f32_at(material::SPECULAR_MULTIPLIER)) * standard.specular_energy();
        let specular = self.times("highlight", layer, tidy(strength));
        self.sketch.output("specular", specular);
        let gloss = self.layer(LayerSlot::Gloss).as_deref().map(alpha_of);
        let gloss = gloss.map_or(1.0.into(), |gloss| self.times("gloss squared", gloss.clone(), gloss));
        let shininess = self.times("shininess", gloss, tidy(standard.bytes.f32_at(material::SPECULAR_EXPONENT)));
        self.sketch.output("shininess", shininess);
    }

    fn surface(&mut self) {
        let standard = self.standard;
        let word = |at| standard.bytes.u32_at(at);
        self.sketch.surface("lighting", if standard.has(flag::UNSHADED) { Lighting::Unlit } else { Lighting::Scene });
        self.sketch.surface("blend", BLENDS.get(word(material::BLEND) as usize).copied().unwrap_or_default());
        self.sketch.surface("alpha_cutoff", cutoff(word(material::THRESHOLD).min(255) as u8, 1.0));
        self.sketch.surface("double_sided", standard.has(flag::TWO_SIDED));
        if word(material::PRIORITY) != 0 {
            self.sketch.surface("draw_order", f64::from(word(material::PRIORITY) as i32));
        }
        let mut section = fields!(depth_falloff: tidy(standard.bytes.f32_at(material::DEPTH_FALLOFF)));
        flag::NAMED.into_iter().for_each(|(name, bit, means)| section.set(name, standard.has(bit) == means));
        let layers = standard.layers.iter().filter_map(|(&slot, layer)| self.layer_settings(slot, layer));
        let section = section.with("layers", layers.collect::<Vec<_>>());
        self.sketch.surface("sc2", section);
    }

    fn layer_settings(&self, slot: LayerSlot, layer: &Layer) -> Option<Value> {
        let angles = layer::ANGLE.value(&layer.bytes);
        let is_video = layer.has(layer::flag::VIDEO);
        let is_idle_gloss = slot == LayerSlot::Gloss && !self.standard.layers.contains_key(&LayerSlot::Specular);
        let settings = [
            ("game_path", Value::from(layer.path.replace('\\', "/")), self.is_only_named(slot, layer) || is_idle_gloss),
            ("particle_flipbook", true.into(), layer.mapping() == mapping::PARTICLE),
            ("video_sync", true.into(), is_video && layer.bytes.u32_at(layer::VIDEO_SYNC) != 0),
            ("video_restart", true.into(), is_video && layer::VIDEO_RESTART.value(&layer.bytes) != [0.0]),
            ("angle_uv", [0, 1].map(|i| tidy(f64::from(angles[i]).to_degrees())).into(), angles[..2] != [0.0; 2]),
        ];
        let stated: Fields = settings
            .into_iter()
            .filter(|&(.., is_stated)| is_stated)
            .map(|(name, value, _)| (name.to_owned(), value))
            .collect();
        (!stated.is_empty()).then(|| stated.with("slot", slot).into())
    }
}
