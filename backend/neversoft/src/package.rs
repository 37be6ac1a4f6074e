//! A scene with its texture dictionary, or an archive of several.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, fs};

use crate::format::Format;
use crate::format::archive::Archive;
use crate::format::dictionary::Dictionary;
use crate::format::scene::Scene;
use crate::names::{hex, id_of};

pub const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Scene,
    Dictionary,
    Archive,
}

/// `Xscn.dat` is stem `X`, role `scn` and extension `.dat`.
fn split(name: &str) -> Option<(&str, &str, &str)> {
    let (rest, extension) = name.split_at_checked(name.len().checked_sub(4)?)?;
    let is_any = |text: &str, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let with_role = |length| rest.split_at_checked(rest.len().checked_sub(length)?);
    let (stem, role) =
        [3, 4].into_iter().filter_map(with_role).find(|it| is_any(it.1, &["scn", "mdl", "skin", "tex"]))?;
    (is_any(extension, &[".dat"]) || is_any(extension, &[".xbx", ".wpc"]) && stem.ends_with('.'))
        .then_some((stem, role, extension))
}

impl FileKind {
    pub fn of(name: &str) -> Option<Self> {
        let extension = name.rsplit_once('.')?.1;
        if extension.eq_ignore_ascii_case("pre") || extension.eq_ignore_ascii_case("prx") {
            return Some(Self::Archive);
        }
        Some(if split(name)?.1.eq_ignore_ascii_case("tex") { Self::Dictionary } else { Self::Scene })
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A file's name without its folder, role and extension.
pub fn stem(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap_or(name);
    split(name).map_or(name, |(stem, ..)| stem.trim_end_matches(['.', '_']))
}

pub fn dictionary_name(scene: &str) -> Option<String> {
    split(scene).map(|(stem, _, extension)| format!("{stem}tex{extension}"))
}

/// A stem such as `board.mdl` names a model.
pub fn scene_name(stem: &str, format: Format) -> String {
    let (stem, role) = stem.strip_suffix(".mdl").map_or((stem, "scn"), |stem| (stem, "mdl"));
    match format {
        Format::Thps4 => format!("{stem}{role}.dat"),
        Format::Thug1 | Format::Thug2 => format!("{stem}.{role}.xbx"),
        Format::Thaw => format!("{stem}.{role}.wpc"),
    }
}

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

/// A level of a package, and a record in it.
pub type RecordIndex = (usize, usize);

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

    pub fn index(&self) -> Index<'_> {
        let mut index = Index { package: self, by_id: BTreeMap::new(), by_name: BTreeMap::new() };
        for (level, it) in self.levels.iter().enumerate() {
            for (place, stored) in it.scene.records.iter().enumerate() {
                index.by_id.entry(stored.record.id).or_default().push((level, place));
                index.by_name.entry(stored.record.name).or_default().push((level, place));
            }
        }
        index
    }
}

/// Finds a package's materials by name.
pub struct Index<'a> {
    package: &'a Package,
    by_id: BTreeMap<u32, Vec<RecordIndex>>,
    by_name: BTreeMap<u32, Vec<RecordIndex>>,
}

impl Index<'_> {
    /// Those with this id or, if there are none, this name checksum. `scene` is the end of a member's name.
    pub fn matches(&self, name: &str, scene: Option<&str>) -> Vec<RecordIndex> {
        let scene = scene.filter(|_| self.package.levels.len() > 1).map(|it| it.to_lowercase().replace('\\', "/"));
        let is_in_scene = |&(level, _): &RecordIndex| {
            let member = self.package.names[self.package.levels[level].member].to_lowercase();
            scene.as_ref().is_none_or(|scene| member == *scene || member.ends_with(&format!("/{scene}")))
        };
        let found = [&self.by_id, &self.by_name].into_iter().filter_map(|by| by.get(&id_of(name)));
        let mut found = found.map(|all| all.iter().copied().filter(is_in_scene).collect::<Vec<_>>());
        found.find(|matches| !matches.is_empty()).unwrap_or_default()
    }

    /// The one material of this name. An import knows which of several records with one id it is: the first.
    pub fn find(&self, name: &str, scene: Option<&str>, is_imported: bool) -> Result<RecordIndex, Diagnostic> {
        let mut matches = self.matches(name, scene);
        if is_imported {
            matches
                .dedup_by_key(|&mut (level, place)| (level, self.package.levels[level].scene.records[place].record.id));
        }
        let (file, wanted) = (self.package.path.display(), format!("{name:?} ({})", hex(id_of(name))));
        let error = match matches[..] {
            [only] => return Ok(only),
            [] => {
                let all: Vec<_> = self.by_id.values().flatten().copied().collect();
                let place = scene.map(|scene| format!(" in a scene {scene:?}")).unwrap_or_default();
                Diagnostic::error(format_args!("{file} has no material {wanted}{place}"))
                    .with_help(format_args!("it has {}", self.list(&all, false)))
            }
            _ => {
                Diagnostic::error(format_args!("{file} has several materials {wanted}: {}", self.list(&matches, true)))
                    .with_help(
                        "name one by its id, choose a `scene` under `surface.neversoft`, or edit an import of it",
                    )
            }
        };
        Err(error.on_field("name"))
    }

    fn list(&self, records: &[RecordIndex], with_places: bool) -> String {
        const MOST: usize = 20;
        let describe = |&(level, place): &RecordIndex| {
            let (level, names) = (&self.package.levels[level], &self.package.names);
            let stored = &level.scene.records[place];
            let place = format!(" at offset {} of {}", stored.range.start, names[level.member]);
            hex(stored.record.id) + if with_places { &place } else { "" }
        };
        let listed = records.iter().take(MOST).map(describe).collect::<Vec<_>>().join(", ");
        match records.len() {
            0 => "no materials at all".to_owned(),
            1..=MOST => listed,
            count => format!("{listed} and {} more", count - MOST),
        }
    }
}
