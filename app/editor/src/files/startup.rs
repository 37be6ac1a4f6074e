//! What the editor starts with: the tabs of the last run, and any work that a crash left behind.

use std::path::PathBuf;
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;

use super::arrival::{Arrival, Reader};
use crate::models::is_model_file;
use crate::status::Status;
use crate::store::desk::OpenTab;
use crate::store::recovery::{Recovered, Recovery};
use crate::subgraphs::trail;
use crate::tabs::Tabs;
use crate::widget;

#[derive(Clone, Debug)]
pub struct Startup {
    /// Where the samples have been unpacked, if they could be.
    pub samples: Option<PathBuf>,
    /// The model that was open.
    pub model: Option<OpenTab>,
    tabs: Vec<Returning>,
    errors: Vec<Diagnostic>,
    /// Those that the user has named.
    files: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
struct Returning {
    arrival: Arrival,
    is_front: bool,
    /// It comes from an autosave.
    is_unsaved: bool,
    /// What the file of unsaved work held when it was last read or written.
    on_disk: Option<Arc<str>>,
    /// As in [`OpenTab`].
    entered_by: Option<(PathBuf, String)>,
}

impl Returning {
    fn recovered(work: Recovered, is_front: bool, reader: &Reader) -> Self {
        let arrival = reader.complete(work.parsed, work.file, work.project);
        Self { arrival, is_front, is_unsaved: true, on_disk: work.on_disk, entered_by: None }
    }
}

impl Startup {
    /// For a worker.
    pub fn gather(reader: &Reader, recovery: &Recovery, files: Vec<PathBuf>) -> Self {
        let (mut recovered, mut errors) = recovery.adopt();
        let folder = reader.folders.samples();
        let samples = fourpass_samples::unpack(&folder).map_err(|error| errors.push(error)).ok().map(|_| folder);
        let (mut tabs, mut model) = (Vec::new(), None);
        for open in reader.desk.tabs().map_err(|error| errors.push(error)).unwrap_or_default() {
            let is_its_work = |work: &Recovered| {
                work.file.as_ref().or(work.parsed.document.path.as_ref()).is_some_and(|file| *file == open.file)
            };
            if is_model_file(&open.file) {
                model = open.file.exists().then_some(open);
            } else if let Some(place) = recovered.iter().position(is_its_work) {
                // The autosave is written later than the list of tabs, so its project may be the older.
                let work = Recovered { project: Some(open.project), ..recovered.remove(place) };
                tabs.push(Returning {
                    entered_by: open.entered_by,
                    ..Returning::recovered(work, open.is_front, reader)
                });
            } else if open.file.exists() {
                match reader.read(&open.file, Some(open.project)) {
                    Ok(arrival) => {
                        let OpenTab { is_front, entered_by, .. } = open;
                        tabs.push(Returning { arrival, is_front, is_unsaved: false, on_disk: None, entered_by });
                    }
                    Err(error) => errors.push(error),
                }
            }
        }
        tabs.extend(recovered.into_iter().map(|work| Returning::recovered(work, false, reader)));
        Self { samples, model, tabs, errors, files }
    }

    /// Opens the tabs, and returns the files that are still to be opened: with nothing else to show, the first sample.
    pub fn finish(self, tabs: &mut Tabs, status: &mut Status) -> Vec<PathBuf> {
        let Self { samples, model, tabs: returning, errors, mut files } = self;
        let unsaved = returning.iter().filter(|tab| tab.is_unsaved).count();
        if unsaved > 0 {
            status.tell(format!("Recovered unsaved work on {}.", widget::count(unsaved, "material", "materials")));
        }
        if returning.is_empty() && model.is_none() && files.is_empty() {
            files.extend(samples.zip(fourpass_samples::all().first()).map(|(at, first)| at.join(first.file_name())));
        }
        let (mut front, mut subgraphs) = (None, Vec::new());
        for Returning { arrival, is_front, is_unsaved, on_disk, entered_by } in returning {
            let tab = arrival.open(tabs);
            if is_unsaved {
                (tab.on_disk, tab.saved) = (on_disk, None);
            }
            front = front.or(is_front.then_some(tab.id()));
            subgraphs.extend(entered_by.map(|(outer, node)| (tab.id(), outer, node)));
        }
        for (id, outer, node) in subgraphs {
            trail::enter_again(tabs, id, &outer, &node);
        }
        tabs.show(front.or(tabs.front_id()));
        errors.iter().for_each(|error| status.report(error));
        let awaits_material = files.first().is_some_and(|file| has_extension(file, &["ron"]));
        tabs.set_starting(tabs.all().is_empty() && awaits_material);
        files
    }
}
