//! Turns some nodes into a subgraph, and feeds a subgraph from the material that uses it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use fourpass_graph::{Body, Document, EditError, Fields, Kind, Link, Node, OUTPUT, Vector, parameter_field};

use super::parameters::is_parameter;
use super::{clipboard, paths, wiring};

/// The output stays, and so do the material's own parameters and results.
pub fn can_join(node: &Node) -> bool {
    &*node.id != OUTPUT
        && node.definition.is_none_or(|definition| !matches!(definition.body, Body::Parameter | Body::Result))
}

/// Replaces `members` by one node that names the file `written`. Returns its id, and the subgraph to save as `file`.
/// `width` tells how many components a link gives.
pub fn group(
    document: &mut Document,
    members: &BTreeSet<Arc<str>>,
    (file, written): (&Path, &str),
    width: impl Fn(&str) -> Option<usize>,
) -> Result<(String, Document), EditError> {
    let mut inner = clipboard::extract(document, members);
    inner.path = Some(file.to_owned());
    paths::rewrite(&mut inner, |path, _| Some(paths::written(&path, file.parent())));
    let id = document.add(inner.stem(), "Subgraph", Fields::new().with("file", written));

    let (incoming, outgoing) = (clipboard::loose_links(&inner), outgoing(document, members));
    incoming.iter().try_for_each(|(node, port, _)| inner.reset(node, port))?;
    let mut parameters = BTreeMap::new();
    for (node, port, link) in &incoming {
        let name = parameters.entry(link).or_insert_with(|| {
            // A grey wire into a colour must not make the input a number for the subgraph's next user.
            let readers = incoming.iter().filter(|(.., other)| other == link);
            let taken: BTreeSet<_> = readers.map(|(node, port, _)| width_taken(&inner, node, port)).collect();
            let agreed = taken.first().copied().flatten().filter(|_| taken.len() == 1);
            let value =
                Vector::from_fn(agreed.or_else(|| width(link)).unwrap_or(1), |i| if i == 3 { 1.0 } else { 0.5 });
            inner.add(&format!("{port}_in"), "Parameter", Fields::new().with("value", value))
        });
        inner.set(node, port, name.as_str())?;
    }

    let mut ports = BTreeMap::new();
    for (user, port, link) in &outgoing {
        let link = Link::parse(link);
        let source = Link { swizzle: None, ..link }.to_string();
        let is_first = ports.is_empty();
        if is_first && width(&source) != Some(2) {
            inner.set(OUTPUT, "color", source.as_str())?;
        }
        // The output's colour would widen anything narrower.
        let name = ports.entry(source.clone()).or_insert_with(|| {
            let result = Fields::new().with("value", source.as_str());
            (!is_first || width(&source) != Some(4)).then(|| inner.add(&format!("{}_out", link.node), "Result", result))
        });
        document.set(user, port, Link { node: &id, port: name.as_deref(), ..link }.to_string())?;
    }
    if let Some(corner) =
        members.iter().filter_map(|id| document.node(id)?.position).reduce(|a, b| if b[0] > a[0] { b } else { a })
    {
        document.place(&id, corner)?;
    }
    members.iter().try_for_each(|member| document.remove(member))?;
    parameters.iter().try_for_each(|(link, name)| document.set(&id, &parameter_field(name), link.as_str()))?;
    fourpass_graph::layout::arrange(&mut inner);
    Ok((id, inner))
}

/// How many components a node's input takes, unless that may be any number.
fn width_taken(document: &Document, node: &str, port: &str) -> Option<usize> {
    let Kind::Port(ty, _) = document.node(node)?.definition?.field(port)?.kind else { return None };
    wiring::width(ty)
}

/// `inner`, with each parameter given what the node `id` of `user` gives it, and the nodes that this takes.
pub fn with_inputs(inner: &Document, user: &Document, id: &str) -> Result<Document, EditError> {
    let node = user.node(id).ok_or_else(|| EditError::NoSuchNode(id.to_owned()))?;
    let (mut upstream, mut waiting) = (BTreeSet::new(), vec![node]);
    while let Some(reader) = waiting.pop() {
        let sources = reader.links().filter_map(|(_, link)| user.node(link.node));
        waiting.extend(sources.filter(|source| upstream.insert(source.id.clone())));
    }
    let (part, mut fed) = (clipboard::extract(user, &upstream), inner.clone());
    let new_ids = clipboard::copy_into(&mut fed, &part.nodes().collect::<Vec<_>>(), [0.0; 2])?;
    for name in inner.nodes().filter(|node| is_parameter(node)).map(|parameter| &*parameter.id) {
        let Some(value) = node.fields.get(&parameter_field(name)) else { continue };
        match value.as_text().map(Link::parse).and_then(|link| Some((link, new_ids.get(link.node)?))) {
            Some((link, node)) => fed.set(name, "value", Link { node, ..link }.to_string())?,
            None => fed.set(name, "value", value.clone())?,
        }
    }
    Ok(fed)
}

/// Each node, port and link that reads a member from outside.
fn outgoing(document: &Document, members: &BTreeSet<Arc<str>>) -> Vec<(Arc<str>, String, String)> {
    let others = document.nodes().filter(|node| !members.contains(&node.id));
    let links = others.flat_map(|node| node.links().map(move |(port, link)| (node, port, link)));
    let inward = links.filter(|(_, _, link)| members.contains(link.node));
    inward.map(|(node, port, link)| (node.id.clone(), port.to_owned(), link.to_string())).collect()
}
