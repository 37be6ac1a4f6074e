//! The outputs of a material, as expressions.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Builder, Expr, Input, Op, Output, Program};

/// An output as a texture stores it.
pub fn to_stored(output: Output, value: Expr<'_>) -> Expr<'_> {
    match output {
        Output::Normal => value * 0.5 + 0.5,
        Output::Shininess => value / 255.0,
        _ => value,
    }
}

pub fn from_stored(output: Output, stored: Expr<'_>) -> Expr<'_> {
    match output {
        Output::Normal => stored * 2.0 - 1.0,
        Output::Shininess => stored * 255.0,
        _ => stored,
    }
}

/// The outputs of a program, copied into another builder.
pub struct Outputs<'a>(Vec<(Output, Expr<'a>)>);

impl<'a> Outputs<'a> {
    pub fn copy(ir: &'a Builder, program: &Program, mut replace: impl FnMut(Op) -> Option<Expr<'a>>) -> Self {
        let (outputs, roots): (Vec<_>, Vec<_>) = program.outputs().unzip();
        Self(outputs.into_iter().zip(ir.copy(program, &roots, |val, _| replace(program[val].op))).collect())
    }

    pub fn all(&self) -> impl Iterator<Item = (Output, Expr<'a>)> {
        self.0.iter().copied()
    }

    pub fn get(&self, output: Output) -> Option<Expr<'a>> {
        self.0.iter().find(|(which, _)| *which == output).map(|&(_, value)| value)
    }

    pub fn color(&self) -> Expr<'a> {
        self.get(Output::Color).expect("a material has a colour")
    }

    pub fn alpha(&self) -> Expr<'a> {
        self.get(Output::Alpha).expect("a material has an alpha")
    }
}

/// The frame buffer after a fragment has been tested and blended.
pub fn over_backdrop<'a>(color: Expr<'a>, alpha: Expr<'a>, surface: &Surface) -> Expr<'a> {
    let backdrop = color.ir().input(Input::Backdrop).with_alpha(1.0);
    let blended = surface.blend.apply(color.saturate().with_alpha(alpha.saturate()), backdrop).saturate();
    match surface.alpha_cutoff {
        _ if !surface.color_write => backdrop.rgb(),
        ..=0.0 => blended,
        cutoff => alpha.less(cutoff - 1e-6).select(backdrop.rgb(), blended),
    }
}
