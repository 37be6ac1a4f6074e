//! Stacks of passes to scenes, dictionaries and pass sheets.

mod aside;
mod caveats;
mod draft;
mod fresh;
mod history;
mod mend;
mod passes;
mod patch;
mod read_back;
mod settings;
mod sheet;
mod textures;
mod wibble;

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;
use fourpass_kit::{ExportOptions, Job, Outcome, Written};

pub use self::aside::Aside;
pub use self::patch::uv_range;
pub use self::read_back::read_back;
use crate::Neversoft;
use crate::names::hex;

pub fn write(game: Neversoft, jobs: &[Job], options: &ExportOptions) -> Written {
    let written = match &options.into {
        Some(file) => patch::write(game, jobs, file, options),
        None => fresh::write(game, jobs, options),
    };
    written.unwrap_or_else(|error| Written { outcomes: vec![Outcome::Failed(error); jobs.len()], ..Written::default() })
}

/// Which job has taken each material of a scene.
#[derive(Default)]
struct Claims<'a>(BTreeMap<(usize, u32), &'a str>);

impl<'a> Claims<'a> {
    fn claim(&mut self, level: usize, id: u32, job: &'a Job) -> Result<(), Diagnostic> {
        let Some(other) = self.0.insert((level, id), &job.name) else { return Ok(()) };
        let error = Diagnostic::error(format_args!("{other:?} and {:?} are both material {}", job.name, hex(id)));
        Err(error.on_field("name").with_help("the game knows a material only by a checksum, so rename one of them"))
    }
}
