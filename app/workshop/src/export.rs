//! One material on its way to a game: loaded, fitted and proved.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::{ExportOptions, Game, Job, Origin, guarded};
use fourpass_passes::{Fit, FitOptions, Mismatch, prove_written};
use fourpass_render::{Material, Mesh};

use crate::fit::specialised;
use crate::kept_fits::KeptProofs;
use crate::{Loader, fit_material, origin};

#[derive(Clone)]
pub struct ExportSettings {
    pub game: &'static dyn Game,
    pub fit: FitOptions,
    pub options: ExportOptions,
}

impl ExportSettings {
    /// Fits the material to this mesh, and has the formats that hold a mesh carry it. `file` is where it was read.
    pub fn use_mesh(&mut self, mesh: Arc<Mesh>, file: Option<&Path>) {
        self.fit.uv_range = mesh.uv_range();
        (self.options.mesh, self.options.mesh_file) = (Some(mesh), file.map(Path::to_owned));
    }

    /// Where the files go: the destination, or its folder if it is an archive.
    pub fn folder(&self) -> &Path {
        let destination = &self.options.destination;
        if self.archive().is_some() { destination.parent().unwrap_or(Path::new("")) } else { destination }
    }

    /// The destination's file name, if it is an archive.
    pub(crate) fn archive(&self) -> Option<&OsStr> {
        let destination = &self.options.destination;
        let extensions: Vec<_> = crate::games().chain([self.game]).filter_map(Game::archive_extension).collect();
        destination.file_name().filter(|_| has_extension(destination, &extensions))
    }

    /// The settings for one material. In a model, their mesh is the part that wears it.
    pub(crate) fn for_material(&self, document: &Document) -> Cow<'_, Self> {
        let parts = self.options.model.as_ref().and_then(|model| model.parts.get(&self.name_of(document)));
        let Some(parts) = parts else { return Cow::Borrowed(self) };
        let mut own = self.clone();
        own.use_mesh(parts.joined.clone(), self.options.mesh_file.as_deref());
        Cow::Owned(own)
    }

    /// What the material asks the game to call it.
    pub fn name_of(&self, document: &Document) -> String {
        match document.settings().text("name") {
            Some(name) if self.is_conversion(document) => self.game.converted_name(name),
            Some(name) => name.to_owned(),
            None => self.game.default_name(document.stem()),
        }
    }

    /// Tells for a material whether the `--game` folder may be the game that it came from. The target cannot then be
    /// counted on to have its images, so the writer must not be shown that folder.
    pub(crate) fn hides_game(&self) -> impl Fn(&Document) -> bool {
        let may_be_other = self.options.game.as_deref().is_some_and(|folder| !self.game.is_installed_in(folder));
        move |document| may_be_other && self.is_conversion(document)
    }

    /// These settings, without the `--game` folder if any of the materials [hides](Self::hides_game) it.
    pub(crate) fn for_writer_of<'a>(&self, mut documents: impl Iterator<Item = &'a Document>) -> Self {
        let mut settings = self.clone();
        if documents.any(self.hides_game()) {
            settings.options.game = None;
        }
        settings
    }

    /// Whether it was imported from another game.
    fn is_conversion(&self, document: &Document) -> bool {
        Origin::of(document).is_some_and(|origin| !self.game.takes_origin(origin.game))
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
    /// The file that it was opened from, or its `FILE#NAME`.
    pub(crate) source: Option<PathBuf>,
    /// The images and subgraphs that it uses.
    pub inputs: Vec<PathBuf>,
    /// `None` if it failed, or was written from its origin.
    pub fit: Option<Fit>,
    /// If it was refused: the approximation that could be had instead.
    pub nearest: Option<Box<Fit>>,
    /// The passes that it takes, or would if there were enough.
    pub passes: Option<usize>,
    /// Of the written bytes against the graph, without what every material suffers in that game.
    pub error: Option<Mismatch>,
    /// The same with texture compression and sine tables.
    pub game_error: Option<Mismatch>,
    /// Where no light falls, if that is clearly worse.
    pub shadow_error: Option<Mismatch>,
    pub graph: Option<Material>,
    /// What the game draws from the written bytes.
    pub drawn: Option<Material>,
    /// A hash of the files that `drawn` was read from.
    pub(crate) proved: Option<u64>,
    pub(crate) proofs: KeptProofs,
    /// See [`Job::is_amended`].
    pub is_amended: bool,
}

impl Exported {
    pub fn is_ok(&self) -> bool {
        !self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub(crate) fn say(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics.into_iter().map(|said| self.document.locate(said)));
    }

    pub(crate) fn cancel(&mut self) {
        self.say(self.is_ok().then(|| Diagnostic::error("the export was cancelled")));
    }

    /// Compiles it and loads its images. Returns whether it is an import that may need no fit.
    fn load(&mut self, loader: &Loader, settings: &ExportSettings) -> bool {
        let loaded = loader.load_outputs_while(&self.document, &|| !settings.fit.cancel.is_cancelled());
        let is_unedited = origin::is_unedited(&self.document, &loaded.compiled.program, settings.game);
        let graph = loaded.material().filter(|_| !loaded.has_errors());
        self.graph =
            graph.map(|graph| Material { program: specialised(&graph.program, &self.document, settings), ..graph });
        (self.diagnostics, self.inputs) = (loaded.diagnostics, loaded.files);
        let is_own = Origin::of(&self.document)
            .is_some_and(|origin| origin.record.is_some() && settings.game.takes_origin(origin.game));
        self.is_amended = is_own && !is_unedited && settings.game.amends_origin();
        is_unedited || self.is_amended
    }

    pub(crate) fn fit(&mut self, settings: &ExportSettings) {
        let Some(graph) = &mut self.graph else { return };
        self.proofs = KeptProofs::default();
        match fit_material(graph, &self.document, settings) {
            Ok(fit) => {
                self.say(fit.notes.clone());
                (self.passes, self.error, self.fit) = (Some(fit.passes), Some(fit.error), Some(fit));
            }
            Err(refusal) => {
                (self.passes, self.nearest) = (refusal.passes_needed, refusal.nearest);
                self.say(refusal.reasons);
            }
        }
    }

    pub(crate) fn job(&self) -> Option<Job> {
        let approximation = self.fit.as_ref().and_then(|fit| fit.approximation.as_ref());
        let material = approximation.map(|approximation| &approximation.rewritten).or(self.graph.as_ref());
        Some(Job {
            name: self.name.clone(),
            document: self.document.clone(),
            material: material.filter(|_| self.is_ok())?.clone(),
            stack: self.fit.as_ref().map(|fit| fit.stack.clone()),
            is_amended: self.is_amended,
        })
    }

    /// Returns whether the written bytes hold up.
    pub(crate) fn prove(&mut self, drawn: Result<Material, Diagnostic>, settings: &ExportSettings) -> bool {
        let settings = &*settings.for_material(&self.document);
        let proved = drawn.and_then(|drawn| {
            let graph = self.graph.as_ref().expect("a job has its graph");
            let target = settings.game.target();
            let measure = |drawn: &Material| {
                let prove = || prove_written(graph, self.fit.as_ref(), drawn, target, &settings.fit);
                self.proofs.recall(drawn, || guarded("proving", prove))
            };
            let mut proof = measure(&drawn)?;
            let played = settings.game.as_played(&drawn);
            if let Some(played) = &played {
                proof.game_error = measure(played)?.game_error;
            }
            let mut drawn = played.unwrap_or(drawn);
            if let Some(fit) = &self.fit {
                drawn = fit.under_scene_light(drawn);
            }
            (self.error, self.game_error, self.drawn) = (Some(proof.error), Some(proof.game_error), Some(drawn));
            self.shadow_error = proof.in_shadow;
            self.say(proof.warning);
            proof.refusal.map_or(Ok(()), Err)
        });
        if proved.is_err() && self.is_amended && self.fit.is_none() {
            (self.proved, self.drawn) = (None, None);
            self.fit(settings);
            return false;
        }
        self.say(proved.clone().err());
        proved.is_ok()
    }
}

/// Loads and fits one material.
pub(crate) fn prepare(loader: &Loader, document: Document, settings: &ExportSettings, is_wanted: bool) -> Exported {
    let mut exported = Exported {
        name: settings.name_of(&document),
        source: loader.source(&document),
        document: Arc::new(document),
        diagnostics: Vec::new(),
        files: Vec::new(),
        inputs: Vec::new(),
        fit: None,
        nearest: None,
        passes: None,
        error: None,
        game_error: None,
        shadow_error: None,
        graph: None,
        drawn: None,
        proved: None,
        proofs: KeptProofs::default(),
        is_amended: false,
    };
    if !is_wanted {
        exported.cancel();
        return exported;
    }
    match guarded("loading", || exported.load(loader, settings)) {
        Ok(true) if settings.fit.max_passes.is_none() => {}
        Ok(_) => exported.fit(settings),
        Err(panic) => exported.say([panic]),
    }
    exported
}
