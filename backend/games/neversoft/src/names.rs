//! Names, and the checksums that stand for them in the files.

use std::path::Path;

use fourpass_graph::{Diagnostic, fs, portable_name};
use fourpass_kit::List;
use rustc_hash::FxHashMap;

use crate::format::checksum;

pub const LIST: List = List {
    option: "names",
    help: "Names to try, one a line, for games that store only their checksums",
    names_inputs: false,
};
const MAX_LIST_BYTES: u64 = 256 << 20;

pub fn hex(id: u32) -> String {
    format!("{id:#010x}")
}

fn parse_hex(text: &str) -> Option<u32> {
    let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"))?;
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// The id that a name or a hex number stands for.
pub fn id_of(name: &str) -> u32 {
    parse_hex(name).unwrap_or_else(|| checksum(name))
}

/// Equal for two names of one texture.
pub fn image_key(game_path: &str) -> String {
    hex(id_of(game_path))
}

/// A name as part of a file's name, on any system.
pub fn file_stem(name: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || matches!(letter, '-' | '_');
    let stem: String = name.chars().take(60).map(|letter| if is_plain(letter) { letter } else { '_' }).collect();
    portable_name(&stem)
}

/// The id at either end of a list's line, and the rest of it.
fn split_id(line: &str) -> (Option<u32>, &str) {
    let is_gap = |letter: char| letter.is_whitespace() || ",;=\"".contains(letter);
    let line = line.trim_matches(is_gap);
    let ends = [line.split_once(is_gap), line.rsplit_once(is_gap).map(|(rest, id)| (id, rest))];
    let listed =
        ends.into_iter().flatten().find_map(|(id, rest)| Some((Some(parse_hex(id)?), rest.trim_matches(is_gap))));
    listed.unwrap_or((None, line))
}

/// A `--names` list: a name on each line, alone or beside its checksum.
#[derive(Default)]
pub struct Names {
    by_checksum: FxHashMap<u32, Vec<String>>,
    /// What the list calls an id, though that is not the name that it was made from.
    labels: FxHashMap<u32, String>,
}

impl Names {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let mut names = Self::default();
        for (id, text) in fs::read_text(path, MAX_LIST_BYTES)?.lines().map(split_id) {
            // The name may hold a comma, or be one column of several. A wrong guess matches no checksum.
            let cells = || text.split(['\t', ',', ';']).map(|cell| cell.trim().trim_matches('"'));
            let guesses = || cells().chain([text]).filter(|name| !name.is_empty() && parse_hex(name).is_none());
            guesses().for_each(|name| names.add(name));
            let lost = id.filter(|&id| guesses().all(|name| checksum(name) != id));
            names.labels.extend(lost.zip(guesses().next().map(str::to_owned)));
        }
        Ok(names)
    }

    fn add(&mut self, name: &str) {
        let known = self.by_checksum.entry(checksum(name)).or_default();
        let spelling = |name: &str| name.to_ascii_lowercase().replace('/', "\\");
        if !known.iter().any(|other| spelling(other) == spelling(name)) {
            known.push(name.to_owned());
        }
    }

    pub fn has(&self, id: u32) -> bool {
        self.by_checksum.contains_key(&id) || self.labels.contains_key(&id)
    }

    /// Its name, if the list has exactly one.
    fn get(&self, id: u32) -> Option<&str> {
        self.by_checksum.get(&id).filter(|names| names.len() == 1).map(|names| names[0].as_str())
    }

    /// What to call the file of something that has these ids.
    pub fn label<const N: usize>(&self, ids: [u32; N]) -> String {
        let label = |id| self.labels.get(&id).map(String::as_str).or(self.get(id));
        ids.into_iter().find_map(label).map_or_else(|| hex(ids[0]), str::to_owned)
    }

    /// Text that [`id_of`] turns back into `id`.
    pub fn spell(&self, id: u32) -> String {
        self.get(id).map_or_else(|| hex(id), str::to_owned)
    }

    pub fn collision(&self, id: u32) -> Option<Diagnostic> {
        let names = self.by_checksum.get(&id).filter(|names| names.len() > 1)?;
        Some(Diagnostic::warning(format_args!(
            "the names {names:?} all have the checksum {}, so none is used",
            hex(id)
        )))
    }
}
