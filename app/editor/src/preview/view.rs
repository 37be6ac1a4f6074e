//! The preview's controls.

use fourpass_graph::Choice;
use iced::mouse::Interaction;
use iced::widget::tooltip::Position::Left;
use iced::widget::{column, container, row, space};
use iced::{Center, Color, Element, Fill, Point, Rectangle};

use super::viewport::Viewport;
use super::{Compare, Ground, Lighting, Message, Preview, PreviewSetup};
use crate::canvas::diagram::display_name;
use crate::theme;
use crate::widget::control::{Control, Pad, Touch};
use crate::widget::paint::{Painter, within};
use crate::widget::{self, Icon};
use crate::worker::Stamp;
use crate::worker::fitting::Reading;
use crate::worker::picture::{Content, Frame, Model};
use crate::worker::pixels::{Channel, DIFFERENCE_GAIN};

/// The seconds that the time slider spans.
const SPAN: f64 = 10.0;
/// The most that the lists above the picture take.
const CHOICES_WIDTH: f32 = 360.0;

impl Preview {
    pub fn view<'a>(&'a self, tab: u64, setup: &PreviewSetup, reading: Option<&Reading>) -> Element<'a, Message> {
        // From one of a model's materials to the next, the picture hardly changes.
        let is_same_model = |frame: &Frame| frame.shot.whole.is_some() && self.shown_whole().is_some();
        let frame = self.frame.as_ref().filter(|frame| frame.shot.stamp.tab == tab || is_same_model(frame));
        let notice =
            frame.map_or(Some(("Loading…".to_owned(), theme::DIM)), |frame| self.notice(frame, reading.is_some()));
        let game_label = match reading {
            Some(reading) if frame.is_some_and(|frame| frame.shot.stamp != reading.stamp) => "Fitting…",
            _ if setup.offer.is_some() || reading.is_some_and(|reading| !reading.fits) => "Nearest fit",
            _ => "Game",
        };
        let (navigation, is_page) = (self.shown_whole().map(|_| self.flight.navigation), tab == Stamp::MODEL_PAGE.tab);
        let viewport = Viewport {
            frame,
            tiling: self.tiling,
            wipe: self.wipe,
            size: self.size,
            notice,
            game_label,
            navigation,
            is_page,
        };
        let bar = |content| widget::panel(content).height(super::BAR).padding([4, 6]);
        column![bar(self.scene_bar(setup, is_page)), viewport.sized(Fill, Fill), bar(self.time_bar(setup, reading))]
            .into()
    }

    fn notice(&self, frame: &Frame, has_game: bool) -> Option<(String, Color)> {
        Some(match &frame.shot.content {
            _ if frame.picture.is_none() => ("No picture until the error is mended".to_owned(), theme::ERROR),
            _ if frame.is_stale => ("The last good picture".to_owned(), theme::WARNING),
            Content::Node(id) => (format!("Node: {}", display_name(id)), theme::GOOD),
            Content::Passes(range) if range.len() == 1 => {
                (format!("Pass {} alone", range.end), theme::pass(range.end - 1))
            }
            Content::Passes(range) => (format!("Passes 1 to {}", range.end), theme::pass(range.end - 1)),
            Content::Game => ("As the game draws it".to_owned(), theme::TEXT),
            Content::Difference => (format!("Difference × {DIFFERENCE_GAIN}"), theme::TEXT),
            Content::Graph if has_game && self.compare != Compare::Graph => {
                ("The graph: the game cannot draw it".to_owned(), theme::WARNING)
            }
            Content::Graph | Content::Both | Content::Offer(_) => return None,
        })
    }

    fn scene_bar(&self, setup: &PreviewSetup, is_page: bool) -> Element<'_, Message> {
        fn pick<'a, C: Choice + ToString>(
            chosen: Option<C>,
            message: fn(C) -> Message,
            help: &'a str,
        ) -> Element<'a, Message> {
            container(widget::hint_at(
                Left,
                widget::choose(C::ALL, chosen, message).placeholder("File").width(Fill),
                help,
            ))
            .max_width(110)
            .into()
        }
        let views = row![
            widget::segment("3D", !self.is_flat, Message::Flat(false)),
            widget::segment("2D", self.is_flat, Message::Flat(true))
        ];
        let choices = if self.is_flat {
            let channel = |&channel: &Channel| {
                widget::segment(channel.word().to_uppercase(), channel == self.channel, Message::Channel(channel))
                    .into()
            };
            row![space().width(Fill)].extend(Channel::ALL.iter().map(channel))
        } else {
            let shape = if let Model::Shape(shape) = setup.model { Some(shape) } else { None };
            let mesh = match self.whole {
                Some(_) => pick(
                    Some(self.flight.navigation),
                    Message::Navigation,
                    "Go round the model, or through it. To fly in a material's preview, hold a mouse button and press W, A, S, D, Q and E.",
                ),
                None => pick(
                    shape,
                    Message::Shape,
                    "The mesh, which exports use too. Drop a mesh file on the window to use your own.",
                ),
            };
            row![
                mesh,
                pick::<Lighting>(
                    Some(self.lighting(setup)),
                    Message::Lighting,
                    "The light. Drag with the right button to move it."
                ),
                pick::<Ground>(Some(self.ground), Message::Ground, "The backdrop"),
            ]
            .spacing(4)
        };
        let next =
            (is_page && self.flight.has_viewpoints()).then(|| widget::action("Next viewpoint", Message::NextViewpoint));
        row![
            (!is_page).then_some(views),
            container(container(choices.width(Fill)).width(Fill).max_width(CHOICES_WIDTH)).width(Fill),
            next,
            widget::tool(Icon::Reset, "Reset the view", Message::Recentred)
        ]
        .spacing(6)
        .into()
    }

    fn time_bar(&self, setup: &PreviewSetup, reading: Option<&Reading>) -> Element<'_, Message> {
        let (icon, help) = if self.clock.is_running() { (Icon::Pause, "Pause") } else { (Icon::Play, "Play") };
        let start = (self.time / SPAN).floor() * SPAN;
        let across = ((self.time - start) / SPAN) as f32;
        let slider = Pad {
            draw: move |painter: &mut Painter, bounds: Rectangle| {
                let rail = Rectangle { y: bounds.center_y() - 1.5, height: 3.0, ..bounds };
                painter.fill(rail, theme::FIELD, 1.5);
                painter.fill(Rectangle { width: rail.width * across, ..rail }, theme::ACCENT_FILL, 1.5);
                painter.dot(within(bounds, Point::new(across, 0.5)), 5.0, theme::ACCENT, Color::TRANSPARENT, 0.0);
            },
            on_drag: move |touch: Touch| Message::Scrubbed(start + f64::from(touch.fraction.x.min(0.999)) * SPAN),
            on_release: Message::Released,
            pointer: Interaction::Pointer,
        };
        let showing: Option<Element<_>> = if setup.node.is_some() || setup.pass.is_some() {
            Some(widget::action("Show material", Message::ShowedMaterial).style(theme::primary).into())
        } else {
            let compare = widget::choose(Compare::ALL, Some(self.compare(reading)), Message::Compare).width(96);
            (reading.is_some() || self.has_game_picture(None))
                .then(|| widget::hint_at(Left, compare, "Compare the graph with what the game draws"))
        };
        row![
            widget::tool(icon, help, Message::Played),
            widget::tool(Icon::Rewind, "Rewind", Message::Rewound),
            container(slider.sized(Fill, theme::CONTROL)).padding([0, 8]),
            widget::caption(format!("{:.1} s", self.time)).width(48),
            showing,
        ]
        .spacing(2)
        .align_y(Center)
        .into()
    }
}
