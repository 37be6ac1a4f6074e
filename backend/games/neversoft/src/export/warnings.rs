//! What a graph asks for that its record cannot hold, or that the game draws in its own way.

use fourpass_graph::ir::Filter;
use fourpass_graph::surface::DepthWrite;
use fourpass_graph::{Diagnostic, Value};
use fourpass_kit::Job;
use fourpass_nodes::games::neversoft::{SECTION, Terrain};
use fourpass_passes::{Combine, FitOptions, Pass, Stack, prove_written};

use super::lower::Lowered;
use crate::Neversoft;
use crate::format::Format;
use crate::format::record::PassRecord;
use crate::origin::ImportedRecord;
use crate::target::{CLAMPING, THUG2};

pub fn stops_depth_writes(job: &Job) -> bool {
    job.material.surface.stated.get("depth_write") == Some(&Value::from(DepthWrite::Off))
}

/// None, if the record is the origin's.
fn passes(job: &Job) -> &[Pass] {
    job.stack.as_ref().map_or(&[], |stack| &stack.passes)
}

pub fn is_unfiltered(job: &Job) -> bool {
    passes(job).iter().any(|pass| !pass.sampler.filter.is_smooth())
}

/// NXTools' names for the settings that it uses whose place in a game file is unknown.
pub fn unknown_settings(game: Neversoft, job: &Job) -> Vec<&'static str> {
    let section = job.material.surface.section(&SECTION);
    let uses = |combine| passes(job).iter().any(|pass| pass.combine == combine);
    let settings = [
        ("Modulate", uses(Combine::Modulate)),
        ("Overlay", uses(Combine::Modulate2x)),
        ("No Filtering", is_unfiltered(job)),
        ("No Z Write", game.is_rethawed() && stops_depth_writes(job)),
        ("Water", game.is_rethawed() && section.flag("water") && ImportedRecord::of(&job.document).is_none()),
        ("Invisible", section.flag("invisible")),
    ];
    settings.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)).collect()
}

pub fn of(format: Format, job: &Job, lowered: &Lowered) -> Vec<Diagnostic> {
    let (record, mut warnings) = (&lowered.record, Vec::new());
    let mut warn_if = |applies: bool, cause: &str| warnings.extend(applies.then(|| Diagnostic::warning(cause)));

    let loses_depth_write = stops_depth_writes(job) && lowered.unknown_settings.is_empty();
    warn_if(loses_depth_write, "`depth_write: Off` is only on the pass sheet, as No Z Write");
    let has_terrain = job.material.surface.section(&SECTION).choice::<Terrain>("terrain") != Terrain::Auto;
    warn_if(format == Format::Thaw && has_terrain, "in THAW `terrain` is only on the pass sheet");
    warn_if(format == Format::Thaw && record.grass.is_some(), "THAW has no known place for the grass effect");
    warn_if(format == Format::Thps4 && record.name != record.id, "THPS4 has no `name_checksum`");
    let is_blurred = passes(job).iter().any(|pass| pass.mip_bias > 0.0);
    warn_if(format == Format::Thug1 && is_blurred, "THUG ignores a `mip_bias` above 0");
    warn_if(format == Format::Thug2 && is_blurred, "THUG2 on PC ignores a `mip_bias` above 0");
    let picks_filter = |pass: &Pass| pass.sampler.filter.is_smooth() && pass.sampler.filter != Filter::Trilinear;
    warn_if(passes(job).iter().any(picks_filter), "the game chooses its own `filter`");
    let slides_off =
        |pass: &PassRecord| (0..2).any(|axis| pass.addressing[axis] != 0 && pass.wibble.velocity[axis] != 0.0);
    let comes_back = "the game wraps a scroll into -8..8, so a clamped image that slides away comes back";
    warn_if(record.passes.iter().any(slides_off), comes_back);

    if record.passes.iter().any(|pass| pass.fixed_alpha > 128) || job.stack.as_deref().is_some_and(depends_on_overflow)
    {
        let cause =
            "the colour passes 1 before the last pass, and graphics cards differ in whether they cut it off there";
        let help = "to look the same on all, dim the layers that add until their sum stays below 1, or add them last";
        warnings.push(Diagnostic::warning(cause).with_help(help));
    }
    warnings
}

/// Whether it would look different on a card that cuts the colour off at 1 after every pass.
fn depends_on_overflow(stack: &Stack) -> bool {
    use Combine::*;
    let raises = |pass: &Pass| matches!(pass.combine, Add | AddAlpha | BrightenByAlpha | Modulate2x);
    let raised = stack.passes.iter().position(|pass| raises(pass) || pass.tint.iter().any(|&part| part > 1.0));
    if raised.is_none_or(|index| stack.passes[index + 1..].iter().all(raises)) {
        return false;
    }
    let [free, cut] = [&THUG2, &CLAMPING].map(|target| stack.material(target, 0..stack.passes.len()));
    prove_written(&free, None, &cut, &THUG2, &FitOptions::default()).error.is_widespread()
}
