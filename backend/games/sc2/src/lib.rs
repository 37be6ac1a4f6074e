//! StarCraft II models for Fourpass: the standard materials of `.m3` files, as graphs and back.
//!
//! ```
//! use fourpass_graph::Document;
//! use fourpass_graph::ir::{Builder, Output};
//! use fourpass_kit::{ExportOptions, Game, Job};
//! use fourpass_passes::FitOptions;
//! use fourpass_render::Material;
//! use fourpass_sc2::StarCraft2;
//!
//! let ir = Builder::new();
//! ir.set_output(Output::Color, ir.constant([1.0, 0.5, 0.0]));
//! ir.set_output(Output::Alpha, ir.constant(1.0));
//! let material = Material { program: ir.finish(), ..Material::default() };
//!
//! let stack = StarCraft2.fit(&material, "Orange", &FitOptions::default()).expect("a plain colour fits").stack;
//! let document = Document::new(fourpass_nodes::library()).into();
//! let job = Job { name: "Orange".into(), document, material, stack: Some(stack) };
//! let written = StarCraft2.write(&[job], &ExportOptions::nowhere());
//! assert!(written.files["Orange.m3"].starts_with(b"43DM"));
//! ```

mod aside;
mod equation;
mod export;
mod fitted;
mod graph;
mod import;
mod keys;
mod layer_graph;
mod m3;
mod patched;
mod placement;
mod sight;
mod target;
mod textures;
mod value;

use std::path::Path;

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, portable_name};
use fourpass_kit::{ExportOptions, Game, Importer, Job, Written};
use fourpass_passes::Target;
use fourpass_render::{Material, Mesh};

use crate::m3::model::{Model, Name};

/// The `sc2` target.
pub struct StarCraft2;

impl Game for StarCraft2 {
    fn target(&self) -> &'static Target {
        &target::TARGET
    }

    fn default_name(&self, stem: &str) -> String {
        stem.to_owned()
    }

    fn to_fit(&self, material: &Material) -> Material {
        aside::to_fit(material)
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        export::write(jobs, options)
    }

    fn read_back(&self, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
        export::read_back(jobs, written)
    }

    fn imports(&self, path: &Path) -> bool {
        has_extension(path, &["m3"])
    }

    fn import(&self, importer: &mut Importer) {
        let paths: Vec<_> = importer.inputs.iter().map(|file| file.path()).collect();
        importer.import = import::import(&paths, importer.roots, importer.options);
    }

    fn mesh(&self, path: &Path, material: &str) -> Result<Mesh, Diagnostic> {
        let (model, _) = Model::open(path)?;
        let index = |names: Vec<Name>| names.iter().position(|name| name.is(material));
        model.names().and_then(|names| model.mesh(index(names))).map_err(|fault| fault.in_file(path))
    }
}

/// The game finds a texture by this alone, whatever its folder and letter case.
fn base_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase()
}

/// A name that any system takes as part of a file's.
fn file_stem(name: &str) -> String {
    let safe = |letter: char| if letter.is_alphanumeric() || "-_.()".contains(letter) { letter } else { '_' };
    let stem: String = name.chars().take(100).map(safe).collect();
    portable_name(&if stem.starts_with('.') { format!("_{stem}") } else { stem })
}
