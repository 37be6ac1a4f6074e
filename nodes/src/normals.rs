//! Tangent-space normals: X along U, Y up the image, Z out of the surface.

use fourpass_graph::ir::{Expr, Input, Op, Val};
use fourpass_graph::{Body, Build, Built, Fault, Field, NodeDef, Port, PortType, choices};
use rustc_hash::FxHashMap;

use crate::fields::COLOR_OUT;

choices! {
    pub enum NormalEncoding { GreenUp, GreenDown, AlphaGreen }
}

/// A height is built four more times, so heights made from normals made from heights grow very fast.
pub const MAX_HEIGHT_OPERATIONS: usize = 50_000;

const NORMAL_OUT: Port = Port::new("normal", PortType::Vec3);

pub const NODES: &[NodeDef] = &[
    NodeDef {
        name: "NormalMap",
        category: "Vector",
        help: "Turns the colour of a normal map into a direction, for the output's `normal`. To make relief from a \
               height or a pattern, use `NormalFromHeight`.",
        aliases: &["normal unpack", "unpack normal", "normal strength", "flatten normal"],
        fields: &[
            Field::port("color", PortType::Color, &[0.5, 0.5, 1.0], "The normal map's colour."),
            Field::choice::<NormalEncoding>(
                "encoding",
                "`GreenUp` is OpenGL's and `GreenDown` Direct3D's. `AlphaGreen`, StarCraft II's, has X in alpha.",
            ),
            Field::number("strength", 1.0, "0 is flat.").slider(0.0, 2.0),
        ],
        outputs: &[NORMAL_OUT],
        body: Body::Build(|node| {
            let signed = node.input("color") * 2.0 - 1.0;
            let tilt = signed.swizzle(&[3, 1]);
            let normal = match node.choice("encoding") {
                NormalEncoding::GreenUp => signed.rgb(),
                NormalEncoding::GreenDown => signed.rgb() * [1.0, -1.0, 1.0],
                NormalEncoding::AlphaGreen => tilt.join((1.0 - tilt.dot(tilt)).sqrt()),
            };
            Ok(vec![(normal * node.input("strength").splat(2).join(1.0)).normalize()])
        }),
    },
    NodeDef {
        name: "NormalFromHeight",
        category: "Vector",
        help: "The direction of a height's slope across the mesh's UVs. `color` is the same as a `GreenUp` normal map.",
        aliases: &["bump", "bump map", "height to normal", "normal from texture", "normal map from height", "sobel"],
        fields: &[
            Field::number("height", 0.0, "Any image or pattern."),
            Field::number("depth", 0.02, "How tall a height of 1 is, where the UV square is 1 wide.").slider(0.0, 0.2),
            Field::constant("step", PortType::Number, &[1.0 / 256.0], "How far to each side it looks: one texel."),
        ],
        outputs: &[NORMAL_OUT, COLOR_OUT[0]],
        body: Body::Build(from_height),
    },
];

fn from_height<'a>(node: &Build<'a>) -> Built<'a> {
    let (height, step) = (node.input("height"), node.slot(node.number("step")));
    let recipe = recipe(node, "height")?;
    let at = |way: [f64; 2]| shifted(height, &recipe, step * way, None);
    let rise = |[u, v]: [f64; 2]| at([u, v]) - at([-u, -v]);
    let tilt = rise([-1.0, 0.0]).join(rise([0.0, 1.0])) * (node.input("depth") / (step * 2.0));
    let normal = tilt.join(1.0).normalize();
    Ok(vec![normal, (normal * 0.5 + 0.5).with_alpha(1.0)])
}

/// The value on a port, as it is `shift` further along every UV set.
pub(crate) fn shifted_by<'a>(node: &Build<'a>, port: &str, shift: Expr<'a>) -> Result<Expr<'a>, Fault> {
    Ok(shifted(node.input(port), &recipe(node, port)?, shift, None))
}

/// The instructions that make the value on a port, each after its operands.
pub(crate) fn recipe(node: &Build, port: &str) -> Result<Vec<Val>, Fault> {
    let recipe = node.ir.behind(&[node.input(port).val()], &[]);
    if recipe.len() > MAX_HEIGHT_OPERATIONS {
        let message = format!("`{port}` takes more than the limit of {MAX_HEIGHT_OPERATIONS} operations");
        return Err(Fault::error(message)
            .on_field(port)
            .with_help("bake it to an image first, or put a `Bake` before it"));
    }
    Ok(recipe)
}

/// `value` as it is `shift` further along every UV set, and `in_space` further from its position.
pub(crate) fn shifted<'a>(value: Expr<'a>, recipe: &[Val], shift: Expr<'a>, in_space: Option<Expr<'a>>) -> Expr<'a> {
    let ir = value.ir();
    let mut moved = FxHashMap::<Val, Expr>::default();
    for &val in recipe {
        let inst = ir.program()[val].clone();
        let args: Vec<_> = inst.args.iter().map(|arg| moved.get(arg).copied().unwrap_or(ir.expr(*arg))).collect();
        let copy = match inst.op {
            Op::Input(Input::Uv(_)) => ir.expr(val) + shift,
            Op::Input(Input::Position | Input::LocalPosition) if let Some(way) = in_space => ir.expr(val) + way,
            _ if !inst.args.iter().any(|arg| moved.contains_key(arg)) => continue,
            Op::Swizzle(picks) => args[0].swizzle(&picks.map(usize::from)[..inst.width.into()]),
            op => ir.apply(op, &args),
        };
        moved.insert(val, copy);
    }
    moved.get(&value.val()).copied().unwrap_or(value)
}
