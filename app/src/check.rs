//! `fourpass check`

use std::path::PathBuf;
use std::process::ExitCode;

use fourpass_passes::Game;
use rayon::prelude::*;

use crate::export::{Batch, Fitting, target_parser};
use crate::session::{Inputs, print};
use crate::summary;

/// Report every error, and with a target whether each material fits
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  fourpass check water.mat.ron\n  fourpass check water.mat.ron --target thug2 --json"
)]
pub struct Check {
    /// Materials or game files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The game to fit them to
    #[arg(long, value_parser = target_parser())]
    target: Option<&'static dyn Game>,
    #[command(flatten)]
    fitting: Fitting,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

impl Check {
    pub fn run(&self) -> ExitCode {
        self.inputs.run(|session| {
            if let Some(game) = self.target {
                let settings = self.fitting.settings(game, session);
                Batch::plan(session, &self.files, &settings).print(self.json, false);
                return Ok(());
            }
            let (documents, loader) = (session.open_all(&self.files), session.loader);
            let load = |document| (document, loader.load(document));
            let results: Vec<_> = (documents.par_iter())
                .map(|document| document.as_ref().map(load).map(|(document, it)| (document, it.diagnostics, it.files)))
                .collect();
            let mut entries = Vec::new();
            for result in results {
                entries.push(result.map_or_else(summary::unopened, |(document, diagnostics, files)| {
                    session.say(&diagnostics);
                    session.inputs.extend(files);
                    summary::entry(document.settings().text("name").unwrap_or(document.stem()), &[], &diagnostics)
                }));
            }
            if self.json {
                summary::print_json(entries);
            } else {
                print(format_args!(
                    "{} of {} materials are sound",
                    entries.iter().filter(|it| it["ok"] == true).count(),
                    entries.len()
                ));
            }
            Ok(())
        })
    }
}
