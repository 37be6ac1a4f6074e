//! Script files to graphs.

use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_graph::fs::has_extension;
use fourpass_kit::files::{Files, GameFile};
use fourpass_kit::{Imported, Importer, names};
use fourpass_scripts::{Drawing, Images};
use rayon::prelude::*;

use crate::script::{Script, Stage};
use crate::{ENGINE, EXTENSION, graph, parse};

pub const MAX_SCRIPT_BYTES: u64 = 1 << 20;
/// How many folders above a script its paths may start.
const MAX_DEPTH: usize = 4;

/// The game's own extension is unknown, so under other likely ones, or none, it is the first words that tell.
pub fn is_script(path: &Path) -> bool {
    let opens_script = |start: Vec<u8>| parse::opens_script(&encoding_rs::UTF_8.decode(&start).0);
    let likely = ["celestial", "mat", "mtl", "mtr", "script", "shader", "txt"];
    let is_likely = path.extension().is_none() || has_extension(path, &likely);
    has_extension(path, &[EXTENSION]) || (is_likely && GameFile::at(path).read_start(4096).is_ok_and(opens_script))
}

pub fn import(importer: &mut Importer) {
    let inputs = importer.inputs.clone();
    let parsed: Vec<_> = inputs.par_iter().map(read).collect();
    let (listings, mut places) = (Files::default(), Vec::new());
    for (file, (script, _)) in inputs.iter().zip(&parsed) {
        let name = material_name(file, importer);
        let path = importer.paths.claim(&names::contained(&name), '_', ".mat.ron");
        let files = importer.search_path(|| image_folders(&file.path(), importer, &listings));
        let named = script.iter().flat_map(|(script, _)| &script.stages).flat_map(Stage::images).collect();
        places.push((name, path, Images::gather(&ENGINE, importer, &files, named)));
    }
    let graphs = (&inputs, parsed, places).into_par_iter().map(|(file, (script, mut diagnostics), place)| {
        let (name, path, images) = place;
        let document = script.map(|(script, text)| {
            for stage in &script.stages {
                diagnostics.extend(stage.images().iter().filter_map(|name| images.warning(name, stage.line)));
            }
            let mut drawing = Drawing::new(&ENGINE, &name, &path, &images);
            diagnostics.extend(graph::draw(&script, &mut drawing));
            drawing.finish(&text)
        });
        diagnostics.iter_mut().for_each(|diagnostic| diagnostic.file = Some(file.path()));
        Imported { name, document, diagnostics }
    });
    importer.import.materials.par_extend(graphs);
}

/// A script and its text, unless there is an error among the diagnostics.
fn read(file: &GameFile) -> (Option<(Script, String)>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let script = file.read_text(MAX_SCRIPT_BYTES).and_then(|text| Ok((parse::script(&text, &mut diagnostics)?, text)));
    (script.map_err(|error| diagnostics.push(error)).ok(), diagnostics)
}

/// Its path from the folder that the user named, without the extension.
fn material_name(file: &GameFile, importer: &Importer) -> String {
    let path = file.path();
    let inside = importer.roots.iter().find_map(|root| path.strip_prefix(root).ok()).unwrap_or(file.name.as_ref());
    inside.with_extension("").to_string_lossy().replace('\\', "/")
}

fn image_folders(script: &Path, importer: &Importer, listings: &Files) -> Files {
    let script = std::path::absolute(script).unwrap_or_else(|_| script.to_owned());
    let above = script.ancestors().skip(1).take(MAX_DEPTH).map(Path::to_owned);
    listings.with_folders(above.chain(importer.roots.iter().cloned()).chain(importer.options.game.clone()))
}
