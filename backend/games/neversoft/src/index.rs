//! Finding a package's materials by name.

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;

use crate::names::{hex, id_of};
use crate::package::Package;

/// A level of a package, and a record in it.
pub type RecordIndex = (usize, usize);

pub struct Index<'a> {
    package: &'a Package,
    by_id: BTreeMap<u32, Vec<RecordIndex>>,
    by_name: BTreeMap<u32, Vec<RecordIndex>>,
}

impl<'a> Index<'a> {
    pub fn of(package: &'a Package) -> Self {
        let mut index = Self { package, by_id: BTreeMap::new(), by_name: BTreeMap::new() };
        for (level, it) in package.levels.iter().enumerate() {
            for (place, stored) in it.scene.records.iter().enumerate() {
                index.by_id.entry(stored.record.id).or_default().push((level, place));
                index.by_name.entry(stored.record.name).or_default().push((level, place));
            }
        }
        index
    }

    /// Those with this id or, if there are none, this name checksum. `scene` is the end of a member's name.
    pub fn matches(&self, name: &str, scene: Option<&str>) -> Vec<RecordIndex> {
        let scene = scene.filter(|_| self.package.levels.len() > 1).map(|it| it.to_lowercase().replace('\\', "/"));
        let is_in_scene = |&(level, _): &RecordIndex| {
            let member = self.package.names[self.package.levels[level].member].to_lowercase();
            scene.as_ref().is_none_or(|scene| member == *scene || member.ends_with(&format!("/{scene}")))
        };
        let found = [&self.by_id, &self.by_name].into_iter().filter_map(|by| by.get(&id_of(name)));
        let mut found = found.map(|all| all.iter().copied().filter(is_in_scene).collect::<Vec<_>>());
        found.find(|matches| !matches.is_empty()).unwrap_or_default()
    }

    /// The one material of this name. An import knows which of several records with one id it is: the first.
    pub fn find(&self, name: &str, scene: Option<&str>, is_imported: bool) -> Result<RecordIndex, Diagnostic> {
        let mut matches = self.matches(name, scene);
        if is_imported {
            matches
                .dedup_by_key(|&mut (level, place)| (level, self.package.levels[level].scene.records[place].record.id));
        }
        let (file, wanted) = (self.package.path.display(), format!("{name:?} ({})", hex(id_of(name))));
        let error = match matches[..] {
            [only] => return Ok(only),
            [] => {
                let all: Vec<_> = self.by_id.values().flatten().copied().collect();
                let place = scene.map(|scene| format!(" in a scene {scene:?}")).unwrap_or_default();
                Diagnostic::error(format_args!("{file} has no material {wanted}{place}"))
                    .with_help(format_args!("it has {}", self.list(&all, false)))
            }
            _ => {
                Diagnostic::error(format_args!("{file} has several materials {wanted}: {}", self.list(&matches, true)))
                    .with_help(
                        "name one by its id, choose a `scene` under `surface.neversoft`, or edit an import of it",
                    )
            }
        };
        Err(error.on_field("name"))
    }

    fn list(&self, records: &[RecordIndex], with_places: bool) -> String {
        const MOST: usize = 20;
        let describe = |&(level, place): &RecordIndex| {
            let (level, names) = (&self.package.levels[level], &self.package.names);
            let stored = &level.scene.records[place];
            let place = format!(" at offset {} of {}", stored.range.start, names[level.member]);
            hex(stored.record.id) + if with_places { &place } else { "" }
        };
        let listed = records.iter().take(MOST).map(describe).collect::<Vec<_>>().join(", ");
        match records.len() {
            0 => "no materials at all".to_owned(),
            1..=MOST => listed,
            count => format!("{listed} and {} more", count - MOST),
        }
    }
}
