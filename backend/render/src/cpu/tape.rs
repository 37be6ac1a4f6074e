//! A plan with registers given out, so that a long program still fits in the cache.

use std::sync::Arc;

use fourpass_graph::ir::Binary;
use fourpass_image::Texture;

use super::plan::{Action, Plan};
use crate::lower::{Id, Source};

/// A number at every point of a span, or one number for all of them.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Register(u32),
    Uniform(f32),
}

#[derive(Debug)]
pub struct Instruction {
    pub action: Action,
    pub args: [Operand; 4],
    /// The register of each result that is wanted.
    pub results: [Option<u32>; 4],
}

#[derive(Debug, Default)]
pub struct Tape<'a> {
    pub code: Vec<Instruction>,
    /// What to fill before each run.
    pub sources: Vec<(Source, u32)>,
    pub outputs: Vec<u32>,
    /// The registers of [`Plan::recalled`] and [`Plan::recorded`].
    pub recalled: Vec<(usize, u32)>,
    pub recorded: Vec<u32>,
    pub registers: u32,
    pub textures: &'a [Arc<Texture>],
    /// See [`Plan::cost`].
    pub cost: usize,
}

impl<'a> Tape<'a> {
    /// `values` are the [uniforms](crate::lower::Lowered::uniforms) of the steps that were planned.
    pub fn new(plan: &Plan, values: &[f64], textures: &'a [Arc<Texture>]) -> Self {
        let code = Vec::with_capacity(plan.operations.len());
        let mut tape = Self { code, textures, cost: plan.cost(), ..Self::default() };
        let mut places: Vec<_> = values.iter().map(|&value| Operand::Uniform(value as f32)).collect();
        let mut readers = vec![0_u32; values.len()];
        let operands = plan.operations.iter().flat_map(|operation| &operation.operands);
        plan.roots.iter().chain(&plan.recorded).chain(operands).for_each(|id| readers[id.index()] += 1);

        let mut filled = |id: Id, tape: &mut Self| {
            let register = tape.fresh();
            places[id.index()] = Operand::Register(register);
            register
        };
        tape.sources = plan.sources.iter().map(|&(source, id)| (source, filled(id, &mut tape))).collect();
        tape.recalled = plan.recalled.iter().map(|&(place, id)| (place, filled(id, &mut tape))).collect();

        let mut free = Vec::new();
        for operation in &plan.operations {
            let mut args = [Operand::Uniform(0.0); 4];
            for (arg, operand) in args.iter_mut().zip(&operation.operands) {
                *arg = places[operand.index()];
                readers[operand.index()] -= 1;
                if let (Operand::Register(register), 0) = (*arg, readers[operand.index()]) {
                    free.push(register);
                }
            }
            let results = operation.results.map(|result| {
                let place = &mut places[result?.index()];
                let register = free.pop().unwrap_or_else(|| tape.fresh());
                *place = Operand::Register(register);
                Some(register)
            });
            tape.code.push(Instruction { action: operation.action, args, results });
        }
        tape.outputs = plan.roots.iter().map(|root| tape.in_register(places[root.index()])).collect();
        tape.recorded = plan.recorded.iter().map(|id| tape.in_register(places[id.index()])).collect();
        tape
    }

    fn fresh(&mut self) -> u32 {
        self.registers += 1;
        self.registers - 1
    }

    fn in_register(&mut self, operand: Operand) -> u32 {
        if let Operand::Register(register) = operand {
            return register;
        }
        let (register, zero) = (self.fresh(), Operand::Uniform(0.0));
        let results = [Some(register), None, None, None];
        self.code.push(Instruction { action: Action::Binary(Binary::Add), args: [operand, zero, zero, zero], results });
        register
    }
}
