//! Plain values in place of the colours and lights that a game supplies.

use fourpass_graph::ir::{Builder, Input, Op, Output};
use fourpass_graph::surface::Lighting;
use fourpass_render::{Scene, diffuse};
use glam::DVec3;

use crate::analyse::probes::mean;
use crate::approximate::rework::{
    copy_outputs, output_of, rebuilt, sampled, with_inputs, with_outputs, without_output,
};
use crate::approximate::{Impasse, Rewrite};
use crate::prepare::chosen::CHOSEN_COLORS;
use crate::prepare::normalise::normalised;
use crate::prepare::outputs::Outputs;
use crate::tuning::approximate::POINTS;

/// The kind of change by which a lit surface no longer takes the game's light.
pub const FULL_BRIGHT: &str = "bright";
const FULL_BRIGHT_WORDS: &str = "it takes no light from the game, so that it still glows";

/// For a game that lights a glow like the rest: the surface as it is, and with the preview's light painted on.
pub fn full_bright(impasse: &Impasse) -> Vec<Rewrite> {
    let Impasse { material, target, .. } = *impasse;
    let keeps_glow = target.extras.contains(&Output::Emissive)
        || target.slots.iter().any(|slot| slot.is_unlit)
        || target.lights.contains(&Input::Lightmap);
    let is_lit = material.surface.lighting != Lighting::Unlit;
    if !is_lit || keeps_glow || material.program.output(Output::Emissive).is_none() {
        return Vec::new();
    }
    let mut bright = rebuilt(material, |ir, _| {
        let light = match impasse.options.mesh {
            Some(_) => diffuse(ir.input(Input::Normal)),
            None => ir.constant([mean_light(impasse.scene()); 3]),
        };
        let is_light = |val| matches!(material.program[val].op, Op::Input(Input::Lightmap | Input::VertexLight));
        copy_outputs(ir, &material.program, |val, _| is_light(val).then_some(light));
        if let Some(color) = output_of(ir, Output::Color) {
            ir.set_output(Output::Color, color * light);
        }
    });
    bright.surface.lighting = Lighting::Unlit;
    vec![impasse.unchanged(), Rewrite::new(bright, FULL_BRIGHT, FULL_BRIGHT_WORDS)]
}

/// The preview's team and entity colours, where the game has none and the material states none.
pub fn held(impasse: &Impasse) -> Vec<Rewrite> {
    let mut offer = impasse.unchanged();
    for chosen in CHOSEN_COLORS.iter().filter(|chosen| chosen.is_missing(impasse.material, impasse.target)) {
        let value = impasse.scene().input(chosen.input);
        let material = with_inputs(&offer.material, |ir, input| (input == chosen.input).then(|| ir.constant(value)));
        let words = format!("the {} is the preview's", chosen.words);
        offer = Rewrite::new(material, "tint", words).after(&offer.changes);
    }
    vec![offer]
}

/// The material, normalised, with nothing left of the game's colours and lights but the vertex alpha of a mesh that
/// has some. If it read the game's light, the game is to light all of it.
pub fn with_plain_colors(impasse: &Impasse) -> Rewrite {
    let (scene, material) = (impasse.scene(), normalised(impasse.material, impasse.target));
    let keeps_alpha = !scene.mesh.colors.is_empty();
    let mut plain = with_inputs(&material, |ir, input| match input {
        Input::VertexColor if keeps_alpha => Some(ir.constant(1.0).with_alpha(ir.input(input).a())),
        Input::VertexColor | Input::Lightmap | Input::VertexLight | Input::EntityColor | Input::TeamColor => {
            Some(ir.constant(scene.input(input)))
        }
        _ => None,
    });
    let reads = |inputs: &[Input]| inputs.iter().any(|&input| impasse.material.program.reads(input));
    if reads(&[Input::Lightmap, Input::VertexLight]) && plain.surface.lighting == Lighting::Unlit {
        plain.surface.lighting = Lighting::Scene;
    }
    let is_tinted = [Input::EntityColor, Input::TeamColor].iter().any(|&input| material.program.reads(input));
    if is_tinted || reads(&[Input::VertexColor]) && !impasse.target.multiplies_vertex_color {
        return Rewrite::new(plain, "untinted", "the game's own colours do not tint it");
    }
    Rewrite { material: plain, changes: Vec::new() }
}

/// The same with its glow in its colour. If the glow is the brighter, the surface no longer takes light.
pub fn as_one_picture(impasse: &Impasse) -> Rewrite {
    let plain = with_plain_colors(impasse);
    let ir = Builder::like(&plain.material.program);
    let outputs = Outputs::copy(&ir, &plain.material.program, |_| None);
    let Some(glow) = outputs.get(Output::Emissive) else { return plain };
    let brightness = [outputs.color().rgb(), glow].map(|value| value.saturate().dot([1.0 / 3.0; 3]));
    let planes = sampled(&brightness, &plain.material.textures, impasse.uv_range(), POINTS);
    let [paint, glow] = [0, 1].map(|plane| mean(planes[plane].iter().copied()));
    joined(impasse, &plain, glow > paint)
}

/// For a glow that the game has no pass left for: all of it lit, and none of it.
pub fn with_glow_joined(impasse: &Impasse) -> Vec<Rewrite> {
    if impasse.material.program.output(Output::Emissive).is_none() {
        return Vec::new();
    }
    let plain = with_plain_colors(impasse);
    let is_lit = plain.material.surface.lighting != Lighting::Unlit;
    let ways: &[bool] = if is_lit { &[false, true] } else { &[false] };
    ways.iter().map(|&is_bright| joined(impasse, &plain, is_bright)).collect()
}

fn joined(impasse: &Impasse, plain: &Rewrite, is_bright: bool) -> Rewrite {
    let is_lit = plain.material.surface.lighting != Lighting::Unlit;
    let mut glows = false;
    let joined = with_outputs(&plain.material, |ir, _| {
        let (Some(color), Some(glow)) = (output_of(ir, Output::Color), output_of(ir, Output::Emissive)) else { return };
        glows = !glow.is(0.0);
        let shown = if is_lit && is_bright { color * mean_light(impasse.scene()) } else { color };
        ir.set_output(Output::Color, shown + glow);
    });
    let mut joined = without_output(&joined, Output::Emissive);
    let offer = match (is_lit && glows, is_bright) {
        (false, _) => Rewrite { material: joined, changes: Vec::new() },
        (true, false) => Rewrite::new(joined, "dim", "its glow takes light like the rest"),
        (true, true) => {
            joined.surface.lighting = Lighting::Unlit;
            Rewrite::new(joined, FULL_BRIGHT, FULL_BRIGHT_WORDS)
        }
    };
    offer.after(&plain.changes)
}

/// How much of the preview's light falls on the mesh, on the whole.
pub fn mean_light(scene: &Scene) -> f64 {
    let direction = DVec3::from(scene.light.direction).normalize_or_zero().as_vec3();
    let facing = scene.mesh.normals.iter().map(|&normal| direction.dot(normal.into()).max(0.0));
    scene.light.ambient[1] + scene.light.color[1] * f64::from(mean(facing))
}
