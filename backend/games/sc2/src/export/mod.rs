//! Materials to models: a new one for each, or a patched copy of the user's.
//!
//! [`equation`] gives each pass a layer. [`shading`] and [`placement`] fill in that layer's fields, with [`keys`] for
//! those that move. [`material`] makes the record from them, and [`textures`] its files.

pub mod equation;
mod keys;
pub mod material;
mod patched;
mod placement;
mod shading;
mod textures;

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;
use fourpass_kit::{BatchFailure, ExportOptions, Job, Origin, Setback, Shipment, Writer};
use fourpass_render::Mesh;

use self::patched::Patched;
use crate::m3::material::Standard;
use crate::m3::{blank, patch};
use crate::target::{LAYERS, TARGET};
use crate::{file_key, file_stem};

pub struct ModelWriter<'a> {
    mesh: Option<&'a Mesh>,
    into: Option<Patched>,
}

impl<'a> ModelWriter<'a> {
    pub fn open(options: &'a ExportOptions) -> Result<Self, Diagnostic> {
        let into = options.into.as_ref().map(|into| Patched::open(into, &options.destination)).transpose()?;
        Ok(Self { mesh: options.mesh.as_deref(), into })
    }
}

impl Writer for ModelWriter<'_> {
    /// With `--into`: the index of the material to replace, and what replaces it.
    type Record = Option<(usize, Standard)>;

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Self::Record, Setback> {
        if job.name.is_empty() || job.name.len() > 255 || job.name.contains(char::is_control) {
            return Err(Diagnostic::error("a material's name is 1 to 255 bytes on one line").on_field("name").into());
        }
        let Some(into) = &self.into else {
            let standard = standard_for(job, None, shipment)?;
            let mut model = blank::model(&job.name, self.mesh, &standard)?;
            patch::replace(&mut model, 0, &job.name, &standard)?;
            shipment.add_record(format!("{}.m3", file_stem(&job.name)), model.file.to_bytes());
            return Ok(None);
        };
        let (index, old) = into.find(&job.name)?;
        let standard = standard_for(job, Some(&old), shipment)?;
        into.check_vertices(&old, &standard)?;
        shipment.name.clone_from(&into.names[index].unique);
        shipment.share_record(into.file_name.clone());
        Ok(Some((index, standard)))
    }

    fn place(&mut self, _: &Job, record: Self::Record, _: &mut Shipment) -> Result<(), Setback> {
        if let Some((into, (index, standard))) = self.into.as_mut().zip(record) {
            into.replace(index, &standard)?;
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

/// A job's material, from its passes or else its origin. Its textures go to the shipment.
fn standard_for(job: &Job, replaced: Option<&Standard>, shipment: &mut Shipment) -> Result<Standard, Setback> {
    let origin = Origin::record_from(TARGET.name, &job.document).and_then(Standard::from_text);
    let standard = match &job.stack {
        Some(stack) => material::write(job, stack, [replaced, origin.as_ref()], shipment)?,
        None => {
            textures::copy_sources(job, shipment)?;
            origin.ok_or(Setback::NeedsFit)?
        }
    };
    shipment.passes = Some(LAYERS.iter().filter(|slot| standard.layers.contains_key(slot)).count());
    Ok(standard)
}
