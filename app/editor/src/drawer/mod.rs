//! The bar below the canvas, with the pass meter, and the pages that open under it.

mod files;
mod meter;
mod offers;
pub mod shader;
mod strip;
mod syntax;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Severity, Value};
use fourpass_kit::Game;
use fourpass_shader::Language;
use iced::widget::tooltip::Position::Top;
use iced::widget::{button, column, container, row, text, text_editor};
use iced::{Center, Element, Fill};

use crate::canvas::diagram::display_name;
use crate::command::Command;
use crate::edit::address::Address;
use crate::tab::Tab;
use crate::theme;
use crate::widget::{self, Icon};

pub use offers::PICTURE as OFFER_PICTURE;

/// The same for every page, so that none grows under the pointer and takes a click that was meant for the graph.
pub const LEAST_HEIGHT: f32 = offers::HEIGHT;
const MOST_PROBLEMS: usize = 100;
/// The width that the bar needs, leaving out the game's title and the meter's figures.
const BAR_WITHOUT_TITLE: f32 = 553.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    Passes,
    Problems,
    Shader,
    /// Where exports go, and what the last one wrote.
    Files,
}

#[derive(Default)]
pub struct Drawer {
    pub page: Option<Page>,
    is_cumulative: bool,
    /// The passes of an accepted approximation show in place of the offers.
    hides_offers: bool,
    pub listing: shader::Listing,
}

#[derive(Clone, Debug)]
pub enum Message {
    Cumulative(bool),
    /// `None` is the game's own output.
    Language(Option<Language>),
    ShowedOutput,
    ShowedOffers(bool),
    ClickedMeter,
    Read(text_editor::Action),
    Generated(Arc<str>),
    Event(Event),
}

/// What the drawer asks of the editor.
#[derive(Clone, Debug)]
pub enum Event {
    Command(Command),
    Jumped(Arc<str>),
    /// A pass, and whether with those before it.
    ShowedPass(Option<(usize, bool)>),
    Copied(Arc<str>),
    /// The approximation of this method.
    Accepted(String),
    /// The offer under the pointer, by its place.
    PointedAt(Option<usize>),
    ShowedFolder(PathBuf),
    /// One of the material's own settings.
    Set(Address, Option<Value>),
    /// In bytes.
    TextureBudget(usize),
}

impl From<Event> for Message {
    fn from(event: Event) -> Self {
        Self::Event(event)
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub tab: &'a Tab,
    pub game: Option<&'static dyn Game>,
    pub export_folder: Option<&'a Path>,
    pub game_file: Option<&'a Path>,
    pub width: f32,
}

impl Drawer {
    pub fn update(&mut self, message: Message, tab: &Tab) -> Option<Event> {
        match message {
            Message::Cumulative(is_cumulative) => {
                self.is_cumulative = is_cumulative;
                return tab.setup.pass.map(|(pass, _)| Event::ShowedPass(Some((pass, is_cumulative))));
            }
            Message::Language(language) => self.listing.language = language,
            Message::ShowedOutput => (self.page, self.listing.language) = (Some(Page::Shader), None),
            Message::ShowedOffers(is_shown) => self.hides_offers = !is_shown,
            Message::ClickedMeter if tab.reading.as_ref().is_some_and(|it| it.fits) => self.page = Some(Page::Passes),
            Message::ClickedMeter => self.show_refusal(Some(tab)),
            Message::Read(action) => self.listing.perform(action),
            Message::Generated(text) => self.listing.take_shader(text),
            Message::Event(event) => return Some(event),
        }
        None
    }

    /// Runs after every message.
    pub fn follow(&mut self, tab: &mut Tab) {
        // A card that goes from under the pointer never reports that it has left.
        if !self.shows_offers(tab) {
            tab.setup.offer = None;
        }
        if self.page == Some(Page::Shader) {
            self.listing.follow(tab);
        }
    }

    pub fn shows_offers(&self, tab: &Tab) -> bool {
        let has_passes = tab.reading.as_ref().is_some_and(|reading| reading.fit.is_some());
        self.page == Some(Page::Passes) && !tab.offers().is_empty() && !(self.hides_offers && has_passes)
    }

    /// For when a material turns out to have no exact fit. A page that is being read stays, and a closed drawer too.
    pub fn bring_offers(&mut self) {
        self.page = self.page.map(|page| if page == Page::Files { Page::Passes } else { page });
        self.hides_offers = false;
    }

    /// Whoever is reading the script as they work wants to go on reading it.
    pub fn show_receipt(&mut self) {
        self.page = self.page.filter(|page| *page == Page::Shader).or(Some(Page::Files));
    }

    /// The way on from a refused export: the fits on offer, or else the reasons.
    pub fn show_refusal(&mut self, tab: Option<&Tab>) {
        let has_offers = tab.is_some_and(|tab| !tab.offers().is_empty() && tab.accepted().is_none());
        self.page = Some(if has_offers { Page::Passes } else { Page::Problems });
    }

    pub fn toggle(&mut self, page: Page) {
        self.page = (self.page != Some(page)).then_some(page);
    }

    pub fn view<'a>(&'a self, context: Context<'a>, height: f32) -> Element<'a, Message> {
        let page = self.page.map(|page| match page {
            Page::Passes if self.shows_offers(context.tab) => offers::offers(context),
            Page::Passes => strip::strip(context, self.is_cumulative),
            Page::Problems => problems(context.tab),
            Page::Shader => self.listing.view(),
            Page::Files => files::files(context),
        });
        let page = page.map(|page| column![widget::rule(theme::RAISED), container(page).height(height).clip(true)]);
        widget::panel(column![self.bar(context), page]).into()
    }

    fn bar<'a>(&self, context: Context<'a>) -> Element<'a, Message> {
        let run = |command| Message::from(Event::Command(command));
        let tab = |page, command: Command| widget::segment(command.row().label, self.page == Some(page), run(command));
        let problems = &context.tab.problems;
        let tally = problems
            .first()
            .map(|worst| widget::line(problems.len().to_string()).color(theme::severity(worst.severity)));
        let problems = button(row![widget::line("Problems"), tally].spacing(6)).padding([3, 8]);
        let problems = problems.style(theme::tab(self.page == Some(Page::Problems))).on_press(run(Command::Problems));
        let title = context.game.map_or("Choose a game", widget::game_title);
        let letters = ((context.width - BAR_WITHOUT_TITLE) / 7.0).clamp(8.0, 32.0) as usize;
        let title = widget::paint::shortened(title, letters);
        let spare = context.width - BAR_WITHOUT_TITLE - 7.0 * title.chars().count() as f32;
        let game = button(row![widget::line(title), Icon::Down.view(theme::DIM)].spacing(4).align_y(Center));
        let folder = context.export_folder.map_or("a folder that you choose".into(), Path::to_string_lossy);
        let export = widget::action("Export", run(Command::Export)).style(theme::primary);
        row![
            row![
                tab(Page::Passes, Command::Passes),
                problems,
                tab(Page::Shader, Command::Shader),
                tab(Page::Files, Command::ExportPage)
            ]
            .spacing(2),
            container(context.game.map(|game| meter::meter(context.tab, game, spare))).align_right(Fill).clip(true),
            game.padding(iced::padding::all(3).left(9)).style(theme::plain).on_press(run(Command::ChooseGame)),
            context.game.map(|_| widget::hint_at(
                Top,
                export,
                format!("{} writes to {folder}", Command::Export.shortcut())
            )),
        ]
        .spacing(10)
        .padding([5, 8])
        .align_y(Center)
        .into()
    }
}

fn notice<'a>(message: &'a str) -> Element<'a, Message> {
    container(widget::caption(message)).center(Fill).into()
}

fn problems(tab: &Tab) -> Element<'_, Message> {
    if tab.problems.is_empty() {
        return notice("No problems.");
    }
    let more =
        tab.problems.len().checked_sub(MOST_PROBLEMS + 1).map(|more| widget::caption(format!("and {} more", more + 1)));
    widget::scroll(column(tab.problems.iter().take(MOST_PROBLEMS).map(problem)).push(more).padding(6)).into()
}

fn problem(said: &Diagnostic) -> Element<'_, Message> {
    let kind = match said.severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Note => "Note",
    };
    let place = match (&said.node, said.line) {
        (Some(node), _) => display_name(node).to_owned(),
        // A line helps only where the file itself has to be mended.
        (None, Some(line)) if said.is_error() => format!("Line {line}"),
        (None, _) => "Material".to_owned(),
    };
    let words = column![text(widget::prose(&said.message)).size(theme::BODY).line_height(iced::Pixels(18.0))]
        .push(said.help.as_deref().map(|help| widget::caption(widget::prose(help))));
    let line = row![
        widget::line(kind).color(theme::severity(said.severity)).width(56),
        container(widget::line(place).color(theme::DIM)).width(110).clip(true),
        words.width(Fill),
    ];
    let jump = Event::Jumped(said.node.as_deref().unwrap_or(fourpass_graph::OUTPUT).into());
    button(line.spacing(8)).padding([3, 8]).style(theme::quiet(false)).on_press(jump.into()).into()
}
