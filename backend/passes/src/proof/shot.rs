//! What one shot finds, and what several add up to.

use fourpass_render::Scene;

use super::Mismatch;
use super::patches::Patch;
use super::picture::Pair;
use crate::analyse::scatter::Witness;
use crate::tuning::proof::*;

/// What one shot found, or all of them.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    pub error: Mismatch,
    /// The worst patch between the texels.
    pub lost_detail: f64,
    /// The worst patch with no leeway for edges, and where it is.
    pub worst: Option<(f64, Witness)>,
}

impl Findings {
    pub fn flaw(&self) -> f64 {
        self.worst.map_or(0.0, |(flaw, _)| flaw)
    }
}

/// The worst of each figure.
pub fn summed(shots: &[Findings]) -> Findings {
    let mut all = Findings::default();
    for shot in shots {
        all.error = all.error.or_worse(shot.error);
        all.lost_detail = all.lost_detail.max(shot.lost_detail);
        all.worst = if shot.flaw() > all.flaw() { shot.worst } else { all.worst };
    }
    // One shot has too few points to count outliers closely, so the worse half of them is pooled.
    let mut outliers: Vec<_> = shots.iter().map(|shot| shot.error.outliers).collect();
    outliers.sort_by(f64::total_cmp);
    let worse = &outliers[outliers.len() / 2..];
    all.error.outliers = worse.iter().sum::<f64>() / worse.len() as f64;
    all
}

impl Pair<'_> {
    /// A patch counts as it is at the best of `close_times`.
    pub fn shoot(&self, scene: &Scene, shot: usize, close_times: &[f64]) -> Findings {
        let (first, points) = (self.setup.first_column(shot), POINTS + self.setup.roaming);
        let [wanted, got] = self.shot(scene, first, points);
        let (error, misses) = differences(&wanted, &got);
        let mut findings = Findings { error, ..Findings::default() };
        if close_times.is_empty() || error.max <= f64::from(SUSPECT_STEPS) {
            return findings;
        }
        let mut worst = (FLAW, None);
        for point in suspects(&misses) {
            let column = first + point as u32;
            let look = |&time: &f64| {
                let [wanted, got] = self.close_look(&scene.clone().at(time), column);
                Patch::of(&wanted, &got)
            };
            let Some(patch) = close_times.iter().map(look).min_by(|a, b| a.on_texels.total_cmp(&b.on_texels)) else {
                break;
            };
            findings.error.patch = findings.error.patch.max(patch.on_texels);
            findings.lost_detail = findings.lost_detail.max(patch.between_texels);
            let flaw = patch.strict.max(patch.between_texels);
            worst = if flaw > worst.0 { (flaw, Some(column)) } else { worst };
        }
        findings.worst = worst.1.map(|column| (worst.0, self.setup.witness(scene, column)));
        findings
    }
}

/// How far the worst of the pictures in these planes is out, and the largest error at each point.
fn differences(wanted: &[Vec<f32>], got: &[Vec<f32>]) -> (Mismatch, Vec<f32>) {
    let (mut worst, mut misses) = (Mismatch::default(), vec![0.0_f32; wanted[0].len()]);
    for (wanted, got) in wanted.chunks(3).zip(got.chunks(3)) {
        // Plane by plane, in loops that are vectorised.
        let (mut largest, mut sum) = (vec![0.0_f32; misses.len()], 0.0);
        for (wanted, got) in wanted.iter().zip(got) {
            let steps: Vec<_> = wanted.iter().zip(got).map(|(wanted, got)| steps_apart(*wanted, *got)).collect();
            raise(&mut largest, &steps);
            // The points that roam are not spread evenly, so they have no say in a mean.
            sum += folded(&steps[..POINTS as usize], |a, b| a + b);
        }
        let outliers = largest[..POINTS as usize].iter().map(|&miss| u32::from(miss > OUTLIER_STEPS)).sum::<u32>();
        worst.mean = worst.mean.max(f64::from(sum) / f64::from(3 * POINTS));
        worst.outliers = worst.outliers.max(f64::from(outliers) / f64::from(POINTS));
        raise(&mut misses, &largest);
    }
    worst.max = folded(&misses, larger).into();
    (worst, misses)
}

fn steps_apart(a: f32, b: f32) -> f32 {
    if (a - b).is_nan() { 255.0 } else { (a - b).abs() * 255.0 }
}

/// Quicker than `f32::max`, which looks out for NaN.
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

fn raise(values: &mut [f32], floors: &[f32]) {
    values.iter_mut().zip(floors).for_each(|(value, &floor)| *value = larger(*value, floor));
}

/// From 0, in sixteen lanes.
fn folded(values: &[f32], join: impl Fn(f32, f32) -> f32) -> f32 {
    let (mut lanes, (chunks, rest)) = ([0.0; 16], values.as_chunks::<16>());
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &value)| *lane = join(*lane, value));
    }
    lanes.iter().chain(rest).copied().fold(0.0, join)
}

/// The worst few points on texels, and the worst few of those that roam.
fn suspects(misses: &[f32]) -> Vec<usize> {
    let mut found = Vec::new();
    for kind in [0..POINTS as usize, POINTS as usize..misses.len()] {
        let mut points: Vec<_> = kind.filter(|&point| misses[point] > SUSPECT_STEPS).collect();
        points.sort_unstable_by(|&a, &b| misses[b].total_cmp(&misses[a]).then(a.cmp(&b)));
        // Many points lie on one landmark.
        points.dedup_by_key(|point| misses[*point]);
        found.extend(points.into_iter().take(SUSPECTS));
    }
    found
}
