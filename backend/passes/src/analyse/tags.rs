//! The tag stage: what each number of a graph depends on.
//!
//! A pass has one texture, and one generator each for colour and alpha. So a value that depends on one [`Group`] alone
//! can be baked or matched whole, however it was made, and only the *mixed* values are left for the search to take apart.

use std::fmt::{self, Display, Formatter};

use fourpass_graph::ir::{Binary, Expr, Input, Op, Program, Val};

use super::Analysis;
use super::operands::{Scalar, channels, components, demanded, is_polynomial, is_texture_read, operands};
use super::reads::Read;
use super::streams::{Grouping, Stream, StreamSet, Streams};
use super::words::{formula, node_of};
use crate::{AlphaRule, Target};

/// What a value can depend on and still be one thing in a pass: its texture, or one of its generators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Group {
    Stream(usize),
    Lightmap,
    Time,
    /// The red, green and blue of an input, such as the vertex colour.
    Color(Input),
    Alpha(Input),
    /// The normal, the eye or the direction of the light.
    View,
    /// The outcome of comparing a mixed value with a constant, which a pass's alpha test may give.
    Test(Val),
    /// What earlier passes drew, or the backdrop.
    Below,
}

impl Group {
    /// Whether a pass reads it as its texture, rather than from a generator.
    pub fn is_map(self) -> bool {
        matches!(self, Self::Stream(_) | Self::Lightmap)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    Constant,
    /// It can be baked on any one of this set of streams.
    Streams(StreamSet),
    /// The same, but it changes with time too.
    Timed(StreamSet),
    /// It depends on this group alone, which is not a stream.
    Only(Group),
    Mixed,
}

impl Tag {
    /// The tag of a value that is made from both.
    fn meet(self, other: Self) -> Self {
        use Tag::*;
        match (self, other) {
            (Constant, tag) | (tag, Constant) => tag,
            (Only(a), Only(b)) if a == b => self,
            (Streams(a), Streams(b)) if a & b != 0 => Streams(a & b),
            (Streams(a) | Timed(a), Streams(b) | Timed(b)) if a & b != 0 => Timed(a & b),
            (Streams(set) | Timed(set), Only(Group::Time)) | (Only(Group::Time), Streams(set) | Timed(set)) => {
                Timed(set)
            }
            _ => Mixed,
        }
    }

    /// `None` for a constant, and for a mix.
    pub fn group(self) -> Option<Group> {
        match self {
            Self::Streams(set) => Some(Group::Stream(set.trailing_zeros() as usize)),
            Self::Only(group) => Some(group),
            _ => None,
        }
    }

    pub fn is_mixed(self) -> bool {
        matches!(self, Self::Timed(_) | Self::Mixed)
    }
}

/// A program, with the streams that it reads and a [`Tag`] on each of its numbers.
pub struct Tags<'a> {
    pub analysis: &'a Analysis<'a>,
    pub grouping: Grouping,
    pub streams: Vec<Stream>,
    tags: Vec<[Tag; 4]>,
    /// The longest path of mixed values behind each value.
    depths: Vec<u32>,
}

/// What tagging asks about a program.
struct Tagger<'a> {
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    grouping: Grouping,
    /// See [`view_dependent`].
    is_view_dependent: Vec<bool>,
}

impl Tagger<'_> {
    /// The tag of a constant, or of a function of time alone.
    fn by_form(&self, scalar: Scalar) -> Option<Tag> {
        match self.analysis.forms.of(scalar) {
            Some(form) if form.terms.is_empty() => Some(Tag::Constant),
            Some(form) if self.analysis.forms.is_timing(&form) => Some(Tag::Only(Group::Time)),
            _ => None,
        }
    }

    /// Whether it is a texture read that a pass could make as it stands.
    fn is_plain_read(&self, val: Val) -> bool {
        matches!(self.analysis.program[val].op, Op::SampleCube(..) | Op::Triplanar { .. })
            || Read::of(self.analysis, val).is_some()
    }

    /// The numbers that get a tag, in order: those behind the outputs, as far as the first that has a source.
    fn scalars(&self) -> Vec<Scalar> {
        let program = &self.analysis.program;
        let has_source = |scalar @ (val, _): Scalar| {
            self.is_view_dependent[val.index()]
                || self.is_plain_read(val)
                || self.analysis.is_coordinate(scalar)
                || self.by_form(scalar).is_some()
        };
        let look_inside = |val: Val, i| matches!(program[val].op, Op::Swizzle(_) | Op::Concat) || !has_source((val, i));
        let wanted = demanded(program, program.outputs().map(|(_, val)| val), look_inside);
        let all = program.insts().flat_map(|(val, _)| (0..4).map(move |i| (val, i)));
        all.filter(|&(val, i)| wanted[val.index()][i]).collect()
    }

    /// The tag of a number that is a source itself.
    fn of_source(&self, scalar @ (val, component): Scalar, streams: &Streams) -> Option<Tag> {
        let inst = &self.analysis.program[val];
        let has_plain_frames = || inst.args[1..].iter().all(|&arg| self.by_form((arg, 0)).is_some());
        Some(match (self.by_form(scalar), streams.membership.get(&scalar), inst.op) {
            (Some(tag), ..) => tag,
            // No stream holds it.
            (_, Some(0), _) => Tag::Mixed,
            // Its frame or its mip bias varies across the surface.
            (_, Some(_), Op::Sample(..) | Op::SampleCube(..)) if !has_plain_frames() => Tag::Mixed,
            (_, Some(&set), _) => Tag::Streams(set),
            _ if self.is_view_dependent[val.index()] => Tag::Only(Group::View),
            (.., Op::Input(Input::Lightmap)) => Tag::Only(Group::Lightmap),
            (.., Op::Input(Input::Backdrop)) => Tag::Only(Group::Below),
            (.., Op::Input(input)) => Tag::Only(if component == 3 { Group::Alpha(input) } else { Group::Color(input) }),
            _ if self.is_plain_read(val) => Tag::Mixed,
            _ => return None,
        })
    }

    /// The tag of any other, from the one that its operands have together.
    fn of_result(&self, val: Val, operands: Tag, streams: &Streams) -> Tag {
        let (op, flipbooks) = (self.analysis.program[val].op, self.grouping.flipbooks);
        let is_game_owned =
            |set: StreamSet| streams.all[set.trailing_zeros() as usize].game_owned_read(self.analysis).is_some();
        match operands {
            Tag::Timed(_) | Tag::Mixed if !flipbooks && is_alpha_test(self.analysis.ir.expr(val), self.target) => {
                Tag::Only(Group::Test(val))
            }
            Tag::Timed(set) if flipbooks && !is_polynomial(op) => Tag::Streams(set),
            // Nothing can be baked from these, so sums of them are taken apart like any mix.
            Tag::Only(Group::Below | Group::Lightmap) if !matches!(op, Op::Swizzle(_)) => Tag::Mixed,
            Tag::Only(_) if is_texture_read(op) => Tag::Mixed,
            // A clamp on the game's own image cannot be baked either, so unless a pass can clamp it is left out.
            Tag::Streams(set) if op == Op::Clamp && !self.target.adjusts_texels && is_game_owned(set) => Tag::Mixed,
            tag => tag,
        }
    }
}

pub fn tag<'a>(analysis: &'a Analysis<'a>, target: &Target, grouping: Grouping) -> Tags<'a> {
    let program = &analysis.program;
    let tagger = Tagger { analysis, target, grouping, is_view_dependent: view_dependent(program) };
    let scalars = tagger.scalars();
    let mut reads: Vec<_> = scalars.iter().map(|&(val, _)| val).filter(|&val| tagger.is_plain_read(val)).collect();
    reads.dedup();
    let patterns: Vec<_> = scalars.iter().copied().filter(|&scalar| analysis.is_coordinate(scalar)).collect();
    let streams = Streams::sort(analysis, target, grouping, &reads, &patterns);

    let count = program.insts().len();
    let (mut tags, mut depths) = (vec![[Tag::Mixed; 4]; count], vec![0; count]);
    for scalar @ (val, component) in scalars {
        let tag = tagger.of_source(scalar, &streams).unwrap_or_else(|| {
            let each = operands(program, scalar).into_iter().map(|(arg, i)| tags[arg.index()][i]);
            tagger.of_result(val, each.fold(Tag::Constant, Tag::meet), &streams)
        });
        tags[val.index()][component] = tag;
        if tag.is_mixed() {
            let deepest = program[val].args.iter().map(|arg| depths[arg.index()]).max().unwrap_or(0);
            depths[val.index()] = deepest + u32::from(!matches!(program[val].op, Op::Swizzle(_) | Op::Concat));
        }
    }
    Tags { analysis, grouping, streams: streams.all, tags, depths }
}

/// Whether a value compares a number with a constant, in a target whose passes can.
pub fn is_alpha_test(value: Expr, target: &Target) -> bool {
    let has_tests = target.alpha == AlphaRule::Stages && !target.cutoffs.is_empty();
    let is_comparison = value.op() == Op::Binary(Binary::Less) && value.width() == 1;
    has_tests && is_comparison && (0..2).any(|arg| value.arg(arg).as_constant().is_some())
}

impl Tags<'_> {
    /// The readers of each stream. If two groupings give the same, the second need not be searched.
    pub fn readers(&self) -> Vec<Vec<Val>> {
        self.streams.iter().map(|stream| stream.readers.clone()).collect()
    }

    /// The numbers that the outputs are made from, as far back as the first that are not mixed.
    pub fn frontier(&self) -> Vec<Scalar> {
        let program = &self.analysis.program;
        let roots = program.outputs().map(|(_, val)| val);
        let wanted = demanded(program, roots, |val, component| self.scalar((val, component)).is_mixed());
        let all = program.insts().flat_map(|(val, _)| components(program, val));
        all.filter(|&(val, component)| wanted[val.index()][component]).collect()
    }

    pub fn scalar(&self, (val, component): Scalar) -> Tag {
        // Only constants are made after tagging.
        self.tags.get(val.index()).map_or(Tag::Constant, |tags| tags[component])
    }

    /// Of a value of the graph, or a swizzle of some.
    pub fn of(&self, expr: Expr) -> Tag {
        let tag = |scalar: Scalar| {
            if expr.ir().program().constant(scalar.0).is_some() { Tag::Constant } else { self.scalar(scalar) }
        };
        channels(expr).map(tag).into_iter().fold(Tag::Constant, Tag::meet)
    }

    pub fn depth(&self, expr: Expr) -> u32 {
        channels(expr).map(|(val, _)| self.depths.get(val.index()).copied().unwrap_or(0)).into_iter().max().unwrap_or(0)
    }
}

impl Display for Group {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stream(index) => write!(f, "stream {index}"),
            Self::Lightmap => f.write_str("lightmap"),
            Self::Time => f.write_str("time"),
            Self::Color(input) => write!(f, "{input:?}"),
            Self::Alpha(input) => write!(f, "{input:?} alpha"),
            Self::View => f.write_str("view"),
            Self::Test(_) => f.write_str("test"),
            Self::Below => f.write_str("below"),
        }
    }
}

/// Each stream with its motion and its readers; then the largest values that are not mixed, and the nodes that are.
impl Display for Tags<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let program = &self.analysis.program;
        for (index, stream) in self.streams.iter().enumerate() {
            let motion = stream.coords.as_ref().map_or_else(|why| format!("refused: {why}"), ToString::to_string);
            let frozen = if stream.is_frozen { ", and the rest in frames" } else { "" };
            let mut readers: Vec<_> = stream.readers.iter().map(|&val| node_of(program, val)).collect();
            readers.dedup();
            writeln!(f, "stream {index} ({motion}{frozen}) is read by {}", readers.join(", "))?;
        }
        let mut lines = Vec::new();
        for scalar @ (val, _) in self.frontier() {
            let tag = self.scalar(scalar);
            let is_plumbing = matches!(program[val].op, Op::Swizzle(_) | Op::Concat) || program[val].site.is_none();
            if tag == Tag::Constant || is_plumbing && tag.is_mixed() {
                continue;
            }
            let line = match tag.group() {
                Some(group) => format!("{}: {group}", formula(self.analysis.ir.expr(val))),
                None => format!("{}: mixed", node_of(program, val)),
            };
            if !lines.contains(&line) {
                writeln!(f, "{line}")?;
                lines.push(line);
            }
        }
        Ok(())
    }
}

/// For each value, whether it depends on the view or the light, and otherwise on the position at most.
fn view_dependent(program: &Program) -> Vec<bool> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Reach {
        Position,
        View,
        Other,
    }
    let mut reach: Vec<Reach> = Vec::new();
    for (_, inst) in program.insts() {
        use Input::*;
        let own = match inst.op {
            Op::Input(Position | LocalPosition) => Reach::Position,
            Op::Facing | Op::Input(Eye | CameraRight | CameraUp | CameraForward | Normal | LocalNormal | Tangent) => {
                Reach::View
            }
            Op::Input(LightDirection | LightColor | AmbientColor) => Reach::View,
            Op::Input(_) | Op::Environment(_) => Reach::Other,
            op if is_texture_read(op) => Reach::Other,
            _ => Reach::Position,
        };
        reach.push(inst.args.iter().map(|arg| reach[arg.index()]).fold(own, Reach::max));
    }
    reach.into_iter().map(|reach| reach == Reach::View).collect()
}
