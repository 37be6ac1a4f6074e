//! The clipboard, and the other commands that treat each selected node alike.

use fourpass_graph::{Document, EditError, Node, OUTPUT};
use iced::{Point, Vector};

use super::{Event, TabEditor};
use crate::canvas::diagram::Card;
use crate::edit::clipboard;
use crate::edit::placing::position;
use crate::tab::Change;
use crate::widget;

impl TabEditor<'_> {
    pub(super) fn copy(&mut self) -> Event {
        let count = self.tab.selection.iter().filter(|id| &***id != OUTPUT).count();
        self.status.tell(format!("Copied {}.", widget::count(count, "node", "nodes")));
        Event::Copied(clipboard::copy(&self.tab.laid_out(), &self.tab.selection))
    }

    pub(super) fn cut(&mut self) -> Option<Event> {
        let text = clipboard::copy(&self.tab.laid_out(), &self.tab.selection);
        self.change_each(Change::Layout, Document::remove)?;
        Some(Event::Copied(text))
    }

    pub(super) fn paste_text(&mut self, text: &str) -> Option<()> {
        match Document::parse(text, None, fourpass_nodes::library()) {
            Ok(part) if part.nodes().len() > 1 => self.paste(part, self.drop_point()),
            _ => {
                self.status.refuse("The clipboard holds no nodes.");
                None
            }
        }
    }

    pub(super) fn duplicate(&mut self) -> Option<()> {
        let area = self.tab.diagram.extent(|card| self.is_affected(card))?;
        let part = clipboard::extract(&self.tab.laid_out(), &self.tab.selection);
        self.paste(part, area.position() + Vector::new(30.0, 50.0))
    }

    /// Mutes them all, unless they all are muted.
    pub(super) fn toggle_mute(&mut self) -> Option<()> {
        if self.tab.diagram.cards.iter().any(|card| self.is_affected(card) && !card.is_muted) {
            self.change_each(Change::Value, |document, id| document.set(id, Node::MUTED, true))
        } else {
            self.change_each(Change::Value, |document, id| document.reset(id, Node::MUTED))
        }
    }

    /// Changes every selected node but the output, as one step.
    pub(super) fn change_each(
        &mut self,
        kind: Change,
        change: impl Fn(&mut Document, &str) -> Result<(), EditError>,
    ) -> Option<()> {
        // Last first, because removing a node costs as much as there are nodes after it.
        let cards = self.tab.diagram.cards.iter().rev().filter(|card| self.is_affected(card));
        let ids: Vec<_> = cards.map(|card| card.id.clone()).collect();
        self.edit(kind, |document| ids.iter().try_for_each(|id| change(document, id)))
    }

    fn is_affected(&self, card: &Card) -> bool {
        self.tab.selection.contains(&card.id) && &*card.id != OUTPUT
    }

    fn paste(&mut self, part: Document, corner: Point) -> Option<()> {
        let folder = self.tab.folder().map(ToOwned::to_owned);
        let pasted = self
            .edit(Change::Layout, |document| clipboard::paste(document, part, position(corner), folder.as_deref()))?;
        self.select(pasted);
        Some(())
    }
}
