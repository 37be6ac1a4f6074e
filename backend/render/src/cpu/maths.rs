//! The primitives on sixteen numbers at once. They follow [`fourpass_graph::ir::scalar`] to about one part in 10^6.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2, TAU};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};
use fourpass_graph::ir::Random;

pub const LANES: usize = 16;
pub type Floats<S> = f32x16<S>;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

/// 0, 1, 2 and so on.
#[inline(always)]
pub fn ramp<S: Simd>(simd: S) -> Floats<S> {
    Floats::load_array(simd, std::array::from_fn(|lane| lane as f32))
}

/// `b` where either is NaN, on every processor. Those with AVX have an instruction that does just that.
#[inline(always)]
pub fn min<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    if has_avx::<S>() { a.min(b) } else { a.simd_lt(b).select(a, b) }
}

#[inline(always)]
pub fn max<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    if has_avx::<S>() { a.max(b) } else { a.simd_gt(b).select(a, b) }
}

#[inline(always)]
fn has_avx<S: Simd>() -> bool {
    cfg!(target_arch = "x86_64") && S::f32s::LEN >= 8
}

#[inline(always)]
pub fn divide<S: Simd>(a: Floats<S>, b: Floats<S>) -> Floats<S> {
    b.simd_eq(0.0).select(splat(a.simd, 0.0), a / b)
}

/// Highest power first.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(x: Floats<S>, coefficients: [f32; N]) -> Floats<S> {
    let mut sum = splat(x.simd, coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

#[inline(always)]
pub fn sin_turns<S: Simd>(x: Floats<S>) -> Floats<S> {
    let turn = x - x.round_ties_even();
    let angle = turn.abs().simd_gt(0.25).select(splat(x.simd, 0.5).copysign(turn) - turn, turn) * TAU;
    let taylor = [-1.0 / 39_916_800.0, 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0];
    angle * polynomial(angle * angle, taylor)
}

#[inline(always)]
pub fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let x = min(max(x, splat(x.simd, -127.0)), splat(x.simd, 128.0));
    let whole = x.round_ties_even();
    let scale: Floats<S> = ((whole.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    scale * polynomial((x - whole) * LN_2, [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0])
}

#[inline(always)]
pub fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let bits: i32x16<S> = x.bitcast();
    let exponent = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let mantissa: Floats<S> = (bits - (exponent << 23)).bitcast();
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    let series = ratio * polynomial(ratio * ratio, [1.0 / 9.0, 1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0]);
    x.simd_gt(0.0).select(series.mul_add(2.0 * LOG2_E, exponent.to_float::<Floats<S>>()), splat(x.simd, 0.0))
}

#[inline(always)]
pub fn pow<S: Simd>(base: Floats<S>, exponent: Floats<S>) -> Floats<S> {
    let otherwise = exponent.simd_eq(0.0).select(splat(base.simd, 1.0), splat(base.simd, 0.0));
    base.simd_gt(0.0).select(exp2(log2(base) * exponent), otherwise)
}

#[inline(always)]
pub fn atan2<S: Simd>(y: Floats<S>, x: Floats<S>) -> Floats<S> {
    let slope = divide(min(x.abs(), y.abs()), max(x.abs(), y.abs()));
    let is_steep = slope.simd_gt(SQRT_2 - 1.0);
    let small = is_steep.select((slope - 1.0) / (slope + 1.0), slope);
    let taylor = [-1.0 / 15.0, 1.0 / 13.0, -1.0 / 11.0, 1.0 / 9.0, -1.0 / 7.0, 1.0 / 5.0, -1.0 / 3.0, 1.0];
    let angle = small * polynomial(small * small, taylor);
    let angle = is_steep.select(angle + FRAC_PI_4, angle);
    let angle = y.abs().simd_gt(x.abs()).select(-angle + FRAC_PI_2, angle);
    let angle = x.simd_lt(0.0).select(-angle + PI, angle);
    y.simd_lt(0.0).select(-angle, angle)
}

#[inline(always)]
pub fn hash<S: Simd>([x, y, z, w]: [Floats<S>; 4]) -> [Floats<S>; 4] {
    #[inline(always)]
    fn seed<S: Simd>(whole: Floats<S>) -> u32x16<S> {
        whole.to_int_precise::<i32x16<S>>().cast_unsigned() * 1_664_525 + 1_013_904_223
    }
    #[inline(always)]
    fn stir<S: Simd>([mut x, mut y, mut z, mut w]: [u32x16<S>; 4]) -> [u32x16<S>; 4] {
        x += y * w;
        y += z * x;
        z += x * y;
        w += y * z;
        [x, y, z, w]
    }
    #[inline(always)]
    fn fraction<S: Simd>(bits: u32x16<S>) -> Floats<S> {
        (bits >> 8).cast_signed().to_float::<Floats<S>>() * (1.0 / 16_777_216.0)
    }
    let [x, y, z, w] = stir([seed(x), seed(y), seed(z), seed(w)]);
    let [x, y, z, w] = stir([x ^ (x >> 16), y ^ (y >> 16), z ^ (z >> 16), w ^ (w >> 16)]);
    [fraction(x), fraction(y), fraction(z), fraction(w)]
}

/// The plain function at each point, in a loop of its own for each kind, which the compiler vectorises.
#[inline(always)]
pub fn random(random: Random, [x, y, z, w]: &[[f32; LANES]; 4]) -> [[f32; LANES]; 4] {
    let mut results = [[0.0; LANES]; 4];
    macro_rules! at_each_point {
        ($random:expr) => {
            for lane in 0..LANES {
                [results[0][lane], results[1][lane], results[2][lane], results[3][lane]] =
                    $random.apply([x[lane], y[lane], z[lane], w[lane]]);
            }
        };
    }
    match random {
        Random::Perlin(2) => at_each_point!(Random::Perlin(2)),
        Random::Perlin(3) => at_each_point!(Random::Perlin(3)),
        Random::Perlin(4) => at_each_point!(Random::Perlin(4)),
        Random::Bits(3) => at_each_point!(Random::Bits(3)),
        Random::Bits(4) => at_each_point!(Random::Bits(4)),
        Random::Pcg(3) => at_each_point!(Random::Pcg(3)),
        seldom => at_each_point!(seldom),
    }
    results
}
