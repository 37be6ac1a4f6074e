//! What the game would draw from the written bytes.

use fourpass_graph::Diagnostic;
use fourpass_image::dtx::{CUBE_MAP, Header};
use fourpass_kit::{Import, Job, Outcome, Written};
use fourpass_passes::Source;
use fourpass_render::Material;
use rayon::prelude::*;

use crate::graph::{self, ENVIRONMENT_NODE, Found};
use crate::{Key, target};

pub fn read_back(jobs: &[Job], written: &Written) -> Vec<Result<Material, Diagnostic>> {
    jobs.par_iter().zip(&written.outcomes).map(|(job, outcome)| material(job, outcome, written)).collect()
}

fn material(job: &Job, outcome: &Outcome, written: &Written) -> Result<Material, Diagnostic> {
    let Outcome::Done { name, files, .. } = outcome else { return Err(Diagnostic::error("it was not written")) };
    let key: Key = name.parse()?;
    let reflection = job.stack.iter().flat_map(|it| &it.passes).find(|pass| pass.slot == target::ENVIRONMENT);
    let written_file = |path: &str| {
        // Under `--into`, its own texture lies at the top of the folder.
        let image = files.iter().find(|&file| file == path || path == key.path() && key.has_file_name(file))?.clone();
        let bytes = &written.files[&image];
        Some(Found { header: Header::read(bytes, bytes.len() as u64).ok()?, image })
    };
    // Of an environment map that only the game has, all that counts is whether it is a cube.
    let games_map = |path: &str| {
        let pass = reflection.filter(|pass| target::is_borrowed(pass))?;
        let flags = if matches!(pass.coords.source, Source::Cube { .. }) { CUBE_MAP } else { 0 };
        Some(Found { image: path.to_owned(), header: Header { flags, ..written_file(key.path())?.header } })
    };
    let mut document = graph::build(&key, None, |path| written_file(path).or_else(|| games_map(path)));
    // No file says how an environment map wraps, which shows only in its outermost half texel.
    if let Some(pass) = reflection
        && document.node(ENVIRONMENT_NODE).is_some_and(|node| node.kind == "Texmap")
    {
        for (field, wrap) in ["wrap_u", "wrap_v"].into_iter().zip(pass.sampler.wrap) {
            document.set(ENVIRONMENT_NODE, field, wrap).map_err(Diagnostic::error)?;
        }
    }
    let import = Import { assets: written.assets(files), ..Import::default() };
    Ok(job.with_unwritten_images(import.material(&document)?))
}
