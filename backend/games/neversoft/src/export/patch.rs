//! `--into`: a copy of a scene or archive in which some materials are replaced, and nothing else.

use std::collections::BTreeMap;
use std::path::Path;

use fourpass_graph::{Diagnostic, Document, Severity};
use fourpass_kit::{ExportOptions, Job, Outcome, Written};
use fourpass_nodes::games::neversoft::SECTION;

use super::Claims;
use super::draft::{Draft, Halt};
use super::history::{History, hash_files};
use super::mend::Mender;
use super::sheet::Sheets;
use super::textures::Textures;
use crate::Neversoft;
use crate::file_names::{dictionary_name, file_name};
use crate::format::scene::Scene;
use crate::index::{Index, RecordIndex};
use crate::origin::Origin;
use crate::package::{Level, Package};

pub fn find(index: &Index, name: &str, document: &Document) -> Result<RecordIndex, Diagnostic> {
    index.find(name, document.surface().section(&SECTION).text("scene"), Origin::of(document).is_some())
}

/// The box round the UVs of the meshes that `--into` would put a material on.
pub fn uv_range(game: Neversoft, name: &str, document: &Document, options: &ExportOptions) -> Option<[f64; 4]> {
    let Start { package, history, .. } = Start::new(game, options.into.as_ref()?, &options.destination).ok()?;
    let (level, place) = find(&Index::of(&package), name, document).ok()?;
    let scene = &package.levels[level].scene;
    Mender::new(scene).uv_range(scene.records[place].record.id, document, &history)
}

fn hash(package: &Package) -> u64 {
    hash_files(package.files().into_iter().map(|file| file.1))
}

/// What an export starts from.
struct Start {
    package: Package,
    history: History,
    /// The hash of the game file.
    source: u64,
    notes: Vec<Diagnostic>,
}

impl Start {
    /// The copy in the destination if it was made from this game file, so that exports accumulate; else the file.
    fn new(game: Neversoft, file: &Path, destination: &Path) -> Result<Self, Diagnostic> {
        let (package, copy) = (Package::open(file, game.format)?, destination.join(file_name(file)));
        let mut start = Self { source: hash(&package), package, history: History::beside(file)?, notes: Vec::new() };
        if !copy.exists() || copy.canonicalize().ok() == file.canonicalize().ok() {
            return Ok(start);
        }
        let history = History::beside(&copy)?;
        if history.lineage.contains(&start.source) {
            start.package = Package::open(&copy, game.format)?;
            start.history.merge(history);
        } else if !history.is_empty() {
            let cause = format!("{} was made from another version of {}", copy.display(), file.display());
            start.notes.push(Diagnostic::warning(format_args!("{cause}, so the earlier exports in it are dropped")));
        }
        Ok(start)
    }
}

/// Scenes that share a dictionary share its textures.
fn textures_key(level: &Level) -> usize {
    level.dictionary.unwrap_or(level.member)
}

struct Patch<'a> {
    game: Neversoft,
    package: &'a Package,
    index: Index<'a>,
    history: History,
    claims: Claims<'a>,
    /// By level.
    menders: BTreeMap<usize, Mender<'a>>,
    textures: BTreeMap<usize, Textures>,
}

/// A job that went in.
struct Replaced {
    draft: Draft,
    level: usize,
    is_changed: bool,
}

impl<'a> Patch<'a> {
    fn replace(&mut self, job: &'a Job) -> Result<Replaced, Halt> {
        let (at, place) = find(&self.index, &job.name, &job.document)?;
        let (package, level) = (self.package, &self.package.levels[at]);
        let (scene, file) = (&level.scene, package.member_path(level.member));
        if scene.format != self.game.format {
            let (found, wanted) = (scene.format.name(), self.game.target.name);
            let error = Diagnostic::error(format_args!("{} is a {found} file, not a {wanted} one", file.display()));
            return Err(error.with_help(format_args!("use `--target {found}`")).into());
        }
        let old = &scene.records[place].record;
        self.claims.claim(at, old.id, job)?;
        let new_textures = || Textures::new(scene.format, package.dictionary(level).cloned());
        let textures = self.textures.entry(textures_key(level)).or_insert_with(new_textures);
        let mut draft = Draft::new(self.game, job, Some(old), textures)?;
        if !draft.unknown.is_empty() {
            return Ok(Replaced { draft, level: at, is_changed: true });
        }
        let is_new = |id| textures.pictures.contains_key(&id) && !old.textures().any(|known| known == id);
        if level.dictionary.is_none() && draft.record.textures().any(is_new) {
            let missing = dictionary_name(&package.names[level.member]).unwrap_or_default();
            let cause = format!("the texture dictionary {missing} of {} is missing or damaged", file.display());
            return Err(Diagnostic::error(format_args!("{cause}, so no texture can be added")).into());
        }
        let mender = self.menders.entry(at).or_insert_with(|| Mender::new(scene));
        let is_changed = mender.replace(place, job, &mut draft, &mut self.history)?;
        Ok(Replaced { draft, level: at, is_changed })
    }

    /// The new bytes of each member that changes.
    fn contents(&self, replaced: &[&Replaced]) -> Result<BTreeMap<usize, Vec<u8>>, Diagnostic> {
        let (levels, mut contents) = (&self.package.levels, BTreeMap::new());
        for (&at, mender) in
            self.menders.iter().filter(|(_, it)| !it.changes.records.is_empty() || !it.changes.shapes.is_empty())
        {
            let Level { member, scene, .. } = &levels[at];
            let patch = || {
                let patched = Scene::parse(scene.patched(&mender.changes)?, scene.format)?;
                mender.prove(&patched).map(|()| patched.bytes)
            };
            contents.insert(*member, patch().map_err(|error| error.in_file(&self.package.member_path(*member)))?);
        }
        for (&member, textures) in
            self.textures.iter().filter(|(member, _)| self.package.dictionaries.contains_key(member))
        {
            let users = replaced.iter().filter(|it| textures_key(&levels[it.level]) == member);
            contents.extend(
                textures.extended(users.flat_map(|it| it.draft.record.textures()))?.map(|bytes| (member, bytes)),
            );
        }
        Ok(contents)
    }
}

pub fn write(game: Neversoft, jobs: &[Job], file: &Path, options: &ExportOptions) -> Result<Written, Diagnostic> {
    let Start { package, history, source, mut notes } = Start::new(game, file, &options.destination)?;
    // A damaged member of an archive is copied as it is.
    notes.extend(package.problems.iter().cloned().map(|mut problem| {
        problem.severity = Severity::Warning;
        problem
    }));
    let mut patch = Patch {
        game,
        package: &package,
        index: Index::of(&package),
        history,
        claims: Claims::default(),
        menders: BTreeMap::new(),
        textures: BTreeMap::new(),
    };
    let results: Vec<_> = jobs.iter().map(|job| patch.replace(job)).collect();
    let stored: Vec<_> = results.iter().flatten().filter(|it| it.draft.unknown.is_empty()).collect();
    let mut files = if stored.is_empty() { Vec::new() } else { package.files_with(patch.contents(&stored)?)? };
    let result = hash_files(files.iter().map(|file| &file.1[..]));
    if !files.is_empty() && (result != source || !patch.history.is_empty()) {
        patch.history.lineage.extend([source, result]);
        files.push((History::file_name(file), patch.history.to_bytes()));
    }
    let names: Vec<_> = files.iter().map(|file| file.0.clone()).collect();
    let mut sheets = Sheets::default();
    let outcome = |(job, result): (&Job, Result<Replaced, Halt>)| match result {
        Err(halt) => halt.into(),
        Ok(Replaced { mut draft, level, is_changed }) => {
            draft.notes.append(&mut notes);
            if is_changed || job.stack.is_some() {
                return sheets.add(game, job, draft, &patch.textures[&textures_key(&package.levels[level])], &names);
            }
            let (name, passes) = (job.name.clone(), Some(draft.record.passes.len()));
            Outcome::Done {
                name,
                files: names.clone(),
                passes,
                address: None,
                is_sheet_only: false,
                notes: draft.notes,
            }
        }
    };
    let outcomes = jobs.iter().zip(results).map(outcome).collect();
    Ok(Written { files: sheets.into_files().into_iter().chain(files).collect(), outcomes })
}
