//! The bake stage: making the textures of a candidate, which turns it into a [`Stack`].
//!
//! For each texture, [`function`] writes its recipe as a function of place and time, [`extent`] finds the tile that
//! it must cover, [`texels`] how finely, and [`frames`] at which times.

mod extent;
mod frames;
mod function;
mod pattern;
mod texels;

use std::collections::BTreeSet;
use std::sync::Arc;

use fourpass_graph::ir::{Op, Output, Sampler, SiteId};
use fourpass_graph::surface::BlendState;
use fourpass_graph::{OUTPUT, Surface};
use fourpass_image::{AlphaUse, Texture};

use crate::analyse::Analysis;
use crate::analyse::coords::coords;
use crate::analyse::forms::Form;
use crate::analyse::operands::behind;
use crate::analyse::tags::Tags;
use crate::analyse::tile::{Extent, Tile};
use crate::analyse::words::file_stem;
use crate::search::candidates::Candidate;
use crate::search::solve::draft::{Domain, Draft, Recipe, strip_coords};
use crate::search::{Goal, Obstacle};
use crate::tuning::bake::{HEADROOM, OVERBRIGHT, STRIP_WIDTH};
use crate::{AlphaRule, Map, Pass, PassImage, Stack};
use function::TextureFunction;
use texels::Canvas;

/// Patterns are drawn `fineness` times as finely as their own checks ask for.
pub fn bake<'a>(
    tags: &'a Tags<'a>,
    goal: Goal<'a>,
    candidate: &Candidate<'a>,
    surface: &Surface,
    fineness: u32,
) -> Result<Stack, Obstacle> {
    let mut stack =
        Stack { passes: Vec::new(), extras: Vec::new(), surface: surface.clone(), natives: goal.natives.clone() };
    for placed in &candidate.placement.passes {
        let mut pass = finished(tags, goal, &placed.draft, placed.slot, &placed.sites, fineness)?;
        pass.is_emissive = placed.is_emissive;
        if stack.passes.is_empty() && goal.target.alpha != AlphaRule::OwnPass {
            mark_cutout(&mut pass, surface);
        }
        stack.passes.push(pass);
    }
    for (output, draft) in &candidate.extras {
        let mut pass = finished(tags, goal, draft, draft.pass.slot, &[], fineness)?;
        if *output == Output::Alpha {
            mark_cutout(&mut pass, surface);
        }
        stack.extras.push((*output, pass));
    }
    Ok(stack)
}

fn finished<'a>(
    tags: &'a Tags<'a>,
    goal: Goal<'a>,
    draft: &Draft<'a>,
    slot: usize,
    sites: &[SiteId],
    fineness: u32,
) -> Result<Pass, Obstacle> {
    let pass = Pass { slot, nodes: node_ids(tags.analysis, draft, sites), ..draft.pass.clone() };
    match draft.recipe {
        Some(recipe) => with_texture(tags, goal, pass, recipe, fineness),
        None => Ok(pass),
    }
}

/// For the pass that carries the surface's alpha. If that is only tested, its mipmaps must keep its coverage.
fn mark_cutout(pass: &mut Pass, surface: &Surface) {
    if surface.alpha_cutoff > 0.0
        && surface.blend == BlendState::OPAQUE
        && let Map::Image(image) = &mut pass.map
        && image.alpha != AlphaUse::None
    {
        image.alpha = AlphaUse::Cutout(surface.alpha_cutoff / pass.opacity);
    }
}

/// The nodes behind a pass's colour and alpha, and those that lay it on.
fn node_ids(analysis: &Analysis, draft: &Draft, combining: &[SiteId]) -> Vec<Arc<str>> {
    let mut roots = Vec::new();
    for part in draft.color.iter().chain(&draft.alpha) {
        roots.push(part.texture.val());
        roots.extend(part.generators.iter().map(|(_, generator)| generator.val()));
    }
    let program = analysis.ir.program();
    let mut sites: BTreeSet<_> = combining.iter().copied().collect();
    for val in behind(&program, &roots) {
        // Constants and inputs are shared, and remember only the first node that asked for them.
        if !matches!(program[val].op, Op::Const(_) | Op::Input(_) | Op::Swizzle(_)) {
            sites.extend(program[val].site);
        }
    }
    let ids = sites.into_iter().filter_map(|site| program.site(Some(site))).map(|site| site.id.clone());
    ids.filter(|id| &**id != OUTPUT).collect()
}

fn with_texture<'a>(
    tags: &'a Tags<'a>,
    goal: Goal<'a>,
    mut pass: Pass,
    recipe: Recipe<'a>,
    fineness: u32,
) -> Result<Pass, Obstacle> {
    let analysis = tags.analysis;
    let Some(alpha) = pass.image().map(|unbaked| unbaked.alpha) else { return Ok(pass) };
    // A texture cannot pass 1, so a brighter colour is dimmed, and the tint makes up for it.
    let peak = f64::from(analysis.probes.range(recipe.color).1);
    let gain = if peak > OVERBRIGHT { (peak * HEADROOM).min(goal.target.max_tint).max(1.0) } else { 1.0 };
    pass.tint = pass.tint.map(|channel| channel * gain);
    let root = (recipe.color / gain).with_alpha(recipe.alpha).val();
    let program = analysis.ir.program().clone();
    let mut function = TextureFunction::new(tags, &program, root, recipe.domain)?;
    let culprit = function.culprit;

    let tile = match recipe.domain {
        Domain::Stream(_) => extent::tile(analysis, goal, &mut function)?,
        Domain::Strip => {
            let period = frames::loop_length(analysis, goal, &function, &Tile::default())?;
            pass.coords = strip_coords(period);
            function.is_strip = true;
            Tile { extents: [Extent::Repeats(period), Extent::Free], density: [f64::from(STRIP_WIDTH) / period, 0.0] }
        }
        Domain::Solid | Domain::Frames => Tile::default(),
    };
    if let Some(basis) = &function.basis {
        // The pass's coordinates run from 0 to 1 across the tile.
        let across_tile = [0, 1].map(|axis| {
            let (start, length) = tile.extents[axis].span();
            basis[axis].plus(&Form::constant(start), -1.0).scaled(1.0 / length)
        });
        pass.coords = coords(analysis, &across_tile).map_err(|why| Obstacle::Refused(culprit, why))?;
        pass.sampler = Sampler { wrap: tile.wrap(), ..pass.sampler };
    }

    let canvas = Canvas { analysis, goal, function: &function, tile, alpha };
    let (sharp, first_frame) = canvas.sharp_size(&pass);
    let size = canvas.refined(&pass, sharp, fineness);
    let (timeline, times) = frames::schedule(&canvas, size)?;
    let mut images = Vec::from_iter(first_frame.filter(|_| timeline.is_none() && size == sharp));
    for &time in times.iter().skip(images.len()) {
        if goal.is_cancelled() {
            return Err(Obstacle::Refused(culprit, "it was cancelled".into()));
        }
        images.push(canvas.frame(size, time));
    }
    let label = match function.textures().next() {
        Some(id) => analysis.label(id),
        None => file_stem(pass.nodes.last().map_or("plain", |id| id)),
    };
    let game_paths = vec![None; images.len()];
    let pixels = Arc::new(Texture::new(images));
    pass.map = Map::Image(PassImage { pixels, timeline, game_paths, source: None, label, alpha });
    // Its coordinates and frames are only now known.
    goal.target.check(&pass).map_err(|why| Obstacle::Refused(culprit, why))?;
    Ok(pass)
}
