//! Saving a material's maps, its nodes and its motion as images.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_gpu::{Device, Renderer};
use fourpass_graph::ir::Output;
use fourpass_graph::{Diagnostic, Document, Link, OUTPUT, Surface, portable_name};
use fourpass_render::Scene;
use fourpass_workshop::{FrameFiles, ImageFile, ImageSettings, Loader, Subject, save_images};

use super::{Context, Receipt};
use crate::popup::Prompt;
use crate::popup::images::{Format, ImagesDialog, Motion, Order};
use crate::popup::path::{Question, Wanted};
use crate::status::Job;
use crate::store::project::SavedImages;
use crate::tab::Tab;
use crate::widget;
use crate::worker::Outbox;

const FOLDER: Question =
    Question { title: "Save the images in the folder", verb: "Save", wanted: Wanted::Folder, extensions: &[] };

pub struct Images {
    /// As they were last chosen, for a material that has had no images saved.
    format: Format,
    folder: Option<PathBuf>,
    outbox: Outbox<Message>,
}

/// What is to be saved, as far as it has been asked.
#[derive(Clone, Debug)]
pub struct Request {
    tab: u64,
    /// Of the first frame.
    seconds: f64,
    order: Order,
}

#[derive(Clone, Debug)]
pub enum Message {
    Ask {
        tab: u64,
        seconds: f64,
    },
    Ordered(Request),
    Placed(Request, PathBuf),
    /// Writes the files, whatever is in their place.
    Replace(Request, PathBuf),
    Finished(u64, Result<Receipt, Diagnostic>),
    Cancelled,
}

pub enum Event {
    Ask(Prompt<Message>),
    /// The files are in the tab's receipt.
    Saved,
}

impl Images {
    pub fn new(outbox: Outbox<Message>) -> Self {
        Self { format: Format::default(), folder: None, outbox }
    }

    pub fn update(&mut self, message: Message, context: Context) -> Option<Event> {
        match message {
            Message::Ask { tab, seconds } => {
                let dialog = dialog(context.tabs.get(tab)?, self.format)?;
                let ordered = move |order| Message::Ordered(Request { tab, seconds, order });
                return Some(Event::Ask(Prompt::Images(dialog, Box::new(ordered))));
            }
            Message::Ordered(request) => {
                self.format = request.order.format;
                let before = context.tabs.get(request.tab)?.project.images.as_ref();
                let folder = before.map(|before| before.folder.clone()).or(self.folder.clone());
                let placed = move |folder| Message::Placed(request.clone(), folder);
                return Some(Event::Ask(Prompt::path(FOLDER, folder, placed)));
            }
            Message::Placed(request, folder) => {
                self.folder = Some(folder.clone());
                let (files, settings) = request.files(&folder);
                let taken: Vec<_> =
                    files.iter().flat_map(|file| file.paths(&settings)).filter(|it| it.exists()).collect();
                if !taken.is_empty() {
                    return Some(Event::Ask(ask_to_replace(request, folder, &taken)));
                }
                self.start(&request, folder, context);
            }
            Message::Replace(request, folder) => self.start(&request, folder, context),
            Message::Finished(tab, Ok(receipt)) => {
                context.status.tell(&receipt.summary);
                context.tabs.get_mut(tab)?.receipt = Some(receipt);
                return Some(Event::Saved);
            }
            Message::Finished(_, Err(error)) => {
                return Some(Event::Ask(Prompt::Alert { title: "No image was saved", error }));
            }
            Message::Cancelled => context.status.refuse("No image was saved."),
        }
        None
    }

    fn start(&self, request: &Request, folder: PathBuf, context: Context) {
        let Some(tab) = context.tabs.get_mut(request.tab) else { return };
        tab.project.images = Some(Box::new(request.to_remember(tab, &folder)));
        let (id, (files, settings)) = (tab.id(), request.files(&folder));
        let (document, loader) = (tab.shared.clone(), Arc::clone(context.loader));
        let job = context.status.begin(format!("Saving images of {}", tab.title()));
        self.outbox.spawn_job(Some(job.clone()), move || match save(&document, &loader, &files, &settings, &job) {
            Err(_) if job.cancel.is_cancelled() => Message::Cancelled,
            saved => Message::Finished(id, saved.map(|paths| receipt(folder, &paths))),
        });
    }
}

impl Request {
    fn to_remember(&self, tab: &Tab, folder: &Path) -> SavedImages {
        let Order { name, subjects, format, height } = &self.order;
        let maps = tab.built.iter().flat_map(|built| Subject::outputs_of(&built.loaded)).chain(height.clone());
        let nodes = subjects.iter().filter(|subject| matches!(subject, Subject::Node(_)));
        SavedImages {
            name: name.clone(),
            maps: maps.map(|map| (map.name().to_owned(), subjects.contains(&map))).collect(),
            nodes: nodes.map(|node| node.name().to_owned()).collect(),
            format: *format,
            folder: folder.to_owned(),
        }
    }

    /// Each has the name that was given, and that of what it shows: `wall_normal.png`.
    fn files(&self, folder: &Path) -> (Vec<ImageFile>, ImageSettings) {
        let Order { name, subjects, format, height } = &self.order;
        let is_height = |subject: &Subject| height.as_ref() == Some(subject);
        let own_name = |subject: &Subject| if is_height(subject) { "height" } else { subject.name() }.to_owned();
        let mut files = Vec::new();
        for subject in subjects {
            let is_namesake = |other: &Subject| other != subject && own_name(other) == own_name(subject);
            let is_node = matches!(subject, Subject::Node(_)) && !is_height(subject);
            let kind = if is_node && subjects.iter().any(is_namesake) { "node_" } else { "" };
            let name = portable_name(&format!("{name}_{kind}{}.{}", own_name(subject), format.ending()));
            files.push(ImageFile { subject: subject.clone(), path: folder.join(name) });
        }
        let settings = ImageSettings {
            size: format.size,
            frames: if format.motion == Motion::Still { 1 } else { format.frames },
            fps: format.fps.into(),
            frame_files: if format.motion == Motion::Numbered { FrameFiles::Numbered } else { FrameFiles::Sheet },
            scene: Scene::default().at(self.seconds),
            ..ImageSettings::default()
        };
        (files, settings)
    }
}

/// A node that is previewed is ticked alone. Else what was saved last time is, or the maps that the surface uses.
/// The selected nodes are listed too. `None` until the material has been compiled.
fn dialog(tab: &Tab, format: Format) -> Option<ImagesDialog> {
    let (previewed, before) = (tab.setup.node.as_ref(), tab.project.images.as_ref());
    let is_ticked = |id: &Arc<str>| match previewed {
        Some(previewed) => previewed == id,
        None => before.is_some_and(|before| before.nodes.iter().any(|saved| **saved == **id)),
    };
    let height = height_of(tab.document());
    let is_listed = |id: &str| id == OUTPUT || Some(id) == height;
    let cards = tab.diagram.cards.iter().filter(|card| !card.outputs.is_empty() && !is_listed(&card.id));
    let (selected, others): (Vec<_>, Vec<_>) =
        cards.map(|card| &card.id).partition(|id| tab.selection.contains(*id) || is_ticked(id));
    let (surface, output) = (tab.document().surface(), tab.document().node(OUTPUT)?);
    let uses_alpha =
        output.fields.get("alpha").is_some() || surface.alpha_cutoff > 0.0 || surface.blend != Surface::default().blend;
    let mut subjects = Vec::new();
    let height = height.map(|link| Subject::Node(link.to_owned()));
    for map in Subject::outputs_of(&tab.built.as_ref()?.loaded).into_iter().chain(height.clone()) {
        let is_used = uses_alpha || map != Subject::Output(Output::Alpha);
        let was_wanted = before.and_then(|before| before.maps.get(map.name()).copied());
        let is_ticked = previewed.map_or(was_wanted.unwrap_or(is_used), |id| map == Subject::Node(id.to_string()));
        subjects.push((map, is_ticked));
    }
    subjects.extend(selected.into_iter().map(|id| (Subject::Node(id.to_string()), is_ticked(id))));
    let mut nodes: Vec<_> = others.iter().map(|id| id.to_string()).collect();
    nodes.sort();
    let (name, format) = before.map_or((tab.title(), format), |before| (before.name.clone(), before.format));
    Some(ImagesDialog { name, subjects, height, nodes, format })
}

/// The link to the height that the output's `normal` is made from, if it is made from one.
fn height_of(document: &Document) -> Option<&str> {
    let link = |node: &str, port: &str| document.node(node)?.fields.get(port)?.as_text();
    link(Link::parse(link(OUTPUT, "normal")?).node, "height")
}

fn ask_to_replace(request: Request, folder: PathBuf, taken: &[PathBuf]) -> Prompt<Message> {
    let detail = match taken.len() - 1 {
        0 => format!("{} already exists.", taken[0].display()),
        more => format!("{} and {more} more already exist.", taken[0].display()),
    };
    let answers =
        vec![("Replace", Message::Replace(request.clone(), folder)), ("Another folder…", Message::Ordered(request))];
    Prompt::Question { title: "Replace the images?".to_owned(), detail, answers }
}

/// Runs on a thread of its own.
fn save(
    document: &Document,
    loader: &Loader,
    files: &[ImageFile],
    settings: &ImageSettings,
    job: &Job,
) -> Result<Vec<PathBuf>, Diagnostic> {
    let (loaded, mut renderer) =
        (loader.load_while(document, &|| !job.cancel.is_cancelled()), Renderer::new(Device::Auto)?);
    save_images(document, &loaded, files, settings, &mut renderer, &|done, steps| job.advance(done, steps))
}

fn receipt(folder: PathBuf, paths: &[PathBuf]) -> Receipt {
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let summary = format!("Saved {} in {}.", widget::count(paths.len(), "image", "images"), folder.display());
    Receipt::of_files(summary, folder, &paths.iter().map(name).collect::<Vec<_>>())
}
