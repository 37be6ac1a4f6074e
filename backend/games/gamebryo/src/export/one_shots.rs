//! Keys that play once, and then hold their last value.
//!
//! The search knows only motion that repeats. So a matcher makes such keys start again a little after their end, and the
//! writer stops the controllers whose loop has just that length.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Binary, Input, Op, Program, Val, WaveShape};
use fourpass_kit::keys::{Channel, Loop};
use fourpass_passes::{LONGEST_LOOP, Matching, Unsupported};

use crate::nif::{Controller, Drive, Nif};

/// The seconds from the last end to the new start. They are odd, so that no loop of the graph's own is as long.
const PAUSE: f64 = 0.137;

/// The loop that stands for playing once.
#[derive(Debug)]
pub struct OneShots {
    seconds: f64,
}

/// `start + rate * time`
#[derive(Clone, Copy)]
struct Ramp {
    start: f64,
    rate: f64,
}

/// For each value of the program, the ramp that it is, if it is one.
fn ramps(program: &Program) -> Vec<Option<Ramp>> {
    let mut ramps: Vec<Option<Ramp>> = Vec::new();
    for (_, inst) in program.insts() {
        let ramp = match inst.op {
            _ if inst.width != 1 => None,
            Op::Const(value) => Some(Ramp { start: value.at(0), rate: 0.0 }),
            Op::Input(Input::Time | Input::EntityTime) => Some(Ramp { start: 0.0, rate: 1.0 }),
            Op::Binary(op) => {
                let operands = ramps[inst.args[0].index()].zip(ramps[inst.args[1].index()]);
                operands.and_then(|(a, b)| combined(op, a, b))
            }
            _ => None,
        };
        ramps.push(ramp);
    }
    ramps
}

fn combined(op: Binary, a: Ramp, b: Ramp) -> Option<Ramp> {
    let (start, rate) = match op {
        Binary::Add => (a.start + b.start, a.rate + b.rate),
        Binary::Sub => (a.start - b.start, a.rate - b.rate),
        Binary::Mul if a.rate * b.rate == 0.0 => (a.start * b.start, a.rate * b.start + b.rate * a.start),
        Binary::Div if b.rate == 0.0 => (a.start / b.start, a.rate / b.start),
        _ => return None,
    };
    Some(Ramp { start, rate })
}

pub fn lift_one_shots(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    let ramps = ramps(program);
    // The ramp that a clamp holds, and the time from which it does.
    let clamped = |val: Val| {
        let (Op::Clamp, &[value, low, high]) = (program[val].op, &program[val].args[..]) else { return None };
        let ramp = ramps[value.index()].filter(|ramp| ramp.rate != 0.0 && program[val].width == 1)?;
        let limit = program.constant(if ramp.rate > 0.0 { high } else { low })?.at(0);
        Some((ramp, (limit - ramp.start) / ramp.rate)).filter(|&(_, end)| end < LONGEST_LOOP - 1.0)
    };
    let last_end = program.live().filter_map(|(val, _)| clamped(val)).map(|(_, end)| end).fold(0.0, f64::max);
    if last_end > 0.0 {
        let seconds = ((last_end + PAUSE) * 1000.0).round() / 1000.0;
        matching.material.program = program.rewritten(|ir, val, args| {
            let (Ramp { start, rate }, _) = clamped(val)?;
            let share = (ir.input(Input::Time) / seconds).wave(WaveShape::Sawtooth);
            Some((share * (seconds * rate) + start).clamp(args[1], args[2]))
        });
        matching.natives.add(OneShots { seconds });
    }
    Ok(())
}

impl OneShots {
    fn lasts(&self, seconds: f64) -> bool {
        (seconds / self.seconds - 1.0).abs() < 1e-5
    }

    /// A controller stops as a whole, so all of its channels must.
    pub fn check(&self, channels: &[Channel], cycle: Loop) -> Result<(), Unsupported> {
        let plays_once = channels.iter().flat_map(|channel| &channel.signal.keys).any(|keys| self.lasts(keys.period()));
        let why = "keys that play once cannot share a controller with motion that goes on";
        Unsupported::when(plays_once && !self.lasts(cycle.seconds), why)
    }

    pub fn stop_looping(&self, nif: &mut Nif) {
        for link in nif.refs() {
            let Some(controller) = nif.edit::<Controller>(link) else { continue };
            if self.lasts(controller.stop.into()) {
                controller.flags |= Controller::CLAMPED;
                // At the very end, the first frame would show again.
                if let Drive::Flip { seconds, .. } = controller.drive {
                    controller.stop -= seconds / 2.0;
                }
            }
        }
    }
}
