//! Colour and alpha waves that travel through the mesh. The search sees each as a pulse in place, and the writer
//! gives it back its spread.

use fourpass_graph::ir::{Input, Op, Output, Program, Val};

use crate::script::{Pulse, Stage, pulse};
use fourpass_scripts::deforms::travelling_wave;
use fourpass_scripts::statements::{TcMod, TravellingWave};

/// The waves that are worked out at vertices, and not for coordinates.
fn find(program: &Program) -> Vec<(Val, TravellingWave)> {
    let shown = program
        .needed_by([Output::Color, Output::Alpha, Output::Emissive].into_iter().filter_map(|it| program.output(it)));
    let operands_of = |is_wanted: fn(Op) -> bool| {
        let found = program.insts().filter(|(val, inst)| shown[val.index()] && is_wanted(inst.op));
        program.needed_by(found.map(|(_, inst)| inst.args[0]))
    };
    let (at_vertices, in_coords) =
        (operands_of(|op| op == Op::PerVertex), operands_of(|op| matches!(op, Op::Sample(..))));
    let is_travelling = |size: &TravellingWave| {
        size.wave.frequency != 0.0 && size.diagonal_length() != Some(0.0) && pulse(&Pulse::Wave(*size)).is_some()
    };
    (program.insts())
        .filter(|(val, inst)| {
            matches!(inst.op, Op::Wave { .. }) && inst.width == 1 && at_vertices[val.index()] && !in_coords[val.index()]
        })
        .filter_map(|(val, _)| Some((val, travelling_wave(program, val).filter(is_travelling)?)))
        .collect()
}

fn reads(program: &Program, val: Val, input: Input) -> bool {
    let needed = program.needed_by([val]);
    program.insts().any(|(val, inst)| needed[val.index()] && inst.op == Op::Input(input))
}

pub fn held_in_place(program: &Program) -> Program {
    let waves = find(program);
    program.rewritten(|ir, val, _| {
        let (_, size) = waves.iter().find(|(wave, _)| *wave == val)?;
        let time = ir.input(if reads(program, val, Input::EntityTime) { Input::EntityTime } else { Input::Time });
        Some((time * size.wave.frequency + size.wave.phase).wave(size.wave.shape))
    })
}

/// Also gives turbulence its clock, which a pass does not record.
pub fn restore(program: &Program, stages: &mut [Stage]) {
    let is_turbulent = |stage: &&mut Stage| stage.tc_mods.iter().any(|step| matches!(step, TcMod::Turbulence(..)));
    let churns = |val| reads(program, val, Input::Time) && reads(program, val, Input::LocalPosition);
    for stage in stages.iter_mut().filter(is_turbulent) {
        stage.has_global_time |= program.live().any(|(val, inst)| matches!(inst.op, Op::Wave { .. }) && churns(val));
    }
    let waves = find(program);
    for pulse in stages.iter_mut().flat_map(|stage| stage.color_pulses.iter_mut().chain(&mut stage.alpha_pulses)) {
        if let Pulse::Wave(size) = pulse
            && let Some((_, original)) = waves.iter().find(|(_, original)| original.wave.keeps_time_with(&size.wave))
        {
            *size = TravellingWave { wave: size.wave, ..*original };
        }
    }
}
