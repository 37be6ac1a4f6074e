//! Evaluating a program at scattered points, each with its own UVs, view, colours and backdrop.

use std::sync::Arc;

use fourpass_graph::ir::{Builder, Expr, Input, Op, Program, Val};
use fourpass_image::Texture;
use fourpass_render::Scene;
use fourpass_render::cpu::{Grid, evaluate};

use crate::tuning::analyse::SCATTERED_SECONDS;

/// Four numbers in 0..1, different for each column of a [`grid`] and each `salt`.
pub fn random(ir: &Builder, salt: u32) -> Expr<'_> {
    ir.input(Input::Uv(0)).x().join(f64::from(salt)).hash()
}

/// The row of a [`grid`], from 0.
pub fn row(ir: &Builder) -> Expr<'_> {
    ir.input(Input::Uv(0)).y().floor()
}

/// A grid whose UV counts columns from `first`, and rows.
pub fn grid(first: u32, columns: u32, rows: u32) -> Grid {
    Grid { uv: [first.into(), 0.0, (first + columns).into(), rows.into()], width: columns, height: rows }
}

/// Evaluates expressions of a builder that is still in use.
pub fn values(roots: &[Expr], textures: &[Arc<Texture>], scene: &Scene, grid: Grid) -> Vec<Vec<f32>> {
    let Some(first) = roots.first() else { return Vec::new() };
    let vals: Vec<_> = roots.iter().map(|root| root.val()).collect();
    // A copy, because other threads may take a turn with the builder while this one waits for them.
    let program = first.ir().program().clone();
    evaluate(&program, &vals, textures, scene, grid)
}

/// How the inputs of a program are spread over the columns of a [`grid`].
#[derive(Clone, Copy)]
pub struct Scatter<'a> {
    /// Left, top, right, bottom.
    pub uv: [f64; 4],
    /// UVs lie at the centres of this many texels to a unit.
    pub texels: Option<[f64; 2]>,
    /// Whether each point has its own time, rather than the scene's.
    pub own_time: bool,
    /// Whether this component of a colour or light varies. If not, it is neutral.
    pub varies: &'a dyn Fn(Input, usize) -> bool,
}

impl Scatter<'_> {
    /// Copies `roots` into `ir` with every input scattered. Texture reads then use their top level.
    pub fn copy<'b>(&self, ir: &'b Builder, program: &Program, roots: &[Val]) -> Vec<Expr<'b>> {
        ir.copy(program, roots, |val, _| match program[val].op {
            Op::Input(input) => self.input(ir, input),
            _ => None,
        })
    }

    pub fn input<'b>(&self, ir: &'b Builder, input: Input) -> Option<Expr<'b>> {
        let [left, top, right, bottom] = self.uv;
        let uv = |salt| {
            let uv = random(ir, salt).xy() * [right - left, bottom - top] + [left, top];
            self.texels.map_or(uv, |texels| ((uv * texels).floor() + 0.5) / texels)
        };
        let position = || (random(ir, 10).rgb() - 0.5) * 128.0 + [64.0, 0.0, 0.0];
        let color = |salt| {
            let part = |i| if (self.varies)(input, i) { random(ir, salt).at(i) } else { ir.constant(1.0) };
            ir.concat(&(0..input.width()).map(part).collect::<Vec<_>>())
        };
        Some(match input {
            Input::Time | Input::EntityTime if self.own_time => random(ir, 9).x() * SCATTERED_SECONDS,
            Input::Uv(set) => uv(set.into()),
            Input::LightmapUv => random(ir, 4).xy(),
            Input::ScreenUv => random(ir, 5).xy(),
            Input::Position | Input::LocalPosition => position(),
            Input::Normal | Input::LocalNormal => {
                // Adding the direction to the eye spreads normals as they are spread over a sphere's picture.
                let to_eye = (ir.input(Input::Eye) - position()).normalize();
                ((random(ir, 11).rgb() - 0.5).normalize() * 0.98 + to_eye).normalize()
            }
            Input::Backdrop => random(ir, 12).with_alpha(1.0),
            Input::VertexColor => color(13),
            Input::EntityColor => color(14),
            Input::TeamColor => color(15),
            Input::Lightmap => color(16),
            Input::VertexLight => color(17),
            _ => return None,
        })
    }
}
