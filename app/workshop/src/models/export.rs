//! A model as a batch of materials, each with its name in the game and its own part of the mesh.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Document, compile};
use fourpass_kit::names::UniqueNames;
use fourpass_kit::{Binding, Job, MaterialParts, ModelExport, ModelOutput};
use fourpass_nodes::Sketch;
use fourpass_passes::Map;
use fourpass_render::{BakedLight, Geometry, Mesh, Model};

use super::{OpenedModel, game_file};
use crate::manifest::Manifest;
use crate::meshes::open_geometry;
use crate::{ExportSettings, Loader, Progress, Scope, Summary, export, origin, plan_export};

/// What an export of a model comes to. [`export`], [`plan_export`] and [`fit_material`](crate::fit_material) take
/// its documents and settings.
pub struct ModelBatch {
    pub documents: Vec<Document>,
    /// For each slot, its place in `documents`.
    pub slots: Vec<Option<usize>>,
    pub settings: ExportSettings,
    /// How the target finds the materials of the mesh file, if that is one of its own.
    binding: Option<Binding>,
}

pub struct ModelReport {
    /// One for each material that could be opened.
    pub summaries: Vec<Summary>,
    /// What concerns no single material.
    pub diagnostics: Vec<Diagnostic>,
    /// The settings that it was exported with. They name the game file that was patched.
    pub settings: ExportSettings,
}

impl ModelBatch {
    pub fn new(model: &OpenedModel, settings: &ExportSettings) -> Self {
        let (mut settings, game, mesh) = (settings.clone(), settings.game, &model.mesh);
        let options = &mut settings.options;
        // A bundle asks for a new file, even of a mesh that the game has.
        let is_own = model.belongs_to(game) && options.bundle.is_none();
        let binding = is_own.then_some(mesh.reader.binding);
        if binding == Some(Binding::Holds) {
            options.into.get_or_insert_with(|| mesh.files[0].clone());
        }
        let output = match binding {
            _ if options.into.is_some() => ModelOutput::Nothing,
            Some(Binding::Names) => ModelOutput::Nothing,
            _ if game.holds_meshes() => ModelOutput::Meshes,
            _ => ModelOutput::Skin,
        };
        let name = options.bundle.take().unwrap_or_else(|| model.name());
        options.bundle = (output == ModelOutput::Meshes).then(|| name.clone());
        (options.mesh, options.mesh_file, options.is_batch) = (None, Some(mesh.files[0].clone()), true);
        settings.fit.uv_range = None;

        let mut batch = Self { documents: Vec::new(), slots: Vec::new(), settings, binding };
        match output {
            ModelOutput::Nothing => batch.name_after_slots(model),
            _ => batch.keep_own_names(model, output),
        }
        let (skin, parts) = batch.skin_and_parts(&mesh.geometry);
        let (source, mesh_files) = (model.path.clone(), mesh.files.clone());
        batch.settings.options.model = Some(Arc::new(ModelExport { name, source, mesh_files, skin, output, parts }));
        batch
    }

    /// The model's parts, in the game's order and with the light that they will have there.
    pub fn geometry_as_drawn(&self, model: &OpenedModel) -> Geometry {
        let mut geometry = Geometry::clone(&model.mesh.geometry);
        geometry.sorting = self.settings.game.sorting();
        if self.settings.options.model_with(ModelOutput::Meshes).is_some() {
            // A new file has only the light that its materials read.
            geometry.parts.iter_mut().for_each(|part| part.light = BakedLight::None);
        }
        geometry
    }

    /// For files that we write ourselves: each material once, and a plain one for a slot that has none.
    fn keep_own_names(&mut self, model: &OpenedModel, output: ModelOutput) {
        let geometry = &model.mesh.geometry;
        let used: HashSet<_> = geometry.parts.iter().map(|part| part.slot).collect();
        let (mut places, mut names) = (HashMap::new(), UniqueNames::default());
        for (slot, &material) in model.slots.iter().enumerate() {
            let is_needed = used.contains(&slot) || output == ModelOutput::Skin;
            let place = is_needed.then(|| {
                *places.entry(material.ok_or(slot)).or_insert_with(|| {
                    let mut document = match material {
                        Some(material) => model.materials[material].clone().ok()?,
                        None => plain_material(&self.settings.game.default_name(&geometry.slots[slot])),
                    };
                    let wanted = self.settings.name_of(&document);
                    let name = names.claim(&wanted, '_', "");
                    if name != wanted {
                        document.header.set("name", name);
                    }
                    self.documents.push(document);
                    Some(self.documents.len() - 1)
                })
            });
            self.slots.push(place.flatten());
        }
    }

    /// For a game file that has its materials already. Each slot's takes the place of the one of that slot's name, or
    /// if the file is another that has none, of the one of its own name.
    fn name_after_slots(&mut self, model: &OpenedModel) {
        let options = &self.settings.options;
        let into = options.into.as_deref().filter(|_| self.binding.is_none());
        let other = into.and_then(|into| open_geometry(into, options.game.as_deref()).ok());
        let patched = other.as_ref().or(self.binding.map(|_| &model.mesh));
        let key = patched.map_or(str::to_lowercase as fn(&str) -> String, |mesh| mesh.reader.slot_key);
        let known: HashSet<_> = patched.iter().flat_map(|mesh| &mesh.geometry.slots).map(|slot| key(slot)).collect();
        let mut places = HashMap::new();
        for (slot, &material) in model.mesh.geometry.slots.iter().zip(&model.slots) {
            let Some(mut document) = material.and_then(|material| model.materials[material].clone().ok()) else {
                self.slots.push(None);
                continue;
            };
            let has_name = document.settings().text("name").is_some();
            // What an import has added of its own, such as a material for bare faces, is in no game file.
            if !has_name && other.is_some() && !known.contains(&key(slot)) && !super::is_model_file(&model.path) {
                self.slots.push(None);
                continue;
            }
            if (known.contains(&key(slot)) || !has_name) && key(&self.settings.name_of(&document)) != key(slot) {
                document.header.set("name", slot.as_str());
            }
            let place = *places.entry((material, self.settings.name_of(&document))).or_insert(self.documents.len());
            if place == self.documents.len() {
                self.documents.push(document);
            }
            self.slots.push(Some(place));
        }
    }

    fn skin_and_parts(&self, geometry: &Geometry) -> (Vec<(String, String)>, HashMap<String, MaterialParts>) {
        let (mut skin, mut by_name) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        for ((slot, place), meshes) in geometry.slots.iter().zip(&self.slots).zip(geometry.meshes_by_slot()) {
            let Some(name) = place.map(|place| self.settings.name_of(&self.documents[place])) else { continue };
            if !meshes.is_empty() && self.settings.options.into.is_none() {
                by_name.entry(name.clone()).or_default().extend(meshes);
            }
            skin.push((slot.clone(), name));
        }
        let parts = |(name, each): (String, Vec<Arc<Mesh>>)| {
            let joined = match &each[..] {
                [only] => only.clone(),
                _ => Arc::new(Mesh::joined(each.iter().map(|mesh| &**mesh))),
            };
            (name, MaterialParts { each, joined })
        };
        (skin, by_name.into_iter().map(parts).collect())
    }

    /// Takes out the materials that the game has as they are, unless an earlier export has to be undone.
    fn take_unedited(&mut self, loader: &Loader) -> Vec<Document> {
        let settings = &self.settings;
        let manifest = Manifest::open(settings.folder());
        let exported: HashSet<_> = manifest.exports.iter().map(|export| export.name.to_lowercase()).collect();
        let is_as_installed = |document: &mut Document| {
            !exported.contains(&settings.name_of(document).to_lowercase())
                && origin::is_unedited(document, &compile(document, loader).program, settings.game)
        };
        let mut unedited: Vec<_> = self.documents.extract_if(.., is_as_installed).collect();
        // A skin is written along with a material, and its slots may have changed though no material has.
        if self.documents.is_empty() && self.binding == Some(Binding::Skins) {
            self.documents.extend(unedited.pop());
        }
        unedited
    }
}

fn plain_material(name: &str) -> Document {
    let mut sketch = Sketch::new(name);
    sketch.output("color", [0.6; 3]);
    sketch.finish()
}

/// Exports a model. A file that holds its meshes is written only if every material holds up.
pub fn export_model(
    loader: &Loader,
    model: &OpenedModel,
    settings: &ExportSettings,
    scope: Scope,
    progress: Progress,
) -> ModelReport {
    let mut batch = ModelBatch::new(model, settings);
    let has_separate_materials = batch.binding.is_some_and(|binding| binding != Binding::Holds);
    let unedited =
        if has_separate_materials && scope != Scope::Check { batch.take_unedited(loader) } else { Vec::new() };
    let ModelBatch { mut documents, settings, .. } = batch;
    let outdated = game_file::follow(loader, model, &mut documents, &settings);
    let is_one_file = settings.options.model_with(ModelOutput::Meshes).is_some();
    // Skins go by position, so one that is left out would shift the rest.
    let has_skin = settings.options.model_with(ModelOutput::Skin).is_some();
    let is_incomplete = (is_one_file || has_skin) && model.materials.iter().any(Result::is_err);
    let mut summaries =
        export(loader, &documents, &settings, if is_incomplete { Scope::Check } else { scope }, progress);

    let mut diagnostics = Vec::new();
    for old in outdated {
        summaries[old.place].inputs.extend(loader.fingerprint(&old.document, &Default::default()).1);
        diagnostics.push(old.note());
    }
    if scope != Scope::Check && (is_incomplete || is_one_file && !summaries.iter().all(Summary::is_ok)) {
        let error =
            Diagnostic::error("the model was not written, since it would lack the parts whose materials failed");
        diagnostics.push(error.in_file(&model.path));
    }
    for document in unedited {
        let verdict = "unedited, so the game keeps its own".to_owned();
        let inputs = loader.fingerprint(&document, &Default::default()).1;
        summaries.push(Summary {
            name: settings.name_of(&document),
            verdict,
            inputs,
            is_unchanged: true,
            ..Summary::default()
        });
    }
    ModelReport { summaries, diagnostics, settings }
}

/// Exports a model in memory, and gives what the game would draw from those bytes. The slot of a material that fails
/// is empty.
pub fn model_as_drawn(
    loader: &Loader,
    model: &OpenedModel,
    settings: &ExportSettings,
    progress: Progress,
) -> (Model, Vec<Diagnostic>) {
    let batch = ModelBatch::new(model, settings);
    let geometry = batch.geometry_as_drawn(model);
    let ModelBatch { mut documents, slots, settings, .. } = batch;
    let outdated = game_file::follow(loader, model, &mut documents, &settings);
    let (mut drawn, mut diagnostics) = (Vec::new(), Vec::from_iter(outdated.iter().map(game_file::Outdated::note)));
    for exported in plan_export(loader, documents, &settings, progress).materials {
        let is_ok = exported.is_ok();
        // Where a sheet stands in for game files, there are no bytes to read back.
        let material = exported.drawn.or_else(|| exported.fit.map(|fit| fit.material(0..usize::MAX)));
        drawn.push(material.filter(|_| is_ok).map(Arc::new));
        diagnostics.extend(exported.diagnostics);
    }
    let materials = slots.into_iter().map(|place| drawn[place?].clone()).collect();
    (Model { geometry: Arc::new(geometry), materials }, diagnostics)
}

/// Writers name a texture after its node and its pixels. This gives equal pixels one label, and so one file.
pub fn share_texture_names(jobs: &mut [Job]) {
    let mut labels = HashMap::new();
    for stack in jobs.iter_mut().filter_map(|job| job.stack.as_mut()).map(Arc::make_mut) {
        for pass in stack.all_passes_mut() {
            if let Map::Image(image) = &mut pass.map {
                image.label = labels.entry(image.pixels.fingerprint()).or_insert_with(|| image.label.clone()).clone();
            }
        }
    }
}
