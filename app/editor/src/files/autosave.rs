//! Writes unsaved work, the open tabs and the settings to the editor's own folders as they change.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use crate::store::Folders;
use crate::store::desk::{Desk, OpenTab};
use crate::store::project::Project;
use crate::store::recovery::{Draft, Recovery};
use crate::store::settings::Settings;
use crate::tab::Tab;
use crate::tabs::Tabs;
use crate::worker::{Keyed, Outbox, Stamp};

/// An autosave leaves the cores to the edit's picture at first, and rests afterwards. A kill costs at most both.
const BEFORE_AUTOSAVE: Duration = Duration::from_millis(120);
const AFTER_AUTOSAVE: Duration = Duration::from_millis(580);
/// Dragging a splitter changes the settings in every frame.
const BEFORE_SETTINGS: Duration = Duration::from_millis(300);

/// A tab's stamp, its revision, the revision that it last saved, and its project.
type Unsaved = (Stamp, u64, Option<u64>, Project);

pub struct Autosave {
    recovery: Arc<Recovery>,
    desk: Arc<Desk>,
    folders: Folders,
    tabs: Keyed<Vec<OpenTab>, ()>,
    drafts: Keyed<Vec<Unsaved>, Vec<Draft>>,
    settings: Keyed<Settings, Settings>,
}

impl Autosave {
    /// It has no messages, and reports only failures.
    pub fn new(recovery: Arc<Recovery>, desk: Arc<Desk>, folders: Folders, outbox: Outbox<Infallible>) -> Self {
        let (for_drafts, for_settings) = (recovery.clone(), folders.clone());
        let drafts = outbox.worker("the autosave", move |drafts: Vec<Draft>, _, outbox| {
            std::thread::sleep(BEFORE_AUTOSAVE);
            for_drafts.keep(&drafts).unwrap_or_else(|error| outbox.report(error));
            std::thread::sleep(AFTER_AUTOSAVE);
        });
        let settings = outbox.worker("saving the settings", move |settings: Settings, inbox, outbox| {
            if !inbox.is_superseded(BEFORE_SETTINGS) {
                settings.write(&for_settings).unwrap_or_else(|error| outbox.report(error));
            }
        });
        let for_tabs = desk.clone();
        let tabs = outbox.worker("remembering the tabs", move |(), _, outbox| {
            for_tabs.write().unwrap_or_else(|error| outbox.report(error));
        });
        Self { recovery, desk, folders, tabs, drafts, settings }
    }

    /// Runs after every message.
    pub fn follow(&mut self, tabs: &Tabs, model: Option<OpenTab>, settings: &Settings) {
        // Recovered work is in the autosave before it is in a tab.
        if tabs.is_starting() {
            return;
        }
        let unsaved = || tabs.all().iter().filter(|tab| tab.is_unsaved());
        let states =
            unsaved().map(|tab| (tab.stamp, tab.history().revision(), tab.saved, tab.project.clone())).collect();
        self.drafts.want(states, |_, _| unsaved().map(draft).collect());
        self.settings.want(settings.clone(), |_, settings| settings.clone());
        self.tabs.want(self.open_tabs(tabs, model), |_, open| self.desk.note(open.clone()));
    }

    /// Those that have a file to open again.
    fn open_tabs(&self, tabs: &Tabs, model: Option<OpenTab>) -> Vec<OpenTab> {
        let mut open = Vec::from_iter(model);
        for tab in tabs.all() {
            let sample = || tab.document().path.clone().filter(|file| file.starts_with(self.folders.samples()));
            let Some(file) = tab.file.clone().or_else(sample) else { continue };
            let entered_by = tab.entrance.as_ref().and_then(|entrance| {
                Some((tabs.get(entrance.tab)?.document().path.clone()?, entrance.node.to_string()))
            });
            let is_front = tabs.front_id() == Some(tab.id());
            open.push(OpenTab { file, project: tab.project.clone(), is_front, entered_by });
        }
        open
    }

    /// For an orderly exit, when all is saved or given up.
    pub fn close(&self, tabs: &Tabs, model: Option<OpenTab>, settings: &Settings) {
        self.recovery.close();
        if !tabs.is_starting() {
            self.desk.note(self.open_tabs(tabs, model));
        }
        // With the window about to go, there is nobody to tell of a failure.
        _ = self.desk.write();
        _ = settings.write(&self.folders);
    }
}

fn draft(tab: &Tab) -> Draft {
    Draft {
        document: tab.shared.clone(),
        file: tab.file.clone(),
        on_disk: tab.on_disk.clone(),
        project: Some(tab.project.clone()),
    }
}
