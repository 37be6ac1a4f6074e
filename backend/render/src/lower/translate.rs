//! From the vector IR to steps.

use std::sync::Arc;

use fourpass_graph::ir::{Binary, Input, MipFilter, Op, Program, Rate, Sampler, TextureId, Unary, Val, Wrap};
use fourpass_image::Texture;
use indexmap::IndexMap;

use super::steps::{ONE, Steps, ZERO};
use super::{Frame, Given, Id, Kind, Runner, Source};
use crate::shapes::HALF;

/// The components of a value. A single number fills all four.
type Parts = [Id; 4];

/// Where instructions are evaluated, which decides what their inputs are.
#[derive(Clone, Copy)]
enum Place<'a> {
    Vertex {
        position: Parts,
    },
    Pixel {
        position: Parts,
        at_vertices: &'a [Parts],
    },
    /// On a quad with a vertex at every pixel.
    Grid {
        uv: [Id; 2],
    },
}

/// Which of a frame's numbers are put in, and so fold. The clocks never are.
#[derive(Clone, Copy)]
pub enum Known<'a> {
    Nothing,
    /// Its parameters, and the sizes of its textures.
    Material(&'a Frame<'a>),
    All(&'a Frame<'a>),
}

impl<'a> Known<'a> {
    pub fn for_runner(runner: Runner, frame: &'a Frame<'a>) -> Self {
        if runner == Runner::Cpu { Self::All(frame) } else { Self::Nothing }
    }
}

/// The textures of several programs, by their addresses.
pub type SharedTextures = IndexMap<usize, Arc<Texture>>;

pub struct Translator<'a> {
    program: &'a Program,
    known: Known<'a>,
    steps: &'a mut Steps,
    shared_textures: Option<&'a mut SharedTextures>,
}

fn given(steps: &mut Steps, known: Known, given: Given) -> Id {
    match (known, given) {
        (_, Given::Scene(Input::Time | Input::EntityTime, _)) => steps.given(given),
        (Known::All(frame), _) | (Known::Material(frame), Given::Slot(..) | Given::TextureSize(..)) => {
            steps.constant(frame.given(given))
        }
        _ => steps.given(given),
    }
}

fn parts(width: usize, mut part: impl FnMut(usize) -> Id) -> Parts {
    let mut parts = [part(0); 4];
    (1..width).for_each(|index| parts[index] = part(index));
    parts
}

/// For each instruction, whether `roots` need it at each pixel; and those of them that are `PerVertex`.
pub fn stages(program: &Program, roots: &[Val]) -> (Vec<bool>, Vec<Val>) {
    let (mut at_pixels, mut per_vertex) = (vec![false; program.insts().len()], Vec::new());
    roots.iter().for_each(|root| at_pixels[root.index()] = true);
    for (val, inst) in program.insts().rev() {
        match inst.op {
            _ if !at_pixels[val.index()] => {}
            Op::PerVertex => per_vertex.push(val),
            _ => inst.args.iter().for_each(|arg| at_pixels[arg.index()] = true),
        }
    }
    (at_pixels, per_vertex)
}

impl<'a> Translator<'a> {
    pub fn new(program: &'a Program, known: Known<'a>, steps: &'a mut Steps) -> Self {
        Self { program, known, steps, shared_textures: None }
    }

    /// Its samples will name their textures by their places in `shared`. The material has to be known.
    pub fn sharing_textures(self, shared: &'a mut SharedTextures) -> Self {
        Self { shared_textures: Some(shared), ..self }
    }

    /// The position of each vertex, and the components of `roots` at each pixel.
    pub fn on_mesh(&mut self, roots: &[Val], offset: Option<Val>) -> ([Id; 3], Vec<Id>) {
        let mut position = parts(3, |i| self.steps.source(Source::Attribute(Input::Position, i as u8)));
        if let Some(offset) = offset {
            let moved = self.translate(&self.program.needed_by([offset]), Place::Vertex { position })[offset.index()];
            position = parts(3, |i| self.steps.add(position[i], moved[i]));
        }
        let (at_pixels, vertex_roots) = stages(self.program, roots);
        let at_vertices = self.translate(&self.program.needed_by(vertex_roots), Place::Vertex { position });
        let values = self.translate(&at_pixels, Place::Pixel { position, at_vertices: &at_vertices });
        ([position[0], position[1], position[2]], self.components(roots, &values))
    }

    pub fn on_grid(&mut self, roots: &[Val]) -> Vec<Id> {
        let uv = [0, 1].map(|axis| {
            let [start, end] = [axis, axis + 2].map(|edge| self.given(Given::GridEdge(edge)));
            let (screen, length) =
                (self.steps.source(Source::Screen(axis)), self.steps.binary(Binary::Sub, end, start));
            self.steps.dot(&[screen, start], &[length, ONE])
        });
        let values = self.translate(&self.program.needed_by(roots.iter().copied()), Place::Grid { uv });
        self.components(roots, &values)
    }

    fn components(&self, roots: &[Val], values: &[Parts]) -> Vec<Id> {
        roots.iter().flat_map(|&root| &values[root.index()][..self.program[root].width.into()]).copied().collect()
    }

    fn given(&mut self, number: Given) -> Id {
        given(self.steps, self.known, number)
    }

    fn translate(&mut self, needed: &[bool], place: Place) -> Vec<Parts> {
        let program = self.program;
        let mut values = vec![[ZERO; 4]; needed.len()];
        for (val, inst) in program.insts().filter(|(val, _)| needed[val.index()]) {
            let width = usize::from(inst.width);
            let [a, b, c] = [0, 1, 2].map(|index| inst.args.get(index).map_or([ZERO; 4], |arg| values[arg.index()]));
            let first_width = || usize::from(program[inst.args[0]].width);
            let steps = &mut *self.steps;
            values[val.index()] = match (inst.op, place) {
                (Op::Const(value), _) => parts(width, |i| steps.constant(value.at(i))),
                (Op::Param(slot), _) => parts(width, |i| self.given(Given::Slot(slot, i as u8))),
                (Op::TextureSize(id), _) => parts(4, |i| self.given(Given::TextureSize(id, i as u8))),
                (Op::Input(input), _) => self.input(input, place),
                (Op::Unary(op), _) => parts(width, |i| steps.unary(op, a[i])),
                (Op::Binary(op @ (Binary::Pow | Binary::Atan2)), _) => parts(width, |i| {
                    // Devices differ over what these two make of NaN and infinity, so they neither take nor give them.
                    let [low, high] = [-1e18, 1e18].map(|limit| steps.constant(limit));
                    let [a, b] = [a[i], b[i]].map(|x| steps.plain(Kind::Clamp, &[x, low, high]));
                    let result = steps.binary(op, a, b);
                    steps.binary(Binary::Min, result, high)
                }),
                (Op::Binary(op), _) => parts(width, |i| steps.binary(op, a[i], b[i])),
                (Op::Mix, _) => parts(width, |i| steps.mix(a[i], b[i], c[i])),
                (Op::Clamp, _) => parts(width, |i| steps.plain(Kind::Clamp, &[a[i], b[i], c[i]])),
                (Op::Select, _) => parts(width, |i| steps.plain(Kind::Select, &[a[i], b[i], c[i]])),
                (Op::Swizzle(picks), _) => parts(width, |i| a[usize::from(picks[i])]),
                (Op::Concat, _) => {
                    let joined = self.components(&inst.args, &values);
                    parts(width, |i| joined[i])
                }
                (Op::Dot, _) => [steps.dot(&a[..first_width()], &b); 4],
                (Op::Hash, _) => {
                    let cell = parts(4, |i| if i < first_width() { steps.unary(Unary::Floor, a[i]) } else { ZERO });
                    steps.parts(Kind::Hash, cell)
                }
                (Op::Random(random), _) => {
                    let point = parts(4, |i| if i < first_width() { a[i] } else { ZERO });
                    steps.parts(Kind::Random(random), point)
                }
                (Op::Sample(id, sampler), _) => self.sample(id, sampler, [a[0], a[1]], b[0], c[0]),
                (Op::PerVertex, Place::Pixel { at_vertices, .. }) => {
                    parts(width, |i| steps.varying(at_vertices[val.index()][i]))
                }
                (Op::PerVertex, _) => a,
                (whole, _) => unreachable!("{whole:?} is expanded before it is lowered"),
            };
        }
        values
    }

    fn input(&mut self, input: Input, place: Place) -> Parts {
        use Input::*;
        let width = input.width();
        let steps = &mut *self.steps;
        let unit = |steps: &mut Steps, vector: Parts| {
            if !matches!(input, Normal | LocalNormal | Tangent) {
                return vector;
            }
            let square = steps.dot(&vector[..3], &vector);
            let length = steps.unary(Unary::Sqrt, square);
            let scale = steps.binary(Binary::Div, ONE, length);
            parts(4, |i| if i < 3 { steps.mul(vector[i], scale) } else { vector[i] })
        };
        let stored = if input == LocalNormal { Normal } else { input };
        let attribute = |steps: &mut Steps, i: usize| steps.source(Source::Attribute(stored, i as u8));
        match (input, place) {
            (Lightmap | VertexLight, _) => [ONE; 4],
            (Position | LocalPosition, Place::Vertex { position }) => position,
            (Position | LocalPosition, Place::Pixel { position, .. }) => parts(3, |i| steps.varying(position[i])),
            (Position | LocalPosition, Place::Grid { uv }) => {
                let half = f64::from(HALF);
                parts(3, |i| if i == 0 { steps.constant(half) } else { steps.affine(uv[i - 1], -2.0 * half, half) })
            }
            (Uv(_) | LightmapUv | ScreenUv, Place::Grid { uv }) => parts(2, |i| uv[i]),
            (ScreenUv, Place::Pixel { .. }) => parts(2, |i| steps.source(Source::Screen(i as u8))),
            (Backdrop, Place::Pixel { .. }) => parts(4, |i| steps.source(Source::Destination(i as u8))),
            (_, Place::Vertex { .. }) if input.rate() == Rate::Vertex => {
                let stored = parts(width, |i| attribute(steps, i));
                unit(steps, stored)
            }
            (_, Place::Pixel { .. }) if input.rate() == Rate::Vertex => {
                let interpolated = parts(width, |i| {
                    let stored = attribute(steps, i);
                    steps.varying(stored)
                });
                unit(steps, interpolated)
            }
            _ => parts(width, |i| self.given(Given::Scene(input, i as u8))),
        }
    }

    fn sample(&mut self, id: TextureId, sampler: Sampler, uv: [Id; 2], layer: Id, bias: Id) -> Parts {
        let [width, height, layers, levels] = parts(4, |i| self.given(Given::TextureSize(id, i as u8)));
        let level = match sampler.filter.mips() {
            MipFilter::None => ZERO,
            mips => self.level(uv, [width, height], bias, mips),
        };
        let steps = &mut *self.steps;
        let [u, v] = [0, 1].map(|axis| {
            // Rounding must not decide which texel a point on the line between two of them gets.
            let margin = steps.constant(if sampler.filter.is_smooth() { 0.0 } else { 1.0 / 2048.0 });
            let margin = steps.binary(Binary::Div, margin, [width, height][axis]);
            let nudged = steps.add(uv[axis], margin);
            wrapped(steps, nudged, sampler.wrap[axis])
        });
        // The half keeps an inexact division from landing on the wrong side of a whole number.
        let whole = steps.unary(Unary::Floor, layer);
        let middle = steps.affine(whole, 1.0, 0.5);
        let laps = if layer == ZERO { ZERO } else { steps.binary(Binary::Div, middle, layers) };
        let lap = steps.unary(Unary::Fract, laps);
        let layer = steps.mul(lap, layers);
        let layer = steps.unary(Unary::Floor, layer);
        let [layer, level] = [(layer, layers), (level, levels)].map(|(index, count)| {
            let last = steps.binary(Binary::Sub, count, ONE);
            if index == ZERO { ZERO } else { steps.plain(Kind::Clamp, &[index, ZERO, last]) }
        });
        let id = self.shared_id(id).unwrap_or(id);
        self.steps.parts(Kind::Sample(id, sampler), [u, v, layer, level])
    }

    fn shared_id(&mut self, id: TextureId) -> Option<TextureId> {
        let (Known::Material(frame) | Known::All(frame)) = self.known else { return None };
        let pixels = crate::texture(&frame.textures, id);
        let (place, _) = self.shared_textures.as_mut()?.insert_full(Arc::as_ptr(pixels).addr(), pixels.clone());
        Some(TextureId(place as u32))
    }

    /// OpenGL's level of detail, rounded to what the filter can tell apart.
    fn level(&mut self, uv: [Id; 2], size: [Id; 2], bias: Id, mips: MipFilter) -> Id {
        let (steps, known) = (&mut *self.steps, self.known);
        let slopes = uv.map(|part| steps.slope(part, &mut |steps, size| given(steps, known, size)));
        let [across, down] = [0, 1].map(|axis| {
            let texels = [0, 1].map(|part| steps.mul(slopes[part][axis], size[part]));
            steps.dot(&texels, &texels)
        });
        let longest = steps.binary(Binary::Max, across, down);
        // Flat coordinates read the top level, and a bias counts from there.
        let log = steps.unary(Unary::Log2, longest);
        let exact = steps.affine(log, 0.5, 0.0);
        let biased = steps.add(exact, bias);
        // Rounding to 8 bits, as hardware does, makes a whole level exactly whole, which saves the second read.
        let (per_level, half) = if mips == MipFilter::Linear { (256.0, 0.5) } else { (1.0, 0.499) };
        let scaled = steps.affine(biased, per_level, half);
        let rounded = steps.unary(Unary::Floor, scaled);
        steps.affine(rounded, 1.0 / per_level, 0.0)
    }
}

/// Brings a coordinate into the range that [`Kind::Sample`] takes. The clamp also catches NaN.
fn wrapped(steps: &mut Steps, x: Id, wrap: Wrap) -> Id {
    let folded = match wrap {
        Wrap::Repeat => steps.unary(Unary::Fract, x),
        Wrap::Mirror => {
            let pairs = steps.affine(x, 0.5, 0.5);
            let within = steps.unary(Unary::Fract, pairs);
            let signed = steps.affine(within, 2.0, -1.0);
            steps.unary(Unary::Abs, signed)
        }
        Wrap::Clamp | Wrap::Border => x,
    };
    let [low, high] = if wrap == Wrap::Border { [-1.0, 2.0] } else { [0.0, 1.0] }.map(|limit| steps.constant(limit));
    steps.plain(Kind::Clamp, &[folded, low, high])
}
