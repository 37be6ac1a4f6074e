//! Reading and saving material files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Document, MAX_FILE_BYTES, MAX_NESTING, PathKind, fs};

use crate::edit::paths;

pub const EXTENSION: &str = ".mat.ron";

/// Positions for nodes whose file gives them none.
pub type Positions = HashMap<Arc<str>, [f64; 2]>;

#[derive(Clone, Debug)]
pub struct Parsed {
    pub document: Document,
    pub text: Arc<str>,
    pub positions: Positions,
}

impl Parsed {
    pub fn new(text: String, path: Option<&Path>) -> Result<Self, Diagnostic> {
        let document = Document::parse(&text, path, fourpass_nodes::library())?;
        let mut arranged = document.clone();
        fourpass_graph::layout::arrange_unplaced(&mut arranged);
        let placed = arranged.nodes().zip(document.nodes()).filter(|(_, before)| before.position.is_none());
        let positions = placed.filter_map(|(node, _)| Some((node.id.clone(), node.position?))).collect();
        Ok(Self { document, text: text.into(), positions })
    }

    pub fn read(file: &Path) -> Result<Self, Diagnostic> {
        Self::new(fs::read_text(file, MAX_FILE_BYTES)?, Some(file))
    }
}

/// `name.mat.ron`, from `name`, `name.mat` or `name.ron`.
pub fn with_extension(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.with_file_name(name.trim_end_matches(".ron").trim_end_matches(".mat").to_owned() + EXTENSION)
}

/// `file`, and then `file` with `_2`, `_3` and so on before its first dot.
pub fn alternatives(file: &Path) -> impl Iterator<Item = PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let dot = name.find('.').unwrap_or(name.len());
    let numbered = (2..).map(move |number| file.with_file_name(format!("{}_{number}{}", &name[..dot], &name[dot..])));
    std::iter::once(file.to_owned()).chain(numbered)
}

#[derive(Clone, Debug)]
pub struct Copied {
    pub from: PathBuf,
    pub to: PathBuf,
}

#[derive(Clone, Debug)]
pub enum Saved {
    /// With the document as it was written, and the subgraphs that have come along.
    Done(Box<Document>, Arc<str>, Vec<Copied>),
    /// The file is not as we last saw it, so it was left alone.
    Changed,
    Failed(Diagnostic),
}

/// Saves `document` as `file`, if that still holds `expected`. Files that it uses from under `own`, the editor's
/// folder, are copied beside it.
pub fn save(document: &Document, file: &Path, expected: Option<&str>, own: &Path) -> Saved {
    if expected.is_some_and(|text| file.exists() && fs::read_text(file, MAX_FILE_BYTES).ok().as_deref() != Some(text)) {
        return Saved::Changed;
    }
    let mut copies = Vec::new();
    let written = relocated(document, file, own, 0, &mut copies).and_then(|document| {
        let text = document.to_text();
        fs::write(file, text.as_bytes()).map(|()| Saved::Done(Box::new(document), text.into(), copies))
    });
    written.unwrap_or_else(Saved::Failed)
}

/// The document as it must read when it lies at `file`.
fn relocated(
    document: &Document,
    file: &Path,
    own: &Path,
    depth: usize,
    copies: &mut Vec<Copied>,
) -> Result<Document, Diagnostic> {
    let mut moved = document.clone();
    let stays = document.path.as_deref().map(Path::parent) == Some(file.parent());
    let mut failure = None;
    paths::rewrite(&mut moved, |used, kind| {
        // A subgraph in the library stays there, so that an edit to it reaches all its users.
        let is_passing = used.starts_with(own) && !used.starts_with(own.join(super::LIBRARY));
        let must_come = is_passing && !file.starts_with(own) && used.is_file() && depth < MAX_NESTING;
        let copy =
            must_come.then(|| bring(&used, kind, file, own, depth, copies).map_err(|error| failure = Some(error)).ok());
        (must_come || !stays).then(|| paths::written(&copy.flatten().unwrap_or(used), file.parent()))
    });
    moved.path = Some(file.to_owned());
    failure.map_or(Ok(moved), Err)
}

/// Copies `used` to beside `user`, never over a different file, and returns where it went.
fn bring(
    used: &Path,
    kind: PathKind,
    user: &Path,
    own: &Path,
    depth: usize,
    copies: &mut Vec<Copied>,
) -> Result<PathBuf, Diagnostic> {
    let name = used.file_name().unwrap_or_default();
    let (wanted, bytes) = if kind == PathKind::Material {
        let wanted = user.with_file_name(name);
        let text = relocated(&Parsed::read(used)?.document, &wanted, own, depth + 1, copies)?.to_text();
        (wanted, text.into_bytes())
    } else {
        let bytes = std::fs::read(used)
            .map_err(|cause| Diagnostic::error(format_args!("cannot read the file: {cause}")).in_file(used));
        (user.with_file_name("textures").join(name), bytes?)
    };
    let is_free =
        |file: &PathBuf| file != user && (!file.exists() || std::fs::read(file).is_ok_and(|old| old == bytes));
    let copy = alternatives(&wanted).find(is_free).unwrap_or_default();
    if !copy.exists() {
        fs::write(&copy, &bytes)?;
    }
    copies.extend((kind == PathKind::Material).then(|| Copied { from: used.to_owned(), to: copy.clone() }));
    Ok(copy)
}
