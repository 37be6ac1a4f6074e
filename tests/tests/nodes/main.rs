//! The node library and the samples, on the CPU and the GPU.

mod devices;
mod samples;

use fourpass_gpu::{Device, Renderer};
use image::RgbaImage;

/// One picture from each device, CPU first.
fn on_both(gpu: &mut Renderer, draw: impl Fn(&mut Renderer) -> RgbaImage) -> [RgbaImage; 2] {
    let frames = gpu.frames_on_gpu();
    let pictures = [draw(&mut Renderer::new(Device::Cpu).unwrap()), draw(gpu)];
    assert_eq!(gpu.frames_on_gpu(), frames + 1, "the GPU handed the work to the CPU");
    pictures
}
