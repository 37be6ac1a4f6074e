//! A fitted stack as a standard material.

use std::sync::Arc;

use fourpass_graph::ir::{Output, Wrap};
use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Settings};
use fourpass_image::AlphaUse;
use fourpass_kit::Job;
use fourpass_nodes::games::sc2::{LayerSlot, SECTION};
use fourpass_passes::{Map, Pass, PassImage, Stack};

use crate::aside::without_multipliers;
use crate::equation::Equation;
use crate::graph::{BLENDS, is_only_named};
use crate::m3::file::Record;
use crate::m3::layer::{self, Layer, channel, mapping};
use crate::m3::material::{self, Standard, flag, op};
use crate::placement::Placement;
use crate::sight::{faded_environment, rims};
use crate::target::{TARGET, VERTEX_ALPHA};
use crate::textures::{Conversion, Shelf};
use crate::value::{Need, Value, template_of};

/// The exponent of a graph that gives none.
const USUAL_SHININESS: f64 = 32.0;

pub struct Writer<'a> {
    job: &'a Job,
    stack: &'a Stack,
    /// What is replaced, and what the graph was imported from. Whatever the graph does not state comes from them.
    old: [Option<&'a Standard>; 2],
    pub standard: Standard,
    pub shelf: Shelf<'a>,
    pub notes: Vec<Diagnostic>,
}

fn refused(pass: &Pass, why: String) -> Diagnostic {
    let error = Diagnostic::error(format_args!("{} cannot draw this: {why}", TARGET.title));
    pass.nodes.last().into_iter().fold(error, |error, node| error.on_node(node))
}

impl<'a> Writer<'a> {
    pub fn write(job: &'a Job, stack: &'a Stack, old: [Option<&'a Standard>; 2]) -> Result<Self, Diagnostic> {
        let bytes = old.into_iter().flatten().next().map_or_else(|| Standard::default().bytes, |old| old.bytes.clone());
        let standard = Standard { bytes, layers: Default::default() };
        let mut writer = Self { job, stack, old, standard, shelf: Shelf::new(job), notes: Vec::new() };
        writer.surface();
        writer.color()?;
        writer.extras()?;
        writer.layer_settings();
        writer.derive();
        Ok(writer)
    }

    fn section(&self) -> Settings<'a> {
        self.stack.surface.section(&SECTION)
    }

    /// A graph that came from a model states everything, and what it leaves out is the default.
    fn is_complete(&self) -> bool {
        self.old[1].is_some()
    }

    fn set_flag(&mut self, bit: u32, is_set: bool) {
        self.standard.bytes.put_flag(material::FLAGS, bit, is_set);
    }

    fn surface(&mut self) {
        let (surface, section, is_complete) = (&self.stack.surface, self.section(), self.is_complete());
        let blend = BLENDS.iter().position(|blend| blend.state() == Some(surface.blend)).unwrap_or(0);
        let bytes = &mut self.standard.bytes;
        bytes.put_u32(material::BLEND, blend as u32);
        bytes.put_u32(material::THRESHOLD, (surface.alpha_cutoff * 255.0 - 1e-3).ceil().clamp(0.0, 255.0) as u32);
        bytes.put_floats(material::ENVIRONMENT_FACTORS, &[1.0]);
        if let Some(order) = surface.draw_order.or(is_complete.then_some(0.0)) {
            bytes.put_u32(material::PRIORITY, order.round() as i32 as u32);
        }
        if is_complete || section.is_set("depth_falloff") {
            bytes.put_floats(material::DEPTH_FALLOFF, &[section.number("depth_falloff") as f32]);
        }
        if is_complete || surface.stated.get("double_sided").is_some() {
            self.set_flag(flag::TWO_SIDED, surface.double_sided);
        }
        self.set_flag(flag::UNSHADED, surface.lighting == Lighting::Unlit);
        for (name, bit, means) in flag::NAMED.into_iter().filter(|(name, ..)| is_complete || section.is_set(name)) {
            self.set_flag(bit, section.flag(name) == means);
        }
        // Many of the game's own materials have both, so only a new pairing is in doubt.
        let has_both = |it: &Standard| it.has(flag::UNFOGGED) && it.has(flag::TRANSPARENT_SHADOWS);
        if has_both(&self.standard) && !self.old.into_iter().flatten().any(has_both) {
            self.set_flag(flag::TRANSPARENT_SHADOWS, false);
            let warning = "`transparent_shadows` is left out: with `fog: false` it is reported to crash the game";
            self.notes.push(Diagnostic::warning(warning).on_field("surface.sc2"));
        }
    }

    fn color(&mut self) -> Result<(), Diagnostic> {
        let mut equation = Equation::of(&self.stack.passes).map_err(Diagnostic::error)?;
        if let Some((_, value)) = equation.layers.iter_mut().find(|(slot, _)| *slot == LayerSlot::Environment) {
            value.fresnel = faded_environment(&self.job.material.program).map(|it| it.fresnel).or(value.fresnel);
        }
        self.set_flag(flag::VERTEX_COLOR, equation.has_vertex_color);
        let bytes = &mut self.standard.bytes;
        bytes.put_floats(material::EMISSIVE_MULTIPLIER, &[equation.emissive_multiplier as f32]);
        let ops = material::OPS.into_iter().zip(equation.ops);
        ops.filter_map(|(at, code)| Some((at, code?))).for_each(|(at, code)| bytes.put_u32(at, code));
        let adds = equation.ops[1..].iter().flatten().any(|&code| code == op::ADD || code > op::LERP);
        if adds && !self.standard.has(flag::UNSHADED) && self.job.material.program.output(Output::Emissive).is_none() {
            self.notes.push(Diagnostic::note(
                "only an emissive layer is left for part of `color`, so that part shows in the dark",
            ));
        }
        for (slot, value) in &equation.layers {
            let shows_team = value.pass.adjust.as_ref().is_some_and(|adjust| adjust.team_color);
            let hides_alpha = *slot == LayerSlot::Diffuse && value.channel != channel::RGB && !shows_team;
            self.layer(*slot, value, if hides_alpha { Conversion::Opaque } else { Conversion::None })?;
        }
        Ok(())
    }

    fn extras(&mut self) -> Result<(), Diagnostic> {
        let stack = self.stack;
        let of = |wanted| stack.extras.iter().filter(move |(output, _)| *output == wanted).map(|(_, pass)| pass);
        let value = |pass, slot, need, gain| Value::of(pass, slot, need, gain).map_err(|why| refused(pass, why));
        self.set_flag(flag::VERTEX_ALPHA, of(Output::Alpha).any(|pass| template_of(&pass.alpha) == Some(VERTEX_ALPHA)));
        let alphas = of(Output::Alpha)
            .map(|pass| value(pass, LayerSlot::Alpha1, Need::Alpha, 1.0))
            .collect::<Result<Vec<_>, _>>()?;
        for (slot, alpha) in
            [LayerSlot::Alpha1, LayerSlot::Alpha2].into_iter().zip(alphas.iter().filter(|it| !it.is_one()))
        {
            self.layer(slot, alpha, Conversion::None)?;
        }
        if let Some(pass) = of(Output::Normal).next() {
            // The game takes a normal map's texels as they are.
            let pass = &with_plain_pixels(pass);
            self.layer(
                LayerSlot::Normal,
                &Value::of(pass, LayerSlot::Normal, Need::Color, 1.0).map_err(|why| refused(pass, why))?,
                Conversion::Normal,
            )?;
        }
        let Some(specular) = of(Output::Specular).next() else { return Ok(()) };
        let (_, [strength, sharpness]) = without_multipliers(&self.job.material.program);
        let mut exponent = USUAL_SHININESS;
        if let Some(pass) = of(Output::Shininess).next() {
            exponent = pass.opacity * 255.0 * sharpness;
            if pass.reads_texture_alpha() {
                let pass = &Pass { opacity: 1.0, ..with_plain_pixels(&Pass { opacity: 1.0, ..pass.clone() }) };
                self.layer(
                    LayerSlot::Gloss,
                    &Value::of(pass, LayerSlot::Gloss, Need::Alpha, 1.0).map_err(|why| refused(pass, why))?,
                    Conversion::Gloss,
                )?;
            }
        }
        self.standard.bytes.put_floats(material::SPECULAR_EXPONENT, &[((exponent * 1e3).round() / 1e3) as f32]);
        let gain = if matches!(specular.map, Map::White) { 1.0 } else { specular.tint[0].max(1e-6) };
        let multiplier = gain * strength / self.standard.specular_energy();
        self.standard.bytes.put_floats(material::SPECULAR_MULTIPLIER, &[((multiplier * 1e4).round() / 1e4) as f32]);
        self.standard.bytes.put_u32(material::SPECULAR_MODE, 0);
        self.layer(LayerSlot::Specular, &value(specular, LayerSlot::Specular, Need::Color, gain)?, Conversion::None)
    }

    fn old_layer(&self, slot: LayerSlot) -> Option<&'a Layer> {
        self.old.into_iter().flatten().find_map(|old| old.layers.get(&slot))
    }

    fn layer(&mut self, slot: LayerSlot, value: &Value, conversion: Conversion) -> Result<(), Diagnostic> {
        let pass = value.pass;
        let mut layer = self.old_layer(slot).cloned().unwrap_or_default();
        value.write(&mut layer, &rims(&self.job.material.program)).map_err(|why| refused(pass, why))?;
        let image = if let Map::Image(image) = &pass.map { Some(image) } else { None };
        let video = image.map(|image| self.shelf.video(image)).transpose()?.flatten();
        layer.set_flag(layer::flag::VIDEO, video.is_some());
        layer.set_flag(layer::flag::PARTICLE_FLIPBOOK, false);
        let render_target = image.and_then(|image| self.shelf.source(image)?.1.render_target);
        layer.bytes.put_u32(layer::RENDER_TARGET, render_target.map_or(u32::MAX, u32::from));
        let frames = image.and_then(|image| image.timeline.as_ref()).filter(|_| video.is_none());
        Placement::of(pass, slot).and_then(|it| it.write(&mut layer, frames)).map_err(|why| refused(pass, why))?;
        let path = match video.zip(image) {
            Some((path, image)) => {
                self.video_settings(&mut layer, image);
                path
            }
            None => self.shelf.image(pass, conversion, image.map_or(AlphaUse::None, |it| self.alpha_use(it)))?,
        };
        if path != layer.path.replace('\\', "/") {
            layer.path = path;
        }
        if frames.is_some() {
            let note = format!(
                "the {slot} layer's frames are laid out in a grid, so the mesh's UVs must stay within one image"
            );
            self.notes.push(Diagnostic::note(note));
        }
        if image.is_some() && (pass.mip_bias != 0.0 || !pass.sampler.filter.is_smooth()) {
            self.notes.push(Diagnostic::note(format_args!(
                "the {slot} layer's `filter` and `mip_bias` are left out: the game sets them"
            )));
        }
        self.standard.layers.insert(slot, layer);
        Ok(())
    }

    /// One file serves every pass that has these pixels, so it keeps alpha if any needs it.
    fn alpha_use(&self, image: &PassImage) -> AlphaUse {
        let uses = self.stack.all_passes().filter_map(|pass| match &pass.map {
            Map::Image(other) if Arc::ptr_eq(&other.pixels, &image.pixels) => Some(match &pass.adjust {
                Some(adjust) if adjust.team_color || adjust.channel == Some(3) => AlphaUse::Data,
                Some(adjust) if adjust.channel.is_some() => AlphaUse::None,
                _ => other.alpha,
            }),
            _ => None,
        });
        let both = |a, b| match (a, b) {
            (AlphaUse::None, only) | (only, AlphaUse::None) => only,
            _ if a == b => a,
            _ => AlphaUse::Data,
        };
        uses.fold(AlphaUse::None, both)
    }

    /// A video whose file is missing has no timeline, so the settings come from its node.
    fn video_settings(&self, layer: &mut Layer, image: &PassImage) {
        let program = &self.job.material.program;
        let site = image.source.and_then(|id| program.site(program.textures[id.0 as usize].1));
        let node = site.and_then(|site| self.job.document.node(&site.id)).filter(|node| node.kind == "Video");
        let settings =
            node.and_then(|node| Some(Settings { fields: &node.fields, definitions: node.definition?.fields }));
        let (rate, start, stop, holds, plays) = match (settings, &image.timeline) {
            (Some(it), _) => {
                (it.number("frame_rate"), it.whole("start"), it.whole("stop"), it.flag("hold"), it.flag("play"))
            }
            (None, Some(timeline)) => (timeline.even_rate().unwrap_or(0.0), 0, -1, false, true),
            (None, None) => (0.0, 0, -1, false, false),
        };
        let words = [rate.round() as i64, start, stop, holds.into()];
        layer.bytes.put(layer::VIDEO_RATE, &words.map(|word| (word as i32).to_le_bytes()).concat());
        layer.set(layer::VIDEO_PLAY, &[plays.into()], None);
    }

    /// `surface.sc2.layers`, and the layers that graphs do not draw.
    fn layer_settings(&mut self) {
        let is_complete = self.is_complete();
        for (&slot, layer) in self.old.into_iter().flatten().flat_map(|old| &old.layers) {
            if is_only_named(slot, true) && (!is_complete || layer.has(layer::flag::CONSTANT)) {
                self.standard.layers.entry(slot).or_insert_with(|| layer.clone());
            }
        }
        for settings in self.section().records("layers") {
            let slot: LayerSlot = settings.choice("slot");
            let is_drawn = !is_only_named(slot, true) && self.standard.layers.contains_key(&slot);
            if let Some(path) = settings.text("game_path").filter(|path| !path.is_empty() && !is_drawn) {
                let mut layer = self.old_layer(slot).cloned().unwrap_or_else(|| {
                    let mut layer = Layer::default();
                    let reads_alpha = matches!(slot, LayerSlot::Gloss | LayerSlot::Occlusion | LayerSlot::Height);
                    layer.bytes.put_u32(layer::CHANNEL, if reads_alpha { channel::SINGLE[3] } else { channel::RGB });
                    layer
                });
                if path != layer.path.replace('\\', "/") {
                    layer.path = path.to_owned();
                }
                layer.bytes.put_u32(layer::SHARED_UV, u32::MAX);
                self.standard.layers.insert(slot, layer);
            }
            let Some(layer) = self.standard.layers.get_mut(&slot) else { continue };
            if settings.flag("particle_flipbook") {
                layer.bytes.put_u32(layer::MAPPING, mapping::PARTICLE);
                layer.set_flag(layer::flag::PARTICLE_FLIPBOOK, true);
            }
            layer.bytes.put_u32(layer::VIDEO_SYNC, settings.flag("video_sync").into());
            layer.set(layer::VIDEO_RESTART, &[settings.flag("video_restart").into()], None);
            if let Some(angles) = settings.vector("angle_uv").filter(|_| !layer.tracks.contains_key(&layer::ANGLE)) {
                let turn = layer::ANGLE.value(&layer.bytes)[2];
                layer.set(
                    layer::ANGLE,
                    &[angles.at(0).to_radians() as f32, angles.at(1).to_radians() as f32, turn],
                    None,
                );
            }
        }
    }

    /// The fields that repeat what others say.
    fn derive(&mut self) {
        let standard = &mut self.standard;
        let twins = [
            (0x1, standard.bytes.f32_at(material::DEPTH_FALLOFF) != 0.0),
            (0x4, standard.has(flag::VERTEX_COLOR)),
            (0x8, standard.has(flag::VERTEX_ALPHA)),
        ];
        twins.into_iter().for_each(|(bit, is_set)| standard.bytes.put_flag(material::DERIVED_FLAGS, bit, is_set));
        let channels =
            standard.layers.values().filter_map(Layer::render_target).fold(0, |mask, channel| mask | 1 << channel);
        standard.bytes.put_u32(material::RENDER_TARGETS, channels);
    }
}

/// The pass with its tint and adjustments worked into its pixels.
fn with_plain_pixels(pass: &Pass) -> Pass {
    let mut plain = Pass { adjust: None, tint: [1.0; 3], ..pass.clone() };
    let adjust = pass.adjust.clone().unwrap_or_default();
    let finish = |texel: [u8; 4]| {
        let channel = |i: usize| {
            let picked = f64::from(texel[adjust.channel.unwrap_or(i)]) / 255.0;
            let adjusted = if adjust.invert { 1.0 - picked } else { picked } * adjust.multiply.base + adjust.add.base;
            (adjusted * pass.tint.get(i).unwrap_or(&1.0) * 255.0).round() as u8
        };
        image::Rgba([0, 1, 2, 3].map(channel))
    };
    match &mut plain.map {
        Map::Image(image) if pass.adjust.is_some() || pass.tint != [1.0; 3] => {
            let layers = (0..image.pixels.layers()).map(|layer| image.pixels.image(layer, 0));
            let finished = layers
                .map(|it| image::RgbaImage::from_fn(it.width(), it.height(), |x, y| finish(it.get_pixel(x, y).0)));
            image.pixels = Arc::new(fourpass_image::Texture::new(finished.collect::<Vec<_>>()));
        }
        Map::Image(_) => {}
        _ => {
            let pixels = Arc::new(fourpass_image::Texture::new([image::RgbaImage::from_pixel(4, 4, finish([255; 4]))]));
            let (label, alpha) = ("flat".to_owned(), AlphaUse::None);
            plain.map =
                Map::Image(PassImage { pixels, timeline: None, game_paths: vec![None], source: None, label, alpha });
            plain.sampler.wrap = [Wrap::Repeat; 2];
        }
    }
    plain
}
