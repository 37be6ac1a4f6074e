//! The pass compiler of Fourpass.
//!
//! [`fit`] turns a material into a [`Stack`] of fixed-function passes that a [`Target`] can draw, and measures
//! how close they come.
//!
//! ```
//! use fourpass_graph::ir::{Builder, Input, Output};
//! use fourpass_passes::{Combine, FitOptions, Slot, Target, fit};
//! use fourpass_render::Material;
//!
//! /// A game that can only add one pass to another.
//! static GAME: Target = Target {
//!     name: "adder",
//!     title: "Adder",
//!     max_passes: 4,
//!     slots: &[Slot::new("pass", &[Combine::Replace, Combine::Add]).repeating()],
//!     ..Target::BASIC
//! };
//!
//! // Three sets of stripes, two of which scroll together.
//! let ir = Builder::new();
//! let (u, time) = (ir.input(Input::Uv(0)).x(), ir.input(Input::Time));
//! let stripes = |speed: f64, count: f64| ((u + time * speed) * count).wave(Default::default()) * 0.1 + 0.15;
//! ir.set_output(Output::Color, (stripes(0.1, 1.0) + stripes(0.3, 1.0) + stripes(0.1, 2.0)).splat(3));
//! ir.set_output(Output::Alpha, ir.constant(1.0));
//! let material = Material { program: ir.finish(), ..Material::default() };
//!
//! let fit = fit(&material, "stripes", &GAME, &FitOptions::default()).unwrap();
//! assert_eq!(fit.passes, 2);
//! assert!(fit.error.mean < 1.0);
//! ```

mod attempt;
mod cancel;
mod cure;
mod describe;
mod draw;
mod fit;
mod losses;
mod motion;
mod native;
mod originals;
mod proof;
mod refusal;
mod scatter;
mod search;
mod stack;
mod subject;
mod target;
mod trials;
mod unsupported;

pub use cancel::Cancel;
pub use fit::{Fit, FitOptions, fit};
pub use motion::{
    Coords, Keys, LONGEST_LOOP, Motion, Signal, Source, Timeline, Wave, common_period, loop_lengths, steady_period,
};
pub use native::{Matcher, Matching, NativeFactor, Natives};
pub use proof::{Mismatch, Proof, prove_written};
pub use refusal::Refusal;
pub use stack::{Adjust, Combine, Cutoff, Generator, Map, Pass, PassImage, Stack};
pub use target::{AlphaRule, Slot, Target, Template};
pub use unsupported::{Setting, SurfaceVerdict, Unsupported, UnsupportedSetting};
