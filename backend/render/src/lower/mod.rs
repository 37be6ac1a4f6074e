//! The one lowering that both devices run: a program as steps on single numbers.
//!
//! Steps that hold for a whole frame are worked out once, on the CPU, in `f64`. What is left is evaluated in
//! `f32` at each vertex or each pixel. Wrapping and the mip level are steps too, so both devices choose alike.

mod slopes;
mod steps;
mod translate;

use std::borrow::Cow;
use std::sync::Arc;

use fourpass_graph::ir::{Binary, Builder, Input, Output, Param, Program, Random, Sampler, TextureId, Unary, Val};
use fourpass_graph::surface::BlendState;
use fourpass_image::Texture;
use indexmap::IndexMap;

use crate::{Camera, Material, Mesh, Scene, Shading, shade, sky, texture};
use steps::Steps;
pub use translate::stages;
use translate::{Known, Translator};

/// An index into [`Lowered::steps`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

impl Id {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A number from outside the program that holds for a whole frame. The `u8` picks a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Slot(u32, u8),
    Scene(Input, u8),
    /// Width, height, layers or mip levels.
    TextureSize(TextureId, u8),
    /// 1 over the picture's width or height.
    PixelSize(u8),
    /// The left, top, right or bottom of a grid's UVs.
    GridEdge(u8),
}

/// A number that the device provides at each vertex or pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A component of what the mesh stores at a vertex.
    Attribute(Input, u8),
    /// A vertex step, interpolated.
    Varying(Id),
    /// How much a varying changes to the next pixel, to the right (0) or down (1).
    Slope(Id, u8),
    /// The pixel's centre, in 0..1 across (0) or down (1) the picture.
    Screen(u8),
    /// A channel of the frame buffer. Only the CPU blends this way.
    Destination(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The bits of an `f64`.
    Const(u64),
    Given(Given),
    Source(Source),
    Unary(Unary),
    Binary(Binary),
    Mix,
    Clamp,
    Select,
    /// Gives four numbers from four whole ones.
    Hash,
    /// Gives four numbers from a point of four. Those past its widths are unused.
    Random(Random),
    /// Gives four numbers from (u, v, layer, level). All are in range: u and v in 0..1, or -1..2 with a border.
    Sample(TextureId, Sampler),
    /// One of the four numbers that its operand gives.
    Part(u8),
}

/// How often a step's value can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Constant,
    Frame,
    /// Once a frame, and with the clock, so it may grow large.
    Clock,
    Point,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub kind: Kind,
    args: [Id; 4],
    pub pace: Pace,
}

impl Step {
    #[inline]
    pub fn args(&self) -> &[Id] {
        &self.args[..self.kind.arity()]
    }
}

impl Kind {
    #[inline]
    fn arity(self) -> usize {
        match self {
            Self::Const(_) | Self::Given(_) | Self::Source(_) => 0,
            Self::Unary(_) | Self::Part(_) => 1,
            Self::Binary(_) => 2,
            Self::Mix | Self::Clamp | Self::Select => 3,
            Self::Hash | Self::Random(_) | Self::Sample(..) => 4,
        }
    }

    /// The result of an arithmetic step.
    fn evaluate(self, [a, b, c, _]: [f64; 4]) -> f64 {
        match self {
            Self::Const(bits) => f64::from_bits(bits),
            Self::Unary(op) => op.apply(a),
            Self::Binary(op) => op.apply(a, b),
            Self::Mix => a + (b - a) * c,
            Self::Clamp => Binary::Min.apply(Binary::Max.apply(a, b), c),
            Self::Select if a > 0.0 => b,
            Self::Select => c,
            _ => 0.0,
        }
    }
}

/// What a frame's [`Given`] numbers come from.
#[derive(Clone, Debug)]
pub struct Frame<'a> {
    pub params: Arc<Vec<Param>>,
    pub textures: Cow<'a, [Arc<Texture>]>,
    pub scene: Cow<'a, Scene>,
    pub size: [u32; 2],
    /// What a grid covers: left, top, right, bottom.
    pub uv: [f64; 4],
}

const UNIT_SQUARE: [f64; 4] = [0.0, 0.0, 1.0, 1.0];

/// Some values of a program.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub program: &'a Program,
    pub roots: &'a [Val],
    pub textures: &'a [Arc<Texture>],
}

impl Frame<'_> {
    pub(crate) fn borrowed(&self) -> Frame<'_> {
        let (textures, scene) = (Cow::Borrowed(&*self.textures), Cow::Borrowed(&*self.scene));
        Frame { params: self.params.clone(), textures, scene, size: self.size, uv: self.uv }
    }

    fn given(&self, given: Given) -> f64 {
        match given {
            Given::Slot(slot, part) => self.params[slot as usize].value.at(part.into()),
            Given::Scene(input, part) => self.scene.input(input).at(part.into()),
            Given::TextureSize(id, part) => {
                let texture = texture(&self.textures, id);
                let (width, height) = texture.size();
                [width.into(), height.into(), texture.layers() as f64, texture.levels() as f64][usize::from(part)]
            }
            Given::PixelSize(axis) => 1.0 / f64::from(self.size[usize::from(axis)]),
            Given::GridEdge(edge) => self.uv[usize::from(edge)],
        }
    }
}

/// Who runs the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// Values are put in and folded, and the frame-buffer blend is among the steps.
    Cpu,
    /// The steps do not depend on any value, image or picture size.
    Gpu,
}

#[derive(Clone, Debug)]
pub struct Lowered<'a> {
    /// Each after its operands.
    pub steps: Vec<Step>,
    /// The vertex steps that give the position. `None` when there is no mesh and every pixel is drawn.
    pub position: Option<[Id; 3]>,
    /// For a picture: red, green, blue and alpha in 0..1, then 1 if the pixel is kept.
    pub outputs: Vec<Id>,
    /// The blend that is left for the device to do.
    pub blend: BlendState,
    pub frame: Frame<'a>,
}

impl std::ops::Index<Id> for Lowered<'_> {
    type Output = Step;

    #[inline]
    fn index(&self, id: Id) -> &Step {
        &self.steps[id.index()]
    }
}

impl<'a> Lowered<'a> {
    /// The lit material on the scene's mesh.
    pub fn picture(material: &Material, scene: &'a Scene, size: [u32; 2], runner: Runner) -> Self {
        let is_cpu = runner == Runner::Cpu;
        let shading = Shading { specialise: is_cpu, blends: is_cpu, ..Shading::default() };
        let behind = || Arc::new(Texture::new([scene.backdrop.picture(size[0], size[1])]));
        Self::on_mesh(material, Cow::Borrowed(scene), size, shading, runner, behind).0
    }

    /// The lit material on any mesh, in steps that serve for every [scene](Self::in_scene) with the same light and
    /// environment. Also returns the texture that has to hold the picture so far, if it reads that.
    pub(crate) fn for_many_pictures(material: &Material, scene: &Scene, runner: Runner) -> (Self, Option<TextureId>) {
        let is_cpu = runner == Runner::Cpu;
        let shading = Shading { specialise: is_cpu, blends: is_cpu, reads_frame_buffer: is_cpu, ..Shading::default() };
        let behind = || texture(&[], TextureId(0)).clone();
        // The GPU's way of translating puts no values in.
        Self::on_mesh(material, Cow::Owned(scene.clone()), [1; 2], shading, Runner::Gpu, behind)
    }

    /// The same steps, with the values of another scene.
    pub(crate) fn in_scene<'b>(&'b self, scene: &'b Scene, size: [u32; 2]) -> Lowered<'b> {
        let Self { steps, position, outputs, blend, frame } = self;
        let frame = Frame { scene: Cow::Borrowed(scene), size, ..frame.borrowed() };
        Lowered { steps: steps.clone(), position: *position, outputs: outputs.clone(), blend: *blend, frame }
    }

    fn on_mesh(
        material: &Material,
        scene: Cow<'a, Scene>,
        size: [u32; 2],
        shading: Shading,
        runner: Runner,
        behind: impl FnOnce() -> Arc<Texture>,
    ) -> (Self, Option<TextureId>) {
        let shading = Shading { lights_scene: scene.light.lights_scene, ..shading };
        let shaded = shade(&material.program, &material.surface, shading);
        let program = &shaded.program;
        let own = (0..shaded.environment.0).map(|id| texture(&material.textures, TextureId(id)).clone());
        let mut textures: Vec<_> = own.collect();
        let live = program.live_textures();
        let unused = || texture(&[], TextureId(0)).clone();
        let environment = || scene.environment.clone().unwrap_or_else(|| sky::SKY.clone());
        let backdrop = live.contains(&shaded.backdrop).then_some(shaded.backdrop);
        textures.push(if live.contains(&shaded.environment) { environment() } else { unused() });
        textures.push(if backdrop.is_some() { behind() } else { unused() });

        let mut roots: Vec<_> = [Output::Color, Output::Alpha].iter().filter_map(|&it| program.output(it)).collect();
        roots.push(shaded.kept);
        roots.extend(program.output(Output::VertexOffset));
        let (program, roots) = expanded(program, &roots);
        let frame =
            Frame { params: params_on(&program, &scene.mesh), textures: textures.into(), scene, size, uv: UNIT_SQUARE };
        let mut steps = Steps::for_program(&program);
        let mut translator = Translator::new(&program, Known::for_runner(runner, &frame), &mut steps);
        let (position, outputs) = translator.on_mesh(&roots[..3], roots.get(3).copied());
        (Self { steps: steps.list, position: Some(position), outputs, blend: shaded.blend, frame }, backdrop)
    }

    /// `color` and `alpha` over the unit UV square.
    pub fn bake(material: &'a Material, scene: &Scene, size: [u32; 2], runner: Runner) -> Self {
        let ir = Builder::like(&material.program);
        let (outputs, roots): (Vec<_>, Vec<_>) =
            material.program.outputs().filter(|(output, _)| matches!(output, Output::Color | Output::Alpha)).unzip();
        let copies = ir.copy(&material.program, &roots, |val, args| ir.expand(material.program[val].op, args));
        let output = |wanted, unset: f64| {
            outputs.iter().position(|&it| it == wanted).map_or_else(|| ir.constant(unset), |index| copies[index])
        };
        let roots = [output(Output::Color, 0.0).rgb(), output(Output::Alpha, 1.0), ir.constant(1.0)];
        let roots = roots.map(|root| root.saturate().val());
        let scene = Cow::Owned(Scene { camera: Camera::QUAD, ..scene.clone() });
        let frame = Frame {
            params: material.program.params.clone(),
            textures: (&material.textures).into(),
            scene,
            size,
            uv: UNIT_SQUARE,
        };
        Self::grid(&ir.finish(), &roots, frame, runner)
    }

    /// Every component of `roots` over the frame's rectangle of UVs.
    pub(crate) fn grid(program: &Program, roots: &[Val], frame: Frame<'a>, runner: Runner) -> Self {
        let (program, roots) = expanded(program, roots);
        let mut steps = Steps::for_program(&program);
        let outputs = Translator::new(&program, Known::for_runner(runner, &frame), &mut steps).on_grid(&roots);
        Self { steps: steps.list, position: None, outputs, blend: BlendState::OPAQUE, frame }
    }

    /// The same for several programs, in steps that serve for any scene and grid. Equal steps of theirs merge.
    pub(crate) fn for_many_grids(programs: &[Values]) -> Self {
        let frame = |params, textures| Frame {
            params,
            textures,
            scene: Cow::Owned(Scene::default()),
            size: [1; 2],
            uv: UNIT_SQUARE,
        };
        let (mut steps, mut outputs, mut shared) =
            (Steps::for_program(programs[0].program), Vec::new(), IndexMap::new());
        for &Values { program, roots, textures } in programs {
            let (program, roots) = expanded(program, roots);
            let own = frame(program.params.clone(), textures.to_vec().into());
            let translator = Translator::new(&program, Known::Material(&own), &mut steps);
            outputs.extend(translator.sharing_textures(&mut shared).on_grid(&roots));
        }
        let frame = frame(Arc::default(), shared.into_values().collect());
        Self { steps: steps.list, position: None, outputs, blend: BlendState::OPAQUE, frame }
    }

    /// The value of each step that holds for the whole frame, and 0 for the others.
    pub fn uniforms(&self) -> Vec<f64> {
        self.uniforms_in(&self.frame)
    }

    pub(crate) fn uniforms_in(&self, frame: &Frame) -> Vec<f64> {
        let mut values: Vec<f64> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let args = |step: &Step| step.args.map(|arg| values.get(arg.index()).copied().unwrap_or_default());
            let value = match step.kind {
                _ if step.pace == Pace::Point => 0.0,
                Kind::Const(bits) => f64::from_bits(bits),
                Kind::Given(given) => frame.given(given),
                Kind::Part(part) => steps::part(self[step.args[0]].kind, args(&self[step.args[0]]), part),
                kind => kind.evaluate(args(step)),
            };
            values.push(value);
        }
        values
    }

    /// The steps that one stage evaluates at each point to get `roots`, in order.
    pub fn stage(&self, roots: &[Id]) -> Vec<Id> {
        let mut needed = vec![false; self.steps.len()];
        roots.iter().for_each(|root| needed[root.index()] = true);
        let mut stage = Vec::new();
        for (index, step) in self.steps.iter().enumerate().rev() {
            if needed[index] && step.pace == Pace::Point {
                step.args().iter().for_each(|arg| needed[arg.index()] = true);
                stage.push(Id(index as u32));
            }
        }
        stage.reverse();
        stage
    }

    /// The vertex steps that these pixel steps read, each once.
    pub fn varyings(&self, pixel_stage: &[Id]) -> Vec<Id> {
        let read = pixel_stage.iter().filter_map(|&id| match self[id].kind {
            Kind::Source(Source::Varying(vertex) | Source::Slope(vertex, _)) => Some(vertex),
            _ => None,
        });
        let mut varyings: Vec<_> = read.collect();
        varyings.sort_unstable();
        varyings.dedup();
        varyings
    }
}

/// The program's slots, with the one that follows the mesh filled in.
fn params_on(program: &Program, mesh: &Mesh) -> Arc<Vec<Param>> {
    let mut params = program.params.clone();
    if let Some(slot) = params.iter().position(|param| param.name.as_deref() == Some(Param::MESH_BOX)) {
        Arc::make_mut(&mut params)[slot].value = mesh.mesh_box().into();
    }
    params
}

/// The program in primitives, and where `roots` are in it.
fn expanded<'p>(program: &'p Program, roots: &[Val]) -> (Cow<'p, Program>, Vec<Val>) {
    if !program.insts().any(|(_, inst)| inst.op.is_whole()) {
        return (Cow::Borrowed(program), roots.to_vec());
    }
    let ir = Builder::like(program);
    let copies = ir.copy(program, roots, |val, args| ir.expand(program[val].op, args));
    let roots = copies.iter().map(|copy| copy.val()).collect();
    (Cow::Owned(ir.finish()), roots)
}
