//! The start page: recent files, the samples, and the materials imported from games.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fourpass_render::{Backdrop, Scene, Shape, cpu};
use fourpass_workshop::Loader;
use iced::advanced::image::Handle;
use iced::widget::{button, column, container, grid, image, row, space, text, text_input};
use iced::{Center, Element, Fill};

use crate::command::Command;
use crate::store::material::EXTENSION;
use crate::theme;
use crate::widget;
use crate::widget::control::{Control, Drawing};
use crate::widget::paint::shortened;

pub const PICTURE_SIDE: f32 = 144.0;
const PAGE: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct GalleryItem {
    pub file: PathBuf,
    pub title: String,
    pub about: String,
    pub shape: Shape,
    /// `None` for a sample.
    pub source: Option<ImportSource>,
}

/// One thing that was imported. The default stands for them all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ImportSource {
    /// Among the imports.
    pub folder: String,
}

impl ImportSource {
    /// The hash keeps them apart, since two games may have archives of the same name.
    pub fn of(path: &Path) -> Self {
        let hash = xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes());
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self { folder: format!("{}-{:06x}", fourpass_graph::portable_name(&name.replace('.', "_")), hash >> 40) }
    }
}

impl std::fmt::Display for ImportSource {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&shortened(self.folder.rsplit_once('-').map_or("All imports", |(name, _)| name), 20))
    }
}

#[derive(Default)]
pub struct Start {
    samples: Vec<GalleryItem>,
    imported: Vec<GalleryItem>,
    /// `None` for a material that cannot be drawn.
    pictures: HashMap<PathBuf, Option<Handle>>,
    /// Counts the times that the imports were listed, after each of which they are drawn anew.
    pub listings: u64,
    shows_imported: bool,
    source: ImportSource,
    query: String,
    /// The items that match the query.
    matches: Vec<GalleryItem>,
    page: usize,
}

#[derive(Clone, Debug)]
pub enum Message {
    Searched(String),
    Shelf { is_imported: bool },
    Source(ImportSource),
    Page(usize),
    Listed(Vec<GalleryItem>),
    Drawn(PathBuf, Option<Handle>),
    Event(Event),
}

#[derive(Clone, Debug)]
pub enum Event {
    Opened(PathBuf),
    Command(Command),
}

impl GalleryItem {
    /// For a worker.
    pub fn draw(&self, loader: &Loader, side: u32) -> Option<Handle> {
        let material = loader.load(&loader.open(&self.file).ok()?.document).material()?;
        let [red, green, blue, _] = theme::PANEL.into_rgba8();
        let scene = Scene { backdrop: Backdrop::Color([red, green, blue]), ..Scene::of(self.shape) }.at(1.0);
        // Drawn double and halved, for smooth outlines.
        fourpass_image::halve(&cpu::render(&material, &scene, side * 2, side * 2)).map(crate::worker::pixels::handle)
    }
}

/// Every material under `folder`. For a worker.
pub fn list_imported(folder: &Path) -> Vec<GalleryItem> {
    let sorted = walkdir::WalkDir::new(folder).sort_by_key(|entry| entry.file_name().to_ascii_lowercase());
    let files = sorted.into_iter().flatten().map(walkdir::DirEntry::into_path);
    let item = |file: PathBuf| {
        let title = file.file_name()?.to_str()?.strip_suffix(EXTENSION)?.to_owned();
        let mut parts = file.parent()?.strip_prefix(folder).ok()?.iter().map(|part| part.to_string_lossy());
        let source = ImportSource { folder: parts.next()?.into_owned() };
        let about = parts.fold(source.to_string(), |path, part| path + "/" + &part);
        Some(GalleryItem { file, title, about, shape: Shape::Quad, source: Some(source) })
    };
    files.filter_map(item).collect()
}

impl Start {
    pub fn update(&mut self, message: Message) -> Option<Event> {
        match message {
            Message::Searched(query) => (self.query, self.page) = (query, 0),
            Message::Shelf { is_imported } => (self.shows_imported, self.page) = (is_imported, 0),
            Message::Listed(imported) => {
                // An import may have brought the images that earlier ones lacked.
                self.imported.iter().for_each(|item| _ = self.pictures.remove(&item.file));
                (self.imported, self.page, self.listings) = (imported, 0, self.listings + 1);
            }
            Message::Source(source) => (self.source, self.page) = (source, 0),
            Message::Page(page) => self.page = page,
            Message::Drawn(file, picture) => {
                self.pictures.insert(file, picture);
                return None;
            }
            Message::Event(event) => return Some(event),
        }
        let query = self.query.to_lowercase();
        let is_match = |item: &&GalleryItem| {
            let text = format!("{} {}", item.title, item.about).to_lowercase();
            query.split_whitespace().all(|word| text.contains(word))
                && item.source.as_ref().is_none_or(|source| self.source.folder.is_empty() || *source == self.source)
        };
        self.matches =
            if self.shows_imported { &self.imported } else { &self.samples }.iter().filter(is_match).cloned().collect();
        None
    }

    pub fn show_samples(&mut self, samples: Vec<GalleryItem>) {
        self.samples = samples;
        self.update(Message::Shelf { is_imported: false });
    }

    /// Shows all that came from `source`.
    pub fn show_imports(&mut self, source: ImportSource) {
        self.shows_imported = true;
        self.query.clear();
        self.update(Message::Source(source));
    }

    /// The mesh that its picture is drawn on.
    pub fn shape_of(&self, file: &Path) -> Option<Shape> {
        self.samples.iter().chain(&self.imported).find(|item| item.file == file).map(|item| item.shape)
    }

    fn shown(&self) -> impl Iterator<Item = &GalleryItem> {
        self.matches.iter().skip(self.page * PAGE).take(PAGE)
    }

    /// The first on the page that has no picture yet.
    pub fn undrawn(&self) -> Option<&GalleryItem> {
        self.shown().find(|item| !self.pictures.contains_key(&item.file))
    }

    pub fn view<'a>(&'a self, recent: &'a [PathBuf]) -> Element<'a, Message> {
        let shelf = |name: &str, count: usize, is_imported| {
            widget::segment(
                format!("{name}  {count}"),
                self.shows_imported == is_imported,
                Message::Shelf { is_imported },
            )
        };
        let search =
            text_input("Search", &self.query).on_input(Message::Searched).size(theme::BODY).padding([4, 8]).width(240);
        let pages = self.matches.len().div_ceil(PAGE);
        let turn = |label, page: Option<usize>| {
            widget::action(label, Message::Page(0)).on_press_maybe(page.map(Message::Page))
        };
        let pager = (pages > 1).then(|| {
            let (earlier, later) = (self.page.checked_sub(1), Some(self.page + 1).filter(|&page| page < pages));
            row![
                turn("Previous", earlier),
                widget::caption(format!("{} of {pages}", self.page + 1)),
                turn("Next", later)
            ]
            .spacing(8)
            .align_y(Center)
        });
        let mut sources: Vec<_> = self.imported.iter().filter_map(|item| item.source.as_ref()).collect();
        sources.dedup();
        let sources = (self.shows_imported && sources.len() > 1).then(|| {
            let all: Vec<_> = [ImportSource::default()].into_iter().chain(sources.into_iter().cloned()).collect();
            widget::choose(all, Some(self.source.clone()), Message::Source)
        });
        let bar = row![
            shelf("Samples", self.samples.len(), false),
            shelf("Imported", self.imported.len(), true),
            sources,
            space().width(Fill),
            pager
        ];
        let cards: Element<_> = if self.matches.is_empty() {
            let advice = if self.query.is_empty() {
                "Import a game's files, or drop them on this window, and its materials appear here."
            } else {
                "Nothing matches."
            };
            container(widget::caption(advice)).center(Fill).into()
        } else {
            let cards = grid(self.shown().map(|item| self.card(item))).fluid(PICTURE_SIDE + 22.0).spacing(10);
            widget::scroll(cards.height(grid::aspect_ratio(6, 7))).spacing(4).height(Fill).into()
        };
        let gallery =
            column![bar.push(search.style(theme::input)).spacing(6).align_y(Center), cards].spacing(16).padding(24);
        row![sidebar(recent), container(gallery).width(Fill).height(Fill).style(theme::filled(theme::CANVAS))].into()
    }

    fn card<'a>(&'a self, item: &'a GalleryItem) -> Element<'a, Message> {
        let picture: Element<_> = match self.pictures.get(&item.file) {
            Some(Some(picture)) => image(picture).width(Fill).height(Fill).border_radius(4).into(),
            Some(None) => container(widget::caption("No picture")).center(Fill).into(),
            None => space().height(Fill).into(),
        };
        let title = container(widget::line(shortened(&item.title, 21))).center_x(Fill).clip(true);
        let style = |theme: &_, status| button::Style {
            background: Some(if status == button::Status::Active { theme::PANEL } else { theme::HOVER }.into()),
            ..theme::plain(theme, status)
        };
        let card = button(column![picture, title].spacing(6)).padding(6).style(style);
        widget::hint(
            card.on_press(Message::Event(Event::Opened(item.file.clone()))),
            format!("{}: {}", item.title, item.about),
        )
    }
}

fn sidebar(recent: &[PathBuf]) -> Element<'_, Message> {
    let name = column![text("Fourpass").size(24), widget::caption("Materials for classic games")];
    let run = |command: Command| {
        let line =
            row![widget::line(command.row().label).width(Fill), widget::caption(command.shortcut())].align_y(Center);
        let style = if command == Command::New { theme::primary } else { theme::plain };
        button(line).padding([7, 12]).style(style).on_press(Message::Event(Event::Command(command))).into()
    };
    let files = recent.iter().map(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace(EXTENSION, "");
        let folder = file.parent().unwrap_or(file).to_string_lossy();
        let tail: String = folder.chars().skip(folder.chars().count().saturating_sub(36)).collect();
        let folder = if tail.len() < folder.len() { format!("…{tail}") } else { tail };
        let lines = column![widget::line(name), widget::line(folder).size(11).color(theme::FAINT)];
        let open = Message::Event(Event::Opened(file.clone()));
        button(lines).width(Fill).padding([4, 12]).clip(true).style(theme::quiet(false)).on_press(open).into()
    });
    let contents = column![
        row![Drawing(crate::logo::draw).sized(46, 46), name].spacing(12).align_y(Center),
        column([Command::New, Command::Open, Command::Import, Command::Shortcuts].map(run)).spacing(6),
        (!recent.is_empty())
            .then(|| column![container(widget::caption("Recent")).padding([4, 12]), widget::scroll(column(files))]),
    ];
    widget::panel(contents.spacing(24).padding(24)).width(300).height(Fill).into()
}
