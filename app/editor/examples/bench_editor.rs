//! Times the real window: the start, a rewire, and panning a large graph.
//!
//! `xvfb-run -a -s '-screen 0 1280x720x24' cargo run --release -p fourpass-editor --example bench_editor`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use fourpass_editor::{Editor, Folders, Message};
use fourpass_graph::{Document, Fields, OUTPUT, Value};
use iced::{Subscription, Task, Vector, window};

const REWIRES: usize = 15;
const FRAMES: usize = 80;

/// Four shifted images under a chain of blends, in rows of 40.
fn material(folder: &Path, nodes: usize) -> PathBuf {
    let mut document = Document::new(fourpass_nodes::library());
    let mut ids = Vec::new();
    for layer in 0..4u32 {
        let texel = |x: u32, y: u32| image::Rgba([(x * (layer + 1)) as u8, (y * 3) as u8, (x ^ y) as u8, 255]);
        image::RgbaImage::from_fn(512, 512, texel)
            .save(folder.join(format!("{layer}.png")))
            .expect("a writable folder");
        let offset = Fields::new().with("offset", [0.1 * f64::from(layer), 0.3]);
        ids.push(document.add(&format!("uv{layer}"), "UvTransform", offset));
        let image = Fields::new().with("image", format!("{layer}.png")).with("uv", format!("uv{layer}"));
        ids.push(document.add(&format!("image{layer}"), "Texmap", image));
    }
    for step in ids.len()..nodes {
        let mode = Value::Word(["Alpha", "Add", "Modulate", "Subtract"][step % 4].to_owned());
        let blend = Fields::new()
            .with("mode", mode)
            .with("base", ids[step - 1].as_str())
            .with("opacity", 0.1 + 0.01 * (step % 9) as f64);
        let layer = if step < 12 { format!("image{}", step % 4) } else { ids[step - 2 - step % 3].clone() };
        ids.push(document.add(&format!("blend{step}"), "Blend", blend.with("layer", layer)));
    }
    document.set(OUTPUT, "color", ids[nodes - 1].as_str()).expect("a chain has no cycle");
    for (place, id) in ids.iter().map(String::as_str).chain([OUTPUT]).enumerate() {
        document.place(id, [(place % 40) as f64 * 224.0, (place / 40) as f64 * 180.0]).expect("the node was added");
    }
    let file = folder.join(format!("chain{nodes}.mat.ron"));
    document.save(&file).expect("a writable folder");
    file
}

enum Step {
    Send(Message),
    /// Lets the workers finish.
    Rest(u64),
    /// Sends the message, if any, and waits until the picture that follows is on the screen.
    Picture(&'static str, Option<Message>),
    Pan(&'static str, Option<f32>),
}

#[derive(Clone, Debug)]
enum Event {
    Editor(Message),
    Presented,
    Rested,
}

struct Bench {
    editor: Editor,
    /// The next is last.
    steps: Vec<Step>,
    since: Instant,
    is_drawn: bool,
    frames: usize,
    /// Each measure, and its times in milliseconds.
    results: Vec<(String, Vec<f64>)>,
}

fn script(small: &Path, large: &Path) -> Vec<Step> {
    let open = |file: &Path| [Step::Send(Message::open(file.to_owned())), Step::Rest(1500)];
    let mut steps = vec![Step::Picture("start to first preview", None), Step::Send(Message::key("P"))];
    steps.extend(open(large));
    steps.push(Step::Pan("pan 1,000 nodes, all in view", None));
    steps.push(Step::Pan("pan 1,000 nodes, zoom 0.5", Some(0.5)));
    steps.push(Step::Pan("pan 1,000 nodes, zoom 1", Some(1.0)));
    steps.extend(Message::square_preview(512.0).map(Step::Send));
    for (name, file) in [("rewire, 1,000 nodes", large), ("rewire, 20 nodes", small)] {
        steps.extend(open(file));
        for round in 0..REWIRES {
            let wire = Message::wire("blend9", "layer", if round % 2 == 0 { "image2" } else { "image1" });
            steps.extend([Step::Picture(name, Some(wire)), Step::Rest(700)]);
        }
    }
    steps.reverse();
    steps
}

impl Bench {
    fn send(&mut self, message: Option<Message>) -> Task<Event> {
        message.map_or_else(Task::none, |message| self.editor.update(message).map(Event::Editor))
    }

    fn record(&mut self, name: String) {
        let milliseconds = self.since.elapsed().as_secs_f64() * 1000.0;
        match self.results.iter_mut().find(|(known, _)| *known == name) {
            Some((_, times)) => times.push(milliseconds),
            None => self.results.push((name, vec![milliseconds])),
        }
    }

    fn next_step(&mut self) -> Task<Event> {
        self.steps.pop();
        (self.since, self.is_drawn, self.frames) = (Instant::now(), false, 0);
        match self.steps.last() {
            Some(Step::Send(message)) => Task::batch([self.send(Some(message.clone())), self.next_step()]),
            Some(Step::Picture(_, message)) => self.send(message.clone()),
            Some(Step::Rest(_) | Step::Pan(..)) => Task::none(),
            None => {
                println!("{:<56}{:>10}{:>10}", "", "median ms", "worst ms");
                for (name, times) in &mut self.results {
                    times.sort_by(f64::total_cmp);
                    println!("{name:<56}{:>10.1}{:>10.1}", times[times.len() / 2], times[times.len() - 1]);
                }
                iced::exit()
            }
        }
    }

    fn update(&mut self, event: Event) -> Task<Event> {
        match (event, self.steps.last()) {
            (Event::Editor(message), _) => {
                let task = self.send(Some(message));
                if let (Some(&Step::Picture(name, _)), false, Some([width, height])) =
                    (self.steps.last(), self.is_drawn, self.editor.current_picture())
                {
                    self.record(format!("{name}: {width} x {height} picture received"));
                    self.is_drawn = true;
                }
                task
            }
            (Event::Presented, Some(&Step::Picture(name, _))) if self.is_drawn => {
                self.record(format!("{name}: on the screen"));
                self.next_step()
            }
            (Event::Presented, Some(&Step::Pan(name, zoom))) => {
                self.record(name.to_owned());
                (self.since, self.frames) = (Instant::now(), self.frames + 1);
                let by = Vector::new(if self.frames < FRAMES / 2 { 6.0 } else { -6.0 }, 1.0);
                if self.frames < FRAMES { self.send(self.editor.pan(by, zoom)) } else { self.next_step() }
            }
            (Event::Rested, Some(Step::Rest(_))) => self.next_step(),
            _ => Task::none(),
        }
    }

    fn subscription(&self) -> Subscription<Event> {
        // The event of a frame is handled once that frame has been presented.
        let own = match self.steps.last() {
            Some(Step::Picture(..)) if self.is_drawn => window::frames().map(|_| Event::Presented),
            Some(Step::Pan(..)) => window::frames().map(|_| Event::Presented),
            Some(&Step::Rest(milliseconds)) => {
                iced::time::every(Duration::from_millis(milliseconds)).map(|_| Event::Rested)
            }
            _ => Subscription::none(),
        };
        Subscription::batch([own, self.editor.subscription().map(Event::Editor)])
    }

    fn view(&self) -> iced::Element<'_, Event> {
        self.editor.view().map(Event::Editor)
    }
}

fn main() -> iced::Result {
    let home = tempfile::tempdir().expect("a temporary folder");
    let folders = Folders { config: home.path().join("config"), data: home.path().join("data") };
    let [small, large] = [20, 1000].map(|nodes| material(home.path(), nodes));
    let since = Instant::now();
    let boot = move || {
        let (editor, task) = Editor::new(Vec::new(), None, folders.clone());
        let steps = script(&small, &large);
        (Bench { editor, steps, since, is_drawn: false, frames: 0, results: Vec::new() }, task.map(Event::Editor))
    };
    fourpass_editor::styled(iced::application(boot, Bench::update, Bench::view).subscription(Bench::subscription)).run()
}
