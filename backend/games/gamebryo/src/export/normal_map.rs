//! Oblivion's normal map, whose alpha is the strength of highlights.

use fourpass_graph::ir::TextureId;
use fourpass_image::AlphaUse;
use fourpass_passes::{Map, Pass, PassImage};
use fourpass_render::Material;
use glam::Vec3;
use image::imageops::{FilterType, resize};
use image::{Rgba, RgbaImage};

use super::textures::MapImage;

/// Level, and matt unless the surface has highlights.
pub fn flat(has_highlights: bool) -> MapImage {
    let mut map = MapImage::solid("flat", [128, 128, 255, if has_highlights { 255 } else { 0 }]);
    map.image.alpha = AlphaUse::Data;
    map
}

/// The map, and the colour that its alpha multiplies.
pub fn of(normal: Option<&Pass>, specular: Option<&Pass>, material: &Material) -> (MapImage, Option<[f64; 3]>) {
    let strength = if specular.is_some() { 255 } else { 0 };
    let unflipped = normal.map_or_else(|| flat(false), |pass| MapImage::of(pass, false));
    // Direct3D's green points down the image.
    let mut map = unflipped.mapped(|[red, green, blue, _]| [red, 255 - green, blue, strength]);
    let mut color = specular.map(|pass| pass.tint);
    if let Some(Pass { map: Map::Image(image), tint, .. }) = specular {
        let levels = image.pixels.image(0, 0);
        let peak = [0, 1, 2].map(|i| levels.pixels().map(|texel| texel[i]).max().unwrap_or(0));
        let brightest = (0..3).max_by_key(|&i| peak[i]).unwrap_or(0);
        color = Some([0, 1, 2].map(|i| tint[i] * f64::from(peak[i]) / f64::from(peak[brightest].max(1))));
        map = map.with_layers(|normals| {
            let (width, height) = (normals.width().max(levels.width()), normals.height().max(levels.height()));
            let [mut normals, levels] =
                [&normals, levels].map(|image| resize(image, width, height, FilterType::Triangle));
            normals.pixels_mut().zip(levels.pixels()).for_each(|(texel, level)| texel[3] = level[brightest]);
            normals
        });
    }
    map.image.alpha = AlphaUse::Data;
    let is_original =
        |id: &TextureId| is_source(material.textures[id.0 as usize].image(0, 0), &map, specular.is_some());
    let Some(id) = material.program.live_textures().into_iter().find(is_original) else { return (map, color) };
    let (pixels, (texture, _)) = (material.textures[id.0 as usize].clone(), &material.program.textures[id.0 as usize]);
    let gain = f64::from(peak_alpha(map.image.pixels.image(0, 0))) / f64::from(peak_alpha(pixels.image(0, 0)));
    let game_paths = texture.images.iter().map(|image| image.game_path.clone()).collect();
    map.image = PassImage { pixels, game_paths, source: Some(id), ..map.image };
    (map, color.map(|color| color.map(|part| part * gain)))
}

fn peak_alpha(image: &RgbaImage) -> u8 {
    image.pixels().map(|texel| texel[3]).fold(1, u8::max)
}

/// Whether `map` was made from `own`. That then serves as it is, with highlights that the graph may not draw.
fn is_source(own: &RgbaImage, map: &MapImage, has_highlights: bool) -> bool {
    let made = map.image.pixels.image(0, 0);
    let direction = |texel: &Rgba<u8>| Vec3::from([0, 1, 2].map(|i| f32::from(texel[i]) - 127.5)).normalize_or_zero();
    let peaks = [own, made].map(|image| f32::from(peak_alpha(image)));
    let gap = |(a, b): (&Rgba<u8>, &Rgba<u8>)| {
        let strengths = (f32::from(a[3]) / peaks[0] - f32::from(b[3]) / peaks[1]).abs();
        direction(a).distance(direction(b)) + if has_highlights { strengths } else { 0.0 }
    };
    // Every seventh texel is enough to tell.
    let pairs = || own.pixels().zip(made.pixels()).step_by(7);
    own.dimensions() == made.dimensions() && pairs().map(gap).sum::<f32>() < 0.015 * pairs().len() as f32
}
