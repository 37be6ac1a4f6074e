//! The set of nodes and settings that documents are read against.

use rustc_hash::FxHashMap;

use crate::surface::{OUTPUT_NODE, SURFACE_FIELDS};
use crate::{FORMAT_VERSION, Field, Kind, NodeDef, PathKind};

#[derive(Debug)]
pub struct Library {
    nodes: Vec<&'static NodeDef>,
    by_name: FxHashMap<&'static str, &'static NodeDef>,
    header: &'static [Field],
    surface: &'static [Field],
}

const ORIGIN_FIELDS: &[Field] = &[
    Field::new("game", Kind::Text, "The target that this material was imported from."),
    Field::new("shapes", Kind::List(&Kind::Text), "The shapes that used it."),
    Field::new("record", Kind::Text, "The source record, in that game's own terms."),
    Field::new("fingerprint", Kind::Text, "Of the graph as imported, to tell whether it has been edited."),
];

impl Library {
    /// `game_sections` are the records of `surface` that hold each game's own settings.
    /// A library lasts as long as the program: make one, once.
    pub fn new(nodes: Vec<&'static NodeDef>, game_sections: &[Field]) -> Self {
        let surface = &*[SURFACE_FIELDS, game_sections].concat().leak();
        let header = vec![
            Field::whole("version", FORMAT_VERSION, 1, FORMAT_VERSION, "The version of the file format."),
            Field::new("name", Kind::Path(PathKind::Game), "What the game calls this material."),
            Field::new("surface", Kind::Record(surface), "How the material is lit and meets what lies behind it."),
            Field::new("origin", Kind::Record(ORIGIN_FIELDS), "Where an imported material came from."),
        ];
        let by_name = nodes.iter().map(|&node| (node.name, node)).collect();
        Self { nodes, by_name, header: header.leak(), surface }
    }

    pub fn nodes(&self) -> &[&'static NodeDef] {
        &self.nodes
    }

    pub fn node(&self, name: &str) -> Option<&'static NodeDef> {
        self.by_name.get(name).copied()
    }

    pub fn output(&self) -> &'static NodeDef {
        &OUTPUT_NODE
    }

    /// The fields of a material other than `nodes`, `output` and `layout`.
    pub fn header(&self) -> &'static [Field] {
        self.header
    }

    pub fn surface(&self) -> &'static [Field] {
        self.surface
    }
}
