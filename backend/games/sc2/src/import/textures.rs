//! Finding the files of a layer, and bringing them into the import.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_kit::files::{Files, GameFile};
use fourpass_kit::{Asset, Imported, Importer, names};
use image::imageops::crop_imm;

use crate::m3::layer::{Layer, flag, mapping};
use crate::{file_key, file_stem};

/// How a graph names the files of a layer, where they exist.
#[derive(Clone, Default)]
pub struct Images {
    pub image: Option<String>,
    /// For a triplanar layer, whose `image` is the side.
    pub top: Option<String>,
    /// It is known to be no cube map.
    pub is_flat: bool,
}

#[derive(Default)]
pub struct TextureSearch {
    /// Remembers the folders that have been listed.
    listed: Files,
    /// Every file under `--game` and the user's folders, by its name alone, once one has been needed.
    by_name: Option<HashMap<String, PathBuf>>,
}

impl TextureSearch {
    pub fn images(&mut self, importer: &mut Importer, model: &Path, layer: &Layer, material: &mut Imported) -> Images {
        let (file, pair) = match importer.written() {
            _ if layer.is_constant() => return Images::default(),
            // A video is copied as it is, so it need not be decoded again.
            Some(_) if layer.has(flag::VIDEO) => (None, None),
            Some(written) => {
                let own = importer.files_of(&material.name).iter().find(|own| file_key(own) == file_key(&layer.path));
                (own.and_then(|own| written.find(own)), None)
            }
            None => {
                let (stem, extension) = layer.path.rsplit_once('.').unwrap_or((&layer.path, "dds"));
                let half = |number| format!("{}_0{number}.{extension}", stem.trim_end_matches("_00"));
                let mut find = |path: &str| self.find(importer, model, path);
                (find(&layer.path), layer.is_triplanar().then(|| find(&half(0)).zip(find(&half(1)))).flatten())
            }
        };
        let (image, top) = match (pair, file) {
            (Some((side, top)), _) => (copy(importer, &side), Some(copy(importer, &top))),
            (None, Some(atlas)) if layer.is_triplanar() => {
                (atlas_half(importer, &atlas, 0), Some(atlas_half(importer, &atlas, 1)))
            }
            (None, Some(file)) => (copy(importer, &file), None),
            (None, None) if importer.has_stand_in(&file_key(&layer.path)) => (file_key(&layer.path), None),
            (None, None) => {
                let warning = Diagnostic::warning(format_args!("the texture {} is missing", layer.path));
                let help = "a placeholder is drawn and the path is kept; `--game DIR` says where to look";
                material.diagnostics.push(warning.with_help(help));
                return Images::default();
            }
        };
        let faces = |asset: &Asset| asset.decode(image.as_ref()).ok().map(|faces| faces.len());
        let is_flat =
            mapping::CUBE.contains(&layer.mapping()) && importer.import.assets.get(&image).and_then(faces) == Some(1);
        if is_flat {
            let cause = format!("{} is not a cube map, and how the game draws it as one is unknown", layer.path);
            material.diagnostics.push(Diagnostic::warning(format_args!("{cause}; it is shown as a sphere map")));
        }
        Images { image: Some(format!("../{image}")), top: top.map(|top| format!("../{top}")), is_flat }
    }

    /// At its path from the model's folder or one above, beside the model, or anywhere by its name.
    fn find(&mut self, importer: &Importer, model: &Path, game_path: &str) -> Option<GameFile> {
        let (model, name) = (std::path::absolute(model).ok()?, file_key(game_path));
        let is_plain = |part: &&str| !part.contains(':') && !matches!(*part, "" | "." | "..");
        let parts: Vec<_> = game_path.split(['/', '\\']).filter(is_plain).collect();
        let folders = |levels| self.listed.with_folders(model.ancestors().skip(1).take(levels).map(Path::to_owned));
        let near = folders(6).find(&parts.join("/")).or_else(|| folders(1).find(&name));
        near.or_else(|| Some(GameFile::at(self.by_name.get_or_insert_with(|| files_by_name(importer)).get(&name)?)))
    }
}

/// Of two namesakes, the one under `--game` wins.
fn files_by_name(importer: &Importer) -> HashMap<String, PathBuf> {
    let folders = importer.options.game.iter().chain(importer.roots).rev();
    let entries = folders.flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name()).flatten();
    let files = entries.map(walkdir::DirEntry::into_path).filter(|path| path.is_file());
    files.map(|path| (names::file_name(&path).to_lowercase(), path)).collect()
}

fn copy(importer: &mut Importer, file: &GameFile) -> String {
    let path = file.path();
    let [stem, ending] = [path.file_stem(), path.extension()].map(|part| part.unwrap_or_default().to_string_lossy());
    importer.copy_image(file, &format!("textures/{}.{}", file_stem(&stem), file_stem(&ending)), '_')
}

/// The side image (0) or the top one (1) of a triplanar layer, from the atlas that the game reads.
fn atlas_half(importer: &mut Importer, atlas: &GameFile, number: u32) -> String {
    let copied = copy(importer, atlas);
    let path = format!("{}_0{number}.png", names::split_extension(&copied).0);
    let asset = importer.import.assets[&copied].clone();
    let half = move || {
        let whole = asset.decode(copied.as_ref())?.swap_remove(0);
        let width = (whole.width() / 2).max(1);
        Ok(crop_imm(&whole, if number == 0 { whole.width() - width } else { 0 }, 0, width, whole.height()).to_image())
    };
    importer.add_asset(&path, Asset::Pixels(Arc::new(half)), atlas.path());
    path
}
