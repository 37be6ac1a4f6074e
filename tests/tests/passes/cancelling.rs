//! A fit can be stopped at any point.

use std::cell::{Cell, RefCell};

use fourpass_passes::{Cancel, FitOptions, Pass, Target, Unsupported, fit, prove_written};
use fourpass_workshop::game;

use crate::refusals::five_motions;
use crate::{Studio, UNLIT};

thread_local! {
    /// How often the search has asked the target about a pass, which measures its work.
    static QUESTIONS: Cell<usize> = const { Cell::new(0) };
    /// The question at which to cancel.
    static TRIP: RefCell<(usize, Cancel)> = RefCell::default();
}

fn counting(pass: &Pass) -> Result<(), Unsupported> {
    QUESTIONS.set(QUESTIONS.get() + 1);
    TRIP.with_borrow(|(last, cancel)| (QUESTIONS.get() == *last).then(|| cancel.cancel()));
    (game("thug2").unwrap().target().check_pass)(pass)
}

#[test]
fn a_search_that_is_cancelled_stops_and_gives_no_fit() {
    let studio = Studio::new();
    let document = studio.document(&five_motions(), &format!("output: (color: \"b4\"), {UNLIT}"));
    let material = studio.loader.load(&document).material().unwrap();
    let target = &*Box::leak(Box::new(Target { check_pass: counting, ..*game("thug2").unwrap().target() }));
    let cancelled_at = |question: usize| {
        let options = FitOptions { approximate: true, ..FitOptions::default() };
        QUESTIONS.set(0);
        TRIP.set((question, options.cancel.clone()));
        (fit(&material, "five", target, &options), QUESTIONS.get())
    };
    let (whole, all) = cancelled_at(usize::MAX);
    assert!(whole.is_ok());
    for question in (1..all).step_by(all / 16).chain([all]) {
        let (fitted, asked) = cancelled_at(question);
        assert_eq!(fitted.unwrap_err().reasons[0].message, "the export was cancelled");
        assert!(asked - question < all / 4, "{asked} of {all}, after it was cancelled at {question}");
    }
}

#[test]
fn a_proof_that_is_cancelled_passes_nothing() {
    let studio = Studio::new();
    let graph = studio.loader.load(&studio.document("", "output: (color: 0.5)")).material().unwrap();
    let options = FitOptions { approximate: true, ..FitOptions::default() };
    let refusal = || prove_written(&graph, None, &graph, game("thug2").unwrap().target(), &options).refusal;
    assert!(refusal().is_none());
    options.cancel.cancel();
    assert_eq!(refusal().unwrap().message, "the export was cancelled");
}
