//! The colour that the engine works out at each vertex.

use fourpass_graph::{Fields, Value, Vector};

use super::painter::Painter;
use super::track::{Track, tidy, tidy_all};
use crate::look::{Layer, Look};
use crate::nif::{Colors, Drive, State, kind};

/// What vertex colours stand in for.
pub mod source {
    pub const IGNORE: u32 = 0;
    pub const EMISSIVE: u32 = 1;
    pub const DIFFUSE: u32 = 2;
}

/// How a layer is lit.
pub struct Lighting {
    pub colors: Colors,
    pub source: u32,
    /// Off, only the emissive colour shows.
    takes_light: bool,
    /// Indexed like the colours, with their controllers.
    tracks: [Track; 4],
    alpha: Track,
}

fn is_all(track: &Track, test: impl Fn(f64) -> bool) -> bool {
    track.as_constant().is_some_and(|color| color.parts().iter().all(|&part| test(part)))
}

impl Lighting {
    pub fn of(look: &Look, layer: &Layer) -> Self {
        let colors = match look.state(layer, kind::MATERIAL) {
            Some(&State::Material(colors)) => colors,
            _ => Colors::default(),
        };
        let (source, lighting) = match look.state(layer, kind::VERTEX_COLOR) {
            Some(&State::VertexColor { source, lighting }) => (source, lighting),
            _ => (source::DIFFUSE, 1),
        };
        let counts = layer.recipe.has_colors && (lighting != 0 || source == source::EMISSIVE);
        let track = |drives: &dyn Fn(&Drive) -> bool, still: Vector| {
            let track = look.controller(layer, drives).and_then(|it| Track::of(&look.nif, it, 0, still.width()));
            track.unwrap_or_else(|| Track::constant(still))
        };
        Self {
            colors,
            source: if counts { source } else { source::IGNORE },
            takes_light: lighting != 0,
            tracks: std::array::from_fn(|index| {
                track(
                    &|drive| matches!(*drive, Drive::Color(it) if usize::from(it) == index),
                    tidy_all(&colors.rgb[index]),
                )
            }),
            alpha: track(&|drive| matches!(drive, Drive::Alpha), tidy(colors.alpha).into()),
        }
    }

    /// Whether light changes it at all.
    pub fn is_lit(&self) -> bool {
        let is_black = |index: usize| is_all(&self.tracks[index], |part| part <= 0.0);
        let is_full = self.source != source::EMISSIVE && is_all(&self.tracks[Colors::EMISSIVE], |part| part >= 1.0);
        let reflects = self.source == source::DIFFUSE || !(is_black(Colors::AMBIENT) && is_black(Colors::DIFFUSE));
        self.takes_light && reflects && !is_full
    }
}

impl Painter<'_> {
    fn vertex(&mut self, swizzle: &str, is_neutral: bool) -> Option<Value> {
        (!is_neutral).then(|| format!("{}.{swizzle}", self.sketch.add("vertex", "VertexColor", Fields::new())).into())
    }

    /// One of the material's colours, on a node of its own so that it is easy to find.
    pub fn material_color(&mut self, lighting: &Lighting, index: usize) -> String {
        let id = ["ambient", "diffuse", "specular", "emissive"][index];
        match lighting.tracks[index].value(self.sketch, id) {
            Value::Text(curve) => curve,
            color => format!("{}.rgb", self.sketch.add(id, "Color", Fields::new().with("color", color))),
        }
    }

    /// The lit colour under the preview's neutral light, or `None` if that is white.
    pub fn lit_color(&mut self, lighting: &Lighting) -> Option<Value> {
        let mut term = |index: usize, replaced_by| match &lighting.tracks[index] {
            _ if lighting.source == replaced_by => self.vertex("rgb", self.layer.recipe.is_white),
            track if is_all(track, |part| part >= 1.0) => None,
            _ => Some(self.material_color(lighting, index).into()),
        };
        let emissive = term(Colors::EMISSIVE, source::EMISSIVE)?;
        if !lighting.is_lit() {
            return Some(emissive);
        }
        let diffuse = term(Colors::DIFFUSE, source::DIFFUSE)?;
        if lighting.source != source::EMISSIVE && is_all(&lighting.tracks[Colors::EMISSIVE], |part| part == 0.0) {
            return Some(diffuse);
        }
        let sum = self.sketch.add("light_sum", "Add", Fields::new().with("a", diffuse).with("b", emissive));
        Some(self.sketch.add("light", "Clamp", Fields::new().with("x", sum)).into())
    }

    /// `None` if it is 1.
    pub fn lit_alpha(&mut self, lighting: &Lighting) -> Option<Value> {
        if lighting.source == source::DIFFUSE {
            return self.vertex("a", self.layer.recipe.is_solid);
        }
        (!is_all(&lighting.alpha, |alpha| alpha >= 1.0)).then(|| lighting.alpha.value(self.sketch, "opacity"))
    }
}
