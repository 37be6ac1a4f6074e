//! Scrolls a panel just far enough to show something that has opened in it.

use iced::advanced::widget::operation::scrollable::{self, AbsoluteOffset, Scrollable};
use iced::advanced::widget::operation::{Operation, Outcome};
use iced::advanced::widget::{Id, operate};
use iced::{Rectangle, Task, Vector};

/// Room that is left below it.
const MARGIN: f32 = 8.0;

/// `panel` is the id of a scrollable, and `part` that of a container in it.
pub fn reveal<T: Send + 'static>(panel: impl Into<Id>, part: impl Into<Id>) -> Task<T> {
    operate(Reveal { panel: panel.into(), part: part.into(), lowest_seen: None, foot: None })
}

struct Reveal {
    panel: Id,
    part: Id,
    /// Both count down from the top of the window, as if the panel were not scrolled.
    lowest_seen: Option<f32>,
    foot: Option<f32>,
}

impl<T: 'static> Operation<T> for Reveal {
    fn traverse(&mut self, operate: &mut dyn FnMut(&mut dyn Operation<T>)) {
        operate(self);
    }

    fn scrollable(&mut self, id: Option<&Id>, bounds: Rectangle, _: Rectangle, by: Vector, _: &mut dyn Scrollable) {
        if id == Some(&self.panel) {
            self.lowest_seen = Some(bounds.y + bounds.height + by.y);
        }
    }

    fn container(&mut self, id: Option<&Id>, bounds: Rectangle) {
        if id == Some(&self.part) {
            self.foot = Some(bounds.y + bounds.height + MARGIN);
        }
    }

    fn finish(&self) -> Outcome<T> {
        let (Some(foot), Some(lowest_seen)) = (self.foot, self.lowest_seen) else { return Outcome::None };
        let hidden = AbsoluteOffset { x: 0.0, y: (foot - lowest_seen).max(0.0) };
        Outcome::Chain(Box::new(scrollable::scroll_by(self.panel.clone(), hidden)))
    }
}
