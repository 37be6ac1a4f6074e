//! Motion as looping keys on whole milliseconds.

use std::collections::BTreeSet;

use fourpass_passes::{Keys, Signal, common_period};

use crate::m3::layer::{Anim, Layer};
use crate::m3::sequences::MAX_KEYS;
use crate::m3::track::Track;

/// The loop of motions that have no common period, in seconds.
const LONG_LOOP: f64 = 4000.0;
/// The time, at its end, in which they are brought back into step.
const CATCHING_UP: f64 = 200.0;

const NO_LOOP: &str = "its motion never comes back to where it began, and an animation has to loop";

/// A signal's value. Keys spread a jump over the millisecond around it, and here it is a jump again.
pub fn value_at(signal: &Signal, time: f64) -> f64 {
    let sharpening = |keys: &Keys| {
        let within = time.rem_euclid(keys.period());
        let next = keys.0.partition_point(|key| key.0 <= within).clamp(1, keys.0.len() - 1);
        let ((start, from), (end, to)) = (keys.0[next - 1], keys.0[next]);
        let is_jump = end - start < 1.6e-3 && (to - from).abs() > 2e-3;
        let side = if within < f64::midpoint(start, end) - 1e-7 { from } else { to };
        if is_jump { side - keys.at(time) } else { 0.0 }
    };
    signal.at(time) + signal.keys.iter().map(sharpening).sum::<f64>()
}

/// One loop of some motion.
#[derive(Clone, Copy)]
pub struct Loop {
    pub milliseconds: u32,
    /// What it stands for, which differs by less than a millisecond.
    pub seconds: f64,
}

impl Loop {
    /// A time that holds a whole number of each period. It is repeated until rounding it drifts by little in an hour.
    pub fn of(periods: &[f64]) -> Result<Self, String> {
        if periods.iter().any(|&period| period > LONG_LOOP && (periods.len() == 1 || period.is_infinite())) {
            return Err(NO_LOOP.into());
        }
        let period = common_period(periods).unwrap_or(LONG_LOOP);
        let drift = |seconds: &f64| (seconds * 1000.0 - (seconds * 1000.0).round()).abs() * 3600.0 / seconds;
        let totals = || (1..=4096).map(|times| period * f64::from(times)).take_while(|&it| it <= LONG_LOOP);
        let least = || totals().min_by(|a, b| drift(a).total_cmp(&drift(b)));
        let seconds = totals().find(|total| drift(total) < 1.0).or_else(least).unwrap_or(period);
        Ok(Self { milliseconds: ((seconds * 1000.0).round() as u32).max(1), seconds })
    }

    /// Makes a signal end this loop where it began, or a whole number of `wraps_every` from there.
    pub fn close(self, signal: &mut Signal, wraps_every: Option<f64>) {
        let rise = signal.at(self.seconds) - signal.at(0.0);
        let gap = rise - wraps_every.map_or(0.0, |step| (rise / step).round() * step);
        if self.seconds == LONG_LOOP && gap.abs() > 1e-6 {
            signal.keys.push(Keys(vec![(0.0, 0.0), (LONG_LOOP - CATCHING_UP, 0.0), (LONG_LOOP, -gap)]));
        }
    }

    /// The end is taken just early, so that a jump there belongs to the next loop; any other time just late.
    pub fn time(self, millisecond: u32) -> f64 {
        let nudge = if millisecond == self.milliseconds { -1e-8 } else { 1e-9 };
        f64::from(millisecond) / f64::from(self.milliseconds) * self.seconds + nudge
    }

    /// The milliseconds between which these signals run straight, and `even` more at equal distances.
    pub fn moments(self, signals: &[&Signal], tolerance: f64, even: u32) -> Vec<u32> {
        let length = f64::from(self.milliseconds);
        let bends = signals
            .iter()
            .flat_map(|signal| signal.keys_over(self.seconds, tolerance).0)
            .map(|key| key.0 / self.seconds);
        let shares = bends.chain((0..=even.max(1)).map(|i| f64::from(i) / f64::from(even.max(1))));
        let around = |share: f64| [(share * length).floor(), (share * length).ceil()].map(|it| it.min(length) as u32);
        let mut moments: BTreeSet<_> = shares.flat_map(around).collect();
        // A jump lies somewhere between two keys that are close together.
        let gaps = moments.iter().zip(moments.iter().skip(1)).filter(|&(from, to)| to - from <= 3);
        moments.extend(gaps.flat_map(|(&from, &to)| from..to).collect::<Vec<_>>());
        moments.into_iter().collect()
    }

    /// Gives a field `values` at `moments`, with as few keys as stay within `tolerance`.
    pub fn set(
        self,
        layer: &mut Layer,
        anim: Anim,
        moments: &[u32],
        values: &[Vec<f64>],
        tolerance: f64,
    ) -> Result<(), String> {
        let rounded =
            |value: &Vec<f64>| value.iter().map(|part| ((part * 1e6).round() / 1e6 + 0.0) as f32).collect::<Vec<_>>();
        let is_near = |a: &Vec<f64>, b: &Vec<f64>| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-5);
        if values.iter().all(|value| is_near(value, &values[0])) {
            layer.set(anim, &rounded(&values[0]), None);
            return Ok(());
        }
        let is_step = |i: usize| moments[i] - moments[i - 1] == 1 || is_near(&values[i], &values[i - 1]);
        let steps = (1..moments.len()).all(is_step) && (1..moments.len()).any(|i| is_near(&values[i], &values[i - 1]));
        let kept: BTreeSet<_> = if steps {
            (0..moments.len()).filter(|&i| i == 0 || !is_near(&values[i], &values[i - 1])).map(|i| moments[i]).collect()
        } else {
            let points = |part: usize| {
                moments.iter().zip(values).map(|(&at, value)| (f64::from(at), value[part])).collect::<Vec<_>>()
            };
            (0..values[0].len())
                .flat_map(|part| Keys::simplified(&points(part), tolerance).0)
                .map(|key| key.0 as u32)
                .collect()
        };
        if kept.len() > MAX_KEYS {
            return Err(format!("one loop of its motion would take {} keys, past the limit of {MAX_KEYS}", kept.len()));
        }
        let keys =
            moments.iter().zip(values).filter(|(at, _)| kept.contains(at)).map(|(&at, value)| (at, rounded(value)));
        let track = Track { steps, length: self.milliseconds, keys: keys.collect() };
        layer.set(anim, &rounded(&values[0]), Some(track));
        Ok(())
    }
}
