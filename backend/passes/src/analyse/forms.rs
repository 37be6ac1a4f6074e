//! Coordinates and functions of time as sums, so that equal motion is equal however it was wired.
//!
//! A UV that is tiled twice and scrolled has the [`Form`] `2 u + 0.1 time`, whichever nodes made it. Here `u` and `time`
//! are [`Atom`]s, as is anything else that is not a sum, such as a sine of time.

use std::cell::RefCell;
use std::rc::Rc;

use arrayvec::ArrayVec;
use fourpass_graph::ir::{Binary, Builder, Expr, Input, Op, Program, Unary, WaveShape};
use rustc_hash::FxHashMap;

use super::operands::{Scalar, operands, since};
use crate::tuning::analyse::MOST_FORM_TERMS;

/// Coefficients this small, beside those that they came from, are rounding.
const ROUNDING: f64 = 1e-7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AtomId(usize);

/// `constant` plus multiples of atoms, in the order of their ids.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Form {
    pub constant: f64,
    pub terms: Vec<(AtomId, f64)>,
}

/// A number that is not a sum of others.
#[derive(Debug)]
pub struct Atom {
    pub kind: Kind,
    /// The first place where it occurs.
    pub scalar: Scalar,
    pub op: Op,
    pub args: Vec<Form>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A function of time alone.
    Time,
    /// A component of a UV set, the position or an environment lookup.
    Space,
    /// Coordinates turned, multiplied or divided by a function of time.
    Warp,
    /// A wave along the position, such as turbulence adds to coordinates.
    Ripple,
}

impl Form {
    pub fn constant(constant: f64) -> Self {
        Self { constant, terms: Vec::new() }
    }

    pub fn atom(atom: AtomId) -> Self {
        Self { constant: 0.0, terms: vec![(atom, 1.0)] }
    }

    pub fn coefficient(&self, atom: AtomId) -> f64 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0.0, |term| term.1)
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self::default().plus(self, factor)
    }

    /// `self + other * factor`
    pub fn plus(&self, other: &Self, factor: f64) -> Self {
        let mut terms = self.terms.clone();
        for &(atom, coefficient) in &other.terms {
            let added = coefficient * factor;
            match terms.binary_search_by_key(&atom, |term| term.0) {
                Ok(place) if (terms[place].1 + added).abs() <= added.abs() * ROUNDING => _ = terms.remove(place),
                Ok(place) => terms[place].1 += added,
                Err(place) if added.abs() > 1e-12 => terms.insert(place, (atom, added)),
                Err(_) => {}
            }
        }
        Self { constant: self.constant + other.constant * factor, terms }
    }

    pub fn keeping(&self, keep: impl Fn(AtomId) -> bool) -> Self {
        Self { constant: self.constant, terms: self.terms.iter().copied().filter(|term| keep(term.0)).collect() }
    }

    /// Numbers that differ only by rounding mostly share a key.
    fn key(&self) -> impl Iterator<Item = (usize, u32)> {
        let rounded = |number: f64| (((number * 1e9).round() / 1e9) as f32 + 0.0).to_bits();
        (self.terms.iter().map(move |&(atom, factor)| (atom.0, rounded(factor))))
            .chain([(usize::MAX, rounded(self.constant))])
    }
}

/// The forms of a builder's values, worked out as it grows.
pub struct Forms<'a> {
    ir: &'a Builder,
    table: RefCell<Table>,
}

/// An operation, a component and the keys of its operands.
type AtomKey = (Op, usize, Vec<(usize, u32)>);

#[derive(Default)]
struct Table {
    forms: Vec<[Option<Rc<Form>>; 4]>,
    atoms: Vec<Rc<Atom>>,
    known: FxHashMap<AtomKey, AtomId>,
}

impl<'a> Forms<'a> {
    pub fn new(ir: &'a Builder) -> Self {
        Self { ir, table: RefCell::default() }
    }

    /// `None` if the number depends on a texture at some place, a colour or the view, or on coordinates in any way
    /// that is not a motion.
    pub fn of(&self, (val, component): Scalar) -> Option<Rc<Form>> {
        let mut table = self.table.borrow_mut();
        if table.forms.len() <= val.index() {
            let program = self.ir.program();
            for (val, inst) in since(&program, table.forms.len()) {
                let forms =
                    std::array::from_fn(|i| (i < inst.width.into()).then(|| table.form(&program, (val, i))).flatten());
                table.forms.push(forms);
            }
        }
        table.forms[val.index()][component].clone()
    }

    /// The two forms of an expression that is a pair of coordinates.
    pub fn pair(&self, uv: Expr) -> Option<[Form; 2]> {
        let [u, v] = [0, 1].map(|i| self.of((uv.val(), i)).map(Rc::unwrap_or_clone));
        Some([u?, v?]).filter(|pair| pair.iter().any(|form| self.is_coordinate(form)))
    }

    /// An expression that has this form.
    pub fn expr(&self, form: &Form) -> Expr<'a> {
        let mut sum = self.ir.constant(form.constant);
        for &(id, factor) in &form.terms {
            let (val, component) = self.atom(id).scalar;
            sum = sum + self.ir.expr(val).at(component) * factor;
        }
        sum
    }

    pub fn atom(&self, id: AtomId) -> Rc<Atom> {
        self.table.borrow().atoms[id.0].clone()
    }

    pub fn kind(&self, id: AtomId) -> Kind {
        self.table.borrow().atoms[id.0].kind
    }

    pub fn is_spatial(&self, id: AtomId) -> bool {
        matches!(self.kind(id), Kind::Space | Kind::Warp)
    }

    /// Constants count too.
    pub fn is_timing(&self, form: &Form) -> bool {
        self.table.borrow().is_timing(form)
    }

    pub fn is_coordinate(&self, form: &Form) -> bool {
        self.table.borrow().is_coordinate(form)
    }

    /// `Some(true)` for the entity's clock, `Some(false)` for the world's.
    pub fn clock(&self, id: AtomId) -> Option<bool> {
        match self.atom(id).op {
            Op::Input(clock @ (Input::Time | Input::EntityTime)) => Some(clock == Input::EntityTime),
            _ => None,
        }
    }
}

impl Table {
    fn is_timing(&self, form: &Form) -> bool {
        form.terms.iter().all(|(id, _)| self.atoms[id.0].kind == Kind::Time)
    }

    fn is_coordinate(&self, form: &Form) -> bool {
        form.terms.iter().any(|(id, _)| matches!(self.atoms[id.0].kind, Kind::Space | Kind::Warp))
    }

    fn form(&mut self, program: &Program, scalar: Scalar) -> Option<Rc<Form>> {
        let op = program[scalar.0].op;
        match op {
            Op::Const(value) => return Some(Rc::new(Form::constant(value.at(scalar.1)))),
            Op::Environment(_) if program[program[scalar.0].args[0]].op == Op::Input(Input::Normal) => {
                return Some(self.atom(Kind::Space, scalar, op, Vec::new()));
            }
            Op::Input(input) => return input_kind(input).map(|kind| self.atom(kind, scalar, op, Vec::new())),
            _ => {}
        }
        let args = operands(program, scalar).into_iter().map(|(arg, i)| self.forms[arg.index()][i].clone());
        let args: ArrayVec<_, 8> = args.collect::<Option<_>>()?;
        if matches!(op, Op::Swizzle(_) | Op::Concat | Op::Wave { shape: WaveShape::Identity, .. }) {
            return Some(args[0].clone());
        }
        let mut args: Vec<_> = args.into_iter().map(Rc::unwrap_or_clone).collect();
        if let Some(sum) = linear(op, scalar.1, &args).filter(|sum| sum.terms.len() <= MOST_FORM_TERMS) {
            return Some(Rc::new(sum));
        }
        // It is an atom, if anything. Each kind is written in one way, so that equal atoms get one id.
        let op = if op == Op::Unary(Unary::Fract) { Op::Wave { shape: WaveShape::Sawtooth, table: false } } else { op };
        if matches!(op, Op::Wave { shape, .. } if shape != WaveShape::Noise) {
            args[0].constant = args[0].constant.rem_euclid(1.0);
        }
        if op == Op::Binary(Binary::Mul) && self.is_timing(&args[0]) {
            args.swap(0, 1);
        }
        let is_position_or_time = |&(id, _): &(AtomId, f64)| {
            matches!(self.atoms[id.0].op, Op::Input(Input::LocalPosition | Input::Position | Input::Time))
        };
        let kind = match (op, &*args) {
            _ if args.iter().all(|arg| self.is_timing(arg)) => Kind::Time,
            (Op::Binary(Binary::Mul | Binary::Div), [x, by]) | (Op::Rotate { .. }, [x, _, by])
                if self.is_coordinate(x) && self.is_timing(by) =>
            {
                Kind::Warp
            }
            (Op::Wave { .. }, [x]) if x.terms.iter().all(is_position_or_time) => Kind::Ripple,
            _ => return None,
        };
        Some(self.atom(kind, scalar, op, args))
    }

    fn atom(&mut self, kind: Kind, scalar: Scalar, op: Op, args: Vec<Form>) -> Rc<Form> {
        let key = (op, if op.is_componentwise() { 0 } else { scalar.1 }, args.iter().flat_map(Form::key).collect());
        let id = *self.known.entry(key).or_insert_with(|| {
            self.atoms.push(Rc::new(Atom { kind, scalar, op, args }));
            AtomId(self.atoms.len() - 1)
        });
        Rc::new(Form::atom(id))
    }
}

fn input_kind(input: Input) -> Option<Kind> {
    match input {
        Input::Time | Input::EntityTime => Some(Kind::Time),
        Input::Uv(_) | Input::LightmapUv | Input::ScreenUv | Input::Position | Input::LocalPosition => {
            Some(Kind::Space)
        }
        _ => None,
    }
}

/// The result of `op` as a sum, if it is linear in these operands.
fn linear(op: Op, component: usize, args: &[Form]) -> Option<Form> {
    let constant = |form: &Form| form.terms.is_empty().then_some(form.constant);
    let times = |a: &Form, b: &Form| constant(a).map(|a| b.scaled(a)).or_else(|| constant(b).map(|b| a.scaled(b)));
    match (op, args) {
        (Op::Binary(Binary::Add), [a, b]) => Some(a.plus(b, 1.0)),
        (Op::Binary(Binary::Sub), [a, b]) => Some(a.plus(b, -1.0)),
        (Op::Binary(Binary::Mul), [a, b]) => times(a, b),
        (Op::Binary(Binary::Div), [a, b]) => Some(a.scaled(Binary::Div.apply(1.0, constant(b)?))),
        (Op::Mix, [a, b, t]) => Some(a.plus(&times(&b.plus(a, -1.0), t)?, 1.0)),
        (Op::Dot, _) => {
            let (a, b) = args.split_at(args.len() / 2);
            a.iter().zip(b).try_fold(Form::default(), |sum, (a, b)| Some(sum.plus(&times(a, b)?, 1.0)))
        }
        (Op::Rotate { .. }, [x, y, turns]) => {
            let (sin, cos) = (constant(turns)? * std::f64::consts::TAU).sin_cos();
            Some(if component == 0 { x.scaled(cos).plus(y, -sin) } else { x.scaled(sin).plus(y, cos) })
        }
        // A component that a vector operation leaves still, such as the sway of an axis that has none.
        _ => {
            let known: Vec<_> = args.iter().map(|arg| constant(arg).map(Into::into)).collect::<Option<_>>()?;
            let ir = Builder::new();
            let args: Vec<_> = known.into_iter().map(|value: fourpass_graph::Vector| ir.constant(value)).collect();
            op.is_componentwise()
                .then(|| ir.apply(op, &args).as_constant())
                .flatten()
                .map(|value| Form::constant(value.at(0)))
        }
    }
}
