//! Undo and redo.

use crate::Document;

/// A document with unlimited undo. Steps are snapshots, which share their unchanged nodes.
#[derive(Clone, Debug)]
pub struct History {
    current: Step,
    past: Vec<Step>,
    future: Vec<Step>,
    revisions: u64,
    in_gesture: bool,
}

#[derive(Clone, Debug)]
struct Step {
    document: Document,
    revision: u64,
}

impl History {
    pub fn new(document: Document) -> Self {
        let current = Step { document, revision: 0 };
        Self { current, past: Vec::new(), future: Vec::new(), revisions: 0, in_gesture: false }
    }

    pub fn document(&self) -> &Document {
        &self.current.document
    }

    /// Identifies the present state. Undoing to a state brings its number back.
    pub fn revision(&self) -> u64 {
        self.current.revision
    }

    /// Makes one undoable step. A change that fails leaves no trace.
    pub fn edit<T, E>(&mut self, change: impl FnOnce(&mut Document) -> Result<T, E>) -> Result<T, E> {
        self.end_gesture();
        let result = self.gesture(change);
        self.end_gesture();
        result
    }

    /// Like [`edit`](Self::edit), but all changes until [`end_gesture`](Self::end_gesture) are one step.
    pub fn gesture<T, E>(&mut self, change: impl FnOnce(&mut Document) -> Result<T, E>) -> Result<T, E> {
        let mut document = self.current.document.clone();
        let result = change(&mut document)?;
        self.revisions += 1;
        let before = std::mem::replace(&mut self.current, Step { document, revision: self.revisions });
        if !std::mem::replace(&mut self.in_gesture, true) {
            self.past.push(before);
        }
        self.future.clear();
        Ok(result)
    }

    /// Replaces the present state by one that means the same, such as after a move to another folder.
    pub fn amend(&mut self, document: Document) {
        self.current.document = document;
    }

    /// Changes every state, undone ones too, for what no undo should take back. `change` returns whether it did anything.
    pub fn rewrite(&mut self, mut change: impl FnMut(&mut Document) -> bool) {
        for step in self.past.iter_mut().chain([&mut self.current]).chain(&mut self.future) {
            if change(&mut step.document) {
                self.revisions += 1;
                step.revision = self.revisions;
            }
        }
    }

    pub fn end_gesture(&mut self) {
        self.in_gesture = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    pub fn undo(&mut self) {
        self.end_gesture();
        self.future.extend(self.past.pop().map(|step| std::mem::replace(&mut self.current, step)));
    }

    pub fn redo(&mut self) {
        self.end_gesture();
        self.past.extend(self.future.pop().map(|step| std::mem::replace(&mut self.current, step)));
    }
}
