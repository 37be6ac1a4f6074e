//! The equations of [`Combine`], solved for the pass's own colour and alpha.

use fourpass_graph::ir::Expr;

use super::factors::by_factors;
use super::parts::{Part, Splitter};
use crate::Combine;
use crate::analyse::operands::factorised;
use crate::analyse::tags::Group;
use crate::search::poly::{Poly, Rgb, product, rgb};

/// A pass's colour and alpha. One that is missing does not matter.
pub type Solution<'a> = (Option<Part<'a>>, Option<Part<'a>>);

/// The colours and alphas with which `combine` may give this gain and bias.
pub fn solutions<'a>(splitter: Splitter<'a>, combine: Combine, gain: &Poly<'a>, bias: &Poly<'a>) -> Vec<Solution<'a>> {
    use Combine::*;
    let Splitter { ir, probes, .. } = splitter;
    let one = Poly::one();
    let gain_is = |wanted: Poly<'a>| !bias.is_zero() && probes.are_equal(gain.expr(ir), wanted.expr(ir));
    let adds = gain.is_one() && !bias.is_zero();
    let scales = bias.is_zero() && !gain.is_zero();
    let covers = !gain.is_one() && !gain.is_zero();
    match combine {
        Replace if gain.is_zero() => as_color(splitter, bias),
        Add if adds => as_color(splitter, bias),
        AddSigned if adds => as_color(splitter, &bias.plus(&one, 0.5, probes)),
        AddAlpha if adds => as_product(splitter, bias),
        Subtract if adds => as_product(splitter, &bias.scaled([-1.0; 3])),
        Modulate if scales => as_color(splitter, gain),
        Modulate2x if scales => as_color(splitter, &gain.scaled([0.5; 3])),
        Brighten if scales => as_color(splitter, &gain.plus(&one, -1.0, probes)),
        ScaleByAlpha if scales => as_alpha(splitter, gain),
        BrightenByAlpha if scales => as_alpha(splitter, &gain.plus(&one, -1.0, probes)),
        Screen if gain_is(bias.complement(probes)) => as_color(splitter, bias),
        AddAndModulate if gain_is(one.plus(bias, 1.0, probes)) => as_color(splitter, bias),
        Invert if gain_is(bias.scaled([-1.0; 3])) => as_color(splitter, bias),
        Alpha if covers => {
            let mut found = Vec::new();
            for cover in splitter.grey_parts(&gain.complement(probes)) {
                for color in splitter.uncovered(bias, &cover) {
                    found.push((Some(color), Some(cover.clone())));
                }
            }
            found
        }
        Premultiplied if covers && !bias.is_zero() => as_both(splitter, bias, &gain.complement(probes)),
        Factors(blend) => by_factors(splitter, blend, gain, bias),
        _ => Vec::new(),
    }
}

pub fn as_color<'a>(splitter: Splitter<'a>, color: &Poly<'a>) -> Vec<Solution<'a>> {
    splitter.parts(color).into_iter().map(|color| (Some(color), None)).collect()
}

pub fn as_alpha<'a>(splitter: Splitter<'a>, alpha: &Poly<'a>) -> Vec<Solution<'a>> {
    splitter.grey_parts(alpha).into_iter().map(|alpha| (None, Some(alpha))).collect()
}

pub fn as_both<'a>(splitter: Splitter<'a>, color: &Poly<'a>, alpha: &Poly<'a>) -> Vec<Solution<'a>> {
    let (colors, alphas) = (splitter.parts(color), splitter.grey_parts(alpha));
    let mut found = Vec::new();
    for color in colors {
        found.extend(alphas.iter().map(|alpha| (Some(color.clone()), Some(alpha.clone()))));
    }
    found
}

/// A value as a colour times an alpha, with its texture and its generators shared between the two in each way.
fn as_product<'a>(splitter: Splitter<'a>, value: &Poly<'a>) -> Vec<Solution<'a>> {
    let mut found = Vec::new();
    for whole in splitter.parts(value) {
        let part = |texture, generators| Some(Part { texture, generators, map: whole.map, is_timed: whole.is_timed });
        let splits = texture_splits(splitter, &whole);
        let on_both = generator_roots(&whole);
        for (color, alpha) in splits {
            if let Some(roots) = &on_both {
                found.push((part(color, roots.clone()), part(alpha, roots.clone())));
            }
            found.push((part(color, whole.generators.clone()), part(alpha, Vec::new())));
            for index in 0..whole.generators.len() {
                let mut on_color = whole.generators.clone();
                let on_alpha = on_color.remove(index);
                found.push((part(color, on_color), part(alpha, vec![on_alpha])));
            }
        }
    }
    found
}

/// A texture as a colour times an alpha: with the graph's own alpha where it has one, and then without.
fn texture_splits<'a>(splitter: Splitter<'a>, whole: &Part<'a>) -> Vec<(Expr<'a>, Expr<'a>)> {
    let ir = splitter.ir;
    let (scale, factors) = factorised(whole.texture);
    // A grey scale below 1 is the layer's opacity, unless it has to go into a colour generator.
    let opacity = if scale == [scale[0]; 3] && (0.0..1.0).contains(&scale[0]) { scale[0] } else { 1.0 };
    let mut splits = Vec::new();
    // One channel, copied to colour and alpha, is weighed by itself.
    if splitter.target.picks_channels
        && whole.map.is_some()
        && let Some((scale, root)) = square_root(whole.texture)
    {
        splits.push((root * rgb(ir, scale), root));
    }
    let (greys, colors): (Vec<_>, Vec<_>) = factors.into_iter().partition(|factor| factor.width() == 1);
    if !greys.is_empty() && !colors.is_empty() {
        let tint = scale.map(|channel| channel / opacity);
        splits.push((product(ir, colors) * rgb(ir, tint), product(ir, greys) * opacity));
    }
    splits.push((whole.texture / opacity, ir.constant(opacity)));
    splits.push((whole.texture, ir.constant(1.0)));
    splits
}

/// A generator that acts on both colour and alpha shows squared. These are the roots, if they all are squares.
fn generator_roots<'a>(whole: &Part<'a>) -> Option<Vec<(Group, Expr<'a>)>> {
    let mut roots = Vec::new();
    for &(group, factor) in &whole.generators {
        let (_, root) = square_root(factor).filter(|&(scale, _)| scale == [1.0; 3])?;
        roots.push((group, root));
    }
    (!roots.is_empty()).then_some(roots)
}

/// A value as a constant times the square of a number.
fn square_root(value: Expr<'_>) -> Option<(Rgb, Expr<'_>)> {
    let (scale, mut factors) = factorised(value);
    factors.sort_by_key(|factor| factor.val());
    let are_pairs = factors.chunks(2).all(|pair| matches!(pair, [a, b] if a.val() == b.val() && a.width() == 1));
    (are_pairs && !factors.is_empty()).then(|| (scale, product(value.ir(), factors.into_iter().step_by(2))))
}
