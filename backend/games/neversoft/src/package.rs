//! A scene with its texture dictionary, or an archive of several.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, fs};
use fourpass_kit::files::{Files, GameFile};
use fourpass_kit::names::file_name;

use crate::file_names::{FileKind, dictionary_name};
use crate::format::Format;
use crate::format::archive::Archive;
use crate::format::dictionary::Dictionary;
use crate::format::scene::Scene;
use crate::lookup::RecordIndex;

pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// New bytes for some members, by their index.
pub type Members = BTreeMap<usize, Vec<u8>>;
pub type NamedFile = (String, Vec<u8>);

#[derive(Default)]
pub struct Package {
    pub path: PathBuf,
    pub levels: Vec<Level>,
    pub dictionaries: Vec<Arc<DictionaryFile>>,
    /// Members of an archive that could not be read.
    pub problems: Vec<Diagnostic>,
    /// The records that have each checksum, as their id or as their name.
    pub by_checksum: BTreeMap<u32, Vec<RecordIndex>>,
    archive: Option<Archive>,
}

/// A file of an archive; or a scene, which is member 0, or its dictionary.
pub struct Member {
    pub index: usize,
    pub name: String,
    /// For messages. Inside an archive, it continues the archive's.
    pub path: PathBuf,
}

pub struct Level {
    pub member: Member,
    pub scene: Scene,
    pub dictionary: Option<Arc<DictionaryFile>>,
}

pub struct DictionaryFile {
    pub member: Member,
    pub textures: Arc<Dictionary>,
}

impl Member {
    fn loose(index: usize, path: PathBuf) -> Self {
        Self { index, name: file_name(&path), path }
    }
}

impl Level {
    pub fn dictionary(&self) -> Option<&Arc<Dictionary>> {
        Some(&self.dictionary.as_ref()?.textures)
    }
}

impl Package {
    /// A scene that would do for several games is taken as `likely`.
    pub fn open(path: &Path, likely: Format) -> Result<Self, Diagnostic> {
        Self::read(&GameFile::at(path), &Files::in_folders(path.parent().map(Path::to_owned)), likely)
    }

    /// A scene's dictionary is sought among its `neighbours`.
    pub fn read(file: &GameFile, neighbours: &Files, likely: Format) -> Result<Self, Diagnostic> {
        let (path, bytes) = (file.path(), file.read_up_to(MAX_FILE_BYTES)?);
        let mut package = Self { path: path.clone(), ..Self::default() };
        if FileKind::of(&file.name) == Some(FileKind::Archive) {
            package.unpack(Archive::parse(bytes).map_err(|fault| Diagnostic::from(fault).in_file(&path))?, likely);
            return Ok(package.paired());
        }
        package.add(Member::loose(0, path.clone()), bytes, likely)?;
        let wanted = dictionary_name(&file.name).filter(|_| package.dictionaries.is_empty());
        if let Some(file) = wanted.and_then(|name| neighbours.find(&name)) {
            package.add(Member::loose(1, file.path()), file.read_up_to(MAX_FILE_BYTES)?, likely)?;
        }
        Ok(package.paired())
    }

    pub fn of_empty_scene(path: &Path, format: Format, dictionary: Vec<u8>) -> Result<Self, Diagnostic> {
        let mut package = Self { path: path.to_owned(), ..Self::default() };
        package.add(Member::loose(0, path.to_owned()), Scene::write(format, &[], &[]), format)?;
        let name = dictionary_name(&file_name(path)).unwrap_or_default();
        package.add(Member::loose(1, path.with_file_name(name)), dictionary, format)?;
        Ok(package.paired())
    }

    fn unpack(&mut self, archive: Archive, likely: Format) {
        for (index, name) in archive.members.iter().map(|member| &member.name).enumerate() {
            if matches!(FileKind::of(name), Some(FileKind::Scene | FileKind::Dictionary)) {
                let member =
                    Member { index, name: name.clone(), path: format!("{}/{name}", self.path.display()).into() };
                let bytes = archive.read(index).map_err(|fault| Diagnostic::from(fault).in_file(&member.path));
                let added = bytes.and_then(|bytes| self.add(member, bytes, likely));
                self.problems.extend(added.err());
            }
        }
        self.archive = Some(archive);
    }

    /// Adds a dictionary, or else a scene.
    fn add(&mut self, member: Member, bytes: Vec<u8>, likely: Format) -> Result<(), Diagnostic> {
        let damaged = |fault| Diagnostic::from(fault).in_file(&member.path);
        if FileKind::of(&member.name) == Some(FileKind::Dictionary) {
            let textures = Arc::new(Dictionary::parse(bytes).map_err(damaged)?);
            self.dictionaries.push(Arc::new(DictionaryFile { member, textures }));
            return Ok(());
        }
        let scene = Scene::parse(bytes, likely).map_err(damaged)?;
        if scene.format == Format::Thaw && fs::has_extension(&member.path, &["xbx"]) {
            let error = Diagnostic::error("this is THAW for Xbox, and only its PC files (.wpc) can be read");
            return Err(error.in_file(&member.path));
        }
        for (place, stored) in scene.records.iter().enumerate() {
            let (id, name) = (stored.record.id, stored.record.name);
            for checksum in [id].into_iter().chain((name != id).then_some(name)) {
                self.by_checksum.entry(checksum).or_default().push(RecordIndex { level: self.levels.len(), place });
            }
        }
        self.levels.push(Level { member, scene, dictionary: None });
        Ok(())
    }

    /// Gives each scene the dictionary that is named after it.
    fn paired(mut self) -> Self {
        let by_name: BTreeMap<_, _> =
            self.dictionaries.iter().map(|file| (file.member.name.to_lowercase(), file)).collect();
        for level in &mut self.levels {
            let wanted = dictionary_name(&level.member.name.to_lowercase());
            level.dictionary = wanted.and_then(|name| by_name.get(&name).copied().cloned());
        }
        self
    }

    /// The name and bytes of each of its files on the disk.
    pub fn files(&self) -> Vec<(String, &[u8])> {
        if let Some(archive) = &self.archive {
            return vec![(file_name(&self.path), &archive.bytes)];
        }
        let scenes = self.levels.iter().map(|level| (level.member.name.clone(), &level.scene.bytes[..]));
        scenes
            .chain(self.dictionaries.iter().map(|file| (file.member.name.clone(), &file.textures.bytes[..])))
            .collect()
    }

    /// The same, with new contents for some members.
    pub fn files_with(&self, mut members: Members) -> Result<Vec<NamedFile>, Diagnostic> {
        if let Some(archive) = &self.archive {
            return Ok(vec![(file_name(&self.path), archive.replaced(members.into_iter().collect())?)]);
        }
        let files = self.files().into_iter().enumerate();
        Ok(files.map(|(index, (name, old))| (name, members.remove(&index).unwrap_or_else(|| old.to_vec()))).collect())
    }
}
