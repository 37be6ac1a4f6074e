//! Solving a step for any pair of blend factors.

use fourpass_graph::surface::BlendState;

use super::blends::{Solution, as_alpha, as_both, as_color};
use super::parts::Splitter;
use crate::model::draw::Weights;
use crate::search::poly::Poly;

/// Colours `L` and alphas `a` to try. The pass gives `gain = destination.constant + on_color * L + on_alpha * a` and
/// `bias = L * (source.constant + source.alpha * a)`.
pub fn by_factors<'a>(
    splitter: Splitter<'a>,
    blend: BlendState,
    gain: &Poly<'a>,
    bias: &Poly<'a>,
) -> Vec<Solution<'a>> {
    let probes = splitter.probes;
    let [source, destination] = [blend.source, blend.destination].map(Weights::from);
    let (on_color, on_alpha) = (f64::from(destination.color + source.below), f64::from(destination.alpha));
    if bias.is_zero() != (source.constant == 0.0 && source.alpha == 0.0) {
        return Vec::new();
    }
    // `on_color * L + on_alpha * a`, and each of the two given the other.
    let rest = gain.plus(&Poly::one(), -f64::from(destination.constant), probes);
    let color_given = |alpha: &Poly<'a>| rest.plus(alpha, -on_alpha, probes).scaled([1.0 / on_color; 3]);
    let alpha_given = |color: &Poly<'a>| rest.plus(color, -on_color, probes).scaled([1.0 / on_alpha; 3]);
    let zero = Poly::default();
    let mut found = Vec::new();
    match (source.alpha != 0.0, on_color != 0.0, on_alpha != 0.0) {
        // The bias is the colour.
        (false, _, false) if !bias.is_zero() => found = as_color(splitter, bias),
        (false, _, true) if !bias.is_zero() => found = as_both(splitter, bias, &alpha_given(bias)),
        // There is no bias, and the gain tells one of the two.
        (false, true, false) => found = as_color(splitter, &color_given(&zero)),
        (false, false, true) => found = as_alpha(splitter, &alpha_given(&zero)),
        // The gain is a sum of both, so each of its terms is tried as the alpha.
        (false, true, true) => {
            for term in &rest.terms {
                let alpha = Poly::from(term.clone()).scaled([on_alpha; 3]);
                found.extend(as_both(splitter, &color_given(&alpha), &alpha));
            }
        }
        // The gain tells the alpha, which the bias is then divided by.
        (true, false, true) => {
            let alpha = alpha_given(&zero);
            let weight = Poly::constant([source.constant.into(); 3]).plus(&alpha, source.alpha.into(), probes);
            let colors: Vec<_> =
                splitter.grey_parts(&weight).iter().flat_map(|weight| splitter.uncovered(bias, weight)).collect();
            for (color, alpha) in colors.into_iter().zip(splitter.grey_parts(&alpha)) {
                found.push((Some(color), Some(alpha)));
            }
        }
        // The gain tells the colour, which the bias is then divided by.
        (true, true, false) => {
            for color in splitter.parts(&color_given(&zero)) {
                for weight in splitter.uncovered(bias, &color) {
                    let Some(mut alpha) = splitter.grey(weight) else { continue };
                    alpha.texture = (alpha.texture - f64::from(source.constant)) * f64::from(source.alpha);
                    found.push((Some(color.clone()), Some(alpha)));
                }
            }
        }
        _ => {}
    }
    found
}
