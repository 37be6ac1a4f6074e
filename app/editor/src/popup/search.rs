//! A list to filter by typing: for adding nodes, finding them, and running commands.

use iced::widget::{button, column, container, mouse_area, row, text_input};
use iced::{Center, Color, Element, Fill, mouse};

use crate::theme;
use crate::widget::{self, paint::shortened};

pub const INPUT_ID: &str = "search";
const ROWS: usize = 13;
const ROW_HEIGHT: f32 = 25.0;

pub struct Item<Action> {
    pub title: String,
    /// Stands at the right: a category or a key.
    pub detail: String,
    pub color: Color,
    pub help: String,
    pub action: Action,
}

impl<Action> Item<Action> {
    pub fn new(title: impl Into<String>, detail: impl Into<String>, action: Action) -> Self {
        Self { title: title.into(), detail: detail.into(), color: theme::DIM, help: String::new(), action }
    }

    /// Lower is better. `query` is in lower case.
    fn rank(&self, query: &str) -> Option<u8> {
        let (title, joined) = (self.title.to_lowercase(), query.replace(' ', ""));
        let name = title.replace(' ', "");
        let has_words = |text: &str| query.split_whitespace().all(|word| text.contains(word));
        let tests = [
            name == joined,
            name.starts_with(&joined),
            has_words(&title),
            has_words(&format!("{title} {}", self.detail.to_lowercase())),
            has_words(&format!("{title} {}", self.help.to_lowercase())),
            fourpass_graph::nearest(&joined, [name.as_str()]).is_some(),
        ];
        tests.iter().position(|&passes| passes).map(|place| place as u8)
    }
}

pub struct Search<Action> {
    heading: Option<String>,
    placeholder: &'static str,
    items: Vec<Item<Action>>,
    pub query: String,
    /// The items that match, best first.
    matches: Vec<usize>,
    /// Places in `matches`.
    current: usize,
    top: usize,
    /// A row that appears under a resting pointer is reported once, and must not take the highlight.
    is_pointer_moving: bool,
}

#[derive(Clone, Debug)]
pub enum Message {
    Typed(String),
    Pointed(usize),
    Stepped(isize),
    Scrolled(isize),
    Chosen(Option<usize>),
}

impl<Action> Search<Action> {
    pub fn map<Outer>(self, wrap: fn(Action) -> Outer) -> Search<Outer> {
        let Self { heading, placeholder, items, query, matches, current, top, is_pointer_moving } = self;
        let item =
            |Item { title, detail, color, help, action }| Item { title, detail, color, help, action: wrap(action) };
        let items = items.into_iter().map(item).collect();
        Search { heading, placeholder, items, query, matches, current, top, is_pointer_moving }
    }
}

impl<Action: Clone> Search<Action> {
    pub fn new(placeholder: &'static str, items: Vec<Item<Action>>) -> Self {
        let matches = (0..items.len()).collect();
        Self {
            heading: None,
            placeholder,
            items,
            query: String::new(),
            matches,
            current: 0,
            top: 0,
            is_pointer_moving: false,
        }
    }

    pub fn heading(self, heading: String) -> Self {
        Self { heading: Some(heading), ..self }
    }

    /// Starts with the highlight on this item.
    pub fn at(mut self, item: usize) -> Self {
        self.update(Message::Stepped(item as isize));
        self
    }

    /// Returns the action that was chosen.
    pub fn update(&mut self, message: Message) -> Option<Action> {
        let was_moving = std::mem::replace(&mut self.is_pointer_moving, matches!(message, Message::Pointed(_)));
        match message {
            Message::Typed(query) => {
                let wanted = query.trim().to_lowercase();
                let ranked =
                    self.items.iter().enumerate().filter_map(|(index, item)| Some((item.rank(&wanted)?, index)));
                let mut ranked: Vec<_> = ranked.collect();
                ranked.sort_unstable();
                self.matches = ranked.into_iter().map(|(_, index)| index).collect();
                (self.query, self.current, self.top) = (query, 0, 0);
            }
            Message::Pointed(place) => self.current = if was_moving { place } else { self.current },
            Message::Stepped(by) => {
                self.current = (self.current as isize + by).rem_euclid(self.matches.len().max(1) as isize) as usize;
                self.top = self.top.clamp(self.current.saturating_sub(ROWS - 1), self.current);
            }
            Message::Scrolled(by) => {
                self.top = self.top.saturating_add_signed(by).min(self.matches.len().saturating_sub(ROWS));
                self.current = self.current.clamp(self.top, self.top + ROWS - 1);
            }
            Message::Chosen(place) => return self.item(place.unwrap_or(self.current)).map(|item| item.action.clone()),
        }
        None
    }

    /// The most that it needs, with its heading and help.
    pub fn height(&self) -> f32 {
        self.items.len().min(ROWS) as f32 * ROW_HEIGHT + 140.0
    }

    fn item(&self, place: usize) -> Option<&Item<Action>> {
        self.matches.get(place).map(|&index| &self.items[index])
    }

    pub fn view(&self, width: f32) -> Element<'_, Message> {
        let input = text_input(self.placeholder, &self.query)
            .id(INPUT_ID)
            .on_input(Message::Typed)
            .on_submit(Message::Chosen(None))
            .size(14)
            .padding([6, 8])
            .style(theme::input);
        let rows = (self.top..self.top + ROWS).filter_map(|place| {
            let (item, is_current) = (self.item(place)?, place == self.current);
            let detail = widget::caption(shortened(&item.detail, width as usize / 11)).color(if is_current {
                theme::TEXT
            } else {
                item.color
            });
            let line =
                row![container(widget::line(&item.title)).width(Fill).clip(true), detail].spacing(8).align_y(Center);
            let style = move |theme: &_, _| theme::quiet(is_current)(theme, button::Status::Active);
            let line =
                button(line).height(ROW_HEIGHT).padding([3, 8]).style(style).on_press(Message::Chosen(Some(place)));
            Some(mouse_area(line).on_move(move |_| Message::Pointed(place)).into())
        });
        let list = mouse_area(column(rows)).on_scroll(|delta| match delta {
            mouse::ScrollDelta::Lines { y, .. } => Message::Scrolled((-y * 2.0).round() as isize),
            mouse::ScrollDelta::Pixels { y, .. } => Message::Scrolled((-y / 8.0).round() as isize),
        });
        let below = self.matches.len().saturating_sub(self.top + ROWS);
        let more = (self.matches.len() > ROWS).then(|| widget::caption(format!("{below} more")).color(theme::FAINT));
        let help = match self.item(self.current) {
            None => Some("Nothing matches.".to_owned()),
            Some(item) => (!item.help.is_empty()).then(|| shortened(&item.help, 190)),
        };
        let footer = column![more, help.map(widget::caption)].spacing(4).padding([0, 8]);
        let heading = self
            .heading
            .as_ref()
            .map(|heading| container(iced::widget::text(heading).size(theme::BODY)).padding([2, 8]));
        container(column![heading, input, list, footer].spacing(5))
            .width(width)
            .padding(6)
            .style(theme::floating)
            .into()
    }
}
