//! Where a value lives in a document, however deep.

use std::sync::Arc;

use fourpass_graph::{Document, EditError, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// `None` is the material's own settings.
    pub node: Option<Arc<str>>,
    pub field: String,
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    Field(&'static str),
    Item(usize),
}

impl Address {
    pub fn new(node: Option<Arc<str>>, field: &str) -> Self {
        Self { node, field: field.to_owned(), steps: Vec::new() }
    }

    pub fn field(&self, name: &'static str) -> Self {
        self.then(Step::Field(name))
    }

    pub fn item(&self, index: usize) -> Self {
        self.then(Step::Item(index))
    }

    fn then(&self, step: Step) -> Self {
        Self { steps: [&self.steps[..], &[step]].concat(), ..self.clone() }
    }

    /// `None` resets a field, or removes an item. An item just past the end is appended.
    pub fn put(&self, document: &mut Document, value: Option<Value>) -> Result<(), EditError> {
        let fields = match &self.node {
            Some(id) => &document.node(id).ok_or_else(|| EditError::NoSuchNode(id.to_string()))?.fields,
            None => &document.header,
        };
        match (&self.node, replaced(fields.get(&self.field), &self.steps, value)) {
            (Some(id), Some(value)) => return document.set(id, &self.field, value),
            (Some(id), None) => return document.reset(id, &self.field),
            (None, Some(value)) => document.header.set(&self.field, value),
            (None, None) => document.header.remove(&self.field),
        }
        Ok(())
    }
}

fn replaced(old: Option<&Value>, steps: &[Step], new: Option<Value>) -> Option<Value> {
    let Some((step, rest)) = steps.split_first() else { return new };
    match *step {
        Step::Field(name) => {
            let mut fields = old.and_then(Value::as_record).cloned().unwrap_or_default();
            match replaced(fields.get(name), rest, new) {
                Some(value) => fields.set(name, value),
                None => fields.remove(name),
            }
            (!fields.is_empty()).then(|| fields.into())
        }
        Step::Item(index) => {
            let mut items = old.and_then(Value::as_list).unwrap_or_default().to_vec();
            // An item whose last field is reset stays in its list.
            let emptied = || (!rest.is_empty()).then(|| Value::Record(Default::default()));
            let item = replaced(items.get(index), rest, new).or_else(emptied);
            items.splice(index.min(items.len())..(index + 1).min(items.len()), item);
            (!items.is_empty()).then(|| items.into())
        }
    }
}
