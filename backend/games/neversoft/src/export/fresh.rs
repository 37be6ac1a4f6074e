//! A new scene, in which each material lies on a quad or a copy of the user's mesh.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_kit::{ExportOptions, Job, Written};

use super::Claims;
use super::draft::{Draft, Halt, wants_full_bright};
use super::sheet::Sheets;
use super::textures::Textures;
use crate::file_names::{dictionary_name, scene_name};
use crate::format::dictionary::Dictionary;
use crate::format::record::Record;
use crate::format::scene::{Piece, Scene};
use crate::format::shape::Shape;
use crate::format::{Format, checksum};
use crate::names::{file_stem, id_of};
use crate::package::Package;
use crate::{Neversoft, mesh, uv};

/// The stem of the files of a batch that was given none.
const BATCH: &str = "materials";

/// A material of the scene, with its sectors.
struct Item {
    record: Record,
    pieces: Vec<Piece>,
}

fn sector_id(material: u32, part: usize) -> u32 {
    checksum(&format!("fourpass_{material:08x}_{part}"))
}

fn stem(jobs: &[Job], options: &ExportOptions) -> String {
    match (&options.bundle, jobs) {
        (Some(stem), _) => stem.split('.').map(file_stem).collect::<Vec<_>>().join("."),
        (None, [only]) if !options.is_batch => file_stem(only.document.stem()),
        (None, _) => BATCH.to_owned(),
    }
}

/// What a scene starts with.
#[derive(Default)]
struct Earlier {
    items: Vec<Item>,
    /// The textures of the items that stay.
    dictionary: Option<Arc<Dictionary>>,
}

impl Earlier {
    /// `None` if the scene is not an export for this game. One that is, but has lost its textures, is refused.
    fn read(path: &Path, format: Format, jobs: &[Job]) -> Result<Option<Self>, Diagnostic> {
        let refuse = |cause: &str| {
            Diagnostic::error(format_args!("this bundle cannot be added to: {cause}"))
                .in_file(path)
                .with_help("delete it and export all of its materials again, or name another with `--bundle`")
        };
        let package = Package::open(path, format).map_err(|_| refuse("it or its dictionary is damaged"))?;
        let Some(items) = own_items(&package, format) else { return Ok(None) };
        let replaced: BTreeSet<_> = jobs.iter().map(|job| id_of(&job.name)).collect();
        let kept = items.iter().map(|item| &item.record).filter(|record| !replaced.contains(&record.id));
        let ids: BTreeSet<_> = kept.flat_map(Record::textures).collect();
        if ids.is_empty() {
            return Ok(Some(Self { items, dictionary: None }));
        }
        let dictionary = package.dictionaries.values().next().ok_or_else(|| refuse("its dictionary is missing"))?;
        let entries = dictionary.entries.iter().filter(|entry| ids.contains(&entry.id));
        let entries: Vec<_> = entries.map(|entry| &dictionary.bytes[entry.range.clone()]).collect();
        let bytes = Dictionary::empty(format).extended(&entries)?;
        let dictionary = Dictionary::parse(bytes).map_err(|_| refuse("its dictionary is another game's"))?;
        Ok(Some(Self { items, dictionary: Some(Arc::new(dictionary)) }))
    }
}

pub fn write(game: Neversoft, jobs: &[Job], options: &ExportOptions) -> Result<Written, Diagnostic> {
    let format = game.format;
    let scene_file = scene_name(&stem(jobs, options), format);
    let game_files = [scene_file.clone(), dictionary_name(&scene_file).unwrap_or_default()];
    let shapes = options.mesh.as_ref().map_or_else(|| vec![mesh::quad(format)], |it| mesh::shapes(it, format));
    if shapes.is_empty() {
        return Err(Diagnostic::error("the mesh has no triangles"));
    }
    let path = options.destination.join(&scene_file);
    let is_shared = options.bundle.is_some() || options.is_batch || jobs.len() > 1;
    let earlier =
        if is_shared && path.exists() { Earlier::read(&path, format, jobs)? } else { Some(Earlier::default()) };
    let mut loss = earlier.is_none().then(|| {
        Diagnostic::warning(format_args!("{} is replaced whole: it is not an export for this game", path.display()))
    });
    let Earlier { mut items, dictionary } = earlier.unwrap_or_default();
    let mut places: BTreeMap<_, _> = items.iter().enumerate().map(|(place, item)| (item.record.id, place)).collect();
    let (mut textures, mut claims) = (Textures::new(format, dictionary), Claims::default());
    let mut draft = |job| {
        let mut draft = Draft::new(game, job, None, &mut textures)?;
        claims.claim(0, draft.record.id, job)?;
        if draft.unknown.is_empty() {
            let place = *places.entry(draft.record.id).or_insert(items.len());
            if format == Format::Thaw && place >= u16::MAX.into() {
                return Err(Diagnostic::error("a THAW scene can hold 65535 materials").into());
            }
            let item = Item { record: draft.record.clone(), pieces: pieces(job, &draft, &shapes, place, format) };
            if place == items.len() {
                items.push(item)
            } else {
                items[place] = item
            }
            draft.notes.extend(loss.take());
        }
        Ok::<_, Halt>(draft)
    };
    let drafts: Vec<_> = jobs.iter().map(&mut draft).collect();

    // An earlier export of a material that now has only a sheet would be out of date.
    let stale: BTreeSet<_> =
        drafts.iter().flatten().filter(|it| !it.unknown.is_empty()).map(|it| it.record.id).collect();
    items.retain(|item| !stale.contains(&item.record.id));
    let has_game_files = drafts.iter().flatten().any(|draft| draft.unknown.is_empty());
    let mut sheets = Sheets::default();
    let outcome = |(job, draft): (_, Result<_, Halt>)| {
        draft.map_or_else(Into::into, |draft| sheets.add(game, job, draft, &textures, &game_files))
    };
    let outcomes = jobs.iter().zip(drafts).map(outcome).collect();
    let mut files = sheets.into_files();
    if has_game_files {
        let dictionary = textures.extended(items.iter().flat_map(|item| item.record.textures()))?;
        let (records, pieces): (Vec<_>, Vec<_>) = items.into_iter().map(|item| (item.record, item.pieces)).unzip();
        let scene = Scene::write(format, &records, &pieces.concat());
        files
            .extend(game_files.into_iter().zip([scene, dictionary.unwrap_or_else(|| textures.existing.bytes.clone())]));
    }
    Ok(Written { files, outcomes })
}

/// The materials of an earlier export. `None` if the scene is somebody else's.
fn own_items(package: &Package, format: Format) -> Option<Vec<Item>> {
    let scene = package.levels.first().map(|level| &level.scene).filter(|scene| scene.format == format)?;
    let mut pieces = BTreeMap::<_, Vec<_>>::new();
    for (index, sector) in scene.sectors.iter().enumerate() {
        let ([mesh], Some(shape)) = (&sector.meshes[..], scene.shapes(index).ok()?.pop()) else { return None };
        let own = pieces.entry(mesh.material).or_default();
        if sector.id != sector_id(mesh.material, own.len()) {
            return None;
        }
        own.push(Piece { id: sector.id, material: mesh.material, shape });
    }
    let item = |record: &Record| Some(Item { record: record.clone(), pieces: pieces.remove(&record.id)? });
    scene.records.iter().map(|stored| &stored.record).map(item).collect()
}

/// The copies stand in a row.
fn pieces(job: &Job, draft: &Draft, shapes: &[Shape], place: usize, format: Format) -> Vec<Piece> {
    let across = || shapes.iter().flat_map(|shape| &shape.positions).map(|position| position[0]);
    let width = across().fold(f32::MIN, f32::max) - across().fold(f32::MAX, f32::min);
    let piece = |(part, shape): (usize, &Shape)| {
        let (mut shape, count) = (shape.clone(), shape.positions.len());
        shape.positions.iter_mut().for_each(|position| position[0] += 1.5 * width * place as f32);
        shape.uvs = uv::placed(&shape.uvs, count, &draft.placements);
        shape.uvs.truncate(draft.placements.len());
        if wants_full_bright(job) {
            shape.colors.fill(format.neutral_color());
        }
        if draft.wibble != 0 {
            shape.wibble = vec![draft.wibble; count];
        }
        Piece { id: sector_id(draft.record.id, part), material: draft.record.id, shape }
    };
    shapes.iter().enumerate().map(piece).collect()
}
