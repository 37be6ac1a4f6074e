//! New models: a quad, or the user's mesh, for each material.

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;
use fourpass_kit::{BatchFailure, ExportOptions, Job, Setback, Shipment, Writer};
use fourpass_render::Shape as Primitive;
use glam::{DAffine3, DVec3};

use super::Lowering;
use crate::import::file_stem;
use crate::material::NifMaterial;
use crate::model::{Model, material_name};
use crate::nif::{self, Geometry, Layout, Nif, Node, Object, Shape, kind};
use crate::patch;

/// The space from one shape of a bundle to the next, in radii.
const SPACING: f64 = 2.0;

pub struct NewModels {
    lowering: Lowering,
    geometry: Geometry,
    /// The file that holds the whole batch, if one does.
    bundle: Option<String>,
    /// Its materials so far, by their jobs' names.
    bundled: Vec<(String, NifMaterial)>,
}

impl Writer for NewModels {
    /// `None` if it has a model of its own.
    type Record = Option<NifMaterial>;

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Self::Record, Setback> {
        let material = self.lowering.lower(job, None, shipment)?;
        shipment.name = material_name(&job.name);
        if let Some(bundle) = &self.bundle {
            shipment.share_record(bundle.clone());
            return Ok(Some(material));
        }
        let bytes = self.model(&[(job.name.clone(), material)]).map_err(|failure| failure.error)?;
        shipment.add_record(file_for(&job.name), bytes);
        Ok(None)
    }

    fn place(&mut self, job: &Job, material: Self::Record, shipment: &mut Shipment) -> Result<(), Setback> {
        // The catalog calls a nameless shape by its block. After the root, each shape has two.
        if shipment.name.is_empty() {
            shipment.name = format!("shape#{}", 1 + 2 * self.bundled.len());
        }
        self.bundled.extend(material.map(|material| (job.name.clone(), material)));
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        if let Some(bundle) = &self.bundle {
            files.insert(bundle.clone(), self.model(&self.bundled)?);
        }
        Ok(())
    }
}

impl NewModels {
    pub fn open(target: Layout, options: &ExportOptions) -> Result<Self, Diagnostic> {
        let geometry = Geometry::of_mesh(options.mesh.as_deref().unwrap_or(&Primitive::Quad.mesh()))?;
        let bundle = options.bundle.as_deref().map(file_for);
        Ok(Self { lowering: Lowering::new(target, target, options), geometry, bundle, bundled: Vec::new() })
    }

    /// A model with a shape for each of these materials, in a row.
    fn model(&self, materials: &[(String, NifMaterial)]) -> Result<Vec<u8>, BatchFailure> {
        let mut nif = Nif::new(self.lowering.layout);
        let root = nif.add(kind::NODE, Node::default());
        nif.roots.push(root);
        let step = DVec3::Y * SPACING * f64::from(self.geometry.bounds[3]);
        let (mut children, mut by_shape) = (Vec::new(), BTreeMap::new());
        for (index, (name, material)) in materials.iter().enumerate() {
            let mut object = Object::named(nif::stored(name));
            object.set_transform(DAffine3::from_translation(step * index as f64));
            let mut geometry = self.geometry.clone();
            geometry.colors.take_if(|_| !material.draws.iter().any(|draw| draw.needs.has_colors));
            patch::paint(&mut geometry, &material.draws[0].needs);
            let shape = nif.add(kind::SHAPE, Shape::default());
            let data = nif.add(kind::GEOMETRY, geometry);
            nif.replace(shape, Shape { object, data, ..Shape::default() });
            children.push(shape);
            by_shape.insert(index, material);
        }
        nif.replace(root, Node { object: Object::named("Scene Root".into()), children, ..Node::default() });
        let blame = |(shape, error): (usize, _)| BatchFailure { error, culprit: Some(materials[shape].0.clone()) };
        Ok(patch::assign(Model::new(nif)?, &by_shape, self.lowering.target).map_err(blame)?.write())
    }
}

/// A name may be a path, with or without `meshes` and `.nif`.
fn file_for(name: &str) -> String {
    let name = name.to_lowercase().replace('\\', "/");
    let name = name.trim_matches('/');
    let name = name.strip_prefix("meshes/").unwrap_or(name);
    let parts: Vec<_> = name.strip_suffix(".nif").unwrap_or(name).split('/').map(file_stem).collect();
    format!("meshes/{}.nif", parts.join("/"))
}
