//! The material that people edit: nodes on a petgraph network.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::stable_graph::{NodeIndex, StableDiGraph};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::file::Source;
use crate::{FORMAT_VERSION, Fields, Library, Link, NodeDef, Settings, Surface, Value};

/// The id of the output node. No other id can hold a dot.
pub const OUTPUT: &str = ".output";

#[derive(Clone, Debug)]
pub struct Node {
    pub id: Arc<str>,
    /// The name of its definition, as written.
    pub kind: String,
    /// `None` if the library has no such node.
    pub definition: Option<&'static NodeDef>,
    pub fields: Fields,
    pub position: Option<[f64; 2]>,
    /// Its place among the nodes of the file that it was read from.
    pub(crate) entry: Option<usize>,
    /// The id that it has in the file, if another node has that id too.
    pub(crate) duplicate_of: Option<String>,
}

impl Node {
    /// The field that any node may have, to pass its first input straight through.
    pub const MUTED: &str = "muted";

    pub fn is_muted(&self) -> bool {
        self.fields.get(Self::MUTED) == Some(&Value::Bool(true))
    }

    /// Each linked port, with its link.
    pub fn links(&self) -> impl Iterator<Item = (&str, Link<'_>)> {
        (self.fields.iter())
            .filter(|(name, _)| self.definition.is_none_or(|definition| definition.is_port(name)))
            .filter_map(|(name, value)| Some((name, Link::parse(value.as_text()?))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditError {
    NoSuchNode(String),
    BadId(String),
    IdTaken(String),
    Cycle,
    Output,
}

impl std::fmt::Display for EditError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NoSuchNode(id) => write!(f, "there is no node {id:?}"),
            Self::BadId(id) => write!(f, "{id:?} cannot be an id: an id must not be empty, or contain a dot"),
            Self::IdTaken(id) => write!(f, "another node is already called {id:?}"),
            Self::Cycle => f.write_str("that wire would make a node depend on itself"),
            Self::Output => f.write_str("the output cannot be removed or renamed"),
        }
    }
}

impl std::error::Error for EditError {}

/// A material. It may hold any fault that still parses; [`compile`](crate::compile()) reports them.
/// Cloning is cheap, because nodes are shared.
#[derive(Clone, Debug)]
pub struct Document {
    pub library: &'static Library,
    /// Where it is saved. Paths inside it are relative to this.
    pub path: Option<PathBuf>,
    /// `version`, `name`, `surface` and `origin`.
    pub header: Fields,
    /// An edge runs from a node to each node that links to it.
    pub(crate) graph: StableDiGraph<Arc<Node>, ()>,
    pub(crate) ids: IndexMap<Arc<str>, NodeIndex, FxBuildHasher>,
    /// Nodes with a link that leads nowhere, which a later node may complete.
    dangling: FxHashSet<NodeIndex>,
    pub(crate) source: Option<Arc<Source>>,
}

impl Document {
    /// A material with nothing but its output.
    pub fn new(library: &'static Library) -> Self {
        let mut document = Self {
            library,
            path: None,
            header: Fields::new().with("version", FORMAT_VERSION as f64),
            graph: StableDiGraph::new(),
            ids: IndexMap::default(),
            dangling: FxHashSet::default(),
            source: None,
        };
        let output = library.output();
        document.insert(Node { definition: Some(output), ..document.make_node(OUTPUT, output.name, Fields::new()) });
        document
    }

    /// The folder that its paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// The file's name without `.mat.ron`.
    pub fn stem(&self) -> &str {
        let name = self.path.as_deref().and_then(Path::file_name).and_then(|name| name.to_str()).unwrap_or("untitled");
        ["ron", "mat"].iter().fold(name, |name, ending| {
            name.rsplit_once('.').filter(|(_, own)| own.eq_ignore_ascii_case(ending)).map_or(name, |(stem, _)| stem)
        })
    }

    /// Its `name`, or else the [`stem`](Self::stem) of its file.
    pub fn name(&self) -> &str {
        self.settings().text("name").unwrap_or(self.stem())
    }

    /// `name`, `surface` and `origin`, typed.
    pub fn settings(&self) -> Settings<'_> {
        Settings { fields: &self.header, definitions: self.library.header() }
    }

    pub fn surface(&self) -> Surface {
        Surface::new(self.settings().record("surface").fields)
    }

    /// Every node in the order of the file, after the output.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &Node> + Clone {
        self.ids.values().map(|&index| &*self.graph[index])
    }

    pub fn node(&self, id: &str) -> Option<&Node> {
        self.ids.get(id).map(|&index| &*self.graph[index])
    }

    /// The nodes that link to `id`, each once.
    pub fn users(&self, id: &str) -> impl Iterator<Item = &Node> {
        let index = self.ids.get(id).into_iter();
        index.flat_map(|&index| self.graph.neighbors_directed(index, Outgoing)).map(|user| &*self.graph[user])
    }

    /// An unused id that resembles `wanted`.
    pub fn unique_id(&self, wanted: &str) -> String {
        let wanted = if wanted.is_empty() { "node".to_owned() } else { wanted.replace('.', "_") };
        let stem = wanted.rsplit_once('_').filter(|(_, n)| n.parse::<u32>().is_ok()).map_or(&*wanted, |(stem, _)| stem);
        // Jumping ahead keeps a long run of equal names from taking quadratic time.
        let numbered = (2..50).chain(self.ids.len()..).map(|n| format!("{stem}_{n}"));
        std::iter::once(wanted.clone())
            .chain(numbered)
            .find(|id| !self.ids.contains_key(id.as_str()))
            .unwrap_or_default()
    }

    /// Adds a node under an id like `wanted`, and returns the id that it got.
    pub fn add(&mut self, wanted: &str, kind: &str, fields: Fields) -> String {
        let id = self.unique_id(wanted);
        let index = self.insert(self.make_node(&id, kind, fields));
        self.rewire(index);
        self.complete_dangling();
        id
    }

    /// Removes a node, and resets the ports that linked to it.
    pub fn remove(&mut self, id: &str) -> Result<(), EditError> {
        let index = self.movable(id)?;
        self.relink_users(id, |_| None);
        self.ids.shift_remove(id);
        self.dangling.remove(&index);
        self.graph.remove_node(index);
        Ok(())
    }

    pub fn rename(&mut self, id: &str, new_id: &str) -> Result<(), EditError> {
        let index = self.movable(id)?;
        if new_id.is_empty() || new_id.contains('.') {
            return Err(EditError::BadId(new_id.to_owned()));
        }
        let place = self.ids.get_index_of(id).unwrap_or_default();
        self.ids.replace_index(place, new_id.into()).map_err(|_| EditError::IdTaken(new_id.to_owned()))?;
        let node = Arc::make_mut(&mut self.graph[index]);
        (node.id, node.duplicate_of) = (new_id.into(), None);
        self.relink(index, id, |link| Some(Link { node: new_id, ..link }.to_string()));
        self.complete_dangling();
        Ok(())
    }

    /// Rewrites every link to `id`. Returning `None` resets that port.
    pub fn relink_users(&mut self, id: &str, rewrite: impl Fn(Link) -> Option<String>) {
        if let Some(&index) = self.ids.get(id) {
            self.relink(index, id, rewrite);
        }
    }

    /// Gives a field a value or a link. A link that would close a loop is refused.
    pub fn set(&mut self, id: &str, field: &str, value: impl Into<Value>) -> Result<(), EditError> {
        let (index, value) = (self.index(id)?, value.into());
        let is_port = self.graph[index].definition.is_some_and(|definition| definition.is_port(field));
        if is_port && value.as_text().is_some_and(|link| self.feeds(id, Link::parse(link).node)) {
            return Err(EditError::Cycle);
        }
        self.change_fields(index, |fields| fields.set(field, value));
        Ok(())
    }

    /// Returns a field to its default.
    pub fn reset(&mut self, id: &str, field: &str) -> Result<(), EditError> {
        self.index(id).map(|index| self.change_fields(index, |fields| fields.remove(field)))
    }

    pub fn place(&mut self, id: &str, position: [f64; 2]) -> Result<(), EditError> {
        self.index(id).map(|index| Arc::make_mut(&mut self.graph[index]).position = Some(position))
    }

    /// Whether `to` is `from` or depends on it.
    pub fn feeds(&self, from: &str, to: &str) -> bool {
        (self.ids.get(from).zip(self.ids.get(to)))
            .is_some_and(|(&from, &to)| petgraph::algo::has_path_connecting(&self.graph, from, to, None))
    }

    fn index(&self, id: &str) -> Result<NodeIndex, EditError> {
        self.ids.get(id).copied().ok_or_else(|| EditError::NoSuchNode(id.to_owned()))
    }

    fn movable(&self, id: &str) -> Result<NodeIndex, EditError> {
        if id == OUTPUT { Err(EditError::Output) } else { self.index(id) }
    }

    pub(crate) fn make_node(&self, id: &str, kind: &str, fields: Fields) -> Node {
        let definition = self.library.node(kind);
        Node {
            id: id.into(),
            kind: kind.to_owned(),
            definition,
            fields,
            position: None,
            entry: None,
            duplicate_of: None,
        }
    }

    pub(crate) fn insert(&mut self, node: Node) -> NodeIndex {
        let id = node.id.clone();
        let index = self.graph.add_node(Arc::new(node));
        self.ids.insert(id, index);
        index
    }

    pub(crate) fn change_fields(&mut self, index: NodeIndex, change: impl FnOnce(&mut Fields)) {
        change(&mut Arc::make_mut(&mut self.graph[index]).fields);
        self.rewire(index);
    }

    fn relink(&mut self, source: NodeIndex, id: &str, rewrite: impl Fn(Link) -> Option<String>) {
        for user in self.graph.neighbors_directed(source, Outgoing).collect::<Vec<_>>() {
            let before = self.graph[user].clone();
            self.change_fields(user, |fields| {
                for (field, link) in before.links().filter(|(_, link)| link.node == id) {
                    match rewrite(link) {
                        Some(text) => fields.set(field, text),
                        None => fields.remove(field),
                    }
                }
            });
        }
    }

    /// Brings the edges into a node in line with its links.
    pub(crate) fn rewire(&mut self, index: NodeIndex) {
        let found: Vec<_> = self.graph[index].links().map(|(_, link)| self.ids.get(link.node).copied()).collect();
        if found.contains(&None) {
            self.dangling.insert(index);
        } else {
            self.dangling.remove(&index);
        }
        let mut seen = FxHashSet::default();
        let sources: Vec<_> = found.into_iter().flatten().filter(|&source| seen.insert(source)).collect();
        // Removing an edge searches all that leave its source, so edges that are right already stay.
        let edges = self.graph.edges_directed(index, Incoming).map(|edge| (edge.id(), edge.source()));
        for (edge, source) in edges.collect::<Vec<_>>() {
            if !seen.remove(&source) {
                self.graph.remove_edge(edge);
            }
        }
        for source in sources.into_iter().filter(|source| seen.contains(source)) {
            self.graph.add_edge(source, index, ());
        }
    }

    fn complete_dangling(&mut self) {
        for index in std::mem::take(&mut self.dangling) {
            self.rewire(index);
        }
    }
}
