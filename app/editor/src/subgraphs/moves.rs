//! Keeping a subgraph's users with it when it gets another file.
//!
//! A new material's groups wait in the editor's own folder until it is saved. An undo or a paste can bring back a node
//! that names one there, and must not cut that node off from the file that is now being edited.

use fourpass_graph::Document;

use super::Message;
use crate::edit::parameters::subgraph_files;
use crate::edit::paths;
use crate::popup::Prompt;
use crate::status::Status;
use crate::store::material::Copied;
use crate::tab::Change;
use crate::tabs::Tabs;
use crate::widget;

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

/// After Save As on a subgraph. `None` if no open material uses the file that it had.
pub fn offer_to_switch(copy: Copied, tabs: &Tabs) -> Option<Prompt<Message>> {
    let users = tabs.all().iter().filter(|tab| followed(tab.document(), std::slice::from_ref(&copy)).is_some());
    let names: Vec<_> = users.map(|tab| tab.title()).collect();
    let (old, new) = (paths::stem(&copy.from), paths::stem(&copy.to));
    (!names.is_empty()).then(|| Prompt::Question {
        title: format!("Use {new} in place of {old}?"),
        detail: format!(
            "{old} is still used in {}. Its file stays, for the materials that are not open.",
            names.join(", ")
        ),
        answers: vec![("Use the new one", Message::Switch(copy))],
    })
}

pub fn switch(copy: &Copied, tabs: &mut Tabs, status: &mut Status) {
    let mut count = 0;
    for tab in tabs.all_mut() {
        if let Some(switched) = followed(tab.document(), std::slice::from_ref(copy)) {
            let edited = tab.edit(Change::Value, |document| Ok(std::mem::replace(document, switched)));
            count += usize::from(edited.is_ok());
        }
    }
    status.tell(format!(
        "{} is now used in {}.",
        paths::stem(&copy.to),
        widget::count(count, "more material", "more materials")
    ));
}
