//! What `check`, `export` and `import` print on standard output.

use fourpass_graph::{Diagnostic, Severity};
use fourpass_passes::Mismatch;
use fourpass_workshop::Exported;
use serde_json::{Value, json};

use crate::session::print;

/// One entry of `--json`.
pub fn entry(name: &str, files: &[String], diagnostics: &[Diagnostic]) -> Value {
    let message = |said: &Diagnostic| {
        let severity = match said.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        let file = said.file.as_ref().map(|file| file.to_string_lossy());
        json!({"severity": severity, "file": file, "line": said.line, "node": said.node, "message": said.message, "help": said.help})
    };
    let is_ok = !diagnostics.iter().any(Diagnostic::is_error);
    let files = if is_ok { files } else { &[] };
    json!({"name": name, "ok": is_ok, "files": files, "messages": diagnostics.iter().map(message).collect::<Vec<_>>()})
}

/// The entry of a file that could not be opened.
pub fn unopened(error: &Diagnostic) -> Value {
    let file = error.file.as_deref().and_then(|file| file.file_name()).unwrap_or_default().to_string_lossy();
    entry(file.trim_end_matches(".mat.ron"), &[], std::slice::from_ref(error))
}

pub fn exported(material: &Exported, files: &[String]) -> Value {
    let round = |steps: f64| (steps * 1000.0).round() / 1000.0;
    let error = |error: Option<Mismatch>| error.map(|it| json!({"mean": round(it.mean), "max": round(it.max)}));
    let mut entry = entry(&material.name, files, &material.diagnostics);
    entry["passes"] = json!(material.passes);
    entry["error"] = json!(error(material.error));
    entry["game_error"] = json!(error(material.game_error));
    entry["texture_bytes"] = json!(material.fit.as_ref().map(|fit| fit.texture_bytes));
    entry
}

pub fn print_json(entries: Vec<Value>) {
    print(json!({"materials": entries}));
}

/// The passes of a material that fits, and its error.
pub fn print_passes(material: &Exported) {
    let steps = |error: Mismatch| format!("mean {:.2}, max {:.0}", error.mean, error.max);
    let mut line = match &material.fit {
        Some(fit) => format!(
            "{}: {} of {} passes, {} KiB of textures",
            material.name,
            fit.passes,
            fit.max_passes,
            fit.texture_bytes.div_ceil(1024)
        ),
        None => format!("{}: unedited, written as it was imported", material.name),
    };
    line.extend(material.error.map(|error| format!("; error {} of 255", steps(error))));
    let in_game = material.game_error.filter(|it| material.error.is_some_and(|error| it.mean > error.mean + 0.05));
    line.extend(in_game.map(|error| format!(" ({} with the game's compression and tables)", steps(error))));
    print(line);
    let Some(fit) = &material.fit else { return };
    let numbered = fit.stack.passes.iter().enumerate().map(|(index, pass)| ((index + 1).to_string(), pass));
    let row = |(label, pass): (String, &fourpass_passes::Pass)| {
        let [texture, blend, motion] = pass.summary();
        let more = if pass.nodes.len() > 6 { format!(" and {} more", pass.nodes.len() - 6) } else { String::new() };
        [label, texture, blend, motion, pass.nodes[..pass.nodes.len().min(6)].join(", ") + &more]
    };
    let heading = ["pass", "texture", "blend", "motion", "nodes"].map(str::to_owned);
    let passes = numbered.chain(fit.stack.extras.iter().map(|(output, pass)| (output.name().to_owned(), pass)));
    let rows: Vec<_> = std::iter::once(heading).chain(passes.map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in &rows {
        let cells: String =
            row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", width(column))).collect();
        print(cells.trim_end());
    }
}
