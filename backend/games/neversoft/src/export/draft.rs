//! One job as a record, with what it needs of its meshes.

use std::collections::BTreeMap;

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::{Input, Op, TextureId, Wrap};
use fourpass_graph::surface::Lighting;
use fourpass_image::{AlphaUse, Texture};
use fourpass_kit::{Job, Outcome};
use fourpass_passes::{Pass, Stack};

use super::aside::Aside;
use super::passes::{Lowering, placements, stored_passes};
use super::settings::Stated;
use super::textures::{Alpha, Textures, Wanted};
use super::{caveats, wibble};
use crate::Neversoft;
use crate::format::Format;
use crate::format::record::{Record, flag};
use crate::names::id_of;
use crate::origin::Origin;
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

/// The game always multiplies by the vertex colours, so this needs neutral ones.
pub fn wants_full_bright(job: &Job) -> bool {
    let reads_colors = || job.material.program.live().any(|(_, inst)| inst.op == Op::Input(Input::VertexColor));
    job.material.surface.lighting == Lighting::Unlit && !reads_colors()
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
        match (&job.stack, Origin::of(&job.document)) {
            (Some(stack), origin) => {
                draft.lower(game.format, job, stack, (origin, old), textures)?;
                draft.unknown = caveats::unknown_settings(game, job, &draft);
                draft.notes.extend(caveats::quirks(game.format, job, stack, &draft));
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
        stated.render_state(record, &mut self.notes);
        stated.layers(record, &self.passes, &mut self.notes);
        stated.specular(record, &job.material.program);
        Ok(())
    }
}
