//! Evaluates the nodes of one file.

use petgraph::visit::NodeIndexable;
use rustc_hash::FxHashMap;

use super::{Context, NodePorts, check, order, subgraph};
use crate::ir::{Expr, Site, Val};
use crate::{
    Body, Build, Diagnostic, Document, Fallback, Field, Kind, Link, Node, NodeDef, OUTPUT, PortType, Settings, Value,
};

/// The values that a subgraph node gives to the parameters of its file.
pub type Arguments<'a> = FxHashMap<String, Expr<'a>>;

/// Ports by node index; `None` until that node has had its turn.
pub type Evaluated = Vec<Option<NodePorts>>;

/// Finding the nearest id searches them all, so a file full of faults gets only this many suggestions.
const MAX_SUGGESTIONS: usize = 20;

pub struct Scope<'s, 'a> {
    pub context: &'s mut Context<'a>,
    pub document: &'s Document,
    /// `None` in the outermost file.
    arguments: Option<&'s Arguments<'a>>,
    ports: Evaluated,
    pub errors: Vec<Diagnostic>,
    met_cycle: bool,
}

pub fn evaluate<'a>(
    context: &mut Context<'a>,
    document: &Document,
    arguments: Option<&Arguments<'a>>,
) -> (Evaluated, Vec<Diagnostic>) {
    let ports = vec![None; document.graph.node_bound()];
    let mut scope = Scope { context, document, arguments, ports, errors: Vec::new(), met_cycle: false };
    check::header(document, &mut scope.errors);
    for index in order::topological(document) {
        let node = &document.graph[index];
        let reported = scope.errors.len();
        scope.ports[index.index()] = Some(scope.node(node));
        let outgrown = scope.context.outgrown();
        if let Some(error) = &outgrown {
            scope.errors.splice(reported.., [error.clone()]);
        }
        scope.errors[reported..].iter_mut().for_each(|error| error.node = Some(node.id.to_string()));
        if outgrown.is_some() {
            break;
        }
    }
    if scope.met_cycle {
        scope.errors.extend(order::cycles(document));
    }
    let mut errors: Vec<_> = scope.errors.into_iter().map(|error| document.locate(error)).collect();
    errors.sort_by_key(|error| error.line);
    (scope.ports, errors)
}

pub fn in_file_order(document: &Document, mut ports: Evaluated) -> impl Iterator<Item = NodePorts> {
    document.ids.values().map(move |index| ports[index.index()].take().unwrap_or_default())
}

impl<'a> Scope<'_, 'a> {
    fn node(&mut self, node: &Node) -> NodePorts {
        if self.arguments.is_none() {
            self.context.ir.enter(Site { id: node.id.clone(), kind: node.definition.map_or("", |it| it.name) });
        }
        let reported = self.errors.len();
        let Some(definition) = self.check(node) else { return NodePorts::default() };
        let is_sound = self.errors.len() == reported;
        let inputs: Vec<_> = definition.fields.iter().map(|field| self.input(node, definition, field)).collect();
        let Some(inputs) = inputs.into_iter().collect::<Result<Vec<_>, ()>>().ok().filter(|_| is_sound) else {
            return NodePorts::default();
        };
        let settings = Settings { fields: &node.fields, definitions: definition.fields };
        let first_input = inputs.iter().flatten().next().copied();
        let build = Build {
            ir: self.context.ir,
            settings,
            inputs,
            folder: self.document.folder(),
            warnings: Default::default(),
        };
        let values = match definition.body {
            Body::Subgraph => return subgraph::evaluate(self, node, settings),
            _ if node.is_muted() && &*node.id != OUTPUT => {
                let through = first_input.unwrap_or_else(|| build.ir.constant(0.0));
                Ok(definition.outputs.iter().map(|port| pass_through(through, port.ty)).collect())
            }
            // Only the outermost file decides the program's outputs.
            _ if &*node.id == OUTPUT && self.arguments.is_some() => {
                let color = build.input("color");
                Ok(vec![color.with_alpha(build.optional("alpha").unwrap_or(color.a()))])
            }
            Body::Build(function) => function(&build),
            Body::Parameter | Body::Result => Ok(vec![build.input("value")]),
        };
        let values = values.map_err(|fault| self.errors.push(fault)).unwrap_or_default();
        self.errors.extend(build.warnings.take());
        let names = definition.outputs.iter().map(|port| port.name).chain(["color"]);
        NodePorts {
            outputs: names.zip(values).map(|(name, it)| (name.into(), it.val())).collect(),
            ..NodePorts::default()
        }
    }

    fn check(&mut self, node: &Node) -> Option<&'static NodeDef> {
        if let Some(id) = &node.duplicate_of {
            let first = self.document.locate(Diagnostic::note("").on_node(id)).line;
            let first = first.map(|line| format!(", on line {line}")).unwrap_or_default();
            self.errors.push(
                Diagnostic::error(format_args!("duplicate id: another node is called {id:?}{first}"))
                    .with_help("rename one of them"),
            );
        }
        let Some(definition) = node.definition else {
            let known = self.document.library.nodes().iter().map(|known| known.name);
            let error = Diagnostic::error(format_args!("there is no kind of node called `{}`", node.kind));
            self.errors.push(error.suggesting(&node.kind, known));
            return None;
        };
        let extra = |name: &str| match definition.body {
            _ if name == Node::MUTED && &*node.id != OUTPUT => Some(Kind::Flag(false)),
            Body::Subgraph => Some(Kind::Port(PortType::Any, Fallback::Unset(""))),
            _ => None,
        };
        check::fields(&node.fields, definition.fields, &extra, "", &mut self.errors);
        Some(definition)
    }

    /// `Ok(None)` for a setting or an unset port; `Err` when a fault has been reported, here or upstream.
    fn input(&mut self, node: &Node, definition: &NodeDef, field: &Field) -> Result<Option<Expr<'a>>, ()> {
        let Kind::Port(ty, fallback) = field.kind else { return Ok(None) };
        let ir = self.context.ir;
        let is_parameter = matches!(definition.body, Body::Parameter);
        if let Some(&argument) =
            self.arguments.filter(|_| is_parameter).and_then(|given| given.get(&super::parameter_field(&node.id)))
        {
            return Ok(Some(argument));
        }
        let name = (is_parameter && self.arguments.is_none()).then(|| node.id.clone());
        match (node.fields.get(field.name), fallback) {
            (Some(Value::Text(link)), _) => self.link(field.name, link, ty).map(Some),
            (Some(&Value::Number(vector)), _) | (None, Fallback::Literal(vector)) => {
                ty.accepts(vector.width()).map(|()| Some(ir.param(ty.convert(vector), name))).map_err(drop)
            }
            (None, Fallback::Input(input)) => Ok(Some(ir.input(input).to(ty))),
            (None, Fallback::Unset(_)) => Ok(None),
            (Some(_), _) => Err(()),
        }
    }

    pub fn link(&mut self, field: &str, text: &str, ty: PortType) -> Result<Expr<'a>, ()> {
        let link = Link::parse(text);
        let Some(source) = self.document.ids.get(link.node) else {
            let mut error = Diagnostic::error(format_args!("`{field}` links to {text:?}, but there is no such node"));
            if self.errors.len() < MAX_SUGGESTIONS {
                error = error.suggesting(link.node, self.document.ids.keys().skip(1).map(|id| &**id));
            }
            self.errors.push(error.on_field(field));
            return Err(());
        };
        let Some(ports) = &self.ports[source.index()] else {
            self.met_cycle = true;
            return Err(());
        };
        let gives_nothing = self.document.graph[*source].definition.is_some_and(|it| it.outputs.is_empty());
        if ports.outputs.is_empty() && !gives_nothing {
            return Err(());
        }
        let value = pick_output(ports, link).and_then(|val| swizzled(self.context.ir.expr(val), link));
        let converted = value.and_then(|value| match ty.accepts(value.width()) {
            Ok(()) => Ok(value.to(ty)),
            Err(swizzle) => {
                let (wanted, width) = (ty.describe(), value.width());
                Err(Diagnostic::error(format_args!("`{field}` takes {wanted}, but {text:?} has {width} components"))
                    .with_help(format_args!(
                        "pick with a swizzle, such as \"{}\"",
                        Link { swizzle: Some(swizzle), ..link }
                    )))
            }
        });
        converted.map_err(|error| self.errors.push(error.on_field(field)))
    }
}

/// What a muted node gives on an output of type `ty`.
pub fn pass_through(value: Expr<'_>, ty: PortType) -> Expr<'_> {
    match ty.accepts(value.width()) {
        Ok(()) => value.to(ty),
        Err(swizzle) => value.swizzle(&Link::components(swizzle).unwrap_or_default()).to(ty),
    }
}

pub fn pick_output(ports: &NodePorts, link: Link) -> Result<Val, Diagnostic> {
    let found = ports.outputs.iter().find(|(name, _)| link.port.is_none_or(|port| name == port));
    found.map(|&(_, val)| val).ok_or_else(|| match link.port {
        Some(port) => Diagnostic::error(format_args!("{:?} has no output `{port}`", link.node))
            .suggesting(port, ports.outputs.iter().map(|(name, _)| &**name)),
        None => Diagnostic::error(format_args!("{:?} gives no value", link.node)),
    })
}

pub fn swizzled<'a>(value: Expr<'a>, link: Link) -> Result<Expr<'a>, Diagnostic> {
    link.swizzle.map_or(Some(value), |letters| value.picked(letters)).ok_or_else(|| {
        Diagnostic::error(format_args!("\"{link}\" picks a component that {:?} lacks", link.node))
            .with_help("it has two components: x and y")
    })
}
