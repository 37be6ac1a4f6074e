//! The subgraphs that a material can use.

use std::path::{Path, PathBuf};

use fourpass_graph::{BUILTIN_PREFIX, Body, Document, fs};

use crate::paths::{is_material, real_path, way_to};

/// A folder of imports can hold thousands of materials, so only this many of a folder's are read.
const MOST_FILES: usize = 400;
const MOST_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OfferedSubgraph {
    pub title: String,
    /// The comment that starts its file.
    pub help: String,
    /// What the `file` of a `Subgraph` node says to use it.
    pub file: String,
    pub source: SubgraphSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubgraphSource {
    BuiltIn,
    /// The material's folder, or one in it.
    Folder,
    /// The [`library_folder`].
    Library,
}

/// Where the user keeps subgraphs for all their materials. It need not exist.
pub fn library_folder() -> Option<PathBuf> {
    Some(dirs::data_local_dir()?.join("fourpass").join("library"))
}

/// Those near the material, then those in the [`library_folder`], then the built-in ones.
pub fn subgraphs_for(document: &Document) -> Vec<OfferedSubgraph> {
    subgraphs_with_library(document, library_folder().as_deref())
}

/// [`subgraphs_for`], with another library folder.
pub fn subgraphs_with_library(document: &Document, library: Option<&Path>) -> Vec<OfferedSubgraph> {
    let own_folder = document.path.as_ref().map(|_| real_path(&document.folder().join(".")));
    let library = library.map(real_path);
    let folders = [(own_folder.as_deref(), SubgraphSource::Folder), (library.as_deref(), SubgraphSource::Library)];

    let (mut offered, mut seen) = (Vec::new(), Vec::from_iter(document.path.as_deref().map(real_path)));
    for (folder, source) in folders {
        for path in folder.map(materials_near).unwrap_or_default() {
            let Ok(text) = fs::read_text(&path, MOST_BYTES) else { continue };
            // Any material can be a subgraph, but beside a material only those with inputs or outputs are meant as one.
            let is_meant =
                source == SubgraphSource::Library || ["Parameter", "Result"].iter().any(|it| text.contains(it));
            let parsed = is_meant.then(|| Document::parse(&text, Some(&path), document.library).ok()).flatten();
            let Some(inner) = parsed.filter(|inner| source == SubgraphSource::Library || has_ports(inner)) else {
                continue;
            };
            let real = real_path(&path);
            if !seen.contains(&real) {
                let file = own_folder.as_deref().map_or_else(|| path.display().to_string(), |own| way_to(&path, own));
                offered.push(OfferedSubgraph { title: title(inner.stem()), help: first_comment(&text), file, source });
                seen.push(real);
            }
        }
    }
    offered.extend(built_in_subgraphs(document));
    offered
}

pub fn built_in_subgraphs(document: &Document) -> impl Iterator<Item = OfferedSubgraph> {
    document.library.builtins().map(|(name, text)| OfferedSubgraph {
        title: title(name),
        help: first_comment(text),
        file: format!("{BUILTIN_PREFIX}{name}"),
        source: SubgraphSource::BuiltIn,
    })
}

/// The material files in a folder and in those directly inside it, in order.
fn materials_near(folder: &Path) -> Vec<PathBuf> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let entries = walkdir::WalkDir::new(folder).max_depth(2).sort_by_file_name().into_iter();
    let paths = entries.filter_entry(is_visible).flatten().map(walkdir::DirEntry::into_path);
    paths.filter(|path| is_material(path) && path.is_file()).take(MOST_FILES).collect()
}

fn has_ports(document: &Document) -> bool {
    document.nodes().filter_map(|node| node.definition).any(|kind| matches!(kind.body, Body::Parameter | Body::Result))
}

/// `Flow map`, of `flow_map`.
fn title(stem: &str) -> String {
    let mut letters = stem.chars().map(|letter| if letter == '_' { ' ' } else { letter });
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn first_comment(text: &str) -> String {
    text.lines().map_while(|line| line.strip_prefix("//")).map(str::trim).collect::<Vec<_>>().join(" ")
}
