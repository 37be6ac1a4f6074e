//! Material documents, node definitions and the expression IR of Fourpass.
//!
//! A [`Document`] is what people edit and save. [`compile()`] evaluates it in topological order into an
//! [`ir::Program`], which is all that renderers and exporters see. A [`NodeDef`] connects the two.
//!
//! ```
//! use fourpass_graph::{Disk, Document, compile};
//!
//! let text = r#"Material(version: 1, nodes: { "glow": Wave(frequency: 2) }, output: (color: "glow"))"#;
//! let mut document = Document::parse(text, None, fourpass_nodes::library())?;
//! document.set("glow", "frequency", 3.0)?;
//! assert_eq!(document.to_text(), text.replace("frequency: 2", "frequency: 3"));
//! assert!(compile(&document, &Disk).has_picture());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod choice;
mod compile;
mod definition;
mod diagnostic;
mod document;
mod file;
pub mod fs;
mod history;
pub mod ir;
pub mod layout;
mod library;
mod portable;
pub mod search;
mod settings;
pub mod surface;
mod value;
mod vector;

pub use build::{Build, Built, Fault, componentwise};
pub use choice::Choice;
pub use compile::{
    Compiled, Disk, Files, MAX_NESTING, MAX_NODES, MAX_OPERATIONS, NodePorts, ParameterHint, compile, parameter_field,
};
pub use definition::{Body, Fallback, Field, Kind, NodeDef, PathKind, Port, PortType};
pub use diagnostic::{Diagnostic, Severity, nearest};
pub use document::{Document, EditError, Node, OUTPUT};
pub use file::{Assignment, FORMAT_VERSION, MAX_FILE_BYTES, ModelFile};
pub use history::History;
pub use library::{BUILTIN_PREFIX, Library, is_builtin};
pub use portable::portable_name;
pub use settings::Settings;
pub use surface::Surface;
pub use value::{Fields, Link, Value};
pub use vector::Vector;
