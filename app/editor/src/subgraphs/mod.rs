//! Editing subgraphs in place: entering and leaving them, and keeping their users in step with unsaved edits.
//!
//! A subgraph is edited in a tab of its own, with its own history, which remembers the node that it was entered by.

mod moves;
mod neighbours;
pub mod trail;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Diagnostic, Document};
use fourpass_workshop::Loader;

use crate::edit::parameters::{Renaming, written_file};
use crate::edit::paths;
use crate::popup::Prompt;
use crate::status::Status;
use crate::store::material::Copied;
use crate::tab::{Change, Tab};
use crate::tabs::Tabs;
use crate::widget;
use crate::worker::Outbox;
use neighbours::{LeftBehind, Mending};
pub use trail::Entrance;

pub struct Subgraphs {
    /// Each tab's document as it was last seen.
    seen: HashMap<u64, Arc<Document>>,
    /// While the subgraph's file is being read.
    entering: Option<Entrance>,
    /// These wait for their subgraphs to be saved.
    mendings: Vec<Mending>,
    left_behind: LeftBehind,
    /// The groups of new materials that have gone to their first real place.
    moves: Vec<Copied>,
    outbox: Outbox<Message>,
}

#[derive(Clone, Debug)]
pub enum Message {
    Enter(Entrance),
    Leave,
    /// To the tab of this id.
    Return(u64),
    ShowAlone(bool),
    Found(Mending),
    /// Saves the subgraph of this tab, and so mends its users now.
    Mend(u64),
    MendLater,
    LeaveUnmended(Mending),
    /// A subgraph has been saved as another file, and open materials use the old one.
    Copied(Copied),
    Switch(Copied),
    Mended(Box<Result<usize, Diagnostic>>),
}

pub enum Event {
    Ask(Prompt<Message>),
    Open(PathBuf),
    /// The tab of this id.
    Save(u64),
}

impl Subgraphs {
    pub fn new(outbox: Outbox<Message>) -> Self {
        let (seen, mendings, left_behind, moves) = Default::default();
        Self { seen, entering: None, mendings, left_behind, moves, outbox }
    }

    pub fn take_moves(&mut self, moves: Vec<Copied>, tabs: &mut Tabs) {
        self.moves.extend(moves);
        tabs.all_mut().iter_mut().for_each(|tab| self.follow_moves(tab));
    }

    fn follow_moves(&self, tab: &mut Tab) {
        if !self.moves.is_empty()
            && let Some(document) = moves::followed(tab.document(), &self.moves)
        {
            tab.amend(document);
        }
    }

    pub fn update(&mut self, message: Message, tabs: &mut Tabs, status: &mut Status) -> Option<Event> {
        match message {
            Message::Enter(entrance) => {
                let (file, open) =
                    (entrance.file.clone(), tabs.all().iter().find(|tab| is_draft_of(tab, &entrance.file)));
                self.entering = Some(entrance);
                match open.map(Tab::id) {
                    Some(id) => tabs.show(Some(id)),
                    None => return Some(Event::Open(file)),
                }
            }
            Message::Leave => return_to(trail::parent(tabs, tabs.front()?)?.id(), tabs, status)?,
            Message::Return(id) => return_to(id, tabs, status)?,
            Message::ShowAlone(is_alone) => tabs.front_mut()?.entrance.as_mut()?.is_alone = is_alone,
            Message::Found(mut mending) => {
                mending.users.retain(|file| tabs.holding(file).is_none());
                // Unless the user says no, the next save mends them. It would break them otherwise.
                return (!mending.users.is_empty()).then(|| Event::Ask(offer(self.mendings.push_mut(mending))));
            }
            Message::Mend(tab) => return Some(Event::Save(tab)),
            Message::MendLater => status.tell("They will be mended when you save this subgraph."),
            Message::LeaveUnmended(left) => self.mendings.retain(|mending| mending.renaming != left.renaming),
            Message::Copied(copy) => return moves::offer_to_switch(copy, tabs).map(Event::Ask),
            Message::Switch(copy) => moves::switch(&copy, tabs, status),
            Message::Mended(result) => match *result {
                Ok(0) => {}
                Ok(count) => status.tell(format!("Mended {}.", widget::count(count, "material", "materials"))),
                Err(error) => status.report(&error),
            },
        }
        None
    }

    /// Runs after every message, before the workers are told what is wanted.
    /// Returns the files whose unsaved edits have changed or gone.
    pub fn follow(
        &mut self,
        tabs: &mut Tabs,
        recent: &[PathBuf],
        loader: &Loader,
        status: &mut Status,
    ) -> Vec<PathBuf> {
        self.finish_entering(tabs);
        let is_changed = |tab: &&mut Tab| self.seen.get(&tab.id()).is_none_or(|seen| !Arc::ptr_eq(seen, &tab.shared));
        tabs.all_mut().iter_mut().filter(is_changed).for_each(|tab| self.follow_moves(tab));
        self.follow_renamings(tabs, recent, status);
        follow_move(tabs, status);
        let changed = share_drafts(tabs, loader);
        follow_outer_material(tabs);
        self.mendings.retain(|mending| mending.subgraph(tabs).is_some());
        for mending in self.mendings.extract_if(.., |it| it.subgraph(tabs).is_some_and(|tab| !tab.is_edited())) {
            self.outbox.spawn(move || Message::Mended(Box::new(mending.run())));
        }
        let due = self.left_behind.take_due(tabs);
        if !due.is_empty() {
            self.outbox.spawn(move || Message::Mended(Box::new(due.iter().map(Mending::run).sum())));
        }
        changed
    }

    fn finish_entering(&mut self, tabs: &mut Tabs) -> Option<()> {
        let front = tabs.front()?;
        let entrance = self.entering.take_if(|entrance| front.document().path.as_ref() == Some(&entrance.file))?;
        let parent = tabs.get(entrance.tab)?;
        // A subgraph that includes itself would make the way back a circle.
        if std::iter::once(parent).chain(trail::ancestors(tabs, parent)).any(|outer| outer.id() == front.id()) {
            return None;
        }
        let mut setup = parent.setup.clone();
        (setup.node, setup.pass) = (None, None);
        let tab = tabs.front_mut()?;
        (tab.setup, tab.entrance) = (setup, Some(entrance));
        Some(())
    }

    /// It looks at the documents and not at the gesture, so that an undo mends the users too.
    fn follow_renamings(&mut self, tabs: &mut Tabs, recent: &[PathBuf], status: &mut Status) {
        self.seen.retain(|&id, _| tabs.get(id).is_some());
        let (mut renamings, mut copies) = (Vec::new(), Vec::new());
        for tab in tabs.all() {
            let before = self.seen.insert(tab.id(), tab.shared.clone());
            let before = before.filter(|before| !Arc::ptr_eq(before, &tab.shared) && stands_for_its_file(tab));
            let paths = before.as_ref().and_then(|before| before.path.clone()).zip(tab.file.clone());
            copies.extend(paths.filter(|(from, to)| from != to).map(|(from, to)| Copied { from, to }));
            renamings.extend(before.and_then(|before| Some((tab.id(), Renaming::between(&before, &tab.shared)?))));
        }
        // By the time that this comes back, the node that it was entered by has followed it.
        for copy in copies {
            self.outbox.spawn(move || Message::Copied(copy));
        }
        for (tab, renaming) in renamings {
            self.mendings.retain_mut(|waiting| waiting.renaming.carry_on(&renaming));
            let mut folders: BTreeSet<_> =
                recent.iter().chain([&renaming.file]).filter_map(|file| file.parent()).map(Path::to_owned).collect();
            let mut count = 0;
            for user in tabs.all_mut().iter_mut().filter(|user| user.id() != tab) {
                if user.follow_edit(|document| renaming.mend(document) == Ok(true)) {
                    count += 1;
                    if let Some(file) = user.file.clone() {
                        self.left_behind.add(Mending { tab, renaming: renaming.clone(), users: vec![file] });
                    }
                }
                folders.extend(user.folder().filter(|_| uses(user, &renaming.file)).map(Path::to_owned));
            }
            if count > 0 {
                let users = widget::count(count, "open material", "open materials");
                status.tell(format!("“{}” is now “{}” in {users} too.", renaming.old, renaming.new));
            }
            if tabs.get(tab).is_some_and(|tab| tab.file.is_some()) {
                self.outbox.spawn(move || {
                    Message::Found(Mending { tab, users: neighbours::find(&renaming, &folders), renaming })
                });
            }
        }
    }
}

/// The tabs with unsaved edits that were entered from the tab `outer`, however deep.
pub fn edited_within(tabs: &Tabs, outer: u64) -> Vec<u64> {
    let edited = tabs.all().iter().filter(|tab| tab.is_edited() && tab.file.is_some());
    edited.filter(|tab| trail::ancestors(tabs, tab).any(|it| it.id() == outer)).map(Tab::id).collect()
}

/// A sample that is merely open is a copy, which no other material should see.
fn stands_for_its_file(tab: &Tab) -> bool {
    tab.file.is_some() || tab.entrance.is_some()
}

fn is_draft_of(tab: &Tab, file: &Path) -> bool {
    stands_for_its_file(tab) && tab.document().path.as_deref() == Some(file)
}

fn uses(tab: &Tab, file: &Path) -> bool {
    tab.compiled().is_some_and(|compiled| compiled.subgraphs.iter().any(|used| paths::tidy(used) == file))
}

/// Subgraphs that were only looked at close on the way out.
fn return_to(outer: u64, tabs: &mut Tabs, status: &mut Status) -> Option<()> {
    let front = tabs.front()?;
    let left: Vec<_> =
        std::iter::once(front).chain(trail::ancestors(tabs, front)).take_while(|tab| tab.id() != outer).collect();
    let is_untouched = |tab: &&&Tab| !tab.is_unsaved() && !tab.history().can_undo() && !tab.history().can_redo();
    // One that has edits needs those around it for its way back.
    let closing: Vec<_> = left.iter().take_while(is_untouched).map(|tab| tab.id()).collect();
    if left.iter().any(|tab| tab.is_edited() && tab.file.is_some()) {
        status.tell("Saving this material also saves your edits to its subgraph.");
    } else {
        status.clear();
    }
    for id in closing {
        tabs.close(id);
    }
    tabs.show(Some(outer));
    Some(())
}

/// An entered subgraph that is saved under another name takes along the node that it was entered by.
fn follow_move(tabs: &mut Tabs, status: &mut Status) -> Option<()> {
    let has_moved =
        |tab: &&Tab| tab.entrance.as_ref().zip(tab.file.as_ref()).is_some_and(|(it, file)| it.file != *file);
    let tab = tabs.all().iter().find(has_moved)?;
    let (id, file) = (tab.id(), tab.file.clone()?);
    let entrance = tabs.get_mut(id)?.entrance.take()?;
    let parent = tabs.get_mut(entrance.tab)?;
    let written = paths::written(&file, parent.folder());
    let named = parent.document().node(&entrance.node).and_then(written_file)?;
    // The parent names it already if its own save has brought the subgraph along.
    if named != written {
        (named == entrance.written).then_some(())?;
        parent.edit(Change::Value, |document| document.set(&entrance.node, "file", written.as_str())).ok()?;
        status.tell(format!("Saved {}, which {} now uses.", file.display(), parent.title()));
    }
    tabs.get_mut(id)?.entrance = Some(Entrance { written, file, ..entrance });
    Some(())
}

/// Has the loader read unsaved materials from their tabs, and their users load again.
fn share_drafts(tabs: &mut Tabs, loader: &Loader) -> Vec<PathBuf> {
    let drafts = tabs.all().iter().filter(|tab| tab.is_edited() && stands_for_its_file(tab));
    let changed = loader.use_drafts(drafts.map(|tab| tab.shared.clone()).collect());
    for file in &changed {
        tabs.all_mut().iter_mut().filter(|tab| uses(tab, file)).for_each(Tab::invalidate);
    }
    changed
}

/// The workers know a picture by the stamp of the tab in front, so that must change with the material around it.
fn follow_outer_material(tabs: &mut Tabs) -> Option<()> {
    let outer = trail::previewed(tabs, tabs.front()?).map(|outer| outer.stamp);
    let tab = tabs.front_mut()?;
    if std::mem::replace(&mut tab.entrance.as_mut()?.previewed, outer) != outer {
        tab.invalidate();
    }
    Some(())
}

fn offer(mending: &Mending) -> Prompt<Message> {
    const NAMED: usize = 8;
    let Mending { renaming: Renaming { old, new, .. }, users, tab } = mending;
    let mut names: Vec<_> = users.iter().take(NAMED).map(|file| paths::stem(file)).collect();
    names.extend((users.len() > NAMED).then(|| format!("and {} more", users.len() - NAMED)));
    Prompt::Question {
        title: format!("Mend {}?", widget::count(users.len(), "other material", "other materials")),
        detail: format!(
            "“{old}” is also used in {}. When this subgraph is saved, it will become “{new}” there too.\n\n\
             A material that is left as it is loses the value that it gives to “{old}”.",
            names.join(", ")
        ),
        answers: vec![
            ("Save and mend", Message::Mend(*tab)),
            ("Mend when I save", Message::MendLater),
            ("Leave them as they are", Message::LeaveUnmended(mending.clone())),
        ],
    }
}
