//! Evaluates a document, in topological order, into the IR.

mod check;
mod order;
mod scope;
mod subgraph;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::ir::{Builder, Output, Program, Recipe, Val};
use crate::{Diagnostic, Document, Library, OUTPUT, Surface, Vector};
pub use subgraph::parameter_field;

/// The most nodes in a material, counting each use of a subgraph in full.
pub const MAX_NODES: usize = 250_000;
/// The most operations that its nodes may come to.
pub const MAX_OPERATIONS: usize = 4_000_000;
/// How deep subgraphs may nest.
pub const MAX_NESTING: usize = 32;

/// Where subgraphs come from.
pub trait Files {
    fn document(&self, path: &Path, library: &'static Library) -> Result<Arc<Document>, Diagnostic>;
}

/// Reads subgraphs from the disk.
pub struct Disk;

impl Files for Disk {
    fn document(&self, path: &Path, library: &'static Library) -> Result<Arc<Document>, Diagnostic> {
        Document::open(path, library).map(Arc::new)
    }
}

/// What compiling found out about one node's ports.
#[derive(Clone, Debug, Default)]
pub struct NodePorts {
    /// Each output and its value. Empty if the node, or one that it needs, has an error.
    pub outputs: Vec<(std::borrow::Cow<'static, str>, Val)>,
    /// For a subgraph, the parameters of its file with their defaults.
    pub parameters: Vec<(String, Vector)>,
    /// One for each of `parameters`.
    pub hints: Vec<ParameterHint>,
}

/// How to show a parameter of a subgraph.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ParameterHint {
    /// What a slider offers.
    pub slider: Option<(f64, f64)>,
    pub help: String,
    /// Left unset, it follows a link inside the subgraph, and not its number.
    pub is_linked: bool,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    /// Every node that could be built, with each value in a slot. Its outputs are set only if
    /// [`has_picture`](Self::has_picture).
    pub program: Program,
    /// For the textures that are made from `program` itself, each after those that it reads.
    pub recipes: Vec<Recipe>,
    pub surface: Surface,
    pub diagnostics: Vec<Diagnostic>,
    pub nodes: FxHashMap<Arc<str>, NodePorts>,
    /// The subgraph files that it asked for, found or not.
    pub subgraphs: Vec<PathBuf>,
}

impl Compiled {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Whether the output and all that it needs were built. Errors elsewhere do not matter here.
    pub fn has_picture(&self) -> bool {
        self.nodes.get(OUTPUT).is_some_and(|output| !output.outputs.is_empty())
    }

    /// A program that shows one node, or any link such as `"node.port.a"`, as a colour.
    pub fn showing(&self, link: &str) -> Result<Program, Diagnostic> {
        let link = if link == OUTPUT {
            crate::Link { node: OUTPUT, port: None, swizzle: None }
        } else {
            crate::Link::parse(link)
        };
        let ports = self.nodes.get(link.node).ok_or_else(|| {
            Diagnostic::error(format_args!("there is no node {:?}", link.node))
                .suggesting(link.node, self.nodes.keys().map(|id| &**id))
        })?;
        let val = scope::pick_output(ports, link)?;
        let ir = Builder::like(&self.program);
        let value = scope::swizzled(ir.copy(&self.program, &[val], |_, _| None)[0], link)?;
        let color = value.as_color();
        ir.set_output(Output::Color, color.rgb());
        ir.set_output(Output::Alpha, color.a());
        Ok(ir.finish())
    }
}

/// State that all the files of one compilation share.
struct Context<'a> {
    ir: &'a Builder,
    files: &'a dyn Files,
    opened: indexmap::IndexMap<PathBuf, Result<Arc<Document>, Diagnostic>>,
    /// The files being evaluated, outermost first.
    chain: Vec<PathBuf>,
    /// Those of every file that has been entered, once for each use.
    nodes_counted: usize,
}

impl Context<'_> {
    /// The limit that the material has outgrown. Nothing is built after that.
    fn outgrown(&self) -> Option<Diagnostic> {
        let sizes = [(self.nodes_counted, MAX_NODES, "nodes"), (self.ir.operations(), MAX_OPERATIONS, "operations")];
        let (_, limit, unit) = sizes.into_iter().find(|(size, limit, _)| size > limit)?;
        Some(Diagnostic::error(format_args!("the material comes to more than the limit of {limit} {unit}")))
    }
}

/// Builds every node that can be built, and reports every fault.
pub fn compile(document: &Document, files: &dyn Files) -> Compiled {
    let ir = Builder::new();
    let chain = vec![document.path.clone().unwrap_or_default()];
    let nodes_counted = document.nodes().len() - 1;
    let mut context = Context { ir: &ir, files, opened: Default::default(), chain, nodes_counted };
    let (ports, diagnostics) = scope::evaluate(&mut context, document, None);
    let nodes =
        document.ids.iter().zip(scope::in_file_order(document, ports)).map(|((id, _), it)| (id.clone(), it)).collect();
    let subgraphs = context.opened.into_keys().collect();
    let recipes = ir.take_recipes();
    Compiled { program: ir.finish(), recipes, surface: document.surface(), diagnostics, nodes, subgraphs }
}
