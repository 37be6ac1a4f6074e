//! How the panels share the window.

use std::sync::LazyLock;

use fourpass_graph::Choice;
use iced::mouse::Interaction;
use iced::widget::tooltip::Position::Top;
use iced::widget::{button, center, column, container, mouse_area, row, space, stack};
use iced::{Center, Element, Fill, Length, Point, Rectangle};

use super::{Editor, Message};
use crate::canvas::{Canvas, Thumbnails};
use crate::command::{Command, Menu};
use crate::drawer::Page;
use crate::files::saving::{self, Then};
use crate::files::watching::{self, Resolution};
use crate::models::{self, OpenModel};
use crate::popup::Popup;
use crate::preview::{Navigation, PreviewSetup};
use crate::store::project::is_own_archive;
use crate::subgraphs::trail;
use crate::tab::Tab;
use crate::widget::control::{Control, Pad, RightClick, Touch};
use crate::widget::keys::Keys;
use crate::widget::paint::{Painter, shortened};
use crate::widget::{self, Icon};
use crate::worker::Stamp;
use crate::{drawer, editing, exports, inspector, theme};

/// The height of the menu bar.
pub const BAR: f32 = 34.0;
pub const BAR_MARGIN: f32 = 6.0;
/// The width that the menus, the start page and the new-tab button take.
const TABS_START: f32 = 470.0;
/// The most that the model's tab takes.
const MODEL_TAB: f32 = 170.0;
/// The least width of the list of slots.
const SLOTS_WIDTH: f32 = 420.0;
/// The height of the status bar, and of the drawer's bar above it.
const FOOT: (f32, f32) = (25.0, 36.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Split {
    Side,
    Preview,
    Drawer,
}

pub fn menu_width(menu: Menu) -> f32 {
    18.0 + 7.0 * menu.word().len() as f32
}

fn splitter<'a>(split: Split) -> Element<'a, Message> {
    let pad = Pad {
        draw: |painter: &mut Painter, bounds: Rectangle| painter.fill(bounds, theme::LINE, 0),
        on_drag: move |touch: Touch| Message::Split(split, touch.position),
        on_release: Message::Ignored,
        pointer: if split == Split::Side { Interaction::ResizingHorizontally } else { Interaction::ResizingVertically },
    };
    if split == Split::Side { pad.sized(3, Fill) } else { pad.sized(Fill, 3) }
}

impl Editor {
    pub(super) fn move_split(&mut self, split: Split, at: Point) {
        let bottom = self.window.height - FOOT.0;
        match split {
            Split::Side => self.settings.side_width = (self.window.width - at.x).round(),
            Split::Preview => self.settings.preview_share = (at.y - BAR) / (bottom - BAR),
            Split::Drawer if self.drawer.page == Some(Page::Shader) => {
                self.settings.shader_height = bottom - FOOT.1 - at.y
            }
            Split::Drawer => self.settings.drawer_height = bottom - FOOT.1 - at.y,
        }
    }

    pub fn view(&self) -> Element<'_, Message> {
        let body = match self.tabs.front() {
            Some(tab) => self.workspace(tab),
            None if let Some(model) = self.models.open().filter(|_| self.tabs.shows_model()) => self.model_page(model),
            None if self.tabs.is_starting() => space().height(Fill).into(),
            None => self.start.view(&self.settings).map(Message::Start),
        };
        let line = || widget::rule(theme::LINE);
        let window = column![self.menu_bar(), line(), container(body).height(Fill), line(), self.status_bar()];
        let popup = self
            .popup
            .as_ref()
            .map(|popup| popup.view(self.window, BAR, |command| self.state_of(command)).map(Message::Popup));
        Element::new(Keys { content: stack![window].extend(popup).into(), on_press: Message::Key })
    }

    /// While another file's material would win over the export, it says so, and offers to replace that one.
    fn status_bar(&self) -> Element<'_, Message> {
        let advice = match self.tabs.front() {
            Some(_) => {
                "Space adds a node  ·  Right-drag pans  ·  Wheel zooms  ·  Ctrl+P finds any command  ·  F1 lists the shortcuts"
            }
            None if self.tabs.shows_model() => match self.preview.flight.navigation {
                Navigation::Orbit => "Click a surface to edit it  ·  Drag orbits  ·  Middle-drag pans  ·  Wheel zooms",
                Navigation::Fly => {
                    "Click a surface to edit it  ·  Drag looks round  ·  W A S D fly, Q and E go down and up, Shift is faster"
                }
            },
            None => "Drop a material, an image or a game's file on this window to open it.",
        };
        let offer = self.tabs.front().and_then(|tab| {
            let (warning, file) = tab.rival()?;
            let label = format!("Override {}", file.file_name().unwrap_or_default().display());
            let news = if is_own_archive(&file) {
                "Your earlier export would win."
            } else {
                "Another file's shader would win."
            };
            let replace = button(widget::line(label).size(theme::SMALL)).padding([1, 8]).style(theme::primary);
            let replace = replace.on_press(Message::Exports(exports::Message::Into(tab.id(), file)));
            let harmless = ". Overriding changes none of the game's own files.";
            let news = widget::line(news).size(theme::SMALL);
            let line = row![news.color(theme::WARNING), replace].spacing(8).padding(iced::padding::right(8));
            Some(widget::hint_at(Top, line.align_y(Center), widget::prose(&warning.message) + harmless))
        });
        row![self.status.view(advice).map(Message::Status), offer].align_y(Center).into()
    }

    fn menu_bar(&self) -> Element<'_, Message> {
        let open = if let Some(Popup::Menu { of, .. }) = &self.popup { *of } else { None };
        let menus = Menu::ALL.iter().map(|&menu| {
            let title = button(widget::line(menu.word()).center()).width(menu_width(menu)).padding([3, 0]);
            let title = title
                .style(theme::quiet(open == Some(menu)))
                .on_press(Message::MenuOpened(Some(menu).filter(|_| open != Some(menu))));
            let area = mouse_area(title);
            if open.is_some_and(|open| open != menu) {
                area.on_move(move |_| Message::MenuOpened(Some(menu)))
            } else {
                area
            }
            .into()
        });
        let home =
            button(row![Icon::Home.view(theme::DIM), widget::line("Start")].spacing(5).align_y(Center)).padding([3, 8]);
        let home = home.style(theme::tab(self.tabs.shows_start_page())).on_press(Message::Fronted(None));
        // With more tabs than fit, those around the front one show.
        let room = self.window.width - TABS_START - if self.models.open().is_some() { MODEL_TAB } else { 0.0 };
        let shown = self.tabs.all().len().min((room / 100.0) as usize).max(1);
        let front = self.tabs.all().iter().position(|tab| Some(tab.id()) == self.tabs.front_id()).unwrap_or_default();
        let first = front.saturating_sub(shown / 2).min(self.tabs.all().len().saturating_sub(shown));
        let letters = ((room / shown as f32 - 48.0) / 7.0) as usize;
        let tabs = self.tabs.all().iter().skip(first).take(shown).map(|tab| self.tab_button(tab, letters.min(28)));
        let hidden =
            (self.tabs.all().len() > shown).then(|| widget::caption(format!("{} more", self.tabs.all().len() - shown)));
        let tabs = row![home, self.models.open().map(|model| self.model_button(model))]
            .extend(tabs)
            .push(hidden)
            .push(widget::tool(Icon::Plus, "New material", Command::New.into()))
            .spacing(3);
        let divider = container(space()).width(1).height(18).style(theme::filled(theme::HOVER));
        let bar = row![row(menus), divider, container(tabs.align_y(Center)).clip(true)]
            .spacing(10)
            .height(BAR - 1.0)
            .align_y(Center);
        widget::panel(bar).padding([0.0, BAR_MARGIN]).into()
    }

    fn tab_button<'a>(&self, tab: &'a Tab, letters: usize) -> Element<'a, Message> {
        let close = Message::Saving(saving::Message::Close(tab.id(), Then::Close));
        let mark = tab.is_unsaved().then(|| widget::line("•").color(theme::WARNING));
        let cross = button(Icon::Close.view(theme::DIM)).padding(1).style(theme::quiet(false)).on_press(close.clone());
        let line = row![widget::line(shortened(&tab.title(), letters)), mark, cross].spacing(4).align_y(Center);
        let face = button(line)
            .padding(iced::padding::all(3).left(10))
            .style(theme::tab(self.tabs.front_id() == Some(tab.id())));
        let place = tab.file.as_ref().map_or("Not saved yet".to_owned(), |file| file.display().to_string());
        let face = mouse_area(face.on_press(Message::Fronted(Some(tab.id())))).on_middle_press(close);
        let menu = RightClick(|at| Message::TabMenuOpened(tab.id(), at)).sized(Fill, Fill);
        widget::hint(stack![face, menu], place)
    }

    fn model_button(&self, model: &OpenModel) -> Element<'_, Message> {
        let close = Message::Models(models::Message::Close);
        let cross = button(Icon::Close.view(theme::DIM)).padding(1).style(theme::quiet(false)).on_press(close.clone());
        let line = row![Icon::Cube.view(theme::DIM), widget::line(shortened(&model.title(), 16)), cross];
        let face = button(line.spacing(4).align_y(Center)).padding(iced::padding::all(3).left(8));
        let face = face.style(theme::tab(self.tabs.shows_model())).on_press(Command::ModelPage.into());
        widget::hint(mouse_area(face).on_middle_press(close), model.file.display().to_string())
    }

    fn model_page<'a>(&'a self, model: &'a OpenModel) -> Element<'a, Message> {
        let picture = match (&model.contents, &model.error) {
            (Some(_), _) => {
                self.preview.view(Stamp::MODEL_PAGE.tab, &PreviewSetup::default(), None).map(Message::Preview)
            }
            (None, Some(error)) => {
                center(widget::caption(crate::advice::in_full(error)).color(theme::ERROR)).padding(40).into()
            }
            (None, None) => center(widget::caption("Loading…")).into(),
        };
        let width = self.settings.side_width.min(self.window.width - 480.0).max(SLOTS_WIDTH);
        let panel = container(model.panel(&self.tabs, &self.settings).map(Message::Models)).width(width);
        row![container(picture).width(Fill), splitter(Split::Side), panel].into()
    }

    fn workspace<'a>(&'a self, tab: &'a Tab) -> Element<'a, Message> {
        static NO_THUMBNAILS: LazyLock<Thumbnails> = LazyLock::new(Thumbnails::new);
        let canvas = Canvas {
            document: tab.document(),
            diagram: &tab.diagram,
            camera: tab.camera,
            selection: &tab.selection,
            marks: &tab.marks,
            thumbnails: if self.settings.thumbnails { &tab.thumbnails } else { &NO_THUMBNAILS },
            previewed: tab.setup.node.as_deref(),
            has_minimap: self.settings.minimap,
            placed: self.tabs.canvas(),
        };
        let inspected = inspector::Context {
            document: tab.document(),
            diagram: &tab.diagram,
            compiled: tab.compiled(),
            problems: &tab.problems,
            images: &tab.images,
            node: tab.selected(),
            selected: tab.selection.len(),
            has_game_folder: self.settings.game_folder.is_some(),
            game: tab.project.game(),
        };
        // The stored sizes may come from a larger window.
        let room = self.window.height - BAR - FOOT.0;
        let side_width = self.settings.side_width.min(self.window.width - 640.0).max(350.0);
        let preview_height = Length::Fixed((room * self.settings.preview_share).min(room - 80.0).max(160.0).round());
        let is_shader = self.drawer.page == Some(Page::Shader);
        let drawer_height = if is_shader { self.settings.shader_height } else { self.settings.drawer_height };
        let drawer_height = drawer_height.min(room - 200.0).max(drawer::LEAST_HEIGHT).round();

        let exported = self.models.open().filter(|_| tab.exports_with_model()).map_or(&tab.project, |it| &it.project);
        let context = drawer::Context {
            tab,
            game: tab.project.game(),
            export_folder: exported.export_folder(&self.settings),
            game_file: exported.game_file(),
            width: self.tabs.canvas().width,
        };
        let drawer = self.drawer.view(context, drawer_height).map(Message::Drawer);
        let in_model = self.models.open().and_then(|model| model.breadcrumb(&self.tabs, &self.settings));
        let graph = column![
            container(banner(tab)),
            container(in_model.map(|bar| bar.map(Message::Models))),
            container(trail::breadcrumb(&self.tabs, tab).map(|bar| bar.map(Message::Subgraphs))),
            canvas.sized(Fill, Fill).map(|event| Message::Editing(editing::Message::Gesture(event))),
            splitter(Split::Drawer),
            drawer
        ];
        let side = column![
            container(self.preview.view(tab.id(), &tab.setup, tab.reading.as_deref()).map(Message::Preview))
                .height(preview_height),
            splitter(Split::Preview),
            self.inspector.view(inspected).map(Message::Inspector),
        ];
        row![graph.width(Fill), splitter(Split::Side), side.width(side_width)].into()
    }
}

/// Tells of trouble with the tab's file on the disk.
fn banner(tab: &Tab) -> Option<Element<'_, Message>> {
    let answer = |label, resolution| widget::action(label, Message::Watching(watching::Message::Resolved(resolution)));
    let say = |text: String| iced::widget::text(text).size(theme::BODY).width(Fill);
    let (line, color) = match (&tab.disk_version, &tab.disk_error) {
        (Some(_), _) => {
            let answers = [
                ("Keep mine", Resolution::Mine),
                ("Load the disk's", Resolution::Theirs),
                ("Open both", Resolution::Both),
            ];
            let line = row![say("This file has changed on disk, and you have unsaved edits.".to_owned())];
            (line.extend(answers.map(|(label, resolution)| answer(label, resolution).into())), theme::WARNING)
        }
        (None, Some(error)) => {
            let line = error.line.map(|line| format!("line {line}: ")).unwrap_or_default();
            let cause = crate::advice::for_window(&error.message).replace('`', "");
            (
                row![say(format!("The file on disk cannot be read ({line}{cause}). This is its last good state."))],
                theme::ERROR,
            )
        }
        (None, None) => return None,
    };
    Some(
        container(line.spacing(6).align_y(Center))
            .padding([6, 12])
            .style(theme::filled(theme::mix(theme::PANEL, color, 0.16)))
            .into(),
    )
}
