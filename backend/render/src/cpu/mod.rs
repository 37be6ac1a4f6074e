//! The CPU renderer: SIMD by run-time dispatch, on all cores, with no compile step to wait for.

mod fragments;
mod machine;
mod maths;
mod model;
mod plan;
mod raster;
mod reuse;
mod sample;
mod sums;
mod tape;

use std::borrow::Cow;
use std::sync::Arc;

use fourpass_graph::ir::{Program, Val};
use fourpass_image::{DrawRows, STRIP_ROWS, Texture};
use image::RgbaImage;
use rayon::prelude::*;

use crate::lower::{Frame, Lowered, Runner, Values};
use crate::{Material, Scene};
use machine::{Machine, SPAN};
pub use model::ModelRenderer;
use plan::Plan;
use raster::Raster;
use reuse::Reuse;
use tape::Tape;

/// Points in a piece of work for one thread.
const TASK: usize = 8 * SPAN;
/// Points times steps below which handing work to other threads costs more than it saves.
const WORTH_THREADS: usize = 1 << 21;

/// Samples at the centres of `width` by `height` cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Left, top, right, bottom.
    pub uv: [f64; 4],
    pub width: u32,
    pub height: u32,
}

impl Grid {
    /// Over the unit UV square.
    pub fn unit(width: u32, height: u32) -> Self {
        Self { uv: [0.0, 0.0, 1.0, 1.0], width, height }
    }
}

/// The material on the scene's mesh, over its backdrop. The picture is opaque.
pub fn render(material: &Material, scene: &Scene, width: u32, height: u32) -> RgbaImage {
    render_by_rows(material, scene, [width, height], |draw| whole(width, height, draw))
}

/// The same for `take`, which has the rows drawn as it needs them.
pub fn render_by_rows<T>(material: &Material, scene: &Scene, size: [u32; 2], take: impl FnOnce(DrawRows) -> T) -> T {
    const { assert!(STRIP_ROWS.is_multiple_of(raster::BAND)) };
    let lowered = shows(material, size).then(|| Lowered::picture(material, scene, size, Runner::Cpu));
    let raster = lowered.as_ref().map(|lowered| Raster::new(lowered, &material.surface));
    let planned = raster.as_ref().map(|raster| (raster, raster.plan()));
    take(&|top, rows| {
        scene.backdrop.fill(size, top, rows);
        if let Some((raster, plan)) = &planned {
            raster.draw(plan, top, rows, &mut []);
        }
    })
}

/// Draws one picture after another, and spares the work that they have in common. It keeps up to 128 MiB for that.
#[derive(Default)]
pub struct MaterialRenderer(Reuse);

impl MaterialRenderer {
    /// The same picture as [`render`] gives.
    pub fn render(&mut self, material: &Material, scene: &Scene, width: u32, height: u32) -> RgbaImage {
        let mut picture = scene.backdrop.picture(width, height);
        if shows(material, [width, height]) {
            let lowered = Lowered::picture(material, scene, [width, height], Runner::Cpu);
            let raster = Raster::new(&lowered, &material.surface);
            let mut plan = raster.plan();
            // A panic in the middle must not leave half of the values behind.
            let mut reuse = std::mem::take(&mut self.0);
            let shelves = reuse.adapt(&mut plan, &raster);
            raster.draw(&plan, 0, &mut picture, shelves);
            self.0 = reuse;
        }
        picture
    }
}

fn shows(material: &Material, size: [u32; 2]) -> bool {
    material.surface.color_write && !size.contains(&0)
}

/// `color` and `alpha` over the unit UV square. Other inputs are as on the quad.
pub fn bake(material: &Material, scene: &Scene, width: u32, height: u32) -> RgbaImage {
    bake_by_rows(material, scene, [width, height], |draw| whole(width, height, draw))
}

/// The same for `take`, which has the rows drawn as it needs them.
pub fn bake_by_rows<T>(material: &Material, scene: &Scene, size: [u32; 2], take: impl FnOnce(DrawRows) -> T) -> T {
    let lowered = Lowered::bake(material, scene, size, Runner::Cpu);
    let values = lowered.uniforms();
    let tape = Tape::new(&Plan::for_colors(&lowered, &lowered.outputs[..4], &values), &values, &lowered.frame.textures);
    take(&|top, rows| {
        let (start, pixels) = (top * size[0] as usize, rows.as_chunks_mut::<4>().0);
        in_tasks(&tape, pixels.len(), pixels.chunks_mut(TASK).collect(), |machine, first, pixels| {
            for (index, span) in pixels.chunks_mut(SPAN).enumerate() {
                machine.fill_grid(start + first + index * SPAN, span.len(), size);
                machine.run(span.len());
                span.copy_from_slice(&machine.packed(span.len())[..span.len()]);
            }
        });
    })
}

fn whole(width: u32, height: u32, draw: DrawRows) -> RgbaImage {
    let mut picture = RgbaImage::new(width, height);
    draw(0, &mut picture);
    picture
}

/// One row-major plane of unclamped values for each component of each root.
///
/// Inputs are as on the quad, continued beyond its edges and with a vertex at every sample, so `PerVertex` changes
/// nothing. The camera, clocks, light and colours are the scene's. Mip levels suit the grid's spacing.
pub fn evaluate(
    program: &Program,
    roots: &[Val],
    textures: &[Arc<Texture>],
    scene: &Scene,
    grid: Grid,
) -> Vec<Vec<f32>> {
    let lowered = on_grid(program, roots, textures, scene, grid);
    let plan = Plan::exact(&lowered, &lowered.outputs);
    grid_planes(&Tape::new(&plan, &lowered.uniforms(), textures), grid)
}

/// Evaluates several programs together, again and again. They are lowered once, and what they have in common is worked
/// out once.
pub struct Evaluator {
    lowered: Lowered<'static>,
    plan: Plan,
}

impl Evaluator {
    pub fn new(programs: &[Values]) -> Self {
        let lowered = Lowered::for_many_grids(programs);
        Self { plan: Plan::exact(&lowered, &lowered.outputs), lowered }
    }

    /// What [`evaluate`] gives for each of the programs, one after another.
    pub fn evaluate(&self, scene: &Scene, grid: Grid) -> Vec<Vec<f32>> {
        let frame = Frame {
            scene: Cow::Borrowed(scene),
            size: [grid.width, grid.height],
            uv: grid.uv,
            ..self.lowered.frame.borrowed()
        };
        grid_planes(&Tape::new(&self.plan, &self.lowered.uniforms_in(&frame), &frame.textures), grid)
    }
}

fn grid_planes(tape: &Tape, Grid { width, height, .. }: Grid) -> Vec<Vec<f32>> {
    planes(tape, width as usize * height as usize, |machine, first, count| {
        machine.fill_grid(first, count, [width, height])
    })
}

fn on_grid<'a>(
    program: &Program,
    roots: &[Val],
    textures: &'a [Arc<Texture>],
    scene: &'a Scene,
    grid: Grid,
) -> Lowered<'a> {
    let size = [grid.width, grid.height];
    let frame = Frame {
        params: program.params.clone(),
        textures: textures.into(),
        scene: Cow::Borrowed(scene),
        size,
        uv: grid.uv,
    };
    Lowered::grid(program, roots, frame, Runner::Cpu)
}

/// Each output of the tape at `count` points. `fill` sets the sources of a span, given its first point and length.
fn planes(tape: &Tape, count: usize, fill: impl Fn(&mut Machine, usize, usize) + Sync) -> Vec<Vec<f32>> {
    let mut planes: Vec<_> = tape.outputs.iter().map(|_| vec![0.0; count]).collect();
    let mut tasks: Vec<Vec<&mut [f32]>> = (0..count.div_ceil(TASK)).map(|_| Vec::new()).collect();
    for plane in &mut planes {
        tasks.iter_mut().zip(plane.chunks_mut(TASK)).for_each(|(task, piece)| task.push(piece));
    }
    in_tasks(tape, count, tasks, |machine, first, mut pieces| {
        let length = TASK.min(count - first);
        for start in (0..length).step_by(SPAN) {
            let points = SPAN.min(length - start);
            fill(machine, first + start, points);
            machine.run(points);
            for (piece, &output) in pieces.iter_mut().zip(&tape.outputs) {
                piece[start..][..points].copy_from_slice(&machine.register(output)[..points]);
            }
        }
    });
    planes
}

/// Does each task, which covers [`TASK`] of `count` points, given its first point.
fn in_tasks<T: Send>(tape: &Tape, count: usize, tasks: Vec<T>, work: impl Fn(&mut Machine, usize, T) + Sync) {
    if tasks.len() < 2 || count.saturating_mul(tape.cost) < WORTH_THREADS {
        let mut machine = Machine::new(tape, count);
        tasks.into_iter().enumerate().for_each(|(index, task)| work(&mut machine, index * TASK, task));
    } else {
        let each = |machine: &mut Machine, (index, task)| work(machine, index * TASK, task);
        tasks.into_par_iter().enumerate().for_each_init(|| Machine::new(tape, count), each);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;
    use fourpass_graph::ir::{Builder, Input, Sampler, TextureId, Wrap};

    use super::*;

    /// Every other test runs only the best instruction set of its machine.
    #[test]
    fn lesser_instruction_sets_give_the_same_numbers() {
        let ir = Builder::new();
        let (uv, sampler) =
            (ir.input(Input::Uv(0)), Sampler { wrap: [Wrap::Repeat, Wrap::Border], ..Sampler::default() });
        let roots = [
            uv.sample(TextureId(0), sampler, 0.0, 0.0),
            (uv * uv).rotate(0.1).sample(TextureId(0), sampler, uv.x(), 0.0),
            (uv * 7.0).hash(),
            uv.sin().join(uv.x().atan2(uv.y())).join(uv.x().pow(uv.y())),
            uv.fract().mix(uv.sqrt(), 1.0 / uv.y()).saturate().join(uv.log2().min(uv.exp2())),
        ];
        let (roots, scene, grid) =
            (roots.map(|it| it.val()), Scene::default(), Grid { uv: [-1.3, -0.2, 2.1, 1.1], width: 150, height: 9 });
        let layer = |seed: u32| {
            RgbaImage::from_fn(40, 24, |x, y| image::Rgba(((x * 0x031D_2F07) ^ (y * 0x0735_9D41) ^ seed).to_le_bytes()))
        };
        let (program, textures) = (ir.finish(), [Arc::new(Texture::new([layer(0), layer(0x5555_5555)]))]);
        let best = evaluate(&program, &roots, &textures, &scene, grid).concat();
        let lowered = on_grid(&program, &roots, &textures, &scene, grid);
        let tape = Tape::new(&Plan::exact(&lowered, &lowered.outputs), &lowered.uniforms(), &textures);
        #[cfg(target_arch = "x86_64")]
        let between = [Level::new().as_sse4_2().map(Level::Sse4_2), Level::new().as_avx2().map(Level::Avx2)];
        #[cfg(not(target_arch = "x86_64"))]
        let between = [None];
        for level in between.into_iter().flatten().chain([Level::baseline()]) {
            let planes = planes(&tape, 150 * 9, |machine, first, count| {
                machine.level = level;
                machine.fill_grid(first, count, [150, 9]);
            });
            let is_near = |(got, best): (&f32, &f32)| (got - best).abs() < 2e-3;
            assert_eq!(planes.concat().iter().zip(&best).position(|pair| !is_near(pair)), None, "{level:?}");
        }
    }
}
