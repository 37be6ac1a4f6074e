//! Dealing passes out to shapes. The first shape takes what its slots can hold, and each pass that is left gets
//! an overlay: a copy of the shape that blends over it.

use std::collections::BTreeMap;

use fourpass_graph::Surface;
use fourpass_graph::surface::{BlendState, Factor, Lighting};
use fourpass_passes::{Combine, Generator, Map, Pass, Source};
use glam::DAffine2;

use super::placement::Placement;
use super::rules::{Rules, permit, unknown_to_oblivion_with_help};
use crate::enums::reads_alpha;
use crate::nif::{Layout, slot};

const CLASH: &str = "vertex colours replace the material's colour and alpha, so they cannot go with a pulse, or with a \
                     tint on a texture that is missing";
pub const SECOND_SET: &str = "a second UV set, which a turned or skewed texture needs too";

/// What one shape draws. The tint and opacity of a pass in it are to be baked into its texture.
#[derive(Clone, Debug)]
pub struct Coat {
    /// By slot number.
    pub maps: BTreeMap<usize, Pass>,
    pub environment: Option<Pass>,
    pub shadow: Option<Pass>,
    /// These four make the lit colour.
    pub tint: [f64; 3],
    pub color: Option<Generator>,
    pub opacity: f64,
    pub alpha: Option<Generator>,
    pub blend: BlendState,
    pub uses_alpha: bool,
    pub is_lit: bool,
    rules: Rules,
}

/// Whether it is one colour, which a tiny texture can hold.
pub fn is_solid(pass: &Pass) -> bool {
    matches!(pass.map, Map::White) && pass.color.is_none()
}

pub fn is_vertex(generator: &Option<Generator>) -> bool {
    matches!(generator, Some(Generator::Template { .. }))
}

fn is_sphere_map(pass: &Pass) -> bool {
    matches!((&pass.map, &pass.coords.source), (Map::Image(_), Source::Environment(_)))
}

fn is_gloss(pass: &Pass) -> bool {
    matches!((&pass.map, &pass.coords.source, &pass.color), (Map::Image(_), Source::Uv(_), None))
}

fn flips(pass: &Pass) -> bool {
    matches!(&pass.map, Map::Image(image) if image.timeline.is_some())
}

/// Whether the first shape can show it without a second UV set.
pub fn lies_on_first_set(pass: &Pass) -> bool {
    Placement::of(pass, Layout::Oblivion).is_ok_and(|it| it.source == 0 && it.still == DAffine2::IDENTITY)
}

/// Whether we have its pixels.
fn can_bake(pass: &Pass) -> bool {
    !matches!(&pass.map, Map::Image(image) if image.pixels.is_placeholder())
}

fn is_same(a: &Option<Generator>, b: &Option<Generator>) -> bool {
    match (a, b) {
        (Some(Generator::Signal(a)), Some(Generator::Signal(b))) => a == b,
        _ => a.is_some() == b.is_some() && is_vertex(a) == is_vertex(b),
    }
}

fn times(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|i| a[i] * b[i])
}

/// Its texture alone.
fn bare(pass: &Pass) -> Pass {
    Pass { tint: [1.0; 3], color: None, opacity: 1.0, alpha: None, ..pass.clone() }
}

/// The pass that changes nothing.
pub fn white() -> Pass {
    Pass::plain(Combine::Replace)
}

impl Coat {
    /// A shape that draws `pass` alone.
    fn of(pass: &Pass, blend: BlendState, uses_alpha: bool, is_lit: bool, rules: Rules) -> Self {
        let mut coat = Self {
            maps: BTreeMap::new(),
            environment: None,
            shadow: None,
            tint: pass.tint,
            color: pass.color.clone(),
            opacity: if uses_alpha { pass.opacity } else { 1.0 },
            alpha: pass.alpha.clone().filter(|_| uses_alpha),
            blend,
            uses_alpha,
            is_lit,
            rules,
        };
        if is_sphere_map(pass) {
            (coat.environment, coat.tint) = (Some(Pass { tint: pass.tint, ..bare(pass) }), [0.0; 3]);
        } else if !matches!(pass.map, Map::White) {
            coat.maps.insert(slot::BASE, bare(pass));
        }
        coat
    }

    /// Whether vertex colours take the place of the diffuse colour and of alpha. Nothing else gives their alpha.
    pub fn is_vertex_lit(&self) -> bool {
        is_vertex(&self.alpha) || (is_vertex(&self.color) && self.is_lit)
    }

    pub fn decals(&self) -> usize {
        self.maps.range(slot::DECAL..).count()
    }

    /// Whether it shows nothing but its sphere map.
    fn is_chrome(&self) -> bool {
        self.environment.is_some() && self.maps.is_empty() && self.tint == [0.0; 3]
    }

    fn has_additions(&self) -> bool {
        self.environment.is_some() || self.maps.contains_key(&slot::GLOW)
    }

    /// The shape with one more pass, or two for a mask, if it has room.
    fn with(&self, passes: &[Pass], may_overlay: bool) -> Option<Self> {
        let mut coat = self.clone();
        let takes_decal = !(self.rules.shuns_decals && self.is_lit && may_overlay);
        match passes {
            [gloss, environment] => {
                let is_plain = gloss.color.is_none() && environment.combine == Combine::MaskedAdd;
                (is_plain && is_sphere_map(environment) && coat.environment.is_none()).then_some(())?;
                coat.maps.insert(slot::GLOSS, gloss.clone());
                coat.environment = Some(environment.clone());
            }
            [pass] => match pass.combine {
                Combine::Add if is_sphere_map(pass) => coat.environment.replace(pass.clone()).is_none().then_some(())?,
                Combine::Add if pass.color.is_none() => coat.put(slot::GLOW, pass.clone())?,
                Combine::Modulate if coat.is_chrome() && is_gloss(pass) => coat.put(slot::GLOSS, pass.clone())?,
                _ if coat.has_additions() || is_sphere_map(pass) => return None,
                Combine::Modulate | Combine::Modulate2x => coat.multiply(pass)?,
                Combine::Alpha if pass.color.is_none() && takes_decal => coat.add_decal(pass)?,
                _ => return None,
            },
            _ => return None,
        }
        Some(coat)
    }

    /// The rule that it breaks, if any. Only an overlay can be given a first UV set of its own.
    fn breach(&self, is_first: bool) -> Option<String> {
        let mut others = self.maps.range(slot::BASE + 1..).map(|(_, pass)| pass);
        if self.rules.flips_only_base && others.clone().any(flips) {
            return Some(format!(
                "OpenMW flips only a shape's base texture (`{}: true` in `surface.gamebryo` flips another, for \
                 Morrowind's own engine)",
                permit::FLIP_ANY_SLOT
            ));
        }
        if !self.rules.has_one_texture {
            return None;
        }
        if others.next().or(self.environment.as_ref()).or(self.shadow.as_ref()).is_some() {
            return Some(unknown_to_oblivion_with_help("a second texture on a shape"));
        }
        (is_first && !self.maps.values().all(lies_on_first_set)).then(|| unknown_to_oblivion_with_help(SECOND_SET))
    }

    fn put(&mut self, slot: usize, pass: Pass) -> Option<()> {
        self.maps.insert(slot, pass).is_none().then_some(())
    }

    fn multiply(&mut self, pass: &Pass) -> Option<()> {
        let is_openmw = self.rules.is_openmw();
        let is_light = matches!(pass.map, Map::White) && pass.combine == Combine::Modulate;
        (self.decals() == 0 || (is_light && is_openmw)).then_some(())?;
        // Gamebryo clamps after the detail map, which is before the material's colour could dim anything.
        let is_ours =
            |pass: &Pass| !matches!(&pass.map, Map::Image(image) if image.game_paths.iter().any(Option::is_some));
        if pass.combine == Combine::Modulate2x && !is_openmw && self.maps.values().all(is_ours) {
            self.bake_tint()?;
        }
        self.tint = times(self.tint, pass.tint);
        if let Some(generator) = &pass.color {
            self.color.replace(generator.clone()).is_none().then_some(())?;
        }
        match pass.coords.source {
            _ if is_light => Some(()),
            _ if pass.combine == Combine::Modulate2x => self.put(slot::DETAIL, bare(pass)),
            Source::Planar { .. } => self.shadow.replace(bare(pass)).is_none().then_some(()),
            _ if self.maps.contains_key(&slot::BASE) => self.put(slot::DARK, bare(pass)),
            _ => self.put(slot::BASE, bare(pass)),
        }
    }

    fn add_decal(&mut self, pass: &Pass) -> Option<()> {
        let mut decal = Pass { alpha: None, ..pass.clone() };
        if self.rules.is_openmw() {
            (self.decals() == 0 && self.color.is_none()).then_some(())?;
            self.bake_tint()?;
            if !self.uses_alpha {
                (self.opacity, self.alpha) = (pass.opacity, pass.alpha.clone());
            } else if pass.opacity > self.opacity {
                self.bake_opacity()?;
            }
            is_same(&self.alpha, &pass.alpha).then_some(())?;
            decal.opacity /= self.opacity;
        } else {
            (self.decals() < slot::MAX_DECALS && pass.alpha.is_none()).then_some(())?;
        }
        self.put(slot::DECAL + self.decals(), decal)
    }

    /// One of `slots` whose texture can be changed, or else a new white one.
    fn bakeable(&mut self, slots: &[usize]) -> Option<&mut Pass> {
        let taken = slots.iter().find(|slot| self.maps.get(slot).is_some_and(can_bake));
        let slot = taken.or_else(|| [slot::BASE, slot::DARK].iter().find(|slot| !self.maps.contains_key(slot)))?;
        Some(self.maps.entry(*slot).or_insert_with(white))
    }

    fn bake_tint(&mut self) -> Option<()> {
        let tint = std::mem::replace(&mut self.tint, [1.0; 3]);
        if tint != [1.0; 3] {
            let pass = self.bakeable(&[slot::BASE, slot::DARK, slot::DETAIL])?;
            pass.tint = times(pass.tint, tint);
        }
        Some(())
    }

    fn bake_opacity(&mut self) -> Option<()> {
        let opacity = std::mem::replace(&mut self.opacity, 1.0);
        if opacity != 1.0 && self.uses_alpha {
            self.bakeable(&[slot::BASE])?.opacity *= opacity;
        }
        Some(())
    }

    /// The finished shape, or why the engine cannot draw it.
    fn settled(self, is_first: bool) -> Result<Self, String> {
        let coat = self.with_constants_baked().ok_or(CLASH)?;
        coat.breach(is_first).map_or(Ok(coat), Err)
    }

    /// Vertex colours replace the material's, so with them its tint and opacity must go into textures.
    fn with_constants_baked(mut self) -> Option<Self> {
        let (tint, opacity) = (self.tint, self.opacity);
        if self.is_vertex_lit() {
            [&self.color, &self.alpha].iter().all(|it| it.is_none() || is_vertex(it)).then_some(())?;
            self.bake_opacity()?;
        }
        if self.is_vertex_lit() || is_vertex(&self.color) {
            self.bake_tint()?;
        }
        if let Some(decal) = self.maps.get_mut(&slot::DECAL).filter(|_| self.rules.is_openmw()) {
            decal.tint = if self.tint == tint { decal.tint } else { times(decal.tint, tint) };
            decal.opacity *= if self.opacity == opacity { 1.0 } else { opacity };
        }
        let is_ready = |pass: &Pass| can_bake(pass) || (pass.tint == [1.0; 3] && pass.opacity == 1.0);
        self.maps.values().chain(&self.environment).all(is_ready).then_some(self)
    }

    fn overlay(passes: &[Pass], is_lit: bool, rules: Rules) -> Option<Self> {
        use Factor::*;
        let pass = passes.last()?;
        let (source, destination) = match pass.combine {
            Combine::Alpha | Combine::MaskedAlpha => (SrcAlpha, OneMinusSrcAlpha),
            Combine::Add | Combine::MaskedAdd => (One, One),
            Combine::AddAlpha => (SrcAlpha, One),
            Combine::Modulate => (DstColor, Zero),
            Combine::Modulate2x => (DstColor, SrcColor),
            Combine::Brighten => (DstColor, One),
            Combine::Premultiplied => (One, OneMinusSrcAlpha),
            Combine::Screen => (One, OneMinusSrcColor),
            Combine::AddAndModulate => (One, SrcColor),
            Combine::Invert => (OneMinusDstColor, Zero),
            _ => return None,
        };
        let blend = BlendState::new(source, destination);
        // Only a layer that covers what is below takes light itself.
        let is_lit = is_lit && destination == OneMinusSrcAlpha;
        let mut coat = Self::of(pass, blend, reads_alpha(blend), is_lit, rules);
        match passes {
            [mask, _] if pass.combine == Combine::MaskedAlpha => coat.mask_alpha(mask)?,
            [mask, _] if is_sphere_map(pass) => mask.color.is_none().then(|| coat.put(slot::GLOSS, mask.clone()))??,
            [mask, _] => coat.multiply(&Pass { combine: Combine::Modulate, ..mask.clone() })?,
            _ => {}
        }
        Some(coat)
    }

    /// Takes its alpha from `mask` alone. The dark map's alpha multiplies the base map's.
    fn mask_alpha(&mut self, mask: &Pass) -> Option<()> {
        (self.opacity, self.alpha) = (mask.opacity, mask.alpha.clone());
        if let Some(Pass { map: Map::Image(image), .. }) = self.maps.get_mut(&slot::BASE) {
            image.alpha = fourpass_image::AlphaUse::None;
        }
        if !mask.reads_texture_alpha() {
            return Some(());
        }
        let slot = if self.maps.contains_key(&slot::BASE) { slot::DARK } else { slot::BASE };
        can_bake(mask).then(|| self.put(slot, Pass { combine: Combine::Mask, ..bare(mask) }))?
    }
}

/// Whether an overlay can lie on this surface. It sees the frame buffer, not the shape below it, and only in later
/// versions can it be kept to where that shape was drawn.
pub fn takes_overlay(surface: &Surface, rules: Rules, adds: bool) -> bool {
    let cuts = surface.alpha_cutoff > 0.0;
    let is_solid = surface.blend == BlendState::OPAQUE && !(cuts && rules.is_openmw());
    is_solid || (adds && surface.blend == BlendState::new(Factor::One, Factor::One) && !cuts)
}

/// Whether the picture depends on the order in which these overlays are drawn.
pub fn order_matters(overlays: &[Coat]) -> bool {
    let adds = |coat: &Coat| coat.blend.destination == Factor::One && coat.blend.source != Factor::DstColor;
    let multiplies = |coat: &Coat| coat.blend.source == Factor::DstColor;
    overlays.len() > 1 && !overlays.iter().all(adds) && !overlays.iter().all(multiplies)
}

/// The shapes that draw `passes`, the first of which replaces.
pub fn deal(passes: &[Pass], surface: &Surface, rules: Rules) -> Result<Vec<Coat>, String> {
    let is_lit = surface.lighting != Lighting::Unlit;
    let uses_alpha = surface.alpha_cutoff > 0.0 || reads_alpha(surface.blend);
    let mut rest = passes.to_vec();
    let first = match rest.first_mut().filter(|first| first.combine == Combine::Replace) {
        // An overlay has UVs of its own, so it multiplies a white shape.
        Some(first)
            if rules.has_one_texture
                && !lies_on_first_set(first)
                && !uses_alpha
                && takes_overlay(surface, rules, false) =>
        {
            first.combine = Combine::Modulate;
            white()
        }
        Some(_) => rest.remove(0),
        None => white(),
    };
    let mut main = Coat::of(&first, surface.blend, uses_alpha, is_lit, rules);
    let mut overlays: Vec<Coat> = Vec::new();
    for group in rest.chunk_by(|mask, _| mask.combine == Combine::Mask) {
        let adds = matches!(group[group.len() - 1].combine, Combine::Add | Combine::MaskedAdd | Combine::AddAlpha);
        let may_overlay = takes_overlay(surface, rules, adds);
        let may_pass_overlays = overlays.iter().all(|overlay| adds && overlay.blend.destination == Factor::One);
        match may_pass_overlays.then(|| main.with(group, may_overlay)).flatten() {
            Some(fuller) if fuller.clone().settled(true).is_ok() => main = fuller,
            _ if may_overlay => overlays.push(Coat::overlay(group, is_lit, rules).ok_or(CLASH)?.settled(false)?),
            fuller => {
                let why = fuller.and_then(|it| it.breach(true));
                return Err(no_overlay(why.as_deref().unwrap_or("a layer has no free texture slot")));
            }
        }
    }
    Ok(std::iter::once(main.settled(true)?).chain(overlays).collect())
}

/// Adds to the reason why a layer has no slot the reason why it has no overlay.
pub fn no_overlay(why: &str) -> String {
    format!("{why}, and a see-through surface cannot take an overlay")
}
