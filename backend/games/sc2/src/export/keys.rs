//! Keys on whole milliseconds.

use std::collections::BTreeSet;

use fourpass_kit::keys::{Clock, Loop, milliseconds, repeated_steps};
use fourpass_passes::{Keys, LONGEST_LOOP, Signal, Timeline, Unsupported};

use crate::m3::layer::{Anim, Layer};
use crate::m3::track::{Numbers, Track};

pub const CLOCK: Clock = Clock {
    has_whole_milliseconds: true,
    longest_period: LONGEST_LOOP,
    never_repeats: "its motion never comes back to where it began, and an animation has to loop",
    ..Clock::SECONDS
};

/// To a millionth, and never -0.
pub fn rounded(numbers: &[f64]) -> Numbers {
    numbers.iter().map(|number| ((number * 1e6).round() / 1e6 + 0.0) as f32).collect()
}

/// The milliseconds of a loop at which a field may need a key.
pub struct KeyTimes {
    pub milliseconds: Vec<u32>,
    /// Of the loop.
    pub length: u32,
    /// What `length` stands for, which differs by less than a millisecond.
    seconds: f64,
}

impl KeyTimes {
    /// Those between which these signals run straight, even if clamped at `limits`; and `per_cycle` more, at equal
    /// distances, in each cycle of the quickest signal.
    pub fn of(Loop { seconds, .. }: Loop, signals: &[&Signal], limits: &[f64], tolerance: f64, per_cycle: f64) -> Self {
        let quickest = signals.iter().flat_map(|signal| signal.periods(Some(1.0))).fold(seconds, f64::min);
        let steps = ((seconds / quickest * per_cycle) as u32).clamp(1, 1 << 17);
        let mut shares: Vec<_> = (0..=steps).map(|step| f64::from(step) / f64::from(steps)).collect();
        for Keys(keys) in signals.iter().map(|signal| signal.keys_over(seconds, tolerance)) {
            for &[(start, from), (end, to)] in keys.array_windows() {
                let crossings = limits.iter().map(|limit| (limit - from) / (to - from));
                let bends = crossings.filter(|share| (0.0..1.0).contains(share)).chain([1.0]);
                shares.extend(bends.map(|share| (start + (end - start) * share) / seconds));
            }
        }
        let (length, mut times) = (milliseconds(seconds), BTreeSet::new());
        for exact in shares.into_iter().map(|share| share * f64::from(length)) {
            // A jump that falls on a whole millisecond may belong to either side of it.
            let around = [(exact - 0.01).floor(), exact.round(), (exact + 0.01).ceil()];
            times.extend(around.map(|time| length.min(time as u32)));
        }
        Self { milliseconds: times.into_iter().collect(), length, seconds }
    }

    /// The end is taken just early, so that a jump there belongs to the next loop; any other time just late.
    pub fn in_seconds(&self) -> impl Iterator<Item = f64> {
        self.milliseconds.iter().map(|&time| {
            let nudge = if time == self.length { -1e-8 } else { 1e-9 };
            f64::from(time) / f64::from(self.length) * self.seconds + nudge
        })
    }

    /// Gives a field one of `values` at each of these times, with as few keys as stay within `tolerance`.
    pub fn set(&self, layer: &mut Layer, anim: Anim, values: &[Vec<f64>], tolerance: f64) {
        let times = &self.milliseconds;
        let is_near = |a: usize, b: usize| values[a].iter().zip(&values[b]).all(|(a, b)| (a - b).abs() < 1e-5);
        if (0..times.len()).all(|i| is_near(i, 0)) {
            return layer.set(anim, &rounded(&values[0]), None);
        }
        let holds = |i: usize| i > 0 && is_near(i, i - 1);
        let steps = (1..times.len()).all(|i| times[i] - times[i - 1] == 1 || holds(i)) && (1..times.len()).any(holds);
        let mut kept = BTreeSet::new();
        if steps {
            kept.extend((0..times.len()).filter(|&i| !holds(i)).map(|i| times[i]));
        } else {
            for part in 0..values[0].len() {
                let points: Vec<_> = times.iter().zip(values).map(|(&at, value)| (at.into(), value[part])).collect();
                kept.extend(Keys::simplified(&points, tolerance).0.into_iter().map(|(time, _)| time as u32));
            }
        }
        let keys = times.iter().zip(values).filter(|(at, _)| kept.contains(at));
        let keys = keys.map(|(&at, value)| (at, rounded(value))).collect();
        layer.set(anim, &rounded(&values[0]), Some(Track { steps, length: self.length, keys }));
    }
}

/// The frame numbers of an image that is laid out in a grid.
pub fn frame_track(timeline: &Timeline) -> Result<Track, Unsupported> {
    let seconds = Loop::of_periods(&[timeline.period], false, CLOCK)?.seconds;
    let length = milliseconds(seconds);
    let stretch = f64::from(length) / (seconds * 1000.0);
    let steps = repeated_steps(timeline, (seconds / timeline.period).round() as usize);
    let keys = steps.map(|(time, frame)| ((time * stretch - 1e-3).ceil() as u32, vec![frame as f32]));
    Ok(Track { steps: true, length, keys: keys.collect() })
}
