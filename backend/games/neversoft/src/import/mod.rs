//! Scenes to graphs and images.

mod graph;
mod surface;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Value};
use fourpass_kit::{Asset, Import, ImportOptions, Imported};
use rayon::prelude::*;

pub use self::graph::{Context, graph};
use crate::file_names::{self, FileKind, dictionary_name, file_name};
use crate::format::Format;
use crate::format::dictionary::Dictionary;
use crate::format::record::{MAX_PASSES, Record, mode};
use crate::format::scene::{MeshIndex, Scene, Stored};
use crate::format::shape::Shape;
use crate::names::{Names, file_stem, hex};
use crate::origin::Origin;
use crate::package::{Level, Package};
use crate::target::RETHAWED;
use crate::uv::{Signature, same_set, set_or_first};

pub fn import(paths: &[PathBuf], roots: &[PathBuf], options: &ImportOptions) -> Import {
    let mut importer = Importer::default();
    match options.list(&crate::names::LIST).filter(|_| !paths.is_empty()).map(Names::read).transpose() {
        Ok(names) => importer.names = names.unwrap_or_default(),
        Err(error) => return Import { diagnostics: vec![error], ..Import::default() },
    }
    let key = |path: &Path| path.to_string_lossy().to_lowercase();
    let is_scene = |path: &&PathBuf| FileKind::of(&file_name(path)) == Some(FileKind::Scene);
    let paired: BTreeSet<_> = paths.iter().filter(is_scene).filter_map(|path| dictionary_name(&key(path))).collect();
    for path in paths.iter().filter(|path| !paired.contains(&key(path))) {
        match Package::open(path, Format::Thug2) {
            // A game's folder holds many archives of other things.
            Ok(package) => importer.add_package(&package, !roots.iter().any(|root| path.starts_with(root))),
            Err(error) => importer.import.diagnostics.push(error),
        }
    }
    let is_list_idle = !importer.ids.is_empty() && !importer.ids.iter().any(|&id| importer.names.has(id));
    if let Some(list) = options.list(&crate::names::LIST).filter(|_| is_list_idle) {
        let warning = Diagnostic::warning("this list names none of the materials and textures").in_file(list);
        importer
            .import
            .diagnostics
            .push(warning.with_help("write a name on each line, alone or as `0x04cceb25 water`"));
    }
    importer.import
}

/// Hands out names that differ even where case does not count.
#[derive(Default)]
struct Unique(BTreeMap<String, usize>);

impl Unique {
    fn claim(&mut self, name: &str) -> String {
        let stem = file_stem(name);
        let count = self.0.entry(stem.to_lowercase()).or_default();
        *count += 1;
        // A stem holds no dot, so this is nobody else's.
        if *count == 1 { stem } else { format!("{stem}.{count}") }
    }
}

#[derive(Default)]
struct Importer {
    import: Import,
    names: Names,
    folders: Unique,
    /// Of every material and texture so far.
    ids: Vec<u32>,
}

impl Importer {
    fn add_package(&mut self, package: &Package, was_named: bool) {
        self.import.diagnostics.extend(package.problems.iter().cloned());
        let records = package.levels.iter().flat_map(|level| &level.scene.records);
        self.ids.extend(records.flat_map(|stored| [stored.record.id, stored.record.name]));
        self.ids.extend(package.dictionaries.values().flat_map(|it| &it.entries).map(|entry| entry.id));
        package.levels.iter().for_each(|level| self.add_level(package, level));
        let paired: BTreeSet<_> = package.levels.iter().filter_map(|level| level.dictionary).collect();
        for (&member, dictionary) in package.dictionaries.iter().filter(|(member, _)| !paired.contains(member)) {
            let folder = self.folders.claim(file_names::stem(&package.names[member]));
            self.add_images(&folder, dictionary, &package.member_path(member));
        }
        if was_named && package.levels.is_empty() && package.dictionaries.is_empty() && package.problems.is_empty() {
            self.import
                .diagnostics
                .push(Diagnostic::error("this archive holds no scene or texture").in_file(&package.path));
        }
    }

    /// Returns the path of each, from `folder`.
    fn add_images(&mut self, folder: &str, dictionary: &Arc<Dictionary>, file: &Path) -> BTreeMap<u32, String> {
        let (mut stems, mut paths) = (Unique::default(), BTreeMap::new());
        for entry in &dictionary.entries {
            paths.entry(entry.id).or_insert_with(|| {
                self.import.diagnostics.extend(self.names.collision(entry.id));
                let path = format!("textures/{}.png", stems.claim(&self.names.label([entry.id])));
                self.import.sources.insert(format!("{folder}/{path}"), file.to_owned());
                let (dictionary, entry, file) = (dictionary.clone(), entry.clone(), file.to_owned());
                let pixels = move || dictionary.decode(&entry).map_err(|error| error.in_file(&file));
                self.import.assets.insert(format!("{folder}/{path}"), Asset::Pixels(Arc::new(pixels)));
                path
            });
        }
        paths
    }

    fn add_level(&mut self, package: &Package, level: &Level) {
        let (scene, name, file) = (&level.scene, &package.names[level.member], package.member_path(level.member));
        let folder = self.folders.claim(file_names::stem(name));
        let dictionary = package.dictionary(level);
        let images = (dictionary.zip(level.dictionary))
            .map(|(dictionary, member)| self.add_images(&folder, dictionary, &package.member_path(member)))
            .unwrap_or_default();
        let mut warnings = Vec::new();
        if dictionary.is_none() && scene.records.iter().any(|stored| stored.record.textures().next().is_some()) {
            let expected = dictionary_name(name).unwrap_or_default();
            warnings.push(format!("its texture dictionary {expected} is missing, so the materials have no images"));
        }
        let (shapes, mut stems) = (readable_shapes(scene, &mut warnings), Unique::default());
        let wanted: Vec<_> = (used_records(scene, &mut warnings).into_iter())
            .map(|record| (record, stems.claim(&self.names.label([record.id, record.name]))))
            .collect();
        let (users, names) = (scene.users(), &self.names);
        let context = Context {
            format: scene.format,
            names,
            image: &|id| images.get(&id).cloned(),
            dictionary: dictionary.map(|dictionary| &**dictionary),
            scene: (package.levels.len() > 1).then_some(name),
        };
        let materials = wanted.into_par_iter().map(|(record, stem)| {
            let meshes = users.get(&record.id).map_or(&[][..], Vec::as_slice);
            let own: Vec<_> = meshes.iter().filter_map(|&(sector, mesh)| shapes[sector].get(mesh)).collect();
            let mut sectors: Vec<_> = meshes.iter().map(|&(sector, _): &MeshIndex| scene.sectors[sector].id).collect();
            sectors.dedup();
            let mut imported = import_record(record, &own, &sectors, &context);
            imported.document.iter_mut().for_each(|it| it.path = Some(format!("{folder}/{stem}.mat.ron").into()));
            for said in &mut imported.diagnostics {
                (said.file, said.message) = (Some(file.clone()), format!("{}: {}", imported.name, said.message));
            }
            imported
        });
        self.import.materials.par_extend(materials);
        self.import.diagnostics.extend(warnings.into_iter().map(|warning| Diagnostic::warning(warning).in_file(&file)));
    }
}

/// By sector. A damaged one has none.
fn readable_shapes(scene: &Scene, warnings: &mut Vec<String>) -> Vec<Vec<Shape>> {
    let sectors: Vec<_> = (0..scene.sectors.len()).into_par_iter().map(|sector| scene.shapes(sector)).collect();
    warnings.extend(sectors.iter().filter_map(|sector| Some(sector.as_ref().err()?.to_string())));
    sectors.into_iter().map(Result::unwrap_or_default).collect()
}

/// The first of each id.
fn used_records<'a>(scene: &'a Scene, warnings: &mut Vec<String>) -> Vec<&'a Record> {
    let (mut first_at, mut used) = (BTreeMap::new(), Vec::new());
    for Stored { record, range } in &scene.records {
        let first = *first_at.entry(record.id).or_insert(range.start);
        if first == range.start {
            used.push(record);
        } else {
            let (id, at) = (hex(record.id), range.start);
            warnings.push(format!("the materials at offsets {first} and {at} are both {id}; the game uses the first"));
        }
    }
    used
}

fn import_record(record: &Record, shapes: &[&Shape], sectors: &[u32], context: &Context) -> Imported {
    let (name, format) = (context.names.spell(record.id), context.format);
    let (sets, signature) = (first_equal_sets(shapes), Signature::of(shapes.iter().map(|shape| &shape.uvs[..])));
    let (mut document, mut diagnostics) = graph(&name, record, sets, common_wibble(shapes), context);
    diagnostics.extend(context.names.collision(record.id));
    for id in BTreeSet::from_iter(record.textures()) {
        if context.dictionary.is_some_and(|dictionary| dictionary.get(id).is_none()) {
            diagnostics.push(Diagnostic::warning(format_args!("texture {} is not in the dictionary", hex(id))));
        }
    }
    let multiplies = record.passes[1..].iter().any(|pass| matches!(pass.mode, mode::MODULATE_COLOR | mode::OVERLAY));
    let game = if format == Format::Thaw && multiplies { RETHAWED.name } else { format.name() };
    let shapes = sectors.iter().map(|&id| Value::from(context.names.spell(id))).collect();
    document.header.set("origin", Origin { record: record.clone(), format, sets, signature }.to_fields(game, shapes));
    Imported { name, document: Some(document), diagnostics }
}

/// Layers on one set can be merged and taken to other games, so a set that repeats an earlier one is read as that.
fn first_equal_sets(shapes: &[&Shape]) -> [u8; MAX_PASSES] {
    let are_equal = |a, b| shapes.iter().all(|it| same_set(set_or_first(&it.uvs, a), set_or_first(&it.uvs, b)));
    std::array::from_fn(|set| {
        (0..set).find(|&earlier| !shapes.is_empty() && are_equal(earlier, set)).unwrap_or(set) as u8
    })
}

/// The colour wibble that every vertex has, counted from 1; else 0.
pub fn common_wibble(shapes: &[&Shape]) -> u8 {
    let first = shapes.first().and_then(|shape| shape.wibble.first()).copied().unwrap_or(0);
    let is_common = |shape: &&Shape| !shape.wibble.is_empty() && shape.wibble.iter().all(|&index| index == first);
    if shapes.iter().all(is_common) { first } else { 0 }
}
