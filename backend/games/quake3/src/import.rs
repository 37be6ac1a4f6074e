//! Scripts, folders and archives to graphs.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::{Import, ImportOptions, Imported, Job, Written};
use fourpass_render::Material;
use rayon::prelude::*;

use crate::graph::{self, Light};
use crate::scripts::Script;
use crate::target::TARGET;
use crate::{Definition, Shader};
use fourpass_scripts::drawing::Drawing;
use fourpass_scripts::files::{Archive, Entry, Files, load_order};
use fourpass_scripts::images::{Images, Reading};
use fourpass_scripts::paths::{self, MaterialPaths};
use fourpass_scripts::read_back::drawn;

pub fn import(named: &[PathBuf], options: &ImportOptions) -> Import {
    let (mut archives, loose): (Vec<_>, Vec<_>) = named.iter().partition(|path| has_extension(path, &["pk3"]));
    archives.sort_by_cached_key(|path| std::cmp::Reverse(load_order(path)));
    archives.dedup();
    let mut packed = Files::default();
    archives.iter().for_each(|path| packed.add_archive(Archive::open(path, None)));

    // A loose script replaces one of the same name in an archive, but loses to the archive's others.
    let loose_entries: Vec<_> = loose.iter().rev().map(|&path| Entry::script(path.clone())).collect();
    let mut entries = packed.scripts();
    entries.retain(|entry| !loose_entries.iter().any(|loose| paths::key(&loose.name) == paths::key(&entry.name)));
    entries.extend(loose_entries);
    let (scripts, mut diagnostics) = Script::read_all(entries);
    diagnostics.append(&mut packed.faults);
    let blank = scripts.iter().filter(|script| script.definitions.is_empty() && loose.contains(&&script.file));
    diagnostics.extend(blank.map(|script| Diagnostic::warning("it holds no shader").in_file(&script.file)));
    if scripts.is_empty() {
        diagnostics
            .extend(packed.archives().map(|it| Diagnostic::warning("it has no `scripts/*.shader`").in_file(&it.path)));
    }

    let script_folders: BTreeSet<_> = loose.iter().map(|path| game_folder(path)).collect();
    let archive_folders: BTreeSet<_> = packed.archives().map(|it| it.path.with_file_name("")).collect();
    let mut files = Files::loose(script_folders.iter().chain(&archive_folders).cloned());
    files.layers.append(&mut packed.layers);
    script_folders.iter().for_each(|folder| files.add_archives_of(folder));
    files.add_game(options.game.as_deref());
    // A map's archive usually lies beside those whose images it borrows.
    archive_folders.iter().for_each(|folder| files.add_archives_of(folder));
    files.faults.retain(|fault| !diagnostics.iter().any(|known| known.file == fault.file));
    diagnostics.extend(files.faults.drain(..).map(as_warning));

    let (winners, losers) = resolve(&scripts);
    let mut import = to_graphs(&winners, &files, Light::Implied);
    for (place, (script, loser)) in losers {
        let line = winners[place].1.line;
        let note = format!(
            "the engine ignores this {:?} for the one at {}:{line}",
            loser.name,
            winners[place].0.file.display()
        );
        import.materials[place].diagnostics.push(Diagnostic::note(note).in_file(&script.file).at_line(loser.line));
        let errors = loser.diagnostics.iter().filter(|said| said.is_error());
        diagnostics.extend(errors.map(|said| as_warning(said.clone().in_file(&script.file))));
    }
    Import { diagnostics, ..import }
}

fn as_warning(mut said: Diagnostic) -> Diagnostic {
    said.severity = fourpass_graph::Severity::Warning;
    said
}

/// The folder that a loose script's paths start from.
fn game_folder(script: &Path) -> PathBuf {
    let script = std::path::absolute(script).unwrap_or_else(|_| script.to_owned());
    let folder = script.parent().unwrap_or(&script);
    let is_scripts = folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("scripts"));
    folder.parent().filter(|_| is_scripts).unwrap_or(folder).to_owned()
}

pub type Located<'a> = (&'a Script, &'a Definition);

/// The first definition of each name, and the others, each with the place of the one that beat it.
pub fn resolve(scripts: &[Script]) -> (Vec<Located<'_>>, Vec<(usize, Located<'_>)>) {
    let (mut winners, mut losers, mut places) = (Vec::new(), Vec::new(), HashMap::new());
    for located in scripts.iter().flat_map(|script| script.definitions.iter().map(move |it| (script, it))) {
        match *places.entry(paths::key(&located.1.name)).or_insert(winners.len()) {
            place if place == winners.len() => winners.push(located),
            place => losers.push((place, located)),
        }
    }
    (winners, losers)
}

fn to_graphs(definitions: &[Located], files: &Files, light: Light) -> Import {
    let shaders = definitions.iter().filter_map(|(_, definition)| definition.shader.as_ref());
    let images = Images::gather(files, shaders.flat_map(Shader::images).collect(), Reading::Quake3);
    let mut paths = MaterialPaths::default();
    let paths: Vec<_> = definitions.iter().map(|(_, definition)| paths.for_name(&definition.name)).collect();
    let to_graph = |(&(script, definition), path): (&Located, &String)| {
        let (name, mut said) = (definition.name.clone(), definition.diagnostics.clone());
        let document = definition.shader.as_ref().zip(script.record(definition)).map(|(shader, record)| {
            for stage in &shader.stages {
                let faults = stage.images().iter().filter_map(|name| images.fault(name));
                said.extend(
                    faults.chain(graph::caveat(stage).map(Diagnostic::warning)).map(|it| it.at_line(stage.line)),
                );
            }
            let mut drawing = Drawing::new(&name, path, &images, true);
            graph::draw(&name, shader, light, &mut drawing);
            drawing.finish(TARGET.name, record)
        });
        Imported { name, document, diagnostics: said.into_iter().map(|said| said.in_file(&script.file)).collect() }
    };
    let materials = definitions.par_iter().zip(&paths).map(to_graph).collect();
    Import { materials, assets: images.assets, sources: images.sources, diagnostics: Vec::new() }
}

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let files = Files::in_memory(&written.files);
    let (scripts, _) = Script::read_all(files.scripts());
    let by_name: HashMap<_, _> = resolve(&scripts).0.into_iter().map(|it| (paths::key(&it.1.name), it)).collect();
    let read = |job: &Job| {
        let located =
            by_name.get(&paths::key(&job.name)).ok_or_else(|| Diagnostic::error("it is not in the script"))?;
        drawn(&to_graphs(&[*located], &files, Light::Drawn), job)
    };
    jobs.par_iter().map(read).collect()
}
