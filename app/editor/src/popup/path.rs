//! Asks for a file or a folder. A typed path always works, even where the system has no file dialog.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use fourpass_graph::fs::has_extension;
use fourpass_image::Texture;
use iced::advanced::image::Handle;
use iced::widget::{button, column, container, image, operation, row, space, text, text_input};
use iced::{Center, Element, Fill, Task};

use crate::edit::paths;
use crate::store::places;
use crate::theme;
use crate::widget::paint::{self, shortened};
use crate::widget::{self, Icon};
use crate::worker::pixels;

pub const INPUT_ID: &str = "path";
/// A longer listing is narrowed by typing.
const MOST_ROWS: usize = 200;
const TILE: f32 = 96.0;

pub const IMAGES: &[&str] = fourpass_image::EXTENSIONS;
pub const VIDEOS: &[&str] = &["ogv", "mp4", "webm", "avi", "mov", "mkv", "gif"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    File,
    FileOrFolder,
    NewFile,
    Folder,
}

#[derive(Clone, Copy, Debug)]
pub struct Question {
    pub title: &'static str,
    pub verb: &'static str,
    pub wanted: Wanted,
    /// The files to list. With none, all are.
    pub extensions: &'static [&'static str],
}

pub struct PathDialog {
    question: Question,
    pub typed: String,
    /// What a relative path starts from.
    start: PathBuf,
    listing: Listing,
    complaint: Option<String>,
    /// Of the image files. `None` while one is being read, or if it cannot be.
    pictures: HashMap<PathBuf, Option<Handle>>,
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    folder: PathBuf,
    /// Whether each is a file, and its name. Folders come first.
    entries: Vec<(bool, String)>,
    /// Folders that one click leads to.
    places: Vec<(&'static str, PathBuf)>,
}

#[derive(Clone, Debug)]
pub enum Message {
    Typed(String),
    Listed(Listing),
    Pictured(PathBuf, Option<Handle>),
    Clicked(PathBuf, bool),
    Completed,
    Submitted,
    SystemDialog,
    SystemAnswered(Option<PathBuf>),
    Cancelled,
}

pub enum Outcome {
    Open(Task<Message>),
    Chosen(PathBuf),
    Cancelled,
}

fn as_folder(path: &Path) -> String {
    format!("{}{MAIN_SEPARATOR}", path.to_string_lossy().trim_end_matches(MAIN_SEPARATOR))
}

impl PathDialog {
    pub fn new(question: Question, folder: &Path, name: &str) -> (Self, Task<Message>) {
        let start = paths::tidy(folder);
        let typed = as_folder(&start) + name;
        let mut dialog = Self {
            question,
            typed: String::new(),
            start,
            listing: Listing::default(),
            complaint: None,
            pictures: HashMap::new(),
        };
        let listing = dialog.relist(typed);
        (dialog, Task::batch([operation::focus(INPUT_ID).chain(operation::select_all(INPUT_ID)), listing]))
    }

    /// What is typed, as pasted from a file manager or a shell.
    fn path(&self) -> PathBuf {
        let typed = self.typed.trim().trim_matches(['"', '\'']);
        let at_home = typed
            .strip_prefix('~')
            .and_then(|rest| rest.strip_prefix(std::path::is_separator).or(rest.is_empty().then_some("")));
        paths::tidy(
            &at_home.zip(dirs::home_dir()).map_or_else(|| self.start.join(typed), |(rest, home)| home.join(rest)),
        )
    }

    /// The folder to list, and the start of a name in it.
    fn split(&self) -> (PathBuf, String) {
        let path = self.path();
        match path.parent().zip(path.file_name()) {
            Some((folder, name)) if !self.typed.is_empty() && !self.typed.ends_with(std::path::is_separator) => {
                (folder.to_owned(), name.to_string_lossy().to_lowercase())
            }
            _ => (path, String::new()),
        }
    }

    fn matches(&self) -> impl Iterator<Item = &(bool, String)> {
        let (folder, name) = self.split();
        let is_new = self.question.wanted == Wanted::NewFile && name.ends_with(".ron");
        let entries = if folder == self.listing.folder { &self.listing.entries[..] } else { &[] };
        let shows_hidden = name.starts_with('.');
        let visible = entries.iter().filter(move |(_, entry)| shows_hidden || !entry.starts_with('.'));
        visible.filter(move |(_, entry)| is_new || entry.to_lowercase().contains(&name))
    }

    fn first_match(&self) -> Option<(bool, String)> {
        self.matches().find(|(is_file, _)| !is_file || self.question.wanted != Wanted::Folder).cloned()
    }

    fn relist(&mut self, typed: String) -> Task<Message> {
        (self.typed, self.complaint) = (typed, None);
        let (folder, question) = (self.split().0, self.question);
        if folder == self.listing.folder {
            return self.next_picture();
        }
        crate::worker::blocking(move || Message::Listed(list(folder, question)))
    }

    fn shows_images(&self) -> bool {
        self.question.extensions == IMAGES
    }

    /// Each picture that arrives asks for the next, so the reading stops when the dialog closes.
    fn next_picture(&mut self) -> Task<Message> {
        let files = self.matches().take(MOST_ROWS).filter(|(is_file, _)| *is_file && self.shows_images());
        let Some(file) =
            files.map(|(_, name)| self.listing.folder.join(name)).find(|file| !self.pictures.contains_key(file))
        else {
            return Task::none();
        };
        self.pictures.insert(file.clone(), None);
        crate::worker::blocking(move || {
            let picture = picture(&file);
            Message::Pictured(file, picture)
        })
    }

    /// Replaces the text, and leaves the caret at its end.
    fn retype(&mut self, typed: String) -> Task<Message> {
        Task::batch([operation::focus(INPUT_ID), self.relist(typed)])
    }

    pub fn update(&mut self, message: Message) -> Outcome {
        Outcome::Open(match message {
            Message::Typed(typed) => self.relist(typed),
            Message::Listed(listing) => {
                if listing.folder == self.split().0 {
                    self.listing = listing;
                }
                self.next_picture()
            }
            Message::Pictured(file, picture) => {
                self.pictures.insert(file, picture);
                self.next_picture()
            }
            Message::Clicked(path, false) => {
                let (_, name) = self.split();
                let keeps_name = self.question.wanted == Wanted::NewFile && name.ends_with(".ron");
                let name =
                    self.path().file_name().filter(|_| keeps_name).unwrap_or_default().to_string_lossy().into_owned();
                self.retype(as_folder(&path) + &name)
            }
            Message::Clicked(path, true) if self.question.wanted == Wanted::NewFile => {
                self.retype(path.display().to_string())
            }
            Message::Clicked(path, true) | Message::SystemAnswered(Some(path)) => return Outcome::Chosen(path),
            Message::Completed => match self.first_match() {
                Some((true, name)) => self.retype(self.listing.folder.join(name).display().to_string()),
                Some((false, name)) => self.retype(as_folder(&self.listing.folder.join(name))),
                None => Task::none(),
            },
            Message::Submitted => {
                let (path, wanted) = (self.path(), self.question.wanted);
                match (path.is_dir(), path.exists(), wanted) {
                    (true, _, Wanted::File) if self.typed == as_folder(&path) => {
                        self.complain("Choose one of its files.")
                    }
                    (true, _, Wanted::NewFile) if self.typed == as_folder(&path) => self.complain("Type a name."),
                    (true, _, Wanted::File | Wanted::NewFile) => self.retype(as_folder(&path)),
                    (false, false, Wanted::File | Wanted::FileOrFolder) => self.complain("There is no such file."),
                    (false, true, Wanted::Folder) => self.complain("That is a file, and a folder is needed."),
                    _ => return Outcome::Chosen(path),
                }
            }
            Message::SystemDialog => {
                Task::perform(system_dialog(self.question, self.split().0), Message::SystemAnswered)
            }
            Message::SystemAnswered(None) => self.complain("The system's dialog gave no path. You can type one here."),
            Message::Cancelled => return Outcome::Cancelled,
        })
    }

    fn complain(&mut self, complaint: &str) -> Task<Message> {
        self.complaint = Some(complaint.to_owned());
        Task::none()
    }

    fn tile<'a>(&self, file: PathBuf, name: &'a str) -> Element<'a, Message> {
        let picture =
            self.pictures.get(&file).and_then(Option::as_ref).map(|handle| image(handle).width(TILE).height(TILE));
        let name_below =
            container(widget::line(shortened(name, 16)).size(11).color(theme::DIM)).center_x(TILE).clip(true);
        let tile = button(column![container(picture).center(TILE), name_below]).padding(4).style(theme::quiet(false));
        widget::hint(tile.on_press(Message::Clicked(file, true)), name)
    }

    pub fn view(&self) -> Element<'_, Message> {
        let entry = |icon: Icon, name: &str, message| -> Element<Message> {
            // Where a folder is wanted, its files only show what is there.
            let message = Some(message).filter(|_| icon != Icon::File || self.question.wanted != Wanted::Folder);
            let color = if icon == Icon::File { theme::DIM } else { theme::ACCENT };
            let line = row![icon.view(color), widget::line(name.to_owned())].spacing(8).align_y(Center);
            button(line)
                .width(Fill)
                .padding([3, 8])
                .clip(true)
                .style(theme::quiet(false))
                .on_press_maybe(message)
                .into()
        };
        let folder = self.split().0;
        let up =
            folder.parent().map(|parent| entry(Icon::Up, "Up one folder", Message::Clicked(parent.to_owned(), false)));
        let (tiles, rows): (Vec<_>, Vec<_>) =
            self.matches().take(MOST_ROWS).partition(|(is_file, _)| *is_file && self.shows_images());
        let rows = rows.into_iter().map(|(is_file, name)| {
            entry(if *is_file { Icon::File } else { Icon::Folder }, name, Message::Clicked(folder.join(name), *is_file))
        });
        let tiles = row(tiles.into_iter().map(|(_, name)| self.tile(folder.join(name), name))).width(Fill).wrap();
        let more = self
            .matches()
            .nth(MOST_ROWS)
            .map(|_| container(widget::caption("Type part of a name to see the rest.")).padding(8));
        let list = widget::scroll(column(up.into_iter().chain(rows)).push(tiles).push(more).padding(4)).height(310);
        let input =
            text_input("Type a path", &self.typed).id(INPUT_ID).on_input(Message::Typed).on_submit(Message::Submitted);
        let place = |(name, folder): &(&'static str, PathBuf)| {
            widget::action(*name, Message::Clicked(folder.clone(), false)).into()
        };
        let advice = (self.question.wanted == Wanted::Folder)
            .then(|| widget::caption("Add a name to the path to make a new folder."));
        let places = row(self.listing.places.iter().map(place)).push(space().width(Fill)).push(advice);
        let buttons = row![
            widget::action("System dialog…", Message::SystemDialog),
            widget::caption(self.complaint.as_deref().unwrap_or_default()).color(theme::WARNING),
            space().width(Fill),
            widget::action("Cancel", Message::Cancelled),
            widget::action(self.question.verb, Message::Submitted).style(theme::primary),
        ];
        let contents = column![
            text(self.question.title).size(theme::HEADING),
            input.size(theme::BODY).padding([6, 8]).style(theme::input),
            places.spacing(5).height(theme::CONTROL).align_y(Center),
            container(list).width(Fill).style(theme::rounded(theme::PANEL)),
            buttons.spacing(8).align_y(Center),
        ];
        container(contents.spacing(12)).width(680).padding(18).style(theme::floating).into()
    }
}

fn picture(file: &Path) -> Option<Handle> {
    let layers = fourpass_image::decode(&std::fs::read(file).ok()?, file).ok()?;
    Some(pixels::reduced(&Texture::new(layers), 0, (TILE * 1.5 * paint::scale()) as u32))
}

fn list(folder: PathBuf, question: Question) -> Listing {
    let is_listed = |path: &Path| question.extensions.is_empty() || has_extension(path, question.extensions);
    let paths = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let named = paths.filter_map(|path| {
        let (is_file, name) = (!path.is_dir(), path.file_name()?.to_str()?.to_owned());
        (!is_file || is_listed(&path)).then_some((is_file, name))
    });
    let mut entries: Vec<_> = named.collect();
    entries.sort_by_cached_key(|(is_file, name)| (*is_file, name.to_lowercase()));
    Listing { folder, entries, places: places::usual() }
}

async fn system_dialog(question: Question, folder: PathBuf) -> Option<PathBuf> {
    let mut dialog = rfd::AsyncFileDialog::new().set_title(question.title).set_directory(folder);
    if !question.extensions.is_empty() {
        dialog = dialog.add_filter(question.extensions.join(", "), question.extensions);
    }
    let chosen = match question.wanted {
        Wanted::File | Wanted::FileOrFolder => dialog.pick_file().await,
        Wanted::NewFile => dialog.save_file().await,
        Wanted::Folder => dialog.pick_folder().await,
    };
    chosen.map(PathBuf::from)
}
