//! What the game would draw from the written bytes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Input, Output};
use fourpass_kit::{Asset, Import, Job, Outcome, Written, remap_uv};
use fourpass_render::Material;
use rayon::prelude::*;

use super::draft::{job_placements, named_images};
use super::patch::find;
use crate::Neversoft;
use crate::format::dictionary::Dictionary;
use crate::format::record::Record;
use crate::format::scene::MeshIndex;
use crate::import::{Context, common_wibble, graph};
use crate::index::Index;
use crate::names::{Names, hex};
use crate::package::{Level, Package};
use crate::uv::Placement;

pub fn read_back(game: Neversoft, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let package = match open(game, written) {
        Ok(package) => package,
        Err(error) => return vec![Err(error); jobs.len()],
    };
    let (index, users) = (Index::of(&package), Vec::from_iter(package.levels.iter().map(|level| level.scene.users())));
    let read = |job: &Job| {
        let (level, place) = find(&index, &job.name, &job.document)?;
        let record = &package.levels[level].scene.records[place].record;
        let meshes = users[level].get(&record.id).map_or(&[][..], Vec::as_slice);
        material(job, record, meshes, &package.levels[level], &package)
    };
    jobs.par_iter().map(read).collect()
}

/// The whole batch is in one scene or archive, which is the first file of any job that has game files.
fn open(game: Neversoft, written: &Written) -> Result<Package, Diagnostic> {
    let first_file = written.outcomes.iter().find_map(|outcome| match outcome {
        Outcome::Done { files, is_sheet_only: false, .. } => written.files.get_key_value(files.first()?),
        _ => None,
    });
    let (name, bytes) = first_file.ok_or_else(|| Diagnostic::error("only the pass sheet was written"))?;
    let beside = |wanted: &str| {
        Ok(written.files.iter().find(|file| file.0.eq_ignore_ascii_case(wanted)).map(|it| (it.0.clone(), it.1.clone())))
    };
    Package::parse(Path::new(name), bytes.clone(), game.format, beside)
}

fn material(
    job: &Job,
    record: &Record,
    meshes: &[MeshIndex],
    level: &Level,
    package: &Package,
) -> Result<Material, Diagnostic> {
    let mut shapes = Vec::new();
    for &(sector, mesh) in meshes.iter().filter(|_| !record.sequences.is_empty()) {
        shapes.push(level.scene.shapes(sector)?.swap_remove(mesh));
    }
    let dictionary = package.dictionary(level);
    let import = Import { assets: assets(job, record, dictionary), ..Import::default() };
    let context = Context {
        format: level.scene.format,
        names: &Names::default(),
        image: &|id| Some(hex(id)).filter(|path| import.assets.contains_key(path)),
        dictionary: dictionary.map(|dictionary| &**dictionary),
        scene: None,
    };
    // A highlight that the graph says nothing of is the old material's setting, and not part of the match.
    let specular_power =
        if job.material.program.output(Output::Specular).is_some() { record.specular_power } else { 0.0 };
    let record = Record { specular_power, ..record.clone() };
    let (document, _) = graph(&job.name, &record, [0, 1, 2, 3], common_wibble(&Vec::from_iter(&shapes)), &context);
    let placements = job_placements(job).into_iter().map(|placement| placement.unwrap_or(Placement::plain(0)));
    let sets: Vec<_> = placements.map(|placement| (Input::Uv(placement.set), placement.transform)).collect();
    Ok(remap_uv(&import.material(&document)?, &sets))
}

/// Where the graph has only a name, or the dictionary only an id, both sides draw the same stand-in.
fn assets(job: &Job, record: &Record, dictionary: Option<&Arc<Dictionary>>) -> BTreeMap<String, Asset> {
    let images = named_images(job);
    let asset = |id| match (images.get(&id), dictionary.and_then(|it| Some((it.clone(), it.get(id)?.clone())))) {
        (Some((_, pixels, _)), _) if pixels.is_placeholder() => None,
        (_, Some((dictionary, entry))) => Some(Asset::Pixels(Arc::new(move || dictionary.decode(&entry)))),
        (image, None) => {
            let image = image.map(|&(_, pixels, layer)| pixels.image(layer, 0).clone())?;
            Some(Asset::Pixels(Arc::new(move || Ok(image.clone()))))
        }
    };
    record.textures().filter_map(|id| Some((hex(id), asset(id)?))).collect()
}
