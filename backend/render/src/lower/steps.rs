//! Building steps. Constants fold, equal steps merge, and the clock is kept apart.
//!
//! A value that varies from point to point and also drifts with the clock is always kept as the sum of the two.
//! Sums and scalings carry that form along, and a periodic function reduces the drift, in `f64`, before it is
//! added. So motion is as smooth after an hour as at the start.

use fourpass_graph::ir::Binary::{self, Add, Div, Mul, Sub};
use fourpass_graph::ir::{Input, Program, Unary, scalar};
use rustc_hash::FxHashMap;

use super::{Given, Id, Kind, Pace, Source, Step};

pub const ZERO: Id = Id(0);
pub const ONE: Id = Id(1);

pub struct Steps {
    pub list: Vec<Step>,
    known: FxHashMap<(Kind, [Id; 4]), Id>,
    pub slopes: FxHashMap<Id, [Id; 2]>,
}

/// One of the four results of a hash or a noise.
pub fn part(kind: Kind, args: [f64; 4], part: u8) -> f64 {
    let results = match kind {
        Kind::Random(random) => random.apply(args.map(|arg| arg as f32)),
        _ => scalar::hash(args.map(|whole| whole as i32)),
    };
    results[usize::from(part)].into()
}

impl Steps {
    pub fn for_program(program: &Program) -> Self {
        let capacity = program.insts().len().min(4096) * 4 + 96;
        let known = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
        let mut steps = Self { list: Vec::with_capacity(capacity), known, slopes: FxHashMap::default() };
        steps.constant(0.0);
        steps.constant(1.0);
        steps
    }

    pub fn get(&self, id: Id) -> Step {
        self.list[id.index()]
    }

    pub fn is_uniform(&self, id: Id) -> bool {
        self.get(id).pace != Pace::Point
    }

    pub fn constant(&mut self, value: f64) -> Id {
        self.intern(Kind::Const((value + 0.0).to_bits()), [ZERO; 4], Pace::Constant)
    }

    pub fn given(&mut self, given: Given) -> Id {
        let is_clock = matches!(given, Given::Scene(Input::Time | Input::EntityTime, _));
        self.intern(Kind::Given(given), [ZERO; 4], if is_clock { Pace::Clock } else { Pace::Frame })
    }

    pub fn source(&mut self, source: Source) -> Id {
        self.intern(Kind::Source(source), [ZERO; 4], Pace::Point)
    }

    /// A vertex step as pixels see it.
    pub fn varying(&mut self, vertex: Id) -> Id {
        let (point, drift) = self.split(vertex);
        let point = if self.is_uniform(point) { point } else { self.source(Source::Varying(point)) };
        self.plain(Kind::Binary(Add), &[point, drift])
    }

    pub fn unary(&mut self, op: Unary, x: Id) -> Id {
        let (point, drift) = self.split(x);
        if drift == ZERO || point == ZERO || !matches!(op, Unary::Fract | Unary::SinTurns | Unary::Floor) {
            return self.plain(Kind::Unary(op), &[x]);
        }
        let fraction = self.plain(Kind::Unary(Unary::Fract), &[drift]);
        let reduced = self.plain(Kind::Binary(Add), &[point, fraction]);
        let result = self.plain(Kind::Unary(op), &[reduced]);
        let whole = if op == Unary::Floor { self.plain(Kind::Unary(op), &[drift]) } else { ZERO };
        self.plain(Kind::Binary(Add), &[result, whole])
    }

    pub fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        let kind = Kind::Binary(op);
        let (a, b) = if op == Mul && self.is_uniform(a) { (b, a) } else { (a, b) };
        let ((a_point, a_drift), (b_point, b_drift)) = (self.split(a), self.split(b));
        let (b_point, b_drift) = match op {
            _ if self.is_uniform(a) && self.is_uniform(b) => return self.plain(kind, &[a, b]),
            Add | Sub if a_drift != ZERO || b_drift != ZERO => (b_point, b_drift),
            Mul | Div if a_drift != ZERO && self.is_uniform(b) => (b, b),
            _ => return self.plain(kind, &[a, b]),
        };
        let (point, drift) = (self.plain(kind, &[a_point, b_point]), self.plain(kind, &[a_drift, b_drift]));
        self.plain(Kind::Binary(Add), &[point, drift])
    }

    pub fn add(&mut self, a: Id, b: Id) -> Id {
        self.binary(Add, a, b)
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        self.binary(Mul, a, b)
    }

    /// `x * scale + offset`
    pub fn affine(&mut self, x: Id, scale: f64, offset: f64) -> Id {
        let (scale, offset) = (self.constant(scale), self.constant(offset));
        let scaled = self.mul(x, scale);
        self.add(scaled, offset)
    }

    pub fn dot(&mut self, a: &[Id], b: &[Id]) -> Id {
        a.iter().zip(b).fold(ZERO, |sum, (&a, &b)| {
            let product = self.mul(a, b);
            self.add(sum, product)
        })
    }

    pub fn mix(&mut self, a: Id, b: Id, t: Id) -> Id {
        let drifts = |x| !self.is_uniform(x) && self.split(x).1 != ZERO;
        if !(self.is_uniform(t) && (drifts(a) || drifts(b))) {
            return self.plain(Kind::Mix, &[a, b, t]);
        }
        let rest = self.binary(Sub, ONE, t);
        self.dot(&[a, b], &[rest, t])
    }

    /// The four results of a hash, a noise or a sample.
    pub fn parts(&mut self, kind: Kind, args: [Id; 4]) -> [Id; 4] {
        let pace = if matches!(kind, Kind::Hash | Kind::Random(_)) { self.pace(&args) } else { Pace::Point };
        if pace == Pace::Constant {
            let cell = self.constants(args);
            return [0, 1, 2, 3].map(|index| self.constant(part(kind, cell, index)));
        }
        let whole = self.intern(kind, args, pace);
        [0, 1, 2, 3].map(|part| self.intern(Kind::Part(part), [whole, ZERO, ZERO, ZERO], pace))
    }

    /// The part of `x` that does not drift with the clock, and the part that does.
    fn split(&self, x: Id) -> (Id, Id) {
        let is_clock = |id| self.get(id).pace == Pace::Clock;
        match self.get(x) {
            Step { pace: Pace::Clock, .. } => (ZERO, x),
            Step { kind: Kind::Binary(Add), args: [a, b, ..], .. } if is_clock(b) => (a, b),
            Step { kind: Kind::Binary(Add), args: [a, b, ..], .. } if is_clock(a) => (b, a),
            _ => (x, ZERO),
        }
    }

    /// An arithmetic step as it stands, but for identities.
    pub fn plain(&mut self, kind: Kind, operands: &[Id]) -> Id {
        let mut args = [ZERO; 4];
        args[..operands.len()].copy_from_slice(operands);
        let pace = self.pace(operands);
        if pace == Pace::Constant {
            return self.constant(kind.evaluate(self.constants(args)));
        }
        let [a, b, c, _] = args;
        match kind {
            Kind::Binary(Add | Sub) if b == ZERO => a,
            Kind::Binary(Add) if a == ZERO => b,
            Kind::Binary(Mul | Div) if a == ZERO || b == ZERO => ZERO,
            Kind::Binary(Mul | Div) if b == ONE => a,
            Kind::Binary(Mul) if a == ONE => b,
            Kind::Binary(Binary::Pow) if b == ONE => self.plain(Kind::Binary(Binary::Max), &[a, ZERO]),
            Kind::Mix if c == ZERO || a == b => a,
            Kind::Mix if c == ONE => b,
            Kind::Clamp | Kind::Select if b == c => b,
            Kind::Clamp if self.get(a).kind == kind && self.get(a).args[1..] == args[1..] => a,
            Kind::Select if self.get(a).pace == Pace::Constant => {
                if self.constants(args)[0] > 0.0 {
                    b
                } else {
                    c
                }
            }
            Kind::Binary(Add | Mul) => self.intern(kind, [a.min(b), a.max(b), ZERO, ZERO], pace),
            _ => self.intern(kind, args, pace),
        }
    }

    fn pace(&self, args: &[Id]) -> Pace {
        args.iter().map(|&arg| self.get(arg).pace).max().unwrap_or(Pace::Constant)
    }

    fn constants(&self, args: [Id; 4]) -> [f64; 4] {
        args.map(|arg| if let Kind::Const(bits) = self.get(arg).kind { f64::from_bits(bits) } else { 0.0 })
    }

    fn intern(&mut self, kind: Kind, args: [Id; 4], pace: Pace) -> Id {
        *self.known.entry((kind, args)).or_insert_with(|| {
            self.list.push(Step { kind, args, pace });
            Id(self.list.len() as u32 - 1)
        })
    }
}
