//! What an imported graph remembers of the game file that it came from.

use fourpass_graph::{Document, Fields, Value};

/// A material's `origin`.
#[derive(Clone, Debug, Default)]
pub struct Origin<'a> {
    /// The name of a target.
    pub game: &'a str,
    /// What used the material, in the game's own terms.
    pub shapes: Vec<String>,
    /// The material as the game stored it. An unedited graph is written back from this.
    pub record: Option<&'a str>,
}

impl<'a> Origin<'a> {
    /// `None` if the graph was not imported.
    pub fn of(document: &'a Document) -> Option<Self> {
        let origin = document.settings().record("origin");
        let shapes = origin.list("shapes").iter().filter_map(Value::as_text).map(str::to_owned).collect();
        Some(Self { game: origin.text("game")?, shapes, record: origin.text("record") })
    }

    /// The record of a graph that came from the target of this name.
    pub fn record_from(game: &str, document: &'a Document) -> Option<&'a str> {
        Self::of(document).filter(|origin| origin.game == game)?.record
    }

    pub fn store_in(self, document: &mut Document) {
        let mut fields = Fields::new().with("game", self.game);
        if !self.shapes.is_empty() {
            fields.set("shapes", self.shapes.into_iter().map(Value::from).collect::<Vec<_>>());
        }
        if let Some(record) = self.record {
            fields.set("record", record);
        }
        document.header.set("origin", fields);
    }
}
