//! Any coordinates as at most four `tcMod`s.

use std::f64::consts::TAU;

use fourpass_graph::ir::WaveShape;
use fourpass_passes::{Motion, Signal, Unsupported};
use fourpass_scripts::{CENTRE, SHAPES, TcMod, Wave, as_turbulence, spell};
use glam::{DAffine2, DMat2, DVec2, DVec3};

use crate::shader::{MAX_TC_MODS, TURBULENCE_LENGTH};
use crate::wibble::{self, Sway};

const CLOSE: f64 = 1e-6;
/// Far from its centre, a slight `stretch` is a shift. Further still, single precision would show.
const SWAY_DISTANCE: f64 = 512.0;
/// A scroll whose wrap would show is slowed and magnified, so that it wraps only after this many seconds.
const SECONDS_UNWRAPPED: f64 = 8192.0;

/// `repeats` is whether the image does, so that whole shifts at the end go unseen.
pub fn tc_mods(motions: &[Motion], repeats: bool) -> Result<Vec<TcMod>, Unsupported> {
    let [plain, unwrapped] = [false, true].map(|unwraps| Chain::of(motions, repeats, unwraps));
    let mods = [plain?, unwrapped?].into_iter().min_by_key(Vec::len).unwrap_or_default();
    match mods.len() {
        ..=MAX_TC_MODS => Ok(mods),
        count => repeats.then(|| as_wibble(motions)).flatten().map(Vec::from).ok_or_else(|| {
            format!(
                "its motion takes {count} `tcMod`s, and a stage has {MAX_TC_MODS}; a sway takes two for each frequency \
                 and phase, so give both axes the same ones"
            )
            .into()
        }),
    }
}

fn as_wibble(motions: &[Motion]) -> Option<[TcMod; 4]> {
    let (placed, signals) = match motions {
        [Motion::Offset(signals)] => (DAffine2::IDENTITY, signals),
        [Motion::Affine(placed), Motion::Offset(signals)] => (*placed, signals),
        _ => return None,
    };
    let sways = directed_waves(signals).ok()?.try_into().ok()?;
    wibble::tc_mods(placed, DVec2::new(signals[0].rate, signals[1].rate), sways)
}

struct Chain {
    mods: Vec<TcMod>,
    /// What remains to be done to the result of `mods`. Putting it off lets still steps merge.
    pending: DAffine2,
    /// Whether a `rotate` or `stretch` is still to come.
    turns_later: bool,
}

impl Chain {
    /// With `unwraps`, a wrapping scroll whose wrap cannot be seen counts as a steady one.
    fn of(motions: &[Motion], repeats: bool, unwraps: bool) -> Result<Vec<TcMod>, Unsupported> {
        let mut chain = Self { mods: Vec::new(), pending: DAffine2::IDENTITY, turns_later: false };
        for (index, motion) in motions.iter().enumerate() {
            let later = &motions[index + 1..];
            chain.turns_later = later.iter().any(|motion| matches!(motion, Motion::Rotate(_) | Motion::Stretch(_)));
            match motion {
                Motion::Affine(affine) => chain.pending = *affine * chain.pending,
                Motion::Offset(signals) => chain.offset(signals, repeats && later.is_empty(), unwraps)?,
                Motion::Turbulence { waves, spread } => chain.turbulence(waves, spread)?,
                Motion::Rotate(signal) => chain.rotate(signal)?,
                Motion::Stretch([u, v]) => {
                    let size = Wave::of(u).filter(|size| u == v && spell(SHAPES, size.shape).is_some());
                    chain.about_centre(
                        TcMod::Stretch(size.ok_or("it can stretch only by one wave on both axes")?),
                        true,
                    );
                }
                Motion::Scale(_) => return Err("tiling cannot change with time, but `UvStretch` can".into()),
            }
        }
        if repeats {
            chain.pending.translation -= chain.pending.translation.round();
        }
        chain.flush(DAffine2::IDENTITY);
        Ok(chain.mods)
    }

    /// Writes what is pending, all but `rest`.
    fn flush(&mut self, rest: DAffine2) {
        let step = rest.inverse() * self.pending;
        if !step.abs_diff_eq(DAffine2::IDENTITY, CLOSE) {
            let parts = step.to_cols_array().map(|part| if part.abs() < 1e-9 { 0.0 } else { part });
            self.mods.push(TcMod::Affine(DAffine2::from_cols_array(&parts)));
        }
        self.pending = rest;
    }

    /// Writes a step that adds to the coordinates, such that it adds along the columns of `frame`.
    fn shift(&mut self, frame: DMat2, step: TcMod) {
        if !self.pending.matrix2.abs_diff_eq(frame, CLOSE) {
            let origin = if self.turns_later { -CENTRE } else { DVec2::ZERO };
            self.flush(DAffine2::from_mat2(frame) * DAffine2::from_translation(origin));
        }
        self.mods.push(step);
    }

    /// Writes a step that the engine does about the centre, such that it is done about (0, 0).
    fn about_centre(&mut self, step: TcMod, commutes: bool) {
        if !(commutes && self.pending.transform_point2(CENTRE).abs_diff_eq(DVec2::ZERO, CLOSE)) {
            self.flush(DAffine2::from_translation(-CENTRE));
        }
        self.mods.push(step);
    }

    fn rotate(&mut self, signal: &Signal) -> Result<(), Unsupported> {
        Unsupported::when(!signal.is_steady(), "it can turn only at a steady speed")?;
        let DMat2 { x_axis, y_axis } = self.pending.matrix2;
        self.about_centre(TcMod::Rotate(signal.rate * -360.0), x_axis.perp().abs_diff_eq(y_axis, CLOSE));
        self.pending = DAffine2::from_angle(signal.base * TAU) * self.pending;
        Ok(())
    }

    fn turbulence(&mut self, waves: &[fourpass_passes::Wave; 2], spread: &[DVec3; 2]) -> Result<(), Unsupported> {
        let (u, ratio, _) = (as_turbulence(waves, spread)
            .filter(|(.., length)| (length - TURBULENCE_LENGTH).abs() < 1e-3))
        .ok_or("its turbulence is the same sine on both axes, with a `spread` of 1024")?;
        let frame = DMat2::from_diagonal(DVec2::new(1.0, ratio));
        let factor = self.pending.matrix2.x_axis.x;
        let factor =
            if factor != 0.0 && self.pending.matrix2.abs_diff_eq(frame * factor, CLOSE) { factor } else { 1.0 };
        self.shift(frame * factor, TcMod::Turbulence(u.times(1.0 / factor), TURBULENCE_LENGTH));
        Ok(())
    }

    fn offset(&mut self, signals: &[Signal; 2], hides_wraps: bool, unwraps: bool) -> Result<(), Unsupported> {
        let mut rate = DVec2::new(signals[0].rate, signals[1].rate);
        let mut scrolls = Vec::new();
        for (wave, direction) in directed_waves(signals)? {
            let sign = match wave.shape {
                WaveShape::Sawtooth => 1.0,
                WaveShape::InverseSawtooth => -1.0,
                _ => 0.0,
            };
            if sign != 0.0 && unwraps && hides_wraps && is_whole(direction) {
                rate += direction * sign * wave.frequency;
                self.pending.translation += direction * sign * wave.phase;
            } else if sign != 0.0 && is_whole(DVec2::splat(wave.phase)) {
                scrolls.push((sign * wave.frequency, direction));
            } else {
                self.sway(wave, direction);
            }
        }
        for (speed, axis) in [(rate.x, DVec2::X), (rate.y, DVec2::Y)].into_iter().filter(|&(speed, _)| speed != 0.0) {
            let span = speed.signum() * (speed.abs() * SECONDS_UNWRAPPED).log2().ceil().exp2().max(1.0);
            scrolls.push(if hides_wraps { (speed, axis) } else { (speed / span, axis * span) });
        }
        while !scrolls.is_empty() {
            self.scroll_some(&mut scrolls);
        }
        Ok(())
    }

    fn sway(&mut self, wave: Wave, direction: DVec2) {
        let size = direction.abs().max_element();
        let distance = (direction / size * SWAY_DISTANCE).round();
        self.flush(DAffine2::from_translation(-distance));
        self.mods.push(TcMod::Stretch(Wave { base: 1.0, amplitude: -size / SWAY_DISTANCE, ..wave }));
    }

    /// Takes as many as it can into one `scroll`: all of them, or else those that need no change of frame.
    fn scroll_some(&mut self, scrolls: &mut Vec<Scroll>) {
        let first = scrolls[0].1;
        let reach =
            |axis: usize| scrolls.iter().map(|(_, direction)| direction[axis]).find(|&part| part != 0.0).unwrap_or(1.0);
        let partners = scrolls.iter().map(|&(_, direction)| direction).chain([first.perp()]);
        let frames = [self.pending.matrix2, DMat2::from_diagonal(DVec2::new(reach(0), reach(1)))];
        let frames = frames.into_iter().chain(partners.map(|partner| DMat2::from_cols(first, partner)));
        let rank = |(frame, (_, rest)): &(DMat2, (DVec2, Vec<Scroll>))| {
            (!rest.is_empty(), rest.len() == scrolls.len(), *frame != self.pending.matrix2, rest.len())
        };
        let ways = frames.filter(|frame| frame.determinant() != 0.0).map(|frame| (frame, speeds_in(frame, scrolls)));
        let (frame, (speeds, rest)) = ways.min_by_key(rank).expect("the second frame is never flat");
        // Nothing is taken only where the numbers have overflowed. The proof then refuses what is written.
        *scrolls = if rest.len() < scrolls.len() { rest } else { Vec::new() };
        self.shift(frame, TcMod::Scroll(speeds));
    }
}

/// A speed, and where one of its wraps leads.
type Scroll = (f64, DVec2);

/// The speeds of one `scroll` along the columns of `frame`, and the scrolls that it leaves out.
fn speeds_in(frame: DMat2, scrolls: &[Scroll]) -> (DVec2, Vec<Scroll>) {
    let (mut speeds, mut rest) = (DVec2::ZERO, Vec::new());
    for &(speed, direction) in scrolls {
        let axes = frame.inverse() * direction;
        let used = axes.round().clamp(DVec2::ZERO, DVec2::ONE);
        if axes.abs_diff_eq(used, CLOSE) && used * speeds == DVec2::ZERO {
            speeds += used * speed;
        } else {
            rest.push((speed, direction));
        }
    }
    (speeds, rest)
}

fn is_whole(vector: DVec2) -> bool {
    vector.abs_diff_eq(vector.round(), CLOSE)
}

/// Each distinct wave of the two axes, and how far it moves each.
fn directed_waves(signals: &[Signal; 2]) -> Result<Vec<Sway>, Unsupported> {
    let mut found: Vec<Sway> = Vec::new();
    for (signal, axis) in signals.iter().zip(DVec2::AXES) {
        if !signal.keys.is_empty() || signal.waves.iter().any(|wave| spell(SHAPES, wave.shape).is_none()) {
            return Err("coordinates can follow only steady speeds and regular waves".into());
        }
        for wave in signal.waves.iter().map(|wave| Wave::around(0.0, wave)) {
            match found.iter_mut().find(|(known, _)| known.keeps_time_with(&wave)) {
                Some((_, direction)) => *direction += axis * wave.amplitude,
                None => found.push((Wave { amplitude: 1.0, ..wave }, axis * wave.amplitude)),
            }
        }
    }
    found.retain(|(_, direction)| *direction != DVec2::ZERO);
    Ok(found)
}
