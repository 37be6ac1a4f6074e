//! Matching factors of a graph to the colour and alpha generators of a game.

use fourpass_graph::ir::{Expr, Op};

use super::Search;
use super::forms::Form;
use super::operands::{channels, walk};
use super::poly::Rgb;
use super::probes::{POINTS, affine};
use super::ranges::{Range, product, wave_range};
use super::tags::Group;
use crate::{Generator, Signal, Template};

/// A factor as `scale * generator`.
#[derive(Clone)]
pub struct Matched<'a> {
    pub generator: Generator,
    pub value: Expr<'a>,
    pub scale: Rgb,
    /// Whether a constant can be moved into it without changing where it is clamped.
    is_scalable: bool,
}

impl Signal {
    fn range(&self) -> Range {
        let steady = product((self.rate, self.rate), (0.0, f64::INFINITY));
        let waves = self.waves.iter().map(|wave| product(wave_range(wave.shape), (wave.amplitude, wave.amplitude)));
        let keys = self
            .keys
            .iter()
            .map(|keys| keys.0.iter().fold((f64::MAX, f64::MIN), |it, key| (it.0.min(key.1), it.1.max(key.1))));
        waves.chain(keys).chain([steady]).fold((self.base, self.base), |sum, part| (sum.0 + part.0, sum.1 + part.1))
    }

    fn scaled(mut self, factor: f64) -> Self {
        (self.base, self.rate) = (self.base * factor, self.rate * factor);
        self.waves.iter_mut().for_each(|wave| wave.amplitude *= factor);
        self.keys.iter_mut().flat_map(|keys| &mut keys.0).for_each(|key| key.1 *= factor);
        self
    }
}

impl Matched<'_> {
    /// The generator with a constant of at most 1 moved into it.
    pub fn absorbing(&self, constant: Rgb) -> Option<Generator> {
        let is_grey = constant == [constant[0]; 3];
        match self.generator.clone() {
            _ if !self.is_scalable || constant.iter().any(|it| !(0.0..=1.0 + 1e-9).contains(it)) => None,
            Generator::Signal(signal) if is_grey => Some(Generator::Signal(signal.scaled(constant[0]))),
            Generator::Signal(signal) => Some(Generator::Signals(constant.map(|it| signal.clone().scaled(it)))),
            Generator::Signals(signals) => {
                Some(Generator::Signals([0, 1, 2].map(|i| signals[i].clone().scaled(constant[i]))))
            }
            Generator::Template { template, parameter, scale, bias } => is_grey.then_some(Generator::Template {
                template,
                parameter,
                scale: scale * constant[0],
                bias: bias * constant[0],
            }),
            Generator::Native { factor, scale, bias } => {
                is_grey.then_some(Generator::Native { factor, scale: scale * constant[0], bias: bias * constant[0] })
            }
        }
    }
}

impl<'a> Search<'a> {
    pub fn generator(&self, group: Group, factor: Expr<'a>, is_alpha: bool) -> Option<Matched<'a>> {
        let key = (factor.val(), is_alpha);
        if let Some(known) = self.known_generators.borrow().get(&key) {
            return known.clone();
        }
        let mut templates = self.target.templates.iter().filter(|template| template.is_alpha == is_alpha);
        let matched = match group {
            Group::Time => self.signals(factor),
            _ => self.native(factor).or_else(|| templates.find_map(|template| self.template(template, factor))),
        };
        self.known_generators.borrow_mut().insert(key, matched.clone());
        matched
    }

    fn signals(&self, factor: Expr<'a>) -> Option<Matched<'a>> {
        let each = channels(factor).map(|scalar| self.unit_signal(&*self.forms.of(scalar)?));
        let [red, green, blue] = each;
        let each = [red?, green?, blue?];
        let (scale, is_scalable) = (each.each_ref().map(|it| it.1), each.iter().all(|it| it.2));
        let signals = each.map(|it| it.0);
        let mut used = (0..3).filter(|&i| scale[i] != 0.0);
        let first = used.next()?;
        let is_grey = used.all(|i| {
            [0.3, 1.7, 5.1].into_iter().all(|time| (signals[i].at(time) - signals[first].at(time)).abs() < 1e-6)
        });
        let (generator, value) = if is_grey {
            (Generator::Signal(signals[first].clone()), factor.at(first) / scale[first])
        } else {
            (Generator::Signals(signals), factor / scale)
        };
        Some(Matched { generator, value, scale, is_scalable })
    }

    /// A signal that peaks at 1 or is clamped there, what it is multiplied by, and whether it is not clamped.
    fn unit_signal(&self, form: &Form) -> Option<(Signal, f64, bool)> {
        if let &[(id, factor)] = &*form.terms
            && let atom = self.forms.atom(id)
            && let (Op::Clamp, [x, low, high]) = (atom.op, &*atom.args)
            && (low, high) == (&Form::constant(0.0), &Form::constant(1.0))
        {
            if form.constant == 0.0 {
                return Some((self.signal(x)?, factor, false));
            } else if (form.constant + factor).abs() < 1e-9 {
                return Some((self.signal(&Form::constant(1.0).plus(x, -1.0))?, form.constant, false));
            }
        }
        let signal = self.signal(form)?;
        let (least, most) = signal.range();
        let peak = if most > 0.0 { most } else { least };
        // A signal that never settles is left to the game's clamp.
        let peak = if peak.is_finite() { peak } else { 1.0 };
        Some((signal.scaled(if peak == 0.0 { 0.0 } else { 1.0 / peak }), peak, true))
    }

    /// `factor` as one of those that the target's matchers have offered.
    fn native(&self, factor: Expr<'a>) -> Option<Matched<'a>> {
        self.natives.factors().iter().find_map(|offered| {
            let generator = |scale, bias| Generator::Native { factor: offered.clone(), scale, bias };
            self.adjusted_to(offered.build(self.ir), factor, generator)
        })
    }

    /// `factor` as `value`, scaled and offset and then clamped.
    fn adjusted_to(
        &self,
        value: Expr<'a>,
        factor: Expr<'a>,
        generator: impl Fn(f64, f64) -> Generator,
    ) -> Option<Matched<'a>> {
        let (given, wanted) = (self.probes.real(value), self.probes.real(factor));
        let peak = self.probes.range(factor).1.max(1.0);
        let pairs: Vec<_> = (0..3)
            .flat_map(|c| (0..POINTS).map(move |i| (c, i)))
            .map(|(c, i)| (given[c][i], wanted[c][i] / peak))
            .collect();
        let (scale, bias, is_clamped) = affine(&pairs)?;
        let peak = f64::from(peak);
        Some(Matched {
            generator: generator(scale, bias),
            value: factor / peak,
            scale: [peak; 3],
            is_scalable: !is_clamped,
        })
    }

    fn template(&self, template: &'static Template, factor: Expr<'a>) -> Option<Matched<'a>> {
        let mut parameters = vec![0.0];
        if template.has_parameter {
            let program = self.ir.program();
            let constants =
                walk(&program, [factor.val()], 200, |_| false)?.into_iter().filter_map(|val| match program[val].op {
                    Op::Const(value) => Some(value.at(0)).filter(|&it| it != 0.0),
                    _ => None,
                });
            parameters = constants.take(12).flat_map(|it| [it, 1.0 / it]).chain([1.0]).collect();
        }
        let built: Vec<_> =
            parameters.into_iter().map(|parameter| (parameter, (template.build)(self.ir, parameter))).collect();
        built.iter().for_each(|it| self.probes.expect(it.1));
        let wanted = self.probes.real(factor);
        built.into_iter().find_map(|(parameter, value)| {
            let given = self.probes.real(value);
            let generator = |scale, bias| Generator::Template { template, parameter, scale, bias };
            if template.adjustable {
                return self.adjusted_to(value, factor, generator);
            }
            let ratio = |c: usize| {
                let ratio = wanted[c].iter().sum::<f32>() / given[c].iter().sum::<f32>();
                let holds =
                    wanted[c].iter().zip(&*given[c]).all(|(wanted, given)| (wanted - ratio * given).abs() < 2e-3);
                holds.then_some((f64::from(ratio) * 1e5).round() / 1e5)
            };
            Some(Matched {
                generator: generator(1.0, 0.0),
                value,
                scale: [ratio(0)?, ratio(1)?, ratio(2)?],
                is_scalable: false,
            })
        })
    }
}
