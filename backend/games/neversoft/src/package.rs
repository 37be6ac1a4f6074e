//! A scene with its texture dictionary, or an archive of several.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, fs};

use crate::file_names::{FileKind, dictionary_name, file_name};
use crate::format::Format;
use crate::format::archive::Archive;
use crate::format::dictionary::Dictionary;
use crate::format::scene::Scene;

pub const MAX_FILE_BYTES: u64 = 1 << 30;

pub struct Package {
    pub path: PathBuf,
    /// Of its members: the files of an archive, or a scene and its dictionary.
    pub names: Vec<String>,
    pub levels: Vec<Level>,
    /// By member.
    pub dictionaries: BTreeMap<usize, Arc<Dictionary>>,
    /// Members of an archive that could not be read.
    pub problems: Vec<Diagnostic>,
    archive: Option<Archive>,
}

pub struct Level {
    pub member: usize,
    pub scene: Scene,
    /// The member that holds its textures.
    pub dictionary: Option<usize>,
}

impl Package {
    pub fn open(path: &Path, likely: Format) -> Result<Self, Diagnostic> {
        let beside = |name: &str| {
            let found = fs::find_ignoring_case(&path.with_file_name(name));
            found.map(|found| Ok((file_name(&found), fs::read(&found, MAX_FILE_BYTES)?))).transpose()
        };
        Self::parse(path, fs::read(path, MAX_FILE_BYTES)?, likely, beside)
    }

    /// `beside` gives the true name and the bytes of another file in the same folder.
    pub fn parse(
        path: &Path,
        bytes: Vec<u8>,
        likely: Format,
        beside: impl Fn(&str) -> Result<Option<(String, Vec<u8>)>, Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let name = file_name(path);
        let mut package = Self {
            path: path.to_owned(),
            names: vec![name.clone()],
            levels: Vec::new(),
            dictionaries: BTreeMap::new(),
            problems: Vec::new(),
            archive: None,
        };
        match FileKind::of(&name) {
            Some(FileKind::Archive) => {
                let archive = Archive::parse(bytes).map_err(|fault| Diagnostic::from(fault).in_file(path))?;
                package.unpack(archive, likely);
            }
            Some(FileKind::Dictionary) => package.add_dictionary(0, bytes).map_err(|error| error.in_file(path))?,
            Some(FileKind::Scene) | None => {
                package.add_scene(0, bytes, likely).map_err(|error| error.in_file(path))?;
                if let Some((name, bytes)) = dictionary_name(&name).map_or(Ok(None), |name| beside(&name))? {
                    package.add_dictionary(1, bytes).map_err(|error| error.in_file(&path.with_file_name(&name)))?;
                    package.names.push(name);
                    package.levels[0].dictionary = Some(1);
                }
            }
        }
        Ok(package)
    }

    fn add_scene(&mut self, member: usize, bytes: Vec<u8>, likely: Format) -> Result<(), Diagnostic> {
        let scene = Scene::parse(bytes, likely)?;
        if scene.format == Format::Thaw && self.names[member].to_ascii_lowercase().ends_with(".xbx") {
            return Err(Diagnostic::error("this is THAW for Xbox, and only its PC files (.wpc) can be read"));
        }
        self.levels.push(Level { member, scene, dictionary: None });
        Ok(())
    }

    fn add_dictionary(&mut self, member: usize, bytes: Vec<u8>) -> Result<(), Diagnostic> {
        self.dictionaries.insert(member, Arc::new(Dictionary::parse(bytes)?));
        Ok(())
    }

    fn unpack(&mut self, archive: Archive, likely: Format) {
        self.names = archive.members.iter().map(|member| member.name.clone()).collect();
        for (member, name) in archive.members.iter().map(|member| &member.name).enumerate() {
            let read = || archive.read(member).map_err(Diagnostic::from);
            let added = match FileKind::of(name) {
                Some(FileKind::Scene) => read().and_then(|bytes| self.add_scene(member, bytes, likely)),
                Some(FileKind::Dictionary) => read().and_then(|bytes| self.add_dictionary(member, bytes)),
                _ => Ok(()),
            };
            self.problems
                .extend(added.err().map(|error| error.in_file(Path::new(&format!("{}/{name}", self.path.display())))));
        }
        let by_name: BTreeMap<_, _> = self.dictionaries.keys().map(|&it| (self.names[it].to_lowercase(), it)).collect();
        for level in &mut self.levels {
            let wanted = dictionary_name(&self.names[level.member].to_lowercase());
            level.dictionary = wanted.and_then(|name| by_name.get(&name).copied());
        }
        self.archive = Some(archive);
    }

    pub fn dictionary(&self, level: &Level) -> Option<&Arc<Dictionary>> {
        self.dictionaries.get(&level.dictionary?)
    }

    /// For messages.
    pub fn member_path(&self, member: usize) -> PathBuf {
        match self.archive {
            Some(_) => format!("{}/{}", self.path.display(), self.names[member]).into(),
            None => self.path.with_file_name(&self.names[member]),
        }
    }

    /// The name and bytes of each of its files on the disk.
    pub fn files(&self) -> Vec<(String, &[u8])> {
        if let Some(archive) = &self.archive {
            return vec![(file_name(&self.path), &archive.bytes)];
        }
        let scenes = self.levels.iter().map(|level| (level.member, &level.scene.bytes));
        let members = scenes.chain(self.dictionaries.iter().map(|(&member, it)| (member, &it.bytes)));
        members.map(|(member, bytes)| (self.names[member].clone(), &bytes[..])).collect()
    }

    /// The same, with new contents for some members.
    pub fn files_with(&self, mut contents: BTreeMap<usize, Vec<u8>>) -> Result<Vec<(String, Vec<u8>)>, Diagnostic> {
        if let Some(archive) = &self.archive {
            return Ok(vec![(file_name(&self.path), archive.replaced(contents.into_iter().collect())?)]);
        }
        let files = self.files().into_iter().enumerate();
        Ok(files
            .map(|(member, (name, old))| (name, contents.remove(&member).unwrap_or_else(|| old.to_vec())))
            .collect())
    }
}
