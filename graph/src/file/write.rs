//! From a document to text.

use super::patch;
use super::print::{Branch, Origin, Tree};
use super::syntax::Form;
use crate::{Document, OUTPUT};

impl Document {
    /// The material as a file. Whatever has not changed since it was read keeps its exact text.
    pub fn to_text(&self) -> String {
        match &self.source {
            Some(source) => patch::apply(&source.text, &source.root, &self.tree()),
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
        let layout: Vec<_> = (self.nodes().filter(|node| node.duplicate_of.is_none()))
            .filter_map(|node| Some(Branch::keyed(&node.id, Tree::Leaf(node.position?.into()))))
            .collect();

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
}
