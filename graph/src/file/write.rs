//! From a document to text.

use rustc_hash::FxHashMap;

use super::patch;
use super::print::{Branch, Origin, Tree};
use super::syntax::Form;
use crate::{Document, OUTPUT};

impl Document {
    /// The material as a file. Whatever has not changed since it was read keeps its exact text.
    pub fn to_text(&self) -> String {
        match &self.source {
            Some(source) => patch::apply(source, &self.tree()),
            None => self.tree().print("") + "\n",
        }
    }

    fn tree(&self) -> Tree {
        let old = |key| self.source.as_ref().and_then(|source| source.root.entry(key));
        let map = |entries| Tree::Group { form: Form::Map, entries, one_per_line: true };
        let header = |early: bool| {
            (self.header.iter())
                .filter(move |(key, _)| ["version", "name"].contains(key) == early)
                .map(|(key, value)| Branch::keyed(key, Tree::of(value)))
        };
        let nodes: Vec<_> = (self.nodes().filter(|node| &*node.id != OUTPUT))
            .map(|node| Branch {
                key: node.duplicate_of.clone().unwrap_or_else(|| node.id.to_string()),
                origin: node.entry.map_or(Origin::New, Origin::Entry),
                tree: Tree::record(&node.kind, &node.fields),
            })
            .collect();
        let layout = self.layout();

        let mut entries: Vec<_> = header(true).collect();
        if self.source.is_none() || old("nodes").is_some() || !nodes.is_empty() {
            entries.push(Branch::keyed("nodes", map(nodes)));
        }
        if let Some(output) = self.node(OUTPUT).filter(|_| !self.lacks_output()) {
            entries.push(Branch::keyed("output", Tree::record("", &output.fields)));
        }
        entries.extend(header(false));
        if old("layout").is_some() || !layout.is_empty() {
            entries.push(Branch::keyed("layout", map(layout)));
        }
        Tree::Group { form: Form::Record("Material".to_owned()), entries, one_per_line: true }
    }

    /// A renamed node's position keeps its line. So does a position that never had a node.
    fn layout(&self) -> Vec<Branch> {
        let source = self.source.as_deref();
        let old = |key| source.and_then(|source| source.root.entry(key)).map_or(&[][..], |it| it.value.entries());
        let (old_nodes, old_layout) = (old("nodes"), old("layout"));
        let mut places: FxHashMap<_, _> = old_layout.iter().zip(0..).map(|(it, place)| (&*it.key, place)).collect();
        let mut layout: Vec<_> = (self.nodes().filter(|node| node.duplicate_of.is_none()))
            .filter_map(|node| {
                let old_id = node.entry.map(|entry| &*old_nodes[entry].key).or((&*node.id == OUTPUT).then_some(OUTPUT));
                let origin = old_id.and_then(|id| places.remove(id)).map_or(Origin::New, Origin::Entry);
                Some(Branch { key: node.id.to_string(), origin, tree: Tree::Leaf(node.position?.into()) })
            })
            .collect();
        old_nodes.iter().for_each(|node| _ = places.remove(&*node.key));
        layout.extend(places.into_iter().filter(|(id, _)| self.node(id).is_none()).filter_map(|(id, place)| {
            let tree = Tree::Leaf(old_layout[place].value.to_value(&source?.text));
            Some(Branch { key: id.to_owned(), origin: Origin::Entry(place), tree })
        }));
        layout
    }
}
