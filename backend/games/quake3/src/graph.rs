//! A shader as a graph. This is where the engine's equations are written, for imports and proofs alike.

use std::collections::HashMap;

use fourpass_graph::ir::{Filter, Input};
use fourpass_graph::surface::{BlendState, Lighting};
use fourpass_graph::{Surface, Value};
use fourpass_kit::fields;
use fourpass_scripts::{Composition, Drawing, StageBlend, TcGen, file_stem, is_all};

use crate::overbright::{self, MapLight};
use crate::shader::{Gen, Map, Shader, Stage};
use crate::target::{SPECULAR_LIGHT, scene_light};

/// What becomes of the stage that lights a surface in the usual way.
#[derive(Clone, Copy, PartialEq)]
pub enum Light {
    /// It is `lighting: Scene`, which carries over to other games.
    Implied,
    Drawn,
}

pub fn draw(name: &str, shader: &Shader, light: Light, drawing: &mut Drawing) {
    let mut stages = as_loaded(shader);
    let mut composition = Composition::of(stages.iter().enumerate().map(|(index, stage)| StageBlend {
        stage: index,
        blend: stage.blend,
        test: stage.test,
        writes_depth: stage.has_depth_write || stage.blend == BlendState::OPAQUE,
        is_confined: stage.needs_equal_depth,
    }));
    let shown: Vec<_> = composition.layers.iter().map(|layer| &stages[layer.stage]).collect();
    let map_light = MapLight::of(name, &shader.globals).with_deforms(!shader.deforms.is_empty());
    let gains = overbright::to_field(&shown, map_light);
    let is_lit = light == Light::Implied && take_scene_light(name, &mut stages, &mut composition);
    composition.draw(drawing, |drawing, index, needs_alpha| Some(paint(drawing, &stages[index], needs_alpha)));
    drawing.sketch.surface("lighting", if is_lit { Lighting::Scene } else { Lighting::Unlit });
    drawing.deform(&shader.deforms);
    crate::globals::to_surface(shader, gains, &mut drawing.sketch);
}

/// The stages as they are once the engine has loaded them.
fn as_loaded(shader: &Shader) -> Vec<Stage> {
    let mut stages = shader.stages.clone();
    if shader.merges_stages() {
        (stages[1].color, stages[1].alpha) = (Gen::Identity, Gen::Identity);
        if stages[1].test.take().is_some() {
            (stages[0].has_depth_write, stages[1].needs_equal_depth) = (true, true);
        }
    }
    // An image's first use fixes how it is read, and all stages share the last portal range.
    let range = stages.iter().rev().map(|stage| stage.alpha).find(|alpha| matches!(alpha, Gen::Portal(_)));
    let mut first_uses = HashMap::new();
    for stage in &mut stages {
        if let Map::Images { names, .. } = &stage.map {
            let own = (stage.coordinates.is_clamped, stage.has_mipmaps);
            let uses: Vec<_> = names.iter().map(|name| *first_uses.entry(name.clone()).or_insert(own)).collect();
            (stage.coordinates.is_clamped, stage.has_mipmaps) = uses[0];
        }
        if let (Gen::Portal(_), Some(range)) = (stage.alpha, range) {
            stage.alpha = range;
        }
    }
    stages
}

/// Removes the light that `lighting: Scene` would put back, if it multiplies the whole surface.
fn take_scene_light(name: &str, stages: &mut [Stage], composition: &mut Composition) -> bool {
    let Some(blend) = composition.blend else { return false };
    let light = scene_light(name, &Surface { blend, ..Surface::default() });
    let layers = &mut composition.layers;
    // A factor of the whole is in one of the filters at the end, or in the only stage before them.
    let filters = layers.iter().rev().take_while(|layer| layer.is_filter()).count();
    let first = if filters + 1 >= layers.len() { 0 } else { layers.len() - filters };
    let is_plain = |stage: &Stage| matches!(stage.color, Gen::Identity | Gen::IdentityLighting);
    let is_light = |stage: &Stage| match light {
        Some(Input::Lightmap) => stage.map == Map::Lightmap && is_plain(stage),
        Some(Input::VertexLight) => stage.color == Gen::LightingDiffuse,
        _ => false,
    };
    let Some(place) = (first..layers.len()).rfind(|&place| is_light(&stages[layers[place].stage])) else {
        return false;
    };
    // A graph that reads a light itself is not lit again.
    let reads_light = |layer: &StageBlend| {
        let stage = &stages[layer.stage];
        usize::from(stage.map == Map::Lightmap) + usize::from(stage.color == Gen::LightingDiffuse)
    };
    if layers.iter().map(reads_light).sum::<usize>() > 1 {
        return false;
    }
    if place == 0 && light == Some(Input::Lightmap) && (layers[0].blend != blend || composition.cutoff.is_some()) {
        return false;
    }
    let stage = &mut stages[layers[place].stage];
    stage.color = Gen::Identity;
    if light == Some(Input::Lightmap) {
        stage.map = Map::White;
    }
    if stage.map == Map::White && layers.len() > 1 && (place > 0 || light == Some(Input::Lightmap)) {
        let removed = layers.remove(place);
        if place == 0 {
            layers[0].blend = removed.blend;
        }
    }
    true
}

/// A link to the colour that a stage draws.
fn paint(drawing: &mut Drawing, stage: &Stage, needs_alpha: bool) -> String {
    drawing.label = file_stem(stage.map_name()).trim_start_matches('$').into();
    let color = generate(drawing, stage.color, false);
    let alpha = if needs_alpha { generate(drawing, stage.alpha, true) } else { 1.0.into() };
    match &stage.map {
        Map::White => drawing.plain(color, alpha),
        Map::Lightmap if is_all(&color, 1.0) && is_all(&alpha, 1.0) => drawing.input("lightmap", "Lightmap"),
        Map::Lightmap => {
            let lightmap = drawing.input("lightmap", "Lightmap");
            drawing.node("tinted", "Adjust", fields!(color: lightmap, multiply: color, alpha: alpha))
        }
        Map::Images { names, frame_rate } => {
            let fields = drawing.sampling(&stage.coordinates).with("multiply", color).with("alpha", alpha);
            let filter = if stage.has_mipmaps { Filter::Trilinear } else { Filter::Linear };
            drawing.texmap("", names, *frame_rate, fields.with("filter", filter))
        }
        Map::Video(name) => {
            let fields = drawing.sampling(&stage.coordinates).with("multiply", color).with("alpha", alpha);
            drawing.node("", "Texmap", fields.with("game_path", name.as_str()))
        }
    }
}

fn generate(drawing: &mut Drawing, generator: Gen, is_alpha: bool) -> Value {
    let (part, swizzle) = if is_alpha { ("fade", ".a") } else { ("pulse", ".rgb") };
    match generator {
        Gen::Identity | Gen::IdentityLighting => 1.0.into(),
        Gen::Const([red, green, blue]) if red == green && red == blue => as_byte(red).into(),
        Gen::Const(color) => color.map(as_byte).into(),
        Gen::Wave(wave) => drawing.wave(part, wave, true),
        Gen::Vertex | Gen::ExactVertex => (drawing.input("vertex color", "VertexColor") + swizzle).into(),
        Gen::Entity => (drawing.input("entity color", "EntityColor") + swizzle).into(),
        Gen::OneMinusVertex | Gen::OneMinusEntity => {
            let plain = if generator == Gen::OneMinusVertex { Gen::Vertex } else { Gen::Entity };
            let plain = generate(drawing, plain, is_alpha);
            drawing.sketch.add("inverted", "Subtract", fields!(a: 1.0, b: plain)).into()
        }
        Gen::LightingDiffuse => drawing.input("light", "Lighting").into(),
        Gen::LightingSpecular => {
            let glint = drawing.sketch.add("glint", "Highlight", fields!(light: SPECULAR_LIGHT));
            at_vertices(drawing, glint)
        }
        Gen::Portal(range) => {
            let distance = drawing.input("view", "View") + ".distance";
            let fade = drawing.sketch.add("distance fade", "Remap", fields!(x: distance, from_max: range));
            at_vertices(drawing, fade)
        }
    }
}

fn at_vertices(drawing: &mut Drawing, link: String) -> Value {
    drawing.sketch.add(&format!("{link} at vertices"), "PerVertex", fields!(value: link)).into()
}

/// The engine keeps a constant in a byte, so one outside 0..1 wraps round.
fn as_byte(value: f64) -> f64 {
    if (0.0..=1.0).contains(&value) { value } else { f64::from((value * 255.0) as i64 as u8) / 255.0 }
}

/// A warning, if the graph cannot show a stage as the engine does.
pub fn caveat(stage: &Stage) -> Option<&'static str> {
    let is_moved =
        !stage.coordinates.mods.is_empty() || !matches!(stage.coordinates.generator, TcGen::Base | TcGen::Lightmap);
    match stage.map {
        Map::Lightmap if is_moved => {
            Some("the preview reads the lightmap in place; what moves it here is kept for export")
        }
        Map::Video(_) => Some("a placeholder is drawn for the video"),
        _ => None,
    }
}
