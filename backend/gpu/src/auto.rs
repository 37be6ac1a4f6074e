//! Chooses the device for each picture by timing both, and never waits for the GPU.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use fourpass_graph::Diagnostic;
use image::RgbaImage;

use crate::Job;
use crate::gpu::{Adapters, Gpu};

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
}

impl Auto {
    pub fn new(adapters: Adapters) -> Self {
        Self { adapters, state: State::Idle(Duration::ZERO), races: HashMap::new(), hasher: RandomState::new() }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        if let State::Ready(gpu) = &self.state { Some(gpu) } else { None }
    }

    pub fn draw(&mut self, job: Job) -> RgbaImage {
        match &mut self.state {
            State::Idle(spent) if *spent < WORTH_STARTING => {
                let (start, picture) = (Instant::now(), job.on_cpu());
                *spent += start.elapsed();
                return picture;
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
        self.race(job).unwrap_or_else(|| job.on_cpu())
    }

    /// `None` if the GPU is not in the running.
    fn race(&mut self, job: Job) -> Option<RgbaImage> {
        let State::Ready(gpu) = &mut self.state else { return None };
        let prepared = gpu.prepare(job)?;
        if self.races.len() == MAX_RACES {
            self.races.clear();
        }
        let key = self.hasher.hash_one((&prepared.recipe, job.scene.mesh.indices.len(), job.size));
        let [on_cpu, on_gpu] = self.races.entry(key).or_default();
        let may_win = on_cpu.best > ROUND_TRIP && (on_gpu.pictures < TRIALS || on_gpu.best < on_cpu.best);
        let pipeline = may_win.then(|| gpu.pipelines.ask_for(&prepared.recipe)).flatten();
        let Some(pipeline) = pipeline.filter(|_| on_cpu.pictures >= TRIALS) else {
            return Some(on_cpu.time(|| job.on_cpu()));
        };
        let picture = on_gpu.time(|| gpu.draw(&prepared, &pipeline)).ok().flatten();
        if picture.is_none() {
            *on_gpu = Record { pictures: TRIALS, best: Duration::MAX };
        }
        picture
    }
}

impl Drop for State {
    /// A process that exits while a driver is starting can crash.
    fn drop(&mut self) {
        if let Self::Starting(thread) = self {
            thread.take().map(JoinHandle::join);
        }
    }
}
