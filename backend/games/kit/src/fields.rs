//! The values that a reader gives to nodes.

/// The fields of a node or a record: `fields!(image: "wall.png", uv: scroll)`.
#[macro_export]
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => {
        fourpass_graph::Fields::new()$(.with(stringify!($name), $value))*
    };
}

/// The number that was typed, not its binary neighbour: 0.1 stays 0.1. What is not finite becomes 0.
pub fn tidy(number: impl Into<f64>) -> f64 {
    let number = number.into() as f32;
    if number.is_finite() { number.to_string().parse().unwrap_or_default() } else { 0.0 }
}

/// The `alpha_cutoff` that keeps texels of this alpha and above, once `opacity` has faded them. Six places tell every
/// byte from its neighbours, and rounding down keeps `least` itself.
pub fn cutoff(least: u8, opacity: f64) -> f64 {
    (f64::from(least) / 255.0 * opacity * 1e6).floor() / 1e6
}
