//! What the writer takes from the graph itself, and so hides from the search.

use std::sync::Arc;

use fourpass_graph::ir::{Binary, Builder, Expr, Op, Output, Program, TextureKind};
use fourpass_image::Texture;
use fourpass_render::Material;

use crate::has_extension;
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

/// The program with its specular multiplier taken out, and that multiplier.
pub fn without_specular_multiplier(program: &Program) -> (Program, f64) {
    let (ir, mut multiplier) = (Builder::like(program), 1.0);
    let (outputs, roots): (Vec<_>, Vec<_>) = program.outputs().unzip();
    for (output, mut value) in outputs.into_iter().zip(ir.copy(program, &roots, |_, _| None)) {
        if output == Output::Specular {
            (value, multiplier) = unscaled(value).unwrap_or((value, 1.0));
        }
        ir.set_output(output, value);
    }
    (ir.finish(), multiplier)
}

pub fn to_fit(material: &Material) -> Material {
    let mut material = material.clone();
    // The game plays an Ogg video itself, so its frames are not ours to bake or time.
    for ((texture, _), pixels) in material.program.textures.iter().zip(&mut material.textures) {
        let is_ogg = texture.images.iter().flat_map(|image| &image.file).all(|file| has_extension(file, "ogv"));
        if texture.kind == TextureKind::Video && is_ogg {
            *pixels = Arc::new(Texture::placeholder(1));
        }
    }
    material.program = with_plain_rims(&without_specular_multiplier(&material.program.specialised(false)).0);
    material
}
