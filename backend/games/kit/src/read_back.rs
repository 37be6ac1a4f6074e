//! What the game would draw from the written bytes. It is an import of files that are still in memory.

use std::collections::{BTreeMap, HashMap};

use fourpass_graph::ir::TextureKind;
use fourpass_graph::{Diagnostic, Document};
use fourpass_render::Material;
use rayon::prelude::*;

use crate::files::Files;
use crate::importer::ReadBack;
use crate::{Game, Import, Imported, Importer, Job, Shipment, Written, names};

/// A job that was written.
struct Sought<'a> {
    /// Among the jobs.
    place: usize,
    job: &'a Job,
    /// The [`names::key`] of what the reader calls it.
    name: String,
    files: &'a [String],
}

/// What the game would draw for each job: [`Game::read_back`], unless a game adds to it.
pub fn import_written<G: Game + ?Sized>(
    game: &G,
    jobs: &[Job],
    written: &Written,
) -> Vec<Result<Material, Diagnostic>> {
    // A file that holds many materials is read once.
    let mut by_file = BTreeMap::<&str, Vec<Sought>>::new();
    for (place, (job, outcome)) in jobs.iter().zip(&written.outcomes).enumerate() {
        if let Ok(Shipment { name, address, files, is_sheet_only: false, .. }) = outcome {
            let name = names::key(address.as_ref().unwrap_or(name));
            by_file.entry(&files[0]).or_default().push(Sought { place, job, name, files });
        }
    }
    let files = Files::in_memory(&written.files);
    let read: Vec<_> = by_file.par_iter().flat_map(|(file, sought)| read_file(game, &files, file, sought)).collect();
    let mut drawn = vec![Err(Diagnostic::error("no game file was written for it")); jobs.len()];
    for (place, material) in read {
        drawn[place] = material;
    }
    drawn
}

/// What is drawn for each of the materials in one file, with its place among the jobs.
fn read_file<G: Game + ?Sized>(
    game: &G,
    files: &Files,
    file: &str,
    sought: &[Sought],
) -> Vec<(usize, Result<Material, Diagnostic>)> {
    let images = sought.iter().flat_map(|material| material.job.images()).filter(|image| image.pixels().is_some());
    let stand_ins = images.filter_map(|image| Some(game.image_key(image.game_path()?))).collect();
    let wanted = sought.iter().map(|material| material.name.clone()).collect();
    let files_of = sought.iter().map(|material| (material.name.clone(), material.files)).collect();
    let import = Importer::read_back(game, file, &ReadBack { files, wanted, stand_ins, files_of });
    let by_name: HashMap<_, _> = import.materials.iter().rev().map(|read| (names::key(&read.name), read)).collect();
    let draw = |material: &Sought| {
        let document = graph_of(by_name.get(&material.name).copied(), &import)?;
        drawn_for(material.job, game, &import, document)
    };
    sought.par_iter().map(|material| (material.place, draw(material))).collect()
}

fn graph_of<'a>(read: Option<&'a Imported>, import: &Import) -> Result<&'a Document, Diagnostic> {
    read.and_then(|read| read.document.as_ref()).ok_or_else(|| {
        let mut messages = read.into_iter().flat_map(|read| &read.diagnostics).chain(&import.diagnostics);
        let cause = messages.find(|said| said.is_error()).map_or("it is not in them", |error| &error.message);
        Diagnostic::error(format_args!("the written files cannot be read back: {cause}"))
    })
}

/// A graph that was read back for `job`, ready to draw. An image that the game has already was not written, so the
/// job's image of the same name stands in for it.
pub fn drawn_for<G: Game + ?Sized>(
    job: &Job,
    game: &G,
    import: &Import,
    document: &Document,
) -> Result<Material, Diagnostic> {
    let own_images = job.images();
    let mut drawn = import.material_with(document, |wanted| {
        let key = game.image_key(wanted.game_path.as_ref()?);
        let namesakes = own_images.iter().filter(|own| own.game_path().is_some_and(|path| game.image_key(path) == key));
        // The later frames of an animation have been resampled to the size of its first.
        namesakes.filter(|own| own.pixels().is_some()).min_by_key(|own| own.layer).copied()
    })?;
    // A video is copied as it is, and cannot be decoded from memory. Those that had no name are paired in order.
    let mut videos = own_images.iter().filter(|own| own.kind == TextureKind::Video && own.game_path().is_none());
    for ((wanted, _), pixels) in drawn.program.textures.iter().zip(&mut drawn.textures) {
        if wanted.kind == TextureKind::Video
            && pixels.is_placeholder()
            && let Some(own) = videos.next()
        {
            *pixels = own.texture.clone();
        }
    }
    Ok(drawn)
}
