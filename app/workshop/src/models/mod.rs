//! Models: from a path to a mesh with a material in each slot.

mod export;
mod game_file;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Document, ModelFile, fs};
use fourpass_kit::{ImportOptions, names};
use fourpass_nodes::library;
use fourpass_render::Model;
use rayon::prelude::*;

pub(crate) use self::export::share_texture_names;
pub use self::export::{ModelBatch, ModelReport, export_model, model_as_drawn};
use crate::meshes::{OpenedMesh, open_geometry, split_member};
use crate::paths::on_disk;
use crate::readers::Reader;
use crate::{ImportedFile, Loader, Opened};

/// A model with its mesh and its materials' files read.
#[derive(Clone)]
pub struct OpenedModel {
    /// The model file, or the file of a modelling tool that stands for one.
    pub path: PathBuf,
    pub mesh: OpenedMesh,
    /// Each file once, however many slots have it.
    pub materials: Vec<Result<Document, Diagnostic>>,
    /// For each slot of the geometry, its place in `materials`.
    pub slots: Vec<Option<usize>>,
    /// The errors in `materials` are not among them.
    pub diagnostics: Vec<Diagnostic>,
}

/// All that a model file, or a file of a modelling tool, holds.
pub struct WholeFile {
    /// `None` if it has only materials.
    pub model: Option<Result<OpenedModel, Diagnostic>>,
    /// The materials that no mesh has.
    pub loose: Vec<Result<Opened, Diagnostic>>,
}

impl WholeFile {
    fn of(model: Result<OpenedModel, Diagnostic>) -> Self {
        Self { model: Some(model), loose: Vec::new() }
    }
}

fn no_triangles(path: &Path) -> Diagnostic {
    Diagnostic::error("the file holds no triangles").in_file(path)
}

/// A model that is ready to draw.
#[derive(Clone)]
pub struct LoadedModel {
    /// A slot whose material has an error is empty.
    pub model: Model,
    /// Those of its materials.
    pub diagnostics: Vec<Diagnostic>,
    /// Every image and subgraph that they use or miss.
    pub files: Vec<PathBuf>,
}

pub(crate) fn is_model_file(path: &Path) -> bool {
    names::file_name(path).to_lowercase().ends_with(ModelFile::ENDING)
}

/// Whether this is a model file, or a whole file of a modelling tool. A game file stands for its materials alone.
pub fn is_model(path: &Path) -> bool {
    let is_whole_file = || Loader::source_of(path) == path && !path.is_dir();
    is_model_file(path) || matches!(Reader::of(path), Some(Reader::Source(_))) && is_whole_file()
}

impl Loader {
    /// Opens a path that [`is_model`]. The files that were read or missed join `files`, even if it fails.
    pub fn open_model(&self, path: &Path, files: &mut BTreeSet<PathBuf>) -> Result<OpenedModel, Diagnostic> {
        self.open_whole(path, files).model.unwrap_or_else(|| {
            Err(no_triangles(path).with_help(format_args!("name one of its materials, as in {}#NAME", path.display())))
        })
    }

    /// The same, with the materials that lie in the file beside its model.
    pub fn open_whole(&self, path: &Path, files: &mut BTreeSet<PathBuf>) -> WholeFile {
        files.insert(path.to_owned());
        let mut read = Vec::new();
        let whole = match Reader::of(path).filter(|_| !is_model_file(path)) {
            Some(reader) => {
                self.open_imported(reader, path, &mut read).unwrap_or_else(|error| WholeFile::of(Err(error)))
            }
            None => WholeFile::of(self.open_model_file(path, &mut read)),
        };
        files.extend(self.copies.originals(read));
        whole
    }

    /// By way of a passing copy of its import.
    fn open_imported(&self, reader: Reader, path: &Path, files: &mut Vec<PathBuf>) -> Result<WholeFile, Diagnostic> {
        let options = ImportOptions { game: self.game_folder().map(Path::to_owned), ..ImportOptions::default() };
        let import = reader.run(&[path.to_owned()], &[], &options);
        files.extend(import.read_files.iter().cloned());
        let worn: HashSet<_> =
            import.models.iter().flat_map(|it| &it.materials).map(|(_, file)| file.clone()).collect();
        let mut saved = self.copies.save(import, path, |name| format!("{}#{name}", path.display()).into())?;

        let has_loose = matches!(reader, Reader::Source(source) if source.holds_loose_materials());
        let is_loose = |it: &mut ImportedFile| has_loose && it.files.first().is_some_and(|file| !worn.contains(file));
        let opened = |it: ImportedFile| Some(Ok(Opened { document: it.document?, diagnostics: it.diagnostics }));
        let mut loose: Vec<_> = saved.materials.extract_if(.., is_loose).filter_map(opened).collect();
        let said = saved.materials.into_iter().flat_map(|material| material.diagnostics);
        let mut said = said.chain(saved.diagnostics);
        let Some(model) = saved.models.first() else {
            if loose.is_empty() {
                return Err(said.find(Diagnostic::is_error).unwrap_or_else(|| no_triangles(path)));
            }
            loose.extend(said.filter(Diagnostic::is_error).map(Err));
            return Ok(WholeFile { model: None, loose });
        };
        let mut opened = self.open_model_file(&model.path, files)?;
        opened.diagnostics.extend(said);
        Ok(WholeFile { model: Some(Ok(OpenedModel { path: path.to_owned(), ..opened })), loose })
    }

    fn open_model_file(&self, path: &Path, files: &mut Vec<PathBuf>) -> Result<OpenedModel, Diagnostic> {
        let file = ModelFile::open(path, library())?;
        let mesh_path = path.with_file_name(&file.mesh);
        let (mesh_file, _) = split_member(&mesh_path);
        if !files.push_mut(on_disk(&mesh_file).to_owned()).exists() {
            let error = Diagnostic::error(format_args!("the mesh {} is missing", mesh_file.display()));
            return Err(error.in_file(path).at_line(file.mesh_line));
        }
        let mesh = open_geometry(&mesh_path, self.game_folder())?;
        files.extend(mesh.files.iter().cloned());

        let (assigned, mut diagnostics) = assign_slots(&file, &mesh);
        diagnostics.iter_mut().for_each(|said| said.file = Some(path.to_owned()));
        diagnostics.extend(mesh.warnings.iter().cloned());
        let (mut paths, mut places) = (Vec::new(), HashMap::new());
        let mut place_of = |written: &str| {
            let wanted = path.with_file_name(written);
            *places.entry(fs::find_ignoring_case(&wanted).unwrap_or(wanted)).or_insert_with_key(|found| {
                paths.push(found.clone());
                paths.len() - 1
            })
        };
        let slots = assigned.into_iter().map(|material| material.map(&mut place_of)).collect();
        files.extend(paths.iter().map(|path| Self::source_of(path)));

        let mut materials = Vec::new();
        for opened in paths.par_iter().map(|path| self.open(path)).collect::<Vec<_>>() {
            materials.push(opened.map(|opened| {
                diagnostics.extend(opened.diagnostics);
                opened.document
            }));
        }
        Ok(OpenedModel { path: path.to_owned(), mesh, materials, slots, diagnostics })
    }

    /// Compiles a model's materials and loads their images. It never fails: see [`LoadedModel::diagnostics`].
    pub fn load_model(&self, opened: &OpenedModel) -> LoadedModel {
        let loaded: Vec<_> = opened.materials.par_iter().map(|it| Some(self.load(it.as_ref().ok()?))).collect();
        let materials: Vec<_> = loaded.iter().map(|loaded| loaded.as_ref()?.material().map(Arc::new)).collect();
        let materials = opened.slots.iter().map(|&place| materials[place?].clone()).collect();
        let (mut diagnostics, mut files) = (Vec::new(), Vec::new());
        for loaded in loaded.into_iter().flatten() {
            diagnostics.extend(loaded.diagnostics);
            files.extend(loaded.files);
        }
        LoadedModel { model: Model { geometry: opened.mesh.geometry.clone(), materials }, diagnostics, files }
    }
}

impl OpenedModel {
    /// Whether its mesh is one of this game's own files.
    pub fn belongs_to(&self, game: &dyn fourpass_kit::Game) -> bool {
        self.mesh.game.is_some_and(|own| game.takes_origin(own))
    }

    /// The stem of its file.
    pub fn name(&self) -> String {
        let name = names::file_name(&self.path);
        let ending = if is_model_file(&self.path) { ModelFile::ENDING.len() } else { 0 };
        if ending > 0 { name[..name.len() - ending].to_owned() } else { names::split_extension(&name).0.to_owned() }
    }
}

/// The material of each slot as the file writes it, and warnings of what finds no partner.
fn assign_slots<'a>(file: &'a ModelFile, mesh: &OpenedMesh) -> (Vec<Option<&'a str>>, Vec<Diagnostic>) {
    let (slots, key) = (&mesh.geometry.slots, mesh.reader.slot_key);
    let by_key: HashMap<_, _> = slots.iter().map(|slot| key(slot)).zip(0..).collect();
    let (mut assigned, mut warnings) = (vec![None; slots.len()], Vec::new());
    for entry in &file.materials {
        let (name, material) = (&entry.slot, &entry.material);
        let warning = match slots.get_index_of(name).or_else(|| by_key.get(&key(name)).copied()) {
            Some(slot) if assigned[slot].is_none() => {
                assigned[slot] = Some(material.as_str());
                continue;
            }
            Some(_) => {
                Diagnostic::warning(format_args!("the slot {name:?} has a material already, so {material} is not used"))
            }
            None => Diagnostic::warning(format_args!("the mesh has no slot {name:?}, so {material} is not used"))
                .suggesting(name, slots.iter().map(String::as_str)),
        };
        warnings.push(warning.at_line(entry.line));
    }
    let used: BTreeSet<_> = mesh.geometry.parts.iter().map(|part| part.slot).collect();
    for slot in used.into_iter().filter(|&slot| assigned[slot].is_none()) {
        let warning = Diagnostic::warning(format_args!("the slot {:?} has no material", slots[slot]));
        warnings.push(warning.with_help("it is drawn plain grey until `materials` gives it one"));
    }
    (assigned, warnings)
}
