//! Keys and DTX files to graphs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_kit::files::GameFile;
use fourpass_kit::{Asset, Import, ImportOptions, Imported, Importer, Origin, names};
use fourpass_render::Material;
use rayon::prelude::*;

use crate::command::Commands;
use crate::dtx::{self, Header, PREFER_4444};
use crate::graph::{self, Found};
use crate::paths::{key_of, material_path, texture_path};
use crate::shading::Alpha;
use crate::textures::read_header;
use crate::{Key, Textures, lists, target};

const SKINS_FILE: &str = "skins.tsv";
const MISSING_FILE: &str = "missing.tsv";

/// A key to build.
#[derive(Default)]
struct Wanted {
    /// Its texture, if the user named the file itself.
    file: Option<PathBuf>,
    /// The first line of the list that has it.
    line: Option<usize>,
    models: BTreeSet<String>,
}

struct Built {
    imported: Imported,
    /// By canonical path.
    found: Vec<(String, GameFile)>,
    missing: Vec<String>,
}

/// What the user has asked for.
#[derive(Default)]
struct Request {
    wanted: BTreeMap<Key, Wanted>,
    /// Model, skin number and key.
    skins: BTreeSet<(String, usize, Key)>,
}

impl Request {
    fn add_list(&mut self, list: &Path, diagnostics: &mut Vec<Diagnostic>) {
        for line in lists::keys(list, diagnostics) {
            for (number, key) in line.keys.into_iter().enumerate() {
                self.skins.extend(line.model.iter().map(|model| (model.clone(), number, key.clone())));
                let entry = self.wanted.entry(key).or_default();
                entry.line.get_or_insert(line.number);
                entry.models.extend(line.model.clone());
            }
        }
        if self.wanted.is_empty() && diagnostics.is_empty() {
            diagnostics.push(Diagnostic::error("the list holds no keys").in_file(list));
        }
    }

    fn add_file(&mut self, typed: &Path, folders: &[PathBuf]) -> Result<(), Diagnostic> {
        let (key, file) = key_of(typed, folders)?;
        let entry = self.wanted.entry(key.clone()).or_default();
        if let Some(other) = entry.file.as_ref().filter(|&other| Some(other) != file.as_ref()) {
            let error = Diagnostic::error(format_args!("{} has the key {key} too", other.display()));
            return Err(error.with_help("import the folder that holds both"));
        }
        entry.file = file;
        Ok(())
    }
}

pub fn import(importer: &mut Importer) {
    let Importer { inputs, roots, options, import, .. } = importer;
    let mut request = Request::default();
    let mut folders: Vec<_> = options.game.iter().chain(*roots).cloned().collect();
    if let Some(list) = options.list(&lists::KEYS) {
        folders.extend(list.parent().map(Path::to_owned));
        request.add_list(list, &mut import.diagnostics);
    }
    // With a list, a folder only says where its textures are.
    let is_named =
        |path: &PathBuf| options.list(&lists::KEYS).is_none() || !roots.iter().any(|root| path.starts_with(root));
    for path in inputs.iter().map(GameFile::path).filter(is_named) {
        import.diagnostics.extend(request.add_file(&path, &folders).err().map(|fault| fault.in_file(&path)));
    }
    let Request { wanted, skins } = request;
    // The game's folder is one of those that a texture lies in.
    let files = wanted.values().filter_map(|wanted| wanted.file.as_deref());
    let around: BTreeSet<_> = files.flat_map(|file| file.ancestors().skip(1)).collect();
    let textures = Textures::new(folders.into_iter().chain(around.into_iter().rev().map(Path::to_owned)));
    let overrides = read_overrides(options, &wanted, &mut import.diagnostics);

    let build_one = |(key, wanted): (&Key, &Wanted)| {
        let mut built = build(&textures, key, wanted, overrides.get(key.path()).map(|&(_, alpha)| alpha));
        for message in built.imported.diagnostics.iter_mut().filter(|message| message.file.is_none()) {
            (message.file, message.line) =
                (wanted.file.clone().or(options.list(&lists::KEYS).map(Path::to_owned)), wanted.line);
        }
        built
    };
    let mut missing = BTreeSet::new();
    for built in wanted.par_iter().map(build_one).collect::<Vec<_>>() {
        missing.extend(built.missing.iter().map(|path| format!("{path}\t{}\n", built.imported.name)));
        built.add_to(import);
    }
    if options.list(&lists::KEYS).is_some() {
        import.assets.insert(MISSING_FILE.into(), table("file\tneeded by\n", missing));
    }
    if !skins.is_empty() {
        let row = |(model, slot, key): (_, _, Key)| format!("{model}\t{slot}\t{key}\t{}\n", material_path(&key));
        import.assets.insert(SKINS_FILE.into(), table("model\tskin\tkey\tmaterial\n", skins.into_iter().map(row)));
    }
}

fn read_overrides(
    options: &ImportOptions,
    wanted: &BTreeMap<Key, Wanted>,
    diagnostics: &mut Vec<Diagnostic>,
) -> HashMap<String, (usize, Alpha)> {
    let Some(list) = options.list(&lists::ALPHA_OVERRIDES) else { return HashMap::new() };
    let overrides = lists::overrides(list, diagnostics);
    let used: BTreeSet<_> = wanted.keys().map(Key::path).collect();
    let idle: BTreeSet<_> = overrides
        .iter()
        .filter(|(path, _)| !used.contains(path.as_str()))
        .map(|(path, &(line, _))| (line, path))
        .collect();
    let warning = |(line, path)| Diagnostic::warning(format_args!("no key uses {path}")).in_file(list).at_line(line);
    diagnostics.extend(idle.into_iter().map(warning));
    overrides
}

pub fn material(textures: &Textures, key: &Key) -> Result<(Material, Vec<Diagnostic>), Diagnostic> {
    let mut import = Import::default();
    build(textures, key, &Wanted::default(), None).add_to(&mut import);
    let Imported { document, mut diagnostics, .. } = import.materials.swap_remove(0);
    match document {
        Some(document) => Ok((import.material(&document)?, diagnostics)),
        None => Err(diagnostics.swap_remove(0)),
    }
}

fn table(heading: &str, rows: impl IntoIterator<Item = String>) -> Asset {
    let text: String = std::iter::once(heading.to_owned()).chain(rows).collect();
    Asset::Bytes(Arc::new(move || Ok(text.clone().into_bytes())))
}

fn build(textures: &Textures, key: &Key, wanted: &Wanted, alpha: Option<Alpha>) -> Built {
    let imported = Imported { name: key.to_string(), document: None, diagnostics: Vec::new() };
    let mut built = Built { imported, found: Vec::new(), missing: Vec::new() };
    let mut headers = HashMap::new();
    let file = wanted.file.clone().map(|path| GameFile::loose(key.path().to_owned(), path));
    let file = file.or_else(|| textures.0.find(key.path()));
    let header = match built.look_for(key.path(), file.clone()) {
        Ok(header) => header,
        Err(fault) => {
            built.imported.diagnostics.push(fault);
            return built;
        }
    };
    let commands = Commands::parse(header.as_ref().map_or("", |header| &header.command));
    for named in commands.textures() {
        let path = Key::plain(named).map(|key| key.path().to_owned());
        let file = path.as_ref().ok().and_then(|path| textures.0.find(path));
        let path = path.unwrap_or_else(|_| named.to_owned());
        match built.look_for(&path, file) {
            Ok(header) => headers.extend(header.map(|header| (path, header))),
            Err(fault) => {
                built.imported.diagnostics.push(Diagnostic::warning(format_args!("{path}: {}", fault.message)))
            }
        }
    }
    headers.extend(header.clone().map(|header| (key.path().to_owned(), header)));

    let find = |path: &str| {
        let image = names::relative(&material_path(key), &texture_path(path));
        Some(Found { image, header: headers.get(path)?.clone() })
    };
    let mut document = graph::build(key, alpha, find);
    document.path = Some(material_path(key).into());
    // Otherwise the file and key as they are would not give this graph, or not in the version that we write.
    let is_as_stored = alpha.is_none() && header.as_ref().is_none_or(|header| header.version == -5);
    let (shapes, record) = (wanted.models.iter().cloned().collect(), is_as_stored.then_some(&*built.imported.name));
    Origin { game: target::TARGET.name, shapes, record }.store_in(&mut document);
    built.imported.document = Some(document);

    let unknown = |option| Diagnostic::warning(format_args!("{key}: `#{option}` is unknown, so it is only kept"));
    built.imported.diagnostics.extend(key.unknown_options().iter().map(unknown));
    if alpha.is_none() && header.zip(file).is_some_and(|(header, file)| may_be_opacity(key, &header, &file)) {
        let note = Diagnostic::note(format_args!("{key} is drawn opaque, but its header hints that alpha is opacity"));
        built.imported.diagnostics.push(note.with_help("if so, add `#transparent`, or use `--alpha-overrides`"));
    }
    built
}

fn may_be_opacity(key: &Key, header: &Header, file: &GameFile) -> bool {
    let has_alpha = || {
        let faces = file.read().and_then(|bytes| dtx::decode(&bytes, &file.path()));
        faces.is_ok_and(|faces| faces[0].pixels().any(|texel| texel[3] != 255))
    };
    let is_hinted = header.version == -5 && header.flags & PREFER_4444 != 0;
    is_hinted && !key.is_blended() && Alpha::of(key, Some(header), None) == Alpha::Meaningless && has_alpha()
}

impl Built {
    /// Notes a texture as found or missing.
    fn look_for(&mut self, path: &str, file: Option<GameFile>) -> Result<Option<Header>, Diagnostic> {
        let Some(file) = file else {
            let warning = Diagnostic::warning(format_args!("the texture {path} is missing"));
            self.imported.diagnostics.push(warning);
            self.missing.push(path.to_owned());
            return Ok(None);
        };
        let header = read_header(&file)?;
        self.found.push((path.to_owned(), file));
        Ok(Some(header))
    }

    fn add_to(self, import: &mut Import) {
        for (path, file) in self.found {
            import.sources.insert(texture_path(&path), file.path());
            import.assets.insert(texture_path(&path), Asset::Encoded(Arc::new(move || file.read()), dtx::decode));
        }
        import.materials.push(self.imported);
    }
}
