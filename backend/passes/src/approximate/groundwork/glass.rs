//! Opacity and colour that follow the view, for a game whose lookups have no alpha and take no light.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Builder, Expr, Output, Val};
use fourpass_graph::surface::{FrameBlend, Lighting};
use fourpass_image::AlphaUse;

use super::colors::mean_light;
use super::lookup::evened_over_ball;
use crate::approximate::depends::{Dependence, Depends};
use crate::approximate::likeness::is_flat;
use crate::approximate::rework::{Textures, output_of, with_outputs};
use crate::approximate::{Impasse, Rewrite};
use crate::{AlphaRule, Combine, Coords, Map, Pass, Source, Target};

/// What the surface adds still follows the view, as its colour. Only how much it hides is evened out.
pub fn premultiplied(impasse: &Impasse) -> Vec<Rewrite> {
    let Impasse { material, target, .. } = *impasse;
    let hides = match material.surface.blend {
        blend if FrameBlend::Alpha.state() == Some(blend) => true,
        blend if FrameBlend::AlphaAdd.state() == Some(blend) => false,
        _ => return Vec::new(),
    };
    let (program, blend) = (&material.program, if hides { FrameBlend::Premultiplied } else { FrameBlend::Add });
    let (Some(alpha), Some(blend)) = (program.output(Output::Alpha), blend.state()) else { return Vec::new() };
    let surface = Surface { blend, ..material.surface.clone() };
    let is_glass = surface.alpha_cutoff == 0.0 && Dependence::of(program).get(alpha).has(Depends::VIEW);
    if !is_glass || has_alpha_in_lookups(target) || (target.check_surface)(&surface).is_err() {
        return Vec::new();
    }
    let mut glass = with_outputs(material, |ir, textures| {
        let cover = ir.copy(program, &[alpha], |_, _| None)[0].saturate();
        for output in [Output::Color, Output::Emissive] {
            // A highlight is clipped to white before it is blended.
            if let Some(value) = output_of(ir, output) {
                ir.set_output(output, value.saturate() * cover);
            }
        }
        ir.set_output(
            Output::Alpha,
            if hides { from_every_side(ir, textures, alpha, impasse) } else { ir.constant(1.0) },
        );
    });
    glass.surface = surface;
    let mut offers = vec![match hides {
        true => Rewrite::new(glass, "even-cover", "it hides what lies behind equally from every side"),
        false => Rewrite { material: glass, changes: Vec::new() },
    }];
    // A flat pane is seen from one side, so its opacity may be painted on instead.
    offers.extend(is_flat(&impasse.scene().mesh).then(|| impasse.unchanged()));
    offers
}

/// The colour that the game lights is evened out, which frees the lookup for the glow. In one offer, the glow makes up
/// for the difference.
pub fn with_even_paint(impasse: &Impasse) -> Vec<Rewrite> {
    let Impasse { material, target, .. } = *impasse;
    let dependence = Dependence::with_lookup(&material.program, Some(target.lookup));
    let color = material.program.output(Output::Color).filter(|&color| dependence.get(color).has(Depends::LOOKUP));
    let Some(color) = color.filter(|_| material.surface.lighting != Lighting::Unlit) else { return Vec::new() };
    let even = with_outputs(material, |ir, textures| {
        ir.set_output(Output::Color, from_every_side(ir, textures, color, impasse));
    });
    let made_up = with_outputs(&even, |ir, _| {
        let Some(paint) = output_of(ir, Output::Color) else { return };
        let own = ir.copy(&material.program, &[color], |_, _| None)[0];
        let lost = (own - paint).rgb() * mean_light(impasse.scene());
        ir.set_output(Output::Emissive, output_of(ir, Output::Emissive).map_or(lost, |glow| glow + lost).max(0.0));
    });
    let words = "the colour that takes light is the same from every side";
    [made_up, even].map(|offer| Rewrite::new(offer, "even-paint", words)).into()
}

/// A copy of one of the material's values, with each term of the view held at its usual value.
fn from_every_side<'a>(ir: &'a Builder, textures: &Textures, value: Val, impasse: &Impasse) -> Expr<'a> {
    let program = &impasse.material.program;
    let of_view = Depends::VIEW | Depends::LOOKUP;
    let is_of_view = |depends: Depends| depends.has(of_view) && depends.is_within(of_view | Depends::SHAPE);
    let terms = Dependence::with_lookup(program, Some(impasse.target.lookup)).frontier_of([value], is_of_view);
    let usual = evened_over_ball(ir, textures, program, &terms, impasse);
    ir.copy(program, &[value], |val, _| terms.iter().position(|&term| term == val).map(|place| usual[place]))[0]
}

fn has_alpha_in_lookups(target: &Target) -> bool {
    let coords = Coords { source: Source::Environment(target.lookup), motions: Vec::new() };
    let mut pass = Pass { map: Map::unbaked(AlphaUse::Opacity, false), coords, ..Pass::plain(Combine::Replace) };
    target.alpha != AlphaRule::FirstPass || target.slots_for(&mut pass).is_ok()
}
