//! The graph of a key. The engine's equations are written here and nowhere else.

use crate::dtx::{CUBE_MAP, Header};
use fourpass_graph::surface::FrameBlend;
use fourpass_graph::{Document, Fields};
use fourpass_nodes::Sketch;
use fourpass_nodes::blend::BlendMode;

use crate::command::{ENVIRONMENT, MASKED_ENVIRONMENT};
use crate::shading::{Alpha, Reflection, Shading};
use crate::{Key, settings};

pub const ENVIRONMENT_NODE: &str = "environment";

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
    let shading = Shading::of(key, header, wanted);
    let mut sketch = Sketch::new(&key.to_string());
    let texel = texmap(&mut sketch, "texture", key.path(), base.as_ref(), false);
    let (color, drawn) = with_reflection(&mut sketch, &texel, key, &shading, &find);
    if shading.alpha == Alpha::Glow {
        add_glow(&mut sketch, &texel);
    }
    let covers = matches!(shading.alpha, Alpha::Opacity | Alpha::Cutout(_));
    if key.opacity() < 1.0 {
        // As a parameter, it leaves one shader for every opacity.
        let opacity = sketch.add("opacity", "Parameter", Fields::new().with("value", key.opacity()));
        let faded = Fields::new().with("a", format!("{texel}.a")).with("b", opacity.as_str());
        let alpha = if covers { sketch.add("faded", "Multiply", faded) } else { opacity };
        sketch.output("alpha", alpha);
    } else if !covers {
        sketch.output("alpha", 1.0);
    }
    sketch.output("color", color);

    if key.is_blended() || shading.alpha == Alpha::Opacity {
        sketch.surface("blend", FrameBlend::Alpha);
    }
    if let Alpha::Cutout(least) = shading.alpha {
        // Six places tell every byte from its neighbours; rounding down keeps `least` itself.
        sketch.surface("alpha_cutoff", (f64::from(least) / 255.0 * key.opacity() * 1e6).floor() / 1e6);
    }
    header.inspect(|header| sketch.surface("lithtech", settings::from_header(header, &shading, drawn)));
    sketch.finish()
}

/// The colour, and the command whose environment map it shows.
fn with_reflection(
    sketch: &mut Sketch,
    texel: &str,
    key: &Key,
    shading: &Shading,
    find: impl Fn(&str) -> Option<Found>,
) -> (String, Option<&'static str>) {
    let named = match &shading.reflection {
        Some(Reflection::Masked(path)) => Some((path, MASKED_ENVIRONMENT)),
        Some(Reflection::Signed(Some(path))) => Some((path, ENVIRONMENT)),
        _ => None,
    };
    // An environment map that is missing stays a note: a placeholder would hide the texture.
    let own = named.and_then(|(path, command)| {
        let map = Key::plain(path).ok()?;
        Some((texmap(sketch, ENVIRONMENT_NODE, map.path(), Some(&find(map.path())?), true), command))
    });
    let (layer, drawn) = match own {
        Some((layer, command)) => (layer, Some(command)),
        None if key.chrome => (scene_environment(sketch), None),
        None => return (texel.to_owned(), None),
    };
    let blend = Fields::new().with("base", texel).with("layer", layer).with("ignore_alpha", true);
    let blend = match drawn {
        Some(MASKED_ENVIRONMENT) => blend.with("mode", BlendMode::Add).with("opacity", format!("{texel}.a")),
        _ => blend.with("mode", BlendMode::AddSigned),
    };
    (sketch.add("chrome", "Blend", blend), drawn)
}

/// With the lit colour, this makes `mix(texel * light, texel, alpha)`.
fn add_glow(sketch: &mut Sketch, texel: &str) {
    let light = sketch.add("light", "Lighting", Fields::new());
    let shade = sketch.add("shade", "Subtract", Fields::new().with("b", light));
    let glow = sketch.add("glow", "Multiply", Fields::new().with("a", texel).with("b", format!("{texel}.a")));
    let emissive = sketch.add("glow_in_shade", "Multiply", Fields::new().with("a", glow).with("b", shade));
    sketch.output("emissive", emissive);
}

fn texmap(sketch: &mut Sketch, id: &str, path: &str, found: Option<&Found>, reflects: bool) -> String {
    let mut fields = Fields::new().with("game_path", path);
    found.inspect(|found| fields.set("image", found.image.as_str()));
    if found.is_some_and(|found| found.header.version == -5 && found.header.flags & CUBE_MAP != 0) {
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
    sketch.add("scene_environment", "Subtract", Fields::new().with("b", format!("{uv}.y")))
}

/// Whether these are the pixels of that stand-in.
pub fn is_scene_environment(image: &image::RgbaImage) -> bool {
    image.enumerate_pixels().all(|(_, y, texel)| {
        let grey = 255.0 * (1.0 - (y as f32 + 0.5) / image.height() as f32);
        texel.0[..3].iter().all(|&channel| (f32::from(channel) - grey).abs() < 2.0)
    })
}
