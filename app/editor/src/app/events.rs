//! Lends each part what it needs for a message, and acts on the event that it hands back.
//!
//! No part calls another: all that leads from one to the next is here.

use std::path::{Path, PathBuf};

use iced::widget::operation;
use iced::{Task, Vector};

use super::{Editor, Message, menus};
use crate::drawer::{self, Page};
use crate::exports::images;
use crate::files::{opening, saving};
use crate::popup::path::PathDialog;
use crate::popup::{self, Popup, Prompt, field, name, search};
use crate::{advice, editing, exports, imports, models, start, subgraphs};

impl Editor {
    pub(super) fn update_editing(&mut self, message: editing::Message) -> Option<Task<Message>> {
        match self.editing.update(message, &mut self.tabs, &mut self.status)? {
            editing::Event::Ask(prompt) => self.ask(prompt.map(Message::Editing)),
            editing::Event::Focus(id) => Some(operation::focus(id)),
            editing::Event::Copied(text) => Some(iced::clipboard::write(text)),
            editing::Event::Enter(entrance) => self.update_subgraphs(subgraphs::Message::Enter(entrance)),
            editing::Event::ContextMenu { at, has_selection } => {
                self.popup = Some(menus::of_canvas(at, has_selection));
                None
            }
            editing::Event::Command(command) => self.run(command),
        }
    }

    pub(super) fn update_subgraphs(&mut self, message: subgraphs::Message) -> Option<Task<Message>> {
        match self.subgraphs.update(message, &mut self.tabs, &mut self.status)? {
            subgraphs::Event::Ask(prompt) => self.ask(prompt.map(Message::Subgraphs)),
            subgraphs::Event::Open(file) => self.update_opening(opening::Message::Open(file)),
            subgraphs::Event::Save(tab) => self.update_saving(saving::Message::Save(tab, saving::Then::Stay)),
        }
    }

    pub(super) fn update_models(&mut self, message: models::Message) -> Option<Task<Message>> {
        let (models, context) = self.models();
        match models.update(message, context)? {
            models::Event::Ask(prompt) => self.ask(prompt.map(Message::Models)),
            models::Event::Open(file) => self.update_opening(opening::Message::Open(file)),
            models::Event::Import(file) => self.update_imports(imports::Message::ImportModel(file)),
            models::Event::ShowFolder(folder) => self.update_exports(exports::Message::ShowFolder(folder)),
            models::Event::Exported => {
                // An export on save is not asked for, so it turns no page.
                if !self.settings.export_on_save {
                    self.drawer.show_receipt();
                }
                None
            }
            models::Event::Refused => {
                self.drawer.show_refusal(self.tabs.front());
                None
            }
            models::Event::ReadyToQuit => self.update_saving(saving::Message::GoOnQuitting),
        }
    }

    pub(super) fn update_opening(&mut self, message: opening::Message) -> Option<Task<Message>> {
        let Self { tabs, settings, status, .. } = self;
        match self.opening.update(message, opening::Context { tabs, settings, status })? {
            opening::Event::Ask(prompt) => self.ask(prompt.map(Message::Opening)),
            opening::Event::Started { samples, model, files } => {
                model.and_then(|model| self.update_models(models::Message::Recalled(Box::new(model))));
                samples.iter().for_each(|folder| self.start.list_samples(folder));
                self.tabs.all().iter().for_each(|tab| self.watching.reread(tab));
                let tasks = files.into_iter().filter_map(|file| self.update_opening(opening::Message::Open(file)));
                Some(Task::batch(tasks))
            }
            opening::Event::Image(file) => self.update_editing(editing::Message::AddImage(file)),
            opening::Event::GameFile(path) => self.update_imports(imports::Message::Import(path)),
            opening::Event::Model(file) => self.update_models(models::Message::Open(file)),
            opening::Event::Meshed => {
                self.preview.is_flat = false;
                None
            }
        }
    }

    pub(super) fn update_saving(&mut self, message: saving::Message) -> Option<Task<Message>> {
        let Self { tabs, settings, status, .. } = self;
        match self.saving.update(message, saving::Context { tabs, settings, status })? {
            saving::Event::Ask(prompt) => self.ask(prompt.map(Message::Saving)),
            saving::Event::Saved { tab, is_closing, moves, next } => {
                self.subgraphs.take_moves(moves, &mut self.tabs);
                self.watching.reread(self.tabs.get(tab)?);
                let mut tasks = Vec::new();
                // A tab that is closing cannot wait for an answer about the folder, or about overriding.
                let saved = self.tabs.get(tab)?;
                let is_settled = saved.project.destination(&self.settings).is_some() && saved.rival().is_none();
                let is_in_model = self.models.follow_save(self.tabs.get(tab)?, &mut self.status);
                if self.settings.export_on_save && is_in_model {
                    let has_destination = self.models.open()?.project.destination(&self.settings).is_some();
                    tasks.extend(
                        (!is_closing || has_destination)
                            .then(|| self.update_models(models::Message::Export(false)))
                            .flatten(),
                    );
                } else if self.settings.export_on_save && (!is_closing || is_settled) {
                    tasks.extend(self.update_exports(exports::Message::Export(tab, exports::Cause::Save)));
                }
                tasks.extend(next.and_then(|message| self.update_saving(message)));
                Some(Task::batch(tasks))
            }
            saving::Event::NotSaved { tab, prompt } => {
                self.watching.reread(self.tabs.get(tab)?);
                self.ask(prompt.map(Message::Saving))
            }
            saving::Event::ReadyToQuit => {
                if self.exports.holds_window() || self.models.holds_window() {
                    self.status.tell("The window will close when the export has finished.");
                    return None;
                }
                self.autosave.close(&self.tabs, self.models.as_tab(&self.tabs), &self.settings);
                Some(iced::exit())
            }
        }
    }

    pub(super) fn update_imports(&mut self, message: imports::Message) -> Option<Task<Message>> {
        let mut tasks = Vec::new();
        for event in self.imports.update(message, self.settings.game_folder.clone(), &mut self.status) {
            match event {
                imports::Event::Ask(prompt) => tasks.extend(self.ask(prompt.map(Message::Imports))),
                imports::Event::Listed(listed) => self.start.take_imports(listed),
                imports::Event::Open(file) => tasks.extend(self.update_opening(opening::Message::Open(file))),
                imports::Event::Browse { source, wants_models } => {
                    self.start.show_imports(source, wants_models);
                    self.tabs.show(None);
                    tasks.push(operation::focus(start::SEARCH_ID));
                }
            }
        }
        Some(Task::batch(tasks))
    }

    pub(super) fn update_exports(&mut self, message: exports::Message) -> Option<Task<Message>> {
        let Self { tabs, settings, status, loader, .. } = self;
        match self.exports.update(message, exports::Context { tabs, settings, status, loader })? {
            exports::Event::Ask(prompt) => self.ask(prompt.map(Message::Exports)),
            exports::Event::GameChosen { next } => {
                self.drawer.page.get_or_insert(Page::Passes);
                self.update_exports(next?)
            }
            exports::Event::Exported => {
                self.drawer.show_receipt();
                None
            }
            exports::Event::Copied(text) => Some(iced::clipboard::write(text)),
            exports::Event::Refused => {
                self.drawer.show_refusal(self.tabs.front());
                None
            }
            // There may have been edits while the export ran.
            exports::Event::ReadyToQuit => self.update_saving(saving::Message::GoOnQuitting),
        }
    }

    pub(super) fn update_images(&mut self, message: images::Message) -> Option<Task<Message>> {
        let Self { tabs, settings, status, loader, .. } = self;
        match self.images.update(message, exports::Context { tabs, settings, status, loader })? {
            images::Event::Ask(prompt) => self.ask(prompt.map(Message::Images)),
            images::Event::Saved => {
                self.drawer.page = Some(Page::Files);
                None
            }
        }
    }

    pub(super) fn update_drawer(&mut self, message: drawer::Message) -> Option<Task<Message>> {
        let tab = self.tabs.front_mut()?;
        match self.drawer.update(message, tab)? {
            drawer::Event::Command(command) => {
                // The pointer is on a button, so it says nothing of where on the canvas to act.
                self.editing.point_at(None);
                self.run(command)
            }
            drawer::Event::Jumped(id) => self.update_editing(editing::Message::Reveal(id)),
            drawer::Event::ShowedPass(pass) => {
                (tab.setup.pass, tab.setup.node) = (pass, None);
                None
            }
            drawer::Event::Copied(text) => {
                self.status.tell("Copied.");
                Some(iced::clipboard::write(text.to_string()))
            }
            drawer::Event::Accepted(method) => {
                tab.accept(Some(&method));
                let game = crate::widget::game_title(tab.project.game()?);
                self.status.tell(format!("Accepted for {game}. The choice is saved with the material."));
                None
            }
            drawer::Event::PointedAt(offer) => {
                tab.setup.offer = offer;
                None
            }
            drawer::Event::ShowedFolder(folder) => self.update_exports(exports::Message::ShowFolder(folder)),
            drawer::Event::Set(address, value) => {
                self.update_editing(editing::Message::Field(crate::inspector::Event::Set(address, value)))
            }
            drawer::Event::TextureBudget(bytes) => {
                let id = tab.id();
                self.update_exports(exports::Message::TextureBudget(id, bytes))
            }
        }
    }

    pub(super) fn update_start(&mut self, message: start::Message) -> Option<Task<Message>> {
        match self.start.update(message, &mut self.settings)? {
            start::Event::Ask(prompt) => self.ask(prompt.map(Message::Start)),
            start::Event::Opened(file) => self.update_opening(opening::Message::Open(file)),
            start::Event::Command(command) => self.run(command),
        }
    }

    pub(super) fn update_popup(&mut self, message: popup::Message) -> Option<Task<Message>> {
        match self.popup.as_mut()?.update(message) {
            popup::Outcome::Open(task) => Some(task.map(Message::Popup)),
            popup::Outcome::Acted(action, task) => {
                Some(Task::batch(self.route(action).into_iter().chain([task.map(Message::Popup)])))
            }
            popup::Outcome::Closed(action) => {
                self.popup = None;
                self.route(action?)
            }
        }
    }

    /// Opens the popup for a prompt, in place of any other.
    pub(super) fn ask(&mut self, prompt: Prompt<Message>) -> Option<Task<Message>> {
        let (popup, task) = match prompt {
            Prompt::Path { question, folder, name, action } => {
                let (dialog, task) = PathDialog::new(question, &folder.unwrap_or_else(|| self.working_folder()), &name);
                (Popup::Path(dialog, action), Some(task.map(popup::Message::Path).map(Message::Popup)))
            }
            Prompt::Images(dialog, action) => (Popup::Images(dialog, action), None),
            Prompt::Name(dialog, action) => (Popup::Name(dialog, action), Some(name::focus())),
            Prompt::Question { title, detail, answers } => (Popup::Question { title, detail, answers }, None),
            Prompt::Search(search, at) => {
                // The pointer then rests on the box to type in.
                let corner = at.map(|at| at - Vector::new(24.0, 20.0));
                (Popup::Search(search, corner), Some(operation::focus(search::INPUT_ID)))
            }
            Prompt::Field(editor) => (Popup::Field(editor), Some(field::focus())),
            Prompt::Alert { title, error } => {
                self.status.report(&error);
                let detail = advice::in_full(&error);
                (Popup::Question { title: title.to_owned(), detail, answers: Vec::new() }, None)
            }
            Prompt::Image { title, picture } => (Popup::Image { title, picture }, None),
        };
        self.popup = Some(popup);
        task
    }

    /// The folder of the open material, or of the last one, leaving out the editor's own.
    fn working_folder(&self) -> PathBuf {
        let files = self.tabs.front().and_then(|tab| tab.file.as_ref()).into_iter().chain(&self.settings.recent);
        let folder = files.filter(|file| !file.starts_with(&self.folders.data)).find_map(|file| file.parent());
        folder.unwrap_or(Path::new(".")).to_owned()
    }
}
