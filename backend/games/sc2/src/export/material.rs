//! A fitted stack as a standard material.

use std::sync::Arc;

use fourpass_graph::ir::{Output, Wrap};
use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Settings};
use fourpass_image::{AlphaUse, Texture};
use fourpass_kit::{Job, Shipment};
use fourpass_nodes::games::sc2::{LayerSlot, SECTION};
use fourpass_passes::{Map, Pass, PassImage, Stack, Template, Unsupported};
use image::RgbaImage;

use super::equation::{Equation, glows};
use super::placement::Placement;
use super::shading::{Need, Shading, is_template};
use super::textures::{Conversion, TextureFiles};
use crate::fresnel::EnvironmentFresnel;
use crate::import::material::is_only_named;
use crate::m3::file::Record;
use crate::m3::layer::{self, Layer, channel, mapping};
use crate::m3::material::{self, BLENDS, Standard, flag};
use crate::m3::sequences::MAX_KEYS;
use crate::natives::{SpecularMultipliers, Video};

/// The exponent of a graph that gives none.
const USUAL_SHININESS: f64 = 32.0;

/// What is replaced, and what the graph was imported from. Whatever the graph does not state comes from them.
type Earlier<'a> = [Option<&'a Standard>; 2];

/// A material that lacks only the paths of its textures.
#[derive(Clone, Debug)]
struct Lowered {
    standard: Standard,
    /// What each layer draws.
    passes: Vec<(LayerSlot, Pass, Conversion)>,
    notes: Vec<Diagnostic>,
}

/// Makes the material while the search can still try another stack, and keeps it for [`write`].
pub fn lay_out(stack: &mut Stack) -> Result<(), Unsupported> {
    let lowered = Lowering::run(stack, [None, None])?;
    stack.natives.add(lowered);
    Ok(())
}

pub fn write(job: &Job, stack: &Stack, old: Earlier, shipment: &mut Shipment) -> Result<Standard, Diagnostic> {
    let Lowered { mut standard, passes, notes } = match (stack.natives.get::<Lowered>(), old) {
        (Some(lowered), [None, None]) => lowered.clone(),
        _ => Lowering::run(stack, old)?,
    };
    let has_emissive = job.material.program.output(Output::Emissive).is_some();
    if stack.passes.iter().any(glows) && !standard.has(flag::UNSHADED) && !has_emissive {
        let note = "only an emissive layer is left for part of `color`, so that part shows in the dark";
        shipment.notes.push(Diagnostic::note(note));
    }
    shipment.notes.extend(notes);
    let mut files = TextureFiles { graph_images: job.images(), stack, shipment };
    for (slot, pass, conversion) in passes {
        let layer = standard.layers.entry(slot).or_default();
        let channel = pass.image().and_then(|image| files.source(image)?.reference.render_target);
        layer.bytes.put_u32(layer::RENDER_TARGET, channel.map_or(u32::MAX, u32::from));
        layer.set_path(&pass.image().map_or(Ok(String::new()), |image| files.add(&pass, image, conversion))?);
    }
    standard.derive_fields();
    Ok(standard)
}

struct Lowering<'a> {
    stack: &'a Stack,
    old: Earlier<'a>,
    standard: Standard,
    passes: Vec<(LayerSlot, Pass, Conversion)>,
    notes: Vec<Diagnostic>,
}

impl<'a> Lowering<'a> {
    fn run(stack: &'a Stack, old: Earlier<'a>) -> Result<Lowered, Unsupported> {
        let bytes = old[0].or(old[1]).map_or_else(|| Standard::default().bytes, |old| old.bytes.clone());
        let standard = Standard { bytes, layers: Default::default() };
        let mut lowering = Self { stack, old, standard, passes: Vec::new(), notes: Vec::new() };
        lowering.surface();
        lowering.color()?;
        lowering.opacity()?;
        lowering.relief()?;
        lowering.layer_settings();
        Ok(Lowered { standard: lowering.standard, passes: lowering.passes, notes: lowering.notes })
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
        let has_both = |standard: &Standard| standard.has(flag::UNFOGGED) && standard.has(flag::TRANSPARENT_SHADOWS);
        if has_both(&self.standard) && !self.old.into_iter().flatten().any(has_both) {
            self.set_flag(flag::TRANSPARENT_SHADOWS, false);
            let warning = "`transparent_shadows` is left out: with `fog: false` it is reported to crash the game";
            self.notes.push(Diagnostic::warning(warning).on_field("surface.sc2"));
        }
    }

    fn color(&mut self) -> Result<(), Unsupported> {
        let equation = Equation::of(&self.stack.passes)?;
        self.set_flag(flag::VERTEX_COLOR, equation.has_vertex_color);
        let bytes = &mut self.standard.bytes;
        bytes.put_floats(material::EMISSIVE_MULTIPLIER, &[equation.emissive_multiplier as f32]);
        let ops = material::OPS.into_iter().zip(equation.ops);
        ops.filter_map(|(at, code)| Some((at, code?))).for_each(|(at, code)| bytes.put_u32(at, code));
        for (slot, mut shading) in equation.layers {
            if let (LayerSlot::Environment, Some(&EnvironmentFresnel(fresnel))) = (slot, self.stack.natives.get()) {
                shading.fresnel = Some(fresnel);
            }
            let shows_team = shading.pass.adjust.as_ref().is_some_and(|adjust| adjust.team_color);
            let hides_alpha = slot == LayerSlot::Diffuse && shading.channel != channel::RGB && !shows_team;
            self.layer(slot, &shading, if hides_alpha { Conversion::Opaque } else { Conversion::None })?;
        }
        Ok(())
    }

    fn extras(&self, wanted: Output) -> impl Iterator<Item = &'a Pass> + use<'a> {
        self.stack.extras.iter().filter(move |(output, _)| *output == wanted).map(|(_, pass)| pass)
    }

    fn opacity(&mut self) -> Result<(), Unsupported> {
        let has_vertex_alpha = self.extras(Output::Alpha).any(|pass| is_template(&pass.alpha, &Template::VERTEX_ALPHA));
        self.set_flag(flag::VERTEX_ALPHA, has_vertex_alpha);
        let mut slots = [LayerSlot::Alpha1, LayerSlot::Alpha2].into_iter();
        for pass in self.extras(Output::Alpha) {
            let shading = Shading::of(pass, LayerSlot::Alpha1, Need::Alpha, 1.0)?;
            if !shading.is_one() {
                self.layer(slots.next().ok_or("opacity has two layers")?, &shading, Conversion::None)?;
            }
        }
        Ok(())
    }

    /// The normal map, and highlights.
    fn relief(&mut self) -> Result<(), Unsupported> {
        if let Some(pass) = self.extras(Output::Normal).next() {
            self.converted_layer(LayerSlot::Normal, pass, Need::Color, Conversion::Normal)?;
        }
        let Some(specular) = self.extras(Output::Specular).next() else { return Ok(()) };
        let multipliers = self.stack.natives.get().copied().unwrap_or(SpecularMultipliers::NONE);
        let mut exponent = USUAL_SHININESS;
        if let Some(pass) = self.extras(Output::Shininess).next() {
            exponent = pass.opacity * 255.0 * multipliers.shininess;
            if pass.reads_texture_alpha() {
                let pass = Pass { opacity: 1.0, ..pass.clone() };
                self.converted_layer(LayerSlot::Gloss, &pass, Need::Alpha, Conversion::Gloss)?;
            }
        }
        self.standard.bytes.put_floats(material::SPECULAR_EXPONENT, &[((exponent * 1e3).round() / 1e3) as f32]);
        let gain = if matches!(specular.map, Map::White) { 1.0 } else { specular.tint[0].max(1e-6) };
        let multiplier = gain * multipliers.specular / self.standard.specular_energy();
        self.standard.bytes.put_floats(material::SPECULAR_MULTIPLIER, &[((multiplier * 1e4).round() / 1e4) as f32]);
        self.standard.bytes.put_u32(material::SPECULAR_MODE, 0);
        let shading = Shading::of(specular, LayerSlot::Specular, Need::Color, gain)?;
        self.layer(LayerSlot::Specular, &shading, Conversion::None)
    }

    /// The game takes the texels of these layers as they are.
    fn converted_layer(&mut self, slot: LayerSlot, pass: &Pass, need: Need, to: Conversion) -> Result<(), Unsupported> {
        self.layer(slot, &Shading::of(&with_plain_pixels(pass), slot, need, 1.0)?, to)
    }

    fn old_layer(&self, slot: LayerSlot) -> Option<&'a Layer> {
        self.old.into_iter().flatten().find_map(|old| old.layers.get(&slot))
    }

    fn layer(&mut self, slot: LayerSlot, shading: &Shading, conversion: Conversion) -> Result<(), Unsupported> {
        let pass = shading.pass;
        let mut layer = self.old_layer(slot).cloned().unwrap_or_default();
        shading.write(&mut layer);
        Placement::of(pass, slot)?.write(&mut layer)?;
        if let Some(count) = layer.tracks.values().map(|track| track.keys.len()).find(|&count| count > MAX_KEYS) {
            return Err(format!("one loop of its motion would take {count} keys, past the limit of {MAX_KEYS}").into());
        }
        layer.set_flag(layer::flag::PARTICLE_FLIPBOOK | layer::flag::VIDEO, false);
        if let Some(image) = pass.image() {
            let is_rearranged =
                image.timeline.is_some() || matches!(conversion, Conversion::Normal | Conversion::Gloss);
            if is_rearranged && image.pixels.is_placeholder() {
                let cause = format!("the pixels of {} are missing, and have to be rearranged", image.label);
                return Err(format!("{cause} for the game; give the texmap an `image`, or pass `--game`").into());
            }
            if let Some(video) = Video::of(image, self.stack) {
                write_video(&mut layer, video);
            }
            let mut note = |text| self.notes.push(Diagnostic::note(format_args!("the {slot} layer's {text}")));
            if image.timeline.is_some() {
                note("frames are laid out in a grid, so the mesh's UVs must stay within one image");
            }
            if pass.mip_bias != 0.0 || !pass.sampler.filter.is_smooth() {
                note("`filter` and `mip_bias` are left out: the game sets them");
            }
        }
        self.standard.layers.insert(slot, layer);
        self.passes.push((slot, pass.clone(), conversion));
        Ok(())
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
                layer.set_path(path);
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
                let [u, v] = [0, 1].map(|axis| angles.at(axis).to_radians() as f32);
                layer.set(layer::ANGLE, &[u, v, turn], None);
            }
        }
    }
}

fn write_video(layer: &mut Layer, Video { playback, settings, .. }: &Video) {
    let [rate, start, stop] = [0, 1, 2].map(|index| settings.at(index).round() as i32);
    layer.set_flag(layer::flag::VIDEO, true);
    layer.bytes.put_at(layer::VIDEO_RATE, &[rate, start, stop, playback.holds.into()]);
    layer.set(layer::VIDEO_PLAY, &[playback.plays.into()], None);
}

/// The pass with its tint and adjustments worked into its pixels.
fn with_plain_pixels(pass: &Pass) -> Pass {
    let mut plain = Pass { adjust: None, tint: [1.0; 3], ..pass.clone() };
    let adjust = pass.adjust.clone().unwrap_or_default();
    let finish = |mut image: RgbaImage| {
        for texel in image.as_chunks_mut::<4>().0 {
            *texel = std::array::from_fn(|channel| {
                let picked = f64::from(texel[adjust.channel.unwrap_or(channel)]) / 255.0;
                let adjusted =
                    if adjust.invert { 1.0 - picked } else { picked } * adjust.multiply.base + adjust.add.base;
                (adjusted * pass.tint.get(channel).unwrap_or(&1.0) * 255.0).round() as u8
            });
        }
        image
    };
    let Map::Image(image) = &mut plain.map else {
        let pixels = Arc::new(Texture::new([finish(RgbaImage::from_pixel(4, 4, [255; 4].into()))]));
        let (label, alpha) = ("flat".to_owned(), AlphaUse::None);
        plain.map =
            Map::Image(PassImage { pixels, timeline: None, game_paths: vec![None], source: None, label, alpha });
        plain.sampler.wrap = [Wrap::Repeat; 2];
        return plain;
    };
    if (pass.adjust.is_some() || pass.tint != [1.0; 3]) && !image.pixels.is_placeholder() {
        let layers = (0..image.pixels.layers()).map(|layer| finish(image.pixels.image(layer, 0).clone()));
        image.pixels = Arc::new(Texture::new(layers));
    }
    plain
}
