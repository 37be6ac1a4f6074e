//! A pass before its texture is baked.

use std::sync::{Arc, LazyLock};

use fourpass_graph::ir::{Expr, Input, Sampler};
use fourpass_image::{AlphaUse, Texture};
use glam::DAffine2;

use super::generators::Matched;
use super::operands::factorised;
use super::poly::{Poly, Rgb, product, rgb};
use super::probes::{POINTS, Plane};
use super::tags::Group;
use super::{Search, Study};
use crate::{Combine, Coords, Map, Motion, Pass, PassImage, Signal, Timeline};

/// A pass's colour or alpha: what comes from its texture, times what the game works out.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    pub texture: Expr<'a>,
    /// `None` if `texture` is the same everywhere.
    pub map: Option<Group>,
    /// Whether `texture` changes with time other than by its stream's motion.
    pub is_timed: bool,
    pub generators: Vec<(Group, Expr<'a>)>,
}

impl<'a> Part<'a> {
    pub fn whole(&self) -> Expr<'a> {
        self.generators.iter().fold(self.texture, |product, it| product * it.1)
    }
}

/// What to put in a texture.
#[derive(Clone, Copy, Debug)]
pub struct Recipe<'a> {
    pub color: Expr<'a>,
    pub alpha: Expr<'a>,
    pub layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Stream(usize),
    Solid,
    /// A function of time laid along U, and read by scrolling.
    Strip,
    /// A function of time as frames of one colour each.
    Frames,
}

#[derive(Clone)]
pub struct Draft<'a> {
    /// Final, but for its slot and anything that `recipe` decides.
    pub pass: Pass,
    pub recipe: Option<Recipe<'a>>,
    pub map: Option<Group>,
    pub parts: (Option<Part<'a>>, Option<Part<'a>>),
    /// The slots that take it, as a set.
    pub slots: u32,
    /// Its real values.
    pub color: [Plane; 3],
    pub alpha: Plane,
}

/// Stands for a texture that is not baked yet.
fn unbaked(alpha: AlphaUse, is_animated: bool) -> Map {
    static PIXELS: LazyLock<Arc<Texture>> = LazyLock::new(|| Arc::new(Texture::new([image::RgbaImage::new(4, 4)])));
    let timeline = is_animated.then(|| Timeline { period: 1.0, steps: vec![(0.0, 0), (0.5, 0)], entity_time: false });
    Map::Image(PassImage {
        pixels: PIXELS.clone(),
        timeline,
        game_paths: Vec::new(),
        source: None,
        label: String::new(),
        alpha,
    })
}

/// Coordinates that run once along a strip in `period` seconds.
pub fn strip_coords(period: f64) -> Coords {
    let scroll = [Signal { rate: 1.0 / period, ..Signal::default() }, Signal::default()];
    Coords { motions: vec![Motion::Affine(DAffine2::ZERO), Motion::Offset(scroll)], ..Coords::default() }
}

impl Study<'_> {
    /// The slots that take a pass, or why none does.
    pub fn slots_for(&self, pass: &mut Pass) -> Result<u32, Option<String>> {
        let (mut slots, mut reason, combine) = (0, None, pass.combine);
        for (index, _) in self.target.slots.iter().enumerate().filter(|(_, slot)| slot.combines.contains(&combine)) {
            pass.slot = index;
            (self.target.check_pass)(pass)
                .map_or_else(|why| _ = reason.get_or_insert_with(|| why.to_string()), |()| slots |= 1 << index);
        }
        if slots == 0 { Err(reason) } else { Ok(slots) }
    }

    /// The coordinates, if some slot can move a texture so.
    pub fn accepted(&self, coords: Coords, sampler: Sampler) -> Result<Coords, String> {
        let mut pass = Pass { map: unbaked(AlphaUse::None, false), coords, ..Pass::plain(Combine::Replace) };
        let mut reason = None;
        for sampler in [sampler, Sampler::default()] {
            for &combine in self.target.slots.iter().flat_map(|slot| slot.combines) {
                (pass.combine, pass.sampler) = (combine, sampler);
                match self.slots_for(&mut pass) {
                    Ok(_) => return Ok(pass.coords),
                    Err(why) => reason = reason.or(why),
                }
            }
        }
        Err(reason.unwrap_or_default())
    }
}

impl<'a> Search<'a> {
    /// The ways to split a polynomial into a texture and generators.
    pub fn parts(&self, poly: &Poly<'a>) -> Vec<Part<'a>> {
        let groups = poly.groups();
        let mut maps = groups.iter().copied().filter(|group| group.is_map());
        let map = maps.next();
        if maps.next().is_some() || groups.contains(&Group::Below) {
            return Vec::new();
        }
        let may_bake_time = groups.contains(&Group::Time) && (map.is_none() || self.grouping.flipbooks);
        let team = Group::Color(Input::TeamColor);
        let may_show_team = self.target.adjusts_texels && map.is_some() && groups.contains(&team);
        let split = |(is_timed, shows_team): (bool, bool)| {
            let in_texture =
                |group: Group| group.is_map() || is_timed && group == Group::Time || shows_team && group == team;
            if groups.iter().all(|&group| in_texture(group)) {
                return Some(Part { texture: poly.expr(self.ir), map, is_timed, generators: Vec::new() });
            }
            let (texture, generators) = poly.separated(in_texture, self.ir, self.probes)?;
            let [generators] = &*generators.terms else { return None };
            let texture = texture.expr(self.ir) * rgb(self.ir, generators.scale);
            Some(Part { texture, map, is_timed, generators: generators.factors.clone() })
        };
        let ways = [(true, (false, false)), (may_show_team, (false, true)), (may_bake_time, (true, may_show_team))];
        ways.into_iter().filter_map(|(is_open, way)| is_open.then(|| split(way))?).collect()
    }

    pub fn grey_parts(&self, poly: &Poly<'a>) -> Vec<Part<'a>> {
        self.parts(poly).into_iter().filter_map(|part| self.grey_part(part)).collect()
    }

    pub fn grey_part(&self, part: Part<'a>) -> Option<Part<'a>> {
        let grey = |&(group, factor): &(Group, Expr<'a>)| Some((group, self.probes.grey(factor)?));
        let generators = part.generators.iter().map(grey).collect::<Option<_>>()?;
        Some(Part { texture: self.probes.grey(part.texture)?, generators, ..part })
    }

    /// The texture's share of a part, once its generator has been matched.
    fn matched(&self, part: Option<&Part<'a>>, is_alpha: bool) -> Option<(Option<Expr<'a>>, Option<Matched<'a>>)> {
        let Some(part) = part else { return Some((None, None)) };
        match *part.generators {
            [] => Some((Some(part.texture), None)),
            [(group, factor)] => {
                let matched = self.generator(group, factor, is_alpha)?;
                Some((Some(part.texture * rgb(self.ir, matched.scale)), Some(matched)))
            }
            _ => None,
        }
    }

    /// The best pass with this colour and alpha that the target accepts. A missing part does not matter.
    pub fn draft(&self, combine: Combine, color: Option<Part<'a>>, alpha: Option<Part<'a>>) -> Option<Draft<'a>> {
        let parts = || color.iter().chain(&alpha);
        let mut maps = parts().filter_map(|part| part.map);
        let map = maps.next();
        if maps.any(|other| Some(other) != map) {
            return None;
        }
        let is_timed = parts().any(|part| part.is_timed);
        if is_timed && map.is_some() && !self.grouping.flipbooks {
            return None;
        }
        let ((color_texture, color_generator), (alpha_texture, alpha_generator)) =
            (self.matched(color.as_ref(), false)?, self.matched(alpha.as_ref(), true)?);
        let base = Pass {
            color: color_generator.as_ref().map(|it| it.generator.clone()),
            alpha: alpha_generator.as_ref().map(|it| it.generator.clone()),
            ..Pass::plain(combine)
        };
        let alpha_use = match combine {
            _ if alpha_texture.is_none_or(|it| self.probes.constant(it).is_some()) => AlphaUse::None,
            Combine::Alpha | Combine::AddAlpha | Combine::Subtract | Combine::Replace => AlphaUse::Opacity,
            _ => AlphaUse::Data,
        };
        let (color_texture, alpha_texture) =
            (color_texture.unwrap_or(self.ir.constant(1.0)), alpha_texture.unwrap_or(self.ir.constant(1.0)));
        let ready = self.ready_made(
            &base,
            map,
            color.is_some().then_some(color_texture),
            alpha.is_some().then_some(alpha_texture),
            alpha_use,
        );
        let to_bake = self.to_bake(&base, map, is_timed, color_texture, alpha_texture, alpha_use);
        let variants = ready.into_iter().map(|pass| (pass, None)).chain(to_bake).flat_map(|(pass, recipe)| {
            let absorbed = absorbed(&pass, color_generator.as_ref(), alpha_generator.as_ref());
            absorbed.into_iter().chain([pass]).map(move |pass| (pass, recipe))
        });
        let in_range = |(pass, _): &(Pass, _)| {
            pass.tint.iter().all(|it| (0.0..=self.target.max_tint + 1e-6).contains(it))
                && (0.0..=1.0 + 1e-6).contains(&pass.opacity)
        };
        let (slots, pass, recipe) = variants.filter(in_range).find_map(|(mut pass, recipe)| {
            let slots =
                self.slots_for(&mut pass).map_err(|why| self.complaint.replace(why.or(self.complaint.take()))).ok()?;
            Some((slots, pass, recipe))
        })?;
        let limited = |texture: Expr, generator: Option<Matched>, most: f32| {
            let generator = self.probes.real(generator.map_or(self.ir.constant(1.0), |it| it.value));
            let (least, most) = if pass.adjust.is_some() { (f32::MIN, f32::MAX) } else { (0.0, most) };
            let texture = self.probes.real(texture);
            [0, 1, 2].map(|c| {
                std::array::from_fn::<_, POINTS, _>(|i| {
                    texture[c][i].clamp(least, most) * generator[c][i].clamp(0.0, 1.0)
                })
            })
        };
        let values = (
            limited(color_texture, color_generator, self.target.max_tint as f32),
            limited(alpha_texture, alpha_generator, 1.0)[0],
        );
        Some(Draft { pass, recipe, map, parts: (color, alpha), slots, color: values.0, alpha: values.1 })
    }

    /// Passes that need no new texture.
    fn ready_made(
        &self,
        base: &Pass,
        map: Option<Group>,
        color: Option<Expr<'a>>,
        alpha: Option<Expr<'a>>,
        alpha_use: AlphaUse,
    ) -> Vec<Pass> {
        let relative = |value: Option<Expr>, to: Expr| value.map_or(Some([1.0; 3]), |it| self.probes.ratio(it, to));
        let one = self.ir.constant(1.0);
        let plain = |map, texel| {
            Some(Pass { map, tint: relative(color, texel)?, opacity: relative(alpha, one)?[0], ..base.clone() })
        };
        let mut passes: Vec<_> = plain(Map::White, one).into_iter().collect();
        match map {
            Some(Group::Stream(stream)) => passes.extend(self.reusing(base, stream, color, alpha, alpha_use)),
            Some(_) => passes.extend(plain(Map::Lightmap, self.ir.input(Input::Lightmap))),
            None => {}
        }
        passes
    }

    /// Passes with a texture of their own: first with their constants in the pass, where an artist can find them.
    fn to_bake(
        &self,
        base: &Pass,
        map: Option<Group>,
        is_timed: bool,
        color: Expr<'a>,
        alpha: Expr<'a>,
        alpha_use: AlphaUse,
    ) -> Vec<(Pass, Option<Recipe<'a>>)> {
        let with_map = |is_animated| Pass { map: unbaked(alpha_use, is_animated), ..base.clone() };
        let layouts = match map {
            Some(Group::Stream(index)) => {
                let stream = &self.tags.streams.all[index];
                let is_bakeable =
                    stream.basis.is_some() && !stream.readers.iter().any(|&val| self.is_borrowed(self.program[val].op));
                let coords =
                    stream.coords.clone().map_err(|why| self.complaint.replace(Some(why))).ok().filter(|_| is_bakeable);
                let sampler = Sampler { filter: stream.sampler.filter, ..Sampler::default() };
                let pass = |coords| Pass { coords, sampler, mip_bias: stream.mip_bias, ..with_map(is_timed) };
                coords.map(|coords| (pass(coords), Layout::Stream(index))).into_iter().collect()
            }
            Some(_) => Vec::new(),
            None if !is_timed => vec![(with_map(false), Layout::Solid)],
            None => vec![
                (Pass { coords: strip_coords(1.0), ..with_map(false) }, Layout::Strip),
                (with_map(true), Layout::Frames),
            ],
        };
        let (opacity, factors) = factorised(alpha);
        let opacity = self.probes.constant(alpha).map_or(opacity[0], |it| it[0]);
        let bare_alpha = if alpha_use == AlphaUse::None { self.ir.constant(1.0) } else { product(self.ir, factors) };
        let is_bare_in_range = self.probes.range(bare_alpha).0 >= 0.0 && self.probes.range(bare_alpha).1 <= 1.0;
        let variants = |(pass, layout): (Pass, Layout)| {
            let apart = (alpha_use == AlphaUse::None && is_bare_in_range)
                .then(|| (Pass { opacity, ..pass.clone() }, Some(Recipe { color, alpha: bare_alpha, layout })));
            let mut inside = pass;
            if let (Map::Image(image), AlphaUse::None) = (&mut inside.map, alpha_use) {
                image.alpha = AlphaUse::Data;
            }
            apart.into_iter().chain([(inside, Some(Recipe { color, alpha, layout }))])
        };
        layouts.into_iter().flat_map(variants).collect()
    }
}

/// The pass with its constants moved into its generators, if any can be.
fn absorbed(pass: &Pass, color: Option<&Matched>, alpha: Option<&Matched>) -> Option<Pass> {
    let moved =
        |matched: Option<&Matched>, constant: Rgb| matched.filter(|_| constant != [1.0; 3])?.absorbing(constant);
    let (color, alpha) = (moved(color, pass.tint), moved(alpha, [pass.opacity; 3]));
    (color.is_some() || alpha.is_some()).then(|| Pass {
        tint: if color.is_some() { [1.0; 3] } else { pass.tint },
        opacity: if alpha.is_some() { 1.0 } else { pass.opacity },
        color: color.or(pass.color.clone()),
        alpha: alpha.or(pass.alpha.clone()),
        ..pass.clone()
    })
}
