//! What both languages can say about coordinates, waves and vertices.

use fourpass_graph::ir::{Builder, Expr, Lookup, Sampler, WaveShape, Wrap};
use fourpass_passes::{Signal, Source, Template, Timeline};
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

impl TcGen {
    pub fn of(source: &Source) -> Result<Self, String> {
        match *source {
            Source::Uv(0) => Ok(Self::Base),
            Source::Lightmap => Ok(Self::Lightmap),
            Source::Environment(lookup) => Ok(Self::Environment(lookup)),
            Source::Planar { u, v, .. } => Ok(Self::Vector([u, v])),
            Source::Uv(_) => Err("the game's meshes have only UV set 0".into()),
            Source::Screen => Err("the game cannot map an image to the screen".into()),
            Source::Cube { .. } => Err("a stage cannot take its colour from a cube map".into()),
            Source::Triplanar { .. } => Err("the game has no triplanar mapping".into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TcMod {
    Affine(DAffine2),
    /// UV a second. Quake 3 keeps only the fraction of the shift.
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

/// The frames that show over `span` seconds, a whole number of loops, as the fewest steps of equal length.
pub fn even_frames(timeline: &Timeline, span: f64, most: usize) -> Option<Vec<usize>> {
    let is_whole = |steps: f64| (steps - steps.round()).abs() < 1e-3;
    let count = (1..=most).find(|&count| {
        let mut starts = timeline.steps.iter().map(|&(start, _)| start).chain([timeline.period]);
        starts.all(|start| is_whole(start / span * count as f64)) && is_whole(span / timeline.period)
    })?;
    let frame = |step: usize| {
        let time = ((step as f64 + 0.5) / count as f64 * span) % timeline.period;
        timeline.steps[timeline.steps.partition_point(|&(start, _)| start <= time).max(1) - 1].1
    };
    Some((0..count).map(frame).collect())
}

/// The first column of a table.
pub const fn keys<K: Copy, V, const N: usize>(table: &[(K, V); N]) -> [K; N] {
    let (mut keys, mut row) = ([table[0].0; N], 1);
    while row < N {
        keys[row] = table[row].0;
        row += 1;
    }
    keys
}

pub const fn template(name: &'static str, is_alpha: bool, build: for<'a> fn(&'a Builder, f64) -> Expr<'a>) -> Template {
    Template { name, is_alpha, has_parameter: false, adjustable: false, build }
}

/// Whether a stage that reads its image like this is clamped; or why there is no such stage.
pub fn is_clamped(sampler: Sampler) -> Result<bool, &'static str> {
    match sampler.wrap {
        _ if !sampler.filter.is_smooth() => Err("the game always blends neighbouring texels"),
        [Wrap::Repeat, Wrap::Repeat] => Ok(false),
        [Wrap::Clamp, Wrap::Clamp] => Ok(true),
        _ => Err("an image either repeats or is clamped, on both axes alike"),
    }
}

/// The games' turbulence in these waves: its wave on U, how many times larger that is on V, and its length.
pub fn turbulence(waves: &[fourpass_passes::Wave; 2], spread: &[DVec3; 2]) -> Option<(Wave, f64, f64)> {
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
