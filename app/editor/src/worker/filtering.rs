//! Loads a material for the preview. Slow filters show on the status bar, and stop for its button or for a newer edit.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use fourpass_graph::{Document, Severity};
use fourpass_workshop::{FILTER_CANCELLED, Loaded, Loader};

use crate::status::{self, Job};

/// Quicker filters always finish, so that dragging a value before one goes on giving pictures.
const SLOW: Duration = Duration::from_millis(300);

pub struct Filtering<'a> {
    /// When the filters begin to count as slow.
    slow_from: Instant,
    job: OnceLock<Arc<Job>>,
    is_dropped: AtomicBool,
    /// Whether the material has been edited since.
    is_outdated: &'a (dyn Fn() -> bool + Sync),
    tell: &'a (dyn Fn(status::Message) + Sync),
}

impl<'a> Filtering<'a> {
    pub fn new(is_outdated: &'a (dyn Fn() -> bool + Sync), tell: &'a (dyn Fn(status::Message) + Sync)) -> Self {
        let slow_from = Instant::now() + SLOW;
        Self { slow_from, job: OnceLock::new(), is_dropped: AtomicBool::new(false), is_outdated, tell }
    }

    /// `None` if it was given up for a newer edit. A filter that the user has cancelled leaves no picture, but is no fault.
    pub fn load(&self, loader: &Loader, document: &Document) -> Option<Loaded> {
        let mut loaded = loader.load_while(document, &|| self.is_wanted());
        for said in loaded.diagnostics.iter_mut().filter(|said| said.message == FILTER_CANCELLED) {
            said.severity = Severity::Warning;
        }
        (!self.is_dropped.load(Relaxed)).then_some(loaded)
    }

    fn is_wanted(&self) -> bool {
        if Instant::now() < self.slow_from {
            return true;
        }
        let job = self.job.get_or_init(|| {
            let job = Job::new("Running filters".to_owned());
            (self.tell)(status::Message::Begun(job.clone()));
            job
        });
        self.is_dropped.fetch_or((self.is_outdated)(), Relaxed);
        !self.is_dropped.load(Relaxed) && !job.cancel.is_cancelled()
    }
}

impl Drop for Filtering<'_> {
    fn drop(&mut self) {
        if let Some(job) = self.job.take() {
            (self.tell)(status::Message::Finished(job));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    const BLURRED: &str = r#"Material(version: 1,
        nodes: { "bricks": Bricks(), "soft": Blur(color: "bricks", size: 64) }, output: (color: "soft"))"#;

    /// Loads as if every filter were slow. Returns what the status bar was told too.
    fn load_slowly(loader: &Loader, is_outdated: bool, cancels: bool) -> (Option<Loaded>, Vec<&'static str>) {
        let told = Mutex::new(Vec::new());
        let tell = |message| match message {
            status::Message::Begun(job) => {
                if cancels {
                    job.cancel.cancel();
                }
                told.lock().unwrap().push("begun");
            }
            status::Message::Finished(_) => told.lock().unwrap().push("finished"),
            _ => {}
        };
        let is_outdated = || is_outdated;
        let mut filtering = Filtering::new(&is_outdated, &tell);
        filtering.slow_from = Instant::now();
        let loaded = filtering.load(loader, &Document::parse(BLURRED, None, fourpass_nodes::library()).unwrap());
        drop(filtering);
        (loaded, told.into_inner().unwrap())
    }

    #[test]
    fn a_slow_filter_that_is_cancelled_is_no_error_and_runs_again_next_time() {
        let loader = Loader::new(None);
        let is_cancelled = |loaded: Loaded| loaded.diagnostics.iter().any(|said| said.message.contains("cancelled"));
        let (loaded, told) = load_slowly(&loader, false, true);
        let loaded = loaded.unwrap();
        assert!(loaded.material().is_none() && !loaded.diagnostics.iter().any(|said| said.is_error()));
        assert!(is_cancelled(loaded));
        assert_eq!(told, ["begun", "finished"]);
        let (loaded, told) = load_slowly(&loader, false, false);
        assert!(!is_cancelled(loaded.unwrap()));
        assert_eq!(told, ["begun", "finished"]);
    }

    #[test]
    fn an_edit_stops_a_slow_filter() {
        let (loaded, told) = load_slowly(&Loader::new(None), true, false);
        assert!(loaded.is_none());
        assert_eq!(told, ["begun", "finished"]);
    }
}
