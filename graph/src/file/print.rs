//! Values as RON text.

use std::fmt::{self, Write};

use super::syntax::Form;
use crate::{Fields, Value};

/// What is to be saved, in the shape of [`Syntax`](super::syntax::Syntax).
pub enum Tree {
    Leaf(Value),
    Group { form: Form, entries: Vec<Branch>, one_per_line: bool },
}

pub struct Branch {
    pub key: String,
    /// Which entry of the old text this continues.
    pub origin: Origin,
    pub tree: Tree,
}

#[derive(Clone, Copy)]
pub enum Origin {
    SameKey,
    Entry(usize),
    New,
}

impl Branch {
    pub fn keyed(key: &str, tree: Tree) -> Self {
        Self { key: key.to_owned(), origin: Origin::SameKey, tree }
    }

    /// `key: value`, for an entry of a group of this `form` whose line starts with `indent`.
    pub fn print(&self, form: &Form, indent: &str) -> String {
        let separator = if *form == Form::List { "" } else { ": " };
        format!("{}{separator}{}", key_text(&self.key, form), self.tree.print(indent))
    }
}

pub fn key_text(key: &str, form: &Form) -> String {
    if *form == Form::Map { Value::from(key).to_string() } else { key.to_owned() }
}

impl Tree {
    pub fn record(name: &str, fields: &Fields) -> Self {
        let entries = fields.iter().map(|(key, value)| Branch::keyed(key, Self::of(value))).collect();
        Self::Group { form: Form::Record(name.to_owned()), entries, one_per_line: false }
    }

    pub fn of(value: &Value) -> Self {
        match value {
            Value::Record(fields) => Self::record("", fields),
            Value::List(items) => Self::Group {
                form: Form::List,
                entries: items.iter().map(|item| Branch::keyed("", Self::of(item))).collect(),
                one_per_line: items.len() > 4 && matches!(items[0], Value::Record(_) | Value::Text(_)),
            },
            leaf => Self::Leaf(leaf.clone()),
        }
    }

    pub fn print(&self, indent: &str) -> String {
        let (form, entries, one_per_line) = match self {
            Self::Leaf(value) => return value.to_string(),
            Self::Group { form, entries, one_per_line } => (form, entries, *one_per_line),
        };
        let (name, open, close) = match form {
            Form::Record(name) => (name.as_str(), '(', ')'),
            Form::Map => ("", '{', '}'),
            Form::List => ("", '[', ']'),
        };
        let inside = if one_per_line && !entries.is_empty() {
            let deeper = format!("{indent}    ");
            let lines: String =
                entries.iter().map(|entry| format!("{deeper}{},\n", entry.print(form, &deeper))).collect();
            format!("\n{lines}{indent}")
        } else {
            entries.iter().map(|entry| entry.print(form, indent)).collect::<Vec<_>>().join(", ")
        };
        format!("{name}{open}{inside}{close}")
    }
}

/// As in a material file.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(vector) => vector.fmt(f),
            Self::Bool(flag) => flag.fmt(f),
            Self::Word(text) | Self::Other(text) => f.write_str(text),
            Self::List(_) | Self::Record(_) => f.write_str(&Tree::of(self).print("")),
            Self::Text(text) => {
                // `ron` would also escape apostrophes and accents, which a path would read back as folders.
                f.write_char('"')?;
                for c in text.chars() {
                    if c.is_control() {
                        write!(f, "{}", c.escape_unicode())
                    } else if c == '"' || c == '\\' {
                        write!(f, "{}", c.escape_debug())
                    } else {
                        f.write_char(c)
                    }?;
                }
                f.write_char('"')
            }
        }
    }
}
