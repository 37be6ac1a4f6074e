//! Solving a layer for any pair of blend factors.

use fourpass_graph::surface::{BlendState, Factor};

use super::Search;
use super::draft::Part;
use super::poly::Poly;
use super::realise::Solution;

/// A factor as `constant + color * L + alpha * a + below * R`, on a screen whose own alpha is 1.
#[derive(Clone, Copy, Default)]
pub struct Weights {
    pub constant: f32,
    pub color: f32,
    pub alpha: f32,
    pub below: f32,
}

impl From<Factor> for Weights {
    fn from(factor: Factor) -> Self {
        let (constant, color, alpha, below) = match factor {
            Factor::One | Factor::DstAlpha => (1.0, 0.0, 0.0, 0.0),
            Factor::Zero | Factor::OneMinusDstAlpha | Factor::SrcAlphaSaturate => (0.0, 0.0, 0.0, 0.0),
            Factor::SrcColor => (0.0, 1.0, 0.0, 0.0),
            Factor::OneMinusSrcColor => (1.0, -1.0, 0.0, 0.0),
            Factor::SrcAlpha => (0.0, 0.0, 1.0, 0.0),
            Factor::OneMinusSrcAlpha => (1.0, 0.0, -1.0, 0.0),
            Factor::DstColor => (0.0, 0.0, 0.0, 1.0),
            Factor::OneMinusDstColor => (1.0, 0.0, 0.0, -1.0),
        };
        Self { constant, color, alpha, below }
    }
}

impl<'a> Search<'a> {
    /// Colours and alphas to try. The pass gives `gain = d0 + on_color * L + on_alpha * a` and
    /// `bias = L * (s0 + s_alpha * a)`.
    pub fn by_factors(&self, blend: BlendState, gain: &Poly<'a>, bias: &Poly<'a>) -> Vec<Solution<'a>> {
        let [source, destination] = [blend.source, blend.destination].map(Weights::from);
        let (on_color, on_alpha) = (f64::from(destination.color + source.below), f64::from(destination.alpha));
        if bias.is_zero() != (source.constant == 0.0 && source.alpha == 0.0) {
            return Vec::new();
        }
        let rest = gain.plus(&Poly::one(), -f64::from(destination.constant), self.probes);
        // What `rest` leaves for one of colour and alpha, once the other is known.
        let left =
            |known: &Poly<'a>, weight: f64, own: f64| rest.plus(known, -weight, self.probes).scaled([1.0 / own; 3]);
        let pairs = |color: &Poly<'a>, alpha: &Poly<'a>| {
            let (colors, alphas) = (self.parts(color), self.grey_parts(alpha));
            let with =
                |color: &_| alphas.iter().map(|it| (Some(Clone::clone(color)), Some(it.clone()))).collect::<Vec<_>>();
            colors.iter().flat_map(with).collect::<Vec<_>>()
        };
        let colored = |color: &Poly<'a>| self.parts(color).into_iter().map(|it| (Some(it), None)).collect();
        let zero = Poly::default();
        match (source.alpha != 0.0, on_color != 0.0, on_alpha != 0.0) {
            (false, _, false) if !bias.is_zero() => colored(bias),
            (false, _, true) if !bias.is_zero() => pairs(bias, &left(bias, on_color, on_alpha)),
            (false, true, false) => colored(&left(&zero, 0.0, on_color)),
            (false, false, true) => {
                self.grey_parts(&left(&zero, 0.0, on_alpha)).into_iter().map(|it| (None, Some(it))).collect()
            }
            (false, true, true) => {
                let alphas = rest.terms.iter().map(|term| Poly::from(term.clone()).scaled([on_alpha; 3]));
                alphas.flat_map(|alpha| pairs(&left(&alpha, on_alpha, on_color), &alpha)).collect()
            }
            (true, false, true) => {
                let alpha = left(&zero, 0.0, on_alpha);
                let weight = Poly::constant([source.constant.into(); 3]).plus(&alpha, source.alpha.into(), self.probes);
                let colors: Vec<_> = self.grey_parts(&weight).iter().flat_map(|it| self.uncovered(bias, it)).collect();
                let alphas = self.grey_parts(&alpha);
                colors.into_iter().zip(alphas).map(|(color, alpha)| (Some(color), Some(alpha))).collect()
            }
            (true, true, false) => {
                let colors = self.parts(&left(&zero, 0.0, on_color));
                let alphas = |color: Part<'a>| {
                    let weights = self.uncovered(bias, &color).into_iter().filter_map(|it| self.grey_part(it));
                    let alpha = |mut weight: Part<'a>| {
                        weight.texture = (weight.texture - f64::from(source.constant)) * f64::from(source.alpha);
                        (Some(color.clone()), Some(weight))
                    };
                    weights.map(alpha).collect::<Vec<_>>()
                };
                colors.into_iter().flat_map(alphas).collect()
            }
            _ => Vec::new(),
        }
    }
}
