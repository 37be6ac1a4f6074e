//! Fits the open material to the chosen game, for the pass meter.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::Origin;
use fourpass_passes::{Cancel, Fit, Mismatch, Watcher};
use fourpass_render::Material;
use fourpass_workshop::{ExportSettings, Loader, Summary, accepted_method, fit_material, plan_export};
use iced::advanced::image::Handle;

use super::offers::Offer;
use super::picture::Built;
use super::{Inbox, Stamp, in_background, pixels};

/// How long edits must pause before the search starts, and before the dearer trial export does.
const BEFORE_FIT: Duration = Duration::from_millis(120);
const BEFORE_EXPORT: Duration = Duration::from_millis(400);
const PICTURE_SIDE: u32 = 128;

pub struct Request {
    pub built: Built,
    pub document: Arc<Document>,
    pub loader: Arc<Loader>,
    pub settings: ExportSettings,
}

/// What the pass meter shows.
#[derive(Clone, Debug)]
pub struct Reading {
    /// Counts readings.
    pub serial: u64,
    pub stamp: Stamp,
    pub target: &'static str,
    pub fits: bool,
    /// The passes that it takes, or would if there were enough.
    pub passes: Option<usize>,
    /// `None` also for an import that is written as it came, or with its edits put in.
    pub fit: Option<Fit>,
    pub error: Option<Mismatch>,
    /// What the game draws, or would with the nearest fit.
    pub drawn: Option<Material>,
    pub diagnostics: Vec<Diagnostic>,
    /// Each pass alone, and with those before it.
    pub pictures: Vec<[Handle; 2]>,
    /// The approximations that there are, if there is no exact fit. With `fits`, one of them has been accepted.
    pub offers: Vec<Offer>,
    /// This is the best approximation so far, and more are being sought.
    pub is_searching: bool,
    /// `None` until the export has been tried.
    pub trial: Option<Trial>,
}

/// What only an export can tell.
#[derive(Clone, Debug)]
pub struct Trial {
    /// Its passes, memory and error, as the command line tells them.
    pub verdict: String,
    pub shadow_error: Option<Mismatch>,
    /// The game's script or records.
    pub listing: Arc<str>,
}

/// Numbers readings and sends them, from any thread.
#[derive(Clone)]
pub struct Fitter {
    readings: Arc<AtomicU64>,
    report: Arc<dyn Fn(Arc<Reading>) + Send + Sync>,
}

impl Fitter {
    pub fn new(report: impl Fn(Arc<Reading>) + Send + Sync + 'static) -> Self {
        Self { readings: Arc::default(), report: Arc::new(report) }
    }

    pub fn work(&self, mut request: Request, inbox: &Inbox<Option<Request>>) {
        if inbox.is_superseded(BEFORE_FIT) {
            return;
        }
        let (game, cancel) = (request.settings.game, request.settings.fit.cancel.clone());
        let is_accepted = accepted_method(&request.document, game).is_some();
        if !is_accepted {
            let (fitter, cancel) = (self.clone(), cancel.clone());
            let searching = Reading { is_searching: true, ..Reading::unfit(&request) };
            let show = move |best: &Fit| fitter.send(searching.clone().with_nearest(Some(best)), &cancel);
            request.settings.fit.watcher = Some(Watcher::new(show));
        }
        // The export of an import may never search for passes, so a search would tell of passes that are not written.
        let is_import = Origin::of(&request.document).is_some_and(|origin| game.takes_origin(origin.game));
        // An approximation takes too long to find for it to be found twice.
        if !is_import && !is_accepted {
            let reading = in_background(|| search(&request));
            let fits = reading.fits;
            self.send(reading, &cancel);
            if !fits || inbox.is_superseded(BEFORE_EXPORT) {
                return;
            }
        }
        self.send(in_background(|| trial_export(&request)), &cancel);
    }

    /// A search that was cut short says nothing about the material.
    fn send(&self, reading: Reading, cancel: &Cancel) {
        if !cancel.is_cancelled() {
            (self.report)(Arc::new(Reading { serial: self.readings.fetch_add(1, Ordering::Relaxed) + 1, ..reading }));
        }
    }
}

impl Reading {
    fn unfit(request: &Request) -> Self {
        Self {
            serial: 0,
            stamp: request.built.stamp,
            target: request.settings.game.target().name,
            fits: false,
            passes: None,
            fit: None,
            error: None,
            drawn: None,
            diagnostics: Vec::new(),
            pictures: Vec::new(),
            offers: Vec::new(),
            is_searching: false,
            trial: None,
        }
    }

    fn with_fit(self, fit: Fit) -> Self {
        let picture = |range| pixels::handle(pixels::miniature(&fit.material(range), PICTURE_SIDE, 0.0));
        let count = fit.stack.passes.len();
        Self {
            fits: true,
            passes: Some(fit.passes),
            error: Some(fit.error),
            drawn: Some(fit.material(0..count)),
            diagnostics: fit.notes.clone(),
            pictures: (0..count).map(|pass| [pass, 0].map(|first| picture(first..pass + 1))).collect(),
            offers: Offer::all_of(&fit),
            fit: Some(fit),
            ..self
        }
    }

    /// With a fit that has not been accepted.
    fn with_nearest(self, nearest: Option<&Fit>) -> Self {
        let offers = nearest.map(Offer::all_of).unwrap_or_default();
        Self { drawn: offers.first().map(|offer| offer.drawn.clone()), offers, ..self }
    }
}

/// A quick first answer.
fn search(request: &Request) -> Reading {
    let unfit = Reading::unfit(request);
    let Some(mut graph) = request.built.loaded.material() else { return unfit };
    match fit_material(&mut graph, &request.document, &request.settings) {
        Err(refusal) => {
            let reading = unfit.with_nearest(refusal.nearest.as_deref());
            Reading { passes: refusal.passes_needed, diagnostics: refusal.reasons, ..reading }
        }
        Ok(fit) => unfit.with_fit(fit),
    }
}

/// Writes the game's files in memory and reads them back, so that the meter tells what Export will do.
fn trial_export(request: &Request) -> Reading {
    let Request { built, document, loader, settings } = request;
    let plan = plan_export(loader, vec![Document::clone(document)], settings, &|_, _| true);
    let mut reading = Reading::unfit(request);
    let Some(exported) = plan.materials.first() else { return reading };
    reading = match exported.fit.clone() {
        Some(fit) => reading.with_fit(fit),
        None => reading.with_nearest(exported.nearest.as_deref()),
    };
    let trial = exported.is_ok().then(|| Trial {
        verdict: Summary::from(exported).verdict,
        shadow_error: exported.shadow_error,
        listing: plan.listing(exported).into(),
    });
    let is_news = |said: &&Diagnostic| !built.loaded.diagnostics.contains(said);
    Reading {
        fits: exported.is_ok(),
        passes: exported.passes,
        error: exported.error,
        drawn: exported.drawn.clone().or(reading.drawn),
        diagnostics: exported.diagnostics.iter().filter(is_news).cloned().collect(),
        trial,
        ..reading
    }
}
