//! Functions of time, read as signals and timelines.

use fourpass_graph::ir::{Builder, Expr, Input, Op, Val};
use fourpass_render::Scene;
use fourpass_render::cpu::Grid;

use super::Study;
use super::forms::{AtomId, Form};
use super::operands::walk;
use super::period::at_time;
use crate::scatter::values;
use crate::{Keys, Signal, Timeline, Wave};

const MOST_SAMPLES: f64 = 65_536.0;

/// A frame of each texture, and a time at which they all show.
type Combination = (Vec<usize>, f64);

impl<'a> Study<'a> {
    /// `None` if some part of the form is neither steady nor repeating.
    pub fn signal(&self, form: &Form) -> Option<Signal> {
        let mut signal = Signal::constant(form.constant);
        let mut curved = Form::default();
        for &(id, amplitude) in &form.terms {
            if let Some(entity_time) = self.forms.clock(id) {
                (signal.rate, signal.entity_time) = (signal.rate + amplitude, entity_time);
            } else if let Some((wave, entity_time)) = self.wave(id, amplitude) {
                signal.waves.push(wave);
                signal.entity_time = entity_time;
            } else {
                curved.terms.push((id, amplitude));
            }
        }
        if !curved.terms.is_empty() {
            let sum = self.expr_of(&curved);
            signal.entity_time |= self.reads_entity_time(&[sum.val()]);
            // A remainder is written as the clock less its whole part, and repeats only as a whole.
            let keys = self
                .keys(sum)
                .or_else(|| self.keys(sum + self.ir.input(Input::Time) * std::mem::take(&mut signal.rate)));
            signal.keys.push(keys?);
        }
        Some(signal)
    }

    fn wave(&self, id: AtomId, amplitude: f64) -> Option<(Wave, bool)> {
        let atom = self.forms.atom(id);
        let (Op::Wave { shape, .. }, [x]) = (atom.op, &*atom.args) else { return None };
        let &[(clock, frequency)] = &*x.terms else { return None };
        Some((Wave { shape, amplitude, frequency, phase: x.constant }, self.forms.clock(clock)?))
    }

    pub fn expr_of(&self, form: &Form) -> Expr<'a> {
        form.terms.iter().fold(self.ir.constant(form.constant), |sum, &(id, factor)| {
            let (val, component) = self.forms.atom(id).scalar;
            sum + self.ir.expr(val).at(component) * factor
        })
    }

    fn reads_entity_time(&self, roots: &[Val]) -> bool {
        let program = self.ir.program();
        let behind = walk(&program, roots.iter().copied(), usize::MAX, |_| false).unwrap_or_default();
        behind.into_iter().any(|val| program[val].op == Op::Input(Input::EntityTime))
    }

    /// The period of values that depend on time alone, and the values at the middle of each millisecond of it.
    fn one_loop(&self, roots: &[Val], most_cycles: u32) -> Option<(f64, Vec<Vec<f32>>)> {
        let program = self.ir.program().clone();
        let period = self.time_period(&program, roots, most_cycles)?;
        let ir = Builder::like(&program);
        let copies = at_time(&ir, &program, roots, ir.input(Input::Uv(0)).x());
        let width = (period * 1000.0).round().clamp(256.0, MOST_SAMPLES) as u32;
        Some((
            period,
            values(&copies, self.textures, &Scene::default(), Grid { uv: [0.0, 0.0, period, 1.0], width, height: 1 }),
        ))
    }

    fn keys(&self, value: Expr) -> Option<Keys> {
        if let Some(known) = self.known_keys.borrow().get(&value.val()) {
            return known.clone();
        }
        let keys = self.one_loop(&[value.val()], 1024).map(|(period, planes)| {
            let (samples, step) = (&planes[0], period / planes[0].len() as f64);
            let mut points: Vec<_> =
                samples.iter().enumerate().map(|(i, &it)| ((i as f64 + 0.5) * step, f64::from(it))).collect();
            let beyond = |edge: f32, inner: f32| f64::from(edge) + f64::from(edge - inner) / 2.0;
            let last = samples.len() - 1;
            points[0] = (0.0, beyond(samples[0], samples[1]));
            points[last] = (period, beyond(samples[last], samples[last - 1]));
            Keys::simplified(&points, 2e-4)
        });
        self.known_keys.borrow_mut().insert(value.val(), keys.clone());
        keys
    }

    /// When each combination of frames shows, for texture reads with these layer operands and layer counts. The
    /// steps of the timeline index the combinations.
    pub fn frames(&self, layers: &[(Expr<'a>, usize)]) -> Option<(Timeline, Vec<Combination>)> {
        // The half keeps a rounded division from falling short of a whole number.
        let shown = |&(layer, count): &(Expr<'a>, usize)| (layer.floor() + 0.5).modulo(count as f64).floor().val();
        let roots: Vec<_> = layers.iter().map(shown).collect();
        let most = layers.iter().map(|&(_, count)| count as u32).max().unwrap_or(1).max(256);
        let (period, planes) = self.one_loop(&roots, most)?;
        let samples = planes[0].len();
        let combination = |i: usize| planes.iter().map(|plane| plane[i] as usize).collect::<Vec<_>>();
        let starts: Vec<_> =
            (0..samples).filter(|&i| i == 0 || planes.iter().any(|plane| plane[i] != plane[i - 1])).collect();
        let even = |step: usize| step as f64 / starts.len() as f64;
        let is_even = starts.iter().enumerate().all(|(step, &i)| (i as f64 - even(step) * samples as f64).abs() <= 1.0);
        let (mut steps, mut combinations) = (Vec::new(), Vec::<Combination>::new());
        for (step, &i) in starts.iter().enumerate() {
            let frame = combinations.iter().position(|known| known.0 == combination(i)).unwrap_or_else(|| {
                let middle = (i + starts.get(step + 1).unwrap_or(&samples)) as f64 / 2.0;
                combinations.push((combination(i), middle / samples as f64 * period));
                combinations.len() - 1
            });
            steps.push((period * if is_even { even(step) } else { i as f64 / samples as f64 }, frame));
        }
        Some((Timeline { period, steps, entity_time: self.reads_entity_time(&roots) }, combinations))
    }
}
