//! Matching factors of a graph to the colour and alpha generators of a game.

use fourpass_graph::ir::{Expr, Op, Val};
use rustc_hash::FxHashMap;

use crate::analyse::Analysis;
use crate::analyse::forms::Form;
use crate::analyse::operands::{channels, walk};
use crate::analyse::probes::fit_line;
use crate::analyse::ranges::{Range, product, wave_range};
use crate::analyse::tags::Group;
use crate::analyse::timing::signal;
use crate::search::Goal;
use crate::search::poly::Rgb;
use crate::tuning::analyse::LINE_SLACK;
use crate::tuning::solve::{MOST_PARAMETERS, REACH, SIGNAL_TIMES};
use crate::{Generator, Signal, Template};

/// A factor as `scale * generator`.
#[derive(Clone)]
pub struct Matched<'a> {
    pub generator: Generator,
    /// What the generator gives.
    pub value: Expr<'a>,
    pub scale: Rgb,
    /// Whether a constant can be moved into it without changing where it is clamped.
    is_scalable: bool,
}

impl Signal {
    fn range(&self) -> Range {
        let steady = product((self.rate, self.rate), (0.0, f64::INFINITY));
        let waves = self.waves.iter().map(|wave| product(wave_range(wave.shape), (wave.amplitude, wave.amplitude)));
        let keys = self.keys.iter().map(|keys| {
            keys.0.iter().fold((f64::MAX, f64::MIN), |(least, most), &(_, value)| (least.min(value), most.max(value)))
        });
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
            _ if !self.is_scalable || constant.iter().any(|channel| !(0.0..=1.0 + 1e-9).contains(channel)) => None,
            Generator::Signal(signal) if is_grey => Some(Generator::Signal(signal.scaled(constant[0]))),
            Generator::Signal(signal) => {
                Some(Generator::Signals(constant.map(|channel| signal.clone().scaled(channel))))
            }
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

/// One channel of a function of time, as `peak * signal`.
struct UnitSignal {
    signal: Signal,
    peak: f64,
    /// Whether it relies on the game to clamp it to 0..1.
    is_clamped: bool,
}

pub struct Generators<'a> {
    analysis: &'a Analysis<'a>,
    goal: Goal<'a>,
    known: FxHashMap<(Val, bool), Option<Matched<'a>>>,
}

impl<'a> Generators<'a> {
    pub fn new(analysis: &'a Analysis<'a>, goal: Goal<'a>) -> Self {
        Self { analysis, goal, known: FxHashMap::default() }
    }

    /// The game's generator of alpha, or of colour, that gives a factor of this group.
    pub fn find(&mut self, group: Group, factor: Expr<'a>, is_alpha: bool) -> Option<Matched<'a>> {
        let key = (factor.val(), is_alpha);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let mut templates = self.goal.target.templates.iter().filter(|template| template.is_alpha == is_alpha);
        let matched = match group {
            Group::Time => self.signals(factor),
            _ => self.native(factor).or_else(|| templates.find_map(|template| self.template(template, factor))),
        };
        self.known.insert(key, matched.clone());
        matched
    }

    /// A function of time as one signal, or as one for each channel.
    fn signals(&self, factor: Expr<'a>) -> Option<Matched<'a>> {
        let [red, green, blue] = channels(factor).map(|scalar| self.unit_signal(&*self.analysis.forms.of(scalar)?));
        let each = [red?, green?, blue?];
        let scale = each.each_ref().map(|channel| channel.peak);
        let is_scalable = !each.iter().any(|channel| channel.is_clamped);
        let signals = each.map(|channel| channel.signal);
        let mut used = (0..3).filter(|&i| scale[i] != 0.0);
        let first = used.next()?;
        let is_like_first =
            |i: usize| SIGNAL_TIMES.iter().all(|&time| (signals[i].at(time) - signals[first].at(time)).abs() < 1e-6);
        let (generator, value) = if used.all(is_like_first) {
            (Generator::Signal(signals[first].clone()), factor.at(first) / scale[first])
        } else {
            (Generator::Signals(signals), factor / scale)
        };
        Some(Matched { generator, value, scale, is_scalable })
    }

    fn unit_signal(&self, form: &Form) -> Option<UnitSignal> {
        if let &[(id, factor)] = &*form.terms
            && let atom = self.analysis.forms.atom(id)
            && let (Op::Clamp, [x, low, high]) = (atom.op, &*atom.args)
            && (low, high) == (&Form::constant(0.0), &Form::constant(1.0))
        {
            if form.constant == 0.0 {
                return Some(UnitSignal { signal: signal(self.analysis, x)?, peak: factor, is_clamped: true });
            }
            // `1 - clamp(x)` is `clamp(1 - x)`.
            if (form.constant + factor).abs() < 1e-9 {
                let signal = signal(self.analysis, &Form::constant(1.0).plus(x, -1.0))?;
                return Some(UnitSignal { signal, peak: form.constant, is_clamped: true });
            }
        }
        let signal = signal(self.analysis, form)?;
        let (least, most) = signal.range();
        let peak = if most > 0.0 { most } else { least };
        // A signal that never settles is left to the game's clamp.
        let peak = if peak.is_finite() { peak } else { 1.0 };
        Some(UnitSignal { signal: signal.scaled(if peak == 0.0 { 0.0 } else { 1.0 / peak }), peak, is_clamped: false })
    }

    /// `factor` as one of those that the target's matchers have offered.
    fn native(&self, factor: Expr<'a>) -> Option<Matched<'a>> {
        self.goal.natives.factors().iter().find_map(|offered| {
            let generator = |scale, bias| Generator::Native { factor: offered.clone(), scale, bias };
            self.adjusted_to(offered.build(self.analysis.ir), factor, generator)
        })
    }

    /// `factor` as `value`, scaled and offset and then clamped.
    fn adjusted_to(
        &self,
        value: Expr<'a>,
        factor: Expr<'a>,
        generator: impl Fn(f64, f64) -> Generator,
    ) -> Option<Matched<'a>> {
        let probes = &self.analysis.probes;
        let (given, wanted) = (probes.sampled(value), probes.sampled(factor));
        let peak = probes.range(factor).1.max(1.0);
        let mut points = Vec::new();
        for (given, wanted) in given.iter().zip(&wanted) {
            points.extend(given.iter().zip(wanted.iter()).map(|(&x, &y)| (x, y / peak)));
        }
        let (scale, bias, is_clamped) = fit_line(&points)?;
        let peak = f64::from(peak);
        Some(Matched {
            generator: generator(scale, bias),
            value: factor / peak,
            scale: [peak; 3],
            is_scalable: !is_clamped,
        })
    }

    fn template(&self, template: &'static Template, factor: Expr<'a>) -> Option<Matched<'a>> {
        let parameters = if template.has_parameter { self.likely_parameters(factor)? } else { vec![0.0] };
        let values: Vec<_> =
            parameters.iter().map(|&parameter| (template.build)(self.analysis.ir, parameter)).collect();
        for &value in &values {
            self.analysis.probes.prefetch(value);
        }
        parameters.into_iter().zip(values).find_map(|(parameter, value)| {
            let generator = |scale, bias| Generator::Template { template, parameter, scale, bias };
            if template.adjustable {
                return self.adjusted_to(value, factor, generator);
            }
            let scale = self.sampled_ratio(factor, value)?;
            Some(Matched { generator: generator(1.0, 0.0), value, scale, is_scalable: false })
        })
    }

    /// The constants that go into a factor, their reciprocals, and 1.
    fn likely_parameters(&self, factor: Expr<'a>) -> Option<Vec<f64>> {
        let program = self.analysis.ir.program();
        let behind = walk(&program, [factor.val()], REACH, |_| false)?;
        let constants = behind.into_iter().filter_map(|val| program.constant(val)).map(|value| value.at(0));
        let mut parameters = Vec::new();
        for constant in constants.filter(|&constant| constant != 0.0).take(MOST_PARAMETERS) {
            parameters.extend([constant, 1.0 / constant]);
        }
        parameters.push(1.0);
        Some(parameters)
    }

    /// The constant that `given` is multiplied by to make `wanted`, at every probe.
    fn sampled_ratio(&self, wanted: Expr<'a>, given: Expr<'a>) -> Option<Rgb> {
        let (wanted, given) = (self.analysis.probes.sampled(wanted), self.analysis.probes.sampled(given));
        let mut ratios = [0.0; 3];
        for (channel, (wanted, given)) in wanted.iter().zip(&given).enumerate() {
            let ratio = wanted.iter().sum::<f32>() / given.iter().sum::<f32>();
            if !wanted
                .iter()
                .zip(given.iter())
                .all(|(wanted, given)| (wanted - ratio * given).abs() < LINE_SLACK as f32)
            {
                return None;
            }
            ratios[channel] = (f64::from(ratio) * 1e5).round() / 1e5;
        }
        Some(ratios)
    }
}
