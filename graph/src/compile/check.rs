//! Holds written values to their definitions.

use crate::{Diagnostic, Field, Fields, Kind, PortType, Value, Vector};

/// Reports each field that is unknown, repeated or of the wrong kind. `extra` defines names beyond
/// `definitions`. A diagnostic's field is a dotted path that starts with `prefix`.
pub fn fields(
    given: &Fields,
    definitions: &[Field],
    extra: &dyn Fn(&str) -> Option<Kind>,
    prefix: &str,
    errors: &mut Vec<Diagnostic>,
) {
    for (place, (name, given_value)) in given.iter().enumerate() {
        let path = || format!("{prefix}{name}");
        if given.iter().take(place.min(256)).any(|(earlier, _)| earlier == name) {
            errors.push(Diagnostic::error(format_args!("`{}` is given twice", path())).on_field(&path()));
        }
        match Field::find(definitions, name).map(|field| field.kind).or_else(|| extra(name)) {
            Some(kind) => value(given_value, kind, &path, errors),
            None => errors.push(
                Diagnostic::error(format_args!("there is no field `{}`", path()))
                    .on_field(&path())
                    .suggesting(name, definitions.iter().map(|field| field.name)),
            ),
        }
    }
}

fn value(given: &Value, kind: Kind, path: &dyn Fn() -> String, errors: &mut Vec<Diagnostic>) {
    let error = |wanted: &str| {
        let shown: String = given.to_string().chars().take(60).collect();
        Diagnostic::error(format_args!("`{}` takes {wanted}, not {shown}", path())).on_field(&path())
    };
    let fits = |ty: PortType, vector: &Vector| ty.accepts(vector.width()).is_ok();
    let found = match (kind, given) {
        (_, Value::Number(vector)) if !vector.parts().iter().all(|&part| (part as f32).is_finite()) => {
            error("finite numbers")
        }
        (Kind::Port(ty, _) | Kind::Constant(ty, _), Value::Number(vector)) if fits(ty, vector) => return,
        (Kind::Port(..) | Kind::Text | Kind::Path(_), Value::Text(_)) | (Kind::Flag(_), Value::Bool(_)) => return,
        (Kind::Port(ty, _), Value::Word(word)) => error(&format!("{} or a link", ty.describe()))
            .with_help(format_args!("a link is written in quotes: \"{word}\"")),
        (Kind::Port(ty, _), _) => error(&format!("{} or a link", ty.describe())),
        (Kind::Constant(ty, _), _) => error(ty.describe()),
        (Kind::Whole { min, max, .. }, _) => match given.as_vector().as_ref().map(Vector::parts) {
            Some(&[n]) if n.fract() == 0.0 && (min as f64..=max as f64).contains(&n) => return,
            _ => error(&format!("a whole number from {min} to {max}")),
        },
        (Kind::Flag(_), _) => error("true or false"),
        (Kind::Choice { words, .. }, Value::Word(word)) if words.contains(&word.as_str()) => return,
        (Kind::Choice { words, .. }, _) => error("one of its words, without quotes")
            .suggesting(given.to_string().trim_matches('"'), words.iter().copied()),
        (Kind::Text | Kind::Path(_), _) => error("text in quotes"),
        (Kind::List(&item), Value::List(items)) => return items.iter().for_each(|it| value(it, item, path, errors)),
        (Kind::List(_), _) => error("a list in [ ]"),
        (Kind::Record(definitions), Value::Record(inner)) => {
            return fields(inner, definitions, &|_| None, &format!("{}.", path()), errors);
        }
        (Kind::Record(_), _) => error("named fields in ( )"),
    };
    errors.push(found);
}

/// Checks everything in a document but its nodes.
pub fn header(document: &crate::Document, errors: &mut Vec<Diagnostic>) {
    let structure = ["nodes", "output", "layout"].map(|name| Field::new(name, Kind::Text, ""));
    fields(&document.header, &[document.library.header(), &structure].concat(), &|_| None, "", errors);
    if document.lacks_output() {
        errors.push(Diagnostic::error("the material has no `output`").with_help("add `output: (color: \"id\"),`"));
    }
    if document.settings().record("surface").is_set("uv_range") && document.surface().uv_range.is_none() {
        let message = "`surface.uv_range` takes (left, top, right, bottom), with left < right and top < bottom";
        errors.push(Diagnostic::error(message).on_field("surface.uv_range"));
    }
}
