//! The short way to write a widget that draws itself.

use iced::advanced::widget::{Operation, Tree, Widget, tree};
use iced::advanced::{Clipboard, Layout, Shell, layout, renderer};
use iced::mouse::{self, Cursor, Interaction};
use iced::{Element, Event, Length, Point, Rectangle, Renderer, Size, Theme};

use super::paint::{Painter, fraction};

pub trait Control<Message>: Sized {
    /// What lasts from one view to the next, such as a drag in progress.
    type State: Default + 'static;

    fn draw(&self, state: &Self::State, painter: &mut Painter, bounds: Rectangle, cursor: Cursor);

    fn update(&self, _: &mut Self::State, _: &Event, _bounds: Rectangle, _: Cursor, _: &mut Shell<'_, Message>) {}

    fn interaction(&self, _: &Self::State, _bounds: Rectangle, _: Cursor) -> Interaction {
        Interaction::None
    }

    /// The words that it paints, and where, so that they can be found as those of other widgets can.
    fn labels(&self, _: &Self::State, _bounds: Rectangle) -> Vec<(Rectangle, String)> {
        Vec::new()
    }

    fn sized<'a>(self, width: impl Into<Length>, height: impl Into<Length>) -> Element<'a, Message>
    where
        Self: 'a,
    {
        Element::new(Host { control: self, size: Size::new(width.into(), height.into()) })
    }
}

struct Host<C> {
    control: C,
    size: Size<Length>,
}

impl<Message, C: Control<Message>> Widget<Message, Theme, Renderer> for Host<C> {
    fn size(&self) -> Size<Length> {
        self.size
    }

    fn tag(&self) -> tree::Tag {
        // The tag of `()` itself would stand for a widget with no state at all.
        tree::Tag::of::<(C::State,)>()
    }

    fn state(&self) -> tree::State {
        tree::State::new(C::State::default())
    }

    fn layout(&mut self, _: &mut Tree, _: &Renderer, limits: &layout::Limits) -> layout::Node {
        layout::atomic(limits, self.size.width, self.size.height)
    }

    fn operate(&mut self, tree: &mut Tree, layout: Layout<'_>, _: &Renderer, operation: &mut dyn Operation) {
        for (bounds, label) in self.control.labels(tree.state.downcast_ref(), layout.bounds()) {
            operation.text(None, bounds, &label);
        }
    }

    fn update(
        &mut self,
        tree: &mut Tree,
        event: &Event,
        layout: Layout<'_>,
        cursor: Cursor,
        _: &Renderer,
        _: &mut dyn Clipboard,
        shell: &mut Shell<'_, Message>,
        _: &Rectangle,
    ) {
        self.control.update(tree.state.downcast_mut(), event, layout.bounds(), cursor, shell);
    }

    fn draw(
        &self,
        tree: &Tree,
        renderer: &mut Renderer,
        _: &Theme,
        _: &renderer::Style,
        layout: Layout<'_>,
        cursor: Cursor,
        viewport: &Rectangle,
    ) {
        if let Some(clip) = layout.bounds().expand(6).intersection(viewport) {
            self.control.draw(tree.state.downcast_ref(), &mut Painter::new(renderer, clip), layout.bounds(), cursor);
        }
    }

    fn mouse_interaction(
        &self,
        tree: &Tree,
        at: Layout<'_>,
        cursor: Cursor,
        _: &Rectangle,
        _: &Renderer,
    ) -> Interaction {
        self.control.interaction(tree.state.downcast_ref(), at.bounds(), cursor)
    }
}

/// A picture that takes no input.
pub struct Drawing<F: Fn(&mut Painter, Rectangle)>(pub F);

impl<Message, F: Fn(&mut Painter, Rectangle)> Control<Message> for Drawing<F> {
    type State = ();

    fn draw(&self, (): &(), painter: &mut Painter, bounds: Rectangle, _: Cursor) {
        self.0(painter, bounds);
    }
}

/// An unseen area that tells where it was right-clicked, which iced's own does not.
pub struct RightClick<F>(pub F);

impl<Message, F: Fn(Point) -> Message> Control<Message> for RightClick<F> {
    type State = ();

    fn draw(&self, (): &(), _: &mut Painter, _: Rectangle, _: Cursor) {}

    fn update(&self, (): &mut (), event: &Event, bounds: Rectangle, cursor: Cursor, shell: &mut Shell<'_, Message>) {
        if let Event::Mouse(mouse::Event::ButtonPressed(mouse::Button::Right)) = event
            && let Some(position) = cursor.position_over(bounds)
        {
            shell.publish((self.0)(position));
        }
    }
}

/// Where a drag on a [`Pad`] has got to.
#[derive(Clone, Copy)]
pub struct Touch {
    /// Across and down the pad, from 0 to 1.
    pub fraction: Point,
    pub position: Point,
}

/// An area to drag in: a slider, a splitter, a colour square.
pub struct Pad<D: Fn(&mut Painter, Rectangle), F: Fn(Touch) -> Message, Message> {
    pub draw: D,
    pub on_drag: F,
    pub on_release: Message,
    pub pointer: Interaction,
}

impl<D: Fn(&mut Painter, Rectangle), F: Fn(Touch) -> Message, Message: Clone> Control<Message> for Pad<D, F, Message> {
    type State = bool;

    fn draw(&self, _: &bool, painter: &mut Painter, bounds: Rectangle, _: Cursor) {
        (self.draw)(painter, bounds);
    }

    fn update(
        &self,
        held: &mut bool,
        event: &Event,
        bounds: Rectangle,
        cursor: Cursor,
        shell: &mut Shell<'_, Message>,
    ) {
        match event {
            Event::Mouse(mouse::Event::ButtonPressed(mouse::Button::Left)) if cursor.is_over(bounds) => *held = true,
            Event::Mouse(mouse::Event::CursorMoved { .. }) if *held => {}
            Event::Mouse(mouse::Event::ButtonReleased(mouse::Button::Left)) if *held => {
                *held = false;
                return shell.publish(self.on_release.clone());
            }
            _ => return,
        }
        if let Some(position) = cursor.land().position() {
            shell.publish((self.on_drag)(Touch { fraction: fraction(bounds, position), position }));
            shell.capture_event();
        }
    }

    fn interaction(&self, held: &bool, bounds: Rectangle, cursor: Cursor) -> Interaction {
        if *held || cursor.is_over(bounds) { self.pointer } else { Interaction::None }
    }
}
