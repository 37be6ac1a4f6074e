//! Parts of a graph that the engine has but the pass model has not. They are taken out before the search, and the
//! writer takes them from the graph itself. The proof covers them like the rest.

use fourpass_graph::Surface;
use fourpass_graph::ir::{Binary, Builder, Expr, Input, Inst, Lookup, Op, Output, Program, Val};
use fourpass_graph::surface::{BlendState, Lighting};
use fourpass_render::Material;

use super::rules::Rules;
use crate::enums::reads_alpha;

/// A texture that shifts the sphere map's coordinates, and may dim it.
pub struct Bump {
    pub texel: Val,
    /// The sphere map's coordinates, with the shift.
    coordinates: Val,
    dimmer: Option<Val>,
    pub matrix: [f64; 4],
    /// Scale and offset.
    pub luma: [f64; 2],
}

const SPHERE_MAP: [Op; 2] = [Op::Environment(Lookup::SphereMap), Op::Environment(Lookup::Native)];

/// `root` where `texel` is this colour and the sphere map's coordinates are 0, if nothing else goes into it.
fn probe(program: &Program, root: Val, texel: Val, color: [f64; 4]) -> Option<[f64; 2]> {
    let ir = Builder::like(program);
    let given = |val, _: &[Expr]| match program[val].op {
        _ if val == texel => Some(ir.constant(color)),
        op => SPHERE_MAP.contains(&op).then(|| ir.constant([0.0; 2])),
    };
    ir.copy(program, &[root], given)[0].as_constant().map(|value| [value.at(0), value.at(1)])
}

impl Bump {
    pub fn find(program: &Program) -> Option<Self> {
        // For each value: whether a sphere map's coordinates go into it, and the last texel that does.
        let mut reads = vec![(false, None); program.insts().len()];
        let mut found = None;
        for (val, inst) in program.live() {
            let args = inst.args.iter().map(|arg| reads[arg.index()]);
            let merged = args.fold((SPHERE_MAP.contains(&inst.op), None), |sum, arg| (sum.0 || arg.0, arg.1.or(sum.1)));
            reads[val.index()] = if matches!(inst.op, Op::Sample(..)) { (false, Some(val)) } else { merged };
            if let (Op::Sample(..), Some(&uv)) = (inst.op, inst.args.first())
                && let (true, Some(texel)) = reads[uv.index()]
            {
                found.get_or_insert((uv, texel));
            }
        }
        let (coordinates, texel) = found?;
        let at = |root, red, green, blue| probe(program, root, texel, [red, green, blue, 1.0]);
        let [rest, red, green] =
            [at(coordinates, 0.0, 0.0, 0.0)?, at(coordinates, 1.0, 0.0, 0.0)?, at(coordinates, 0.0, 1.0, 0.0)?];
        let matrix = [red[0] - rest[0], green[0] - rest[0], red[1] - rest[1], green[1] - rest[1]];
        let clamps = program
            .live()
            .filter(|(val, it)| it.op == Op::Clamp && it.width == 1 && reads[val.index()] == (false, Some(texel)));
        let dimming = clamps.take(4).find_map(|(val, inst)| {
            let (dark, bright) = (at(inst.args[0], 0.0, 0.0, 0.0)?[0], at(inst.args[0], 0.0, 0.0, 1.0)?[0]);
            (at(inst.args[0], 1.0, 1.0, 0.0)?[0] == dark).then_some((val, [bright - dark, dark]))
        });
        Some(Self {
            texel,
            coordinates,
            dimmer: dimming.map(|it| it.0),
            matrix,
            luma: dimming.map_or([0.0, 1.0], |it| it.1),
        })
    }
}

/// A material that shows only one texture of `whole`.
pub fn showing(whole: &Material, texel: Val, with_alpha: bool) -> Material {
    let ir = Builder::like(&whole.program);
    let texel = ir.copy(&whole.program, &[texel], |_, _| None)[0];
    ir.set_output(Output::Color, texel.rgb());
    ir.set_output(Output::Alpha, if with_alpha { texel.a() } else { ir.constant(1.0) });
    let blend = if with_alpha { whole.surface.blend } else { BlendState::OPAQUE };
    let Surface { uv_range, alpha_cutoff, .. } = whole.surface;
    let alpha_cutoff = if with_alpha { alpha_cutoff } else { 0.0 };
    let surface = Surface { lighting: Lighting::Unlit, uv_range, blend, alpha_cutoff, ..Surface::default() };
    Material { program: ir.finish(), surface, textures: whole.textures.clone() }
}

/// The second of two textures, placed differently, whose alphas multiply to the surface's. The dark map's alpha does that.
pub fn dark_alpha(material: &Material, rules: Rules) -> Option<Val> {
    const MOST_TEXELS: usize = 16;
    let program = &material.program;
    let roots = [program.output(Output::Alpha)?, program.output(Output::Color)?];
    let uses_alpha = material.surface.alpha_cutoff > 0.0 || reads_alpha(material.surface.blend);
    if !uses_alpha || rules.has_one_texture {
        return None;
    }
    let with_halved = |halved: Option<Val>| {
        let ir = Builder::like(program);
        let given = |val, _: &[Expr]| match program[val].op {
            Op::Sample(..) => Some(ir.constant([0.3, 0.4, 0.5, if halved == Some(val) { 0.4 } else { 0.8 }])),
            Op::Input(_) => Some(ir.constant(0.7).splat(program[val].width.into())),
            _ => None,
        };
        let values = ir.copy(program, &roots, given);
        Some([values[0].as_constant()?.at(0), values[1].as_constant()?.at(0)])
    };
    let [alpha, red] = with_halved(None).filter(|it| it[0] > 0.0)?;
    let texels = program.live().filter(
        |(_, inst)| matches!(inst.op, Op::Sample(id, _) if material.textures[id.0 as usize].facts().least[3] < 255),
    );
    let mut factors = texels.take(MOST_TEXELS).filter(|&(val, _)| {
        with_halved(Some(val)).is_some_and(|halved| (halved[0] * 2.0 - alpha).abs() < 1e-9 && halved[1] == red)
    });
    let (_, first) = factors.next()?;
    let is_apart = |other: &Inst| other.args[0] != first.args[0] || is_named(program, other);
    factors.find(|(_, other)| is_apart(other)).map(|(val, _)| val)
}

/// Whether the game knows the texture by name, so that it keeps a slot of its own.
fn is_named(program: &Program, texel: &Inst) -> bool {
    texel.op.textures().flat_map(|id| &program.textures[id.0 as usize].0.images).all(|image| image.game_path.is_some())
}

/// Finds `clamp(vertex colour + constant)`: the engine's lit colour, when the material has an emissive one.
pub fn vertex_glow(program: &Program) -> Option<(Val, [f64; 3])> {
    let is_vertex_rgb = |val: Val| {
        matches!(program[val].op, Op::Swizzle([0, 1, 2, _]))
            && program[program[val].args[0]].op == Op::Input(Input::VertexColor)
    };
    program.live().filter(|(_, inst)| inst.op == Op::Clamp && inst.width == 3).find_map(|(val, inst)| {
        let sum = &program[inst.args[0]];
        let (Op::Binary(Binary::Add), &[a, b]) = (sum.op, &sum.args[..]) else { return None };
        let Op::Const(glow) = program[if is_vertex_rgb(a) { b } else { is_vertex_rgb(b).then_some(a)? }].op else {
            return None;
        };
        glow.parts().iter().all(|&part| part >= 0.0).then(|| (val, [0, 1, 2].map(|i| glow.at(i))))
    })
}

/// The material without its bump map, its vertex glow and its dark map's alpha.
pub fn set_aside(material: &Material, rules: Rules) -> Material {
    let program = &material.program;
    let (bump, glow) =
        (Bump::find(program), vertex_glow(program).filter(|_| material.surface.lighting != Lighting::Unlit));
    let dark = dark_alpha(material, rules);
    let program = program.rewritten(|ir, val, args| match &bump {
        _ if dark == Some(val) => Some(ir.apply(program[val].op, args).with_alpha(1.0)),
        _ if glow.is_some_and(|(glow, _)| glow == val) => Some(ir.input(Input::VertexColor).rgb()),
        Some(bump) if bump.dimmer == Some(val) => Some(ir.constant(1.0)),
        Some(bump) if bump.coordinates == val => {
            Some(ir.copy(program, &[val], |val, _| (val == bump.texel).then(|| ir.constant([0.0, 0.0, 0.0, 1.0])))[0])
        }
        _ => None,
    });
    Material { program, ..material.clone() }
}
