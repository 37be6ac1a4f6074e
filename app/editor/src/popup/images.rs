//! Asks which of a material's maps and nodes to save as images, and how.

use fourpass_workshop::Subject;
use iced::widget::{checkbox, column, container, row, space, text, text_input};
use iced::{Center, Element, Fill};
use serde::{Deserialize, Serialize};

use crate::canvas::diagram::display_name;
use crate::{theme, widget};

const SIDES: [u32; 9] = [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192];
const FRAME_COUNTS: [u32; 12] = [2, 4, 8, 12, 16, 25, 32, 50, 64, 100, 128, 250];
const RATES: [u32; 10] = [1, 2, 4, 8, 10, 12, 16, 25, 30, 50];
const LABEL_WIDTH: f32 = 70.0;

/// What becomes of the material's motion.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Motion {
    Still,
    Sheet,
    Numbered,
    Gif,
    Apng,
}

/// The kind of a file that holds one picture.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Still {
    Png,
    Tga,
    Dds,
}

impl Still {
    fn ending(self) -> &'static str {
        ["png", "tga", "dds"][self as usize]
    }
}

impl Motion {
    const ALL: [Self; 5] = [Self::Still, Self::Sheet, Self::Numbered, Self::Gif, Self::Apng];

    fn title(self) -> &'static str {
        ["A still", "A sheet", "A file a frame", "GIF", "APNG"][self as usize]
    }
}

/// How the images are written. It is kept from one time to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Format {
    still: Still,
    pub size: [u32; 2],
    pub motion: Motion,
    pub frames: u32,
    pub fps: u32,
}

impl Default for Format {
    fn default() -> Self {
        Self { still: Still::Png, size: [1024; 2], motion: Motion::Still, frames: 16, fps: 8 }
    }
}

impl Format {
    pub fn ending(&self) -> &'static str {
        match self.motion {
            Motion::Gif => "gif",
            Motion::Apng => "apng",
            Motion::Still | Motion::Sheet | Motion::Numbered => self.still.ending(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Order {
    /// What the files' names start with.
    pub name: String,
    pub subjects: Vec<Subject>,
    /// As in [`ImagesDialog`].
    pub height: Option<Subject>,
    pub format: Format,
}

pub struct ImagesDialog {
    pub name: String,
    /// Each with whether it is ticked.
    pub subjects: Vec<(Subject, bool)>,
    /// The node that the material's relief is made from. It goes by the name "height".
    pub height: Option<Subject>,
    /// The ids of the nodes that can be added to them.
    pub nodes: Vec<String>,
    pub format: Format,
}

#[derive(Clone, Debug)]
pub enum Message {
    Named(String),
    Ticked(usize, bool),
    AddedNode(String),
    Formatted(Format),
    Submitted,
}

impl ImagesDialog {
    /// Returns the order, once it is given.
    pub fn update(&mut self, message: Message) -> Option<Order> {
        match message {
            Message::Named(name) => self.name = name.replace(['/', '\\'], "_"),
            Message::Ticked(place, is_ticked) => self.subjects.get_mut(place)?.1 = is_ticked,
            Message::AddedNode(id) => {
                self.nodes.retain(|other| *other != id);
                self.subjects.push((Subject::Node(id), true));
            }
            Message::Formatted(format) => self.format = format,
            Message::Submitted => return self.order(),
        }
        None
    }

    fn order(&self) -> Option<Order> {
        let ticked = self.subjects.iter().filter(|(_, is_ticked)| *is_ticked);
        let subjects: Vec<_> = ticked.map(|(subject, _)| subject.clone()).collect();
        let name = self.name.trim().to_owned();
        (!subjects.is_empty() && !name.is_empty()).then_some(Order {
            name,
            subjects,
            height: self.height.clone(),
            format: self.format,
        })
    }

    pub fn view(&self) -> Element<'_, super::Message> {
        let name = text_input("What the files' names start with", &self.name)
            .on_input(Message::Named)
            .on_submit(Message::Submitted);
        let name = name.size(theme::BODY).padding([3, 7]).style(theme::input);
        let fields = column![line("Name", name), line("Images", self.subject_list()), self.format_fields()].spacing(8);
        let save = widget::action("Save…", super::Message::Images(Message::Submitted)).style(theme::primary);
        let buttons = row![
            space().width(Fill),
            widget::action("Cancel", super::Message::Dismissed),
            if self.order().is_some() { save } else { save.on_press_maybe(None) },
        ];
        let contents = column![
            text("Save as images").size(theme::HEADING),
            widget::caption("Each covers the unit UV square, at time 0 or wherever you have paused the clock."),
            Element::from(fields).map(super::Message::Images),
            buttons.spacing(8),
        ];
        container(contents.spacing(12)).width(500).padding(20).style(theme::floating).into()
    }

    fn subject_list(&self) -> Element<'_, Message> {
        let ticks = self.subjects.iter().enumerate().map(|(place, (subject, is_ticked))| {
            let label = match subject {
                _ if self.height.as_ref() == Some(subject) => "Height".to_owned(),
                Subject::Output(output) => crate::inspector::label(output.name()).replace("Color", "Colour"),
                Subject::Node(id) => format!("Node: {}", widget::paint::shortened(display_name(id), 30)),
            };
            let tick = checkbox(*is_ticked).label(label).size(16).text_size(theme::BODY).style(theme::check);
            tick.on_toggle(move |is_ticked| Message::Ticked(place, is_ticked)).into()
        });
        let ticks =
            container(widget::scroll(row(ticks).spacing(14).padding([3, 0]).width(Fill).wrap().vertical_spacing(8)));
        let add = widget::choose(self.nodes.as_slice(), None, Message::AddedNode).placeholder("Add a node").width(180);
        column![ticks.max_height(160), (!self.nodes.is_empty()).then_some(add)].spacing(8).into()
    }

    fn format_fields(&self) -> Element<'_, Message> {
        let (format, [width, height]) = (self.format, self.format.size);
        let number = |options: &'static [u32], chosen, set: fn(Format, u32) -> Format| {
            widget::choose(options, Some(chosen), move |number| Message::Formatted(set(format, number))).width(70)
        };
        let size = row![
            number(&SIDES, width, with_width),
            widget::caption("×"),
            number(&SIDES, height, |format, height| Format { size: [format.size[0], height], ..format }),
        ];
        let motion = |&motion: &Motion| {
            widget::segment(motion.title(), motion == format.motion, Message::Formatted(Format { motion, ..format }))
                .into()
        };
        let ending = |still: Still| {
            let chosen = Message::Formatted(Format { still, ..format });
            widget::segment(still.ending().to_uppercase(), still == format.still, chosen).into()
        };
        let frames = row![
            number(&FRAME_COUNTS, format.frames, |format, frames| Format { frames, ..format }),
            widget::caption("at"),
            number(&RATES, format.fps, |format, fps| Format { fps, ..format }),
            widget::caption(format!("a second, for {:.2} s", f64::from(format.frames) / f64::from(format.fps))),
        ];
        column![
            line("Size", size.spacing(6).align_y(Center)),
            line("Motion", row(Motion::ALL.iter().map(motion)).spacing(2)),
            (format.motion != Motion::Still).then(|| line("Frames", frames.spacing(6).align_y(Center))),
            (format.ending() == format.still.ending())
                .then(|| line("Format", row([Still::Png, Still::Tga, Still::Dds].map(ending)).spacing(2))),
        ]
        .spacing(8)
        .into()
    }
}

/// A square stays one.
fn with_width(format: Format, width: u32) -> Format {
    let [old, height] = format.size;
    Format { size: [width, if old == height { width } else { height }], ..format }
}

fn line<'a>(label: &'a str, control: impl Into<Element<'a, Message>>) -> Element<'a, Message> {
    row![container(widget::line(label).color(theme::DIM)).padding([3, 0]).width(LABEL_WIDTH), control.into()].into()
}
