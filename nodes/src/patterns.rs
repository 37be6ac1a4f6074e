//! Regular patterns and shapes. Each repeats every 1 in U and V, like an image.

use std::f64::consts::{PI, TAU};

use fourpass_graph::ir::Expr;
use fourpass_graph::{Body, Build, Built, Field, NodeDef, Port, PortType, choices};

use crate::coordinates::ANGLE;
use crate::fields::{NUMBER_OUT, pair, uv};
use crate::maths::smooth;
use crate::noise::{SEED, random, seed, whole};

choices! {
    pub enum GradientShape { Linear, Radial, Angular, Square, Diamond }
}

choices! {
    pub enum Outline { Circle, Box, Polygon, Star }
}

const UV: Field = uv("Where to read.");
const CENTER: Field = pair("center", &[0.5], "Its middle.").slider(0.0, 1.0);
const REPEAT: Field = Field::flag("repeat", true, "Repeats every 1 in U and V.");
const GAP: Field = Field::number("gap", 0.08, "The width of the joints, in rows.").slider(0.0, 0.5);
const BEVEL: Field = Field::number("bevel", 0.08, "The width of the sloping edge, in rows.").slider(0.0, 0.5);
const TILE_OUTPUTS: &[Port] =
    &[Port::new("height", PortType::Number), Port::new("random", PortType::Color), Port::new("local", PortType::Vec2)];

pub const NODES: &[NodeDef] = &[
    NodeDef {
        name: "Gradient",
        category: "Pattern",
        help: "Runs from 0 to 1: left to right, clockwise from the top, or outwards from the middle.",
        aliases: &[
            "gradient texture",
            "linear gradient",
            "radial gradient (shape: Radial)",
            "spherical gradient (shape: Radial)",
            "angular gradient (shape: Angular)",
            "vignette (shape: Radial)",
        ],
        fields: &[UV, Field::choice::<GradientShape>("shape", "Which way it runs."), ANGLE, CENTER, REPEAT],
        outputs: NUMBER_OUT,
        body: Body::Build(|node| {
            let at = centred(node);
            let value = match node.choice("shape") {
                GradientShape::Linear => at.x() + 0.5,
                GradientShape::Radial => at.length() * 2.0,
                GradientShape::Angular => turns_from_top(at),
                GradientShape::Square => at.x().abs().max(at.y().abs()) * 2.0,
                GradientShape::Diamond => at.abs().dot([2.0; 2]),
            };
            Ok(vec![value.saturate()])
        }),
    },
    NodeDef {
        name: "Checker",
        category: "Pattern",
        help: "A chequerboard of 0 and 1. The top left square is 0.",
        aliases: &["checker texture", "checkerboard", "chequer", "chessboard"],
        fields: &[UV, pair("count", &[8.0], "Squares across and down.").slider(1.0, 32.0)],
        outputs: NUMBER_OUT,
        body: Body::Build(|node| {
            let square = (node.input("uv").fract() * node.input("count")).floor();
            Ok(vec![(square.dot([0.5; 2])).fract() * 2.0])
        }),
    },
    NodeDef {
        name: "Bricks",
        category: "Pattern",
        help: "A wall or a tiled floor. `height` is 0 in the joints and 1 on the bricks; `random` is a colour for \
               each brick, and `local` a UV across it.",
        aliases: &[
            "brick texture",
            "brick generator",
            "tiles (stagger: 0)",
            "grid (stagger: 0)",
            "wall",
            "stone wall",
            "masonry",
            "planks",
        ],
        fields: &[
            UV,
            pair("count", &[4.0, 8.0], "Bricks across, and rows. It is rounded.").slider(1.0, 32.0),
            Field::number("stagger", 0.5, "How far every second row is shifted, in bricks.").slider(0.0, 1.0),
            GAP,
            BEVEL,
            SEED,
        ],
        outputs: TILE_OUTPUTS,
        body: Body::Build(|node| {
            let count = whole(node.input("count"));
            let at = node.input("uv").fract() * count;
            let at = at + ((at.y().floor() * 0.5).fract() * 2.0 * node.input("stagger")).join(0.0);
            let to_sides = (0.5 - (at.fract() - 0.5).abs()) * (count.y() / count);
            Ok(tile(node, to_sides.x().min(to_sides.y()), random(at.floor(), count, seed(node)), at.fract()))
        }),
    },
    NodeDef {
        name: "Hexagons",
        category: "Pattern",
        help: "A honeycomb, with the outputs of `Bricks`. The cells are regular at about 7 across to 8 rows.",
        aliases: &["beehive", "honeycomb", "hex grid"],
        fields: &[
            UV,
            pair("count", &[7.0, 8.0], "Cells across, and rows. Rows are rounded to an even number.").slider(1.0, 32.0),
            GAP,
            BEVEL,
            SEED,
        ],
        outputs: TILE_OUTPUTS,
        body: Body::Build(hexagons),
    },
    NodeDef {
        name: "Shape",
        category: "Pattern",
        help: "1 inside a shape and 0 outside. `distance` is from its edge, and below 0 inside: good for a glow.",
        aliases: &[
            "circle",
            "ellipse",
            "disc",
            "dots",
            "rectangle (shape: Box)",
            "square (shape: Box)",
            "box (shape: Box)",
            "rounded rectangle (shape: Box, rounding: 0.1)",
            "polygon (shape: Polygon)",
            "star (shape: Star)",
            "ring (outline: 0.05)",
        ],
        fields: &[
            UV,
            Field::choice::<Outline>("shape", "Which shape."),
            pair("size", &[0.8], "Width and height.").slider(0.0, 1.0),
            Field::whole("sides", 5, 3, 64, "Of a polygon, or the points of a star."),
            Field::number("inner", 0.45, "How deep a star's notches reach, as a part of its radius.").slider(0.0, 1.0),
            Field::number("rounding", 0.0, "The radius of the corners.").slider(0.0, 0.5),
            Field::optional("outline", PortType::Number, "filled", "Draws only a line this wide.").slider(0.0, 0.2),
            Field::number("softness", 0.01, "The width of the blurred edge.").slider(0.0, 0.5),
            ANGLE,
            CENTER,
            REPEAT,
        ],
        outputs: &[Port::new("mask", PortType::Number), Port::new("distance", PortType::Number)],
        body: Body::Build(shape),
    },
];

/// Stands in for an edge's width of 0, by which one cannot divide.
const SHARPEST: f64 = 1e-6;

/// For a vector in UV space, where V points down.
pub(crate) fn turns_from_top(away: Expr<'_>) -> Expr<'_> {
    (-away.x()).atan2(away.y()) / TAU + 0.5
}

fn centred<'a>(node: &Build<'a>) -> Expr<'a> {
    let uv = if node.flag("repeat") { node.input("uv").fract() } else { node.input("uv") };
    (uv - node.input("center")).rotate(node.input("angle") / -360.0)
}

fn tile<'a>(node: &Build<'a>, to_edge: Expr<'a>, random: Expr<'a>, local: Expr<'a>) -> Vec<Expr<'a>> {
    let height = ((to_edge - node.input("gap") * 0.5) / node.input("bevel").max(SHARPEST)).saturate();
    vec![height, random.with_alpha(1.0), local]
}

/// A honeycomb is two square grids, each two rows tall, one shifted by half a cell.
fn hexagons<'a>(node: &Build<'a>) -> Built<'a> {
    let root_three = 3.0_f64.sqrt();
    let period = whole(node.input("count") * [1.0, 0.5]);
    let at = node.input("uv") * period;
    let [even, odd] = [0.0, 0.5].map(|shift| ((at + shift).fract() - 0.5) * [1.0, root_three]);
    let is_odd = odd.dot(odd).less(even.dot(even));
    let away = is_odd.select(odd, even);
    let from_middle = away.x().abs().max(away.abs().dot([0.5, root_three / 2.0]));
    let random = random((at + is_odd * 0.5).floor(), period, seed(node).join(is_odd));
    Ok(tile(node, (0.5 - from_middle) * (2.0 / root_three), random, away * [1.0, root_three / 2.0] + 0.5))
}

fn shape<'a>(node: &Build<'a>) -> Built<'a> {
    let (at, half) = (centred(node), node.input("size").max(SHARPEST) * 0.5);
    let radius = half.x().min(half.y());
    let (round, rounding) = (at * (radius / half), node.input("rounding").min(radius));
    let sides = node.slot(node.whole("sides") as f64);
    let distance = match node.choice("shape") {
        Outline::Circle => round.length() - radius,
        Outline::Box => {
            let beyond = at.abs() - half + rounding;
            beyond.max(0.0).length() + beyond.x().max(beyond.y()).min(0.0) - rounding
        }
        Outline::Polygon => star(round, sides, radius - rounding, (PI / sides).cos()) - rounding,
        Outline::Star => star(round, sides, radius - rounding, node.input("inner")) - rounding,
    };
    let distance = node.optional("outline").map_or(distance, |width| distance.abs() - width * 0.5);
    Ok(vec![smooth(0.5 - distance / node.input("softness").max(SHARPEST)), distance])
}

/// The signed distance from a star with one point at the top.
fn star<'a>(at: Expr<'a>, points: Expr<'a>, radius: Expr<'a>, inner: Expr<'a>) -> Expr<'a> {
    // By symmetry only the edge from one point, laid along X, to the next notch matters.
    let turns = ((turns_from_top(at) * points + 0.5).fract() - 0.5).abs() / points;
    let from_point = at.length().join(0.0).rotate(turns) - radius.join(0.0);
    let edge = (radius * inner).join(0.0).rotate(0.5 / points) - radius.join(0.0);
    let distance = (from_point - edge * (from_point.dot(edge) / edge.dot(edge)).saturate()).length();
    (edge.x() * from_point.y() - edge.y() * from_point.x()).select(-distance, distance)
}
