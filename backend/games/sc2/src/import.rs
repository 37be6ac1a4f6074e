//! Models to graphs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use fourpass_graph::{Diagnostic, Fields, Value, fs};
use fourpass_image::MAX_IMAGE_BYTES;
use fourpass_kit::{Asset, Import, ImportOptions, Imported, Lazy};
use image::imageops::crop_imm;

use crate::layer_graph::{Images, is_triplanar};
use crate::m3::layer::{Layer, flag};
use crate::m3::model::{Model, STANDARD};
use crate::m3::sequences::Animations;
use crate::{base_name, file_stem, graph, target};

struct Importer {
    import: Import,
    /// Where textures are sought by their name alone, as the game does.
    folders: Vec<PathBuf>,
    by_name: OnceLock<HashMap<String, PathBuf>>,
    /// The asset that each file became.
    assets: HashMap<PathBuf, String>,
    /// In lower case.
    taken: HashSet<String>,
}

pub fn import(paths: &[PathBuf], roots: &[PathBuf], options: &ImportOptions) -> Import {
    let mut importer = Importer {
        import: Import::default(),
        folders: options.game.iter().chain(roots).cloned().collect(),
        by_name: OnceLock::new(),
        assets: HashMap::new(),
        taken: HashSet::new(),
    };
    for path in paths {
        let read = Model::open(path).and_then(|(model, _)| importer.model(path, &model));
        importer.import.diagnostics.extend(read.err().map(|fault| fault.in_file(path)));
    }
    importer.import
}

/// The side and top images of a triplanar layer, from the two halves of the atlas that the game reads.
pub fn split_atlas(atlas: &Asset, name: &str) -> [(String, Asset); 2] {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    [0, 1].map(|number| {
        let (atlas, source) = (atlas.clone(), PathBuf::from(name));
        let half = move || {
            let whole = atlas.decode(&source)?.swap_remove(0);
            let width = (whole.width() / 2).max(1);
            Ok(crop_imm(&whole, if number == 0 { whole.width() - width } else { 0 }, 0, width, whole.height())
                .to_image())
        };
        (format!("{stem}_0{number}.png"), Asset::Pixels(Arc::new(half)))
    })
}

impl Importer {
    fn model(&mut self, path: &Path, model: &Model) -> Result<(), Diagnostic> {
        let (names, animations) = (model.names()?, Animations::of(model)?);
        let others = model.material_map()?.into_iter().filter(|&(kind, _)| kind != STANDARD).count();
        let mut users: HashMap<_, Vec<Value>> = HashMap::new();
        model
            .batches()?
            .iter()
            .for_each(|it| users.entry(it.material).or_default().push(format!("region {}", it.region).into()));
        if let Some(index) = users.keys().flatten().filter(|&&index| index >= names.len()).min() {
            return Err(crate::m3::file::damaged(format_args!("a batch uses the missing standard material {index}")));
        }
        if others > 0 {
            let message =
                format!("only standard materials are imported; `--into` keeps the other {others} as they are");
            self.import.diagnostics.push(Diagnostic::note(message).in_file(path));
        }
        if names.is_empty() {
            self.import.diagnostics.push(Diagnostic::warning("the model has no standard material").in_file(path));
        }
        let folder = self.claim(&file_stem(&path.file_stem().unwrap_or_default().to_string_lossy()), "");
        for (index, name) in names.into_iter().enumerate() {
            let mut imported = Imported { name: name.unique, document: None, diagnostics: Vec::new() };
            match model.material(index, &animations) {
                Ok((standard, has_more)) => {
                    let mut images = BTreeMap::new();
                    for (&slot, layer) in standard.layers.iter().filter(|&(&slot, _)| !graph::is_only_named(slot, true))
                    {
                        images.insert(slot, self.images(path, layer, &mut imported.diagnostics));
                    }
                    let mut document = graph::build(&imported.name, &standard, &images);
                    document.path =
                        Some(self.claim(&format!("{folder}/{}", file_stem(&imported.name)), ".mat.ron").into());
                    let shapes = users.remove(&Some(index)).unwrap_or_default();
                    let origin = Fields::new().with("game", target::TARGET.name).with("shapes", shapes);
                    document.header.set("origin", origin.with("record", standard.to_text()));
                    imported.document = Some(document);
                    imported.diagnostics.extend(has_more.then(|| {
                        Diagnostic::note(
                            "the graph shows it standing idle; `--into` keeps its keys in other animations",
                        )
                    }));
                }
                Err(fault) => imported.diagnostics.push(fault),
            }
            for said in &mut imported.diagnostics {
                (said.message, said.file) =
                    (format!("material {:?}: {}", imported.name, said.message), Some(path.to_owned()));
            }
            self.import.materials.push(imported);
        }
        Ok(())
    }

    /// A name that nothing else in the import has, in any letter case.
    fn claim(&mut self, stem: &str, ending: &str) -> String {
        let numbered = (2..50).chain(self.taken.len()..).map(|number| format!("{stem}_{number}{ending}"));
        let mut names = [format!("{stem}{ending}")].into_iter().chain(numbered);
        names.find(|name| self.taken.insert(name.to_lowercase())).unwrap_or_default()
    }

    fn locate(&self, model: &Path, game_path: &str) -> Option<PathBuf> {
        let name = base_name(game_path);
        let parts: PathBuf = game_path.split(['/', '\\']).filter(|part| !part.contains(':') && *part != "..").collect();
        let model = std::path::absolute(model).ok()?;
        let beside = [model.with_file_name(&name)];
        let near = model.ancestors().skip(1).take(6).map(|folder| folder.join(&parts)).chain(beside);
        let by_name = || {
            let entries =
                self.folders.iter().rev().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
            let files = entries.flatten().filter(|entry| entry.path().is_file());
            files.map(|entry| (entry.file_name().to_string_lossy().to_lowercase(), entry.into_path())).collect()
        };
        (near.filter_map(|path| fs::find_ignoring_case(&path)).find(|path| path.is_file()))
            .or_else(|| self.by_name.get_or_init(by_name).get(&name).cloned())
    }

    fn copy(&mut self, file: PathBuf) -> String {
        if let Some(name) = self.assets.get(&file) {
            return name.clone();
        }
        let part = |part: Option<&std::ffi::OsStr>| file_stem(&part.unwrap_or_default().to_string_lossy());
        let name = self.claim(&format!("textures/{}", part(file.file_stem())), &format!(".{}", part(file.extension())));
        self.assets.insert(file.clone(), name.clone());
        self.import.sources.insert(name.clone(), file.clone());
        let read: Lazy<_> = Arc::new(move || fs::read(&file, MAX_IMAGE_BYTES));
        self.import.assets.insert(name.clone(), Asset::Bytes(read));
        name
    }

    fn images(&mut self, model: &Path, layer: &Layer, said: &mut Vec<Diagnostic>) -> Images {
        if layer.has(flag::CONSTANT) {
            return Images::default();
        }
        let (stem, extension) = layer.path.rsplit_once('.').unwrap_or((&layer.path, "dds"));
        let half = |number| self.locate(model, &format!("{}_0{number}.{extension}", stem.trim_end_matches("_00")));
        let pair = is_triplanar(layer).then(|| half(0).zip(half(1))).flatten();
        let (image, top) = match (pair, self.locate(model, &layer.path)) {
            (Some((side, top)), _) => (self.copy(side), Some(self.copy(top))),
            (None, Some(atlas)) if is_triplanar(layer) => {
                let name = self.copy(atlas.clone());
                let [side, top] = split_atlas(&self.import.assets[&name], &name);
                let names = (side.0.clone(), Some(top.0.clone()));
                self.import.sources.extend([&side, &top].map(|half| (half.0.clone(), atlas.clone())));
                self.import.assets.extend([side, top]);
                names
            }
            (None, Some(file)) => (self.copy(file), None),
            (None, None) => {
                let warning = Diagnostic::warning(format_args!("the texture {} is missing", layer.path));
                said.push(
                    warning.with_help("a placeholder is drawn and the path is kept; `--game DIR` says where to look"),
                );
                return Images::default();
            }
        };
        Images { image: Some(format!("../{image}")), top: top.map(|top| format!("../{top}")) }
    }
}
