//! What is left to tell of a material once its textures have been let go.

use std::path::PathBuf;

use fourpass_graph::Diagnostic;
use fourpass_passes::{Approximation, Fit, Mismatch};
use serde::{Deserialize, Serialize};

use crate::Exported;

/// The fields are those of [`Exported`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub name: String,
    pub files: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub passes: Option<usize>,
    pub error: Option<Steps>,
    pub game_error: Option<Steps>,
    pub texture_bytes: Option<usize>,
    /// `None` if the fit is exact. For a material that is refused, it is the one that could be had.
    pub approximation: Option<Nearest>,
    pub verdict: String,
    pub table: Vec<[String; 5]>,
    #[serde(skip)]
    pub inputs: Vec<PathBuf>,
    /// Its files were there already, from an export of the very same inputs.
    #[serde(skip)]
    pub is_unchanged: bool,
    /// Its part of the [`report`](crate::report()), if one was asked for.
    #[serde(skip)]
    pub section: String,
}

/// An error in steps of 1/255.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Steps {
    pub mean: f64,
    pub max: f64,
}

/// See [`Approximation`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Nearest {
    pub method: String,
    /// In per cent.
    pub likeness: u32,
    pub changes: Vec<String>,
    pub passes: usize,
    pub texture_bytes: usize,
    pub alternatives: Vec<Nearest>,
}

impl Nearest {
    fn of(fit: &Fit) -> Option<Self> {
        let approximation: &Approximation = fit.approximation.as_ref()?;
        Some(Self {
            method: approximation.method(),
            likeness: approximation.likeness.percent(),
            changes: approximation.changes.iter().map(|change| change.words.clone()).collect(),
            passes: fit.passes,
            texture_bytes: fit.texture_bytes,
            alternatives: approximation.alternatives.iter().filter_map(|other| Self::of(other)).collect(),
        })
    }
}

impl Summary {
    pub fn new(name: &str, files: Vec<String>, diagnostics: Vec<Diagnostic>) -> Self {
        Self { name: name.to_owned(), files, diagnostics, ..Self::default() }
    }

    pub fn is_ok(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl From<&Exported> for Summary {
    fn from(material: &Exported) -> Self {
        let round = |steps: f64| (steps * 1000.0).round() / 1000.0;
        let steps = |error: Mismatch| Steps { mean: round(error.mean), max: round(error.max) };
        Self {
            passes: material.passes,
            error: material.error.map(steps),
            game_error: material.game_error.map(steps),
            texture_bytes: material.fit.as_ref().map(|fit| fit.texture_bytes),
            approximation: material.fit.as_ref().or(material.nearest.as_deref()).and_then(Nearest::of),
            verdict: material.verdict(),
            table: material.table(),
            inputs: material.inputs.clone(),
            ..Self::new(&material.name, material.files.clone(), material.diagnostics.clone())
        }
    }
}

impl Exported {
    /// Its passes, memory and error, in a line.
    fn verdict(&self) -> String {
        let steps = |error: Mismatch| format!("mean {:.2}, max {:.0}", error.mean, error.max);
        let mut line = match &self.fit {
            Some(fit) => format!(
                "{} of {} passes{}, {} KiB of textures",
                fit.passes,
                fit.max_passes,
                if fit.has_light_pass() { " + light" } else { "" },
                fit.texture_bytes.div_ceil(1024)
            ),
            None if self.is_amended => "written as it was imported, with the edits put in".into(),
            None => "unedited, so written as it was imported".into(),
        };
        line.extend(self.error.map(|error| format!("; error {} of 255", steps(error))));
        let in_game = self.game_error.filter(|it| self.error.is_some_and(|error| it.mean > error.mean + 0.05));
        if let Some(error) = in_game {
            let is_of_renderer = self.fit.as_ref().is_some_and(|fit| fit.renderer_error.max >= error.max);
            let cause = if is_of_renderer {
                "in one of the game's renderers"
            } else {
                "with the game's compression and tables"
            };
            line += &format!(" ({} {cause})", steps(error));
        }
        line
    }

    /// A heading, then a row for each pass. Empty if it has no fit.
    fn table(&self) -> Vec<[String; 5]> {
        const MOST_NODES: usize = 6;
        let Some(fit) = &self.fit else { return Vec::new() };
        let row = |(label, pass): (String, &fourpass_passes::Pass)| {
            let [texture, blend, motion] = pass.summary();
            let mut nodes = pass.nodes[..pass.nodes.len().min(MOST_NODES)].join(", ");
            nodes.extend(
                (pass.nodes.len() > MOST_NODES).then(|| format!(" and {} more", pass.nodes.len() - MOST_NODES)),
            );
            [label, texture, blend, motion, nodes]
        };
        let numbered = fit.stack.passes.iter().enumerate().map(|(index, pass)| ((index + 1).to_string(), pass));
        let passes = numbered.chain(fit.stack.extras.iter().map(|(output, pass)| (output.name().to_owned(), pass)));
        std::iter::once(["pass", "texture", "blend", "motion", "nodes"].map(str::to_owned))
            .chain(passes.map(row))
            .collect()
    }
}
