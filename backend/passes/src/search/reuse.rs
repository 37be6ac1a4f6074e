//! Passes that show one of the graph's images as it is.

use std::sync::Arc;

use fourpass_graph::ir::{Expr, Op, Val};
use fourpass_image::{AlphaUse, Texture};
use fourpass_render::texture;

use super::Search;
use super::operands::{factorised, is_texture_read, walk};
use super::poly::product;
use super::probes::affine;
use crate::{Adjust, Combine, Map, Pass, PassImage};

impl<'a> Search<'a> {
    pub fn reusing(
        &self,
        base: &Pass,
        stream: usize,
        color: Option<Expr<'a>>,
        alpha: Option<Expr<'a>>,
        alpha_use: AlphaUse,
    ) -> Vec<Pass> {
        let roots = color.iter().chain(&alpha).map(|it| it.val());
        let mut reads = walk(&self.ir.program(), roots, 96, is_texture_read).unwrap_or_default();
        reads.retain(|&val| is_texture_read(self.ir.program()[val].op));
        let (&[read], Some(pass)) =
            (&*reads, reads.first().and_then(|&read| self.showing(base, stream, read, alpha_use)))
        else {
            return Vec::new();
        };
        let texel = self.ir.expr(read);
        let is_opaque = texel.op().textures().all(|id| texture(self.textures, id).facts().least[3] == 255);
        // Games multiply by a texture's alpha whether it is wanted or not. On the first pass, the writer sees to that.
        let hides_alpha = alpha.is_some() && alpha_use == AlphaUse::None && !is_opaque && !self.is_borrowed(texel.op());
        let tinted = || {
            let tint = color.map_or(Some([1.0; 3]), |color| self.probes.ratio(color, texel.rgb()))?;
            let opacity = alpha
                .map_or(Some([1.0; 3]), |it| self.probes.constant(it).or_else(|| self.probes.ratio(it, texel.a())))?;
            let tidy = |number: f64| (number * 1e6).round() / 1e6;
            Some(Pass { tint: tint.map(tidy), opacity: tidy(opacity[0]), ..pass.clone() })
                .filter(|_| !hides_alpha || base.combine == Combine::Replace || self.target.has_fixed_alpha)
        };
        let adjusted = self.target.adjusts_texels.then(|| self.adjusted(&pass, texel, color, alpha)).flatten();
        // A constant that comes after a clamp cannot go into the adjustment.
        let scaled = || {
            let (tint, factors) =
                factorised(color.filter(|_| self.target.adjusts_texels && base.combine != Combine::Replace)?);
            Some(Pass { tint, ..self.adjusted(&pass, texel, Some(product(self.ir, factors)), alpha)? })
        };
        tinted().into_iter().chain(adjusted.or_else(scaled)).collect()
    }

    /// A pass that reads what `read` does.
    fn showing(&self, base: &Pass, stream: usize, read: Val, alpha: AlphaUse) -> Option<Pass> {
        let (expr, stream) = (self.ir.expr(read), &self.tags.streams.all[stream]);
        let ids: Vec<_> = expr.op().textures().collect();
        let (pixels, sampler, timeline) = match expr.op() {
            Op::Sample(id, sampler) | Op::SampleCube(id, sampler) => {
                let pixels = texture(self.textures, id);
                let frames = pixels.layers() / if matches!(expr.op(), Op::Sample(..)) { 1 } else { 6 };
                let timeline = if frames > 1 { Some(self.timeline(expr.arg(1), frames)?) } else { None };
                (pixels.clone(), sampler, timeline)
            }
            _ if self.is_borrowed(expr.op()) => (Arc::new(Texture::placeholder(2)), stream.sampler, None),
            _ => (
                Arc::new(Texture::new(ids.iter().map(|&id| texture(self.textures, id).image(0, 0).clone()))),
                stream.sampler,
                None,
            ),
        };
        let images = ids.iter().flat_map(|id| &self.program.textures[id.0 as usize].0.images);
        let game_paths: Vec<_> = images.map(|image| image.game_path.clone()).collect();
        let suits = |side: u32| side.is_power_of_two() && side <= self.target.max_texture_size;
        // The game's own image is whatever size it is.
        if !(suits(pixels.size().0) && suits(pixels.size().1)
            || game_paths.iter().all(Option::is_some)
            || stream.basis.is_none())
        {
            return None;
        }
        let coords = match &stream.basis {
            Some(_) => self.coords(&self.read(read)?.pair).ok()?,
            None => stream.coords.clone().ok()?,
        };
        let image = PassImage { pixels, timeline, game_paths, source: Some(ids[0]), label: self.label(ids[0]), alpha };
        Some(Pass { map: Map::Image(image), coords, sampler, mip_bias: stream.mip_bias, ..base.clone() })
    }

    fn timeline(&self, layer: Expr<'a>, frames: usize) -> Option<crate::Timeline> {
        let key = (layer.val(), frames);
        if let Some(known) = self.known_timelines.borrow().get(&key) {
            return known.clone();
        }
        let timeline = self.frames(&[(layer, frames)]).map(|(mut timeline, combinations)| {
            timeline.steps.iter_mut().for_each(|step| step.1 = combinations[step.1].0[0]);
            timeline
        });
        self.known_timelines.borrow_mut().insert(key, timeline.clone());
        timeline
    }

    fn adjusted(&self, pass: &Pass, texel: Expr<'a>, color: Option<Expr<'a>>, alpha: Option<Expr<'a>>) -> Option<Pass> {
        // A placeholder's alpha is 1 everywhere, so the fit is made on free values as well as real ones.
        let points = |expr: Expr| {
            let (real, wild) = (self.probes.real(expr), self.probes.wild(expr));
            let wild = wild.into_iter().flatten().map(|it| it as f32);
            (real.iter().flat_map(|plane| plane.iter().copied()).collect::<Vec<_>>(), wild.collect::<Vec<_>>())
        };
        let opacity = alpha.and_then(|it| self.probes.constant(it)).map(|it| it[0]);
        let options = [None, Some(0), Some(1), Some(2), Some(3)]
            .into_iter()
            .flat_map(|channel| [(channel, false), (channel, true)]);
        options.into_iter().find_map(|(channel, team_color)| {
            let mut adjust = Adjust { channel, invert: false, multiply: 1.0, add: 0.0, clamp: false, team_color };
            let picked = adjust.picked(texel);
            let sides = color
                .map(|it| (picked.rgb(), it))
                .into_iter()
                .chain(alpha.filter(|_| opacity.is_none()).map(|it| (picked.a(), it)));
            let (mut real, mut wild) = (Vec::new(), Vec::new());
            for (x, y) in sides.map(|(x, y)| (points(x), points(y))) {
                real.extend(x.0.into_iter().zip(y.0));
                wild.extend(x.1.into_iter().zip(y.1));
            }
            let (scale, bias, clamp) = affine(&wild)
                .filter(|it| !it.2)
                .or_else(|| affine(&real).filter(|it| it.2 || !self.is_borrowed(texel.op())))?;
            (adjust.invert, adjust.multiply, adjust.clamp) = (scale < 0.0, scale.abs(), clamp);
            adjust.add = if adjust.invert { bias + scale } else { bias };
            Some(Pass { adjust: Some(adjust), opacity: opacity.unwrap_or(1.0), ..pass.clone() })
        })
    }
}
