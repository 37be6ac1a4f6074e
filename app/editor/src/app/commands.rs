//! When each command can be run, and which part carries it out.

use fourpass_graph::{Body, Node, OUTPUT};
use iced::Task;
use iced::widget::operation;

use super::{Editor, Message, menus};
use crate::command::{Command, Needs};
use crate::drawer::Page;
use crate::editing::Message as Edit;
use crate::exports::{Cause, Message as Export, images, offer_the_nearest};
use crate::files::opening;
use crate::files::saving::{self, Then};
use crate::popup::menu::CommandState;
use crate::popup::path::{Question, Wanted};
use crate::popup::{Popup, Prompt};
use crate::tab::Tab;
use crate::{imports, inspector, models, preview, subgraphs};

const GAME_FOLDER: Question =
    Question { title: "The folder of an installed game", verb: "Choose", wanted: Wanted::Folder, extensions: &[] };

fn is_subgraph(node: &Node) -> bool {
    node.definition.is_some_and(|definition| matches!(definition.body, Body::Subgraph))
}

impl Editor {
    pub(super) fn state_of(&self, command: Command) -> CommandState {
        let has = |test: fn(&Tab) -> bool| self.tabs.front().is_some_and(test);
        let is_for_model = models::Message::of_command(command, &self.tabs).is_some();
        let is_enabled = match (command, command.row().needs) {
            _ if is_for_model => true,
            (Command::Play | Command::Rewind | Command::ReloadImages, _) if self.tabs.shows_model() => true,
            (Command::ModelPage | Command::ExportModel, _) => self.models.open().is_some(),
            (Command::Undo, _) => has(|tab| tab.history().can_undo()),
            (Command::Redo, _) => has(|tab| tab.history().can_redo()),
            (Command::Enter, _) => has(|tab| tab.selected().is_some_and(is_subgraph)),
            (Command::Leave, _) => {
                self.tabs.front().is_some_and(|tab| subgraphs::trail::parent(&self.tabs, tab).is_some())
            }
            (Command::Rename, _) => has(|tab| tab.selected().is_some_and(|node| &*node.id != OUTPUT)),
            (Command::ToOutput | Command::Layer, _) => has(|tab| tab.selected_source().is_some()),
            (Command::FitToNodes, _) => has(|tab| !tab.offers().is_empty()),
            (_, Needs::Selection) => has(|tab| !tab.selection.is_empty()),
            (_, Needs::Material) => has(|_| true),
            (_, Needs::Nothing) => true,
        };
        let is_on = match command {
            Command::Mute => has(|tab| tab.selected().is_some_and(Node::is_muted)),
            Command::PreviewNode => has(|tab| tab.setup.node.is_some()),
            Command::ExportInto if is_for_model => {
                self.models.open().is_some_and(|open| open.project.game_file().is_some())
            }
            Command::ExportInto => has(|tab| tab.project.game_file().is_some()),
            Command::Approximate => has(|tab| tab.accepted().is_some()),
            Command::FlatView => self.preview.is_flat,
            Command::Play => self.preview.clock.is_running(),
            Command::Passes => self.drawer.page == Some(Page::Passes),
            Command::Problems => self.drawer.page == Some(Page::Problems),
            Command::Shader => self.drawer.page == Some(Page::Shader),
            Command::ExportPage => self.drawer.page == Some(Page::Files),
            Command::Minimap => self.settings.minimap,
            Command::Thumbnails => self.settings.thumbnails,
            Command::ExportOnSave => self.settings.export_on_save,
            _ => false,
        };
        CommandState { is_enabled, is_on }
    }

    pub(super) fn run(&mut self, command: Command) -> Option<Task<Message>> {
        if !self.state_of(command).is_enabled {
            return None;
        }
        // The control that is being dragged may be gone after the command, and would never report its release.
        if let Some(tab) = self.tabs.front_mut() {
            tab.end_drag();
        }
        if command == Command::Export
            && let Some(question) = self.tabs.front().and_then(|tab| offer_the_nearest(tab, Message::AcceptedForExport))
        {
            self.drawer.show_refusal(self.tabs.front());
            return self.ask(question);
        }
        if let Some(message) = models::Message::of_command(command, &self.tabs) {
            return self.update_models(message);
        }
        let front = self.tabs.front_id();
        match command {
            Command::New => self.tabs.add_blank(&self.settings),
            Command::Open => return self.update_opening(opening::Message::AskFile),
            Command::OpenModel => return self.update_models(models::Message::AskFile),
            Command::OpenRecent => return self.ask(menus::recent(&self.settings.recent)),
            Command::Import => return self.update_imports(imports::Message::AskPath),
            Command::StartPage => self.tabs.show(None),
            Command::Save => {
                let tabs = subgraphs::edited_within(&self.tabs, front?).into_iter().chain(front);
                return Some(Task::batch(
                    tabs.filter_map(|id| self.update_saving(saving::Message::Save(id, Then::Stay))),
                ));
            }
            Command::SaveAs => return self.update_saving(saving::Message::SaveAs(front?, Then::Stay)),
            Command::SaveImages => {
                let seconds = self.preview.start_of_images();
                return self.update_images(images::Message::Ask { tab: front?, seconds });
            }
            Command::NextTab | Command::PreviousTab => {
                // The round is one longer than there are tabs, so that many steps forward are one back.
                self.tabs.turn(if command == Command::NextTab { 1 } else { self.tabs.all().len() });
                self.status.clear();
            }
            Command::CloseTab => return self.update_saving(saving::Message::Close(front?, Then::Close)),
            Command::Quit => return self.update_saving(saving::Message::Quit),

            Command::Undo => return self.update_editing(Edit::Undo),
            Command::Redo => return self.update_editing(Edit::Redo),
            Command::Cut => return self.update_editing(Edit::Cut),
            Command::Copy => return self.update_editing(Edit::Copy),
            Command::Paste => return Some(iced::clipboard::read().map(Edit::Paste).map(Message::Editing)),
            Command::Duplicate => return self.update_editing(Edit::Duplicate),
            Command::Delete => return self.update_editing(Edit::Delete),
            Command::Dissolve => return self.update_editing(Edit::Dissolve),
            Command::Rename => return Some(operation::focus(inspector::NAME_ID)),
            Command::SelectAll => return self.update_editing(Edit::SelectAll),
            Command::Deselect => return self.update_editing(Edit::Deselect),
            Command::Find => return self.update_editing(Edit::Find),

            Command::AddNode => return self.update_editing(Edit::AskNode),
            Command::AddImage => return self.update_editing(Edit::AskImage),
            Command::AddNote => return self.update_editing(Edit::AddNote),
            Command::ToOutput => return self.update_editing(Edit::ToOutput),
            Command::Layer => return self.update_editing(Edit::Layer),
            Command::Mute => return self.update_editing(Edit::Mute),
            Command::Enframe => return self.update_editing(Edit::Enframe),
            Command::Group => return self.update_editing(Edit::AskGroup),
            Command::Enter => return self.update_editing(Edit::EnterSubgraph),
            Command::Leave => return self.update_subgraphs(subgraphs::Message::Leave),
            Command::Expose => return self.update_editing(Edit::ExposePointed),
            Command::Unfold => return self.update_editing(Edit::Unfold),
            Command::Arrange => return self.update_editing(Edit::Arrange),
            Command::ReloadImages => {
                self.reload_images();
                self.status.tell("Reloaded the images.");
            }

            Command::FrameSelection => return self.update_editing(Edit::FrameSelection),
            Command::FrameAll => return self.update_editing(Edit::FrameAll),
            Command::ZoomIn => return self.update_editing(Edit::Zoom(1.25)),
            Command::ZoomOut => return self.update_editing(Edit::Zoom(0.8)),
            Command::PreviewNode => return self.update_editing(Edit::PreviewSelected),
            Command::FlatView => self.preview.is_flat ^= true,
            Command::PreviewMesh => return self.update_opening(opening::Message::AskMesh),
            Command::Play => return self.route(Message::Preview(preview::Message::Played)),
            Command::Rewind => return self.route(Message::Preview(preview::Message::Rewound)),
            Command::Passes => self.drawer.toggle(Page::Passes),
            Command::Problems => self.drawer.toggle(Page::Problems),
            Command::Shader => self.drawer.toggle(Page::Shader),
            Command::ExportPage => self.drawer.toggle(Page::Files),
            Command::ModelPage => return self.update_models(models::Message::Show),
            Command::Minimap => self.settings.minimap ^= true,
            Command::Thumbnails => self.settings.thumbnails ^= true,

            Command::ChooseGame => return self.update_exports(Export::AskGame(front)),
            Command::GameFolder => {
                return self.ask(Prompt::path(GAME_FOLDER, self.settings.game_folder.clone(), Message::GameFolder));
            }
            Command::Export => return self.update_exports(Export::Export(front?, Cause::Asked)),
            Command::ExportModel => return self.update_models(models::Message::Export(false)),
            Command::ExportOver => return self.update_exports(Export::Export(front?, Cause::AskedToReplace)),
            Command::ExportTo => return self.update_exports(Export::AskFolder(front?)),
            Command::ExportInto => return self.update_exports(Export::ToggleInto(front?)),
            Command::ExportOnSave => return self.update_exports(Export::ToggleOnSave),
            Command::Approximate => return self.update_exports(Export::ToggleApproximate(front?)),

            Command::FitToNodes => return self.update_opening(opening::Message::OpenFit),

            Command::Palette => return self.ask(menus::palette(|command| self.state_of(command).is_enabled)),
            Command::Shortcuts => self.popup = Some(Popup::Shortcuts),
        }
        None
    }
}
