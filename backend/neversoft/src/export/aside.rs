//! What the writer takes from the graph itself, so that no pass has to draw it.

use fourpass_graph::ir::{Builder, Input, Op, Output, Program};

use super::settings::constant;
use super::wibble;
use crate::format::Format;

/// The program with the vertex colour in place of its wibble, and without a highlight that the record can hold.
pub fn set_aside(program: &Program, format: Format) -> Program {
    let highlight = [Output::Specular, Output::Shininess];
    let is_constant = |&output: &Output| program.output(output).is_none() || constant(program, output).is_some();
    let is_stored = format.has_specular() && highlight.iter().all(is_constant);
    let (outputs, roots): (Vec<_>, Vec<_>) =
        program.outputs().filter(|it| !(is_stored && highlight.contains(&it.0))).unzip();
    let ir = Builder::like(program);
    let copies = ir.copy(program, &roots, |val, _| {
        let (inst, node) = (&program[val], program.site(program[val].site)?);
        let is_wibbled = node.kind == wibble::NODE && inst.width == 4 && matches!(inst.op, Op::Select | Op::Mix);
        is_wibbled.then(|| ir.input(Input::VertexColor))
    });
    outputs.into_iter().zip(copies).for_each(|(output, copy)| ir.set_output(output, copy));
    ir.finish()
}
