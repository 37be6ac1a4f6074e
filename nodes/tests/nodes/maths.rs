use fourpass_graph::Choice;
use fourpass_nodes::maths::{Function, Test};

use crate::probe::{fails, follows, is, unit};

#[test]
fn arithmetic() {
    for (node, expected) in [
        ("Add", [9.0, 0.5]),
        ("Subtract", [5.0, -3.5]),
        ("Multiply", [14.0, -3.0]),
        ("Divide", [3.5, -0.75]),
        ("Modulo", [1.0, 0.5]),
        ("Power", [49.0, 0.0]),
        ("Min", [2.0, -1.5]),
        ("Max", [7.0, 2.0]),
    ] {
        is(&format!("{node}(a: (7, -1.5), b: 2)"), expected);
    }
    is("Mix(a: 2, b: (4, 10), t: 0.25)", [2.5, 4.0]);
    is("Clamp(x: (-1, 0.3, 9), max: 2)", [0.0, 0.3, 2.0]);
    is("Quantize(x: (0.1, 0.4, 0.9))", [0.0, 0.5, 1.0]);
}

#[test]
fn three_components_against_four_leave_the_alpha() {
    is("Add(a: (0.5, 0.5, 0.5), b: (0.1, 0.2, 0.3, 0.4))", [0.6, 0.7, 0.8, 0.4]);
    is("Subtract(a: (1, 1, 1), b: (0.1, 0.2, 0.3, 0.4))", [0.9, 0.8, 0.7, 0.4]);
    is("Min(a: (1, 1, 1, 1), b: (0.1, 0.2, 0.3))", [0.1, 0.2, 0.3, 1.0]);
    is("Max(a: (0, 0, 0, 0), b: 0.5)", [0.5; 4]);
}

#[test]
fn what_has_no_answer_is_zero() {
    let zero = "zero = Subtract(a: 'uv.x', b: 'uv.x'); uv = Uv()";
    for node in [
        "Divide(b: 'zero')",
        "Function(function: Log, x: 'zero')",
        "Normalize(vector: 'zero')",
        "Power(a: 'zero', b: -1)",
    ] {
        is(&format!("{node}; {zero}"), [0.0]);
    }
    is(&format!("Modulo(a: 3, b: 'zero'); {zero}"), [3.0]);
    is("Function(function: Sqrt, x: -1)", [0.0]);
}

#[test]
fn remap() {
    let remap = |rest| format!("Remap(x: (1, 3, 8), from_min: 2, from_max: 6, to_min: 10, to_max: 0, {rest})");
    is(&remap(""), [10.0, 7.5, 0.0]);
    is(&remap("clamp: false"), [12.5, 7.5, -5.0]);
    is(&remap("smooth: true"), [10.0, 8.4375, 0.0]);
}

#[test]
fn comparisons() {
    for (test, passes) in Test::WORDS.iter().zip([0b111, 0b001, 0b011, 0b100, 0b110, 0b010, 0b101, 0b000]) {
        let expected = [4, 2, 1].map(|bit| if passes & bit == 0 { -1.0 } else { 5.0 });
        is(&format!("Compare(test: {test}, a: (1, 2, 3), b: 2, yes: 5, no: -1)"), expected);
    }
}

#[test]
fn functions() {
    let expected: [fn(f64) -> f64; Function::ALL.len()] = [
        f64::abs,
        f64::signum,
        f64::floor,
        f64::ceil,
        f64::round,
        |x| x.rem_euclid(1.0),
        |x| x.max(0.0).sqrt(),
        f64::exp,
        |x| if x > 0.0 { x.ln() } else { 0.0 },
        f64::sin,
        f64::cos,
        f64::tan,
        f64::asin,
        f64::acos,
        f64::atan,
    ];
    for (name, function) in Function::WORDS.iter().zip(expected) {
        let x = "x = Expression(formula: 'uv.x * 2 - 1')";
        follows(&format!("Function(function: {name}, x: 'x'); {x}"), |at| [function(at.u * 2.0 - 1.0)]);
        follows(&format!("Expression(formula: '{}(a)', a: 'x'); {x}", name.to_lowercase()), |at| {
            [function(at.u * 2.0 - 1.0)]
        });
    }
}

#[test]
fn vectors() {
    for (port, expected) in [("red", 5.0), ("green", 6.0), ("blue", 0.0), ("alpha", 1.0)] {
        is(&format!("Split(value: (5, 6)).{port}"), [expected]);
    }
    is("Combine(x: 1, y: 2)", [1.0, 2.0]);
    is("Combine(x: 1, y: 2, w: 4)", [1.0, 2.0, 0.0, 4.0]);
    is("SetAlpha(color: 0.5, alpha: 0.25)", [0.5, 0.5, 0.5, 0.25]);
    is("Dot(a: (1, 2, 3, 9), b: (4, 5, 6))", [32.0]);
    is("Dot(a: (1, 2))", [3.0]);
    is("Distance(a: (4, 5), b: 1)", [5.0]);
    is("Normalize(vector: (0, -3, 4))", [0.0, -0.6, 0.8]);
    is("Cross(a: (1, 2, 3), b: (4, 5, 6))", [-3.0, 6.0, -3.0]);
    is("Reflect(vector: (1, 2, 3))", [-1.0, 2.0, 3.0]);
    fails(
        "Dot(a: (1, 2), b: (1, 2, 3))",
        "`a` has 2 components but `b` has 3\n  help: pick two components of `b` with a swizzle such as `.xy`",
    );
}

#[test]
fn normal_maps() {
    is("NormalMap(color: (0.74, 0.8, 0.82))", [0.48, 0.6, 0.64]);
    is("NormalMap(color: (0.74, 0.8, 0.82), encoding: GreenDown, strength: 2)", unit([0.96, -1.2, 0.64]));
    is("NormalMap(color: (0, 0.8, 0, 0.74), encoding: AlphaGreen)", [0.48, 0.6, 0.64]);
}

#[test]
fn a_normal_leans_away_from_the_rise() {
    // The height rises by 2u along U and by 3 down the image.
    let height = "h = Expression(formula: 'uv.x * uv.x + 3 * uv.y')";
    let normal = |u: f64| unit([-0.5 * 2.0 * u, 0.5 * 3.0, 1.0]);
    follows(&format!("NormalFromHeight(height: 'h', depth: 0.5); {height}"), |at| normal(at.u));
    follows(&format!("NormalFromHeight(height: 'h', depth: 0.5).color; {height}"), |at| {
        let [x, y, z] = normal(at.u).map(|part| 0.5 + part / 2.0);
        [x, y, z, 1.0]
    });
    is("NormalFromHeight(height: 3)", [0.0, 0.0, 1.0]);
}

#[test]
fn heights_made_of_normals_meet_a_limit() {
    let chain: String = (0..40).map(|i| format!("; n{i} = NormalFromHeight(height: 'n{}.x')", i + 1)).collect();
    let errors = crate::probe::probe(&format!("Number(value: 'n0.x'){chain}; n40 = Uv()")).compiled.diagnostics;
    assert_eq!(errors.len(), 1);
    assert_eq!(errors[0].message, "`height` takes more than the limit of 50000 operations");
}
