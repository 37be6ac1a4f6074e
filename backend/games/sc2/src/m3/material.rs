//! `MAT_`: a standard material, held in the layout of version 20.

use std::collections::BTreeMap;

use fourpass_graph::Choice;
use fourpass_graph::surface::FrameBlend;
use fourpass_nodes::games::sc2::LayerSlot;

use super::file::{Layout, REF_BYTES, Record};
use super::geometry::VertexFormat;
use super::layer::{ANIMS, Anim, Layer, Parts, mapping};
use super::track::{Numbers, Track};

pub const LAYOUT: Layout = Layout(b"MAT_", &[(18, 280), (15, 268), (16, 280), (17, 280), (19, 340), (20, BYTES)]);
pub const BYTES: usize = 352;
pub const PARTS: Parts = &[
    (0..52, 15..=20),
    (52..64, 20..=20),
    (64..100, 15..=20),
    (100..112, 16..=20),
    (112..232, 15..=20),
    (232..280, 19..=20),
    (280..340, 15..=20),
    (340..352, 19..=20),
];

const DERIVED_FLAGS: usize = 12;
pub const FLAGS: usize = 16;
pub const BLEND: usize = 20;
pub const PRIORITY: usize = 24;
const RENDER_TARGETS: usize = 28;
pub const SPECULAR_EXPONENT: usize = 32;
pub const DEPTH_FALLOFF: usize = 36;
pub const THRESHOLD: usize = 40;
pub const SPECULAR_MULTIPLIER: usize = 44;
pub const EMISSIVE_MULTIPLIER: usize = 48;
/// Constant, diffuse and specular.
pub const ENVIRONMENT_FACTORS: usize = 52;
const LAYERS: usize = 64;
/// Of the decal and the environment; then of each emissive layer.
pub const OPS: [usize; 3] = [284, 288, 292];
pub const SPECULAR_MODE: usize = 296;
pub const ANIMATED: [Anim; 2] = [Anim::floats(300, 1), Anim::floats(320, 1)];
const NORMAL_FACTORS: usize = 340;

/// By the material's code for each.
pub const BLENDS: [FrameBlend; 6] = {
    use FrameBlend::*;
    [Opaque, Alpha, Add, AlphaAdd, Modulate, Modulate2x]
};

pub mod flag {
    pub const VERTEX_COLOR: u32 = 0x1;
    pub const VERTEX_ALPHA: u32 = 0x2;
    pub const UNFOGGED: u32 = 0x4;
    pub const TWO_SIDED: u32 = 0x8;
    pub const UNSHADED: u32 = 0x10;
    pub const ROUGHNESS: u32 = 0x800;
    pub const TRANSPARENT_SHADOWS: u32 = 0x4000;
    /// From version 17 on, the mesh is hidden without it.
    pub const VISIBLE: u32 = 0x8000_0000;

    /// Each flag of `surface.sc2`, its bit, and what the bit being set means.
    pub const NAMED: [(&str, u32, bool); 8] = [
        ("fog", UNFOGGED, false),
        ("cast_shadows", 0x20, false),
        ("hit_test", 0x40, false),
        ("receive_shadows", 0x80, false),
        ("depth_prepass", 0x100, true),
        ("simulate_roughness", ROUGHNESS, true),
        ("transparent_shadows", TRANSPARENT_SHADOWS, true),
        ("clamp_output", 0x4000_0000, true),
    ];
}

/// How a layer `L` meets the colour so far.
pub mod op {
    pub const MODULATE: u32 = 0;
    pub const MODULATE_2X: u32 = 1;
    /// Adds `L.rgb * L.a`.
    pub const ADD: u32 = 2;
    pub const LERP: u32 = 3;
    /// Both add the team's colour times `L.a`.
    pub const TEAM_EMISSIVE: u32 = 4;
    pub const TEAM_DIFFUSE: u32 = 5;
    pub const ADD_NO_ALPHA: u32 = 6;
}

/// Where a slot's reference lies.
pub fn slot_at(slot: LayerSlot) -> usize {
    LAYERS + REF_BYTES * slot as usize
}

/// The slots that a version has.
pub fn slots(version: u32) -> impl Iterator<Item = LayerSlot> {
    let has =
        move |slot: &LayerSlot| PARTS.iter().any(|(run, has)| run.contains(&slot_at(*slot)) && has.contains(&version));
    LayerSlot::ALL.iter().copied().filter(has)
}

/// The bytes that tie a record to its file: references, and the headers of animatable fields.
pub fn ties() -> impl Iterator<Item = std::ops::Range<usize>> {
    let references = [0..REF_BYTES, LAYERS..slot_at(LayerSlot::Normal2) + REF_BYTES, NORMAL_FACTORS..BYTES];
    references.into_iter().chain(ANIMATED.map(|anim| anim.at..anim.at + Anim::HEADER_BYTES))
}

/// A material apart from any file: its bytes hold no references and no ids.
#[derive(Clone, Debug, PartialEq)]
pub struct Standard {
    pub bytes: Vec<u8>,
    /// Those that are in use.
    pub layers: BTreeMap<LayerSlot, Layer>,
}

impl Default for Standard {
    fn default() -> Self {
        let mut bytes = vec![0; BYTES];
        bytes.put_u32(FLAGS, flag::VISIBLE);
        bytes.put_floats(SPECULAR_EXPONENT, &[20.0]);
        bytes.put_floats(SPECULAR_MULTIPLIER, &[1.0; 3]);
        OPS.into_iter().for_each(|at| bytes.put_u32(at, op::ADD));
        ANIMATED.into_iter().for_each(|anim| anim.fill(&mut bytes, &[0.0]));
        Self { bytes, layers: BTreeMap::new() }
    }
}

/// The 32-bit words that differ from the defaults, by offset.
type Words = Vec<(usize, u32)>;
type TrackText = (usize, bool, u32, Vec<(u32, Numbers)>);
type StandardText = (Words, Vec<(usize, String, Words, Vec<TrackText>)>);

fn changed_words(bytes: &[u8], defaults: &[u8]) -> Words {
    let words = (0..bytes.len()).step_by(4).map(|at| (at, bytes.u32_at(at)));
    words.filter(|&(at, word)| word != defaults.u32_at(at)).collect()
}

fn with_words(mut bytes: Vec<u8>, words: Words) -> Option<Vec<u8>> {
    for (at, word) in words {
        bytes.get_mut(at..)?.get_mut(..4)?.put_u32(0, word);
    }
    Some(bytes)
}

impl Standard {
    pub fn has(&self, flag: u32) -> bool {
        self.bytes.u32_at(FLAGS) & flag != 0
    }

    /// The slot in which this material had the layer that `new` has in `slot`: the same, unless its texture has moved.
    pub fn former_slot(&self, new: &Self, slot: LayerSlot) -> LayerSlot {
        let path = |standard: &Self, slot| standard.layers.get(&slot).map(|layer| layer.path.clone());
        let Some(wanted) = path(new, slot).filter(|path| !path.is_empty()) else { return slot };
        let has_left = |&old: &LayerSlot| path(new, old).as_ref() != Some(&wanted);
        let mut slots = std::iter::once(slot).chain(self.layers.keys().copied().filter(has_left));
        slots.find(|&old| path(self, old).as_ref() == Some(&wanted)).unwrap_or(slot)
    }

    /// The game dims broad highlights by this factor.
    pub fn specular_energy(&self) -> f64 {
        let exponent = f64::from(self.bytes.f32_at(SPECULAR_EXPONENT)).clamp(1.0, 512.0);
        let energy = -0.000_004_444 * exponent * exponent + 0.004_333 * exponent + 0.002_083_4;
        if self.has(flag::ROUGHNESS) { 1.0 } else { energy.min(1.0) }
    }

    /// What the vertices must carry for it.
    pub fn vertex_needs(&self) -> VertexFormat {
        let drawn = self.layers.values().filter(|layer| !layer.is_constant());
        let sets = drawn.filter_map(|layer| mapping::UV.iter().position(|&code| code == layer.mapping()));
        let uv_sets = sets.max().map_or(0, |set| set + 1);
        VertexFormat { uv_sets, has_color: self.has(flag::VERTEX_COLOR | flag::VERTEX_ALPHA) }
    }

    /// Sets the fields that repeat what others say.
    pub fn derive_fields(&mut self) {
        let has_falloff = self.bytes.f32_at(DEPTH_FALLOFF) != 0.0;
        for (bit, is_set) in
            [(0x1, has_falloff), (0x4, self.has(flag::VERTEX_COLOR)), (0x8, self.has(flag::VERTEX_ALPHA))]
        {
            self.bytes.put_flag(DERIVED_FLAGS, bit, is_set);
        }
        let channels = self.layers.values().filter_map(Layer::render_target);
        self.bytes.put_u32(RENDER_TARGETS, channels.fold(0, |mask, channel| mask | 1 << channel));
    }

    /// For `origin.record`.
    pub fn to_text(&self) -> String {
        let plain = Layer::default();
        let layer = |(&slot, layer): (&LayerSlot, &Layer)| {
            let tracks =
                layer.tracks.iter().map(|(anim, track)| (anim.at, track.steps, track.length, track.keys.clone()));
            (slot as usize, layer.path.clone(), changed_words(&layer.bytes, &plain.bytes), tracks.collect())
        };
        let text: StandardText =
            (changed_words(&self.bytes, &Self::default().bytes), self.layers.iter().map(layer).collect());
        serde_json::to_string(&text).expect("lists of numbers and text are JSON")
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let (words, layers): StandardText = serde_json::from_str(text).ok()?;
        let track = |(at, steps, length, keys): TrackText| {
            let (anim, _) = ANIMS.into_iter().find(|(anim, _)| anim.at == at)?;
            let width = anim.value(&Layer::default().bytes).len();
            let is_sound =
                length > 0 && keys.is_sorted_by_key(|key| key.0) && keys.iter().all(|key| key.1.len() == width);
            (is_sound && !keys.is_empty()).then_some((anim, Track { steps, length, keys }))
        };
        let layer = |(slot, path, words, tracks): (usize, String, Words, Vec<TrackText>)| {
            let tracks = tracks.into_iter().map(track).collect::<Option<_>>()?;
            Some((
                *LayerSlot::ALL.get(slot)?,
                Layer::detached(with_words(Layer::default().bytes, words)?, path, tracks),
            ))
        };
        Some(Self {
            bytes: with_words(Self::default().bytes, words)?,
            layers: layers.into_iter().map(layer).collect::<Option<_>>()?,
        })
    }
}
