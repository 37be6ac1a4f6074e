//! Baking the texture of a pass.

use std::sync::Arc;

use fourpass_graph::ir::{Builder, Expr, Input, Op, Output, Program, Sampler, TextureId, Val, Wrap};
use fourpass_image::{AlphaUse, Texture, bleed};
use fourpass_render::{Material, Scene, cpu, texture};
use glam::DVec2;
use image::RgbaImage;

use super::cell::{Cell, Extent};
use super::draft::{Layout, Recipe, strip_coords};
use super::field::Field;
use super::{Obstacle, Search};
use crate::scatter::{grid, random, row, values};
use crate::{Map, Pass, PassImage, Source, Timeline};

/// Patterns start at the first size, and are doubled up to the second while that shows.
const PATTERN_SIZES: (u32, u32) = (128, 1024);
const STRIP_WIDTH: u32 = 1024;
const CHECKS: u32 = 1024;

/// A readable stem for the file of a texture.
fn stem(name: &str) -> String {
    let stem: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(20).collect();
    if stem.is_empty() { "image".into() } else { stem.to_lowercase() }
}

impl<'a> Search<'a> {
    pub fn label(&self, id: TextureId) -> String {
        let image = self.program.textures[id.0 as usize].0.images.first();
        let path = image.and_then(|it| it.file.as_deref().or(it.game_path.as_ref().map(AsRef::as_ref)));
        stem(&path.and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy())
    }

    /// The pass with its texture.
    pub fn baked(&self, pass: &Pass, recipe: Recipe<'a>) -> Result<Pass, Obstacle> {
        let Map::Image(unbaked) = &pass.map else { return Ok(pass.clone()) };
        let peak = f64::from(self.probes.range(recipe.color).1);
        // Some headroom, since the probes may have missed the brightest texel.
        let gain = if peak > 1.004 { (peak * 1.25).min(self.target.max_tint).max(1.0) } else { 1.0 };
        let root = (recipe.color / gain).with_alpha(recipe.alpha).val();
        let program = self.ir.program().clone();
        let mut field = self.field(&program, root, recipe.layout)?;
        let mut pass = Pass { tint: pass.tint.map(|it| it * gain), ..pass.clone() };
        let cell = match recipe.layout {
            Layout::Stream(_) => self.cell(&mut field)?,
            Layout::Strip => {
                let period = self.loop_of(&field, &Cell::default())?;
                pass.coords = strip_coords(period);
                field.is_strip = true;
                Cell {
                    extents: [Extent::Repeats(period), Extent::Free],
                    density: [f64::from(STRIP_WIDTH) / period, 0.0],
                }
            }
            Layout::Solid | Layout::Frames => Cell::default(),
        };
        if let Some(basis) = &field.basis {
            let unit = |axis: usize| {
                let (start, length) = cell.extents[axis].span();
                basis[axis].plus(&super::forms::Form::constant(start), -1.0).scaled(1.0 / length)
            };
            pass.coords =
                self.coords(&[unit(0), unit(1)]).map_err(|why| Obstacle::Refused(field.culprit, why.to_string()))?;
            pass.sampler = Sampler { wrap: cell.wrap(), ..pass.sampler };
        }
        let mut size = cell.size().map(|side| side.min(self.target.max_texture_size));
        let mut first = self.sharp_frame(&field, &cell, &mut size, &pass, unbaked.alpha);
        let (timeline, times) = if field.is_strip { (None, vec![0.0]) } else { self.frame_times(&field, &cell, size)? };
        let frames = times.iter().map(|&time| match first.take().filter(|_| timeline.is_none()) {
            Some(first) => Ok(first),
            None if self.is_cancelled() => Err(Obstacle::Refused(field.culprit, "it was cancelled".into())),
            None => Ok(self.frame(&field, &cell, size, time, unbaked.alpha)),
        });
        let pixels = Arc::new(Texture::new(frames.collect::<Result<Vec<_>, _>>()?));
        let by_node = || stem(pass.nodes.last().map_or("plain", |id| id));
        let label = field.textures().next().map_or_else(by_node, |id| self.label(id));
        pass.map = Map::Image(PassImage {
            game_paths: vec![None; pixels.layers()],
            pixels,
            timeline,
            label,
            ..unbaked.clone()
        });
        (self.target.check_pass)(&pass).map_err(|why| Obstacle::Refused(field.culprit, why.to_string()))?;
        Ok(pass)
    }

    /// The frame at time 0, with `size` raised while filtering it strays from the graph between its texels.
    fn sharp_frame(
        &self,
        field: &Field,
        cell: &Cell,
        size: &mut [u32; 2],
        pass: &Pass,
        alpha: AlphaUse,
    ) -> Option<RgbaImage> {
        field.basis.as_ref()?;
        let largest = size[0].max(size[1]);
        let limit = if field.has_pattern {
            PATTERN_SIZES.1 * if pass.coords.motions.len() > 1 { 2 } else { 1 }
        } else {
            (largest * 4).min(256)
        };
        let limit = limit.min(self.target.max_texture_size);
        let varies = cell.extents.map(|extent| extent != Extent::Free);
        if field.has_pattern {
            // The whole rim of a shape lies in the outermost texels of a sphere map.
            let least = PATTERN_SIZES.0 * if matches!(pass.coords.source, Source::Environment(_)) { 4 } else { 1 };
            (0..2).filter(|&axis| varies[axis]).for_each(|axis| size[axis] = size[axis].max(least.min(limit)));
        }
        let can_grow =
            |size: &[u32; 2]| (0..2).any(|axis| varies[axis] && size[axis] < limit) && pass.sampler.filter.is_smooth();
        if !can_grow(size) {
            return None;
        }
        let ir = Builder::like(field.program);
        let at = random(&ir, 30).xy();
        let truth = values(
            &[at, field.in_cell(&ir, cell, at, ir.constant(0.0)).saturate()],
            self.textures,
            &Scene::default(),
            grid(0, CHECKS, 1),
        );
        loop {
            let frame = self.frame(field, cell, *size, 0.0, alpha);
            let (mean, outliers) = straying(&frame, pass.sampler.wrap, &truth, alpha);
            let load = (mean / 1.0).max(outliers / 0.004);
            if load <= 1.0 || !can_grow(size) || self.is_cancelled() {
                return Some(frame);
            }
            // The error falls with the square of the size at best, so this never overshoots.
            let factor = (load.sqrt() as u32).max(2).next_power_of_two().min(4);
            (0..2)
                .filter(|&axis| varies[axis])
                .for_each(|axis| size[axis] = (size[axis] * factor).min(limit).max(size[axis]));
        }
    }

    fn frame(&self, field: &Field, cell: &Cell, [width, height]: [u32; 2], time: f64, alpha: AlphaUse) -> RgbaImage {
        let ir = Builder::like(field.program);
        let texel = field.in_cell(&ir, cell, ir.input(Input::Uv(0)), ir.constant(time));
        ir.set_output(Output::Color, texel.rgb());
        ir.set_output(Output::Alpha, texel.a());
        let material = Material { program: ir.finish(), textures: self.textures.to_vec(), ..Material::default() };
        let mut image = cpu::bake(&material, &Scene::default(), width, height);
        if alpha == AlphaUse::Opacity && field.divides {
            bleed(&mut image);
        }
        image
    }

    /// How long the field takes to repeat.
    fn loop_of(&self, field: &Field, cell: &Cell) -> Result<f64, Obstacle> {
        let units = self.time_units(field.program, &[field.root]);
        let span = units.iter().copied().fold(8.0, f64::max);
        let period = self.period(
            field.program,
            &|ir, time| vec![field.in_cell(ir, cell, random(ir, 31).xy(), time)],
            (0.0, span),
            &units,
            64,
        );
        period.or(self.options.approximate.then_some(units[0])).ok_or(Obstacle::NeverRepeats(field.culprit))
    }

    /// The timeline of a texture, if it needs one, and the time of each of its frames.
    fn frame_times(
        &self,
        field: &Field,
        cell: &Cell,
        size: [u32; 2],
    ) -> Result<(Option<Timeline>, Vec<f64>), Obstacle> {
        let at = |ir: &'_ Builder, time: Val| field.in_cell(ir, cell, random(ir, 31).xy(), ir.expr(time)).val();
        let ir = Builder::like(field.program);
        let [start, later] = [ir.constant(0.0), random(&ir, 32).x() * 60.0].map(|time| ir.expr(at(&ir, time.val())));
        if !field.may_change || self.disagreement(&[start], &[later], CHECKS, 1)[0] < 0.003 && field.layers.is_empty() {
            return Ok((None, vec![0.0]));
        }
        let frame_bytes = self.target.encodings.iter().map(|it| it.size(size[0], size[1])).min().unwrap_or(1) * 4 / 3;
        let most = self.target.max_frames.min(self.options.texture_budget / frame_bytes.max(1));
        let layers: Vec<_> =
            field.layers.iter().map(|&(val, id)| (self.ir.expr(val), texture(self.textures, id).layers())).collect();
        if let Some((timeline, frames)) =
            (!field.flows).then(|| self.frames(&layers)).flatten().filter(|it| it.1.len() <= most)
        {
            return Ok((Some(timeline).filter(|it| it.steps.len() > 1), frames.into_iter().map(|it| it.1).collect()));
        }
        let period = self.loop_of(field, cell)?;
        // Row n holds the error of 2^(n + 1) frames.
        let (time, frames) = (random(&ir, 32).x(), (row(&ir) + 1.0).exp2());
        let held = ((time * frames).floor() + 0.5) / frames;
        let miss = (ir.expr(at(&ir, (time * period).val())).saturate()
            - ir.expr(at(&ir, (held * period).val())).saturate())
        .abs();
        let planes = values(
            &[miss.rgb().dot([1.0 / 3.0; 3]).max(miss.a())],
            self.textures,
            &Scene::default(),
            grid(0, CHECKS, 10),
        );
        // The proof takes the worst moment, which is about three times this mean over all moments.
        let is_close = |row: &[f32]| {
            row.iter().sum::<f32>() * 255.0 < 0.35 * CHECKS as f32
                && row.iter().filter(|&&it| it > 12.0 / 255.0).count() < 4
        };
        let needed = planes[0].chunks(CHECKS as usize).position(is_close).map_or(2048, |row| 2 << row);
        // The proof may pass a few frames fewer than this estimate asks for, but not a quarter of them.
        if needed > most * 4 && !self.options.approximate {
            return Err(Obstacle::Frames { culprit: field.culprit, needed, most, bytes: needed * frame_bytes });
        }
        let count = needed.min(most).max(1);
        let steps = (0..count).map(|frame| (period * frame as f64 / count as f64, frame)).collect();
        let times = (0..count).map(|frame| period * (frame as f64 + 0.5) / count as f64).collect();
        Ok(((count > 1).then_some(Timeline { period, steps, entity_time: false }), times))
    }
}

/// The mean error, in steps of 1/255, and the share of outliers. `truth` is the planes of u, v and RGBA.
fn straying(frame: &RgbaImage, wrap: [Wrap; 2], truth: &[Vec<f32>], alpha: AlphaUse) -> (f64, f64) {
    let size = [frame.width(), frame.height()].map(i64::from);
    let errors = (0..CHECKS as usize).map(|i| {
        let at = DVec2::new(truth[0][i].into(), truth[1][i].into()) * DVec2::new(size[0] as f64, size[1] as f64) - 0.5;
        let index = |axis: usize, step: i64| match (at[axis].floor() as i64 + step, wrap[axis]) {
            (index, Wrap::Repeat) => index.rem_euclid(size[axis]) as u32,
            (index, _) => index.clamp(0, size[axis] - 1) as u32,
        };
        let weight = |axis: usize, step: i64| (1.0 - step as f64 - (at[axis] - at[axis].floor())).abs();
        let filtered = |channel: usize| -> f64 {
            let corners = [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter();
            corners
                .map(|(x, y)| {
                    f64::from(frame.get_pixel(index(0, x), index(1, y))[channel]) * weight(0, x) * weight(1, y)
                })
                .sum()
        };
        let miss = |channel: usize| (filtered(channel) - f64::from(truth[2 + channel][i]) * 255.0).abs();
        let shown = if alpha == AlphaUse::Opacity { f64::from(truth[5][i]) } else { 1.0 };
        (shown * (miss(0) + miss(1) + miss(2)) / 3.0).max(miss(3) / 2.0)
    });
    let (sum, outliers) =
        errors.fold((0.0, 0.0), |(sum, outliers), error| (sum + error, outliers + f64::from(error > 12.0)));
    (sum / f64::from(CHECKS), outliers / f64::from(CHECKS))
}

/// The layer operand of each read of a texture that has frames.
pub fn frame_reads(program: &Program, behind: &[Val], textures: &[Arc<Texture>]) -> Vec<(Val, TextureId)> {
    let read = |&val: &Val| match program[val].op {
        Op::Sample(id, _) if texture(textures, id).layers() > 1 => Some((program[val].args[1], id)),
        _ => None,
    };
    behind.iter().filter_map(read).collect()
}

/// A place in a cell, from a place in the unit square.
pub fn within<'b>(cell: &Cell, unit: Expr<'b>) -> Expr<'b> {
    let [(left, width), (top, height)] = cell.extents.map(Extent::span);
    unit * [width, height] + [left, top]
}
