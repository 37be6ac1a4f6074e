//! What every command on materials shares: `--set`, `--game`, `--watch`, messages and the exit code.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use fourpass_graph::{Body, Diagnostic, Document, Value, Vector};
use fourpass_workshop::{Loaded, Loader, Opened, Watcher};

#[derive(clap::Args, Clone, Default)]
pub struct Inputs {
    /// Override a Parameter node, as in `speed=0.5` or `tint=1,0.5,0`
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, Vector)>,
    /// An installed game, whose folders and archives are searched for images
    #[arg(long, value_name = "DIR")]
    pub game: Option<PathBuf>,
    /// Run again whenever the material, or a file that it uses, changes
    #[arg(long)]
    watch: bool,
}

fn assignment(text: &str) -> Result<(String, Vector), String> {
    let (name, value) = text.rsplit_once('=').ok_or("write it as NAME=VALUE")?;
    let parts = value.trim().trim_start_matches('(').trim_end_matches(')').split(',');
    let parts: Option<Vec<f64>> = parts.map(|part| part.trim().parse().ok().filter(|n: &f64| n.is_finite())).collect();
    let parts = parts.filter(|parts| parts.len() <= 4).ok_or("a value is one to four numbers, with commas between")?;
    Ok((name.trim().to_owned(), Vector::new(&parts)))
}

/// One run of a command.
pub struct Session<'a> {
    pub loader: &'a Loader,
    assignments: &'a [(String, Vector)],
    /// Every file that the run read or missed.
    pub inputs: BTreeSet<PathBuf>,
    failed: bool,
}

impl Inputs {
    /// Runs `command` once, or under `--watch` until interrupted.
    pub fn run(&self, mut command: impl FnMut(&mut Session) -> Result<(), Diagnostic>) -> ExitCode {
        if let Some(game) = self.game.as_deref().filter(|game| !game.is_dir()) {
            return fail(&Diagnostic::error("there is no such folder").in_file(game));
        }
        let loader = Loader::new(self.game.clone());
        let (changes, changed) = std::sync::mpsc::channel();
        let watcher = match self.watch.then(|| Watcher::new(move |files| _ = changes.send(files))).transpose() {
            Ok(watcher) => watcher,
            Err(error) => return fail(&error),
        };
        loop {
            let started = SystemTime::now();
            let mut session =
                Session { loader: &loader, assignments: &self.assignments, inputs: BTreeSet::new(), failed: false };
            let result = command(&mut session);
            session.say(result.as_ref().err());
            let Some(watcher) = &watcher else { return ExitCode::from(u8::from(session.failed)) };
            watcher.watch(session.inputs.into_iter().collect(), started);
            eprintln!("{}; watching for changes", if session.failed { "failed" } else { "done" });
            for files in changed.recv().into_iter().chain(changed.try_iter()) {
                loader.forget(&files);
            }
        }
    }
}

pub fn fail(error: &Diagnostic) -> ExitCode {
    eprintln!("{error}");
    ExitCode::FAILURE
}

/// Prints a line of results. A reader that has gone, such as `head`, is no fault.
pub fn print(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stdout(), "{line}");
}

impl Session<'_> {
    /// Prints messages. Any error among them makes the run fail.
    pub fn say<'d>(&mut self, diagnostics: impl IntoIterator<Item = &'d Diagnostic>) {
        for diagnostic in diagnostics {
            self.failed |= diagnostic.is_error();
            eprintln!("{diagnostic}");
        }
    }

    /// Opens and loads one material. `None` if it has errors, which have been printed.
    pub fn load(&mut self, path: &Path) -> Option<(Document, Loaded)> {
        self.inputs.insert(Loader::source_of(path));
        let document = self.accept(vec![self.loader.open(path)]).pop()?.ok().filter(|_| !self.failed)?;
        let loaded = self.loader.load(&document);
        self.inputs.extend(loaded.files.iter().cloned());
        self.say(&loaded.diagnostics);
        (!loaded.has_errors()).then_some((document, loaded))
    }

    /// Opens every material in these files. Errors have been printed.
    pub fn open_all(&mut self, paths: &[PathBuf]) -> Vec<Result<Document, Diagnostic>> {
        use rayon::prelude::*;
        self.inputs.extend(paths.iter().map(|path| Loader::source_of(path)));
        let loader = self.loader;
        self.accept(paths.par_iter().flat_map(|path| loader.open_all(path)).collect())
    }

    fn accept(&mut self, opened: Vec<Result<Opened, Diagnostic>>) -> Vec<Result<Document, Diagnostic>> {
        opened.iter().for_each(|it| self.say(it.as_ref().map_or_else(std::slice::from_ref, |it| &it.diagnostics)));
        let mut documents: Vec<_> = opened.into_iter().map(|opened| Ok(opened?.document)).collect();
        for (name, value) in self.assignments {
            let mut is_used = false;
            for document in documents.iter_mut().flatten() {
                is_used |= parameters(document).any(|id| id == name)
                    && document.set(name, "value", Value::from(*value)).is_ok();
            }
            if !is_used && documents.iter().all(Result::is_ok) {
                let known: Vec<_> = documents.iter().flatten().flat_map(parameters).collect();
                let error =
                    Diagnostic::error(format_args!("`--set` names {name:?}, but no Parameter node has that id"));
                let error = error.suggesting(name, known.iter().copied());
                self.say([&error]);
                return documents.iter().flatten().map(|document| Err(document.locate(error.clone()))).collect();
            }
        }
        documents
    }
}

fn parameters(document: &Document) -> impl Iterator<Item = &str> {
    let is_parameter =
        |node: &&fourpass_graph::Node| node.definition.is_some_and(|it| matches!(it.body, Body::Parameter));
    document.nodes().filter(is_parameter).map(|node| &*node.id)
}

/// A bar on standard error, drawn only on a terminal and only for long batches.
pub fn progress_bar() -> impl Fn(usize, usize) -> bool + Sync {
    let bar = indicatif::ProgressBar::new(0).with_finish(indicatif::ProgressFinish::AndClear);
    move |done, count| {
        if count > 8 {
            bar.set_length(count as u64);
            bar.set_position(done as u64);
        }
        true
    }
}
