//! The way from a material down to the subgraph that is being edited, and the breadcrumb that shows it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Document, MAX_NESTING};
use iced::widget::{container, row, space};
use iced::{Center, Element, Fill};

use super::Message;
use crate::edit::parameters::written_file;
use crate::edit::{group, paths};
use crate::tab::Tab;
use crate::tabs::Tabs;
use crate::theme;
use crate::widget::paint::shortened;
use crate::widget::{self, Icon};
use crate::worker::Stamp;

/// The node through which a subgraph was entered.
#[derive(Clone, Debug)]
pub struct Entrance {
    /// The id of the tab that has the node.
    pub tab: u64,
    pub node: Arc<str>,
    /// How the node names the subgraph's file, and where that is.
    pub written: String,
    pub file: PathBuf,
    /// Whether the preview shows the subgraph by itself, and not the material around it.
    pub is_alone: bool,
    /// The state of that material which the preview has been asked for.
    pub previewed: Option<Stamp>,
}

impl Entrance {
    /// `None` unless that node of `outer` names a subgraph.
    pub fn through(outer: &Tab, node: &str) -> Option<Self> {
        let written = written_file(outer.document().node(node)?)?.to_owned();
        let file = paths::tidy(&outer.document().folder().join(&written));
        Some(Self { tab: outer.id(), node: node.into(), written, file, is_alone: false, previewed: None })
    }
}

/// The tab that `tab` was entered from, while that is open and still uses it.
pub fn parent<'a>(tabs: &'a Tabs, tab: &Tab) -> Option<&'a Tab> {
    let entrance = tab.entrance.as_ref()?;
    let parent = tabs.get(entrance.tab)?;
    let uses_it = parent.document().nodes().any(|node| written_file(node) == Some(entrance.written.as_str()));
    uses_it.then_some(parent)
}

/// Gives the tab `id` back the entrance that it had in the last run, if the node in `outer` still leads to it.
pub fn enter_again(tabs: &mut Tabs, id: u64, outer: &Path, node: &str) -> Option<()> {
    let outer = tabs.all().iter().find(|tab| tab.document().path.as_deref() == Some(outer))?;
    let entrance = Entrance::through(outer, node)?;
    let tab = tabs.get_mut(id).filter(|tab| tab.document().path.as_ref() == Some(&entrance.file))?;
    tab.entrance = Some(entrance);
    Some(())
}

/// Its parent, that one's parent, and so on.
pub fn ancestors<'a>(tabs: &'a Tabs, tab: &Tab) -> impl Iterator<Item = &'a Tab> + use<'a> {
    std::iter::successors(parent(tabs, tab), move |inner| parent(tabs, inner)).take(MAX_NESTING)
}

/// The material that the preview shows while `tab` is in front, if that is not its own.
pub fn previewed<'a>(tabs: &'a Tabs, tab: &Tab) -> Option<&'a Tab> {
    tab.entrance.as_ref().filter(|entrance| !entrance.is_alone)?;
    ancestors(tabs, tab).last()
}

/// Its document, with the inputs that it gets in the material that the preview shows. `None` if that is its own.
pub fn in_place(tabs: &Tabs, tab: &Tab) -> Option<Document> {
    previewed(tabs, tab)?;
    let outer = parent(tabs, tab)?;
    let user = in_place(tabs, outer).unwrap_or_else(|| outer.document().clone());
    group::with_inputs(tab.document(), &user, &tab.entrance.as_ref()?.node).ok()
}

/// `None` unless `tab` was entered from another.
pub fn breadcrumb<'a>(tabs: &'a Tabs, tab: &Tab) -> Option<Element<'a, Message>> {
    let outer: Vec<_> = ancestors(tabs, tab).collect();
    let (outermost, is_alone) = (outer.last()?, tab.entrance.as_ref()?.is_alone);
    let name = |tab: &Tab| shortened(&tab.title(), 24);
    let mut steps = row![].spacing(2).align_y(Center);
    for ancestor in outer.iter().rev() {
        let step = widget::action(name(ancestor), Message::Return(ancestor.id())).padding([3, 6]);
        steps = steps.push(step.style(theme::tab(false))).push(Icon::Right.view(theme::FAINT));
    }
    let line = row![
        container(steps.push(space().width(4)).push(widget::line(name(tab)).color(theme::ACCENT)))
            .width(Fill)
            .clip(true),
        widget::caption("Preview:"),
        widget::segment(format!("In {}", name(outermost)), !is_alone, Message::ShowAlone(false)),
        widget::segment("By itself", is_alone, Message::ShowAlone(true)),
    ];
    Some(container(line.spacing(3).align_y(Center)).padding([4, 6]).into())
}
