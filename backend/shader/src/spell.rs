//! How each primitive is written in WGSL.

use fourpass_graph::Vector;
use fourpass_graph::ir::{Binary, Op, Unary};

/// The same numbers as [`fourpass_graph::ir::scalar::hash`].
pub const HASH: &str = "\
fn stir(bits: vec4u) -> vec4u {
    var v = bits;
    v.x += v.y * v.w;
    v.y += v.z * v.x;
    v.z += v.x * v.y;
    v.w += v.y * v.z;
    return v;
}

fn hash(cell: vec4f) -> vec4f {
    let once = stir(bitcast<vec4u>(vec4i(floor(cell))) * 1664525u + 1013904223u);
    return vec4f(stir(once ^ (once >> vec4u(16u))) >> vec4u(8u)) / 16777216.0;
}

";

/// A name, a literal or another expression that is cheap to repeat and needs no brackets.
#[derive(Clone, Debug, Default)]
pub struct Term {
    pub text: String,
    pub width: usize,
    pub constant: Option<Vector>,
}

pub fn type_name(width: usize) -> &'static str {
    ["f32", "vec2f", "vec3f", "vec4f"][width - 1]
}

impl Term {
    pub fn new(text: String, width: usize) -> Self {
        Self { text, width, constant: None }
    }

    pub fn literal(value: Vector) -> Self {
        // WGSL cannot spell infinity.
        let value = Vector::from_fn(value.width(), |i| value.at(i).clamp(-3.4e38, 3.4e38));
        let number = |part: &f64| format!("{:?}", *part as f32);
        let text = match value.parts() {
            [only] => number(only),
            [first, ..] if value.is_all(*first) => format!("{}({})", type_name(value.width()), number(first)),
            parts => format!("{}({})", type_name(parts.len()), parts.iter().map(number).collect::<Vec<_>>().join(", ")),
        };
        Self { text, width: value.width(), constant: Some(value) }
    }

    fn is_always(&self, test: impl Fn(f32) -> bool) -> bool {
        self.constant.is_some_and(|value| value.parts().iter().all(|&part| test(part as f32)))
    }
}

/// A component-wise operation. With `exact`, NaN goes through comparisons as it does on the CPU, at some cost
/// to the reader.
pub fn componentwise(op: Op, args: &[&Term], width: usize, exact: bool) -> String {
    let wide = |text: &str| if width == 1 { text.to_owned() } else { format!("{}({text})", type_name(width)) };
    let at = |index: usize| if args[index].width < width { wide(&args[index].text) } else { args[index].text.clone() };
    let infix = |sign| format!("{} {sign} {}", args[0].text, args[1].text);
    let (zero, one) = (|| wide("0.0"), || wide("1.0"));
    let pick = |name: &str, sign: char, a: &str, b: &str| {
        if exact { format!("select({b}, {a}, {a} {sign} {b})") } else { format!("{name}({a}, {b})") }
    };
    match op {
        Op::Unary(Unary::Abs) => format!("abs({})", at(0)),
        Op::Unary(Unary::Floor) => format!("floor({})", at(0)),
        Op::Unary(Unary::Fract) if exact => format!("{0} - floor({0})", at(0)),
        Op::Unary(Unary::Fract) => format!("fract({})", at(0)),
        Op::Unary(Unary::Sqrt) => format!("sqrt({})", pick("max", '>', &at(0), &zero())),
        Op::Unary(Unary::Exp2) if exact => format!("exp2({})", pick("max", '>', &at(0), &wide("-127.0"))),
        Op::Unary(Unary::Exp2) => format!("exp2({})", at(0)),
        Op::Unary(Unary::Log2) => format!("select({1}, log2({0}), {0} > {1})", at(0), zero()),
        Op::Unary(Unary::SinTurns) => format!("sin(({0} - round({0})) * 6.2831855)", at(0)),
        Op::Binary(Binary::Add) => infix('+'),
        Op::Binary(Binary::Sub) => infix('-'),
        Op::Binary(Binary::Mul) => infix('*'),
        Op::Binary(Binary::Div) if args[1].is_always(|part| part != 0.0) => infix('/'),
        Op::Binary(Binary::Div) => format!("select({}, {1}, {2} == {1})", infix('/'), zero(), at(1)),
        Op::Binary(Binary::Min) => pick("min", '<', &at(0), &at(1)),
        Op::Binary(Binary::Max) => pick("max", '>', &at(0), &at(1)),
        Op::Binary(Binary::Pow) => {
            let (a, b, zero) = (at(0), at(1), zero());
            let otherwise = match args[1].is_always(|part| part != 0.0) {
                true => zero.clone(),
                false => format!("select({zero}, {}, {b} == {zero})", one()),
            };
            format!("select({otherwise}, pow({a}, {b}), {a} > {zero})")
        }
        Op::Binary(Binary::Atan2) => {
            // Hardware differs over the sign of zero, and over a zero second operand.
            let (y, x, zero) = (at(0), at(1), zero());
            let angle = format!("select(atan2(abs({y}), {x}), abs(sign({y})) * 1.5707964, {x} == {zero})");
            format!("{angle} * select({}, {}, {y} < {zero})", one(), wide("-1.0"))
        }
        Op::Binary(Binary::Less) => format!("select({}, {}, {} < {})", zero(), one(), at(0), at(1)),
        Op::Mix if exact => format!("{0} + ({1} - {0}) * {2}", at(0), at(1), at(2)),
        Op::Mix => format!("mix({}, {}, {})", at(0), at(1), args[2].text),
        Op::Clamp if !exact && args[1].is_always(|low| low == 0.0) && args[2].is_always(|high| high == 1.0) => {
            format!("saturate({})", at(0))
        }
        Op::Clamp => pick("min", '<', &pick("max", '>', &at(0), &at(1)), &at(2)),
        Op::Select => format!("select({}, {}, {} > {})", at(2), at(1), at(0), zero()),
        other => unreachable!("{other:?} is not a component-wise primitive"),
    }
}
