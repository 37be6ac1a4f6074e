//! Models to graphs.

pub mod light;
mod maps;
pub mod painter;
pub mod surface;
mod track;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Document, Fields, Value, fs, portable_name};
use fourpass_kit::{Asset, Import, ImportOptions, Imported};

use crate::catalog::{Catalog, Entry};
use crate::data::{Data, Place, candidates, loose, with_ending};
use crate::look::Look;
use crate::model::Model;
use crate::{embedded, targets};

const MAX_FILE_BYTES: u64 = 256 << 20;

pub fn read_model(path: &Path) -> Result<Model, Diagnostic> {
    Model::read(&fs::read(path, MAX_FILE_BYTES)?).map_err(|cause| Diagnostic::error(cause).in_file(path))
}

/// A name that any file system takes.
pub fn file_stem(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '-').filter(|word| !word.is_empty());
    let stem: String = words.collect::<Vec<_>>().join("_").to_lowercase().chars().take(60).collect();
    if stem.is_empty() { "material".into() } else { portable_name(&stem) }
}

/// A model that is being imported.
struct Opened<'a> {
    model: &'a Model,
    catalog: Catalog,
    path: &'a Path,
    /// Where its materials go.
    folder: &'a [String],
}

#[derive(Default)]
struct Importer {
    import: Import,
    data: Option<Arc<Data>>,
    /// The keys of the assets.
    images: HashMap<(String, Place), String>,
    taken: HashSet<String>,
}

pub fn import(paths: &[PathBuf], roots: &[PathBuf], options: &ImportOptions) -> Import {
    let mut importer =
        Importer { data: options.game.as_deref().and_then(Data::open).map(Arc::new), ..Importer::default() };
    for (archive, cause) in importer.data.iter().flat_map(|data| data.damaged()) {
        let warning = Diagnostic::warning(format_args!("cannot read the archive: {cause}"));
        importer.import.diagnostics.push(warning.in_file(archive));
    }
    for path in paths {
        let inside = roots.iter().find_map(|root| path.strip_prefix(root).ok());
        let relative = inside.or(path.file_name().map(Path::new)).unwrap_or(path).with_extension("");
        let folder: Vec<_> = relative.iter().map(|part| file_stem(&part.to_string_lossy())).collect();
        match read_model(path) {
            Ok(model) => {
                importer.model(&Opened { model: &model, catalog: Catalog::new(&model), path, folder: &folder })
            }
            Err(error) => {
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                importer.import.materials.push(Imported { name, document: None, diagnostics: vec![error] });
            }
        }
    }
    importer.import
}

impl Importer {
    /// `wanted`, or if that is taken, the same with a number before `ending`.
    fn claim(&mut self, stem: &str, ending: &str) -> String {
        let numbered = (2..10).chain(self.taken.len()..).map(|number| format!("{stem}-{number}{ending}"));
        let mut names = std::iter::once(format!("{stem}{ending}")).chain(numbered);
        names.find(|name| self.taken.insert(name.clone())).unwrap_or_default()
    }

    fn model(&mut self, opened: &Opened) {
        let Opened { model, catalog, path, .. } = opened;
        let unread = model.unread().map(|block| model.nif.describe(block));
        let unread = unread.map(|block| format!("{block} is not understood, so what it draws is not imported"));
        let empty = catalog.entries.is_empty().then(|| "the file has no shapes, and so no materials".to_owned());
        let warnings = empty.into_iter().chain(unread).map(|warning| Diagnostic::warning(warning).in_file(path));
        self.import.diagnostics.extend(warnings);
        for entry in &catalog.entries {
            let mut said = Vec::new();
            let look = entry.look.as_ref().inspect_err(|cause| said.push(Diagnostic::error(cause)));
            let document = look.ok().map(|look| self.material(opened, entry, look, &mut said));
            let about = |mut said: Diagnostic| {
                said.message = format!("{:?}: {}", entry.name, said.message);
                said.in_file(path)
            };
            let diagnostics = said.into_iter().map(about).collect();
            self.import.materials.push(Imported { name: entry.name.clone(), document, diagnostics });
        }
    }

    fn material(&mut self, opened: &Opened, entry: &Entry, look: &Look, said: &mut Vec<Diagnostic>) -> Document {
        let (up, mut unreadable) = ("../".repeat(opened.folder.len()), HashMap::new());
        let mut find = |game_path: &str| {
            let key = match self.embedded_image(game_path, opened) {
                Some(key) => key.map_err(|cause| unreadable.insert(game_path.to_owned(), cause)).ok(),
                None => self.image(game_path, opened.path),
            };
            key.map(|key| format!("{up}{key}"))
        };
        let painter::Graph { mut document, warnings, missing } = painter::graph(&entry.name, look, &mut find);
        said.extend(warnings.into_iter().map(Diagnostic::warning));
        said.extend(missing.iter().map(|path| {
            match unreadable.get(path) {
                Some(cause) => {
                    Diagnostic::warning(format_args!("{path:?} lies inside the file and cannot be read: {cause}"))
                        .with_help("a placeholder is drawn, and `--into` keeps the image")
                }
                None => Diagnostic::warning(format_args!("the texture {path:?} is missing, so a placeholder is drawn"))
                    .with_help("name the game's folder with `--game`; export keeps the path in any case"),
            }
        }));
        let shapes: Vec<Value> = entry.shapes.iter().map(|&it| opened.catalog.labels[it].as_str().into()).collect();
        let origin = Fields::new().with("game", targets::of(look.layout()).name).with("shapes", shapes);
        document.header.set("origin", origin.with("record", look.record()));
        let stem = format!("{}/{}", opened.folder.join("/"), file_stem(&entry.name));
        document.path = Some(self.claim(&stem, ".mat.ron").into());
        document
    }

    /// The asset for a texture, if it lies inside the model.
    fn embedded_image(&mut self, name: &str, opened: &Opened) -> Option<Result<String, String>> {
        let source = embedded::find(&opened.model.nif, name)?;
        let found = (name.to_owned(), Place::File(opened.path.to_owned()));
        if let Some(key) = self.images.get(&found) {
            return Some(Ok(key.clone()));
        }
        Some(embedded::image(&opened.model.nif, source).map(|asset| {
            let key = self.claim(&format!("{}/{}", opened.folder.join("/"), with_ending(name, "")), ".png");
            self.import.assets.insert(key.clone(), asset);
            self.images.insert(found, key.clone());
            key
        }))
    }

    /// The asset for a texture of the model at `path`. A mod's own files come before the game's.
    fn image(&mut self, game_path: &str, path: &Path) -> Option<String> {
        let found = near(game_path, path).or_else(|| self.data.as_ref()?.find(game_path))?;
        if let Some(key) = self.images.get(&found) {
            return Some(key.clone());
        }
        let stem = with_ending(&found.0, "");
        let key = self.claim(&stem, &found.0[stem.len()..]);
        let (data, (name, place)) = (self.data.clone(), found.clone());
        self.import.sources.insert(key.clone(), place.path(&name, data.as_deref()));
        self.import.assets.insert(key.clone(), Asset::Bytes(Arc::new(move || place.read(&name, data.as_deref()))));
        self.images.insert(found, key.clone());
        Some(key)
    }
}

/// A texture beside the model, or in the `textures` folder beside its `meshes`.
fn near(game_path: &str, model: &Path) -> Option<(String, Place)> {
    let model = std::path::absolute(model).ok()?;
    let beside = model.parent()?;
    let meshes = model.ancestors().find(|it| it.file_name().is_some_and(|name| name.eq_ignore_ascii_case("meshes")));
    candidates(game_path).into_iter().find_map(|name| {
        let ((_, inside), (_, file)) = (name.split_once('/')?, name.rsplit_once('/')?);
        let in_data = meshes.and_then(Path::parent).and_then(|data| loose(data, &name));
        let path =
            in_data.or_else(|| [name.as_str(), inside, file].into_iter().find_map(|name| loose(beside, name)))?;
        Some((name, Place::File(path)))
    })
}
