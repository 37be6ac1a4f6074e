//! Where exported shaders go: new scripts, a patched copy of one, or an archive that overrides another.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::files::{Archive, Files, GameFile, Mount};
use fourpass_kit::{ExportOptions, names};
use fourpass_scripts::{MAX_PATH, WordEnd, identifier, split};

use crate::meshes::{Place, is_mesh};
use crate::pk3::{self, Pk3, is_pk3};
use crate::script::{OWN_PREFIX, Script, namesakes};
use crate::search_path::{SCRIPT_FOLDERS, SearchPath, as_script, load_order, loose_scripts, scripts_in};
use crate::shader::Shader;

pub struct Destination<'a> {
    options: &'a ExportOptions,
    /// The archive to write, if the files go in one.
    pub archive: Option<PathBuf>,
    /// That archive as earlier exports left it.
    earlier_archive: Option<Arc<Pk3>>,
    /// The folder of the game's own mesh that is being exported.
    mesh_folder: Option<PathBuf>,
    /// What earlier exports left there, or in the folder.
    earlier: Files,
    /// The archive given as `--into`.
    original: Option<Arc<Pk3>>,
    /// Those of `--into` or of a mesh's own game, the one whose definitions win first; and then those that exports have started.
    scripts: Vec<Script>,
    /// How many are of the first kind.
    patched_count: usize,
    /// The places of the others, by the [`names::key`]s of their names.
    started: HashMap<String, usize>,
    /// For each shader of an earlier export, by its [`names::key`], the places of the scripts that hold it.
    exported: HashMap<String, Vec<usize>>,
    /// Where the game keeps its scripts.
    script_folder: &'static str,
    /// The shaders that this export has written, as [`names::key`]s.
    written: HashSet<String>,
    /// For each name that the game defines, the script that wins, and where that is.
    rivals: HashMap<String, (String, PathBuf)>,
}

impl<'a> Destination<'a> {
    pub fn open(options: &'a ExportOptions) -> Result<Self, Diagnostic> {
        let open = |path: &PathBuf| Pk3::open(GameFile::at(path));
        let into_archive = options.into.as_ref().filter(|path| is_pk3(path));
        let original = into_archive.map(open).transpose()?;
        let archive = archive_to_write(&options.destination, into_archive);
        let earlier_archive = archive.as_ref().filter(|path| path.exists()).map(open).transpose()?;
        let earlier = match archive {
            Some(_) => Files::new(earlier_archive.clone().map(|archive| Mount::Archive(archive))),
            None => Files::in_folders([options.destination.clone()]),
        };
        let mesh_folder =
            options.model.as_ref().and_then(|model| model.mesh_files.first()).filter(|file| is_mesh(file));
        let mesh_folder = mesh_folder.map(|file| Place::of(file).folder).filter(|_| options.into.is_none());
        let game_folder = into_archive.and_then(|path| path.parent()).or(options.game.as_deref());
        let around_mesh = mesh_folder.iter().fold(SearchPath::default(), |game, folder| game.with_mod(folder));
        let folders = options.loaded_with.iter().map(PathBuf::as_path).chain(game_folder);
        let mut game = folders.fold(around_mesh, |game, folder| game.with_game(Some(folder)));
        let patched = match (&original, &options.into) {
            (Some(original), _) => scripts_in(original).rev().collect(),
            (None, Some(path)) if has_extension(path, &["shader"]) => vec![as_script(GameFile::at(path))],
            (None, Some(path)) => return Err(Diagnostic::error("this is not a `.shader` or a `.pk3`").in_file(path)),
            // The game draws its own mesh with its own scripts, so only a change to those would show.
            (None, None) if mesh_folder.is_some() => {
                game.own_scripts().into_iter().filter(|file| !Script::is_exported(file)).collect()
            }
            (None, None) => Vec::new(),
        };
        let mut scripts = Vec::new();
        for file in patched {
            let own = match Script::read(&file) {
                Err(_) if mesh_folder.is_some() => continue,
                own => own?,
            };
            let is_exported = |name: &str| options.exported_before.contains(&names::key(name).to_lowercase());
            scripts.push(match earlier.find(&file.name).map(|copy| Script::read(&copy)).transpose()? {
                // The mapper may have changed the script since, and our copy hides it.
                Some(copy) if mesh_folder.is_some() && !options.exported_before.is_empty() => {
                    own.with_shaders_of(&copy, is_exported)?
                }
                copy => copy.unwrap_or(own),
            });
        }
        let there = match (&archive, &earlier_archive) {
            (None, _) => loose_scripts(&options.destination),
            (Some(_), earlier) => earlier.iter().flat_map(scripts_in).collect(),
        };
        if options.into.is_none() && archive.is_none() {
            game = game.with_game(Some(&options.destination));
        }
        let known = [game.scripts(), there.clone()].concat();
        let has_scripts_in = |folder: &&str| known.iter().any(|file| names::key(&file.name).starts_with(folder));
        let script_folder = SCRIPT_FOLDERS.into_iter().find(has_scripts_in).unwrap_or(SCRIPT_FOLDERS[0]);
        let (patched_count, mut rivals) = (scripts.len(), rivals(&game));
        // The export's own folder loads after the mesh's, so an archive there may hide what is patched here.
        if let Some(own_folder) = options.loaded_with.first().filter(|_| mesh_folder.is_some()) {
            take_later_copies(&mut rivals, own_folder);
        }
        let (started, exported, written) = Default::default();
        let mut destination = Self {
            options,
            archive,
            earlier_archive,
            mesh_folder,
            earlier,
            original,
            scripts,
            patched_count,
            started,
            exported,
            script_folder,
            written,
            rivals,
        };
        destination.add_earlier_exports(there);
        Ok(destination)
    }

    /// Takes in those of `files` that exports have started.
    fn add_earlier_exports(&mut self, mut files: Vec<GameFile>) {
        let is_patched =
            |file: &GameFile| self.scripts.iter().any(|own| names::key(&own.name) == names::key(&file.name));
        files.retain(|file| Script::is_exported(file) && !is_patched(file));
        for script in Script::read_all(&files, &mut Vec::new()) {
            for definition in script.definitions.iter().filter(|definition| definition.body.is_some()) {
                self.exported.entry(names::key(&definition.name)).or_default().push(self.scripts.len());
            }
            self.started.insert(names::key(&script.name), self.scripts.len());
            self.scripts.push(script);
        }
    }

    /// What will be there beside the export.
    pub fn game_files(&self) -> Files {
        let around_mesh = self.mesh_folder.iter().fold(SearchPath::default(), |game, folder| game.with_mod(folder));
        let mut files = around_mesh.with_game(self.options.game.as_deref()).files;
        files.mounts.splice(..0, self.original.clone().map(|archive| Mount::Archive(archive)));
        // An image that an earlier export put there must be written again, in case it has changed back.
        if let Some(own) = self.earlier_archive.as_ref().and_then(|archive| archive.path().canonicalize().ok()) {
            files
                .mounts
                .retain(|mount| mount.archive_path().and_then(|path| path.canonicalize().ok()).as_ref() != Some(&own));
        }
        files
    }

    fn patched_place(&self, name: &str) -> Option<usize> {
        self.scripts[..self.patched_count].iter().position(|script| script.named(name).next().is_some())
    }

    /// Under `--into`, the place of the script that holds the shader that the engine draws under this name.
    fn holder(&self, name: &str, into: &Path) -> Result<usize, Diagnostic> {
        let patched = &self.scripts[..self.patched_count];
        let Some(place) = self.patched_place(name) else {
            let known: Vec<_> =
                patched.iter().flat_map(|script| &script.definitions).map(|known| &*known.name).collect();
            let some = known.iter().take(40).copied().collect::<Vec<_>>().join(", ");
            let error = Diagnostic::error(format_args!("{} has no shader called {name:?}", into.display()));
            let error = error.on_field("name").with_help(format_args!("its {} shaders include {some}", known.len()));
            return Err(error.suggesting(name, known));
        };
        Ok(place)
    }

    /// The shader that `--into`, or a mesh's own game, has under this name.
    pub fn replaced(&self, name: &str) -> Result<Option<&Shader>, Diagnostic> {
        let place = self.options.into.as_deref().map(|into| self.holder(name, into)).transpose()?;
        Ok(place.or(self.patched_place(name)).and_then(|place| self.scripts[place].named(name).next()?.shader.as_ref()))
    }

    /// Returns the scripts that it went in, and the shader that was there.
    pub fn put(&mut self, name: &str, body: &str) -> Result<(Vec<String>, Option<Shader>), Diagnostic> {
        if !self.written.insert(names::key(name)) {
            return Err(Diagnostic::error(format_args!("the engine takes {name:?} for the name of another material"))
                .on_field("name")
                .with_help("give each material its own `name`; the engine ignores case, and reads `\\` as `/`"));
        }
        let place = match &self.options.into {
            Some(into) => self.holder(name, into)?,
            None => self.patched_place(name).map_or_else(|| self.start_script(name), Ok)?,
        };
        // Engines differ on which of two scripts wins, so what an earlier export wrote elsewhere changes too.
        let mut places = vec![place];
        places.extend(self.exported.get(&names::key(name)).into_iter().flatten().filter(|&&other| other != place));
        places.dedup();
        for &place in &places {
            self.scripts[place].put(name, body)?;
        }
        let old = self.scripts[place].named(name).next().and_then(|old| old.shader.clone());
        Ok((places.iter().map(|&place| self.scripts[place].name.clone()).collect(), old))
    }

    /// The script for a new shader. Its prefix keeps it from replacing one of the game's.
    fn start_script(&mut self, shader: &str) -> Result<usize, Diagnostic> {
        let key = names::key(shader);
        let own = format!("{OWN_PREFIX}{}", key.trim_start_matches("textures/").trim_start_matches("fourpass/"));
        let mut name = format!("{}/{}", self.script_folder, identifier(self.options.bundle.as_ref().unwrap_or(&own)));
        name.truncate(MAX_PATH - ".shader".len());
        name += ".shader";
        if !self.started.contains_key(&name) {
            let blank = || Ok(Script::blank(&name));
            self.scripts.push(self.earlier.find(&name).map_or_else(blank, |earlier| Script::read(&earlier))?);
        }
        Ok(*self.started.entry(name).or_insert(self.scripts.len() - 1))
    }

    /// What loose files need. It is said once, for the first shader that is [`put`](Self::put) in a folder.
    pub fn loose_files_note(&self) -> Option<Diagnostic> {
        let is_loose = self.archive.is_none() && self.options.destination != ExportOptions::nowhere().destination;
        (is_loose && self.written.len() == 1 && !self.options.is_later_round).then(|| {
            Diagnostic::note("the game ignores loose files unless it is started with `+set sv_pure 0`")
                .with_help("export to a `.pk3`, which it always reads")
        })
    }

    /// A warning, if the engine will take another definition of this name; or an error, if the options ask for that.
    pub fn rival(&self, name: &str) -> Result<Option<Diagnostic>, Diagnostic> {
        let Some((script, file)) = self.rivals.get(&names::key(name)) else { return Ok(None) };
        let is_changed = |place: usize| place < self.patched_count || self.scripts[place].is_edited();
        let is_replaced =
            |place: usize| is_changed(place) && names::key(&self.scripts[place].name) == names::key(script);
        let rank = |archive: &Path| load_order(archive.file_name().unwrap_or_default().as_ref());
        let container = file.ancestors().find(|path| is_pk3(path));
        let is_later = container.zip(self.archive.as_deref()).is_some_and(|(theirs, own)| rank(theirs) > rank(own));
        if !is_later && (0..self.scripts.len()).any(is_replaced) {
            return Ok(None);
        }
        let (message, remedy) =
            (format!("the engine will draw the {name:?} of {} instead", file.display()), container.unwrap_or(file));
        let help = format!("export with `--into {}`, to a folder", remedy.display());
        if self.options.refuses_hidden && self.options.into.as_deref() != Some(remedy) {
            return Err(Diagnostic::error(message).with_help(help));
        }
        Ok(Some(Diagnostic::warning(message).with_help(help)))
    }

    /// Adds the scripts to the images in `files`, or puts them all in the archive.
    pub fn finish(&self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), Diagnostic> {
        let scripts = self.scripts_to_write().into_iter().map(|script| (script.name.clone(), script.bytes()));
        let Some(name) = self.archive.as_deref().map(names::file_name) else {
            files.extend(scripts);
            return Ok(());
        };
        let mut images = Vec::from_iter(std::mem::take(files));
        images.sort_by_cached_key(|(path, _)| names::key(path));
        let scripts: Vec<_> = scripts.collect();
        let unused = self.earlier_archive.as_ref().map(|earlier| unused_images(earlier, &scripts)).unwrap_or_default();
        let entries: Vec<_> = scripts.into_iter().chain(images).collect();
        let bytes = pk3::pack(self.earlier_archive.as_deref(), &unused, &entries)
            .map_err(|cause| Diagnostic::error(format_args!("cannot make the archive {name}: {cause}")))?;
        files.insert(name, bytes);
        Ok(())
    }

    /// The edited ones. A script that moves to a later archive loses every tie with the scripts that it leaves
    /// behind, so those that share a name with it come along, in their old order.
    fn scripts_to_write(&self) -> Vec<&Script> {
        let mut is_wanted: Vec<_> = self.scripts.iter().map(Script::is_edited).collect();
        let moves_scripts = self.original.is_some() || self.options.into.is_none() && self.patched_count > 0;
        let mut waiting: Vec<_> = self.scripts.iter().filter(|own| own.is_edited() && moves_scripts).collect();
        while let Some(script) = waiting.pop() {
            for (other, is_wanted) in self.scripts.iter().zip(&mut is_wanted).filter(|(_, is_wanted)| !**is_wanted) {
                *is_wanted = script.definitions.iter().any(|own| other.named(&own.name).next().is_some());
                waiting.extend(is_wanted.then_some(other));
            }
        }
        self.scripts.iter().zip(is_wanted).rev().filter_map(|(script, is_wanted)| is_wanted.then_some(script)).collect()
    }
}

/// `original` is the archive given as `--into`.
fn archive_to_write(destination: &Path, original: Option<&PathBuf>) -> Option<PathBuf> {
    if is_pk3(destination) {
        return Some(destination.to_owned());
    }
    // The engine loads this name straight after the original's, so no other archive's rank changes.
    Some(destination.join(format!("{}_fourpass.pk3", original?.file_stem()?.display())))
}

/// The [`names::key`]s of the images that exports put in an archive, and that no script there names once `new` ones are in.
fn unused_images(archive: &Arc<Pk3>, new: &[(String, Vec<u8>)]) -> HashSet<String> {
    let mut named: HashSet<_> = new.iter().flat_map(|(_, bytes)| stems_in(bytes)).collect();
    let new_keys: HashSet<_> = new.iter().map(|(name, _)| names::key(name)).collect();
    for file in scripts_in(archive).filter(|file| !new_keys.contains(&names::key(&file.name))) {
        // A script that cannot be read may name any of them.
        let Ok(bytes) = file.read() else { return HashSet::new() };
        named.extend(stems_in(&bytes));
    }
    let is_unused = |key: &String| {
        let (stem, extension) = names::split_extension(key);
        // A sky's faces, and the maps that go with an image, are named without their endings.
        let sky = stem.rsplit_once('_').filter(|(_, face)| face.len() <= 2).map_or(stem, |(sky, _)| sky);
        extension != "shader" && !named.contains(stem) && !named.contains(sky) && archive.is_exported(key)
    };
    archive.names.iter().map(|name| names::key(name)).filter(is_unused).collect()
}

/// Every word of a script as a [`names::key`], with and without its extension. Unknown lines may name images too.
fn stems_in(script: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(script);
    let keys = split(&text, WordEnd::NonAscii).into_iter().map(|word| names::key(word.text));
    keys.flat_map(|key| [names::split_extension(&key).0.to_owned(), key]).collect()
}

fn rivals(game: &SearchPath) -> HashMap<String, (String, PathBuf)> {
    let scripts = Script::read_all(&game.scripts(), &mut Vec::new());
    let place = |script: &Script| (script.name.clone(), script.file.clone());
    namesakes(&scripts).into_iter().map(|(key, namesakes)| (key, place(namesakes[0].0))).collect()
}

/// Where `folder` has a script of the same name as a rival's, that one is drawn.
fn take_later_copies(known: &mut HashMap<String, (String, PathBuf)>, folder: &Path) {
    for (name, (script, file)) in rivals(&SearchPath::default().with_game(Some(folder))) {
        if known.get(&name).is_some_and(|(hidden, _)| names::key(hidden) == names::key(&script)) {
            known.insert(name, (script, file));
        }
    }
}
