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
    print(format_args!("{}: {}", material.name, material.verdict()));
    let rows = material.table();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    for row in &rows {
        let cells: String =
            row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", width(column))).collect();
        print(cells.trim_end());
    }
}
