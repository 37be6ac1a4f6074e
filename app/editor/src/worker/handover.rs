//! Reports that the window can wait for. In its own queue they would come only after the next frame.

use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

pub struct Handover<Report> {
    reports: Receiver<Report>,
    is_awaited: Arc<Mutex<bool>>,
}

impl<Report> Handover<Report> {
    /// Also returns how the worker reports. That calls `wake`, which costs a frame, only if nobody is waiting.
    pub fn new(wake: impl Fn()) -> (Self, impl Fn(Report)) {
        let ((sender, reports), is_awaited) = (mpsc::channel(), Arc::new(Mutex::new(false)));
        let shared = is_awaited.clone();
        let report = move |report| {
            // Held while sending, so that a wait cannot end in between and leave the report unseen.
            let is_awaited = shared.lock().unwrap_or_else(PoisonError::into_inner);
            if sender.send(report).is_ok() && !*is_awaited {
                wake();
            }
        };
        (Self { reports, is_awaited }, report)
    }

    /// The reports that have come.
    pub fn take(&self) -> Vec<Report> {
        self.reports.try_iter().collect()
    }

    /// The same, after waiting until `deadline` for one that `is_last`.
    pub fn wait(&self, deadline: Instant, is_last: impl Fn(&Report) -> bool) -> Vec<Report> {
        let set_awaited = |to| *self.is_awaited.lock().unwrap_or_else(PoisonError::into_inner) = to;
        let mut reports = Vec::new();
        set_awaited(true);
        while !reports.last().is_some_and(&is_last)
            && let Ok(report) = self.reports.recv_timeout(deadline - Instant::now())
        {
            reports.push(report);
        }
        set_awaited(false);
        reports.extend(self.take());
        reports
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_a_report_that_nobody_waits_for_wakes_the_window() {
        let wakes = AtomicUsize::new(0);
        let (handover, report) = Handover::new(|| _ = wakes.fetch_add(1, SeqCst));
        let is_awaited = handover.is_awaited.clone();
        report(1);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !*is_awaited.lock().unwrap() {
                    std::thread::yield_now();
                }
                (2..=3).for_each(&report);
            });
            assert_eq!(handover.wait(Instant::now() + Duration::from_secs(60), |&report| report == 3), [1, 2, 3]);
        });
        assert_eq!(wakes.load(SeqCst), 1);
        assert!(handover.wait(Instant::now(), |_| true).is_empty());
        report(4);
        assert_eq!((handover.take(), wakes.load(SeqCst)), (vec![4], 2));
    }
}
