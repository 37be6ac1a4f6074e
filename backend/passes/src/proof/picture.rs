//! Drawing two materials at the points of a shot, and closely round any one of them.
//!
//! The column of a grid picks the point. A close look has two rows of cells, in which the place within a cell picks a
//! neighbour of that point: first a texel apart, and then half a texel.

use std::sync::{Arc, OnceLock};

use fourpass_graph::ir::{Builder, Expr, Input, Op, Output, Program, Val};
use fourpass_graph::surface::Lighting;
use fourpass_image::Texture;
use fourpass_render::cpu::{Evaluator, Grid, evaluate};
use fourpass_render::lower::Values;
use fourpass_render::{Material, Scene};

use crate::analyse::scatter::{Scatter, Witness, grid, marked, random, row, with_views_expanded};
use crate::prepare::outputs::{Outputs, over_backdrop, to_stored};
use crate::tuning::proof::{CLOSE_SIDE, LANDMARK_TEXELS, NUDGE, NUDGE_DISTANCE, POINTS, ROAMING_DISTANCE};

/// Where the points of a shot lie, and what is drawn at them.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// Left, top, right, bottom.
    pub uv: [f64; 4],
    /// Whether meshes are known to keep within those.
    pub is_bounded: bool,
    /// The first [`POINTS`] lie at the centres of this many texels to a unit.
    pub texels: [f64; 2],
    /// How many more *roam*: they lie between the texels, and at the landmarks.
    pub roaming: u32,
    pub marked_uvs: &'a [[f64; 2]],
    pub marked_positions: &'a [[f64; 3]],
    pub varying: &'a [(Input, usize)],
    /// The outputs that are compared beside the frame buffer.
    pub extras: &'a [Output],
    /// Whether each point is seen in the middle of the screen.
    pub is_centred: bool,
    /// Whether the scene's light falls on the surface. If not, the light is neutral.
    pub is_lit: bool,
}

impl<'a> Setup<'a> {
    /// The first column of a shot. They come round again before `f32` is too coarse for a close look.
    pub fn first_column(&self, shot: usize) -> u32 {
        shot as u32 % 14 * (POINTS + self.roaming)
    }

    fn scatter<'b>(&self, ir: &'b Builder, is_close: bool) -> Scatter<'b>
    where
        'a: 'b,
    {
        let (cell, side) = (ir.input(Input::Uv(0)), CLOSE_SIDE as f64);
        let place_in_shot = (cell.x().floor() + 0.5).modulo(f64::from(POINTS + self.roaming));
        let roams = if self.roaming == 0 { ir.constant(0.0) } else { 1.0 - place_in_shot.less(f64::from(POINTS)) };
        let (step, is_fine, is_between_texels) = match is_close {
            true => ((cell.fract() * side).floor() - (side / 2.0).floor(), row(ir), roams * row(ir)),
            false => (ir.constant([0.0; 2]), ir.constant(0.0), roams),
        };

        let plain = Scatter::over(ir, self.uv);
        // Some stay right on their landmark, and the others reach for its edge.
        let draw = random(ir, 44);
        let scatter_round_mark =
            (draw.xy() - 0.5) * (draw.z() * 1.5 - 0.5).max(0.0).pow(2.0) * LANDMARK_TEXELS / self.texels;
        let uvs = plain.uvs.map(|uv| {
            let uv = roams.select(marked(uv, self.marked_uvs, 42) + scatter_round_mark, uv);
            let centre = ((uv * self.texels).floor() + 0.5) / self.texels;
            self.within_bounds(is_between_texels.select(uv, centre) + step * (1.0 - is_fine * 0.5) / self.texels)
        });
        let far = self.marked_positions;
        // The others lie round the quad, which is all on one side of the origin. Meshes and levels are not.
        let anywhere = (random(ir, 45).rgb() * 2.0 - 1.0) * ROAMING_DISTANCE;
        let position =
            roams.select(marked(anywhere, far, 43), plain.position) + step.join(step.x() - step.y()) * NUDGE_DISTANCE;
        let mut eye = roams.select(marked(plain.eye, &vec![[0.0; 3]; far.len()], 43), plain.eye);
        if self.is_centred {
            eye = position - ir.input(Input::CameraForward) * (position - eye).length();
        }
        Scatter { uvs, position, eye, time: None, nudge: step * NUDGE, varying: Some(self.varying) }
    }

    /// No further out than the centres of the outermost texels.
    fn within_bounds<'b>(&self, uv: Expr<'b>) -> Expr<'b> {
        let [left, top, right, bottom] = self.uv;
        let [across, down] = self.texels.map(|count| 0.5 / count);
        if self.is_bounded { uv.clamp([left + across, top + down], [right - across, bottom - down]) } else { uv }
    }

    /// The point in this column.
    pub fn witness(&self, scene: &Scene, column: u32) -> Witness {
        let ir = Builder::new();
        let Scatter { uvs, position, .. } = self.scatter(&ir, false);
        let roots: Vec<_> = uvs.into_iter().chain([position]).map(Expr::val).collect();
        let numbers = evaluate(&ir.finish(), &roots, &[], scene, grid(column, 1, 1)).concat();
        Witness {
            uvs: [0, 2, 4, 6].map(|first| [first, first + 1].map(|index| numbers[index].into())),
            position: [8, 9, 10].map(|index| numbers[index].into()),
            time: scene.time,
        }
    }
}

/// A material's frame buffer and extra outputs, three planes each.
pub struct Picture<'a> {
    program: Program,
    roots: Vec<Val>,
    textures: &'a [Arc<Texture>],
}

impl<'a> Picture<'a> {
    /// `program` is drawn in place of the material's own.
    pub fn new(program: &Program, material: &'a Material, setup: &Setup) -> Self {
        let whole = Builder::like(program);
        let facing_light = whole.input(Input::Normal).dot(whole.input(Input::LightDirection)).max(0.0);
        let light = whole.input(Input::AmbientColor) + whole.input(Input::LightColor) * facing_light;
        let is_light = |op| setup.is_lit && matches!(op, Op::Input(Input::Lightmap | Input::VertexLight));
        let outputs = Outputs::copy(&whole, program, |op| is_light(op).then_some(light));
        let takes_light = setup.is_lit && material.surface.lighting != Lighting::Unlit;
        let color = if takes_light { outputs.color().rgb() * light } else { outputs.color() };
        let color = outputs.get(Output::Emissive).map_or(color, |emissive| color + emissive);
        let extra = |&output: &Output| match outputs.get(output) {
            // One unit is one step.
            offset if output == Output::VertexOffset => offset.map_or(whole.constant(0.0), |offset| offset / 255.0),
            Some(value) => to_stored(output, value).saturate(),
            None => whole.constant(0.0),
        };
        let picture = over_backdrop(color, outputs.alpha(), &material.surface);
        let roots: Vec<_> =
            std::iter::once(picture).chain(setup.extras.iter().map(extra)).map(|plane| plane.rgb().val()).collect();
        let (program, roots) = with_views_expanded(whole.finish(), roots);
        Self { program, roots, textures: &material.textures }
    }

    fn scattered(&self, setup: &Setup, is_close: bool) -> Self {
        let ir = Builder::like(&self.program);
        let roots = setup.scatter(&ir, is_close).copy(&self.program, &self.roots).into_iter().map(Expr::val).collect();
        Self { program: ir.finish(), roots, textures: self.textures }
    }

    fn values(&self) -> Values<'_> {
        Values { program: &self.program, roots: &self.roots, textures: self.textures }
    }
}

/// The planes of the graph's picture, and those of the other.
pub type Planes = [Vec<Vec<f32>>; 2];

/// The graph and what is held against it, at the same points.
pub struct Pair<'a> {
    pub setup: Setup<'a>,
    pictures: &'a [Picture<'a>; 2],
    /// For a shot, and for a close look. Most pairs need no close look.
    evaluators: [OnceLock<Evaluator>; 2],
}

impl<'a> Pair<'a> {
    pub fn new(pictures: &'a [Picture<'a>; 2], setup: Setup<'a>) -> Self {
        Self { setup, pictures, evaluators: Default::default() }
    }

    fn draw(&self, scene: &Scene, grid: Grid, is_close: bool) -> Planes {
        let evaluator = self.evaluators[usize::from(is_close)].get_or_init(|| {
            let scattered = self.pictures.each_ref().map(|picture| picture.scattered(&self.setup, is_close));
            Evaluator::new(&scattered.each_ref().map(Picture::values))
        });
        let mut wanted = evaluator.evaluate(scene, grid);
        let got = wanted.split_off(wanted.len() / 2);
        [wanted, got]
    }

    pub fn shot(&self, scene: &Scene, first_column: u32, points: u32) -> Planes {
        self.draw(scene, grid(first_column, points, 1), false)
    }

    /// Two squares round the point in this column: the texels' centres, and then a finer one.
    pub fn close_look(&self, scene: &Scene, column: u32) -> Planes {
        let (left, side) = (f64::from(column), CLOSE_SIDE as u32);
        let squares = Grid { uv: [left, 0.0, left + 1.0, 2.0], width: side, height: 2 * side };
        self.draw(scene, squares, true)
    }
}
