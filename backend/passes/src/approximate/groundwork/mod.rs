//! Taking out of a material what no pass can read. Each step may lean on those after it: a highlight becomes a term
//! of the view, which becomes a lookup, or a term of the shape, which is baked over the mesh.

mod carving;
mod chart;
mod colors;
mod glass;
mod holes;
mod lookup;
mod mesh;
pub mod native_lookup;
mod prefilter;
mod settings;
mod sheet;
mod shine;
mod view;

use super::Strategy;
pub use colors::{FULL_BRIGHT, as_one_picture, with_glow_joined, with_plain_colors};
pub use glass::with_even_paint;

/// Those that even a still needs.
pub static QUICK_STEPS: &[Strategy] = &[settings::allowed, settings::reblended];

pub static STEPS: &[Strategy] = &[
    settings::allowed,
    settings::reblended,
    colors::held,
    shine::relief_in_color,
    carving::baked,
    shine::shine_in_glow,
    colors::full_bright,
    sheet::filmed,
    glass::premultiplied,
    view::for_the_game,
    mesh::baked_over_it,
];
