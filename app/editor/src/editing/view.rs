//! Moving the canvas's camera, and choosing the node that the preview shows. None of it is a step to undo.

use std::sync::Arc;

use fourpass_graph::OUTPUT;
use iced::Rectangle;

use super::TabEditor;
use crate::canvas::camera::Camera;

impl TabEditor<'_> {
    /// From now on the camera stays put when the window changes size.
    pub(super) fn look(&mut self, camera: Camera) {
        (self.tab.camera, self.tab.is_auto_framed) = (camera, false);
    }

    pub(super) fn frame_all(&mut self) {
        self.tab.frame(self.canvas.size(), |_| true);
        self.tab.is_auto_framed = true;
    }

    pub(super) fn frame_selection(&mut self) {
        let selection = self.tab.selection.clone();
        if selection.is_empty() {
            return self.frame_all();
        }
        self.tab.frame(self.canvas.size(), |card| selection.contains(&card.id));
        self.tab.is_auto_framed = false;
    }

    /// Selects a node, and brings it to the middle at a size that can be read.
    pub(super) fn reveal(&mut self, id: Arc<str>) -> Option<()> {
        self.look(Camera { centre: self.tab.diagram.card(&id)?.bounds.center(), zoom: self.tab.camera.zoom.max(0.8) });
        self.select([id]);
        Some(())
    }

    /// Zooms out, if that is what it takes to see the top of this node.
    pub(super) fn keep_in_view(&mut self, id: &str) -> Option<()> {
        let visible = self.tab.camera.on(self.canvas).visible();
        let bounds = self.tab.diagram.card(id)?.bounds;
        if !(Rectangle { height: bounds.height.min(90.0), ..bounds }).is_within(&visible) {
            let seen = self.tab.diagram.extent(|card| &*card.id == id || visible.contains(card.bounds.center()))?;
            self.tab.camera = self.tab.camera.taking_in(seen, self.canvas.size());
        }
        Some(())
    }

    pub(super) fn preview_selected(&mut self) -> Option<()> {
        self.toggle_preview(self.tab.selected().map_or(OUTPUT.into(), |node| node.id.clone()))
    }

    /// A node that is already shown, or has no picture, gives way to the material.
    pub(super) fn toggle_preview(&mut self, id: Arc<str>) -> Option<()> {
        let has_picture = !self.tab.diagram.card(&id)?.outputs.is_empty();
        let is_shown = self.tab.setup.node.as_ref() == Some(&id);
        self.tab.setup.node = (has_picture && !is_shown).then_some(id);
        Some(())
    }
}
