//! `fourpass export` and `fourpass convert`

use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use fourpass_graph::{Diagnostic, fs};
use fourpass_passes::{ExportOptions, FitOptions, Game};
use fourpass_workshop::{ExportSettings, Plan, games, plan_export, report};

use crate::mesh::MeshChoice;
use crate::session::{Inputs, Session, progress_bar};
use crate::summary;

pub fn target_parser() -> impl TypedValueParser<Value = &'static dyn Game> {
    PossibleValuesParser::new(games().map(|game| PossibleValue::new(game.target().name).help(game.target().title)))
        .map(|name| fourpass_workshop::game(&name).expect("the name is one of the list"))
}

/// How a material is fitted to a target.
#[derive(clap::Args, Clone, Default)]
pub struct Fitting {
    /// Use no more than this many passes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    max_passes: Option<u8>,
    /// Take the nearest fit, however large its error
    #[arg(long)]
    approximate: bool,
    /// The most memory for a flipbook: bytes, or with K, M or G [default: 8M]
    #[arg(long, value_name = "BYTES", value_parser = byte_count)]
    texture_budget: Option<usize>,
}

fn byte_count(text: &str) -> Result<usize, String> {
    let text = text.trim().to_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["", "K", "M", "G"].iter().position(|&it| it == unit.trim_end_matches('B').trim_end_matches('I'));
    let bytes =
        number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024_f64.powi(power as i32));
    bytes
        .filter(|&bytes| bytes >= 0.0)
        .map(|bytes| bytes as usize)
        .ok_or("write a size such as 65536, 512K or 8M".into())
}

impl Fitting {
    /// Settings for an export that goes nowhere.
    pub fn settings(&self, game: &'static dyn Game, session: &Session) -> ExportSettings {
        let defaults = FitOptions::default();
        let fit = FitOptions {
            max_passes: self.max_passes.map(usize::from),
            approximate: self.approximate,
            texture_budget: self.texture_budget.unwrap_or(defaults.texture_budget),
            ..defaults
        };
        let game_folder = session.loader.game_folder().map(Into::into);
        ExportSettings { game, fit, options: ExportOptions { game: game_folder, ..ExportOptions::nowhere() } }
    }
}

/// Write game files and textures
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  fourpass export water.mat.ron --target quake3 -o baseq3\n  \
                        fourpass export water.mat.ron --target thug2 --into level.scn.xbx -o patched")]
pub struct Export {
    /// Materials or game files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The game to write for
    #[arg(long, value_parser = target_parser())]
    target: &'static dyn Game,
    /// The folder to write to, or for stage scripts a .pk3
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Write a copy of this game file, with its materials of the same names replaced
    #[arg(long, value_name = "GAMEFILE")]
    into: Option<PathBuf>,
    /// Put all the materials in one file of this name, where the format can
    #[arg(long, value_name = "NAME", conflicts_with = "into")]
    bundle: Option<String>,
    /// The mesh to carry the material, in formats that hold one: as for `render` [default: a quad]
    #[arg(long, value_name = "M", conflicts_with = "into")]
    mesh: Option<MeshChoice>,
    /// Write a page that shows graph, game and difference side by side [default: report.html in DIR]
    #[arg(long, value_name = "FILE.html", num_args = 0..=1)]
    report: Option<Option<PathBuf>>,
    /// Write which files the export depends on, for make or ninja
    #[arg(long, value_name = "FILE.d")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    fitting: Fitting,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

/// Turn one game's materials into another's: an import and an export in one step
#[derive(clap::Args)]
#[command(after_help = "Example:\n  fourpass convert scripts/water.shader --target thug2 -o converted")]
pub struct Convert {
    #[command(flatten)]
    export: Export,
}

impl Convert {
    pub fn run(&self) -> ExitCode {
        self.export.run()
    }
}

impl Export {
    pub fn run(&self) -> ExitCode {
        self.inputs.run(|session| {
            let mut settings = self.fitting.settings(self.target, session);
            if let Some(mesh) = &self.mesh {
                let mesh = mesh.scene(session, "")?.mesh;
                (settings.fit.uv_range, settings.options.mesh) = (uv_range(&mesh), Some(mesh));
            }
            let options = &mut settings.options;
            (options.destination, options.into, options.bundle) =
                (self.out.clone(), self.into.clone(), self.bundle.clone());
            let mut batch = Batch::plan(session, &self.files, &settings);
            if let Err(error) = batch.plan.commit() {
                session.say([&error]);
                batch.plan.materials.iter_mut().for_each(|material| material.diagnostics.push(error.clone()));
            }
            batch.print(self.json, true);
            if let Some(path) = &self.report {
                let page = report(&batch.plan.materials, self.target.target().title);
                fs::write(&path.clone().unwrap_or_else(|| batch.plan.path("report.html")), page.as_bytes())?;
            }
            self.depfile
                .iter()
                .try_for_each(|depfile| fs::write(depfile, self.dependencies(&batch.plan, session).as_bytes()))
        })
    }

    fn dependencies(&self, plan: &Plan, session: &Session) -> String {
        let escaped =
            |path: &PathBuf| path.to_string_lossy().replace('$', "$$").replace('#', "\\#").replace(' ', "\\ ");
        let outputs: std::collections::BTreeSet<_> =
            plan.materials.iter().flat_map(|it| &it.files).map(|it| plan.path(it)).collect();
        let inputs =
            session.inputs.iter().chain(&self.into).filter(|input| input.exists() && !outputs.contains(*input));
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            (outputs.iter().map(escaped).collect(), inputs.map(escaped).collect());
        format!("{}: {}\n", outputs.join(" "), inputs.join(" "))
    }
}

/// The box round all of a mesh's UV sets.
fn uv_range(mesh: &fourpass_render::Mesh) -> Option<[f64; 4]> {
    let corners = mesh.uvs.iter().flatten().map(|&[u, v]| [u, v, u, v].map(f64::from));
    let range = corners.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]);
    range.filter(|[left, top, right, bottom]| left < right && top < bottom)
}

/// The plan for some files, and the errors of those that did not open, each with its place in the batch.
pub struct Batch {
    pub plan: Plan,
    unopened: Vec<(usize, Diagnostic)>,
}

impl Batch {
    /// Prints every message, and writes nothing.
    pub fn plan(session: &mut Session, files: &[PathBuf], settings: &ExportSettings) -> Self {
        let (mut documents, mut unopened) = (Vec::new(), Vec::new());
        for (place, document) in session.open_all(files).into_iter().enumerate() {
            document.map_or_else(|error| unopened.push((place, error)), |document| documents.push(document));
        }
        let plan = plan_export(session.loader, documents, settings, &progress_bar());
        for material in &plan.materials {
            session.say(&material.diagnostics);
            session.inputs.extend(material.inputs.iter().cloned());
        }
        Self { plan, unopened }
    }

    pub fn print(&self, as_json: bool, is_written: bool) {
        let materials = self.plan.materials.iter();
        if !as_json {
            return materials.filter(|material| material.is_ok()).for_each(summary::print_passes);
        }
        let mut entries: Vec<_> =
            materials.map(|it| summary::exported(it, if is_written { &it.files } else { &[] })).collect();
        self.unopened.iter().for_each(|(place, error)| entries.insert(*place, summary::unopened(error)));
        summary::print_json(entries);
    }
}
