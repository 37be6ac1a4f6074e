//! The changes to try on an imported shader, so that it draws its edited graph.

use fourpass_graph::surface::{BlendState, Factor};
use fourpass_graph::{Settings, Surface};
use fourpass_kit::names;
use fourpass_nodes::games::quake3::SECTION;
use fourpass_scripts::{Bench, Draft, Drawing, FILTER, Wave, tints};

use crate::graph::{self, Light};
use crate::shader::{Gen, MAX_STAGES, Map, Shader, Stage, Written};

/// See [`Draft::cost`]. One more stage is exact, but costs the game a pass.
const NEW_STAGE_COST: f64 = 1.0;
const RELIT_COST: f64 = 1.1;

impl Draft for Shader {
    fn draw(&self, name: &str, draws_light: bool, drawing: &mut Drawing) {
        graph::draw(name, self, if draws_light { Light::Drawn } else { Light::Implied }, drawing);
    }

    fn map_names(&self) -> Vec<&str> {
        self.stages.iter().map(Stage::map_name).collect()
    }

    /// The kind of `rgbGen` decides how bright a stage is in each renderer, so it changes only as a last resort.
    fn tinted(&self, stage: usize, tint: [f64; 3], bench: &Bench) -> Option<Self> {
        let mut shader = self.clone();
        let stage = &mut shader.stages[stage];
        let (is_grey, dims) = (tint == [tint[0]; 3], is_color(tint));
        // Only ioquake3 tells `identity` from `const`, and it does not load the shaders of other engines.
        // A line that stands for a whole stage has no `rgbGen`, and stays as it is only with a copy of the image.
        let keeps_line = stage.written.is_implied && bench.has_pixels(stage.images());
        let takes_const = self.is_foreign() && dims && !keeps_line;
        let own_color = Some(stage.color).filter(|_| !stage.written.has_unknown_color);
        match (own_color, &mut stage.map) {
            // The default renderer ignores the colour of a lightmap's stage.
            (_, Map::Lightmap) => return None,
            (Some(Gen::Const(color)), _) if is_color(color) && is_color(tints::product(color, tint)) => {
                stage.color = Gen::Const(tints::product(color, tint));
            }
            (Some(Gen::Wave(wave)), _) if is_grey && wave.range().1 <= 1.0 => {
                stage.color = Gen::Wave(wave.times(tint[0]))
            }
            (Some(Gen::Identity), _) if takes_const => stage.color = Gen::Const(tint),
            (_, Map::White) => {
                stage.map = Map::Images { names: vec![tints::name(tints::WHITE, tint)], frame_rate: 0.0 }
            }
            (_, Map::Images { names, .. }) if bench.has_pixels(names) => {
                names.iter_mut().for_each(|name| *name = tints::name(name, tint));
            }
            (Some(Gen::IdentityLighting), _) if is_grey && dims => stage.color = Gen::Wave(Wave::constant(tint[0])),
            (Some(Gen::Identity | Gen::IdentityLighting), _) if dims => {
                (stage.color, stage.written.is_relit) = (Gen::Const(tint), true);
            }
            _ => return None,
        }
        Some(shader)
    }

    fn faded(&self, stage: usize, opacity: f64) -> Option<Self> {
        let mut shader = self.clone();
        let stage = Some(&mut shader.stages[stage]).filter(|stage| stage.shows_alpha())?;
        stage.alpha = match stage.alpha {
            Gen::Identity if opacity <= 1.0 => Gen::Const([opacity; 3]),
            Gen::Const([alpha, ..]) if alpha * opacity <= 1.0 => Gen::Const([alpha * opacity; 3]),
            Gen::Wave(wave) => Gen::Wave(wave.times(opacity)),
            _ => return None,
        };
        Some(shader)
    }

    fn all_tinted(&self, tint: [f64; 3], bench: &Bench) -> Vec<Self> {
        // The stage after a lightmap that comes first takes the tint for it.
        let takes_tint = |place: &usize| {
            let follows_light = place.checked_sub(1).is_some_and(|before| is_base_light(&self.stages[before]));
            !is_base_light(&self.stages[*place]) && (follows_light || brings_color(&self.stages[*place]))
        };
        let mut places = (0..self.stages.len()).filter(takes_tint);
        let mut ways = Vec::from_iter(places.try_fold(self.clone(), |shader, place| shader.tinted(place, tint, bench)));

        // What shows through takes its tint from a first stage that only scales it.
        if self.stages.first().is_some_and(|first| !brings_color(first)) {
            let mut places = (0..self.stages.len()).filter(|&place| place == 0 || brings_color(&self.stages[place]));
            ways.extend(places.try_fold(self.clone(), |shader, place| shader.tinted(place, tint, bench)));
        }
        if let Some(first) = self.stages.first().filter(|_| self.stages.len() < MAX_STAGES && is_color(tint)) {
            for needs_equal_depth in [first.test.is_some(), first.test.is_none()] {
                let mut shader = self.clone();
                shader.stages.push(Stage { needs_equal_depth, ..filter(tint, first) });
                ways.push(shader);
            }
            // A last stage that brightens would clip before a tint that came after it.
            if let [_, .., last] = &self.stages[..]
                && !brings_color(last)
            {
                let mut shader = self.clone();
                let stage = Stage { needs_equal_depth: last.needs_equal_depth, ..filter(tint, first) };
                shader.stages.insert(self.stages.len() - 1, stage);
                ways.push(shader);
            }
        }
        // A lightmap takes no tint, so where its bare light shows, a stage straight after it does.
        if let [light, rest @ ..] = &self.stages[..]
            && is_base_light(light)
            && self.stages.len() < MAX_STAGES
            && is_color(tint)
        {
            let mut places = (1..=rest.len()).filter(|&place| brings_color(&self.stages[place]));
            let mut shader = places.try_fold(self.clone(), |shader, place| shader.tinted(place, tint, bench));
            shader.iter_mut().for_each(|shader| shader.stages.insert(1, filter(tint, light)));
            ways.extend(shader);
        }
        ways
    }

    fn borrowings(&self, fitted: &Self) -> Vec<Self> {
        let mut ways = Vec::new();
        let mut change = |change: &dyn Fn(&mut Self)| {
            let mut shader = self.clone();
            change(&mut shader);
            if shader.stages.len() <= MAX_STAGES && shader.body() != self.body() {
                ways.push(shader);
            }
        };
        change(&|shader| shader.deforms = fitted.deforms.clone());
        let is_alike = |a: &Stage, b: &Stage| names::key(tints::split(a.map_name()).0) == names::key(b.map_name());
        for donor in &fitted.stages {
            let is_new = !self.stages.iter().any(|own| is_alike(own, donor));
            for (place, own) in self.stages.iter().enumerate() {
                if is_alike(own, donor) || (is_new && own.map != Map::Lightmap) {
                    for stage in mixtures(own, donor) {
                        change(&|shader| shader.stages[place] = stage.clone());
                    }
                }
            }
            for place in (0..=self.stages.len()).rev() {
                change(&|shader| shader.stages.insert(place, Stage { verbatim: Vec::new(), ..donor.clone() }));
            }
        }
        for place in 0..self.stages.len() {
            change(&|shader| _ = shader.stages.remove(place));
            if place == 0 && self.stages.len() > 1 && self.stages[0].blend == BlendState::OPAQUE {
                change(&|shader| shader.stages[0].blend = shader.stages.remove(0).blend);
            }
        }
        ways
    }

    fn cost(&self) -> f64 {
        let has_filter = self.stages.iter().any(|stage| stage.written.is_new() && stage.map == Map::White);
        let is_relit = self.stages.iter().any(|stage| stage.written.is_relit);
        f64::from(has_filter) * NEW_STAGE_COST + f64::from(is_relit) * RELIT_COST
    }

    fn has_same_stage_settings(imported: &Surface, edited: &Surface) -> bool {
        let gains = |section: Settings| -> Vec<(Option<String>, f64)> {
            let records = section.records("overbright");
            let gains = records.iter().map(|record| (record.text("map").map(names::key), record.number("gain")));
            gains.filter(|&(_, gain)| gain != 1.0).collect()
        };
        let (old, new) = (imported.section(&SECTION), edited.section(&SECTION));
        // A saved import may state the gains of `opengl1` alone.
        let has_same_gains = match new.records("overbright").iter().any(|record| record.is_set("opengl2")) {
            true => old.list("overbright") == new.list("overbright"),
            false => gains(old) == gains(new),
        };
        has_same_gains && has_same_stage_lines(imported, edited)
    }
}

/// Whether they keep the same lines for their stages.
pub fn has_same_stage_lines(imported: &Surface, edited: &Surface) -> bool {
    imported.section(&SECTION).list("stages") == edited.section(&SECTION).list("stages")
}

/// A stage that tints what lies `under` it.
fn filter(tint: [f64; 3], under: &Stage) -> Stage {
    Stage { blend: FILTER, color: Gen::Const(tint), has_mipmaps: under.has_mipmaps, ..Stage::default() }
}

fn is_color(factors: [f64; 3]) -> bool {
    factors.iter().all(|factor| (0.0..=1.0).contains(factor))
}

/// Whether it adds colour of its own, rather than scaling what is there.
fn brings_color(stage: &Stage) -> bool {
    !matches!(stage.blend.source, Factor::Zero | Factor::DstColor)
}

fn is_base_light(stage: &Stage) -> bool {
    stage.map == Map::Lightmap && brings_color(stage)
}

/// `own` with one thing of `donor`'s each, and at last with all that a graph draws.
fn mixtures(own: &Stage, donor: &Stage) -> Vec<Stage> {
    let &Stage { blend, test, needs_equal_depth, has_depth_write, color, alpha, .. } = donor;
    let mut mixtures = vec![
        Stage { needs_equal_depth, ..own.clone() },
        Stage { test, ..own.clone() },
        Stage { blend, test, needs_equal_depth, has_depth_write, ..own.clone() },
    ];
    if own.map != Map::Lightmap {
        // A pulse may have been moved to the alpha for the sake of overbright. This stage has it in its colour.
        let pulse = if matches!((own.color, alpha), (Gen::Wave(_), Gen::Wave(_))) { alpha } else { color };
        mixtures.extend([
            Stage { coordinates: donor.coordinates.clone(), ..own.clone() },
            Stage { map: donor.map.clone(), ..own.clone() },
            Stage { alpha, ..own.clone() },
            Stage { color: pulse, ..own.clone() },
            Stage { color, ..own.clone() },
            standing_for(own, donor),
        ]);
    }
    mixtures
}

/// `fitted` in the place that `own` has in the text, and with the lines that no graph draws.
pub fn standing_for(own: &Stage, fitted: &Stage) -> Stage {
    Stage {
        verbatim: own.undrawn_lines(),
        written: Written { is_relit: false, ..own.written.clone() },
        ..fitted.clone()
    }
}
