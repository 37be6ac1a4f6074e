//! How the start page looks.

use std::path::PathBuf;

use iced::widget::{button, column, container, row, space, text, text_input};
use iced::{Center, Element, Fill, Point, Rectangle, Size};

use super::catalogue::{Folder, FolderRow, GalleryItem, Shelf};
use super::cells::{Cells, Contents, Scroll};
use super::{Message, PICTURE_SIDE, SEARCH_ID, Start};
use crate::command::Command;
use crate::store::material::EXTENSION;
use crate::store::settings::Settings;
use crate::theme;
use crate::widget::control::{Control, Drawing};
use crate::widget::paint::{Painter, TextStyle};
use crate::widget::{self, Icon};

/// Between a card and the edge of its cell, and between the picture and the edge of the card.
const MARGIN: f32 = 5.0;
/// The height of a card's two lines of words.
const CAPTION: f32 = 36.0;
const ROW_HEIGHT: f32 = 25.0;
const INDENT: f32 = 12.0;

impl Start {
    pub fn view<'a>(&'a self, settings: &'a Settings) -> Element<'a, Message> {
        let remove = matches!(self.folder.shelf, Shelf::Own(_))
            .then(|| widget::tool(Icon::Close, "Take this folder out of the browser", Message::RemoveOwnFolder));
        let folders = column![
            Cells { contents: Folders(self), scroll: &self.row_scroll }.sized(Fill, Fill),
            row![widget::action("Add a folder…", Message::AskOwnFolder), remove].spacing(4),
        ];
        let cards = match self.excuse() {
            Some(excuse) => container(widget::caption(excuse)).center(Fill).into(),
            None => Cells { contents: Cards(self), scroll: &self.card_scroll }.sized(Fill, Fill),
        };
        let browser = row![folders.spacing(8).width(210), column![self.bar(settings), cards].spacing(10)];
        let browser = container(browser.spacing(6).padding(iced::padding::all(14).right(4)));
        row![sidebar(&settings.recent), browser.width(Fill).height(Fill).style(theme::filled(theme::CANVAS))].into()
    }

    /// The search box comes first, so that it keeps its place among the widgets, and with that its focus.
    fn bar(&self, settings: &Settings) -> Element<'_, Message> {
        let search = text_input("Search", &self.query).id(SEARCH_ID).on_input(Message::Searched);
        let search = search.on_submit(Message::ChoseMaterial(0));
        let filter = |label: String, is_on, message| {
            widget::action(label, message).style(if is_on { theme::primary } else { theme::plain })
        };
        let game = settings.game().map_or("a game", widget::game_title);
        let is_fitting = self.wants_fitting && settings.game().is_some();
        let fits = row![
            filter(format!("Fits {}", widget::paint::shortened(game, 26)), is_fitting, Message::ToggledFitting),
            widget::tool(Icon::Down, "Choose the game", Message::Run(Command::ChooseGame)),
        ];
        let materials = widget::count(self.matches.len() - self.matching_models, "material", "materials");
        let models = widget::count(self.matching_models, "model", "models");
        let mut tally = match self.matching_models {
            _ if self.wants_models => models,
            0 => materials,
            _ => format!("{materials} and {models}"),
        };
        if self.untested > 0 {
            tally += &format!(", {} to check", self.untested);
        }
        row![
            search.size(theme::BODY).padding([4, 8]).width(200).style(theme::input),
            filter("Models".to_owned(), self.wants_models, Message::ToggledModels),
            filter("Moving".to_owned(), self.wants_moving, Message::ToggledMoving),
            fits,
            space().width(Fill),
            widget::line(tally).size(theme::SMALL).color(theme::DIM),
        ]
        .spacing(8)
        .padding(iced::padding::left(MARGIN).right(20))
        .align_y(Center)
        .into()
    }

    /// Why there are no cards.
    fn excuse(&self) -> Option<&'static str> {
        let is_found_elsewhere =
            !self.query.is_empty() && self.tests.is_empty() && self.rows.iter().any(|row| row.count > 0);
        Some(match self.folder.shelf {
            _ if !self.matches.is_empty() => return None,
            _ if self.untested > 0 => "Checking…",
            _ if is_found_elsewhere => "Nothing matches here. The folders tell where something does.",
            _ if !self.catalogue.shelf(&self.folder.shelf).is_empty() => "Nothing matches.",
            Shelf::Imported => "Import a game's files, or drop them on this window, and its materials appear here.",
            Shelf::Samples | Shelf::Own(_) => "There are no materials in this folder.",
        })
    }
}

struct Cards<'a>(&'a Start);

impl Contents<Message> for Cards<'_> {
    fn count(&self) -> usize {
        self.0.matches.len()
    }

    fn shape(&self, width: f32) -> (usize, f32) {
        let columns = (width / (PICTURE_SIDE + 4.0 * MARGIN)).round().max(1.0);
        (columns as usize, (width / columns).floor() + CAPTION)
    }

    fn draw(&self, cell: usize, painter: &mut Painter, bounds: Rectangle, is_hovered: bool) {
        let Some(item) = self.0.item(cell) else { return };
        let card = bounds.shrink(MARGIN);
        painter.fill(card, if is_hovered { theme::HOVER } else { theme::PANEL }, theme::RADIUS);
        let inner = card.shrink(MARGIN);
        let square = Rectangle { height: inner.width, ..inner };
        match self.0.pictures.get(&item.file) {
            Some(Some(picture)) => painter.image(picture, square, 0.0),
            Some(None) => painter.label("No picture", square, TextStyle::new(theme::SMALL, theme::DIM).centred()),
            None => {}
        }
        let line = |drop: f32, height| Rectangle { y: square.y + square.height + drop, height, ..inner };
        painter.label(&item.title, line(4.0, 18.0), TextStyle::new(theme::BODY, theme::TEXT));
        // Of a path, the end tells the most.
        let letters = (inner.width / 5.9) as usize;
        let about = match item.folder.shelf {
            Shelf::Samples => item.about.clone(),
            _ if item.is_model => item.about.clone(),
            Shelf::Imported if item.folder.path.len() > 1 => {
                widget::tail(item.folder.path[1..].join("/").as_ref(), letters)
            }
            _ => widget::tail(item.about.as_ref(), letters),
        };
        painter.label(&about, line(21.0, 15.0), TextStyle::new(11.0, theme::FAINT));
        if is_hovered {
            describe(item, painter, square);
        }
    }

    fn label(&self, cell: usize) -> String {
        self.0.item(cell).map(|item| item.title.clone()).unwrap_or_default()
    }

    fn chosen(&self, cell: usize) -> Message {
        Message::ChoseMaterial(cell)
    }

    fn scrolled(&self, scroll: Scroll) -> Message {
        Message::ScrolledCards(scroll)
    }
}

/// The words that a card has had to shorten, over the foot of its picture.
fn describe(item: &GalleryItem, painter: &mut Painter, picture: Rectangle) {
    let words = match item.folder.shelf {
        Shelf::Samples => item.about.clone(),
        _ => format!("{}\n{}", item.title, item.about.replace('/', " / ")),
    };
    let text_style = TextStyle::new(11.0, theme::TEXT);
    let height = text_style.measure(words.trim_end(), picture.width - 2.0 * MARGIN).height + 2.0 * MARGIN;
    let foot = Rectangle { y: picture.y + (picture.height - height).max(0.0), height, ..picture };
    painter.layer(picture, |painter| {
        painter.fill(foot, theme::LINE.scale_alpha(0.85), 0);
        painter.paragraph(words.trim_end(), foot.shrink(MARGIN), text_style);
    });
}

struct Folders<'a>(&'a Start);

impl Contents<Message> for Folders<'_> {
    fn count(&self) -> usize {
        self.0.rows.len()
    }

    fn shape(&self, _: f32) -> (usize, f32) {
        (1, ROW_HEIGHT)
    }

    fn draw(&self, cell: usize, painter: &mut Painter, bounds: Rectangle, is_hovered: bool) {
        let FolderRow { folder, count, has_folders } = &self.0.rows[cell];
        let open: &Folder = &self.0.folder;
        if folder == open || is_hovered {
            painter.fill(bounds, if folder == open { theme::ACCENT_FILL } else { theme::FIELD }, theme::RADIUS);
        }
        let left = bounds.x + 2.0 + INDENT * folder.path.len().min(6) as f32;
        if *has_folders {
            let arrow = if folder.holds(open) { Icon::Down } else { Icon::Right };
            arrow.draw(painter, Rectangle::new(Point::new(left, bounds.y + 4.0), Size::new(16.0, 16.0)), theme::DIM);
        }
        let (count, figures) = (count.to_string(), TextStyle::new(theme::SMALL, theme::DIM).right());
        let right = bounds.x + bounds.width - 6.0;
        let words = Rectangle { x: left + 18.0, width: right - left - 18.0, ..bounds };
        let title = Rectangle { width: words.width - figures.width(&count) - 8.0, ..words };
        painter.label(&folder.title(), title, TextStyle::new(theme::BODY, theme::TEXT));
        painter.label(&count, words, figures);
    }

    fn label(&self, cell: usize) -> String {
        let FolderRow { folder, count, .. } = &self.0.rows[cell];
        format!("{}  {count}", folder.title())
    }

    fn chosen(&self, cell: usize) -> Message {
        Message::ChoseFolder(cell)
    }

    fn scrolled(&self, scroll: Scroll) -> Message {
        Message::ScrolledRows(scroll)
    }
}

fn sidebar(recent: &[PathBuf]) -> Element<'_, Message> {
    let name = column![text("Fourpass").size(24), widget::caption("Materials for classic games")];
    let run = |command: Command| {
        let line =
            row![widget::line(command.row().label).width(Fill), widget::caption(command.shortcut())].align_y(Center);
        let style = if command == Command::New { theme::primary } else { theme::plain };
        button(line).padding([7, 12]).style(style).on_press(Message::Run(command)).into()
    };
    let files = recent.iter().map(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace(EXTENSION, "");
        let folder = widget::tail(file.parent().unwrap_or(file), 33);
        let lines = column![widget::line(name), widget::line(folder).size(11).color(theme::FAINT)];
        let open = Message::Open(file.clone());
        button(lines).width(Fill).padding([4, 12]).clip(true).style(theme::quiet(false)).on_press(open).into()
    });
    let contents = column![
        row![Drawing(crate::logo::draw).sized(46, 46), name].spacing(12).align_y(Center),
        column([Command::New, Command::Open, Command::OpenModel, Command::Import, Command::Shortcuts].map(run))
            .spacing(6),
        (!recent.is_empty())
            .then(|| column![container(widget::caption("Recent")).padding([4, 12]), widget::scroll(column(files))]),
    ];
    widget::panel(contents.spacing(20).padding(16)).width(250).height(Fill).into()
}
