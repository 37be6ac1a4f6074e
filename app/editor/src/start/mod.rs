//! The start page: recent files, and a browser of the samples, the user's folders and what was imported from games.

mod catalogue;
mod cells;
mod survey;
mod view;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use fourpass_passes::Cancel;
use iced::advanced::image::Handle;

use crate::command::Command;
use crate::popup::Prompt;
use crate::popup::path::{Question, Wanted};
use crate::store::settings::Settings;
use crate::widget::paint;
use crate::worker::{Keyed, Outbox};
use catalogue::{Catalogue, Folder, FolderRow, Shelf};
pub use catalogue::{GalleryItem, list_imported, shape_of};
use cells::Scroll;
use survey::{Surveyor, Test};

pub const SEARCH_ID: &str = "browser search";
const PICTURE_SIDE: f32 = 144.0;
/// Past this many pictures, those that are out of view are let go.
const MOST_PICTURES: usize = 600;
const OWN_FOLDER: Question =
    Question { title: "A folder of your own materials", verb: "Add", wanted: Wanted::Folder, extensions: &[] };

pub struct Start {
    catalogue: Catalogue,
    folder: Folder,
    query: String,
    wants_models: bool,
    wants_moving: bool,
    wants_fitting: bool,
    /// What the filters ask, the cheapest first.
    tests: Vec<Test>,
    answers: HashMap<Test, HashMap<PathBuf, bool>>,

    rows: Vec<FolderRow>,
    /// The places on the folder's shelf of the materials that the search finds and that pass the filters.
    matches: Vec<usize>,
    /// How many of them are models.
    matching_models: usize,
    /// How many more it finds that have yet to be tested.
    untested: usize,
    /// The first test that any of those awaits.
    next_test: Option<Test>,
    /// Counts the times that other materials came to be wanted.
    searches: u64,
    card_scroll: Scroll,
    row_scroll: Scroll,

    /// `None` for a material that cannot be drawn.
    pictures: HashMap<PathBuf, Option<Handle>>,
    /// Counts the times that a shelf was listed, after each of which it is drawn anew.
    listings: u64,
    /// Counts the times that the page came to the front.
    visits: u64,
    is_shown: bool,

    painter: Keyed<(PathBuf, u64), PictureRequest>,
    tester: Keyed<Option<(u64, Test)>, Option<survey::Request>>,
    /// Stops the tester when something else is wanted.
    testing: Cancel,
    lister: Keyed<(Vec<PathBuf>, u64), Vec<PathBuf>>,
}

struct PictureRequest {
    item: GalleryItem,
    game_folder: Option<PathBuf>,
    /// A shelf has been listed since the last request.
    is_new_listing: bool,
}

#[derive(Clone, Debug)]
pub enum Message {
    Searched(String),
    ToggledModels,
    ToggledMoving,
    ToggledFitting,
    /// By its place among the rows.
    ChoseFolder(usize),
    /// By its place among the matches.
    ChoseMaterial(usize),
    ScrolledCards(Scroll),
    ScrolledRows(Scroll),
    AskOwnFolder,
    AddOwnFolder(PathBuf),
    /// Takes the folder that is open out of the browser.
    RemoveOwnFolder,

    ListedOwn(PathBuf, Vec<GalleryItem>),
    Drawn(PathBuf, Option<Handle>),
    Tested(Test, Vec<(PathBuf, bool)>),
    Open(PathBuf),
    Run(Command),
}

pub enum Event {
    Ask(Prompt<Message>),
    Opened(PathBuf),
    Command(Command),
}

impl Start {
    pub fn new(outbox: Outbox<Message>) -> Self {
        let (mut for_pictures, mut for_tests) = (Surveyor::default(), Surveyor::default());
        let painter = outbox.worker("drawing the start page", move |request: PictureRequest, _, outbox| {
            let PictureRequest { item, game_folder, is_new_listing } = request;
            if is_new_listing {
                for_pictures.refresh();
            }
            let side = (PICTURE_SIDE * paint::scale()) as u32;
            let draw = || for_pictures.draw(&item.file, item.shape, side, &game_folder);
            // One material's fault must not leave all after it without pictures.
            let picture = fourpass_kit::guarded("drawing", draw).ok().flatten();
            outbox.send(Message::Drawn(item.file, picture));
        });
        let tester = outbox.worker("filtering the start page", move |request: Option<survey::Request>, _, outbox| {
            if let Some(request) = request {
                for_tests.test(&request, |answers| outbox.send(Message::Tested(request.test, answers)));
            }
        });
        let lister = outbox.worker("listing materials", |folders: Vec<PathBuf>, _, outbox| {
            for folder in folders {
                outbox.send(Message::ListedOwn(folder.clone(), catalogue::list_own(&folder)));
            }
        });
        Self {
            catalogue: Catalogue::default(),
            folder: Folder::default(),
            query: String::new(),
            wants_models: false,
            wants_moving: false,
            wants_fitting: false,
            tests: Vec::new(),
            answers: HashMap::new(),
            rows: Vec::new(),
            matches: Vec::new(),
            matching_models: 0,
            untested: 0,
            next_test: None,
            searches: 0,
            card_scroll: Scroll::default(),
            row_scroll: Scroll::default(),
            pictures: HashMap::new(),
            listings: 0,
            visits: 0,
            is_shown: false,
            painter,
            tester,
            testing: Cancel::default(),
            lister,
        }
    }

    pub fn update(&mut self, message: Message, settings: &mut Settings) -> Option<Event> {
        match message {
            Message::Searched(query) => {
                self.query = query;
                self.search_anew();
            }
            Message::ToggledModels => {
                self.wants_models ^= true;
                self.search_anew();
            }
            Message::ToggledMoving => self.wants_moving ^= true,
            Message::ToggledFitting if settings.game().is_none() => {
                self.wants_fitting = true;
                return Some(Event::Command(Command::ChooseGame));
            }
            Message::ToggledFitting => self.wants_fitting ^= true,
            Message::ChoseFolder(row) => self.open_folder(self.rows.get(row)?.folder.clone()),
            Message::ChoseMaterial(place) => return Some(Event::Opened(self.item(place)?.file.clone())),
            Message::ScrolledCards(scroll) => self.card_scroll = scroll,
            Message::ScrolledRows(scroll) => self.row_scroll = scroll,
            Message::AskOwnFolder => return Some(Event::Ask(Prompt::path(OWN_FOLDER, None, Message::AddOwnFolder))),
            Message::AddOwnFolder(folder) => {
                settings.material_folders.retain(|known| *known != folder);
                settings.material_folders.push(folder.clone());
                self.open_folder(Folder::root(Shelf::Own(folder)));
            }
            Message::RemoveOwnFolder => {
                settings.material_folders.retain(|known| self.folder.shelf != Shelf::Own(known.clone()));
                self.catalogue.remove(&self.folder.shelf);
                self.open_folder(Folder::default());
            }
            Message::ListedOwn(folder, items) if settings.material_folders.contains(&folder) => {
                self.stock(Shelf::Own(folder), items);
            }
            Message::ListedOwn(..) => {}
            Message::Drawn(file, picture) => self.take_picture(file, picture),
            Message::Tested(test, answers) => {
                self.answers.entry(test).or_default().extend(answers);
                self.filter();
            }
            Message::Open(file) => return Some(Event::Opened(file)),
            Message::Run(command) => return Some(Event::Command(command)),
        }
        None
    }

    pub fn list_samples(&mut self, folder: &Path) {
        self.stock(Shelf::Samples, catalogue::list_samples(folder));
    }

    /// Every material that has ever been imported.
    pub fn take_imports(&mut self, items: Vec<GalleryItem>) {
        self.stock(Shelf::Imported, items);
    }

    /// Shows all that is in one folder among the imports, or only its models.
    pub fn show_imports(&mut self, source: String, wants_models: bool) {
        (self.wants_models, self.wants_moving, self.wants_fitting) = (wants_models, false, false);
        self.query.clear();
        self.open_folder(Folder { shelf: Shelf::Imported, path: vec![source] });
    }

    /// Runs after every message. The workers rest while the page is not shown.
    pub fn follow(&mut self, is_shown: bool, settings: &Settings) {
        self.visits += u64::from(is_shown && !self.is_shown);
        self.is_shown = is_shown;
        if is_shown {
            let fits = settings.game().filter(|_| self.wants_fitting).map(|game| Test::Fits(game.target().name));
            let tests: Vec<_> = self.wants_moving.then_some(Test::Moves).into_iter().chain(fits).collect();
            if tests != self.tests {
                self.tests = tests;
                self.search_anew();
            }
            // The user's own materials may have changed since the last visit.
            self.lister.want((settings.material_folders.clone(), self.visits), |_, (folders, _)| folders.clone());
            self.request_picture(settings);
        }
        self.request_tests(settings);
    }

    /// One picture at a time, so that scrolling is answered soon.
    fn request_picture(&mut self, settings: &Settings) {
        let mut in_view = self.cards_in_view().filter_map(|place| self.item(place));
        let Some(item) = in_view.find(|item| !self.pictures.contains_key(&item.file)).cloned() else { return };
        let listings = self.listings;
        self.painter.want((item.file.clone(), listings), |last, _| PictureRequest {
            item,
            game_folder: settings.game_folder.clone(),
            is_new_listing: last.is_some_and(|last| last.1 != listings),
        });
    }

    fn request_tests(&mut self, settings: &Settings) {
        let next = self.next_test.filter(|_| self.is_shown);
        if self.tester.has(&next.map(|test| (self.searches, test))) {
            return;
        }
        std::mem::take(&mut self.testing).cancel();
        let request = next.map(|test| {
            let due = self.found().filter(|(_, item)| self.verdict(item) == Verdict::Awaits(test));
            survey::Request {
                wanted: due.map(|(_, item)| (item.file.clone(), item.shape)).collect(),
                test,
                are_imports: self.folder.shelf == Shelf::Imported,
                game_folder: settings.game_folder.clone(),
                cancel: self.testing.clone(),
            }
        });
        self.tester.want(next.map(|test| (self.searches, test)), |_, _| request);
    }

    /// What was known of the shelf's materials is forgotten: an import may have brought images that they lacked.
    fn stock(&mut self, shelf: Shelf, items: Vec<GalleryItem>) {
        for old in self.catalogue.stock(shelf, items) {
            self.pictures.remove(&old.file);
            self.answers.values_mut().for_each(|answers| _ = answers.remove(&old.file));
        }
        self.listings += 1;
        self.search();
    }

    fn take_picture(&mut self, file: PathBuf, picture: Option<Handle>) {
        if self.pictures.len() >= MOST_PICTURES {
            let in_view = self.cards_in_view().filter_map(|place| Some(self.item(place)?.file.clone()));
            let in_view: HashSet<_> = in_view.collect();
            self.pictures.retain(|file, _| in_view.contains(file));
        }
        self.pictures.insert(file, picture);
    }

    fn open_folder(&mut self, folder: Folder) {
        self.folder = folder;
        self.search_anew();
    }

    fn search_anew(&mut self) {
        self.card_scroll.rewind();
        self.search();
    }

    fn search(&mut self) {
        self.searches += 1;
        self.rows = self.catalogue.rows(&self.folder, &self.query.to_lowercase());
        self.filter();
    }

    fn filter(&mut self) {
        let (mut matches, mut untested, mut awaited) = (Vec::new(), 0, HashSet::new());
        let mut models = 0;
        for (place, item) in self.found() {
            match self.verdict(item) {
                Verdict::Passes => {
                    matches.push(place);
                    models += usize::from(item.is_model);
                }
                Verdict::Fails => {}
                Verdict::Awaits(test) => {
                    untested += 1;
                    awaited.insert(test);
                }
            }
        }
        self.next_test = self.tests.iter().copied().find(|test| awaited.contains(test));
        (self.matches, self.matching_models, self.untested) = (matches, models, untested);
    }

    /// What the search finds in the open folder, each with its place on the shelf.
    fn found(&self) -> impl Iterator<Item = (usize, &GalleryItem)> {
        let (query, shelf) = (self.query.to_lowercase(), self.catalogue.shelf(&self.folder.shelf));
        let inside = shelf.iter().enumerate().filter(move |(_, item)| self.folder.holds(&item.folder));
        inside.filter(move |(_, item)| (item.is_model || !self.wants_models) && item.matches(&query))
    }

    fn verdict(&self, item: &GalleryItem) -> Verdict {
        for &test in &self.tests {
            match self.answers.get(&test).and_then(|answers| answers.get(&item.file)) {
                Some(true) => {}
                Some(false) => return Verdict::Fails,
                None => return Verdict::Awaits(test),
            }
        }
        Verdict::Passes
    }

    /// By its place among the matches.
    fn item(&self, place: usize) -> Option<&GalleryItem> {
        self.catalogue.shelf(&self.folder.shelf).get(*self.matches.get(place)?)
    }

    fn cards_in_view(&self) -> Range<usize> {
        self.card_scroll.in_view.clone()
    }

    #[cfg(test)]
    pub fn picture_count(&self) -> usize {
        self.pictures.len()
    }
}

/// What the filters make of one material.
#[derive(PartialEq)]
enum Verdict {
    Passes,
    Fails,
    Awaits(Test),
}
