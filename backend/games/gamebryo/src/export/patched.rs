//! A copy of the user's model, with materials replaced.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::{BatchFailure, ExportOptions, Job, Setback, Shipment, Writer, names};

use super::Lowering;
use crate::catalog::Catalog;
use crate::material::NifMaterial;
use crate::model::Model;
use crate::nif::Layout;
use crate::vertex_needs::VertexNeeds;
use crate::{patch, targets};

pub struct PatchedModel<'a> {
    lowering: Lowering,
    path: &'a Path,
    destination: &'a Path,
    model: Model,
    catalog: Catalog,
    /// The name of the job that replaces each shape's material, and that material's place in `materials`.
    owners: BTreeMap<usize, (String, usize)>,
    materials: Vec<NifMaterial>,
}

/// An error in the model at `path`. It is reported on a material's file, so its message has to name the model.
fn error_in(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::error(format_args!("{}: {cause}", path.display()))
}

impl<'a> PatchedModel<'a> {
    pub fn open(target: Layout, path: &'a Path, jobs: &[Job], options: &'a ExportOptions) -> Result<Self, Diagnostic> {
        let model = Model::open(path).map_err(|error| error_in(path, &error.message))?;
        let layout = model.nif.layout();
        // Other Gamebryo games, such as Civilization IV, have Oblivion's layout.
        if layout != target && (target, layout) != (Layout::Gamebryo, Layout::Oblivion) {
            let (version, game) = (model.nif.version(), targets::of(layout).name);
            return Err(error_in(path, format_args!("it is NIF version {version}, which is for `--target {game}`")));
        }
        let (lowering, catalog) = (Lowering::new(target, layout, jobs, options), Catalog::new(&model));
        let destination = &options.destination;
        Ok(Self { lowering, path, destination, model, catalog, owners: BTreeMap::new(), materials: Vec::new() })
    }

    /// What earlier exports put on the shapes of the copy. They are put on the original afresh, so that the copy
    /// follows any other change to it, and does not grow.
    fn earlier_materials(&self) -> Option<Vec<(usize, NifMaterial)>> {
        let copy = Model::open(&self.destination.join(self.path.file_name()?)).ok()?;
        let shapes: BTreeMap<_, _> = self.catalog.labels.iter().zip(0..).collect();
        let mut materials = Vec::new();
        for (label, stacked) in Catalog::new(&copy).labels.iter().zip(&copy.shapes) {
            let is_ours = VertexNeeds::on(&copy.nif, copy.shape(&stacked[0])).is_some();
            if is_ours && let Some(&shape) = shapes.get(label) {
                materials.extend(NifMaterial::of(&copy, stacked).map(|material| (shape, material)));
            }
        }
        (copy.nif.layout() == self.lowering.layout).then_some(materials)
    }
}

impl Writer for PatchedModel<'_> {
    /// With the shapes that it goes on.
    type Record = (NifMaterial, Vec<usize>);

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Self::Record, Setback> {
        let locate = |mut error: Diagnostic| {
            error.message = format!("{}: {}", self.path.display(), error.message);
            error
        };
        let shapes = self.catalog.find(&self.model, &job.name).map_err(locate)?;
        let old = NifMaterial::of(&self.model, &self.model.shapes[shapes[0]]).map_err(locate)?;
        let material = self.lowering.lower(job, Some(&old), shipment)?;
        for lost in old.lost.iter().filter(|_| job.stack.is_some()) {
            shipment.notes.push(Diagnostic::warning(format_args!("in the old material, {lost}")));
        }
        shipment.name = self.catalog.name_of(&shapes);
        shipment.share_record(names::file_name(self.path));
        Ok((material, shapes))
    }

    fn place(&mut self, job: &Job, (material, shapes): Self::Record, _: &mut Shipment) -> Result<(), Setback> {
        if let Some(&shape) = shapes.iter().find(|shape| self.owners.contains_key(shape)) {
            let (other, label) = (&self.owners[&shape].0, &self.catalog.labels[shape]);
            return Err(error_in(self.path, format!("the material {other:?} also replaces that of {label:?}")).into());
        }
        self.owners.extend(shapes.iter().map(|&shape| (shape, (job.name.clone(), self.materials.len()))));
        self.materials.push(material);
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        let earlier = self.earlier_materials().unwrap_or_default();
        let mut by_shape: BTreeMap<_, _> = earlier.iter().map(|(shape, material)| (*shape, material)).collect();
        by_shape.extend(self.owners.iter().map(|(&shape, &(_, index))| (shape, &self.materials[index])));
        // A shape that has its material already keeps its bytes.
        by_shape.retain(|&shape, new| {
            NifMaterial::of(&self.model, &self.model.shapes[shape]).is_ok_and(|old| old.record() != new.record())
        });
        let nif = patch::assign(self.model, &by_shape, self.lowering.target).map_err(|(shape, error)| {
            let culprit = self.owners.get(&shape).map(|(name, _)| name.clone());
            let mut error = error_in(self.path, &error.message);
            if culprit.is_none() {
                error.message +=
                    &format!("; that material is from an earlier export to {}", self.destination.display());
            }
            BatchFailure { error, culprit }
        })?;
        files.insert(names::file_name(self.path), nif.write());
        Ok(())
    }
}
