//! Keeps the files that a material names within reach when the material moves.

use std::path::{Component, Path, PathBuf};

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Document, Field, Fields, Kind, PathKind, Value, is_builtin};

/// An absolute path with no `.` or `..`, whether or not the file exists.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part != Component::ParentDir {
            tidy.push(part);
            continue;
        }
        // Above a symbolic link lies the parent of what it points to.
        // Windows goes by the letter instead.
        if cfg!(unix) && tidy.is_symlink() {
            tidy = std::fs::canonicalize(&tidy).unwrap_or(tidy);
        }
        tidy.pop();
    }
    tidy
}

/// How a material in `folder` names `file`. With no folder, the name is absolute.
pub fn written(file: &Path, folder: Option<&Path>) -> String {
    let file = tidy(file);
    let leads_there = |folder: &Path, path: &PathBuf| tidy(&folder.join(path)) == file;
    let relative =
        folder.and_then(|folder| pathdiff::diff_paths(&file, tidy(folder)).filter(|path| leads_there(folder, path)));
    relative.unwrap_or(file).to_string_lossy().replace('\\', "/")
}

/// The name of `file` without its ending, which for our own files is a double one.
pub fn stem(file: &Path) -> String {
    let stem = Path::new(file.file_stem().unwrap_or_default());
    let stem = if has_extension(stem, &["mat", "model", "group"]) { stem.with_extension("") } else { stem.to_owned() };
    stem.to_string_lossy().into_owned()
}

/// `file`, and those beside it whose names count on from the number that ends its own.
pub fn sequence(file: &Path) -> impl Iterator<Item = PathBuf> {
    let stem = file.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let (name, digits) = stem.split_at(stem.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
    let numbers = digits.parse::<u32>().into_iter().flat_map(|first| u64::from(first) + 1..);
    let numbered = numbers.map(move |number| {
        let extension = file.extension().unwrap_or_default().display();
        file.with_file_name(format!("{name}{number:0width$}.{extension}", width = digits.len()))
    });
    std::iter::once(file.to_owned()).chain(numbered.take_while(|file| file.is_file()))
}

/// Passes each path in the document's nodes through `change`, which is given the file that it leads to.
/// `None` leaves a path as it is written.
pub fn rewrite(document: &mut Document, mut change: impl FnMut(PathBuf, PathKind) -> Option<String>) {
    let before = document.clone();
    let mut change =
        |text: &str, kind| change(tidy(&before.folder().join(text)), kind).unwrap_or_else(|| text.to_owned());
    for (node, definition) in before.nodes().filter_map(|node| Some((node, node.definition?))) {
        let fields = in_fields(&node.fields, definition.fields, &mut change);
        for (name, value) in fields.iter().filter(|&(name, value)| node.fields.get(name) != Some(value)) {
            // A path is no link, so this cannot be refused.
            _ = document.set(&node.id, name, value.clone());
        }
    }
}

type Change<'a> = dyn FnMut(&str, PathKind) -> String + 'a;

fn in_fields(fields: &Fields, definitions: &[Field], change: &mut Change) -> Fields {
    let rewritten = |(name, value): (&str, &Value)| match Field::find(definitions, name) {
        Some(field) => (name.to_owned(), in_value(value, field.kind, change)),
        None => (name.to_owned(), value.clone()),
    };
    fields.iter().map(rewritten).collect()
}

fn in_value(value: &Value, kind: Kind, change: &mut Change) -> Value {
    match (kind, value) {
        (Kind::Path(PathKind::Material), Value::Text(text)) if is_builtin(text) => value.clone(),
        (Kind::Path(kind), Value::Text(text)) if kind != PathKind::Game && !text.is_empty() => {
            change(text, kind).into()
        }
        (Kind::List(&item), Value::List(items)) => {
            Value::List(items.iter().map(|value| in_value(value, item, change)).collect())
        }
        (Kind::Record(definitions), Value::Record(fields)) => in_fields(fields, definitions, change).into(),
        _ => value.clone(),
    }
}
