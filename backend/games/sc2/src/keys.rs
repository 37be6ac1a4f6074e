//! Motion as looping keys on whole milliseconds.

use std::collections::BTreeSet;

use fourpass_passes::{Keys, LONGEST_LOOP, Signal, common_period, loop_lengths, steady_period};

use crate::m3::layer::{Anim, Layer};
use crate::m3::sequences::MAX_KEYS;
use crate::m3::track::Track;

/// Motions with no common period take the longest loop. In these last seconds of it they get back into step.
const CATCHING_UP: f64 = 200.0;

fn check_periods(periods: &[f64]) -> Result<(), String> {
    if periods.iter().any(|&period| period > LONGEST_LOOP && (periods.len() == 1 || period.is_infinite())) {
        return Err("its motion never comes back to where it began, and an animation has to loop".into());
    }
    Ok(())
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
        check_periods(periods)?;
        let period = common_period(periods).unwrap_or(LONGEST_LOOP);
        let drift = |seconds: &f64| (seconds * 1000.0 - (seconds * 1000.0).round()).abs() * 3600.0 / seconds;
        let totals = || loop_lengths(&[period]);
        let least = || totals().min_by(|a, b| drift(a).total_cmp(&drift(b)));
        Ok(Self::lasting(totals().find(|total| drift(total) < 1.0).or_else(least).unwrap_or(period)))
    }

    /// The same for scrolls alone. Their keys are few, so the loop can be long enough to drift by next to nothing.
    pub fn steady(periods: &[f64]) -> Result<Self, String> {
        check_periods(periods)?;
        let stored = |seconds| f64::from(Self::lasting(seconds).milliseconds) / 1000.0;
        Ok(Self::lasting(steady_period(periods, stored).unwrap_or(LONGEST_LOOP)))
    }

    fn lasting(seconds: f64) -> Self {
        Self { milliseconds: ((seconds * 1000.0).round() as u32).max(1), seconds }
    }

    /// Makes a signal end this loop where it began, or a whole number of `wraps_every` from there.
    pub fn close(self, signal: &mut Signal, wraps_every: Option<f64>) {
        let rise = signal.at(self.seconds) - signal.at(0.0);
        let gap = rise - wraps_every.map_or(0.0, |step| (rise / step).round() * step);
        if self.seconds == LONGEST_LOOP && gap.abs() > 1e-6 {
            signal.keys.push(Keys(vec![(0.0, 0.0), (LONGEST_LOOP - CATCHING_UP, 0.0), (LONGEST_LOOP, -gap)]));
        }
    }

    /// The end is taken just early, so that a jump there belongs to the next loop; any other time just late.
    pub fn time(self, millisecond: u32) -> f64 {
        let nudge = if millisecond == self.milliseconds { -1e-8 } else { 1e-9 };
        f64::from(millisecond) / f64::from(self.milliseconds) * self.seconds + nudge
    }

    /// The milliseconds between which these signals run straight, even if clamped at `limits`, and `even` more at equal
    /// distances.
    pub fn moments(self, signals: &[&Signal], limits: &[f64], tolerance: f64, even: u32) -> Vec<u32> {
        let length = f64::from(self.milliseconds);
        let mut bends = Vec::new();
        for Keys(keys) in signals.iter().map(|signal| signal.keys_over(self.seconds, tolerance)) {
            for &[(start, from), (end, to)] in keys.array_windows() {
                let crossings =
                    limits.iter().map(|limit| (limit - from) / (to - from)).filter(|it| (0.0..1.0).contains(it));
                bends.extend(crossings.chain([1.0]).map(|share| (start + (end - start) * share) / self.seconds));
            }
        }
        let shares = bends.into_iter().chain((0..=even.max(1)).map(|i| f64::from(i) / f64::from(even.max(1))));
        // A jump that falls on a whole millisecond may belong to either side of it.
        let around = |share: f64| {
            [(share * length - 0.01).floor(), (share * length).round(), (share * length + 0.01).ceil()]
                .map(|it| it.min(length) as u32)
        };
        let moments: BTreeSet<_> = shares.flat_map(around).collect();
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
