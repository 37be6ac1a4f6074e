//! Runs a game's writer over a batch of materials. One that fails does not stop the others.

use std::collections::{BTreeMap, HashMap};

use fourpass_graph::Diagnostic;
use fourpass_passes::Unsupported;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Content, Job, Outcome, Shipment, TextureMark, Written, guarded, names};

const STEP: &str = "writing";

/// A game's part in one export.
///
/// If any job fails, the caller writes the rest again with a new writer. So a failure need not be undone.
pub trait Writer: Sync + Sized {
    /// A material in the game's own terms, on its way from `lower` to `place`.
    type Record: Send;

    /// The help to give when two materials bring different textures under one path.
    const CLASH_HELP: &'static str = "give each image its own `game_path`, or none";

    /// Turns passes, or an unedited origin, into a record and its textures. Jobs come here side by side.
    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Self::Record, Setback>;

    /// Puts a record in a file that several materials share. Jobs come here one at a time, in order.
    fn place(&mut self, _job: &Job, _record: Self::Record, _shipment: &mut Shipment) -> Result<(), Setback> {
        Ok(())
    }

    /// Adds the shared files to those that the materials have brought.
    fn finish(self, _files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        Ok(())
    }

    /// The archive that `finish` will put every file in, if it does.
    fn archive(&self) -> Option<String> {
        None
    }

    /// Equal for two paths that are one file to the game.
    fn file_key(path: &str) -> String {
        names::key(path)
    }
}

/// Why a job has no place in the files.
#[derive(Clone, Debug)]
pub enum Setback {
    /// Its origin cannot be written as it is.
    NeedsFit,
    /// Another job has failed, and nothing was written. Ask again without that one.
    Postponed,
    Failed(Diagnostic),
}

impl From<Diagnostic> for Setback {
    fn from(error: Diagnostic) -> Self {
        Self::Failed(error)
    }
}

impl From<Unsupported> for Setback {
    fn from(why: Unsupported) -> Self {
        Self::Failed(why.into())
    }
}

/// Why the shared files could not be made.
pub struct BatchFailure {
    pub error: Diagnostic,
    /// The [`Job::name`] of the one material at fault, if that is known. Otherwise they all fail.
    pub culprit: Option<String>,
}

impl<T: Into<Diagnostic>> From<T> for BatchFailure {
    fn from(error: T) -> Self {
        Self { error: error.into(), culprit: None }
    }
}

/// Writes `jobs`, in memory, with the writer that `open` gives.
pub fn write_batch<W: Writer>(jobs: &[Job], open: impl Fn() -> Result<W, Diagnostic>) -> Written {
    let attempt = |jobs| guarded(STEP, || write_all(jobs, open()?));
    let failure = match attempt(jobs) {
        Ok(Ok(written)) => return written,
        Ok(Err(failure)) => failure,
        // A panic over the shared files names no material, so each is tried alone.
        Err(error) => {
            let culprit = jobs.chunks(1).find(|alone| attempt(alone).is_err());
            BatchFailure { error, culprit: culprit.map(|alone| alone[0].name.clone()) }
        }
    };
    let culprit = failure.culprit.filter(|name| jobs.iter().any(|job| job.name == *name));
    let outcome = |job: &Job| match &culprit {
        Some(name) if *name != job.name => Err(Setback::Postponed),
        _ => Err(failure.error.clone().into()),
    };
    Written { files: BTreeMap::new(), outcomes: jobs.iter().map(outcome).collect() }
}

fn write_all<W: Writer>(jobs: &[Job], mut writer: W) -> Result<Written, BatchFailure> {
    let lower = |job: &Job| {
        let mut shipment = Shipment { name: job.name.clone(), ..Shipment::default() };
        shipment.footprint.archive = writer.archive();
        let record = guarded(STEP, || writer.lower(job, &mut shipment))??;
        Ok::<_, Setback>((record, shipment))
    };
    let lowered: Vec<_> = jobs.par_iter().map(lower).collect();

    let (mut claims, mut outcomes) = (Claims::default(), Vec::new());
    for (job, lowered) in jobs.iter().zip(lowered) {
        outcomes.push(lowered.and_then(|(record, mut shipment)| {
            guarded(STEP, || writer.place(job, record, &mut shipment))??;
            claims.admit::<W>(&mut shipment)?;
            Ok(shipment)
        }));
    }

    let mut files = claims.make_files(&mut outcomes);
    // Files that are going to be written again are not worth finishing.
    if outcomes.iter().all(Result::is_ok) {
        if let Some(archive) = writer.archive() {
            for shipment in outcomes.iter_mut().flatten() {
                shipment.files = vec![archive.clone()];
            }
        }
        writer.finish(&mut files)?;
    }
    Ok(Written { files, outcomes })
}

/// The files that materials have brought so far, by [`Writer::file_key`].
#[derive(Default)]
struct Claims(HashMap<String, Claim>);

struct Claim {
    /// As it was first spelt.
    path: String,
    content: Content,
    /// The material that brought it first.
    owner: String,
}

impl Claims {
    /// Takes a material's files, and lists the paths that its textures go under.
    fn admit<W: Writer>(&mut self, shipment: &mut Shipment) -> Result<(), Diagnostic> {
        if let Some(path) = &shipment.clash {
            return Err(Diagnostic::error(format_args!("two different images have the `game_path` {path:?}")));
        }
        let (owner, footprint) = (&shipment.name, &mut shipment.footprint);
        footprint.holder = shipment.files.first().cloned().unwrap_or_default();
        footprint.is_alone = shipment.records.iter().any(|(path, _)| *path == footprint.holder);
        for (path, bytes) in std::mem::take(&mut shipment.records) {
            if let Some(Claim { owner, .. }) = self.0.get(&W::file_key(&path)) {
                let error = Diagnostic::error(format_args!("another material, {owner:?}, is written to {path}"));
                return Err(error.on_field("name").with_help("give each material its own `name`"));
            }
            self.0.insert(W::file_key(&path), Claim { path, content: Content::Ready(bytes), owner: owner.clone() });
        }
        for (path, content) in std::mem::take(&mut shipment.textures) {
            let known = self.0.get(&W::file_key(&path));
            if let Some(Claim { owner, path, .. }) = known.filter(|known| !known.content.is_like(&content, &path)) {
                let error = Diagnostic::error(format_args!("{owner:?} has another image at the game path {path:?}"));
                return Err(error.with_help(W::CLASH_HELP));
            }
            let claim = self.0.entry(W::file_key(&path)).or_insert(Claim { path, content, owner: owner.clone() });
            let identity = if let Content::Later { identity, .. } = claim.content { Some(identity) } else { None };
            footprint.textures.insert(claim.path.clone(), TextureMark { hash: 0, identity });
            shipment.files.push(claim.path.clone());
        }
        Ok(())
    }

    /// Makes the files, and notes their hashes in the footprints. One that cannot be made fails those that need it.
    fn make_files(self, outcomes: &mut [Outcome]) -> BTreeMap<String, Vec<u8>> {
        let make = |(_, claim): (_, Claim)| (claim.path, guarded(STEP, || claim.content.into_bytes()).flatten());
        let made: BTreeMap<_, _> = self.0.into_par_iter().map(make).collect();
        let hashes: HashMap<_, _> =
            made.par_iter().filter_map(|(path, bytes)| Some((path, xxh3_64(bytes.as_ref().ok()?)))).collect();
        for outcome in outcomes {
            let Ok(Shipment { files, footprint, .. }) = outcome else { continue };
            for (path, mark) in &mut footprint.textures {
                mark.hash = hashes.get(path).copied().unwrap_or_default();
            }
            if let Some(error) = files.iter().find_map(|path| made.get(path)?.as_ref().err()) {
                *outcome = Err(error.clone().into());
            }
        }
        made.into_iter().filter_map(|(path, bytes)| Some((path, bytes.ok()?))).collect()
    }
}
