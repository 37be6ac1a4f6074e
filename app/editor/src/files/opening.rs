//! Opens what the user names or drops, and at the start the samples and any work that a crash left behind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Choice, Diagnostic};
use fourpass_render::{MESH_EXTENSIONS, Scene, Shape};
use fourpass_samples::Sample;
use fourpass_workshop::Loader;

use crate::edit::paths;
use crate::popup::Prompt;
use crate::popup::path::{IMAGES, Question, VIDEOS, Wanted};
use crate::preview::PreviewSetup;
use crate::start::{GalleryItem, Start};
use crate::status::Status;
use crate::store::material::Parsed;
use crate::store::recovery::{Recovered, Recovery};
use crate::store::settings::Settings;
use crate::tabs::Tabs;
use crate::widget;
use crate::worker::Outbox;
use crate::worker::picture::Model;

const MATERIAL: Question =
    Question { title: "Open a material", verb: "Open", wanted: Wanted::File, extensions: &["ron"] };
const MESH: Question = Question {
    title: "Preview on an OBJ or glTF mesh, or on a game's model",
    verb: "Open",
    wanted: Wanted::File,
    extensions: &[],
};

pub struct Opening {
    /// Where the samples are unpacked.
    samples: PathBuf,
    outbox: Outbox<Message>,
}

#[derive(Clone, Debug)]
pub enum Message {
    Started(Box<Startup>),
    AskFile,
    /// A material, an image, a mesh or a game's file.
    Open(PathBuf),
    Read(PathBuf, Box<Result<Parsed, Diagnostic>>),
    AskMesh,
    /// A mesh file, or a game's file with geometry in it.
    OpenMesh(PathBuf),
    MeshRead(Box<Result<Model, Diagnostic>>),
}

pub enum Event {
    Ask(Prompt<Message>),
    /// The tabs now open are recovered work, whose files may have changed since. `files` are still to be opened.
    Started {
        samples: Vec<GalleryItem>,
        files: Vec<PathBuf>,
    },
    /// An image or a video, for the material in front.
    Image(PathBuf),
    /// Something that a game reads.
    GameFile(PathBuf),
    /// For the preview.
    Model(Model),
}

pub struct Context<'a> {
    pub tabs: &'a mut Tabs,
    pub settings: &'a mut Settings,
    pub status: &'a mut Status,
    pub start: &'a Start,
}

/// What the disk had for the editor when it started.
#[derive(Clone, Debug)]
pub struct Startup {
    samples: Vec<GalleryItem>,
    recovered: Vec<Recovered>,
    errors: Vec<Diagnostic>,
    files: Vec<PathBuf>,
}

impl Startup {
    fn gather(folder: &Path, recovery: &Recovery, files: Vec<PathBuf>) -> Self {
        let (recovered, mut errors) = recovery.adopt();
        let mut samples = Vec::new();
        match fourpass_samples::unpack(folder) {
            Ok(_) => samples.extend(fourpass_samples::all().iter().map(|sample| gallery_item(sample, folder))),
            Err(error) => errors.push(error),
        }
        Self { samples, recovered, errors, files }
    }

    /// With nothing else to show, the first sample is opened.
    fn finish(self, tabs: &mut Tabs, status: &mut Status) -> Event {
        let Self { samples, recovered, errors, mut files } = self;
        if !recovered.is_empty() {
            let count = widget::count(recovered.len(), "material", "materials");
            status.tell(format!("Recovered unsaved work on {count}."));
        } else if files.is_empty() {
            files.extend(samples.first().map(|sample| sample.file.clone()));
        }
        for Recovered { parsed, file, on_disk } in recovered {
            let tab = tabs.add(parsed.document, parsed.positions);
            (tab.file, tab.on_disk, tab.saved) = (file, on_disk, None);
        }
        errors.iter().for_each(|error| status.report(error));
        let awaits_material = files.first().is_some_and(|file| has_extension(file, &["ron"]));
        tabs.set_starting(tabs.all().is_empty() && awaits_material);
        Event::Started { samples, files }
    }
}

fn gallery_item(sample: &Sample, folder: &Path) -> GalleryItem {
    let shape = Shape::ALL.iter().copied().find(|shape| shape.word().eq_ignore_ascii_case(sample.shape));
    GalleryItem {
        file: folder.join(sample.file_name()),
        title: crate::inspector::label(sample.name),
        about: sample.description.to_owned(),
        source: None,
        shape: shape.unwrap_or_default(),
    }
}

impl Opening {
    /// Sets about unpacking the samples and recovering work. `files` open after that.
    pub fn new(files: Vec<PathBuf>, samples: PathBuf, recovery: Arc<Recovery>, outbox: Outbox<Message>) -> Self {
        let folder = samples.clone();
        outbox.spawn(move || Message::Started(Box::new(Startup::gather(&folder, &recovery, files))));
        Self { samples, outbox }
    }

    pub fn update(&self, message: Message, context: Context) -> Option<Event> {
        match message {
            Message::Started(startup) => Some(startup.finish(context.tabs, context.status)),
            Message::AskFile => Some(Event::Ask(Prompt::path(MATERIAL, None, Message::Open))),
            Message::Open(path) => self.open(paths::tidy(&path), context.tabs),
            Message::Read(file, read) => {
                context.tabs.set_starting(false);
                match *read {
                    Ok(parsed) => {
                        self.show(file, parsed, context);
                        None
                    }
                    Err(error) => {
                        context.settings.recent.retain(|recent| *recent != file || file.exists());
                        Some(Event::Ask(Prompt::Alert { title: "That file cannot be opened", error }))
                    }
                }
            }
            Message::AskMesh => Some(Event::Ask(Prompt::path(MESH, None, Message::OpenMesh))),
            Message::OpenMesh(file) => {
                self.read_mesh(file, context.tabs);
                None
            }
            Message::MeshRead(read) => read.map(Event::Model).map_err(|error| context.status.report(&error)).ok(),
        }
    }

    fn open(&self, path: PathBuf, tabs: &mut Tabs) -> Option<Event> {
        if let Some(id) = tabs.holding(&path) {
            tabs.show(Some(id));
            return None;
        }
        let is_image = has_extension(&path, IMAGES) || has_extension(&path, VIDEOS);
        let is_mesh = has_extension(&path, &MESH_EXTENSIONS);
        if (is_image || is_mesh) && tabs.front().is_none() {
            tabs.add_blank();
        }
        let source = Loader::source_of(&path);
        if is_image {
            return Some(Event::Image(path));
        } else if is_mesh {
            self.read_mesh(path, tabs);
        } else if path.is_dir() || fourpass_workshop::games().any(|game| game.imports(&source)) {
            return Some(Event::GameFile(path));
        } else {
            self.outbox.spawn(move || Message::Read(path.clone(), Box::new(Parsed::read(&path))));
        }
        None
    }

    /// Of a game's model, only the meshes that use the material in front are read.
    fn read_mesh(&self, file: PathBuf, tabs: &Tabs) {
        let Some(tab) = tabs.front() else { return };
        let name = tab.document().settings().text("name").unwrap_or_default().to_owned();
        self.outbox.spawn(move || {
            let mesh = fourpass_workshop::open_mesh(&file, &name);
            Message::MeshRead(Box::new(mesh.map(|mesh| Model::File(Arc::new(Scene::around(mesh))))))
        });
    }

    /// A sample opens as an unsaved copy.
    fn show(&self, file: PathBuf, parsed: Parsed, context: Context) {
        if let Some(id) = context.tabs.holding(&file) {
            context.tabs.show(Some(id));
            return;
        }
        let tab = context.tabs.add(parsed.document, parsed.positions);
        tab.setup = context.start.shape_of(&file).map(PreviewSetup::of).unwrap_or_default();
        if !file.starts_with(&self.samples) {
            context.settings.remember(&file);
            (tab.file, tab.on_disk) = (Some(file), Some(parsed.text));
        }
    }
}
