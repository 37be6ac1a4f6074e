//! The images that scripts name, as files for an import.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Fields};
use fourpass_kit::files::{Files, GameFile};
use fourpass_kit::{Asset, Importer, fields, names};
use rayon::prelude::*;

use crate::{Engine, with_optional};

/// The engines try them in this order.
const EXTENSIONS: [&str; 7] = ["tga", "jpg", "jpeg", "png", "pcx", "bmp", "webp"];

/// Why an image cannot be drawn.
#[derive(Debug, thiserror::Error)]
pub enum ImageFault {
    #[error("is missing")]
    Missing,
    #[error("is a PCX, which Fourpass does not read")]
    Pcx,
    #[error("is damaged ({})", .0.message)]
    Damaged(#[from] Diagnostic),
}

/// An image file as an engine understands it.
pub struct LoadedImage {
    pub original: Asset,
    /// The smaller copy that the engine draws in its place, if it does, and the size of that.
    pub reduced: Option<(Asset, (u32, u32))>,
}

impl LoadedImage {
    /// For an engine that draws files as any other program does.
    pub fn unchanged(file: &GameFile) -> Result<Self, ImageFault> {
        if names::split_extension(&file.name).1 == "pcx" {
            return Err(ImageFault::Pcx);
        }
        let file = file.clone();
        Ok(Self { original: Asset::Bytes(Arc::new(move || file.read())), reduced: None })
    }

    /// Adds it to an import, and returns the path of the asset to draw.
    fn add_to(self, importer: &mut Importer, file: &GameFile) -> String {
        let path = importer.copy_image(file, &names::contained(&file.name), '_');
        importer.add_asset(&path, self.original, file.path());
        let Some((reduced, (width, height))) = self.reduced else { return path };
        let (stem, extension) = names::split_extension(&path);
        let reduced_path = format!("{stem}_{extension}_{width}x{height}.png");
        importer.add_asset(&reduced_path, reduced, file.path());
        reduced_path
    }
}

/// The file that an engine loads for an image: as named, or else with another extension.
pub fn find_image(files: &Files, name: &str) -> Option<GameFile> {
    let (stem, named) = names::split_extension(name);
    let is_known = EXTENSIONS.contains(&named.as_str());
    let stem = if is_known { stem } else { name };
    let as_named = if is_known { files.find(name) } else { None };
    as_named.or_else(|| EXTENSIONS.iter().find_map(|extension| files.find(&format!("{stem}.{extension}"))))
}

/// For each name as a script spells it, the path of the asset to draw.
pub struct Images(HashMap<String, Result<String, ImageFault>>);

impl Images {
    /// Looks for `names` among `files`, and adds what it finds to the import.
    pub fn gather(engine: &Engine, importer: &mut Importer, files: &Files, names: BTreeSet<String>) -> Self {
        let load = |name: &str| {
            let file = find_image(files, name).ok_or(ImageFault::Missing)?;
            Ok(((engine.load_image)(&file)?, file))
        };
        let loaded: Vec<_> = names.par_iter().map(|name| load(name)).collect();
        let mut paths = HashMap::new();
        for (name, loaded) in names.into_iter().zip(loaded) {
            paths.insert(name, loaded.map(|(image, file)| image.add_to(importer, &file)));
        }
        Self(paths)
    }

    /// For drawing with pixels that are at hand already.
    pub(crate) fn at_their_names<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        Self(names.map(|name| (name.to_owned(), Ok(names::contained(name)))).collect())
    }

    /// `image` and `game_path`, for a material that is saved at `material`.
    pub(crate) fn fields(&self, name: &str, material: &str) -> Fields {
        let image = self.0.get(name).and_then(|path| path.as_ref().ok()).map(|path| names::relative(material, path));
        with_optional(fields!(game_path: name.replace('\\', "/")), "image", image)
    }

    /// A warning, if the image that a stage names at this line is not to be had.
    pub fn warning(&self, name: &str, line: usize) -> Option<Diagnostic> {
        let fault = self.0.get(name)?.as_ref().err()?;
        let warning = Diagnostic::warning(format_args!("the image {name:?} {fault}, so a placeholder is drawn"));
        Some(match fault {
            ImageFault::Missing => warning.at_line(line).with_help("`--game DIR` finds the images of the base game"),
            _ => warning.at_line(line),
        })
    }
}
