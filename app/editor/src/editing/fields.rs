//! Setting a node's fields: from the inspector, or from a file dialog.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Field, Fields, Kind, NodeDef, PathKind, Value, parameter_field};

use super::{Event, Message, TabEditor};
use crate::command::Command;
use crate::edit::address::Address;
use crate::edit::parameters::{RESERVED, is_parameter};
use crate::edit::{self, paths};
use crate::inspector;
use crate::popup::Prompt;
use crate::popup::path::{IMAGES, Question, VIDEOS, Wanted};
use crate::tab::Change;
use crate::worker::pixels;

/// The field that lists the images of an animation.
const FRAMES: &str = "frames";

impl TabEditor<'_> {
    pub(super) fn on_field(&mut self, event: inspector::Event) -> Option<Event> {
        use inspector::Event::*;
        match event {
            Set(address, value) => self.edit(Change::Value, |document| address.put(document, value))?,
            Dragged(address, value) => self.edit(Change::Drag, |document| address.put(document, Some(value)))?,
            Released => self.tab.end_drag(),
            Moved { from, to, value } => self.edit(Change::Value, |document| {
                from.put(document, None)?;
                to.put(document, Some(value))
            })?,
            Renamed(id, name)
                if RESERVED.contains(&&*parameter_field(&name)) && is_parameter(self.tab.document().node(&id)?) =>
            {
                let field = parameter_field(&name);
                self.status.refuse(format_args!("A subgraph has a field “{field}” of its own. Choose another name."));
            }
            Renamed(id, name) => {
                // In a link, a dot comes between the node and its output.
                let name = name.replace(". ", " ").replace('.', "_");
                let was_selected = self.tab.selection.contains(&id);
                self.edit(Change::Layout, |document| document.rename(&id, &name))?;
                // The old name stays among those that are saved as images, for an undo.
                if let Some(images) = &mut self.tab.project.images
                    && images.nodes.iter().any(|saved| **saved == *id)
                {
                    images.nodes.push(name.clone());
                }
                self.tab.selection.extend(was_selected.then(|| name.into()));
            }
            Refused(reason) => self.status.refuse(reason),
            Jumped(id) => self.select([id]),
            Browsed(address, kind) => return Some(self.browse(address, kind)),
            Viewed(file) => {
                let swatch = self.tab.images.get(&file)?;
                let (width, height) = swatch.texture.size();
                let title = format!("{}   {width} × {height}", file.file_name()?.display());
                let picture = pixels::reduced(&swatch.texture, swatch.layer, 1024);
                return Some(Event::Ask(Prompt::Image { title, picture }));
            }
            Reloaded => return Some(Event::Command(Command::ReloadImages)),
        }
        None
    }

    /// A new node that is nothing without its file or its text asks for that at once.
    pub(super) fn ask_for_first_field(&self, id: Arc<str>, kind: &NodeDef) -> Option<Event> {
        match kind.fields.first()? {
            &Field { name, kind: Kind::Path(path), .. } => Some(self.browse(Address::new(Some(id), name), path)),
            Field { name: FRAMES, .. } => {
                Some(self.browse(Address::new(Some(id), FRAMES).item(0).field("image"), PathKind::Image))
            }
            Field { kind: Kind::Text, .. } => Some(Event::Focus(inspector::TEXT_ID)),
            _ => None,
        }
    }

    fn browse(&self, address: Address, kind: PathKind) -> Event {
        self.ask_for_file(kind, move |file| Message::SetFile(address.clone(), file))
    }

    pub(super) fn ask_for_file(&self, kind: PathKind, action: impl Fn(PathBuf) -> Message + 'static) -> Event {
        let (title, extensions) = match kind {
            PathKind::Video => ("Choose a video", VIDEOS),
            PathKind::Material => ("Choose a material", &["ron"][..]),
            PathKind::Image | PathKind::Game => ("Choose an image", IMAGES),
        };
        let question = Question { title, verb: "Choose", wanted: Wanted::File, extensions };
        Event::Ask(Prompt::path(question, self.editing.image_folder.clone(), action))
    }

    /// A node that still has its first name takes that of its file. A first frame brings those numbered after it.
    pub(super) fn set_file(&mut self, address: &Address, file: &Path) -> Option<()> {
        self.editing.image_folder = file.parent().map(Path::to_owned);
        let node = self.tab.document().node(address.node.as_ref()?)?;
        let id = node.id.clone();
        let unnumbered = id.trim_end_matches(|letter: char| letter == '_' || letter.is_ascii_digit());
        let is_first_file = node.fields.get(&address.field).is_none();
        let renames = is_first_file && unnumbered == edit::id_for(&node.kind);
        let folder = self.tab.folder();
        let (address, value) = if is_first_file && address.field == FRAMES {
            let frame = |file: PathBuf| Value::from(Fields::new().with("image", paths::written(&file, folder)));
            (&Address::new(Some(id.clone()), FRAMES), Value::List(paths::sequence(file).map(frame).collect()))
        } else {
            (address, paths::written(file, folder).into())
        };
        let id = self.edit(if renames { Change::Layout } else { Change::Value }, |document| {
            address.put(document, Some(value))?;
            if !renames {
                return Ok(id.to_string());
            }
            let name = document.unique_id(&paths::stem(file));
            document.rename(&id, &name).map(|()| name)
        })?;
        self.select([id]);
        Some(())
    }
}
