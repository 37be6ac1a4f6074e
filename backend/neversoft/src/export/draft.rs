//! One job as a record, with what it needs of its meshes.

use std::collections::BTreeMap;

use fourpass_graph::ir::{Filter, TextureId, Wrap};
use fourpass_graph::surface::DepthWrite;
use fourpass_graph::{Diagnostic, Value};
use fourpass_image::{AlphaUse, Texture};
use fourpass_nodes::games::neversoft::{SECTION, Terrain};
use fourpass_passes::{Combine, FitOptions, Job, Outcome, Pass, Stack, prove_written};

use super::aside::Aside;
use super::passes::{Lowering, placements, stored_passes};
use super::settings::Stated;
use super::textures::{Alpha, Textures, Wanted};
use super::wibble;
use crate::Neversoft;
use crate::format::Format;
use crate::format::record::{PassRecord, Record, flag, mode};
use crate::names::id_of;
use crate::origin::Origin;
use crate::target::{CLAMPING, THUG2};
use crate::uv::{Placement, Placements};

pub struct Draft {
    pub record: Record,
    pub placements: Placements,
    /// The colour wibble that every vertex gets, counted from 1, or 0.
    pub wibble: u8,
    /// The stack's passes, or none if the record is the origin's.
    pub passes: Vec<Pass>,
    /// Settings whose place in a game file is unknown. With any, only the pass sheet is written.
    pub unknown: Vec<&'static str>,
    pub notes: Vec<Diagnostic>,
}

/// Why a job has no draft.
pub enum Halt {
    NeedsFit,
    Failed(Diagnostic),
}

impl<T: Into<Diagnostic>> From<T> for Halt {
    fn from(error: T) -> Self {
        Self::Failed(error.into())
    }
}

impl From<Halt> for Outcome {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::NeedsFit => Self::NeedsFit,
            Halt::Failed(error) => Self::Failed(error),
        }
    }
}

/// What the passes of a job's record need in their UV sets.
pub fn job_placements(job: &Job) -> Placements {
    if let Some(stack) = &job.stack {
        return placements(&stored_passes(stack));
    }
    let Some(Origin { record, sets, .. }) = Origin::of(&job.document) else { return Vec::new() };
    let reads_uvs = record.passes.iter().map(|pass| pass.textures().next().is_some() && !pass.has(flag::ENVIRONMENT));
    reads_uvs.zip(sets).map(|(reads, set)| reads.then_some(Placement::plain(set))).collect()
}

/// Each image of the graph that has a name in the game, by its id.
pub fn named_images(job: &Job) -> BTreeMap<u32, (&str, &Texture, usize)> {
    let mut images = BTreeMap::<_, (_, &Texture, _)>::new();
    for (id, (texture, _)) in (0..).zip(job.material.program.textures.iter()) {
        let pixels = &**fourpass_render::texture(&job.material.textures, TextureId(id));
        for (layer, name) in texture.images.iter().enumerate().filter_map(|(i, it)| Some((i, it.game_path.as_deref()?)))
        {
            // One missing frame makes placeholders of them all, though another node may have the image.
            if images.get(&id_of(name)).is_none_or(|(_, known, _)| known.is_placeholder()) {
                images.insert(id_of(name), (name, pixels, layer.min(pixels.layers() - 1)));
            }
        }
    }
    images
}

pub fn stops_depth_writes(job: &Job) -> bool {
    job.material.surface.stated.get("depth_write") == Some(&Value::from(DepthWrite::Off))
}

impl Draft {
    /// `old` is the record that it replaces.
    pub fn new(game: Neversoft, job: &Job, old: Option<&Record>, textures: &mut Textures) -> Result<Self, Halt> {
        let mut draft = Self {
            record: Record::default(),
            placements: job_placements(job),
            wibble: 0,
            passes: Vec::new(),
            unknown: Vec::new(),
            notes: Vec::new(),
        };
        let origin = Origin::of(&job.document);
        match (&job.stack, origin) {
            (Some(stack), origin) => {
                draft.lower(game.format, job, stack, (origin, old), textures)?;
                draft.find_unknown(game, job);
                draft.warn_of_quirks(game.format, job, stack);
            }
            (None, Some(origin)) if origin.format == game.format => draft.restore(job, origin, old, textures)?,
            (None, _) => return Err(Halt::NeedsFit),
        }
        Ok(draft)
    }

    fn restore(
        &mut self,
        job: &Job,
        origin: Origin,
        old: Option<&Record>,
        textures: &mut Textures,
    ) -> Result<(), Halt> {
        self.record = Record { id: old.map_or(origin.record.id, |old| old.id), ..origin.record };
        self.wibble = wibble::sequences(&job.document, origin.format).map_or(0, |(_, common)| common);
        let is_in_place = old.is_some_and(|old| old.to_bytes(origin.format) == self.record.to_bytes(origin.format));
        if self.record.is_unsafe() && !is_in_place {
            return Err(Halt::NeedsFit);
        }
        let images = named_images(job);
        for pass in &mut self.record.passes {
            let wrap = pass.addressing.map(|mode| if mode == 0 { Wrap::Repeat } else { Wrap::Clamp });
            let ids = std::iter::once(&mut pass.texture).chain(pass.animation.keys.iter_mut().map(|key| &mut key[1]));
            for id in ids.filter(|id| **id != 0) {
                let is_stored = textures.existing.get(*id).is_some();
                match images.get(id) {
                    _ if is_in_place && !is_stored => {}
                    Some(&(name, pixels, layer)) => {
                        let alpha = Alpha::Read(AlphaUse::Data, 1.0);
                        let wanted = Wanted { pixels, layer, name: Some(name), label: name, alpha, wrap };
                        *id = textures.place(&wanted, &mut self.notes);
                    }
                    // A texture that is never seen has no node, so only the game's own dictionary can supply it.
                    None if is_stored => {}
                    None => return Err(Halt::NeedsFit),
                }
            }
        }
        Ok(())
    }

    fn lower(
        &mut self,
        format: Format,
        job: &Job,
        stack: &Stack,
        (origin, old): (Option<Origin>, Option<&Record>),
        textures: &mut Textures,
    ) -> Result<(), Diagnostic> {
        let id = old.map_or_else(|| id_of(&job.name), |old| old.id);
        let is_imported = origin.is_some();
        let old = origin.as_ref().filter(|origin| origin.format == format).map(|origin| &origin.record).or(old);
        let (surface, old_passes) = (&stack.surface, old.map_or(&[][..], |old| &old.passes));
        self.passes = stored_passes(stack);
        let lowered =
            Lowering { format, job, surface, old: old_passes, textures, notes: &mut self.notes }.lower(&self.passes)?;
        let record = &mut self.record;
        *record = Record { id, passes: lowered.records, ..old.cloned().unwrap_or_default() };
        Aside::of(&job.material, format).restore(&mut record.passes[0]);
        (record.sequences, self.wibble) = wibble::sequences(&job.document, format)?;
        record.passes[0].set(flag::COLOR_WIBBLE, !record.sequences.is_empty());

        let stated = Stated { format, surface, old, is_imported };
        let first = &record.passes[0];
        let is_opaque = first.has(flag::IGNORE_VERTEX_ALPHA) && first.textures().all(|id| textures.is_opaque(id));
        stated.cutoff(record, lowered.has_true_alpha, is_opaque);
        stated.flags(record);
        stated.render_state(record);
        stated.layers(record, &self.passes, &mut self.notes);
        stated.specular(record, &job.material.program);
        Ok(())
    }

    fn find_unknown(&mut self, game: Neversoft, job: &Job) {
        let (section, later) = (job.material.surface.section(&SECTION), &self.record.passes[1..]);
        let settings = [
            ("Modulate", later.iter().any(|pass| pass.mode == mode::MODULATE_COLOR)),
            ("Overlay", later.iter().any(|pass| pass.mode == mode::OVERLAY)),
            ("No Filtering", self.passes.iter().any(|pass| !pass.sampler.filter.is_smooth())),
            ("No Z Write", game.is_rethawed() && stops_depth_writes(job)),
            ("Water", game.is_rethawed() && section.flag("water") && Origin::of(&job.document).is_none()),
            ("Invisible", section.flag("invisible")),
        ];
        self.unknown = settings.into_iter().filter(|setting| setting.1).map(|setting| setting.0).collect();
    }

    fn warn_of_quirks(&mut self, format: Format, job: &Job, stack: &Stack) {
        let section = job.material.surface.section(&SECTION);
        let is_thaw = format == Format::Thaw;
        let slides_off =
            |pass: &PassRecord| (0..2).any(|axis| pass.addressing[axis] != 0 && pass.wibble.velocity[axis] != 0.0);
        let smooth_filters = self.passes.iter().map(|pass| pass.sampler.filter).filter(|filter| filter.is_smooth());
        let quirks = [
            (
                stops_depth_writes(job) && self.unknown.is_empty(),
                "`depth_write: Off` is only on the pass sheet, as No Z Write",
            ),
            (
                is_thaw && section.choice::<Terrain>("terrain") != Terrain::Auto,
                "in THAW `terrain` is only on the pass sheet",
            ),
            (is_thaw && self.record.grass.is_some(), "THAW has no known place for the grass effect"),
            (format == Format::Thps4 && self.record.name != self.record.id, "THPS4 has no `name_checksum`"),
            (
                format == Format::Thug2 && self.passes.iter().any(|pass| pass.mip_bias > 0.0),
                "THUG2 on PC ignores a `mip_bias` above 0",
            ),
            (smooth_filters.into_iter().any(|filter| filter != Filter::Trilinear), "the game chooses its own `filter`"),
            (
                self.record.passes.iter().any(slides_off),
                "the game wraps a scroll into -8..8, so a clamped image that slides away comes back",
            ),
            (
                self.record.passes.iter().any(|pass| pass.fixed_alpha > 128) || depends_on_overflow(stack),
                "the colour passes 1 before the last pass, and graphics cards differ in whether they cut it off there",
            ),
        ];
        self.notes.extend(quirks.into_iter().filter(|quirk| quirk.0).map(|quirk| Diagnostic::warning(quirk.1)));
    }
}

/// Whether it would look different on a card that cuts the colour off at 1 after every pass.
fn depends_on_overflow(stack: &Stack) -> bool {
    use Combine::*;
    let raises = |pass: &Pass| matches!(pass.combine, Add | AddAlpha | BrightenByAlpha | Modulate2x);
    let raised = stack.passes.iter().position(|pass| raises(pass) || pass.tint.iter().any(|&part| part > 1.0));
    raised.is_some_and(|index| !stack.passes[index + 1..].iter().all(raises)) && {
        let [free, cut] = [&THUG2, &CLAMPING].map(|target| stack.material(target, 0..stack.passes.len()));
        prove_written(&free, None, &cut, &THUG2, &FitOptions::default()).refusal.is_some()
    }
}
