//! Menus and the shortcut sheet, both made from the table of commands.

use fourpass_graph::Choice;
use iced::widget::{Column, button, column, container, row, space, text};
use iced::{Center, Element, Fill};

use crate::command::{Command, GESTURES, Menu, TABLE, spelt};
use crate::theme;
use crate::widget::{self, Icon};

pub const WIDTH: f32 = 280.0;
const ROW_HEIGHT: f32 = 25.0;

/// How a command stands just now.
#[derive(Clone, Copy)]
pub struct CommandState {
    pub is_enabled: bool,
    pub is_on: bool,
}

pub fn commands(menu: Menu) -> Vec<Command> {
    TABLE.iter().filter(|row| row.menu == menu).map(|row| row.command).collect()
}

/// The most that a menu of these commands needs.
pub fn height(commands: &[Command]) -> f32 {
    commands.len() as f32 * ROW_HEIGHT + 50.0
}

pub fn view<'a>(commands: &[Command], state_of: impl Fn(Command) -> CommandState) -> Element<'a, Command> {
    let mut lines = Column::new();
    for group in commands.chunk_by(|a, b| (a.row().menu, a.row().group) == (b.row().menu, b.row().group)) {
        if group[0] != commands[0] {
            lines = lines.push(container(widget::rule(theme::HOVER)).padding([4, 6]));
        }
        lines = lines.extend(group.iter().map(|&command| {
            let CommandState { is_enabled, is_on } = state_of(command);
            let mark = if is_on { Icon::Check.view(theme::ACCENT) } else { space().width(16).into() };
            let key = widget::caption(command.shortcut()).color(if is_enabled { theme::DIM } else { theme::FAINT });
            let line = row![mark, widget::line(command.row().label).width(Fill), key].spacing(6).align_y(Center);
            let line = button(line).height(ROW_HEIGHT).padding([3, 6]).style(theme::quiet(false));
            line.on_press_maybe(is_enabled.then_some(command)).into()
        }));
    }
    container(lines).width(WIDTH).padding(4).style(theme::floating).into()
}

pub fn shortcut_sheet<'a, Message: 'a>() -> Element<'a, Message> {
    fn block<'a, Message: 'a>(title: &'a str, lines: impl Iterator<Item = (&'a str, String)>) -> Column<'a, Message> {
        let line = |(label, keys): (&'a str, String)| {
            row![widget::line(label.trim_end_matches('…')).width(Fill), widget::caption(keys)].align_y(Center).into()
        };
        column![text(title).size(14).color(theme::ACCENT)].extend(lines.map(line)).spacing(2)
    }
    let keys = |menu: Menu| {
        let rows = TABLE.iter().filter(move |row| row.menu == menu && !row.keys.is_empty());
        block(menu.word(), rows.map(|row| (row.label, spelt(&row.keys.join("  or  ")))))
    };
    let mouse = block("Mouse", GESTURES.iter().map(|&(label, gesture)| (label, spelt(gesture))));
    let columns = [
        column![mouse, keys(Menu::Graph), keys(Menu::Help)],
        column![keys(Menu::Edit), keys(Menu::View)],
        column![keys(Menu::File), keys(Menu::Game)],
    ];
    let sheet = row(columns.map(|column| column.spacing(16).width(Fill).into())).spacing(36);
    container(widget::scroll(sheet.padding(24))).max_width(1100).style(theme::floating).into()
}
