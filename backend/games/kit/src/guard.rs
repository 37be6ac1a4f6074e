//! Even a fault of ours with one material must not stop the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fourpass_graph::Diagnostic;

/// Runs one step, such as "fitting", for one material. A panic in it becomes that material's error.
pub fn guarded<T>(step: &str, work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        Diagnostic::error(format_args!("Fourpass failed while {step} this"))
            .with_help("please report it, with the file")
    })
}
