//! What an artist has changed in an imported graph, so that a writer can keep the rest of its record as it was.

use std::collections::HashSet;

use fourpass_graph::{Document, Fields, Node, OUTPUT, Value, Vector};
use fourpass_render::Material;

use crate::look::Look;
use crate::{Game, Import, Job, drawn_for};

/// The fields that name files on the artist's disk. A record does not hold them, so they are not compared.
const FILE_FIELDS: [&str; 3] = ["image", "video", "top"];
/// The outputs that can take a tint.
const TINTED: [&str; 2] = ["color", "emissive"];

/// A graph, held against the one that the game's reader makes of a record.
pub struct Edits<'a> {
    graph: &'a Document,
    imported: &'a Document,
    untouched: HashSet<&'a str>,
    image_key: fn(&str) -> String,
}

/// A node whose constant `multiply` has been edited.
pub struct Multiplied<'a> {
    pub node: &'a str,
    pub before: Vector,
    pub after: Vector,
}

impl<'a> Edits<'a> {
    /// `image_key` is equal for two game paths that are one image.
    pub fn new(graph: &'a Document, imported: &'a Document, image_key: fn(&str) -> String) -> Self {
        let mut untouched = HashSet::new();
        // A reader adds each node after those that it links to.
        for old in imported.nodes().filter(|node| &*node.id != OUTPUT) {
            let Some(new) = graph.node(&old.id) else { continue };
            let is_same = new.kind == old.kind && same_fields(&new.fields, &old.fields, image_key);
            if is_same && old.links().all(|(_, link)| untouched.contains(link.node)) {
                untouched.insert(&*old.id);
            }
        }
        Self { graph, imported, untouched, image_key }
    }

    /// Whether this node of the import is still in use, and is as it was, with all that leads into it.
    pub fn keeps_node(&self, id: &str) -> bool {
        self.untouched.contains(id) && self.graph.feeds(id, OUTPUT)
    }

    /// Whether this field of `output` is as it was.
    pub fn keeps_output(&self, field: &str) -> bool {
        self.is_as_imported(field, output(self.graph, field))
    }

    /// The constants that `color` and `emissive` have been multiplied by, however that is wired, if the picture has no
    /// other edit. The graph is `job`'s.
    pub fn tints(&self, job: &Job, game: &dyn Game) -> Option<[[f64; 3]; 2]> {
        self.tints_before_output().or_else(|| self.measured_tints(job, game))
    }

    /// `None` if there are none, or if the picture has any other edit.
    pub fn multiplies(&self) -> Option<Vec<Multiplied<'a>>> {
        let multiply = |node: &Node| node.fields.get("multiply").cloned().unwrap_or(1.0.into());
        let mut edited = Vec::new();
        for old in self.imported.nodes() {
            let new = self.graph.node(&old.id).filter(|new| new.kind == old.kind)?;
            let [old_rest, new_rest] = [old, new].map(|node| node.fields.clone().with("multiply", 1.0));
            same_fields(&old_rest, &new_rest, self.image_key).then_some(())?;
            if !same_value(&multiply(old), &multiply(new), self.image_key) {
                edited.push(Multiplied {
                    node: &old.id,
                    before: multiply(old).as_vector()?,
                    after: multiply(new).as_vector()?,
                });
            }
        }
        Some(edited).filter(|edited| !edited.is_empty())
    }

    fn tints_before_output(&self) -> Option<[[f64; 3]; 2]> {
        let mut others = self.graph.library.output().fields.iter().filter(|field| !TINTED.contains(&field.name));
        let [color, emissive] = TINTED.map(|field| self.tint(field));
        others.all(|field| self.keeps_output(field.name)).then_some([color?, emissive?])
    }

    /// Compares what the two graphs draw. A picture does not show every setting, so the nodes are compared too.
    fn measured_tints(&self, job: &Job, game: &dyn Game) -> Option<[[f64; 3]; 2]> {
        let has_own_settings = |new: &Node| match self.imported.node(&new.id) {
            Some(old) => old.kind != new.kind || !same_fields(&settings_of(old), &settings_of(new), self.image_key),
            None => new.fields.get("game_path").is_some(),
        };
        if self.graph.nodes().filter(|node| &*node.id != OUTPUT).any(has_own_settings) {
            return None;
        }
        let before = drawn_for(job, game, &Import::default(), self.imported).ok()?;
        let before =
            Material { program: before.program.specialised(false), surface: job.material.surface.clone(), ..before };
        Look::of(&job.material, game.target()).tints_since(&Look::of(&before, game.target()))
    }

    /// The constant that a colour output has been multiplied by, if nothing else has been done to it.
    fn tint(&self, field: &str) -> Option<[f64; 3]> {
        let (mut value, mut tint) = (output(self.graph, field), [1.0; 4]);
        // The count ends the walk in a graph that has a cycle.
        for _ in self.graph.nodes() {
            if self.is_as_imported(field, value) {
                let [red, green, blue, alpha] = tint;
                let fades = alpha != 1.0 && field == "color" && output(self.graph, "alpha").is_none();
                return (!fades && tint.iter().all(|&part| part >= 0.0)).then_some([red, green, blue]);
            }
            let product =
                self.graph.node(value?.as_text()?).filter(|node| node.kind == "Multiply" && !node.is_muted())?;
            let (rest, factor) = match (product.fields.get("a")?, product.fields.get("b")) {
                (rest, None) => (rest, 1.0.into()),
                (rest, Some(Value::Number(factor))) | (Value::Number(factor), Some(rest)) => (rest, *factor),
                _ => return None,
            };
            let factors = match *factor.parts() {
                [all] => [all; 4],
                [red, green, blue] => [red, green, blue, 1.0],
                [red, green, blue, alpha] => [red, green, blue, alpha],
                _ => return None,
            };
            tint = std::array::from_fn(|i| tint[i] * factors[i]);
            value = Some(rest);
        }
        None
    }

    fn is_as_imported(&self, field: &str, value: Option<&Value>) -> bool {
        match (output(self.imported, field), value) {
            (None, None) => true,
            (Some(Value::Text(old)), Some(Value::Text(new))) => {
                old == new && self.untouched.contains(fourpass_graph::Link::parse(old).node)
            }
            (Some(old), Some(new)) => same_value(old, new, str::to_owned),
            _ => false,
        }
    }
}

fn output<'a>(document: &'a Document, field: &str) -> Option<&'a Value> {
    document.node(OUTPUT)?.fields.get(field)
}

/// The fields of a node, but for its links and those that can hold a tint.
fn settings_of(node: &Node) -> Fields {
    let linked: Vec<_> = node.links().map(|(field, _)| field.to_string()).collect();
    let settings = node
        .fields
        .iter()
        .filter(|(name, _)| !["multiply", "color", "b"].contains(name) && !linked.iter().any(|own| own == name));
    settings.map(|(name, value)| (name.to_owned(), value.clone())).collect()
}

fn same_fields(a: &Fields, b: &Fields, image_key: fn(&str) -> String) -> bool {
    let mut names = a.iter().chain(b.iter()).map(|(name, _)| name).filter(|name| !FILE_FIELDS.contains(name));
    names.all(|name| match (a.get(name), b.get(name)) {
        (Some(Value::Text(a)), Some(Value::Text(b))) if name == "game_path" => image_key(a) == image_key(b),
        (Some(a), Some(b)) => same_value(a, b, image_key),
        _ => false,
    })
}

/// Numbers are the same if a record would store them alike.
fn same_value(a: &Value, b: &Value, image_key: fn(&str) -> String) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            let are_alike = a.width() == b.width() || a.width().min(b.width()) == 1;
            let is_near = |i| (a.at(i) - b.at(i)).abs() <= 1e-6 * a.at(i).abs().max(1.0);
            are_alike && (0..a.width().max(b.width())).all(is_near)
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_value(a, b, image_key))
        }
        (Value::Record(a), Value::Record(b)) => same_fields(a, b, image_key),
        _ => a == b,
    }
}
