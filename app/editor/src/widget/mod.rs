//! The parts that every panel is built from.

pub mod control;
pub mod entry;
pub mod icon;
pub mod keys;
pub mod paint;
pub mod reveal;
pub mod scrub;

use std::borrow::Borrow;
use std::time::Duration;

use iced::widget::text::{IntoFragment, Wrapping};
use iced::widget::{
    Button, Container, PickList, Scrollable, Text, button, container, pick_list, scrollable, space, text, tooltip,
};
use iced::{Element, Fill, Pixels};

use crate::theme;
pub use icon::Icon;

/// Text that stays on one line.
pub fn line<'a>(content: impl IntoFragment<'a>) -> Text<'a> {
    text(content).size(theme::BODY).line_height(Pixels(18.0)).wrapping(Wrapping::None)
}

/// Small, quiet text.
pub fn caption<'a>(content: impl IntoFragment<'a>) -> Text<'a> {
    text(content).size(theme::SMALL).color(theme::DIM)
}

/// Help or a message as the window shows it: with a capital, and without the marks around names.
pub fn prose(help: &str) -> String {
    let mut prose = crate::advice::for_window(help);
    prose.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    prose.replace('`', "")
}

pub fn action<'a, Message: Clone + 'a>(label: impl IntoFragment<'a>, message: Message) -> Button<'a, Message> {
    button(line(label)).padding([3, 10]).style(theme::plain).on_press(message)
}

/// One of several choices side by side.
pub fn segment<'a, Message: Clone + 'a>(
    label: impl IntoFragment<'a>,
    on: bool,
    message: Message,
) -> Button<'a, Message> {
    action(label, message).padding([3, 8]).style(theme::tab(on))
}

pub fn tool<'a, Message: Clone + 'a>(icon: Icon, help: &'a str, message: Message) -> Element<'a, Message> {
    hint(button(icon.view(theme::DIM)).padding(4).style(theme::quiet(false)).on_press(message), help)
}

pub fn hint<'a, Message: 'a>(
    content: impl Into<Element<'a, Message>>,
    help: impl IntoFragment<'a>,
) -> Element<'a, Message> {
    hint_at(tooltip::Position::Bottom, content, help)
}

pub fn hint_at<'a, Message: 'a>(
    side: tooltip::Position,
    content: impl Into<Element<'a, Message>>,
    help: impl IntoFragment<'a>,
) -> Element<'a, Message> {
    let tip = container(text(help).size(theme::SMALL)).max_width(300).padding([5, 8]).style(theme::floating);
    tooltip(content, tip, side).gap(4).delay(Duration::from_millis(450)).into()
}

pub fn choose<'a, T, L, Message>(
    options: L,
    selected: Option<T>,
    on_select: impl Fn(T) -> Message + 'a,
) -> PickList<'a, T, L, T, Message>
where
    T: ToString + PartialEq + Clone + 'a,
    L: Borrow<[T]> + 'a,
    Message: Clone,
{
    pick_list(options, selected, on_select)
        .text_size(theme::BODY)
        .text_line_height(Pixels(18.0))
        .padding([3, 7])
        .handle(pick_list::Handle::Arrow { size: Some(Pixels(10.0)) })
        .style(theme::picker)
        .menu_style(theme::picker_menu)
}

pub fn thin_scrollbar() -> scrollable::Scrollbar {
    scrollable::Scrollbar::new().width(6).scroller_width(6).margin(2)
}

pub fn scroll<'a, Message: 'a>(content: impl Into<Element<'a, Message>>) -> Scrollable<'a, Message> {
    scrollable(content).direction(scrollable::Direction::Vertical(thin_scrollbar())).style(theme::scroll)
}

/// It has no fill of its own, since the window is cleared to the colour of panels.
pub fn panel<'a, Message: 'a>(content: impl Into<Element<'a, Message>>) -> Container<'a, Message> {
    container(content).width(Fill)
}

pub fn rule<'a, Message: 'a>(color: iced::Color) -> Element<'a, Message> {
    container(space()).width(Fill).height(1).style(theme::filled(color)).into()
}

/// A game's title, without the other games that read the same files.
pub fn game_title(game: &dyn fourpass_kit::Game) -> &'static str {
    let title = game.target().title;
    title.split(',').next().unwrap_or(title)
}

/// "12 KiB", "1.5 MiB".
pub fn bytes(count: usize) -> String {
    if count < 1 << 20 {
        format!("{} KiB", count.div_ceil(1024))
    } else {
        format!("{:.1} MiB", count as f64 / f64::from(1 << 20))
    }
}

/// The end of a path, in at most so many letters.
pub fn tail(path: &std::path::Path, most: usize) -> String {
    let text = path.to_string_lossy();
    match text.chars().count().checked_sub(most) {
        Some(excess @ 1..) => std::iter::once('…').chain(text.chars().skip(excess + 1)).collect(),
        _ => text.into_owned(),
    }
}

/// "1 pass", "2 passes".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
