//! Runs a tape over a span of points, one instruction at a time.

use std::cell::Cell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x16};
use fourpass_graph::ir::{Binary, Random, Unary};

use super::maths::{self, Floats, LANES, max, min, ramp, splat};
use super::plan::Action;
use super::sample::{CHANNEL_SCALES, Read, Reader};
use super::tape::{Instruction, Operand, Tape};
use crate::lower::Source;

/// The most points in one run: enough to pay for decoding each instruction, few enough to stay in the cache.
pub const SPAN: usize = 512;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Block(pub [f32; LANES]);

pub struct Machine<'a> {
    pub tape: &'a Tape<'a>,
    pub level: Level,
    /// The registers, one after another.
    memory: Vec<Block>,
    /// Blocks in a register. One is spare, so that sixteen numbers can be stored from any point.
    stride: usize,
    reader: Reader,
    packed: [[u8; 4]; SPAN],
}

/// An operand during a run.
#[derive(Clone, Copy)]
pub enum Lanes<'a> {
    Each(&'a [Cell<Block>]),
    All(f32),
}

/// Sixteen numbers for each block of a span.
pub trait Blocks: Copy {
    fn at<S: Simd>(self, simd: S, block: usize) -> Floats<S>;
}

impl Blocks for &[Cell<Block>] {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, block: usize) -> Floats<S> {
        Floats::load_array(simd, self[block].get().0)
    }
}

impl Blocks for f32 {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, _: usize) -> Floats<S> {
        splat(simd, self)
    }
}

impl Blocks for Lanes<'_> {
    #[inline(always)]
    fn at<S: Simd>(self, simd: S, block: usize) -> Floats<S> {
        match self {
            Self::Each(blocks) => blocks.at(simd, block),
            Self::All(value) => value.at(simd, block),
        }
    }
}

impl<'a> Machine<'a> {
    /// A machine for `count` points in all.
    pub fn new(tape: &'a Tape, count: usize) -> Self {
        let stride = count.min(SPAN).div_ceil(LANES) + 1;
        let memory = vec![Block([0.0; LANES]); tape.registers as usize * stride];
        Self { tape, level: Level::new(), memory, stride, reader: Reader::default(), packed: [[0; 4]; SPAN] }
    }

    #[inline(always)]
    pub fn register(&mut self, register: u32) -> &mut [f32] {
        bytemuck::cast_slice_mut(self.blocks(register))
    }

    #[inline(always)]
    pub fn blocks(&mut self, register: u32) -> &mut [Block] {
        &mut self.memory[register as usize * self.stride..][..self.stride]
    }

    /// Sets the sources for `count` pixels of a picture, from pixel `first` in reading order.
    pub fn fill_grid(&mut self, first: usize, count: usize, size: [u32; 2]) {
        let width = size[0] as usize;
        dispatch!(self.level, simd => {
            for &(source, register) in &self.tape.sources {
                let values = self.register(register);
                let (mut x, mut y, mut point) = (first % width, first / width, 0);
                while point < count {
                    let value = match source {
                        Source::Screen(0) => (ramp(simd) + (x as f32 + 0.5)) / size[0] as f32,
                        _ => splat(simd, (y as f32 + 0.5) / size[1] as f32),
                    };
                    value.store_slice(&mut values[point..][..LANES]);
                    point += LANES.min(width - x);
                    (x, y) = if x + LANES < width { (x + LANES, y) } else { (0, y + 1) };
                }
            }
        });
    }

    pub fn run(&mut self, count: usize) {
        let (tape, stride, blocks) = (self.tape, self.stride, count.div_ceil(LANES));
        let memory = Cell::from_mut(self.memory.as_mut_slice()).as_slice_of_cells();
        let span = Span { tape, memory, stride, blocks };
        dispatch!(self.level, simd => {
            for instruction in &tape.code {
                span.execute(simd, instruction, &mut self.reader);
            }
        });
    }

    /// The four outputs, which are in 0..1, as bytes.
    pub fn packed(&mut self, count: usize) -> &[[u8; 4]; SPAN] {
        let (memory, stride, outputs) = (&self.memory, self.stride, &self.tape.outputs);
        let pixels = self.packed.as_flattened_mut().chunks_exact_mut(4 * LANES).take(count.div_ceil(LANES));
        dispatch!(self.level, simd => {
            for (block, bytes) in pixels.enumerate() {
                let mut bits = i32x16::splat(simd, 0);
                for channel in 0..4 {
                    let value = Floats::load_array(simd, memory[outputs[channel] as usize * stride + block].0);
                    bits |= value.mul_add(255.0, 0.5).to_int::<i32x16<_>>() << (8 * channel as u32);
                }
                bits.to_bytes().store_slice(bytes);
            }
        });
        &self.packed
    }
}

/// The registers during a run. A result may share its register with an operand, hence the cells.
struct Span<'a> {
    tape: &'a Tape<'a>,
    memory: &'a [Cell<Block>],
    stride: usize,
    blocks: usize,
}

impl Span<'_> {
    #[inline(always)]
    fn register(&self, register: u32) -> &[Cell<Block>] {
        &self.memory[register as usize * self.stride..][..self.blocks]
    }

    #[inline(always)]
    fn operand(&self, operand: Operand) -> Lanes<'_> {
        match operand {
            Operand::Register(register) => Lanes::Each(self.register(register)),
            Operand::Uniform(value) => Lanes::All(value),
        }
    }

    #[inline(always)]
    fn operands(&self, args: [Operand; 4]) -> [Lanes<'_>; 4] {
        [self.operand(args[0]), self.operand(args[1]), self.operand(args[2]), self.operand(args[3])]
    }

    #[inline(always)]
    fn execute<S: Simd>(&self, simd: S, instruction: &Instruction, reader: &mut Reader) {
        let Instruction { action, ref args, ref results } = *instruction;
        // Macros, as a closure would be compiled without the instruction set that was dispatched to.
        macro_rules! in_one_loop {
            ($($name:ident),* => $value:expr) => {{
                let result = self.register(results[0].unwrap_or_default());
                for block in 0..self.blocks {
                    $(let $name = $name.at(simd, block);)*
                    result[block].set(Block($value.to_array()));
                }
            }};
        }
        macro_rules! dear {
            ($($name:ident = $index:literal),* => $value:expr) => {{
                $(let $name = self.operand(args[$index]);)*
                in_one_loop!($($name),* => $value)
            }};
        }
        // A loop for each mix of registers and uniforms: telling them apart in the loop costs more than cheap maths.
        macro_rules! each {
            ($($name:ident = $index:literal),* => $value:expr) => {
                each!([$($name = $index)*] in_one_loop!($($name),* => $value))
            };
            ([$name:ident = $index:literal $($rest:tt)*] $work:expr) => {
                match args[$index] {
                    Operand::Register(register) => {
                        let $name = self.register(register);
                        each!([$($rest)*] $work)
                    }
                    Operand::Uniform($name) => each!([$($rest)*] $work),
                }
            };
            ([] $work:expr) => {
                $work
            };
        }
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        macro_rules! sum {
            ($is_saturated:ident, $($name:ident = $index:literal),* => $value:expr) => {{
                $(let Lanes::Each($name) = self.operand(args[$index]) else { unreachable!("no term is uniform") };)*
                if $is_saturated {
                    in_one_loop!($($name),* => min(max($value, zero), one))
                } else {
                    in_one_loop!($($name),* => $value)
                }
            }};
        }
        match action {
            Action::Unary(Unary::Abs) => each!(x = 0 => x.abs()),
            Action::Unary(Unary::Floor) => each!(x = 0 => x.floor()),
            Action::Unary(Unary::Fract) => each!(x = 0 => x - x.floor()),
            Action::Unary(Unary::Sqrt) => dear!(x = 0 => max(x, zero).sqrt()),
            Action::Unary(Unary::Exp2) => dear!(x = 0 => maths::exp2(x)),
            Action::Unary(Unary::Log2) => dear!(x = 0 => maths::log2(x)),
            Action::Unary(Unary::SinTurns) => dear!(x = 0 => maths::sin_turns(x)),
            Action::Binary(Binary::Add) => each!(a = 0, b = 1 => a + b),
            Action::Binary(Binary::Sub) => each!(a = 0, b = 1 => a - b),
            Action::Binary(Binary::Mul) => each!(a = 0, b = 1 => a * b),
            Action::Binary(Binary::Div) => dear!(a = 0, b = 1 => maths::divide(a, b)),
            Action::Binary(Binary::Min) => each!(a = 0, b = 1 => min(a, b)),
            Action::Binary(Binary::Max) => each!(a = 0, b = 1 => max(a, b)),
            Action::Binary(Binary::Pow) => dear!(a = 0, b = 1 => maths::pow(a, b)),
            Action::Binary(Binary::Atan2) => dear!(y = 0, x = 1 => maths::atan2(y, x)),
            Action::Binary(Binary::Less) => each!(a = 0, b = 1 => a.simd_lt(b).select(one, zero)),
            Action::Mix => each!(a = 0, b = 1, t = 2 => (b - a).mul_add(t, a)),
            Action::Clamp => each!(x = 0, low = 1, high = 2 => min(max(x, low), high)),
            Action::Select => each!(test = 0, yes = 1, no = 2 => test.simd_gt(zero).select(yes, no)),
            Action::MultiplyAdd => each!(a = 0, b = 1, c = 2 => a.mul_add(b, c)),
            Action::SaturatedMix => each!(a = 0, b = 1, t = 2 => min(max((b - a).mul_add(t, a), zero), one)),
            Action::SaturatedFract => each!(x = 0 => max(x - x.floor(), zero)),
            Action::Sum { terms, weights: [of_a, of_b, of_c], offset, is_saturated } => match terms {
                1 => sum!(is_saturated, a = 0 => a.mul_add(of_a, offset)),
                2 => sum!(is_saturated, a = 0, b = 1 => b.mul_add(of_b, a.mul_add(of_a, offset))),
                _ => {
                    sum!(is_saturated, a = 0, b = 1, c = 2 => c.mul_add(of_c, b.mul_add(of_b, a.mul_add(of_a, offset))))
                }
            },
            Action::Hash => {
                let [x, y, z, w] = self.operands(*args);
                for block in 0..self.blocks {
                    let values =
                        maths::hash([x.at(simd, block), y.at(simd, block), z.at(simd, block), w.at(simd, block)]);
                    for (result, value) in results.iter().zip(values) {
                        if let Some(register) = *result {
                            self.register(register)[block].set(Block(value.to_array()));
                        }
                    }
                }
            }
            Action::Random(random) => {
                let [x, y, z, w] = self.operands(*args);
                for block in 0..self.blocks {
                    let points = [x.at(simd, block), y.at(simd, block), z.at(simd, block), w.at(simd, block)];
                    let values = random_apart(simd, random, &points.map(|part| part.to_array()));
                    for (result, value) in results.iter().zip(values) {
                        if let Some(register) = *result {
                            self.register(register)[block].set(Block(value));
                        }
                    }
                }
            }
            Action::Sample(id, sampler) => {
                let (texture, place) = (crate::texture(self.tape.textures, id), self.operands(*args));
                let read = Read { texture, sampler, place, blocks: self.blocks, wants_alpha: results[3].is_some() };
                read_apart(simd, reader, &read);
                for (channel, result) in results.iter().enumerate() {
                    let Some(register) = *result else { continue };
                    for (result, sums) in self.register(register).iter().zip(&reader.sums) {
                        result.set(Block(
                            (Floats::load_array(simd, sums[channel].0) * CHANNEL_SCALES[channel]).to_array(),
                        ));
                    }
                }
            }
        }
    }
}

/// In a function of its own, so that its loops have the processor's registers to themselves.
#[inline(never)]
fn read_apart<S: Simd>(simd: S, reader: &mut Reader, read: &Read) {
    simd.vectorize(
        #[inline(always)]
        || reader.read(simd, read),
    );
}

/// Apart for the same reason.
#[inline(never)]
fn random_apart<S: Simd>(simd: S, random: Random, points: &[[f32; LANES]; 4]) -> [[f32; LANES]; 4] {
    simd.vectorize(
        #[inline(always)]
        || maths::random(random, points),
    )
}
