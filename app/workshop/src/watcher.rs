//! Tells when files change, however they are saved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use fourpass_graph::Diagnostic;
use notify::event::{AccessKind, AccessMode};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

/// A save is several events; this much quiet ends it.
const QUIET: Duration = Duration::from_millis(12);
/// A file that never stops changing is still reported this often.
const PATIENCE: Duration = Duration::from_millis(500);
/// Folders watched above each file, so that replacing one is noticed.
const DEPTH: usize = 3;

/// Watches folders rather than files, because a watch on a file dies when it is saved by renaming.
pub struct Watcher {
    messages: Sender<Message>,
}

enum Message {
    Watch(Vec<PathBuf>, SystemTime, Sender<()>),
    Event(notify::Event),
    Stop,
}

impl Watcher {
    /// `changed` is called on another thread with the files, as they were given, that have changed.
    pub fn new(changed: impl FnMut(Vec<PathBuf>) + Send + 'static) -> Result<Self, Diagnostic> {
        let (messages, inbox) = channel();
        let events = messages.clone();
        let system = notify::recommended_watcher(move |event: notify::Result<notify::Event>| match event {
            Ok(event) if is_change(event.kind) => _ = events.send(Message::Event(event)),
            _ => {}
        });
        let system = system.map_err(|cause| Diagnostic::error(format_args!("cannot watch files: {cause}")))?;
        let state = State { system, files: BTreeMap::new(), folders: BTreeSet::new(), changed: BTreeSet::new() };
        std::thread::spawn(move || state.run(&inbox, changed));
        Ok(Self { messages })
    }

    /// Replaces the watched files, which need not exist. `read_at` is when reading them began: a file that is
    /// new to the list and has changed since then is reported at once.
    pub fn watch(&self, files: Vec<PathBuf>, read_at: SystemTime) {
        let (done, wait) = channel();
        _ = self.messages.send(Message::Watch(files, read_at, done));
        _ = wait.recv();
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.messages.send(Message::Stop);
    }
}

fn is_change(kind: EventKind) -> bool {
    !kind.is_access() || kind == EventKind::Access(AccessKind::Close(AccessMode::Write))
}

struct State {
    system: RecommendedWatcher,
    /// Each file as given, with the real paths that it goes by.
    files: BTreeMap<PathBuf, [PathBuf; 2]>,
    folders: BTreeSet<PathBuf>,
    changed: BTreeSet<PathBuf>,
}

impl State {
    fn run(mut self, inbox: &Receiver<Message>, mut report: impl FnMut(Vec<PathBuf>)) {
        let (mut first, mut last) = (None, Instant::now());
        loop {
            let due = first.map(|first: Instant| (last + QUIET).min(first + PATIENCE));
            if due.is_some_and(|due| due <= Instant::now()) {
                // Folders may have been replaced, and their watches with them.
                self.follow(self.files.keys().cloned().collect(), true);
                report(std::mem::take(&mut self.changed).into_iter().collect());
                first = None;
                continue;
            }
            let wait = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
            let touched = match inbox.recv_timeout(wait) {
                Ok(Message::Stop) => return,
                Ok(Message::Event(event)) => self.touched_by(&event),
                Ok(Message::Watch(files, read_at, _done)) => {
                    // File dates come from a coarser clock.
                    let is_late = |file: &PathBuf| {
                        file.metadata().and_then(|it| it.modified()).is_ok_and(|at| at + QUIET > read_at)
                    };
                    let new: Vec<_> = files.iter().filter(|file| !self.files.contains_key(*file)).cloned().collect();
                    self.follow(files, false);
                    new.into_iter().filter(is_late).collect()
                }
                Err(_) => Vec::new(),
            };
            if !touched.is_empty() {
                last = Instant::now();
                first.get_or_insert(last);
                self.changed.extend(touched);
            }
        }
    }

    fn touched_by(&self, event: &notify::Event) -> Vec<PathBuf> {
        // A file with the wrong letter case is found too.
        let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let moves_folders = !matches!(
            event.kind,
            EventKind::Modify(notify::event::ModifyKind::Metadata(_) | notify::event::ModifyKind::Any)
        );
        let paths: Vec<_> = event.paths.iter().map(|path| folded(path)).collect();
        let hits = |real: &PathBuf| {
            let real = folded(real);
            paths.iter().any(|path| real == *path || moves_folders && real.starts_with(path))
        };
        let touched = self.files.iter().filter(|(_, real)| event.need_rescan() || real.iter().any(hits));
        touched.map(|(file, _)| file.clone()).collect()
    }

    fn follow(&mut self, files: Vec<PathBuf>, renew: bool) {
        self.files = files.into_iter().map(|file| (file.clone(), real_paths(&file))).collect();
        let above = |file| Path::ancestors(file).skip(1).filter(|folder| folder.is_dir()).take(DEPTH);
        let wanted: BTreeSet<_> =
            self.files.values().flatten().flat_map(|file| above(file)).map(Path::to_owned).collect();
        // A folder can vanish at any moment; the watch above it then says so.
        self.folders.difference(&wanted).for_each(|folder| _ = self.system.unwatch(folder));
        for folder in wanted.iter().filter(|folder| renew || !self.folders.contains(*folder)) {
            _ = self.system.watch(folder, RecursiveMode::NonRecursive);
        }
        self.folders = wanted;
    }
}

/// The file's place in its real folder, and where it leads if it is a link.
fn real_paths(file: &Path) -> [PathBuf; 2] {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let in_real_folder = (absolute.ancestors().skip(1))
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(absolute.strip_prefix(folder).ok()?)))
        .unwrap_or(absolute);
    [in_real_folder.canonicalize().unwrap_or_else(|_| in_real_folder.clone()), in_real_folder]
}
