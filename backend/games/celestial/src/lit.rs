//! The stages of a stack, with the lit outputs in their factors and maps.

use fourpass_graph::Diagnostic;
use fourpass_graph::ir::Output;
use fourpass_graph::surface::Lighting;
use fourpass_image::Texture;
use fourpass_passes::{Combine, Pass, Source, Stack, Unsupported};
use fourpass_scripts::{ADD, Textures};
use image::RgbaImage;
use image::imageops::{FilterType, resize};

use crate::script::{ColorGen, FACES, Factors, Stage};
use crate::stages::{frames, maps, stage, white};
use crate::target::GLOW_SLOT;

const MATT: Factors =
    Factors { emissive: 0.0, lights: [1.0; 3], specular: 0.0, shininess: 255.0, reflection: 0.0, refraction: 0.0 };
const DARK: Factors = Factors { lights: [0.0; 3], ..MATT };
/// The exponent of a graph that states none.
const USUAL_SHININESS: f64 = 32.0;

fn is_cube(pass: &Pass) -> bool {
    matches!(pass.coords.source, Source::Cube { .. })
}

/// The only mask is that of a reflection.
pub fn check_masks(passes: &[Pass]) -> Result<(), Unsupported> {
    let is_sound = |pass: &Pass| match pass.combine {
        Combine::Mask => pass.color.is_none() && !is_cube(pass),
        Combine::MaskedAdd => is_cube(pass),
        _ => true,
    };
    Unsupported::when(!passes.iter().all(is_sound), "only a cube map can be masked by another image")
}

fn unfit(output: Output, cause: &str) -> Diagnostic {
    Diagnostic::error(format_args!("`{}` {cause}", output.name())).on_field(output.name())
}

/// Returns the stages, and whether the script has `onlyColorMap`.
pub fn stages(stack: &Stack, textures: &mut Textures) -> Result<(Vec<Stage>, bool), Diagnostic> {
    let is_lit = stack.surface.lighting != Lighting::Unlit;
    let is_plain = !is_lit && stack.extras.is_empty() && !stack.passes.iter().any(is_cube);
    let mut stages: Vec<Stage> = Vec::new();
    for (index, pass) in stack.passes.iter().enumerate().filter(|(_, pass)| pass.combine != Combine::Mask) {
        let mut own = stage(pass)?;
        if is_cube(pass) {
            let mask = stack.passes[..index].last().filter(|_| pass.combine == Combine::MaskedAdd);
            stages.push(mirror(pass, mask, own, textures)?);
            continue;
        }
        own.color_maps = maps(pass, &own, textures)?;
        // A lit filter would light what lies under it a second time.
        let takes_light = is_lit && pass.slot != GLOW_SLOT && pass.combine != Combine::Modulate;
        own.factors = match (is_plain, takes_light) {
            (true, _) => Factors::default(),
            (_, true) => MATT,
            (_, false) => Factors { emissive: 1.0, ..DARK },
        };
        match stages.as_mut_slice() {
            [only] if pass.slot == GLOW_SLOT && is_own_glow(only, &own) => {
                (only.factors.emissive, only.emissive_pulses) = (pass.tint[0], own.color_pulses);
                only.has_global_time |= own.has_global_time;
            }
            _ => stages.push(own),
        }
    }
    add_extras(stack, &mut stages, textures)?;
    Ok((stages, is_plain))
}

/// Whether `glow` only adds a share of the colour of `lit`.
fn is_own_glow(lit: &Stage, glow: &Stage) -> bool {
    let is_still = lit.coordinates.mods.is_empty() && lit.color_maps.len() == 1;
    (lit.blend, lit.factors, lit.color, glow.blend) == (None, MATT, ColorGen::Const([1.0; 3]), Some(ADD))
        && matches!(glow.color, ColorGen::Const(tint) if tint == [tint[0]; 3])
        && lit.color_pulses.is_empty()
        && lit.color_maps == glow.color_maps
        && lit.coordinates == glow.coordinates
        && (is_still || lit.has_global_time == glow.has_global_time)
}

/// A stage that adds only a cube map.
fn mirror(pass: &Pass, mask: Option<&Pass>, own: Stage, textures: &mut Textures) -> Result<Stage, Diagnostic> {
    let placed = mask.map(stage).transpose()?.unwrap_or_default();
    let cube = pass.image().expect("a cube pass has an image");
    let stem = |frame| textures.cube(cube, frame % (cube.pixels.layers() / 6), FACES);
    let ref_maps = frames(cube)?.into_iter().map(stem).collect::<Result<_, _>>()?;
    Ok(Stage {
        color_maps: vec![white(textures)],
        essr_maps: pack(&[None, None, None, mask.map(|mask| (mask, 1))], textures)?,
        ref_maps,
        factors: Factors { reflection: pass.tint[0] * mask.map_or(1.0, |mask| mask.tint[1]), ..DARK },
        blend: Some(ADD),
        color: ColorGen::Const([1.0; 3]),
        has_global_time: own.has_global_time || placed.has_global_time,
        ..placed
    })
}

/// The frames of an ESSR map, each of whose channels is one channel of a pass's image. None if no pass has one.
fn pack(channels: &[Option<(&Pass, usize)>; 4], textures: &mut Textures) -> Result<Vec<String>, Diagnostic> {
    let mut sources = Vec::new();
    for (to, source) in channels.iter().enumerate() {
        if let Some((image, from)) = source.and_then(|(pass, channel)| Some((pass.image()?, channel))) {
            let is_missing = image.pixels.is_placeholder();
            Unsupported::when(is_missing, "a missing image cannot be packed into an ESSR map; give its `image`")?;
            sources.push(Channel { pixels: &image.pixels, frames: frames(image)?, from, to });
        }
    }
    let count = sources.iter().map(|source| source.frames.len()).max().unwrap_or(0);
    Ok((0..count).map(|step| textures.add("essr", packed_frame(&sources, step, count), "")).collect())
}

/// One channel of an image, on its way to a channel of an ESSR map.
struct Channel<'a> {
    pixels: &'a Texture,
    frames: Vec<usize>,
    from: usize,
    to: usize,
}

/// Frame `step` of `count`, as large as the largest of its sources.
fn packed_frame(sources: &[Channel], step: usize, count: usize) -> RgbaImage {
    let sizes = sources.iter().map(|source| source.pixels.size());
    let (width, height) = sizes.fold((0, 0), |most, size| (most.0.max(size.0), most.1.max(size.1)));
    let mut packed = RgbaImage::from_pixel(width, height, [255; 4].into());
    for source in sources {
        let frame = source.pixels.image(source.frames[step * source.frames.len() / count], 0);
        for (texel, own) in packed.pixels_mut().zip(resize(frame, width, height, FilterType::Triangle).pixels()) {
            texel[source.to] = own[source.from];
        }
    }
    packed
}

/// Puts the outputs `normal`, `specular`, `shininess`, `reflection` and `refraction` in the stages.
fn add_extras(stack: &Stack, stages: &mut Vec<Stage>, textures: &mut Textures) -> Result<(), Diagnostic> {
    let extra = |output| stack.extras.iter().find(|(which, _)| *which == output).map(|(_, pass)| pass);
    // A stage has one set of coordinates for all its maps.
    let mut placed: Option<Stage> = None;
    for (output, pass) in &stack.extras {
        if pass.color.is_some() || pass.alpha.is_some() || (*output == Output::Refraction && pass.image().is_some()) {
            return Err(unfit(*output, "cannot vary like this: the game takes a number, or for some an image"));
        }
        let own = pass.image().map(|_| stage(pass)).transpose()?;
        if placed.as_ref().zip(own.as_ref()).is_some_and(|(placed, own)| placed.coordinates != own.coordinates) {
            return Err(unfit(*output, "must have the same coordinates as the other lit outputs"));
        }
        placed = placed.or(own);
    }
    let (specular, shininess, reflection) =
        (extra(Output::Specular), extra(Output::Shininess), extra(Output::Reflection));
    let is_lit = |stage: &Stage| stage.factors.lights != [0.0; 3];
    let suits = |stage: &Stage| placed.as_ref().is_none_or(|placed| placed.coordinates == stage.coordinates);
    let bump_maps = extra(Output::Normal).map(|normal| bump_maps(normal, textures)).transpose()?.unwrap_or_default();
    for stage in stages.iter_mut().filter(|stage| is_lit(stage) && !bump_maps.is_empty()) {
        if let Some(placed) = placed.as_ref().filter(|_| stage.color_maps == [white(textures)]) {
            stage.coordinates = placed.coordinates.clone();
            stage.has_global_time |= placed.has_global_time;
        }
        if !suits(stage) {
            return Err(unfit(Output::Normal, "must have the same coordinates as each lit layer of `color`"));
        }
        stage.bump_maps = bump_maps.clone();
    }
    if let Some((refraction, first)) = extra(Output::Refraction).zip(stages.first_mut()) {
        first.factors.refraction = refraction.opacity;
    }
    if specular.is_none() && reflection.is_none() {
        return Ok(());
    }
    // Highlights lie over everything, so they go in the last stage that nothing covers.
    let is_uncovered = stages.iter().skip(1).all(|stage| stage.blend == Some(ADD));
    let has_room = stages.first().is_some_and(|first| is_uncovered && suits(first) && first.essr_maps.is_empty());
    let place = if has_room { 0 } else { stages.len() };
    if !has_room {
        let (color_maps, placed) = (vec![white(textures)], placed.unwrap_or_default());
        stages.push(Stage { color_maps, bump_maps, factors: DARK, blend: Some(ADD), ..placed });
    }
    let stage = &mut stages[place];
    let shiny = shininess.filter(|pass| pass.reads_texture_alpha());
    stage.essr_maps = pack(
        &[None, specular.map(|grey| (grey, 1)), shiny.map(|grey| (grey, 3)), reflection.map(|grey| (grey, 1))],
        textures,
    )?;
    stage.factors.specular = specular.map_or(0.0, |pass| pass.tint[1]);
    stage.factors.shininess = shininess.map_or(USUAL_SHININESS, |pass| pass.opacity * 255.0);
    stage.factors.reflection = reflection.map_or(0.0, |pass| pass.tint[1]);
    Ok(())
}

fn bump_maps(normal: &Pass, textures: &mut Textures) -> Result<Vec<String>, Diagnostic> {
    match normal.image() {
        None => Ok(vec![textures.plain("normal", normal.tint)]),
        Some(image) if normal.tint != [1.0; 3] => Ok(textures.altered(image, normal.tint, true, "")),
        Some(_) => maps(normal, &Stage::default(), textures),
    }
}
