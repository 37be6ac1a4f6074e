//! A new material's groups wait in the editor's own folder until it is saved. An undo or a paste can bring back a node
//! that names one there, and must not cut that node off from the file that is now being edited.

use fourpass_graph::Document;

use crate::edit::parameters::subgraph_files;
use crate::edit::paths;
use crate::store::material::Copied;

/// `document` with each subgraph at the place that it has moved to. `None` if it uses none that has.
pub fn followed(document: &Document, moves: &[Copied]) -> Option<Document> {
    let folder = document.path.as_deref().and_then(|file| file.parent());
    let mut followed = None;
    for (node, file) in subgraph_files(document) {
        if let Some(moved) = moves.iter().find(|moved| moved.from == file) {
            let followed = followed.get_or_insert_with(|| document.clone());
            followed.set(&node.id, "file", paths::written(&moved.to, folder)).ok()?;
        }
    }
    followed
}
