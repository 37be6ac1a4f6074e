//! Keys and DTX files to graphs, and those that worlds and models bring.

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
use crate::textures::{folders_above, read_header};
use crate::{Key, Textures, lists, models, target};

const SKINS_FILE: &str = "skins.tsv";
const MISSING_FILE: &str = "missing.tsv";

/// A key to build.
#[derive(Default)]
pub struct Wanted {
    /// Its texture, if the user named the file itself.
    pub file: Option<PathBuf>,
    /// The first world that has it.
    pub named_in: Option<PathBuf>,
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
pub struct Request {
    /// Those that the user has said that paths start from.
    pub folders: Vec<PathBuf>,
    wanted: BTreeMap<Key, Wanted>,
    /// Each model with the key of each of its skins. It may have several such sets.
    pub outfits: BTreeSet<(String, Vec<Option<Key>>)>,
    /// Each missing file, and what needs it.
    pub missing: BTreeSet<(String, String)>,
    /// Whether those are written down.
    pub has_report: bool,
}

impl Request {
    pub fn want(&mut self, key: Key) -> &mut Wanted {
        self.wanted.entry(key).or_default()
    }

    pub fn add_outfit(&mut self, model: String, skins: Vec<Option<Key>>) {
        for key in skins.iter().flatten() {
            self.want(key.clone()).models.insert(model.clone());
        }
        self.outfits.insert((model, skins));
    }

    fn add_list(&mut self, list: &Path, diagnostics: &mut Vec<Diagnostic>) {
        self.has_report = true;
        self.folders.extend(list.parent().map(Path::to_owned));
        for line in lists::keys(list, diagnostics) {
            for key in &line.keys {
                self.want(key.clone()).line.get_or_insert(line.number);
            }
            if let Some(model) = line.model {
                self.add_outfit(model, line.keys.into_iter().map(Some).collect());
            }
        }
        if self.wanted.is_empty() && diagnostics.is_empty() {
            diagnostics.push(Diagnostic::error("the list holds no keys").in_file(list));
        }
    }

    fn add_file(&mut self, typed: &Path) -> Result<(), Diagnostic> {
        let (key, file) = key_of(typed, &self.folders)?;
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
    let mut request = Request { folders: options.game.iter().chain(*roots).cloned().collect(), ..Request::default() };
    if let Some(list) = options.list(&lists::KEYS) {
        request.add_list(list, &mut import.diagnostics);
    }
    // With a list, a folder only says where its textures are.
    let is_named =
        |path: &PathBuf| options.list(&lists::KEYS).is_none() || !roots.iter().any(|root| path.starts_with(root));
    let (meshes, named): (Vec<_>, Vec<_>) =
        inputs.iter().map(GameFile::path).filter(is_named).partition(|path| models::is_mesh(path));
    for path in named {
        import.diagnostics.extend(request.add_file(&path).err().map(|fault| fault.in_file(&path)));
    }
    // The game's folder is one of those that a texture lies in.
    let files = request.wanted.values().filter_map(|wanted| wanted.file.as_deref());
    let around: BTreeSet<_> = files.flat_map(|file| file.ancestors().skip(1)).map(Path::to_owned).collect();
    let around_meshes: BTreeSet<_> = meshes.iter().flat_map(|mesh| folders_above(mesh)).collect();
    let around = around.into_iter().rev().chain(around_meshes.into_iter().rev());
    let textures = Textures::new(request.folders.iter().cloned().chain(around));
    let models = models::gather(&meshes, &textures, &mut request, &mut import.diagnostics);
    let Request { wanted, outfits, mut missing, has_report, .. } = request;
    let overrides = read_overrides(options, &wanted, &mut import.diagnostics);

    let build_one = |(key, wanted): (&Key, &Wanted)| {
        let mut built = build(&textures, key, wanted, overrides.get(key.path()).map(|&(_, alpha)| alpha));
        for message in built.imported.diagnostics.iter_mut().filter(|message| message.file.is_none()) {
            let list = wanted.line.and(options.list(&lists::KEYS)).map(Path::to_owned);
            (message.file, message.line) = (wanted.file.clone().or(list).or(wanted.named_in.clone()), wanted.line);
        }
        built
    };
    for built in wanted.par_iter().map(build_one).collect::<Vec<_>>() {
        missing.extend(built.missing.iter().map(|path| (path.clone(), built.imported.name.clone())));
        built.add_to(import);
    }
    if has_report {
        let rows = missing.into_iter().map(|(file, user)| format!("{file}\t{user}\n"));
        import.assets.insert(MISSING_FILE.into(), table("file\tneeded by\n", rows));
    }
    let mut skins = BTreeSet::new();
    for (model, keys) in outfits {
        skins.extend(keys.into_iter().enumerate().filter_map(|(skin, key)| Some((model.clone(), skin, key?))));
    }
    if !skins.is_empty() {
        let row = |(model, slot, key): (_, _, Key)| format!("{model}\t{slot}\t{key}\t{}\n", material_path(&key));
        import.assets.insert(SKINS_FILE.into(), table("model\tskin\tkey\tmaterial\n", skins.into_iter().map(row)));
    }
    models::add(models, importer);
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
    // Otherwise the file and key as they are would not give this graph, or not in version -5, which a new file has.
    let is_as_stored = alpha.is_none() && header.as_ref().is_none_or(|header| !header.is_paletted());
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
    let is_hinted = !header.is_paletted() && header.flags & PREFER_4444 != 0;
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
