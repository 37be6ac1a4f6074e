//! The panel beside the model's picture, and the bar above the graph of one of its materials.

use std::path::PathBuf;

use fourpass_graph::Diagnostic;
use iced::mouse::Interaction;
use iced::widget::tooltip::Position::Top;
use iced::widget::{button, column, container, mouse_area, row, space, text};
use iced::{Center, Element, Fill};

use super::slots::{COLUMNS, SlotList};
use super::{Message, OpenModel};
use crate::edit::paths;
use crate::store::settings::Settings;
use crate::tabs::Tabs;
use crate::theme;
use crate::widget::control::Control;
use crate::widget::paint::shortened;
use crate::widget::{self, Icon};

const MOST_ON_SHELF: usize = 8;
const MOST_PROBLEMS: usize = 20;

impl OpenModel {
    pub fn panel<'a>(&'a self, tabs: &'a Tabs, settings: &'a Settings) -> Element<'a, Message> {
        let heading = |(label, width)| container(widget::caption(label)).align_right(width).into();
        let headings = row![widget::caption("Slot").width(Fill)]
            .extend(["Passes", "Textures", "Fit"].into_iter().zip(COLUMNS).map(heading));
        let line = || widget::rule(theme::RAISED);
        column![
            self.bar(settings),
            line(),
            headings.padding([5, 10]),
            SlotList { model: self, tabs }.sized(Fill, Fill),
            line(),
            container(widget::line(self.total())).padding([6, 10]).clip(true),
            container(self.notes()),
            line(),
            self.shelf(tabs),
        ]
        .into()
    }

    fn bar<'a>(&'a self, settings: &'a Settings) -> Element<'a, Message> {
        let title = shortened(self.project.game().map_or("Choose a game", widget::game_title), 24);
        let game = button(row![widget::line(title), Icon::Down.view(theme::DIM)].spacing(4).align_y(Center));
        let game =
            game.padding(iced::padding::all(3).left(9)).style(theme::plain).on_press(Message::AskGame { then: None });
        let name = container(widget::line(self.title())).width(Fill).clip(true);
        row![name, game, self.export_button(settings)].spacing(6).padding([4, 10]).align_y(Center).into()
    }

    fn export_button<'a>(&self, settings: &'a Settings) -> Element<'a, Message> {
        let folder =
            self.project.export_folder(settings).map_or("a folder that you choose".into(), |it| it.to_string_lossy());
        let export = widget::action(format!("Export {}", self.kind()), Message::Export(false)).style(theme::primary);
        widget::hint(export, format!("Writes the whole {}, with unsaved edits, to {folder}", self.kind()))
    }

    fn total(&self) -> String {
        let Some(contents) = &self.contents else { return String::new() };
        let mut figures = vec![widget::count(contents.opened.slots.len(), "slot", "slots")];
        match self.costs() {
            Some(costs) => {
                let total = costs.total();
                figures.extend([widget::count(total.passes, "pass", "passes"), widget::bytes(total.bytes)]);
                figures.extend((total.refused > 0).then(|| widget::count(total.refused, "does not fit", "do not fit")));
                figures.extend((costs.waiting > 0).then(|| format!("{} to measure", costs.waiting)));
            }
            None if self.project.game().is_some() => figures.push("measuring…".to_owned()),
            None => figures.push("choose a game to see their passes".to_owned()),
        }
        figures.join(" · ")
    }

    /// What the last export wrote, and the problems.
    fn notes(&self) -> Option<Element<'_, Message>> {
        let of_export = self.exported.iter().flat_map(|outcome| &outcome.problems);
        let problems = self.error.iter().chain(of_export).chain(self.contents.iter().flat_map(|it| &it.problems));
        let mut lines: Vec<_> = problems.take(MOST_PROBLEMS).map(problem).collect();
        let light_note = self.contents.as_ref().and_then(|contents| contents.opened.mesh.geometry.light_note);
        lines.extend(light_note.map(|note| widget::caption(note).into()));
        if let Some(receipt) = self.exported.as_ref().and_then(|outcome| outcome.receipt.as_ref()) {
            let names: Vec<_> = receipt.files.iter().take(MOST_PROBLEMS).map(|(name, _)| name.as_str()).collect();
            let wrote = widget::line(format!("Wrote {}", widget::count(receipt.files.len(), "file", "files")));
            let show = widget::action("Show folder", Message::ShowFolder(receipt.folder.clone()));
            let heading =
                row![widget::hint_at(Top, wrote.color(theme::GOOD), names.join("\n")), space().width(Fill), show];
            lines.insert(0, heading.align_y(Center).into());
        }
        let list =
            (!lines.is_empty()).then(|| widget::scroll(column(lines).spacing(5).padding([4, 10]).width(Fill)))?;
        Some(container(list).max_height(110).into())
    }

    /// The materials that can be dragged to a slot: those that were put there, and those of the open tabs.
    fn shelf<'a>(&'a self, tabs: &'a Tabs) -> Element<'a, Message> {
        let mut files: Vec<&PathBuf> = Vec::new();
        for file in self.shelf.iter().chain(tabs.all().iter().rev().filter_map(|tab| tab.file.as_ref())) {
            if !files.contains(&file) && files.len() < MOST_ON_SHELF {
                files.push(file);
            }
        }
        let chip = |file: &PathBuf| {
            let color = if self.carried.as_ref() == Some(file) { theme::ACCENT_FILL } else { theme::FIELD };
            let face =
                container(widget::line(shortened(&paths::stem(file), 20))).padding([3, 8]).style(theme::rounded(color));
            mouse_area(face).on_press(Message::Carried(Some(file.clone()))).interaction(Interaction::Grab).into()
        };
        let add = widget::action("Add…", Message::AskForShelf).style(theme::quiet(false));
        let chips = row(files.into_iter().map(chip)).push(add).spacing(5).width(Fill).wrap().vertical_spacing(5);
        let advice = widget::caption("Drag a material, from here or from a slot, to a slot or a surface.");
        column![advice, chips].spacing(6).padding(10).into()
    }

    /// `None` unless the preview shows one of the model's materials.
    pub fn breadcrumb<'a>(&self, tabs: &Tabs, settings: &'a Settings) -> Option<Element<'a, Message>> {
        let (tab, name) = (self.previewed(tabs)?, shortened(&self.title(), 24));
        let is_alone = self.alone.contains(&tab.id());
        let steps = row![
            widget::action(name.clone(), Message::Show).padding([3, 6]).style(theme::tab(false)),
            Icon::Right.view(theme::FAINT),
            widget::line(shortened(&tab.title(), 32)).color(theme::ACCENT),
        ];
        let line = row![
            container(steps.spacing(4).align_y(Center)).width(Fill).clip(true),
            widget::caption("Preview:"),
            widget::segment(format!("In the {}", self.kind()), !is_alone, Message::ShowAlone(false)),
            widget::segment("Alone", is_alone, Message::ShowAlone(true)),
            // One Export button is enough.
            tabs.front()
                .filter(|tab| !tab.exports_with_model())
                .map(|_| row![space().width(6), self.export_button(settings)]),
        ];
        Some(container(line.spacing(3).align_y(Center)).padding([4, 6]).into())
    }
}

fn problem(said: &Diagnostic) -> Element<'_, Message> {
    let place = said.file.as_deref().and_then(|file| file.file_name()).map(|name| format!("{}: ", name.display()));
    let words = place.unwrap_or_default() + &widget::prose(&said.message);
    text(words).size(theme::SMALL).color(theme::severity(said.severity)).wrapping(text::Wrapping::WordOrGlyph).into()
}
