//! Keeps an export from writing over what materials are made from.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, Disk, Document, compile, fs};
use fourpass_kit::Written;
use fourpass_nodes::library;

use crate::manifest::Manifest;
use crate::paths::{is_material, real_path, shown, visible_files};
use crate::plan::is_image;
use crate::{ExportSettings, Exported, Loader, origin};

/// Formats that hold nothing but pixels.
const PLAIN_IMAGES: [&str; 5] = ["bmp", "jpeg", "jpg", "png", "tga"];

/// For the real path of each image, a material that uses it.
type Users = HashMap<PathBuf, PathBuf>;

pub struct Inputs<'a> {
    settings: &'a ExportSettings,
    /// The textures that exports have put in the folder. They are outputs, even if another material reads them.
    exported: HashSet<&'a str>,
    /// The images of the round, each with its material. Their real paths are only needed if one is in the way.
    of_round: Vec<(PathBuf, PathBuf)>,
    users: OnceCell<Users>,
}

impl<'a> Inputs<'a> {
    pub fn new(round: &[Exported], manifest: &'a Manifest, settings: &'a ExportSettings) -> Self {
        let exported = manifest.exports.iter().flat_map(|export| export.textures.keys()).map(String::as_str).collect();
        let mut of_round = Vec::new();
        for material in round {
            let source = material.source.clone().unwrap_or_default();
            of_round.extend(material.inputs.iter().map(|input| (input.clone(), source.clone())));
        }
        Self { settings, exported, of_round, users: OnceCell::new() }
    }

    /// Fails each material that would change an input. An image with the right pixels serves as it is.
    pub fn spare(&self, materials: &[&mut Exported], written: &mut Written) {
        for (material, outcome) in materials.iter().zip(&mut written.outcomes) {
            let Ok(shipment) = outcome else { continue };
            let spare = |name: &String| match written.files.get_mut(name) {
                Some(bytes) => self.spare_file(material, name, bytes),
                None => Ok(()),
            };
            if let Err(error) = shipment.files.iter().try_for_each(spare) {
                *outcome = Err(error.into());
            }
        }
    }

    fn spare_file(&self, material: &Exported, name: &str, bytes: &mut Vec<u8>) -> Result<(), Diagnostic> {
        let path = self.settings.folder().join(name);
        let Ok(real) = path.canonicalize() else { return Ok(()) };
        let is_own = self.is_input_of(material, &real) && !self.is_added_to(name, &real, bytes);
        if !is_own && (self.exported.contains(name) || !is_image(name, bytes)) {
            return Ok(());
        }
        let Some(old) = fs::read(&path, u64::MAX >> 1).ok().filter(|old| old != bytes) else { return Ok(()) };
        let user = match is_own {
            true => "this material".to_owned(),
            false => match self.users().get(&real) {
                Some(user) => shown(user).display().to_string(),
                None => return Ok(()),
            },
        };
        let pixels = |bytes| fourpass_image::decode(bytes, &path).ok();
        if has_extension(name, &PLAIN_IMAGES) && pixels(&old).is_some_and(|old| Some(old) == pixels(bytes)) {
            *bytes = old;
            return Ok(());
        }
        let error =
            Diagnostic::error(format_args!("the output would replace {}, one of the inputs of {user}", path.display()));
        Err(error.with_help("export to another folder, or keep the input under another name"))
    }

    fn is_input_of(&self, material: &Exported, real: &Path) -> bool {
        let source = material.source.as_deref().map(Loader::source_of);
        let mut inputs = material.inputs.iter().chain(&source).chain(&self.settings.options.mesh_file);
        inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real))
    }

    /// Whether the export keeps what is in the file: it is the destination archive, or is being patched in place.
    fn is_added_to(&self, name: &str, real: &Path, bytes: &[u8]) -> bool {
        let is_patched = |into: &PathBuf| real_path(&into.with_file_name(name)) == real && !is_image(name, bytes);
        self.settings.archive().is_some() || self.settings.options.into.as_ref().is_some_and(is_patched)
    }

    fn users(&self) -> &Users {
        self.users.get_or_init(|| {
            let mut users = images_in_use(self.settings.folder(), |_| true);
            users.extend(self.of_round.iter().map(|(input, material)| (real_path(input), material.clone())));
            users
        })
    }
}

/// The images of the material files in a folder and below it. `counts` is asked about the real path of each material.
pub fn images_in_use(folder: &Path, counts: impl Fn(&Path) -> bool) -> Users {
    let mut users = Users::new();
    let files = visible_files(folder).map(walkdir::DirEntry::into_path);
    for file in files.filter(|file| is_material(file) && counts(file)) {
        let Ok(document) = Document::open(&file, library()) else { continue };
        let program = compile(&document, &Disk).program;
        for image in origin::image_files(&program).filter_map(fs::find_ignoring_case) {
            users.insert(real_path(&image), file.clone());
        }
    }
    users
}
