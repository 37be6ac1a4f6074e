//! Short names for expressions and textures, for dumps and file names.

use fourpass_graph::ir::{Binary, Expr, Op, Program, Val};

use crate::model::describe::short;

/// Sums and products are spelt out to this depth. Any other operation goes by the node that made it.
const DEPTH: usize = 5;

/// A name in lower-case ASCII that is short enough for any game's paths.
pub fn file_stem(name: &str) -> String {
    let stem: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(20).collect();
    if stem.is_empty() { "image".into() } else { stem.to_lowercase() }
}

/// One number if they are all the same, and else a list.
pub fn numbers(values: &[f64]) -> String {
    let each: Vec<_> = values.iter().map(|&value| short(value).to_string()).collect();
    if each.iter().all(|number| *number == each[0]) { each[0].clone() } else { format!("({})", each.join(", ")) }
}

/// The id of the node that made a value, or else its operation.
pub fn node_of(program: &Program, val: Val) -> String {
    match (program[val].op, program.site(program[val].site)) {
        (Op::Input(input), _) => format!("{input:?}"),
        (Op::Swizzle(_), _) => node_of(program, program[val].args[0]),
        (_, Some(site)) => site.id.to_string(),
        (op, None) => format!("{op:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    }
}

/// An expression in terms of the graph's nodes, such as `(1 - moss.a)`.
pub fn formula(expr: Expr) -> String {
    spelt(&expr.ir().program(), expr.val(), DEPTH)
}

fn spelt(program: &Program, val: Val, depth: usize) -> String {
    let inst = &program[val];
    let width = usize::from(inst.width);
    let sign = match inst.op {
        Op::Const(value) => return numbers(&(0..width).map(|i| value.at(i)).collect::<Vec<_>>()),
        Op::Swizzle(picks) => {
            let letters: String = picks[..width].iter().map(|&pick| ['r', 'g', 'b', 'a'][usize::from(pick)]).collect();
            return format!("{}.{letters}", spelt(program, inst.args[0], depth));
        }
        Op::Binary(Binary::Add) => "+",
        Op::Binary(Binary::Sub) => "-",
        Op::Binary(Binary::Mul) => "*",
        Op::Binary(Binary::Div) => "/",
        _ => return node_of(program, val),
    };
    if depth == 0 {
        return "...".into();
    }
    let (mut sign, mut sides) = (sign, [inst.args[0], inst.args[1]]);
    // The stages subtract by adding a negative multiple.
    if sign == "+"
        && let Some(taken) = negated(program, sides[1])
    {
        (sign, sides[1]) = ("-", taken);
    }
    let [left, right] = sides.map(|side| spelt(program, side, depth - 1));
    format!("({left} {sign} {right})")
}

/// The `x` of a value that is `x * -1`.
fn negated(program: &Program, val: Val) -> Option<Val> {
    let (Op::Binary(Binary::Mul), &[a, b]) = (program[val].op, &*program[val].args) else { return None };
    let is_minus_one = |side| program.constant(side).is_some_and(|value| value.is_all(-1.0));
    if is_minus_one(a) { Some(b) } else { is_minus_one(b).then_some(a) }
}
