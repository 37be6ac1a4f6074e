//! The inputs and outputs that a material has when it is used as a subgraph.

use std::borrow::Cow;
use std::path::PathBuf;

use fourpass_graph::ir::Input;
use fourpass_graph::{
    Body, Compiled, Disk, Document, EditError, Fallback, Field, Fields, Kind, Link, Node, PortType, Value, Vector,
    compile, parameter_field,
};

use super::wiring::Sink;
use super::{paths, placing};
use crate::canvas::diagram::WIDTH;

/// A subgraph's node has these fields of its own, so no parameter can have their names.
pub const RESERVED: [&str; 2] = ["file", Node::MUTED];

pub fn is_parameter(node: &Node) -> bool {
    node.definition.is_some_and(|definition| matches!(definition.body, Body::Parameter))
}

fn is_result(node: &Node) -> bool {
    node.definition.is_some_and(|definition| matches!(definition.body, Body::Result))
}

/// The `file` of a subgraph's node, as it is written.
pub fn written_file(node: &Node) -> Option<&str> {
    node.definition.filter(|definition| matches!(definition.body, Body::Subgraph))?;
    node.fields.get("file")?.as_text()
}

/// Each subgraph's node, and where its file is.
pub fn subgraph_files(document: &Document) -> impl Iterator<Item = (&Node, PathBuf)> {
    document.nodes().filter_map(|node| Some((node, paths::tidy(&document.folder().join(written_file(node)?)))))
}

/// Each field of a node with its name: those of its definition, and then the parameters of its subgraph.
pub fn fields_of(node: &Node, compiled: Option<&Compiled>) -> Vec<(Cow<'static, str>, Field)> {
    let defined = node.definition.iter().flat_map(|definition| definition.fields);
    let mut fields: Vec<_> = defined.map(|field| (Cow::Borrowed(field.name), *field)).collect();
    if is_parameter(node) {
        let slider = node.fields.get("range").and_then(Value::as_vector).map(|range| (range.at(0), range.at(1)));
        fields[0].1.slider = slider.filter(|(low, high)| low < high);
    }
    if let Some(ports) = compiled.and_then(|compiled| compiled.nodes.get(&node.id)) {
        for ((name, default), hint) in ports.parameters.iter().zip(&ports.hints) {
            let ty = match default.width() {
                1 => PortType::Any,
                // Only its name tells a colour without alpha from a direction.
                3 if ["color", "colour", "tint"].iter().any(|word| name.contains(word)) => PortType::Color,
                width => PortType::of_width(width),
            };
            let fallback = if hint.is_linked { Fallback::Unset("its own") } else { Fallback::Literal(*default) };
            let field = Field::new("", Kind::Port(ty, fallback), "A parameter of the subgraph.");
            fields.push((Cow::Owned(name.clone()), Field { slider: hint.slider, ..field }));
        }
    }
    fields
}

/// What the file of a subgraph says of its parameter `name`.
pub fn help<'a>(node: &Node, name: &str, compiled: Option<&'a Compiled>) -> Option<&'a str> {
    let ports = compiled?.nodes.get(&node.id)?;
    let place = ports.parameters.iter().position(|(known, _)| known == name)?;
    Some(ports.hints.get(place)?.help.as_str()).filter(|help| !help.is_empty())
}

/// The ports of a subgraph's node that is so new that no worker has seen it.
pub fn compiled_alone(document: &Document, node: &Node) -> Option<Compiled> {
    written_file(node)?;
    let mut alone = Document::new(document.library);
    alone.path.clone_from(&document.path);
    alone.add(&node.id, &node.kind, node.fields.clone());
    Some(compile(&alone, &Disk))
}

/// Puts a parameter before `sink`, whose definition is `field`, and returns its id. It gives what the input had.
pub fn expose(document: &mut Document, sink: &Sink, field: &Field, at: [f64; 2]) -> Result<String, EditError> {
    let node = document.node(&sink.node).ok_or_else(|| EditError::NoSuchNode(sink.node.to_string()))?;
    let value = match (node.fields.get(&sink.port).cloned().or_else(|| field.default_value()), field.kind) {
        // The width of its value is a parameter's type.
        (Some(Value::Number(value)), _) if sink.ty.accepts(value.width()).is_ok() => sink.ty.convert(value).into(),
        (Some(value), _) => value,
        (None, Kind::Port(_, Fallback::Input(input))) => match source_of(input) {
            Some((kind, fields)) => {
                let id = document.add(&format!("scene_{}", super::id_for(kind)), kind, fields);
                document.place(&id, [at[0] - f64::from(WIDTH + placing::GAP), at[1]])?;
                id.into()
            }
            None => neutral(sink.ty, "").into(),
        },
        (None, Kind::Port(_, Fallback::Unset(text))) => neutral(sink.ty, text).into(),
        (None, _) => neutral(sink.ty, "").into(),
    };
    let mut fields = Fields::new().with("value", value);
    if let Some((low, high)) = field.slider {
        fields = fields.with("range", [low, high]);
    }
    let id = document.add(&sink.port, "Parameter", fields);
    document.place(&id, at)?;
    document.set(&sink.node, &sink.port, id.as_str()).map(|()| id)
}

/// The node that gives what an input reads from the scene while it has no wire.
fn source_of(input: Input) -> Option<(&'static str, Fields)> {
    Some(match input {
        Input::Uv(0) => ("Uv", Fields::new()),
        Input::Uv(set) => ("Uv", Fields::new().with("set", f64::from(set))),
        Input::Time => ("Time", Fields::new()),
        Input::Normal => ("Normal", Fields::new()),
        Input::VertexColor => ("VertexColor", Fields::new()),
        _ => return None,
    })
}

/// The value nearest to leaving an input unset, which its definition describes as `unset`.
fn neutral(ty: PortType, unset: &str) -> Vector {
    match unset {
        "flat" => [0.0, 0.0, 1.0].into(),
        "alpha of color" => 1.0.into(),
        _ => ty.convert(unset.parse().unwrap_or(0.0).into()),
    }
}

/// A parameter or a result of the subgraph in `file` has another name.
#[derive(Clone, Debug, PartialEq)]
pub struct Renaming {
    pub file: PathBuf,
    pub old: String,
    pub new: String,
    is_result: bool,
}

impl Renaming {
    /// How `after` differs from `before`, if that is by one such name. A renamed node keeps its place in the order.
    pub fn between(before: &Document, after: &Document) -> Option<Self> {
        let mut changed = before.nodes().zip(after.nodes()).filter(|(old, new)| old.id != new.id);
        let (old, new) = changed.next()?;
        let is_only_change = before.nodes().len() == after.nodes().len() && changed.next().is_none();
        let is_port = old.kind == new.kind && (is_parameter(new) || is_result(new));
        let file = paths::tidy(after.path.as_ref().filter(|_| is_only_change && is_port)?);
        Some(Self { file, old: old.id.to_string(), new: new.id.to_string(), is_result: is_result(new) })
    }

    /// Takes in a `later` renaming, if that is of the same port. Returns whether there is still a change of name.
    pub fn carry_on(&mut self, later: &Self) -> bool {
        if (&self.file, &self.new) == (&later.file, &later.old) {
            self.new.clone_from(&later.new);
        }
        self.old != self.new
    }

    /// Changes the old name to the new wherever `user` has it. Returns whether it had.
    pub fn mend(&self, user: &mut Document) -> Result<bool, EditError> {
        let before = user.clone();
        let mut has_changed = false;
        for (node, _) in subgraph_files(&before).filter(|(_, file)| *file == self.file) {
            if self.is_result {
                let reads_it = |link: Link| link.node == &*node.id && link.port == Some(self.old.as_str());
                has_changed |= before.users(&node.id).any(|other| other.links().any(|(_, link)| reads_it(link)));
                let renamed = |link: Link| Link { port: Some(self.new.as_str()), ..link }.to_string();
                user.relink_users(&node.id, |link| Some(if reads_it(link) { renamed(link) } else { link.to_string() }));
            } else if let Some(value) = node.fields.get(&parameter_field(&self.old)) {
                user.reset(&node.id, &parameter_field(&self.old))?;
                user.set(&node.id, &parameter_field(&self.new), value.clone())?;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}
