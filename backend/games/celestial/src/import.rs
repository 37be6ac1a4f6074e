//! Script files to graphs.

use std::io::Read;
use std::path::{Path, PathBuf};

use fourpass_graph::fs::has_extension;
use fourpass_graph::{Diagnostic, fs};
use fourpass_kit::{Import, ImportOptions, Imported, Job, Outcome, Written};
use fourpass_render::Material;
use rayon::prelude::*;

use crate::script::{Script, Stage};
use crate::target::TARGET;
use crate::{EXTENSION, graph, parse};
use fourpass_scripts::drawing::Drawing;
use fourpass_scripts::files::Files;
use fourpass_scripts::images::{Images, Reading};
use fourpass_scripts::paths::MaterialPaths;
use fourpass_scripts::read_back::drawn;

pub const MAX_SCRIPT_BYTES: u64 = 1 << 20;
/// How many folders above a script its paths may start.
const MAX_DEPTH: usize = 4;

/// The game's own extension is unknown, so under other likely ones, or none, it is the first words that tell.
pub fn is_script(path: &Path) -> bool {
    let opens_script = || {
        let mut start = Vec::new();
        std::fs::File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start)).ok()?;
        Some(parse::opens_script(&encoding_rs::UTF_8.decode(&start).0))
    };
    let likely = ["celestial", "mat", "mtl", "mtr", "script", "shader", "txt"];
    let is_likely = path.extension().is_none() || has_extension(path, &likely);
    has_extension(path, &[EXTENSION]) || (is_likely && opens_script() == Some(true))
}

pub fn import(named: &[PathBuf], roots: &[PathBuf], options: &ImportOptions) -> Import {
    let mut paths = MaterialPaths::default();
    let place = |file: &PathBuf| {
        let inside = roots.iter().find_map(|root| file.strip_prefix(root).ok());
        let name = inside.unwrap_or(file.file_name().unwrap_or_default().as_ref()).with_extension("");
        let name = name.to_string_lossy().replace('\\', "/");
        (paths.for_name(&name), name)
    };
    let places: Vec<_> = named.iter().map(place).collect();
    let read = |(file, (path, name)): (&PathBuf, (String, String))| {
        let whole = std::path::absolute(file).unwrap_or_else(|_| file.clone());
        let folders = whole.ancestors().skip(1).take(MAX_DEPTH).map(Path::to_owned);
        let files = Files::loose(folders.chain(roots.iter().cloned()).chain(options.game.clone()));
        let mut import = to_graph(name, &path, fs::read_text(file, MAX_SCRIPT_BYTES), &files);
        import.materials[0].diagnostics.iter_mut().for_each(|said| said.file = Some(file.clone()));
        import
    };
    let imports: Vec<_> = named.par_iter().zip(places).map(read).collect();
    imports.into_iter().fold(Import::default(), |mut all, mut one| {
        all.materials.append(&mut one.materials);
        all.assets.append(&mut one.assets);
        all.sources.append(&mut one.sources);
        all
    })
}

fn to_graph(name: String, path: &str, text: Result<String, Diagnostic>, files: &Files) -> Import {
    let (mut diagnostics, mut images) = (Vec::new(), Images::default());
    let document = text.and_then(|text| {
        let script: Script = parse::script(&text, &mut diagnostics)?;
        images = Images::gather(files, script.stages.iter().flat_map(Stage::images).collect(), Reading::Standard);
        for stage in &script.stages {
            diagnostics
                .extend(stage.images().iter().filter_map(|name| images.fault(name)).map(|it| it.at_line(stage.line)));
        }
        let mut drawing = Drawing::new(&name, path, &images, false);
        diagnostics.extend(graph::draw(&script, &mut drawing));
        Ok(drawing.finish(TARGET.name, &text))
    });
    let document = document.map_err(|error| diagnostics.push(error)).ok();
    Import {
        materials: vec![Imported { name, document, diagnostics }],
        assets: images.assets,
        sources: images.sources,
        diagnostics: Vec::new(),
    }
}

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    let files = Files::in_memory(&written.files);
    let read = |(job, outcome): (&Job, &Outcome)| {
        let bytes = if let Outcome::Done { files, .. } = outcome { written.files.get(&files[0]) } else { None };
        let text =
            bytes.map(|it| String::from_utf8_lossy(it).into()).ok_or_else(|| Diagnostic::error("it was not written"));
        drawn(&to_graph(job.name.clone(), "drawn.mat.ron", text, &files), job)
    };
    jobs.par_iter().zip(&written.outcomes).map(read).collect()
}
