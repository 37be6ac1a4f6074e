//! The order in which nodes are evaluated.

use std::collections::VecDeque;

use petgraph::stable_graph::NodeIndex;
use petgraph::visit::{DfsPostOrder, Reversed};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Diagnostic, Document};

/// Every node after those that it links to, cycles apart. What the output needs comes first, so that a
/// stray node does not change the shader.
pub fn topological(document: &Document) -> Vec<NodeIndex> {
    let upstream = Reversed(&document.graph);
    let mut walk = DfsPostOrder::empty(upstream);
    let mut order = Vec::with_capacity(document.ids.len());
    for &start in document.ids.values() {
        walk.move_to(start);
        order.extend(std::iter::from_fn(|| walk.next(upstream)));
    }
    order
}

/// One error for each knot of nodes that depend on themselves.
pub fn cycles(document: &Document) -> Vec<Diagnostic> {
    let graph = &document.graph;
    let knots = petgraph::algo::kosaraju_scc(graph);
    let loops = knots.iter().filter_map(|knot| shortest_loop(document, knot));
    loops
        .map(|nodes| {
            let first = &graph[nodes[0]].id;
            let shown: Vec<_> = nodes.iter().take(12).map(|&node| format!("{:?}", graph[node].id)).collect();
            let rest = if nodes.len() > shown.len() { " -> ..." } else { "" };
            Diagnostic::error(format_args!("these nodes form a cycle: {}{rest} -> {first:?}", shown.join(" -> ")))
                .on_node(first)
                .with_help("remove one of these links")
        })
        .collect()
}

fn shortest_loop(document: &Document, knot: &[NodeIndex]) -> Option<Vec<NodeIndex>> {
    let members: FxHashSet<_> = knot.iter().copied().collect();
    let start = *knot.iter().min()?;
    let mut reached_from = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for next in document.graph.neighbors(node).filter(|next| members.contains(next)) {
            if next == start {
                let mut path: Vec<_> = std::iter::successors(Some(node), |at| reached_from.get(at).copied()).collect();
                path.reverse();
                return Some(path);
            }
            reached_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                node
            });
        }
    }
    None
}
