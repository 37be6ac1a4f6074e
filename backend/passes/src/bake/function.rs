//! What is to be baked, as a function of a place in its stream's coordinates and of time.
//!
//! The program computes it from UVs and clocks. To read it at a given place, the stream's coordinates are solved for
//! the numbers that they are made from, and those are put into a copy of the program.

use fourpass_graph::ir::{Binary, Builder, Expr, Input, Op, Program, TextureId, Val, WaveShape, Wrap};
use fourpass_render::texture;
use glam::DMat2;
use rustc_hash::FxHashMap;

use crate::Signal;
use crate::analyse::Analysis;
use crate::analyse::coords::{Pair, drift};
use crate::analyse::forms::{Form, Kind};
use crate::analyse::operands::{Scalar, behind, components, operands};
use crate::analyse::reads::{Read, coarsest_first, leading_pair};
use crate::analyse::tags::{Group, Tag, Tags};
use crate::analyse::tile::Tile;
use crate::search::Obstacle;
use crate::search::solve::draft::Domain;
use crate::tuning::bake::STRIP_LEAD;

pub struct TextureFunction<'p> {
    pub program: &'p Program,
    /// RGBA.
    pub root: Val,
    /// The instructions that `root` is made from.
    pub behind: Vec<Val>,
    /// The coordinates that places are given in. `None` if it is the same everywhere.
    pub basis: Option<Pair>,
    /// The value whose node is named if it cannot be baked.
    pub culprit: Val,
    /// Whether anything but images at plain tilings goes into it.
    pub has_pattern: bool,
    /// Whether it changes with time other than by the frames of its images.
    pub changes_freely: bool,
    /// The layer operand and the frame count of each read of an image that has frames.
    pub frame_reads: Vec<(Val, usize)>,
    /// Whether its colour was divided by its alpha, and so means nothing where that is 0.
    pub divides: bool,
    /// Whether its texture must cover the unit square exactly.
    pub is_untransformed: bool,
    /// Whether U is time.
    pub is_strip: bool,
    /// The numbers that the basis is made from: each is one of two unknowns, or 0.
    unknowns: FxHashMap<Scalar, Option<usize>>,
    /// The unknowns are `inverse * (place - drift)`.
    inverse: DMat2,
    drift: [Signal; 2],
}

impl<'p> TextureFunction<'p> {
    pub fn new(tags: &Tags, program: &'p Program, root: Val, domain: Domain) -> Result<Self, Obstacle> {
        let (analysis, forms) = (tags.analysis, &tags.analysis.forms);
        let behind = behind(program, &[root]);
        let is_team_color = |scalar| tags.scalar(scalar) == Tag::Only(Group::Color(Input::TeamColor));
        if let Some(&val) = behind.iter().find(|&&val| components(program, val).any(is_team_color)) {
            return Err(Obstacle::Refused(val, "the team colour cannot be baked into a texture".into()));
        }

        // The search knows that of a plain read, but a warped one is part of a pattern.
        if let Some(&val) = behind.iter().find(|&&val| analysis.is_game_owned(program[val].op)) {
            let why = "it warps an image that only the game has or plays, and a placeholder is never baked";
            return Err(Obstacle::Refused(val, why.into()));
        }

        let is_coordinate = |scalar| analysis.is_coordinate(scalar);
        let is_timing = |scalar| forms.of(scalar).is_some_and(|form| !form.terms.is_empty() && forms.is_timing(&form));
        let mut function = Self {
            program,
            root,
            behind: Vec::new(),
            basis: None,
            culprit: root,
            has_pattern: components(program, root).any(is_coordinate),
            changes_freely: components(program, root).any(is_timing),
            frame_reads: Vec::new(),
            divides: false,
            is_untransformed: false,
            is_strip: false,
            unknowns: FxHashMap::default(),
            inverse: DMat2::ZERO,
            drift: Default::default(),
        };
        let (mut first_pattern, mut first_image, mut last_node) = (None, None, None);
        for &val in &behind {
            let inst = &program[val];
            last_node = inst.site.map(|_| val).or(last_node);
            function.divides |= inst.op == Op::Binary(Binary::Div) && !analysis.is_from_graph(val);
            if let Op::Sample(id, _) = inst.op
                && let frames @ 2.. = texture(analysis.textures, id).layers()
            {
                function.frame_reads.push((inst.args[1], frames));
            }
            if Read::of(analysis, val).is_some() {
                first_image.get_or_insert(val);
                continue;
            }
            // Anything else that turns coordinates or time into a value is a pattern, or changes freely.
            for scalar in components(program, val).filter(|&scalar| !is_coordinate(scalar) && !is_timing(scalar)) {
                let operands = operands(program, scalar);
                function.changes_freely |= operands.iter().copied().any(is_timing);
                if operands.iter().copied().any(is_coordinate) {
                    first_pattern.get_or_insert(val);
                }
            }
        }
        function.has_pattern |= first_pattern.is_some();
        function.culprit = first_pattern.or(first_image).or(last_node).unwrap_or(root);
        function.behind = behind;

        let Domain::Stream(index) = domain else { return Ok(function) };
        let stream = &tags.streams[index];
        function.changes_freely |= stream.is_frozen;
        function.is_untransformed = stream.is_untransformed;
        if let Some(basis) = &stream.basis {
            // The stream may be tiled for an image that this texture does not show.
            let coarsest = leading_pair(&coarsest_first(analysis, &function.behind));
            let own = coarsest.filter(|pair| !stream.is_untransformed && forms.relate(pair, basis, false).is_some());
            function.rebase(analysis, own.unwrap_or_else(|| basis.clone()))?;
        }
        Ok(function)
    }

    /// From now on, places are given in these coordinates.
    pub fn rebase(&mut self, analysis: &Analysis, basis: Pair) -> Result<(), Obstacle> {
        let forms = &analysis.forms;
        let (pivots, inverse) = forms.pivots(&basis).ok_or(Obstacle::NotPolynomial(self.culprit))?;
        self.inverse = inverse;
        self.drift = drift(analysis, &basis).map_err(|why| Obstacle::Refused(self.culprit, why))?;
        for (drift, axis) in self.drift.iter_mut().zip(&basis) {
            drift.base = axis.constant;
        }
        self.unknowns.clear();
        for &val in self.behind.iter().filter(|&&val| !matches!(self.program[val].op, Op::Swizzle(_) | Op::Concat)) {
            for scalar in components(self.program, val) {
                if let Some(form) = forms.of(scalar)
                    && let Some(&(id, _)) = form.terms.first()
                    && *form == Form::atom(id)
                    && forms.kind(id) != Kind::Time
                    && basis.iter().any(|axis| axis.coefficient(id) != 0.0)
                {
                    self.unknowns.insert(scalar, pivots.iter().position(|&pivot| pivot == id));
                }
            }
        }
        self.basis = Some(basis);
        Ok(())
    }

    pub fn may_change(&self) -> bool {
        self.changes_freely || !self.frame_reads.is_empty()
    }

    pub fn textures(&self) -> impl Iterator<Item = TextureId> {
        self.behind.iter().flat_map(|&val| self.program[val].op.textures())
    }

    /// Its value at a place in the unit square that stands for `tile`.
    pub fn in_tile<'b>(&self, tile: &Tile, unit: Expr<'b>, time: Expr<'b>) -> Expr<'b> {
        let place = tile.place(unit);
        let time = if self.is_strip { tile.place(unit - [STRIP_LEAD, 0.0]).x() } else { time };
        self.at(place, time, false)
    }

    /// With `with_stand_ins`, images give way to smooth stand-ins that wrap as they do, so that a sparse image cannot
    /// seem to repeat.
    pub fn at<'b>(&self, place: Expr<'b>, time: Expr<'b>, with_stand_ins: bool) -> Expr<'b> {
        let ir: &Builder = place.ir();
        let still = place - self.drift[0].expr(time).join(self.drift[1].expr(time));
        let solved = still.x() * self.inverse.x_axis.to_array() + still.y() * self.inverse.y_axis.to_array();
        ir.copy(self.program, &[self.root], |val, args| match self.program[val].op {
            op if components(self.program, val).any(|scalar| self.unknowns.contains_key(&scalar)) => {
                let part = |scalar: Scalar| match self.unknowns.get(&scalar) {
                    Some(unknown) => unknown.map_or(ir.constant(0.0), |index| solved.at(index)),
                    None => ir.apply(op, args).at(scalar.1),
                };
                Some(ir.concat(&components(self.program, val).map(part).collect::<Vec<_>>()))
            }
            Op::Input(Input::Time | Input::EntityTime) => Some(time),
            Op::Sample(_, sampler) if with_stand_ins => Some(stand_in(args[0], sampler.wrap)),
            op @ Op::Sample(..) => Some(ir.apply(op, &[args[0], args[1], ir.constant(0.0)])),
            _ => None,
        })[0]
    }
}

/// A smooth image whose every channel changes along both axes, each in its own way.
fn stand_in(uv: Expr<'_>, wrap: [Wrap; 2]) -> Expr<'_> {
    let along = |axis: usize| match wrap[axis] {
        Wrap::Repeat => uv.at(axis).wave(WaveShape::Triangle),
        Wrap::Mirror => (uv.at(axis) / 2.0).wave(WaveShape::Triangle),
        Wrap::Clamp | Wrap::Border => uv.at(axis).saturate(),
    };
    along(0) * [0.2, 0.1, 0.15, 0.25] + along(1) * [0.1, 0.25, 0.2, 0.15] + 0.5
}
