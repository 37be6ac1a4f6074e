//! What both languages can say about coordinates, waves and vertices.

use fourpass_graph::ir::{Lookup, WaveShape, Wrap};
use fourpass_passes::{Motion, Pass, Signal, Source, Unsupported};
use glam::{DAffine2, DVec2, DVec3};

pub const SHAPES: &[(&str, WaveShape)] = &[
    ("sin", WaveShape::Sin),
    ("triangle", WaveShape::Triangle),
    ("square", WaveShape::Square),
    ("sawtooth", WaveShape::Sawtooth),
    ("inversesawtooth", WaveShape::InverseSawtooth),
];

/// `base + amplitude * shape(time * frequency + phase)`
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wave {
    pub shape: WaveShape,
    pub base: f64,
    pub amplitude: f64,
    pub frequency: f64,
    pub phase: f64,
}

impl Wave {
    pub fn constant(base: f64) -> Self {
        Self { base, ..Self::default() }
    }

    pub fn around(base: f64, wave: &fourpass_passes::Wave) -> Self {
        Self { shape: wave.shape, base, amplitude: wave.amplitude, frequency: wave.frequency, phase: wave.phase }
    }

    /// `None` unless the signal has at most one moving part, and no keys. A steady rise is an `Identity` wave.
    pub fn of(signal: &Signal) -> Option<Self> {
        let still = Self::constant(signal.base);
        match (signal.waves.as_slice(), signal.rate) {
            _ if !signal.keys.is_empty() => None,
            ([], 0.0) => Some(still),
            ([], amplitude) => Some(Self { shape: WaveShape::Identity, amplitude, frequency: 1.0, ..still }),
            ([wave], 0.0) => Some(Self::around(signal.base, wave)),
            _ => None,
        }
    }

    /// Whether the two rise and fall together.
    pub fn keeps_time_with(&self, other: &Self) -> bool {
        let lag = self.phase - other.phase;
        self.shape == other.shape && (self.frequency - other.frequency).abs() < 1e-9 && (lag - lag.round()).abs() < 1e-6
    }

    pub fn at(self, time: f64) -> f64 {
        let Self { shape, base, amplitude, frequency, phase } = self;
        base + fourpass_passes::Wave { shape, amplitude, frequency, phase }.at(time)
    }

    pub fn times(self, factor: f64) -> Self {
        Self { base: self.base * factor, amplitude: self.amplitude * factor, ..self }
    }

    /// The lowest and highest value.
    pub fn range(self) -> (f64, f64) {
        let (low, high) = match self.shape {
            WaveShape::Sawtooth | WaveShape::InverseSawtooth => (0.0, 1.0),
            WaveShape::Identity => (f64::MIN, f64::MAX),
            _ => (-1.0, 1.0),
        };
        let [a, b] = [low, high].map(|end| self.base + self.amplitude * end);
        (a.min(b), a.max(b))
    }
}

/// A wave whose phase also grows by `position . spread + uv . uv_spread`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TravellingWave {
    pub wave: Wave,
    pub spread: DVec3,
    pub uv_spread: DVec2,
}

impl TravellingWave {
    pub fn in_place(wave: Wave) -> Self {
        Self { wave, ..Self::default() }
    }

    /// Along `x + y + z`, with this length; 0 is in place.
    pub fn diagonal(wave: Wave, length: f64) -> Self {
        Self { spread: DVec3::splat(if length == 0.0 { 0.0 } else { 1.0 / length }), ..Self::in_place(wave) }
    }

    /// The `length` of [`diagonal`](Self::diagonal), if it is such a wave.
    pub fn diagonal_length(&self) -> Option<f64> {
        let step = self.spread.x;
        let is_diagonal = self.spread.abs_diff_eq(DVec3::splat(step), step.abs() * 1e-6);
        (is_diagonal && self.uv_spread == DVec2::ZERO).then(|| if step == 0.0 { 0.0 } else { 1.0 / step })
    }
}

/// Moves each vertex by `direction * size`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deform {
    /// `None` is the vertex's normal.
    pub direction: Option<DVec3>,
    pub size: TravellingWave,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TcGen {
    #[default]
    Base,
    Lightmap,
    Environment(Lookup),
    Vector([DVec3; 2]),
}

/// Where a stage reads its images.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coordinates {
    pub generator: TcGen,
    pub mods: Vec<TcMod>,
    pub is_clamped: bool,
}

/// A game's steps for these motions. `repeats` is whether the image does, so that whole shifts at the end go unseen.
type ToMods = fn(&[Motion], repeats: bool) -> Result<Vec<TcMod>, Unsupported>;

impl Coordinates {
    pub fn of(pass: &Pass, to_mods: ToMods) -> Result<Self, Unsupported> {
        Unsupported::when(!pass.sampler.filter.is_smooth(), "the game always blends neighbouring texels")?;
        let is_clamped = match pass.sampler.wrap {
            [Wrap::Repeat, Wrap::Repeat] => false,
            [Wrap::Clamp, Wrap::Clamp] => true,
            _ => return Err("an image either repeats or is clamped, on both axes alike".into()),
        };
        let generator = match pass.coords.source {
            Source::Uv(0) => TcGen::Base,
            Source::Lightmap => TcGen::Lightmap,
            Source::Environment(lookup) => TcGen::Environment(lookup),
            Source::Planar { u, v, .. } => TcGen::Vector([u, v]),
            Source::Uv(_) => return Err("the game's meshes have only UV set 0".into()),
            Source::Screen => return Err("the game cannot map an image to the screen".into()),
            Source::Cube { .. } => return Err("a stage cannot take its colour from a cube map".into()),
            Source::Triplanar { .. } => return Err("the game has no triplanar mapping".into()),
        };
        Ok(Self { generator, mods: to_mods(&pass.coords.motions, !is_clamped)?, is_clamped })
    }

    pub fn is_turbulent(&self) -> bool {
        self.mods.iter().any(|step| matches!(step, TcMod::Turbulence(..)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TcMod {
    Affine(DAffine2),
    /// UV a second.
    Scroll(DVec2),
    /// Adds a wave to U (0) or V (1). Quake 3 has none.
    Slide(usize, Wave),
    /// Degrees a second, clockwise, about the centre.
    Rotate(f64),
    /// Divides, about the centre.
    Stretch(Wave),
    /// A sine that runs through the model with this wave length.
    Turbulence(Wave, f64),
}

impl TcMod {
    /// Whether coordinates that are whole images apart before it still are after it.
    pub fn keeps_shifts_whole(&self) -> bool {
        match self {
            Self::Affine(affine) => affine.matrix2.to_cols_array().iter().all(|part| part.fract() == 0.0),
            Self::Scroll(_) | Self::Slide(..) | Self::Turbulence(..) => true,
            Self::Rotate(_) | Self::Stretch(_) => false,
        }
    }
}

pub const CENTRE: DVec2 = DVec2::splat(0.5);

/// The games' turbulence in these waves: its wave on U, how many times larger that is on V, and its length.
pub fn as_turbulence(waves: &[fourpass_passes::Wave; 2], spread: &[DVec3; 2]) -> Option<(Wave, f64, f64)> {
    let length = 1.0 / spread[1].y.abs();
    let [u, v] = [(0, DVec3::new(1.0, 0.0, 1.0)), (1, DVec3::Y)].map(|(axis, own)| {
        // A sine that runs backwards is the same sine upside down.
        let (wave, sign) = (waves[axis], spread[axis].dot(DVec3::ONE).signum());
        let [amplitude, frequency, phase] = [wave.amplitude, wave.frequency, wave.phase].map(|part| part * sign);
        ((spread[axis] * sign * length).abs_diff_eq(own, 1e-6) && wave.shape == WaveShape::Sin && amplitude != 0.0)
            .then_some(Wave { amplitude, frequency, phase, ..Wave::default() })
    });
    u.zip(v).filter(|(u, v)| u.keeps_time_with(v)).map(|(u, v)| (u, v.amplitude / u.amplitude, length))
}
