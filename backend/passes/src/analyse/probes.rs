//! Two cheap views of any expression, which the search reasons with in place of algebra.
//!
//! *Symbolic* values treat every texel and every curved function as a random variable, so two expressions that agree
//! there are the same polynomial, however sparse the images are. *Sampled* values are the expression at scattered
//! points of the real images, and tell ranges and errors.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use fourpass_graph::ir::{Binary, Builder, Expr, Op, Program, WaveShape};
use fourpass_image::Texture;
use fourpass_render::{Scene, texture};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::operands::{Scalar, channels, is_texture_read, operands, origin, since};
use super::ranges::texel_range;
use super::scatter::{Scatter, Witness, grid, values};
use crate::tuning::analyse::{GREY_SPREAD, KEPT_PLANES, LANES, LINE_SLACK, NEWEST_VALUES, POINTS};

/// Red, green and blue in each *lane*: one random assignment of the variables.
pub type Symbolic = [[f64; LANES]; 3];
/// One number at each of the scattered points.
pub type Plane = [f32; POINTS];
pub type Sampled = [Rc<Plane>; 3];

pub struct Probes<'a> {
    ir: &'a Builder,
    textures: &'a [Arc<Texture>],
    uv: [f64; 4],
    pub(super) witnesses: Vec<Witness>,
    /// Values before this one are the graph's own, and are evaluated whole.
    first_made: usize,
    symbolic: RefCell<Vec<[[f64; LANES]; 4]>>,
    samples: RefCell<Samples>,
}

struct Samples {
    planes: FxHashMap<Scalar, Rc<Plane>>,
    /// The number of planes at which the oldest sums and products are forgotten.
    room: usize,
    /// What to evaluate along with the next thing that is missing.
    prefetched: Vec<Scalar>,
}

impl<'a> Probes<'a> {
    pub fn new(ir: &'a Builder, textures: &'a [Arc<Texture>], uv: [f64; 4]) -> Self {
        let first_made = ir.program().insts().len();
        let samples = RefCell::new(Samples { planes: FxHashMap::default(), room: KEPT_PLANES, prefetched: Vec::new() });
        Self { ir, textures, uv, witnesses: Vec::new(), first_made, symbolic: RefCell::default(), samples }
    }

    pub fn symbolic(&self, expr: Expr) -> Symbolic {
        let (program, mut table) = (self.ir.program(), self.symbolic.borrow_mut());
        for (val, inst) in since(&program, table.len()) {
            let component = |i| {
                let args: arrayvec::ArrayVec<_, 8> =
                    operands(&program, (val, i)).into_iter().map(|(arg, i)| table[arg.index()][i]).collect();
                std::array::from_fn(|lane| self.symbolic_lane(inst.op, i, lane, &args))
            };
            let all = std::array::from_fn(|i| if i < inst.width.into() { component(i) } else { [0.0; LANES] });
            table.push(all);
        }
        [0, 1, 2].map(|channel| table[expr.val().index()][if expr.width() == 1 { 0 } else { channel }])
    }

    /// Sums and products are worked out. Anything else is a random number, the same for the same operands.
    fn symbolic_lane(&self, op: Op, component: usize, lane: usize, args: &[[f64; LANES]]) -> f64 {
        let arg = |i: usize| args[i][lane];
        // Away from 0 and 1, where a product would hide a factor.
        let free = |component: usize| {
            let operands = args.iter().fold(0_u64, |hash, arg| FxBuildHasher.hash_one((hash, arg[lane].to_bits())));
            fastrand::Rng::with_seed(FxBuildHasher.hash_one((op, component, lane, operands))).f64() * 0.8 + 0.1
        };
        match op {
            Op::Const(value) => value.at(component),
            Op::Swizzle(_) | Op::Concat => arg(0),
            Op::Binary(binary @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Div)) => {
                binary.apply(arg(0), arg(1))
            }
            Op::Mix => arg(0) + (arg(1) - arg(0)) * arg(2),
            Op::Dot => (0..args.len() / 2).map(|i| arg(i) * arg(i + args.len() / 2)).sum(),
            _ if is_texture_read(op) => {
                let is_grey = component < 3 && op.textures().all(|id| texture(self.textures, id).facts().is_grey);
                let (least, most) = texel_range(op, component, self.textures);
                // An opaque image's alpha is 1, but a plain colour is still read from its image.
                let (least, most) = if component < 3 && least == most { (0.0, 1.0) } else { (least, most) };
                least + (most - least) * free(if is_grey { 0 } else { component })
            }
            _ => free(if op.is_componentwise() { 0 } else { component }),
        }
    }

    /// Says that the samples of an expression will be wanted, so that one evaluation serves many.
    pub fn prefetch(&self, expr: Expr) {
        self.samples.borrow_mut().prefetched.extend(channels(expr));
    }

    pub fn sampled(&self, expr: Expr) -> Sampled {
        let (program, mut samples) = (self.ir.program(), self.samples.borrow_mut());
        self.make_room(&program, &mut samples);
        let wanted = channels(expr);
        let mut pending = wanted.to_vec();
        while let Some(&scalar) = pending.last() {
            if samples.planes.contains_key(&scalar) {
                pending.pop();
            } else if self.is_arithmetic(&program, scalar) {
                // The stages make these by the thousand, so they are worked out from their operands' planes.
                let args: Vec<_> = operands(&program, scalar).into_iter().map(|arg| origin(&program, arg)).collect();
                let planes: Option<Vec<_>> = args.iter().map(|arg| samples.planes.get(arg).cloned()).collect();
                match planes {
                    Some(planes) => {
                        samples.planes.insert(scalar, Rc::new(arithmetic(program[scalar.0].op, scalar.1, &planes)));
                    }
                    None => pending.extend(args),
                }
            } else {
                self.evaluate(&program, scalar, &mut samples);
            }
        }
        wanted.map(|scalar| samples.planes[&scalar].clone())
    }

    /// Folding a long chain leaves dozens of planes behind for each layer.
    fn make_room(&self, program: &Program, samples: &mut Samples) {
        if samples.planes.len() > samples.room {
            let is_new = |(val, _): Scalar| val.index() + NEWEST_VALUES >= program.insts().len();
            samples.planes.retain(|&scalar, _| is_new(scalar) || !self.is_arithmetic(program, scalar));
            samples.room = KEPT_PLANES.max(2 * samples.planes.len());
        }
    }

    /// Whether the search made this number from others by plain arithmetic.
    fn is_arithmetic(&self, program: &Program, (val, _): Scalar) -> bool {
        match program[val].op {
            Op::Const(_) => true,
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul | Binary::Div | Binary::Min | Binary::Max) => {
                val.index() >= self.first_made
            }
            _ => false,
        }
    }

    /// Runs the renderer for `missing`, and for all that was prefetched.
    fn evaluate(&self, program: &Program, missing: Scalar, samples: &mut Samples) {
        let mut scalars = std::mem::take(&mut samples.prefetched);
        scalars.retain(|&scalar| !samples.planes.contains_key(&scalar) && !self.is_arithmetic(program, scalar));
        scalars.push(missing);
        scalars.sort_unstable();
        scalars.dedup();

        let ir = Builder::like(program);
        let scatter = Scatter::over(&ir, self.uv).visiting(&self.witnesses);
        let vals: Vec<_> = scalars.iter().map(|&(val, _)| val).collect();
        let copies = ir.copy(program, &vals, |val, args| match program[val].op {
            Op::Input(input) => scatter.input(input),
            op @ Op::Sample(id, _) if texture(self.textures, id).is_placeholder() => Some(with_some_alpha(op, args)),
            _ => None,
        });
        let roots: Vec<_> =
            copies.into_iter().zip(&scalars).map(|(copy, &(_, component))| copy.at(component)).collect();
        let planes = values(&roots, self.textures, &Scene::default(), grid(0, POINTS as u32, 1));
        for (scalar, plane) in scalars.into_iter().zip(planes) {
            let finite = std::array::from_fn(|i| if plane[i].is_finite() { plane[i] } else { 0.0 });
            samples.planes.insert(scalar, Rc::new(finite));
        }
    }

    /// The `r` for which `a = r * b`, channel by channel.
    pub fn ratio(&self, a: Expr, b: Expr) -> Option<[f64; 3]> {
        let (a, b) = (self.symbolic(a), self.symbolic(b));
        let channel = |i: usize| {
            let lane = (0..LANES).max_by(|&x, &y| b[i][x].abs().total_cmp(&b[i][y].abs()))?;
            let ratio = Binary::Div.apply(a[i][lane], b[i][lane]);
            let slack = a[i].iter().fold(0.0, |most, value| value.abs().max(most)) * 1e-6;
            (0..LANES).all(|lane| (a[i][lane] - ratio * b[i][lane]).abs() <= slack).then_some(ratio)
        };
        let ratios = [channel(0)?, channel(1)?, channel(2)?];
        // Any ratio holds in a channel that is black in both, so it follows another and keeps a grey ratio grey.
        let is_free = |i: usize| b[i] == [0.0; LANES];
        let other = (0..3).find(|&i| !is_free(i)).map_or(0.0, |i| ratios[i]);
        Some([0, 1, 2].map(|i| if is_free(i) { other } else { ratios[i] }))
    }

    /// Its value, if it is the same whatever the textures hold.
    pub fn constant(&self, expr: Expr) -> Option<[f64; 3]> {
        self.ratio(expr, self.ir.constant(1.0))
    }

    pub fn magnitude(&self, expr: Expr) -> f64 {
        self.symbolic(expr).as_flattened().iter().fold(0.0, |most, value| value.abs().max(most))
    }

    pub fn are_equal(&self, a: Expr, b: Expr) -> bool {
        let (a, b) = (self.symbolic(a), self.symbolic(b));
        a.as_flattened()
            .iter()
            .zip(b.as_flattened())
            .all(|(a, b)| (a - b).abs() <= 1e-6 * a.abs().max(b.abs()).max(1e-3))
    }

    /// The expression as one number, if its channels are the same or too close to tell apart.
    pub fn grey<'e>(&self, expr: Expr<'e>) -> Option<Expr<'e>> {
        if expr.width() == 1 || self.are_equal(expr, expr.x()) {
            return Some(expr.x());
        }
        let [red, green, blue] = self.sampled(expr);
        let spread = mean((0..POINTS).map(|i| (red[i] - green[i]).abs().max((blue[i] - green[i]).abs())));
        (spread < GREY_SPREAD).then(|| expr.y())
    }

    /// The least and greatest sample of any channel.
    pub fn range(&self, expr: Expr) -> (f32, f32) {
        let planes = self.sampled(expr);
        planes
            .iter()
            .flat_map(|plane| plane.iter())
            .fold((f32::MAX, f32::MIN), |(least, most), &value| (least.min(value), most.max(value)))
    }
}

/// A read of a placeholder, which is opaque although the game's image may not be. Ignoring its alpha must show.
fn with_some_alpha<'b>(read: Op, args: &[Expr<'b>]) -> Expr<'b> {
    let ripple = args[0].dot([3.0, 5.0]).wave(WaveShape::Triangle);
    args[0].ir().apply(read, args).with_alpha(ripple * 0.5 + 0.5)
}

pub fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1) as f32;
    values.sum::<f32>() / count
}

fn arithmetic(op: Op, component: usize, args: &[Rc<Plane>]) -> Plane {
    match op {
        Op::Const(value) => [value.at(component) as f32; POINTS],
        Op::Binary(Binary::Mul) => std::array::from_fn(|i| args[0][i] * args[1][i]),
        Op::Binary(Binary::Add) => std::array::from_fn(|i| args[0][i] + args[1][i]),
        Op::Binary(binary) => std::array::from_fn(|i| binary.apply(args[0][i], args[1][i])),
        _ => unreachable!("{op:?} is not arithmetic"),
    }
}

/// The `scale` and `bias` for which `y = scale * x + bias`, and whether that holds only after clamping to 0..1.
pub fn fit_line(pairs: &[(f32, f32)]) -> Option<(f64, f64, bool)> {
    // Least squares, over the points that cannot have been clamped.
    let (mut count, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy) = (0.0, 0.0, 0.0, 0.0, 0.0);
    // Measured from one of the points, so that a constant has no variance at all.
    let first_x = pairs.iter().find(|pair| pair.1 != 0.0 && pair.1 != 1.0).map(|pair| f64::from(pair.0))?;
    for &(x, y) in pairs.iter().filter(|pair| pair.1 != 0.0 && pair.1 != 1.0) {
        let (x, y) = (f64::from(x) - first_x, f64::from(y));
        (count, sum_x, sum_y, sum_xx, sum_xy) = (count + 1.0, sum_x + x, sum_y + y, sum_xx + x * x, sum_xy + x * y);
    }
    let (mean_x, mean_y) = (first_x + sum_x / count, sum_y / count);
    let (variance, covariance) = (sum_xx - sum_x * sum_x / count, sum_xy - sum_x * sum_y / count);
    let tidy = |number: f64| (number * 1e4).round() / 1e4 + 0.0;
    let (scale, bias) = (tidy(covariance / variance), tidy(mean_y - covariance / variance * mean_x));
    let holds = |limit: fn(f64) -> f64| {
        pairs.iter().all(|&(x, y)| (limit(scale * f64::from(x) + bias) - f64::from(y)).abs() < LINE_SLACK)
    };
    let is_clamped = !holds(|y| y);
    (variance > 1e-9 && (!is_clamped || holds(|y| y.clamp(0.0, 1.0)))).then_some((scale, bias, is_clamped))
}
