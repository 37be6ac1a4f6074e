//! Lines that a graph does not draw, which wait in a game's section of `surface` to be written back.

use std::collections::HashSet;

use fourpass_graph::{Diagnostic, Fields, Settings, Value};
use fourpass_kit::{fields, names};

use crate::texts;
use crate::tokens::checked_line;

/// `section` with the lines of the whole script, and those of each stage by the name of its image.
pub fn store(section: Fields, lines: &[String], stages: &[(&str, Vec<String>)]) -> Fields {
    let records =
        notable(stages, |lines| !lines.is_empty()).map(|(map, lines)| fields!(map: *map, keywords: texts(lines)));
    section.with("keywords", texts(lines)).with("stages", records.map(Value::from).collect::<Vec<_>>())
}

/// The stages that have something to record. Those of one image are told apart by their order, so all of them come.
pub fn notable<'a, 'm, T>(
    stages: &'a [(&'m str, T)],
    is_notable: impl Fn(&T) -> bool,
) -> impl Iterator<Item = &'a (&'m str, T)> {
    let maps: HashSet<_> =
        stages.iter().filter(|(_, stage)| is_notable(stage)).map(|(map, _)| names::key(map)).collect();
    stages.iter().filter(move |(map, _)| maps.contains(&names::key(map)))
}

pub fn lines(settings: Settings, field: &str) -> Result<Vec<String>, Diagnostic> {
    let lines = settings.list(field).iter().filter_map(Value::as_text).map(checked_line);
    lines.filter(|line| line.as_deref() != Ok("")).collect()
}

/// The lines for each of the stages that show `maps`. Those whose image has gone go in the last stage, except
/// those that would hide or move it.
pub fn restore(section: Settings, maps: &[&str]) -> Result<Vec<Vec<String>>, Diagnostic> {
    let (mut restored, mut is_taken) = (vec![Vec::new(); maps.len()], vec![false; maps.len()]);
    for record in section.records("stages").into_iter().rev() {
        let (map, mut lines) = (names::key(record.text("map").unwrap_or_default()), lines(record, "keywords")?);
        let own = (0..maps.len()).rfind(|&place| names::key(maps[place]) == map && !is_taken[place]);
        own.into_iter().for_each(|place| is_taken[place] = true);
        lines.retain(|line| own.is_some() || !matches!(keyword(line).as_str(), "detail" | "tcgen" | "tcmod"));
        if let Some(place) = own.or(maps.len().checked_sub(1)) {
            restored[place].extend(lines);
        }
    }
    Ok(restored)
}

/// The first word of a line, in lower case.
pub fn keyword(line: &str) -> String {
    line.split(' ').next().unwrap_or_default().to_ascii_lowercase()
}
