//! Keeps the open tabs and each material's [`Project`] from one run to the next.
//!
//! Each project has a small file of its own, so that two editors never write over each other's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fourpass_graph::{Diagnostic, fs};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Folders;
use super::project::Project;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenTab {
    /// The material's file, or that of the sample that it is a copy of.
    pub file: PathBuf,
    pub project: Project,
    pub is_front: bool,
    /// For a subgraph: the file of the material that it was entered from, and the id of the node there.
    #[serde(default)]
    pub entered_by: Option<(PathBuf, String)>,
}

pub struct Desk {
    folders: Folders,
    unwritten: Mutex<Unwritten>,
    /// Held while files are written, so that the window's thread never waits for the disk.
    writing: Mutex<()>,
}

#[derive(Default)]
struct Unwritten {
    tabs: Option<Vec<OpenTab>>,
    projects: HashMap<PathBuf, Project>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Desk {
    pub fn new(folders: Folders) -> Self {
        Self { folders, unwritten: Mutex::default(), writing: Mutex::default() }
    }

    /// For the next [`write`](Self::write). A sample opens as a fresh copy each time, so it has no project to keep.
    pub fn note(&self, tabs: Vec<OpenTab>) {
        let mut unwritten = lock(&self.unwritten);
        for tab in tabs.iter().filter(|tab| !tab.file.starts_with(self.folders.samples())) {
            unwritten.projects.insert(tab.file.clone(), tab.project.clone());
        }
        unwritten.tabs = Some(tabs);
    }

    pub fn write(&self) -> Result<(), Diagnostic> {
        let _writing = lock(&self.writing);
        let Unwritten { tabs, projects } = std::mem::take(&mut *lock(&self.unwritten));
        for (material, project) in projects {
            write(&self.project_file(&material), &project)?;
        }
        tabs.map_or(Ok(()), |tabs| write(&self.tabs_file(), &tabs))
    }

    /// The tabs of the editor that changed its own last.
    pub fn tabs(&self) -> Result<Vec<OpenTab>, Diagnostic> {
        read(&self.tabs_file()).map(Option::unwrap_or_default)
    }

    /// `None` for a material that has never been open. For a worker.
    pub fn project(&self, material: &Path) -> Result<Option<Project>, Diagnostic> {
        let _writing = lock(&self.writing);
        let noted = lock(&self.unwritten).projects.get(material).cloned();
        noted.map_or_else(|| read(&self.project_file(material)), |project| Ok(Some(project)))
    }

    fn tabs_file(&self) -> PathBuf {
        self.folders.data.join("tabs.ron")
    }

    fn project_file(&self, material: &Path) -> PathBuf {
        let hash = xxhash_rust::xxh3::xxh3_64(material.as_os_str().as_encoded_bytes());
        self.folders.data.join("projects").join(format!("{hash:016x}.ron"))
    }
}

fn read<T: DeserializeOwned>(file: &Path) -> Result<Option<T>, Diagnostic> {
    if !file.exists() {
        return Ok(None);
    }
    let damaged = |cause| Diagnostic::warning(format_args!("what the editor remembered here is lost: {cause}"));
    ron::from_str(&fs::read_text(file, MAX_BYTES)?).map(Some).map_err(|cause| damaged(cause).in_file(file))
}

/// A file that would not change is left alone.
fn write(file: &Path, contents: &impl Serialize) -> Result<(), Diagnostic> {
    let text = ron::ser::to_string_pretty(contents, Default::default()).map_err(Diagnostic::error)?;
    if std::fs::read(file).is_ok_and(|old| old == text.as_bytes()) { Ok(()) } else { fs::write(file, text.as_bytes()) }
}
