//! Colour and alpha waves that travel through the mesh. The search sees each as a pulse in place, and the writer
//! gives it back its spread.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Input, Op, Output, Program, Val};
use fourpass_passes::{Matching, Natives};
use fourpass_scripts::{TravellingWave, parts_behind, travelling_wave};

use crate::script::{Pulse, Stage, pulse};

/// The material's turbulence follows the world's clock, not the entity's. A pass does not record that.
#[derive(Debug)]
struct GlobalTurbulence;

/// The waves that are worked out at vertices, and not for coordinates.
fn find(program: &Program) -> Vec<(Val, TravellingWave)> {
    let shown = [Output::Color, Output::Alpha, Output::Emissive].map(|output| program.output(output));
    let operands_of = |is_wanted: fn(Op) -> bool| {
        let found = parts_behind(program, shown.into_iter().flatten(), is_wanted);
        program.needed_by(found.into_iter().map(|val| program[val].args[0]))
    };
    let at_vertices = operands_of(|op| op == Op::PerVertex);
    let in_coords = operands_of(|op| matches!(op, Op::Sample(..)));
    let is_travelling = |size: &TravellingWave| {
        size.wave.frequency != 0.0 && size.diagonal_length() != Some(0.0) && pulse(&Pulse::Wave(*size)).is_some()
    };
    (program.insts())
        .filter(|(val, inst)| {
            matches!(inst.op, Op::Wave { .. }) && inst.width == 1 && at_vertices[val.index()] && !in_coords[val.index()]
        })
        .filter_map(|(val, _)| Some((val, travelling_wave(program, val, 1.0).filter(is_travelling)?)))
        .collect()
}

fn reads(program: &Program, val: Val, input: Input) -> bool {
    let needed = program.needed_by([val]);
    program.insts().any(|(val, inst)| needed[val.index()] && inst.op == Op::Input(input))
}

/// Adds each travelling wave to the natives, and leaves a pulse in its place.
pub fn match_pulses(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    let waves = find(program);
    waves.iter().for_each(|&(_, size)| matching.natives.add(size));
    matching.material.program = program.rewritten(|ir, val, _| {
        let (_, size) = waves.iter().find(|(wave, _)| *wave == val)?;
        let time = ir.input(if reads(program, val, Input::EntityTime) { Input::EntityTime } else { Input::Time });
        Some((time * size.wave.frequency + size.wave.phase).wave(size.wave.shape))
    });
    Ok(())
}

pub fn match_turbulence_clock(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    let churns = |val| reads(program, val, Input::Time) && reads(program, val, Input::LocalPosition);
    if program.live().any(|(val, inst)| matches!(inst.op, Op::Wave { .. }) && churns(val)) {
        matching.natives.add(GlobalTurbulence);
    }
    Ok(())
}

/// Puts what the two matchers found back in the stages.
pub fn restore(natives: &Natives, stages: &mut [Stage]) {
    for stage in stages {
        stage.has_global_time |= stage.coordinates.is_turbulent() && natives.get::<GlobalTurbulence>().is_some();
        for pulse in stage.color_pulses.iter_mut().chain(&mut stage.alpha_pulses) {
            let Pulse::Wave(size) = pulse else { continue };
            if let Some(original) = natives.all::<TravellingWave>().find(|found| found.wave.keeps_time_with(&size.wave))
            {
                *size = TravellingWave { wave: size.wave, ..*original };
            }
        }
    }
}
