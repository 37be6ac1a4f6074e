//! The lists that editing offers to choose from. Points are in the graph's coordinates.

use std::collections::BTreeSet;
use std::path::PathBuf;

use fourpass_graph::{Document, Fields, NodeDef, PortType, Value, search};
use fourpass_workshop::{OfferedSubgraph, SubgraphSource, subgraphs_for, subgraphs_with_library};
use iced::Point;

use super::Message;
use crate::canvas::diagram::{Card, Diagram, Pin, display_name};
use crate::edit::address::Address;
use crate::edit::paths;
use crate::edit::wiring::{self, End, Refusal, Sink, Source};
use crate::popup::search::{Item, Search};
use crate::{inspector, theme, widget};

/// The nodes that most materials are made of, which head the list.
const COMMON: [&str; 10] =
    ["Texmap", "Blend", "UvScroll", "UvTransform", "UvWibble", "Wave", "Noise", "ColorRamp", "Multiply", "Fresnel"];

/// The order of the menu, from where a picture starts to where it is put together. Any other category follows.
const CATEGORIES: [&str; 12] = [
    "Texture",
    "Pattern",
    "Coordinates",
    "Motion",
    "Filter",
    "Colour",
    "Input",
    "Maths",
    "Vector",
    "Structure",
    EFFECTS,
    OWN,
];
/// The categories of the subgraphs that come with the program, and of the user's.
const EFFECTS: &str = "Effects";
const OWN: &str = "Subgraphs";

/// What the other tabs can offer as subgraphs.
#[derive(Default)]
pub struct OpenFiles {
    /// Their folders are searched.
    pub materials: Vec<PathBuf>,
    /// The groups of materials that have no folder yet.
    pub new_groups: BTreeSet<PathBuf>,
}

/// With a wire in hand, only the nodes that can take it are offered. A colour that `is_grey` also suits a number.
pub fn kinds_of_node(
    document: &Document,
    open_files: &OpenFiles,
    at: Point,
    wire: Option<End>,
    is_grey: bool,
) -> Search<Message> {
    let library = fourpass_nodes::library();
    let mut scratch = Document::new(library);
    // How badly the wire suits it, and whether it would go to a lesser input than the first.
    let mut misfit = |kind: &NodeDef| {
        let id = scratch.add("", kind.name, Fields::new());
        let card = Card::new(scratch.node(&id)?, Point::ORIGIN, None);
        match &wire {
            None => Some((0, false)),
            Some(End::Source(source)) => {
                let ty = if is_grey { PortType::Number } else { source.ty };
                let input = card.input_for(ty)?;
                let misfit = wiring::misfit(ty, card.inputs[input].ty)?;
                // Nodes that read the scene have inputs only for special uses.
                (misfit == 0 || kind.category != "Input").then_some((misfit, input > 0))
            }
            Some(End::Sink(sink)) => {
                Some((wiring::misfit(card.outputs[card.output_for(sink.ty)?].ty, sink.ty)?, false))
            }
        }
    };
    let mut kinds: Vec<_> = library.nodes().iter().filter_map(|&kind| Some((misfit(kind)?, kind))).collect();
    let order = |name| COMMON.iter().position(|&common| common == name).unwrap_or(usize::MAX);
    kinds.sort_by_key(|(misfit, kind)| (*misfit, order(kind.name), kind.category));
    let item = |(_, kind): (_, &'static NodeDef)| {
        let add = |preset| Message::Add { kind, preset, at, wire: wire.clone() };
        Item {
            color: theme::category(kind.category),
            help: widget::prose(kind.help),
            aliases: kind.aliases,
            alias_actions: kind.aliases.iter().map(|alias| add(search::preset(alias))).collect(),
            ..Item::new(kind.name, kind.category, add(Fields::new()))
        }
    };
    let mut items: Vec<_> = kinds.into_iter().map(item).collect();
    for subgraph in subgraphs_within_reach(document, open_files) {
        let category = if matches!(subgraph.source, SubgraphSource::BuiltIn) { EFFECTS } else { OWN };
        // Two may have one name.
        let place = match subgraph.source {
            SubgraphSource::BuiltIn => String::new(),
            SubgraphSource::Library => "In your library. ".to_owned(),
            SubgraphSource::Folder => format!("The file {}. ", subgraph.file),
        };
        let add = Message::AddSubgraph { file: subgraph.file, at, wire: wire.clone() };
        let (color, help) = (theme::category(category), place + &widget::prose(&subgraph.help));
        items.push(Item { color, help, ..Item::new(subgraph.title, category, add) });
    }
    Search::new("Add a node", items).by_category(&CATEGORIES)
}

/// Those that the material has near it, and those beside the other open materials: a new one has no folder yet.
fn subgraphs_within_reach(document: &Document, open_files: &OpenFiles) -> Vec<OfferedSubgraph> {
    let own_folder = document.path.as_deref().and_then(|file| file.parent());
    let folders: BTreeSet<_> = open_files.materials.iter().filter_map(|file| file.parent()).collect();
    let mut offered = subgraphs_for(document);
    for folder in folders.into_iter().filter(|&folder| Some(folder) != own_folder) {
        let mut neighbour = Document::new(document.library);
        neighbour.path = Some(folder.join("neighbour"));
        let found = subgraphs_with_library(&neighbour, None).into_iter();
        for subgraph in found.filter(|subgraph| subgraph.source == SubgraphSource::Folder) {
            let path = paths::tidy(&folder.join(&subgraph.file));
            let file = paths::written(&path, own_folder);
            if document.path.as_ref() != Some(&path) && offered.iter().all(|known| known.file != file) {
                offered.push(OfferedSubgraph { file, ..subgraph });
            }
        }
    }
    for group in open_files.new_groups.iter().filter(|&group| document.path.as_ref() != Some(group)) {
        let (title, file) = (inspector::label(&paths::stem(group)), paths::written(group, own_folder));
        if offered.iter().all(|known| known.file != file) {
            offered.push(OfferedSubgraph { title, help: String::new(), file, source: SubgraphSource::Folder });
        }
    }
    offered
}

/// The words that a choice can be.
pub fn words(address: &Address, words: &[&str]) -> Search<Message> {
    let item = |&word: &&str| {
        let set = inspector::Event::Set(address.clone(), Some(Value::Word(word.to_owned())));
        let aliases = inspector::other_names(word, words);
        let alias_actions = vec![Message::Field(set.clone()); aliases.len()];
        Item {
            aliases,
            alias_actions,
            ..Item::new(word, aliases.first().copied().unwrap_or_default(), Message::Field(set))
        }
    };
    Search::new("Choose", words.iter().map(item).collect()).heading(inspector::label(&address.field))
}

/// Those of `pins` that `keep` accepts. `action` is given the place of the one that is chosen.
pub fn pins(
    pins: &[Pin],
    question: &'static str,
    keep: impl Fn(&Pin) -> bool,
    action: impl Fn(usize) -> Message,
) -> Search<Message> {
    let item = |(place, pin): (usize, &Pin)| Item {
        color: theme::port(pin.ty),
        ..Item::new(&*pin.name, pin.ty.describe(), action(place))
    };
    Search::new(question, pins.iter().enumerate().filter(|(_, pin)| keep(pin)).map(item).collect())
}

/// A wire that is too wide or too narrow for its input says so, and offers the ways to mend it.
pub fn swizzles(refusal: &Refusal, source: &Source, sink: &Sink, lifted: Option<&Sink>, at: Point) -> Search<Message> {
    let mut items = Vec::new();
    for (letters, name) in wiring::swizzles(source.ty, sink.ty) {
        let link = wiring::swizzled(&source.link, Some(letters));
        let source = Source { link: link.clone(), ty: PortType::of_width(letters.len()) };
        items.push(Item::new(name, link, Message::Connect { source, sink: sink.clone(), lifted: lifted.cloned(), at }));
    }
    Search::new("Pick what it should read", items).heading(refusal.to_string())
}

pub fn nodes_in(diagram: &Diagram) -> Search<Message> {
    let item = |card: &Card| Item {
        color: theme::category(card.category),
        ..Item::new(display_name(&card.id), &card.subtitle, Message::Reveal(card.id.clone()))
    };
    Search::new("Find a node", diagram.cards.iter().map(item).collect())
}
