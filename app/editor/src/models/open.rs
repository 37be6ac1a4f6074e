//! The model that is open: what has been read of it, and which tabs hold its materials.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use fourpass_graph::{Diagnostic, ModelFile};
use fourpass_render::{BakedLight, Material, Model, Part};

use super::assigning::Assignments;
use super::contents::Contents;
use super::exporting::Outcome;
use super::measuring::{Costs, Draft};
use crate::store::project::Project;
use crate::subgraphs::trail;
use crate::tab::Tab;
use crate::tabs::Tabs;
use crate::worker::Stamp;
use crate::worker::whole::Whole;

pub struct OpenModel {
    pub file: PathBuf,
    pub project: Project,
    /// The last that could be read.
    pub contents: Option<Arc<Contents>>,
    /// Why it cannot be read just now.
    pub error: Option<Diagnostic>,
    /// The files to watch, and when they were read.
    pub files: (Vec<PathBuf>, SystemTime),
    /// Those that have changed since `contents` was read. With `None`, all may have.
    pub changed: Option<Vec<PathBuf>>,
    pub costs: Option<Arc<Costs>>,
    pub exported: Option<Outcome>,
    pub assignments: Assignments,

    /// Materials that are ready to be dragged to a slot, besides those of the open tabs.
    pub shelf: Vec<PathBuf>,
    /// The one that is being dragged.
    pub carried: Option<PathBuf>,
    /// The slot under the pointer in the list.
    pub pointed: Option<usize>,

    /// The tabs whose previews the user wants without the model.
    pub alone: HashSet<u64>,
    /// By tab, the file by which it is one of the model's materials.
    pub links: HashMap<u64, PathBuf>,
    /// By tab, the last good state of its material.
    edited: HashMap<u64, (Stamp, Arc<Material>)>,
    graph: Arc<Model>,
    is_animated: bool,
}

impl OpenModel {
    pub fn new(file: PathBuf, project: Project) -> Self {
        Self {
            files: (vec![file.clone()], SystemTime::now()),
            file,
            project,
            contents: None,
            error: None,
            changed: None,
            costs: None,
            exported: None,
            assignments: Assignments::default(),
            shelf: Vec::new(),
            carried: None,
            pointed: None,
            alone: HashSet::new(),
            links: HashMap::new(),
            edited: HashMap::new(),
            graph: Arc::default(),
            is_animated: false,
        }
    }

    pub fn title(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(ModelFile::ENDING).to_owned()
    }

    /// What the window calls it. Only a level has its light stored.
    pub fn kind(&self) -> &'static str {
        let is_lit = |part: &Part| !matches!(part.light, BakedLight::None);
        if self.contents.as_ref().is_some_and(|it| it.geometry().parts.iter().any(is_lit)) { "level" } else { "model" }
    }

    /// As the preview last had it.
    pub fn graph(&self) -> &Arc<Model> {
        &self.graph
    }

    /// Those of the chosen game and of the mesh as it is now.
    pub fn costs(&self) -> Option<&Costs> {
        let (costs, contents) = self.costs.as_deref().zip(self.contents.as_deref())?;
        let is_current = self.project.target.as_deref() == Some(costs.target);
        (is_current && Arc::ptr_eq(&costs.geometry, contents.geometry())).then_some(costs)
    }

    /// The place among the model's materials of the one that a tab holds.
    pub fn place_of(&self, tab: &Tab) -> Option<usize> {
        self.contents.as_ref()?.place_of(tab.file.as_deref()?)
    }

    /// The tab whose material the preview shows, if that is one of the model's. In a subgraph it is the one outside.
    pub fn previewed<'a>(&self, tabs: &'a Tabs) -> Option<&'a Tab> {
        let front = tabs.front()?;
        Some(trail::previewed(tabs, front).unwrap_or(front)).filter(|tab| self.place_of(tab).is_some())
    }

    pub fn drafts(&self, tabs: &Tabs) -> Vec<Draft> {
        let draft =
            |tab: &Tab| Some(Draft { place: self.place_of(tab)?, stamp: tab.stamp, document: tab.shared.clone() });
        tabs.all().iter().filter_map(draft).collect()
    }

    /// Those with unsaved edits that the preview has not loaded and will not, since it shows another tab.
    pub fn unbuilt_drafts(&self, tabs: &Tabs) -> Vec<Draft> {
        let previewed = self.previewed(tabs).map(Tab::id);
        let is_unbuilt = |tab: &Tab| tab.is_edited() && tab.built.as_ref().is_none_or(|built| built.stamp != tab.stamp);
        let mut drafts = self.drafts(tabs);
        drafts.retain(|draft| previewed != Some(draft.stamp.tab) && tabs.get(draft.stamp.tab).is_some_and(is_unbuilt));
        drafts
    }

    /// Keeps a tab's material, unless a later state of it is known.
    pub fn take_edit(&mut self, stamp: Stamp, material: Arc<Material>) {
        if self.edited.get(&stamp.tab).is_none_or(|(known, _)| known.version <= stamp.version) {
            self.edited.insert(stamp.tab, (stamp, material));
        }
    }

    pub fn slot_name(&self, slot: usize) -> Option<&str> {
        self.contents.as_ref()?.geometry().slots.get_index(slot).map(String::as_str)
    }

    pub fn file_in(&self, slot: usize) -> Option<&Path> {
        self.contents.as_ref()?.in_slot(slot)?.file.as_deref()
    }

    /// Has each of its materials' tabs use the model's game, and its own part of the mesh.
    pub fn link(&mut self, tabs: &mut Tabs) {
        self.links.retain(|&id, _| tabs.get(id).is_some());
        let front = tabs.front_id();
        for tab in tabs.all_mut() {
            let Some((place, contents)) = self.place_of(tab).zip(self.contents.clone()) else {
                self.links.remove(&tab.id());
                tab.take_off();
                continue;
            };
            let is_new = self.links.insert(tab.id(), tab.file.clone().unwrap_or_default()).is_none();
            let is_own = |project: &Project| project.game().is_some_and(|game| contents.opened.belongs_to(game));
            if self.alone.contains(&tab.id()) {
                tab.wear(None, is_own(&self.project) && tab.project.target == self.project.target);
                continue;
            }
            // A game that is chosen in one of its materials is chosen for them all.
            if front == Some(tab.id()) && (!is_new || self.project.target.is_none()) {
                self.project.target.clone_from(&tab.project.target);
            }
            tab.set_target(self.project.target.as_deref());
            let mesh = contents.materials[place].mesh.clone();
            tab.wear(mesh.zip(contents.opened.mesh.files.first().cloned()), is_own(&self.project));
        }
    }

    /// What the preview is to show. `None` if the model is not in view.
    pub fn whole(&mut self, tabs: &Tabs) -> Option<Whole> {
        let previewed = self.previewed(tabs).filter(|tab| !self.alone.contains(&tab.id()));
        let contents = self.contents.clone().filter(|_| previewed.is_some() || tabs.shows_model())?;
        self.dress(&contents, tabs, previewed.map(Tab::id));
        let own_slots = previewed.and_then(|tab| self.place_of(tab)).map(|place| contents.slots_of(place).to_vec());
        Some(Whole {
            graph: self.graph.clone(),
            game: self.costs().map(|costs| costs.drawn.clone()),
            own_slots: own_slots.unwrap_or_default(),
            highlighted: self.pointed.filter(|_| tabs.shows_model()),
            is_animated: self.is_animated,
        })
    }

    /// Puts the tabs' unsaved edits in their slots. The preview's thread does that itself for the tab `previewed`.
    fn dress(&mut self, contents: &Contents, tabs: &Tabs, previewed: Option<u64>) {
        self.edited.retain(|&id, _| tabs.get(id).is_some());
        let slots = 0..contents.opened.slots.len();
        let mut materials: Vec<_> = slots.map(|slot| contents.in_slot(slot)?.material.clone()).collect();
        for tab in tabs.all() {
            let Some(place) = self.place_of(tab) else { continue };
            let is_known =
                |stamp: Stamp| self.edited.get(&tab.id()).is_some_and(|(known, _)| known.version >= stamp.version);
            if let Some(built) =
                tab.built.as_ref().filter(|built| previewed != Some(tab.id()) && !is_known(built.stamp))
            {
                self.edited.extend(built.loaded.material().map(|it| (tab.id(), (built.stamp, Arc::new(it)))));
            }
            if let Some((stamp, material)) = self.edited.get(&tab.id())
                && (*stamp == tab.stamp || tab.is_edited())
            {
                contents.slots_of(place).iter().for_each(|&slot| materials[slot] = Some(material.clone()));
            }
        }
        let address = |material: &Option<Arc<Material>>| material.as_ref().map(Arc::as_ptr);
        let is_same = materials.iter().map(address).eq(self.graph.materials.iter().map(address));
        if !is_same || !Arc::ptr_eq(&self.graph.geometry, contents.geometry()) {
            self.is_animated = materials.iter().flatten().any(|material| material.program.is_animated());
            self.graph = Arc::new(Model { geometry: contents.geometry().clone(), materials });
        }
    }
}
