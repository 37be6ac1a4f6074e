//! What the writer takes from the graph itself, so that no pass has to draw it.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Binary, Builder, Expr, Input, Op, Output, Program};
use fourpass_graph::surface::{BlendState, Factor};
use fourpass_kit::Job;
use fourpass_passes::{Map, Pass};
use fourpass_render::Material;

use super::settings::constant;
use super::wibble;
use crate::format::Format;
use crate::format::record::{PassRecord, mode};
use crate::target::frame_modes;

const ANIMATED_NODE: &str = "AnimatedTexmap";

pub struct Aside {
    /// What is left for the passes.
    pub material: Material,
    /// A mode and its fixed amount, where the first pass's alpha is not what the frame buffer is blended by.
    first_mode: Option<(u32, f64)>,
}

impl Aside {
    pub fn of(material: &Material, format: Format) -> Self {
        let (program, mut surface) = (&material.program, material.surface.clone());
        let highlight = [Output::Specular, Output::Shininess];
        let is_constant = |&output: &Output| program.output(output).is_none() || constant(program, output).is_some();
        let is_stored = format.has_specular() && highlight.iter().all(is_constant);
        let (outputs, roots): (Vec<_>, Vec<_>) =
            program.outputs().filter(|it| !(is_stored && highlight.contains(&it.0))).unzip();
        let ir = Builder::like(program);
        let copies = ir.copy(program, &roots, |val, args| {
            let inst = &program[val];
            match (program.site(inst.site)?.kind, inst.op) {
                (wibble::NODE, Op::Select | Op::Mix) if inst.width == 4 => Some(ir.input(Input::VertexColor)),
                // The clock that stops after its `loops`.
                (ANIMATED_NODE, Op::Select) if format != Format::Thaw && args[2].is(0.0) => Some(args[1]),
                _ => None,
            }
        });
        outputs.into_iter().zip(copies).for_each(|(output, copy)| ir.set_output(output, copy));
        let first_mode = tested_but_fixed(&ir, &mut surface).or_else(|| brightened_by_alpha(&ir, &mut surface));
        Self { material: Material { program: ir.finish(), surface, textures: material.textures.clone() }, first_mode }
    }

    /// Gives the first pass the mode that was set aside, if any was.
    pub fn restore(&self, first: &mut PassRecord) {
        if let Some((mode, amount)) = self.first_mode {
            first.mode = mode;
            first.set_amount(amount);
        }
    }
}

/// How often a pass's frames play, or 0 for ever.
pub fn loops(job: &Job, pass: &Pass) -> i32 {
    let (program, Map::Image(image)) = (&job.material.program, &pass.map) else { return 0 };
    let is_shown = |op| matches!(op, Op::Sample(id, _) if image.source.is_none_or(|source| source == id));
    let sites = program.live().filter(|(_, inst)| is_shown(inst.op)).filter_map(|(_, inst)| program.site(inst.site));
    let mut own = sites.filter(|site| site.kind == ANIMATED_NODE && pass.nodes.contains(&site.id));
    let loops = own.find_map(|site| job.document.node(&site.id)?.fields.get("loops")?.as_vector());
    loops.map_or(0, |loops| loops.at(0) as i32)
}

fn output(ir: &Builder, output: Output) -> Option<Expr<'_>> {
    let val = ir.program().output(output)?;
    Some(ir.expr(val))
}

fn operands<const N: usize>(expr: Expr<'_>, op: Op) -> Option<[Expr<'_>; N]> {
    (expr.op() == op).then(|| std::array::from_fn(|index| expr.arg(index)))
}

/// An alpha that is one amount wherever another passes a test is a Fixed mode with a cutoff.
fn tested_but_fixed(ir: &Builder, surface: &mut Surface) -> Option<(u32, f64)> {
    let fixed_mode = frame_modes(surface.blend)?.1?;
    let [passes, amount, otherwise] = operands(output(ir, Output::Alpha)?, Op::Select)?;
    let [one, fails] = operands(passes, Op::Binary(Binary::Sub))?;
    let [tested, cutoff] = operands(fails, Op::Binary(Binary::Less))?;
    let (amount, cutoff) = (amount.as_constant()?.at(0), cutoff.as_constant()?.at(0));
    let is_shown = (surface.alpha_cutoff..=1.0).contains(&amount);
    // Under this mode an alpha of 0 still shows, unless it is cut out.
    let hides_the_rest = surface.alpha_cutoff > 0.0 || fixed_mode != mode::BRIGHTEN_FIXED;
    (one.is(1.0) && otherwise.is(0.0) && cutoff > 0.0 && is_shown && hides_the_rest).then(|| {
        ir.set_output(Output::Alpha, tested);
        surface.alpha_cutoff = cutoff;
        (fixed_mode, amount)
    })
}

/// Brighten with one pass reads only its alpha, and so is the one mode that the vertex colour does not dim.
fn brightened_by_alpha(ir: &Builder, surface: &mut Surface) -> Option<(u32, f64)> {
    let (color, alpha) = (output(ir, Output::Color)?, output(ir, Output::Alpha)?);
    let is_alpha = (0..3).all(|index| color.at(index).val() == alpha.val());
    let reads = |program: &Program| -> Vec<_> {
        program.live().filter(|(_, inst)| matches!(inst.op, Op::Sample(..))).map(|(val, _)| val).collect()
    };
    let [texel] = reads(&ir.program())[..] else { return None };
    (is_alpha && surface.blend == BlendState::new(Factor::DstColor, Factor::One)).then(|| {
        // Any colour would do, and with this one the image stays as it is.
        ir.set_output(Output::Color, ir.expr(texel).rgb());
        surface.blend = BlendState::new(Factor::SrcAlpha, Factor::One);
        (mode::BRIGHTEN, 0.0)
    })
}
