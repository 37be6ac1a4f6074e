//! Finding textures as the engines do: loose files before archives, and a `.dds` before the file that is named.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use dream_archive::Archive;
use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::MAX_IMAGE_BYTES;
use fourpass_kit::GameData;

use crate::nif;

const TEXTURES: &str = "textures/";
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

/// A texture's path as a material file can hold it. Exporters have been known to write the `\n` of `a\new.dds` as
/// a line break.
pub fn game_path(stored: &[u8]) -> String {
    let text = nif::text(stored.split(|&byte| byte == 0).next().unwrap_or_default());
    let text = text.replace('\\', "/").replace('\n', "/n").replace('\r', "/r").replace('\t', "/t");
    text.replace(char::is_control, "_")
}

/// Where the engine looks for `game_path`, below its data folder. It cannot lead out of that.
pub fn normalised(game_path: &str) -> String {
    let lower = game_path.to_lowercase().replace(['*', '?', '"', '<', '>', '|'], "_");
    let parts: Vec<_> = lower.split(['/', '\\']).map(str::trim).filter(|part| !matches!(*part, "" | ".")).collect();
    let inside = parts.iter().position(|&part| part == "textures").map_or(&parts[..], |at| &parts[at + 1..]);
    let is_foreign = inside.iter().any(|part| part.contains(':') || part.starts_with(".."));
    let inside = if is_foreign { &inside[inside.len() - 1..] } else { inside };
    format!("{TEXTURES}{}", inside.join("/").replace(':', "_").replace("..", "_"))
}

/// `path` with another ending in place of its extension.
pub fn with_ending(path: &str, ending: &str) -> String {
    let stem = path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem);
    format!("{stem}{ending}")
}

/// Where Oblivion looks for the normal map of a base texture.
pub fn normal_map_path(base: &str) -> String {
    with_ending(base, "_n.dds")
}

/// The files that could be meant, best first.
pub fn candidates(game_path: &str) -> Vec<String> {
    let path = normalised(game_path);
    let mut paths = vec![with_ending(&path, ".dds"), path];
    paths.dedup();
    paths
}

/// A file in `folder` or below it.
pub fn loose(folder: &Path, name: &str) -> Option<PathBuf> {
    fs::find_ignoring_case(&folder.join(name)).filter(|path| path.is_file())
}

/// An installed game.
pub struct Data {
    folder: PathBuf,
    /// The one that overrides the others comes first.
    archive_paths: Vec<PathBuf>,
    archives: OnceLock<Vec<(PathBuf, Result<Archive, String>)>>,
}

/// Where an image is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    File(PathBuf),
    Archive(usize),
}

impl Data {
    /// `game` is the game's folder, or its data folder.
    pub fn open(game: &Path) -> Option<Self> {
        ["Data Files", "Data", "."].into_iter().find_map(|name| {
            let folder = fs::find_ignoring_case(&game.join(name))?;
            let files = std::fs::read_dir(&folder).ok()?.flatten().map(|entry| entry.path());
            let mut archive_paths: Vec<_> = files.filter(|path| has_extension(path, &["bsa"])).collect();
            archive_paths.sort_by_cached_key(|path| {
                let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                let shipped = ["morrowind.", "oblivion - ", "tribunal.", "bloodmoon."];
                std::cmp::Reverse((shipped.iter().position(|it| name.starts_with(it)).unwrap_or(shipped.len()), name))
            });
            let has_textures = fs::find_ignoring_case(&folder.join(TEXTURES)).is_some();
            (has_textures || !archive_paths.is_empty()).then(|| Self {
                folder,
                archive_paths,
                archives: OnceLock::new(),
            })
        })
    }

    fn archives(&self) -> &[(PathBuf, Result<Archive, String>)] {
        let open = |path: &PathBuf| (path.clone(), Archive::open_path(path).map_err(|cause| cause.to_string()));
        self.archives.get_or_init(|| self.archive_paths.iter().map(open).collect())
    }

    /// The archives that could not be opened, and why.
    pub fn damaged(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.archives().iter().filter_map(|(path, archive)| Some((path.as_path(), archive.as_ref().err()?.as_str())))
    }

    /// The name that the game loads for `game_path`, and from where.
    pub fn find(&self, game_path: &str) -> Option<(String, Place)> {
        candidates(game_path).into_iter().find_map(|name| {
            let holds = |archive: &Archive| unpacked_size(archive, &name).is_some();
            let packed = || self.archives().iter().position(|(_, archive)| archive.as_ref().is_ok_and(holds));
            let place = loose(&self.folder, &name).map(Place::File).or_else(|| packed().map(Place::Archive))?;
            Some((name, place))
        })
    }
}

fn archive_name(name: &str) -> Vec<u8> {
    nif::stored(&name.replace('/', "\\"))
}

/// `None` if the archive has no such file. Nothing is unpacked to find out.
fn unpacked_size(archive: &Archive, name: &str) -> Option<u64> {
    match archive {
        Archive::Tes3Bsa(archive) => archive.get(archive_name(name)).map(|entry| entry.file().size.into()),
        // Reading a damaged entry says what is wrong with it.
        Archive::Tes4Bsa(archive) => archive.get(archive_name(name)).map(|it| archive.extracted_len(it).unwrap_or(0)),
    }
}

impl Place {
    /// Inside an archive, the path continues the archive's.
    pub fn path(&self, name: &str, data: Option<&Data>) -> PathBuf {
        match self {
            Self::File(path) => path.clone(),
            Self::Archive(index) => data.expect("only a game has archives").archive_paths[*index].join(name),
        }
    }

    pub fn read(&self, name: &str, data: Option<&Data>) -> Result<Vec<u8>, Diagnostic> {
        let (path, archive) = match self {
            Self::File(path) => return fs::read(path, MAX_IMAGE_BYTES),
            Self::Archive(index) => &data.expect("only a game has archives").archives()[*index],
        };
        let read = |archive: &Archive| match unpacked_size(archive, name) {
            Some(size) if size > MAX_UNPACKED_BYTES => {
                Err(format!("it unpacks to more than the limit of {} MiB", MAX_UNPACKED_BYTES >> 20))
            }
            _ => archive.read_file_required(archive_name(name)).map_err(|cause| cause.to_string()),
        };
        (archive.as_ref().map_err(String::clone).and_then(read))
            .map_err(|cause| Diagnostic::error(format_args!("cannot read {name}: {cause}")).in_file(path))
    }
}

impl GameData for Data {
    fn image(&self, game_path: &str) -> Option<(PathBuf, Vec<u8>)> {
        let as_written = || Some((game_path.to_owned(), Place::File(loose(&self.folder, game_path)?)));
        let (name, place) = self.find(game_path).or_else(as_written)?;
        let bytes = place.read(&name, Some(self)).ok()?;
        Some((place.path(&name, Some(self)), bytes))
    }
}
