//! How many frames, and how many texels: whichever is missed less is given up first.

use super::film::{Area, Film};
use super::playing::Show;
use crate::approximate::Impasse;
use crate::tuning::frames::*;

pub struct Budget<'a> {
    impasse: &'a Impasse<'a>,
    film: &'a Film<'a>,
    area: Area,
    most_fades: usize,
}

impl<'a> Budget<'a> {
    pub fn new(impasse: &'a Impasse<'a>, film: &'a Film<'a>, area: Area, most_fades: usize) -> Self {
        Self { impasse, film, area, most_fades }
    }

    /// The size of a single frame.
    pub fn still(impasse: &Impasse, film: &Film, area: Area) -> [u32; 2] {
        let budget = Budget { impasse, film, area, most_fades: 0 };
        let mut size = budget.largest();
        while size[0].max(size[1]) > LEAST_SIDE && budget.missed_texels(size) < UNSEEN_CHANGE {
            size = halved(size);
        }
        size
    }

    /// As fine as its finest image, or else as a pattern is worth.
    fn largest(&self) -> [u32; 2] {
        let Impasse { target, options, .. } = self.impasse;
        let most = target.max_texture_size.min(options.texture_size.unwrap_or(u32::MAX));
        let side = self
            .film
            .finest_image(self.impasse, self.area)
            .unwrap_or(0)
            .max(options.texture_size.unwrap_or(PATTERN_SIDE));
        let fitted = |units: f64| {
            ((units * f64::from(side) * 0.9) as u32).next_power_of_two().min(most).min(side.max(LARGEST_SIDE))
        };
        self.area.size().map(fitted)
    }

    /// What would be lost with half as many texels each way, in steps.
    fn missed_texels(&self, size: [u32; 2]) -> f64 {
        let [width, height] = self.area.size();
        self.film.change(self.area, [width / f64::from(size[0]) / 2.0, height / f64::from(size[1]) / 2.0], 0.0)
    }

    /// How far the middle of a fade between frames that lie so far apart is from the truth, in steps.
    fn missed_in_fade(&self, seconds: f64) -> f64 {
        self.film.apart(self.area, |uv, time| {
            let [before, middle, after] = [-0.5, 0.0, 0.5].map(|share| self.film.at(uv, time + seconds * share));
            [middle, before.into_iter().zip(after).map(|(before, after)| before.mix(after, 0.5)).collect()]
        })
    }

    /// How long each frame may last. It is longer for a film that changes slowly.
    fn slowest_step(&self) -> f64 {
        let missed = |seconds| match self.most_fades {
            0 => self.film.change(self.area, [0.0; 2], seconds),
            _ => self.missed_in_fade(seconds),
        };
        let is_unseen = |&seconds: &f64| missed(seconds) < SLOW_CHANGE;
        let step = [2.0, 4.0, 8.0].map(|frames| frames * FRAME_SECONDS).into_iter().take_while(is_unseen).last();
        step.unwrap_or(FRAME_SECONDS)
    }

    fn most_frames(&self) -> usize {
        self.impasse.target.max_frames.min(MOST_FRAMES) * self.most_fades.max(1)
    }

    pub fn longest_loop(&self) -> f64 {
        // Frames that fade into each other can lie further apart.
        self.most_frames() as f64 * self.slowest_step() * if self.most_fades > 0 { FADE_REACH } else { 1.0 }
    }

    /// With its mipmaps.
    fn frame_bytes(&self, [width, height]: [u32; 2]) -> usize {
        self.impasse.target.encodings.iter().map(|encoding| encoding.size(width, height)).min().unwrap_or(1) * 4 / 3
    }

    fn is_affordable(&self, frames: usize, size @ [width, height]: [u32; 2]) -> bool {
        let Impasse { target, options, .. } = self.impasse;
        let usual = if target.compresses() { USUAL_BYTES } else { USUAL_UNCOMPRESSED_BYTES };
        let effort = frames * (width * height) as usize * self.film.effort();
        frames * self.frame_bytes(size) <= options.texture_budget.min(usual) && effort <= MOST_EFFORT
    }

    /// `show` with its frames, fades and size.
    pub fn spent(&self, show: Show) -> Show {
        let fewest = ((show.seconds / self.slowest_step()).ceil() as usize).clamp(2, self.most_frames());
        let mut frames = (fewest * SMOOTHEST).min(self.most_frames());
        let mut size = self.largest();
        loop {
            let missed_frames = self.film.change(self.area, [0.0; 2], show.seconds / frames as f64 / 2.0);
            let missed_texels = self.missed_texels(size);
            let least_side = if missed_texels == 0.0 { TRIAL_SIDE } else { LEAST_SIDE };
            let (has_frames, has_texels) = (frames > fewest, size[0].max(size[1]) > least_side);
            let is_affordable = self.is_affordable(frames, size);
            let spares = |has: bool, missed: f64| has && (!is_affordable || missed < UNSEEN_CHANGE);
            match (spares(has_frames, missed_frames), spares(has_texels, missed_texels)) {
                (true, true) if missed_texels < missed_frames => size = halved(size),
                (true, _) => frames = (frames * 2 / 3).max(fewest),
                (false, true) => size = halved(size),
                (false, false) => break,
            }
        }
        // The artist's own limit holds, whatever it costs.
        while self.is_past_limit(frames, size) && (frames > 2 || size[0].max(size[1]) > 1) {
            (frames, size) = if frames <= 2 || size[0].max(size[1]) as usize > frames {
                (frames, halved(size))
            } else {
                ((frames / 2).max(2), size)
            };
        }
        let per_list = self.impasse.target.max_frames;
        if self.most_fades == 0 {
            return Show { frames, size, ..show };
        }
        let fades = frames.div_ceil(per_list).min(self.most_fades);
        let step = show.seconds / (per_list * fades) as f64;
        let helps = self.missed_in_fade(step) < self.film.change(self.area, [0.0; 2], step / 2.0) * FADE_GAIN;
        Show { frames: per_list, fades, cuts: !helps && step < FRAME_SECONDS * FADE_REACH * 1.1, size, ..show }
    }

    fn is_past_limit(&self, frames: usize, size: [u32; 2]) -> bool {
        frames * self.frame_bytes(size) > self.impasse.options.texture_budget
    }
}

fn halved(size: [u32; 2]) -> [u32; 2] {
    size.map(|side| (side / 2).max(1))
}
