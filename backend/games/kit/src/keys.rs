//! Motion as keys that loop without a seam.
//!
//! A game says as data how it keeps time, in a [`Clock`]. [`Loop`] then picks a length that holds a whole number of
//! each motion, and turns signals into keys over it. The functions at the end do the same for the frames of a
//! [`Timeline`].

use fourpass_graph::ir::WaveShape;
use fourpass_passes::{Generator, Keys, LONGEST_LOOP, Signal, Timeline, Unsupported, common_period, steady_period};

/// Motions with no common period take the longest loop. In this share of it, at its end, they get back into step.
const CATCHING_UP: f64 = 0.05;
const MOST_REPEATS: usize = 4096;
const HOUR: f64 = 3600.0;

/// How a game's files keep the time of a key.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// If not, it is seconds in single precision.
    pub has_whole_milliseconds: bool,
    /// In seconds: the slowest motion that may have a loop to itself.
    pub longest_period: f64,
    /// The most times that a wave may repeat in one loop.
    pub max_cycles: f64,
    /// The reason to give for a motion that cannot loop.
    pub never_repeats: &'static str,
}

impl Clock {
    /// Seconds in single precision, with no limits.
    pub const SECONDS: Self = Self {
        has_whole_milliseconds: false,
        longest_period: f64::INFINITY,
        max_cycles: f64::INFINITY,
        never_repeats: "its motion never repeats, as a scroll on a clamped image does not, so keys cannot loop it",
    };

    /// A time as the file has it.
    fn stored(self, seconds: f64) -> f64 {
        if self.has_whole_milliseconds { f64::from(milliseconds(seconds)) / 1000.0 } else { f64::from(seconds as f32) }
    }
}

/// The length of a loop on a clock of whole milliseconds.
pub fn milliseconds(seconds: f64) -> u32 {
    ((seconds * 1000.0).round() as u32).max(1)
}

/// One number that keys move.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub signal: Signal,
    /// A rise that cannot be seen, such as a whole tile or a whole turn.
    pub wraps_every: Option<f64>,
}

impl Channel {
    pub fn new(signal: Signal) -> Self {
        Self { signal, wraps_every: None }
    }

    /// One for a grey or an alpha, three for a colour, and none for what does not depend on time.
    pub fn all_of(generator: &Generator) -> Vec<Self> {
        match generator {
            Generator::Signal(signal) => vec![Self::new(signal.clone())],
            Generator::Signals(signals) => signals.iter().cloned().map(Self::new).collect(),
            Generator::Template { .. } | Generator::Native { .. } => Vec::new(),
        }
    }
}

/// The loop that several channels share.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub seconds: f64,
    is_common_period: bool,
}

impl Loop {
    /// The loop for these channels, or why keys cannot hold them.
    pub fn of(channels: &[Channel], clock: Clock) -> Result<Self, Unsupported> {
        let signals = || channels.iter().map(|channel| &channel.signal);
        let periods: Vec<_> = channels.iter().flat_map(|channel| channel.signal.periods(channel.wraps_every)).collect();
        let fitted = Self::of_periods(&periods, signals().all(Signal::is_steady), clock)?;
        let mut shapes = signals().flat_map(|signal| &signal.waves).map(|wave| wave.shape);
        let has_noise = shapes.any(|shape| matches!(shape, WaveShape::Noise | WaveShape::Identity));
        Unsupported::when(has_noise, "noise never repeats, so keys cannot loop it")?;
        Unsupported::when(
            signals().flat_map(|signal| signal.periods(None)).any(|period| fitted.seconds / period > clock.max_cycles),
            "its motions come back into step too seldom to be stored as keys; give them a common period",
        )?;
        Ok(fitted)
    }

    /// A time that holds a whole number of each period, and that drifts by little in an hour once the clock has rounded
    /// it. Steady motions take few keys, so theirs can be long enough to drift by next to nothing.
    pub fn of_periods(periods: &[f64], is_steady: bool, clock: Clock) -> Result<Self, Unsupported> {
        Unsupported::when(periods.iter().any(|period| !period.is_finite()), clock.never_repeats)?;
        let common = match *periods {
            [only] if only > clock.longest_period => return Err(clock.never_repeats.into()),
            [only] if only > LONGEST_LOOP => Some(only),
            _ if is_steady => steady_period(periods, |seconds| clock.stored(seconds)),
            _ if clock.has_whole_milliseconds => common_period(periods).map(|period| {
                let most = ((LONGEST_LOOP / period) as usize).min(MOST_REPEATS);
                // A millisecond in an hour.
                period * repeats_in_step(period, most, period / HOUR) as f64
            }),
            _ => common_period(periods),
        };
        Ok(Self { seconds: common.unwrap_or(LONGEST_LOOP), is_common_period: common.is_some() })
    }

    /// How far a signal ends this loop from where it began, not counting whole steps of `wraps_every`.
    fn gap(self, signal: &Signal, wraps_every: Option<f64>) -> f64 {
        let rise = signal.at(self.seconds) - signal.at(0.0);
        let unseen = wraps_every.map_or(0.0, |step| (rise / step).round() * step);
        if self.is_common_period { 0.0 } else { rise - unseen }
    }

    /// What to add to a channel at each time, so that the loop ends where it began.
    pub fn correction(self, channel: &Channel) -> impl Fn(f64) -> f64 + use<> {
        let gap = self.gap(&channel.signal, channel.wraps_every);
        move |time| -gap * (1.0 - (1.0 - time / self.seconds) / CATCHING_UP).max(0.0)
    }

    /// Adds that correction to the signal itself.
    pub fn close(self, signal: &mut Signal, wraps_every: Option<f64>) {
        let gap = self.gap(signal, wraps_every);
        if gap.abs() > 1e-6 {
            let start = self.seconds - self.seconds * CATCHING_UP;
            signal.keys.push(Keys(vec![(0.0, 0.0), (start, 0.0), (self.seconds, -gap)]));
        }
    }

    /// Keys joined by straight lines: each is its time, and then a number for each channel. `stored` turns the value of
    /// the channel with that index into the file's.
    pub fn linear_keys(self, channels: &[Channel], tolerance: f64, stored: impl Fn(usize, f64) -> f64) -> Vec<f32> {
        let curves: Vec<_> =
            channels.iter().map(|channel| channel.signal.keys_over(self.seconds, 2.0 * tolerance)).collect();
        let mut times: Vec<_> = curves.iter().flat_map(|curve| &curve.0).map(|&(time, _)| time).collect();
        // Clamping can bend a line between two keys.
        for (index, curve) in curves.iter().enumerate() {
            for &[(start, from), (end, to)] in curve.0.array_windows() {
                let middle = stored(index, f64::midpoint(from, to));
                let is_jump = end - start < 2e-3;
                if !is_jump && (middle - f64::midpoint(stored(index, from), stored(index, to))).abs() > tolerance {
                    times.extend((1..16).map(|step| start + (end - start) * f64::from(step) / 16.0));
                }
            }
        }
        times.extend((!self.is_common_period).then_some(self.seconds * (1.0 - CATCHING_UP)));
        times.sort_by(f64::total_cmp);
        times.dedup_by_key(|time| *time as f32);
        if channels.iter().all(|channel| channel.signal.is_constant()) {
            times.truncate(1);
        }
        let corrections: Vec<_> = channels.iter().map(|channel| self.correction(channel)).collect();
        let mut numbers = Vec::new();
        for time in times {
            numbers.push(time as f32);
            for (index, curve) in curves.iter().enumerate() {
                let value = if time < self.seconds { curve.at(time) } else { curve.0[curve.0.len() - 1].1 };
                numbers.push(stored(index, value + corrections[index](time)) as f32);
            }
        }
        numbers
    }
}

/// How many times over to store a period, up to `most`, so that rounding the whole to milliseconds puts each repeat out
/// by less than `drift` milliseconds; or else by as little as it can.
pub fn repeats_in_step(period: f64, most: usize, drift: f64) -> usize {
    let drift_of = |repeats: usize| {
        let length = period * 1000.0 * repeats as f64;
        (length - length.round()).abs() / repeats as f64
    };
    let least = || (1..=most).min_by(|&a, &b| drift_of(a).total_cmp(&drift_of(b)));
    (1..=most).find(|&repeats| drift_of(repeats) < drift).or_else(least).unwrap_or(1)
}

/// The millisecond, not yet rounded, and the frame of each step, as a timeline plays `repeats` times.
pub fn repeated_steps(timeline: &Timeline, repeats: usize) -> impl Iterator<Item = (f64, usize)> {
    (0..repeats).flat_map(move |repeat| {
        let offset = timeline.period * 1000.0 * repeat as f64;
        timeline.steps.iter().map(move |&(start, frame)| (offset + start * 1000.0, frame))
    })
}

/// For games that show every entry of a list equally long: the frames that show over `span` seconds, a whole number of
/// loops, in the fewest entries. `None` if `most` entries cannot keep to the timeline.
pub fn even_frames(timeline: &Timeline, span: f64, most: usize) -> Option<Vec<usize>> {
    let is_whole = |steps: f64| (steps - steps.round()).abs() < 1e-3;
    let count = (1..=most).find(|&count| {
        let mut starts = timeline.steps.iter().map(|&(start, _)| start).chain([timeline.period]);
        starts.all(|start| is_whole(start / span * count as f64)) && is_whole(span / timeline.period)
    })?;
    Some(frames_shown(timeline, span, count))
}

/// The same over one loop, to within a millisecond or so, or else as nearly as `most` entries allow.
pub fn nearly_even_frames(timeline: &Timeline, most: usize) -> Vec<usize> {
    let miss = |count: usize| {
        let entries = timeline.steps.iter().map(|&(start, _)| start / timeline.period * count as f64);
        entries.map(|entry| (entry - entry.round()).abs() / count as f64).fold(0.0, f64::max)
    };
    let counts = || timeline.steps.len()..=most.max(timeline.steps.len());
    let nearest = || counts().min_by(|&a, &b| miss(a).total_cmp(&miss(b)));
    let count = counts().find(|&count| miss(count) * timeline.period < 1.5e-3).or_else(nearest).unwrap_or(1);
    frames_shown(timeline, timeline.period, count)
}

/// The frame in the middle of each of `count` equal parts of `span` seconds.
fn frames_shown(timeline: &Timeline, span: f64, count: usize) -> Vec<usize> {
    let shown = |entry: usize| {
        let time = ((entry as f64 + 0.5) / count as f64 * span) % timeline.period;
        timeline.steps[timeline.steps.partition_point(|&(start, _)| start <= time).saturating_sub(1)].1
    };
    (0..count).map(shown).collect()
}
