//! The open materials, and which of them is in front.

use std::path::Path;

use fourpass_graph::{Document, OUTPUT};
use iced::Rectangle;

use crate::preview::Lighting;
use crate::store::material::Positions;
use crate::store::project::Project;
use crate::store::settings::Settings;
use crate::tab::Tab;

pub struct Tabs {
    open: Vec<Tab>,
    /// The id of the tab in front. `None` is the start page.
    front: Option<u64>,
    /// With no tab in front, the model's page shows in place of the start page.
    is_model_in_front: bool,
    last_id: u64,
    /// Until what was asked for at the start has opened, there is nothing to show.
    is_starting: bool,
    /// Where in the window the front tab's graph is drawn.
    canvas: Rectangle,
}

impl Tabs {
    pub fn new(canvas: Rectangle) -> Self {
        Self { open: Vec::new(), front: None, is_model_in_front: false, last_id: 0, is_starting: true, canvas }
    }

    pub fn all(&self) -> &[Tab] {
        &self.open
    }

    pub fn all_mut(&mut self) -> &mut [Tab] {
        &mut self.open
    }

    pub fn get(&self, id: u64) -> Option<&Tab> {
        self.open.iter().find(|tab| tab.id() == id)
    }

    pub fn get_mut(&mut self, id: u64) -> Option<&mut Tab> {
        self.open.iter_mut().find(|tab| tab.id() == id)
    }

    /// The id of the tab that has this file open.
    pub fn holding(&self, file: &Path) -> Option<u64> {
        self.open.iter().find(|tab| tab.file.as_deref() == Some(file)).map(Tab::id)
    }

    pub fn front_id(&self) -> Option<u64> {
        self.front
    }

    pub fn front(&self) -> Option<&Tab> {
        self.get(self.front?)
    }

    pub fn front_mut(&mut self) -> Option<&mut Tab> {
        self.get_mut(self.front?)
    }

    /// Brings a tab to the front, or with `None` the start page.
    pub fn show(&mut self, id: Option<u64>) {
        (self.front, self.is_model_in_front) = (id, false);
    }

    pub fn show_model(&mut self) {
        (self.front, self.is_model_in_front, self.is_starting) = (None, true, false);
    }

    pub fn shows_model(&self) -> bool {
        self.front.is_none() && self.is_model_in_front
    }

    /// Goes forward round the start page and the tabs.
    pub fn turn(&mut self, steps: usize) {
        let round: Vec<_> = std::iter::once(None).chain(self.open.iter().map(|tab| Some(tab.id()))).collect();
        let now = round.iter().position(|&id| id == self.front).unwrap_or_default();
        self.show(round[(now + steps) % round.len()]);
    }

    pub fn is_starting(&self) -> bool {
        self.is_starting
    }

    pub fn set_starting(&mut self, is_starting: bool) {
        self.is_starting = is_starting;
    }

    pub fn shows_start_page(&self) -> bool {
        self.front.is_none() && !self.is_starting && !self.is_model_in_front
    }

    /// Opens a tab, in front.
    pub fn add(&mut self, document: Document, positions: Positions) -> &mut Tab {
        self.last_id += 1;
        self.show(Some(self.last_id));
        self.is_starting = false;
        let tab = self.open.push_mut(Tab::new(self.last_id, document, positions));
        tab.frame(self.canvas.size(), |_| true);
        tab
    }

    pub fn add_blank(&mut self, settings: &Settings) {
        let mut document = Document::new(fourpass_nodes::library());
        _ = document.place(OUTPUT, [0.0, 0.0]);
        let project = Project::fresh(&document, settings.target.as_deref());
        let tab = self.add(document, Positions::new());
        // Without a light, a plain colour on a sphere is a flat disc, and a normal does nothing.
        tab.project = project;
        tab.set_lighting(Lighting::Sun);
    }

    /// Closes a tab, saved or not. Returns whether there was one.
    pub fn close(&mut self, id: u64) -> bool {
        let Some(place) = self.open.iter().position(|tab| tab.id() == id) else { return false };
        self.open.remove(place);
        if self.front == Some(id) {
            self.front = self.open.get(place).or(self.open.last()).map(Tab::id);
        }
        true
    }

    pub fn canvas(&self) -> Rectangle {
        self.canvas
    }

    pub fn place_canvas(&mut self, bounds: Rectangle) {
        let before = std::mem::replace(&mut self.canvas, bounds);
        for tab in &mut self.open {
            match tab.is_auto_framed {
                true => tab.frame(bounds.size(), |_| true),
                false => tab.keep_in_sight(before, bounds),
            }
        }
    }

    /// Has the workers load every material again.
    pub fn invalidate(&mut self) {
        self.open.iter_mut().for_each(Tab::invalidate);
    }
}
