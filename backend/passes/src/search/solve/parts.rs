//! Splitting a pass's colour or alpha into what its texture holds and what the game works out.

use fourpass_graph::ir::{Builder, Expr, Input};

use crate::Target;
use crate::analyse::probes::Probes;
use crate::analyse::tags::{Group, Tags};
use crate::search::poly::{Poly, quotient, rgb};

/// A pass's colour or alpha: its texture, times its generators.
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
    pub fn black(ir: &'a Builder) -> Self {
        Self { texture: ir.constant(0.0), map: None, is_timed: false, generators: Vec::new() }
    }

    pub fn whole(&self) -> Expr<'a> {
        self.generators.iter().fold(self.texture, |product, &(_, generator)| product * generator)
    }
}

#[derive(Clone, Copy)]
pub struct Splitter<'a> {
    pub ir: &'a Builder,
    pub probes: &'a Probes<'a>,
    pub target: &'static Target,
    flipbooks: bool,
}

const TEAM: Group = Group::Color(Input::TeamColor);

impl<'a> Splitter<'a> {
    pub fn new(tags: &'a Tags<'a>, target: &'static Target) -> Self {
        Self { ir: tags.analysis.ir, probes: &tags.analysis.probes, target, flipbooks: tags.grouping.flipbooks }
    }

    /// The ways to split a polynomial, with the least in the texture first. None if it reads two maps.
    pub fn parts(&self, poly: &Poly<'a>) -> Vec<Part<'a>> {
        let groups = poly.groups();
        let mut maps = groups.iter().copied().filter(|group| group.is_map());
        let map = maps.next();
        if maps.next().is_some() || groups.contains(&Group::Below) {
            return Vec::new();
        }
        let split = |is_timed: bool, shows_team: bool| {
            let in_texture =
                |group: Group| group.is_map() || is_timed && group == Group::Time || shows_team && group == TEAM;
            if groups.iter().all(|&group| in_texture(group)) {
                return Some(Part { texture: poly.expr(self.ir), map, is_timed, generators: Vec::new() });
            }
            let (texture, generators) = poly.separated(in_texture, self.ir, self.probes)?;
            let [generators] = &*generators.terms else { return None };
            let texture = texture.expr(self.ir) * rgb(self.ir, generators.scale);
            Some(Part { texture, map, is_timed, generators: generators.factors.clone() })
        };
        let mut parts = Vec::from_iter(split(false, false));
        let may_show_team = self.target.mixes_team_color && map.is_some() && groups.contains(&TEAM);
        if may_show_team {
            parts.extend(split(false, true));
        }
        // Time alone fits in a strip. With a map, it takes frames.
        if groups.contains(&Group::Time) && (map.is_none() || self.flipbooks) {
            parts.extend(split(true, may_show_team));
        }
        parts
    }

    /// Those of the [`parts`](Self::parts) that are one number, and so can be an alpha.
    pub fn grey_parts(&self, poly: &Poly<'a>) -> Vec<Part<'a>> {
        self.parts(poly).into_iter().filter_map(|part| self.grey(part)).collect()
    }

    pub fn grey(&self, mut part: Part<'a>) -> Option<Part<'a>> {
        for (_, generator) in &mut part.generators {
            *generator = self.probes.grey(*generator)?;
        }
        Some(Part { texture: self.probes.grey(part.texture)?, ..part })
    }

    /// The colours that give `premultiplied` when multiplied by `cover`.
    pub fn uncovered(&self, premultiplied: &Poly<'a>, cover: &Part<'a>) -> Vec<Part<'a>> {
        let mut rest = premultiplied.clone();
        for &(group, generator) in &cover.generators {
            for term in &mut rest.terms {
                let Some(divided) = term.divided(group, generator, self.probes) else { return Vec::new() };
                *term = divided;
            }
        }
        let mut colors = self.parts(&rest);
        for color in &mut colors {
            color.texture = match quotient(color.texture, cover.texture, self.probes) {
                Some((scale, exact)) => exact * rgb(self.ir, scale),
                None => color.texture / cover.texture,
            };
            color.map = color.map.or(cover.map);
            color.is_timed |= cover.is_timed;
        }
        colors
    }
}
