//! Finding, decoding and remembering images.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Cursor, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Instant, SystemTime};

use fourpass_games::decode_image;
use fourpass_graph::ir::{ImageRef, TextureKind, TextureRef};
use fourpass_graph::{Diagnostic, fs};
use fourpass_image::{MAX_IMAGE_BYTES, Texture, check_layers, decode_video};
use fourpass_kit::GameData;
use image::{ImageFormat, ImageReader, RgbaImage};

use crate::hashes::{FileHashes, hash};
use crate::paths::on_disk;

/// Textures that nothing uses any more are kept up to this many texels.
const CACHED_TEXELS: u64 = 128 << 20;

/// Where one image's bytes are. A changed image is another source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Source {
    File { path: PathBuf, size: u64, modified: Option<SystemTime> },
    Game { path: String, hash: u64 },
}

/// The `--game` folder, as each game that knows it reads it.
type Installed = Vec<Box<dyn GameData>>;

type Slot = Arc<OnceLock<Result<Arc<Texture>, Diagnostic>>>;

#[derive(Default)]
pub struct Images {
    pub game: Option<PathBuf>,
    /// Opened when first needed, and again after one of the game's files has changed.
    game_data: Mutex<Arc<OnceLock<Installed>>>,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    slots: HashMap<(TextureKind, Vec<Source>), (Slot, Instant)>,
    texels: u64,
}

/// One texture, or a placeholder and the reason for it.
pub struct Fetched {
    pub texture: Arc<Texture>,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were read or looked for.
    pub files: Vec<PathBuf>,
}

impl Images {
    pub fn new(game: Option<PathBuf>) -> Self {
        Self { game, ..Self::default() }
    }

    /// `folder` is the material's.
    pub fn fetch(&self, wanted: &TextureRef, folder: &Path) -> Fetched {
        let (mut diagnostics, mut files) = (Vec::new(), Vec::new());
        let sources: Vec<_> =
            wanted.images.iter().map(|image| self.locate(image, folder, &mut diagnostics, &mut files)).collect();
        let loaded = sources.into_iter().collect::<Option<_>>().map(|sources| self.cached(wanted.kind, sources));
        let texture = loaded.and_then(|loaded| loaded.map_err(|error| diagnostics.push(error)).ok());
        let layers = if wanted.kind == TextureKind::Cube {
            wanted.images.len().next_multiple_of(6)
        } else {
            wanted.images.len()
        };
        Fetched { texture: texture.unwrap_or_else(|| Arc::new(Texture::placeholder(layers))), diagnostics, files }
    }

    /// Without decoding anything, the name and the contents of each of a texture's images.
    pub fn fingerprint(
        &self,
        wanted: &TextureRef,
        folder: &Path,
        hashes: &FileHashes,
        files: &mut Vec<PathBuf>,
    ) -> Vec<Option<(PathBuf, Option<u64>)>> {
        let sources = wanted.images.iter().map(|image| self.locate(image, folder, &mut Vec::new(), files));
        let contents = |source| match source {
            Source::File { path, .. } => (path.clone(), hashes.of(&path)),
            Source::Game { path, hash } => (path.into(), Some(hash)),
        };
        sources.map(|source| source.map(contents)).collect()
    }

    /// A hash of the file that the game has under an image's `game_path`.
    pub fn installed_hash(&self, image: &ImageRef, hashes: &FileHashes) -> Option<u64> {
        let (game, game_path) = self.game.as_ref().zip(image.game_path.as_ref())?;
        let loose = || hashes.of(&fs::find_ignoring_case(&game.join(game_path))?);
        self.game_image(game_path).map(|(_, bytes)| hash(&bytes)).or_else(loose)
    }

    /// About how many texels a texture has, from the headers of its files or else from their sizes.
    pub fn texels(&self, wanted: &TextureRef, folder: &Path) -> u64 {
        let of_source = |source| match source {
            Source::File { path, size, .. } => Some(texels_in(ImageReader::open(path).ok()?, size)),
            Source::Game { path, .. } => {
                let (name, bytes) = self.game_image(&path)?;
                let mut reader = ImageReader::new(Cursor::new(&bytes));
                ImageFormat::from_path(name).into_iter().for_each(|format| reader.set_format(format));
                Some(texels_in(reader, bytes.len() as u64))
            }
        };
        let locate = |image| self.locate(image, folder, &mut Vec::new(), &mut Vec::new());
        wanted.images.iter().filter_map(locate).filter_map(of_source).sum()
    }

    /// Drops textures, the longest unused first, until those that are left have no more than this many texels.
    pub fn keep_only(&self, most_texels: u64) {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let mut slots: Vec<_> = cache.slots.drain().collect();
        slots.sort_by_key(|&(_, (_, used))| Reverse(used));
        cache.texels = 0;
        for (key, (slot, used)) in slots {
            if cache.texels + texels(&slot) <= most_texels {
                cache.texels += texels(&slot);
                cache.slots.insert(key, (slot, used));
            }
        }
    }

    /// Drops what came from these files, whose size and date may not have changed with their contents.
    pub fn forget(&self, files: &[PathBuf]) {
        if self.game.iter().any(|game| files.iter().any(|file| file.starts_with(game))) {
            *self.game_data.lock().unwrap_or_else(PoisonError::into_inner) = Arc::default();
        }
        let files: HashSet<_> = files.iter().collect();
        let is_stale = |source: &Source| matches!(source, Source::File { path, .. } if files.contains(path));
        self.cache.lock().unwrap_or_else(PoisonError::into_inner).slots.retain(|key, _| !key.1.iter().any(is_stale));
    }

    fn locate(
        &self,
        image: &ImageRef,
        folder: &Path,
        said: &mut Vec<Diagnostic>,
        files: &mut Vec<PathBuf>,
    ) -> Option<Source> {
        files.extend(image.file.clone());
        let beside = || {
            let written = image.file.as_ref()?;
            let found = fs::find_ignoring_case(&folder.join(written.file_name()?))?;
            let warning = format!("{} is missing, so {} is used", written.display(), found.display());
            said.push(Diagnostic::warning(warning));
            Some(found)
        };
        // A folder that no game knows for its own is simply where the paths start.
        let loose = || {
            let game_path = image.game_path.as_deref().filter(|_| self.with_game_data(|games| games.is_empty()))?;
            fs::find_ignoring_case(&self.game.as_ref()?.join(game_path))
        };
        if let Some(path) = image.file.as_deref().and_then(fs::find_ignoring_case).or_else(beside).or_else(loose) {
            files.push(path.clone());
            let metadata = std::fs::metadata(&path).ok();
            let size = metadata.as_ref().map_or(0, |it| it.len());
            return Some(Source::File { path, size, modified: metadata.and_then(|it| it.modified().ok()) });
        }
        if let Some((path, (found, bytes))) = image.game_path.as_ref().and_then(|it| Some((it, self.game_image(it)?))) {
            files.push(on_disk(&found).to_owned());
            return Some(Source::Game { path: path.clone(), hash: hash(&bytes) });
        }
        match (&image.file, &image.game_path) {
            (Some(file), _) => said.push(Diagnostic::error(format_args!("the image {} is missing", file.display()))),
            (None, Some(game_path)) if self.game.is_some() => {
                said.push(Diagnostic::warning(format_args!(
                    "the game has no image {game_path:?}, so a placeholder is drawn"
                )));
            }
            (None, _) => {}
        }
        None
    }

    fn with_game_data<T>(&self, work: impl FnOnce(&[Box<dyn GameData>]) -> T) -> T {
        let open = |folder: &PathBuf| crate::games().filter_map(|game| game.open_data(folder)).collect();
        let opened = self.game_data.lock().unwrap_or_else(PoisonError::into_inner).clone();
        work(opened.get_or_init(|| self.game.as_ref().map(open).unwrap_or_default()))
    }

    fn game_image(&self, game_path: &str) -> Option<(PathBuf, Vec<u8>)> {
        self.with_game_data(|games| games.iter().find_map(|data| data.image(game_path)))
    }

    fn cached(&self, kind: TextureKind, sources: Vec<Source>) -> Result<Arc<Texture>, Diagnostic> {
        let lock = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = {
            let mut cache = lock();
            let entry = cache.slots.entry((kind, sources.clone())).or_insert_with(|| (Slot::default(), Instant::now()));
            entry.1 = Instant::now();
            entry.0.clone()
        };
        let mut is_new = false;
        let loaded = slot.get_or_init(|| {
            is_new = true;
            self.load(kind, &sources)
        });
        if is_new {
            lock().admit(&slot);
        }
        loaded.clone()
    }

    fn load(&self, kind: TextureKind, sources: &[Source]) -> Result<Arc<Texture>, Diagnostic> {
        let mut layers = Vec::new();
        for source in sources {
            let name = match source {
                Source::File { path, .. } => path.as_path(),
                Source::Game { path, .. } => Path::new(path),
            };
            let decoded = self.decode(kind, source).map_err(|mut error| {
                error.message = format!("{}: {}", name.display(), error.message);
                error.file = None;
                error
            })?;
            if kind == TextureKind::Cube && sources.len() == 1 && decoded.len() != 6 {
                return Err(Diagnostic::error(format_args!("{} is not a cube map", name.display())));
            }
            let count = if kind == TextureKind::Flat { 1 } else { decoded.len() };
            check_layers(decoded[0].dimensions(), count * sources.len())?;
            layers.extend(decoded.into_iter().take(count));
        }
        Ok(Arc::new(Texture::new(layers)))
    }

    fn decode(&self, kind: TextureKind, source: &Source) -> Result<Vec<RgbaImage>, Diagnostic> {
        match source {
            Source::File { path, .. } if kind == TextureKind::Video => decode_video(path),
            Source::File { path, .. } => decode_image(&fs::read(path, MAX_IMAGE_BYTES)?, path),
            Source::Game { path, .. } => {
                let (name, bytes) = self.game_image(path).ok_or_else(|| Diagnostic::error("it has gone"))?;
                decode_image(&bytes, &name)
            }
        }
    }
}

impl Cache {
    /// Counts a new texture, and when over the limit drops the older half.
    fn admit(&mut self, slot: &Slot) {
        self.texels += texels(slot);
        if self.texels > CACHED_TEXELS {
            let mut used: Vec<_> = self.slots.values().map(|&(_, used)| used).collect();
            used.sort_unstable();
            let is_held = |slot: &Slot| matches!(slot.get(), Some(Ok(texture)) if Arc::strong_count(texture) > 1);
            self.slots.retain(|_, (slot, last)| *last >= used[used.len() / 2] || is_held(slot));
            self.texels = self.slots.values().filter(|(slot, _)| !is_held(slot)).map(|(slot, _)| texels(slot)).sum();
        }
    }
}

/// Even a failure counts for something, so that failures cannot pile up for ever.
fn texels(slot: &Slot) -> u64 {
    let of_texture = match slot.get() {
        Some(Ok(texture)) => u64::from(texture.size().0) * u64::from(texture.size().1) * texture.layers() as u64,
        _ => 0,
    };
    of_texture + 4096
}

fn texels_in(reader: ImageReader<impl BufRead + Seek>, file_size: u64) -> u64 {
    let size = reader.with_guessed_format().ok().and_then(|reader| reader.into_dimensions().ok());
    // The games' own formats take half a byte for a texel, or more.
    size.map_or(2 * file_size, |(width, height)| u64::from(width) * u64::from(height))
}
