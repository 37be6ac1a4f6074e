//! Materials to DTX files and their keys.

mod compose;
mod existing;
mod fitted;
mod read_back;

use std::collections::BTreeMap;
use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::{ExportOptions, Job, Outcome, Written};
use rayon::prelude::*;

use self::existing::{Existing, images};
pub use self::read_back::read_back;
use crate::Key;
use crate::lists::GrowingList;

const KEYS_FILE: &str = "keys.txt";

/// What one material comes to. Its own texture is the first file, if it has any pixels.
struct Output {
    key: Key,
    files: Vec<(String, Vec<u8>)>,
    notes: Vec<Diagnostic>,
}

pub fn write(jobs: &[Job], options: &ExportOptions) -> Written {
    let mut written = Written::default();
    let mut list = match GrowingList::open(&options.destination.join(KEYS_FILE)) {
        Ok(list) => list,
        Err(fault) => return Written { outcomes: vec![Outcome::Failed(fault); jobs.len()], ..written },
    };
    let outputs: Vec<_> = jobs.par_iter().map(|job| output(job, options.into.as_deref())).collect();
    for (job, output) in jobs.iter().zip(outputs) {
        let outcome = match output {
            Ok(Some(output)) => output.add_to(job, &mut written.files, &mut list),
            Ok(None) => Outcome::NeedsFit,
            Err(fault) => Outcome::Failed(fault),
        };
        written.outcomes.push(outcome);
    }
    written.files.insert(KEYS_FILE.to_owned(), list.text.into_bytes());
    written
}

impl Output {
    fn add_to(self, job: &Job, batch: &mut BTreeMap<String, Vec<u8>>, list: &mut GrowingList) -> Outcome {
        if let Some((path, _)) = self.files.iter().find(|(path, bytes)| batch.get(path).is_some_and(|it| it != bytes)) {
            let error = Diagnostic::error(format_args!("another material writes different pixels to {path}"));
            return Outcome::Failed(error.on_field("name").with_help("put another path in `name`"));
        }
        let files = self.files.iter().map(|(path, _)| path.clone()).chain([KEYS_FILE.to_owned()]).collect();
        batch.extend(self.files);
        list.add(&self.key);
        let passes = job.stack.is_none().then(|| job.material.program.live_textures().len());
        Outcome::Done { name: self.key.to_string(), files, passes, is_sheet_only: false, notes: self.notes }
    }
}

/// `None` if it has to be fitted first.
fn output(job: &Job, into: Option<&Path>) -> Result<Option<Output>, Diagnostic> {
    let named: Key = job.name.parse().map_err(|fault: Diagnostic| fault.on_field("name"))?;
    let key = named.with_extension();
    let file_name = into.map(|into| into.file_name().unwrap_or_default().to_string_lossy().into_owned());
    if let Some((into, name)) = into.zip(file_name.as_ref())
        && !key.has_file_name(name)
    {
        let error = Diagnostic::error(format_args!("{} holds no material called {:?}", into.display(), job.name));
        return Err(error.on_field("name").with_help(format_args!("the path in `name` must end in {name}")));
    }
    let into = into.map(Existing::open).transpose()?;
    let mut output = match &job.stack {
        Some(stack) => Some(fitted::output(job, stack, key, into.as_ref())?),
        None => unedited(job),
    };
    // The copy of a game file keeps that file's name, and lies at the top of the folder.
    if let Some((output, name)) = output.as_mut().zip(file_name)
        && let Some((path, _)) = output.files.first_mut().filter(|(path, _)| path == output.key.path())
    {
        *path = name;
    }
    Ok(output)
}

/// Copies of the files that it was imported with.
fn unedited(job: &Job) -> Option<Output> {
    let key: Key = job.document.settings().record("origin").text("record")?.parse().ok()?;
    let mut files = Vec::new();
    for (_, image, _) in images(job).filter(|(_, _, pixels)| !pixels.is_placeholder()) {
        files.push((image.game_path.clone()?, Existing::open(image.file.as_ref()?).ok()?.bytes));
    }
    files.sort_by_key(|(path, _)| path != key.path());
    Some(Output { key, files, notes: Vec::new() })
}
