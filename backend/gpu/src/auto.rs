//! Chooses the device for each picture by timing both, and never waits for the GPU.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use fourpass_graph::Diagnostic;
use image::RgbaImage;

use crate::Job;
use crate::gpu::{Adapters, Gpu};
use crate::model::ModelJob;
use crate::pipeline::Pipelines;

/// The GPU is started at the next picture once the CPU has drawn for this long, so a single picture never starts it.
const WORTH_STARTING: Duration = Duration::from_millis(200);
/// A round trip to the GPU takes about this long, so a picture that the CPU draws sooner gets no pipeline.
const ROUND_TRIP: Duration = Duration::from_micros(500);
/// Pictures that each device draws before they are compared. The first pays for uploads and mipmaps.
const TRIALS: u32 = 2;
const MAX_RACES: usize = 4096;

pub struct Auto {
    adapters: Adapters,
    state: State,
    /// The CPU's and the GPU's record, by a hash of the pipeline, the mesh and the size.
    races: HashMap<u64, [Record; 2]>,
    hasher: RandomState,
}

enum State {
    /// With the time that the CPU has drawn for.
    Idle(Duration),
    Starting(Option<JoinHandle<Result<Gpu, Diagnostic>>>),
    Ready(Box<Gpu>),
    Unavailable,
}

#[derive(Clone, Copy, Default)]
struct Record {
    pictures: u32,
    best: Duration,
}

impl Record {
    fn time<T>(&mut self, draw: impl FnOnce() -> T) -> T {
        let (start, drawn) = (Instant::now(), draw());
        self.best = if self.pictures == 0 { start.elapsed() } else { self.best.min(start.elapsed()) };
        self.pictures = self.pictures.saturating_add(1);
        drawn
    }

    /// A GPU that fails is out of this race.
    fn time_gpu(&mut self, draw: impl FnOnce() -> Result<Option<RgbaImage>, Diagnostic>) -> Option<RgbaImage> {
        let picture = self.time(draw).ok().flatten();
        if picture.is_none() {
            *self = Self { pictures: TRIALS, best: Duration::MAX };
        }
        picture
    }

    fn may_beat(&self, on_cpu: &Self) -> bool {
        on_cpu.best > ROUND_TRIP && (self.pictures < TRIALS || self.best < on_cpu.best)
    }
}

impl Auto {
    pub fn new(adapters: Adapters) -> Self {
        Self { adapters, state: State::Idle(Duration::ZERO), races: HashMap::new(), hasher: RandomState::new() }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        if let State::Ready(gpu) = &self.state { Some(gpu) } else { None }
    }

    /// `on_cpu` may be quick only for pictures like the last, so a race does not time it.
    pub fn draw(&mut self, job: Job, mut on_cpu: impl FnMut() -> RgbaImage) -> RgbaImage {
        self.wake(&mut on_cpu).or_else(|| self.race(job)).unwrap_or_else(on_cpu)
    }

    pub fn draw_model(&mut self, job: ModelJob, mut on_cpu: impl FnMut() -> RgbaImage) -> RgbaImage {
        self.wake(&mut on_cpu).or_else(|| self.race_model(job, &mut on_cpu)).unwrap_or_else(on_cpu)
    }

    /// Takes the GPU a step towards being ready. Until it is worth starting, this draws the picture on the CPU.
    fn wake(&mut self, on_cpu: impl FnOnce() -> RgbaImage) -> Option<RgbaImage> {
        match &mut self.state {
            State::Idle(spent) if *spent < WORTH_STARTING => {
                let (start, picture) = (Instant::now(), on_cpu());
                *spent += start.elapsed();
                return Some(picture);
            }
            State::Idle(_) => {
                let adapters = self.adapters;
                self.state = State::Starting(Some(std::thread::spawn(move || Gpu::start(adapters))));
            }
            State::Starting(thread) => match thread.take_if(|it| it.is_finished()).map(JoinHandle::join) {
                Some(Ok(Ok(gpu))) => self.state = State::Ready(Box::new(gpu)),
                Some(_) => self.state = State::Unavailable,
                None => {}
            },
            State::Ready(_) | State::Unavailable => {}
        }
        None
    }

    /// As [`Self::race`]. The GPU draws only once it has a pipeline for every material in view.
    fn race_model(&mut self, job: ModelJob, draw_on_cpu: impl FnOnce() -> RgbaImage) -> Option<RgbaImage> {
        let State::Ready(gpu) = &mut self.state else { return None };
        let geometry = &job.model.geometry;
        let key = self.hasher.hash_one((geometry.slots.len(), geometry.parts.len(), job.size));
        let [on_cpu, on_gpu] = records(&mut self.races, key);
        let prepared = on_gpu.may_beat(on_cpu).then(|| gpu.prepare_model(job, Pipelines::ask_for)).flatten();
        match prepared.filter(|_| on_cpu.pictures >= TRIALS) {
            Some(prepared) => on_gpu.time_gpu(|| gpu.draw_model(&prepared)),
            None => Some(on_cpu.time(draw_on_cpu)),
        }
    }

    /// `None` if the GPU is not in the running.
    fn race(&mut self, job: Job) -> Option<RgbaImage> {
        let State::Ready(gpu) = &mut self.state else { return None };
        let prepared = gpu.prepare(job)?;
        let key = self.hasher.hash_one((&prepared.recipe, job.scene.mesh.indices.len(), job.size));
        let [on_cpu, on_gpu] = records(&mut self.races, key);
        let pipeline = on_gpu.may_beat(on_cpu).then(|| gpu.pipelines.ask_for(&prepared.recipe)).flatten();
        let Some(pipeline) = pipeline.filter(|_| on_cpu.pictures >= TRIALS) else {
            return Some(on_cpu.time(|| job.on_cpu()));
        };
        on_gpu.time_gpu(|| gpu.draw(&prepared, &pipeline))
    }
}

fn records(races: &mut HashMap<u64, [Record; 2]>, key: u64) -> &mut [Record; 2] {
    if races.len() == MAX_RACES {
        races.clear();
    }
    races.entry(key).or_default()
}

impl Drop for State {
    /// A process that exits while a driver is starting can crash.
    fn drop(&mut self) {
        if let Self::Starting(thread) = self {
            thread.take().map(JoinHandle::join);
        }
    }
}
