//! The one call that fits a material. The meter, `check`, `render --as` and `export` all make it.

use std::sync::Arc;

use fourpass_graph::ir::{Output, Program};
use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Document};
use fourpass_kit::guarded;
use fourpass_passes::{Approximation, Fit, FitOptions, Refusal};
use fourpass_render::{Material, Mesh, Shape};

use crate::accepted::{accepted_shape, unknown_games};
use crate::first_fit::with_first_fit;
use crate::{ExportSettings, accepted_method, texture_size};

/// Finds the passes that draw `graph`, which is `document` compiled. If none do so exactly, the nearest fit is taken
/// where the settings or the document accept one, and else comes with the refusal.
///
/// If they hold only over the UVs of the mesh that it is going on, that range is stated in `graph`.
pub fn fit_material(graph: &mut Material, document: &Document, settings: &ExportSettings) -> Result<Fit, Refusal> {
    let settings = &*settings.for_material(document);
    let Material { surface, .. } = graph;
    surface.team_color = surface.team_color.or(settings.fit.team_color);
    surface.entity_color = surface.entity_color.or(settings.fit.entity_color);
    let mut options =
        FitOptions { texture_size: surface.texture_size(), mesh: mesh_of(document, settings), ..settings.fit.clone() };
    if settings.options.mesh.is_none()
        && let Some(accepted) = &options.mesh
    {
        options.uv_range = accepted.uv_range();
    }
    graph.program = specialised(&graph.program, document, settings);
    let (name, drawn) = (settings.name_of(document), graph.clone());
    let may_approximate = options.approximate || accepted_method(document, settings.game).is_some();
    let mut fit = |options: &FitOptions| {
        let exact = exact_fit(graph, document, settings, &FitOptions { approximate: false, ..options.clone() });
        match exact {
            Ok(fit) if may_approximate && has_relief_to_paint(graph, settings, options) => {
                let painted = nearest_fit(graph, document, settings, options, Refusal::of(Vec::new()));
                painted.or_else(|_| texture_size::reduced(fit, graph, options))
            }
            Ok(fit) => texture_size::reduced(fit, graph, options),
            Err(refusal) => nearest_fit(graph, document, settings, options, refusal),
        }
    };
    with_first_fit(&drawn, &name, settings.game.target(), &options, |options| guarded("fitting", || fit(options)))
        .unwrap_or_else(|panic| Err(Refusal::of(vec![panic])))
}

/// An exact fit may drop the `normal` of a `Scene` surface, which shows only under a light. On a known mesh an
/// approximation can keep it.
fn has_relief_to_paint(graph: &Material, settings: &ExportSettings, options: &FitOptions) -> bool {
    let has_bumps = graph.program.output(Output::Normal).is_some_and(|normal| graph.program.constant(normal).is_none());
    let is_dropped = !settings.game.target().extras.contains(&Output::Normal);
    has_bumps && is_dropped && graph.surface.lighting == Lighting::Scene && options.mesh.is_some()
}

/// The mesh that a material is exported for, if one is named. `settings` are [its own](ExportSettings::for_material).
fn mesh_of(document: &Document, settings: &ExportSettings) -> Option<Arc<Mesh>> {
    let accepted = || accepted_shape(document, settings.game).filter(|_| settings.options.into.is_none());
    settings.options.mesh.clone().or_else(|| accepted().map(Shape::mesh))
}

/// With its values put in. One of them is the box round the mesh, which places a solid pattern.
pub(crate) fn specialised(program: &Program, document: &Document, settings: &ExportSettings) -> Program {
    let mesh_box = || {
        let settings = &*settings.for_material(document);
        let mesh = mesh_of(document, settings).or_else(|| mesh_in_game_file(document, settings));
        mesh.unwrap_or_else(|| Shape::Quad.mesh()).mesh_box()
    };
    program.with_mesh_box(mesh_box).as_ref().unwrap_or(program).specialised(false)
}

/// What wears the material in the file that it is going `--into`.
fn mesh_in_game_file(document: &Document, settings: &ExportSettings) -> Option<Arc<Mesh>> {
    settings.game.mesh(settings.options.into.as_ref()?, &settings.name_of(document)).ok().map(Arc::new)
}

fn exact_fit(
    graph: &mut Material,
    document: &Document,
    settings: &ExportSettings,
    options: &FitOptions,
) -> Result<Fit, Refusal> {
    let (game, name) = (settings.game, settings.name_of(document));

    // A fit that holds for all UVs is best, so that comes first.
    let mut refusal = None;
    if graph.surface.uv_range.is_none() {
        match game.fit(graph, &name, options) {
            Err(refused) if options.uv_range.is_none() => refusal = Some(refused),
            settled => return settled,
        }
    }

    // One that needs a range has to cover the mesh that it will lie on.
    let mesh_range = options.uv_range.or_else(|| game.uv_range(&name, document, &settings.options));
    match (mesh_range, refusal) {
        (None, Some(refusal)) => return Err(refusal),
        (None, None) => {}
        (Some(mesh), _) => {
            let [left, top, right, bottom] = graph.surface.uv_range.unwrap_or(mesh);
            graph.surface.uv_range =
                Some([left.min(mesh[0]), top.min(mesh[1]), right.max(mesh[2]), bottom.max(mesh[3])]);
        }
    }
    game.fit(graph, &name, options)
}

fn nearest_fit(
    graph: &Material,
    document: &Document,
    settings: &ExportSettings,
    options: &FitOptions,
    mut refusal: Refusal,
) -> Result<Fit, Refusal> {
    let (game, name) = (settings.game, settings.name_of(document));
    let accepted = accepted_method(document, game);
    let is_taken = settings.fit.approximate || accepted.is_some();
    if options.skips_nearest && !is_taken {
        return Err(refusal);
    }
    let options = FitOptions {
        approximate: true,
        skips_exact: true,
        method: options.method.clone().or(accepted.clone()),
        mesh: options.mesh.clone().or_else(|| mesh_in_game_file(document, settings)),
        ..options.clone()
    };
    let Ok(mut nearest) = game.fit(graph, &name, &options) else { return Err(refusal) };
    let taken = nearest.approximation.as_ref().map(Approximation::method);
    if let Some((wanted, taken)) =
        options.method.as_ref().zip(taken).filter(|(wanted, taken)| !wanted.is_empty() && *wanted != taken)
    {
        let warning = Diagnostic::warning(format_args!(
            "the method {wanted:?} is not on offer for this graph, so {taken:?} is taken"
        ));
        nearest.notes.push(warning.on_field("accepted"));
    }
    if is_taken {
        return Ok(nearest);
    }
    if let Some(approximation) = &nearest.approximation {
        let summary = approximation.summary();
        refusal.reasons.push(Diagnostic::note(format_args!("as the preview shows it, the nearest fit is {summary}")));
    }
    refusal.reasons.extend(unknown_games(document));
    Err(Refusal { nearest: Some(Box::new(nearest)), ..refusal })
}
