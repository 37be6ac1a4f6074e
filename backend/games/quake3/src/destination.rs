//! Where exported shaders go: new scripts, a patched copy of one, or an archive that overrides another.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::files::{Archive, Files, GameFile, Mount};
use fourpass_kit::{ExportOptions, names};
use fourpass_scripts::{MAX_PATH, identifier};

use crate::pk3::{self, Pk3, is_pk3};
use crate::script::{Script, namesakes};
use crate::search_path::{SearchPath, as_script, load_order, scripts_in};
use crate::shader::Shader;

pub struct Destination<'a> {
    options: &'a ExportOptions,
    /// The archive to write, if the files go in one.
    pub archive: Option<PathBuf>,
    /// That archive as earlier exports left it.
    earlier_archive: Option<Arc<Pk3>>,
    /// What earlier exports left there, or in the folder.
    earlier: Files,
    /// The archive given as `--into`.
    original: Option<Arc<Pk3>>,
    /// Under `--into` they are all that may be changed, the one whose definitions win first.
    scripts: Vec<Script>,
    /// By their names, the places of those that this export has started.
    started: HashMap<String, usize>,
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
        let patched = match (&original, &options.into) {
            (Some(original), _) => scripts_in(original).rev().collect(),
            (None, Some(path)) if has_extension(path, &["shader"]) => vec![as_script(GameFile::at(path))],
            (None, Some(path)) => return Err(Diagnostic::error("this is not a `.shader` or a `.pk3`").in_file(path)),
            (None, None) => Vec::new(),
        };
        let mut scripts = Vec::new();
        for file in patched {
            let own = Script::read(&file)?;
            scripts.push(earlier.find(&file.name).map_or(Ok(own), |patched_before| Script::read(&patched_before))?);
        }
        let rivals = rivals(into_archive.and_then(|path| path.parent()).or(options.game.as_deref()));
        let (started, written) = Default::default();
        Ok(Self { options, archive, earlier_archive, earlier, original, scripts, started, written, rivals })
    }

    /// What will be there beside the export.
    pub fn game_files(&self) -> Files {
        let mut files = SearchPath::default().with_game(self.options.game.as_deref()).files;
        files.mounts.splice(..0, self.original.clone().map(|archive| Mount::Archive(archive)));
        // An image that an earlier export put there must be written again, in case it has changed back.
        if let Some(own) = self.earlier_archive.as_ref().and_then(|archive| archive.path().canonicalize().ok()) {
            files
                .mounts
                .retain(|mount| mount.archive_path().and_then(|path| path.canonicalize().ok()).as_ref() != Some(&own));
        }
        files
    }

    /// Under `--into`, the place of the script that holds the one shader of this name.
    fn holder(&self, name: &str, into: &Path) -> Result<usize, Diagnostic> {
        let Some(place) = self.scripts.iter().position(|script| script.named(name).next().is_some()) else {
            let known: Vec<_> =
                self.scripts.iter().flat_map(|script| &script.definitions).map(|known| &*known.name).collect();
            let some = known.iter().take(40).copied().collect::<Vec<_>>().join(", ");
            let error = Diagnostic::error(format_args!("{} has no shader called {name:?}", into.display()));
            let error = error.on_field("name").with_help(format_args!("its {} shaders include {some}", known.len()));
            return Err(error.suggesting(name, known));
        };
        let lines: Vec<_> = self.scripts[place].named(name).map(|namesake| namesake.line.to_string()).collect();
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
        if !self.written.insert(names::key(name)) {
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
        let key = names::key(shader);
        let own = format!("fourpass_{}", key.trim_start_matches("textures/").trim_start_matches("fourpass/"));
        let mut name = format!("scripts/{}", identifier(self.options.bundle.as_ref().unwrap_or(&own)));
        name.truncate(MAX_PATH - ".shader".len());
        name += ".shader";
        if !self.started.contains_key(&name) {
            let blank = || Ok(Script::new(name.clone(), name.clone().into(), &[]));
            self.scripts.push(self.earlier.find(&name).map_or_else(blank, |earlier| Script::read(&earlier))?);
        }
        Ok(*self.started.entry(name).or_insert(self.scripts.len() - 1))
    }

    /// What loose files need. It is said once, for the first shader that is [`put`](Self::put) in a folder.
    pub fn loose_files_note(&self) -> Option<Diagnostic> {
        let is_loose = self.archive.is_none() && self.options.destination != ExportOptions::nowhere().destination;
        (is_loose && self.written.len() == 1).then(|| {
            Diagnostic::note("the game ignores loose files unless it is started with `+set sv_pure 0`")
                .with_help("export to a `.pk3`, which it always reads")
        })
    }

    /// A warning, if the engine will take another definition of this name.
    pub fn rival(&self, name: &str) -> Option<Diagnostic> {
        let (script, file) = self.rivals.get(&names::key(name))?;
        let is_replaced = |own: &Script| names::key(&own.name) == names::key(script);
        let rank = |archive: &Path| load_order(archive.file_name().unwrap_or_default().as_ref());
        let container = file.ancestors().find(|path| is_pk3(path));
        let is_later = container.zip(self.archive.as_deref()).is_some_and(|(theirs, own)| rank(theirs) > rank(own));
        (is_later || !self.scripts.iter().any(is_replaced)).then(|| {
            Diagnostic::warning(format_args!("the engine will draw the {name:?} of {} instead", file.display()))
                .with_help(format_args!("export with `--into {}`, to a folder", container.unwrap_or(file).display()))
        })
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
        let bytes = pk3::pack(self.earlier_archive.as_deref(), &scripts.chain(images).collect::<Vec<_>>())
            .map_err(|cause| Diagnostic::error(format_args!("cannot make the archive {name}: {cause}")))?;
        files.insert(name, bytes);
        Ok(())
    }

    /// The edited ones. A script that moves to a later archive loses every tie with the scripts that it leaves
    /// behind, so those that share a name with it come along, in their old order.
    fn scripts_to_write(&self) -> Vec<&Script> {
        let mut is_wanted: Vec<_> = self.scripts.iter().map(Script::is_edited).collect();
        let mut waiting: Vec<_> =
            self.scripts.iter().filter(|own| own.is_edited() && self.original.is_some()).collect();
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

fn rivals(game: Option<&Path>) -> HashMap<String, (String, PathBuf)> {
    let scripts = Script::read_all(&SearchPath::default().with_game(game).scripts(), &mut Vec::new());
    let place = |script: &Script| (script.name.clone(), script.file.clone());
    namesakes(&scripts).into_iter().map(|(key, namesakes)| (key, place(namesakes[0].0))).collect()
}
