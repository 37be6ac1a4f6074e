//! One stage's steps with registers given out, so that a long program still fits in the cache.

use std::sync::Arc;

use fourpass_graph::ir::Binary;
use fourpass_image::Texture;

use crate::lower::{Id, Kind, Lowered, Pace, Source};

/// A number at every point of a span, or one number for all of them.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(u32),
    Uniform(u32),
}

#[derive(Debug)]
pub struct Instruction {
    pub kind: Kind,
    pub args: [Operand; 4],
    /// The register of each result that is wanted. Only hashes and samples have more than one.
    pub results: [Option<u32>; 4],
}

#[derive(Debug)]
pub struct Tape<'a> {
    pub code: Vec<Instruction>,
    /// What to fill before each run.
    pub sources: Vec<(Source, u32)>,
    pub outputs: Vec<u32>,
    pub uniforms: Vec<f32>,
    pub registers: u32,
    pub textures: &'a [Arc<Texture>],
}

impl<'a> Tape<'a> {
    /// `values` are [`Lowered::uniforms`].
    pub fn new(lowered: &'a Lowered, roots: &[Id], values: &[f64]) -> Self {
        let stage = lowered.stage(roots);
        let textures = &lowered.frame.textures;
        let (code, uniforms) = (Vec::with_capacity(stage.len()), vec![0.0]);
        let mut tape = Self { code, sources: Vec::new(), outputs: Vec::new(), uniforms, registers: 0, textures };
        let mut places = vec![None; lowered.steps.len()];
        let mut readers = vec![0_u32; lowered.steps.len()];
        let mut parts = rustc_hash::FxHashMap::<Id, [Option<Id>; 4]>::default();
        roots.iter().for_each(|root| readers[root.index()] += 1);
        for &id in &stage {
            let step = &lowered[id];
            step.args().iter().for_each(|arg| readers[arg.index()] += 1);
            match step.kind {
                Kind::Part(part) => parts.entry(step.args()[0]).or_default()[usize::from(part)] = Some(id),
                Kind::Source(source) => {
                    let register = tape.fresh();
                    tape.sources.push((source, register));
                    places[id.index()] = Some(Operand::Register(register));
                }
                _ => {}
            }
        }
        let mut free = Vec::new();
        for &id in &stage {
            let step = &lowered[id];
            let results = match step.kind {
                Kind::Source(_) | Kind::Part(_) => continue,
                Kind::Hash | Kind::Sample(..) => parts[&id],
                _ => [Some(id), None, None, None],
            };
            let mut args = [Operand::Uniform(0); 4];
            for (operand, arg) in args.iter_mut().zip(step.args()) {
                *operand = *places[arg.index()].get_or_insert_with(|| tape.uniform(values[arg.index()]));
                readers[arg.index()] -= 1;
                if let (Operand::Register(register), 0) = (*operand, readers[arg.index()]) {
                    free.push(register);
                }
            }
            let results = results.map(|result| {
                let place = &mut places[result?.index()];
                let register = free.pop().unwrap_or_else(|| tape.fresh());
                *place = Some(Operand::Register(register));
                Some(register)
            });
            tape.code.push(Instruction { kind: step.kind, args, results });
        }
        for &root in roots {
            let register = match places[root.index()] {
                Some(Operand::Register(register)) if lowered[root].pace == Pace::Point => register,
                _ => tape.spread(values[root.index()]),
            };
            tape.outputs.push(register);
        }
        tape
    }

    /// Roughly the work for one point, in additions.
    pub fn cost(&self) -> usize {
        let cost = |it: &Instruction| if matches!(it.kind, Kind::Sample(..) | Kind::Hash) { 40 } else { 1 };
        self.code.iter().map(cost).sum::<usize>() + self.outputs.len()
    }

    fn fresh(&mut self) -> u32 {
        self.registers += 1;
        self.registers - 1
    }

    fn uniform(&mut self, value: f64) -> Operand {
        self.uniforms.push(value as f32);
        Operand::Uniform(self.uniforms.len() as u32 - 1)
    }

    /// A register that ends up with `value` at every point.
    fn spread(&mut self, value: f64) -> u32 {
        let (register, zero) = (self.fresh(), Operand::Uniform(0));
        let args = [self.uniform(value), zero, zero, zero];
        self.code.push(Instruction {
            kind: Kind::Binary(Binary::Add),
            args,
            results: [Some(register), None, None, None],
        });
        register
    }
}
