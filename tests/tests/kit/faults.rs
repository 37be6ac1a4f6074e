//! A game with a fault in one step: it fails the material that meets the fault, and no other.

use std::collections::BTreeMap;
use std::path::Path;

use fourpass_kit::{
    BatchFailure, Content, ExportOptions, Game, Importer, Job, Setback, Shipment, Writer, Written, write_batch,
};
use fourpass_passes::{Fit, FitOptions, Refusal, Target};
use fourpass_render::Material;

use crate::lantern::Lantern;
use crate::{GLOWING_WALL, export_to, first_error, folder_with_images};

/// The material that meets the fault.
const UNLUCKY: &str = "unlucky";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Faulty {
    PanicsFitting,
    PanicsLowering,
    PanicsEncoding,
    PanicsPlacing,
    PanicsFinishing,
    PanicsReading,
    WritesWrongSpeed,
}

impl Faulty {
    fn step(self, step: Self, name: &str) {
        assert!(self != step || !name.contains(UNLUCKY), "a planted fault");
    }
}

impl Game for Faulty {
    fn target(&self) -> &'static Target {
        Lantern.target()
    }

    fn fit(&self, material: &Material, name: &str, options: &FitOptions) -> Result<Fit, Refusal> {
        self.step(Self::PanicsFitting, name);
        Lantern.fit(material, name, options)
    }

    fn write(&self, jobs: &[Job], _options: &ExportOptions) -> Written {
        write_batch(jobs, || Ok(*self))
    }

    fn imports(&self, path: &Path) -> bool {
        Lantern.imports(path)
    }

    fn import(&self, importer: &mut Importer) {
        self.step(Self::PanicsReading, &importer.inputs[0].name);
        Lantern.import(importer);
    }
}

impl Writer for Faulty {
    type Record = ();

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<(), Setback> {
        self.step(Self::PanicsLowering, &job.name);
        let (fault, name) = (*self, job.name.clone());
        let encode = move || {
            fault.step(Self::PanicsEncoding, &name);
            Vec::new()
        };
        shipment.add_texture(&format!("{}.icon", job.name), Content::later(0, encode));
        Lantern.lower(job, shipment)
    }

    fn place(&mut self, job: &Job, _record: (), _shipment: &mut Shipment) -> Result<(), Setback> {
        self.step(Self::PanicsPlacing, &job.name);
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        let Some(bytes) = files.get_mut("unlucky.lantern") else { return Ok(()) };
        self.step(Self::PanicsFinishing, UNLUCKY);
        if self == Self::WritesWrongSpeed {
            *bytes = String::from_utf8_lossy(bytes).replace(" 0.25 ", " 0.3 ").into_bytes();
        }
        Ok(())
    }
}

#[test]
fn a_fault_in_any_step_fails_one_material_and_not_the_batch() {
    let cases: [(&Faulty, &str); 7] = [
        (&Faulty::PanicsFitting, "failed while fitting"),
        (&Faulty::PanicsLowering, "failed while writing"),
        (&Faulty::PanicsEncoding, "failed while writing"),
        (&Faulty::PanicsPlacing, "failed while writing"),
        (&Faulty::PanicsFinishing, "failed while writing"),
        (&Faulty::PanicsReading, "failed while proving"),
        (&Faulty::WritesWrongSpeed, "would draw from the written files is out by"),
    ];
    for (game, message) in cases {
        let folder = folder_with_images();
        let summaries = export_to(game, &folder, &["first", UNLUCKY, "last"].map(|name| (name, GLOWING_WALL)));
        assert!(first_error(&summaries[1]).contains(message), "{game:?}: {}", first_error(&summaries[1]));
        assert!(summaries[0].is_ok() && summaries[2].is_ok(), "{game:?}");
        let is_written = ["first", UNLUCKY, "last"].map(|name| folder.path(&format!("out/{name}.lantern")).exists());
        assert_eq!(is_written, [true, false, true], "{game:?}");
    }
}
