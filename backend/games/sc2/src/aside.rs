//! What the writer takes from the graph itself, and so hides from the search.

use std::sync::Arc;

use fourpass_graph::fs::has_extension;
use fourpass_graph::ir::{Binary, Builder, Expr, Op, Output, Program, TextureKind};
use fourpass_image::Texture;
use fourpass_render::Material;

use crate::sight::with_plain_rims;

/// A value without the constant that it was last multiplied by, and that constant.
fn unscaled(value: Expr<'_>) -> Option<(Expr<'_>, f64)> {
    let (product, picks) = match value.op() {
        Op::Swizzle(picks) => (value.arg(0), Some(picks.map(usize::from))),
        _ => (value, None),
    };
    let factor = |i| {
        let constant = Some(product).filter(|it| it.op() == Op::Binary(Binary::Mul))?.arg(i).as_constant()?;
        (constant.at(0) > 0.0 && constant.is_all(constant.at(0)))
            .then(|| (product.arg(1 - i).splat(product.width()), constant.at(0)))
    };
    let (rest, factor) = factor(0).or_else(|| factor(1))?;
    Some((picks.map_or(rest, |picks| rest.swizzle(&picks[..value.width()])), factor))
}

/// The program without the multipliers that no pass could hold, and those: of `specular`, then of `shininess`.
pub fn without_multipliers(program: &Program) -> (Program, [f64; 2]) {
    const MOST_SHININESS: f64 = 255.0;
    let (ir, mut strength, mut sharpness) = (Builder::like(program), 1.0, 1.0);
    let (outputs, roots): (Vec<_>, Vec<_>) = program.outputs().unzip();
    for (output, mut value) in outputs.into_iter().zip(ir.copy(program, &roots, |_, _| None)) {
        let constant = value.as_constant().map(|it| (ir.constant(1.0), it.at(0)));
        match (output, unscaled(value), constant) {
            (Output::Specular, Some(parts), _) => (value, strength) = parts,
            (Output::Shininess, Some((rest, peak)), _) | (Output::Shininess, _, Some((rest, peak)))
                if peak > MOST_SHININESS =>
            {
                (value, sharpness) = (rest * MOST_SHININESS, peak / MOST_SHININESS);
            }
            _ => {}
        }
        ir.set_output(output, value);
    }
    (ir.finish(), [strength, sharpness])
}

pub fn to_fit(material: &Material) -> Material {
    let mut material = material.clone();
    // The game plays an Ogg video itself, so its frames are not ours to bake or time.
    for ((texture, _), pixels) in material.program.textures.iter().zip(&mut material.textures) {
        let is_ogg = texture.images.iter().flat_map(|image| &image.file).all(|file| has_extension(file, &["ogv"]));
        if texture.kind == TextureKind::Video && is_ogg {
            *pixels = Arc::new(Texture::placeholder(1));
        }
    }
    material.program = with_plain_rims(&without_multipliers(&material.program.specialised(false)).0);
    material
}
