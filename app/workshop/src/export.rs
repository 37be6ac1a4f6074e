//! Materials to game files: fit, write, read back, prove, and only then touch the disk.

use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use fourpass_graph::fs::Staged;
use fourpass_graph::{Diagnostic, Document};
use fourpass_passes::{ExportOptions, Fit, FitOptions, Game, Job, Mismatch, Outcome, Written, prove_written};
use fourpass_render::Material;
use rayon::prelude::*;

use crate::hashes::{hash, hash_shown};
use crate::ledger::{Claims, Ledger, Occupant};
use crate::{Loader, Progress, origin};

#[derive(Clone)]
pub struct ExportSettings {
    pub game: &'static dyn Game,
    pub fit: FitOptions,
    pub options: ExportOptions,
}

impl ExportSettings {
    /// Where the files go: the destination, or its folder if it is an archive.
    pub fn folder(&self) -> &Path {
        let destination = &self.options.destination;
        let is_archive = destination.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pk3"));
        if is_archive { destination.parent().unwrap_or(Path::new("")) } else { destination }
    }

    pub(crate) fn name_of(&self, document: &Document) -> String {
        document.settings().text("name").map_or_else(|| self.game.default_name(document.stem()), str::to_owned)
    }
}

/// What became of one material.
#[derive(Clone)]
pub struct Exported {
    /// As the game knows it.
    pub name: String,
    pub document: Arc<Document>,
    pub diagnostics: Vec<Diagnostic>,
    /// Relative to the destination.
    pub files: Vec<String>,
    /// The images and subgraphs that it uses.
    pub inputs: Vec<PathBuf>,
    /// `None` if it failed, or was written from its origin.
    pub fit: Option<Fit>,
    /// The passes that it takes, or would if there were enough.
    pub passes: Option<usize>,
    /// Of the written bytes against the graph, without what every material suffers in that game.
    pub error: Option<Mismatch>,
    /// The same with texture compression and sine tables.
    pub game_error: Option<Mismatch>,
    pub graph: Option<Material>,
    /// What the game draws from the written bytes.
    pub drawn: Option<Material>,
    /// A hash of the files that `drawn` was read from.
    proved: Option<u64>,
}

impl Exported {
    pub fn is_ok(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    fn say(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics.into_iter().map(|said| self.document.locate(said)));
    }

    pub(crate) fn cancel(&mut self) {
        self.say(self.is_ok().then(|| Diagnostic::error("the export was cancelled")));
    }

    /// Even a fault of ours in the search for one material must not stop the others.
    fn fit(&mut self, settings: &ExportSettings) {
        if std::panic::catch_unwind(AssertUnwindSafe(|| self.search(settings))).is_err() {
            self.say([
                Diagnostic::error("Fourpass failed while fitting this").with_help("please report it, with the file")
            ]);
        }
    }

    fn search(&mut self, settings: &ExportSettings) {
        let Some(graph) = &mut self.graph else { return };
        let ExportSettings { game, fit: options, .. } = settings;
        let attempt = |graph: &Material| game.fit(graph, &self.name, options);
        // A fit that holds for all UVs is best. One that needs a range has to cover the mesh that it will lie on.
        let first = (graph.surface.uv_range.is_none() && !options.approximate).then(|| attempt(graph));
        let mesh_range = || options.uv_range.or_else(|| game.uv_range(&self.name, &self.document, &settings.options));
        let fitted = match first {
            Some(fitted) if fitted.is_ok() || options.uv_range.is_some() => fitted,
            first => match mesh_range() {
                Some(mesh) => {
                    let [left, top, right, bottom] = graph.surface.uv_range.unwrap_or(mesh);
                    graph.surface.uv_range =
                        Some([left.min(mesh[0]), top.min(mesh[1]), right.max(mesh[2]), bottom.max(mesh[3])]);
                    attempt(graph)
                }
                None => first.unwrap_or_else(|| attempt(graph)),
            },
        };
        match fitted {
            Ok(fit) => {
                self.say(fit.notes.clone());
                (self.passes, self.error, self.fit) = (Some(fit.passes), Some(fit.error), Some(fit));
            }
            Err(refusal) => {
                self.passes = refusal.passes_needed;
                self.say(refusal.reasons);
            }
        }
    }

    fn job(&self) -> Option<Job> {
        Some(Job {
            name: self.name.clone(),
            document: self.document.clone(),
            material: self.graph.clone().filter(|_| self.is_ok())?,
            stack: self.fit.as_ref().map(|fit| fit.stack.clone()),
        })
    }

    /// Returns whether the written bytes hold up.
    fn prove(&mut self, drawn: Result<Material, Diagnostic>, settings: &ExportSettings) -> bool {
        let proved = drawn.and_then(|drawn| {
            let graph = self.graph.as_ref().expect("a job has its graph");
            let proof = prove_written(graph, self.fit.as_ref(), &drawn, settings.game.target(), &settings.fit);
            (self.error, self.game_error, self.drawn) = (Some(proof.error), Some(proof.game_error), Some(drawn));
            proof.refusal.map_or(Ok(()), Err)
        });
        self.say(proved.clone().err());
        proved.is_ok()
    }
}

/// An export that has been worked out and proved, but not yet written.
pub struct Plan {
    pub materials: Vec<Exported>,
    folder: PathBuf,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
}

pub fn plan_export(loader: &Loader, documents: Vec<Document>, settings: &ExportSettings, progress: Progress) -> Plan {
    let (done, count) = (AtomicUsize::new(0), documents.len());
    let materials = (documents.into_par_iter())
        .map(|document| prepare(loader, document, settings, progress(done.fetch_add(1, Ordering::Relaxed), count)));
    Plan::new(materials.collect(), settings)
}

/// Loads and fits one material.
pub(crate) fn prepare(loader: &Loader, document: Document, settings: &ExportSettings, is_wanted: bool) -> Exported {
    let mut exported = Exported {
        name: settings.name_of(&document),
        document: Arc::new(document),
        diagnostics: Vec::new(),
        files: Vec::new(),
        inputs: Vec::new(),
        fit: None,
        passes: None,
        error: None,
        game_error: None,
        graph: None,
        drawn: None,
        proved: None,
    };
    if !is_wanted {
        exported.cancel();
        return exported;
    }
    let loaded = loader.load(&exported.document);
    let graph = loaded.material().filter(|_| !loaded.has_errors());
    exported.graph = graph.map(|graph| Material { program: graph.program.specialised(false), ..graph });
    (exported.diagnostics, exported.inputs) = (loaded.diagnostics, loaded.files);
    let is_unedited = origin::is_unedited(&exported.document, &loaded.compiled.program, settings.game);
    if !is_unedited || settings.fit.max_passes.is_some() {
        exported.fit(settings);
    }
    exported
}

fn refuse_repeated_names(materials: &mut [Exported]) {
    let mut owners = HashMap::new();
    for material in materials.iter_mut().filter(|material| material.is_ok()) {
        let owner = owners.entry(material.name.to_lowercase()).or_insert_with(|| material.document.clone());
        if !Arc::ptr_eq(owner, &material.document) {
            let (name, other) = (&material.name, owner.path.clone().unwrap_or_default());
            let error = Diagnostic::error(format_args!("{} is also called {name:?}", other.display()));
            material.say([error.on_field("name").with_help("give each material its own `name`")]);
        }
    }
}

/// `None` if a material failed or had to be fitted, so that the rest must be written again.
fn write_and_prove(materials: &mut [Exported], settings: &ExportSettings) -> Option<BTreeMap<String, Vec<u8>>> {
    let (mut pending, jobs): (Vec<_>, Vec<_>) =
        materials.iter_mut().filter_map(|it| it.job().map(|job| (it, job))).unzip();
    if jobs.is_empty() {
        return Some(BTreeMap::new());
    }
    let mut written = settings.game.write(&jobs, &settings.options);
    let hashes: HashMap<_, _> = written.files.par_iter().map(|(name, bytes)| (name.clone(), hash(bytes))).collect();
    let mut claims = Claims::default();
    for outcome in &mut written.outcomes {
        let Outcome::Done { files, .. } = outcome else { continue };
        if let Err(error) =
            files.iter().try_for_each(|name| hashes.get(name).map_or(Ok(()), |&it| claims.claim(name, it)))
        {
            *outcome = Outcome::Failed(error);
        }
    }
    if !written.outcomes.iter().all(|outcome| matches!(outcome, Outcome::Done { .. })) {
        pending.par_iter_mut().zip(written.outcomes).for_each(|(material, outcome)| match outcome {
            Outcome::NeedsFit if material.fit.is_none() => material.fit(settings),
            Outcome::NeedsFit => material.say([Diagnostic::error("its passes could not be written")]),
            Outcome::Failed(error) => material.say([error]),
            Outcome::Done { .. } => {}
        });
        return None;
    }
    let drawn = settings.game.read_back(&jobs, &written);
    let Written { files, outcomes } = written;
    let prove = |((material, drawn), outcome): ((&mut &mut Exported, _), &Outcome)| {
        let Outcome::Done { is_sheet_only: false, files, .. } = outcome else { return true };
        let contents = hash_shown(&files.iter().map(|name| hashes.get(name)).collect::<Vec<_>>());
        material.proved.replace(contents) == Some(contents) || material.prove(drawn, settings)
    };
    if pending.par_iter_mut().zip(drawn).zip(&outcomes).map(prove).filter(|holds| !holds).count() > 0 {
        return None;
    }
    for (material, outcome) in pending.into_iter().zip(outcomes) {
        if let Outcome::Done { name, files, passes, notes, .. } = outcome {
            (material.name, material.files, material.passes) = (name, files, material.passes.or(passes));
            material.say(notes);
        }
    }
    Some(files)
}

impl Plan {
    pub(crate) fn new(mut materials: Vec<Exported>, settings: &ExportSettings) -> Self {
        refuse_repeated_names(&mut materials);
        // Materials share files, so the batch is laid out again whenever one of them drops out.
        let files =
            std::iter::repeat_with(|| write_and_prove(&mut materials, settings)).flatten().next().unwrap_or_default();
        Self { materials, folder: settings.folder().to_owned(), files }
    }

    /// Where a name in [`Exported::files`] goes.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes every file or, on a failure before the renames, none. Files that would not change are left alone,
    /// and one that we did not write is backed up first.
    pub fn commit(&self) -> Result<(), Diagnostic> {
        let mut ledger = Ledger::open(&self.folder);
        let stage = |(name, bytes): (&String, &Vec<u8>)| {
            let backup = match ledger.occupant(name, bytes)? {
                Occupant::Same => return Ok(None),
                Occupant::Ours => None,
                Occupant::Foreign(old) => ledger.back_up(name, &old)?,
            };
            Ok(Some((backup, Staged::new(&ledger.path(name)?, bytes)?, name.clone(), hash(bytes))))
        };
        let staged: Vec<_> = self.files.par_iter().map(stage).collect::<Result<_, Diagnostic>>()?;
        let committed = staged.into_iter().flatten().try_for_each(|(backup, file, name, hash)| {
            backup.into_iter().chain([file]).try_for_each(Staged::commit).map(|()| ledger.record(&name, hash))
        });
        committed.and(ledger.save())
    }
}
