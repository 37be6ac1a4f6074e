//! Automatic layout: columns from left to right, ending at the output. Positions are top left corners.

pub mod node_box;

use rustc_hash::FxHashMap;

use crate::{Document, Node};
use node_box::{ROW, annotation_size, size};

/// Between columns, and between the boxes of one.
const GAP: [f64; 2] = [44.0, 20.0];

/// Places every node. Frames and notes that have a place keep it.
pub fn arrange(document: &mut Document) {
    let moves = |node: &Node| node.position.is_none() || annotation_size(node).is_none();
    let positions = columns(document.nodes().filter(|node| moves(node)).collect());
    place(document, positions, [0.0, 0.0]);
}

/// Places the nodes that have no position, clear of those that have.
pub fn arrange_unplaced(document: &mut Document) {
    let placed = document.nodes().filter_map(|node| node.position.map(|[x, y]| [x, y + size(node)[1] + GAP[1]]));
    let below = placed.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default();
    let positions = columns(document.nodes().filter(|node| node.position.is_none()).collect());
    place(document, positions, below);
}

fn place(document: &mut Document, positions: Vec<(String, [f64; 2])>, origin: [f64; 2]) {
    let corner = positions.iter().map(|&(_, at)| at).reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1])]);
    let corner = corner.unwrap_or_default();
    for (id, at) in positions {
        let position = [0, 1].map(|axis| (at[axis] - corner[axis] + origin[axis]).round());
        document.place(&id, position).expect("it is a node of this document");
    }
}

fn columns(nodes: Vec<&Node>) -> Vec<(String, [f64; 2])> {
    let places: FxHashMap<_, _> = nodes.iter().enumerate().map(|(place, node)| (&*node.id, place)).collect();
    let sources: Vec<Vec<usize>> = nodes
        .iter()
        .map(|node| node.links().filter_map(|(_, link)| places.get(link.node).copied()).collect())
        .collect();
    let order = sources_first(&sources);
    let column_of = depths(&sources, &order);
    let mut columns = vec![Vec::new(); column_of.iter().max().map_or(0, |last| last + 1)];
    order.iter().for_each(|&node| columns[column_of[node]].push(node));

    let mut positions = Vec::with_capacity(nodes.len());
    // The sum and count of the heights at which each node's users would like its middle.
    let mut pulls = vec![(0.0, 0.0); nodes.len()];
    let mut x = 0.0;
    for mut column in columns {
        let wanted = |node: usize| Some(pulls[node]).filter(|pull| pull.1 > 0.0).map(|(sum, count)| sum / count);
        column.sort_by(|&a, &b| wanted(a).unwrap_or(f64::MAX).total_cmp(&wanted(b).unwrap_or(f64::MAX)));
        let boxes: Vec<_> = column.iter().map(|&node| (wanted(node), size(nodes[node])[1] + GAP[1])).collect();
        x -= column.iter().map(|&node| size(nodes[node])[0]).fold(0.0, f64::max) + GAP[0];
        for ((&node, top), (_, height)) in column.iter().zip(stacked(&boxes)).zip(&boxes) {
            positions.push((nodes[node].id.to_string(), [x, top]));
            for (port, &source) in sources[node].iter().enumerate() {
                // Sources fan out in the order of their ports, so that wires do not cross.
                let fan = port as f64 - (sources[node].len() - 1) as f64 / 2.0;
                let spread = if column_of[source] > column_of[node] + 1 { *height } else { ROW };
                pulls[source].0 += top + height / 2.0 + fan * spread;
                pulls[source].1 += 1.0;
            }
        }
    }
    positions
}

/// Every node after its sources, cycles apart.
fn sources_first(sources: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(sources.len());
    let mut seen = vec![false; sources.len()];
    let mut path = Vec::new();
    for start in 0..sources.len() {
        if !std::mem::replace(&mut seen[start], true) {
            path.push((start, sources[start].iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&&source| !std::mem::replace(&mut seen[source], true)) {
                Some(&source) => path.push((source, sources[source].iter())),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

/// For each node, the longest run of users after it.
fn depths(sources: &[Vec<usize>], sources_first: &[usize]) -> Vec<usize> {
    let mut depths = vec![0; sources.len()];
    let mut settled = vec![false; sources.len()];
    for &node in sources_first.iter().rev() {
        settled[node] = true;
        for &source in sources[node].iter().filter(|&&source| !settled[source]) {
            depths[source] = depths[source].max(depths[node] + 1);
        }
    }
    depths
}

/// The tops of boxes, given the middle that each wants and its height: in order, apart, and as near as can be.
fn stacked(boxes: &[(Option<f64>, f64)]) -> Vec<f64> {
    /// Boxes that touch, and so move as one.
    struct Run {
        top: f64,
        height: f64,
        count: usize,
    }
    let mut runs: Vec<Run> = Vec::new();
    for &(middle, height) in boxes {
        let after_last = runs.last().map_or(0.0, |run| run.top + run.height);
        let mut run = Run { top: middle.map_or(after_last, |middle| middle - height / 2.0), height, count: 1 };
        while let Some(above) = runs.pop_if(|above| above.top + above.height > run.top) {
            let count = above.count + run.count;
            let top = (above.top * above.count as f64 + (run.top - above.height) * run.count as f64) / count as f64;
            run = Run { top, height: above.height + run.height, count };
        }
        runs.push(run);
    }
    let mut heights = boxes.iter().map(|&(_, height)| height);
    let mut tops = Vec::with_capacity(boxes.len());
    for run in runs {
        let mut top = run.top;
        for height in heights.by_ref().take(run.count) {
            tops.push(top);
            top += height;
        }
    }
    tops
}
