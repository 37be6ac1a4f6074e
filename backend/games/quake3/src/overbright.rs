//! Keeping a shader as bright with overbright on, as it is in full screen, as it is with overbright off.
//!
//! With it on, the screen doubles everything, and the engine halves a map's light and some `rgbGen`s. So a stage looks
//! as it does in the preview if its colour is halved exactly once, by itself or by a later filter.

use fourpass_graph::ir::WaveShape;
use fourpass_graph::surface::{BlendState, Factor};
use fourpass_graph::{Diagnostic, Settings, Value};
use fourpass_kit::{fields, names};
use fourpass_passes::Pass;
use fourpass_scripts::{ADD, ALPHA_ADD, FILTER, Wave, has_alpha, simplified, verbatim};

use crate::shader::{Gen, Global, Map, Stage};

/// A colour times its alpha, over nothing.
pub const WEIGHTED: BlendState = BlendState::new(Factor::SrcAlpha, Factor::Zero);
/// The last is one where its image is opaque, as lightmaps are.
const FILTERS: [BlendState; 3] = [
    FILTER,
    BlendState::new(Factor::DstColor, Factor::SrcColor),
    BlendState::new(Factor::DstColor, Factor::OneMinusSrcAlpha),
];

/// Which of a surface's inputs the engine halves as it loads the map.
#[derive(Clone, Copy)]
pub struct MapLight {
    lightmap: bool,
    vertex_colors: bool,
}

impl MapLight {
    pub fn of(name: &str, globals: &[Global]) -> Self {
        let vertex_colors = ["textures/", "models/"].iter().any(|folder| names::key(name).starts_with(folder));
        Self { lightmap: !globals.iter().any(Global::removes_lightmap), vertex_colors }
    }

    /// How often a stage's own colour is halved.
    fn halvings(self, stage: &Stage) -> i32 {
        let of_generator = match stage.color {
            Gen::Wave(wave) => i32::from(wave.shape != WaveShape::Noise),
            Gen::IdentityLighting | Gen::LightingDiffuse | Gen::OneMinusVertex => 1,
            Gen::Vertex => 1 + i32::from(self.vertex_colors),
            Gen::ExactVertex => i32::from(self.vertex_colors),
            _ => 0,
        };
        of_generator + i32::from(stage.map == Map::Lightmap && self.lightmap)
    }
}

/// Whether a stage brings light of its own, rather than scaling what is there.
fn emits(stage: &Stage) -> bool {
    !matches!(stage.blend.source, Factor::Zero | Factor::DstColor)
}

fn is_filter(stage: &Stage) -> bool {
    FILTERS.contains(&simplified(stage.blend))
}

fn is_opaque(stage: &Stage) -> bool {
    emits(stage) && simplified(stage.blend).destination == Factor::Zero
}

/// The stage whose brightness this one shares: for a filter, the lowest one that shows under it.
fn lead(stages: &[&Stage], index: usize) -> usize {
    if !is_filter(stages[index]) {
        return index;
    }
    let under = || stages[..index].iter();
    under().rposition(|stage| is_opaque(stage)).or_else(|| under().position(|stage| emits(stage))).unwrap_or(0)
}

fn later_halvings(stages: &[&Stage], index: usize, light: MapLight) -> i32 {
    stages[index + 1..].iter().filter(|later| is_filter(later)).map(|later| light.halvings(later)).sum()
}

/// How many times brighter a stage is with overbright on.
fn gain(stages: &[&Stage], index: usize, light: MapLight) -> f64 {
    let index = lead(stages, index);
    let stage = stages[index];
    // One that scales what is there works on colours that have been halved already.
    let doublings = i32::from(emits(stage));
    let later = if emits(stage) || is_filter(stage) { later_halvings(stages, index, light) } else { 0 };
    2_f64.powi(doublings - light.halvings(stage) - later)
}

/// The field `overbright` of an import, so that an edit leaves the shader as bright in the game as it was.
pub fn to_field(stages: &[&Stage], light: MapLight) -> Vec<Value> {
    let gains: Vec<_> = (0..stages.len()).map(|index| (stages[index].map_name(), gain(stages, index, light))).collect();
    verbatim::notable(&gains, |&gain| gain != 1.0).map(|&(map, gain)| fields!(map: map, gain: gain).into()).collect()
}

/// The gain that `section` asks of each stage.
fn wanted_gains(section: Settings, stages: &[Stage], passes: &[Pass]) -> Vec<f64> {
    let name = |(stage, pass): (&Stage, &Pass)| match pass.image() {
        Some(image) => image.game_paths.first()?.as_deref().map(names::key),
        None => Some(names::key(stage.map_name())),
    };
    let names: Vec<_> = stages.iter().zip(passes).map(name).collect();
    let wanted = |(index, name): (usize, &Option<String>)| {
        let earlier_uses = names[..index].iter().filter(|&other| other == name).count();
        let is_own = |record: &Settings| name.is_some() && record.text("map").map(names::key) == *name;
        let records = section.records("overbright").into_iter().filter(is_own);
        records.take(earlier_uses + 1).last().map_or(1.0, |record| record.number("gain"))
    };
    names.iter().enumerate().map(wanted).collect()
}

/// One of the ways to write a stage that all look the same with overbright off.
#[derive(Clone)]
pub struct Spelling {
    pub stage: Stage,
    /// What its images are to be multiplied by.
    pub tint: [f64; 3],
    /// How far it is from what a mapper would write.
    oddness: u32,
}

fn spellings(stage: &Stage, pass: &Pass) -> Vec<Spelling> {
    let is_ours = pass.image().is_none_or(|image| image.game_paths.iter().all(Option::is_none));
    let spelling = |color, oddness| Spelling { stage: Stage { color, ..stage.clone() }, tint: [1.0; 3], oddness };
    let other = match stage.color {
        Gen::Identity => Some(spelling(Gen::IdentityLighting, u32::from(!emits(stage) || stage.map == Map::Lightmap))),
        Gen::Const([red, green, blue]) if red == green && red == blue => {
            Some(spelling(Gen::Wave(Wave::constant(red)), 2))
        }
        Gen::Const(tint) if is_ours && stage.map != Map::Lightmap => {
            Some(Spelling { tint, ..spelling(Gen::IdentityLighting, 4) })
        }
        Gen::Vertex => Some(spelling(Gen::ExactVertex, 0)),
        // A wave in alpha is never halved.
        wave @ Gen::Wave(Wave { shape, .. })
            if shape != WaveShape::Noise
                && [BlendState::OPAQUE, ADD].contains(&stage.blend)
                && stage.test.is_none()
                && (is_ours || !has_alpha(pass)) =>
        {
            let mut weighted = spelling(Gen::Identity, 3);
            weighted.stage.has_depth_write |= stage.blend == BlendState::OPAQUE;
            weighted.stage.blend = if stage.blend == ADD { ALPHA_ADD } else { WEIGHTED };
            weighted.stage.alpha = wave;
            Some(weighted)
        }
        _ => None,
    };
    [spelling(stage.color, 0)].into_iter().chain(other).collect()
}

/// The plainest spelling of the stages that has the gains that `section` asks for, and a note for each that has none.
pub fn spell(
    stages: &[Stage],
    passes: &[Pass],
    section: Settings,
    light: MapLight,
) -> (Vec<Spelling>, Vec<Diagnostic>) {
    let wanted = wanted_gains(section, stages, passes);
    // Every way to take one spelling of each stage.
    let mut ways: Vec<Vec<&Spelling>> = vec![Vec::new()];
    let choices: Vec<_> = stages.iter().zip(passes).map(|(stage, pass)| spellings(stage, pass)).collect();
    for choice in &choices {
        ways = ways.iter().flat_map(|way| choice.iter().map(move |next| [&way[..], &[next]].concat())).collect();
    }
    let rank = |way: &Vec<&Spelling>| {
        let oddness: u32 = way.iter().map(|spelling| spelling.oddness).sum();
        (backdrop_halvings(&stages_of(way), light), misses(&stages_of(way), &wanted, light).len(), oddness)
    };
    let best = ways.into_iter().min_by_key(rank).unwrap_or_default();
    let missed = misses(&stages_of(&best), &wanted, light).into_iter();
    let notes = missed.map(|(index, excess)| note(index, excess, &best[index].stage, &passes[index])).collect();
    (best.into_iter().cloned().collect(), notes)
}

fn stages_of<'a>(way: &[&'a Spelling]) -> Vec<&'a Stage> {
    way.iter().map(|spelling| &spelling.stage).collect()
}

/// The leading stages that lack their `wanted` gain, each with how many times too bright it is.
fn misses(stages: &[&Stage], wanted: &[f64], light: MapLight) -> Vec<(usize, f64)> {
    let leads = (0..stages.len()).filter(|&index| lead(stages, index) == index);
    leads
        .map(|index| (index, gain(stages, index, light) / wanted[index]))
        .filter(|&(_, excess)| excess != 1.0)
        .collect()
}

/// How often whatever shows through the surface is halved. It must not be dimmed for the sake of a stage.
fn backdrop_halvings(stages: &[&Stage], light: MapLight) -> i32 {
    let is_hidden = stages.iter().any(|stage| is_opaque(stage)) || stages.first().is_none_or(|first| is_filter(first));
    if is_hidden { 0 } else { later_halvings(stages, 0, light) }
}

fn note(index: usize, excess: f64, stage: &Stage, pass: &Pass) -> Diagnostic {
    let mut note = Diagnostic::note(format_args!(
        "with overbright on, stage {} is {excess} times as bright as it should be, and no `rgbGen` evens that out",
        index + 1
    ));
    if matches!(stage.color, Gen::Const(_)) && pass.image().is_some() && excess > 1.0 {
        note = note.with_help("without its `game_path`, the tint would go into a copy of the image");
    }
    pass.nodes.iter().take(1).fold(note, |note, id| note.on_node(id))
}
