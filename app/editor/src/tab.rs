//! One open material: its history, its place on the canvas, and what the workers have said about it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fourpass_graph::{Compiled, Diagnostic, Document, EditError, History, Node, Severity};
use fourpass_passes::Cancel;
use fourpass_render::Mesh;
use fourpass_workshop::ExportSettings;
use iced::advanced::image::Handle;
use iced::{Point, Rectangle, Size};

use crate::advice::{Remedy, is_about_rival};
use crate::canvas::camera::Camera;
use crate::canvas::card::READABLE;
use crate::canvas::diagram::{Card, Diagram, Shape};
use crate::canvas::{Marks, Selection, Thumbnails};
use crate::edit::placing::position;
use crate::exports::Receipt;
use crate::preview::{Lighting, PreviewSetup};
use crate::store::material::{Parsed, Positions};
use crate::store::project::{MeshChoice, Project};
use crate::store::settings::Settings;
use crate::subgraphs::Entrance;
use crate::widget::prose;
use crate::worker::Stamp;
use crate::worker::fitting::Reading;
use crate::worker::offers::Offer;
use crate::worker::picture::{Built, Model};
use crate::worker::thumbnails::Images;

/// How a change enters the history.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    /// Of values or wires. A file with no layout stays without one.
    Value,
    /// The same, but one step with all others until the gesture ends.
    Drag,
    /// Of which nodes there are, or where.
    Layout,
}

pub struct Tab {
    pub stamp: Stamp,
    history: History,
    /// The current document, for workers.
    pub shared: Arc<Document>,
    pub is_dragging: bool,
    positions: Positions,

    /// `None` until a new material, or the copy of a sample, is saved.
    pub file: Option<PathBuf>,
    /// What `file` held when it was last read or written.
    pub on_disk: Option<Arc<str>>,
    /// The revision that needs no saving.
    pub saved: Option<u64>,
    pub is_saving: bool,
    /// Why `file` cannot be read just now.
    pub disk_error: Option<Diagnostic>,
    /// A newer `file`, while the user chooses between it and their own edits.
    pub disk_version: Option<Parsed>,
    pub project: Project,
    /// Why the project's mesh file could not be read.
    pub mesh_error: Option<Diagnostic>,

    pub diagram: Diagram,
    pub camera: Camera,
    /// Whether the camera still follows the window's size, because nobody has touched it.
    pub is_auto_framed: bool,
    pub selection: Selection,
    /// The nodes that show all their rows.
    unfolded: Selection,
    /// Set if it was opened as the subgraph of another tab.
    pub entrance: Option<Entrance>,
    pub setup: PreviewSetup,
    /// While it is shown in a model: the parts that wear it, and their file. Fits and exports then use those.
    pub worn_on: Option<(Arc<Mesh>, PathBuf)>,
    /// While it is a material of one of the game's own models or levels. Export then writes that.
    exports_with_model: bool,

    pub built: Option<Built>,
    pub reading: Option<Arc<Reading>>,
    /// Of the reading's offers, each with its method.
    pub offer_pictures: Vec<(String, Handle)>,
    /// What the last export had to say.
    pub export_notes: Vec<Diagnostic>,
    /// What the last export wrote.
    pub receipt: Option<Receipt>,
    pub problems: Vec<Diagnostic>,
    pub marks: Marks,
    pub thumbnails: Thumbnails,
    pub images: Images,
}

impl Tab {
    pub fn new(id: u64, document: Document, positions: Positions) -> Self {
        let mut tab = Self {
            stamp: Stamp { tab: id, version: 0 },
            shared: Arc::new(document.clone()),
            history: History::new(document),
            is_dragging: false,
            positions,
            file: None,
            on_disk: None,
            saved: Some(0),
            is_saving: false,
            disk_error: None,
            disk_version: None,
            project: Project::default(),
            mesh_error: None,
            diagram: Diagram::default(),
            camera: Camera { centre: Point::ORIGIN, zoom: 1.0 },
            is_auto_framed: true,
            selection: Selection::new(),
            unfolded: Selection::new(),
            entrance: None,
            setup: PreviewSetup::default(),
            worn_on: None,
            exports_with_model: false,
            built: None,
            reading: None,
            offer_pictures: Vec::new(),
            export_notes: Vec::new(),
            receipt: None,
            problems: Vec::new(),
            marks: Marks::default(),
            thumbnails: Thumbnails::new(),
            images: Images::new(),
        };
        tab.redraw();
        tab
    }

    pub fn id(&self) -> u64 {
        self.stamp.tab
    }

    pub fn document(&self) -> &Document {
        self.history.document()
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn compiled(&self) -> Option<&Compiled> {
        self.built.as_ref().map(|built| &built.loaded.compiled)
    }

    pub fn title(&self) -> String {
        let name = self.file.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy());
        name.map_or(self.document().stem().to_owned(), |name| {
            name.trim_end_matches(crate::store::material::EXTENSION).to_owned()
        })
    }

    /// The folder that new paths are written relative to. Until there is one, they are absolute.
    pub fn folder(&self) -> Option<&Path> {
        self.file.as_ref().filter(|file| self.document().path.as_ref() == Some(file))?.parent()
    }

    pub fn is_edited(&self) -> bool {
        self.saved != Some(self.history.revision())
    }

    /// Whether closing it would lose something.
    pub fn is_unsaved(&self) -> bool {
        self.is_edited() || self.disk_error.is_some()
    }

    /// The selected node, if there is just one.
    pub fn selected(&self) -> Option<&Node> {
        self.document().node(self.selection.first().filter(|_| self.selection.len() == 1)?)
    }

    /// Its card, if it has an output.
    pub fn selected_source(&self) -> Option<&Card> {
        self.diagram.card(&self.selected()?.id).filter(|card| !card.outputs.is_empty())
    }

    /// Whether a node's picture is a pattern of greys, as a height is that has been through a filter.
    pub fn is_grey(&self, id: &str) -> bool {
        let Some(Handle::Rgba { pixels, .. }) = self.thumbnails.get(id) else { return false };
        let pixels = pixels.as_chunks::<4>().0;
        pixels.iter().all(|[red, green, blue, _]| red == green && green == blue)
            && pixels.iter().any(|it| *it != pixels[0])
    }

    /// The document with every node where the canvas shows it.
    pub fn laid_out(&self) -> Document {
        let mut document = self.document().clone();
        for node in self.document().nodes().filter(|node| node.position.is_none()) {
            _ = document.place(&node.id, self.positions.get(&node.id).copied().unwrap_or_default());
        }
        for Card { id, bounds, shape, .. } in self.diagram.cards.iter().filter(|card| card.is_pushed) {
            _ = document.place(id, position(bounds.position()));
            if *shape == Shape::Frame {
                _ = document.set(id, "size", position(Point::new(bounds.width, bounds.height)));
            }
        }
        document
    }

    /// For an export that is only looked at, until it is given a destination. `None` without a game.
    pub fn export_settings(&self, settings: &Settings, cancel: Cancel) -> Option<ExportSettings> {
        let mut export = self.project.export_settings(settings, cancel)?;
        match &self.worn_on {
            // A game file has meshes of its own.
            _ if self.project.game_file().is_some() => {}
            Some((mesh, file)) => export.use_mesh(mesh.clone(), Some(file)),
            None => export.use_mesh(self.setup.model().scene().mesh, self.project.mesh.file()),
        }
        Some(export)
    }

    /// The preview shows `model`, and fits and exports use it.
    pub fn set_mesh(&mut self, choice: MeshChoice, model: Model) {
        (self.project.mesh, self.mesh_error) = (choice, None);
        self.setup.show_on(model);
        self.invalidate();
    }

    pub fn exports_with_model(&self) -> bool {
        self.exports_with_model
    }

    pub fn take_off(&mut self) {
        self.wear(None, false);
    }

    /// See [`Self::worn_on`].
    pub fn wear(&mut self, worn_on: Option<(Arc<Mesh>, PathBuf)>, exports_with_model: bool) {
        if std::mem::replace(&mut self.exports_with_model, exports_with_model) != exports_with_model {
            self.list_problems();
        }
        let address = |worn_on: &Option<(Arc<Mesh>, PathBuf)>| worn_on.as_ref().map(|(mesh, _)| Arc::as_ptr(mesh));
        if address(&self.worn_on) != address(&worn_on) {
            self.worn_on = worn_on;
            self.invalidate();
        }
    }

    pub fn set_lighting(&mut self, lighting: Lighting) {
        self.project.set_lighting(lighting);
        self.setup.lighting = lighting;
    }

    pub fn set_target(&mut self, target: Option<&str>) {
        if self.project.target.as_deref() != target {
            (self.project.target, self.reading, self.setup.pass) = (target.map(str::to_owned), None, None);
            self.invalidate();
            self.list_problems();
        }
    }

    /// The method of the approximation that the material accepts for its game.
    pub fn accepted(&self) -> Option<String> {
        fourpass_workshop::accepted_method(self.document(), self.project.game()?)
    }

    /// Accepts the approximation of this method for its game, or with `None` takes that back. It is a step to undo.
    pub fn accept(&mut self, method: Option<&str>) {
        let Some(game) = self.project.game() else { return };
        let shape = match &self.project.mesh {
            MeshChoice::Shape(word) if self.project.game_file().is_none() && self.worn_on.is_none() => {
                Some(word.clone())
            }
            _ => None,
        };
        _ = self.edit(Change::Value, |document| {
            fourpass_workshop::accept_method(document, game, method, shape.as_deref());
            Ok(())
        });
    }

    pub fn offers(&self) -> &[Offer] {
        self.reading.as_ref().map_or(&[], |reading| &reading.offers)
    }

    /// The offer that exports take. If the accepted method is no longer on offer, the search takes another.
    pub fn accepted_offer(&self) -> Option<&Offer> {
        let named = |method: &str| self.offers().iter().find(|offer| offer.method == method);
        let taken = || named(&self.reading.as_ref()?.fit.as_ref()?.approximation.as_ref()?.method());
        named(&self.accepted()?).or_else(taken)
    }

    /// Whether the meter has caught up with the last edit.
    pub fn is_measured(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.stamp == self.stamp)
    }

    pub fn awaits_a_choice_of_fit(&self) -> bool {
        self.is_measured() && self.reading.as_ref().is_some_and(|reading| !reading.fits && !reading.offers.is_empty())
    }

    /// The warning that the game will draw another file's material instead, and that file.
    pub fn rival(&self) -> Option<(&Diagnostic, PathBuf)> {
        self.problems.iter().find_map(|said| match Remedy::of(said)? {
            Remedy::ExportInto(file) if self.project.game_file() != Some(&file) => Some((said, file)),
            _ => None,
        })
    }

    /// A change that changes nothing leaves no step to undo.
    pub fn edit<T>(
        &mut self,
        kind: Change,
        change: impl FnOnce(&mut Document) -> Result<T, EditError>,
    ) -> Result<T, EditError> {
        let before = if kind == Change::Layout { self.laid_out() } else { self.document().clone() };
        let mut after = before.clone();
        let result = change(&mut after)?;
        if !is_alike(&before, &after, |a, b| a.position == b.position) {
            self.commit(after, kind == Change::Drag);
        }
        Ok(result)
    }

    /// Makes a change that follows from one in another file, in every step: an undo here cannot take that one back.
    /// Returns whether the present step has changed.
    pub fn follow_edit(&mut self, change: impl FnMut(&mut Document) -> bool) -> bool {
        let revision = self.history.revision();
        self.history.rewrite(change);
        let has_changed = self.history.revision() != revision;
        if has_changed {
            self.follow_history();
        }
        has_changed
    }

    /// Replaces the document by one that means the same. That is no edit.
    pub fn amend(&mut self, document: Document) {
        self.history.amend(document);
        self.follow_history();
    }

    fn commit(&mut self, document: Document, is_drag: bool) {
        let replace = |current: &mut Document| Ok::<_, std::convert::Infallible>(std::mem::replace(current, document));
        let Ok(_) = if is_drag { self.history.gesture(replace) } else { self.history.edit(replace) };
        (self.is_dragging, self.is_auto_framed) = (is_drag, false);
        self.follow_history();
    }

    pub fn end_drag(&mut self) {
        self.history.end_gesture();
        self.is_dragging = false;
    }

    /// Takes back what the drag in progress has changed.
    pub fn abandon_drag(&mut self) {
        if std::mem::take(&mut self.is_dragging) {
            self.undo();
        }
    }

    /// Unfolds these nodes, unless they all are unfolded.
    pub fn toggle_folds(&mut self, ids: &Selection) {
        if ids.is_subset(&self.unfolded) {
            self.unfolded.retain(|id| !ids.contains(id));
        } else {
            self.unfolded.extend(ids.iter().cloned());
        }
        self.redraw();
    }

    pub fn undo(&mut self) {
        self.history.undo();
        self.follow_history();
    }

    pub fn redo(&mut self) {
        self.history.redo();
        self.follow_history();
    }

    /// Takes what is now on the disk, as one step to undo.
    pub fn reload(&mut self, parsed: Parsed) {
        if parsed.positions.keys().any(|id| !self.positions.contains_key(id)) {
            self.positions.extend(parsed.positions);
        }
        self.commit(parsed.document, false);
        (self.on_disk, self.saved, self.disk_version) = (Some(parsed.text), Some(self.history.revision()), None);
    }

    /// Keeps the user's version, with the disk's one step behind it in the history.
    pub fn overrule(&mut self, parsed: Parsed) {
        let mine = self.document().clone();
        self.reload(parsed);
        self.commit(mine, false);
    }

    /// Notes a finished save of `revision`. `written` differs from it if the material has moved.
    pub fn mark_saved(&mut self, revision: u64, written: Document, text: Arc<str>) {
        (self.file, self.on_disk, self.saved) = (written.path.clone(), Some(text), Some(revision));
        (self.disk_error, self.disk_version) = (None, None);
        if revision == self.history.revision() {
            self.amend(written);
        }
        self.list_problems();
    }

    /// Has the workers load it again, for when a file that it uses has changed.
    pub fn invalidate(&mut self) {
        self.stamp.version += 1;
        self.export_notes.clear();
    }

    fn follow_history(&mut self) {
        if !is_alike(&self.shared, self.history.document(), |_, _| true) {
            self.invalidate();
        }
        self.shared = Arc::new(self.document().clone());
        let exists = |id: &Arc<str>| self.shared.node(id).is_some();
        self.selection.retain(exists);
        self.unfolded.retain(exists);
        self.thumbnails.retain(|id, _| exists(id));
        self.setup.node.take_if(|id| !exists(id));
        self.redraw();
    }

    fn redraw(&mut self) {
        let place = |node: &Node| {
            let [x, y] = node.position.or_else(|| self.positions.get(&node.id).copied()).unwrap_or_default();
            Point::new(x.clamp(-1e7, 1e7) as f32, y.clamp(-1e7, 1e7) as f32)
        };
        let nodes = self.document().nodes().map(|node| (node, place(node)));
        self.diagram = Diagram::new(nodes, self.compiled(), &self.unfolded);
    }

    pub fn take_build(&mut self, built: Built) {
        self.built = Some(built);
        self.redraw();
        self.list_problems();
    }

    /// Gathers the problems from every source, worst first, and marks their nodes.
    pub fn list_problems(&mut self) {
        let own = self
            .built
            .iter()
            .flat_map(|built| &built.loaded.diagnostics)
            .chain(&self.disk_error)
            .chain(&self.mesh_error)
            .cloned();
        // That one game cannot draw it is no fault in the material.
        let misfits = self.reading.iter().flat_map(|reading| reading.diagnostics.clone()).map(|mut said| {
            said.severity = if said.is_error() { Severity::Warning } else { said.severity };
            said
        });
        let mut seen = std::collections::HashSet::new();
        // The model's export changes the game's own script, so that script is no rival.
        let applies = |said: &Diagnostic| !self.exports_with_model || !is_about_rival(said);
        let all = own.chain(misfits).chain(self.export_notes.clone()).filter(applies);
        self.problems = all.filter(|said| seen.insert((said.node.clone(), said.message.clone()))).collect();
        self.problems.sort_by_key(|said| said.severity as u8);

        self.marks = Marks::default();
        for said in self.problems.iter().rev().filter(|said| said.severity != Severity::Note) {
            // The meter says that it does not fit; the little room under a node goes to the reason.
            let misfit = said.message.strip_prefix("does not fit ").and_then(|rest| rest.split_once(": "));
            let reason = misfit.map_or(&*said.message, |(_, reason)| reason);
            self.marks.problems.extend(said.node.clone().map(|node| (node, (said.severity, prose(reason)))));
        }
        let passes = self.reading.iter().filter_map(|reading| reading.fit.as_ref()).flat_map(|fit| &fit.stack.passes);
        for (index, pass) in passes.enumerate() {
            pass.nodes.iter().for_each(|id| self.marks.passes.entry(id.clone()).or_default().push(index));
        }
    }

    pub fn frame(&mut self, canvas: Size, keep: impl Fn(&Card) -> bool) {
        // A lone output goes to the right, to leave room for what will feed it.
        let room = if self.diagram.cards.len() == 1 { (canvas.width - 280.0).max(0.0) } else { 0.0 };
        if let Some(area) = self.diagram.extent(keep) {
            self.camera = Camera::framing(Rectangle { x: area.x - room, width: area.width + room, ..area }, canvas);
        }
    }

    /// The canvas has changed, as when the drawer opens. What was seen whole stays so, as far as it can be read.
    pub fn keep_in_sight(&mut self, before: Rectangle, after: Rectangle) {
        let visible = self.camera.on(before).visible();
        if let Some(seen) = self.diagram.extent(|card| card.bounds.is_within(&visible))
            && !seen.is_within(&self.camera.on(after).visible())
        {
            let whole = self.camera.taking_in(seen, after.size());
            // Values that could be read matter more than the outermost nodes.
            let least = if self.camera.zoom >= READABLE { READABLE } else { 0.0 };
            self.camera = Camera { zoom: whole.zoom.max(least), ..whole };
        }
    }
}

/// Whether two documents mean the same, and `also` holds for each pair of nodes.
fn is_alike(a: &Document, b: &Document, also: impl Fn(&Node, &Node) -> bool) -> bool {
    let same = |(a, b): (&Node, &Node)| {
        std::ptr::eq(a, b) || (a.id == b.id && a.kind == b.kind && a.fields == b.fields && also(a, b))
    };
    a.path == b.path && a.header == b.header && a.nodes().len() == b.nodes().len() && a.nodes().zip(b.nodes()).all(same)
}
