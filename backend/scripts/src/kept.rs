//! Lines that a graph does not draw, which wait in a game's section of `surface` to be written back.

use fourpass_graph::{Diagnostic, Fields, Settings, Value};

use crate::drawing::{fields, texts};
use crate::paths;
use crate::tokens::checked_line;

/// `section` with the lines of the whole script, and those of each stage by the name of its image.
pub fn store<'a>(section: Fields, lines: &[String], stages: impl Iterator<Item = (&'a str, &'a [String])>) -> Fields {
    let stages = stages.filter(|(_, lines)| !lines.is_empty());
    let stages: Vec<Value> = stages.map(|(map, lines)| fields!(map: map, keywords: texts(lines)).into()).collect();
    section.with("keywords", texts(lines)).with("stages", stages)
}

pub fn lines(settings: Settings, field: &str) -> Result<Vec<String>, Diagnostic> {
    let lines = settings.list(field).iter().filter_map(Value::as_text).map(checked_line);
    lines.filter(|line| line.as_deref() != Ok("")).collect()
}

/// The lines for each of the stages that show `maps`. Those whose image has gone go in the last stage, except
/// `detail`, which would hide it.
pub fn restore(section: Settings, maps: &[&str]) -> Result<Vec<Vec<String>>, Diagnostic> {
    let mut restored = vec![Vec::new(); maps.len()];
    for record in section.records("stages").into_iter().rev() {
        let (map, mut lines) = (paths::key(record.text("map").unwrap_or_default()), lines(record, "keywords")?);
        let own = (0..maps.len()).rfind(|&place| paths::key(maps[place]) == map && restored[place].is_empty());
        lines.retain(|line| own.is_some() || line != "detail");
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
