//! The graph of a key. The engine's equations are written here and nowhere else.

use fourpass_graph::surface::FrameBlend;
use fourpass_graph::{Document, Fields};
use fourpass_kit::{cutoff, fields, tidy};
use fourpass_nodes::Sketch;
use fourpass_nodes::blend::BlendMode;

use crate::command::{Commands, DETAIL, ENVIRONMENT, MASKED_ENVIRONMENT};
use crate::detail::ENGINE_SCALE;
use crate::dtx::{CUBE_MAP, Header};
use crate::shading::Alpha;
use crate::{Key, settings};

/// A texture that exists.
#[derive(Clone, Debug)]
pub struct Found {
    /// How the graph names its file.
    pub image: String,
    pub header: Header,
}

/// `find` is given canonical paths. `wanted` overrides what the texture says about its alpha.
pub fn build(key: &Key, wanted: Option<Alpha>, find: impl Fn(&str) -> Option<Found>) -> Document {
    let base = find(key.path());
    let header = base.as_ref().map(|found| &found.header);
    let alpha = Alpha::of(key, header, wanted);
    let mut sketch = Sketch::new(&key.to_string());
    let texel = texmap(&mut sketch, "texture", key.path(), base.as_ref(), false);
    let detailed = header.filter(|_| !key.chrome).and_then(|header| with_detail(&mut sketch, &texel, header, &find));
    let (color, drawn) = match detailed {
        Some(color) => (color, Some(DETAIL)),
        None => with_reflection(&mut sketch, &texel, key, header, &find),
    };
    if alpha == Alpha::Glow {
        add_glow(&mut sketch, &texel);
    }
    let covers = matches!(alpha, Alpha::Opacity | Alpha::Cutout(_));
    if key.opacity() < 1.0 {
        // As a parameter, it leaves one shader for every opacity.
        let opacity = sketch.add("opacity", "Parameter", fields!(value: key.opacity()));
        let faded = fields!(a: format!("{texel}.a"), b: opacity.as_str());
        let seen = if covers { sketch.add("faded", "Multiply", faded) } else { opacity };
        sketch.output("alpha", seen);
    } else if !covers {
        sketch.output("alpha", 1.0);
    }
    sketch.output("color", color);

    if key.is_blended() || alpha == Alpha::Opacity {
        sketch.surface("blend", FrameBlend::Alpha);
    }
    if let Alpha::Cutout(least) = alpha {
        sketch.surface("alpha_cutoff", cutoff(least, key.opacity()));
    }
    header.inspect(|header| sketch.surface("lithtech", settings::from_header(header, alpha, drawn)));
    sketch.finish()
}

/// The colour with its detail texture. `None` if it has none, or that is missing: a placeholder would hide the texture.
fn with_detail(
    sketch: &mut Sketch,
    texel: &str,
    header: &Header,
    find: impl Fn(&str) -> Option<Found>,
) -> Option<String> {
    let map = Key::plain(Commands::parse(&header.command).argument(DETAIL)?).ok()?;
    let found = find(map.path()).filter(|_| header.detail_scale.is_normal())?;
    let (tiling, angle) = (tidy(f64::from(header.detail_scale) * ENGINE_SCALE), 0.0 - f64::from(header.detail_angle));
    let uv = sketch.add("detail_uv", "UvTransform", fields!(tiling: tiling, angle: angle, pivot: [0.0; 2]));
    let detail = sketch.add("detail", "Texmap", fields!(game_path: map.path(), image: found.image, uv: uv));
    // Without a clamp, a tint of the sum is a tint of each texture.
    let blend = fields!(mode: BlendMode::AddSigned, base: texel, layer: detail, ignore_alpha: true, clamp: false);
    Some(sketch.add("detailed", "Blend", blend))
}

/// The colour, and the command whose environment map it shows.
fn with_reflection(
    sketch: &mut Sketch,
    texel: &str,
    key: &Key,
    header: Option<&Header>,
    find: impl Fn(&str) -> Option<Found>,
) -> (String, Option<&'static str>) {
    let commands = header.map(|header| Commands::parse(&header.command)).unwrap_or_default();
    let command = if key.chrome { Some(ENVIRONMENT) } else { commands.shader() };
    let command = command.filter(|&command| matches!(command, ENVIRONMENT | MASKED_ENVIRONMENT));
    let map = command.and_then(|command| Key::plain(commands.argument(command)?).ok());
    let (layer, drawn) = match map.and_then(|map| find(map.path()).zip(Some(map))) {
        Some((found, map)) => (texmap(sketch, "environment", map.path(), Some(&found), true), command),
        None if key.chrome => (scene_environment(sketch), None),
        // An environment map that is missing stays a note: a placeholder would hide the texture.
        None => return (texel.to_owned(), None),
    };
    let blend = fields!(base: texel, layer: layer, ignore_alpha: true);
    let blend = match drawn {
        Some(MASKED_ENVIRONMENT) => blend.with("mode", BlendMode::Add).with("opacity", format!("{texel}.a")),
        _ => blend.with("mode", BlendMode::AddSigned),
    };
    (sketch.add("chrome", "Blend", blend), drawn)
}

/// With the lit colour, this makes `mix(texel * light, texel, alpha)`.
fn add_glow(sketch: &mut Sketch, texel: &str) {
    let light = sketch.add("light", "Lighting", Fields::new());
    let shade = sketch.add("shade", "Subtract", fields!(b: light));
    let glow = sketch.add("glow", "Multiply", fields!(a: texel, b: format!("{texel}.a")));
    let emissive = sketch.add("glow_in_shade", "Multiply", fields!(a: glow, b: shade));
    sketch.output("emissive", emissive);
}

fn texmap(sketch: &mut Sketch, id: &str, path: &str, found: Option<&Found>, reflects: bool) -> String {
    let mut fields = fields!(game_path: path);
    found.inspect(|found| fields.set("image", found.image.as_str()));
    if found.is_some_and(|found| !found.header.is_paletted() && found.header.flags & CUBE_MAP != 0) {
        return sketch.add(id, "Cubemap", fields);
    }
    if reflects {
        fields.set("uv", sketch.add("reflection", "UvEnvironment", Fields::new()));
    }
    sketch.add(id, "Texmap", fields)
}

/// Stands in for the map that the game supplies: white overhead, black underfoot.
fn scene_environment(sketch: &mut Sketch) -> String {
    let uv = sketch.add("reflection", "UvEnvironment", Fields::new());
    sketch.add("scene_environment", "Subtract", fields!(b: format!("{uv}.y")))
}

/// Whether these are the pixels of that stand-in.
pub fn is_scene_environment(image: &image::RgbaImage) -> bool {
    image.enumerate_pixels().all(|(_, y, texel)| {
        let grey = 255.0 * (1.0 - (y as f32 + 0.5) / image.height() as f32);
        texel.0[..3].iter().all(|&channel| (f32::from(channel) - grey).abs() < 2.0)
    })
}
