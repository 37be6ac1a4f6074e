//! Passes that show one of the graph's images as it is, with a tint or an [`Adjust`] in place of a bake.

use std::sync::Arc;

use fourpass_graph::ir::{Binary, Expr, Op};
use fourpass_image::{AlphaUse, Texture};
use fourpass_render::texture;

use super::draft::Texel;
use crate::analyse::Analysis;
use crate::analyse::coords::coords;
use crate::analyse::forms::Form;
use crate::analyse::operands::{channels, factorised, is_texture_read, narrowed, opened, walk};
use crate::analyse::probes::fit_line;
use crate::analyse::reads::Read;
use crate::analyse::streams::Stream;
use crate::analyse::timing::{signal, timeline};
use crate::search::poly::product;
use crate::tuning::solve::{ADJUSTED_IMAGE_REACH, IMAGE_REACH};
use crate::{Adjust, Combine, Map, Pass, PassImage, Target};

/// The variants of `base` that give `wanted` from an untouched image. There are none unless it reads just one.
pub fn showing_image<'a>(
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    base: &Pass,
    stream: &Stream,
    wanted: Texel<'a>,
) -> Vec<Pass> {
    let ir = analysis.ir;
    let roots = wanted.color.iter().chain(&wanted.alpha).map(|value| value.val());
    let reach = if target.adjusts_texels { ADJUSTED_IMAGE_REACH } else { IMAGE_REACH };
    let mut reads = walk(&ir.program(), roots, reach, is_texture_read).unwrap_or_default();
    reads.retain(|&val| is_texture_read(ir.program()[val].op));
    let &[read] = &*reads else { return Vec::new() };
    let image = Image { analysis, target, read: ir.expr(read) };
    let Some(pass) = image.pass(base, stream, wanted.alpha_use) else { return Vec::new() };

    let mut passes = Vec::from_iter(image.tinted(&pass, wanted));
    if target.adjusts_texels {
        passes.extend(image.adjusted(&pass, wanted).or_else(|| image.adjusted_and_tinted(&pass, wanted)));
    }
    passes
}

/// One read of one of the graph's images.
struct Image<'a> {
    analysis: &'a Analysis<'a>,
    target: &'a Target,
    read: Expr<'a>,
}

/// A value as `core * multiply + add`, perhaps clamped, where the last two change with time.
struct Modulated<'a> {
    core: Expr<'a>,
    multiply: Option<Form>,
    add: Option<Form>,
    is_clamped: bool,
}

impl<'a> Image<'a> {
    fn is_game_owned(&self) -> bool {
        self.analysis.is_game_owned(self.read.op())
    }

    /// A pass that makes the same read.
    fn pass(&self, base: &Pass, stream: &Stream, alpha: AlphaUse) -> Option<Pass> {
        let (analysis, op) = (self.analysis, self.read.op());
        let ids: Vec<_> = op.textures().collect();
        let (pixels, sampler, timeline) = match op {
            Op::Sample(id, sampler) | Op::SampleCube(id, sampler) => {
                let pixels = texture(analysis.textures, id);
                let faces = if matches!(op, Op::Sample(..)) { 1 } else { 6 };
                let frames = pixels.layers() / faces;
                let timeline = if frames > 1 { Some(timeline(analysis, self.read.arg(1), frames)?) } else { None };
                (pixels.clone(), sampler, timeline)
            }
            // A triplanar map is one texture of two layers.
            _ if self.is_game_owned() => (Arc::new(Texture::placeholder(2)), stream.sampler, None),
            _ => {
                let layers = ids.iter().map(|&id| texture(analysis.textures, id).image(0, 0).clone());
                (Arc::new(Texture::new(layers)), stream.sampler, None)
            }
        };
        let images = ids.iter().flat_map(|id| &analysis.program.textures[id.0 as usize].0.images);
        let game_paths: Vec<_> = images.map(|image| image.game_path.clone()).collect();
        let suits = |side: u32| side.is_power_of_two() && side <= self.target.max_texture_size;
        // The game's own image is whatever size it is, and a cube or triplanar map cannot be baked to another.
        let keeps_its_size = game_paths.iter().all(Option::is_some) || stream.basis.is_none();
        if !(keeps_its_size || suits(pixels.size().0) && suits(pixels.size().1)) {
            return None;
        }
        let coords = match &stream.basis {
            Some(_) => coords(analysis, &Read::of(analysis, self.read.val())?.pair).ok()?,
            None => stream.coords.clone().ok()?,
        };
        let label = analysis.label(ids[0]);
        let image = PassImage { pixels, timeline, game_paths, source: Some(ids[0]), label, alpha };
        Some(Pass { map: Map::Image(image), coords, sampler, mip_bias: stream.mip_bias, ..base.clone() })
    }

    fn tinted(&self, pass: &Pass, wanted: Texel<'a>) -> Option<Pass> {
        let probes = &self.analysis.probes;
        let tint = wanted.color.map_or(Some([1.0; 3]), |color| probes.ratio(color, self.read.rgb()))?;
        let [opacity, ..] = match wanted.alpha {
            Some(alpha) => probes.constant(alpha).or_else(|| probes.ratio(alpha, self.read.a()))?,
            None => [1.0; 3],
        };
        // Games multiply by a texture's alpha whether it is wanted or not. On the first pass, the writer sees to that.
        let is_opaque = self.read.op().textures().all(|id| texture(self.analysis.textures, id).facts().least[3] == 255);
        let must_ignore_alpha =
            wanted.alpha.is_some() && wanted.alpha_use == AlphaUse::None && !is_opaque && !self.is_game_owned();
        if must_ignore_alpha && pass.combine != Combine::Replace && !self.target.has_fixed_alpha {
            return None;
        }
        let tidy = |number: f64| (number * 1e6).round() / 1e6;
        Some(Pass { tint: tint.map(tidy), opacity: tidy(opacity), ..pass.clone() })
    }

    /// A constant that comes after a clamp cannot go into the adjustment.
    fn adjusted_and_tinted(&self, pass: &Pass, wanted: Texel<'a>) -> Option<Pass> {
        let (tint, factors) = factorised(wanted.color.filter(|_| pass.combine != Combine::Replace)?);
        let untinted = Texel { color: Some(product(self.analysis.ir, factors)), ..wanted };
        Some(Pass { tint, ..self.adjusted(pass, untinted)? })
    }

    fn adjusted(&self, pass: &Pass, wanted: Texel<'a>) -> Option<Pass> {
        let opacity = wanted.alpha.and_then(|alpha| self.analysis.probes.constant(alpha));
        let varying_alpha = wanted.alpha.filter(|_| opacity.is_none());
        let channels: &[_] =
            if self.target.picks_channels { &[None, Some(0), Some(1), Some(2), Some(3)] } else { &[None] };
        let team_colors: &[_] = if self.target.mixes_team_color { &[false, true] } else { &[false] };
        for &channel in channels {
            for &team_color in team_colors {
                let picked = Adjust { channel, team_color, ..Adjust::default() }.picked(self.read);
                let alphas = varying_alpha.map(|alpha| (picked.a(), alpha));
                let colors = wanted.color.map(|color| (picked.rgb(), color));
                let pairs: Vec<_> = colors.into_iter().chain(alphas).collect();
                if let Some(adjust) = self.adjustment(&pairs) {
                    let adjust = Some(Adjust { channel, team_color, ..adjust });
                    return Some(Pass {
                        adjust,
                        opacity: opacity.map_or(1.0, |[opacity, ..]| opacity),
                        ..pass.clone()
                    });
                }
            }
        }
        None
    }

    /// The one adjustment that turns the first of each pair into the second.
    fn adjustment(&self, pairs: &[(Expr<'a>, Expr<'a>)]) -> Option<Adjust> {
        let probes = &self.analysis.probes;
        let wanted: Vec<_> = pairs.iter().map(|&(_, wanted)| self.modulated(wanted)).collect();
        let Modulated { multiply, add, is_clamped, .. } = wanted.first()?;
        let are_alike =
            wanted.iter().all(|each| (&each.multiply, &each.add, &each.is_clamped) == (multiply, add, is_clamped));

        // A placeholder's pixels say nothing, so the line is fitted on symbolic values first.
        let symbolic = |expr| probes.symbolic(expr).into_iter().flatten().map(|value| value as f32);
        let mut points = Vec::new();
        for (&(picked, _), wanted) in pairs.iter().zip(&wanted) {
            points.extend(symbolic(picked).zip(symbolic(wanted.core)));
        }
        let (scale, bias, clamp) = match fit_line(&points) {
            Some((scale, bias, false)) if are_alike => (scale, bias, *is_clamped),
            _ if multiply.is_some() || add.is_some() || self.is_game_owned() => return None,
            _ => {
                points.clear();
                for (xs, ys) in pairs.iter().flat_map(|&(x, y)| probes.sampled(x).into_iter().zip(probes.sampled(y))) {
                    points.extend(xs.iter().copied().zip(ys.iter().copied()));
                }
                fit_line(&points)?
            }
        };
        // `scale * x + bias` with a negative scale is `-scale * (1 - x) + (bias + scale)`.
        let invert = scale < 0.0;
        let factor = multiply.clone().unwrap_or(Form::constant(1.0));
        let offset = add.clone().unwrap_or_default().plus(&factor, if invert { bias + scale } else { bias });
        let (multiply, add) = (signal(self.analysis, &factor.scaled(scale.abs()))?, signal(self.analysis, &offset)?);
        Some(Adjust { invert, multiply, add, clamp, ..Adjust::default() })
    }

    fn modulated(&self, value: Expr<'a>) -> Modulated<'a> {
        let is = |bound: Expr, number: f64| self.analysis.probes.constant(bound) == Some([number; 3]);
        let (core, is_clamped) = match opened(narrowed(value)) {
            (Op::Clamp, args) if is(args[1], 0.0) && is(args[2], 1.0) => (args[0], true),
            _ => (narrowed(value), false),
        };
        let added = self.timed_operand(core, Binary::Add).or_else(|| self.constant_after_timed_product(core));
        let (core, add) = added.map_or((core, None), |(rest, add)| (rest, Some(add)));
        let (core, multiply) =
            self.timed_operand(core, Binary::Mul).map_or((core, None), |(rest, by)| (rest, Some(by)));
        Modulated { core, multiply, add, is_clamped }
    }

    /// If `value` is `binary` of something and a function of time: those two.
    fn timed_operand(&self, value: Expr<'a>, binary: Binary) -> Option<(Expr<'a>, Form)> {
        let Analysis { forms, probes, .. } = self.analysis;
        let (op, args) = opened(value);
        if op != Op::Binary(binary) {
            return None;
        }
        (0..2).find_map(|side| {
            let form = forms.of(channels(probes.grey(args[side])?)[0])?;
            (!form.terms.is_empty() && forms.is_timing(&form)).then(|| (args[1 - side], Form::clone(&form)))
        })
    }

    /// If `value` is a product with a function of time, plus a constant: that product and that constant.
    fn constant_after_timed_product(&self, value: Expr<'a>) -> Option<(Expr<'a>, Form)> {
        let (Op::Binary(Binary::Add), args) = opened(value) else { return None };
        (0..2).find_map(|side| {
            self.timed_operand(args[1 - side], Binary::Mul)?;
            Some((args[1 - side], Form::constant(self.analysis.probes.constant(args[side])?[0])))
        })
    }
}
