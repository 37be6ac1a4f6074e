//! The search for passes. It reads only the IR, so two graphs that compute the same thing export alike.
//!
//! 1. [`forms`], [`streams`] and [`tags`] find what each value depends on.
//! 2. [`chain`] reads the graph as layers, and [`fold`] joins those that one pass can draw.
//! 3. [`peel`] takes any layer apart into steps on one stream each, and [`realise`] solves each step for the
//!    target's blends.
//! 4. [`slots`] picks among the results, and [`bake`] makes the textures of the few that go on to the proof.

mod bake;
mod cell;
mod chain;
mod coords;
mod cutout;
mod draft;
pub mod factors;
mod field;
mod fold;
mod forms;
mod generators;
pub mod operands;
mod pattern;
mod peel;
mod period;
mod poly;
mod probes;
pub mod ranges;
mod realise;
mod reasons;
mod reuse;
mod slots;
mod sources;
mod streams;
mod tags;
mod timing;
mod variants;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use fourpass_graph::Surface;
use fourpass_graph::ir::{Builder, Program, Val};
use fourpass_image::Texture;
use rustc_hash::FxHashMap;

use crate::subject::Outputs;
use crate::{FitOptions, Keys, Natives, Target, Timeline};
use forms::Forms;
use probes::Probes;
pub use sources::Removal;
use tags::Tags;
pub use variants::Candidate;

/// How freely things are put into one texture. If one way fails, a stricter or a dearer one may not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Grouping {
    /// Every image keeps a pass of its own.
    pub images_apart: bool,
    /// Patterns are not baked in with repeating images.
    pub patterns_apart: bool,
    /// Whatever changes with time may be baked into frames.
    pub flipbooks: bool,
    /// Even motion that the target has goes into those frames, so that a distortion can be baked with its image.
    pub freezes_all: bool,
}

/// Why the search got no further. Each has the value at fault.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// It does something other than add and multiply to values that no one texture holds.
    Stuck(Val),
    Tangled(Val),
    /// The target turned it down, in these words.
    Refused(Val, String),
    /// It does not repeat across the surface.
    NoPeriod {
        culprit: Val,
        needs_frames: bool,
    },
    NeverRepeats(Val),
    Frames {
        culprit: Val,
        needed: usize,
        most: usize,
        bytes: usize,
    },
}

/// One program under study, in a builder where the search makes further expressions from it.
pub struct Study<'a> {
    ir: &'a Builder,
    /// The builder as it was before the search.
    pub program: &'a Program,
    outputs: Outputs<'a>,
    textures: &'a [Arc<Texture>],
    surface: &'a Surface,
    natives: &'a Natives,
    target: &'static Target,
    options: &'a FitOptions,
    uv_range: Option<[f64; 4]>,
    forms: &'a Forms<'a>,
    probes: &'a Probes<'a>,
    known_keys: Memo<Val, Option<Keys>>,
}

type Fingerprint = ([[u32; 2]; 3], usize);
type Memo<K, V> = RefCell<FxHashMap<K, V>>;

/// A study under one grouping.
pub struct Search<'a> {
    study: &'a Study<'a>,
    grouping: Grouping,
    tags: Tags,
    effort: Cell<usize>,
    /// The last reason that the target gave for turning something down.
    complaint: Cell<Option<String>>,
    known_plans: Memo<Fingerprint, Rc<Vec<peel::Plan<'a>>>>,
    known_steps: Memo<(Fingerprint, Fingerprint), peel::Step<'a>>,
    known_generators: Memo<(Val, bool), Option<generators::Matched<'a>>>,
    known_timelines: Memo<(Val, usize), Option<Timeline>>,
}

impl Study<'_> {
    /// If so, the loops of the search end early, with whatever they have.
    fn is_cancelled(&self) -> bool {
        self.options.cancel.is_cancelled()
    }
}

impl<'a> std::ops::Deref for Search<'a> {
    type Target = Study<'a>;

    fn deref(&self) -> &Study<'a> {
        self.study
    }
}

/// What a search is given.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub program: &'a Program,
    pub textures: &'a [Arc<Texture>],
    pub surface: &'a Surface,
    pub natives: &'a Natives,
    pub target: &'static Target,
    pub options: &'a FitOptions,
}

impl Problem<'_> {
    pub fn search<R>(self, grouping: Grouping, work: impl FnOnce(&Search) -> R) -> R {
        let Self { textures, surface, natives, target, options, .. } = self;
        let ir = Builder::like(self.program);
        let outputs = Outputs::copy(&ir, self.program, |_| None);
        self.program
            .outputs()
            .for_each(|(output, _)| outputs.get(output).into_iter().for_each(|it| ir.set_output(output, it)));
        let program = ir.program().clone();
        let uv_range = surface.uv_range.or(options.uv_range);
        let (forms, probes) = (Forms::new(&ir), Probes::new(&ir, textures, uv_range.unwrap_or([0.0, 0.0, 1.0, 1.0])));
        let study = Study {
            ir: &ir,
            program: &program,
            outputs,
            textures,
            surface,
            natives,
            target,
            options,
            uv_range,
            forms: &forms,
            probes: &probes,
            known_keys: Memo::default(),
        };
        let search = Search {
            tags: Tags::new(&study, grouping),
            study: &study,
            grouping,
            effort: Cell::new(0),
            complaint: Cell::default(),
            known_plans: Memo::default(),
            known_steps: Memo::default(),
            known_generators: Memo::default(),
            known_timelines: Memo::default(),
        };
        work(&search)
    }
}
