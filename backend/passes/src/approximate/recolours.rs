//! A recolouring of several layers together, such as a shift of hue, done to each of their images instead.

use fourpass_graph::ir::{Op, Output, Program, Val};

use super::rework::{copy_outputs, has_game_owned_image, rebuilt};
use super::{Impasse, Rewrite};

/// The passes stay those of the material as it was before the recolouring.
pub fn on_each_image(impasse: &Impasse) -> Vec<Rewrite> {
    let (material, program) = (impasse.material, &impasse.material.program);
    let Some((layers, recoloured)) = recolouring(program).filter(|_| !has_game_owned_image(material)) else {
        return Vec::new();
    };
    let each = rebuilt(material, |ir, _| {
        let recolour = |texel: _| ir.copy(program, &[recoloured], |val, _| (val == layers).then_some(texel))[0];
        let new_layers = ir.copy(program, &[layers], |val, args| {
            let op @ Op::Sample(..) = program[val].op else { return None };
            let texel = ir.apply(op, args);
            let own = if program[layers].width == 4 { texel } else { texel.rgb() };
            Some(recolour(own).with_alpha(texel.a()))
        })[0];
        copy_outputs(ir, program, |val, _| (val == recoloured).then(|| new_layers.rgb()));
    });
    vec![Rewrite::new(each, "each-image", "its images are recoloured one by one, before they are blended")]
}

/// The blend of several images, and the colour, if that is worked out from nothing else.
fn recolouring(program: &Program) -> Option<(Val, Val)> {
    let color = program.output(Output::Color).filter(|&color| program[color].width == 3)?;
    let mut is_read = vec![false; program.insts().len()];
    is_read[color.index()] = true;
    // Going upstream: how many values that vary are still to be met. Where that is one, all the rest follows from it.
    let (mut waiting, mut layers) = (1, None);
    for (val, inst) in program.insts().rev() {
        if !is_read[val.index()] || matches!(inst.op, Op::Const(_)) {
            continue;
        }
        if inst.args.is_empty() || matches!(inst.op, Op::Sample(..)) {
            break;
        }
        if waiting == 1 && inst.width >= 3 {
            layers = Some(val);
        }
        waiting -= 1;
        for &arg in inst.args.iter().filter(|&&arg| program.constant(arg).is_none()) {
            waiting += usize::from(!std::mem::replace(&mut is_read[arg.index()], true));
        }
    }
    layers.filter(|&layers| layers != color).map(|layers| (layers, color))
}
