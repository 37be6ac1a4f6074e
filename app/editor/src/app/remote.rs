//! Works the editor from a program, as the benchmark does.

use std::path::PathBuf;

use fourpass_graph::Value;
use iced::{Point, Vector};

use super::view::{self, Split};
use super::{Editor, Message, WINDOW};
use crate::canvas::Event;
use crate::edit::address::Address;
use crate::editing::Message::Gesture;
use crate::files::opening;
use crate::widget::keys::Press;
use crate::{inspector, popup};

impl Message {
    pub fn open(file: PathBuf) -> Self {
        Self::Opening(opening::Message::Open(file))
    }

    /// A key, as the shortcut sheet spells it.
    pub fn key(chord: &str) -> Self {
        Self::Key(Press { chord: chord.to_owned(), text: None, cursor: None, is_typing: false })
    }

    /// Drags the splitters of a window of the first size until the preview is `side` pixels square.
    pub fn square_preview(side: f32) -> [Self; 2] {
        let corner = Point::new(WINDOW.width - side, view::BAR + side + 2.0 * crate::preview::BAR);
        [Self::Split(Split::Side, corner), Self::Split(Split::Preview, corner)]
    }

    /// Text for the search that is open.
    pub fn search(text: &str) -> Self {
        Self::Popup(popup::Message::Search(popup::search::Message::Typed(text.to_owned())))
    }

    pub fn set(node: &str, field: &str, value: impl Into<Value>) -> Self {
        Self::Inspector(inspector::Event::Set(Address::new(Some(node.into()), field), Some(value.into())).into())
    }
}

impl Editor {
    /// What dragging the canvas by so many pixels sends, after zooming to `zoom` if that is given.
    pub fn pan(&self, by: Vector, zoom: Option<f32>) -> Option<Message> {
        let camera = self.tabs.front()?.camera;
        let factor = zoom.map_or(1.0, |zoom| zoom / camera.zoom);
        Some(Message::Editing(Gesture(Event::Looked(camera.zoomed(factor, camera.centre).panned(by)))))
    }

    /// What dragging the selection by so many units sends.
    pub fn drag(&self, by: Vector) -> Option<Message> {
        Some(Message::Editing(Gesture(Event::Moved { cards: self.tabs.front()?.selection.clone(), by, onto: None })))
    }

    /// With the output.
    pub fn node_count(&self) -> usize {
        self.tabs.front().map_or(0, |tab| tab.document().nodes().len())
    }

    pub fn is_saved(&self) -> bool {
        self.tabs.front().is_some_and(|tab| !tab.is_unsaved())
    }

    /// The size of the preview's picture, if it shows the material as it is now.
    pub fn current_picture(&self) -> Option<[u32; 2]> {
        let stamp = self.tabs.front()?.stamp;
        match self.preview.frame.as_ref().filter(|frame| frame.shot.stamp == stamp && !frame.is_stale)?.picture {
            Some(iced::widget::image::Handle::Rgba { width, height, .. }) => Some([width, height]),
            _ => None,
        }
    }
}
