//! What a material script says, and its text.

use std::f64::consts::TAU;

use fourpass_graph::Choice;
use fourpass_graph::ir::{Lookup, WaveShape};
use fourpass_graph::surface::{BlendState, Factor};
use fourpass_kit::names;
use fourpass_nodes::games::celestial::DepthSort;
use fourpass_scripts::{
    ADD, ALPHA, ALPHA_ADD, CENTRE, Coordinates, Deform, FILTER, Placed, SHAPES, TcGen, TcMod, TravellingWave, Wave,
    block, numbers, quoted, spell,
};
use glam::{DAffine2, DMat2, DVec2, DVec3};
use heck::ToShoutySnakeCase;

pub const MAX_STAGES: usize = 4;
/// A list of frames plays once in this many seconds.
pub const LOOP_SECONDS: f64 = 1.0;
/// What follows the stem of a cube map, in the names of its files.
pub const FACES: [&str; 6] = ["_px.tga", "_nx.tga", "_py.tga", "_ny.tga", "_pz.tga", "_nz.tga"];

/// Each with its field in `surface.celestial`.
pub const FLAGS: &[(&str, &str)] = &[
    ("noShadows", "no_shadows"),
    ("noCastShadows", "no_cast_shadows"),
    ("onlyAmbient", "only_ambient"),
    ("isSky", "sky"),
    ("isGeo", "geo"),
    ("isMirror", "mirror"),
    ("depthHack", "depth_hack"),
];
pub const BLENDS: &[(&str, BlendState)] = &[
    ("ADD", ADD),
    ("SCALE", ALPHA_ADD),
    ("MODULATE", FILTER),
    ("FILTER", FILTER),
    ("ALPHA", ALPHA),
    ("NONE", BlendState::new(Factor::Zero, Factor::Zero)),
];
pub const TC_GENS: &[(&str, TcGen)] = &[
    ("BASE", TcGen::Base),
    ("NORMAL", TcGen::Environment(Lookup::ObjectNormal)),
    ("ENVIRONMENT", TcGen::Environment(Lookup::ObjectReflection)),
];
/// Waves that are held to 0..1.
pub const FADES: &[(&str, Wave)] = &[
    ("LINEAR", Wave { shape: WaveShape::Identity, base: 0.0, amplitude: 1.0, frequency: 1.0, phase: 0.0 }),
    ("ONE_MINUS_LINEAR", Wave { shape: WaveShape::Identity, base: 1.0, amplitude: -1.0, frequency: 1.0, phase: 0.0 }),
];

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub is_double_sided: bool,
    pub is_unlit: bool,
    /// Fields from [`FLAGS`].
    pub flags: Vec<&'static str>,
    pub sort: DepthSort,
    pub deforms: Vec<Deform>,
    pub verbatim: Vec<String>,
    pub stages: Vec<Stage>,
    /// Where each stands in the text that it was read from.
    pub statements: Vec<Placed>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    pub emissive: f64,
    /// Ambient, sky ambient and diffuse.
    pub lights: [f64; 3],
    pub specular: f64,
    pub shininess: f64,
    pub reflection: f64,
    pub refraction: f64,
}

impl Default for Factors {
    fn default() -> Self {
        Self { emissive: 0.0, lights: [1.0; 3], specular: 1.0, shininess: 255.0, reflection: 0.0, refraction: 0.0 }
    }
}

impl Factors {
    pub const LIGHTS: [&str; 3] = ["ambient", "skyAmbient", "diffuse"];
    const HIGHLIGHTS: [&str; 4] = ["specular", "shininess", "reflection", "refraction"];

    /// Each with its keyword.
    pub fn named(&mut self) -> impl Iterator<Item = (&'static str, &mut f64)> {
        let Self { emissive, lights, specular, shininess, reflection, refraction } = self;
        let keywords = ["emissive"].into_iter().chain(Self::LIGHTS).chain(Self::HIGHLIGHTS);
        keywords.zip([emissive].into_iter().chain(lights).chain([specular, shininess, reflection, refraction]))
    }
}

/// Where a stage's colour or alpha starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ColorGen {
    /// The game takes the mesh's, or white if it has none.
    #[default]
    Unstated,
    Vertex,
    Const([f64; 3]),
}

/// Multiplies a colour, an alpha or the emissive factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pulse {
    Wave(TravellingWave),
    Fade(Wave),
}

#[derive(Clone, Debug, Default)]
pub struct Stage {
    pub line: usize,
    /// Which stage of the text it is, if it was read from one.
    pub block: Option<usize>,
    pub color_maps: Vec<String>,
    pub bump_maps: Vec<String>,
    pub essr_maps: Vec<String>,
    /// Stems.
    pub ref_maps: Vec<String>,
    pub factors: Factors,
    /// `None` is opaque.
    pub blend: Option<BlendState>,
    pub masks_color: bool,
    pub masks_alpha: bool,
    pub masks_depth: bool,
    pub has_global_time: bool,
    pub coordinates: Coordinates,
    pub color: ColorGen,
    pub alpha: ColorGen,
    pub color_pulses: Vec<Pulse>,
    pub alpha_pulses: Vec<Pulse>,
    pub emissive_pulses: Vec<Pulse>,
    pub verbatim: Vec<String>,
}

impl Stage {
    pub fn map_name(&self) -> &str {
        self.color_maps.first().map_or("", String::as_str)
    }

    pub fn faces(&self) -> Vec<String> {
        let stems = self.ref_maps.iter().map(|stem| names::split_extension(stem).0);
        stems.flat_map(|stem| FACES.map(|face| format!("{stem}{face}"))).collect()
    }

    pub fn images(&self) -> Vec<String> {
        [&self.color_maps[..], &self.bump_maps, &self.essr_maps, &self.faces()].concat()
    }

    pub fn lines(&self) -> Vec<String> {
        let maps = [
            ("colorMaps", &self.color_maps),
            ("bumpMaps", &self.bump_maps),
            ("essrMaps", &self.essr_maps),
            ("refMaps", &self.ref_maps),
        ];
        let mut lines: Vec<_> = (maps.into_iter().filter(|(_, names)| !names.is_empty()))
            .map(|(keyword, names)| names.iter().fold(keyword.to_owned(), |line, name| line + " " + &quoted(name)))
            .collect();
        lines.extend(self.blend.and_then(|blend| spell(BLENDS, blend)).map(|word| format!("blend {word}")));
        let (mut own, mut usual) = (self.factors, Factors::default());
        let unusual = own.named().zip(usual.named()).filter(|(own, usual)| own != usual);
        lines.extend(unusual.map(|((keyword, value), _)| format!("{keyword} {}", numbers(&[*value]))));
        let flags = [
            ("wrapClamp", self.coordinates.is_clamped),
            ("maskColor", self.masks_color),
            ("maskAlpha", self.masks_alpha),
            ("maskDepth", self.masks_depth),
            ("globalTime", self.has_global_time),
        ];
        lines.extend(flags.into_iter().filter(|&(_, is_set)| is_set).map(|(keyword, _)| keyword.to_owned()));
        lines.extend(match self.coordinates.generator {
            TcGen::Base => None,
            TcGen::Vector([s, t]) => {
                Some(format!("texcoordGen PROJECTION {}", numbers(&[s.to_array(), t.to_array()].concat())))
            }
            other => spell(TC_GENS, other).map(|word| format!("texcoordGen {word}")),
        });
        lines.extend(self.coordinates.mods.iter().flat_map(tc_mod).map(|step| format!("texcoordDeform {step}")));
        for (keyword, generator, width) in [("colorGen", self.color, 3), ("alphaGen", self.alpha, 1)] {
            lines.extend(match generator {
                ColorGen::Unstated => None,
                ColorGen::Vertex => Some(format!("{keyword} BASE")),
                ColorGen::Const(value) => Some(format!("{keyword} CONST {}", numbers(&value[..width]))),
            });
        }
        let pulses =
            [("color", &self.color_pulses), ("alpha", &self.alpha_pulses), ("emissive", &self.emissive_pulses)];
        for (what, pulses) in pulses {
            lines.extend(pulses.iter().filter_map(pulse).map(|pulse| format!("{what}Deform {pulse}")));
        }
        lines.extend(self.verbatim.iter().cloned());
        lines
    }
}

impl Script {
    pub fn global_lines(&self) -> Vec<String> {
        let mut lines = vec![if self.is_double_sided { "cullNone" } else { "cullBack" }.to_owned()];
        lines.extend(self.is_unlit.then(|| "onlyColorMap".into()));
        lines.extend(FLAGS.iter().filter(|(_, field)| self.flags.contains(field)).map(|&(keyword, _)| keyword.into()));
        lines.extend((self.sort != DepthSort::Auto).then(|| format!("depthSort {}", sort_name(self.sort))));
        lines.extend(self.deforms.iter().filter_map(deform).map(|deform| format!("positionDeform {deform}")));
        lines.extend(self.verbatim.iter().cloned());
        lines
    }

    /// Without comments, which the description never mentions.
    pub fn text(&self) -> String {
        self.global_lines().join("\n")
            + "\n"
            + &self.stages.iter().map(|stage| block(&stage.lines(), "")).collect::<String>()
    }
}

/// As the script spells it.
pub fn sort_name(sort: DepthSort) -> String {
    sort.word().to_shouty_snake_case()
}

/// `None` for a shape that the game lacks.
pub fn shape_name(shape: WaveShape) -> Option<String> {
    spell(SHAPES, shape).or((shape == WaveShape::Identity).then_some("id")).map(str::to_ascii_uppercase)
}

/// `before` and `spread` are the numbers that some statements put round the base, amplitude and frequency.
fn wave(wave: Wave, before: &[f64], spread: &[f64]) -> Option<String> {
    let all = [before, &[wave.base, wave.amplitude, wave.frequency], spread, &[wave.phase]].concat();
    Some(format!("{} {}", shape_name(wave.shape)?, numbers(&all)))
}

fn travelling_wave(size: &TravellingWave) -> Option<String> {
    match size.diagonal_length() {
        Some(length) => Some(format!("WAVE {}", wave(size.wave, &[], &[length])?)),
        None => Some(format!("BULGE {}", wave(size.wave, &[], &size.uv_spread.to_array())?))
            .filter(|_| size.spread == DVec3::ZERO),
    }
}

/// `None` if the game has no such deform.
pub fn deform(Deform { direction, size }: &Deform) -> Option<String> {
    match direction {
        Some(direction) => {
            Some(format!("MOVE {}", wave(size.wave, &direction.to_array(), &[size.diagonal_length()?])?))
        }
        None => travelling_wave(size),
    }
}

/// `None` if the game has no such pulse.
pub fn pulse(pulse: &Pulse) -> Option<String> {
    match pulse {
        Pulse::Fade(fade) => spell(FADES, *fade).map(str::to_owned),
        Pulse::Wave(size) if size.diagonal_length() == Some(0.0) => {
            Some(format!("PULSE {}", wave(size.wave, &[], &[])?))
        }
        Pulse::Wave(size) => travelling_wave(size),
    }
}

/// What `STATIC_ROTATE` does to the coordinates.
pub fn static_rotation(degrees: f64) -> DAffine2 {
    DAffine2::from_translation(CENTRE)
        * DAffine2::from_angle(-degrees.to_radians())
        * DAffine2::from_translation(-CENTRE)
}

fn tc_mod(step: &TcMod) -> Vec<String> {
    let waved =
        |word: &str, size: Wave| wave(size, &[], &[]).map(|text| format!("{word} {text}")).into_iter().collect();
    match *step {
        TcMod::Affine(affine) => still_steps(affine),
        TcMod::Scroll(speed) => vec![format!("SCROLL {}", numbers(&speed.to_array()))],
        TcMod::Slide(axis, sway) => waved(["SCROLL_S", "SCROLL_T"][axis], sway),
        TcMod::Rotate(speed) => vec![format!("ROTATE {}", numbers(&[speed]))],
        TcMod::Stretch(size) => waved("STRETCH", size),
        TcMod::Turbulence(sine, length) => {
            vec![format!("TURBULENCE {}", numbers(&[sine.base, sine.amplitude, sine.frequency, length, sine.phase]))]
        }
    }
}

/// Any matrix is a turn, a scale and another turn.
fn still_steps(affine: DAffine2) -> Vec<String> {
    let DMat2 { x_axis: x, y_axis: y } = affine.matrix2;
    let (turning, mirroring) = (DVec2::new(x.x + y.y, x.y - y.x) / 2.0, DVec2::new(x.x - y.y, x.y + y.x) / 2.0);
    let angle = |vector: DVec2| vector.y.atan2(vector.x) / TAU * 360.0;
    let is_zero = |vector: DVec2| vector.abs_diff_eq(DVec2::ZERO, 1e-9);
    let scale = DVec2::new(turning.length() + mirroring.length(), turning.length() - mirroring.length());
    let (before, scale, after) = if is_zero(DVec2::new(x.y, y.x)) {
        (0.0, DVec2::new(x.x, y.y), 0.0)
    } else if is_zero(mirroring) {
        (-angle(turning), scale, 0.0)
    } else {
        ((angle(mirroring) - angle(turning)) / 2.0, scale, -(angle(mirroring) + angle(turning)) / 2.0)
    };
    let shift = affine.translation
        - (static_rotation(after) * DAffine2::from_scale(scale) * static_rotation(before)).translation;
    let turn = |degrees: f64| (degrees.abs() > 1e-7).then(|| format!("STATIC_ROTATE {}", numbers(&[degrees])));
    let pair = |word: &str, vector: DVec2, idle: f64| {
        (!is_zero(vector - idle)).then(|| format!("{word} {}", numbers(&vector.to_array())))
    };
    [turn(before), pair("SCALE", scale, 1.0), turn(after), pair("MOVE", shift, 0.0)].into_iter().flatten().collect()
}
