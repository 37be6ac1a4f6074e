//! What the games call their files.

use fourpass_kit::names::{base_name, split_extension};

use crate::format::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Scene,
    Dictionary,
    Archive,
}

/// `Xscn.dat` is stem `X`, role `scn` and extension `.dat`.
fn split(name: &str) -> Option<(&str, &str, &str)> {
    let (rest, extension) = name.split_at_checked(name.len().checked_sub(4)?)?;
    let is_any = |text: &str, words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    let with_role = |length| rest.split_at_checked(rest.len().checked_sub(length)?);
    let (stem, role) =
        [3, 4].into_iter().filter_map(with_role).find(|(_, role)| is_any(role, &["scn", "mdl", "skin", "tex"]))?;
    (is_any(extension, &[".dat"]) || is_any(extension, &[".xbx", ".wpc"]) && stem.ends_with('.'))
        .then_some((stem, role, extension))
}

impl FileKind {
    pub fn of(name: &str) -> Option<Self> {
        if matches!(&*split_extension(name).1, "pre" | "prx") {
            return Some(Self::Archive);
        }
        Some(if split(name)?.1.eq_ignore_ascii_case("tex") { Self::Dictionary } else { Self::Scene })
    }
}

/// A file's name without its folder, role and extension.
pub fn stem(name: &str) -> &str {
    let name = base_name(name);
    split(name).map_or(name, |(stem, ..)| stem.trim_end_matches(['.', '_']))
}

pub fn dictionary_name(scene: &str) -> Option<String> {
    split(scene).map(|(stem, _, extension)| format!("{stem}tex{extension}"))
}

/// A stem such as `board.mdl` names a model.
pub fn scene_name(stem: &str, format: Format) -> String {
    let (stem, role) = stem.strip_suffix(".mdl").map_or((stem, "scn"), |stem| (stem, "mdl"));
    match format {
        Format::Thps4 => format!("{stem}{role}.dat"),
        Format::Thug1 | Format::Thug2 => format!("{stem}.{role}.xbx"),
        Format::Thaw => format!("{stem}.{role}.wpc"),
    }
}
