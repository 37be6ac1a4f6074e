//! Coordinates and timing, in the terms that games have generators for.

use fourpass_graph::ir::{Input, Lookup, WaveShape};
use glam::{DAffine2, DVec3};

/// `amplitude * shape(frequency * t + phase)`, with `frequency` in cycles a second and `phase` in cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wave {
    pub shape: WaveShape,
    pub amplitude: f64,
    pub frequency: f64,
    pub phase: f64,
}

/// Any other repeating function of time: (seconds, value) points joined by straight lines, from 0 to the period.
#[derive(Clone, Debug, PartialEq)]
pub struct Keys(pub Vec<(f64, f64)>);

/// A number that depends on time alone: `base + rate * t`, plus its waves and keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signal {
    pub base: f64,
    pub rate: f64,
    pub waves: Vec<Wave>,
    pub keys: Vec<Keys>,
    /// It runs on the entity's clock, not the world's.
    pub entity_time: bool,
}

/// Which frame shows when. It loops.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    pub period: f64,
    /// (seconds, frame), rising from 0. A frame shows until the next step.
    pub steps: Vec<(f64, usize)>,
    pub entity_time: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// The graph's UV set.
    Uv(u8),
    Lightmap,
    Screen,
    /// Never [`Lookup::Native`].
    Environment(Lookup),
    /// `(position . u, position . v)`, where `position` is [`Input::Position`] or [`Input::LocalPosition`].
    Planar { position: Input, u: DVec3, v: DVec3 },
    /// A cube map, along the reflection or else the normal. It has no motions.
    Cube { reflective: bool },
    /// At `position * scale + offset`. The image has two layers, top and side, and no motions.
    Triplanar { position: Input, scale: DVec3, offset: DVec3 },
}

/// One step from (u, v) to the next (u, v). V runs down the image.
#[derive(Clone, Debug, PartialEq)]
pub enum Motion {
    Affine(DAffine2),
    /// Adds a signal on each axis. Their bases are 0: still offsets are in the `Affine` before.
    Offset([Signal; 2]),
    /// Adds a wave on each axis, whose phase also grows by `local position . spread`.
    Turbulence { waves: [Wave; 2], spread: [DVec3; 2] },
    /// About (0, 0), by this many turns, as `Op::Rotate` does.
    Rotate(Signal),
    /// Multiplies, about (0, 0).
    Scale([Signal; 2]),
    /// Divides, about (0, 0).
    Stretch([Signal; 2]),
}

/// Motions come in runs of `Affine`, `Turbulence`, `Offset`, each optional, with a `Rotate`, `Scale` or `Stretch`
/// between one run and the next. No motion does nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Coords {
    pub source: Source,
    pub motions: Vec<Motion>,
}

impl Default for Coords {
    fn default() -> Self {
        Self { source: Source::Uv(0), motions: Vec::new() }
    }
}
