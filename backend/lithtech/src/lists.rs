//! The two lists that people type: material keys, and overrides for alpha.

use std::collections::HashMap;
use std::path::Path;

use fourpass_graph::{Diagnostic, MAX_FILE_BYTES, fs};

use crate::Key;
use crate::look::Alpha;

/// What `cutout` means without a number: the usual `AlphaRef`.
const USUAL_ALPHA_REF: u8 = 96;
const EXTENSIONS: [&str; 5] = [".dtx", ".spr", ".abc", ".ltb", ".lta"];

/// One line of a key list.
pub struct Line {
    pub number: usize,
    pub model: Option<String>,
    pub keys: Vec<Key>,
}

/// The numbered lines that are neither blank nor comments. A bad one goes to `faults`, and the rest are read.
fn read<T>(path: &Path, faults: &mut Vec<Diagnostic>, parse: impl Fn(usize, &str) -> Result<T, Diagnostic>) -> Vec<T> {
    let text = fs::read_text(path, MAX_FILE_BYTES).unwrap_or_else(|fault| {
        faults.push(fault);
        String::new()
    });
    // `#chrome` alone is a key that lacks its path.
    let is_options = |line| format!("A{line}").parse::<Key>().is_ok_and(|key| key.unknown_options().is_empty());
    let is_comment = |line: &str| {
        line.starts_with(';') || line.starts_with("//") || line.starts_with('#') && !is_options(line.to_owned())
    };
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !is_comment(line));
    lines
        .filter_map(|(number, line)| {
            parse(number, line).map_err(|it| faults.push(it.in_file(path).at_line(number))).ok()
        })
        .collect()
}

/// A path may hold blanks, so a blank parts fields only after an extension or an option.
fn fields(line: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    let (mut start, mut in_options) = (0, false);
    for (at, letter) in line.char_indices() {
        let before = line[start..at].trim_end_matches('"');
        let has_extension = || {
            before
                .get(before.len().saturating_sub(4)..)
                .is_some_and(|end| EXTENSIONS.iter().any(|it| it.eq_ignore_ascii_case(end)))
        };
        let ends = match letter {
            '\t' | ',' | ';' => true,
            ' ' => before.is_empty() || (in_options || has_extension()) && !line[at..].trim_start().starts_with('#'),
            '=' => !in_options,
            ':' => has_extension(),
            _ => false,
        };
        in_options = !ends && (in_options || letter == '#');
        if ends {
            fields.push(&line[start..at]);
            start = at + 1;
        }
    }
    fields.push(&line[start..]);
    fields
        .into_iter()
        .map(|field| field.trim().trim_matches('"'))
        .filter(|field| !matches!(*field, "" | "->"))
        .collect()
}

/// Lines of `KEY`, or of `MODEL KEY...`.
pub fn keys(path: &Path, faults: &mut Vec<Diagnostic>) -> Vec<Line> {
    read(path, faults, |number, line| {
        let mut fields = fields(line).into_iter().peekable();
        let is_alone = fields.len() == 1;
        let model = fields.next_if(|first| !is_alone && !first.to_ascii_lowercase().contains(".dtx"));
        let key = |field: &str| {
            let key: Key = field.trim_start_matches("-> ").parse()?;
            if !key.path().contains('.') {
                return Err(Diagnostic::error(format_args!(
                    "`{key}` is not a material key: its path has no extension"
                ))
                .with_help("a line is `PATH.DTX#option` or `MODEL, PATH.DTX`; opacity is written as `#alpha0.7`"));
            }
            Ok(key)
        };
        let model = model.map(|name| name.replace('\\', "/").to_ascii_uppercase());
        Ok(Line { number, model, keys: fields.map(key).collect::<Result<_, _>>()? })
    })
}

/// Lines of `PATH MEANING`, by canonical path, with the number of each line.
pub fn overrides(path: &Path, faults: &mut Vec<Diagnostic>) -> HashMap<String, (usize, Alpha)> {
    let lines = read(path, faults, |number, line| {
        let fields = fields(line);
        let texture = Key::plain(fields.first().unwrap_or(&""))?;
        let meaning = fields[1..].join(" ").to_ascii_lowercase();
        let alpha = match *meaning.split_whitespace().collect::<Vec<_>>() {
            ["opacity" | "transparent"] => Alpha::Opacity,
            ["cutout"] => Alpha::Cutout(USUAL_ALPHA_REF),
            ["cutout", least] => match least.parse() {
                Ok(least @ 1..) => Alpha::Cutout(least),
                _ => {
                    return Err(Diagnostic::error(format_args!(
                        "`cutout` takes a number from 1 to 255, not `{least}`"
                    )));
                }
            },
            ["glow"] => Alpha::Glow,
            ["opaque" | "none"] => Alpha::Meaningless,
            _ => {
                return Err(Diagnostic::error(format_args!("the line does not say what alpha means in {texture}"))
                    .with_help("after the path, write `opacity`, `cutout`, `cutout 128`, `glow` or `opaque`"));
            }
        };
        Ok((texture.path().to_owned(), (number, alpha)))
    });
    let mut overrides = HashMap::new();
    for (texture, (number, alpha)) in lines {
        let &mut (first, known) = overrides.entry(texture.clone()).or_insert((number, alpha));
        if known != alpha {
            let message = format!("line {first} gives the alpha of {texture} another meaning");
            faults.push(Diagnostic::error(message).in_file(path).at_line(number));
        }
    }
    overrides
}
