//! The writer: stacks of passes to scenes, dictionaries and pass sheets.
//!
//! A batch goes into one [`Package`]. Each job is [lowered](lower) to a record, its images get ids in the package's
//! dictionary ([`textures`]), and the record is stored in a [new scene](new_scene) or over an old one ([`patch`]).
//! An edited import keeps its own record if that can be [amended](amend).

mod amend;
mod history;
mod lower;
mod meshes;
mod new_scene;
mod patch;
mod read_back;
mod settings;
mod sheet;
mod textures;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};

use fourpass_graph::Diagnostic;
use fourpass_kit::names::UniqueNames;
use fourpass_kit::{BatchFailure, ExportOptions, Job, Setback, Shipment, Writer};

use self::lower::Lowering;
use self::new_scene::NewScene;
use self::patch::Patch;
pub use self::patch::uv_range;
use self::read_back::UvClaim;
pub use self::read_back::read_back;
use self::textures::Textures;
use crate::Neversoft;
use crate::file_names::dictionary_name;
use crate::format::record::Record;
use crate::lookup::{RecordIndex, address};
use crate::names::hex;
use crate::package::{Level, Package};

pub struct SceneWriter {
    game: Neversoft,
    /// The files that the export starts from. A new scene's are empty, but for the textures that it keeps.
    package: Package,
    destination: Destination,
    /// By the member that holds them, since the scenes of an archive can share a dictionary.
    textures: BTreeMap<usize, Textures>,
    /// The name of the job that has taken each [`address`].
    owners: BTreeMap<String, String>,
    /// The records that the jobs replace.
    replaced: BTreeSet<RecordIndex>,
    sheet_names: UniqueNames,
    /// What concerns the whole package. The first material that goes into it reports them.
    warnings: Vec<Diagnostic>,
    /// Whether any material is more than a pass sheet.
    has_game_files: bool,
}

enum Destination {
    New(NewScene),
    Patch(Patch),
}

impl SceneWriter {
    pub fn open(game: Neversoft, jobs: &[Job], options: &ExportOptions) -> Result<Self, Diagnostic> {
        let mut warnings = Vec::new();
        let (package, destination) = if let Some(file) = &options.into {
            let (package, patch) = Patch::open(game.format, file, &options.destination, &mut warnings)?;
            (package, Destination::Patch(patch))
        } else {
            let (package, scene) = NewScene::open(game.format, jobs, options, &mut warnings)?;
            (package, Destination::New(scene))
        };
        let replaced = jobs.iter().filter_map(|job| package.find(&job.name, &job.document).ok()).collect();
        let (textures, owners, sheet_names) = Default::default();
        Ok(Self {
            game,
            package,
            destination,
            textures,
            owners,
            replaced,
            sheet_names,
            warnings,
            has_game_files: false,
        })
    }
}

impl Writer for SceneWriter {
    /// The record that `--into` replaces. A texture's id depends on the jobs before, so the rest waits for `place`.
    type Record = Option<RecordIndex>;

    fn lower(&self, job: &Job, _: &mut Shipment) -> Result<Self::Record, Setback> {
        let Destination::Patch(_) = self.destination else { return Ok(None) };
        let found = self.package.find(&job.name, &job.document)?;
        let Level { member, scene, .. } = &self.package.levels[found.level];
        if scene.format != self.game.format {
            let (file, actual, wanted) = (member.path.display(), scene.format.name(), self.game.target.name);
            let error = Diagnostic::error(format_args!("{file} is a {actual} file, not a {wanted} one"));
            return Err(error.with_help(format_args!("use `--target {actual}`")).into());
        }
        Ok(Some(found))
    }

    fn place(&mut self, job: &Job, found: Self::Record, shipment: &mut Shipment) -> Result<(), Setback> {
        let (game, at) = (self.game, found.unwrap_or_default());
        let (level, replaced) = (&self.package.levels[at.level], found.map(|at| self.package.record(at)));
        let holder = level.dictionary.as_ref().map_or(&level.member, |file| &file.member);
        let textures =
            self.textures.entry(holder.index).or_insert_with(|| match (&self.destination, &level.dictionary) {
                (Destination::Patch(patch), Some(file)) => {
                    Textures::of(level, patch.spare_textures(&self.package, file, &self.replaced))
                }
                _ => Textures::of(level, BTreeSet::new()),
            });
        let lowered = Lowering { game, job, replaced, level, textures, notes: &mut shipment.notes }.run()?;
        let record = &lowered.record;

        shipment.address = Some(address(at.level, record.id));
        if let Some(other) = self.owners.insert(address(at.level, record.id), job.name.clone()) {
            let error = Diagnostic::error(format!("{other:?} and {:?} are both material {}", job.name, hex(record.id)));
            let help = "the game knows a material only by a checksum, so rename one of them";
            return Err(error.on_field("name").with_help(help).into());
        }
        shipment.passes = job.stack.is_none().then_some(record.passes.len());
        shipment.is_sheet_only = !lowered.unknown_settings.is_empty();

        // An unedited import that is already in the scene needs no sheet.
        let mut is_changed = true;
        if !shipment.is_sheet_only {
            check_for_dictionary(level, record, replaced, textures)?;
            let adds_textures = level.dictionary.is_some() && textures.add_to_dictionary(record);
            self.package.files().into_iter().for_each(|(name, _)| shipment.share_record(name));
            let source;
            match &mut self.destination {
                Destination::New(scene) => {
                    scene.store(job, &lowered)?;
                    source = scene.source_uvs();
                }
                Destination::Patch(patch) => {
                    (is_changed, source) = patch.store(&level.scene, at, job, &lowered, &mut shipment.notes)?;
                    patch.share_history(is_changed || adds_textures, shipment);
                }
            }
            let placements = lowered.placements.clone();
            shipment.evidence.add(UvClaim { level: at.level, material: record.id, placements, source });
            shipment.notes.append(&mut self.warnings);
            self.has_game_files = true;
        } else if let Destination::New(scene) = &mut self.destination {
            // An earlier export of it would be out of date.
            scene.remove(record.id);
        }
        if is_changed || job.is_amended || job.stack.is_some() {
            let place = sheet::Place::of(&self.package, at.level, record.id, &job.name, &mut self.sheet_names);
            sheet::add(shipment, &place, game, job, &lowered, textures);
        }
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        if !self.has_game_files {
            return Ok(());
        }
        files.extend(match self.destination {
            Destination::New(scene) => scene.finish(&self.package, &self.textures)?,
            Destination::Patch(patch) => patch.finish(&self.package, &self.textures)?,
        });
        Ok(())
    }
}

/// Refuses a record that brings a texture to a scene without a dictionary.
fn check_for_dictionary(
    level: &Level,
    record: &Record,
    old: Option<&Record>,
    textures: &Textures,
) -> Result<(), Diagnostic> {
    let was_used = |id| old.into_iter().flat_map(Record::textures).any(|known| known == id);
    if level.dictionary.is_some() || record.textures().all(|id| !textures.pictures.contains_key(&id) || was_used(id)) {
        return Ok(());
    }
    let (missing, file) = (dictionary_name(&level.member.name).unwrap_or_default(), level.member.path.display());
    let cause = format!("the texture dictionary {missing} of {file} is missing or damaged");
    Err(Diagnostic::error(format_args!("{cause}, so no texture can be added")))
}
