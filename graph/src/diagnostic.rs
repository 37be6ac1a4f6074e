//! Messages that name file, line, node and cause.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::OUTPUT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// One thing to tell the user. Every part of Fourpass reports through this type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Details {
    pub severity: Severity,
    pub file: Option<PathBuf>,
    /// Counted from 1.
    pub line: Option<usize>,
    pub node: Option<String>,
    pub field: Option<String>,
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(severity: Severity, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { severity, file: None, line: None, node: None, field: None, message, help: None }))
    }

    pub fn error(message: impl fmt::Display) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl fmt::Display) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn note(message: impl fmt::Display) -> Self {
        Self::new(Severity::Note, message)
    }

    pub fn in_file(mut self, file: &Path) -> Self {
        self.file = Some(file.to_owned());
        self
    }

    pub fn at_line(mut self, line: usize) -> Self {
        self.line = Some(line);
        self
    }

    pub fn on_node(mut self, id: &str) -> Self {
        self.node = Some(id.to_owned());
        self
    }

    pub fn on_field(mut self, field: &str) -> Self {
        self.field = Some(field.to_owned());
        self
    }

    pub fn with_help(mut self, help: impl fmt::Display) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Suggests the nearest of `known`, or lists them when they are few.
    pub fn suggesting<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> Self {
        let few: Vec<_> = known.clone().into_iter().take(17).collect();
        match nearest(typed, known) {
            Some(word) => self.with_help(format_args!("did you mean `{word}`?")),
            None if (1..17).contains(&few.len()) => self.with_help(format_args!("choose from {}", few.join(", "))),
            None => self,
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(match self.severity {
            Severity::Error => "error: ",
            Severity::Warning => "warning: ",
            Severity::Note => "note: ",
        })?;
        match self.node.as_deref() {
            Some(OUTPUT) => f.write_str("output: ")?,
            // A node with a duplicate id is known by that id, a dot and a number.
            Some(id) => write!(f, "node {:?}: ", id.split_once('.').map_or(id, |(written, _)| written))?,
            None => {}
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// The word of `known` that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let allowed = (typed.len() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|word| word.len().abs_diff(typed.len()) <= allowed)
        .map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, word)| word)
}
