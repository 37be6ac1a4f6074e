//! Opens menus, searches and dialogs, and fills them.

use std::path::{Path, PathBuf};

use fourpass_graph::{Choice, Document, Fields, NodeDef};
use iced::widget::operation;
use iced::{Point, Task, Vector};

use super::editing::Message as Edit;
use super::{Editor, Message, export, files, view};
use crate::canvas::diagram::Card;
use crate::command::{Command, Menu, TABLE};
use crate::edit::wiring::{self, End, Refusal, Sink, Source};
use crate::popup::path::{PathDialog, Question};
use crate::popup::search::{self, Item, Search};
use crate::popup::{self, Popup, menu};
use crate::{theme, widget};

/// The nodes that most materials are made of, which head the list.
const COMMON: [&str; 10] =
    ["Texmap", "Blend", "UvScroll", "UvTransform", "UvWibble", "Wave", "Noise", "ColorRamp", "Multiply", "Fresnel"];

impl Editor {
    pub(super) fn open_menu(&mut self, menu: Option<Menu>) {
        self.pointer = None;
        self.popup = menu.map(|menu| {
            let left = Menu::ALL[..menu as usize].iter().copied().map(view::menu_width).sum::<f32>();
            Popup::Menu {
                commands: menu::commands(menu),
                at: Point::new(left + view::BAR_MARGIN, view::BAR),
                of: Some(menu),
            }
        });
    }

    pub(super) fn open_context_menu(&mut self, at: Point, has_selection: bool) {
        use Command::*;
        let commands = if has_selection {
            vec![
                AddNode,
                ToOutput,
                Layer,
                Mute,
                Enframe,
                Group,
                Enter,
                Cut,
                Copy,
                Paste,
                Duplicate,
                Delete,
                Dissolve,
                Rename,
                PreviewNode,
            ]
        } else {
            vec![AddNode, AddImage, AddNote, Paste, SelectAll, Find, Arrange, FrameAll]
        };
        self.pointer = Some(at);
        self.popup = Some(Popup::Menu { commands, at, of: None });
    }

    fn search(&mut self, search: Search<Message>, at: Option<Point>) -> Option<Task<Message>> {
        self.popup = Some(Popup::Search(search, at.map(|at| at - Vector::new(24.0, 20.0))));
        Some(operation::focus(search::INPUT_ID))
    }

    /// `at` is in the graph. With a wire in hand, only the nodes that can take it are offered.
    pub(super) fn search_nodes(&mut self, at: Point, wire: Option<End>) -> Option<Task<Message>> {
        let library = fourpass_nodes::library();
        let mut scratch = Document::new(library);
        let mut suits = |definition: &NodeDef| {
            let id = scratch.add("", definition.name, Fields::new());
            let card = Card::new(scratch.node(&id)?, Point::ORIGIN, None);
            match &wire {
                None => Some(0),
                Some(End::Source(source)) => wiring::misfit(source.ty, card.inputs[card.input_for(source.ty)?].ty),
                Some(End::Sink(sink)) => wiring::misfit(card.outputs[card.output_for(sink.ty)?].ty, sink.ty),
            }
        };
        let mut kinds: Vec<_> = library.nodes().iter().filter_map(|&kind| Some((suits(kind)?, kind))).collect();
        let order = |name| COMMON.iter().position(|&it| it == name).unwrap_or(usize::MAX);
        kinds.sort_by_key(|(misfit, kind)| (*misfit, order(kind.name), kind.category));
        let item = |(_, kind): (_, &'static NodeDef)| Item {
            color: theme::category(kind.category),
            help: widget::prose(kind.help),
            ..Item::new(kind.name, kind.category, Edit::Add { kind, at, wire: wire.clone() }.into())
        };
        let search = Search::new("Add a node", kinds.into_iter().map(item).collect());
        self.search(search, Some(self.tab()?.camera.on(self.canvas).screen(at)))
    }

    /// A wire that is too wide or too narrow for its input says so, and offers the ways to mend it.
    pub(super) fn search_components(
        &mut self,
        refusal: &Refusal,
        source: &Source,
        sink: &Sink,
        lifted: Option<&Sink>,
        at: Point,
    ) -> Option<Task<Message>> {
        let item = |(letters, name): (&str, &str)| {
            let source = Source {
                link: wiring::swizzled(&source.link, Some(letters)),
                ty: fourpass_graph::PortType::of_width(letters.len()),
            };
            Item::new(
                name,
                source.link.clone(),
                Edit::Connect { source, sink: sink.clone(), lifted: lifted.cloned(), at }.into(),
            )
        };
        let search = Search::new(
            "Pick what it should read",
            wiring::swizzles(source.ty, sink.ty).into_iter().map(item).collect(),
        );
        self.search(search.heading(refusal.to_string()), Some(self.tab()?.camera.on(self.canvas).screen(at)))
    }

    pub(super) fn find_node(&mut self) -> Option<Task<Message>> {
        let item = |card: &Card| Item {
            color: theme::category(card.category),
            ..Item::new(
                crate::canvas::diagram::display_name(&card.id),
                &card.subtitle,
                Edit::Reveal(card.id.clone()).into(),
            )
        };
        self.search(Search::new("Find a node", self.tab()?.diagram.cards.iter().map(item).collect()), None)
    }

    pub(super) fn open_palette(&mut self) -> Option<Task<Message>> {
        let rows = TABLE.iter().filter(|row| row.command != Command::Palette && self.standing(row.command).is_enabled);
        let items = rows.map(|row| Item::new(row.label, row.command.shortcut(), row.command.into())).collect();
        self.search(Search::new("Run a command", items), None)
    }

    pub(super) fn open_recent(&mut self) -> Option<Task<Message>> {
        let item = |file: &PathBuf| {
            let (name, folder) =
                (file.file_name().unwrap_or_default().to_string_lossy(), file.parent().unwrap_or(file));
            Item::new(name, folder.to_string_lossy(), Message::File(files::Message::Open(file.clone())))
        };
        self.search(Search::new("Open a recent material", self.settings.recent.iter().map(item).collect()), None)
    }

    pub(super) fn choose_game(&mut self, then: Option<export::Message>) -> Option<Task<Message>> {
        let choose = |name| export::Message::Target(name, then.clone().map(Box::new)).into();
        let games = fourpass_workshop::games().map(|game| game.target()).map(|target| Item {
            help: format!("Up to {}.", widget::count(target.max_passes, "pass", "passes")),
            ..Item::new(target.title, target.name, choose(Some(target.name)))
        });
        let none = self.game().map(|_| Item::new("No game", "", choose(None)));
        let chosen =
            fourpass_workshop::games().position(|it| Some(it.target().name) == self.settings.target.as_deref());
        self.search(Search::new("Choose a game", games.chain(none).collect()).at(chosen.unwrap_or_default()), None)
    }

    /// Starts in `folder`, or beside the open material, or beside the last one.
    pub(super) fn ask_path(
        &mut self,
        question: Question,
        folder: Option<PathBuf>,
        name: &str,
        action: impl Fn(PathBuf) -> Message + 'static,
    ) -> Option<Task<Message>> {
        let files = self.tab().and_then(|tab| tab.file.as_ref()).into_iter().chain(&self.settings.recent);
        let beside = files
            .filter(|file| !file.starts_with(&self.folders.data))
            .find_map(|file| file.parent().map(Path::to_owned));
        let (dialog, task) = PathDialog::new(question, &folder.or(beside).unwrap_or_else(|| ".".into()), name);
        self.popup = Some(Popup::Path(dialog, Box::new(action)));
        Some(task.map(|message| Message::Popup(popup::Message::Path(message))))
    }
}
