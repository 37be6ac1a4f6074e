//! `--game`: the textures of every dictionary in a folder, loose or in archives.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fourpass_kit::GameData;
use fourpass_kit::names::file_name;
use rustc_hash::FxHashMap;

use crate::file_names::FileKind;
use crate::format::Format;
use crate::names::{hex, id_of};
use crate::package::Package;

pub struct Installed {
    folder: PathBuf,
    /// The first file that holds each texture. It is read when one is first asked for.
    homes: OnceLock<FxHashMap<u32, Arc<Path>>>,
    /// A material's textures are usually in one file.
    last: Mutex<Option<Package>>,
}

impl Installed {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), homes: OnceLock::new(), last: Mutex::new(None) }
    }

    fn find_homes(&self) -> FxHashMap<u32, Arc<Path>> {
        let mut homes = FxHashMap::default();
        for entry in walkdir::WalkDir::new(&self.folder).follow_links(true).sort_by_file_name().into_iter().flatten() {
            let path = Arc::<Path>::from(entry.path());
            if matches!(FileKind::of(&file_name(&path)), Some(FileKind::Dictionary | FileKind::Archive)) {
                let dictionaries = Package::open(&path, Format::Thug2).unwrap_or_default().dictionaries;
                for texture in dictionaries.iter().flat_map(|file| &file.textures.entries) {
                    homes.entry(texture.id).or_insert_with(|| path.clone());
                }
            }
        }
        homes
    }
}

impl GameData for Installed {
    fn image(&self, game_path: &str) -> Option<(PathBuf, Vec<u8>)> {
        let id = id_of(game_path);
        let home = self.homes.get_or_init(|| self.find_homes()).get(&id)?;
        let dictionary = {
            let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
            if last.as_ref().is_none_or(|package| package.path != **home) {
                *last = Package::open(home, Format::Thug2).ok();
            }
            last.as_ref()?.dictionaries.iter().find(|file| file.textures.get(id).is_some())?.textures.clone()
        };
        let image = dictionary.decode(dictionary.get(id)?).ok()?;
        Some((home.join(hex(id) + ".png"), fourpass_image::png_file(&image)))
    }
}
