//! What the games can do and passes cannot. Each matcher here lifts one such feature out of a material before the
//! search, and leaves a value that reaches the writer on the stack.

use std::sync::Arc;

use fourpass_graph::ir::{Binary, Builder, ColorSequence, Expr, Input, Op, Output, Program, TextureId};
use fourpass_graph::surface::{BlendState, Factor};
use fourpass_graph::{Diagnostic, Surface};
use fourpass_passes::{Matching, Pass};

use crate::format::record::mode;
use crate::target::frame_modes;

/// The output node's.
const DEFAULT_SHININESS: f64 = 32.0;

/// A copy of a program to go on building, without some of its outputs.
fn copy_without(program: &Program, dropped: &[Output]) -> Builder {
    let ir = Builder::like(program);
    let (outputs, roots): (Vec<_>, Vec<_>) = program.outputs().filter(|(output, _)| !dropped.contains(output)).unzip();
    for (output, copy) in outputs.into_iter().zip(ir.copy(program, &roots, |_, _| None)) {
        ir.set_output(output, copy);
    }
    ir
}

/// A specular highlight of one colour.
#[derive(Debug)]
pub struct Highlight {
    pub color: [f32; 3],
    pub power: f32,
}

pub fn lift_highlight(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    let constant = |output| program.constant(program.output(output)?);
    if let Some(color) = constant(Output::Specular) {
        let power = constant(Output::Shininess).map_or(DEFAULT_SHININESS, |power| power.at(0));
        matching.natives.add(Highlight { color: [0, 1, 2].map(|i| color.at(i) as f32), power: power as f32 });
    }
    // One that varies stays in the program, so that the search reports its loss.
    let highlight = [Output::Specular, Output::Shininess];
    if highlight.iter().all(|&output| program.output(output).is_none() || constant(output).is_some()) {
        matching.material.program = copy_without(program, &highlight).finish();
    }
    Ok(())
}

/// The loops of colours that the game runs on the vertices, before any pass.
#[derive(Debug, Default)]
pub struct ColorWibbles {
    pub sequences: Vec<ColorSequence>,
    /// The one that every vertex gets, counted from 1, or 0.
    pub common: u8,
}

impl ColorWibbles {
    pub fn of(program: &Program) -> Result<Self, Diagnostic> {
        let mut wibbles = Self::default();
        for (_, inst) in program.live() {
            let Op::ColorWibble(index) = inst.op else { continue };
            let node = program.site(inst.site).map_or("", |site| &site.id);
            let refuse = |cause| Err(Diagnostic::error(cause).on_node(node));
            let sequence = &program.sequences[index as usize];
            let time = |key: &(f64, _)| milliseconds(key.0);
            if sequence.keys.first().map(time) == sequence.keys.last().map(time) {
                return refuse("a colour wibble needs two keys or more, at different times");
            }
            wibbles.sequences.push(sequence.clone());
            if wibbles.sequences.len() > 127 {
                return refuse("a material can have 127 colour wibbles");
            }
            match program.constant(inst.args[2]).map(|amount| amount.at(0)) {
                // One that never changes is a plain tint, which the passes can have.
                Some(1.0) if program.constant(inst.args[1]).is_none() => wibbles.common = wibbles.sequences.len() as u8,
                Some(0.0 | 1.0) => {}
                _ => return refuse("the game replaces a vertex's colour or leaves it, so `amount` must be 1 or 0"),
            }
        }
        Ok(wibbles)
    }
}

pub fn milliseconds(seconds: f64) -> i32 {
    (seconds * 1000.0).round() as i32
}

/// To the passes, a wibbled colour is just the vertex colour.
pub fn lift_color_wibbles(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    matching.natives.add(ColorWibbles::of(program)?);
    matching.material.program = program.rewritten(|ir, val, args| match (program[val].op, args) {
        (Op::ColorWibble(_), &[color, _, amount]) if amount.is(0.0) => Some(color),
        (Op::ColorWibble(_), &[_, wibbled, _]) if wibbled.as_constant().is_some() => Some(wibbled),
        (Op::ColorWibble(_), _) => Some(ir.input(Input::VertexColor)),
        _ => None,
    });
    Ok(())
}

/// An animated texture that stops after some loops.
#[derive(Debug)]
pub struct LoopCount {
    pub loops: u32,
    texture: TextureId,
    /// The id of the node that reads the texture, and the seconds in one loop.
    node: Option<Arc<str>>,
    period: Option<f64>,
}

impl LoopCount {
    /// Whether the pass shows these frames, or frames that were baked from them.
    pub fn applies_to(&self, pass: &Pass) -> bool {
        let Some(image) = pass.image() else { return false };
        let periods = self.period.zip(image.timeline.as_ref());
        let is_in_step = periods.is_some_and(|(period, timeline)| (period - timeline.period).abs() < 1e-3);
        let has_node = self.node.as_ref().is_some_and(|node| pass.nodes.contains(node));
        has_node && image.source.map_or(is_in_step, |source| source == self.texture)
    }
}

/// The search sees frames that loop for ever, and the writer adds the count.
pub fn lift_loop_counts(matching: &mut Matching) -> Result<(), Diagnostic> {
    let program = &matching.material.program;
    for (clock, inst) in program.live() {
        let Op::LimitedClock { loops } = inst.op else { continue };
        let period = program.constant(inst.args[1]).map(|period| period.at(0));
        for (_, read) in program.live() {
            if let Op::Sample(texture, _) = read.op
                && program.needed_by([read.args[1]])[clock.index()]
            {
                let node = program.site(read.site).map(|site| site.id.clone());
                matching.natives.add(LoopCount { loops, texture, node, period });
            }
        }
    }
    matching.material.program =
        program.rewritten(|_, val, args| matches!(program[val].op, Op::LimitedClock { .. }).then(|| args[0]));
    Ok(())
}

/// The first pass's mode, where that pass's alpha is not what the frame buffer is blended by.
#[derive(Debug)]
pub struct FirstMode {
    pub mode: u32,
    pub amount: f64,
}

pub fn lift_first_mode(matching: &mut Matching) -> Result<(), Diagnostic> {
    let ir = copy_without(&matching.material.program, &[]);
    let surface = &mut matching.material.surface;
    if let Some(first) = tested_but_fixed(&ir, surface).or_else(|| brightened_by_alpha(&ir, surface)) {
        matching.natives.add(first);
        matching.material.program = ir.finish();
    }
    Ok(())
}

fn output(ir: &Builder, output: Output) -> Option<Expr<'_>> {
    let val = ir.program().output(output)?;
    Some(ir.expr(val))
}

fn operands<const N: usize>(expr: Expr<'_>, op: Op) -> Option<[Expr<'_>; N]> {
    (expr.op() == op).then(|| std::array::from_fn(|index| expr.arg(index)))
}

/// An alpha that is one amount wherever another passes a test is a Fixed mode with a cutoff.
fn tested_but_fixed(ir: &Builder, surface: &mut Surface) -> Option<FirstMode> {
    let mode = frame_modes(surface.blend)?.1?;
    let [passes, amount, otherwise] = operands(output(ir, Output::Alpha)?, Op::Select)?;
    let [one, fails] = operands(passes, Op::Binary(Binary::Sub))?;
    let [tested, cutoff] = operands(fails, Op::Binary(Binary::Less))?;
    let (amount, cutoff) = (amount.as_constant()?.at(0), cutoff.as_constant()?.at(0));
    let is_shown = (surface.alpha_cutoff..=1.0).contains(&amount);
    // Under this mode an alpha of 0 still shows, unless it is cut out.
    let hides_the_rest = surface.alpha_cutoff > 0.0 || mode != mode::BRIGHTEN_FIXED;
    (one.is(1.0) && otherwise.is(0.0) && cutoff > 0.0 && is_shown && hides_the_rest).then(|| {
        ir.set_output(Output::Alpha, tested);
        surface.alpha_cutoff = cutoff;
        FirstMode { mode, amount }
    })
}

/// Brighten with one pass reads only its alpha, and so is the one mode that the vertex colour does not dim.
fn brightened_by_alpha(ir: &Builder, surface: &mut Surface) -> Option<FirstMode> {
    let (color, alpha) = (output(ir, Output::Color)?, output(ir, Output::Alpha)?);
    let is_alpha = (0..3).all(|index| color.at(index).val() == alpha.val());
    let reads: Vec<_> =
        ir.program().live().filter(|(_, inst)| matches!(inst.op, Op::Sample(..))).map(|(val, _)| val).collect();
    let [texel] = reads[..] else { return None };
    (is_alpha && surface.blend == BlendState::new(Factor::DstColor, Factor::One)).then(|| {
        // Any colour would do, and with this one the image stays as it is.
        ir.set_output(Output::Color, ir.expr(texel).rgb());
        surface.blend = BlendState::new(Factor::SrcAlpha, Factor::One);
        FirstMode { mode: mode::BRIGHTEN, amount: 0.0 }
    })
}
