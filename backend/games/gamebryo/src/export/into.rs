//! A copy of the user's model, with materials replaced.

use std::collections::BTreeMap;
use std::path::Path;

use fourpass_graph::Diagnostic;
use fourpass_kit::{Job, Outcome};
use rayon::prelude::*;

use super::{Batch, Laid, Prepared, Setback};
use crate::catalog::Catalog;
use crate::import::read_model;
use crate::look::Look;
use crate::model::Model;
use crate::nif::Layout;
use crate::patch::{self, Dressing};
use crate::recipe::Recipe;
use crate::targets;

pub fn write(batch: &Batch, jobs: &[Job], path: &Path, destination: &Path) -> Laid {
    let fail = |cause: String| Outcome::Failed(Diagnostic::error(format_args!("{}: {cause}", path.display())));
    let fail_all = |cause: String| (BTreeMap::new(), jobs.iter().map(|_| Err(fail(cause.clone()))).collect());
    let model = match read_model(path) {
        Ok(model) => model,
        Err(error) => return fail_all(error.message.clone()),
    };
    let layout = model.nif.layout();
    // Other Gamebryo games, such as Civilization IV, have Oblivion's layout.
    if layout != batch.target && (batch.target, layout) != (Layout::Gamebryo, Layout::Oblivion) {
        return fail_all(format!(
            "it is NIF version {}, which is for `--target {}`",
            model.nif.version(),
            targets::of(layout).name
        ));
    }
    let (catalog, file) = (Catalog::new(&model), path.file_name().unwrap_or_default().to_string_lossy().into_owned());
    let prepare = |job: &Job| {
        let shapes = catalog.find(&model, &job.name).map_err(|mut error| {
            error.message = format!("{}: {}", path.display(), error.message);
            Outcome::Failed(error)
        })?;
        let old = Look::of(&model, &model.shapes[shapes[0]]).map_err(fail)?;
        let mut prepared = batch.prepare(job, layout, Some(&old))?;
        let lost = old.lost.iter().filter(|_| !prepared.is_record);
        prepared.notes.extend(lost.map(|lost| Diagnostic::warning(format_args!("in the old material, {lost}"))));
        Ok((Prepared { name: catalog.name_of(&shapes), file: file.clone(), ..prepared }, shapes))
    };
    let mut results: Vec<Result<_, Setback>> = jobs.par_iter().map(prepare).collect();
    let mut owners = BTreeMap::new();
    for (job, result) in results.iter_mut().enumerate() {
        let Ok((_, shapes)) = result else { continue };
        match shapes.iter().find_map(|shape| Some((*shape, *owners.get(shape)?))) {
            None => owners.extend(shapes.iter().map(|&shape| (shape, job))),
            Some((shape, other)) => {
                let other: &Job = &jobs[other];
                *result = Err(fail(format!(
                    "the material {:?} also replaces that of {:?}",
                    other.name, catalog.labels[shape]
                )));
            }
        }
    }
    let earlier = earlier_looks(&destination.join(&file), &catalog, layout);
    let own = owners.iter().filter_map(|(&shape, &job)| Some((shape, &results[job].as_ref().ok()?.0.look)));
    let looks: BTreeMap<_, _> = earlier.iter().map(|(shape, look)| (*shape, look)).chain(own).collect();
    let is_new =
        |it: &Dressing| Look::of(&model, &model.shapes[it.shape]).is_ok_and(|old| old.record() != it.look.record());
    let dressings: Vec<_> = looks.into_iter().map(|(shape, look)| Dressing { shape, look }).filter(is_new).collect();
    let mut files = BTreeMap::new();
    match patch::dress(model, &dressings, batch.target).map_err(|(index, cause)| (dressings[index].shape, cause)) {
        Ok(nif) => _ = files.insert(file, nif.write()),
        Err((shape, cause)) => match owners.get(&shape) {
            Some(&job) => results[job] = Err(fail(cause)),
            None => {
                return fail_all(format!(
                    "{cause}; that material is from an earlier export to {}",
                    destination.display()
                ));
            }
        },
    }
    (files, results.into_iter().map(|result| result.map(|(prepared, _)| prepared)).collect())
}

/// What earlier exports put on the shapes of the copy at `path`. They are put on the original afresh, so that
/// the copy follows any other change to it, and does not grow.
fn earlier_looks(path: &Path, catalog: &Catalog, layout: Layout) -> Vec<(usize, Look)> {
    let Some(copy) = read_model(path).ok().filter(|copy: &Model| copy.nif.layout() == layout) else {
        return Vec::new();
    };
    let shapes: BTreeMap<_, _> = catalog.labels.iter().zip(0..).collect();
    let ours = Catalog::new(&copy).labels.into_iter().zip(&copy.shapes);
    (ours.filter(|(_, stacked)| Recipe::on(&copy.nif, copy.shape(&stacked[0])).is_some()))
        .filter_map(|(label, stacked)| Some((*shapes.get(&label)?, Look::of(&copy, stacked).ok()?)))
        .collect()
}
