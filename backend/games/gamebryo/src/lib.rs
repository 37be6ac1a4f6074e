//! Gamebryo and NetImmerse models for Fourpass: Morrowind's, Gamebryo 1.1's and Oblivion's `.nif` files.
//!
//! A material is a look: the properties, effects and controllers that reach a shape. Importing lifts looks out of
//! a model and draws them as graphs. Exporting builds a look from passes and puts it on a shape, of a new model or
//! of the user's.
//!
//! ```
//! use fourpass_graph::Document;
//! use fourpass_graph::ir::{Builder, Output};
//! use fourpass_kit::{ExportOptions, Job};
//! use fourpass_passes::FitOptions;
//! use fourpass_render::Material;
//!
//! let ir = Builder::new();
//! ir.set_output(Output::Color, ir.constant([1.0, 0.5, 0.0]));
//! ir.set_output(Output::Alpha, ir.constant(1.0));
//! let material = Material { program: ir.finish(), ..Material::default() };
//!
//! let morrowind = fourpass_gamebryo::GAMES[0];
//! let stack = morrowind.fit(&material, "orange", &FitOptions::default()).expect("a plain colour fits").stack;
//! let document = Document::new(fourpass_nodes::library()).into();
//! let job = Job { name: "orange".into(), document, material, stack: Some(stack) };
//! let written = morrowind.write(&[job], &ExportOptions::nowhere());
//! assert!(written.files["meshes/orange.nif"].starts_with(b"NetImmerse File Format, Version 4.0.0.2"));
//! ```

mod catalog;
mod copy;
mod data;
mod embedded;
mod enums;
mod export;
mod import;
mod look;
mod model;
mod nif;
mod patch;
mod recipe;
mod targets;

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::{ExportOptions, Game, GameData, Importer, Job, Written};
use fourpass_passes::{Fit, FitOptions, Refusal, Target};
use fourpass_render::{Material, Mesh};

use crate::catalog::Catalog;
use crate::export::rules::Rules;
use crate::nif::Layout;

/// A game that reads one version of the format.
struct Engine(Layout);

/// The targets `morrowind`, `gamebryo` and `oblivion`. The first imports the files of all three.
pub const GAMES: &[&dyn Game] = &[&Engine(Layout::Morrowind), &Engine(Layout::Gamebryo), &Engine(Layout::Oblivion)];

fn fit_by(rules: Rules, material: &Material, name: &str, options: &FitOptions) -> Result<Fit, Refusal> {
    let left = export::aside::set_aside(material, rules);
    fourpass_passes::fit(&left, name, targets::under(rules, &material.surface), options)
}

impl Game for Engine {
    fn target(&self) -> &'static Target {
        targets::of(self.0)
    }

    fn default_name(&self, stem: &str) -> String {
        stem.to_owned()
    }

    fn takes_origin(&self, target: &str) -> bool {
        let is_later = self.0 == Layout::Gamebryo && target == targets::of(Layout::Oblivion).name;
        is_later || target == self.target().name
    }

    fn to_fit(&self, material: &Material) -> Material {
        export::aside::set_aside(material, Rules::of(self.0, &material.surface))
    }

    fn fit(&self, material: &Material, name: &str, options: &FitOptions) -> Result<Fit, Refusal> {
        let rules = Rules::of(self.0, &material.surface);
        fit_by(rules, material, name, options).map_err(|mut refusal| {
            let lenient = Rules { has_one_texture: false, ..rules };
            if let Some(reason) = refusal.reasons.first_mut().filter(|_| rules.has_one_texture)
                && fit_by(lenient, material, name, options).is_ok()
            {
                let lifted = export::rules::lifts_oblivions_rule();
                reason.help = Some(reason.help.take().map_or(lifted.clone(), |help| format!("{help}; or {lifted}")));
            }
            refusal
        })
    }

    fn write(&self, jobs: &[Job], options: &ExportOptions) -> Written {
        export::write(self.0, jobs, options)
    }

    fn read_back(&self, jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
        export::read_back(jobs, written)
    }

    fn imports(&self, path: &Path) -> bool {
        self.0 == Layout::Morrowind && has_extension(path, &["nif"])
    }

    fn import(&self, importer: &mut Importer) {
        let paths: Vec<_> = importer.inputs.iter().map(|file| file.path()).collect();
        importer.import = import::import(&paths, importer.roots, importer.options);
    }

    fn mesh(&self, path: &Path, material: &str) -> Result<Mesh, Diagnostic> {
        let model = import::read_model(path)?;
        let all = |_| (0..model.shapes.len()).collect();
        let shapes: Vec<_> = Catalog::new(&model).find(&model, material).unwrap_or_else(all);
        let shapes: Vec<_> = shapes.into_iter().map(|shape| &model.shapes[shape][0]).collect();
        model.mesh(&shapes).map_err(|cause| Diagnostic::error(cause).in_file(path))
    }

    fn open_data(&self, folder: &Path) -> Option<Box<dyn GameData>> {
        let data = (self.0 == Layout::Morrowind).then(|| data::Data::open(folder))??;
        Some(Box::new(data))
    }
}
