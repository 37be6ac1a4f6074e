//! Which numbers each number of a program is made from.

use arrayvec::ArrayVec;
use fourpass_graph::ir::{Binary, Expr, Inst, Op, Program, Val};

use crate::tuning::analyse::MOST_FACTORS;

/// One component of a value.
pub type Scalar = (Val, usize);

/// The numbers that one number is worked out from.
pub fn operands(program: &Program, (val, component): Scalar) -> ArrayVec<Scalar, 8> {
    let inst = &program[val];
    let width = |arg: Val| usize::from(program[arg].width);
    let mut all = inst.args.iter().flat_map(|&arg| (0..width(arg)).map(move |i| (arg, i)));
    match inst.op {
        Op::Swizzle(picks) => [(inst.args[0], picks[component].into())].into_iter().collect(),
        Op::Concat => all.nth(component).into_iter().collect(),
        op if op.is_componentwise() => {
            inst.args.iter().map(|&arg| (arg, if width(arg) == 1 { 0 } else { component })).collect()
        }
        _ => all.collect(),
    }
}

/// The instructions after the first `count`, in time that does not grow with `count`.
pub fn since(program: &Program, count: usize) -> impl Iterator<Item = (Val, &Inst)> {
    let newest: Vec<_> = program.insts().rev().take(program.insts().len() - count).collect();
    newest.into_iter().rev()
}

/// For each value, which components `roots` need. The operands of a number count only if `look_inside` it.
pub fn demanded(
    program: &Program,
    roots: impl IntoIterator<Item = Val>,
    look_inside: impl Fn(Val, usize) -> bool,
) -> Vec<[bool; 4]> {
    let mut wanted = vec![[false; 4]; program.insts().len()];
    roots.into_iter().for_each(|root| wanted[root.index()][..program[root].width.into()].fill(true));
    for (val, _) in program.insts().rev() {
        for component in 0..4 {
            if wanted[val.index()][component] && look_inside(val, component) {
                operands(program, (val, component)).into_iter().for_each(|(arg, i)| wanted[arg.index()][i] = true);
            }
        }
    }
    wanted
}

/// Where a number is really made, behind any swizzle or concatenation.
pub fn origin(program: &Program, mut scalar: Scalar) -> Scalar {
    while matches!(program[scalar.0].op, Op::Swizzle(_) | Op::Concat) {
        scalar = operands(program, scalar)[0];
    }
    scalar
}

/// The origin of each colour channel of an expression of one or three components.
pub fn channels(expr: Expr) -> [Scalar; 3] {
    let program = expr.ir().program();
    [0, 1, 2].map(|channel| origin(&program, (expr.val(), if expr.width() == 1 { 0 } else { channel })))
}

/// Whether the operation only adds, multiplies or rearranges. Any other is a *curve*.
pub fn is_polynomial(op: Op) -> bool {
    matches!(op, Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) | Op::Mix | Op::Dot | Op::Swizzle(_) | Op::Concat)
}

pub fn is_texture_read(op: Op) -> bool {
    matches!(op, Op::Sample(..) | Op::SampleCube(..) | Op::Triplanar { .. })
}

/// One component if all three channels are the same number.
pub fn narrowed(expr: Expr<'_>) -> Expr<'_> {
    let [red, green, blue] = channels(expr);
    let is_grey = expr.as_constant().map_or(red == green && green == blue, |value| value.is_all(value.at(0)));
    if is_grey { expr.x() } else { expr }
}

/// The operation that makes an expression, and its operands, with any swizzle moved onto them.
pub fn opened(expr: Expr<'_>) -> (Op, Vec<Expr<'_>>) {
    let args = |of: Expr| of.ir().program()[of.val()].args.len();
    match expr.op() {
        Op::Swizzle(picks) if expr.arg(0).op().is_componentwise() => {
            let (inner, picks) = (expr.arg(0), &picks.map(usize::from)[..expr.width()]);
            let picked = |arg: Expr<'_>| arg.width() > 1;
            (
                inner.op(),
                (0..args(inner))
                    .map(|i| inner.arg(i))
                    .map(|arg| if picked(arg) { narrowed(arg.swizzle(picks)) } else { arg })
                    .collect(),
            )
        }
        op if op.is_componentwise() => (op, (0..args(expr)).map(|i| narrowed(expr.arg(i))).collect()),
        op => (op, (0..args(expr)).map(|i| expr.arg(i)).collect()),
    }
}

/// An expression as a constant times a few factors that are not products.
pub fn factorised(expr: Expr<'_>) -> ([f64; 3], Vec<Expr<'_>>) {
    let (mut scale, mut factors, mut pending) = ([1.0; 3], Vec::new(), vec![narrowed(expr)]);
    // Counting steps, not factors, bounds the work on a long run of constant factors too.
    let mut steps = 0;
    while let Some(next) = pending.pop() {
        steps += 1;
        match opened(next) {
            (Op::Const(value), _) => scale = [0, 1, 2].map(|i| scale[i] * value.at(i)),
            (Op::Binary(Binary::Mul), args)
                if factors.len() + pending.len() < MOST_FACTORS && steps < 4 * MOST_FACTORS =>
            {
                pending.extend(args)
            }
            _ => factors.push(next),
        }
    }
    (scale, factors)
}

/// The instructions behind `roots`, up to `limit` of them, not looking behind those that `stop` accepts.
pub fn walk(
    program: &Program,
    roots: impl IntoIterator<Item = Val>,
    limit: usize,
    stop: impl Fn(Op) -> bool,
) -> Option<Vec<Val>> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut found: Vec<_> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
    let mut next = 0;
    while let Some(&val) = found.get(next) {
        if found.len() > limit {
            return None;
        }
        if !stop(program[val].op) {
            found.extend(program[val].args.iter().filter(|&&arg| seen.insert(arg)));
        }
        next += 1;
    }
    found.sort_unstable();
    Some(found)
}

/// All the instructions behind `roots`, in order.
pub fn behind(program: &Program, roots: &[Val]) -> Vec<Val> {
    walk(program, roots.iter().copied(), usize::MAX, |_| false).unwrap_or_default()
}

pub fn components(program: &Program, val: Val) -> impl Iterator<Item = Scalar> + use<> {
    (0..usize::from(program[val].width)).map(move |component| (val, component))
}

/// The operands of those of `vals` that are not polynomial. Only at those can anything repeat or end.
pub fn curve_operands(program: &Program, vals: &[Val]) -> Vec<Scalar> {
    let mut found = Vec::new();
    for &val in vals.iter().filter(|&&val| !is_polynomial(program[val].op)) {
        for scalar in components(program, val) {
            found.extend(operands(program, scalar));
        }
    }
    found
}
