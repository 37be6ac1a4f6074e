//! `fourpass import`

use std::path::PathBuf;
use std::process::ExitCode;

use fourpass_kit::ImportOptions;
use fourpass_workshop::Receipt;

use crate::session::Inputs;
use crate::summary;
use crate::terminal::{print, progress_bar};

/// Turn game files, archives or folders into materials, with the images that they need
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  fourpass import pak0.pk3 -o materials\n  fourpass import level.scn.xbx --names names.txt -o materials"
)]
pub struct Import {
    /// Game files, archives or folders
    #[arg(required_unless_present = "keys", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// An installed game, whose folders and archives are searched for images
    #[arg(long, value_name = "DIR")]
    game: Option<PathBuf>,
    /// Names to try, one a line, for games that store only their checksums
    #[arg(long, value_name = "LIST")]
    names: Option<PathBuf>,
    /// LithTech material keys, one a line, to build a material for each
    #[arg(long, value_name = "LIST")]
    keys: Option<PathBuf>,
    /// What alpha means in LithTech textures that do not say
    #[arg(long, value_name = "LIST")]
    alpha_overrides: Option<PathBuf>,
    /// Replace files that have been edited since an earlier import
    #[arg(long)]
    force: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub fn run(self) -> ExitCode {
        let mut inputs = Inputs::default();
        inputs.game = self.game.clone();
        let options = ImportOptions {
            game: self.game,
            names: self.names,
            keys: self.keys,
            alpha_overrides: self.alpha_overrides,
        };
        inputs.run(|session| {
            let report = fourpass_workshop::import(&self.paths, &self.out, &options, self.force, &progress_bar());
            session.say(report.diagnostics.iter().chain(report.materials.iter().flat_map(|it| &it.diagnostics)));
            let receipts: Vec<_> =
                report.materials.into_iter().map(|it| Receipt::new(&it.name, it.files, it.diagnostics)).collect();
            if self.json {
                summary::print_json(&receipts, &report.diagnostics, false);
            } else {
                print(format_args!("imported {} into {}", summary::tally(&receipts), self.out.display()));
            }
            Ok(())
        })
    }
}
