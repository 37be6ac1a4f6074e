//! A coat's textures as a texturing property, effects and controllers.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Sampler;
use fourpass_passes::{Map as PassMap, Pass};
use glam::DAffine2;

use super::builder::Builder;
use super::coats::Coat;
use super::keys::{Loop, even_frames};
use super::placement::{Placement, projection};
use super::textures::Picture;
use crate::data::game_path;
use crate::import::surface::is_idle;
use crate::look::{Layer, Look};
use crate::nif::{
    self, Controller, Curves, Drive, Effect, Interpolator, Keys, Layout, Map, Property, Ref, Source, State, Texturing,
    Transform, kind, slot,
};
use crate::recipe::Derived;

/// Made sets are numbered from here, past those that a graph can read, until they are put on a mesh.
const FIRST_MADE_SET: u32 = 4;

impl Builder<'_> {
    pub fn texturing(&mut self, coat: &Coat, layer: &mut Layer, mut texturing: Texturing) -> Result<(), String> {
        let (mut claims, mut controllers) = (Vec::new(), Vec::new());
        for (&slot, pass) in &coat.maps {
            let placement = Placement::of(pass, self.layout)?;
            let picture = self.picture(coat, slot, pass);
            let normal_map = self.normal_map(coat, slot, layer, &picture);
            let frames = self.textures.store(&picture, normal_map.as_ref());
            let frames: Vec<_> = frames.iter().map(|path| self.source(path)).collect();
            let order = picture.image.timeline.as_ref().map(|timeline| (even_frames(timeline), timeline.period));
            let first = order.as_ref().map_or(0, |(order, _)| order[0]);
            let mut map = self.map(pass, frames[first]);
            map.uv_set = self.uv_set(&placement, layer, &mut claims)?;
            if self.layout != Layout::Morrowind && !placement.channels.is_empty() {
                map.transform = Some(self.transform(slot, &placement, &mut controllers)?);
            }
            if let Some((order, period)) = order {
                controllers.push(self.flip(slot, order.into_iter().map(|frame| frames[frame]).collect(), period));
            }
            texturing.set_map(slot, Some(map));
        }
        if !layer.recipe.is_overlay {
            self.idle_maps(coat, &mut texturing);
        }
        if !texturing.slots.is_empty() {
            self.property(layer, kind::TEXTURING, Property::new(0, State::Texturing(texturing)), &controllers);
        }
        for pass in coat.environment.iter().chain(&coat.shadow) {
            let path = self.textures.store(&Picture::of(pass, false), None).swap_remove(0);
            let source = self.source(&path);
            let mut effect = Effect { map: self.map(pass, source), ..Effect::default() };
            if let Ok(projection) = projection(&pass.coords) {
                (effect.kind, effect.coordinates) = (Effect::SHADOW, Effect::PARALLEL);
                (effect.matrix_rows, effect.translation) = projection;
            }
            layer.effects.push(self.nif.push(kind::EFFECT, effect));
        }
        Ok(())
    }

    /// They go back where they still do nothing. Morrowind crashes on a decal that follows an empty one.
    fn idle_maps(&mut self, coat: &Coat, texturing: &mut Texturing) {
        for stated in self.section.records("idle_maps") {
            let slot = stated.whole("slot") as usize;
            let has_gap = slot > slot::DECAL && texturing.map(slot - 1).is_none();
            let fits =
                is_idle(slot, self.layout, coat.environment.is_some()) && !has_gap && texturing.map(slot).is_none();
            let Some(path) = stated.text("game_path") else { continue };
            if !fits {
                let warning = format!("{path:?} in `idle_maps` is left out, since it has no idle slot here");
                self.notes.push(Diagnostic::warning(warning));
                continue;
            }
            let mut map = Map { source: self.source(path), uv_set: stated.whole("set") as u32, ..Map::default() };
            map.set_sampler(Sampler {
                wrap: [stated.choice("wrap_u"), stated.choice("wrap_v")],
                filter: stated.choice("filter"),
            });
            texturing.set_map(slot, Some(map));
            if slot == slot::BUMP {
                let part = |name, i| {
                    stated.vector(name).map_or(0.0, |it| it.parts().get(i).copied().unwrap_or(it.at(0))) as f32
                };
                texturing.luma = std::array::from_fn(|i| part("luma", i));
                texturing.bump_matrix = std::array::from_fn(|i| part("matrix", i));
            }
        }
    }

    fn picture(&self, coat: &Coat, slot: usize, pass: &Pass) -> Picture {
        let picture = Picture::of(pass, slot >= slot::DECAL || (slot <= slot::DARK && coat.uses_alpha));
        let lends_only_alpha = slot <= slot::DARK && pass.combine == fourpass_passes::Combine::Mask;
        if lends_only_alpha { picture.mapped(|[.., alpha]| [255, 255, 255, alpha]) } else { picture }
    }

    /// Oblivion lights a texture only through a normal map, so one of our own always gets one.
    fn normal_map(&mut self, coat: &Coat, slot: usize, layer: &Layer, base: &Picture) -> Option<Picture> {
        (self.rules.target == Layout::Oblivion && slot == slot::BASE && coat.is_lit).then_some(())?;
        let flat = || base.image.game_paths.iter().all(Option::is_none).then(super::normal_map::flat);
        self.normal_map.clone().filter(|_| !layer.recipe.is_overlay).or_else(flat)
    }

    /// A path that the old material had keeps its bytes, whatever they were.
    fn source(&mut self, path: &str) -> Ref {
        if let Some(&source) = self.sources.get(path) {
            return source;
        }
        let old = self.old.into_iter().flat_map(Look::sources).find(|source| game_path(&source.path) == path);
        let stored = old.map_or_else(|| nif::stored(&path.replace('/', "\\")), |old| old.path.clone());
        let source = self.nif.push(kind::SOURCE, Source::external(stored, self.layout));
        self.sources.insert(path.to_owned(), source);
        source
    }

    fn map(&self, pass: &Pass, source: Ref) -> Map {
        let ps2 = ["ps2_l", "ps2_k"].map(|name| self.section.whole(name) as i16);
        let mut map = Map { source, ps2, ..Map::default() };
        if matches!(pass.map, PassMap::Image(_)) {
            map.set_sampler(pass.sampler);
        }
        map
    }

    /// In Morrowind a controller moves a whole UV set, so each motion claims one.
    fn uv_set(
        &mut self,
        placement: &Placement,
        layer: &mut Layer,
        claims: &mut Vec<(Placement, u32)>,
    ) -> Result<u32, String> {
        let mut placement = placement.clone();
        if self.layout != Layout::Morrowind {
            (placement.channels, placement.centre) = Default::default();
        }
        if let Some(&(_, set)) = claims.iter().find(|(claimed, _)| claimed.moves_like(&placement)) {
            return Ok(set);
        }
        let mut set = u32::from(placement.source);
        if placement.still != DAffine2::IDENTITY || layer.recipe.is_overlay || claims.iter().any(|claim| claim.1 == set)
        {
            let made = FIRST_MADE_SET + layer.recipe.derived.len() as u32;
            layer.recipe.derived.push(Derived { set: made, source: set, transform: placement.still });
            set = made;
        }
        if !placement.channels.is_empty() {
            let cycle = Loop::of(&placement.channels)?;
            let curves = Curves(placement.channels.iter().map(|channel| cycle.keys(channel)).collect());
            let controller = Controller::new(
                Drive::Uv { set: set as u16 },
                self.nif.push(kind::UV_DATA, curves),
                cycle.seconds as f32,
            );
            layer.controllers.push(self.nif.push(kind::UV_CONTROLLER, controller));
            self.nif.link_chain(&layer.controllers);
        }
        claims.push((placement, set));
        Ok(set)
    }

    fn transform(
        &mut self,
        slot: usize,
        placement: &Placement,
        controllers: &mut Vec<Ref>,
    ) -> Result<Transform, String> {
        let mut transform = Transform { centre: placement.centre.as_vec2().into(), ..Transform::default() };
        for (member, channel) in placement.channels.iter().enumerate() {
            transform.members[member] = channel.signal.at(0.0) as f32;
            if !channel.signal.is_constant() {
                let cycle = Loop::of(std::slice::from_ref(channel))?;
                let drive = Drive::Transform { is_shader_map: false, slot: slot as u32, member: member as u32 };
                controllers.push(self.controller(
                    kind::TRANSFORM_CONTROLLER,
                    drive,
                    cycle.keys(channel),
                    cycle.seconds,
                ));
            }
        }
        Ok(transform)
    }

    fn flip(&mut self, slot: usize, frames: Vec<Ref>, period: f64) -> Ref {
        let count = frames.len() as f32;
        let drive = Drive::Flip { slot: slot as u32, seconds: period as f32 / count, frames };
        if self.layout != Layout::Oblivion {
            return self.nif.push(kind::FLIP_CONTROLLER, Controller::new(drive, Ref::NONE, period as f32));
        }
        let keys = Keys { numbers: vec![0.0, 0.0, period as f32, count], ..Keys::none(1) };
        self.controller(kind::FLIP_CONTROLLER, drive, keys, period)
    }

    pub fn controller(&mut self, kind: &str, drive: Drive, keys: Keys, seconds: f64) -> Ref {
        let width = keys.width;
        let (data, interpolator) = if width == 1 {
            (kind::FLOAT_DATA, kind::FLOAT_INTERPOLATOR)
        } else {
            (kind::POINT_DATA, kind::POINT_INTERPOLATOR)
        };
        let mut data = self.nif.push(data, Curves(vec![keys]));
        if self.layout == Layout::Oblivion {
            data = self.nif.push(interpolator, Interpolator::keyed(width, data));
        }
        self.nif.push(kind, Controller::new(drive, data, seconds as f32))
    }
}
