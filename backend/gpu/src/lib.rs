//! Draws materials on the GPU or the CPU, whichever is asked for or quicker.
//!
//! The GPU is a headless wgpu device of our own, so compiling a pipeline never stalls a window.
//!
//! ```
//! use fourpass_gpu::{Device, Renderer};
//! use fourpass_render::{Backdrop, Material, Scene, Shape};
//!
//! let scene = Scene { backdrop: Backdrop::Color([0, 0, 255]), ..Scene::of(Shape::Sphere) };
//! let picture = Renderer::new(Device::Auto)?.render(&Material::default(), &scene, 64, 64)?;
//! assert_eq!([picture[(0, 0)].0, picture[(32, 32)].0], [[0, 0, 255, 255], [0, 0, 0, 255]]);
//! # Ok::<(), fourpass_graph::Diagnostic>(())
//! ```

mod adapters;
mod auto;
mod draw;
mod gpu;
mod model;
mod pipeline;
mod uploads;

use fourpass_graph::{Diagnostic, choices};
use fourpass_image::DrawRows;
use fourpass_render::lower::{Lowered, Runner};
use fourpass_render::{Material, Model, Scene, cpu};
use image::RgbaImage;

pub use adapters::best_adapter;
use auto::Auto;
use gpu::{Adapters, Gpu};
use model::ModelJob;

choices! {
    pub enum Device {
        /// Whichever is quicker. It never waits for the GPU.
        Auto,
        /// Any wgpu adapter, software ones too. What the adapter cannot hold is drawn on the CPU.
        Gpu,
        Cpu,
    }
}

/// Keep one: it caches pipelines by their text, and textures and meshes by identity.
pub struct Renderer {
    backend: Backend,
    materials_on_cpu: cpu::MaterialRenderer,
    models_on_cpu: cpu::ModelRenderer,
}

enum Backend {
    Cpu,
    Gpu(Box<Gpu>),
    Auto(Box<Auto>),
}

/// One picture to draw.
#[derive(Clone, Copy)]
struct Job<'a> {
    material: &'a Material,
    scene: &'a Scene,
    size: [u32; 2],
    is_bake: bool,
}

impl<'a> Job<'a> {
    fn on_cpu(self) -> RgbaImage {
        let draw = if self.is_bake { cpu::bake } else { cpu::render };
        draw(self.material, self.scene, self.size[0], self.size[1])
    }

    /// The same, with what the last picture has left.
    fn after_others(self, renderer: &mut cpu::MaterialRenderer) -> RgbaImage {
        if self.is_bake {
            self.on_cpu()
        } else {
            renderer.render(self.material, self.scene, self.size[0], self.size[1])
        }
    }

    fn lowered(self) -> Lowered<'a> {
        match self.is_bake {
            true => Lowered::bake(self.material, self.scene, self.size, Runner::Gpu),
            false => Lowered::picture(self.material, self.scene, self.size, Runner::Gpu),
        }
    }
}

impl Renderer {
    /// Fails only for [`Device::Gpu`], when there is no adapter.
    pub fn new(device: Device) -> Result<Self, Diagnostic> {
        let backend = match device {
            Device::Auto => Backend::Auto(Box::new(Auto::new(Adapters::Hardware))),
            Device::Gpu => Backend::Gpu(Box::new(Gpu::start(Adapters::Any)?)),
            Device::Cpu => Backend::Cpu,
        };
        Ok(Self::on(backend))
    }

    fn on(backend: Backend) -> Self {
        Self { backend, materials_on_cpu: Default::default(), models_on_cpu: Default::default() }
    }

    /// Like [`Device::Auto`], but it gives a software adapter its chance too.
    pub fn auto_on_any_adapter() -> Self {
        Self::on(Backend::Auto(Box::new(Auto::new(Adapters::Any))))
    }

    /// See [`cpu::render`].
    pub fn render(
        &mut self,
        material: &Material,
        scene: &Scene,
        width: u32,
        height: u32,
    ) -> Result<RgbaImage, Diagnostic> {
        self.draw(Job { material, scene, size: [width, height], is_bake: false })
    }

    /// See [`cpu::ModelRenderer::render`].
    pub fn render_model(
        &mut self,
        model: &Model,
        scene: &Scene,
        width: u32,
        height: u32,
    ) -> Result<RgbaImage, Diagnostic> {
        fourpass_image::check_size(width, height)?;
        let job = ModelJob { model, scene, size: [width, height] };
        let mut on_cpu = || self.models_on_cpu.render(model, scene, width, height);
        Ok(match &mut self.backend {
            Backend::Cpu => on_cpu(),
            Backend::Auto(auto) => auto.draw_model(job, on_cpu),
            Backend::Gpu(gpu) => {
                let prepared = gpu.prepare_model(job, |pipelines, recipe| Some(pipelines.wait_for(recipe)));
                let drawn = prepared.map(|prepared| gpu.draw_model(&prepared));
                drawn.transpose()?.flatten().unwrap_or_else(on_cpu)
            }
        })
    }

    /// See [`cpu::bake`].
    pub fn bake(
        &mut self,
        material: &Material,
        scene: &Scene,
        width: u32,
        height: u32,
    ) -> Result<RgbaImage, Diagnostic> {
        self.draw(Job { material, scene, size: [width, height], is_bake: true })
    }

    /// The PNG file of a single [picture](Self::render). The CPU encodes it as it draws.
    pub fn render_png(&mut self, material: &Material, scene: &Scene, size: [u32; 2]) -> Result<Vec<u8>, Diagnostic> {
        self.png(Job { material, scene, size, is_bake: false })
    }

    /// The same for a [bake](Self::bake).
    pub fn bake_png(&mut self, material: &Material, scene: &Scene, size: [u32; 2]) -> Result<Vec<u8>, Diagnostic> {
        self.png(Job { material, scene, size, is_bake: true })
    }

    fn png(&mut self, job: Job) -> Result<Vec<u8>, Diagnostic> {
        if matches!(self.backend, Backend::Gpu(_)) {
            return self.draw(job).map(|picture| fourpass_image::png_file(&picture));
        }
        let Job { material, scene, size, is_bake } = job;
        fourpass_image::check_size(size[0], size[1])?;
        let encode = |draw: DrawRows| fourpass_image::png_file_by_rows(size, draw);
        let by_rows = if is_bake { cpu::bake_by_rows } else { cpu::render_by_rows };
        Ok(by_rows(material, scene, size, encode))
    }

    /// The name of the adapter, once one has started.
    pub fn adapter(&self) -> Option<&str> {
        self.gpu().map(|gpu| &*gpu.name)
    }

    pub fn pipelines_built(&self) -> usize {
        self.gpu().map_or(0, |gpu| gpu.pipelines.built)
    }

    /// How many pictures the GPU, and not the CPU, has drawn.
    pub fn frames_on_gpu(&self) -> usize {
        self.gpu().map_or(0, |gpu| gpu.frames)
    }

    /// Gives up the GPU, as a driver reset would. The CPU draws from then on.
    pub fn release_gpu(&self) {
        self.gpu().inspect(|gpu| gpu.destroy());
    }

    fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Cpu => None,
            Backend::Gpu(gpu) => Some(gpu),
            Backend::Auto(auto) => auto.gpu(),
        }
    }

    fn draw(&mut self, job: Job) -> Result<RgbaImage, Diagnostic> {
        fourpass_image::check_size(job.size[0], job.size[1])?;
        Ok(match &mut self.backend {
            Backend::Cpu => job.after_others(&mut self.materials_on_cpu),
            Backend::Auto(auto) => auto.draw(job, || job.after_others(&mut self.materials_on_cpu)),
            Backend::Gpu(gpu) => {
                let drawn = gpu.prepare(job).map(|prepared| {
                    let pipeline = gpu.pipelines.wait_for(&prepared.recipe);
                    gpu.draw(&prepared, &pipeline)
                });
                drawn.transpose()?.flatten().unwrap_or_else(|| job.on_cpu())
            }
        })
    }
}
