//! Materials to DTX files and their keys.

mod compose;
mod existing;
mod fitted;
mod paletted;
mod read_back;
mod skins;

use std::collections::BTreeMap;
use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::names::file_name;
use fourpass_kit::{BatchFailure, Content, ExportOptions, Job, ModelOutput, Origin, Setback, Shipment, Writer};

pub use self::compose::{lay_out, match_glow};
use self::existing::Existing;
pub use self::read_back::read_back;
use self::skins::Skins;
use crate::Key;
use crate::lists::GrowingList;

const KEYS_FILE: &str = "keys.txt";

/// Writes a texture for each material, and adds its key to the folder's list.
pub struct KeyWriter<'a> {
    list: GrowingList,
    into: Option<&'a Path>,
    skins: Option<Skins<'a>>,
}

/// What one material comes to.
struct Lowered {
    key: Key,
    /// By their paths in the game.
    textures: Vec<(String, Vec<u8>)>,
    notes: Vec<Diagnostic>,
}

impl<'a> KeyWriter<'a> {
    pub fn open(options: &'a ExportOptions) -> Result<Self, Diagnostic> {
        Ok(Self {
            list: GrowingList::open(&options.destination.join(KEYS_FILE))?,
            into: options.into.as_deref(),
            skins: options.model_with(ModelOutput::Skin).map(Skins::new),
        })
    }
}

impl Writer for KeyWriter<'_> {
    type Record = Key;

    const CLASH_HELP: &'static str = "put another path in `name`";

    fn lower(&self, job: &Job, shipment: &mut Shipment) -> Result<Key, Setback> {
        let named: Key = job.name.parse().map_err(|fault: Diagnostic| fault.on_field("name"))?;
        let key = named.with_extension();
        let replaced = self.into.map(|into| open_replaced(into, &key, job)).transpose()?;
        let Lowered { key, textures, notes } = match &job.stack {
            Some(stack) => fitted::lower(job, stack, key, replaced.as_ref())?,
            None => unedited(job).ok_or(Setback::NeedsFit)?,
        };
        for (path, bytes) in textures {
            // The copy of a game file keeps that file's name, and lies at the top of the folder.
            let path = self.into.filter(|_| path == key.path()).map_or(path, file_name);
            shipment.add_texture(&path, Content::Ready(bytes));
        }
        shipment.share_record(KEYS_FILE.to_owned());
        shipment.passes = job.stack.is_none().then(|| job.material.program.live_textures().len());
        (shipment.name, shipment.notes) = (key.to_string(), notes);
        Ok(key)
    }

    fn place(&mut self, job: &Job, key: Key, shipment: &mut Shipment) -> Result<(), Setback> {
        if let Some(skins) = &mut self.skins {
            skins.add(&job.name, &key);
            shipment.share_record(skins.path());
        }
        self.list.add(&key);
        Ok(())
    }

    fn finish(self, files: &mut BTreeMap<String, Vec<u8>>) -> Result<(), BatchFailure> {
        files.extend(self.skins.map(|skins| (skins.path(), skins.text().into_bytes())));
        files.insert(KEYS_FILE.to_owned(), self.list.text.into_bytes());
        Ok(())
    }
}

fn open_replaced(into: &Path, key: &Key, job: &Job) -> Result<Existing, Diagnostic> {
    let name = file_name(into);
    if !key.has_file_name(&name) {
        let error = Diagnostic::error(format_args!("{} holds no material called {:?}", into.display(), job.name));
        return Err(error.on_field("name").with_help(format_args!("the path in `name` must end in {name}")));
    }
    Existing::open(into)
}

/// Copies of the files that it was imported with.
fn unedited(job: &Job) -> Option<Lowered> {
    let key: Key = Origin::of(&job.document)?.record?.parse().ok()?;
    let mut textures = Vec::new();
    for image in job.images().iter().filter(|image| image.pixels().is_some()) {
        textures.push((image.game_path()?.to_owned(), Existing::open(image.reference.file.as_ref()?).ok()?.bytes));
    }
    Some(Lowered { key, textures, notes: Vec::new() })
}
