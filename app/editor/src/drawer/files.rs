//! Where a material's exports go, and the files that the last one wrote.

use std::path::Path;

use fourpass_passes::FitOptions;
use iced::widget::tooltip::Position::Top;
use iced::widget::{button, column, container, row, space};
use iced::{Center, Element, Fill};

use super::{Context, Event, Message};
use crate::command::Command;
use crate::edit::address::Address;
use crate::exports::Receipt;
use crate::store::project::MeshChoice;
use crate::theme;
use crate::widget::{self, Icon};

const LABEL_WIDTH: f32 = 66.0;
const CHOICES_WIDTH: f32 = 170.0;
const BUDGETS: [Budget; 6] =
    [Budget(1 << 19), Budget(2 << 20), Budget(8 << 20), Budget(32 << 20), Budget(128 << 20), Budget(512 << 20)];
/// Laying out more would hold up the window.
const MOST_FILES: usize = 200;

/// In bytes.
#[derive(Clone, Copy, PartialEq)]
struct Budget(usize);

impl std::fmt::Display for Budget {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&widget::bytes(self.0).replace(".0", ""))
    }
}

/// The longer side of an export's textures. `None` leaves each at its own size.
#[derive(Clone, Copy, PartialEq)]
struct Side(Option<u32>);

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Some(side) => write!(f, "{side} px"),
            None => f.write_str("Automatic"),
        }
    }
}

fn texture_size(context: Context<'_>) -> Element<'_, Message> {
    let most = context.game.map_or(4096, |game| game.target().max_texture_size);
    let sides = (5..=12).map(|power| 1 << power).filter(|&side| side <= most).map(Some);
    let sides: Vec<_> = std::iter::once(None).chain(sides).map(Side).collect();
    let set = |Side(side)| {
        Event::Set(Address::new(None, "surface").field("texture_size"), side.map(|side| f64::from(side).into())).into()
    };
    widget::choose(sides, Some(Side(context.tab.document().surface().texture_size())), set).width(Fill).into()
}

pub fn files(context: Context<'_>) -> Element<'_, Message> {
    let project = &context.tab.project;
    let places_width = (context.width * 0.34).clamp(200.0, 480.0);
    let letters = ((places_width - LABEL_WIDTH - 20.0) / 7.0) as usize;
    let shown = |path: Option<&Path>, unset: &str| path.map_or(unset.to_owned(), |path| widget::tail(path, letters));

    let mut into = row![chooser(shown(context.game_file, "No game file"), Command::ExportInto)].spacing(2);
    if let Some(file) = context.game_file {
        let name = container(widget::line(widget::tail(file, letters - 4))).padding([3, 7]).width(Fill).clip(true);
        into = row![name, widget::tool(Icon::Close, "Write new files instead", run(Command::ExportInto))];
    }
    let mesh = match &project.mesh {
        _ if context.game_file.is_some() => "The game file's own".to_owned(),
        _ if context.tab.worn_on.is_some() => "Its part of the model".to_owned(),
        MeshChoice::File(file) => shown(Some(file), ""),
        MeshChoice::Shape(word) => word.clone(),
    };
    let folder = chooser(shown(context.export_folder, "Not chosen yet"), Command::ExportTo);
    let places = column![
        setting("Export to", "Where this material's exports go", folder),
        setting("Replace in", "Exports write a copy of this game file, with this material replaced", into),
        setting("Mesh", "The preview's mesh. Models are exported with it.", chooser(mesh, Command::PreviewMesh)),
    ];

    let budget = Budget(project.texture_budget.unwrap_or(FitOptions::default().texture_budget));
    let budgets = widget::choose(BUDGETS, Some(budget), |Budget(bytes)| Event::TextureBudget(bytes).into());
    let choices = column![
        setting("Textures", "The size of an export's textures. It is saved in the material.", texture_size(context)),
        setting("Flipbooks", "The most memory for the frames of one baked motion", budgets.width(Fill)),
        widget::action(Command::SaveImages.row().label, run(Command::SaveImages)).width(Fill),
    ];

    let written = match &context.tab.receipt {
        Some(receipt) => written(receipt),
        None => super::notice("An export lists its files here."),
    };
    row![places.spacing(5).width(places_width), choices.spacing(5).width(CHOICES_WIDTH), written]
        .spacing(16)
        .padding(10)
        .into()
}

fn run(command: Command) -> Message {
    Event::Command(command).into()
}

fn chooser<'a>(value: String, command: Command) -> Element<'a, Message> {
    button(widget::line(value)).padding([3, 7]).width(Fill).clip(true).style(theme::plain).on_press(run(command)).into()
}

fn setting<'a>(label: &'a str, help: &'a str, control: impl Into<Element<'a, Message>>) -> Element<'a, Message> {
    let label = widget::hint_at(Top, widget::line(label).color(theme::DIM).width(LABEL_WIDTH), help);
    row![label, control.into()].spacing(4).align_y(Center).into()
}

fn written(receipt: &Receipt) -> Element<'_, Message> {
    let line = |(name, bytes): &(String, usize)| {
        let name = container(widget::line(name.clone()).size(theme::SMALL)).width(Fill).clip(true);
        row![name, widget::caption(widget::bytes(*bytes))].spacing(8).align_y(Center).into()
    };
    let more =
        receipt.files.len().checked_sub(MOST_FILES + 1).map(|more| widget::caption(format!("and {} more", more + 1)));
    let list = column(receipt.files.iter().take(MOST_FILES).map(line)).push(more).padding(iced::padding::right(12));
    let show = widget::action("Show folder", Event::ShowedFolder(receipt.folder.clone()).into());
    let heading = row![
        widget::line(format!("Wrote {}", widget::count(receipt.files.len(), "file", "files"))).color(theme::GOOD),
        space().width(Fill),
        widget::action("Copy path", Event::Copied(receipt.folder.to_string_lossy().into()).into()),
        widget::hint_at(Top, show, receipt.folder.to_string_lossy()),
    ];
    column![heading.spacing(5).align_y(Center), widget::scroll(list).height(Fill)]
        .spacing(4)
        .width(Fill)
        .max_width(520)
        .into()
}
