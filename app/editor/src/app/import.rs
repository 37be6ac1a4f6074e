//! Importing a game's files into the editor's own folder, where the start page lists them.

use std::path::PathBuf;
use std::sync::Arc;

use fourpass_graph::fs::has_extension;
use fourpass_kit::ImportOptions;
use fourpass_workshop::{ImportReport, Loader};
use iced::Task;

use super::{Editor, files};
use crate::start::{self, Exhibit, Source};
use crate::widget;

#[derive(Clone, Debug)]
pub enum Message {
    /// A file, a folder, or `FILE#NAME`.
    Start(PathBuf),
    Finished {
        shelf: Source,
        wanted: Option<String>,
        report: Arc<ImportReport>,
        all: Vec<Exhibit>,
    },
}

impl Editor {
    pub(super) fn on_import(&mut self, message: Message) -> Option<Task<super::Message>> {
        match message {
            Message::Start(path) => {
                let source = Loader::source_of(&path);
                let wanted = path.to_string_lossy().strip_prefix(&format!("{}#", source.display())).map(str::to_owned);
                let (shelf, imports) = (Source::of(&source), self.folders.imports());
                // A game reads the archives of a folder as one, so the images of this one may lie in any of them.
                let beside = source.parent().filter(|_| has_extension(&source, &["pk3"])).map(PathBuf::from);
                let options =
                    ImportOptions { game: self.settings.game_folder.clone().or(beside), ..ImportOptions::default() };
                let job = self.status.begin(format!("Importing {}", source.file_name().unwrap_or_default().display()));
                self.workers.spawn_job(Some(job.clone()), move || {
                    let progress = |done, steps| job.advance(done, steps);
                    let report = Arc::new(fourpass_workshop::import(
                        &[source],
                        &imports.join(&shelf.folder),
                        &options,
                        false,
                        &progress,
                    ));
                    super::Message::Import(Message::Finished {
                        shelf,
                        wanted,
                        report,
                        all: start::list_imported(&imports),
                    })
                });
            }
            Message::Finished { shelf, wanted, report, all } => {
                self.start.update(start::Message::Listed(all));
                let good: Vec<_> = report
                    .materials
                    .iter()
                    .filter_map(|it| Some((&it.name, it.document.as_ref()?.path.clone()?)))
                    .collect();
                let mut said = report.diagnostics.iter().chain(report.materials.iter().flat_map(|it| &it.diagnostics));
                let error = said.find(|said| said.is_error());
                let count = widget::count(good.len(), "material", "materials");
                match error {
                    Some(error) if good.is_empty() => self.alert("Nothing was imported".to_owned(), error),
                    Some(error) => {
                        self.status.refuse(format!("Imported {count}, but not all. {}", widget::prose(&error.message)))
                    }
                    None => self.status.tell(format!("Imported {count}.")),
                }
                let is_wanted =
                    |name: &str| wanted.as_ref().map_or(good.len() == 1, |wanted| wanted.eq_ignore_ascii_case(name));
                if let Some((_, file)) = good.iter().find(|(name, _)| is_wanted(name)) {
                    return self.on_file(files::Message::Open(file.clone()));
                } else if !good.is_empty() {
                    self.start.update(start::Message::Shelf { is_imported: true });
                    self.start.update(start::Message::Searched(String::new()));
                    self.start.update(start::Message::Source(shelf));
                    self.front = None;
                }
            }
        }
        None
    }
}
