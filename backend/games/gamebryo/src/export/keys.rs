//! Looping motion, in the two layouts of keys that we write.

use std::f64::consts::TAU;

use fourpass_graph::ir::WaveShape;
use fourpass_kit::keys::{Channel, Clock, Loop};
use fourpass_passes::{Generator, Unsupported};

use crate::nif::Keys;

/// The most entries in a flip controller.
pub const MAX_FRAMES: usize = 256;
pub const CLOCK: Clock = Clock { max_cycles: 8192.0, ..Clock::SECONDS };
/// In UV units, radians or colour.
const TOLERANCE: f64 = 1e-4;

/// The loop of a colour or an alpha. `None` if it does not change with time.
pub fn pulse_loop(generator: &Option<Generator>) -> Result<Option<Loop>, Unsupported> {
    let channels: Vec<_> = generator.iter().flat_map(Channel::all_of).collect();
    (!channels.is_empty()).then(|| Loop::of(&channels, CLOCK)).transpose()
}

/// Curved keys for a sum of sines, and straight ones for anything else.
pub fn of(channel: &Channel, cycle: Loop) -> Keys {
    let signal = &channel.signal;
    let is_smooth = signal.keys.is_empty() && signal.waves.iter().all(|wave| wave.shape == WaveShape::Sin);
    if signal.waves.is_empty() || !is_smooth {
        return linear(std::slice::from_ref(channel), cycle, |_, value| value);
    }
    // A cubic misses a sine by its amplitude times the fourth power of the step in radians, over 384.
    let bend: f64 = signal.waves.iter().map(|wave| wave.amplitude.abs() * (wave.frequency * TAU).powi(4)).sum();
    let steps = (cycle.seconds * (bend / (384.0 * TOLERANCE)).powf(0.25)).ceil().clamp(4.0, 16.0 * CLOCK.max_cycles);
    let (gap, correction) = (cycle.seconds / steps, cycle.correction(channel));
    let value = |time| signal.at(time) + correction(time);
    let mut numbers = Vec::new();
    for time in (0..=steps as usize).map(|step| step as f64 * gap) {
        let tangent = (value(time + gap * 5e-4) - value(time - gap * 5e-4)) * 1e3;
        numbers.extend([time, value(time), tangent, tangent].map(|number| number as f32));
    }
    Keys { width: 1, kind: Keys::HERMITE, numbers }
}

/// Keys with a component for each channel. `stored` turns a channel's value into the file's.
pub fn linear(channels: &[Channel], cycle: Loop, stored: impl Fn(usize, f64) -> f64) -> Keys {
    Keys { width: channels.len(), kind: Keys::LINEAR, numbers: cycle.linear_keys(channels, TOLERANCE, stored) }
}
