//! Fills the menus, the palette and the list of recent files.

use std::path::PathBuf;

use fourpass_graph::Choice;
use iced::Point;

use super::{Message, view};
use crate::command::{Command, Menu, TABLE};
use crate::files::opening;
use crate::popup::search::{Item, Search};
use crate::popup::{Popup, Prompt, menu};

pub fn of_bar(menu: Menu) -> Popup<Message> {
    let left = Menu::ALL[..menu as usize].iter().copied().map(view::menu_width).sum::<f32>();
    Popup::Menu { commands: menu::commands(menu), at: Point::new(left + view::BAR_MARGIN, view::BAR), of: Some(menu) }
}

pub fn of_canvas(at: Point, has_selection: bool) -> Popup<Message> {
    use Command::*;
    let commands = if has_selection {
        let building = [AddNode, ToOutput, Layer, Mute, Enframe, Group, Enter, Expose, Unfold];
        [&building[..], &[Cut, Copy, Paste, Duplicate, Delete, Dissolve, Rename, PreviewNode]].concat()
    } else {
        vec![AddNode, AddImage, AddNote, Paste, SelectAll, Find, Arrange, FrameAll]
    };
    Popup::Menu { commands, at, of: None }
}

pub fn of_tab(at: Point) -> Popup<Message> {
    use Command::*;
    Popup::Menu { commands: vec![Save, SaveAs, SaveImages, CloseTab], at, of: None }
}

pub fn palette(is_enabled: impl Fn(Command) -> bool) -> Prompt<Message> {
    let rows = TABLE.iter().filter(|row| row.command != Command::Palette && is_enabled(row.command));
    let items = rows.map(|row| Item::new(row.label, row.command.shortcut(), row.command.into())).collect();
    Prompt::Search(Search::new("Run a command", items), None)
}

pub fn recent(files: &[PathBuf]) -> Prompt<Message> {
    let item = |file: &PathBuf| {
        let (name, folder) = (file.file_name().unwrap_or_default().to_string_lossy(), file.parent().unwrap_or(file));
        Item::new(name, folder.to_string_lossy(), Message::Opening(opening::Message::Open(file.clone())))
    };
    Prompt::Search(Search::new("Open a recent material", files.iter().map(item).collect()), None)
}
