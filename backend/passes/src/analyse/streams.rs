//! Sorting a graph's texture reads and patterns into streams: sets that one texture and one motion can draw.
//!
//! A *pattern* is anything but an image that is worked out from coordinates, such as stripes or noise.

use std::ops::Range;

use fourpass_graph::ir::{Filter, Input, Op, Sampler, Val, Wrap};
use fourpass_image::AlphaUse;
use glam::DAffine2;
use rustc_hash::FxHashMap;

use super::Analysis;
use super::coords::{Pair, coords};
use super::forms::{AtomId, Form, Forms, Kind};
use super::operands::Scalar;
use super::reads::{Read, coarsest_first, known_range, untransformed, volume_source};
use super::tile::{PlacedImage, Tile};
use crate::{Combine, Coords, Map, Pass, Target, Unsupported};

/// One bit for each stream, by its index.
pub type StreamSet = u64;

/// How freely things are put into one texture. If one way fails, a stricter or a dearer one may not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Grouping {
    /// Every image keeps a pass of its own.
    pub images_apart: bool,
    /// Patterns are not baked in with repeating images.
    pub patterns_apart: bool,
    /// Whatever changes with time may be baked into frames.
    pub flipbooks: bool,
    /// Even motion that the target has goes into those frames, so that a distortion can be baked with its image.
    pub freezes_all: bool,
}

pub struct Stream {
    /// The coordinates that all its readers are tilings of. `None` for a cube or triplanar map.
    pub basis: Option<Pair>,
    /// As the target would move it, or why it cannot.
    pub coords: Result<Coords, Unsupported>,
    pub sampler: Sampler,
    pub mip_bias: f64,
    /// The values that read it: textures, or coordinates that patterns are drawn on.
    pub readers: Vec<Val>,
    /// Motion that the target lacks has been left out of the basis, to be baked into frames.
    pub is_frozen: bool,
    /// The target cannot even tile or shift it, so that goes into the texture too.
    pub is_untransformed: bool,
    /// Whether other images can be baked in with it.
    is_shareable: bool,
    /// `None` if it can be baked only over the known UV range.
    tile: Option<Tile>,
    images: Vec<PlacedImage>,
}

impl Stream {
    fn new(basis: Option<Pair>, coords: Result<Coords, Unsupported>, sampler: Sampler) -> Self {
        Self {
            is_shareable: basis.is_some(),
            basis,
            coords,
            sampler,
            mip_bias: 0.0,
            readers: Vec::new(),
            is_frozen: false,
            is_untransformed: false,
            tile: Some(Tile::default()),
            images: Vec::new(),
        }
    }

    /// The first of its reads whose pixels only the game has.
    pub fn game_owned_read(&self, analysis: &Analysis) -> Option<Val> {
        self.readers.iter().copied().find(|&val| analysis.is_game_owned(analysis.program[val].op))
    }
}

#[derive(Default)]
pub struct Streams {
    pub all: Vec<Stream>,
    /// The streams that each texture read, and each coordinate of a pattern, can be drawn on.
    pub membership: FxHashMap<Scalar, StreamSet>,
}

impl Streams {
    /// `reads` are texture reads; `patterns` are coordinates that anything else is worked out from.
    pub fn sort(analysis: &Analysis, target: &Target, grouping: Grouping, reads: &[Val], patterns: &[Scalar]) -> Self {
        let mut sorter = Sorter { analysis, forms: &analysis.forms, target, grouping, streams: Self::default() };
        for read in coarsest_first(analysis, reads) {
            sorter.add_read(&read);
        }
        for &read in reads {
            sorter.add_volume_read(read);
        }
        sorter.add_patterns(patterns);
        sorter.streams
    }

    /// Its index, or `None` if a [`StreamSet`] has no room for another.
    fn add(&mut self, stream: Stream) -> Option<usize> {
        if self.all.len() == StreamSet::BITS as usize {
            return None;
        }
        self.all.push(stream);
        Some(self.all.len() - 1)
    }

    fn enrol(&mut self, index: Option<usize>, val: Val, components: Range<usize>) {
        for component in components {
            self.membership.insert((val, component), index.map_or(0, |index| 1 << index));
        }
        if let Some(index) = index {
            self.all[index].readers.push(val);
        }
    }
}

struct Sorter<'a> {
    analysis: &'a Analysis<'a>,
    forms: &'a Forms<'a>,
    target: &'a Target,
    grouping: Grouping,
    streams: Streams,
}

impl Sorter<'_> {
    fn add_read(&mut self, read: &Read) {
        let expr = self.analysis.ir.expr(read.val);
        let mip_bias = expr.arg(2).as_constant().map_or(0.0, |bias| bias.at(0));
        let is_game_owned = self.analysis.is_game_owned(expr.op());
        let is_shareable = !is_game_owned && !self.grouping.images_apart;
        if is_shareable && let Some(index) = self.join_any(read, &read.pair, mip_bias) {
            return self.streams.enrol(Some(index), read.val, 0..4);
        }
        let grouping = if is_game_owned { Grouping::default() } else { self.grouping };
        let own = self.stream_on(read.pair.clone(), read.sampler, grouping);
        let basis = own.basis.as_ref().unwrap_or(&read.pair);
        // Without the motion that goes into frames, it may move as another stream does after all.
        if is_shareable
            && own.is_frozen
            && let Some(index) = self.join_any(read, basis, mip_bias)
        {
            self.streams.all[index].is_frozen = true;
            return self.streams.enrol(Some(index), read.val, 0..4);
        }
        let placed = read.placed(self.forms.relate(basis, &read.pair, true).unwrap_or(DAffine2::IDENTITY));
        let tile = Tile::default().joined(&placed);
        let index = self.streams.add(Stream { mip_bias, is_shareable, tile, images: vec![placed], ..own });
        self.streams.enrol(index, read.val, 0..4);
    }

    /// Adds an image at `pair` to the first stream whose texture can hold it too, without blur.
    fn join_any(&mut self, read: &Read, pair: &Pair, mip_bias: f64) -> Option<usize> {
        for index in 0..self.streams.all.len() {
            let stream = &self.streams.all[index];
            let is_filtered_alike =
                stream.mip_bias == mip_bias && stream.sampler.filter.is_smooth() == read.sampler.filter.is_smooth();
            let Some(basis) = stream.basis.as_ref().filter(|_| stream.is_shareable && is_filtered_alike) else {
                continue;
            };
            let Some(transform) = self.forms.relate(basis, pair, false) else { continue };
            let placed = read.placed(transform);
            let images = [&*stream.images, &[placed]].concat();
            let tile = stream.tile.and_then(|tile| tile.joined(&placed)).filter(|tile| self.is_sharp(tile, &images));
            if tile.is_some() || self.over_known_range(basis, &images).is_some_and(|tile| self.is_sharp(&tile, &images))
            {
                let stream = &mut self.streams.all[index];
                (stream.tile, stream.images) = (tile, images);
                return Some(index);
            }
        }
        None
    }

    fn is_sharp(&self, tile: &Tile, images: &[PlacedImage]) -> bool {
        // An image past the limit is made smaller on its own too.
        let limit =
            images.iter().map(|image| image.size.max_element()).fold(self.target.max_texture_size.into(), f64::max);
        tile.size().iter().all(|&side| f64::from(side) <= limit)
    }

    /// The tile that covers every UV in use, for images that never come round together.
    fn over_known_range(&self, basis: &Pair, images: &[PlacedImage]) -> Option<Tile> {
        let (range, uv) = known_range(self.analysis, basis)?;
        let to_basis = self.forms.relate(&uv, basis, false)?;
        let on_uv = images.iter().map(|image| PlacedImage { transform: image.transform * to_basis, ..*image });
        Some(Tile::over(range, on_uv))
    }

    fn add_volume_read(&mut self, val: Val) {
        let read = self.analysis.ir.expr(val);
        let Some(source) = volume_source(self.analysis, read) else { return };
        let sampler = if let Op::SampleCube(_, sampler) = read.op() { sampler } else { Sampler::default() };
        let coords = self.accepted(Coords { source, motions: Vec::new() }, sampler);
        let index = self.streams.add(Stream::new(None, coords, sampler));
        self.streams.enrol(index, val, 0..4);
    }

    /// A new stream for these coordinates, with as much of their motion as the target can give.
    fn stream_on(&self, pair: Pair, sampler: Sampler, grouping: Grouping) -> Stream {
        let on = |basis: Pair| {
            let coords = coords(self.analysis, &basis).and_then(|coords| self.accepted(coords, sampler));
            Stream::new(Some(basis), coords, sampler)
        };
        let moving = on(pair.clone());
        let source = self.forms.source(&pair).and_then(|source| untransformed(self.analysis, source));
        if moving.coords.is_err()
            && self.forms.is_still(&pair)
            && let Some(plain) = source.clone().map(on)
            && plain.coords.is_ok()
        {
            return Stream { is_untransformed: true, ..plain };
        }
        if !grouping.flipbooks || moving.coords.is_ok() && !grouping.freezes_all {
            return moving;
        }
        for basis in self.calmer_bases(&pair, grouping.freezes_all).into_iter().chain(source) {
            let frozen = on(basis);
            if frozen.coords.is_ok() {
                return Stream { is_frozen: true, ..frozen };
            }
        }
        moving
    }

    /// The pair with ever more of its motion left out. The less that goes into frames, the fewer of them it takes.
    fn calmer_bases(&self, pair: &Pair, freezes_all: bool) -> Vec<Pair> {
        let forms = self.forms;
        let keeping = |keep: &dyn Fn(AtomId) -> bool| pair.each_ref().map(|form| form.keeping(keep));
        let still = keeping(&|id| forms.is_spatial(id));
        if freezes_all {
            return if forms.is_still(&still) { vec![still] } else { Vec::new() };
        }
        let terms = pair.iter().flat_map(|form| &form.terms);
        let sways = terms.filter(|&&(id, _)| forms.kind(id) == Kind::Time && forms.clock(id).is_none());
        let mut bases = Vec::new();
        if let Some(&(smallest, _)) = sways.min_by(|(_, a), (_, b)| a.abs().total_cmp(&b.abs())) {
            bases.push(keeping(&|id| id != smallest));
        }
        bases.push(keeping(&|id| forms.is_spatial(id) || forms.clock(id).is_some()));
        bases.push(still);
        bases
    }

    /// The coordinates, if some slot can move a texture so; or else the first slot's objection.
    fn accepted(&self, coords: Coords, sampler: Sampler) -> Result<Coords, Unsupported> {
        let mut pass = Pass { map: Map::unbaked(AlphaUse::None, false), coords, ..Pass::plain(Combine::Replace) };
        let mut objection = None;
        for sampler in [sampler, Sampler::default()] {
            for combine in self.target.combines() {
                (pass.combine, pass.sampler) = (combine, sampler);
                match self.target.slots_for(&mut pass) {
                    Ok(_) => return Ok(pass.coords),
                    Err(why) => objection = objection.or(why),
                }
            }
        }
        Err(objection.unwrap_or_else(|| "the game has no slot for a texture".into()))
    }

    /// The streams that a pattern on this coordinate can be baked on.
    fn homes(&self, form: &Form) -> StreamSet {
        let mut set = 0;
        for (index, stream) in self.streams.all.iter().enumerate() {
            let repeats = !stream.images.is_empty() && stream.sampler.wrap != [Wrap::Clamp; 2];
            let takes_patterns = stream.is_shareable && !(self.grouping.patterns_apart && repeats);
            if takes_patterns
                && stream.basis.as_ref().is_some_and(|basis| self.forms.solve(basis, form, false).is_some())
            {
                set |= 1 << index;
            }
        }
        set
    }

    fn first_home(&self, [u, v]: &Pair) -> Option<usize> {
        let set = self.homes(u) & self.homes(v);
        (set != 0).then(|| set.trailing_zeros() as usize)
    }

    fn add_patterns(&mut self, patterns: &[Scalar]) {
        let forms: Vec<_> = patterns.iter().filter_map(|&scalar| Some((scalar, self.forms.of(scalar)?))).collect();
        // First make every stream that is needed, so that each pattern can then be given all that suit it.
        let mut frozen_homes = FxHashMap::default();
        for (scalar, form) in &forms {
            let plane = self.plane_of(scalar.0, form);
            if self.first_home(&plane).is_some() {
                continue;
            }
            let sampler = Sampler { filter: Filter::Trilinear, ..Sampler::default() };
            let stream = self.stream_on(plane, sampler, self.grouping);
            let is_frozen = stream.is_frozen;
            let known = stream.basis.as_ref().and_then(|basis| self.first_home(basis));
            if let Some(index) = known.or_else(|| self.streams.add(stream))
                && is_frozen
            {
                self.streams.all[index].is_frozen = true;
                frozen_homes.insert(*scalar, 1 << index);
            }
        }
        for (scalar, form) in &forms {
            let set = frozen_homes.get(scalar).copied().unwrap_or_else(|| self.homes(form));
            self.streams.membership.insert(*scalar, set);
            if let Some(first) = self.streams.all.get_mut(set.trailing_zeros() as usize) {
                first.readers.push(scalar.0);
            }
        }
    }

    /// The plane that one coordinate of a pattern belongs to, at one unit to a unit of its source.
    fn plane_of(&self, val: Val, form: &Form) -> Pair {
        let mut vector = self.analysis.ir.expr(val);
        if matches!(vector.op(), Op::Swizzle(_)) {
            vector = vector.arg(0);
        }
        let own = if vector.width() > 1 { self.forms.pair(vector) } else { None };
        let plane = own.filter(|pair| self.spans(pair, form)).or_else(|| self.plane_of_source(form));
        let plane = plane.unwrap_or_else(|| [form.clone(), Form::default()]);
        if matches!(self.forms.source(&plane), Some(Op::Input(Input::Position | Input::LocalPosition))) {
            return plane;
        }
        plane.map(|axis| self.at_unit_scale(axis))
    }

    /// Whether `pair` is a true plane, with `form` in it.
    fn spans(&self, pair: &Pair, form: &Form) -> bool {
        self.forms.pivots(pair).is_some_and(|([p, q], _)| p != q) && self.forms.solve(pair, form, false).is_some()
    }

    /// For a lone coordinate: the pair that it was made from, or that pair with it in place of one axis.
    fn plane_of_source(&self, form: &Form) -> Option<Pair> {
        let &(id, _) = form.terms.iter().find(|&&(id, _)| self.forms.is_spatial(id))?;
        let (source, component) = self.forms.atom(id).scalar;
        let source = self.analysis.ir.expr(source);
        if source.width() != 2 {
            return None;
        }
        let whole = self.forms.pair(source)?;
        let mut partnered = whole.clone();
        partnered[component] = form.clone();
        [whole, partnered].into_iter().find(|pair| self.spans(pair, form))
    }

    fn at_unit_scale(&self, form: Form) -> Form {
        let spatial = form.terms.iter().filter(|&&(id, _)| self.forms.is_spatial(id));
        let length = spatial.map(|(_, factor)| factor.powi(2)).sum::<f64>().sqrt();
        if length == 0.0 { form } else { Form { constant: 0.0, ..form.scaled(1.0 / length) } }
    }
}
