//! Finding a package's materials by name.

use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::names::key;
use fourpass_nodes::games::neversoft::SECTION;

use crate::format::record::Record;
use crate::names::{hex, id_of};
use crate::origin::ImportedRecord;
use crate::package::Package;

/// A level of a package, and the place of a record in its scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordIndex {
    pub level: usize,
    pub place: usize,
}

/// What the writer and the reader call a material between themselves. An id is not enough, since several scenes of an
/// archive can have it.
pub fn address(level: usize, id: u32) -> String {
    format!("{level}/{}", hex(id))
}

impl Package {
    pub fn record(&self, at: RecordIndex) -> &Record {
        &self.levels[at.level].scene.records[at.place].record
    }

    /// Of every record.
    pub fn record_indices(&self) -> impl Iterator<Item = RecordIndex> {
        let counts = self.levels.iter().map(|level| level.scene.records.len()).enumerate();
        counts.flat_map(|(level, count)| (0..count).map(move |place| RecordIndex { level, place }))
    }

    /// Those with this id or, if there are none, this name checksum. `scene` is the end of a member's name.
    pub fn matches(&self, name: &str, scene: Option<&str>) -> Vec<RecordIndex> {
        let checksum = id_of(name);
        let mut matches = self.by_checksum.get(&checksum).cloned().unwrap_or_default();
        if let Some(scene) = scene.filter(|_| self.levels.len() > 1) {
            let ending = format!("/{}", key(scene));
            matches.retain(|at| format!("/{}", key(&self.levels[at.level].member.name)).ends_with(&ending));
        }
        if matches.iter().any(|&at| self.record(at).id == checksum) {
            matches.retain(|&at| self.record(at).id == checksum);
        }
        matches
    }

    /// The one material that a graph of this name replaces.
    pub fn find(&self, name: &str, document: &Document) -> Result<RecordIndex, Diagnostic> {
        let surface = document.surface();
        let scene = surface.section(&SECTION).text("scene");
        let mut matches = self.matches(name, scene);
        // An import knows which of several records with one id it is: the first.
        if ImportedRecord::of(document).is_some() {
            matches.dedup_by_key(|&mut at| (at.level, self.record(at).id));
        }
        let (file, wanted) = (self.path.display(), format!("{name:?} ({})", hex(id_of(name))));
        let (cause, help) = match matches[..] {
            [only] => return Ok(only),
            [] => {
                let records = self.levels.iter().flat_map(|level| &level.scene.records);
                let mut ids: Vec<_> = records.map(|stored| hex(stored.record.id)).collect();
                ids.sort();
                let place = scene.map(|scene| format!(" in a scene {scene:?}")).unwrap_or_default();
                (format!("{file} has no material {wanted}{place}"), format!("it has {}", listed(&ids)))
            }
            _ => {
                let places: Vec<_> = matches.iter().map(|&at| self.describe(at)).collect();
                let help = "name one by its id, choose a `scene` under `surface.neversoft`, or edit an import of it";
                (format!("{file} has several materials {wanted}: {}", listed(&places)), help.to_owned())
            }
        };
        Err(Diagnostic::error(cause).with_help(help).on_field("name"))
    }

    fn describe(&self, at: RecordIndex) -> String {
        let level = &self.levels[at.level];
        let stored = &level.scene.records[at.place];
        format!("{} at offset {} of {}", hex(stored.record.id), stored.range.start, level.member.name)
    }
}

fn listed(materials: &[String]) -> String {
    const MOST: usize = 20;
    match materials.len() {
        0 => "no materials at all".to_owned(),
        1..=MOST => materials.join(", "),
        count => format!("{} and {} more", materials[..MOST].join(", "), count - MOST),
    }
}
