//! Materials to models: a new one for each, or a patched copy of the user's.
//!
//! [`equation`] gives each pass a layer. [`shading`] and [`placement`] fill in that layer's fields, with [`keys`] for
//! those that move. [`material`] makes the record from them, and [`textures`] its files.
//!
//! An edited import is [amended](amend) if it can be. Else it is fitted, its layers go back to their [`slots`], and
//! what the edit left alone is restored from what was [`imported`].

mod amend;
pub mod equation;
mod imported;
mod keys;
mod layer_settings;
mod layer_tints;
pub mod material;
mod patched;
mod placement;
mod read_back;
mod shading;
mod slots;
mod surface;
mod textures;
mod tint;
mod whole;

use std::collections::BTreeMap;
use std::sync::Arc;

use fourpass_graph::Diagnostic;
use fourpass_kit::{BatchFailure, ExportOptions, Job, Setback, Shipment, Writer};
use fourpass_render::Mesh;

use self::imported::Imported;
use self::patched::{Patched, Replacement};
use self::read_back::SourceMesh;
pub use self::read_back::read_back;
pub use self::whole::WholeModel;
use crate::m3::blank::Wearer;
use crate::m3::material::Standard;
use crate::m3::{blank, patch};
use crate::target::LAYERS;
use crate::{file_key, file_stem};

pub struct ModelWriter {
    /// What a new model is made round.
    mesh: Arc<Mesh>,
    into: Option<Patched>,
}

impl ModelWriter {
    pub fn open(jobs: &[Job], options: &ExportOptions) -> Result<Self, Diagnostic> {
        let into = options.into.as_ref().map(|into| Patched::open(into, jobs, options)).transpose()?;
        Ok(Self { mesh: options.mesh.clone().unwrap_or_else(|| Arc::new(blank::quad())), into })
    }
}

impl Writer for ModelWriter {
    /// `None` without `--into`.
    type Record = Option<Replacement>;

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Self::Record, Setback> {
        check_name(job)?;
        let imported = Imported::of(job);
        let Some(into) = &self.into else {
            let standard = standard_for(job, None, imported.as_ref(), shipment)?;
            let mut model =
                blank::model(&job.name, &[Wearer { name: &job.name, mesh: &self.mesh, standard: &standard }])?;
            shipment.evidence.add(SourceMesh(self.mesh.clone()));
            patch::replace(&mut model, 0, &job.name, &standard)?;
            shipment.add_record(format!("{}.m3", file_stem(&job.name)), model.file.to_bytes());
            return Ok(None);
        };
        let (index, old) = into.find(&job.name)?;
        let standard = standard_for(job, Some(&old), imported.as_ref(), shipment)?;
        into.check_vertices(&old, &standard)?;
        if let Some(imported) = imported.filter(|_| job.is_amended) {
            into.check_keys(index, &imported.untouched_layers(), &old, &standard)?;
        }
        shipment.name.clone_from(&into.names[index].unique);
        shipment.evidence.add(into.vertices);
        shipment.share_record(into.file_name.clone());
        Ok(Some(Replacement { index, standard, is_amended: job.is_amended && job.stack.is_none() }))
    }

    fn place(&mut self, _: &Job, record: Self::Record, _: &mut Shipment) -> Result<(), Setback> {
        if let Some((into, replacement)) = self.into.as_mut().zip(record) {
            into.replace(&replacement)?;
        }
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        files.extend(self.into.map(|into| (into.file_name.clone(), into.into_bytes())));
        Ok(())
    }

    fn file_key(path: &str) -> String {
        file_key(path)
    }
}

fn check_name(job: &Job) -> Result<(), Diagnostic> {
    if job.name.is_empty() || job.name.len() > 255 || job.name.contains(['\0', '\n', '\r']) {
        return Err(Diagnostic::error("a material's name is 1 to 255 bytes on one line").on_field("name"));
    }
    Ok(())
}

/// A job's material, from its passes or else its origin. Its textures go to the shipment.
fn standard_for(
    job: &Job,
    replaced: Option<&Standard>,
    imported: Option<&Imported>,
    shipment: &mut Shipment,
) -> Result<Standard, Setback> {
    let standard = match (&job.stack, imported) {
        (Some(stack), _) => material::write(job, stack, replaced, imported, shipment)?,
        (None, Some(Imported { standard, .. })) if !job.is_amended => {
            textures::copy_sources(job, standard.layers.values(), shipment)?;
            standard.clone()
        }
        (None, Some(imported)) => amend::amended(job, &imported.standard, shipment)?,
        (None, None) => return Err(Setback::NeedsFit),
    };
    shipment.passes = Some(LAYERS.iter().filter(|slot| standard.layers.contains_key(slot)).count());
    Ok(standard)
}
