//! An editor with no window. `iced_test::Simulator` forgets drags and focus at every message, so this keeps the
//! interface's state itself and uses `iced_test`'s runtime, selectors and events.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fourpass_graph::{Document, OUTPUT, Value};
use iced::advanced::renderer::Headless;
use iced::advanced::widget::operation::{self, Operation, Outcome};
use iced::futures::channel::mpsc::UnboundedReceiver;
use iced::futures::executor::{block_on, block_on_stream};
use iced::keyboard::{self, Key, Modifiers, key::Named};
use iced::mouse::{self, Button, Cursor};
use iced::{Event, Point, Rectangle, Renderer, Vector, window};
use iced_test::runtime::user_interface::{Cache, UserInterface};
use iced_test::runtime::{Action, clipboard, task};
use iced_test::{Selector, simulator};
use tempfile::TempDir;

use crate::app::{Editor, Message, WINDOW};
use crate::canvas::diagram::Card;
use crate::store::Folders;
use crate::tab::Tab;
use crate::theme;
use crate::worker::fitting::Reading;

/// No game draws these moving rings exactly.
pub const UNFIT: &str = r#"Material(version: 1, nodes: { "rings": Expression(formula: "sin(9 * length(uv) - time)") },
    output: (color: "rings"))"#;
/// Four nodes, of which `spare` has no wires.
pub const GRAPH: &str = r#"Material(
    version: 1,
    nodes: {
        // The warm half.
        "tint": Add(a: (0.8, 0.4, 0.0), b: 0.0),
        "pulse": Wave(x: 0.25, amplitude: 0.5),
        "mixed": Blend(base: "tint", layer: (0.0, 0.0, 0.8), opacity: "pulse"),
        "spare": Multiply(b: 0.5),
    },
    output: (color: "mixed"),
    layout: { "tint": (0, 0), "pulse": (0, 200), "mixed": (260, 60), "spare": (260, 330), ".output": (640, 40) },
)
"#;
/// What it shows: halfway from the tint to the blue.
pub const GRAPH_COLOR: [u8; 3] = [102, 51, 102];

pub struct Session {
    pub editor: Editor,
    reports: UnboundedReceiver<Message>,
    renderer: Renderer,
    cache: Cache,
    cursor: Point,
    pub clipboard: Option<String>,
    pub has_exited: bool,
    home: TempDir,
}

fn folders(home: &Path) -> Folders {
    Folders { config: home.join("config"), data: home.join("data") }
}

impl Session {
    /// On `work/test.mat.ron`, which holds `text`.
    pub fn on(text: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join("work/test.mat.ron");
        fourpass_graph::fs::write(&file, text.as_bytes()).unwrap();
        Self::start(home, vec![file])
    }

    pub fn start(home: TempDir, files: Vec<PathBuf>) -> Self {
        let (editor, reports) = Editor::with_reports(files, None, folders(home.path()));
        let renderer = block_on(Renderer::new(theme::FONT, theme::BODY.into(), Some("tiny-skia"))).unwrap();
        let (cache, cursor) = (Cache::default(), Point::ORIGIN);
        let mut session = Self { editor, reports, renderer, cache, cursor, clipboard: None, has_exited: false, home };
        session.until("the first build", |session| {
            session.editor.tabs.shows_model() || session.editor.tabs.front().is_some_and(|tab| tab.built.is_some())
        });
        session
    }

    /// Ends the editor as a kill would, unless it has exited, and starts another in the same home.
    pub fn restart(self) -> Self {
        let Self { editor, home, .. } = self;
        drop(editor);
        // A real kill lets go of the autosave's lock at once. Here its thread has to end first.
        let entries = std::fs::read_dir(folders(home.path()).data.join("recovery")).into_iter().flatten().flatten();
        for lock in entries.map(|entry| entry.path()).filter(|file| fourpass_graph::fs::has_extension(file, &["lock"]))
        {
            std::fs::File::open(lock).unwrap().lock().unwrap();
        }
        Self::start(home, Vec::new())
    }

    pub fn open(&mut self, name: &str) {
        let count = self.editor.tabs.all().len();
        self.send(Message::open(self.path(name)));
        self.until("the tab", |session| session.editor.tabs.all().len() > count);
    }

    /// Runs a command from the palette.
    pub fn command(&mut self, label: &str) {
        self.press("Ctrl+P");
        self.enter(label);
    }

    /// Waits for the meter to have tried the export of the material as it is now.
    pub fn measured(&mut self) -> Arc<Reading> {
        self.until("the trial export", |session| {
            let reading = session.tab().reading.as_ref().filter(|reading| reading.stamp == session.tab().stamp);
            reading.is_some_and(|reading| reading.trial.is_some() || !(reading.fits || reading.is_searching))
        });
        self.tab().reading.clone().unwrap()
    }

    /// Does something that starts an export, and waits for the end of that.
    pub fn exports(&mut self, start: impl FnOnce(&mut Self)) {
        self.editor.status.clear();
        start(self);
        self.until("the export", |session| session.said().to_lowercase().contains("exported"));
    }

    /// Lets the workers report until this text is in the window.
    #[track_caller]
    pub fn until_shown(&mut self, text: &str) {
        let start = Instant::now();
        while self.find(text).is_none() {
            assert!(start.elapsed() < Duration::from_secs(60), "no {text:?} in {:?}", self.texts());
            self.reports_in(Duration::from_millis(5));
            self.events([]);
        }
    }

    /// Every text in the window.
    pub fn texts(&mut self) -> Vec<String> {
        struct Texts(Vec<String>);
        impl Operation for Texts {
            fn traverse(&mut self, operate: &mut dyn FnMut(&mut dyn Operation)) {
                operate(self);
            }

            fn text(&mut self, _: Option<&iced::widget::Id>, _: Rectangle, text: &str) {
                self.0.push(text.to_owned());
            }
        }
        let mut texts = Texts(Vec::new());
        self.with_interface(|interface, renderer| interface.operate(renderer, &mut texts));
        texts.0
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        fourpass_graph::fs::write(&self.path(name), text.as_bytes()).unwrap();
    }

    pub fn write_image(&self, name: &str, [red, green, blue]: [u8; 3]) -> PathBuf {
        std::fs::create_dir_all(self.path(name).with_file_name("")).unwrap();
        image::RgbaImage::from_pixel(16, 16, image::Rgba([red, green, blue, 255])).save(self.path(name)).unwrap();
        self.path(name)
    }

    fn with_interface<T>(
        &mut self,
        act: impl FnOnce(&mut UserInterface<Message, iced::Theme, Renderer>, &mut Renderer) -> T,
    ) -> T {
        let mut interface =
            UserInterface::build(self.editor.view(), WINDOW, std::mem::take(&mut self.cache), &mut self.renderer);
        let result = act(&mut interface, &mut self.renderer);
        self.cache = interface.into_cache();
        result
    }

    pub fn send(&mut self, message: Message) {
        for action in task::into_stream(self.editor.update(message)).into_iter().flat_map(block_on_stream) {
            match action {
                Action::Output(message) => self.send(message),
                Action::Widget(operation) => {
                    let mut next = Some(operation);
                    while let Some(mut operation) = next.take() {
                        self.with_interface(|interface, renderer| interface.operate(renderer, &mut *operation));
                        if let Outcome::Chain(chained) = operation.finish() {
                            next = Some(chained);
                        }
                    }
                }
                Action::Clipboard(clipboard::Action::Write { contents, .. }) => self.clipboard = Some(contents),
                Action::Clipboard(clipboard::Action::Read { channel, .. }) => {
                    channel.send(self.clipboard.clone()).unwrap()
                }
                Action::Exit => self.has_exited = true,
                _ => {}
            }
        }
    }

    pub fn event(&mut self, event: Event) {
        self.events([event]);
    }

    fn events(&mut self, events: impl IntoIterator<Item = Event>) {
        let (cursor, mut messages) = (Cursor::Available(self.cursor), Vec::new());
        let events: Vec<_> =
            events.into_iter().chain([Event::Window(window::Event::RedrawRequested(Instant::now()))]).collect();
        self.with_interface(|interface, renderer| {
            interface.update(&events, cursor, renderer, &mut iced::advanced::clipboard::Null, &mut messages)
        });
        messages.into_iter().for_each(|message| self.send(message));
    }

    /// Lets the workers report until `is_done`.
    #[track_caller]
    pub fn until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "still waiting for {what}; {:?}", self.said());
            match self.reports.try_recv() {
                Ok(message) => {
                    self.send(message);
                    self.events([]);
                }
                Err(_) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }

    /// How many reports come in this time.
    pub fn reports_in(&mut self, time: Duration) -> usize {
        std::thread::sleep(time);
        let reports: Vec<_> = std::iter::from_fn(|| self.reports.try_recv().ok()).collect();
        reports.into_iter().map(|message| self.send(message)).count()
    }

    /// Waits for the middle of the preview to have this colour, within a step.
    #[track_caller]
    pub fn shows(&mut self, color: [u8; 3]) {
        self.until(&format!("the colour {color:?}"), |session| {
            let frame = session.editor.preview.frame.as_ref().filter(|frame| frame.shot.stamp == session.tab().stamp);
            let Some(iced::widget::image::Handle::Rgba { width, height, pixels, .. }) =
                frame.and_then(|frame| frame.picture.as_ref())
            else {
                return false;
            };
            pixels[4 * (height / 2 * width + width / 2) as usize..]
                .iter()
                .zip(color)
                .all(|(found, wanted)| found.abs_diff(wanted) <= 1)
        });
    }

    /// Draws the window, to show that it can be.
    pub fn draw(&mut self) {
        let style = iced::advanced::renderer::Style { text_color: theme::TEXT };
        let cursor = Cursor::Available(self.cursor);
        self.events([]);
        self.with_interface(|interface, renderer| interface.draw(renderer, &theme::theme(), &style, cursor));
    }

    pub fn point(&mut self, position: Point) {
        self.cursor = position;
        self.event(Event::Mouse(mouse::Event::CursorMoved { position }));
    }

    pub fn hold(&mut self, modifiers: Modifiers) {
        self.event(Event::Keyboard(keyboard::Event::ModifiersChanged(modifiers)));
    }

    pub fn drag_with(&mut self, button: Button, from: Point, to: Point) {
        self.point(from);
        self.event(Event::Mouse(mouse::Event::ButtonPressed(button)));
        (1..=3).filter(|_| from != to).for_each(|step| self.point(from + (to - from) * (step as f32 / 3.0)));
        self.event(Event::Mouse(mouse::Event::ButtonReleased(button)));
    }

    pub fn drag(&mut self, from: Point, to: Point) {
        self.drag_with(Button::Left, from, to);
    }

    pub fn click(&mut self, at: Point) {
        self.drag(at, at);
    }

    /// Both clicks go in one batch, so that a slow machine cannot part them.
    pub fn double_click(&mut self, at: Point) {
        self.point(at);
        self.events(simulator::click().chain(simulator::click()));
    }

    pub fn scroll(&mut self, at: Point, lines: f32) {
        self.point(at);
        self.event(Event::Mouse(mouse::Event::WheelScrolled { delta: mouse::ScrollDelta::Lines { x: 0.0, y: lines } }));
    }

    /// Chords as the shortcut sheet spells them, with blanks between.
    pub fn press(&mut self, chords: &str) {
        use Named::*;
        for chord in chords.split(' ') {
            let name = chord.rsplit('+').next().unwrap();
            let named = [Space, Tab, Enter, Escape, Delete, Home, F1, F2, ArrowDown, PageDown]
                .into_iter()
                .find(|key| format!("{key:?}").ends_with(name) && name.len() > 1);
            let key = named.map_or(Key::Character(name.to_lowercase().into()), Key::Named);
            let held = [("Ctrl+", Modifiers::COMMAND), ("Shift+", Modifiers::SHIFT)]
                .into_iter()
                .filter(|(prefix, _)| chord.contains(prefix));
            let held = held.fold(Modifiers::empty(), |all, (_, one)| all | one);
            let mut event = simulator::press_key(key, None);
            if let Event::Keyboard(keyboard::Event::KeyPressed { modifiers, .. }) = &mut event {
                *modifiers = held;
            }
            self.hold(held);
            self.event(event);
            self.hold(Modifiers::empty());
        }
    }

    pub fn type_in(&mut self, text: &str) {
        self.events(simulator::typewrite(text));
    }

    pub fn enter(&mut self, text: impl AsRef<Path>) {
        self.type_in(text.as_ref().to_str().unwrap());
        self.press("Enter");
    }

    pub fn find(&mut self, text: &str) -> Option<Rectangle> {
        let mut finder = Selector::find(text);
        self.with_interface(|interface, renderer| interface.operate(renderer, &mut operation::black_box(&mut finder)));
        if let Outcome::Some(Some(found)) = finder.finish() { found.visible_bounds() } else { None }
    }

    #[track_caller]
    pub fn click_on(&mut self, text: &str) {
        let bounds = self.find(text).unwrap_or_else(|| panic!("no {text:?} in the window"));
        self.click(bounds.center());
    }

    /// A point on the control beside a label of the inspector.
    #[track_caller]
    pub fn field(&mut self, label: &str) -> Point {
        let bounds = self.find(label).unwrap_or_else(|| panic!("no field {label:?} in view"));
        Point::new(bounds.x + 124.0, bounds.center_y())
    }

    pub fn tab(&self) -> &Tab {
        self.editor.tabs.front().unwrap()
    }

    pub fn document(&self) -> &Document {
        self.tab().document()
    }

    pub fn said(&self) -> &str {
        self.editor.status.text()
    }

    pub fn selection(&self) -> Vec<&str> {
        self.tab().selection.iter().map(|id| &**id).collect()
    }

    pub fn value(&self, id: &str, field: &str) -> Option<Value> {
        self.document().node(id)?.fields.get(field).cloned()
    }

    pub fn link(&self, id: &str, port: &str) -> Option<&str> {
        self.document().node(id)?.fields.get(port)?.as_text()
    }

    pub fn shown(&self) -> Option<&str> {
        self.link(OUTPUT, "color")
    }

    #[track_caller]
    pub fn card(&self, id: &str) -> &Card {
        self.tab().diagram.card(id).unwrap_or_else(|| panic!("no node {id:?}"))
    }

    pub fn screen(&self, point: Point) -> Point {
        self.tab().camera.on(self.editor.tabs.canvas()).screen(point)
    }

    pub fn header(&self, id: &str) -> Point {
        self.screen(self.card(id).bounds.position() + Vector::new(90.0, 14.0))
    }

    pub fn output(&self, id: &str) -> Point {
        self.screen(self.card(id).output_at(0))
    }

    pub fn input(&self, id: &str, port: &str) -> Point {
        self.screen(self.card(id).input_at(self.card(id).inputs.iter().position(|pin| pin.name == port).unwrap()))
    }

    /// Where a node shows a component of a field. The switch that unfolds it has no name.
    #[track_caller]
    pub fn cell(&self, id: &str, field: &str, place: usize) -> Rectangle {
        let row = self.card(id).row(field).unwrap_or_else(|| panic!("{id} does not show {field:?}"));
        self.tab().camera.on(self.editor.tabs.canvas()).screen_rect(self.card(id).in_graph(row.cell(place)))
    }

    #[track_caller]
    pub fn click_cell(&mut self, id: &str, field: &str, place: usize) {
        self.click(self.cell(id, field, place).center());
    }

    /// Drags a node by its title until its middle is at `to`.
    pub fn carry(&mut self, id: &str, to: Point) {
        self.drag(self.header(id), self.header(id) + (to - self.screen(self.card(id).bounds.center())));
    }

    /// The middle of the wire into this input.
    pub fn wire(&self, id: &str, port: &str) -> Point {
        let (from, to) = (self.output(self.link(id, port).unwrap()), self.input(id, port));
        from + (to - from) * 0.5
    }

    /// Empty canvas, below the output of [`GRAPH`].
    pub fn nowhere(&self) -> Point {
        self.screen(Point::new(560.0, 380.0))
    }

    pub fn select(&mut self, ids: &[&str]) {
        self.press("Escape");
        self.hold(Modifiers::SHIFT);
        for id in ids {
            // Two clicks on one spot would be a double click.
            self.click(self.editor.tabs.canvas().position() + Vector::new(3.0, 3.0));
            self.click(self.header(id));
        }
        self.hold(Modifiers::empty());
    }

    /// Asserts that `gesture` changes the material, and that one undo takes all of it back.
    #[track_caller]
    pub fn one_step(&mut self, gesture: impl FnOnce(&mut Self)) {
        let before = self.document().to_text();
        gesture(self);
        let (after, selection) = (self.document().to_text(), self.tab().selection.clone());
        assert_ne!(before, after, "nothing changed; {}", self.said());
        self.press("Ctrl+Z");
        assert_eq!(self.document().to_text(), before);
        self.press("Ctrl+Shift+Z");
        assert_eq!(self.document().to_text(), after);
        self.editor.tabs.front_mut().unwrap().selection = selection;
    }
}
