//! Where exported shaders go: new scripts, a patched copy of one, or an archive that overrides another.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::ExportOptions;

use crate::import::resolve;
use crate::scripts::Script;
use crate::shader::Shader;
use fourpass_scripts::batch::Batch;
use fourpass_scripts::files::{self, Archive, Entry, Files, Layer};
use fourpass_scripts::paths;
use fourpass_scripts::textures::MAX_PATH;

pub struct Destination<'a> {
    options: &'a ExportOptions,
    /// The archive to write, if the files go in one.
    archive: Option<PathBuf>,
    /// What earlier exports left there.
    earlier: Files,
    /// The archive given as `--into`.
    original: Option<Arc<Archive>>,
    /// Under `--into` they are all that may be changed, the one whose definitions win first.
    scripts: Vec<Script>,
    /// By their names, those that this export has started.
    started: HashMap<String, usize>,
    /// Of the shaders that this export has written, as [`paths::key`]s.
    names: HashSet<String>,
    /// For each name that the game defines, the script that wins, and where that is.
    rivals: HashMap<String, (String, PathBuf)>,
}

impl<'a> Destination<'a> {
    pub fn open(options: &'a ExportOptions) -> Result<Self, Diagnostic> {
        let is_archive = |path: &&PathBuf| has_extension(path, &["pk3"]);
        let original = options.into.as_ref().filter(is_archive).map(|path| Archive::open(path, None)).transpose()?;
        // The engine loads this name straight after the original's, so no other archive's rank changes.
        let overriding = |original: &Arc<Archive>| {
            options
                .destination
                .join(format!("{}_fourpass.pk3", original.path.file_stem().unwrap_or_default().display()))
        };
        let archive = Some(&options.destination).filter(is_archive).cloned().or(original.as_ref().map(overriding));
        let earlier = match &archive {
            Some(path) if path.exists() => Files::of(Layer::Archive(Archive::open(path, None)?)),
            Some(_) => Files::default(),
            None => Files::loose([options.destination.clone()]),
        };
        let entries = match (&original, &options.into) {
            (Some(original), _) => Files::of(Layer::Archive(original.clone())).scripts(),
            (None, Some(path)) if has_extension(path, &["shader"]) => {
                vec![Entry::script(path.clone())]
            }
            (None, Some(path)) => return Err(Diagnostic::error("this is not a `.shader` or a `.pk3`").in_file(path)),
            (None, None) => Vec::new(),
        };
        let read = |entry: &Entry| {
            Script::read(entry).and_then(|own| earlier.find(&entry.name).map_or(Ok(own), |it| Script::read(&it)))
        };
        let scripts = entries.iter().map(read).collect::<Result<_, _>>()?;

        let beside = original.as_ref().and_then(|original| original.path.parent());
        let (game_scripts, _) = Script::read_all(Files::of_game(beside.or(options.game.as_deref())).scripts());
        let rivals = resolve(&game_scripts)
            .0
            .into_iter()
            .map(|(script, it)| (paths::key(&it.name), (script.name.clone(), script.file.clone())));
        let rivals = rivals.collect();
        Ok(Self {
            options,
            archive,
            earlier,
            original,
            scripts,
            started: HashMap::new(),
            names: HashSet::new(),
            rivals,
        })
    }

    /// What will be there beside the export.
    pub fn game_files(&self) -> Files {
        let mut files = Files::of_game(self.options.game.as_deref());
        files.layers.splice(..0, self.original.clone().map(Layer::Archive));
        // An image that an earlier export put there must be written again, in case it has changed back.
        files.layers.retain(|layer| match layer {
            Layer::Archive(archive) => !self.archive.as_deref().is_some_and(|own| is_same_file(own, &archive.path)),
            _ => true,
        });
        files
    }

    /// Under `--into`, the place of the script that holds the one shader of this name.
    fn holder(&self, name: &str, into: &Path) -> Result<usize, Diagnostic> {
        let Some(place) = self.scripts.iter().position(|script| script.named(name).next().is_some()) else {
            let known: Vec<_> = self.scripts.iter().flat_map(|it| &it.definitions).map(|it| it.name.as_str()).collect();
            let some = known.iter().take(40).copied().collect::<Vec<_>>().join(", ");
            let error = Diagnostic::error(format_args!("{} has no shader called {name:?}", into.display()));
            let error = error.on_field("name").with_help(format_args!("its {} shaders include {some}", known.len()));
            return Err(error.suggesting(name, known));
        };
        let lines: Vec<_> = self.scripts[place].named(name).map(|it| it.line.to_string()).collect();
        if lines.len() > 1 {
            let (file, lines) = (self.scripts[place].file.display(), lines.join(", "));
            return Err(Diagnostic::error(format_args!("{file} defines {name:?} more than once, at lines {lines}"))
                .with_help("the engine uses the first; remove the others"));
        }
        Ok(place)
    }

    /// The shader that `--into` replaces.
    pub fn replaced(&self, name: &str) -> Result<Option<&Shader>, Diagnostic> {
        let place = self.options.into.as_deref().map(|into| self.holder(name, into)).transpose()?;
        Ok(place.and_then(|place| self.scripts[place].named(name).next()?.shader.as_ref()))
    }

    /// Returns the script that it went in, and the shader that was there.
    pub fn put(&mut self, name: &str, body: &str) -> Result<(String, Option<Shader>), Diagnostic> {
        if !self.names.insert(paths::key(name)) {
            return Err(Diagnostic::error(format_args!("the engine takes {name:?} for the name of another material"))
                .on_field("name")
                .with_help("give each material its own `name`; the engine ignores case, and reads `\\` as `/`"));
        }
        let place = match &self.options.into {
            Some(into) => self.holder(name, into)?,
            None => self.start_script(name)?,
        };
        let script = &mut self.scripts[place];
        script.put(name, body)?;
        Ok((script.name.clone(), script.named(name).next().and_then(|old| old.shader.clone())))
    }

    /// The script for a new shader. Its prefix keeps it from replacing one of the game's.
    fn start_script(&mut self, shader: &str) -> Result<usize, Diagnostic> {
        let key = paths::key(shader);
        let own = format!("fourpass_{}", key.trim_start_matches("textures/").trim_start_matches("fourpass/"));
        let mut name = format!("scripts/{}", paths::identifier(self.options.bundle.as_ref().unwrap_or(&own)));
        name.truncate(MAX_PATH - ".shader".len());
        name += ".shader";
        if !self.started.contains_key(&name) {
            let blank = || Ok(Script::new(name.clone(), name.clone().into(), &[]));
            // We chose its spelling, and a search that ignores case would list the whole folder for each new script.
            let may_exist = self.archive.is_some() || self.options.destination.join(&name).is_file();
            let earlier = may_exist.then(|| self.earlier.find(&name)).flatten();
            self.scripts.push(earlier.map_or_else(blank, |entry| Script::read(&entry))?);
        }
        Ok(*self.started.entry(name).or_insert(self.scripts.len() - 1))
    }

    /// A warning, if the engine will take another definition of this name.
    pub fn rival(&self, name: &str) -> Option<Diagnostic> {
        let (script, file) = self.rivals.get(&paths::key(name))?;
        let is_replaced = |own: &Script| paths::key(&own.name) == paths::key(script);
        let rank = |archive: &Path| files::load_order(archive.file_name().unwrap_or_default().as_ref());
        let container = file.ancestors().find(|it| has_extension(it, &["pk3"]));
        let is_later = container.zip(self.archive.as_deref()).is_some_and(|(theirs, own)| rank(theirs) > rank(own));
        (is_later || !self.scripts.iter().any(is_replaced)).then(|| {
            Diagnostic::warning(format_args!("the engine will draw the {name:?} of {} instead", file.display()))
                .with_help(format_args!("export with `--into {}`, to a folder", container.unwrap_or(file).display()))
        })
    }

    /// The files of one material, as the user sees them.
    pub fn listed(&self, script: String, images: Vec<String>) -> Vec<String> {
        self.archive_name().map_or_else(|| std::iter::once(script).chain(images).collect(), |name| vec![name])
    }

    fn archive_name(&self) -> Option<String> {
        Some(self.archive.as_ref()?.file_name()?.to_string_lossy().into_owned())
    }

    pub fn finish(&self, images: &Batch) -> Result<BTreeMap<String, Vec<u8>>, Diagnostic> {
        let scripts: Vec<_> = self.scripts_to_write().into_iter().map(|it| (it.name.as_str(), it.bytes())).collect();
        let files = scripts.iter().map(|(name, bytes)| (*name, bytes.as_slice())).chain(images.files());
        let Some(name) = self.archive_name() else {
            return Ok(files.map(|(name, bytes)| (name.to_owned(), bytes.to_vec())).collect());
        };
        let bytes = files::pack(self.earlier.archives().next().map(Arc::as_ref), &files.collect::<Vec<_>>())
            .map_err(|cause| Diagnostic::error(format_args!("cannot make the archive {name}: {cause}")))?;
        Ok(BTreeMap::from([(name, bytes)]))
    }

    /// The edited ones. A script that moves to a later archive loses every tie with the scripts that it leaves
    /// behind, so those that share a name with it come along, in their old order.
    fn scripts_to_write(&self) -> Vec<&Script> {
        let mut is_wanted: Vec<_> = self.scripts.iter().map(Script::is_edited).collect();
        let mut waiting: Vec<_> = self.scripts.iter().filter(|it| it.is_edited() && self.original.is_some()).collect();
        while let Some(script) = waiting.pop() {
            for (other, is_wanted) in self.scripts.iter().zip(&mut is_wanted).filter(|(_, is_wanted)| !**is_wanted) {
                *is_wanted = script.definitions.iter().any(|it| other.named(&it.name).next().is_some());
                waiting.extend(is_wanted.then_some(other));
            }
        }
        self.scripts.iter().zip(is_wanted).rev().filter_map(|(script, is_wanted)| is_wanted.then_some(script)).collect()
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
