//! The approximations on offer, for a material that has no exact fit: a card for each.

use iced::widget::tooltip::Position::Top;
use iced::widget::{button, column, container, image, mouse_area, row, space, text};
use iced::{Center, Element, Fill, border};

use super::{Context, Event, Message};
use crate::command::Command;
use crate::tab::Tab;
use crate::widget::paint::shortened;
use crate::worker::offers::Offer;
use crate::{theme, widget};

pub const HEIGHT: f32 = 164.0;
pub const PICTURE: f32 = 72.0;
const WIDEST_CARD: f32 = 340.0;

pub fn offers(context: Context<'_>) -> Element<'_, Message> {
    let tab = context.tab;
    let is_searching = tab.reading.as_ref().is_some_and(|reading| reading.is_searching);
    let places = tab.offers().len() + usize::from(is_searching);
    let width = ((context.width - 10.0) / places as f32 - 6.0).min(WIDEST_CARD).floor();
    let cards = tab.offers().iter().enumerate().map(|(place, offer)| {
        mouse_area(card(tab, offer, width)).on_enter(Event::PointedAt(Some(place)).into()).into()
    });
    let more = is_searching.then(|| container(widget::caption("Looking for better ones…")).center_y(Fill).padding(12));
    let cards = mouse_area(row(cards).push(more).spacing(6)).on_exit(Event::PointedAt(None).into());
    column![heading(tab), cards].spacing(5).padding([6, 8]).into()
}

/// Why there is no exact fit; or, once an offer is accepted, what can be done with it.
fn heading(tab: &Tab) -> Element<'_, Message> {
    let run = |command| Message::from(Event::Command(command));
    let words = |words: String| container(widget::line(words).color(theme::DIM)).width(Fill).clip(true);
    let line = if tab.accepted().is_some() {
        let has_passes = tab.reading.as_ref().is_some_and(|reading| reading.fit.is_some());
        row![
            words("Exports for this game use the accepted fit.".to_owned()),
            widget::action("Show its passes", Message::ShowedOffers(false))
                .on_press_maybe(has_passes.then_some(Message::ShowedOffers(false))),
            widget::action("Stop using it", run(Command::Approximate)),
            widget::hint_at(
                Top,
                widget::action(Command::FitToNodes.row().label, run(Command::FitToNodes)),
                "Opens it as a material of ordinary nodes, to tune by hand. This material stays as it is.",
            ),
        ]
    } else {
        let why = widget::action("Why not?", run(Command::Problems));
        row![
            words("There is no exact fit. Point at one of these to compare it, and click to accept it.".to_owned()),
            why
        ]
    };
    line.spacing(5).align_y(Center).into()
}

fn card<'a>(tab: &'a Tab, offer: &'a Offer, width: f32) -> Element<'a, Message> {
    let is_accepted = tab.accepted_offer().is_some_and(|accepted| accepted.method == offer.method);
    let picture: Element<_> = match tab.offer_pictures.iter().find(|(method, _)| *method == offer.method) {
        Some((_, picture)) => image(picture).width(PICTURE).height(PICTURE).border_radius(3).into(),
        None => space().width(PICTURE).height(PICTURE).into(),
    };
    let small = |words| widget::line(words).size(theme::SMALL).line_height(iced::Pixels(16.0)).color(theme::DIM);
    let facts = column![
        widget::line(format!("{}% alike", offer.approximation.likeness.percent())),
        small(widget::count(offer.fit.passes, "pass", "passes")),
        small(widget::bytes(offer.fit.texture_bytes)),
        is_accepted.then(|| small("Accepted".to_owned()).color(theme::GOOD)),
    ];
    let changes = widget::prose(&offer.approximation.words());
    // Three lines of it fit below the picture; the rest is in the hint.
    let letters = 3 * ((width - 24.0) / 5.7) as usize;
    let shown = text(shortened(&changes, letters)).size(11).line_height(iced::Pixels(12.5)).color(theme::DIM);
    let style = move |theme: &_, status| button::Style {
        background: Some(if status == button::Status::Hovered { theme::FIELD } else { theme::RAISED }.into()),
        border: border::rounded(6).color(theme::GOOD).width(if is_accepted { 2 } else { 0 }),
        ..theme::plain(theme, status)
    };
    let face =
        button(column![row![picture, facts].spacing(8), shown].spacing(3)).padding([5, 6]).clip(true).style(style);
    let face = face.width(width).height(HEIGHT - 40.0).on_press(Event::Accepted(offer.method.clone()).into());
    widget::hint_at(Top, face, changes.replace("; ", ";\n"))
}
