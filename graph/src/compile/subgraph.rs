//! Other material files used as nodes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use unicode_ident::{is_xid_continue, is_xid_start};

use super::scope::{self, Arguments, Scope};
use super::{Context, MAX_NESTING, NodePorts, ParameterHint};
use crate::{Body, Diagnostic, Document, Node, OUTPUT, PortType, Settings, Value, Vector, is_builtin};

pub fn evaluate(scope: &mut Scope, node: &Node, settings: Settings) -> NodePorts {
    let opened = (settings.text("file").ok_or_else(|| Diagnostic::error("a subgraph needs a `file`")))
        .and_then(|file| open(scope.context, scope.document, file));
    let (path, inner) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            scope.errors.push(error.on_field("file"));
            return NodePorts::default();
        }
    };
    let (parameters, hints): (Vec<_>, Vec<_>) = parameters(&inner).into_iter().unzip();
    let Some(arguments) = arguments(scope, node, &parameters) else {
        return NodePorts { outputs: Vec::new(), parameters, hints };
    };

    scope.context.chain.push(path);
    let (evaluated, errors) = scope::evaluate(scope.context, &inner, Some(&arguments));
    scope.context.chain.pop();
    if let Some(error) = errors.iter().find(|said| said.is_error()) {
        scope.errors.push(nested(error.clone()));
        return NodePorts { outputs: Vec::new(), parameters, hints };
    }
    scope.errors.extend(errors.into_iter().next().map(nested));
    let mut outputs: Vec<_> = (inner.nodes().zip(scope::in_file_order(&inner, evaluated)))
        .filter(|(node, _)| &*node.id == OUTPUT || node.definition.is_some_and(|it| matches!(it.body, Body::Result)))
        .filter_map(|(node, ports)| {
            let name = if &*node.id == OUTPUT { "color".into() } else { node.id.to_string().into() };
            Some((name, ports.outputs.first()?.1))
        })
        .collect();
    if node.is_muted() {
        let through = parameters.iter().find_map(|(name, _)| arguments.get(name)).copied();
        let through = through.unwrap_or_else(|| scope.context.ir.constant(0.0));
        for (_, val) in &mut outputs {
            *val = scope::pass_through(through, PortType::of_width(scope.context.ir.expr(*val).width())).val();
        }
    }
    NodePorts { outputs, parameters, hints }
}

/// An error or a warning inside a subgraph, as told on the node that uses it.
fn nested(mut inner: Diagnostic) -> Diagnostic {
    const LEAD: &str = "in the subgraph: ";
    let help = inner.help.take();
    // Only the innermost place is worth repeating at every level.
    let message = if inner.message.starts_with(LEAD) { inner.message.clone() } else { format!("{LEAD}{inner}") };
    let mut outer = Diagnostic::new(inner.severity, message).on_field("file");
    outer.help = help;
    outer
}

fn open(context: &mut Context, user: &Document, file: &str) -> Result<(PathBuf, Arc<Document>), Diagnostic> {
    if context.chain.len() > MAX_NESTING {
        return Err(Diagnostic::error(format_args!("subgraphs nest deeper than the limit of {MAX_NESTING}")));
    }
    if is_builtin(file) {
        let inner = user.library.builtin(file)?;
        context.nodes_counted += inner.nodes().len() - 1;
        return Ok((file.into(), inner));
    }
    let written = user.folder().join(file);
    let files = context.files;
    let inner = context.opened.entry(written.clone()).or_insert_with(|| files.document(&written, user.library));
    let inner = inner.clone().map_err(nested)?;
    context.nodes_counted += inner.nodes().len() - 1;
    // Comparing names first spares the disk a look-up for every use.
    let real = |path: &Path| std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let is_same = |outer: &PathBuf| outer.file_name() == written.file_name() && real(outer) == real(&written);
    if let Some(start) = context.chain.iter().position(is_same) {
        let names = context.chain[start..]
            .iter()
            .chain([&written])
            .map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        let chain = names.collect::<Vec<_>>().join(" -> ");
        return Err(Diagnostic::error(format_args!("a subgraph includes itself: {chain}")));
    }
    Ok((written, inner))
}

/// The field of a subgraph's node that sets the parameter `id`. An id is any text, but a field's name is a word of RON.
pub fn parameter_field(id: &str) -> String {
    let parts: Vec<_> = id.split(|letter| !is_xid_continue(letter)).filter(|part| !part.is_empty()).collect();
    let word = parts.join("_");
    if word.starts_with(|first| first == '_' || is_xid_start(first)) { word } else { format!("_{word}") }
}

fn parameters(document: &Document) -> Vec<((String, Vector), ParameterHint)> {
    let declared = document.nodes().filter_map(|node| {
        let definition = node.definition.filter(|it| matches!(it.body, Body::Parameter))?;
        let given = node.fields.get("value").and_then(Value::as_vector);
        let default = || definition.field("value")?.default_value()?.as_vector();
        let slider = node.fields.get("range").and_then(Value::as_vector).map(|range| (range.at(0), range.at(1)));
        let hint = ParameterHint {
            slider: slider.filter(|(min, max)| min < max),
            help: node.fields.get("help").and_then(Value::as_text).unwrap_or_default().to_owned(),
            is_linked: node.links().next().is_some(),
        };
        Some(((parameter_field(&node.id), given.or_else(default)?), hint))
    });
    declared.collect()
}

fn arguments<'a>(scope: &mut Scope<'_, 'a>, node: &Node, parameters: &[(String, Vector)]) -> Option<Arguments<'a>> {
    let given = node.fields.iter().filter(|&(name, _)| name != "file" && name != Node::MUTED);
    let arguments: Vec<_> = given
        .map(|(name, value)| {
            let field = parameter_field(name);
            let Some((_, default)) = parameters.iter().find(|(parameter, _)| *parameter == field) else {
                let error = Diagnostic::error(format_args!("the subgraph has no parameter `{name}`")).on_field(name);
                scope.errors.push(error.suggesting(name, parameters.iter().map(|(known, _)| known.as_str())));
                return None;
            };
            if parameters.iter().filter(|(parameter, _)| *parameter == field).count() > 1 {
                let error = Diagnostic::error(format_args!("`{name}` stands for two of the subgraph's parameters"));
                scope.errors.push(error.on_field(name).with_help("give them names that differ in a letter or a digit"));
                return None;
            }
            let ty = if default.width() == 1 { PortType::Any } else { PortType::of_width(default.width()) };
            let value = match value {
                Value::Text(link) => scope.link(name, link, ty).ok()?,
                Value::Number(vector) if ty.accepts(vector.width()).is_ok() => {
                    scope.context.ir.param(ty.convert(*vector), None)
                }
                _ => {
                    let error = Diagnostic::error(format_args!("`{name}` takes {}, not {value}", ty.describe()));
                    scope.errors.push(error.on_field(name));
                    return None;
                }
            };
            Some((field, value))
        })
        .collect();
    arguments.into_iter().collect()
}
