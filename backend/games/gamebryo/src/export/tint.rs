//! Tinting an imported material with as few changes as will do.
//!
//! The tint goes into the material's colours. Where those do not reach, or vertex colours take their place, it is baked
//! into a texture. Each step answers `None` if it cannot be taken.

use fourpass_graph::ir::TextureKind;
use fourpass_kit::names::{base_name, file_name, split_extension};
use fourpass_kit::textures::tinted;
use fourpass_nodes::games::gamebryo::Apply;
use image::RgbaImage;

use super::normal_map;
use super::rules::MAPS_UNDER_SPHERE_MAP;
use super::textures::{Companions, MapImage, Textures};
use crate::companions::NORMAL_MAP;
use crate::embedded;
use crate::enums::{APPLY, meaning};
use crate::import::equations::BASE_NODE;
use crate::import::light::{Lighting, source};
use crate::import::{file_stem, surface};
use crate::material::{Draw, NifMaterial};
use crate::nif::{
    self, Colors, Controller, Curves, Drive, Effect, Interpolator, Layout, Map, Ref, Source, State, kind, slot,
};

type Tint = [f64; 3];
const NO_TINT: Tint = [1.0; 3];

pub struct Tinter<'a, 't> {
    pub material: &'a mut NifMaterial,
    pub textures: &'a mut Textures<'t>,
}

impl<'t> Tinter<'_, 't> {
    /// `glow` is for the glow map, and `color` for all else.
    pub fn tint(&mut self, color: Tint, glow: Tint) -> Option<()> {
        color.iter().chain(&glow).all(|&part| part <= 1.0).then_some(())?;
        if glow != NO_TINT && self.map(slot::GLOW).is_some() {
            self.bake_slot(slot::GLOW, glow)?;
        }
        if color == NO_TINT {
            return Some(());
        }
        self.bake_effects(color, &[Effect::ENVIRONMENT, Effect::FOG])?;
        let is_in_colors = match surface::apply(self.material, self.draw()) {
            _ if self.is_openmw() => self.tint_lit_textures(color)?,
            Apply::Replace => self.tint_textures(color).map(|()| false)?,
            Apply::Decal => {
                (self.lighting().source == source::IGNORE).then(|| self.tint_colors(color))?;
                self.bake_slot(slot::BASE, color).map(|()| true)?
            }
            _ => self.tint_lit_textures(color)?,
        };
        // OpenMW has one decal, and lights it.
        let decals = if self.is_openmw() { usize::from(!is_in_colors) } else { slot::MAX_DECALS };
        for decal in slot::DECAL..slot::DECAL + decals {
            if self.map(decal).is_some() {
                self.bake_slot(decal, color)?;
            }
        }
        Some(())
    }

    /// Tints only the texture that this node of the import reads.
    pub fn tint_map(&mut self, node: &str, tint: Tint) -> Option<()> {
        tint.iter().all(|part| (0.0..=1.0).contains(part)).then_some(())?;
        let slot = match node {
            BASE_NODE => slot::BASE,
            "dark" => slot::DARK,
            "detail" => slot::DETAIL,
            "gloss" => slot::GLOSS,
            "glow" => slot::GLOW,
            "environment" => return self.bake_effects(tint, &[Effect::ENVIRONMENT]),
            _ => slot::DECAL + node.strip_prefix("decal")?.parse::<usize>().ok()?,
        };
        self.bake_slot(slot, tint)
    }

    fn draw(&self) -> &Draw {
        &self.material.draws[0]
    }

    fn is_openmw(&self) -> bool {
        self.material.layout() == Layout::Morrowind
    }

    fn lighting(&self) -> Lighting {
        Lighting::of(self.material, self.draw())
    }

    fn map(&self, slot: usize) -> Option<Map> {
        self.material.texturing(self.draw()).map(slot).copied()
    }

    fn set_map(&mut self, slot: usize, map: Map) {
        if let State::Texturing(texturing) = &mut self.material.edit_property(kind::TEXTURING).state {
            texturing.set_map(slot, Some(map));
        }
    }

    /// Tints the product of the light and the maps that multiply. Returns whether the colours have taken the tint.
    fn tint_lit_textures(&mut self, tint: Tint) -> Option<bool> {
        let lighting = self.lighting();
        // The engine clamps the lit colour. If it does so already, dimmer colours would answer to light in another way.
        let is_clamped = lighting.is_lit() && (0..3).any(|i| tint[i] < 1.0 && brightest(&lighting, i) > 1.0 + 1e-6);
        if lighting.source == source::IGNORE && !(is_clamped && self.bakeable_slot().is_some()) {
            self.tint_colors(tint);
            return Some(true);
        }
        self.tint_textures(tint).map(|()| false)
    }

    /// Tints the product of the maps that multiply.
    fn tint_textures(&mut self, tint: Tint) -> Option<()> {
        match self.bakeable_slot() {
            Some(slot) => self.bake_slot(slot, tint),
            None => self.add_solid_map(tint),
        }
    }

    fn bakeable_slot(&self) -> Option<usize> {
        [slot::BASE, slot::DARK, slot::DETAIL].into_iter().find(|&slot| self.can_bake(slot))
    }

    fn tint_colors(&mut self, tint: Tint) {
        let lighting = self.lighting();
        let factor = |i: usize| if tint[i] < 1.0 { tint[i] / brightest(&lighting, i).max(1.0) } else { tint[i] };
        let factors = [0, 1, 2].map(|i| factor(i) as f32);
        self.scale_color(Colors::EMISSIVE, factors);
        // A surface whose emissive colour was full would begin to take light.
        let reflected = if lighting.takes_light && !lighting.is_lit() { [0.0; 3] } else { factors };
        self.scale_color(Colors::AMBIENT, reflected);
        self.scale_color(Colors::DIFFUSE, reflected);
    }

    /// Multiplies one of the material's colours, and its keys.
    fn scale_color(&mut self, index: usize, factors: [f32; 3]) {
        let scale = |color: &mut [f32]| color.iter_mut().zip(factors).for_each(|(part, factor)| *part *= factor);
        let property = self.material.edit_property(kind::MATERIAL);
        if let State::Material(colors) = &mut property.state {
            scale(&mut colors.rgb[index]);
        }
        let first = property.named.controller;
        let nif = &mut self.material.nif;
        for link in nif.chain(first).unwrap_or_default() {
            let Some(controller) = nif.get::<Controller>(link).filter(|it| it.drive == Drive::Color(index as u16))
            else {
                continue;
            };
            let (controller, interpolator) = (controller.clone(), nif.get::<Interpolator>(controller.data).cloned());
            let mut data = interpolator.as_ref().map_or(controller.data, |interpolator| interpolator.data);
            // Two colours may share their keys, so each gets a copy.
            if let Some(mut curves) = nif.get::<Curves>(data).cloned() {
                curves.0.iter_mut().for_each(|keys| keys.scale(&factors));
                let kind = nif.kind(data).to_owned();
                data = nif.add(&kind, curves);
            }
            match interpolator {
                Some(Interpolator { mut value, .. }) => {
                    if value[0] != f32::MIN {
                        scale(&mut value);
                    }
                    nif.replace(controller.data, Interpolator { value, data });
                }
                None => nif.replace(link, Controller { data, ..controller }),
            }
        }
    }

    /// Puts a texture of one colour in a free slot that multiplies. Oblivion is known to draw only the first.
    fn add_solid_map(&mut self, tint: Tint) -> Option<()> {
        let slots =
            if self.textures.target == Layout::Oblivion { &[slot::BASE][..] } else { &[slot::BASE, slot::DARK] };
        let slot = *slots.iter().find(|&&slot| self.map(slot).is_none())?;
        // A first base map would bring the apply mode into play, and in OpenMW a sphere map leaves room for few maps.
        let modulates = meaning(&APPLY, self.material.texturing(self.draw()).apply) == Apply::Modulate;
        let is_crowded = self.is_openmw()
            && self.material.effects(self.draw()).next().is_some()
            && self.material.texturing(self.draw()).maps().count() >= MAPS_UNDER_SPHERE_MAP;
        ((modulates || slot != slot::BASE) && !is_crowded).then(|| self.put_solid_map(slot, tint))
    }

    fn put_solid_map(&mut self, slot: usize, tint: Tint) {
        let [red, green, blue] = tint.map(|part| (part * 255.0).round() as u8);
        let picture = MapImage::solid("solid", [red, green, blue, 255]);
        let source = self.store(&picture, Ref::NONE, slot == slot::BASE);
        self.set_map(slot, Map { source, ..Map::default() });
    }

    /// The controllers that flip a slot, each with its frames.
    fn flips(&self, wanted: usize) -> Vec<(Ref, Vec<Ref>)> {
        let (nif, property) = (&self.material.nif, self.material.property(self.draw(), kind::TEXTURING));
        let chain = property.and_then(|property| nif.chain(property.named.controller).ok()).unwrap_or_default();
        let frames = |link| match &nif.get::<Controller>(link)?.drive {
            Drive::Flip { slot, frames, .. } if *slot as usize == wanted => Some((link, frames.clone())),
            _ => None,
        };
        chain.into_iter().filter_map(frames).collect()
    }

    /// Whether the graph has the pixels of all that the slot shows.
    fn can_bake(&self, slot: usize) -> bool {
        let mut shown: Vec<_> = self.flips(slot).into_iter().flat_map(|(_, frames)| frames).collect();
        if shown.is_empty() {
            shown.extend(self.map(slot).map(|map| map.source));
        }
        self.map(slot).is_some() && shown.iter().all(|&source| self.pixels(source).is_some())
    }

    fn bake_slot(&mut self, slot: usize, tint: Tint) -> Option<()> {
        let (map, is_base) = (self.map(slot).filter(|_| self.can_bake(slot))?, slot == slot::BASE);
        for (link, old_frames) in self.flips(slot) {
            let baked = old_frames.into_iter().map(|source| self.baked(Map { source, ..map }, tint, is_base));
            let baked = baked.collect::<Option<_>>()?;
            if let Some(Controller { drive: Drive::Flip { frames, .. }, .. }) = self.material.nif.edit(link) {
                *frames = baked;
            }
        }
        // The graph lacks a texture that only stands in for its frames.
        if let Some(source) = self.baked(map, tint, is_base) {
            self.set_map(slot, Map { source, ..map });
        }
        Some(())
    }

    /// Sphere maps and fog maps come after the light. OpenMW draws no other effect.
    fn bake_effects(&mut self, tint: Tint, kinds: &[u32]) -> Option<()> {
        for link in self.draw().effects.clone() {
            let effect = self.material.nif.get::<Effect>(link)?;
            let is_shown = match effect.kind {
                Effect::ENVIRONMENT => !self.is_openmw() || effect.coordinates == Effect::SPHERE_MAP,
                other => other == Effect::FOG && !self.is_openmw(),
            };
            let (map, is_reflection) = (effect.map, effect.kind == Effect::ENVIRONMENT);
            if !is_shown || !kinds.contains(&effect.kind) || !effect.is_on || map.source == Ref::NONE {
                continue;
            }
            match self.baked(map, tint, false) {
                Some(source) => self.material.nif.edit::<Effect>(link)?.map.source = source,
                None if is_reflection => self.tint_gloss(tint)?,
                None => return None,
            }
        }
        Some(())
    }

    /// The gloss map multiplies the reflection. OpenMW 0.47 has none, so there none is added.
    fn tint_gloss(&mut self, tint: Tint) -> Option<()> {
        match self.map(slot::GLOSS) {
            Some(_) => self.bake_slot(slot::GLOSS, tint),
            None => (!self.is_openmw()).then(|| self.put_solid_map(slot::GLOSS, tint)),
        }
    }

    /// Import saves an image that lies inside the model under its name there.
    fn pixels(&self, source: Ref) -> Option<&'t RgbaImage> {
        let path = self.material.path(source);
        let saved = format!("{}.png", split_extension(&path).0);
        let mut images = self.textures.job.images().into_iter().filter(|_| embedded::is_name(&path));
        let inside = images.find(|image| image.reference.file.as_deref().is_some_and(|file| file_name(file) == saved));
        inside.or_else(|| self.textures.image_at(&path)).filter(|image| image.kind == TextureKind::Flat)?.pixels()
    }

    /// The source block of a tinted copy of the map's texture.
    fn baked(&mut self, map: Map, [red, green, blue]: Tint, is_base: bool) -> Option<Ref> {
        let pixels = tinted(self.pixels(map.source)?, [red, green, blue, 1.0], false);
        let path = self.material.path(map.source);
        let label = file_stem(split_extension(base_name(&path)).0).replace(|letter: char| !letter.is_ascii(), "x");
        Some(self.store(&MapImage::exact(&label, pixels, map.wrap()), map.source, is_base))
    }

    /// Ships a picture, and gives a source block for it that is otherwise like `old`.
    fn store(&mut self, picture: &MapImage, old: Ref, is_base: bool) -> Ref {
        let mut companions = Companions::default();
        if is_base {
            self.textures.old_base = (old != Ref::NONE).then(|| self.material.path(old));
            companions.inherited = self.textures.old_companions();
            let has_normals = companions.inherited.iter().any(|&(ending, _)| ending == NORMAL_MAP);
            if self.textures.target == Layout::Oblivion && surface::is_lit(self.material) && !has_normals {
                companions.flat_normal_map = Some(normal_map::flat(surface::has_highlights(self.material)));
            }
        }
        let path = nif::stored_path(&self.textures.store(picture, &companions).swap_remove(0));
        let nif = &mut self.material.nif;
        let known = nif.refs().find(|&link| nif.get::<Source>(link).is_some_and(|source| source.path == path));
        known.unwrap_or_else(|| {
            let mut source = nif.get::<Source>(old).cloned().unwrap_or(Source::external(Vec::new(), nif.version()));
            source.path = path;
            nif.add(kind::SOURCE, source)
        })
    }
}

/// The most that channel `i` of the lit colour reaches under neutral light, before it is clamped.
fn brightest(lighting: &Lighting, i: usize) -> f64 {
    let reflected = if lighting.is_lit() { lighting.peak(Colors::DIFFUSE, i) } else { 0.0 };
    reflected + lighting.peak(Colors::EMISSIVE, i)
}
