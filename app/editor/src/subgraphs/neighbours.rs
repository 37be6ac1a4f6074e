//! Mends the materials on the disk that use a subgraph's parameter by its old name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use fourpass_graph::fs::{self, has_extension};
use fourpass_graph::{Diagnostic, Document, MAX_FILE_BYTES};

use crate::edit::parameters::Renaming;
use crate::edit::paths;
use crate::tab::Tab;
use crate::tabs::Tabs;

/// Work to do once the subgraph has been saved under its new name.
#[derive(Clone, Debug)]
pub struct Mending {
    /// The id of the subgraph's tab.
    pub tab: u64,
    pub renaming: Renaming,
    pub users: Vec<PathBuf>,
}

/// The files of open materials that were mended only in their tabs. Save As, or closing without saving, would leave
/// such a file broken.
#[derive(Default)]
pub struct LeftBehind {
    /// Each for one file, and with whether its subgraph has been saved since.
    waiting: Vec<(Mending, bool)>,
}

impl LeftBehind {
    pub fn add(&mut self, mending: Mending) {
        self.waiting.push((mending, false));
    }

    /// Those that no tab holds any more, oldest first.
    pub fn take_due(&mut self, tabs: &Tabs) -> Vec<Mending> {
        let user = |mending: &Mending| tabs.get(tabs.holding(&mending.users[0])?);
        self.waiting.retain_mut(|(mending, is_saved)| {
            let subgraph = mending.subgraph(tabs);
            *is_saved |= subgraph.is_some_and(|tab| !tab.is_edited());
            (*is_saved || subgraph.is_some()) && user(mending).is_none_or(|tab| tab.is_edited())
        });
        let due = self.waiting.extract_if(.., |(mending, is_saved)| *is_saved && user(mending).is_none());
        due.map(|(mending, _)| mending).collect()
    }
}

/// The materials in `folders` that have the old name.
pub fn find(renaming: &Renaming, folders: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let entries = folders.iter().filter_map(|folder| std::fs::read_dir(folder).ok()).flatten().flatten();
    let materials = entries.map(|entry| entry.path()).filter(|file| has_extension(file, &["ron"]));
    let mut users: Vec<_> = materials.filter(|file| matches!(mended(renaming, file), Ok(Some(_)))).collect();
    users.sort();
    users
}

impl Mending {
    /// `None` once the subgraph has been closed, or saved as another file: its users' file then keeps the old name.
    pub fn subgraph<'a>(&self, tabs: &'a Tabs) -> Option<&'a Tab> {
        let has_same_file =
            |tab: &&Tab| tab.document().path.as_deref().map(paths::tidy).as_ref() == Some(&self.renaming.file);
        tabs.get(self.tab).filter(has_same_file)
    }

    /// Each file is read afresh, and one that fails does not stop the others. Returns how many were changed.
    pub fn run(&self) -> Result<usize, Diagnostic> {
        let (mut count, mut failure) = (0, None);
        for file in &self.users {
            let saved = mended(&self.renaming, file).and_then(|user| user.map(|user| user.save(file)).transpose());
            match saved {
                Ok(saved) => count += usize::from(saved.is_some()),
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(count), Err)
    }
}

/// `None` if the material needs no change.
fn mended(renaming: &Renaming, file: &Path) -> Result<Option<Document>, Diagnostic> {
    let text = fs::read_text(file, MAX_FILE_BYTES)?;
    if !text.contains("Subgraph") {
        return Ok(None);
    }
    let mut user = Document::parse(&text, Some(file), fourpass_nodes::library())?;
    let has_changed = renaming.mend(&mut user).map_err(|error| Diagnostic::error(error).in_file(file))?;
    Ok(has_changed.then_some(user))
}
