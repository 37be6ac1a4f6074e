//! What a graph asks for that its record cannot hold, or that the game draws in its own way.

use fourpass_graph::ir::Filter;
use fourpass_graph::surface::DepthWrite;
use fourpass_graph::{Diagnostic, Value};
use fourpass_kit::Job;
use fourpass_nodes::games::neversoft::{SECTION, Terrain};
use fourpass_passes::{Combine, FitOptions, Pass, Stack, prove_written};

use super::draft::Draft;
use crate::Neversoft;
use crate::format::Format;
use crate::format::record::{PassRecord, mode};
use crate::origin::Origin;
use crate::target::{CLAMPING, THUG2};

pub fn stops_depth_writes(job: &Job) -> bool {
    job.material.surface.stated.get("depth_write") == Some(&Value::from(DepthWrite::Off))
}

/// NXTools' names for the settings that it uses whose place in a game file is unknown.
pub fn unknown_settings(game: Neversoft, job: &Job, draft: &Draft) -> Vec<&'static str> {
    let (section, later) = (job.material.surface.section(&SECTION), &draft.record.passes[1..]);
    let settings = [
        ("Modulate", later.iter().any(|pass| pass.mode == mode::MODULATE_COLOR)),
        ("Overlay", later.iter().any(|pass| pass.mode == mode::OVERLAY)),
        ("No Filtering", draft.passes.iter().any(|pass| !pass.sampler.filter.is_smooth())),
        ("No Z Write", game.is_rethawed() && stops_depth_writes(job)),
        ("Water", game.is_rethawed() && section.flag("water") && Origin::of(&job.document).is_none()),
        ("Invisible", section.flag("invisible")),
    ];
    settings.into_iter().filter_map(|(name, is_used)| is_used.then_some(name)).collect()
}

pub fn quirks(format: Format, job: &Job, stack: &Stack, draft: &Draft) -> Vec<Diagnostic> {
    let (record, is_thaw) = (&draft.record, format == Format::Thaw);
    let has_terrain = job.material.surface.section(&SECTION).choice::<Terrain>("terrain") != Terrain::Auto;
    let slides_off =
        |pass: &PassRecord| (0..2).any(|axis| pass.addressing[axis] != 0 && pass.wibble.velocity[axis] != 0.0);
    let picks_filter = |pass: &Pass| pass.sampler.filter.is_smooth() && pass.sampler.filter != Filter::Trilinear;
    let quirks = [
        (
            stops_depth_writes(job) && draft.unknown.is_empty(),
            "`depth_write: Off` is only on the pass sheet, as No Z Write",
        ),
        (is_thaw && has_terrain, "in THAW `terrain` is only on the pass sheet"),
        (is_thaw && record.grass.is_some(), "THAW has no known place for the grass effect"),
        (format == Format::Thps4 && record.name != record.id, "THPS4 has no `name_checksum`"),
        (
            format == Format::Thug2 && draft.passes.iter().any(|pass| pass.mip_bias > 0.0),
            "THUG2 on PC ignores a `mip_bias` above 0",
        ),
        (draft.passes.iter().any(picks_filter), "the game chooses its own `filter`"),
        (
            record.passes.iter().any(slides_off),
            "the game wraps a scroll into -8..8, so a clamped image that slides away comes back",
        ),
    ];
    let mut warnings: Vec<_> =
        quirks.into_iter().filter(|(applies, _)| *applies).map(|(_, cause)| Diagnostic::warning(cause)).collect();
    if record.passes.iter().any(|pass| pass.fixed_alpha > 128) || depends_on_overflow(stack) {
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
    prove_written(&free, None, &cut, &THUG2, &FitOptions::default()).refusal.is_some()
}
