//! An import whose only edits are a tint and its render state, as a change to the material that it came from.

use std::collections::HashSet;

use fourpass_graph::surface::DepthTest;
use fourpass_graph::{Diagnostic, Document, OUTPUT, Surface};
use fourpass_kit::{Edits, Multiplied, Setback};
use fourpass_nodes::games::gamebryo::SECTION;

use super::render_state::alpha_test;
use super::textures::Textures;
use super::tint::Tinter;
use crate::data::{game_path, image_key};
use crate::enums::{AlphaFlags, DEPTH_TESTS, number};
use crate::import::equations::{self, Found};
use crate::material::NifMaterial;
use crate::nif::{State, Stencil, kind};
use crate::{Engine, companions, embedded, targets};

/// The material, and the [`image_key`] of each image that it no longer needs. Fails with [`Setback::NeedsFit`] if the
/// graph has other edits.
pub fn amended(origin: &NifMaterial, textures: &mut Textures) -> Result<(NifMaterial, HashSet<String>), Setback> {
    let (job, imported) = (textures.job, graph_of(origin, textures));
    let edits = Edits::new(&job.document, &imported, image_key);
    if origin.draws.len() > 1 {
        return Err(Setback::NeedsFit);
    }
    let surface = &job.material.surface;
    let losses = (targets::of(textures.target).check_surface)(surface).map_err(|_| Setback::NeedsFit)?;
    textures.shipment.notes.extend(losses.into_iter().map(Diagnostic::note));

    let mut material = origin.clone();
    restate(&mut material, &imported.surface(), surface).ok_or(Setback::NeedsFit)?;
    let whole_tints = edits.tints(job, &Engine(textures.target));
    let mut tinter = Tinter { material: &mut material, textures };
    if let Some([color, emissive]) = whole_tints {
        let glows_apart = imported.node(OUTPUT).is_some_and(|output| output.fields.get("emissive").is_some());
        tinter.tint(color, if glows_apart { emissive } else { color }).ok_or(Setback::NeedsFit)?;
    } else {
        for Multiplied { node, after, .. } in edits.multiplies().ok_or(Setback::NeedsFit)? {
            tinter.tint_map(node, [0, 1, 2].map(|channel| after.at(channel))).ok_or(Setback::NeedsFit)?;
        }
    }
    let material = material.compacted()?;
    let unused = &images_of(origin) - &images_of(&material);
    Ok((material, unused))
}

/// The graph that import made of `origin`, given the images that it found.
fn graph_of(origin: &NifMaterial, textures: &Textures) -> Document {
    let mut find = |path: &str| match textures.image_at(path) {
        Some(image) => image.pixels().map(|_| Found::InGame),
        None => embedded::is_name(path).then(|| Found::File(path.to_owned())),
    };
    equations::graph(&textures.job.name, origin, Vec::new(), equations::Reflections::InColor, &mut find).document
}

/// Those that it names, and those that the game would seek by the name of its base texture.
fn images_of(material: &NifMaterial) -> HashSet<String> {
    let mut paths: Vec<_> = material.sources().map(|source| game_path(&source.path)).collect();
    if let Some(base) = material.base_path() {
        for ending in companions::endings(material.layout()) {
            paths.extend(companions::paths(&base, ending, material.layout()));
        }
    }
    paths.iter().map(|path| image_key(path)).collect()
}

/// Changes each property whose settings differ between the two surfaces. `None` if anything else does.
fn restate(material: &mut NifMaterial, old: &Surface, new: &Surface) -> Option<()> {
    let has_same_section = old.section(&SECTION).fields == new.section(&SECTION).fields;
    (has_same_section && old.lighting == new.lighting && new.texture_size().is_none()).then_some(())?;
    if (old.double_sided, old.inside_out) != (new.double_sided, new.inside_out)
        && let State::Stencil(stencil) = &mut material.edit_property(kind::STENCIL).state
    {
        let one_side = if new.inside_out { Stencil::CLOCKWISE } else { 0 };
        stencil.draw_mode = if new.double_sided { Stencil::BOTH } else { one_side };
    }
    if (old.depth_test, old.depth_write) != (new.depth_test, new.depth_write) {
        let depth = material.edit_property(kind::DEPTH);
        depth.flags =
            depth.flags & !3 | u16::from(new.depth_test != DepthTest::Always) | u16::from(new.depth_write) << 1;
        if old.depth_test != new.depth_test {
            depth.state = State::Depth { compare: number(&DEPTH_TESTS, new.depth_test) };
        }
    }
    let (test, threshold) = alpha_test(new.alpha_cutoff);
    let has_new_test = alpha_test(old.alpha_cutoff) != (test, threshold);
    if has_new_test || old.blend != new.blend {
        let alpha = material.edit_property(kind::ALPHA);
        let mut flags = AlphaFlags { blend: new.blend, ..AlphaFlags::read(alpha.flags) };
        if has_new_test {
            (flags.test, alpha.state) = (test, State::Alpha { threshold });
        }
        alpha.flags = flags.bits();
    }
    Some(())
}
