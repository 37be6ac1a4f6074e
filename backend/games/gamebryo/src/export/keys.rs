//! Motion as keys that loop without a seam.

use std::f64::consts::TAU;

use fourpass_graph::ir::WaveShape;
use fourpass_passes::{Generator, LONGEST_LOOP, Signal, Timeline, common_period, steady_period};

use crate::nif::Keys;

/// The most entries in a flip controller.
pub const MAX_FRAMES: usize = 256;
/// In UV units, radians or colour.
const TOLERANCE: f64 = 1e-4;
/// Motions with no common period take the longest loop. In this share of it, at its end, they get back into step.
const CATCHING_UP: f64 = 0.05;
const MAX_CYCLES: f64 = 8192.0;

/// One number that a controller moves.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub signal: Signal,
    /// A rise that cannot be seen, such as a whole tile or a whole turn.
    pub wraps_every: Option<f64>,
}

/// The loop that the channels of one controller share.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub seconds: f64,
    is_common_period: bool,
}

impl Channel {
    pub fn new(signal: Signal) -> Self {
        Self { signal, wraps_every: None }
    }
}

/// One channel for a grey or an alpha, three for a colour, and none for what the vertices give.
pub fn channels(generator: &Generator) -> Vec<Channel> {
    match generator {
        Generator::Signal(signal) => vec![Channel::new(signal.clone())],
        Generator::Signals(signals) => signals.iter().cloned().map(Channel::new).collect(),
        Generator::Template { .. } | Generator::Native { .. } => Vec::new(),
    }
}

impl Loop {
    pub fn of(channels: &[Channel]) -> Result<Self, String> {
        let periods: Vec<_> = channels.iter().flat_map(|it| it.signal.periods(it.wraps_every)).collect();
        if periods.iter().any(|period| !period.is_finite()) {
            return Err(
                "its motion never repeats, as a scroll on a clamped image does not, so keys cannot loop it".into()
            );
        }
        if channels
            .iter()
            .flat_map(|it| &it.signal.waves)
            .any(|it| matches!(it.shape, WaveShape::Noise | WaveShape::Identity))
        {
            return Err("noise never repeats, so keys cannot loop it".into());
        }
        let only = periods.first().copied().filter(|_| periods.len() == 1);
        let common = if channels.iter().all(|it| it.signal.is_steady()) {
            steady_period(&periods, |seconds| (seconds as f32).into()).or(only.filter(|&it| it > LONGEST_LOOP))
        } else {
            only.or_else(|| common_period(&periods))
        };
        let seconds = common.unwrap_or(LONGEST_LOOP);
        if channels.iter().flat_map(|it| it.signal.periods(None)).any(|period| seconds / period > MAX_CYCLES) {
            return Err(
                "its motions come back into step too seldom to be stored as keys; give them a common period".into()
            );
        }
        Ok(Self { seconds, is_common_period: common.is_some() })
    }

    /// What to add at `time` so that the loop ends where it began.
    fn correction(self, channel: &Channel) -> impl Fn(f64) -> f64 {
        let rise = channel.signal.at(self.seconds) - channel.signal.at(0.0);
        let gap = rise - channel.wraps_every.map_or(0.0, |step| (rise / step).round() * step);
        let gap = if self.is_common_period { 0.0 } else { gap };
        move |time| -gap * (1.0 - (1.0 - time / self.seconds) / CATCHING_UP).max(0.0)
    }

    pub fn keys(self, channel: &Channel) -> Keys {
        let signal = &channel.signal;
        if signal.waves.is_empty()
            || !signal.keys.is_empty()
            || signal.waves.iter().any(|it| it.shape != WaveShape::Sin)
        {
            return self.linear_keys(std::slice::from_ref(channel), |_, value| value);
        }
        // A cubic misses a sine by its amplitude times the fourth power of the step in radians, over 384.
        let bend: f64 = signal.waves.iter().map(|it| it.amplitude.abs() * (it.frequency * TAU).powi(4)).sum();
        let steps = (self.seconds * (bend / (384.0 * TOLERANCE)).powf(0.25)).ceil().clamp(4.0, 16.0 * MAX_CYCLES);
        let (gap, correction) = (self.seconds / steps, self.correction(channel));
        let value = |time| signal.at(time) + correction(time);
        let numbers = (0..=steps as usize).flat_map(|step| {
            let time = step as f64 * gap;
            let tangent = (value(time + gap * 5e-4) - value(time - gap * 5e-4)) * 1e3;
            [time, value(time), tangent, tangent].map(|number| number as f32)
        });
        Keys { width: 1, kind: Keys::HERMITE, numbers: numbers.collect() }
    }

    /// Keys with a component for each channel. `stored` turns a channel's value into the file's.
    pub fn linear_keys(self, channels: &[Channel], stored: impl Fn(usize, f64) -> f64) -> Keys {
        let is_still = channels.iter().all(|it| it.signal.is_constant());
        let curves: Vec<_> = channels.iter().map(|it| it.signal.keys_over(self.seconds, 2.0 * TOLERANCE)).collect();
        let mut times: Vec<_> = curves.iter().flat_map(|curve| &curve.0).map(|&(time, _)| time).collect();
        // Clamping can bend a line between two keys.
        for (index, curve) in curves.iter().enumerate() {
            for &[(start, from), (end, to)] in curve.0.array_windows() {
                let middle = stored(index, f64::midpoint(from, to));
                let is_jump = end - start < 2e-3;
                if !is_jump && (middle - f64::midpoint(stored(index, from), stored(index, to))).abs() > TOLERANCE {
                    times.extend((1..16).map(|step| start + (end - start) * f64::from(step) / 16.0));
                }
            }
        }
        times.extend((!self.is_common_period).then_some(self.seconds * (1.0 - CATCHING_UP)));
        times.sort_by(f64::total_cmp);
        times.dedup_by_key(|time| *time as f32);
        let corrections: Vec<_> = channels.iter().map(|channel| self.correction(channel)).collect();
        let mut numbers = Vec::new();
        for &time in &times[..if is_still { 1 } else { times.len() }] {
            let value = |(index, curve): (usize, &fourpass_passes::Keys)| {
                let value = if time < self.seconds { curve.at(time) } else { curve.0[curve.0.len() - 1].1 };
                stored(index, value + corrections[index](time)) as f32
            };
            numbers.extend(std::iter::once(time as f32).chain(curves.iter().enumerate().map(value)));
        }
        Keys { width: channels.len(), kind: Keys::LINEAR, numbers }
    }
}

/// A flip controller shows every entry equally long, so a frame that lasts longer is listed more often.
pub fn even_frames(timeline: &Timeline) -> Vec<usize> {
    let miss = |count: usize| {
        let entries = timeline.steps.iter().map(|&(start, _)| start / timeline.period * count as f64);
        entries.map(|entry| (entry - entry.round()).abs() / count as f64).fold(0.0, f64::max)
    };
    let counts = || timeline.steps.len()..=MAX_FRAMES.max(timeline.steps.len());
    let nearest = || counts().min_by(|&a, &b| miss(a).total_cmp(&miss(b)));
    let count = counts().find(|&count| miss(count) * timeline.period < 1.5e-3).or_else(nearest).unwrap_or(1);
    let shown = |entry: usize| {
        let time = (entry as f64 + 0.5) / count as f64 * timeline.period;
        timeline.steps[timeline.steps.partition_point(|&(start, _)| start <= time).saturating_sub(1)].1
    };
    (0..count).map(shown).collect()
}
