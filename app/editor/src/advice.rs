//! Messages are written once, for the command line too. This is how the window words them, and acts on them.
//!
//! An option becomes the command that does the same. A clause about any other option is left out, so none can show,
//! whatever messages are added.

use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;

use crate::command::Command;

/// Phrases that would read badly with only their option replaced.
const PHRASES: [(&str, &str); 6] = [
    ("`--approximate` writes the nearest", "accept the nearest"),
    ("pass `--", "use `--"),
    ("export with `--into", "use `--into"),
    ("`, to a folder", "`"),
    ("use `--target", "choose `--target"),
    ("`--set id=value` overrides it, shaders", "Shaders"),
];

/// Something that a message advises, and that one click can do.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    /// Take the name and the files that another material has in the export folder.
    Replace,
    /// Replace the material in this game file, whose own the game would draw instead.
    ExportInto(PathBuf),
}

impl Remedy {
    pub fn of(said: &Diagnostic) -> Option<Self> {
        let mention = Mention::first_in(said.help.as_deref()?)?;
        match mention.option {
            "replace" => Some(Self::Replace),
            "into" if !mention.value.is_empty() => Some(Self::ExportInto(mention.value.into())),
            _ => None,
        }
    }
}

/// Whether it says that the game will draw another file's material instead.
pub fn is_about_rival(said: &Diagnostic) -> bool {
    matches!(Remedy::of(said), Some(Remedy::ExportInto(_)))
}

/// An option as messages spell it: `` `--option value` ``.
struct Mention<'a> {
    before: &'a str,
    option: &'a str,
    value: &'a str,
    after: &'a str,
}

impl<'a> Mention<'a> {
    fn first_in(text: &'a str) -> Option<Self> {
        let (before, rest) = text.split_once("`--")?;
        let (inside, after) = rest.split_once('`').unwrap_or((rest, ""));
        let (option, value) = inside.split_once(' ').unwrap_or((inside, ""));
        Some(Self { before, option, value, after })
    }

    /// `None` if the window has nothing like it.
    fn in_window(&self) -> Option<String> {
        Some(match self.option {
            "approximate" => quoted(Command::Approximate),
            "game" => quoted(Command::GameFolder),
            "mesh" => quoted(Command::PreviewMesh),
            "replace" => quoted(Command::ExportOver),
            "into" if self.value.is_empty() => quoted(Command::ExportInto),
            // The status bar has this button for as long as the message stands.
            "into" => format!("“Override {}”", Path::new(self.value).file_name()?.display()),
            "target" => fourpass_workshop::game(self.value)?.target().title.to_owned(),
            "texture-budget" => format!("“Flipbooks” under {}", quoted(Command::ExportPage)),
            _ => return None,
        })
    }
}

/// A command as a sentence names it.
pub fn quoted(command: Command) -> String {
    format!("“{}”", command.row().label.trim_end_matches('…'))
}

/// Any message or help, with no option in it.
pub fn for_window(text: &str) -> String {
    if !text.contains("`--") {
        return text.to_owned();
    }
    let text = PHRASES.iter().fold(text.to_owned(), |text, (phrase, plain)| text.replace(phrase, plain));
    let mut kept = String::new();
    for (joint, clause) in clauses(&text) {
        if let Some(clause) = reworded(clause) {
            kept += if kept.is_empty() { "" } else { joint };
            kept += &clause;
        }
    }
    kept
}

/// A whole diagnostic, with its place and its help.
pub fn in_full(said: &Diagnostic) -> String {
    let mut said = said.clone();
    said.message = for_window(&said.message);
    said.help = said.help.as_deref().map(for_window).filter(|help| !help.is_empty());
    said.to_string().replace('`', "")
}

/// Each clause, after the words that join it to the one before.
fn clauses(mut text: &str) -> Vec<(&'static str, &str)> {
    const JOINTS: [&str; 5] = ["; or ", "; ", ", or ", ", and ", ". "];
    let (mut found, mut joint) = (Vec::new(), "");
    // A path between backticks may hold any of them.
    let is_outside_ticks = |before: &str| before.matches('`').count().is_multiple_of(2);
    loop {
        let first_place = |joint| text.match_indices(joint).find(|(at, _)| is_outside_ticks(&text[..*at]));
        let places = JOINTS.into_iter().filter_map(|joint| Some((first_place(joint)?.0, joint)));
        let Some((at, next)) = places.min_by_key(|&(at, _)| at) else {
            found.push((joint, text));
            return found;
        };
        found.push((joint, &text[..at]));
        (joint, text) = (next, &text[at + next.len()..]);
    }
}

/// `None` if it names an option that the window has no command for.
fn reworded(mut clause: &str) -> Option<String> {
    let mut words = String::new();
    while let Some(mention) = Mention::first_in(clause) {
        words += mention.before;
        words += &mention.in_window()?;
        clause = mention.after;
    }
    Some(words + clause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_become_commands_and_other_clauses_go() {
        for (written, shown) in [
            ("give it an `image`, or pass `--game`", "give it an `image`, or use “Find images in a game folder”"),
            ("use `--target sc2`", "choose StarCraft II"),
            ("export with `--into a; b. c.pk3`, to a folder", "use “Override a; b. c.pk3”"),
            ("if so, add `#transparent`, or use `--alpha-overrides`", "if so, add `#transparent`"),
            ("`--unheard-of N` cures it; or wait; then `--force` it", "wait"),
            ("use `--device cpu`", ""),
            ("node \"--odd\" is unused; remove it", "node \"--odd\" is unused; remove it"),
        ] {
            assert_eq!(for_window(written), shown);
        }
    }

    /// Only an option between backticks is recognised, so every crate that the editor hears from must spell them so.
    #[test]
    fn no_message_in_the_sources_keeps_an_option() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let crates = ["graph", "nodes", "backend", "app/workshop"].map(|name| walkdir::WalkDir::new(root.join(name)));
        let files = crates.into_iter().flatten().flatten().map(walkdir::DirEntry::into_path);
        let has_option = |text: &str| {
            let is_option = |word: &str| word.strip_prefix("--").is_some_and(|it| it.starts_with(char::is_alphabetic));
            text.split([' ', '`', '(']).any(is_option)
        };
        let mut count = 0;
        for file in files.filter(|file| fourpass_graph::fs::has_extension(file, &["rs"])) {
            let source = std::fs::read_to_string(&file).unwrap();
            for line in source.lines().filter(|line| !line.trim_start().starts_with("//") && has_option(line)) {
                assert!(!has_option(&for_window(line)), "{}: {line}", file.display());
                count += 1;
            }
        }
        assert!(count > 20, "only {count} messages were found");
    }
}
