//! The problems that one material puts to the search, and the measure of a stack that comes of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use fourpass_graph::ir::{Program, TextureId};
use fourpass_graph::surface::Lighting;
use fourpass_graph::{Diagnostic, Surface};
use fourpass_image::{AlphaUse, Encoding};
use fourpass_render::Material;

use crate::proof::Judge;
use crate::search::{Grouping, Problem};
use crate::subject::{Framing, reads, tidied};
use crate::{Fit, FitOptions, Natives, Pass, PassImage, Stack, Target};

#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub material: &'a Material,
    pub natives: &'a Natives,
    pub name: &'a str,
    pub target: &'static Target,
    pub options: &'a FitOptions,
}

impl Attempt<'_> {
    fn groupings(&self, program: &Program) -> Vec<Grouping> {
        let images = |id: TextureId| program.textures[id.0 as usize].0.images.iter();
        let has_game_images =
            program.live_textures().into_iter().flat_map(images).any(|image| image.game_path.is_some());
        let joined = Grouping::default();
        let apart = Grouping { images_apart: true, patterns_apart: true, ..joined };
        let mut groupings = vec![joined, Grouping { patterns_apart: true, ..joined }, apart];
        // Images that the game already has are worth more than a pass.
        if has_game_images {
            groupings.rotate_right(1);
        }
        if program.is_animated() && (self.target.max_frames > 1 || self.options.approximate) {
            let frozen = Grouping { freezes_all: true, ..joined };
            groupings.extend([joined, apart, frozen].map(|it| Grouping { flipbooks: true, ..it }));
        }
        groupings
    }

    /// Each way to put the program to the search.
    pub fn problems<R>(
        &self,
        program: &Program,
        mut work: impl FnMut(Problem, Framing, Grouping) -> Option<R>,
    ) -> Option<R> {
        let (surface, target) = (&self.material.surface, self.target);
        Framing::all(program, surface, self.name, target).into_iter().find_map(|framing| {
            let (framed, surface) = framing.apply(program, surface, target);
            if (target.check_surface)(&surface).is_err() && (framing.blend.is_some() || !self.options.approximate) {
                return None;
            }
            let framed = tidied(&framed, &self.material.textures);
            let problem = Problem {
                program: &framed,
                textures: &self.material.textures,
                surface: &surface,
                natives: self.natives,
                target,
                options: self.options,
            };
            self.groupings(program)
                .into_iter()
                .take_while(|_| !self.options.cancel.is_cancelled())
                .find_map(|grouping| work(problem, framing, grouping))
        })
    }

    pub fn limit(&self) -> usize {
        self.options.max_passes.map_or(self.target.max_passes, |limit| limit.min(self.target.max_passes))
    }

    /// The passes that count, or how many it would take if they are too many.
    pub fn count<'p>(&self, passes: impl Iterator<Item = &'p Pass>, framing: Framing) -> Result<usize, usize> {
        let (all, lights) = passes.fold((0, 0), |(all, lights), pass| {
            (all + 1, lights + usize::from(framing.light.is_some_and(|it| pass.is_light(it))))
        });
        let counted = (all - lights.min(1)).max(1);
        if all > self.target.max_passes {
            Err(all)
        } else {
            Some(counted).filter(|&it| it <= self.limit()).ok_or(counted)
        }
    }

    pub fn proved(&self, stack: Stack, framing: Framing, surface: &Surface) -> Fit {
        let drawn = stack.material(self.target, 0..stack.passes.len());
        let error = Judge::new(self.material, self.target, self.options, Some(&stack)).ideal_error(&drawn, false);
        let flipbooks = stack.images().filter(|image| image.is_flipbook());
        let note = |image: &PassImage| {
            Diagnostic::note(format_args!(
                "`{}` is a flipbook of {} frames, {} KiB",
                image.label,
                image.pixels.layers(),
                self.bytes(image).div_ceil(1024)
            ))
        };
        let mut notes: Vec<_> = flipbooks.map(note).collect();
        let is_lit = surface.lighting != Lighting::Unlit && (self.target.scene_light)(self.name, surface).is_some();
        if is_lit
            && framing.light.is_none()
            && !self.target.lights.iter().any(|&light| reads(&self.material.program, light))
        {
            notes.push(
                Diagnostic::note("the game cannot light this blended surface, so it is drawn full bright")
                    .on_field("surface.blend"),
            );
        }
        let distinct: BTreeMap<_, _> =
            stack.images().map(|image| (image.pixels.fingerprint(), self.bytes(image))).collect();
        let passes = self.count(stack.passes.iter(), framing).unwrap_or_else(|count| count);
        Fit {
            target: self.target,
            passes,
            max_passes: self.limit(),
            texture_bytes: distinct.into_values().sum(),
            error,
            notes,
            stack: Arc::new(stack),
        }
    }

    /// The memory that a texture takes, with its mipmaps.
    fn bytes(&self, image: &PassImage) -> usize {
        let (width, height) = image.pixels.size();
        let has_room = |&&encoding: &&Encoding| encoding != Encoding::Bc1 || image.alpha == AlphaUse::None;
        let level = self.target.encodings.iter().filter(has_room).map(|it| it.size(width, height)).min();
        if image.pixels.is_placeholder() {
            0
        } else {
            level.unwrap_or(width as usize * height as usize * 4) * image.pixels.layers() * 4 / 3
        }
    }
}
