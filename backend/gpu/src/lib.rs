//! Draws materials on the GPU or the CPU, whichever is asked for or quicker.

use fourpass_graph::{Diagnostic, choices};
use fourpass_render::{Material, Scene, cpu};
use image::RgbaImage;

choices! {
    pub enum Device {
        /// Whichever is quicker. It never waits for the GPU.
        Auto,
        Gpu,
        Cpu,
    }
}

pub struct Renderer {}

impl Renderer {
    pub fn new(device: Device) -> Result<Self, Diagnostic> {
        if device == Device::Gpu { Err(Diagnostic::error("this build cannot draw on a GPU")) } else { Ok(Self {}) }
    }

    /// See [`cpu::render`].
    pub fn render(
        &mut self,
        material: &Material,
        scene: &Scene,
        width: u32,
        height: u32,
    ) -> Result<RgbaImage, Diagnostic> {
        Ok(cpu::render(material, scene, width, height))
    }

    /// See [`cpu::bake`].
    pub fn bake(
        &mut self,
        material: &Material,
        scene: &Scene,
        width: u32,
        height: u32,
    ) -> Result<RgbaImage, Diagnostic> {
        Ok(cpu::bake(material, scene, width, height))
    }
}
