//! Fits the open material to the chosen game, for the pass meter.

use std::sync::Arc;
use std::time::Duration;

use fourpass_graph::{Diagnostic, Document};
use fourpass_passes::{Fit, Mismatch};
use fourpass_render::Material;
use fourpass_workshop::{ExportSettings, Loader, fit_material, plan_export};
use iced::advanced::image::Handle;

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
    /// `None` also for an unedited import, which is written as it came.
    pub fit: Option<Fit>,
    pub error: Option<Mismatch>,
    /// What the game draws.
    pub drawn: Option<Material>,
    pub diagnostics: Vec<Diagnostic>,
    /// Each pass alone, and with those before it.
    pub pictures: Vec<[Handle; 2]>,
}

#[derive(Default)]
pub struct Fitter {
    readings: u64,
}

impl Fitter {
    pub fn work(&mut self, request: Request, inbox: &Inbox<Request>, report: impl Fn(Arc<Reading>)) {
        if inbox.is_superseded(BEFORE_FIT) {
            return;
        }
        let mut send = |reading: &Reading| {
            // A search that was cut short says nothing about the material.
            if request.settings.fit.cancel.is_cancelled() {
                return;
            }
            self.readings += 1;
            report(Arc::new(Reading { serial: self.readings, ..reading.clone() }));
        };
        let reading = in_background(|| search(&request));
        let is_import = request.document.settings().record("origin").text("game") == Some(reading.target);
        if reading.fits || !is_import {
            send(&reading);
        }
        if (reading.fits || is_import)
            && !inbox.is_superseded(if reading.fits { BEFORE_EXPORT } else { Duration::ZERO })
        {
            send(&in_background(|| trial_export(&request, reading)));
        }
    }
}

fn search(Request { built, document, settings, .. }: &Request) -> Reading {
    let unfit = Reading {
        serial: 0,
        stamp: built.stamp,
        target: settings.game.target().name,
        fits: false,
        passes: None,
        fit: None,
        error: None,
        drawn: None,
        diagnostics: Vec::new(),
        pictures: Vec::new(),
    };
    let Some(graph) = built.loaded.material() else { return unfit };
    let mut graph = Material { program: graph.program.specialised(false), ..graph };
    match fit_material(&mut graph, document, settings) {
        Err(refusal) => Reading { passes: refusal.passes_needed, diagnostics: refusal.reasons, ..unfit },
        Ok(fit) => {
            let picture = |range| pixels::handle(pixels::miniature(&fit.material(range), PICTURE_SIDE, 0.0));
            let count = fit.stack.passes.len();
            Reading {
                fits: true,
                passes: Some(fit.passes),
                error: Some(fit.error),
                drawn: Some(fit.material(0..count)),
                diagnostics: fit.notes.clone(),
                pictures: (0..count).map(|pass| [pass, 0].map(|first| picture(first..pass + 1))).collect(),
                fit: Some(fit),
                ..unfit
            }
        }
    }
}

/// Writes the game's files in memory and reads them back, so that the meter tells what Export will do.
fn trial_export(Request { built, document, loader, settings }: &Request, searched: Reading) -> Reading {
    let Some(exported) = plan_export(loader, vec![Document::clone(document)], settings, &|_, _| true).materials.pop()
    else {
        return searched;
    };
    let is_news = |said: &Diagnostic| !built.loaded.diagnostics.contains(said);
    Reading {
        fits: exported.is_ok(),
        passes: exported.passes.or(searched.passes),
        error: exported.error.or(searched.error),
        drawn: exported.drawn.or(searched.drawn),
        diagnostics: exported.diagnostics.into_iter().filter(is_news).collect(),
        ..searched
    }
}
